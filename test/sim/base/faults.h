/* faults.h: hears a world's faults, for a test to look at. */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include "sim/base/fault.h"
#include "test/support/test.h"

typedef struct heard_faults {
    uint32_t count;
    ash_fault last;
} heard_faults;

/* `heard` must outlive the ticks that follow. */
void hear_faults(ash_world *world, heard_faults *heard);

/* Steps once. The tick must succeed, with one fault whose message holds `part`. */
ash_fault assert_tick_faults(ash_world *world, const char *part);

#endif

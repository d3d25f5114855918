/* faults.h: the faults of a match's trees, scripts and tasks, kept for its summary. */
#ifndef TOOLS_FAULTS_H
#define TOOLS_FAULTS_H

#include "sim/base/fault.h"

enum { FAULTS_KEPT = 100 };

typedef struct faults {
    uint64_t count; /* The first FAULTS_KEPT of them are in `kept`. */
    ash_fault kept[FAULTS_KEPT];
} faults;

/* Keeps the world's faults, and prints each that is kept on standard error as it happens. */
extern const ash_module fault_list_module;

/* Returns those that a world with that module has had, and one more for each entity that a save or
 * a key frame brought in with a fault. */
const faults *faults_of_match(ash_world *world);

#endif

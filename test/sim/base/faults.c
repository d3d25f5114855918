/* faults.c: see faults.h. */
#include "test/sim/base/faults.h"

static void hear(void *user, const ash_fault *fault) {
    heard_faults *heard = user;
    heard->count++;
    heard->last = *fault;
}

void hear_faults(ash_world *world, heard_faults *heard) {
    *heard = (heard_faults){0};
    assert_ok(ash_faults_install(world, &(ash_faults_desc){hear, heard}, NULL));
}

ash_fault assert_tick_faults(ash_world *world, const char *part) {
    heard_faults heard;
    hear_faults(world, &heard);
    run_ticks(world, 1);
    assert_ok(ash_faults_install(world, &(ash_faults_desc){0}, NULL));

    assert_int_equal(heard.count, 1);
    assert_contains(heard.last.message, part);
    return heard.last;
}

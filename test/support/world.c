/* world.c: fixtures for tests that need a world. */
#include "test/support/test.h"

int set_up_world(void **state) {
    *state = ash_world_create(NULL, NULL);
    return *state ? 0 : -1;
}

int tear_down_world(void **state) {
    ash_world_destroy(*state);
    return 0;
}

void run_ticks(ash_world *world, uint32_t ticks) {
    ash_error err;
    for (uint32_t i = 0; i < ticks; i++) {
        if (ash_step(world, &err) != ASH_OK) {
            fail_msg("%s", err.message);
        }
    }
}

void run_sync_ticks(ash_world *world, uint32_t ticks) {
    ash_error err;
    for (uint32_t i = 0; i < ticks; i++) {
        if (ash_sync_test(world, NULL, NULL, &err) != ASH_OK) {
            fail_msg("%s", err.message);
        }
    }
}

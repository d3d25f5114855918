/* step1.c: a point slides over the hill. */
#include "hill.h"

int main(void) {
    ash_world *world = ash_world_create(NULL, &error);
    CHECK(world);
    CHECK(ash_motion_install(world, NULL, &error) == ASH_OK);
    CHECK(ash_system_add(world, &hill_system, &error) == ASH_OK);

    const ash_entity puck =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {-9, 0, 0}}),
                       ASH_VALUE(ash_velocity, {.linear = {4, 0, 0}}), ASH_DEFAULT(Score));
    CHECK(ash_alive(world, puck));

    while (ash_tick(world) < 240) {
        CHECK(ash_step(world, &error) == ASH_OK);

        if (ash_tick(world) % 60 == 0) {
            printf("tick %3d: x = %4.1f, score %d\n", (int)ash_tick(world),
                   ash_get(world, puck, ash_transform)->position.x,
                   ash_get(world, puck, Score)->points);
        }
    }

    CHECK(ash_get(world, puck, Score)->points == 180);
    ash_world_destroy(world);
    return 0;
}

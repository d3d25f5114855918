/* step3.c: a player joins, drives onto the hill and brakes. */
#include "game.h"

int main(void) {
    ash_world *world = create_game(NULL);
    CHECK(ash_submit(world, 1, ash_player_join, {.name = "Ada"}) == ASH_OK);

    while (ash_tick(world) < 240) {
        const Command command = {.controls = {.throttle = 1, .brake = ash_tick(world) >= 130}};
        CHECK(ash_submit(world, 1, Command, command) == ASH_OK);
        CHECK(ash_step(world, &error) == ASH_OK);

        if (ash_tick(world) % 60 == 0) {
            const ash_entity tank = tank_of(world, 1);
            printf("tick %3d: %4.1f m from the centre at %3.1f m/s, score %d\n",
                   (int)ash_tick(world),
                   ash_vec3_length(ash_get(world, tank, ash_transform)->position),
                   ash_vec3_length(ash_get(world, tank, ash_velocity)->linear),
                   ash_get(world, tank, Score)->points);
        }
    }

    CHECK(ash_get(world, tank_of(world, 1), Score)->points > 90);
    ash_world_destroy(world);
    return 0;
}

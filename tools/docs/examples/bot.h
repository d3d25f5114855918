/* bot.h: a player that drives onto the hill, and defends it. */
#pragma once
#include "game.h"

/* Holds the trigger if the gun is loaded and has a target. */
static inline ash_aim aim_at_enemy(ash_world *world, uint32_t player) {
    const ash_entity tank = tank_of(world, player);
    ash_aim aim = {0};

    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        if (id != player && !aim.trigger) {
            aim.trigger = ash_machine_aim(world, tank, tank_of(world, id), &aim.point) == ASH_FIRED;
        }
    }
    return aim;
}

static inline Command think(ash_world *world, uint32_t player) {
    const ash_transform *transform = ash_get(world, tank_of(world, player), ash_transform);
    if (!transform) {
        return (Command){0};
    }

    const ash_vec3 hill = ash_transform_to_local(transform, ash_vec3_make(0, 0, 0));
    if (ash_vec3_length(hill) >= HILL_RADIUS) {
        return (Command){.controls = {.throttle = 0.6F, .steer = ash_atan2(hill.y, hill.x)}};
    }
    return (Command){.controls.brake = 1, .aim = aim_at_enemy(world, player)};
}

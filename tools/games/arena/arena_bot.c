/* arena_bot.c: a player that circles the nearest enemy, leads its shots, and runs for a kit when it
 * is hurt. It reads only what is replicated, so it plays on a client too. */
#include "tools/games/arena/arena.h"

#include "sim/base/health.h"
#include "sim/base/players.h"

#define FIGHTING_RANGE 7.0F
#define AIM_ERROR 0.12F /* Radians, each way. */

enum { TICKS_A_CIRCLING = 50 };

static ash_vec3 position_of(const ash_world *world, ash_entity entity) {
    return ash_get(world, entity, ash_transform)->position;
}

static ash_entity fighter_of(ash_world *world, ash_query fighters, uint32_t player) {
    for (ash_iter it = ash_iterate(world, fighters); ash_next(&it);) {
        const ash_owner *owner = ash_read(&it, ash_owner);
        ASH_EACH(&it, row) {
            if (owner[row].player == player) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

/* Returns the nearest match of the query that is not on the fighter's own team, or null. */
static ash_entity nearest_other(ash_world *world, ash_query query, ash_entity self) {
    const ash_vec3 here = position_of(world, self);
    const uint32_t team = ash_team_of(world, self);
    ash_entity nearest = ASH_NO_ENTITY;
    float least = FLT_MAX;

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        ASH_EACH(&it, row) {
            const float distance = ash_vec3_distance(transform[row].position, here);
            if (distance < least && ash_team_of(world, it.entities[row]) != team) {
                least = distance;
                nearest = it.entities[row];
            }
        }
    }
    return nearest;
}

static void push_stick(int8_t stick[2], ash_vec3 direction) {
    const ash_vec3 tilt = ash_vec3_normalize(direction);
    stick[0] = (int8_t)(tilt.x * ARENA_FULL_TILT);
    stick[1] = (int8_t)(tilt.y * ARENA_FULL_TILT);
}

/* Each player turns about at its own interval, so that bots do not all turn together. */
static ash_vec3 circle(const ash_world *world, uint32_t player, ash_vec3 to_enemy) {
    const ash_vec3 inward = ash_vec3_normalize(to_enemy);
    const float closing = ash_clamp((ash_vec3_length(to_enemy) - FIGHTING_RANGE) / 3, -1, 2);
    const bool clockwise = (ash_tick(world) / (TICKS_A_CIRCLING + player % 8 * 7)) % 2;
    const ash_vec3 sideways = ash_vec3_cross(inward, ash_vec3_make(0, 0, clockwise ? 1 : -1));

    return ash_vec3_add(ash_vec3_scale(inward, closing), sideways);
}

static ash_vec3 aim(const ash_world *world, ash_entity self, ash_entity enemy, ash_vec3 to_enemy) {
    const ash_velocity *velocity = ash_get(world, enemy, ash_velocity);
    const float flight = ash_vec3_length(to_enemy) / ash_resource(world, arena_rules)->bolt_speed;
    const ash_vec3 lead =
        velocity ? ash_vec3_add(to_enemy, ash_vec3_scale(velocity->linear, flight)) : to_enemy;

    /* A stream depends only on the seed, the tick and the entity, so drawing from it changes no
     * state. */
    ash_rng rng = ash_rng_open(world, "arena.bot", self);
    return ash_quat_rotate(ash_quat_yaw(ash_rng_float(&rng, -AIM_ERROR, AIM_ERROR)), lead);
}

ash_status arena_bot(ash_world *world, const game_controls *controls) {
    const arena_queries *queries = ash_module_get(world, &arena_module);
    const ash_entity self = fighter_of(world, queries->fighters, controls->player);
    const ash_health *health = ash_get(world, self, ash_health);
    if (!health || !ash_resource(world, arena_rules)) {
        return ASH_OK;
    }

    const ash_vec3 here = position_of(world, self);
    const ash_entity enemy = nearest_other(world, queries->fighters, self);
    const ash_entity kit = nearest_other(world, queries->kits, self);
    arena_sticks sticks = {0};

    if (enemy.bits) {
        const ash_vec3 to_enemy = ash_vec3_sub(position_of(world, enemy), here);
        push_stick(sticks.move, circle(world, controls->player, to_enemy));
        push_stick(sticks.aim, aim(world, self, enemy, to_enemy));
    }
    if (kit.bits && health->current <= health->maximum / 2) {
        push_stick(sticks.move, ash_vec3_sub(position_of(world, kit), here));
    }
    return game_send(controls, arena_sticks, sticks);
}

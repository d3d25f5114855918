/* arena.h: a twin-stick shooter, everyone for themselves: the sample of players, requests, pickups,
 * the scoreboard and prediction. */
#ifndef ARENA_H
#define ARENA_H

#include "sim/base/motion.h"
#include "tools/games/game.h"

/* clang-format off */

/* The rule book. Distances are in units, and speeds in units a second. */
ASH_STRUCT(arena_rules,
    (float, half_size),       /* The floor is a square about the origin. */
    (float, fighter_radius),
    (float, fighter_speed),
    (int32_t, fighter_health),
    (uint32_t, respawn_ticks),
    (uint32_t, reload_ticks),
    (float, bolt_speed),
    (int32_t, bolt_damage),
    (uint32_t, bolt_ticks),
    (uint32_t, kills_to_win), /* These two are 0 in an endless match. */
    (uint64_t, last_tick));

/* A resource. */
ASH_STRUCT(arena_match,
    (bool, over),
    (uint32_t, winner)); /* A player, or 0 for a draw. */

#define ARENA_FULL_TILT 127.0F

/* A player's input for one tick. With none, their fighter stands still. */
ASH_STRUCT(arena_sticks,
    (int8_t, move, 2),
    (int8_t, aim, 2)); /* Any tilt turns the fighter, and one past half fires. */

/* The tag of a player's body, which has ash_owner and is a child of the player's entity. */
ASH_DECLARE(arena_fighter);

ASH_STRUCT(arena_bolt,
    (ash_entity, shooter), /* The player's entity, which outlives their fighter. */
    (uint64_t, last_tick));

/* clang-format on */

/* The scoreboard's categories. */
enum { ARENA_KILLS, ARENA_DEATHS, ARENA_KITS, ARENA_DAMAGE };

/* What the systems and the bot look through, kept as the memory of arena_module. */
typedef struct arena_queries {
    ash_query fighters;
    ash_query kits;
} arena_queries;

/* The components above and the rules, in arena_systems.c. */
extern const ash_module arena_module;
extern const game arena_game;

ash_status arena_bot(ash_world *world, const game_controls *controls);

#endif

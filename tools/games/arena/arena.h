/* arena.h: a twin-stick shooter, everyone for themselves: the sample of players, requests, pickups,
 * the scoreboard and prediction. */
#ifndef ARENA_H
#define ARENA_H

#include "sim/base/motion.h"
#include "tools/games/game.h"

/* The rule book. Distances are in units, and speeds in units a second. */
typedef struct arena_rules {
    float half_size; /* The floor is a square about the origin. */
    float fighter_radius;
    float fighter_speed;
    int32_t fighter_health;
    uint32_t respawn_ticks;
    uint32_t reload_ticks;
    float bolt_speed;
    int32_t bolt_damage;
    uint32_t bolt_ticks;
    uint32_t kills_to_win; /* These two are 0 in an endless match. */
    uint64_t last_tick;
} arena_rules;
ASH_DECLARE(arena_rules);

/* A resource. */
typedef struct arena_match {
    bool over;
    uint32_t winner; /* A player, or 0 for a draw. */
} arena_match;
ASH_DECLARE(arena_match);

enum { ARENA_FULL_TILT = 127 };

/* A player's input for one tick. With none, their fighter stands still. */
typedef struct arena_sticks {
    int8_t move[2];
    int8_t aim[2]; /* Any tilt turns the fighter, and one past half fires. */
} arena_sticks;
ASH_DECLARE(arena_sticks);

/* The tag of a player's body, which has ash_owner and is a child of the player's entity. */
ASH_DECLARE(arena_fighter);

typedef struct arena_bolt {
    ash_entity shooter; /* The player's entity, which outlives their fighter. */
    uint64_t last_tick;
} arena_bolt;
ASH_DECLARE(arena_bolt);

/* The scoreboard's categories. */
enum { ARENA_KILLS, ARENA_DEATHS, ARENA_KITS, ARENA_DAMAGE };

/* What the systems and the bot look through, kept as an extension of the world. */
typedef struct arena_queries {
    ash_query fighters;
    ash_query kits;
} arena_queries;

extern const ash_extension arena_extension;
extern const game arena_game;

/* Registers the components above, and adds the systems of arena_systems.c. */
ash_status arena_add_systems(ash_world *world, ash_error *err);

ash_status arena_bot(ash_world *world, const game_controls *controls);

#endif

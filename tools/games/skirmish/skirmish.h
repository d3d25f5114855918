/* skirmish.h: a small real-time strategy game, the sample of paths, crowds, task queues and fog.
 *
 * Two teams each have bases, miners and soldiers. Miners bring ore to a base, which turns it into
 * soldiers. A team that loses its last base loses the match. The map is a stack of sectors, one for
 * each step of the scale, and each holds 400 units. */
#ifndef SKIRMISH_H
#define SKIRMISH_H

#include "sim/ai/fog.h"
#include "sim/ai/movement.h"
#include "sim/ai/task_queue.h"
#include "sim/base/health.h"
#include "tools/games/game.h"

enum {
    SKIRMISH_TEAMS = 2,
    SKIRMISH_SECTOR_WIDTH = 128, /* In cells, each one unit wide. */
    SKIRMISH_SECTOR_HEIGHT = 64,
    SKIRMISH_SQUADS = 5, /* Of one team in one sector. The first is the miners. */
    SKIRMISH_SQUAD_SIZE = 40,
    SKIRMISH_PIECE_ROWS = 512
};

/* clang-format off */

/* The rule book. */
ASH_STRUCT(skirmish_rules,
    (uint32_t, sectors),
    (float, weapon_range),
    (int32_t, weapon_damage),
    (uint32_t, reload_ticks),
    (uint32_t, extract_ticks),
    (uint32_t, ore_a_load),
    (uint32_t, soldier_cost),
    (uint64_t, last_tick), /* Then the team with more units wins. */
    (bool, endless));      /* Bases stand, fields last and soldiers are free. */

/* A resource, which clients are not sent. The arrays are by team, from team 1. */
ASH_STRUCT(skirmish_tally,
    (uint32_t, units, SKIRMISH_TEAMS),
    (uint32_t, bases, SKIRMISH_TEAMS),
    (uint32_t, orders),
    (uint32_t, recruits),
    (uint64_t, units_lost),
    (uint64_t, ore_mined));

/* A resource, added when the match ends. */
ASH_STRUCT(skirmish_result,
    (uint32_t, winner)); /* A team, or 0 for a draw. */

/* A buffer resource: where a base still stands, which both teams know in spite of the fog. */
typedef struct skirmish_site {
    ash_vec3 position;
    uint32_t team;
} skirmish_site;
ASH_DECLARE(skirmish_site);

typedef enum skirmish_kind {
    SKIRMISH_MINER,
    SKIRMISH_SOLDIER,
    SKIRMISH_BASE,
    SKIRMISH_FIELD,
    SKIRMISH_KINDS
} skirmish_kind;
ASH_ENUM(skirmish_kind, SKIRMISH_MINER, SKIRMISH_SOLDIER, SKIRMISH_BASE, SKIRMISH_FIELD);

/* Everything on the map has this, ash_transform and ash_team. A field's team is 0. */
ASH_STRUCT(skirmish_unit,
    (skirmish_kind, kind),
    (uint32_t, squad), /* A base has the first of its sector. */
    (uint32_t, ore),   /* Carried by a miner, stored in a base, or left in a field. */
    (bool, idle));

ASH_STRUCT(skirmish_weapon,
    (ash_entity, nearest), /* The nearest enemy in sight, when it last looked. */
    (ash_entity, chosen),  /* The enemy that it has been told to attack. */
    (uint32_t, reloading));

/* clang-format on */

/* A player's input: an order to one squad of their team. What it points at picks the task. */
typedef struct skirmish_order {
    uint32_t squad;
    ash_entity target; /* An enemy, a field, or null for the ground. */
    ash_vec3 destination;
    bool queued; /* After the squad's other tasks, and not in place of them. */
} skirmish_order;
ASH_DECLARE(skirmish_order);

/* ---- Units (skirmish_units.c). Each file below uses only those above it. ---- */

/* The memory of skirmish_units_module. */
typedef struct skirmish_units {
    ash_descriptor descriptors[SKIRMISH_KINDS];
    ash_query everything;
    ash_query buildings;
} skirmish_units;

extern const ash_module skirmish_units_module;

/* Iterates over everything on the map, with its skirmish_unit, ash_transform and ash_team. */
ash_iter skirmish_iterate(ash_world *world);

/* By kind. */
extern const ash_sight skirmish_sights[SKIRMISH_KINDS];

ash_status skirmish_spawn(ash_world *world, skirmish_unit unit, uint32_t team, ash_vec3 position);

/* Blocks or frees the cells under a base or a field. */
void skirmish_set_footprint(ash_world *world, skirmish_kind kind, ash_vec3 position, bool open);

/* Returns the nearest base or field of that team which `viewer`, a team, can see; or null. */
ash_entity skirmish_nearest(ash_world *world, skirmish_kind kind, uint32_t team, uint32_t viewer,
                            ash_vec3 from);

/* Returns how far beyond a weapon's range, or a miner's reach, the thing can be hit or used. */
float skirmish_bulk(const ash_world *world, ash_entity thing);

/* Fails the tick only if memory ran out: a player can fill a queue of tasks, which is no fault. */
static inline void skirmish_require(ash_world *world, ash_status status) {
    ash_require(world, status == ASH_NO_MEMORY ? status : ASH_OK);
}

/* skirmish_map.c */
ash_status skirmish_lay_out(ash_world *world, uint32_t sectors, ash_error *err);

/* skirmish_tasks.c */
ash_status skirmish_add_tasks(ash_world *world, ash_error *err);

/* skirmish_systems.c */
extern const ash_module skirmish_module;

/* skirmish_bot.c */
ash_status skirmish_bot(ash_world *world, const game_controls *controls);

/* skirmish.c */
extern const game skirmish_game;

#endif

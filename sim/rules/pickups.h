/* pickups.h: health kits that appear, drift to and fro, and heal whoever reaches one first.
 *
 *     ash_pickups_install(world, NULL, NULL);
 *     ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_kit_spawner));
 *     ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_health, {40, 100}),
 *                    ASH_VALUE(ash_collector, {.radius = 1}));
 *
 * "pickups.spawn" runs in ASH_CREATE. In ASH_UPDATE, "pickups.turn" runs before motion and
 * "pickups.collect" after it. "pickups.check" reports a kit, spawner or collector that lacks a
 * component that it needs, as a fault of sim/base/fault.h.
 */
#ifndef ASH_PICKUPS_H
#define ASH_PICKUPS_H

#include "../../ecs/module.h"
#include "../base/health.h"
#include "../base/motion.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A kit. It needs ash_transform, and ash_velocity to drift. The default heals a quarter, within a
 * radius of 0.5, and never turns. Replicated. */
typedef struct ash_health_kit {
    float share; /* Of the collector's maximum health, from 0 to 1. */
    float radius;
    uint32_t turn_ticks; /* Its velocity reverses this often. 0 means never. */
    uint64_t born_tick;  /* From which the turns are counted. */
} ash_health_kit;
ASH_DECLARE(ash_health_kit);

/* Makes kits near its ash_transform, as its children, each drifting in a level direction drawn at
 * random. The defaults are in brackets. */
typedef struct ash_kit_spawner {
    uint32_t interval_ticks; /* Between kits, and from a vacancy to the kit that fills it. [300] */
    uint32_t limit;          /* Kits at a time. [1] */
    float spread;            /* The radius of the level disc in which they appear. [0] */
    float speed;             /* Units a second. [1] */
    float share;             /* These three go to each kit. [0.25, 0.5, 120] */
    float radius;
    uint32_t turn_ticks;
    uint64_t due_tick; /* Of the next kit. [0] */
} ash_kit_spawner;
ASH_DECLARE(ash_kit_spawner);

/* With ash_transform and ash_health, it takes the kits that it touches while it is alive and hurt.
 * Of several that touch one kit the nearest gets it, and of equals the first in query order. */
typedef struct ash_collector {
    float radius;
    uint32_t kits; /* Counts those taken. The game may reset it. */
} ash_collector;
ASH_DECLARE(ash_collector);

/* The event emitted when a kit is taken, for a sound or a flash. */
typedef struct ash_kit_taken {
    ash_entity collector;
    ash_vec3 position;
    int32_t amount; /* Of the healing asked for: the share, to the nearest point. */
} ash_kit_taken;
ASH_DECLARE(ash_kit_taken);

/* There are no settings yet: pass NULL. */
typedef struct ash_pickups_desc ash_pickups_desc;

/* Installs motion, health and faults too. Installing again changes nothing. */
ash_status ash_pickups_install(ash_world *world, const ash_pickups_desc *desc, ash_error *err);
extern const ash_module ash_pickups_module;

#ifdef __cplusplus
}
#endif

#endif

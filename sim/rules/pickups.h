/* pickups.h: health kits that appear, drift back and forth, and heal whoever reaches them first.
 *
 *     ash_pickups_install(world, NULL, NULL);
 *     ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_kit_spawner));
 *     ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_health, {40, 100}),
 *                    ASH_VALUE(ash_collector, {.radius = 1}));
 *
 * "pickups.spawn" runs in ASH_CREATE. In ASH_UPDATE, "pickups.turn" runs before motion and
 * "pickups.collect" after it. "pickups.check" reports a fault (see sim/base/fault.h) for a kit,
 * spawner or collector that lacks a component that it needs. */
#ifndef ASH_PICKUPS_H
#define ASH_PICKUPS_H

#include "../../ecs/module.h"
#include "../base/health.h"
#include "../base/motion.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A kit. It needs an ash_transform, and drifts if it has an ash_velocity. By default it heals a
 * quarter of full health, has a radius of 0.5, and never turns back. It is replicated. */
typedef struct ash_health_kit {
    float share; /* Of the collector's maximum health, from 0 to 1. */
    float radius;
    uint32_t turn_ticks; /* Its velocity reverses this often. 0 means never. */
    uint64_t born_tick;  /* The tick from which the turns are counted. */
} ash_health_kit;
ASH_DECLARE(ash_health_kit);

/* Spawns kits near its ash_transform, as its children. Each drifts in a random horizontal
 * direction. The brackets hold the values of ASH_DEFAULT and of a scene. In a C initialiser, a
 * field that you leave out is 0 and means 0. A spawner or a kit whose `share` is 0 is reported as a
 * fault. */
typedef struct ash_kit_spawner {
    uint32_t interval_ticks; /* Between kits, and from a vacancy to the kit that fills it. [300] */
    uint32_t limit;          /* Kits at a time. [1] */
    float spread;            /* The radius of the horizontal disc in which they appear. [0] */
    float speed;             /* Units per second. [1] */
    float share;             /* These three go to each kit. [0.25, 0.5, 120] */
    float radius;
    uint32_t turn_ticks;
    uint64_t due_tick; /* When the next kit may appear. [0] */
} ash_kit_spawner;
ASH_DECLARE(ash_kit_spawner);

/* Lets an entity with ash_transform and ash_health take the kits that it touches while it is alive
 * and hurt. If several touch one kit, the nearest takes it, and a tie goes to the first in query
 * order. */
typedef struct ash_collector {
    float radius;
    uint32_t kits; /* Counts those taken. The game may reset it. */
} ash_collector;
ASH_DECLARE(ash_collector);

/* The event that is emitted when a kit is taken, so that a client can play a sound or an effect. */
typedef struct ash_kit_taken {
    ash_entity collector;
    ash_vec3 position;
    int32_t amount; /* The healing requested, before it is clamped to full health. */
} ash_kit_taken;
ASH_DECLARE(ash_kit_taken);

/* Reserved for future settings: pass NULL. */
typedef struct ash_pickups_desc ash_pickups_desc;

/* Installs pickups, along with motion, health and faults. Installing again changes nothing. */
ash_status ash_pickups_install(ash_world *world, const ash_pickups_desc *desc, ash_error *err);
extern const ash_module ash_pickups_module;

#ifdef __cplusplus
}
#endif

#endif

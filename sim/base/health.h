/* health.h: hit points, damage and healing.
 *
 *     ash_health_install(world, NULL, NULL);
 *     ash_entity tower = ash_spawn_with(world, ASH_VALUE(ash_health, {100, 100}));
 *     ash_damage(world, tower, 250, ASH_NO_ENTITY);
 *     ash_step(world, NULL);
 *     bool fell = ash_has(world, tower, ash_dead);
 *
 * ash_damage and ash_heal create requests, which the system "health.apply" applies in order in
 * ASH_CREATE. Damage from one tick's update therefore lands at the start of the next tick, and
 * every system in that tick's later phases sees the result. The module despawns nothing: your game
 * decides what a death means.
 */
#ifndef ASH_HEALTH_H
#define ASH_HEALTH_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An entity whose `current` is 0 is dead, and ignores damage and healing until the game sets
 * `current` again. ASH_DEFAULT gives 100 of 100. In a value of your own, set both numbers.
 * Replicated. */
typedef struct ash_health {
    int32_t current;
    int32_t maximum;
    ash_entity attacker; /* The source of the latest damage, and so the killer once dead. */
} ash_health;
ASH_DECLARE(ash_health);

/* Transient tags, which last for one tick. ash_damaged means that the entity lost health in this
 * tick, and ash_dead that it reached 0 in this tick. To ask whether it is dead later, read
 * `current`. */
ASH_DECLARE(ash_damaged);
ASH_DECLARE(ash_dead);

/* A pending change. It is the component of a separate entity, which is despawned once the change is
 * applied. To implement armour, edit it in a system that runs before "health.apply". */
typedef struct ash_health_request {
    ash_entity target;
    ash_entity source;
    int32_t change; /* Negative for damage. */
} ash_health_request;
ASH_DECLARE(ash_health_request);

/* This module has no settings, so pass NULL. */
typedef struct ash_health_desc ash_health_desc;

/* Installs the module. Installing it again does nothing. */
ash_status ash_health_install(ash_world *world, const ash_health_desc *desc, ash_error *err);
extern const ash_module ash_health_module;

/* Request damage or healing, from a system, a parallel piece, a listener or the host. `source` may
 * be null. The request is dropped if, when it is applied, the target is dead, inactive or parked,
 * or has no ash_health. In a replica these functions do nothing, because health comes from the
 * server.
 *
 * They return ASH_STALE if the target is gone, and ASH_INVALID for a negative amount. If the module
 * is not installed, they return ASH_INVALID and also fail a running tick. */
ash_status ash_damage(ash_world *world, ash_entity target, int32_t amount, ash_entity source);
ash_status ash_heal(ash_world *world, ash_entity target, int32_t amount, ash_entity source);

#ifdef __cplusplus
}
#endif

#endif

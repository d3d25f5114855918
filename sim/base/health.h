/* health.h: hit points, changed by requests that anything may raise.
 *
 *     ash_health_install(world, NULL, NULL);
 *     ash_entity tower = ash_spawn_with(world, ASH_VALUE(ash_health, {100, 100}));
 *     ash_damage(world, tower, 250, ASH_NO_ENTITY);
 *     ash_step(world, NULL);
 *     bool fell = ash_has(world, tower, ash_dead);
 *
 * "health.apply" runs in ASH_CREATE and applies the requests raised since it last ran, in order.
 * So a hit raised in one tick's update lands as the next begins, and every system of that tick's
 * later phases sees the tags, whatever its order. Nothing is despawned: that is the game's choice.
 */
#ifndef ASH_HEALTH_H
#define ASH_HEALTH_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* At 0 the entity is dead, and ignores damage and healing until the game sets `current` again.
 * The default is 100 of 100. Replicated. */
typedef struct ash_health {
    int32_t current;
    int32_t maximum;
    ash_entity attacker; /* The source of the last damage that it took: once dead, the killer. */
} ash_health;
ASH_DECLARE(ash_health);

/* Transient tags: it lost health this tick; it reached 0 this tick, however many hits it took. */
ASH_DECLARE(ash_damaged);
ASH_DECLARE(ash_dead);

/* The component of a request's own entity, which is despawned once applied. A system that runs
 * before "health.apply" may edit it, as armour would. */
typedef struct ash_health_request {
    ash_entity target;
    ash_entity source;
    int32_t change; /* Negative for damage. */
} ash_health_request;
ASH_DECLARE(ash_health_request);

/* There are no settings yet: pass NULL. */
typedef struct ash_health_desc ash_health_desc;

/* Installing again changes nothing. */
ash_status ash_health_install(ash_world *world, const ash_health_desc *desc, ash_error *err);
extern const ash_module ash_health_module;

/* Raise a request, from any system, parallel piece or listener, or between ticks. `source` may be
 * null. A negative amount or a world without this module is ASH_INVALID, and a target that is gone
 * ASH_STALE. The request is dropped if its target is by then dead, inactive, parked or without
 * ash_health. In a replica, which learns of health from its server, they do nothing. */
ash_status ash_damage(ash_world *world, ash_entity target, int32_t amount, ash_entity source);
ash_status ash_heal(ash_world *world, ash_entity target, int32_t amount, ash_entity source);

#ifdef __cplusplus
}
#endif

#endif

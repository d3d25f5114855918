/* motion.h: where things are, and kinematic movement.
 *
 *     ash_motion_install(world, NULL, NULL);
 *     ash_entity cart = ash_spawn_with(world, ASH_DEFAULT(ash_transform),
 *                                      ASH_VALUE(ash_velocity, {.linear = {3, 0, 0}}));
 *     ash_step(world, NULL);
 *     float x = ash_get(world, cart, ash_transform)->position.x;
 *
 * The system "motion.integrate" runs in ASH_UPDATE and is ASH_PREDICTED. A system that steers
 * names it in `before`, and one that reacts to the new positions names it in `after`.
 */
#ifndef ASH_MOTION_H
#define ASH_MOTION_H

#include "../../ecs/module.h"
#include "maths.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In world space. Replicated, to 1/256 of a unit and 1/4096 in each part of the rotation. */
typedef struct ash_transform {
    ash_vec3 position;
    ash_quat rotation;
} ash_transform;
ASH_DECLARE(ash_transform);

/* Replicated, to 1/256. */
typedef struct ash_velocity {
    ash_vec3 linear;  /* Units a second. */
    ash_vec3 angular; /* An axis in world space, whose length is radians a second. */
} ash_velocity;
ASH_DECLARE(ash_velocity);

/* The tag of an entity whose velocity is another system's to apply, as a rigid body's is.
 * "motion.integrate" leaves it where it is. Replicated. */
ASH_DECLARE(ash_simulated);

typedef struct ash_motion_desc {
    uint32_t piece_rows; /* Integrates in parallel, as in ash_system_desc. 0 means not. */
} ash_motion_desc;

/* `desc` may be NULL. Installing again changes nothing, and is ASH_INVALID with a different
 * `desc`. */
ash_status ash_motion_install(ash_world *world, const ash_motion_desc *desc, ash_error *err);
extern const ash_module ash_motion_module;

/* Returns the length of a tick. */
float ash_tick_seconds(const ash_world *world);

/* True if the entity went from one ash_transform to another too fast to have moved there: by more
 * than 4 units beyond what 40 a second, or twice its velocity, would cover. */
bool ash_transform_jumps(const ash_world *world, ash_entity entity, const void *from,
                         const void *to, float seconds);

/* Take a point from the transform's own space to the world's, and back. */
static inline ash_vec3 ash_transform_to_world(const ash_transform *transform, ash_vec3 point) {
    return ash_vec3_add(transform->position, ash_quat_rotate(transform->rotation, point));
}

static inline ash_vec3 ash_transform_to_local(const ash_transform *transform, ash_vec3 point) {
    return ash_quat_rotate(ash_quat_inverse(transform->rotation),
                           ash_vec3_sub(point, transform->position));
}

#ifdef __cplusplus
}
#endif

#endif

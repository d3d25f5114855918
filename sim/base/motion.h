/* motion.h: positions, rotations and kinematic movement without collisions.
 *
 *     ash_motion_install(world, NULL, NULL);
 *     ash_entity cart = ash_spawn_with(world, ASH_DEFAULT(ash_transform),
 *                                      ASH_VALUE(ash_velocity, {.linear = {3, 0, 0}}));
 *     ash_step(world, NULL);
 *     float x = ash_get(world, cart, ash_transform)->position.x;
 *
 * The predicted system "motion.integrate" runs in ASH_UPDATE. Run a system that steers `before` it,
 * and one that reacts to the new positions `after` it.
 */
#ifndef ASH_MOTION_H
#define ASH_MOTION_H

#include "../../ecs/module.h"
#include "maths.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An entity's position and rotation in world space. It is replicated with a precision of 1/256 of a
 * unit, and 1/4096 for each part of the rotation. */
typedef struct ash_transform {
    ash_vec3 position;
    ash_quat rotation;
} ash_transform;
ASH_DECLARE(ash_transform);

/* Moves the entity's ash_transform on every tick. It is replicated with a precision of 1/256. */
typedef struct ash_velocity {
    ash_vec3 linear;  /* Units per second. */
    ash_vec3 angular; /* A world-space axis, whose length is the speed in radians per second. */
} ash_velocity;
ASH_DECLARE(ash_velocity);

/* A tag that makes "motion.integrate" skip the entity, because another system applies its velocity.
 * Rigid bodies have it. Replicated. */
ASH_DECLARE(ash_simulated);

typedef struct ash_motion_desc {
    uint32_t piece_rows; /* Integrate in parallel pieces of this many rows. 0 means no pieces. */
} ash_motion_desc;

/* Installs the module. `desc` may be NULL. Installing it again does nothing, except that a
 * different `desc` returns ASH_INVALID. It also fails if ash_floats_check does. */
ash_status ash_motion_install(ash_world *world, const ash_motion_desc *desc, ash_error *err);
extern const ash_module ash_motion_module;

/* Returns the length of one tick in seconds. */
float ash_tick_seconds(const ash_world *world);

/* Returns true if the change between two ash_transform values over `seconds` is a teleport rather
 * than movement. That is when the distance is more than 4 units beyond what the entity would cover
 * at 40 units per second or at twice its velocity, whichever is faster. A client takes it as the
 * `jumps` hook of an interpolated component. */
bool ash_transform_jumps(const ash_world *world, ash_entity entity, const void *from,
                         const void *to, float seconds);

/* Converts a point from the transform's local space to world space. */
static inline ash_vec3 ash_transform_to_world(const ash_transform *transform, ash_vec3 point) {
    return ash_vec3_add(transform->position, ash_quat_rotate(transform->rotation, point));
}

/* Converts a point from world space to the transform's local space. */
static inline ash_vec3 ash_transform_to_local(const ash_transform *transform, ash_vec3 point) {
    return ash_quat_rotate(ash_quat_inverse(transform->rotation),
                           ash_vec3_sub(point, transform->position));
}

#ifdef __cplusplus
}
#endif

#endif

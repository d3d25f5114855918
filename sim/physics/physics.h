/* physics.h: machines and solids with weight, which fall, collide, drive and tip over.
 *
 *     ash_physics_install(world, NULL, &err);
 *     ash_entity tank = ash_pool_take(world, &(ash_machine_desc){
 *         .blueprint = blueprint, .block_size = 0.25F,
 *         .values = ASH_VALUES(ASH_DEFAULT(ash_body), ASH_DEFAULT(ash_controls))}, &err);
 *
 *     *ash_edit(world, tank, ash_controls) = (ash_controls){.throttle = 1, .steer = 0.5F};
 *     ash_step(world, &err);
 *
 *     uint32_t count;
 *     const ash_contact *contacts = ash_buffer_get(world, tank, ash_contact, &count);
 *
 * Units are metres, kilograms and seconds. A body's motion is in its ash_transform and its
 * ash_velocity, whose linear part is that of its centre of mass. Write either whenever you like.
 * "physics.step" runs in ASH_UPDATE, after "motion.integrate". A system that drives or pushes names
 * it in `before`, and one that reads contacts in `after`. No call here is for a parallel piece.
 *
 * It is ASH_PREDICTED. A client steps the bodies that it predicts, among the others as they would
 * be had they kept their velocities since it last heard of them.
 */
#ifndef ASH_PHYSICS_H
#define ASH_PHYSICS_H

#include "../base/ground.h"
#include "../machines/machines.h"

#ifdef __cplusplus
extern "C" {
#endif

/* There are no settings yet: pass NULL. */
typedef struct ash_physics_desc ash_physics_desc;

/* Installs machines too. Installing again changes nothing. */
ash_status ash_physics_install(ash_world *world, const ash_physics_desc *desc, ash_error *err);
extern const ash_module ash_physics_module;

/* A resource. A world without it has 9.81 down z, which is also its default. */
ASH_STRUCT(ash_gravity, (ash_vec3, acceleration));

/* ---- Bodies ---------------------------------------------------------------------------------- */

enum {
    ASH_WORLD_REACH =
        16384, /* A body further than this from the origin, along an axis, has left. */
    ASH_MAX_BODY_SPEED =
        300, /* Faster bodies are slowed to these, in metres and radians a second. */
    ASH_MAX_BODY_SPIN = 50
};

typedef enum ash_body_type {
    ASH_DYNAMIC = 0, /* Gravity, forces and contacts move it. */
    ASH_KINEMATIC =
        1,         /* Its velocity, key frames or your code move it, and it pushes the dynamic. */
    ASH_STATIC = 2 /* It stays where it is put, whatever its velocity. */
} ash_body_type;
ASH_ENUM(ash_body_type, ASH_DYNAMIC, ASH_KINEMATIC, ASH_STATIC);

/* Makes a machine or an ash_solid a rigid body, from the start of the next tick. One whose place,
 * size or mass the solver cannot use, or that leaves the world, has a fault and loses this
 * component. A machine or solid without it is still in the way of dynamic bodies. Replicated. */
ASH_STRUCT(ash_body, (ash_body_type, type), (bool, never_sleeps));

/* The mass of a solid or of a whole blueprint, from 0.001 to 1e9, in place of what its volume or
 * its blocks give. A damaged machine or a fragment has its blocks' share of it. Without it, solids
 * and the lightest blocks have 64 kg a cubic metre. Replicated. */
ASH_STRUCT(ash_mass, (float, kilograms));

/* The surface of a body or an obstacle. Friction is from 0 to 10, and 0.5 by default; bounce is
 * from 0 to 1. Where two meet, the geometric mean of their frictions and the greater bounce count.
 * Where only one of the two has this component, its values count. Replicated. */
ASH_STRUCT(ash_material, (float, friction), (float, bounce));

/* Acts at the centre of mass, in world space, for as long as you leave it. Replicated. */
ASH_STRUCT(ash_force, (ash_vec3, linear), (ash_vec3, torque));

/* What the module keeps for each body, as of its last step. Only read it. */
/* clang-format off */
ASH_STRUCT(ash_body_state,
    (float, mass),         /* 0, or next to it, until its first step. */
    (ash_vec3, centre),    /* Of mass, in its own frame. */
    (bool, asleep),        /* Anything that could move it wakes it. */
    (float, rest),         /* Seconds for which it has been still, up to half of one. */
    (float, pinch),        /* How much inertia it borrows while a far heavier body presses on it. */
    (ash_transform, pose), /* Where the step left it. */
    (uint64_t, surroundings));
/* clang-format on */

/* Gives the mass of any machine or solid as it is now, which is zero with no blocks left.
 * ASH_NOT_FOUND for a machine that has yet to get its blocks. */
ash_status ash_body_mass(ash_world *world, ash_entity entity, ash_mass_properties *properties,
                         ash_error *err);

/* Changes a dynamic body's velocity at once, by an impulse in newton seconds at a point in the
 * world. It does nothing to any other machine or solid. */
ash_status ash_body_push(ash_world *world, ash_entity entity, ash_vec3 impulse, ash_vec3 point,
                         ash_error *err);

enum { ASH_MAX_WHEEL_RAYS = 8 };

/* For drawing. Gives a ray from the underside of each of a machine's sprung wheels to where its
 * spring starts to bear, and returns how many: none for what does not roll. */
uint32_t ash_body_wheels(ash_world *world, ash_entity entity, ash_ray rays[ASH_MAX_WHEEL_RAYS]);

/* ---- Contacts -------------------------------------------------------------------------------- */

/* A dynamic body's buffer: what pressed on it in its last step, once each, at the point that bore
 * the most. A sleeping body keeps those that it had. */
/* clang-format off */
ASH_STRUCT(ash_contact,
    (ash_entity, other),     /* Null for the ground and its walls. */
    (bool, wall),
    (uint32_t, block),       /* Its own, or ASH_NO_BLOCK in a solid. */
    (uint32_t, other_block),
    (ash_vec3, point),
    (ash_vec3, normal),      /* The way in which this body was pushed. */
    (float, impulse),        /* Along the normals, over all the points and the whole tick. */
    (float, speed));         /* At which the two were closing. Springs do not count. */
/* clang-format on */

/* A resource that turns hard contacts into blasts, one on each of the two. A body's shock is the
 * closing speed, times the other's share of their mass if both are dynamic. Teammates are spared.
 * 0 means the default. */
/* clang-format off */
ASH_STRUCT(ash_impact_rule,
    (float, safe_speed), /* A shock up to this does nothing. 4 by default. */
    (float, damage),     /* For each metre a second beyond. 25 by default. */
    (float, radius));    /* 0.75 by default. */
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif

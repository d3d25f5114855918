/* physics.h: deterministic rigid bodies. Machines and solids fall, collide block against block,
 * drive on sprung wheels and tip over.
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
 * Units are metres, kilograms and seconds. A body's motion is in its ash_transform and
 * ash_velocity, and you may write either at any time. The linear velocity is that of the centre of
 * mass. Do not call these functions from the pieces of a parallel system.
 *
 * "physics.step" runs in ASH_UPDATE, after "motion.integrate". A system that drives or pushes
 * bodies should name it in `before`, and one that reads contacts should name it in `after`.
 *
 * The step is ASH_PREDICTED. A client simulates only the bodies that it predicts, and assumes that
 * the others have kept their velocities since the server last reported them.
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

/* Installs the module, along with machines. Installing again changes nothing. */
ash_status ash_physics_install(ash_world *world, const ash_physics_desc *desc, ash_error *err);
extern const ash_module ash_physics_module;

/* An optional resource. Gravity is 9.81 down z by default, and in a world without it.
 * Replicated. */
ASH_STRUCT(ash_gravity, (ash_vec3, acceleration));

/* ---- Bodies ---------------------------------------------------------------------------------- */

/* A body that goes further than this from the origin, along any axis, has left the world. */
enum { ASH_WORLD_REACH = 16384 };

/* Faster bodies are slowed to these limits, which are in metres and radians a second. */
enum { ASH_MAX_BODY_SPEED = 300, ASH_MAX_BODY_SPIN = 50 };

typedef enum ash_body_type {
    ASH_DYNAMIC = 0,   /* Gravity, forces and contacts move it. */
    ASH_KINEMATIC = 1, /* Its velocity, key frames or your code move it. It pushes dynamic ones. */
    ASH_STATIC = 2     /* It stays where it is put, whatever its velocity. */
} ash_body_type;
ASH_ENUM(ash_body_type, ASH_DYNAMIC, ASH_KINEMATIC, ASH_STATIC);

/* Makes a machine or an ash_solid a rigid body, from the start of the next tick. To set its mass,
 * add an ash_mass (in machines.h). If its position, size or mass is out of range, or it leaves the
 * world, it has a fault and loses this component. Machines and solids that are not bodies still
 * block dynamic bodies. Replicated. */
ASH_STRUCT(ash_body, (ash_body_type, type), (bool, never_sleeps));

/* The surface of a body or an obstacle. Friction is from 0 to 10, and 0.5 by default. Bounce is the
 * restitution, from 0 to 1. A contact uses the geometric mean of the two frictions and the greater
 * of the two bounces. If only one side has this component, its values are used. Replicated. */
ASH_STRUCT(ash_material, (float, friction), (float, bounce));

/* A force through the centre of mass and a torque, both in world space. They act on every tick
 * until you change or remove the component. Replicated. */
ASH_STRUCT(ash_force, (ash_vec3, linear), (ash_vec3, torque));

/* The solver's state for a body, as of its last step. The module adds it to every body.
 * Read-only. */
/* clang-format off */
ASH_STRUCT(ash_body_state,
    (float, mass),         /* 0, or nearly 0, until its first step. */
    (ash_vec3, centre),    /* Its centre of mass, in its local space. */
    (bool, asleep),        /* It wakes by itself when anything could move it. */
    (float, rest),         /* How long it has been still, in seconds, up to 0.5. */
    (float, pinch),        /* Multiplies its inertia while a far heavier body presses on it. */
    (ash_transform, pose), /* Where the step left it. */
    (uint64_t, surroundings)); /* A hash of what is around it. A change in that wakes it. */
/* clang-format on */

/* Writes the current mass, centre of mass and inertia of a machine, a fragment or a solid, whether
 * or not it is a body. The mass is 0 if it has no blocks left. Returns ASH_STALE for a despawned
 * entity, ASH_NOT_FOUND for a destroyed solid or a machine that has not been given its blocks yet,
 * and ASH_INVALID if the entity has no shape, or its size or ash_mass is out of range. */
ash_status ash_body_mass(ash_world *world, ash_entity entity, ash_mass_properties *properties,
                         ash_error *err);

/* Applies an impulse in newton seconds at a point, both in world space, and so changes a dynamic
 * body's velocity at once. It does nothing to any other machine or solid. It fails as ash_body_mass
 * does, and returns ASH_INVALID if a number is not finite. */
ash_status ash_body_push(ash_world *world, ash_entity entity, ash_vec3 impulse, ash_vec3 point,
                         ash_error *err);

enum { ASH_MAX_WHEEL_RAYS = 8 };

/* Writes a ray for each of a machine's springs, for drawing its suspension, and returns how many.
 * Each ray is in world space, and runs from the bottom of a wheel block to the point where the
 * spring starts to push. Returns 0 unless the entity is a dynamic body that has wheels or
 * ash_controls. */
uint32_t ash_body_wheels(ash_world *world, ash_entity entity, ash_ray rays[ASH_MAX_WHEEL_RAYS]);

/* ---- Contacts -------------------------------------------------------------------------------- */

/* A buffer on each dynamic body that lists what pressed on it in its last step. Each thing is
 * listed once, at the point that took the largest impulse. A sleeping body keeps its last
 * contacts. */
/* clang-format off */
ASH_STRUCT(ash_contact,
    (ash_entity, other),     /* Null for the ground and its walls. */
    (bool, wall),            /* It touched a wall of the terrain. */
    (uint32_t, block),       /* This body's block, or ASH_NO_BLOCK in a solid. */
    (uint32_t, other_block),
    (ash_vec3, point),       /* In world space. */
    (ash_vec3, normal),      /* The direction in which this body was pushed. */
    (float, impulse),        /* Along the normals, summed over all points and the whole tick. */
    (float, speed));         /* How fast the two were closing. Springs do not count. */
/* clang-format on */

/* An optional resource that makes collisions do damage, by raising a blast on each of the two
 * sides. The shock to a body is the closing speed, multiplied by the other's share of their
 * combined mass if both are dynamic. Teammates do not damage each other. */
/* clang-format off */
ASH_STRUCT(ash_impact_rule,
    (float, safe_speed), /* A shock up to this does no damage. 0 means 4. */
    (float, damage),     /* For each metre a second beyond that. 0 means 25. */
    (float, radius));    /* Of each blast. 0 means 0.75. */
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif

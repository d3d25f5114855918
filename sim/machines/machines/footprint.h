/* footprint.h: machines and solids as boxes seen from above, which is how they get in each other's
 * way when they drive, steer and spawn. */
#ifndef ASH_MACHINES_FOOTPRINT_H
#define ASH_MACHINES_FOOTPRINT_H

#include "sim/base/ground.h"
#include "sim/machines/machines.h"

/* The shadow of a box, which may be tilted. A machine's is that of its blueprint's bounds. */
typedef struct ash__footprint {
    ash_vec3 centre;
    ash_vec3 edges[3]; /* From the centre to the middles of three faces. */
} ash__footprint;

/* Returns half of a machine's bounds, or zero if the world lacks the blueprint. */
ash_vec3 ash__half_size(const ash_world *world, ash_asset blueprint, float block_size);

/* The radius of the disc in which a machine of that half size can turn round. */
static inline float ash__turning_radius(ash_vec3 half) {
    return sqrtf(half.x * half.x + half.y * half.y);
}

/* A box is centred on its position, and a machine stands on its own. */
ash__footprint ash__box_footprint(const ash_transform *pose, ash_vec3 half);
ash__footprint ash__machine_footprint(const ash_transform *pose, ash_vec3 half);

static inline ash__footprint ash__square_footprint(float x, float y, float side) {
    return (ash__footprint){{x, y, 0}, {{side / 2, 0, 0}, {0, side / 2, 0}}};
}

/* Returns how far the box reaches from its centre, along a direction of length 1. */
static inline float ash__footprint_reach(const ash__footprint *box, ash_vec3 way) {
    return fabsf(ash_vec3_dot(box->edges[0], way)) + fabsf(ash_vec3_dot(box->edges[1], way)) +
           fabsf(ash_vec3_dot(box->edges[2], way));
}

/* If the two overlap, gives the shortest move that takes the first out of the second. */
bool ash__footprint_push(const ash__footprint *box, const ash__footprint *other, ash_vec3 *push);

/* Returns the seconds until the first, at a velocity, runs into the second; or INFINITY. One that
 * overlaps already runs into it only by going deeper. */
float ash__footprint_sweep(const ash__footprint *box, ash_vec3 velocity,
                           const ash__footprint *other);

/* ---- The ground ---- */

/* Returns the move that brings the box within the ground's edges, if it has any. */
ash_vec3 ash__edge_push(const ash_ground *ground, const ash__footprint *box);

/* If the box is over an edge or in walls, gives the move out of whichever it is deepest in. */
bool ash__ground_push(const ash_ground *ground, const ash__footprint *box, ash_vec3 *push);

/* Returns the pose of a machine that rests on the ground there, tilted with the hills. */
ash_transform ash__rest_pose(const ash_ground *ground, ash_vec3 position, float heading,
                             ash_vec3 half);

/* The rise over the run of the steepest ground that machines choose to use. */
#define ASH__GENTLE_SLOPE 0.7F

/* ---- Obstacles ---- */

typedef struct ash__obstacle {
    ash__footprint box;
    ash_entity entity;
    ash_vec3 velocity;
    float radius; /* Of a disc that holds the box. */
    float floor;  /* The ground's height under it. */
    bool is_machine;
} ash__obstacle;

/* Every machine and solid that is not attached to another, by rising x. */
typedef struct ash__obstacles {
    ash_query machines;
    ash_query solids;
    ASH_LIST(ash__obstacle) list;
    float largest_radius;
} ash__obstacles;

/* Has the queries, and needs nothing. Its memory is an ash__obstacles. */
extern const ash_module ash__obstacles_module;

/* Lists the obstacles as they are now, over any earlier list. NULL when out of memory. */
ash__obstacles *ash__obstacles_gather(ash_world *world);

/* Adds a machine that has yet to spawn. Returns false when out of memory. */
bool ash__obstacles_add(ash_world *world, ash__obstacles *all, const ash__footprint *box);

/* False on a bare plane, where there is nothing to drive round but other machines. */
bool ash__has_scenery(ash_world *world);

/* A search for the obstacles within `reach` of a machine's position. It passes over the machine
 * itself, and what the machine would drive over or under. */
typedef struct ash__nearby {
    const ash__obstacles *all;
    ash_entity machine;
    ash_vec3 position;
    ash_vec3 half;
    float reach;
    size_t next; /* 0 to begin. */
} ash__nearby;

/* Returns NULL after the last. */
const ash__obstacle *ash__nearby_next(ash__nearby *search);

#endif

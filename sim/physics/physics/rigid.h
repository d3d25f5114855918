/* rigid.h: bodies, and pairs of them, as one step works on them. Nothing here outlives the step. */
#ifndef ASH_PHYSICS_RIGID_H
#define ASH_PHYSICS_RIGID_H

#include "sim/physics/physics.h"
#include "sim/physics/physics/collider.h"

/* A dynamic body's buffer: the impulses that its contact points ended the last step with, from
 * which the next one starts. Those of one pair are together, on the pair's first body.
 *
 * `other` is null for the ground's surface, and ASH_WORLD for its walls. The key ASH__OVERLAP_KEY
 * marks an ash__overlap instead, with its seconds in `normal` and its axis in `friction`. */
ASH_STRUCT(ash__impulse, (ash_entity, other), (uint32_t, key), (float, normal),
           (ash_vec3, friction));

enum { ASH__OVERLAP_KEY = 0 };

typedef struct ash__impulses {
    const ash__impulse *items;
    uint32_t count;
} ash__impulses;

/* What a machine's controls and handling ask of its wheels in this tick. */
typedef struct ash__chassis {
    bool rolls;
    float speed; /* What it aims for, and how fast it gets there. */
    float acceleration;
    float yaw_rate;
    float yaw_acceleration;
    float grip;
    float reach;     /* How far below a wheel its spring starts to bear. */
    float stiffness; /* Of each spring. */
    float damping;
} ash__chassis;

/* The first body stands for the ground, and has no collider. */
enum { ASH__GROUND = 0 };

typedef struct ash__rigid {
    ash_entity entity;
    ash_entity carrier; /* What its attachments lead to, which it is not in the way of. */
    ash__collider *collider;
    bool is_dynamic;

    /* As the tick starts. */
    ash_transform pose;
    ash__frame axes;
    v4 arm;       /* From its position to its centre of mass. */
    float radius; /* From there to its furthest corner. */
    float mass;
    ash_material material;
    bool has_material;

    /* Islands share the bodies that are not dynamic, so these never change in those. */
    ash__motion velocity;
    ash__motion moved; /* Since the tick started. */
    bool is_struck;    /* Its contacts are found again in every substep. */

    /* Zero unless it is dynamic and awake. */
    ash__motion acceleration;
    float inverse_mass;
    ash__frame inverse_inertia;
    ash__impulses impulses;

    ash__chassis chassis;
    ash__bounds bounds; /* Of all that it may touch in this tick. */
    uint64_t digest;    /* Of all about it that could disturb a sleeping neighbour. */
    uint64_t surroundings;
    ash_body_state state;
    bool has_state;

    uint32_t island;        /* Another body of its island, or itself if it is the root. */
    uint32_t island_number; /* In a root that is awake. */

    /* Lists, which end in ASH__NOWHERE. */
    uint32_t next_in_island;
    uint32_t first_pair;
    bool is_awake;
} ash__rigid;

/* Two shapes that are inside each other. */
typedef struct ash__overlap {
    float seconds; /* For how long. */
    v4 axis;       /* Along which they are parted, or zero while the nearest faces serve. */
} ash__overlap;

/* One direction in which a contact point pushes. */
typedef struct ash__row {
    v4 axis;
    v4 arms[2];  /* Each body's lever arm, crossed with the axis. */
    v4 turns[2]; /* The change in its spin for a unit of impulse. */
} ash__row;

/* Returns how fast, or how far, the two motions open the row. */
static ASH__HOT float ash__row_measure(const ash__row *row, const ash__motion motions[2]) {
    const v4 linear = v4_mul(v4_sub(motions[0].linear, motions[1].linear), row->axis);

    return v4_sum(v4_add(linear, v4_sub(v4_mul(motions[0].angular, row->arms[0]),
                                        v4_mul(motions[1].angular, row->arms[1]))));
}

/* How a constraint gives: it closes `rate` of its depth a second, and forgets `leak` of its
 * impulse in each pass. */
typedef struct ash__softness {
    float rate;
    float leak;
} ash__softness;

typedef struct ash__constraint {
    ash__row rows[3]; /* The normal, and two tangents. */
    float impulses[3];
    float normal_mass;
    float tangent_mass;
    float separation; /* As it would have been when the tick started. */
    float friction;
    float slip[2]; /* The speed along each tangent that friction aims for. */
    ash__softness softness;
    bool is_spring;

    float closing; /* Its speed before it was solved. */
    float total;   /* The normal impulse over all its substeps. */
    uint32_t key;
    uint32_t places[2];
    v4 position;
} ash__constraint;

/* Only an impact bounces. Its impulse is no guess at the next, and would throw the body back. */
static ASH__HOT bool ash__is_impact(const ash__constraint *point) {
    return point->closing > 1;
}

typedef ASH_LIST(ash__constraint) ash__constraints;

/* Positions in a pair are measured from its first body's position as the tick starts, and normals
 * point towards that body, which is dynamic. */
typedef struct ash__pair {
    uint32_t bodies[2];
    bool with_walls; /* Of the ground, and not with its surface. */

    uint32_t next_in_island;
    uint32_t next_of_body[2];

    ash__constraints *list; /* Its constraints are a stretch of this. */
    uint32_t start;
    uint32_t count;
    ash__overlap overlap;
    bool is_violent; /* It closes by more than a block in a tick, or turns as fast. */

    /* What its constraints have done. */
    v4 push;
    float impulse;
    float speed;
    float hardest;
    v4 position;
    v4 normal;
    uint32_t places[2];
} ash__pair;

/* What all the threads of a step may read. */
typedef struct ash__stage {
    const ash_allocator *allocator;
    ash_ground ground;
    v4 gravity;
    ash__rigid *bodies;
    ash__pair *pairs;
    float tick; /* In seconds. */
    float substep;
    uint32_t substep_count;
} ash__stage;

static inline ash__constraint *ash__constraints_of(const ash__pair *pair) {
    return pair->count ? pair->list->items + pair->start : NULL;
}

/* Returns the `other` of the pair's impulses. */
static inline ash_entity ash__pair_other(const ash__stage *stage, const ash__pair *pair) {
    return pair->with_walls ? ASH_WORLD : stage->bodies[pair->bodies[1]].entity;
}

/* Returns how far the body has gone, that many seconds into the tick. */
static ASH__HOT ash__motion ash__moved(const ash__rigid *body, float elapsed) {
    return body->is_dynamic ? body->moved : ash__motion_scale(&body->velocity, elapsed);
}

static inline ash_quat ash__turned(ash_quat rotation, v4 turn) {
    const ash_quat change = ash_quat_axis_angle(v4_vec3(turn), v4_length(turn));
    return ash_quat_normalize(ash_quat_mul(change, rotation));
}

/* For the settings in which 0 means the default. */
static inline float ash__or_default(float value, float plain) {
    return value > 0 ? value : plain;
}

static inline v4 ash__limit_length(v4 vector, float most) {
    const float square = v4_dot(vector, vector);
    return square > most * most ? v4_scale(vector, most / sqrtf(square)) : vector;
}

/* Holds a motion to that many times the greatest velocity. */
static inline void ash__limit_motion(ash__motion *motion, float factor) {
    motion->linear = ash__limit_length(motion->linear, factor * (float)ASH_MAX_BODY_SPEED);
    motion->angular = ash__limit_length(motion->angular, factor * (float)ASH_MAX_BODY_SPIN);
}

static inline void ash__limit_velocity(ash__rigid *body) {
    ash__limit_motion(&body->velocity, 1);
}

/* Returns the speed of its fastest point, or a little more. */
static inline float ash__top_speed(const ash__rigid *body) {
    return v4_length(body->velocity.linear) + v4_length(body->velocity.angular) * body->radius;
}

static inline ash__frame ash__inverse_inertia(const ash__collider *collider, const ash__frame *axes,
                                              float inverse_mass) {
    const ash__frame back = ash__frame_transpose(axes);
    const ash__frame half = ash__frame_mul(&collider->inverse_inertia, &back);
    ash__frame tensor = ash__frame_mul(axes, &half);

    for (uint32_t axis = 0; axis < 3; axis++) {
        tensor.axes[axis] = v4_scale(tensor.axes[axis], inverse_mass);
    }
    return tensor;
}

/* A body at one moment, in a pair's space. */
typedef struct ash__placement {
    const ash__collider *collider;
    const ash__chassis *chassis;
    ash__frame axes;
    v4 corner;          /* The origin of the collider's space. */
    v4 centre;          /* Of mass. */
    ash__motion travel; /* Until contacts are next found. */
} ash__placement;

static ASH__HOT v4 ash__placed(const ash__placement *place, v4 point) {
    return v4_add(place->corner, ash__frame_apply(&place->axes, point));
}

#endif

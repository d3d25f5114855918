/* lanes.h: vectors of four floats, of which the last is unused, and frames of three such.
 * Each lane is rounded as a lone float would be, so SIMD and the fallback give the same bits. */
#ifndef ASH_PHYSICS_LANES_H
#define ASH_PHYSICS_LANES_H

#include "ecs/support.h"
#include "sim/base/maths.h"

#if defined(__GNUC__)
typedef struct v4 {
    float at __attribute__((vector_size(16)));
} v4;
#define V4_EACH(a, op, b) ((v4){(a).at op(b).at})
#else
typedef struct v4 {
    float at[4];
} v4;
#define V4_EACH(a, op, b)                                                                          \
    ((v4){{(a).at[0] op(b).at[0], (a).at[1] op(b).at[1], (a).at[2] op(b).at[2], 0}})
#endif

static ASH__HOT v4 v4_make(float x, float y, float z) {
    return (v4){{x, y, z, 0}};
}

static ASH__HOT v4 v4_all(float value) {
    return (v4){{value, value, value, value}};
}

static ASH__HOT v4 v4_of(ash_vec3 vector) {
    return v4_make(vector.x, vector.y, vector.z);
}

static ASH__HOT ash_vec3 v4_vec3(v4 a) {
    return ash_vec3_make(a.at[0], a.at[1], a.at[2]);
}

static ASH__HOT v4 v4_add(v4 a, v4 b) {
    return V4_EACH(a, +, b);
}

static ASH__HOT v4 v4_sub(v4 a, v4 b) {
    return V4_EACH(a, -, b);
}

static ASH__HOT v4 v4_mul(v4 a, v4 b) {
    return V4_EACH(a, *, b);
}

static ASH__HOT v4 v4_scale(v4 a, float factor) {
    return v4_mul(a, v4_all(factor));
}

/* Returns a + b * factor. */
static ASH__HOT v4 v4_along(v4 a, v4 b, float factor) {
    return v4_add(a, v4_scale(b, factor));
}

static ASH__HOT float v4_sum(v4 a) {
    return a.at[0] + a.at[1] + a.at[2];
}

static ASH__HOT float v4_dot(v4 a, v4 b) {
    return v4_sum(v4_mul(a, b));
}

static ASH__HOT float v4_length(v4 a) {
    return sqrtf(v4_dot(a, a));
}

/* The vector is not zero. */
static ASH__HOT v4 v4_unit(v4 a) {
    return v4_scale(a, 1 / v4_length(a));
}

/* Moves y to x, z to y and x to z. */
static ASH__HOT v4 v4_roll(v4 a) {
    return (v4){{a.at[1], a.at[2], a.at[0], a.at[3]}};
}

static ASH__HOT v4 v4_cross(v4 a, v4 b) {
    return v4_roll(v4_sub(v4_mul(a, v4_roll(b)), v4_mul(v4_roll(a), b)));
}

/* Compilers make one instruction of each of these loops. */
static ASH__HOT v4 v4_min(v4 a, v4 b) {
    v4 least;
    for (int i = 0; i < 4; i++) {
        least.at[i] = ASH_MIN(a.at[i], b.at[i]);
    }
    return least;
}

static ASH__HOT v4 v4_max(v4 a, v4 b) {
    v4 most;
    for (int i = 0; i < 4; i++) {
        most.at[i] = ASH_MAX(a.at[i], b.at[i]);
    }
    return most;
}

static ASH__HOT v4 v4_abs(v4 a) {
    return v4_max(a, v4_sub(v4_all(0), a));
}

/* NaN gives `low`. */
static ASH__HOT v4 v4_clamp(v4 a, v4 low, v4 high) {
    return v4_min(v4_max(a, low), high);
}

static ASH__HOT float v4_least(v4 a) {
    return ASH_MIN(a.at[0], ASH_MIN(a.at[1], a.at[2]));
}

static ASH__HOT float v4_most(v4 a) {
    return ASH_MAX(a.at[0], ASH_MAX(a.at[1], a.at[2]));
}

static inline v4 v4_axis(uint32_t axis, float length) {
    return v4_make(axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0);
}

/* ---- Frames: the columns of a matrix ---- */

typedef struct ash__frame {
    v4 axes[3];
} ash__frame;

static ASH__HOT v4 ash__frame_apply(const ash__frame *frame, v4 a) {
    return v4_along(v4_along(v4_scale(frame->axes[0], a.at[0]), frame->axes[1], a.at[1]),
                    frame->axes[2], a.at[2]);
}

/* Returns the half size of the upright box that holds a box along the frame's axes. */
static ASH__HOT v4 ash__frame_extent(const ash__frame *frame, v4 half_size) {
    const ash__frame sizes = {
        {v4_abs(frame->axes[0]), v4_abs(frame->axes[1]), v4_abs(frame->axes[2])}};
    return ash__frame_apply(&sizes, half_size);
}

static inline ash__frame ash__frame_transpose(const ash__frame *frame) {
    const v4 *a = frame->axes;
    return (ash__frame){{v4_make(a[0].at[0], a[1].at[0], a[2].at[0]),
                         v4_make(a[0].at[1], a[1].at[1], a[2].at[1]),
                         v4_make(a[0].at[2], a[1].at[2], a[2].at[2])}};
}

static inline ash__frame ash__frame_mul(const ash__frame *outer, const ash__frame *inner) {
    return (ash__frame){{ash__frame_apply(outer, inner->axes[0]),
                         ash__frame_apply(outer, inner->axes[1]),
                         ash__frame_apply(outer, inner->axes[2])}};
}

static inline ash__frame ash__frame_of(ash_quat rotation) {
    return (ash__frame){{v4_of(ash_quat_rotate(rotation, ash_vec3_make(1, 0, 0))),
                         v4_of(ash_quat_rotate(rotation, ash_vec3_make(0, 1, 0))),
                         v4_of(ash_quat_rotate(rotation, ash_vec3_make(0, 0, 1)))}};
}

/* ---- Motion: a velocity, an acceleration or a small displacement ---- */

typedef struct ash__motion {
    v4 linear;
    v4 angular;
} ash__motion;

static ASH__HOT ash__motion ash__motion_scale(const ash__motion *motion, float factor) {
    return (ash__motion){v4_scale(motion->linear, factor), v4_scale(motion->angular, factor)};
}

static ASH__HOT ash__motion ash__motion_along(const ash__motion *motion, const ash__motion *rate,
                                              float factor) {
    return (ash__motion){v4_along(motion->linear, rate->linear, factor),
                         v4_along(motion->angular, rate->angular, factor)};
}

static ASH__HOT v4 ash__motion_at(const ash__motion *motion, v4 arm) {
    return v4_add(motion->linear, v4_cross(motion->angular, arm));
}

#endif

/* maths.h: vectors, rotations and trigonometry whose results are bit-identical on every platform.
 *
 *     ash_quat facing = ash_quat_yaw(ASH_PI / 2);
 *     ash_vec3 ahead = ash_quat_rotate(facing, ash_vec3_make(1, 0, 0));
 *     position = ash_vec3_add(position, ash_vec3_scale(ahead, speed));
 *
 * Space is right-handed with z up, and an object with no rotation faces +x. Angles are in radians,
 * and run anticlockwise when seen from the tip of the axis. The inline functions are compiled with
 * your flags, so follow the float rules in README.md. ash_floats_check tests for them.
 */
#ifndef ASH_MATHS_H
#define ASH_MATHS_H

#include "../../ecs/ecs.h"

#include <float.h>
#include <math.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Ashlar is not deterministic under fast-math: build without -ffast-math, -Ofast or /fp:fast"
#endif

/* 16 says only that _Float16 is kept narrow too. */
#if defined(FLT_EVAL_METHOD) && FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "Ashlar is not deterministic with x87 excess precision: build with -msse2 -mfpmath=sse"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define ASH_PI 3.14159265358979323846F

/* When a vector or a quaternion is a member of a component, scenes, scripts and dumps treat it as
 * an array of floats. */
typedef struct ash_vec3 {
    float x, y, z;
} ash_vec3;
ASH_DECLARE(ash_vec3);

/* A rotation, as a unit quaternion. Every function here treats all zero as no rotation. */
typedef struct ash_quat {
    float x, y, z, w;
} ash_quat;
ASH_DECLARE(ash_quat);

/* ---- Numbers --------------------------------------------------------------------------------- */

/* Sine and cosine, accurate to one unit in the last place for angles up to a million. Larger angles
 * are less accurate but still deterministic. Infinity and NaN return NaN. */
float ash_sin(float angle);
float ash_cos(float angle);

/* Returns the angle of the point (x, y), from -pi to pi, and 0 at the origin. */
float ash_atan2(float y, float x);

/* Returns the arc cosine, from 0 to pi. The argument is first clamped to [-1, 1]. */
float ash_acos(float cosine);

/* Limits a value to [low, high]. NaN becomes `low`, so the result is always safe to convert to an
 * integer type that can hold both limits. */
static inline float ash_clamp(float value, float low, float high) {
    return value > high ? high : value >= low ? value : low;
}

/* Interpolates linearly. `fraction` is not clamped. */
static inline float ash_lerp(float from, float to, float fraction) {
    return from + (to - from) * fraction;
}

/* Draws one number from the stream, and returns a value from `low` up to but not including `high`.
 * Returns `low` if that range is empty. */
float ash_rng_float(ash_rng *rng, float low, float high);

/* ---- Vectors --------------------------------------------------------------------------------- */

/* These are the usual operations, by value. None checks its arguments, so NaN passes through. */
static inline ash_vec3 ash_vec3_make(float x, float y, float z) {
    const ash_vec3 vector = {x, y, z};
    return vector;
}

static inline ash_vec3 ash_vec3_add(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline ash_vec3 ash_vec3_sub(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline ash_vec3 ash_vec3_scale(ash_vec3 vector, float factor) {
    return ash_vec3_make(vector.x * factor, vector.y * factor, vector.z * factor);
}

static inline float ash_vec3_dot(ash_vec3 a, ash_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* Follows the right-hand rule: x cross y is z. */
static inline ash_vec3 ash_vec3_cross(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float ash_vec3_length(ash_vec3 vector) {
    return sqrtf(ash_vec3_dot(vector, vector));
}

static inline float ash_vec3_distance(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_length(ash_vec3_sub(a, b));
}

/* Returns `from` at a fraction of 0 and `to` at 1, and extrapolates beyond those. */
static inline ash_vec3 ash_vec3_lerp(ash_vec3 from, ash_vec3 to, float fraction) {
    return ash_vec3_add(from, ash_vec3_scale(ash_vec3_sub(to, from), fraction));
}

/* Returns the unit vector in the same direction, or zero if the vector is zero or not finite. */
ash_vec3 ash_vec3_normalize(ash_vec3 vector);

/* ---- Rotations ------------------------------------------------------------------------------- */

/* Returns the rotation that changes nothing. */
static inline ash_quat ash_quat_identity(void) {
    const ash_quat rotation = {0, 0, 0, 1};
    return rotation;
}

/* Returns the opposite rotation. The quaternion must have length 1, or be all zero. */
static inline ash_quat ash_quat_inverse(ash_quat rotation) {
    const ash_quat inverse = {-rotation.x, -rotation.y, -rotation.z, rotation.w};
    return inverse;
}

/* Returns the vector turned by the rotation, which must have length 1, or be all zero. */
static inline ash_vec3 ash_quat_rotate(ash_quat rotation, ash_vec3 vector) {
    const ash_vec3 axis = ash_vec3_make(rotation.x, rotation.y, rotation.z);
    const ash_vec3 swing = ash_vec3_scale(ash_vec3_cross(axis, vector), 2);

    return ash_vec3_add(ash_vec3_add(vector, ash_vec3_scale(swing, rotation.w)),
                        ash_vec3_cross(axis, swing));
}

/* Returns the rotation by `angle` about `axis`, which need not be normalised. A zero axis means no
 * rotation. */
ash_quat ash_quat_axis_angle(ash_vec3 axis, float angle);

/* Returns the rotation by `angle` about the z axis. */
ash_quat ash_quat_yaw(float angle);

/* Returns the angle about the z axis in which the rotation faces, measured from +x. */
float ash_quat_heading(ash_quat rotation);

/* Returns the rotation that applies `inner` first and then `outer`. */
ash_quat ash_quat_mul(ash_quat outer, ash_quat inner);

/* Scales the quaternion to length 1. One that is zero or not finite becomes the identity. */
ash_quat ash_quat_normalize(ash_quat rotation);

/* Interpolate between two rotations along the shorter arc. slerp turns at a constant speed, and
 * nlerp is cheaper. */
ash_quat ash_quat_nlerp(ash_quat from, ash_quat to, float fraction);
ash_quat ash_quat_slerp(ash_quat from, ash_quat to, float fraction);

/* ---- The float rules ------------------------------------------------------------------------- */

/* Private. */
ash_status ash__floats_verdict(float product_error, float absorbed, ash_error *err);

/* Tests that floating-point arithmetic is deterministic here. It returns ASH_INVALID, with the
 * cause and the fix, if the calling file or the library was compiled to fuse or reorder operations,
 * or if this thread flushes subnormal numbers or does not round to nearest. ash_motion_install
 * makes this test for the library. The function is inline so that calling it tests your own
 * file. */
static inline ash_status ash_floats_check(ash_error *err) {
    volatile float hidden[3] = {4097.0F, 16785408.0F, 1.0F};
    const float root = hidden[0];
    const float large = hidden[1];
    const float one = hidden[2];

    /* Both are 0 when every operation rounds: 4097 squared is 16785409, which no float holds. */
    return ash__floats_verdict(root * root - large, (large + one) - large, err);
}

#ifdef __cplusplus
}
#endif

#endif

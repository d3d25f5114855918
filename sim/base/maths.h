/* maths.h: vectors, rotations and trigonometry that give the same bits on every platform.
 *
 *     ash_quat facing = ash_quat_yaw(ASH_PI / 2);
 *     ash_vec3 ahead = ash_quat_rotate(facing, ash_vec3_make(1, 0, 0));
 *     position = ash_vec3_add(position, ash_vec3_scale(ahead, speed));
 *
 * Space is right-handed, z is up, and an unturned thing faces +x. Angles are in radians,
 * anticlockwise seen from the tip of the axis. The inline functions are compiled with your flags:
 * README.md gives the float rules, and ash_floats_check tests them.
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

/* As members of a component, these two are arrays of floats to scenes, scripts and dumps. */
typedef struct ash_vec3 {
    float x, y, z;
} ash_vec3;
ASH_DECLARE(ash_vec3);

/* A rotation, of length 1. Every function here reads all zero as no rotation. */
typedef struct ash_quat {
    float x, y, z, w;
} ash_quat;
ASH_DECLARE(ash_quat);

/* ---- Numbers --------------------------------------------------------------------------------- */

/* Within one unit in the last place for angles up to a million. Larger ones lose accuracy but not
 * determinism, and an infinity or NaN gives NaN. */
float ash_sin(float angle);
float ash_cos(float angle);

/* Returns the angle of the point (x, y), from -pi to pi, and 0 at the origin. */
float ash_atan2(float y, float x);

/* Returns 0 to pi. The cosine is first clamped to [-1, 1]. */
float ash_acos(float cosine);

/* NaN gives `low`, so the result is always safe to convert to an integer that holds both ends. */
static inline float ash_clamp(float value, float low, float high) {
    return value > high ? high : value >= low ? value : low;
}

static inline float ash_lerp(float from, float to, float fraction) {
    return from + (to - from) * fraction;
}

/* Draws once, and returns a number from `low` up to but not including `high`. Gives `low` when
 * that range is empty. */
float ash_rng_float(ash_rng *rng, float low, float high);

/* ---- Vectors --------------------------------------------------------------------------------- */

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

static inline ash_vec3 ash_vec3_cross(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float ash_vec3_length(ash_vec3 vector) {
    return sqrtf(ash_vec3_dot(vector, vector));
}

static inline float ash_vec3_distance(ash_vec3 a, ash_vec3 b) {
    return ash_vec3_length(ash_vec3_sub(a, b));
}

static inline ash_vec3 ash_vec3_lerp(ash_vec3 from, ash_vec3 to, float fraction) {
    return ash_vec3_add(from, ash_vec3_scale(ash_vec3_sub(to, from), fraction));
}

/* Returns the direction at length 1, or zero for a vector that is zero or not finite. */
ash_vec3 ash_vec3_normalize(ash_vec3 vector);

/* ---- Rotations ------------------------------------------------------------------------------- */

static inline ash_quat ash_quat_identity(void) {
    const ash_quat rotation = {0, 0, 0, 1};
    return rotation;
}

static inline ash_quat ash_quat_inverse(ash_quat rotation) {
    const ash_quat inverse = {-rotation.x, -rotation.y, -rotation.z, rotation.w};
    return inverse;
}

static inline ash_vec3 ash_quat_rotate(ash_quat rotation, ash_vec3 vector) {
    const ash_vec3 axis = ash_vec3_make(rotation.x, rotation.y, rotation.z);
    const ash_vec3 swing = ash_vec3_scale(ash_vec3_cross(axis, vector), 2);

    return ash_vec3_add(ash_vec3_add(vector, ash_vec3_scale(swing, rotation.w)),
                        ash_vec3_cross(axis, swing));
}

/* The axis may have any length. With none, there is no rotation. */
ash_quat ash_quat_axis_angle(ash_vec3 axis, float angle);

/* Returns the turn about z; and the angle about z at which a rotation faces. */
ash_quat ash_quat_yaw(float angle);
float ash_quat_heading(ash_quat rotation);

/* Returns the rotation that does `inner` and then `outer`. */
ash_quat ash_quat_mul(ash_quat outer, ash_quat inner);

/* Gives no rotation for a quaternion that is zero or not finite. */
ash_quat ash_quat_normalize(ash_quat rotation);

/* Both turn the short way round. slerp keeps a steady speed, and nlerp is cheaper. */
ash_quat ash_quat_nlerp(ash_quat from, ash_quat to, float fraction);
ash_quat ash_quat_slerp(ash_quat from, ash_quat to, float fraction);

/* ---- The float rules ------------------------------------------------------------------------- */

/* Not yours. */
ash_status ash__floats_verdict(float product_error, float absorbed, ash_error *err);

/* Returns ASH_INVALID, with the cause and the cure, if the calling file or the library was built
 * to fuse or reorder float operations, or this thread flushes tiny numbers or rounds otherwise
 * than to nearest. ash_motion_install makes this check. It is inline so that you can
 * make it on your own files. */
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

/* maths.c: trigonometry and rotations from the operations that IEEE 754 rounds alike everywhere:
 * + - * / and sqrt. Series are summed in double, so that one final rounding is all that shows. */
#include "sim/base/maths.h"

#include "ecs/module.h"

#define PI 3.14159265358979323846

ASH_COMPONENT(ash_vec3, 0, {.name = "", .type = ASH_F32, .size = sizeof(ash_vec3)});
ASH_COMPONENT(ash_quat, 0, {.name = "", .type = ASH_F32, .size = sizeof(ash_quat)});

/* ---- Trigonometry ---- */

/* Taylor series for |x| <= pi/4, nested so that each divisor is the next two factors of n!. */
static double small_sine(double x) {
    const double square = x * x;
    double sum = 1 - square * (1.0 / (10 * 11));
    sum = 1 - square * (1.0 / (8 * 9)) * sum;
    sum = 1 - square * (1.0 / (6 * 7)) * sum;
    sum = 1 - square * (1.0 / (4 * 5)) * sum;
    sum = 1 - square * (1.0 / (2 * 3)) * sum;
    return x * sum;
}

static double small_cosine(double x) {
    const double square = x * x;
    double sum = 1 - square * (1.0 / (9 * 10));
    sum = 1 - square * (1.0 / (7 * 8)) * sum;
    sum = 1 - square * (1.0 / (5 * 6)) * sum;
    sum = 1 - square * (1.0 / (3 * 4)) * sum;
    return 1 - square * 0.5 * sum;
}

/* Returns the sine of `angle` plus a number of quarter turns. */
static float shifted_sine(float angle, uint32_t shift) {
    /* pi/2 in two parts. The first has 33 bits, so its product with a count below 2^20 is exact. */
    const double quarter_high = 6746518852.0 / 4294967296.0;
    const double quarter_low = 6.077100506506192e-11;

    if (!(fabsf(angle) <= FLT_MAX)) {
        return NAN;
    }

    const double quarters = floor((double)angle * (2 / PI) + 0.5);
    const uint32_t quadrant = (uint32_t)(quarters - 4 * floor(quarters / 4)) + shift;
    double rest = ((double)angle - quarters * quarter_high) - quarters * quarter_low;

    /* Only an angle too large to mean anything is left outside the series' range. */
    if (fabs(rest) > 1) {
        rest = 0;
    }

    const double value = quadrant & 1 ? small_cosine(rest) : small_sine(rest);
    return (float)(quadrant & 2 ? -value : value);
}

float ash_sin(float angle) {
    return shifted_sine(angle, 0);
}

float ash_cos(float angle) {
    return shifted_sine(angle, 1);
}

/* For a slope from 0 to 1. Past tan(pi/8) it measures from the diagonal, for a short series. */
static double arctangent(double slope) {
    static const double terms[] = {1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                   1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1.0};
    const bool steep = slope > 0.4142;
    const double x = steep ? (slope - 1) / (slope + 1) : slope;

    double sum = 0;
    for (size_t i = 0; i < ASH_COUNT_OF(terms); i++) {
        sum = terms[i] - x * x * sum;
    }
    return steep ? PI / 4 + x * sum : x * sum;
}

static double angle_of(double y, double x) {
    const double rise = fabs(y);
    const double run = fabs(x);

    double angle;
    if (rise == run) {
        angle = rise == 0 ? 0 : PI / 4;
    } else if (rise < run) {
        angle = arctangent(rise / run);
    } else {
        angle = PI / 2 - arctangent(run / rise);
    }

    if (x < 0) {
        angle = PI - angle;
    }
    return y < 0 ? -angle : angle;
}

float ash_atan2(float y, float x) {
    return (float)angle_of(y, x);
}

float ash_acos(float cosine) {
    const double x = ash_clamp(cosine, -1, 1);
    return (float)angle_of(sqrt((1 - x) * (1 + x)), x);
}

float ash_rng_float(ash_rng *rng, float low, float high) {
    const double fraction = (double)(uint32_t)(ash_rng_next(rng) >> 40) / (1 << 24);
    const float value = (float)(low + ((double)high - low) * fraction);

    /* Rounding can land on `high` itself. */
    return value >= low && value < high ? value : low;
}

/* ---- Vectors and rotations ---- */

/* Returns 1 / length, or 0 when there is no direction. In double no float's square overflows. */
static double inverse_length(double x, double y, double z, double w) {
    const double square = x * x + y * y + z * z + w * w;
    return square > 0 && square <= DBL_MAX ? 1 / sqrt(square) : 0;
}

ash_vec3 ash_vec3_normalize(ash_vec3 vector) {
    const double factor = inverse_length(vector.x, vector.y, vector.z, 0);
    if (factor == 0) {
        return ash_vec3_make(0, 0, 0);
    }
    return ash_vec3_make((float)(vector.x * factor), (float)(vector.y * factor),
                         (float)(vector.z * factor));
}

ash_quat ash_quat_normalize(ash_quat rotation) {
    const double factor = inverse_length(rotation.x, rotation.y, rotation.z, rotation.w);
    if (factor == 0) {
        return ash_quat_identity();
    }
    return (ash_quat){(float)(rotation.x * factor), (float)(rotation.y * factor),
                      (float)(rotation.z * factor), (float)(rotation.w * factor)};
}

ash_quat ash_quat_axis_angle(ash_vec3 axis, float angle) {
    const ash_vec3 unit = ash_vec3_normalize(axis);
    if (ash_vec3_dot(unit, unit) == 0) {
        return ash_quat_identity();
    }

    const ash_vec3 part = ash_vec3_scale(unit, ash_sin(angle / 2));
    return (ash_quat){part.x, part.y, part.z, ash_cos(angle / 2)};
}

ash_quat ash_quat_yaw(float angle) {
    return (ash_quat){0, 0, ash_sin(angle / 2), ash_cos(angle / 2)};
}

float ash_quat_heading(ash_quat rotation) {
    const ash_vec3 ahead = ash_quat_rotate(rotation, ash_vec3_make(1, 0, 0));
    return ash_atan2(ahead.y, ahead.x);
}

static float quat_dot(ash_quat a, ash_quat b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

/* An initialiser that names only a position leaves the rotation all zero. */
static ash_quat zero_as_identity(ash_quat rotation) {
    return quat_dot(rotation, rotation) == 0 ? ash_quat_identity() : rotation;
}

ash_quat ash_quat_mul(ash_quat outer, ash_quat inner) {
    const ash_quat a = zero_as_identity(outer);
    const ash_quat b = zero_as_identity(inner);

    return (ash_quat){
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    };
}

/* q and -q are one rotation: mixing with the nearer of them takes the short way round. */
static ash_quat blend(ash_quat from, float from_weight, ash_quat to, float to_weight) {
    const ash_quat a = zero_as_identity(from);
    const ash_quat b = zero_as_identity(to);
    const float b_weight = quat_dot(a, b) < 0 ? -to_weight : to_weight;

    return ash_quat_normalize((ash_quat){
        a.x * from_weight + b.x * b_weight,
        a.y * from_weight + b.y * b_weight,
        a.z * from_weight + b.z * b_weight,
        a.w * from_weight + b.w * b_weight,
    });
}

ash_quat ash_quat_nlerp(ash_quat from, ash_quat to, float fraction) {
    return blend(from, 1 - fraction, to, fraction);
}

ash_quat ash_quat_slerp(ash_quat from, ash_quat to, float fraction) {
    const float cosine = fabsf(quat_dot(zero_as_identity(from), zero_as_identity(to)));

    /* So close, the arc is a line, and both weights below would vanish. */
    if (cosine > 0.9999F) {
        return ash_quat_nlerp(from, to, fraction);
    }

    const float angle = ash_acos(cosine);
    return blend(from, ash_sin((1 - fraction) * angle), to, ash_sin(fraction * angle));
}

/* ---- The float rules ---- */

/* The two arguments are probes compiled in the caller's file. Those here test the library's build
 * and the thread's modes, and are volatile so that the compiler cannot work them out itself. */
ash_status ash__floats_verdict(float product_error, float absorbed, ash_error *err) {
    volatile float hidden[] = {4097.0F, 16785408.0F, 3.0F, FLT_MIN};
    const float root = hidden[0];
    const float large = hidden[1];
    const volatile float tiny = hidden[3] / 4;
    const volatile float rounded_down = large + hidden[2] / 4;
    const volatile float rounded_up = large + hidden[2] / 2;

    if (rounded_down != large || rounded_up == large) {
        return ash_fail(err, ASH_INVALID,
                        "floats are not deterministic: this thread does not round to nearest; "
                        "call fesetround(FE_TONEAREST)");
    }
    if (tiny * 4 != FLT_MIN) {
        return ash_fail(err, ASH_INVALID,
                        "floats are not deterministic: this thread flushes tiny numbers to zero; "
                        "link without -ffast-math, and leave the FTZ and DAZ modes off");
    }
    if (absorbed != 0) {
        return ash_fail(err, ASH_INVALID,
                        "floats are not deterministic: this build reorders or widens operations; "
                        "build without fast-math, and for SSE2 in place of x87");
    }
    if (product_error != 0 || root * root - large != 0) {
        return ash_fail(err, ASH_INVALID,
                        "floats are not deterministic: this build uses fused multiply-add; "
                        "build with -ffp-contract=off");
    }
    return ASH_OK;
}

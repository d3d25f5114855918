/* ballistics.c: lofts, leads and scatters shots. A lofted flight leaves at the shell's speed, and
 * passes through its point after its `seconds`. */
#include "sim/machines/guns/ballistics.h"

/* The fourth power of a speed is still a float. */
#define MOST 1e6F

enum { LEAD_ROUNDS = 8 };

ash_ballistics ash__ballistics_of(const ash_ballistics *ballistics) {
    ash_ballistics sound = ballistics ? *ballistics : (ash_ballistics){.speed = 0};

    sound.speed = ash_clamp(sound.speed, 0, MOST);
    sound.drop = ash_clamp(sound.drop, 0, MOST);
    sound.spread = ash_clamp(sound.spread, 0, 1);
    sound.push = ash_clamp(sound.push, 0, FLT_MAX);
    return sound;
}

/* The speed fixes the length of gap / t + drop * t / 2, which is a quadratic in t squared. */
bool ash__loft(const ash_ballistics *shell, ash_vec3 from, ash_vec3 to, ash__flight *flight) {
    const ash_vec3 gap = ash_vec3_sub(to, from);
    const float length = ash_vec3_length(gap);
    const float drop = shell->drop;
    const float energy = shell->speed * shell->speed - drop * gap.z;
    const bool reaches = energy >= drop * length;

    /* The farthest flight halves the angle between the point and straight up. */
    float seconds = sqrtf(2 * length / drop);
    if (reaches) {
        const float sum = energy + sqrtf((energy - drop * length) * (energy + drop * length));
        seconds = shell->lob && drop > 0 ? sqrtf(2 * sum) / drop : length * sqrtf(2 / sum);
    }

    const ash_vec3 way = {gap.x, gap.y, gap.z + drop * seconds * seconds / 2};
    *flight =
        (ash__flight){from, ash_vec3_scale(ash_vec3_normalize(way), shell->speed), drop, seconds};
    return reaches;
}

ash_vec3 ash__lead(const ash_ballistics *shell, ash_vec3 from, ash_vec3 to, ash_vec3 velocity) {
    ash_vec3 meeting = to;
    ash__flight flight;

    for (uint32_t round = 0; round < LEAD_ROUNDS; round++) {
        ash__loft(shell, from, meeting, &flight);
        meeting = ash_vec3_add(to, ash_vec3_scale(velocity, flight.seconds));
    }
    return meeting;
}

ash_vec3 ash__scatter(ash_vec3 vector, float spread, ash_rng *rng) {
    const ash_vec3 other =
        fabsf(vector.z) > fabsf(vector.x) ? ash_vec3_make(1, 0, 0) : ash_vec3_make(0, 0, 1);
    const ash_quat roll = ash_quat_axis_angle(vector, ash_rng_float(rng, -ASH_PI, ASH_PI));
    const ash_vec3 axis = ash_quat_rotate(roll, ash_vec3_cross(vector, other));
    const float angle = spread * sqrtf(ash_rng_float(rng, 0, 1));

    return ash_quat_rotate(ash_quat_axis_angle(axis, angle), vector);
}

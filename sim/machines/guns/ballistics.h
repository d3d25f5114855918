/* ballistics.h: the path of a shot, and how to aim one. It knows no world. */
#ifndef ASH_MACHINES_BALLISTICS_H
#define ASH_MACHINES_BALLISTICS_H

#include "sim/machines/machines.h"

/* A parabola. Hitscan is a straight one that is flown at once. */
typedef struct ash__flight {
    ash_vec3 from;
    ash_vec3 velocity;
    float drop;
    float seconds; /* Until it gets to where it was aimed. */
} ash__flight;

static inline ash_vec3 ash__flight_at(const ash__flight *flight, float seconds) {
    ash_vec3 point = ash_vec3_add(flight->from, ash_vec3_scale(flight->velocity, seconds));

    point.z -= flight->drop * seconds * seconds / 2;
    return point;
}

/* Returns the same with every number within its range. `ballistics` may be NULL. */
ash_ballistics ash__ballistics_of(const ash_ballistics *ballistics);

/* Finds the flight of a shell through a point. If it cannot get there, returns false and the flight
 * that goes farthest that way. */
bool ash__loft(const ash_ballistics *shell, ash_vec3 from, ash_vec3 to, ash__flight *flight);

/* Returns where a shell would meet a point that moves at a steady velocity. */
ash_vec3 ash__lead(const ash_ballistics *shell, ash_vec3 from, ash_vec3 to, ash_vec3 velocity);

/* Turns a vector by up to `spread`, evenly over the disc that this makes, and keeps its length. */
ash_vec3 ash__scatter(ash_vec3 vector, float spread, ash_rng *rng);

#endif

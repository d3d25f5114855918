/* surface.h: a planet's settings, and sums on vectors of doubles. */
#ifndef ASH_PLANET_SURFACE_H
#define ASH_PLANET_SURFACE_H

#include "ecs/support.h"
#include "sim/planet/planet.h"

struct ash_planet {
    ash_planet_desc desc; /* With its defaults filled in. */
    uint32_t octaves;
    double amplitude; /* Of the first octave. */
    double slope;     /* That the surface never exceeds. */
};

ash_status ash__planet_init(ash_planet *planet, const ash_planet_desc *desc, ash_error *err);

/* `direction` is a unit vector. `normal` may be NULL. */
double ash__surface_at(const ash_planet *planet, ash_dvec3 direction, ash_vec3 *normal);

static inline double ash__dot(ash_dvec3 a, ash_dvec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline ash_dvec3 ash__scaled(ash_dvec3 a, double factor) {
    return (ash_dvec3){a.x * factor, a.y * factor, a.z * factor};
}

/* Returns a + b * factor. */
static inline ash_dvec3 ash__along(ash_dvec3 a, ash_dvec3 b, double factor) {
    return (ash_dvec3){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline double ash__length(ash_dvec3 a) {
    return sqrt(ash__dot(a, a));
}

static inline ash_dvec3 ash__unit(ash_dvec3 a) {
    const double length = ash__length(a);
    return length > 0 && isfinite(length) ? (ash_dvec3){a.x / length, a.y / length, a.z / length}
                                          : (ash_dvec3){0, 0, 1};
}

#endif

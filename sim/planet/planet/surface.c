/* surface.c: height as octaves of value noise in three dimensions, which has no seam anywhere. */
#include "sim/planet/planet/surface.h"

enum { MAX_OCTAVES = 28 };

#define LACUNARITY 2.03 /* Not 2, or the octaves' lattices would line up. */
#define LEAST_HILL 4.0
#define OWN_SLOPE 4.0
#define LEAST_STEP 0.1

/* ---- Noise ---- */

static double lattice_value(uint64_t bits) {
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (double)(uint32_t)(bits >> 32) * 0x1p-31 - 1;
}

/* One axis of a point in the lattice: the keys of the planes about it, and its weight between. */
typedef struct span {
    uint64_t keys[2];
    double weight;
    double rate;
} span;

static span span_at(double position, uint64_t factor) {
    const int64_t cell = (int64_t)position - (position < 0);
    const uint64_t key = (uint64_t)cell * factor;
    const double t = position - (double)cell;

    return (span){
        {key, key + factor}, t * t * t * (t * (t * 6 - 15) + 10), 30 * t * t * (t - 1) * (t - 1)};
}

static double mixed(const double pair[2], double weight) {
    return pair[0] + (pair[1] - pair[0]) * weight;
}

/* From -1 to 1. No part of its gradient is over 3.75. */
static double noise(ash_dvec3 at, uint64_t seed, ash_dvec3 *gradient) {
    const span x = span_at(at.x, UINT64_C(0x9e3779b97f4a7c15));
    const span y = span_at(at.y, UINT64_C(0xc2b2ae3d27d4eb4f));
    const span z = span_at(at.z, UINT64_C(0x165667b19e3779f9));
    double planes[2];
    double east[2];
    double north[2];

    for (size_t k = 0; k < 2; k++) {
        double rows[2];
        double rises[2];

        for (size_t j = 0; j < 2; j++) {
            const uint64_t row = seed + y.keys[j] + z.keys[k];
            const double ends[] = {lattice_value(row + x.keys[0]), lattice_value(row + x.keys[1])};
            rows[j] = mixed(ends, x.weight);
            rises[j] = ends[1] - ends[0];
        }
        planes[k] = mixed(rows, y.weight);
        east[k] = mixed(rises, y.weight);
        north[k] = rows[1] - rows[0];
    }

    *gradient = (ash_dvec3){mixed(east, z.weight) * x.rate, mixed(north, z.weight) * y.rate,
                            (planes[1] - planes[0]) * z.rate};
    return mixed(planes, z.weight);
}

/* ---- The surface. A gradient is in metres for each unit of direction. ---- */

static double seeded_height(const ash_planet *planet, ash_dvec3 direction, ash_dvec3 *gradient) {
    static const ash_dvec3 shift = {0.37, 0.61, 0.83};
    double frequency = planet->desc.radius / planet->desc.feature_size;
    double amplitude = planet->amplitude;
    double height = 0;
    uint64_t seed = planet->desc.seed;

    for (uint32_t octave = 0; octave < planet->octaves; octave++) {
        ash_dvec3 rise;
        seed = ash__mix(seed + 1);
        height += amplitude * noise(ash__along(shift, direction, frequency), seed, &rise);
        *gradient = ash__along(*gradient, rise, amplitude * frequency);

        frequency *= LACUNARITY;
        amplitude *= planet->desc.roughness;
    }
    return height;
}

/* NaN becomes the lowest. */
static double own_height(const ash_planet *planet, ash_dvec3 direction) {
    const ash_planet_desc *desc = &planet->desc;
    const double height = desc->height(desc->user, direction);
    return height >= -desc->relief ? ASH_MIN(height, desc->relief) : -desc->relief;
}

static ash_dvec3 own_gradient(const ash_planet *planet, ash_dvec3 at, double height) {
    const double step = ASH_MIN(0.01 / planet->desc.radius, 1e-5);
    const double rises[] = {own_height(planet, ash__unit((ash_dvec3){at.x + step, at.y, at.z})),
                            own_height(planet, ash__unit((ash_dvec3){at.x, at.y + step, at.z})),
                            own_height(planet, ash__unit((ash_dvec3){at.x, at.y, at.z + step}))};
    return ash__scaled((ash_dvec3){rises[0] - height, rises[1] - height, rises[2] - height},
                       1 / step);
}

double ash__surface_at(const ash_planet *planet, ash_dvec3 direction, ash_vec3 *normal) {
    ash_dvec3 gradient = {0};
    const double height = planet->desc.height ? own_height(planet, direction)
                                              : seeded_height(planet, direction, &gradient);
    if (normal) {
        gradient = planet->desc.height ? own_gradient(planet, direction, height) : gradient;

        const ash_dvec3 level = ash__along(gradient, direction, -ash__dot(gradient, direction));
        const ash_dvec3 out =
            ash__unit(ash__along(direction, level, -1 / (planet->desc.radius + height)));
        *normal = ash_vec3_make((float)out.x, (float)out.y, (float)out.z);
    }
    return height;
}

double ash_planet_height(const ash_planet *planet, ash_dvec3 point, ash_vec3 *normal) {
    return ash__surface_at(planet, ash__unit(point), normal);
}

/* ---- Rays ---- */

static double altitude_of(const ash_planet *planet, ash_dvec3 point) {
    return ash__length(point) - planet->desc.radius - ash_planet_height(planet, point, NULL);
}

/* Each step is as long as the surface could not be met in, and the last is then halved down. */
bool ash_planet_cast(const ash_planet *planet, ash_dvec3 from, ash_dvec3 to, ash_dvec3 *hit) {
    const ash_dvec3 heading = ash__unit(ash__along(to, from, -1));
    const double length = ash__length(ash__along(to, from, -1));
    const double top = planet->desc.radius + planet->desc.relief;
    if (!isfinite(length + ash__length(from))) {
        return false;
    }

    /* Far from the planet a step could be lost in rounding, so it starts near. */
    const double nearest = -ash__dot(from, heading);
    const double skipped = ASH_MAX(nearest - top, 0);
    const double end = ASH_MIN(ASH_MIN(length, nearest + top) - skipped, 2 * top);
    const ash_dvec3 start = ash__along(from, heading, skipped);
    double above = 0;
    double below = 0;

    for (double gap;
         end >= 0 && (gap = altitude_of(planet, ash__along(start, heading, below))) > 0;) {
        if (below == end) {
            return false;
        }
        above = below;
        below = ASH_MIN(below + ASH_MAX(gap / (1 + planet->slope), LEAST_STEP), end);
    }

    while (below - above > 1e-4) {
        const double middle = (above + below) / 2;
        *(altitude_of(planet, ash__along(start, heading, middle)) > 0 ? &above : &below) = middle;
    }
    if (hit && end >= 0) {
        *hit = ash__along(start, heading, below);
    }
    return end >= 0;
}

/* ---- Settings ---- */

/* NaN fails both comparisons. */
static ash_status settle(double *value, double fallback, double least, double most,
                         const char *name, ash_error *err) {
    *value = *value == 0 ? fallback : *value;
    return *value >= least && *value <= most
               ? ASH_OK
               : ash_fail(err, ASH_INVALID, "a planet's %s must be from %g to %g, and is %g", name,
                          least, most, *value);
}

ash_status ash__planet_init(ash_planet *planet, const ash_planet_desc *desc, ash_error *err) {
    const double radius = desc->radius;
    ash_planet_desc *own = &planet->desc;
    *planet = (ash_planet){.desc = *desc};

    ASH_TRY(settle(&own->radius, 0, 1, 1e8, "radius", err));
    ASH_TRY(settle(&own->relief, ASH_MIN(radius / 50, 8000), 0, radius / 4, "relief", err));
    ASH_TRY(settle(&own->feature_size, radius / 2, ASH_MIN(own->relief, radius / 2), 4 * radius,
                   "feature_size", err));
    ASH_TRY(settle(&own->roughness, 0.6, 0, 0.8, "roughness", err));
    ASH_TRY(settle(&own->feature_size, 0, 0.01, 4 * radius, "feature_size", err));

    double share = 1;
    double shares = 0;
    double width = own->feature_size;
    do {
        shares += share;
        planet->slope += share / width;
        share *= own->roughness;
        width /= LACUNARITY;
    } while (++planet->octaves < MAX_OCTAVES && width >= LEAST_HILL);

    /* The gradient's three parts make at most 6.5, and it is steeper nearer the centre. */
    planet->amplitude = own->relief / shares;
    planet->slope = own->height
                        ? OWN_SLOPE
                        : 6.5 * planet->slope * planet->amplitude * radius / (radius - own->relief);
    return ASH_OK;
}

ash_planet *ash_planet_create(const ash_planet_desc *desc, ash_error *err) {
    ash_planet settled;
    if (ash__planet_init(&settled, desc, err) != ASH_OK) {
        return NULL;
    }

    ash_planet *planet = ash_obtain(&desc->allocator, 1, sizeof *planet);
    if (!planet) {
        (void)ash_no_memory(err);
        return NULL;
    }
    *planet = settled;
    return planet;
}

const ash_planet_desc *ash_planet_settings(const ash_planet *planet) {
    return &planet->desc;
}

void ash_planet_destroy(ash_planet *planet) {
    if (planet) {
        const ash_allocator allocator = planet->desc.allocator;
        ash_release(&allocator, planet, 1, sizeof *planet);
    }
}

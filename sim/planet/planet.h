/* planet.h: a planet of any size, as a surface to ask about, as patches to draw, and as ground.
 *
 *     ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = 6371000, .seed = 7},
 * &err); double height = ash_planet_height(planet, direction, &normal);
 *
 *     ash_patches *patches = ash_patches_create(planet, NULL, &err);
 *     ash_patches_update(patches, eye, &frame, &err);       // Each frame. Then draw frame.drawn.
 *
 * Places are in metres from the planet's centre, and +z is north. All of it keeps the float rules.
 */
#ifndef ASH_PLANET_H
#define ASH_PLANET_H

#include "../base/ground.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_dvec3 {
    double x, y, z;
} ash_dvec3;

/* ---- The surface. Any thread may ask about it. ----------------------------------------------- */

typedef struct ash_planet ash_planet;

typedef struct ash_planet_desc {
    double radius; /* From 1 to 1e8. */
    uint64_t seed;

    /* The most that the surface is above or below the radius, up to a quarter of it. 0 means a
     * fiftieth of the radius, or 8,000 if that is less. */
    double relief;
    double feature_size; /* The largest hills' width, from the relief to 4 radii. 0 means half of
                            the radius. */
    double
        roughness; /* How much of its height a hill of half the width has: to 0.8. 0 means 0.6. */

    /* Optional, in place of the seed and those two. It gives the height under a unit vector, from
     * any thread, and is cut off at `relief`. Rays take its slope to be at most 4. */
    double (*height)(void *user, ash_dvec3 direction);
    void *user;
    ash_allocator allocator;
} ash_planet_desc;

/* Returns NULL on failure: ASH_INVALID names a setting that makes no sense. */
ash_planet *ash_planet_create(const ash_planet_desc *desc, ash_error *err);
void ash_planet_destroy(ash_planet *planet);

/* Returns how far the surface is above the radius, under any point but the centre. For the centre,
 * or a point that is not finite, it takes the north pole. `normal` may be NULL. */
double ash_planet_height(const ash_planet *planet, ash_dvec3 point, ash_vec3 *normal);

/* Finds where a ray first goes under the surface, to a tenth of a millimetre. It may miss a ridge
 * that it would be inside for under 10 cm. False for a ray that is not finite. `hit` may be NULL.
 */
bool ash_planet_cast(const ash_planet *planet, ash_dvec3 from, ash_dvec3 to, ash_dvec3 *hit);

/* ---- Patches --------------------------------------------------------------------------------- */

enum { ASH_PATCH_SIDE = 33, ASH_PATCH_VERTICES = ASH_PATCH_SIDE * ASH_PATCH_SIDE };
enum { ASH_PATCH_STITCHES = 16, ASH_MAX_PATCH_INDICES = 6 * 32 * 32 };

/* A square of the surface. Where two meet, origin + position is the very same double in each. */
typedef struct ash_planet_patch {
    uint64_t id;     /* Of its place and level. It is below 2^53. */
    uint32_t level;  /* 0 for a whole face of the cube. */
    uint32_t stitch; /* Which list of indices to draw it with. It changes as its neighbours do. */
    ash_dvec3 origin;
    double bound; /* No vertex is further than this from the origin. */

    ash_vec3 positions[ASH_PATCH_VERTICES];
    ash_vec3 normals[ASH_PATCH_VERTICES];
} ash_planet_patch;

/* Writes the triangles of a stitch, anticlockwise from outside, and returns how many indices. Every
 * patch shares these sixteen lists. */
uint32_t ash_patch_indices(uint32_t stitch, uint16_t indices[ASH_MAX_PATCH_INDICES]);

typedef struct ash_patches ash_patches;

typedef struct ash_patches_desc {
    double cell_size;     /* About the width of the finest triangles. 0 means 1. */
    double detail;        /* A patch splits within this many of its widths: to 8. 0 means 1.5. */
    uint32_t budget;      /* Patches built in an update, from 4. 0 means 8. */
    uint32_t max_patches; /* Kept, of 26 kB each, from 32. With too few there is less detail. 0
                             means 3,072. */
    ash_workers workers;  /* Optional. It must outlive the patches. */
} ash_patches_desc;

/* Builds the six faces. The planet must outlive it. Returns NULL on failure. `desc` may be NULL. */
ash_patches *ash_patches_create(const ash_planet *planet, const ash_patches_desc *desc,
                                ash_error *err);
void ash_patches_destroy(ash_patches *patches);

/* Its lists are good until the next update, and a patch until its id has been in `gone`. */
typedef struct ash_planet_frame {
    const ash_planet_patch *const *drawn; /* They make one closed surface. */
    uint32_t drawn_count;
    const ash_planet_patch *const *come; /* Those of them that the last frame did not have. */
    uint32_t come_count;
    const uint64_t *gone;
    uint32_t gone_count;

    uint32_t built;  /* In this update. */
    bool is_settled; /* It has all the detail that this eye needs. */
} ash_planet_frame;

/* Refines the surface towards the eye, nearest first, as far as the budget goes. ASH_INVALID, and
 * nothing changes, for an eye that is not finite or is deeper than the relief reaches. */
ash_status ash_patches_update(ash_patches *patches, ash_dvec3 eye, ash_planet_frame *frame,
                              ash_error *err);

/* ---- As a world's ground --------------------------------------------------------------------- */

/* A resource that makes a square of a planet the world's ground. The world's origin is on the
 * surface there, with x east, y north and z up. Replicated, so only these numbers travel. */
/* clang-format off */
ASH_STRUCT(ash_planet_site,
    (double, radius),   /* These five are as in ash_planet_desc. */
    (uint64_t, seed),
    (double, relief),
    (double, feature_size),
    (double, roughness),
    (float, latitude),  /* In degrees. */
    (float, longitude),
    (float, size),      /* Of the square: up to half of the radius, and 1,024 cells. 0 means 512. */
    (float, cell_size));/* 0 means 2. */
/* clang-format on */

/* There are no settings yet: pass NULL. A tick fails if the world's site makes no sense. */
typedef struct ash_planet_site_desc ash_planet_site_desc;
ash_status ash_planet_site_install(ash_world *world, const ash_planet_site_desc *desc,
                                   ash_error *err);
extern const ash_module ash_planet_site_module;

typedef struct ash_site_axes {
    ash_dvec3 origin;
    ash_dvec3 east;
    ash_dvec3 north;
    ash_dvec3 up;
} ash_site_axes;

/* Gives where the world's origin and axes are on the planet, or says what is wrong with the site.
 */
ash_status ash_planet_site_axes(const ash_planet_site *site, ash_site_axes *axes, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

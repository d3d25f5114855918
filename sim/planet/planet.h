/* planet.h: procedural planets of any size. You can query the surface, draw it as patches whose
 * detail follows the camera, and use a square of it as a world's ground.
 *
 *     const ash_planet_desc earth = {.radius = 6371000, .seed = 7};
 *     ash_planet *planet = ash_planet_create(&earth, &err);
 *     double height = ash_planet_height(planet, direction, &normal);
 *
 *     ash_patches *patches = ash_patches_create(planet, NULL, &err);
 *     ash_patches_update(patches, eye, &frame, &err); // Each frame. Then draw frame.drawn.
 *
 * Lengths are in metres. Positions are measured from the planet's centre, and +z is north. The
 * module follows the float rules of sim/base, so its results are the same on every platform.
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

/* ---- The surface ----------------------------------------------------------------------------- */

/* A planet never changes once it is created, so any number of threads may query it. */
typedef struct ash_planet ash_planet;

typedef struct ash_planet_desc {
    double radius; /* From 1 to 1e8. */
    uint64_t seed;

    /* How far the surface may be above or below the radius, up to a quarter of the radius. 0 means
     * a fiftieth of the radius, or 8,000 if that is less. */
    double relief;

    /* The width of the largest hills, from the relief to 4 radii. 0 means half of the radius. */
    double feature_size;

    /* A hill of half the width has this fraction of the height, up to 0.8. 0 means 0.6. */
    double roughness;

    /* An optional height function, which replaces `seed`, `feature_size` and `roughness`. It
     * returns the height above the radius in the direction of a unit vector, and may be called from
     * any thread. Its result is clamped to the relief. Ray casts assume a slope of at most 4. */
    double (*height)(void *user, ash_dvec3 direction);
    void *user;
    ash_allocator allocator;
} ash_planet_desc;

/* Creates a planet, and copies `desc`. Returns NULL on failure; if a setting is out of range, the
 * error is ASH_INVALID and names it. */
ash_planet *ash_planet_create(const ash_planet_desc *desc, ash_error *err);

/* Frees the planet. Destroy its patches first. Accepts NULL. */
void ash_planet_destroy(ash_planet *planet);

/* Returns the planet's settings with the defaults filled in. They live as long as the planet. */
const ash_planet_desc *ash_planet_settings(const ash_planet *planet);

/* Returns how far the surface is above the radius, straight above or below a point, and writes the
 * surface's unit normal there unless `normal` is NULL. For the centre itself, or a point that is
 * not finite, it uses the north pole. */
double ash_planet_height(const ash_planet *planet, ash_dvec3 point, ash_vec3 *normal);

/* Returns whether the segment goes under the surface, and writes the first point where it does, to
 * a tenth of a millimetre, unless `hit` is NULL. It may miss a ridge that it would be inside for
 * less than 10 cm. Returns false if a number is not finite. */
bool ash_planet_cast(const ash_planet *planet, ash_dvec3 from, ash_dvec3 to, ash_dvec3 *hit);

/* ---- Patches --------------------------------------------------------------------------------- */

enum { ASH_PATCH_SIDE = 33, ASH_PATCH_VERTICES = ASH_PATCH_SIDE * ASH_PATCH_SIDE };
enum { ASH_PATCH_STITCHES = 16, ASH_MAX_PATCH_INDICES = 6 * 32 * 32 };

/* A square mesh of the surface. A vertex is at origin + position. Where two patches share a vertex,
 * that sum is exactly the same double in both. */
typedef struct ash_planet_patch {
    uint64_t id;     /* Identifies its place and level. It is below 2^53. */
    uint32_t level;  /* 0 for a whole face of the cube. */
    uint32_t stitch; /* Which list of indices to draw it with. It can change in any update. */
    ash_dvec3 origin;
    double bound; /* No vertex is further than this from the origin. */

    ash_vec3 positions[ASH_PATCH_VERTICES];
    ash_vec3 normals[ASH_PATCH_VERTICES];
} ash_planet_patch;

/* Writes the triangle list for a `stitch` below ASH_PATCH_STITCHES, and returns the number of
 * indices. Triangles are anticlockwise as seen from outside. All patches share these lists, so
 * upload them once. */
uint32_t ash_patch_indices(uint32_t stitch, uint16_t indices[ASH_MAX_PATCH_INDICES]);

/* The level of detail for one camera. Use it from one thread at a time. */
typedef struct ash_patches ash_patches;

typedef struct ash_patches_desc {
    double cell_size; /* The approximate width of the finest triangles. 0 means 1. */

    /* A patch is split when the eye is within this many of its widths, up to 8. 0 means 1.5. */
    double detail;
    uint32_t budget; /* The most patches built in one update, at least 4. 0 means 8. */

    /* The most patches kept in memory, at 26 kB each, from 32 to 1,048,576. With too few, there is
     * less detail. 0 means 3,072. */
    uint32_t max_patches;
    ash_workers workers; /* Optional threads to build on. They must outlive the patches. */
} ash_patches_desc;

/* Builds the six coarsest patches, with the planet's allocator. The planet must outlive the result.
 * `desc` may be NULL. Returns NULL on failure. */
ash_patches *ash_patches_create(const ash_planet *planet, const ash_patches_desc *desc,
                                ash_error *err);

/* Frees all the patches. Accepts NULL. */
void ash_patches_destroy(ash_patches *patches);

/* The result of an update. Its lists stay valid until the next update, and a patch stays valid
 * until its id is listed in `removed`. */
typedef struct ash_planet_frame {
    const ash_planet_patch *const *drawn; /* Together they make one closed surface. */
    uint32_t drawn_count;
    const ash_planet_patch *const *added; /* Those that the last frame did not have. Upload them. */
    uint32_t added_count;
    const uint64_t *removed; /* The ids of patches that are no longer drawn. Free their buffers. */
    uint32_t removed_count;

    uint32_t built;  /* How many patches this update built. */
    bool is_settled; /* The surface has all the detail that this eye needs. */
} ash_planet_frame;

/* Adds detail near the eye, nearest first and as far as the budget allows, removes detail far from
 * it, and writes what to draw. Returns ASH_INVALID, and changes nothing, if the eye is not finite
 * or is nearer to the centre than the radius minus the relief. After ASH_NO_MEMORY the frame is
 * still written and must be used; it only has less detail. */
ash_status ash_patches_update(ash_patches *patches, ash_dvec3 eye, ash_planet_frame *frame,
                              ash_error *err);

/* ---- As a world's ground --------------------------------------------------------------------- */

/* A resource that makes a square of a planet's surface the world's ground. The world's origin is on
 * the surface in the middle of the square, with x east, y north and z up. Replicated: each peer
 * computes the heights from these numbers. */
/* clang-format off */
ASH_STRUCT(ash_planet_site,
    (double, radius),   /* These five are as in ash_planet_desc. */
    (uint64_t, seed),
    (double, relief),
    (double, feature_size),
    (double, roughness),
    (float, latitude),  /* In degrees. */
    (float, longitude),
    (float, size),      /* The square's side, up to half the radius and 1,024 cells. 0 means 512. */
    (float, cell_size)); /* The distance between sampled heights. 0 means 2. */
/* clang-format on */

/* There are no settings yet: pass NULL. */
typedef struct ash_planet_site_desc ash_planet_site_desc;

/* Installs the module that provides the ground from an ash_planet_site. A tick then fails with
 * ASH_INVALID if a field of that resource is out of range. Installing again changes nothing. */
ash_status ash_planet_site_install(ash_world *world, const ash_planet_site_desc *desc,
                                   ash_error *err);
extern const ash_module ash_planet_site_module;

/* A world's origin and unit axes, in the planet's coordinates. */
typedef struct ash_site_axes {
    ash_dvec3 origin;
    ash_dvec3 east;
    ash_dvec3 north;
    ash_dvec3 up;
} ash_site_axes;

/* Writes where a site lies on its planet, so that you can draw the planet around the match. It
 * needs no world. Returns ASH_INVALID, and names the field, if one is out of range. */
ash_status ash_planet_site_axes(const ash_planet_site *site, ash_site_axes *axes, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

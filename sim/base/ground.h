/* ground.h: the surface that everything stands on. It is a height field, with walls on some cells.
 *
 *     const ash_ground ground = ash_ground_get(world);
 *     position.z = ash_ground_height(&ground, position, NULL);
 *
 *     ash_ground_hit hit;
 *     bool hidden = ash_ground_cast(&ground, eye, target, &hit);
 *
 * A world has one ground, which all modules share. A module such as terrain provides it, and
 * without a provider it is the plane z = 0. Any thread may read it.
 */
#ifndef ASH_GROUND_H
#define ASH_GROUND_H

#include "../../ecs/module.h"
#include "maths.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_ground_cell {
    float height; /* The z of the surface at the middle of the cell. */
    float wall;   /* The height above that of a wall that fills the cell. 0 means none. */
} ash_ground_cell;

/* A view of a grid of square cells in the x-y plane. It is valid until the state that its provider
 * reads changes, so get it again in each system.
 *
 * The surface consists of triangles between the centres of the cells. Each square of four centres
 * is split along the diagonal from its lowest x and y to its highest. Beyond the outermost centres
 * the surface continues without end at their heights. There are no walls outside the grid. */
typedef struct ash_ground {
    float x; /* The corner of cell (0, 0) with the least x and y. */
    float y;
    float cell_size;
    int32_t columns; /* The cells along x and along y, each from 1 to ASH_MAX_GROUND_SIDE. */
    int32_t rows;

    /* Returns one cell, whose numbers must be finite. It is called only for cells inside the grid,
     * and possibly from several threads. */
    ash_ground_cell (*cell)(const struct ash_ground *ground, int32_t column, int32_t row);
    const void *data[3]; /* These two hold the provider's own data, for `cell`. */
    float numbers[3];

    /* Must change whenever the shape does, because that wakes sleeping bodies. It must depend only
     * on the world's state. */
    uint64_t revision;

    bool has_edges; /* The grid is the whole map, and machines are kept on it. */
    bool is_bare;   /* There is no provider, so the ground is the plane z = 0. */
} ash_ground;

enum { ASH_MAX_GROUND_SIDE = 1 << 22, ASH_MAX_GROUND_PROVIDERS = 4 };

/* Fills in `ground` from the world's state, or returns false if this provider has no ground at the
 * moment. */
typedef bool ash_ground_provider(const ash_world *world, ash_ground *ground);

/* Adds a provider, as part of the world's set-up. If several providers have a ground, the one that
 * was added last wins. Adding one again does nothing, and more than ASH_MAX_GROUND_PROVIDERS is
 * ASH_LIMIT. */
ash_status ash_ground_provide(ash_world *world, ash_ground_provider *provider, ash_error *err);

/* Returns the world's current ground. There is always one. */
ash_ground ash_ground_get(const ash_world *world);

/* Returns a cell. One outside the grid has the height of the nearest cell inside, and no wall. */
ash_ground_cell ash_ground_cell_at(const ash_ground *ground, int32_t column, int32_t row);

/* Returns the height of the surface at the position's x and y, ignoring walls. It also writes the
 * surface's normal, unless `normal` is NULL. */
float ash_ground_height(const ash_ground *ground, ash_vec3 position, ash_vec3 *normal);

typedef struct ash_ground_hit {
    ash_vec3 point;
    ash_vec3 normal; /* Zero if the ray starts under the surface or inside a wall. */
    float fraction;  /* How far along the ray the hit is, from 0 to 1. */
    bool wall;       /* The ray hit a wall rather than the surface. */
} ash_ground_hit;

/* Returns true if the segment from `from` to `to` goes below the surface or into a wall, and writes
 * the first such point to `hit` unless that is NULL. A segment that only runs along the surface
 * does not hit. The cost is proportional to the number of cells crossed. */
bool ash_ground_cast(const ash_ground *ground, ash_vec3 from, ash_vec3 to, ash_ground_hit *hit);

#ifdef __cplusplus
}
#endif

#endif

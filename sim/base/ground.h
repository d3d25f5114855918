/* ground.h: what everything stands on: a field of heights, with walls on some of its cells.
 *
 *     const ash_ground ground = ash_ground_get(world);
 *     position.z = ash_ground_height(&ground, position, NULL);
 *
 *     ash_ground_hit hit;
 *     bool hidden = ash_ground_cast(&ground, eye, target, &hit);
 *
 * A world has one ground. A module such as terrain provides it, and with none it is the plane
 * z = 0. Any thread may read it.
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
    float wall;   /* How far above that a wall stands, which fills the cell. 0 means none. */
} ash_ground_cell;

/* A view of a grid of square cells in the x-y plane, good until its provider's state changes.
 *
 * The surface is made of triangles between the middles of the cells: each square of four middles
 * is cut from its least x and y to its greatest. Beyond the outermost middles it goes on for ever
 * at their heights. There are no walls outside the grid. */
typedef struct ash_ground {
    float x; /* The corner of cell (0, 0) with the least x and y. */
    float y;
    float cell_size;
    int32_t columns; /* Cells along x, and along y. From 1 to ASH_MAX_GROUND_SIDE. */
    int32_t rows;

    /* Called only for cells of the grid, from any thread. It gives finite numbers. */
    ash_ground_cell (*cell)(const struct ash_ground *ground, int32_t column, int32_t row);
    const void *data[3]; /* These two are for `cell` to use. */
    float numbers[3];

    /* Depends on the world's state alone, and changes with the shape, which wakes bodies. */
    uint64_t revision;

    bool has_edges; /* The grid is the whole map, and machines are kept on it. */
    bool is_bare;   /* No module provides it: it is the plane z = 0. */
} ash_ground;

enum { ASH_MAX_GROUND_SIDE = 1 << 22, ASH_MAX_GROUND_PROVIDERS = 4 };

/* Fills in the ground, or returns false if the world has none of this provider's just now. */
typedef bool ash_ground_provider(const ash_world *world, ash_ground *ground);

/* Adds a provider, as set-up. Of those that have a ground, the last added counts. Adding one
 * again does nothing, and one too many is ASH_LIMIT. */
ash_status ash_ground_provide(ash_world *world, ash_ground_provider *provider, ash_error *err);

ash_ground ash_ground_get(const ash_world *world);

/* Returns any cell. One outside the grid has the height of the nearest inside, and no wall. */
ash_ground_cell ash_ground_cell_at(const ash_ground *ground, int32_t column, int32_t row);

/* Returns the z of the surface above or below a position, whatever walls there are. `normal` may
 * be NULL. */
float ash_ground_height(const ash_ground *ground, ash_vec3 position, ash_vec3 *normal);

typedef struct ash_ground_hit {
    ash_vec3 point;
    ash_vec3 normal; /* Zero if the ray starts under the surface or inside a wall. */
    float fraction;  /* Of the way along the ray. */
    bool wall;
} ash_ground_hit;

/* Finds where a ray first goes under the surface or into a wall. One that only runs along the
 * surface does not. `hit` may be NULL. It takes time in proportion to the cells crossed. */
bool ash_ground_cast(const ash_ground *ground, ash_vec3 from, ash_vec3 to, ash_ground_hit *hit);

#ifdef __cplusplus
}
#endif

#endif

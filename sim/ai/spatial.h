/* spatial.h: a spatial index of 2D points, for radius and nearest-neighbour queries. It needs no
 * world.
 *
 *     ash_spatial_clear(grid);
 *     ash_spatial_add(grid, &(ash_spatial_point){.x = 3, .y = 4, .entity = scout});
 *     ash_spatial_build(grid, 10);
 *     const ash_spatial_point *nearest = ash_spatial_nearest(
 *         grid, &(ash_spatial_area){.x = 0, .y = 0, .radius = 10});
 *
 * The plane has no bounds. Results and their order depend only on the points and the order in which
 * they were added. So if you fill a grid from a query in the same tick that reads it, it holds no
 * state that needs saving or rolling back. Many threads may read a built grid at once.
 */
#ifndef ASH_SPATIAL_H
#define ASH_SPATIAL_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_SPATIAL_POINTS = 1 << 26 };

typedef struct ash_spatial ash_spatial;

typedef struct ash_spatial_desc {
    ash_allocator allocator;

    /* Makes building faster by leaving out the k-d tree that speeds up distant searches.
     * ash_spatial_nearest returns the same answers, but reads every cell of its area. */
    bool short_range;
} ash_spatial_desc;

/* Returns an empty grid, or NULL if there is no memory. `desc` may be NULL. */
ash_spatial *ash_spatial_create(const ash_spatial_desc *desc, ash_error *err);

/* Frees the grid and its points. Accepts NULL. */
void ash_spatial_destroy(ash_spatial *grid);

typedef struct ash_spatial_point {
    float x, y;
    uint64_t layers; /* Bits that a query can filter by, such as one for each team. */
    ash_entity entity;
    uint64_t value; /* For your own use. */
} ash_spatial_point;

/* Empties the grid, and keeps its memory. */
void ash_spatial_clear(ash_spatial *grid);

/* Adds a copy of the point. Queries then find nothing until the next ash_spatial_build. Returns
 * ASH_LIMIT past ASH_MAX_SPATIAL_POINTS. */
ash_status ash_spatial_add(ash_spatial *grid, const ash_spatial_point *point);

/* Prepares the grid for queries by sorting the points into square cells. A good `cell_size` is
 * about the radius of a typical query. Returns ASH_INVALID unless it is positive. It allocates only
 * when there are more points than ever before. */
ash_status ash_spatial_build(ash_spatial *grid, float cell_size);

/* A disc to search, including its edge, and a filter for the points in it. */
typedef struct ash_spatial_area {
    float x, y;
    float radius;
    uint64_t layers; /* A point needs one of these bits. 0 means any point. */
    bool (*accept)(void *user, const ash_spatial_point *point); /* Optional. */
    void *user;
} ash_spatial_area;

/* Writes up to `capacity` of the points in the area, and returns how many it wrote. The pointers
 * stay valid until the grid next changes. */
uint32_t ash_spatial_within(const ash_spatial *grid, const ash_spatial_area *area,
                            const ash_spatial_point **points, uint32_t capacity);

/* Returns the point in the area that is nearest to its centre, or NULL if there is none. A tie goes
 * to the lowest entity handle. The search skips whole groups of points that are on other layers,
 * but has to call `accept` for each nearer point, so filter with `layers` where you can. */
const ash_spatial_point *ash_spatial_nearest(const ash_spatial *grid, const ash_spatial_area *area);

#ifdef __cplusplus
}
#endif

#endif

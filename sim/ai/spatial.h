/* spatial.h: a spatial grid, for "who is near this point?". It needs no world.
 *
 *     ash_spatial_clear(grid);
 *     ash_spatial_add(grid, &(ash_spatial_point){.x = 3, .y = 4, .entity = scout});
 *     ash_spatial_build(grid, 10);
 *     const ash_spatial_point *nearest = ash_spatial_nearest(
 *         grid, &(ash_spatial_area){.x = 0, .y = 0, .radius = 10});
 *
 * The plane has no bounds. Results and their order depend only on the points and the order in which
 * they were added. So a grid that is filled from a query, in the tick that reads it, holds no
 * state. A built grid may be read by many threads.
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

    /* Builds faster, by leaving out the tree that lets ash_spatial_nearest look far. The answers
     * are the same, but it then reads every cell of its area. */
    bool short_range;
} ash_spatial_desc;

/* Returns NULL on failure. `desc` may be NULL. */
ash_spatial *ash_spatial_create(const ash_spatial_desc *desc, ash_error *err);

/* Accepts NULL. */
void ash_spatial_destroy(ash_spatial *grid);

typedef struct ash_spatial_point {
    float x, y;
    uint64_t layers; /* Bits that an area can ask for, such as one a team. */
    ash_entity entity;
    uint64_t value; /* Yours. */
} ash_spatial_point;

/* Empties the grid, and keeps its memory. */
void ash_spatial_clear(ash_spatial *grid);

/* Copies a point. Queries find nothing until the next build. */
ash_status ash_spatial_add(ash_spatial *grid, const ash_spatial_point *point);

/* Sorts the points into square cells, best about as wide as a usual query's radius. ASH_INVALID
 * unless that is positive. Allocates only when there are more points than ever before. */
ash_status ash_spatial_build(ash_spatial *grid, float cell_size);

/* A disc, edge included, and which of its points count. */
typedef struct ash_spatial_area {
    float x, y;
    float radius;
    uint64_t layers; /* A point needs one of these bits. 0 means any point. */
    bool (*accept)(void *user, const ash_spatial_point *point); /* Optional. */
    void *user;
} ash_spatial_area;

/* Writes the points in the area and returns how many, stopping at `capacity`. The pointers are
 * good until the grid next changes. */
uint32_t ash_spatial_within(const ash_spatial *grid, const ash_spatial_area *area,
                            const ash_spatial_point **points, uint32_t capacity);

/* Returns the point in the area nearest its centre, the lowest entity among equals, or NULL. It
 * skips whole groups of points on other layers, but must ask `accept` about each nearer point. */
const ash_spatial_point *ash_spatial_nearest(const ash_spatial *grid, const ash_spatial_area *area);

#ifdef __cplusplus
}
#endif

#endif

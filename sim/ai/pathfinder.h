/* pathfinder.h: finds shortest paths on a grid. It answers at once, and needs no world.
 *
 *     ash_pathfinder *finder = ash_pathfinder_create(
 *         &(ash_pathfinder_desc){.width = 64, .height = 64}, NULL);
 *     ash_pathfinder_set_open(finder, (ash_cell){5, 5}, false);
 *     ash_route route;
 *     if (ash_pathfinder_find(finder, (ash_cell){0, 0}, (ash_cell){9, 9}, &route) == ASH_OK) {
 *         double length = (double)route.cost / ASH_STRAIGHT_COST;
 *     }
 *     ash_pathfinder_destroy(finder);
 *
 * A step goes to any of a cell's eight neighbours, and a diagonal step needs both cells beside it
 * to be open. When several paths are equally short, which one is found depends only on the grid and
 * the two ends.
 */
#ifndef ASH_PATHFINDER_H
#define ASH_PATHFINDER_H

#include "../../ecs/ecs.h"
#include "cell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The costs of one step. Their ratio is the square root of 2, to seven places. */
enum { ASH_STRAIGHT_COST = 2378, ASH_DIAGONAL_COST = 3363 };

/* Use a pathfinder from one thread at a time. */
typedef struct ash_pathfinder ash_pathfinder;

typedef struct ash_pathfinder_desc {
    uint32_t width;
    uint32_t height;
    const uint8_t *open; /* Copied. Row by row, 0 where blocked. NULL means all open. */
    ash_allocator allocator;
} ash_pathfinder_desc;

/* Creates a pathfinder with its own copy of the grid. Returns NULL if the grid is empty or past the
 * limits in cell.h, or there is no memory. */
ash_pathfinder *ash_pathfinder_create(const ash_pathfinder_desc *desc, ash_error *err);

/* Frees the pathfinder and its last route. Accepts NULL. */
void ash_pathfinder_destroy(ash_pathfinder *finder);

/* Opens or blocks a cell, in constant time. Returns ASH_INVALID for a cell outside the grid. The
 * first search after any number of changes makes one quick pass over the grid's bits. */
ash_status ash_pathfinder_set_open(ash_pathfinder *finder, ash_cell cell, bool open);

typedef struct ash_route {
    /* The start, each turn and the goal, joined by straight or diagonal lines. The pathfinder owns
     * the array, which stays valid until the next search. */
    const ash_cell *corners;
    uint32_t corner_count;
    uint64_t cost;
} ash_route;

/* Finds a shortest path and writes it to `route`. Returns ASH_NOT_FOUND, without searching, if
 * either end is blocked or outside the grid, or the two are not connected. It allocates only when a
 * search is larger than every earlier one. */
ash_status ash_pathfinder_find(ash_pathfinder *finder, ash_cell start, ash_cell goal,
                               ash_route *route);

#ifdef __cplusplus
}
#endif

#endif

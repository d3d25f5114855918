/* cell_private.h: directions on a grid, and the limits that every grid shares. */
#ifndef ASH_CELL_PRIVATE_H
#define ASH_CELL_PRIVATE_H

#include "ecs/support.h"
#include "sim/ai/cell.h"

/* Directions 0 to 3 are straight, a quarter turn apart; 4 + n lies between n and the next. */
enum { ASH__EAST, ASH__NORTH, ASH__WEST, ASH__SOUTH, ASH__STRAIGHTS, ASH__DIRECTIONS = 8 };
enum { ASH__NO_DIRECTION = ASH__DIRECTIONS };

static inline ash_cell ash__cell_step(ash_cell cell, uint32_t direction, int32_t steps) {
    static const ash_cell offsets[ASH__DIRECTIONS] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                                      {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

    return (ash_cell){cell.x + offsets[direction].x * steps, cell.y + offsets[direction].y * steps};
}

static inline bool ash__same_cell(ash_cell first, ash_cell second) {
    return first.x == second.x && first.y == second.y;
}

/* Returns the signs of the way from one cell to another. */
static inline ash_cell ash__heading(ash_cell from, ash_cell to) {
    return (ash_cell){(to.x > from.x) - (to.x < from.x), (to.y > from.y) - (to.y < from.y)};
}

static inline ash_status ash__check_grid_size(uint32_t width, uint32_t height, ash_error *err) {
    if (width == 0 || height == 0) {
        return ash_fail(err, ASH_INVALID, "a grid of %u by %u has no cells", width, height);
    }
    if (width > ASH_MAX_GRID_SIDE || height > ASH_MAX_GRID_SIDE ||
        width * height > ASH_MAX_GRID_CELLS) {
        return ash_fail(err, ASH_LIMIT,
                        "a grid of %u by %u is too large: the limits are %d a side and %d cells",
                        width, height, ASH_MAX_GRID_SIDE, ASH_MAX_GRID_CELLS);
    }
    return ASH_OK;
}

#endif

/* cell.h: the square of a grid, as paths, terrain and fog all name it. */
#ifndef ASH_CELL_H
#define ASH_CELL_H

#include "../../ecs/ecs.h"

/* As a member of a component, it is an array of two integers to scenes, scripts and dumps. */
typedef struct ash_cell {
    int32_t x, y;
} ash_cell;
ASH_DECLARE(ash_cell);

/* A larger grid is ASH_LIMIT. */
enum { ASH_MAX_GRID_SIDE = 16384, ASH_MAX_GRID_CELLS = 1 << 26 };

#endif

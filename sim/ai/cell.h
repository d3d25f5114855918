/* cell.h: the coordinates of a grid cell, shared by paths, terrain and fog of war. */
#ifndef ASH_CELL_H
#define ASH_CELL_H

#include "../../ecs/ecs.h"

/* When it is a member of a component, scenes, scripts and dumps see an array of two integers. */
typedef struct ash_cell {
    int32_t x, y;
} ash_cell;
ASH_DECLARE(ash_cell);

/* Creating a larger grid fails with ASH_LIMIT. */
enum { ASH_MAX_GRID_SIDE = 16384, ASH_MAX_GRID_CELLS = 1 << 26 };

#endif

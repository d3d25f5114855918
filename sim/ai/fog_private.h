/* fog_private.h: what one viewer sees, which depends on nothing but its view and the heights. */
#ifndef ASH_FOG_PRIVATE_H
#define ASH_FOG_PRIVATE_H

#include "sim/ai/fog.h"
#include "sim/ai/terrain_private.h"

typedef struct ash__view {
    ash_cell cell;
    int32_t radius;
    uint32_t elevation;
} ash__view;

/* Writes 2 * radius + 1 rows, in which bit radius + dx of row radius + dy is set if the cell at
 * that offset is in sight. The view's cell is in the grid, and `heights` may be NULL. */
void ash__cast_sight(const ash__ground *ground, const uint8_t *heights, const ash__view *view,
                     uint64_t *rows);

#endif

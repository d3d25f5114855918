/* sight.h: the cells that one viewer sees, as bits. */
#ifndef ASH_FOG_SIGHT_H
#define ASH_FOG_SIGHT_H

#include "sim/ai/terrain_private.h"

/* All that a viewer's sight depends on, apart from the heights. The cell is in the grid. */
typedef struct ash__viewpoint {
    ash_cell cell;
    int32_t radius;
    uint32_t elevation;
} ash__viewpoint;

/* The box round a viewer's disc, within the grid. Its bits are kept in strips that are 64 cells
 * wide: bit x % 64 of word x / 64 * height + y is for the cell at (x, y) from its corner. */
typedef struct ash__window {
    ash_cell corner;
    int32_t width;
    int32_t height;
} ash__window;

static inline ash__window ash__window_of(const ash_terrain *terrain, const ash__viewpoint *view) {
    const ash_cell low = {ASH_MAX(view->cell.x - view->radius, 0),
                          ASH_MAX(view->cell.y - view->radius, 0)};
    const ash_cell end = {ASH_MIN(view->cell.x + view->radius + 1, (int32_t)terrain->width),
                          ASH_MIN(view->cell.y + view->radius + 1, (int32_t)terrain->height)};

    return (ash__window){low, end.x - low.x, end.y - low.y};
}

/* Returns the words that are enough for a window of that radius, wherever it is. */
static inline size_t ash__window_words(const ash_terrain *terrain, int32_t radius) {
    const size_t side = 2 * (size_t)radius + 1;
    return (ASH_MIN(side, terrain->width) + 63) / 64 * ASH_MIN(side, terrain->height);
}

/* An edge of a shadow: the cells that it moves across for each `steps` ahead. */
typedef struct ash__slope {
    int32_t sides;
    int32_t steps;
} ash__slope;

typedef struct ash__shadow {
    ash__slope low;
    ash__slope high;
} ash__shadow;

/* Returns how many shadows a cast may need room for. */
static inline size_t ash__most_shadows(int32_t radius) {
    return 2 * (size_t)radius + 4;
}

/* Writes the bits of the viewpoint's window. `heights` may be NULL, and `shadows` is scratch. */
void ash__sight_cast(const ash__ground *ground, const uint8_t *heights, const ash__viewpoint *view,
                     ash__shadow *shadows, uint64_t *words);

#endif

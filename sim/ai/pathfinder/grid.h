/* grid.h: the pathfinder's grid, as rows of bits, with its connected regions and the memory that a
 * search works in. */
#ifndef ASH_PATHFINDER_GRID_H
#define ASH_PATHFINDER_GRID_H

#include "sim/ai/cell_private.h"
#include "sim/ai/pathfinder.h"

/* The grid laid out for travel in one straight direction: a row of bits for each lane, with bit
 * numbers rising ahead. A blocked border, one cell wide, ends every scan. */
typedef struct ash__lanes {
    uint64_t *open;
    uint64_t *stop; /* Blocked, or just past a corner on either side. */
    uint32_t lane_words;
    uint32_t lane_count;
} ash__lanes;

/* A cell that a search has reached. */
typedef struct ash__search_node {
    uint64_t cost;
    uint32_t parent;
    uint16_t x, y;
    uint8_t direction; /* A jump search arrived going this way; a flood leaves this way. */
    bool settled;
} ash__search_node;

typedef ASH_LIST(uint64_t) ash__frontier;

struct ash_pathfinder {
    ash_allocator allocator;
    int32_t width;
    int32_t height;
    ash__lanes lanes[ASH__STRAIGHTS];
    bool changed; /* The stops and the regions are out of date. */

    /* The open cells of a row form runs. Each word knows how many runs start before it. */
    uint32_t *runs_before;
    ASH_LIST(uint32_t) run_regions;

    /* A sparse set that needs no clearing: node_of[cell] counts only if that node is the cell's. */
    uint32_t *node_of;
    ASH_LIST(ash__search_node) nodes;

    ash__frontier frontiers[2]; /* A heap in the first for jumps; two queues for a flood. */
    uint32_t heads[2];
    ASH_LIST(ash_cell) corners;

    ash_cell goal;
    uint64_t work;
    bool finished;
    bool out_of_memory;
};

/* The cell lies in the grid or its border. */
static inline bool ash__cell_is_open(const ash_pathfinder *finder, ash_cell cell) {
    const ash__lanes *rows = &finder->lanes[ASH__EAST];
    const uint32_t row = (uint32_t)(cell.y + 1);
    const uint32_t bit = (uint32_t)(cell.x + 1);

    return ash__bit(rows->open + (size_t)row * rows->lane_words, bit);
}

/* Gives a cell's lane as y, and its bit there as x. */
static inline ash_cell ash__lane_place(const ash_pathfinder *finder, uint32_t direction,
                                       ash_cell cell) {
    switch (direction) {
    case ASH__EAST:
        return (ash_cell){cell.x + 1, cell.y + 1};
    case ASH__NORTH:
        return (ash_cell){cell.y + 1, cell.x + 1};
    case ASH__WEST:
        return (ash_cell){finder->width - cell.x, cell.y + 1};
    default:
        return (ash_cell){finder->height - cell.y, cell.x + 1};
    }
}

/* Brings the stops and regions up to date. Every search and query needs it first. */
ash_status ash__pathfinder_prepare(ash_pathfinder *finder);

/* True when both cells are open and a path joins them. */
bool ash__connected(const ash_pathfinder *finder, ash_cell first, ash_cell second);

/* Open cells side by side in one row. */
typedef struct ash__row_span {
    int32_t first;
    int32_t last;
} ash__row_span;

/* Moves on to the next span of row `y` that a path joins to `home`. It starts after `span->last`.
 * Returns false when none starts by column `end`, or the row is outside the grid. */
bool ash__next_span(const ash_pathfinder *finder, ash_cell home, int32_t y, int32_t end,
                    ash__row_span *span);

#endif

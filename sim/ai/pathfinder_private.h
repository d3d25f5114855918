/* pathfinder_private.h: the grid as bit rows, and the two searches over it, which can both pause.
 *
 * A search that is run in several parts does exactly what it would do in one, so `work` names a
 * point in it that can be reached again from nothing. */
#ifndef ASH_PATHFINDER_PRIVATE_H
#define ASH_PATHFINDER_PRIVATE_H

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
typedef struct ash__node {
    uint64_t cost;
    uint32_t parent;
    uint16_t x, y;
    uint8_t direction; /* A jump search arrived going this way; a flood leaves this way. */
    bool settled;
} ash__node;

/* A frontier entry is a cost above a node's number, so that plain integers order it. */
enum { ASH__NODE_BITS = 26, ASH__NODE_MASK = (1 << ASH__NODE_BITS) - 1 };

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
    ASH_LIST(ash__node) nodes;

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

/* Returns the cell's node, or NULL if the search has not reached it. */
static inline ash__node *ash__node_at(const ash_pathfinder *finder, ash_cell cell) {
    const uint32_t number = finder->node_of[cell.y * finder->width + cell.x];
    if (number >= finder->nodes.count) {
        return NULL;
    }

    ash__node *node = &finder->nodes.items[number];
    return node->x == cell.x && node->y == cell.y ? node : NULL;
}

/* Records a way to the cell, and returns its node; or NULL if as good a way is known. */
static inline ash__node *ash__node_improve(ash_pathfinder *finder, ash_cell cell, uint64_t cost) {
    ash__node *node = ash__node_at(finder, cell);
    if (node) {
        if (node->cost <= cost) {
            return NULL;
        }
        node->cost = cost;
        return node;
    }

    const ash__node fresh = {.cost = cost, .x = (uint16_t)cell.x, .y = (uint16_t)cell.y};
    if (!ash_list_push(&finder->allocator, &finder->nodes, fresh)) {
        finder->out_of_memory = true;
        return NULL;
    }
    finder->node_of[cell.y * finder->width + cell.x] = finder->nodes.count - 1;
    return &finder->nodes.items[finder->nodes.count - 1];
}

/* Brings the stops and regions up to date. Everything below needs it first. */
ash_status ash__pathfinder_prepare(ash_pathfinder *finder);

/* True when both cells are open and a path joins them. */
bool ash__connected(const ash_pathfinder *finder, ash_cell first, ash_cell second);

/* Open cells side by side in one row. */
typedef struct ash__span {
    int32_t first;
    int32_t last;
} ash__span;

/* Moves on to the next span of row `y` that a path joins to `home`. It starts after `span->last`.
 * Returns false when none starts by column `end`, or the row is outside the grid. */
bool ash__next_span(const ash_pathfinder *finder, ash_cell home, int32_t y, int32_t end,
                    ash__span *span);

/* Forgets the last search. */
void ash__search_reset(ash_pathfinder *finder, ash_cell goal);

/* Jump point search, between connected cells. It runs until `finished`, or `work` reaches `limit`.
 * A finished one has a route. */
void ash__jump_start(ash_pathfinder *finder, ash_cell start, ash_cell goal);
ash_status ash__jump_run(ash_pathfinder *finder, uint64_t limit);
ash_status ash__jump_route(ash_pathfinder *finder, ash_route *route);

/* A flood settles cells in order of their cost to the goal. Each call below stops early when
 * `work` reaches `limit` or memory runs out, and returns whether it got as far as asked. */
void ash__flood_start(ash_pathfinder *finder, ash_cell goal);
bool ash__flood_to_cell(ash_pathfinder *finder, ash_cell cell, uint64_t limit);
bool ash__flood_to_cost(ash_pathfinder *finder, uint64_t cost, uint64_t limit);

#endif

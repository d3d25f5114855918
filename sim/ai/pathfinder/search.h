/* search.h: the two searches over a prepared grid, both of which can pause.
 *
 * A search that is run in several parts does exactly what it would do in one, so `work` names a
 * point in it that can be reached again from nothing. */
#ifndef ASH_PATHFINDER_SEARCH_H
#define ASH_PATHFINDER_SEARCH_H

#include "sim/ai/pathfinder/grid.h"

/* Returns the cell's node, or NULL if the search has not reached it. */
static inline ash__search_node *ash__search_node_at(const ash_pathfinder *finder, ash_cell cell) {
    const uint32_t number = finder->node_of[cell.y * finder->width + cell.x];
    if (number >= finder->nodes.count) {
        return NULL;
    }

    ash__search_node *node = &finder->nodes.items[number];
    return node->x == cell.x && node->y == cell.y ? node : NULL;
}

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

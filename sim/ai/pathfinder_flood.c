/* pathfinder_flood.c: Dijkstra's search outwards from a goal, from which flow fields are made.
 * There are only two step costs, so a plain queue for each stays sorted and no heap is needed. */
#include "sim/ai/pathfinder_private.h"

static ASH__HOT void reach(ash_pathfinder *finder, ash_cell cell, uint64_t cost, uint32_t onward) {
    ash__node *node = ash__node_improve(finder, cell, cost);
    if (!node) {
        return;
    }

    ash__frontier *queue = &finder->frontiers[onward >= ASH__STRAIGHTS];
    const uint64_t entry = cost << ASH__NODE_BITS | (uint64_t)(node - finder->nodes.items);
    node->direction = (uint8_t)onward;
    if (!ash_list_push(&finder->allocator, queue, entry)) {
        finder->out_of_memory = true;
    }
}

static void settle(ash_pathfinder *finder, ash__node *node) {
    const ash_cell cell = {node->x, node->y};
    const uint64_t cost = node->cost;
    node->settled = true;
    finder->work++;

    bool open[ASH__STRAIGHTS];
    for (uint32_t onward = 0; onward < ASH__STRAIGHTS; onward++) {
        const ash_cell from = ash__step(cell, onward, -1);
        open[onward] = ash__cell_is_open(finder, from);
        if (open[onward]) {
            reach(finder, from, cost + ASH_STRAIGHT_COST, onward);
        }
    }

    for (uint32_t side = 0; side < ASH__STRAIGHTS; side++) {
        const ash_cell from = ash__step(cell, ASH__STRAIGHTS + side, -1);
        if (open[side] && open[(side + 1) % ASH__STRAIGHTS] && ash__cell_is_open(finder, from)) {
            reach(finder, from, cost + ASH_DIAGONAL_COST, ASH__STRAIGHTS + side);
        }
    }
}

/* Returns the first entry of a queue, or UINT64_MAX if it is empty. */
static uint64_t first_of(const ash_pathfinder *finder, uint32_t queue) {
    const ash__frontier *entries = &finder->frontiers[queue];

    return finder->heads[queue] < entries->count ? entries->items[finder->heads[queue]]
                                                 : UINT64_MAX;
}

/* Takes the cheapest entry, or returns false if there is none that costs less than `cost`. */
static bool advance(ash_pathfinder *finder, uint64_t cost) {
    const uint32_t queue = first_of(finder, 1) < first_of(finder, 0);
    const uint64_t entry = first_of(finder, queue);
    if (entry == UINT64_MAX || entry >> ASH__NODE_BITS >= cost) {
        return false;
    }

    ash__node *node = &finder->nodes.items[entry & ASH__NODE_MASK];
    finder->heads[queue]++;
    if (!node->settled) {
        settle(finder, node);
    }
    return true;
}

static bool must_pause(const ash_pathfinder *finder, uint64_t limit) {
    return finder->work >= limit || finder->out_of_memory;
}

void ash__flood_start(ash_pathfinder *finder, ash_cell goal) {
    ash__search_reset(finder, goal);
    reach(finder, goal, 0, ASH__NO_DIRECTION);
}

bool ash__flood_to_cell(ash_pathfinder *finder, ash_cell cell, uint64_t limit) {
    for (;;) {
        const ash__node *node = ash__node_at(finder, cell);
        if (node && node->settled) {
            return true;
        }
        if (must_pause(finder, limit) || !advance(finder, UINT64_MAX)) {
            return false;
        }
    }
}

bool ash__flood_to_cost(ash_pathfinder *finder, uint64_t cost, uint64_t limit) {
    while (!must_pause(finder, limit)) {
        if (!advance(finder, cost)) {
            return true;
        }
    }
    return false;
}

/* pathfinder_jump.c: jump point search. A straight scan reads 64 cells a step, and a diagonal one
 * puts no cell of its own on the frontier: a node is joined to its parent by a diagonal line and
 * then a straight one. */
#include "sim/ai/pathfinder_private.h"

#include <stdlib.h>

/* Work is counted in cells of a flood, which are the cheapest step of any search. */
enum { EXPANSION_WORK = 2, DIAGONAL_STEP_WORK = 1 };

static uint64_t least_cost(ash_cell from, ash_cell to) {
    const uint64_t across = (uint64_t)abs(from.x - to.x);
    const uint64_t along = (uint64_t)abs(from.y - to.y);

    return ASH_MAX(across, along) * ASH_STRAIGHT_COST +
           ASH_MIN(across, along) * (ASH_DIAGONAL_COST - ASH_STRAIGHT_COST);
}

static void heap_push(ash_pathfinder *finder, uint64_t entry) {
    ash__frontier *heap = &finder->frontiers[0];
    if (!ash_list_push(&finder->allocator, heap, entry)) {
        finder->out_of_memory = true;
        return;
    }

    uint32_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2] > entry; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = entry;
}

static uint64_t heap_pop(ash__frontier *heap) {
    uint64_t *entries = heap->items;
    const uint64_t least = entries[0];
    const uint32_t count = --heap->count;
    const uint64_t last = entries[count];

    /* entries[count] still holds `last`, so a lone child needs no test of its own. */
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; child = 2 * at + 1) {
        child += entries[child + 1] < entries[child];
        if (entries[child] >= last) {
            break;
        }
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = last;
    return least;
}

/* Among equal estimates the newest node comes first, as it is likely the nearest to the goal. */
static void reach(ash_pathfinder *finder, ash_cell cell, uint64_t cost, uint32_t parent,
                  uint32_t direction) {
    ash__node *node = ash__node_improve(finder, cell, cost);
    if (node) {
        const uint64_t number = (uint64_t)(node - finder->nodes.items);
        const uint64_t estimate = cost + least_cost(cell, finder->goal);

        node->parent = parent;
        node->direction = (uint8_t)direction;
        heap_push(finder, estimate << ASH__NODE_BITS | (ASH__NODE_MASK - number));
    }
}

/* A straight scan, which a diagonal one slides from lane to lane. */
typedef struct scan {
    const ash__lanes *lanes;
    ash_cell place;
    ash_cell goal;
} scan;

static ASH__HOT scan scan_from(const ash_pathfinder *finder, ash_cell cell, uint32_t direction) {
    return (scan){&finder->lanes[direction], ash__lane_place(finder, direction, cell),
                  ash__lane_place(finder, direction, finder->goal)};
}

/* Returns the steps to the goal or the next jump point, or 0 if a wall comes first. */
static ASH__HOT int32_t scan_length(const scan *from) {
    const size_t lane = (size_t)from->place.y * from->lanes->lane_words;
    const uint32_t first = (uint32_t)from->place.x + 1;

    size_t word = first / 64;
    uint64_t stops = from->lanes->stop[lane + word] & UINT64_MAX << first % 64;
    while (stops == 0) {
        stops = from->lanes->stop[lane + ++word];
    }

    const uint32_t bit = ash__lowest_bit(stops);
    const int32_t end = (int32_t)(word * 64 + bit);
    if (from->place.y == from->goal.y && from->goal.x > from->place.x && from->goal.x <= end) {
        return from->goal.x - from->place.x;
    }
    return from->lanes->open[lane + word] >> bit & 1 ? end - from->place.x : 0;
}

static ASH__HOT void jump(ash_pathfinder *finder, const scan *from, ash_cell cell, uint64_t cost,
                          uint32_t parent, uint32_t direction) {
    const int32_t steps = scan_length(from);
    if (steps > 0) {
        reach(finder, ash__step(cell, direction, steps), cost + (uint64_t)steps * ASH_STRAIGHT_COST,
              parent, direction);
    }
}

static void jump_straight(ash_pathfinder *finder, ash_cell cell, uint64_t cost, uint32_t parent,
                          uint32_t direction) {
    const scan from = scan_from(finder, cell, direction);

    jump(finder, &from, cell, cost, parent, direction);
}

/* Goes diagonally between two straight directions, and scans along both at every step. */
static void jump_diagonal(ash_pathfinder *finder, ash_cell cell, uint64_t cost, uint32_t parent,
                          uint32_t first, uint32_t second) {
    const uint32_t along_x = first % 2 == 0 ? first : second;
    const uint32_t along_y = first % 2 == 0 ? second : first;
    const int32_t dx = along_x == ASH__EAST ? 1 : -1;
    const int32_t dy = along_y == ASH__NORTH ? 1 : -1;
    scan row = scan_from(finder, cell, along_x);
    scan column = scan_from(finder, cell, along_y);

    while (ash__cell_is_open(finder, (ash_cell){cell.x + dx, cell.y}) &&
           ash__cell_is_open(finder, (ash_cell){cell.x, cell.y + dy}) &&
           ash__cell_is_open(finder, (ash_cell){cell.x + dx, cell.y + dy})) {
        cell = (ash_cell){cell.x + dx, cell.y + dy};
        row.place = (ash_cell){row.place.x + 1, row.place.y + dy};
        column.place = (ash_cell){column.place.x + 1, column.place.y + dx};
        cost += ASH_DIAGONAL_COST;
        finder->work += DIAGONAL_STEP_WORK;

        if (ash__same_cell(cell, finder->goal)) {
            reach(finder, cell, cost, parent, ASH__NO_DIRECTION);
            return;
        }
        jump(finder, &row, cell, cost, parent, along_x);
        jump(finder, &column, cell, cost, parent, along_y);
    }
}

static void expand(ash_pathfinder *finder, uint32_t number) {
    const ash__node node = finder->nodes.items[number];
    const ash_cell cell = {node.x, node.y};
    finder->work += EXPANSION_WORK;

    if (node.direction == ASH__NO_DIRECTION) {
        for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
            jump_straight(finder, cell, node.cost, number, direction);
            jump_diagonal(finder, cell, node.cost, number, direction,
                          (direction + 1) % ASH__STRAIGHTS);
        }
        return;
    }

    jump_straight(finder, cell, node.cost, number, node.direction);
    for (uint32_t turn = 1; turn < ASH__STRAIGHTS; turn += 2) {
        const uint32_t side = (node.direction + turn) % ASH__STRAIGHTS;
        const ash_cell beside = ash__step(cell, side, 1);

        if (ash__cell_is_open(finder, beside) &&
            !ash__cell_is_open(finder, ash__step(beside, node.direction, -1))) {
            jump_straight(finder, cell, node.cost, number, side);
            jump_diagonal(finder, cell, node.cost, number, node.direction, side);
        }
    }
}

void ash__jump_start(ash_pathfinder *finder, ash_cell start, ash_cell goal) {
    ash__search_reset(finder, goal);
    reach(finder, start, 0, 0, ASH__NO_DIRECTION);
}

/* The ends are connected, so the heap is never empty before the goal comes off it. */
ash_status ash__jump_run(ash_pathfinder *finder, uint64_t limit) {
    while (!finder->finished && !finder->out_of_memory && finder->work < limit) {
        const uint32_t number =
            ASH__NODE_MASK - (uint32_t)(heap_pop(&finder->frontiers[0]) & ASH__NODE_MASK);
        ash__node *node = &finder->nodes.items[number];

        if (ash__same_cell((ash_cell){node->x, node->y}, finder->goal)) {
            finder->finished = true;
        } else if (!node->settled) {
            node->settled = true;
            expand(finder, number);
        }
    }
    return finder->out_of_memory ? ASH_NO_MEMORY : ASH_OK;
}

/* Adds a cell to the route, in place of the last one if that lies on the way. */
static bool add_corner(ash_pathfinder *finder, ash_cell cell) {
    ash_cell *corners = finder->corners.items;
    const uint32_t count = finder->corners.count;

    if (count >= 1 && ash__same_cell(corners[count - 1], cell)) {
        return true;
    }
    if (count >= 2 && ash__same_cell(ash__heading(corners[count - 2], corners[count - 1]),
                                     ash__heading(corners[count - 1], cell))) {
        corners[count - 1] = cell;
        return true;
    }
    return ash_list_push(&finder->allocator, &finder->corners, cell);
}

ash_status ash__jump_route(ash_pathfinder *finder, ash_route *route) {
    const ash__node *goal = ash__node_at(finder, finder->goal);
    finder->corners.count = 0;

    /* The start is its own parent. */
    for (const ash__node *node = goal;; node = &finder->nodes.items[node->parent]) {
        const ash__node *parent = &finder->nodes.items[node->parent];
        const ash_cell from = {parent->x, parent->y};
        const ash_cell to = {node->x, node->y};
        const ash_cell heading = ash__heading(from, to);
        const int32_t diagonal = ASH_MIN(abs(to.x - from.x), abs(to.y - from.y));
        const ash_cell turn = {from.x + heading.x * diagonal, from.y + heading.y * diagonal};

        if (!add_corner(finder, to) || !add_corner(finder, turn)) {
            return ASH_NO_MEMORY;
        }
        if (node == parent) {
            break;
        }
    }

    ash_cell *corners = finder->corners.items;
    for (uint32_t low = 0, high = finder->corners.count - 1; low < high; low++, high--) {
        const ash_cell swapped = corners[low];
        corners[low] = corners[high];
        corners[high] = swapped;
    }

    *route = (ash_route){corners, finder->corners.count, goal->cost};
    return ASH_OK;
}

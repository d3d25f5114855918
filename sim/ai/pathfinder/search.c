/* search.c: jump point search between two cells, and a flood outwards from a goal. Costs are
 * integers and no two frontier entries are equal, so the order of expansion, the route and the
 * count of work are the same on every platform. */
#include "sim/ai/pathfinder/search.h"

#include "ecs/heap.h"

#include <stdlib.h>

/* A frontier entry is a cost above a node's number, so that plain integers order it. */
enum { NODE_BITS = 26, NODE_MASK = (1 << NODE_BITS) - 1 };

/* Records a way to the cell, and returns its node; or NULL if as good a way is known. */
static inline ash__search_node *improve_node(ash_pathfinder *finder, ash_cell cell, uint64_t cost) {
    ash__search_node *node = ash__search_node_at(finder, cell);
    if (node) {
        if (node->cost <= cost) {
            return NULL;
        }
        node->cost = cost;
        return node;
    }

    const ash__search_node fresh = {.cost = cost, .x = (uint16_t)cell.x, .y = (uint16_t)cell.y};
    if (!ash_list_push(&finder->allocator, &finder->nodes, fresh)) {
        finder->out_of_memory = true;
        return NULL;
    }
    finder->node_of[cell.y * finder->width + cell.x] = finder->nodes.count - 1;
    return &finder->nodes.items[finder->nodes.count - 1];
}

/* Constant time: see `node_of`. */
static void reset_search(ash_pathfinder *finder, ash_cell goal) {
    finder->nodes.count = 0;
    finder->frontiers[0].count = finder->frontiers[1].count = 0;
    finder->heads[0] = finder->heads[1] = 0;
    finder->goal = goal;
    finder->work = 0;
    finder->finished = false;
    finder->out_of_memory = false;
}

/* ---- Jump point search ----
 *
 * A straight scan reads 64 cells a step, and a diagonal one puts no cell of its own on the
 * frontier. So a node is joined to its parent by a diagonal line and then a straight one. */

/* Work is counted in cells of a flood, which are the cheapest step of any search. */
enum { EXPANSION_WORK = 2, DIAGONAL_STEP_WORK = 1 };

/* The octile distance. It never overestimates, so the first route to the goal is a shortest one. */
static uint64_t least_cost(ash_cell from, ash_cell to) {
    const uint64_t across = (uint64_t)abs(from.x - to.x);
    const uint64_t along = (uint64_t)abs(from.y - to.y);

    return ASH_MAX(across, along) * ASH_STRAIGHT_COST +
           ASH_MIN(across, along) * (ASH_DIAGONAL_COST - ASH_STRAIGHT_COST);
}

static bool is_cheaper(const void *user, const void *first, const void *second) {
    (void)user;
    return *(const uint64_t *)first < *(const uint64_t *)second;
}

static ASH__HOT ash__heap open_list(ash_pathfinder *finder) {
    ash__frontier *entries = &finder->frontiers[0];

    return (ash__heap){entries->items, &entries->count, sizeof(uint64_t), is_cheaper, NULL};
}

/* Among equal estimates the newest node comes first, as it is likely the nearest to the goal. */
static void reach(ash_pathfinder *finder, ash_cell cell, uint64_t cost, uint32_t parent,
                  uint32_t direction) {
    ash__search_node *node = improve_node(finder, cell, cost);
    if (!node) {
        return;
    }

    const uint64_t number = (uint64_t)(node - finder->nodes.items);
    const uint64_t estimate = cost + least_cost(cell, finder->goal);
    const uint64_t entry = estimate << NODE_BITS | (NODE_MASK - number);
    node->parent = parent;
    node->direction = (uint8_t)direction;

    if (ash_list_reserve(&finder->allocator, &finder->frontiers[0],
                         finder->frontiers[0].count + 1)) {
        ash__heap_push(open_list(finder), &entry);
    } else {
        finder->out_of_memory = true;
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

    /* The border is a stop, so the scan needs no test for the end of the lane. */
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
        reach(finder, ash__cell_step(cell, direction, steps),
              cost + (uint64_t)steps * ASH_STRAIGHT_COST, parent, direction);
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

/* The start looks all eight ways. Any other node goes straight on, and turns only round a corner
 * that it has just passed: its forced neighbours. */
static void expand(ash_pathfinder *finder, uint32_t number) {
    const ash__search_node node = finder->nodes.items[number];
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
        const ash_cell beside = ash__cell_step(cell, side, 1);

        if (ash__cell_is_open(finder, beside) &&
            !ash__cell_is_open(finder, ash__cell_step(beside, node.direction, -1))) {
            jump_straight(finder, cell, node.cost, number, side);
            jump_diagonal(finder, cell, node.cost, number, node.direction, side);
        }
    }
}

void ash__jump_start(ash_pathfinder *finder, ash_cell start, ash_cell goal) {
    reset_search(finder, goal);
    reach(finder, start, 0, 0, ASH__NO_DIRECTION);
}

/* The ends are connected, so the heap is never empty before the goal comes off it. */
ash_status ash__jump_run(ash_pathfinder *finder, uint64_t limit) {
    while (!finder->finished && !finder->out_of_memory && finder->work < limit) {
        const uint64_t entry = finder->frontiers[0].items[0];
        const uint32_t number = NODE_MASK - (uint32_t)(entry & NODE_MASK);
        ash__search_node *node = &finder->nodes.items[number];
        ash__heap_pop(open_list(finder));

        /* A node that was improved is in the heap twice, and its dearer entry finds it settled. */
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
    const ash__search_node *goal = ash__search_node_at(finder, finder->goal);
    finder->corners.count = 0;

    /* From the goal backwards. The start is its own parent. */
    for (const ash__search_node *node = goal;; node = &finder->nodes.items[node->parent]) {
        const ash__search_node *parent = &finder->nodes.items[node->parent];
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

ash_status ash_pathfinder_find(ash_pathfinder *finder, ash_cell start, ash_cell goal,
                               ash_route *route) {
    ASH_TRY(ash__pathfinder_prepare(finder));
    if (!ash__connected(finder, start, goal)) {
        return ASH_NOT_FOUND;
    }

    ash__jump_start(finder, start, goal);
    ASH_TRY(ash__jump_run(finder, UINT64_MAX));
    return ash__jump_route(finder, route);
}

/* ---- Floods ----
 *
 * Dijkstra's search, from which flow fields are made. There are only two step costs, so a plain
 * queue for each stays sorted and no heap is needed. */

static ASH__HOT void flood_to_neighbour(ash_pathfinder *finder, ash_cell cell, uint64_t cost,
                                        uint32_t onward) {
    ash__search_node *node = improve_node(finder, cell, cost);
    if (!node) {
        return;
    }

    ash__frontier *queue = &finder->frontiers[onward >= ASH__STRAIGHTS];
    const uint64_t entry = cost << NODE_BITS | (uint64_t)(node - finder->nodes.items);
    node->direction = (uint8_t)onward;
    if (!ash_list_push(&finder->allocator, queue, entry)) {
        finder->out_of_memory = true;
    }
}

/* The flood runs against the direction of travel, so each neighbour records the step that leads
 * from it to this cell. */
static void settle(ash_pathfinder *finder, ash__search_node *node) {
    const ash_cell cell = {node->x, node->y};
    const uint64_t cost = node->cost;
    node->settled = true;
    finder->work++;

    bool open[ASH__STRAIGHTS];
    for (uint32_t onward = 0; onward < ASH__STRAIGHTS; onward++) {
        const ash_cell from = ash__cell_step(cell, onward, -1);
        open[onward] = ash__cell_is_open(finder, from);
        if (open[onward]) {
            flood_to_neighbour(finder, from, cost + ASH_STRAIGHT_COST, onward);
        }
    }

    for (uint32_t side = 0; side < ASH__STRAIGHTS; side++) {
        const ash_cell from = ash__cell_step(cell, ASH__STRAIGHTS + side, -1);
        if (open[side] && open[(side + 1) % ASH__STRAIGHTS] && ash__cell_is_open(finder, from)) {
            flood_to_neighbour(finder, from, cost + ASH_DIAGONAL_COST, ASH__STRAIGHTS + side);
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
    if (entry == UINT64_MAX || entry >> NODE_BITS >= cost) {
        return false;
    }

    ash__search_node *node = &finder->nodes.items[entry & NODE_MASK];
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
    reset_search(finder, goal);
    flood_to_neighbour(finder, goal, 0, ASH__NO_DIRECTION);
}

/* The cell is tested before the limit, so one that is settled already costs no work. */
bool ash__flood_to_cell(ash_pathfinder *finder, ash_cell cell, uint64_t limit) {
    for (;;) {
        const ash__search_node *node = ash__search_node_at(finder, cell);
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

/* paths.c: the pathfinder against a plain binary-heap A*, on the same problems. Both report the
 * mean time of a path, and the sum of the costs as their checksum. */
#include "bench/path_maps.h"
#include "sim/ai/pathfinder.h"

#include <stdlib.h>

/* ---- The plain A*: an octile estimate, ties to the deeper cell, and nothing cleared between
 * searches. The grid has a blocked border, so no step checks its bounds. ---- */

typedef struct plain_cell {
    uint64_t cost;
    uint32_t parent;
    uint32_t search; /* The last search that reached it. */
} plain_cell;

typedef struct plain_entry {
    uint64_t estimate;
    uint64_t cost;
    uint32_t cell;
} plain_entry;

typedef struct plain_search {
    int32_t stride;
    uint8_t *open;
    plain_cell *cells;
    plain_entry *heap;
    size_t heap_size;
    uint32_t search;
    ash_cell goal;
} plain_search;

static plain_search plain_create(const path_map *map) {
    const size_t stride = (size_t)map->width + 2;
    const size_t count = stride * (map->height + 2);
    const plain_search search = {.stride = (int32_t)stride,
                                 .open = bench_allocate(count, 1),
                                 .cells = bench_allocate(count, sizeof(plain_cell)),
                                 .heap = bench_allocate(8 * count, sizeof(plain_entry))};

    for (size_t cell = 0; cell < (size_t)map->width * map->height; cell++) {
        search.open[(cell / map->width + 1) * stride + cell % map->width + 1] = map->open[cell];
    }
    return search;
}

static bool comes_first(const plain_entry *first, const plain_entry *second) {
    return first->estimate < second->estimate ||
           (first->estimate == second->estimate && first->cost > second->cost);
}

static plain_entry plain_pop(plain_search *search) {
    plain_entry *heap = search->heap;
    const plain_entry top = heap[0];
    const plain_entry last = heap[--search->heap_size];

    size_t at = 0;
    while (2 * at + 1 < search->heap_size) {
        size_t child = 2 * at + 1;
        if (child + 1 < search->heap_size && comes_first(&heap[child + 1], &heap[child])) {
            child++;
        }
        if (!comes_first(&heap[child], &last)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return top;
}

static void plain_reach(plain_search *search, int32_t x, int32_t y, uint64_t cost,
                        uint32_t parent) {
    const uint32_t number = (uint32_t)(y * search->stride + x);
    plain_cell *cell = &search->cells[number];
    if (cell->search == search->search && cell->cost <= cost) {
        return;
    }
    *cell = (plain_cell){cost, parent, search->search};

    const uint64_t dx = (uint64_t)abs(x - search->goal.x);
    const uint64_t dy = (uint64_t)abs(y - search->goal.y);
    const uint64_t diagonals = dx < dy ? dx : dy;
    const plain_entry entry = {cost + diagonals * ASH_DIAGONAL_COST +
                                   (dx + dy - 2 * diagonals) * ASH_STRAIGHT_COST,
                               cost, number};

    size_t at = search->heap_size++;
    while (at > 0 && comes_first(&entry, &search->heap[(at - 1) / 2])) {
        search->heap[at] = search->heap[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    search->heap[at] = entry;
}

/* Returns the cost, or 0 if there is no path. */
static uint64_t plain_find(plain_search *search, path_problem problem) {
    static const ash_cell steps[8] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                      {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    const int32_t stride = search->stride;
    search->search++;
    search->heap_size = 0;
    search->goal = (ash_cell){problem.goal.x + 1, problem.goal.y + 1};
    if (search->open[(problem.start.y + 1) * stride + problem.start.x + 1]) {
        plain_reach(search, problem.start.x + 1, problem.start.y + 1, 0, 0);
    }

    while (search->heap_size > 0) {
        const plain_entry entry = plain_pop(search);
        if (entry.cost > search->cells[entry.cell].cost) {
            continue;
        }

        const int32_t x = (int32_t)entry.cell % stride;
        const int32_t y = (int32_t)entry.cell / stride;
        if (x == search->goal.x && y == search->goal.y) {
            return entry.cost;
        }

        const uint8_t *open = search->open + entry.cell;
        for (size_t i = 0; i < 8; i++) {
            const ash_cell step = steps[i];
            if (open[step.y * stride + step.x] &&
                (i < 4 || (open[step.x] && open[step.y * stride]))) {
                plain_reach(search, x + step.x, y + step.y,
                            entry.cost + (i < 4 ? ASH_STRAIGHT_COST : ASH_DIAGONAL_COST),
                            entry.cell);
            }
        }
    }
    return 0;
}

/* ---- The workloads. Each solves every problem of a map once, so that neither is helped by having
 * seen a problem before, and making the searcher is outside the timer. ---- */

typedef struct totals {
    double nanoseconds;
    uint64_t paths;
    uint64_t cost;
} totals;

static void solve_plainly(void *user, const path_map *map) {
    totals *sum = user;
    plain_search search = plain_create(map);

    sum->nanoseconds -= cpu_nanoseconds();
    for (uint32_t i = 0; i < map->problem_count; i++) {
        const uint64_t cost = plain_find(&search, map->problems[i]);
        REQUIRE(cost == map->problems[i].cost);
        sum->cost += cost;
    }
    sum->nanoseconds += cpu_nanoseconds();
    sum->paths += map->problem_count;

    free(search.open);
    free(search.cells);
    free(search.heap);
}

static void solve_by_jumps(void *user, const path_map *map) {
    totals *sum = user;
    ash_pathfinder *finder = ash_pathfinder_create(
        &(ash_pathfinder_desc){map->width, map->height, .open = map->open}, NULL);
    REQUIRE(finder);

    sum->nanoseconds -= cpu_nanoseconds();
    for (uint32_t i = 0; i < map->problem_count; i++) {
        ash_route route = {0};
        ash_pathfinder_find(finder, map->problems[i].start, map->problems[i].goal, &route);
        sum->cost += route.cost;
    }
    sum->nanoseconds += cpu_nanoseconds();
    sum->paths += map->problem_count;

    ash_pathfinder_destroy(finder);
}

static bench_result measure(const bench_options *options, path_map_visitor *solve) {
    totals sum = {0};
    visit_path_maps(options->maps, solve, &sum);

    REQUIRE(sum.paths > 0);
    return (bench_result){sum.nanoseconds / 1000 / (double)sum.paths, sum.cost};
}

static bench_result paths(const bench_options *options) {
    return measure(options, solve_by_jumps);
}

static bench_result paths_plain(const bench_options *options) {
    return measure(options, solve_plainly);
}

const workload path_workloads[] = {
    {.name = "paths", .unit = "us a path", .run = paths},
    {.name = "paths_plain_astar", .unit = "us a path", .run = paths_plain, .against = "paths"},
    {0},
};

/* grid.c: keeps the grid as bits in all four directions, and labels its connected regions. Changing
 * a cell only flips its four bits. What is derived from them, the jump points and the regions, is
 * rebuilt in one pass before the next search. */
#include "sim/ai/pathfinder/grid.h"

static size_t word_count(const ash__lanes *lanes) {
    return (size_t)lanes->lane_words * lanes->lane_count;
}

static size_t cell_count(const ash_pathfinder *finder) {
    return (size_t)finder->width * (size_t)finder->height;
}

static bool inside(const ash_pathfinder *finder, ash_cell cell) {
    return cell.x >= 0 && cell.y >= 0 && cell.x < finder->width && cell.y < finder->height;
}

/* Makes `count` open lanes of `length` cells, inside their border. */
static bool create_lanes(const ash_allocator *allocator, ash__lanes *lanes, uint32_t length,
                         uint32_t count) {
    lanes->lane_words = (length + 2 + 63) / 64;
    lanes->lane_count = count + 2;
    lanes->open = ash_obtain(allocator, word_count(lanes), sizeof(uint64_t));
    lanes->stop = ash_obtain(allocator, word_count(lanes), sizeof(uint64_t));
    if (!lanes->open || !lanes->stop) {
        return false;
    }

    uint64_t *first = lanes->open + lanes->lane_words;
    for (uint32_t bit = 1; bit <= length; bit++) {
        first[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    for (size_t lane = 1; lane < count; lane++) {
        memcpy(first + lane * lanes->lane_words, first, lanes->lane_words * sizeof *first);
    }
    return true;
}

/* The lanes that run east and west are rows, and the other two are columns. */
static bool create_arrays(ash_pathfinder *finder) {
    const uint32_t sides[2] = {(uint32_t)finder->width, (uint32_t)finder->height};
    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        if (!create_lanes(&finder->allocator, &finder->lanes[direction], sides[direction % 2],
                          sides[1 - direction % 2])) {
            return false;
        }
    }

    finder->runs_before =
        ash_obtain(&finder->allocator, word_count(&finder->lanes[ASH__EAST]), sizeof(uint32_t));
    finder->node_of = ash_obtain(&finder->allocator, cell_count(finder), sizeof(uint32_t));
    return finder->runs_before && finder->node_of;
}

ash_pathfinder *ash_pathfinder_create(const ash_pathfinder_desc *desc, ash_error *err) {
    if (ash__check_grid_size(desc->width, desc->height, err) != ASH_OK) {
        return NULL;
    }

    ash_pathfinder *finder = ash_obtain(&desc->allocator, 1, sizeof *finder);
    if (finder) {
        finder->allocator = desc->allocator;
        finder->width = (int32_t)desc->width;
        finder->height = (int32_t)desc->height;
        finder->changed = true;
    }
    if (!finder || !create_arrays(finder)) {
        ash_pathfinder_destroy(finder);
        (void)ash_no_memory(err);
        return NULL;
    }

    for (int32_t y = 0; desc->open && y < finder->height; y++) {
        for (int32_t x = 0; x < finder->width; x++) {
            ash_pathfinder_set_open(finder, (ash_cell){x, y}, desc->open[y * finder->width + x]);
        }
    }
    return finder;
}

void ash_pathfinder_destroy(ash_pathfinder *finder) {
    if (!finder) {
        return;
    }

    const ash_allocator allocator = finder->allocator;
    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        const ash__lanes *lanes = &finder->lanes[direction];
        ash_release(&allocator, lanes->open, word_count(lanes), sizeof(uint64_t));
        ash_release(&allocator, lanes->stop, word_count(lanes), sizeof(uint64_t));
    }

    ash_release(&allocator, finder->runs_before, word_count(&finder->lanes[ASH__EAST]),
                sizeof(uint32_t));
    ash_release(&allocator, finder->node_of, cell_count(finder), sizeof(uint32_t));
    ash_list_release(&allocator, &finder->run_regions);
    ash_list_release(&allocator, &finder->nodes);
    ash_list_release(&allocator, &finder->frontiers[0]);
    ash_list_release(&allocator, &finder->frontiers[1]);
    ash_list_release(&allocator, &finder->corners);
    ash_release(&allocator, finder, 1, sizeof *finder);
}

ash_status ash_pathfinder_set_open(ash_pathfinder *finder, ash_cell cell, bool open) {
    if (!inside(finder, cell)) {
        return ASH_INVALID;
    }
    if (ash__cell_is_open(finder, cell) == open) {
        return ASH_OK;
    }

    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        const ash__lanes *lanes = &finder->lanes[direction];
        const ash_cell place = ash__lane_place(finder, direction, cell);
        uint64_t *lane = lanes->open + (size_t)place.y * lanes->lane_words;
        lane[place.x / 64] ^= UINT64_C(1) << place.x % 64;
    }
    finder->changed = true;
    return ASH_OK;
}

/* ---- Jump points and regions ---- */

/* The set bits of words[at] that follow a clear one. A lane ends in its border, so nothing is
 * carried from one lane into the next. */
static uint64_t run_starts(const uint64_t *words, size_t at) {
    const uint64_t carried = at > 0 ? words[at - 1] >> 63 : 0;

    return words[at] & ~(words[at] << 1 | carried);
}

/* A shortest path has reason to turn only where the lane beside it opens up. */
static void mark_stops(const ash__lanes *lanes) {
    const size_t side = lanes->lane_words;
    const size_t end = word_count(lanes) - side;

    for (size_t at = side; at < end; at++) {
        lanes->stop[at] = ~lanes->open[at] | run_starts(lanes->open, at - side) |
                          run_starts(lanes->open, at + side);
    }
}

/* Returns the number of the run that holds an open bit of the eastward lanes: the runs that start
 * before its word, and those that start in it up to that bit. */
static uint32_t run_at(const ash_pathfinder *finder, size_t word, uint32_t bit) {
    const uint64_t starts = run_starts(finder->lanes[ASH__EAST].open, word);

    return finder->runs_before[word] + ash__count_bits(starts << (63 - bit)) - 1;
}

/* Union-find, with path halving. */
static uint32_t root_of(uint32_t *parents, uint32_t run) {
    while (parents[run] != run) {
        parents[run] = parents[parents[run]];
        run = parents[run];
    }
    return run;
}

/* With no corner cutting, cells are connected only through shared sides. So it is enough to join
 * the runs that overlap in neighbouring rows. A run's parent is never a later run. */
static void join_runs(const ash_pathfinder *finder) {
    const ash__lanes *rows = &finder->lanes[ASH__EAST];
    uint32_t *parents = finder->run_regions.items;

    for (size_t word = rows->lane_words; word < word_count(rows); word++) {
        const size_t before = word - rows->lane_words;
        const uint64_t both = rows->open[word] & rows->open[before];

        for (uint64_t starts = both & ~(both << 1); starts; starts &= starts - 1) {
            const uint32_t bit = ash__lowest_bit(starts);
            const uint32_t first = root_of(parents, run_at(finder, word, bit));
            const uint32_t second = root_of(parents, run_at(finder, before, bit));
            parents[ASH_MAX(first, second)] = ASH_MIN(first, second);
        }
    }
}

/* Regions are labelled by run and not by cell, so open ground costs about one label a row. */
static ash_status label_regions(ash_pathfinder *finder) {
    const ash__lanes *rows = &finder->lanes[ASH__EAST];
    uint32_t runs = 0;
    for (size_t word = 0; word < word_count(rows); word++) {
        finder->runs_before[word] = runs;
        runs += ash__count_bits(run_starts(rows->open, word));
    }
    if (!ash_list_reserve(&finder->allocator, &finder->run_regions, runs)) {
        return ASH_NO_MEMORY;
    }

    uint32_t *regions = finder->run_regions.items;
    for (uint32_t run = 0; run < runs; run++) {
        regions[run] = run;
    }
    join_runs(finder);

    /* A parent is never a later run, so it already points at its root, and one pass is enough. */
    for (uint32_t run = 0; run < runs; run++) {
        regions[run] = regions[regions[run]];
    }
    return ASH_OK;
}

ash_status ash__pathfinder_prepare(ash_pathfinder *finder) {
    if (!finder->changed) {
        return ASH_OK;
    }

    ASH_TRY(label_regions(finder));
    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        mark_stops(&finder->lanes[direction]);
    }
    finder->changed = false;
    return ASH_OK;
}

/* ---- Queries ---- */

static uint32_t region_of(const ash_pathfinder *finder, ash_cell cell) {
    const uint32_t row = (uint32_t)cell.y + 1;
    const uint32_t bit = (uint32_t)cell.x + 1;
    const size_t word = (size_t)row * finder->lanes[ASH__EAST].lane_words + bit / 64;

    return finder->run_regions.items[run_at(finder, word, bit % 64)];
}

bool ash__connected(const ash_pathfinder *finder, ash_cell first, ash_cell second) {
    return inside(finder, first) && ash__cell_is_open(finder, first) && inside(finder, second) &&
           ash__cell_is_open(finder, second) &&
           region_of(finder, first) == region_of(finder, second);
}

/* Returns the first column from `x` whose cell is open, or blocked; or one past `end`. */
static int32_t next_column(const ash_pathfinder *finder, int32_t x, int32_t y, int32_t end,
                           bool open) {
    const ash__lanes *rows = &finder->lanes[ASH__EAST];
    const uint64_t *row = rows->open + (size_t)(y + 1) * rows->lane_words;

    while (x <= end) {
        const uint32_t bit = (uint32_t)x + 1;
        const uint64_t ahead = (open ? row[bit / 64] : ~row[bit / 64]) >> bit % 64;
        if (ahead != 0) {
            return ASH_MIN(x + (int32_t)ash__lowest_bit(ahead), end + 1);
        }
        x += (int32_t)(64 - bit % 64);
    }
    return end + 1;
}

bool ash__next_span(const ash_pathfinder *finder, ash_cell home, int32_t y, int32_t end,
                    ash__row_span *span) {
    if (y < 0 || y >= finder->height) {
        return false;
    }

    end = ASH_MIN(end, finder->width - 1);
    do {
        span->first = next_column(finder, ASH_MAX(span->last + 1, 0), y, end, true);
        if (span->first > end) {
            return false;
        }
        span->last = next_column(finder, span->first, y, end, false) - 1;
    } while (!ash__connected(finder, home, (ash_cell){span->first, y}));
    return true;
}

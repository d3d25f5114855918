/* structure.c: sorts a model's cells, and finds their neighbours, islands and depths. Nothing here
 * is a grid, so time and memory follow the blocks and not the volume of the bounds. */
#include "sim/machines/machines/structure.h"

#define UNSEEN UINT32_MAX

/* ---- Sorting ---- */

static uint32_t coordinate(ash_block_cell cell, uint32_t axis) {
    return axis == 0 ? cell.x : axis == 1 ? cell.y : cell.z;
}

/* One stable pass of a radix sort. `starts` has room for `span` + 1. */
static void sort_by_axis(const ash_block_cell *from, uint32_t count, uint32_t axis, uint32_t span,
                         uint32_t *starts, ash_block_cell *to) {
    memset(starts, 0, ((size_t)span + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        starts[coordinate(from[i], axis) + 1]++;
    }
    for (uint32_t i = 0; i < span; i++) {
        starts[i + 1] += starts[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        to[starts[coordinate(from[i], axis)]++] = from[i];
    }
}

static bool sort_cells(const ash_allocator *allocator, const ash_vox *vox, ash__structure *model) {
    const size_t widest = ASH_MAX(vox->size[0], ASH_MAX(vox->size[1], vox->size[2]));
    uint32_t *starts = ash_obtain(allocator, widest + 1, sizeof *starts);
    ash_block_cell *spare = ash_obtain(allocator, model->count, sizeof *spare);
    const bool obtained = starts && spare;

    if (obtained) {
        for (uint32_t i = 0; i < model->count; i++) {
            const ash_vox_block block = vox->blocks[i];
            spare[i] = (ash_block_cell){block.x, block.y, block.z, (uint8_t)block.colour, 0};
        }
        sort_by_axis(spare, model->count, 0, vox->size[0], starts, model->cells);
        sort_by_axis(model->cells, model->count, 1, vox->size[1], starts, spare);
        sort_by_axis(spare, model->count, 2, vox->size[2], starts, model->cells);
    }

    ash_release(allocator, starts, widest + 1, sizeof *starts);
    ash_release(allocator, spare, model->count, sizeof *spare);
    return obtained;
}

/* ---- Neighbours and islands ---- */

/* A key rises with z, y and x. Each has spare bits, so a step along one never carries. */
enum { KEY_BITS = 20 };

static uint64_t key_of(ash_block_cell cell) {
    return (uint64_t)cell.z << 2 * KEY_BITS | (uint64_t)cell.y << KEY_BITS | cell.x;
}

static uint32_t root_of(uint32_t *parents, uint32_t cell) {
    while (parents[cell] != cell) {
        parents[cell] = parents[parents[cell]];
        cell = parents[cell];
    }
    return cell;
}

/* Until the islands are numbered, `islands` is a union-find forest. The lower root wins, so a
 * cell's parent never comes after it. */
static void join(ash__structure *model, uint32_t axis, uint32_t cell, uint32_t next) {
    const uint32_t here = root_of(model->islands, cell);
    const uint32_t there = root_of(model->islands, next);

    model->island_count -= here != there;
    model->islands[ASH_MAX(here, there)] = ASH_MIN(here, there);
    if (model->neighbours) {
        model->neighbours[cell].across[2 * axis] = next;
        model->neighbours[next].across[2 * axis + 1] = cell;
    }
}

/* The cells one step further along an axis are in order too, so one merge finds them all. */
static void join_along(ash__structure *model, uint32_t axis) {
    const uint64_t step = UINT64_C(1) << axis * KEY_BITS;
    uint32_t ahead = 0;

    for (uint32_t i = 0; i < model->count; i++) {
        const uint64_t wanted = key_of(model->cells[i]) + step;
        while (ahead < model->count - 1 && key_of(model->cells[ahead]) < wanted) {
            ahead++;
        }

        if (key_of(model->cells[ahead]) == wanted) {
            join(model, axis, i, ahead);
        }
    }
}

/* Sorts the cells and counts the islands. It fills in `neighbours` only if there is that array. */
static bool connect_cells(const ash_allocator *allocator, const ash_vox *vox,
                          ash__structure *model) {
    model->cells = ash_obtain(allocator, model->count, sizeof *model->cells);
    if (!model->cells || !sort_cells(allocator, vox, model)) {
        return false;
    }
    model->islands = ash_obtain(allocator, model->count, sizeof *model->islands);
    if (!model->islands) {
        return false;
    }

    model->island_count = model->count;
    for (uint32_t i = 0; i < model->count; i++) {
        model->islands[i] = i;
        if (model->neighbours) {
            model->neighbours[i] = (ash__neighbours){{i, i, i, i, i, i}};
        }
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        join_along(model, axis);
    }
    return true;
}

/* Numbers the islands by their first cells, and then swaps the first of the largest with 0.
 * `sizes` is zeroed memory. */
static void number_islands(ash__structure *model, uint32_t *sizes) {
    uint32_t *islands = model->islands;
    for (uint32_t i = 0, count = 0; i < model->count; i++) {
        islands[i] = islands[i] == i ? count++ : islands[islands[i]];
        sizes[islands[i]]++;
    }

    uint32_t largest = 0;
    for (uint32_t island = 1; island < model->island_count; island++) {
        largest = sizes[island] > sizes[largest] ? island : largest;
    }

    for (uint32_t i = 0; largest != 0 && i < model->count; i++) {
        islands[i] = islands[i] == largest ? 0 : islands[i] == 0 ? largest : islands[i];
    }
}

/* A breadth-first search inwards from every cell that has a free face. */
static void find_depths(ash__structure *model, uint32_t *queue) {
    uint32_t count = 0;

    for (uint32_t i = 0; i < model->count; i++) {
        bool on_surface = false;
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            on_surface |= model->neighbours[i].across[face] == i;
        }

        model->depths[i] = on_surface ? 0 : UNSEEN;
        if (on_surface) {
            queue[count++] = i;
        }
    }

    for (uint32_t at = 0; at < count; at++) {
        const uint32_t *across = model->neighbours[queue[at]].across;

        for (uint32_t face = 0; face < ASH__FACES; face++) {
            if (model->depths[across[face]] == UNSEEN) {
                model->depths[across[face]] = model->depths[queue[at]] + 1;
                queue[count++] = across[face];
            }
        }
    }
}

bool ash__structure_build(const ash_allocator *allocator, const ash_vox *vox,
                          ash__structure *model) {
    const uint32_t count = vox->block_count;

    *model = (ash__structure){.count = count};
    model->neighbours = ash_obtain(allocator, count, sizeof *model->neighbours);
    model->depths = ash_obtain(allocator, count, sizeof *model->depths);
    if (!model->neighbours || !model->depths || !connect_cells(allocator, vox, model)) {
        return false;
    }

    uint32_t *queue = ash_obtain(allocator, count, sizeof *queue);
    if (!queue) {
        return false;
    }

    number_islands(model, queue);
    find_depths(model, queue);

    ash_release(allocator, queue, count, sizeof *queue);
    return true;
}

void ash__structure_release(const ash_allocator *allocator, ash__structure *model) {
    ash_release(allocator, model->cells, model->count, sizeof *model->cells);
    ash_release(allocator, model->neighbours, model->count, sizeof *model->neighbours);
    ash_release(allocator, model->islands, model->count, sizeof *model->islands);
    ash_release(allocator, model->depths, model->count, sizeof *model->depths);
}

ash_status ash_vox_count_islands(const ash_allocator *allocator, const ash_vox *vox,
                                 uint32_t *count, ash_error *err) {
    ash__structure model = {.count = vox->block_count};
    const bool counted = model.count == 0 || connect_cells(allocator, vox, &model);

    *count = model.island_count;
    ash__structure_release(allocator, &model);
    return counted ? ASH_OK : ash_no_memory(err);
}

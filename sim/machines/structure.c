/* structure.c: how the cells of a model hang together: neighbours, islands and depth.
 * Nothing here is a grid, so time and memory follow the blocks and not the volume of the bounds. */
#include "sim/formats/vox.h"
#include "sim/machines/blueprint_private.h"

#define UNSEEN UINT32_MAX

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

static bool sort_cells(const ash_allocator *allocator, const ash_vox *vox, ash__model *model) {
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

/* Rises with z, y and x. Each has spare bits, so a step along one never carries into the next. */
enum { KEY_BITS = 20 };

static uint64_t key_of(ash_block_cell cell) {
    return (uint64_t)cell.z << 2 * KEY_BITS | (uint64_t)cell.y << KEY_BITS | cell.x;
}

/* The cells one step further along an axis are in order too, so one merge finds them all. */
static void link_axis(ash__model *model, uint32_t axis) {
    const uint64_t step = UINT64_C(1) << axis * KEY_BITS;
    uint32_t ahead = 0;

    for (uint32_t i = 0; i < model->count; i++) {
        const uint64_t wanted = key_of(model->cells[i]) + step;
        while (ahead < model->count - 1 && key_of(model->cells[ahead]) < wanted) {
            ahead++;
        }

        if (key_of(model->cells[ahead]) == wanted) {
            model->neighbours[i].across[2 * axis] = ahead;
            model->neighbours[ahead].across[2 * axis + 1] = i;
        }
    }
}

static void link_neighbours(ash__model *model) {
    for (uint32_t i = 0; i < model->count; i++) {
        model->neighbours[i] = (ash__neighbours){{i, i, i, i, i, i}};
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        link_axis(model, axis);
    }
}

/* Spreads from the `count` cells in the queue: each unseen cell gets the value of the one that it
 * is reached from, plus `step`. Returns how many cells the queue has held. */
static uint32_t spread(const ash__model *model, uint32_t step, uint32_t *queue, uint32_t count,
                       uint32_t *values) {
    for (uint32_t at = 0; at < count; at++) {
        const uint32_t *across = model->neighbours[queue[at]].across;
        const uint32_t value = values[queue[at]] + step;

        for (uint32_t face = 0; face < ASH__FACES; face++) {
            if (values[across[face]] == UNSEEN) {
                values[across[face]] = value;
                queue[count++] = across[face];
            }
        }
    }
    return count;
}

static void find_islands(ash__model *model, uint32_t *queue) {
    uint32_t largest = 0;
    uint32_t largest_size = 0;

    memset(model->islands, 0xff, model->count * sizeof *model->islands);
    for (uint32_t i = 0; i < model->count; i++) {
        if (model->islands[i] != UNSEEN) {
            continue;
        }

        model->islands[i] = model->island_count++;
        queue[0] = i;
        const uint32_t size = spread(model, 0, queue, 1, model->islands);
        if (size > largest_size) {
            largest = model->islands[i];
            largest_size = size;
        }
    }

    for (uint32_t i = 0; largest != 0 && i < model->count; i++) {
        const uint32_t island = model->islands[i];
        model->islands[i] = island == largest ? 0 : island == 0 ? largest : island;
    }
}

static void find_depths(ash__model *model, uint32_t *queue) {
    uint32_t exposed = 0;

    for (uint32_t i = 0; i < model->count; i++) {
        bool on_surface = false;
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            on_surface |= model->neighbours[i].across[face] == i;
        }

        model->depths[i] = on_surface ? 0 : UNSEEN;
        if (on_surface) {
            queue[exposed++] = i;
        }
    }
    spread(model, 1, queue, exposed, model->depths);
}

bool ash__model_build(const ash_allocator *allocator, const ash_vox *vox, ash__model *model) {
    const uint32_t count = vox->block_count;

    *model = (ash__model){.count = count};
    model->cells = ash_obtain(allocator, count, sizeof *model->cells);
    model->neighbours = ash_obtain(allocator, count, sizeof *model->neighbours);
    model->islands = ash_obtain(allocator, count, sizeof *model->islands);
    model->depths = ash_obtain(allocator, count, sizeof *model->depths);
    if (!model->cells || !model->neighbours || !model->islands || !model->depths ||
        !sort_cells(allocator, vox, model)) {
        return false;
    }

    uint32_t *queue = ash_obtain(allocator, count, sizeof *queue);
    if (!queue) {
        return false;
    }

    link_neighbours(model);
    find_islands(model, queue);
    find_depths(model, queue);

    ash_release(allocator, queue, count, sizeof *queue);
    return true;
}

void ash__model_release(const ash_allocator *allocator, ash__model *model) {
    ash_release(allocator, model->cells, model->count, sizeof *model->cells);
    ash_release(allocator, model->neighbours, model->count, sizeof *model->neighbours);
    ash_release(allocator, model->islands, model->count, sizeof *model->islands);
    ash_release(allocator, model->depths, model->count, sizeof *model->depths);
}

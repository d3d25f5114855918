/* model.c: sorts a model's cells, and finds their islands and depths. Islands come from the sorted
 * cells and not from a search of the grid, so that counting them takes 20 bytes a block however
 * sparse the model is. */
#include "sim/machines/machines/model.h"

#include "sim/machines/machines.h"

/* ---- Islands ---- */

/* A key rises with z, y and x. Each has spare bits, so a step along one never carries. */
enum { KEY_BITS = 20 };

static uint64_t key_of(ash_vox_block cell) {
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
static void join(ash__model *model, uint32_t cell, uint32_t next) {
    const uint32_t here = root_of(model->islands, cell);
    const uint32_t there = root_of(model->islands, next);

    model->island_count -= here != there;
    model->islands[ASH_MAX(here, there)] = ASH_MIN(here, there);
}

/* The cells one step further along an axis are in order too, so one merge finds them all. */
static void join_along(ash__model *model, uint32_t axis) {
    const uint64_t step = UINT64_C(1) << axis * KEY_BITS;
    uint32_t ahead = 0;

    for (uint32_t i = 0; i < model->count; i++) {
        const uint64_t wanted = key_of(model->cells[i]) + step;
        while (ahead < model->count - 1 && key_of(model->cells[ahead]) < wanted) {
            ahead++;
        }

        if (key_of(model->cells[ahead]) == wanted &&
            !(model->closed &&
              (ash__is_closed(model->closed, model->cells[i], 2 * axis) ||
               ash__is_closed(model->closed, model->cells[ahead], 2 * axis + 1)))) {
            join(model, i, ahead);
        }
    }
}

/* Sorts the cells and counts the islands. */
static bool connect_cells(const ash_allocator *allocator, const ash_vox *vox, ash__model *model) {
    model->cells = ash_obtain(allocator, model->count, sizeof *model->cells);
    model->islands = ash_obtain(allocator, model->count, sizeof *model->islands);

    uint32_t *order = model->islands;
    if (!model->cells || !order ||
        !ash__order_cells(allocator, vox->blocks, model->count, 0, order)) {
        return false;
    }

    model->island_count = model->count;
    for (uint32_t i = 0; i < model->count; i++) {
        model->cells[i] = vox->blocks[order[i]];
        model->islands[i] = i;
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        join_along(model, axis);
    }
    return true;
}

/* Numbers the islands by their first cells, and then swaps the first of the largest with 0.
 * `sizes` is zeroed memory. */
static void number_islands(ash__model *model, uint32_t *sizes) {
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

/* ---- Depth ---- */

/* A brick that still has cells, and those of them that have no open face. */
typedef struct inner_cells {
    uint64_t cells;
    uint32_t brick;
} inner_cells;

/* Takes the surface off what is `left`, and returns how many of the listed bricks keep cells. */
static uint32_t peel(const ash__grid *grid, uint64_t *left, inner_cells *inner, uint32_t count,
                     uint32_t depth, uint32_t *depths) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            inner[i].cells &= ash__facing(grid, left, inner[i].brick, face);
        }
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const inner_cells own = inner[i];
        uint32_t room[ASH__BRICK_CELLS];
        const ash__block_list surface =
            ash__blocks_in(grid, own.brick, left[own.brick] & ~own.cells, room);

        for (uint32_t k = 0; k < surface.count; k++) {
            depths[surface.blocks[k]] = depth;
        }
        left[own.brick] = own.cells;
        inner[kept] = own;
        kept += own.cells != 0;
    }
    return kept;
}

static bool find_depths(const ash_allocator *allocator, const ash__grid *grid, uint32_t *depths) {
    uint64_t *left = ash_obtain(allocator, grid->brick_count, sizeof *left);
    inner_cells *inner = ash_obtain(allocator, grid->brick_count, sizeof *inner);
    const bool obtained = left && inner;
    uint32_t count = obtained ? grid->brick_count : 0;

    for (uint32_t i = 0; i < count; i++) {
        left[i] = grid->bricks[i].cells;
        inner[i] = (inner_cells){left[i], i};
    }
    for (uint32_t depth = 0; count > 0; depth++) {
        count = peel(grid, left, inner, count, depth, depths);
    }

    ash_release(allocator, left, grid->brick_count, sizeof *left);
    ash_release(allocator, inner, grid->brick_count, sizeof *inner);
    return obtained;
}

/* ---- Models ---- */

bool ash__model_build(const ash_allocator *allocator, const ash_vox *vox,
                      const ash__closed_faces *closed, ash__model *model, ash__grid *grid) {
    *model = (ash__model){.count = vox->block_count, .closed = closed};
    *grid = (ash__grid){0};
    model->depths = ash_obtain(allocator, model->count, sizeof *model->depths);
    if (!model->depths || !connect_cells(allocator, vox, model)) {
        return false;
    }

    number_islands(model, model->depths);
    return ash__grid_build(allocator, model->cells, model->count, grid) &&
           find_depths(allocator, grid, model->depths);
}

void ash__model_release(const ash_allocator *allocator, ash__model *model) {
    ash_release(allocator, model->cells, model->count, sizeof *model->cells);
    ash_release(allocator, model->islands, model->count, sizeof *model->islands);
    ash_release(allocator, model->depths, model->count, sizeof *model->depths);
}

ash_status ash_vox_count_islands(const ash_allocator *allocator, const ash_vox *vox,
                                 uint32_t *count, ash_error *err) {
    ash__model model = {.count = vox->block_count};
    const bool counted = model.count == 0 || connect_cells(allocator, vox, &model);

    *count = model.island_count;
    ash__model_release(allocator, &model);
    return counted ? ASH_OK : ash_no_memory(err);
}

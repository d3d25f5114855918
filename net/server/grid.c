/* grid.c: a hashed grid, with a doubly linked list of slots in each cell that has any. */
#include "net/server/grid.h"

#include <math.h>

#define FURTHEST_CELL 1e9

uint32_t ash__number_get(const ash__map *map, uint64_t key) {
    return (uint32_t)(uintptr_t)ash__map_get(map, key);
}

bool ash__number_put(const ash_allocator *allocator, ash__map *map, uint64_t key, uint32_t number) {
    const uintptr_t wide = number;
    void *value;

    memcpy((void *)&value, &wide, sizeof value);
    return ash__map_put(allocator, map, key, value);
}

/* What is no number lies far from everything. */
static int32_t cell_along(float position, float reach) {
    const double cell = floor((double)position * (double)ASH__CELLS_A_REACH / reach);
    return (int32_t)(cell > -FURTHEST_CELL ? ASH_MIN(cell, FURTHEST_CELL) : -FURTHEST_CELL);
}

ash__grid_cell ash__grid_cell_at(const float place[2], float reach) {
    return (ash__grid_cell){cell_along(place[0], reach), cell_along(place[1], reach)};
}

ash__grid_cell ash__grid_cell_on(const ash__grid_path *path, ash__grid_cell other, float reach) {
    const double side = (double)reach / (double)ASH__CELLS_A_REACH;
    const double x = (double)path->to[0] - path->from[0];
    const double y = (double)path->to[1] - path->from[1];
    const double along =
        x * ((other.x + 0.5) * side - path->from[0]) + y * ((other.y + 0.5) * side - path->from[1]);
    const double share = along > 0 ? ASH_MIN(along / (x * x + y * y), 1.0) : 0;

    const float place[2] = {(float)(path->from[0] + x * share), (float)(path->from[1] + y * share)};
    return ash__grid_cell_at(place, reach);
}

/* No cell has INT32_MAX for its y, so no key is 0. */
static uint64_t key_of(ash__grid_cell cell) {
    return (uint64_t)(uint32_t)cell.x << 32 | ((uint32_t)cell.y ^ INT32_MAX);
}

uint32_t ash__grid_first(const ash__place_grid *grid, ash__grid_cell cell) {
    return ash__number_get(&grid->firsts, key_of(cell));
}

static bool take_out(const ash_allocator *allocator, ash__place_grid *grid,
                     ash__grid_entry *entry) {
    if (entry->previous) {
        grid->entries.items[entry->previous - 1].next = entry->next;
    } else if (!entry->next) {
        ash__map_remove(&grid->firsts, key_of(entry->cell));
    } else if (!ash__number_put(allocator, &grid->firsts, key_of(entry->cell), entry->next)) {
        return false;
    }

    if (entry->next) {
        grid->entries.items[entry->next - 1].previous = entry->previous;
    }
    entry->is_listed = false;
    return true;
}

bool ash__grid_place(const ash_allocator *allocator, ash__place_grid *grid, uint32_t slot,
                     const ash__grid_cell *cell, uint32_t snapshot) {
    if (!ash_list_reserve(allocator, &grid->entries, (size_t)slot + 1)) {
        return false;
    }

    ash__grid_entry *entry = &grid->entries.items[slot];
    if (cell && entry->is_listed && ash__same_grid_cell(*cell, entry->cell)) {
        return true;
    }

    entry->moved = snapshot;
    if (entry->is_listed && !take_out(allocator, grid, entry)) {
        return false;
    }
    if (!cell) {
        return true;
    }

    const uint32_t first = ash__grid_first(grid, *cell);
    if (!ash__number_put(allocator, &grid->firsts, key_of(*cell), slot + 1)) {
        return false;
    }

    *entry = (ash__grid_entry){*cell, snapshot, first, 0, true};
    if (first) {
        grid->entries.items[first - 1].previous = slot + 1;
    }
    return true;
}

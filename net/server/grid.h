/* grid.h: the snapshot's slots by place, for interest by distance. */
#ifndef ASH_NET_SERVER_GRID_H
#define ASH_NET_SERVER_GRID_H

#include "ecs/support.h"

/* In cells, between their middles. The first holds all within reach, wherever in their cells the
 * two are. The gap to the second keeps an entity at the edge from coming and going. */
enum { ASH__CELLS_A_REACH = 8, ASH__INNER_SQUARED = 90, ASH__OUTER_SQUARED = 128, ASH__OUTER = 11 };

typedef struct ash__grid_cell {
    int32_t x;
    int32_t y;
} ash__grid_cell;

/* Holds the slots that have no place. */
#define ASH__EVERYWHERE ((ash__grid_cell){INT32_MIN, INT32_MIN})

/* Holds the slots that have a path and no place. */
#define ASH__ON_A_PATH ((ash__grid_cell){INT32_MAX, INT32_MIN})

typedef struct ash__grid_path {
    float from[2];
    float to[2];
} ash__grid_path;

typedef struct ash__grid_entry {
    ash__grid_cell cell;
    uint32_t moved;    /* The snapshot in which it came to that cell, or left the grid. */
    uint32_t next;     /* In the cell's list, plus 1. */
    uint32_t previous; /* The same. */
    bool is_listed;
} ash__grid_entry;

/* All zero is empty. Its memory is an arena's. */
typedef struct ash__place_grid {
    ASH_LIST(ash__grid_entry) entries; /* By slot. */
    ash__map firsts;                   /* By cell: its first slot, plus 1. */
} ash__place_grid;

/* A map from numbers to numbers above 0. */
uint32_t ash__number_get(const ash__map *map, uint64_t key);
bool ash__number_put(const ash_allocator *allocator, ash__map *map, uint64_t key, uint32_t number);

ash__grid_cell ash__grid_cell_at(const float place[2], float reach);

/* Returns the cell in which the path comes nearest to the middle of another. */
ash__grid_cell ash__grid_cell_on(const ash__grid_path *path, ash__grid_cell other, float reach);

/* Puts a slot in a cell, or with NULL takes it out. Returns false when out of memory. */
bool ash__grid_place(const ash_allocator *allocator, ash__place_grid *grid, uint32_t slot,
                     const ash__grid_cell *cell, uint32_t snapshot);

/* Returns the cell's first slot, plus 1. */
uint32_t ash__grid_first(const ash__place_grid *grid, ash__grid_cell cell);

static inline bool ash__same_grid_cell(ash__grid_cell first, ash__grid_cell second) {
    return first.x == second.x && first.y == second.y;
}

static inline bool ash__grid_within(ash__grid_cell first, ash__grid_cell second, int32_t squared) {
    const double x = (double)first.x - second.x;
    const double y = (double)first.y - second.y;
    return x * x + y * y <= squared;
}

#endif

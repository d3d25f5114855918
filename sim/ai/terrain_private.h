/* terrain_private.h: the terrain with its arrays looked up once, for loops that read many cells. */
#ifndef ASH_TERRAIN_PRIVATE_H
#define ASH_TERRAIN_PRIVATE_H

#include "sim/ai/cell_private.h"
#include "sim/ai/terrain.h"

/* Good until the terrain is next set. */
typedef struct ash__ground {
    ash_terrain terrain;
    const uint64_t *blocked; /* A bit a cell, at y * width + x. */
    uint32_t word_count;
} ash__ground;

/* Returns false, and a ground with no cells, if the world has no terrain. A saved or patched one
 * whose parts disagree counts as none. */
bool ash__ground_of(const ash_world *world, ash__ground *ground);

/* Returns a height a cell, or NULL for flat ground. */
const uint8_t *ash__ground_heights(const ash_world *world, const ash__ground *ground);

static inline bool ash__ground_holds(const ash__ground *ground, ash_cell cell) {
    return (uint32_t)cell.x < ground->terrain.width && (uint32_t)cell.y < ground->terrain.height;
}

static inline size_t ash__ground_index(const ash__ground *ground, ash_cell cell) {
    return (size_t)cell.y * ground->terrain.width + (size_t)cell.x;
}

static inline bool ash__ground_is_open(const ash__ground *ground, ash_cell cell) {
    return ash__ground_holds(ground, cell) &&
           !ash__bit(ground->blocked, ash__ground_index(ground, cell));
}

/* True when a step to a neighbouring cell ends on an open one and cuts no corner. */
static inline bool ash__ground_can_step(const ash__ground *ground, ash_cell from, ash_cell to) {
    return ash__ground_is_open(ground, to) &&
           (from.x == to.x || from.y == to.y ||
            (ash__ground_is_open(ground, (ash_cell){from.x, to.y}) &&
             ash__ground_is_open(ground, (ash_cell){to.x, from.y})));
}

bool ash__ground_walkable(const ash__ground *ground, ash_vec3 from, ash_vec3 to);

#endif

/* model.h: how the cells of a model hang together: islands and depth. */
#ifndef ASH_MACHINES_MODEL_H
#define ASH_MACHINES_MODEL_H

#include "sim/machines/bricks_private.h"

/* The faces on which a cell does not join, a bit for each, by its `kind` or else its `colour`. */
typedef struct ash__closed_faces {
    uint8_t of_colour[256];
    uint8_t of_object[ASH_MAX_VOX_KINDS + 1];
} ash__closed_faces;

static inline bool ash__is_closed(const ash__closed_faces *closed, ash_vox_block cell,
                                  uint32_t face) {
    return (cell.kind ? closed->of_object[cell.kind] : closed->of_colour[cell.colour]) >> face & 1;
}

/* A model's cells in order of z, y and x, before they are numbered as blocks. */
typedef struct ash__model {
    ash_vox_block *cells;
    uint32_t count;
    const ash__closed_faces *closed; /* NULL if all join. */
    uint32_t *islands;               /* The largest is 0. */
    uint32_t island_count;
    uint32_t *depths; /* Steps from the surface. */
} ash__model;

/* Also builds the grid, whose blocks are the model's cells. Returns false when out of memory.
 * Release both either way. */
bool ash__model_build(const ash_allocator *allocator, const ash_vox *vox,
                      const ash__closed_faces *closed, ash__model *model, ash__grid *grid);
void ash__model_release(const ash_allocator *allocator, ash__model *model);

#endif

/* model.h: how the cells of a model hang together: islands and depth. */
#ifndef ASH_MACHINES_MODEL_H
#define ASH_MACHINES_MODEL_H

#include "sim/machines/bricks_private.h"

/* A model's cells in order of z, y and x, before they are numbered as blocks. */
typedef struct ash__model {
    ash_vox_block *cells;
    uint32_t count;
    uint32_t *islands; /* The largest is 0. */
    uint32_t island_count;
    uint32_t *depths; /* Steps from the surface. */
} ash__model;

/* Also builds the grid, whose blocks are the model's cells. Returns false when out of memory.
 * Release both either way. */
bool ash__model_build(const ash_allocator *allocator, const ash_vox *vox, ash__model *model,
                      ash__grid *grid);
void ash__model_release(const ash_allocator *allocator, ash__model *model);

#endif

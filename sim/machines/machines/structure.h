/* structure.h: how the cells of a model hang together: neighbours, islands and depth. */
#ifndef ASH_MACHINES_STRUCTURE_H
#define ASH_MACHINES_STRUCTURE_H

#include "sim/machines/machines.h"

/* Faces come in the order +x, -x, +y, -y, +z, -z. */
enum { ASH__FACES = 6 };

/* The blocks across each face. Where there is none, the block names itself, so that a search needs
 * no special case: it has always been there already. */
typedef struct ash__neighbours {
    uint32_t across[ASH__FACES];
} ash__neighbours;

/* A model's cells in order of z, y and x, before they are numbered as blocks. */
typedef struct ash__structure {
    ash_block_cell *cells;
    uint32_t count;
    ash__neighbours *neighbours;
    uint32_t *islands; /* The largest is 0. */
    uint32_t island_count;
    uint32_t *depths; /* Steps from the surface. */
} ash__structure;

/* Returns false when out of memory. Release the structure either way. */
bool ash__structure_build(const ash_allocator *allocator, const ash_vox *vox,
                          ash__structure *model);
void ash__structure_release(const ash_allocator *allocator, ash__structure *model);

#endif

/* layout.h: a decoded blueprint, with the grid that blasts, rays and searches need of it. It never
 * changes, and all the machines of a blueprint share it. */
#ifndef ASH_MACHINES_LAYOUT_H
#define ASH_MACHINES_LAYOUT_H

#include "sim/machines/bricks_private.h"
#include "sim/machines/machines.h"

typedef struct ash__layout {
    ash_blueprint blueprint;
    ash_part parts[ASH_MAX_BLOCK_KINDS];
    char kind_names[ASH_MAX_BLOCK_KINDS][ASH_MAX_NAME + 1];
    const char *core_given_as; /* The kind that the core has in the model. */
    uint32_t *anchors;
    uint32_t core_island_size;
    float reach; /* In cells, from a machine's position to past its furthest corner. */

    /* By block index. */
    ash_block_cell *cells;
    ash_block *numbers; /* The ash_block column, for spawns to copy. */
    uint32_t *places;   /* In the grid. */
    uint32_t *islands;

    ash__grid grid;
    ash__cuts *cuts; /* The faces on which kinds do not join, as in ash__structure. */
    uint64_t *anchor_mask;
    uint64_t *core_island_mask;

    size_t array_bytes; /* All but the grid's are one allocation. */
} ash__layout;

/* Returns NULL if the world holds no such blueprint. */
static inline const ash__layout *ash__layout_get(const ash_world *world, ash_asset blueprint) {
    return ash_asset_get(world, blueprint, &ash_blueprint_kind);
}

#endif

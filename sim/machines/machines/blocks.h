/* blocks.h: the living blocks of a machine or a fragment, for those that take either. */
#ifndef ASH_MACHINES_BLOCKS_H
#define ASH_MACHINES_BLOCKS_H

#include "sim/machines/machines/hull.h"

/* Reads them straight from the world, so it is good in a parallel piece. It lasts until the next
 * change that moves rows, or the next hit on a fragment. */
typedef struct ash__living {
    const ash__layout *layout;
    bool is_fragment;
    ash__spans spans; /* A fragment's. */
    ash__hull hull;   /* A machine's. */
} ash__living;

/* This and ash__blocks_of fail as ash__hull_open does. */
ash_status ash__living_open(ash_world *world, ash_entity entity, ash__living *living);

/* Returns the cells of one of the layout's bricks that may be alive. In a fragment, they are. */
static inline uint64_t ash__own_cells(const ash__living *living, uint32_t brick) {
    return living->is_fragment ? ash__spans_cells(&living->spans, brick)
                               : living->layout->grid.bricks[brick].cells;
}

/* For a block in one of those cells. */
static inline bool ash__still_stands(const ash__living *living, uint32_t block) {
    return living->is_fragment || ash__hull_alive(&living->hull, block);
}

bool ash__is_living(const ash__living *living, uint32_t block);

/* The same blocks as a mask, of a grid whose size follows the entity's own. It lasts until the
 * next loss of a block. */
typedef struct ash__blocks {
    const ash__layout *layout;
    ash_asset blueprint;
    const ash__grid *grid; /* A machine's is its layout's. A fragment's has just its blocks. */
    const uint64_t *live;
    uint64_t identity; /* Equal for two only if their grids and their origins are. */
    float block_size;
    ash_vec3 origin; /* Where the entity's position is, in grid space. */
} ash__blocks;

/* Keeps a fragment's grid in `memory`, and makes that again only when the fragment has changed.
 * It writes caches, so it is not for a parallel piece. */
ash_status ash__blocks_of(ash_world *world, ash_entity entity, const ash_allocator *allocator,
                          ash__excerpt *memory, ash__blocks *blocks);

#endif

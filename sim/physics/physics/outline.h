/* outline.h: tables for finding a grid's bricks, and for staying clear of it. They do not depend on
 * which blocks are alive, so all the bodies of one blueprint share them. */
#ifndef ASH_PHYSICS_OUTLINE_H
#define ASH_PHYSICS_OUTLINE_H

#include "sim/physics/physics/lanes.h"
#include "sim/physics/physics/source.h"

/* The brick at each place in the bounds, with x fastest, or else the count of bricks. */
typedef struct ash__brick_index {
    const uint32_t *bricks;
    uint32_t sides[3];
} ash__brick_index;

/* Takes the coordinates of a cell within the bounds. */
static ASH__HOT uint32_t ash__brick_at(const ash__brick_index *index, int32_t x, int32_t y,
                                       int32_t z) {
    const uint32_t row = (uint32_t)y / 4 + index->sides[1] * ((uint32_t)z / 4);
    return index->bricks[(uint32_t)x / 4 + index->sides[0] * row];
}

/* A bit for each cell in and around the grid, in rows along x. */
typedef struct ash__clearance {
    const uint64_t *near; /* Within one cell of a block. NULL for a box. */
    const uint64_t *far;  /* Within four. */
    v4 last;              /* The greatest coordinates. */
    uint32_t strides[3];
} ash__clearance;

static const v4 ash__clearance_margin = {{8, 5, 5, 0}};

typedef struct ash__outline {
    ash__brick_index index;
    ash__clearance clearance;
    uint64_t identity;
    bool is_built;
    uint32_t users;
    ASH_LIST(uint32_t) index_memory;
    ASH_LIST(uint64_t) map_memory;
} ash__outline;

/* One with no users is kept for the next new grid. */
typedef ASH_LIST(ash__outline *) ash__outlines;

/* Swaps `held`, which may be NULL, for the outline of the source's grid. False when out of memory.
 */
bool ash__outline_take(const ash_allocator *allocator, ash__outlines *outlines,
                       const ash__source *source, ash__outline **held);
void ash__outlines_release(const ash_allocator *allocator, ash__outlines *outlines);

/* A collider counts its cells from here. */
static inline v4 ash__lowest_cell(const ash__grid *grid) {
    return v4_make(grid->bounds.low[0], grid->bounds.low[1], grid->bounds.low[2]);
}

static inline v4 ash__brick_corner(const ash__grid *grid, uint32_t brick) {
    const uint16_t *at = grid->bricks[brick].corner;
    return v4_sub(v4_make(at[0], at[1], at[2]), ash__lowest_cell(grid));
}

#endif

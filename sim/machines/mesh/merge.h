/* merge.h: the quads and boxes of the living blocks in one chunk. */
#ifndef ASH_MESH_MERGE_H
#define ASH_MESH_MERGE_H

#include "sim/machines/machines/blocks.h"
#include "sim/machines/mesh.h"

enum { ASH__CHUNK_BRICKS = 64 };

typedef ASH_LIST(ash_quad) ash__quads;
typedef ASH_LIST(ash_box) ash__boxes;

/* A chunk, and those of its bricks that have living cells. */
typedef struct ash__region {
    const ash__blocks *blocks;
    uint32_t corner[3];
    uint32_t bricks[ASH__CHUNK_BRICKS];
    uint32_t brick_count;
} ash__region;

/* Lists the bricks of a region that has its blocks and its corner. */
void ash__region_find(ash__region *region);

/* These two append to the list, and return false when out of memory. */
bool ash__merge_quads(const ash_allocator *allocator, const ash__region *region, ash__quads *quads);
bool ash__merge_boxes(const ash_allocator *allocator, const ash__region *region, ash__boxes *boxes);

#endif

/* layout.h: a decoded blueprint, with the indices that blasts, rays and searches need of it. It
 * never changes, and all the machines of a blueprint share it. Its boxes are in grid space, where
 * cell (x, y, z) reaches from there to (x + 1, y + 1, z + 1). */
#ifndef ASH_MACHINES_LAYOUT_H
#define ASH_MACHINES_LAYOUT_H

#include "sim/machines/machines/bounds.h"
#include "sim/machines/machines/structure.h"

enum { ASH__MAX_RUN = 64 };

/* Blocks of one kind that follow each other along x, and so have consecutive indices. A run is
 * short enough for a word to hold a bit for each. */
typedef struct ash__block_run {
    ash_block_cell start;
    uint32_t first;
    uint32_t length;
    uint32_t island;
} ash__block_run;

/* A run that touches another: that one's block b is beside this one's block b - down + up. */
typedef struct ash__run_link {
    uint32_t run;
    uint8_t down;
    uint8_t up;
} ash__run_link;

typedef struct ash__layout {
    ash_blueprint blueprint;
    ash_part parts[ASH_MAX_BLOCK_KINDS];

    /* By block index. */
    ash_block_cell *cells;
    ash_block *numbers; /* The ash_block column, for spawns to copy. */
    ash__neighbours *neighbours;
    uint32_t *run_of;

    uint32_t *anchors;
    uint32_t core_island_size;
    float reach; /* In cells, from a machine's position to past its furthest corner. */

    /* In order of z, y and x, which is also their order in the tree. */
    ash__block_run *runs;
    uint32_t run_count;
    ash__bvh tree;

    /* The links of run r are those from link_starts[r] to before link_starts[r + 1]. */
    ash__run_link *links;
    uint32_t *link_starts;
    uint32_t link_count;
    uint32_t max_strips; /* The most pieces that damage can cut the runs into. */
} ash__layout;

/* Returns NULL if the world holds no such blueprint. */
static inline const ash__layout *ash__layout_get(const ash_world *world, ash_asset blueprint) {
    return ash_asset_get(world, blueprint, &ash_blueprint_kind);
}

static inline const ash__bounds *ash__layout_bounds(const ash__layout *layout) {
    return &layout->tree.nodes.items[1];
}

/* ---- runs.c ---- */

/* `order` holds the block index of each place in the model. Returns false when out of memory. */
bool ash__runs_build(const ash_allocator *allocator, const ash__structure *model,
                     const uint32_t *order, ash__layout *layout);
void ash__runs_release(const ash_allocator *allocator, ash__layout *layout);

static inline ash__bounds ash__run_bounds(const ash__block_run *run) {
    const float x = run->start.x;
    const float y = run->start.y;
    const float z = run->start.z;

    return (ash__bounds){{x, y, z}, {x + (float)run->length, y + 1, z + 1}};
}

/* The bounds of the run's block at `offset`. */
static inline ash__bounds ash__cell_bounds(const ash__block_run *run, uint32_t offset) {
    ash__bounds cell = ash__run_bounds(run);

    cell.low[0] += (float)offset;
    cell.high[0] = cell.low[0] + 1;
    return cell;
}

typedef struct ash__run_visitor {
    bool (*enters)(void *user, const ash__bounds *bounds);
    void (*visit)(void *user, const ash__block_run *run);
    void *user;
    bool from_the_top; /* Takes the nodes in reverse, for a ray that is going down. */
} ash__run_visitor;

/* Visits the runs under every node entered, in order, so each kind's blocks come ascending. */
void ash__runs_visit(const ash__layout *layout, const ash__run_visitor *visitor);

#endif

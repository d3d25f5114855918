/* blueprint_private.h: a decoded blueprint, with all that blasts and searches need of it. */
#ifndef ASH_BLUEPRINT_PRIVATE_H
#define ASH_BLUEPRINT_PRIVATE_H

#include "ecs/support.h"
#include "sim/machines/machines.h"

enum { ASH__FACES = 6, ASH__LONGEST_RUN = 64 };

/* The blocks across each face. Where there is none, the block names itself, so that a search needs
 * no special case: it has always been there already. */
typedef struct ash__neighbours {
    uint32_t across[ASH__FACES];
} ash__neighbours;

/* Blocks of one kind that follow each other along x, and so have consecutive indices. A run is
 * short enough for a word to hold a bit for each. */
typedef struct ash__run {
    ash_block_cell start;
    uint32_t first;
    uint32_t length;
    uint32_t island;
} ash__run;

/* A run that touches another: that one's block b is beside this one's block b - down + up. */
typedef struct ash__link {
    uint32_t run;
    uint8_t down;
    uint8_t up;
} ash__link;

/* A box in grid space, where cell (x, y, z) reaches from there to (x + 1, y + 1, z + 1). */
typedef struct ash__bounds {
    float low[3];
    float high[3];
} ash__bounds;

typedef struct ash__plan {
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

    /* In order of z, y and x, under a complete binary tree of bounds. Node 1 is the root, and
     * nodes from `leaf_count` on are leaves. */
    ash__run *runs;
    uint32_t run_count;
    ash__bounds *nodes;
    uint32_t leaf_count;

    /* The links of run r are those from link_starts[r] to before link_starts[r + 1]. */
    ash__link *links;
    uint32_t *link_starts;
    uint32_t link_count;
    uint32_t most_strips; /* That damage can cut the runs into. */
} ash__plan;

/* ---- structure.c ---- */

/* A model in order of z, y and x, before its blocks have their numbers. */
typedef struct ash__model {
    ash_block_cell *cells;
    uint32_t count;
    ash__neighbours *neighbours;
    uint32_t *islands; /* The largest is 0. */
    uint32_t island_count;
    uint32_t *depths; /* Steps from the surface. */
} ash__model;

struct ash_vox;

/* Gives false when out of memory. Release the model either way. */
bool ash__model_build(const ash_allocator *allocator, const struct ash_vox *vox, ash__model *model);
void ash__model_release(const ash_allocator *allocator, ash__model *model);

/* ---- runs.c ---- */

/* `order` holds the block index of each place in the model. Gives false when out of memory. */
bool ash__runs_build(const ash_allocator *allocator, const ash__model *model, const uint32_t *order,
                     ash__plan *plan);
void ash__runs_release(const ash_allocator *allocator, ash__plan *plan);

static inline ash__bounds ash__run_bounds(const ash__run *run) {
    const float x = run->start.x;
    const float y = run->start.y;
    const float z = run->start.z;

    return (ash__bounds){{x, y, z}, {x + (float)run->length, y + 1, z + 1}};
}

static inline void ash__bounds_include(ash__bounds *bounds, const ash__bounds *other) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        bounds->low[axis] = ASH_MIN(bounds->low[axis], other->low[axis]);
        bounds->high[axis] = ASH_MAX(bounds->high[axis], other->high[axis]);
    }
}

typedef struct ash__run_visitor {
    bool (*enters)(void *user, const ash__bounds *bounds);
    void (*visit)(void *user, const ash__run *run);
    void *user;
    bool from_the_top; /* Takes the nodes in reverse, for a ray that is going down. */
} ash__run_visitor;

/* Visits the runs under every node entered, in order, so each kind's blocks come ascending. */
void ash__runs_visit(const ash__plan *plan, const ash__run_visitor *visitor);

#endif

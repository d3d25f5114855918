/* hull.h: one machine's blocks as rows of tables, and sets of those blocks. */
#ifndef ASH_MACHINES_HULL_H
#define ASH_MACHINES_HULL_H

#include "sim/machines/machines/layout.h"
#include "sim/machines/machines/state.h"

/* Good until the next change that moves rows. */
typedef struct ash__hull {
    ash_world *world;
    ash__machines *self;
    const ash__layout *layout;
    ash_entity machine;
    ash_asset blueprint;
    ash_group group;
    const uint64_t *inactive[ASH_MAX_BLOCK_KINDS]; /* By part. */
    ash__live *live;                               /* NULL until ash__hull_follow. */
    const ash__cuts *cuts; /* The layout's, until a volley adds those severed. */
} ash__hull;

/* Some of a hull's blocks: for each part, ascending rows, kept from rows[part.first] on. */
typedef struct ash__selection {
    uint32_t *rows;
    uint32_t counts[ASH_MAX_BLOCK_KINDS];
} ash__selection;

/* ASH_STALE for a machine that is gone, and ASH_INVALID for one whose blocks are not all there. */
ash_status ash__hull_open(ash_world *world, ash_entity machine, ash__hull *hull);

static inline bool ash__hull_alive(const ash__hull *hull, uint32_t block) {
    const uint32_t part = hull->layout->cells[block].part;
    return !ash__bit(hull->inactive[part], block - hull->layout->parts[part].first);
}

/* Returns a bit for each of the rows from 64 * `word` on, set where it exists and is alive. */
static inline uint64_t ash__living_rows(const uint64_t *inactive, uint32_t count, uint32_t word) {
    const uint32_t left = count - 64 * word;
    return ~inactive[word] & (left < 64 ? (UINT64_C(1) << left) - 1 : UINT64_MAX);
}

uint32_t ash__count_living(const uint64_t *inactive, uint32_t count);

/* Sets the bit of each living block, in words that are all zero. */
void ash__hull_write_living(const ash__hull *hull, uint64_t *words);

/* ---- Memory ---- */

/* A volley may start another blast while it has no more wounds than this. */
static inline uint32_t ash__spare_wounds(const ash__grid *grid) {
    return ASH_MIN(grid->block_count, 2048);
}

/* Returns false when out of memory. */
bool ash__scratch_fit(ash__machines *self, const ash__grid *grid);

/* Makes room for all that a machine with this group will need, so that no hit allocates. */
ash_status ash__hull_reserve(ash__machines *self, const ash__layout *layout, ash_group group);

/* Frees the live mask of a group that is gone. */
void ash__hull_release(ash__machines *self, ash_group group);

/* ---- The live mask ---- */

/* Sets `hull->live`, up to date with the active bits, at a cost of one comparison for 64 blocks and
 * a step for each that has changed. It writes the cache, so it is not for a parallel piece. */
ash_status ash__hull_follow(ash__hull *hull);

/* Returns the cells of a brick where a block would hold: the anchors, and those by a living one. */
static inline uint64_t ash__footholds(const ash__hull *hull, uint32_t brick) {
    const ash__structure machine = {&hull->layout->grid, hull->live->mask, hull->cuts};
    return hull->layout->anchor_mask[brick] | ash__supported(&machine, brick);
}

/* Changes the mask ahead of the active bits. The caller then changes it back, or writes the bits
 * and says whether that succeeded. */
void ash__live_switch(const ash__hull *hull, uint32_t brick, uint64_t cells, bool alive);
void ash__live_written(const ash__hull *hull, bool succeeded);

/* ---- Selections ---- */

/* Blocks gathered in any order, as the scratch memory's marks from word `lowest` to `highest`. */
typedef struct ash__marking {
    uint64_t *marks;
    uint32_t lowest;
    uint32_t highest;
} ash__marking;

static inline ash__marking ash__marking_start(const ash__hull *hull) {
    return (ash__marking){hull->self->scratch.marks, UINT32_MAX, 0};
}

static inline void ash__mark(ash__marking *marking, uint32_t block) {
    marking->marks[block / 64] |= UINT64_C(1) << block % 64;
    marking->lowest = ASH_MIN(marking->lowest, block / 64);
    marking->highest = ASH_MAX(marking->highest, block / 64);
}

static inline void ash__mark_cells(ash__marking *marking, const ash__grid *grid, uint32_t brick,
                                   uint64_t cells) {
    uint32_t room[ASH__BRICK_CELLS];
    const ash__block_list list = ash__blocks_in(grid, brick, cells, room);

    for (uint32_t i = 0; i < list.count; i++) {
        ash__mark(marking, list.blocks[i]);
    }
}

/* Selects the marked blocks, and clears the marks. There is room for one selection at a time. */
void ash__select_marked(const ash__hull *hull, const ash__marking *marking,
                        ash__selection *selection);

void ash__select_all(const ash__hull *hull, ash__selection *selection);
uint32_t ash__selection_size(const ash__hull *hull, const ash__selection *selection);

/* A batch for each part, with all its rows. */
ash_iter ash__hull_iterate(const ash__hull *hull);

/* Moves such a loop on to the next table that has selected rows, and
 * narrows it to those. */
bool ash__next_selected(const ash__hull *hull, const ash__selection *selection, ash_iter *it,
                        uint32_t *part);

ash_status ash__selection_set_active(const ash__hull *hull, const ash__selection *selection,
                                     bool active);

#endif

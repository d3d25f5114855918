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
    ash_group group;
    const uint64_t *inactive[ASH_MAX_BLOCK_KINDS]; /* By part. */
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

/* The same for 1 to 64 blocks of one part, from block `first` on. */
static inline uint64_t ash__living_span(const ash__hull *hull, uint32_t part, uint32_t first,
                                        uint32_t count) {
    const uint32_t row = first - hull->layout->parts[part].first;
    const uint64_t low = hull->inactive[part][row / 64];
    const uint64_t high = hull->inactive[part][(row + count - 1) / 64];
    const uint64_t dead = low >> row % 64 | high << 1 << (63 - row % 64);

    return ~dead & UINT64_MAX >> (64 - count);
}

static inline uint64_t ash__living_in_run(const ash__hull *hull, const ash__block_run *run) {
    return ash__living_span(hull, run->start.part, run->first, run->length);
}

uint32_t ash__count_living(const uint64_t *inactive, uint32_t count);

/* Makes the scratch memory large enough to mark and select the layout's blocks. */
ash_status ash__scratch_fit(ash__machines *self, const ash__layout *layout);

/* Blocks gathered in any order, as the scratch memory's marks from word `lowest` to `highest`. */
typedef struct ash__marking {
    uint64_t *marks;
    uint32_t lowest;
    uint32_t highest;
} ash__marking;

static inline ash__marking ash__marking_start(const ash__hull *hull) {
    return (ash__marking){hull->self->scratch.marks, UINT32_MAX, 0};
}

/* Marks block `first + b` for each bit b. */
static inline void ash__mark(ash__marking *marking, uint32_t first, uint64_t bits) {
    const uint32_t word = first / 64;
    const uint64_t spilled = bits >> 1 >> (63 - first % 64);

    marking->marks[word] |= bits << first % 64;
    marking->marks[word + (spilled != 0)] |= spilled;
    marking->lowest = ASH_MIN(marking->lowest, word);
    marking->highest = ASH_MAX(marking->highest, word + (spilled != 0));
}

void ash__mark_living(const ash__hull *hull, ash__marking *marking);

/* Selects the marked blocks, and clears the marks. There is room for one selection at a time. */
void ash__select_marked(const ash__hull *hull, const ash__marking *marking,
                        ash__selection *selection);

uint32_t ash__selection_size(const ash__hull *hull, const ash__selection *selection);
bool ash__selects_core(const ash__layout *layout, const ash__selection *selection);

/* A batch for each part, with all its rows. */
ash_iter ash__hull_iterate(const ash__hull *hull);

/* Moves such a loop on to the next table that has selected rows, and
 * narrows it to those. */
bool ash__next_selected(const ash__hull *hull, const ash__selection *selection, ash_iter *it,
                        uint32_t *part);

ash_status ash__selection_set_active(const ash__hull *hull, const ash__selection *selection,
                                     bool active);

#endif

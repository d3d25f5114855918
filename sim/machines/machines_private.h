/* machines_private.h: what the files of the machines module share. */
#ifndef ASH_MACHINES_PRIVATE_H
#define ASH_MACHINES_PRIVATE_H

#include "sim/machines/blueprint_private.h"

/* ---- State that users have no business with ---- */

/* On a machine that has its blocks. A replica has groups of its own, so this is not sent. */
typedef struct ash_hull {
    ash_group group;
} ash_hull;
ASH_DECLARE(ash_hull);

/* A buffer resource, by group index: the machine that has the group, or all zero. */
typedef struct ash_pool_loan {
    ash_group group;
    ash_asset blueprint;
    ash_entity machine;
} ash_pool_loan;
ASH_DECLARE(ash_pool_loan);

/* A buffer resource: the parked groups, the longest parked first. */
typedef struct ash_pool_spare {
    ash_group group;
    ash_asset blueprint;
    bool has_served; /* False for one that was only warmed. */
} ash_pool_spare;
ASH_DECLARE(ash_pool_spare);

/* A buffer resource: the blasts raised and not yet applied. */
ASH_DECLARE(ash_blast);

/* ---- The extension ---- */

typedef struct ash__kind {
    char name[ASH_MAX_NAME + 1];
    const ash_component *tag;
    ash_descriptor descriptor;
    ash_block_health health;
    bool developer_only;
} ash__kind;

/* One of the searches that spread from a wound. */
typedef struct ash__search {
    uint32_t parent; /* The search that it has merged into, or itself. */
    uint32_t island;
    uint32_t head; /* Its queue of strips. */
    uint32_t tail;
    bool closed;   /* It has been through all that it can reach. */
    bool anchored; /* It has been through the anchor. */
} ash__search;

/* Living blocks that follow each other in one run. */
typedef struct ash__strip {
    uint64_t blocks; /* A bit for each, from the run's first. */
    uint32_t run;
    uint32_t search; /* The one that reached it first. */
    uint32_t next;   /* In that search's queue. */
} ash__strip;

typedef struct ash__range {
    uint32_t first;
    uint32_t end;
} ash__range;

typedef struct ash__island_search {
    uint32_t open_searches;
    bool anchor_enclosed; /* A closed search has the anchor. */
} ash__island_search;

/* Working memory for the largest blueprint so far. Between calls, `marks`, `strips_of_run` and
 * `islands` are all zero, so that no call pays for the size of a machine. */
typedef struct ash__scratch {
    uint32_t block_capacity;
    uint32_t strip_capacity; /* Also bounds the runs, the islands and the searches. */
    void *memory;

    uint64_t *marks; /* A bit a block. */
    uint32_t *rows;  /* For a selection. */
    uint32_t *seen;  /* Blocks, in the order that a repair finds them. */

    ash__strip *strips; /* Of the runs visited. */
    ash__range *strips_of_run;
    ash__search *searches; /* In the order started. */
    uint32_t *turns;       /* The searches that still take turns. */
    ash__island_search *islands;
} ash__scratch;

typedef struct ash__piece {
    ash_debris thrown; /* As it was on its first tick. */
    float floor;
    uint64_t tick;
} ash__piece;

/* A ring of pieces in the order thrown, whose capacity is in the settings. */
typedef struct ash__debris_ring {
    ash__piece *pieces;
    uint32_t oldest;
    uint32_t count;
} ash__debris_ring;

/* A machine or a solid, and a box in the world that holds it however it is turned. */
typedef struct ash__sighting {
    ash_entity entity;
    ash__bounds bounds;
    bool is_solid;
} ash__sighting;

/* A cache of where the targets are: see targets.c. */
typedef struct ash__survey {
    const ash_world *watched; /* NULL once a target may have moved. */
    bool nothing_moves;       /* The module's own system is running, so do not look for stamps. */
    uint32_t query_count;     /* Since the last change, until the tree is built. */

    ASH_LIST(ash__sighting) sightings;
    ASH_LIST(uint64_t) order;    /* Their numbers, in the low halves, as the leaves hold them. */
    ASH_LIST(ash__bounds) nodes; /* A complete binary tree, laid out like a plan's. */
    uint32_t leaf_count;
    ASH_LIST(uint64_t) found;
} ash__survey;

typedef enum ash__query_name {
    ASH__BLOCKS, /* The first three give whole tables, with the destroyed rows. */
    ASH__GUNS,
    ASH__WHEELS,
    ASH__BUILT_MACHINES,
    ASH__BARE_MACHINES,
    ASH__SOLIDS,
    ASH__CHANGED_MACHINES,
    ASH__CHANGED_SOLIDS,
    ASH__QUERY_COUNT
} ash__query_name;

typedef struct ash__machines {
    ash_machines_desc settings;
    ash_allocator allocator;

    /* How far the installation got, so that it can go on after a failure. */
    uint32_t listener_count;
    bool installed;

    ash_query queries[ASH__QUERY_COUNT];
    ash__kind kinds[ASH_MAX_BLOCK_KINDS];
    uint32_t kind_count;

    ash__scratch scratch;
    ASH_LIST(ash_entity) bare_machines;
    ash__survey survey;
    ash__debris_ring debris;
} ash__machines;

/* ---- machines.c, kinds.c and blueprint.c ---- */

/* Returns NULL, with an error, unless the module is installed. */
ash__machines *ash__machines_require(const ash_world *world, ash_error *err);

/* Adds the module's resources where they are missing, as they are once the world has loaded a save
 * from before its game had machines. */
ash_status ash__resources_ensure(ash_world *world, ash_error *err);

void ash__kinds_start(ash__machines *self);
const ash__kind *ash__kind_find(const ash__machines *self, const char *name, ash_error *err);

/* Checks that the world has each kind in the plan, and that its author may use it. */
ash_status ash__kinds_check(const ash__machines *self, const ash__plan *plan, bool by_developer,
                            ash_error *err);

const ash__plan *ash__plan_get(const ash_world *world, ash_asset blueprint);

/* ---- body.c: one machine's tables ---- */

/* Good until the next change that moves rows. */
typedef struct ash__body {
    ash_world *world;
    ash__machines *self;
    const ash__plan *plan;
    ash_group group;
    const uint64_t *inactive[ASH_MAX_BLOCK_KINDS]; /* By part. */
} ash__body;

/* Some of a body's blocks: for each part, ascending rows, kept from rows[part.first] on. */
typedef struct ash__selection {
    uint32_t *rows;
    uint32_t counts[ASH_MAX_BLOCK_KINDS];
} ash__selection;

#define ASH__DISTURBED "a block has left its row, its group is parked, or its blueprint has changed"

/* ASH_STALE for a machine that is gone, and ASH_INVALID for one whose blocks are not all there. */
ash_status ash__body_open(ash_world *world, ash_entity machine, ash__body *body);

static inline bool ash__body_alive(const ash__body *body, uint32_t block) {
    const uint32_t part = body->plan->cells[block].part;
    return !ash__bit(body->inactive[part], block - body->plan->parts[part].first);
}

/* Returns a bit for each of the rows from 64 * `word` on, set where it exists and is alive. */
static inline uint64_t ash__living_rows(const uint64_t *inactive, uint32_t count, uint32_t word) {
    const uint32_t left = count - 64 * word;
    return ~inactive[word] & (left < 64 ? (UINT64_C(1) << left) - 1 : UINT64_MAX);
}

/* The same for 1 to 64 blocks of one part, from block `first` on. */
static inline uint64_t ash__living_span(const ash__body *body, uint32_t part, uint32_t first,
                                        uint32_t count) {
    const uint32_t row = first - body->plan->parts[part].first;
    const uint64_t low = body->inactive[part][row / 64];
    const uint64_t high = body->inactive[part][(row + count - 1) / 64];
    const uint64_t dead = low >> row % 64 | high << 1 << (63 - row % 64);

    return ~dead & UINT64_MAX >> (64 - count);
}

uint32_t ash__count_living(const uint64_t *inactive, uint32_t count);

size_t ash__scratch_size(uint32_t blocks, uint32_t strips);

/* Makes the scratch memory large enough for the plan. Gives false when out of memory. */
bool ash__scratch_fit(ash__machines *self, const ash__plan *plan);
void ash__scratch_release(ash__machines *self);

/* Blocks gathered in any order, as the scratch memory's marks from word `lowest` to `highest`. */
typedef struct ash__marking {
    uint64_t *marks;
    uint32_t lowest;
    uint32_t highest;
} ash__marking;

static inline ash__marking ash__marking_start(const ash__body *body) {
    return (ash__marking){body->self->scratch.marks, UINT32_MAX, 0};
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

/* Fills an empty selection with the marked blocks, and clears the marks. */
void ash__select_marked(const ash__body *body, const ash__marking *marking,
                        ash__selection *selection);

uint32_t ash__selection_size(const ash__body *body, const ash__selection *selection);
bool ash__selects_core(const ash__plan *plan, const ash__selection *selection);

/* Moves `it`, a loop over the body's ASH__BLOCKS, on to the next table that has selected rows, and
 * narrows it to those. */
ash_iter ash__body_iterate(const ash__body *body);
bool ash__next_selected(const ash__body *body, const ash__selection *selection, ash_iter *it,
                        uint32_t *part);

ash_status ash__selection_set_active(const ash__body *body, const ash__selection *selection,
                                     bool active);

/* ---- targets.c and shapes.c: geometry in a target's own frame ---- */

/* A machine or a solid, and the way into its grid space. A solid is one box about its origin. */
typedef struct ash__target {
    ash_entity entity;
    const ash__plan *plan; /* NULL for a solid. */
    ash__bounds bounds;
    ash_transform transform;
    ash_vec3 origin; /* Where its position is, in grid space. */
    float scale;     /* World units a cell. */
} ash__target;

/* Gives false for an entity that is no machine with a transform and a blueprint. */
bool ash__target_of_machine(const ash_world *world, ash_entity machine, ash__target *target);

ash__bounds ash__bounds_around(ash_vec3 centre, float reach);

/* Lets the queries that follow share a tree. Only for the module's own systems. */
void ash__survey_watch(ash_world *world, ash__machines *self);
void ash__survey_release(ash__machines *self);

/* Visits the machines and then the solids that may reach into the region and that pass the filter,
 * which may be NULL. */
void ash__targets_visit(ash_world *world, ash__bounds region, const ash_hit_filter *filter,
                        void (*visit)(void *user, const ash__target *target), void *user);

ash_vec3 ash__target_to_grid(const ash__target *target, ash_vec3 point);

static inline ash_vec3 ash__block_centre(const ash__target *target, uint32_t block) {
    const ash_block_cell cell = target->plan->cells[block];
    const ash_vec3 centre = {(float)cell.x + 0.5F, (float)cell.y + 0.5F, (float)cell.z + 0.5F};
    const ash_vec3 local = ash_vec3_scale(ash_vec3_sub(centre, target->origin), target->scale);

    return ash_transform_to_world(&target->transform, local);
}

/* A sphere or a box in grid space. */
typedef struct ash__shape {
    bool is_box;
    float centre[3];
    float radius;
    ash_vec3 axes[3];
    float half_size[3];
} ash__shape;

ash__shape ash__shape_of_sphere(const ash__target *target, const ash_sphere *sphere);
ash__shape ash__shape_of_box(const ash__target *target, const ash_box *box);
bool ash__shape_touches(const ash__shape *shape, const ash__bounds *bounds);

/* True only for a sphere that is sure to touch every cell within the bounds. */
bool ash__shape_swallows(const ash__shape *shape, const ash__bounds *bounds);

typedef void ash__span_visitor(void *user, uint32_t part, uint32_t first, uint32_t count);

/* Visits the blocks that the shape touches, living or not, ascending within each part. */
void ash__shape_visit(const ash__shape *shape, const ash__plan *plan, ash__span_visitor *visit,
                      void *user);

/* ---- fall.c, wreck.c and debris.c ---- */

/* Replaces a selection of blocks just destroyed with the blocks that this cuts off. */
void ash__select_cut_off(const ash__body *body, ash__selection *selection);

/* Says whether the blocks that the machine has lost make it a wreck, whatever health it has left.
 */
bool ash__is_finished(const ash__body *body, ash_entity machine);

/* Marks the machine as a wreck, unless it is one. */
void ash__wreck(ash_world *world, ash_entity machine);

/* Drops the pieces thrown in ticks that a restore has undone. */
void ash__debris_rewind(const ash_world *world, ash__machines *self);

/* ---- Systems and listeners, whose `user` is the extension ---- */

void ash__run_build(ash_iter *it);
void ash__run_settle(ash_iter *it);
void ash__run_survey(ash_iter *it);
void ash__run_wreck(ash_iter *it);
void ash__run_finish(ash_iter *it);
void ash__run_drive(ash_iter *it);
void ash__run_blasts(ash_iter *it);
void ash__run_salvage(ash_iter *it);
void ash__hear_cores(ash_iter *it);
void ash__hear_guns(ash_iter *it);
void ash__hear_wheels(ash_iter *it);
void ash__hear_debris(ash_iter *it);

#endif

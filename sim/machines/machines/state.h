/* state.h: the private components, and the memory beside the world that all parts share. */
#ifndef ASH_MACHINES_STATE_H
#define ASH_MACHINES_STATE_H

#include "sim/machines/machines.h"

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

/* Describes the settings. */
ASH_DECLARE(ash_machines_desc);

typedef struct ash__block_kind {
    const char *name;
    const ash_component *tag;
    ash_descriptor descriptor;
    ash_block_health health;
    bool developer_only;
} ash__block_kind;

/* Working memory for the largest blueprint so far, in one allocation that `marks` starts. Whoever
 * sets a mark clears it again, so that no call pays for the size of a machine. */
typedef struct ash__hull_scratch {
    uint32_t block_capacity;
    uint32_t strip_capacity;
    size_t size;

    uint64_t *marks; /* A bit for each block. */
    void *searches;  /* ASH__SEARCH_BYTES for each strip, which connectivity.c lays out. */
    uint32_t *rows;  /* For a selection. */
    uint32_t *queue; /* Of blocks. */
} ash__hull_scratch;

enum { ASH__SEARCH_BYTES = 64 };

static inline size_t ash__scratch_size(size_t blocks, size_t strips) {
    return (blocks + 63) / 64 * sizeof(uint64_t) + ASH__SEARCH_BYTES * strips +
           2 * sizeof(uint32_t) * blocks;
}

typedef struct ash__machines {
    ash_machines_desc settings;
    ash_allocator allocator;
    bool installed; /* Every part is, so the others' memory is there too. */

    ash_query blocks; /* Whole tables, with the destroyed rows. */
    ash__hull_scratch scratch;

    ash__block_kind kinds[ASH_MAX_BLOCK_KINDS];
    char kind_names[ASH_MAX_BLOCK_KINDS][ASH_MAX_NAME + 1];
    uint32_t kind_count;
} ash__machines;

/* The parts that install.c puts together. Each keeps its systems and its caches to itself. */
extern const ash_module ash__machines_state_module;
extern const ash_module ash__pool_module;
extern const ash_module ash__broad_phase_module;
extern const ash_module ash__abilities_module;
extern const ash_module ash__damage_module;
extern const ash_module ash__debris_module;

/* Returns NULL, with an error, unless the module is installed. */
ash__machines *ash__machines_require(const ash_world *world, ash_error *err);

/* Adds the module's resources where they are missing, as they are once the world has loaded a save
 * from before its game had machines. */
ash_status ash__resources_ensure(ash_world *world, ash_error *err);

const ash__block_kind *ash__kind_find(const ash__machines *self, const char *name, ash_error *err);

/* Checks that the world has each kind in the blueprint, and that its author may use it. */
ash_status ash__kinds_check(const ash__machines *self, const ash_blueprint *blueprint,
                            bool by_developer, ash_error *err);

#endif

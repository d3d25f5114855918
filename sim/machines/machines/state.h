/* state.h: the private components, and the memory beside the world that all parts share. */
#ifndef ASH_MACHINES_STATE_H
#define ASH_MACHINES_STATE_H

#include "sim/machines/bricks_private.h"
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

/* A buffer resource, stored under the name "ash_blast": the blasts whose damage is still to come.
 */
typedef struct ash__raised_blast {
    ash_vec3 centre;
    float radius;
    uint16_t damage;
    uint32_t spared_team;
    ash_entity only;
    ash_entity source;
} ash__raised_blast;
ASH_DECLARE(ash__raised_blast);

/* The component of a request's own entity, which is despawned once applied. */
ASH_STRUCT(ash__sever_request, (ash_entity, target), (ash_entity, source), (uint32_t, block),
           (uint8_t, face));

/* A fragment's buffers: its blocks, which are sent, and the health that some of them lack. */
typedef ash__span ash__fragment_span;
ASH_DECLARE(ash__fragment_span);
ASH_STRUCT(ash__fragment_wear, (uint32_t, block), (uint16_t, damage));

static inline ash__spans ash__spans_of(const ash_world *world, ash_entity fragment,
                                       const ash__grid *grid) {
    ash__spans spans = {.grid = grid};

    spans.items = ash_buffer_get(world, fragment, ash__fragment_span, &spans.count);
    return spans;
}

/* Returns NULL for a machine, whatever else that has. */
static inline const ash_fragment *ash__fragment_of(const ash_world *world, ash_entity entity) {
    const ash_fragment *fragment = ash_get(world, entity, ash_fragment);
    return fragment && !ash_has(world, entity, ash_machine) ? fragment : NULL;
}

/* A solid with no health left is in nobody's way, like a destroyed block. */
static inline bool ash__is_destroyed(const ash_world *world, ash_entity solid) {
    const ash_health *health = ash_get(world, solid, ash_health);
    return health && health->current <= 0;
}

enum { ASH__MAX_FRAGMENT_VALUES = 16 };

/* Describes the settings. */
ASH_DECLARE(ash_machines_desc);

typedef struct ash__block_kind {
    const char *name;
    const ash_component *tag;
    ash_descriptor descriptor;
    ash_block_health health;
    bool developer_only;
    bool is_wheel;
    uint8_t mass;  /* 0 means 1. */
    uint8_t joins; /* 0 means all. */
} ash__block_kind;

/* How many of a machine's blocks are alive. */
typedef struct ash__tally {
    uint32_t blocks;
    uint32_t with_core; /* In the core's island. */
    bool core;
} ash__tally;

/* A machine's living blocks, as a mask of its grid. It is a cache: whatever has happened to the
 * active bits, ash__hull_follow brings it up to date from the copy of them that it keeps. */
typedef struct ash__live {
    ash_entity machine;
    ash_asset blueprint;
    ash__tally tally;
    uint64_t *mask; /* It starts an allocation of `words`, and the copy follows it. */
    size_t words;
} ash__live;

/* What one blast did to the living cells of one brick. */
typedef struct ash__wound {
    uint64_t touched;
    uint64_t destroyed;
    uint32_t brick;
} ash__wound;

/* Working memory for the largest blueprint so far, in one allocation that `marks` starts. Whoever
 * sets a mark, a mask or wear clears it again, so that no call pays for the size of a machine. */
typedef struct ash__hull_scratch {
    uint32_t block_capacity;
    uint32_t brick_capacity;
    size_t size;
    ash__search search;

    uint64_t *marks; /* A bit for each block. */
    uint32_t *rows;  /* For a selection, or a queue of blocks. */

    /* For a volley. A fragment that is hit borrows them. */
    ash__wound *wounds;
    uint32_t *wear; /* By block: the damage that it has taken. */
    uint64_t *lost;
    uint32_t *lost_bricks; /* Those that have any. */
    uint64_t *loose;       /* The lost cells that are not destroyed, only cut off. */
} ash__hull_scratch;

typedef struct ash__machines {
    ash_machines_desc settings;
    ash_allocator allocator;
    bool installed; /* Every part is, so the others' memory is there too. */

    /* Set by physics, to give a blast's push. */
    ash_status (*push)(ash_world *world, const ash_blast *blast);

    /* Set by physics: the component of the entities that shed fragments, and what spawns one.
     * That adds its own to the values, which have room for ASH__MAX_FRAGMENT_VALUES. `offset` is
     * the fragment's position in its parent's frame. ASH_LIMIT if the world is full. */
    const ash_component *body;
    ash_status (*launch)(ash_world *world, ash_entity parent, ash_vec3 offset, ash_value *values,
                         uint32_t count);

    ash_query blocks; /* Whole tables, with the destroyed rows. */
    ash__hull_scratch scratch;
    ASH_LIST(ash__live) live; /* By group index, up to its capacity. */
    ASH_LIST(ash__cuts) cuts; /* Of the entity in hand, if it has severed connections. */

    ash__block_kind kinds[ASH_MAX_BLOCK_KINDS];
    char kind_names[ASH_MAX_BLOCK_KINDS][ASH_MAX_NAME + 1];
    uint32_t kind_count;
    bool has_loaded; /* A blueprint, which keeps the faces that its kinds had then. */
} ash__machines;

/* The parts that install.c puts together. Each keeps its systems and its caches to itself. */
extern const ash_module ash__machines_state_module;
extern const ash_module ash__pool_module;
extern const ash_module ash__broad_phase_module;
extern const ash_module ash__abilities_module;
extern const ash_module ash__driving_module;
extern const ash_module ash__place_module;
extern const ash_module ash__damage_module;
extern const ash_module ash__fragments_module;
extern const ash_module ash__debris_module;
extern const ash_module ash__weapons_module;
extern const ash_module ash__shots_module;
extern const ash_module ash__repair_module;
extern const ash_module ash__history_module;
extern const ash_module ash__checks_module;

/* Returns NULL, with an error, unless the module is installed. */
ash__machines *ash__machines_require(const ash_world *world, ash_error *err);

/* Adds the module's resources where they are missing, as they are once the world has loaded a save
 * from before its game had machines. */
ash_status ash__resources_ensure(ash_world *world, ash_error *err);

const ash__block_kind *ash__kind_find(const ash__machines *self, const char *name, ash_error *err);

ash_status ash__faces_check(const char *kind, uint32_t faces, ash_error *err);

/* Checks that the world has each kind in the blueprint, and that its author may use it. */
ash_status ash__kinds_check(const ash__machines *self, const ash_blueprint *blueprint,
                            bool by_developer, ash_error *err);

#endif

/* spawn.h: planning a spawn, the descriptors that a plan can start from, and shapes. */
#ifndef ASH_SPAWN_H
#define ASH_SPAWN_H

#include "entity.h"

typedef struct ash__descriptor {
    ash_descriptor handle;
    ash_descriptor_desc info;
    ash__spawn_part *parts;
    ash_bytes storage;
} ash__descriptor;

typedef struct ash__shape_part {
    uint32_t size;
    const ash__column *column; /* Any, for a tag. */
    const ash__storage *storage;
    const void *fallback; /* The default, or the descriptor's value. */
    ash__type *type;
} ash__shape_part;

/* What single spawns of one kind have in common. spawn.c explains. */
typedef struct ash__shape {
    uint64_t key;
    ash__table *table;
    uint64_t bound_in; /* The spawner's `bindings`, plus one. */
    ash_group group;   /* As bound. Its index never changes. */
    bool joins_sets;   /* Some part is sparse, or has a change log. */

    bool is_regular; /* With no buffer, resource or repeat, which only a plan can handle. */
    ash_descriptor descriptor;
    uint32_t given_count; /* The parts that a spawn has values for. The descriptor's follow. */
    uint32_t given_size;
    uint32_t part_count;
    uint32_t part_capacity;
    ash__shape_part parts[];
} ash__shape;

typedef struct ash__spawner {
    ash__map shapes;
    ash__shape *last;  /* The one that was used last, which is tried first. */
    uint64_t bindings; /* Rises when what a shape is bound to may no longer hold. */

    ASH_LIST(ash__spawn_part) plan; /* The components of the spawn that was planned last. */
    uint64_t plans;                 /* Its number. */
    ash__type_list types;           /* Scratch. */
    ASH_LIST(ash_value) values;     /* The same. */
    ash_registry descriptors;       /* In the order of their handles. */
} ash__spawner;

static inline bool ash__plan_has(const ash__spawner *spawner, const ash__type *type) {
    return type->planned_in == spawner->plans;
}

/* Resolves a desc into the plan, and gives the key of its archetype. */
ash_status ash__plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                           uint64_t *key);

/* Adds one entity's value to the plan, which must have room for it. */
ash_status ash__plan_value(ash__store *store, const ash_value *value);

/* Writes a part into rows of a column. The part's row 0 is the column's row `origin`. */
void ash__write_part(const ash__spawn_part *part, ash__column *column, uint32_t origin,
                     ash__row_range rows);

/* Notes that the whole table now holds what the plan gives. */
void ash__remember_sources(ash__store *store, ash__table *table);

/* Spawns with handles from ash__reserve_entities. */
ash_status ash__spawn_reserved(ash__store *store, const ash_spawn_desc *desc,
                               const ash_entity *entities);

/* Applies an ASH__SPAWN_ONE. If that fails, it frees the handle. */
ash_status ash__spawn_queued(ash__store *store, ash__shape *shape, ash_entity entity,
                             const unsigned char *values);

/* No command may be waiting. */
void ash__free_shapes(ash__store *store);
void ash__spawner_release(ash__store *store);
void ash__descriptors_release(ash__store *store);

#endif

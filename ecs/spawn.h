/* spawn.h: planning a spawn, and the descriptors that a plan can start from. */
#ifndef ASH_SPAWN_H
#define ASH_SPAWN_H

#include "entity.h"

typedef struct ash__descriptor {
    ash_descriptor handle;
    ash_descriptor_desc info;
    ash__spawn_part *parts;
    ash_bytes storage;
} ash__descriptor;

/* The last spawn, if it only gave values for plain columns: the next is likely to be the same. */
typedef struct ash__last_spawn {
    ash__table *table; /* NULL when there is none, or it may no longer hold. */
    ash_group group;
    uint32_t value_count;
    const ash__column *columns[16];
} ash__last_spawn;

typedef struct ash__spawner {
    ash__last_spawn last;
    ASH_LIST(ash__spawn_part) plan; /* The components of the spawn that was planned last. */
    uint64_t plans;                 /* Its number. */
    ash__type_list types;           /* Scratch. */
    ash_registry descriptors;       /* In the order of their handles. */
} ash__spawner;

static inline bool ash__plan_has(const ash__spawner *spawner, const ash__type *type) {
    return type->planned_in == spawner->plans;
}

/* Resolves a desc into the plan, and gives the key of its archetype. */
ash_status ash__plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                           uint64_t *key);

/* Writes a part into rows of a column. The part's row 0 is the column's row `origin`. */
void ash__write_part(const ash__spawn_part *part, ash__column *column, uint32_t origin,
                     ash__row_range rows);

/* Notes that the whole table now holds what the plan gives. */
void ash__remember_sources(ash__store *store, ash__table *table);

/* Spawns with handles from ash__reserve_entities. */
ash_status ash__spawn_reserved(ash__store *store, const ash_spawn_desc *desc,
                               const ash_entity *entities);
void ash__spawner_release(ash__store *store);

#endif

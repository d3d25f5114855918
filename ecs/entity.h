/* entity.h: changing one entity's components, for callers that have checked the change already. */
#ifndef ASH_ENTITY_H
#define ASH_ENTITY_H

#include "table.h"

/* A guess is a change made by a predicted system in a replica that follows a server. */
typedef struct ash__guesses {
    bool guessing; /* Such a system is running. */
    ash_upstream upstream;

    /* Made by it, or by a listener, and withdrawn when that returns. */
    ash__entity_list entities;
    ASH_LIST(ash_group) groups;
} ash__guesses;

/* Whether a server sends the component to its clients. */
static inline bool ash__is_sent(const ash_component *component) {
    return (component->flags & (ASH_REPLICATED | ASH_RULE)) != 0;
}

/* Returns the upstream's handle for the entity, or null. */
ash_entity ash__original(const ash__store *store, ash_entity entity);
bool ash__is_upstreams(const ash__store *store, ash_entity entity);

/* Fails the tick if the entity has the component, and no guess may change it. */
void ash__check_guess(ash_world *world, ash_entity entity, const ash_component *component);

/* One component of a spawn. */
typedef struct ash__spawn_part {
    ash__type *type;
    const void *data;
    uint32_t count;
    bool lasting; /* `data` stays where it is and as it is, so a reset may skip by it. */
} ash__spawn_part;

/* Makes room for `total` entities to gain the part, and for the slots of `entities`. */
bool ash__reserve_part(const ash__spawn_part *part, size_t total, const ash_entity *entities,
                       uint32_t count);

/* Adds or overwrites with no such check. `count` is for a buffer. */
ash_status ash__put_component(ash__store *store, ash_entity entity, ash__type *type,
                              const void *data, uint32_t count);

/* These two need room in the change logs. */
void ash__drop_sparse(ash__type *type, uint32_t row, uint64_t needed_by);
void ash__retire_table_values(ash__table *table, uint32_t row);

/* Removes a sparse component from every entity. */
ash_status ash__clear_sparse(ash__type *type);

#endif

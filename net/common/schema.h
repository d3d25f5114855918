/* schema.h: the replicated components, input types and adapters of one end, numbered as on the
 * wire, and the hash of what they describe. */
#ifndef ASH_NET_COMMON_SCHEMA_H
#define ASH_NET_COMMON_SCHEMA_H

#include "ecs/arena.h"
#include "net/adapter.h"
#include "net/common/quantise.h"

static inline bool ash__is_replicated(const ash_component *component) {
    return (component->flags & (ASH_REPLICATED | ASH_RULE)) != 0;
}

/* A replicated component. Its index in the schema, which is sorted by name, is its type id. */
typedef struct ash__replicated_type {
    const ash_component *component;
    ash_query holders; /* Inactive and parked entities too. */
    ash_query written; /* The holders whose pages were written since this query last ran. */
    bool is_buffer;
    bool has_entities;
    bool has_assets;
    bool is_for_predictor;

    /* On a client. */
    bool is_predicted;      /* A predicted system lists it as written, or it has diverged before. */
    ash_interpolated drawn; /* All zero unless it is interpolated. */
} ash__replicated_type;

/* An event that travels. Its index in the schema is its number on the wire. */
typedef struct ash__event_type {
    const ash_component *listed; /* As the game knows it. */
    const ash_component *flat;
} ash__event_type;

typedef struct ash__schema {
    ash_world *world;

    /* Owns whatever lasts as long as the schema: the records, and a snapshot's or a replica's
     * lists. What the world keeps for the next server or client must not come from it. */
    ash__arena arena;
    const ash_allocator *allocator; /* The arena's. */

    ash_protocol protocol; /* Its inputs are flat descriptions, as the types' components are. */
    const ash_component *listed[ASH_MAX_INPUT_TYPES]; /* The inputs as the game knows them. */
    uint32_t adapter_count;
    uint32_t input_count;
    uint32_t input_size; /* Of the largest, rounded up so that an array of them stays aligned. */
    ash_query group_rows[ASH_MAX_ADAPTERS];

    ASH_LIST(ash__event_type) events;
    uint32_t event_size; /* Of the largest, rounded up in the same way. */
    bool has_moments;    /* Each input carries one. */

    /* The adapters that have those hooks, or NULL. */
    const ash_adapter *locator;
    const ash_adapter *uploader;
    bool has_predictor;

    ASH_LIST(ash__replicated_type) types;
    ASH_LIST(const ash_component *) withheld; /* By a flag or by an adapter. */
    uint32_t components_seen;
    unsigned char *scratch; /* Room for two values of any type, each of `scratch_size` bytes. */
    size_t scratch_size;
    ash_bytes manifest;
} ash__schema;

/* `schema` is all zero, and does not move.
 * Release it even if this fails. `protocol` may be NULL. */
ash_status ash__schema_init(ash__schema *schema, ash_world *world, const ash_protocol *protocol,
                            ash_error *err);
void ash__schema_release(ash__schema *schema);

/* Tells an unused entry of the list from an adapter whose author forgot its name. */
bool ash__adapter_does_anything(const ash_adapter *adapter);

/* Fails if a replicated component has been registered since, because it would never be sent. */
ash_status ash__schema_check_late(ash__schema *schema, ash_error *err);

/* These return the number on the wire, or UINT32_MAX. */
uint32_t ash__schema_find_type(const ash__schema *schema, const ash_component *component);
uint32_t ash__schema_find_input(const ash__schema *schema, const ash_component *type);
uint32_t ash__schema_find_event(const ash__schema *schema, const ash_component *type);

/* Returns the entity's elements of that type: one, or a buffer's, or none for a tag. */
const unsigned char *ash__replicated_values(const ash__schema *schema,
                                            const ash__replicated_type *info, ash_entity entity,
                                            uint32_t *count);

/* Returns the group that the entity stands for, or null, and the query for its rows. */
ash_group ash__schema_group(const ash__schema *schema, ash_entity entity, ash_query *rows);

typedef struct ash__listener_key {
    const ash_component *component;
    void (*run)(ash_iter *it);
    ash_change on;
} ash__listener_key;

/* The listeners that one end has added to a world. A listener cannot be removed, so this lives as
 * long as the world, and is the `user` of each. */
typedef struct ash__listeners {
    const char *name;
    ASH_LIST(ash__listener_key) list;
} ash__listeners;

/* Adds a listener, unless an earlier server or client of the world has. */
ash_status ash__listen_once(ash__listeners *added, const ash__schema *schema, ash_change on,
                            const ash_component *component, void (*run)(ash_iter *it),
                            ash_error *err);

/* Adds to `hash` the entity's active bit, and those of its group. */
uint64_t ash__activity_hash(const ash__schema *schema, ash_entity entity, uint64_t hash);

/* Hashes each entity to which `ids` gives an id. The order of the entities does not matter. */
uint64_t ash__schema_hash(const ash__schema *schema, ash__entity_map ids);

#endif

/* schema_private.h: what both ends must agree on, and the forms in which its values travel. */
#ifndef ASH_NET_SCHEMA_PRIVATE_H
#define ASH_NET_SCHEMA_PRIVATE_H

#include "net/adapter.h"
#include "net/bits_private.h"

/* ---- Images: a value laid out as in the world, but as the other end will have it ----
 *
 * Padding, groups and what follows a text's NUL are zero, there is one NaN, floats are on their
 * quantum, and entities are the server's. So equal images have equal bytes. */

/* Translates the bits of an entity handle between a world and the wire. 0 means none. */
typedef struct ash__translator {
    uint64_t (*translate)(const void *user, uint64_t bits); /* NULL leaves them as they are. */
    const void *user;
} ash__translator;

/* `exact` leaves floats off their quantum. The padding of `image` is left alone. */
void ash__image_pack(const ash_component *type, const void *value, bool exact,
                     ash__translator entities, unsigned char *image);

/* Leaves the padding and the groups of `value` alone. */
void ash__image_unpack(const ash_component *type, const unsigned char *image,
                       ash__translator entities, void *value);

/* Code one field of an image. */
void ash__field_put(ash_bit_writer *writer, const ash_field *field, bool exact,
                    const unsigned char *image);
void ash__field_take(ash_bit_reader *reader, const ash_field *field, bool exact,
                     unsigned char *image);

bool ash__has_field_of(const ash_component *type, ash_field_type field_type);
bool ash__is_finite(const ash_component *type, const void *value);

/* ---- The schema ---- */

static inline bool ash__travels(const ash_component *component) {
    return (component->flags & (ASH_REPLICATED | ASH_RULE)) != 0;
}

/* A replicated component. Its place in the schema, which is by name, is its number on the wire. */
typedef struct ash__kind {
    const ash_component *component;
    ash_query holders; /* Inactive and parked ones too. */
    bool is_buffer;
    bool names_entities;
    bool names_assets;
} ash__kind;

typedef struct ash__schema {
    ash_world *world;
    const ash_allocator *allocator;
    ash_protocol protocol; /* Its inputs are flat descriptions, as the kinds' components are. */
    const ash_component *listed[ASH_MAX_INPUT_TYPES]; /* The inputs as the game knows them. */
    uint32_t adapter_count;
    uint32_t input_count;
    uint32_t input_size; /* Of the largest, rounded up so that an array of them stays aligned. */
    ash_query group_rows[ASH_MAX_ADAPTERS];

    ASH_LIST(ash__kind) kinds;
    ASH_LIST(const ash_component *) withheld; /* By a flag or by an adapter. */
    uint32_t components_seen;
    unsigned char *scratch; /* Room for an image of any kind. */
    size_t scratch_size;
    ash_bytes manifest;
} ash__schema;

/* `schema` is all zero. Release it even if this fails. `protocol` may be NULL. */
ash_status ash__schema_init(ash__schema *schema, ash_world *world, const ash_protocol *protocol,
                            ash_error *err);
void ash__schema_release(ash__schema *schema);

/* Fails if a replicated component has been registered since, which would silently not travel. */
ash_status ash__schema_check_late(ash__schema *schema, ash_error *err);

/* Return the number on the wire, or UINT32_MAX. */
uint32_t ash__schema_find_kind(const ash__schema *schema, const ash_component *component);
uint32_t ash__schema_find_input(const ash__schema *schema, const ash_component *type);

/* Returns the entity's elements of that kind: one, or a buffer's, or none for a tag. */
const unsigned char *ash__kind_values(const ash__schema *schema, const ash__kind *kind,
                                      ash_entity entity, uint32_t *count);

/* Returns the group that the entity stands for, or null, and the query for its rows. */
ash_group ash__schema_group(const ash__schema *schema, ash_entity entity, ash_query *rows);

/* Add to `hash` the images of one kind; or the entity's active bit, and its group's. */
uint64_t ash__kind_hash(const ash__schema *schema, const ash__kind *kind, ash_entity entity,
                        bool exact, ash__translator ids, uint64_t hash);
uint64_t ash__activity_hash(const ash__schema *schema, ash_entity entity, uint64_t hash);

/* Hashes, in no order, each entity that `ids` gives an id. */
uint64_t ash__schema_hash(const ash__schema *schema, ash__translator ids);

/* The manifest lists what must agree, as pairs of NUL-ended texts: a subject and its detail. */
void ash__manifest_write(ash__schema *schema);

/* Names the first way in which a client's manifest differs. */
ash_status ash__manifest_compare(const ash_bytes *ours, const unsigned char *theirs, size_t size,
                                 ash_error *err);

#endif

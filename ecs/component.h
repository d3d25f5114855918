/* component.h: a component as one world knows it, with the storage that is not a table's: its
 * sparse set, the heap of its buffers, and its change log. */
#ifndef ASH_COMPONENT_H
#define ASH_COMPONENT_H

#include "field.h"

typedef struct ash__archetype ash__archetype;
typedef struct ash__query ash__query;
typedef ASH_LIST(ash__type *) ash__type_list;

/* The elements of every buffer of one component. Where they lie is not state, but it is rolled
 * back with the spans that point here. */
typedef struct ash__buffer_heap {
    ash__storage elements;
    ash__storage free_blocks; /* A row for each power of two: the first free block's offset + 1. */
    ash__column columns[2];
} ash__buffer_heap;

/* The cell of a buffer component: where in the heap its elements lie. */
typedef struct ash__buffer_span {
    uint32_t offset;
    uint32_t count;
    uint32_t capacity; /* A power of two, or 0. */
} ash__buffer_span;

/* In a local component's change log: the newest checkpoint that would bring the entity back. */
enum { ASH__NEEDED_BY_COLUMN = 2 };

/* What the listeners of one component have yet to hear. */
typedef struct ash__change_log {
    ash__set added;
    ash__storage removed;
    ash__column columns[3];
    uint32_t promised; /* Rows reserved for the removals that are being prepared. */
    bool presented;    /* A presentation listener hears of it, so a restore must tell them too. */

    /* For a local component: so many removed rows wait at least for that checkpoint to go. */
    uint32_t waiting_count;
    uint64_t waiting_for;
} ash__change_log;

/* A registered component. It lasts as long as its world. */
struct ash__type {
    /* By table id, up to the capacity: its column there, the entities' for a tag, or NULL. */
    ASH_LIST(ash__column *) columns;

    uint32_t id;
    uint32_t size;
    bool in_column; /* Its values can be handed out, from a table's column. */
    bool in_set;    /* The same, from its sparse set. */
    bool sparse;
    bool buffer;
    bool transient;
    bool guarded;     /* A resource or ash_family, which not every call may change. */
    bool simple;      /* Not that, a buffer or local: to overwrite it is to copy a value. */
    bool packed;      /* Its bytes are its state: no padding, text or floats. */
    bool only_floats; /* Nothing but ASH_F32, with no padding. */
    bool has_assets;
    uint32_t packed_size;

    /* Its place in the plan of the spawn that is numbered `planned_in`. */
    uint32_t plan_index;
    uint64_t planned_in;

    uint64_t name_hash;
    ash__change_log *log;   /* NULL while nothing listens. */
    ash__buffer_heap *heap; /* NULL but for a buffer. */
    const ash_component *component;
    const ash_component *flat; /* `component` itself, unless that nests structs. */
    void *initial;
    ash__set set; /* Unused but for a sparse component. */

    ASH_LIST(ash__archetype *) archetypes; /* Those that have it. */
    ASH_LIST(ash__query *) queries;        /* Those that new archetypes find through it. */
};

/* Returns NULL if the table lacks the component, as every table does a sparse one. */
static ASH__HOT ash__column *ash__column_in(const ash__type *type, uint32_t table_id) {
    return table_id < type->columns.capacity ? type->columns.items[table_id] : NULL;
}

enum { ASH__TYPE_CACHE_BITS = 10 };

static ASH__HOT uint32_t ash__type_cache_slot(const ash_component *component) {
    return (uint32_t)(uintptr_t)component * UINT32_C(0x9e3779b1) >> (32 - ASH__TYPE_CACHE_BITS);
}

/* The world's components. */
typedef struct ash__types {
    ash__map by_address; /* One type may have several descriptions, as from two shared libraries. */
    ash_registry by_name;

    ash__type_list all;    /* By id. */
    ash__type_list sparse; /* Resources aside. */
    ash__type_list transient;
    ash__type_list logged; /* Those that have a change log. */
    bool logs_table_types;
    bool has_old_names;
    ash__type *family;
    ash__type *disabled;

    /* In front of `by_address`: the type registered last of those that share a slot. */
    ash__type *cache[1 << ASH__TYPE_CACHE_BITS];
} ash__types;

/* ash_register for a call that has no `err`: a faulty description is reported as a mistake. */
ash_status ash__register_in_use(ash__store *store, const ash_component *component);
void ash__types_release(ash__store *store);

ash__type *ash__type_named(const ash__store *store, const char *name);

/* By its name or its old name. No two types share either. */
ash__type *ash__type_saved_as(const ash__store *store, const char *name);

ash__column ash__column_of_type(ash__type *type);

/* By name. It takes pointers to type pointers. */
int ash__compare_types(const void *first, const void *second);

/* Whether a caller may add, write or remove the component there, by the rules for resources and
 * ash_family. */
ash_status ash__check_change(const ash__store *store, ash_entity entity, const ash_component *what);

/* The same for a set, which also names the slips that would lose its value. */
ash_status ash__check_set(const ash__store *store, ash_entity entity, const ash_component *what);

/* Calls `visit` with each run of the type's values that is state, in an order that a restore
 * keeps. */
typedef void ash__value_visitor(void *user, const ash__type *type, void *values, size_t count);
void ash__visit_values(const ash__type *type, ash__value_visitor *visit, void *user);

/* ---- Heaps ---- */

static inline void *ash__span_elements(const ash__type *type, const ash__buffer_span *span) {
    return span->count ? ash__cell(type->heap->columns, span->offset) : NULL;
}

/* The elements of heap that a buffer of this length takes. */
uint32_t ash__span_capacity(uint32_t length);
bool ash__reserve_elements(ash__buffer_heap *heap, uint64_t extra_elements);

/* Returns a span of these elements, or one for the caller to fill if NULL. Room is reserved. */
ash__buffer_span ash__span_make(ash__type *type, const void *elements, uint32_t count);
void ash__span_release(ash__type *type, const ash__buffer_span *span);

/* ---- Change logs ---- */

/* Starts the log if there is none. It is hashed and saved once it `is_state`. */
bool ash__log_open(ash__store *store, ash__type *type, bool is_state);

/* Reserves `count` more removals, on top of those promised since `promised` was zeroed. */
bool ash__log_promise(ash__change_log *log, uint32_t count);
void ash__log_removal(ash__type *type, ash_entity entity, const void *value, uint64_t needed_by);

#endif

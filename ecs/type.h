/* type.h: a component as one world knows it, with the storage that is not a table's. */
#ifndef ASH_TYPE_H
#define ASH_TYPE_H

#include "sheet.h"

typedef struct ash__store ash__store;
typedef struct ash__archetype ash__archetype;
typedef struct ash__query ash__query;

static inline uint32_t ash__index_of(ash_entity entity) {
    return (uint32_t)entity.bits;
}

/* ---- set.c ---- */

enum { ASH__SET_PAGE = 4096, ASH__VALUE_COLUMN = 1 };
#define ASH__ABSENT UINT32_MAX

/* Entities in column 0 and their values, if any, in column 1. `slots` leads from an entity's index
 * to its row. A slot may be stale, so only one that leads back to the entity counts. */
typedef struct ash__set {
    ash__sheet sheet;
    ASH_LIST(uint32_t *) slots;
    ash__column columns[2];
    uint32_t erasures; /* Counts the members that left, of which no other trace stays. */
} ash__set;

static inline ash_entity *ash__entities(const ash__sheet *sheet) {
    return (ash_entity *)(void *)sheet->columns->data;
}

static inline ash_entity *ash__set_members(const ash__set *set) {
    return (ash_entity *)(void *)set->columns[0].data;
}

static ASH__HOT uint32_t *ash__set_slot(const ash__set *set, ash_entity entity) {
    const uint32_t page = ash__index_of(entity) / ASH__SET_PAGE;
    const bool has_page = page < set->slots.capacity && set->slots.items[page];
    return has_page ? &set->slots.items[page][ash__index_of(entity) % ASH__SET_PAGE] : NULL;
}

static ASH__HOT uint32_t ash__set_find(const ash__set *set, ash_entity entity) {
    const uint32_t *slot = ash__set_slot(set, entity);
    const ash_entity *members = ash__set_members(set);
    const bool found = slot && *slot < set->sheet.count && members[*slot].bits == entity.bits;
    return found ? *slot : ASH__ABSENT;
}

/* Whether the entity is no member, and there is room for it already. */
static ASH__HOT bool ash__set_can_take(const ash__set *set, ash_entity entity) {
    return ash__set_slot(set, entity) && set->sheet.count < set->sheet.live.rows &&
           ash__set_find(set, entity) == ASH__ABSENT;
}

/* `values` is NULL for a set of tags. */
void ash__set_init(ash__set *set, ash__book *book, const ash__column *values);
void ash__set_release(ash__set *set);

/* Makes room for `extra` more members, and for these entities' slots. */
bool ash__set_reserve(ash__set *set, size_t extra, const ash_entity *entities, uint32_t count);

static ASH__HOT void ash__set_point(ash__set *set, ash_entity entity, uint32_t row) {
    const uint32_t index = ash__index_of(entity);
    set->slots.items[index / ASH__SET_PAGE][index % ASH__SET_PAGE] = row;
}

/* Returns the new member's row, whose value the caller writes. The room is reserved. */
static ASH__HOT uint32_t ash__set_insert(ash__set *set, ash_entity entity) {
    const uint32_t row = set->sheet.count++;
    ash__set_members(set)[row] = entity;
    ash__set_point(set, entity, row);
    ash__stamp(&set->sheet, set->columns, row);
    return row;
}

static ASH__HOT void ash__set_erase(ash__set *set, uint32_t row) {
    const uint32_t last = --set->sheet.count;
    set->erasures++;
    ash__stamp(&set->sheet, set->columns, last);
    if (row == last) {
        return;
    }

    ash_entity *entities = ash__set_members(set);
    entities[row] = entities[last];
    ash__set_point(set, entities[row], row);
    ash__stamp(&set->sheet, set->columns, row);

    if (set->sheet.column_count > ASH__VALUE_COLUMN) {
        const ash__column *values = &set->columns[ASH__VALUE_COLUMN];
        ash__copy_cell(ash__cell(values, row), ash__cell(values, last), values->size);
    }
}

/* Points the slots at rows that were written behind the set's back. */
void ash__set_reindex(ash__set *set, ash__run rows);

/* ---- reflect.c and component.c ---- */

enum {
    ASH__SPARSE_FLAGS = ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_RESOURCE | ASH_RULE,
    ASH__RESOURCE_FLAGS = ASH_RESOURCE | ASH_RULE
};

/* The elements of every buffer of one component. Where they lie is not state, but it is rolled
 * back with the spans that point here. */
typedef struct ash__heap {
    ash__sheet elements;
    ash__sheet free_blocks; /* A row for each power of two: the first free block's offset + 1. */
    ash__column columns[2];
} ash__heap;

/* What the listeners of one component have yet to hear. */
typedef struct ash__journal {
    ash__set added;
    ash__sheet removed;
    ash__column columns[3];
    uint32_t promised; /* Rows reserved for the removals that are being prepared. */
    bool pictured;     /* A presentation listener hears of it, so a restore must tell them too. */

    /* For a local component: so many removed rows wait at least for that checkpoint to go. */
    uint32_t waiting_count;
    uint64_t waiting_for;
} ash__journal;

struct ash__type {
    uint32_t id;
    uint32_t size;
    bool sparse;
    bool buffer;
    bool guarded;     /* A resource or ash_family, which not every call may change. */
    bool packed;      /* Its bytes are its state: no padding, text or floats. */
    bool only_floats; /* Nothing but ASH_F32, with no padding. */
    bool has_assets;
    uint32_t packed_size;

    /* Its place in the plan of the spawn that is numbered `planned_in`. */
    uint32_t plan_index;
    uint64_t planned_in;

    uint64_t name_hash;
    ash__journal *journal; /* NULL while nothing listens. */
    ash__heap *heap;       /* NULL but for a buffer. */
    const ash_component *component;
    const ash_component *flat; /* `component` itself, unless that nests structs. */
    void *initial;
    ash__set set; /* Unused but for a sparse component. */

    ASH_LIST(ash__archetype *) archetypes; /* Those that have it. */
    ASH_LIST(ash__query *) queries;        /* Those that new archetypes find through it. */
};

ash_status ash__check_component(const ash_component *component, ash_error *err);

/* Refuses a flat description that leaves out a member, if its `mark_members` can tell. */
ash_status ash__check_members(const ash_allocator *allocator, const ash_component *flat,
                              ash_error *err);

/* The bytes of a flat description that come before the field of that index and are in no field.
 * An index of `field_count` gives those at the end. */
static inline ash__run ash__gap_before(const ash_component *flat, uint32_t index) {
    const ash_field *previous = index > 0 ? &flat->fields[index - 1] : NULL;
    return (ash__run){previous ? previous->offset + previous->size : 0,
                      index < flat->field_count ? flat->fields[index].offset : flat->size};
}

bool ash__same_layout(const ash_component *first, const ash_component *second);
ash__type *ash__type_named(const ash__store *store, const char *name);
ash__column ash__column_of_type(ash__type *type);

/* By name. It takes pointers to type pointers. */
int ash__compare_types(const void *first, const void *second);
void ash__types_release(ash__store *store);

/* Calls `visit` with each run of the type's values that is state, in an order that a restore keeps.
 */
typedef void ash__value_visitor(void *user, const ash__type *type, void *values, size_t count);
void ash__visit_values(const ash__type *type, ash__value_visitor *visit, void *user);

/* ---- flatten.c ---- */

/* Gives `component` itself if it nests nothing, or on failure. */
ash_status ash__flatten(const ash_allocator *allocator, const ash_component *component,
                        const ash_component **flat, ash_error *err);
void ash__flat_release(const ash_allocator *allocator, const ash_component *component,
                       const ash_component *flat);

/* ---- value.c: values as reflection sees them ---- */

/* Writes the fields one after another, packed_size bytes a value, with no padding, nothing after a
 * NUL, and one kind of NaN. Equal state gives equal bytes. */
void ash__pack_values(const ash__type *type, const void *values, size_t count,
                      unsigned char *packed);

/* The hash of the packed values. It needs no memory, however large they are. */
uint64_t ash__hash_values(uint64_t seed, const ash__type *type, const void *values, size_t count);

/* Calls `visit` with the offset of each handle of one field type, in `count` values that begin at
 * the offset `start`. */
void ash__visit_handles(const ash_component *component, ash_field_type type, size_t count,
                        size_t start, void (*visit)(void *user, size_t offset), void *user);

/* Makes bytes from outside a valid value of the field: a bool holds only 0 or 1. */
void ash__sanitize_field(const ash_field *field, unsigned char *bytes);

/* Reads an integer or a handle. A signed one is extended to 64 bits. */
uint64_t ash__load_integer(ash_field_type type, const void *bytes);

/* The bytes that an input or an event takes among others, so that the next is aligned too. */
static inline size_t ash__value_room(const ash_component *type) {
    return ((size_t)type->size / ASH__CACHE_LINE + 1) * ASH__CACHE_LINE;
}

/* ---- buffer.c ---- */

typedef struct ash__span {
    uint32_t offset;
    uint32_t count;
    uint32_t capacity; /* A power of two, or 0. */
} ash__span;

static inline void *ash__span_elements(const ash__type *type, const ash__span *span) {
    return span->count ? ash__cell(type->heap->columns, span->offset) : NULL;
}

bool ash__heap_create(ash__type *type, ash__book *book);
void ash__heap_destroy(ash__type *type, const ash_allocator *allocator);

/* The elements of heap that a buffer of this length takes. */
uint32_t ash__span_capacity(uint32_t length);
bool ash__heap_reserve(ash__heap *heap, uint64_t extra_elements);

/* Returns a span of these elements, or one for the caller to fill if NULL. Room is reserved. */
ash__span ash__span_make(ash__type *type, const void *elements, uint32_t count);
void ash__span_release(ash__type *type, const ash__span *span);

/* ---- journal.c ---- */

/* In a local component's journal: the newest checkpoint that would bring the entity back. */
enum { ASH__NEEDED_BY_COLUMN = 2 };

/* Starts the journal if there is none. It is hashed and saved once it `is_state`. */
bool ash__journal_open(ash__store *store, ash__type *type, bool is_state);
void ash__journal_destroy(ash__type *type, const ash_allocator *allocator);

/* Reserves `count` more removals, on top of those promised since `promised` was zeroed. */
bool ash__journal_promise(ash__journal *journal, uint32_t count);
void ash__journal_removal(ash__type *type, ash_entity entity, const void *value,
                          uint64_t needed_by);

#endif

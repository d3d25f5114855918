/* table.h: archetypes, the tables that hold their entities, and the queries that list them. */
#ifndef ASH_TABLE_H
#define ASH_TABLE_H

#include "type.h"

enum {
    ASH__ENTITY_COLUMN = 0,
    ASH__INACTIVE_COLUMN = 1, /* Set where inactive, so that a new row needs no bit written. */
    ASH__TOLD_COLUMN = 2,     /* The same, as listeners last heard it. */
    ASH__FIRST_COMPONENT_COLUMN = 3
};

/* In `column_of`. Neither is the number of a component's column. */
enum { ASH__LACKS = 0, ASH__HAS_TAG = 1 };

enum { ASH__LIKELY_COLUMNS = 128 };

typedef struct ash__table ash__table;
typedef ASH_LIST(ash__table *) ash__table_list;

/* A set of table components. Its key is the sum of their name hashes, so the key of a neighbour
 * is one addition away and there is no graph of edges to keep. */
struct ash__archetype {
    uint64_t key;
    ash__type **types; /* By name. */
    uint32_t type_count;
    uint32_t column_count;
    uint16_t *column_of; /* By type id. */
    uint32_t id_limit;
    bool has_buffers;

    ash__table_list tables;
    ASH_LIST(ash__query *) queries;
};

typedef enum ash__listing { ASH__EMPTY, ASH__PARKED, ASH__AWAKE } ash__listing;

struct ash__table {
    ash__sheet sheet;

    /* From a hash of a component's address to the offset of its likely column: the short cut that
     * saves finding its type first. */
    uint16_t likely_columns[ASH__LIKELY_COLUMNS];

    /* Copied from the archetype, to save a step. */
    const uint16_t *column_of;
    uint32_t id_limit;

    ash__table *neighbour; /* Where a row last went from here, or this table. */

    uint32_t id;
    uint32_t group; /* Its index. */
    uint32_t inactive_count;
    ash__archetype *archetype;

    /* The rows whose bits may differ from what was told. None when `end` is 0. */
    ash__run untold;
    ash__table *next_untold;

    /* A cache of the active rows. It is not rebuilt while a loop may hold it. */
    bool active_rows_valid;
    ASH_LIST(uint32_t) active_rows;
    uint64_t active_rows_lent_in;

    /* Queries learn lazily that a table was filled, emptied, parked or woken. */
    ash__listing listing;
    bool unsettled;
    ash__table *next_unsettled;
    uint64_t woken_at;

    uint32_t place_in_archetype;
    ash__column columns[]; /* And an empty one after the last. */
};

static inline uint32_t ash__column_number(const ash__table *table, const ash__type *type) {
    return type->id < table->id_limit ? table->column_of[type->id] : ASH__LACKS;
}

static ASH__HOT size_t ash__likely_slot(const ash_component *component) {
    return (uintptr_t)component / 16 % ASH__LIKELY_COLUMNS;
}

/* The component's column if `component` of the result says so. Otherwise go by its type. */
static ASH__HOT ash__column *ash__likely_column(ash__table *table, const ash_component *component) {
    return (void *)((char *)table->columns + table->likely_columns[ash__likely_slot(component)]);
}

static inline ash_entity *ash__table_entities(const ash__table *table) {
    return (ash_entity *)(void *)table->columns[ASH__ENTITY_COLUMN].data;
}

static inline uint64_t *ash__bits_of(const ash__table *table, uint32_t column) {
    return (uint64_t *)(void *)table->columns[column].data;
}

/* Name hashes are even, so this is odd, and never the empty key of a map. */
static inline uint64_t ash__table_key(uint64_t archetype_key, uint32_t group) {
    return archetype_key + (uint64_t)group * UINT64_C(0xd1342543de82ef96) + 1;
}

/* ---- archetype.c ---- */

/* Finds or makes the archetype of the table components in `types`, which it may reorder. */
ash__archetype *ash__archetype_for(ash__store *store, ash__type **types, uint32_t count);

/* The archetype with one component more, or one less. */
ash__archetype *ash__archetype_toggled(ash__store *store, const ash__archetype *from,
                                       ash__type *type);
void ash__archetypes_release(ash__store *store);

/* ---- table.c ---- */

/* A null archetype stands for one that could not be made. */
ash_status ash__table_for(ash__store *store, ash__archetype *archetype, uint32_t group,
                          ash__table **table);

/* The table is empty and settled, unless the whole world is going. */
void ash__table_destroy(ash__store *store, ash__table *table);

/* The order of visits: by group, then by component names. It takes pointers to table pointers. */
int ash__compare_tables(const void *first, const void *second);

/* How many tables of an ordered list come before this one. */
uint32_t ash__table_list_rank(const ash__table_list *list, ash__table *table);

/* Into an ordered list that has room. */
void ash__table_list_insert(ash__table_list *list, ash__table *table);

void ash__table_unsettle(ash__store *store, ash__table *table);

/* ---- row.c ---- */

/* Counts in rows that the caller reserved and wrote. */
void ash__rows_added(ash__store *store, ash__table *table, uint32_t count);

/* Fills the gap with the last row. */
void ash__row_remove(ash__store *store, ash__table *table, uint32_t row);

/* Moves a row to the end of `to`, which has room, with the columns that both have. */
void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to);

/* ---- active.c ---- */

void ash__mark_untold(ash__store *store, ash__table *table, uint32_t first, uint32_t end);

/* Works out the counts and lists that follow from bits written behind the table's back. */
void ash__bits_replaced(ash__store *store, ash__table *table);

/* Writes the rows of a run, or just its active ones, and returns how many. */
uint32_t ash__list_rows(const ash__table *table, ash__run run, bool inactive_too, uint32_t *rows);

/* ---- query.c ---- */

typedef struct ash__term {
    const ash_component *component; /* As the caller named it. */
    ash__type *type;
    uint64_t flags;
    bool shared; /* A resource beside other terms: it is asked of ASH_WORLD, once for all rows. */
} ash__term;

struct ash__query {
    ash__table_list tables; /* In order, once settled. There is room for every match. */
    uint32_t term_count;
    bool filters_sparse; /* A sparse term decides row by row. */
    bool filters_changed;
    bool has_shared;
    bool include_inactive;
    bool cached;
    ash__listing least_listing;
    ash__type *driver; /* The first sparse component that it requires. */
    ash_group group;

    uint64_t seen;       /* The version at which it last ran to its end. */
    uint64_t seen_moves; /* The store's `moves` then. */
    uint32_t upsets;     /* A count of the changes after which `seen` is worth nothing. */

    ash__type *anchor; /* The type whose `queries` holds it, or NULL for the store's list. */
    uint32_t match_count;
    uint32_t settled_count;
    bool unsettled;
    ash__query *next_unsettled;

    ash__term terms[ASH_MAX_TERMS + 2]; /* One more for ash_predicted, and an empty one. */
};

/* `extra` is NULL or one more required term. A listener's query only describes: no `cache`. */
ash_status ash__query_make(ash__store *store, const ash_query_desc *desc,
                           const ash_component *extra, bool cache, ash__query **made,
                           ash_error *err);
void ash__query_free(ash__store *store, ash__query *query);

/* Whether the archetype passes the terms that are not sparse. */
bool ash__query_matches(const ash__query *query, const ash__archetype *archetype);

static inline bool ash__query_lists(const ash__query *query, const ash__table *table) {
    return table->listing >= query->least_listing && ash__query_matches(query, table->archetype);
}

/* Lists the cached queries that match a new archetype. */
bool ash__match_archetype(ash__store *store, ash__archetype *archetype);

/* Brings every query's list of tables up to date. Needs no memory. */
void ash__settle(ash__store *store);

#endif

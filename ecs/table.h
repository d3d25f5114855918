/* table.h: archetypes, and the tables that hold their entities: one table for each archetype in
 * each group. */
#ifndef ASH_TABLE_H
#define ASH_TABLE_H

#include "component.h"

enum {
    ASH__ENTITY_COLUMN = 0,
    ASH__INACTIVE_COLUMN = 1, /* Set where inactive, so that a new row needs no bit written. */
    ASH__NOTIFIED_COLUMN = 2, /* The same, as listeners last heard it. */
    ASH__FIRST_COMPONENT_COLUMN = 3
};

/* In `column_of`. Neither is the number of a component's column. */
enum { ASH__LACKS = 0, ASH__HAS_TAG = 1 };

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

/* Ordered: a query lists the tables that are at least at its own level. */
typedef enum ash__listing { ASH__EMPTY, ASH__PARKED, ASH__AWAKE } ash__listing;

struct ash__table {
    ash__storage storage;

    /* Copied from the archetype, to save a step. */
    const uint16_t *column_of;
    uint32_t id_limit;

    uint32_t id;
    uint32_t neighbour; /* The id of the table that a row last went to. It is only a hint. */
    uint32_t group;     /* Its index. */
    uint32_t inactive_count;
    ash__archetype *archetype;

    /* The rows whose bits may differ from their notified bits. None when `end` is 0. */
    ash__row_range pending;
    ash__table *next_pending;

    /* A cache of the active rows. It is not rebuilt while a loop may hold it. */
    ASH_LIST(uint32_t) active_rows;
    uint64_t active_rows_listed_at;
    uint64_t active_rows_lent_in;

    /* Queries learn lazily that a table was filled, emptied, parked or woken. */
    ash__listing listing;
    bool stale;
    ash__table *next_stale;
    uint64_t woken_at;

    uint32_t place_in_archetype;
    ash__column columns[]; /* And an empty one after the last. */
};

/* Some rows of one table, or of a list of its rows. */
typedef struct ash__table_slice {
    ash__table *table;
    ash__row_range rows;
} ash__table_slice;

typedef ASH_LIST(ash__table_slice) ash__slice_list;

/* The entity index: a record for each entity slot. index.h has the layout. */
typedef struct ash__index {
    ash__storage storage;
    ash__column column;
} ash__index;

/* The world's tables. */
typedef struct ash__tables {
    ash__table_list by_id; /* With NULL where one was freed. */
    ash__table *stale;     /* The first that queries must look at again. */
    ash__table *pending;   /* The first with active bits that listeners have yet to hear of. */

    uint64_t moves;       /* Counts the changes that a running loop would trip over. */
    uint64_t loop_epoch;  /* Rises when no loop can be running. */
    uint64_t revealed_at; /* The last version in which something was activated or woken. */
    uint32_t restores;

    uint32_t first_free; /* No lower id is free. */
    ash__map by_key;
    ash__map archetypes;
    ash__archetype world_archetype; /* Not in that map, so no query lists ASH_WORLD. */
    ash__type_list toggled;         /* Scratch. */
} ash__tables;

/* Parking or waking adds this to `moves`, so a loop can tell it from a moved row and go on. */
#define ASH__PARKING_MOVE (UINT64_C(1) << 32)

static inline uint32_t ash__column_number(const ash__table *table, const ash__type *type) {
    return type->id < table->id_limit ? table->column_of[type->id] : ASH__LACKS;
}

static inline ash_entity *ash__table_entities(const ash__table *table) {
    return (ash_entity *)(void *)table->columns[ASH__ENTITY_COLUMN].data;
}

static inline uint64_t *ash__bits_of(const ash__table *table, uint32_t column) {
    return (uint64_t *)(void *)table->columns[column].data;
}

/* The bits of one word that lie inside the run. */
static inline uint64_t ash__run_mask(ash__row_range run, uint32_t word) {
    const uint64_t from = word == run.first / 64 ? UINT64_MAX << run.first % 64 : UINT64_MAX;
    const uint64_t past = word == run.end / 64 ? UINT64_MAX << run.end % 64 : 0;
    return from & ~past;
}

/* Name hashes are even, so this is odd, and never the empty key of a map. */
static inline uint64_t ash__table_key(uint64_t archetype_key, uint32_t group) {
    return archetype_key + (uint64_t)group * UINT64_C(0xd1342543de82ef96) + 1;
}

/* These two see to the entity index as well. */
bool ash__tables_init(ash__store *store);
void ash__tables_release(ash__store *store);

/* ---- Finding and making tables ---- */

/* Finds or makes the archetype of the table components in `types`, which it may reorder. */
ash__archetype *ash__archetype_for(ash__store *store, ash__type **types, uint32_t count);

/* The archetype with one component more, or one less. */
ash__archetype *ash__archetype_toggled(ash__store *store, const ash__archetype *from,
                                       ash__type *type);

/* A null archetype stands for one that could not be made. */
ash_status ash__table_for(ash__store *store, ash__archetype *archetype, uint32_t group,
                          ash__table **table);

/* The table is empty and on no query's list, unless the whole world is going. */
void ash__table_destroy(ash__store *store, ash__table *table);

/* Has the queries look again at a table that was filled, emptied, parked or woken. */
void ash__mark_stale(ash__store *store, ash__table *table);

/* ---- Rows ---- */

/* Gives out handles that have no table yet, for a spawn that is queued. */
ash_status ash__reserve_entities(ash__store *store, uint32_t count, ash_entity *entities);

/* Counts in rows that the caller reserved and wrote. */
void ash__rows_added(ash__store *store, ash__table *table, uint32_t count);

/* Fills the gap with the last row. */
void ash__row_remove(ash__store *store, ash__table *table, uint32_t row);

/* Removes every row, and frees the handles, last first. */
void ash__table_empty(ash__store *store, ash__table *table);

/* Moves a row to the end of `to`, which has room, with the columns that both have. */
void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to);

/* ---- Active bits ---- */

void ash__mark_pending(ash__store *store, ash__table *table, uint32_t first, uint32_t end);

/* Works out the counts and lists that follow from bits written behind the table's back. */
void ash__bits_replaced(ash__store *store, ash__table *table);

/* Writes the rows of a run, or just its active ones, and returns how many. */
uint32_t ash__list_rows(const ash__table *table, ash__row_range run, bool inactive_too,
                        uint32_t *rows);

#endif

/* query.h: queries, and the order in which they visit tables. */
#ifndef ASH_QUERY_H
#define ASH_QUERY_H

#include "hierarchy.h"

typedef struct ash__term {
    const ash_component *component; /* As the caller named it. */
    ash__type *type;
    uint64_t flags;
    bool shared; /* A resource beside other terms: it is asked of ASH_WORLD, once for all rows. */
} ash__term;

struct ash__query {
    ash__table_list tables; /* In order, once refreshed. There is room for every match. */
    uint32_t handle;        /* 0 for a system's or a listener's. */

    uint32_t term_count;
    bool plain;          /* It shows the active rows of its tables, and that is all. */
    bool filters_sparse; /* A sparse term decides row by row. */
    bool filters_changed;
    bool has_shared;
    bool by_page; /* No batch is more than a page, so that an array can hold a pointer a row. */
    bool include_inactive;
    bool cached;
    ash__listing least_shown;
    ash__listing least_listing; /* Lower for a hierarchy, which is to outlast parking. */
    ash_query_order order;      /* ASH_SET_ORDER only if it has a driver. */
    ash__type *driver;          /* The sparse component whose set it follows. */
    ash_group group;

    uint64_t seen;          /* The version at which it last ran to its end. */
    uint64_t seen_moves;    /* The store's `moves` then. */
    uint32_t invalidations; /* A count of the changes after which `seen` is worth nothing. */

    ash__type *anchor; /* The type whose `queries` holds it, or NULL for the store's list. */
    uint32_t match_count;
    uint32_t fresh_count;
    bool stale;
    ash__query *next_stale; /* Or the next spare one. */

    ash__term terms[ASH_MAX_TERMS + 2]; /* One more for ash_predicted, and an empty one. */
    ash__hierarchy hierarchy;
};

/* A handle is a generation, above the number of its slot from 1. */
enum { ASH__QUERY_SLOTS = 1 << 20 };

/* The world's queries. Systems and listeners own theirs. */
typedef struct ash__queries {
    ASH_LIST(ash__query *) slots;      /* With NULL where one has run out of generations. */
    ASH_LIST(ash__query *) unanchored; /* Cached ones that require no table component. */
    ash__query *spare; /* Destroyed, and kept with its memory and its slot's next handle. */
} ash__queries;

/* Returns NULL for a handle that is null or was destroyed. */
static ASH__HOT ash__query *ash__query_of(const ash__queries *queries, ash_query handle) {
    const uint32_t slot = handle.bits % ASH__QUERY_SLOTS - 1;
    ash__query *query = slot < queries->slots.count ? queries->slots.items[slot] : NULL;
    return query && query->handle == handle.bits ? query : NULL;
}

/* `extra` is NULL or one more required term. A listener's query only describes: no `cache`. */
ash_status ash__query_make(ash__store *store, const ash_query_desc *desc,
                           const ash_component *extra, bool cache, ash__query **made,
                           ash_error *err);
void ash__query_free(ash__store *store, ash__query *query);

void ash__queries_release(ash__store *store);

/* Whether the archetype passes the terms that are not sparse. */
bool ash__query_matches(const ash__query *query, const ash__archetype *archetype);

static inline bool ash__query_lists(const ash__query *query, const ash__table *table) {
    return table->listing >= query->least_listing && ash__query_matches(query, table->archetype);
}

/* Lists the cached queries that match a new archetype. */
bool ash__match_archetype(ash__store *store, ash__archetype *archetype);

/* Brings every query's list of tables up to date. Needs no memory. */
void ash__refresh_queries(ash__store *store);

/* The order of visits: by group, then by component names. It takes pointers to table pointers. */
int ash__compare_tables(const void *first, const void *second);

/* How many tables of an ordered list come before this one. */
uint32_t ash__table_list_rank(const ash__table_list *list, ash__table *table);

/* Into an ordered list that has room. */
void ash__table_list_insert(ash__table_list *list, ash__table *table);

#endif

/* query.c: queries, and the ordered list of tables that each keeps.
 *
 * Tables are visited by group and then by component names, never in the order that they were made,
 * which differs between a peer that rolled back and one that did not. */
#include "error.h"
#include "lookup.h"

enum {
    KNOWN_TERM_FLAGS = ASH_TERM_WRITE | ASH_TERM_OPTIONAL | ASH_TERM_NONE | ASH_TERM_CHANGED,
    SORTING_COST = 16,   /* Of one table, in tables picked. */
    MOST_INSERTIONS = 64 /* Beyond this, sorting a whole list beats inserting into it. */
};

/* ---- The order of visits ---- */

int ash__compare_tables(const void *first, const void *second) {
    const ash__table *a = *(ash__table *const *)first;
    const ash__table *b = *(ash__table *const *)second;
    if (a->group != b->group) {
        return a->group < b->group ? -1 : 1;
    }

    const uint32_t a_count = a->archetype->type_count;
    const uint32_t b_count = b->archetype->type_count;
    for (uint32_t i = 0; a != b && i < a_count && i < b_count; i++) {
        const int order = ash__compare_types(&a->archetype->types[i], &b->archetype->types[i]);
        if (order != 0) {
            return order;
        }
    }
    return (a_count > b_count) - (a_count < b_count);
}

uint32_t ash__table_list_rank(const ash__table_list *list, ash__table *table) {
    return (uint32_t)ash_lower_bound(&table, list->items, list->count, sizeof *list->items,
                                     ash__compare_tables);
}

void ash__table_list_insert(ash__table_list *list, ash__table *table) {
    const uint32_t rank = ash__table_list_rank(list, table);
    memmove(&list->items[rank + 1], &list->items[rank], (list->count - rank) * sizeof *list->items);
    list->items[rank] = table;
    list->count++;
}

/* ---- Matching ----
 *
 * A new archetype meets only the queries anchored to one of its components, and a new query only
 * the archetypes of its rarest component, so matching is not queries times archetypes. */

static bool is_required(const ash__term *term) {
    return !(term->flags & (ASH_TERM_OPTIONAL | ASH_TERM_NONE));
}

bool ash__query_matches(const ash__query *query, const ash__archetype *archetype) {
    for (uint32_t i = 0; i < query->term_count; i++) {
        const ash__term *term = &query->terms[i];
        const uint32_t id = term->type->id;
        const bool has = id < archetype->id_limit && archetype->column_of[id] != ASH__LACKS;

        if (!term->type->sparse && (has ? term->flags & ASH_TERM_NONE : is_required(term))) {
            return false;
        }
    }
    return true;
}

static bool match_queries(const ash__store *store, ash__archetype *archetype,
                          ash__query *const *queries, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (ash__query_matches(queries[i], archetype) &&
            !ash_list_push(ash__allocator(store), &archetype->queries, queries[i])) {
            return false;
        }
    }
    return true;
}

bool ash__match_archetype(ash__store *store, ash__archetype *archetype) {
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const ash__type *type = archetype->types[i];
        if (!match_queries(store, archetype, type->queries.items, type->queries.count)) {
            return false;
        }
    }
    return match_queries(store, archetype, store->queries.unanchored.items,
                         store->queries.unanchored.count);
}

/* ---- Keeping the lists ---- */

static ash__listing listing_of(const ash__store *store, const ash__table *table) {
    if (table->storage.count == 0) {
        return ASH__EMPTY;
    }
    return ash__group_rows(store)[table->group].parked ? ASH__PARKED : ASH__AWAKE;
}

/* A table that joins a query's list is appended, and one that leaves stays, until the list is put
 * right in one pass. The room was reserved when the table was made. */
static void relist_table(ash__store *store, ash__table *table, ash__query **stale) {
    const ash__listing was = table->listing;
    table->listing = listing_of(store, table);
    if (was == table->listing) {
        return;
    }
    if (was == ASH__PARKED) {
        table->woken_at = store->dirty.now;
    }

    for (uint32_t i = 0; i < table->archetype->queries.count; i++) {
        ash__query *query = table->archetype->queries.items[i];
        const bool listed = table->listing >= query->least_listing;
        if (listed == (was >= query->least_listing)) {
            continue;
        }

        if (!query->stale) {
            query->stale = true;
            query->fresh_count = query->tables.count;
            query->next_stale = *stale;
            *stale = query;
        }
        if (listed) {
            query->tables.items[query->tables.count++] = table;
        }
    }
}

/* The groups hold every table in order already, so a long list is quicker picked than sorted. */
static void put_in_order(const ash__store *store, ash__query *query) {
    ash__table_list *list = &query->tables;
    if (list->count < 2) {
        return;
    }
    if ((uint64_t)list->count * SORTING_COST < store->tables.by_id.count) {
        ash_sort(list->items, list->count, sizeof *list->items, ash__compare_tables);
        return;
    }

    list->count = 0;
    for (uint32_t group = 0; group < store->groups.caches.capacity; group++) {
        const ash__table_list *tables = &store->groups.caches.items[group].tables;

        for (uint32_t i = 0; i < tables->count; i++) {
            if (ash__query_lists(query, tables->items[i])) {
                list->items[list->count++] = tables->items[i];
            }
        }
    }
}

/* Drops the tables that left, and puts those that were appended in their places. */
static void refresh_query(const ash__store *store, ash__query *query) {
    ash__table_list *list = &query->tables;
    const uint32_t added = list->count - query->fresh_count;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i]->listing >= query->least_listing) {
            list->items[kept++] = list->items[i];
        }
    }

    if (added > MOST_INSERTIONS) {
        list->count = kept;
        put_in_order(store, query);
    } else {
        for (list->count = kept - added; list->count < kept;) {
            ash__table_list_insert(list, list->items[list->count]);
        }
    }
    query->stale = false;
}

/* Tables first and then queries, so that a query which gains many tables is put in order once. */
void ash__refresh_queries(ash__store *store) {
    ash__query *stale = NULL;

    for (; store->tables.stale; store->tables.stale = store->tables.stale->next_stale) {
        store->tables.stale->stale = false;
        relist_table(store, store->tables.stale, &stale);
    }
    for (; stale; stale = stale->next_stale) {
        refresh_query(store, stale);
    }
}

/* ---- Making and freeing ---- */

/* Also picks the anchor: the required table component that the fewest archetypes have. */
static ash_status add_term(ash__store *store, ash__query *query, ash_term term, ash_error *err) {
    ash__type *type;
    while (!(type = ash__type_at(store, term.component))) {
        ASH_TRY(ash_register(&store->main, term.component, err));
    }

    if ((term.flags & ~(uint64_t)KNOWN_TERM_FLAGS) ||
        ((term.flags & ASH_TERM_NONE) && term.flags != ASH_TERM_NONE)) {
        return ash_fail(err, ASH_INVALID, "the term for %s has flags that do not go together",
                        term.component->name);
    }

    /* ASH_WRITE(T), ASH_CHANGED(T) is one term. */
    ash__term *slot = query->terms;
    while (slot->component && slot->type != type) {
        slot++;
    }

    if (!slot->component) {
        query->terms[++query->term_count] = (ash__term){NULL, NULL, 0, false};
    } else if ((slot->flags ^ term.flags) & (ASH_TERM_NONE | ASH_TERM_OPTIONAL)) {
        return ash_fail(err, ASH_INVALID, "two terms for %s contradict each other",
                        term.component->name);
    }

    *slot = (ash__term){term.component, type, slot->flags | term.flags, false};
    query->filters_changed |= (term.flags & ASH_TERM_CHANGED) != 0;

    if (is_required(slot) && !type->sparse &&
        (!query->anchor || type->archetypes.count < query->anchor->archetypes.count)) {
        query->anchor = type;
    }
    return ASH_OK;
}

static bool is_resource(const ash_component *component) {
    return (component->flags & ASH__RESOURCE_FLAGS) != 0;
}

/* Whether the query is about ASH_WORLD: it requires a resource, and nothing but resources. */
static bool is_of_the_world(const ash_query_desc *desc) {
    bool requires_resource = false;

    for (const ash_term *term = desc->terms; term < desc->terms + ASH_MAX_TERMS; term++) {
        if (term->component && !(term->flags & (ASH_TERM_OPTIONAL | ASH_TERM_NONE))) {
            if (!is_resource(term->component)) {
                return false;
            }
            requires_resource = true;
        }
    }
    return requires_resource && !desc->group.bits;
}

/* In set order the first required sparse term drives the walk. ASH_WORLD is in no query's list of
 * tables, so it is always reached through a set. */
static void study_sparse_terms(ash__query *query, const ash_query_desc *desc) {
    for (ash__term *term = query->terms; term->component; term++) {
        if (!term->type->sparse) {
            continue;
        }

        const bool of_the_world = is_of_the_world(desc);
        term->shared = is_resource(term->component) && !of_the_world;
        query->has_shared |= term->shared;
        if (term->shared) {
            continue;
        }

        if (is_required(term) && !query->driver && (desc->order == ASH_SET_ORDER || of_the_world)) {
            query->driver = term->type;
        }
        query->filters_sparse |= (term->flags & (ASH_TERM_NONE | ASH_TERM_CHANGED)) ||
                                 (is_required(term) && term->type != query->driver);
        query->by_page |= term->type->in_set && !(term->flags & ASH_TERM_NONE);
    }
}

/* Works out how the query is walked, once it has its terms. */
static void choose_walk(ash__query *query, const ash_query_desc *desc) {
    study_sparse_terms(query, desc);

    const bool sorts = desc->order == ASH_PARENTS_FIRST && !query->driver;
    query->order = query->driver ? ASH_SET_ORDER : sorts ? ASH_PARENTS_FIRST : ASH_TABLE_ORDER;
    query->by_page |= sorts;

    query->group = desc->group;
    query->include_inactive = desc->include_inactive;
    query->least_shown = desc->include_parked ? ASH__PARKED : ASH__AWAKE;
    query->least_listing = sorts ? ASH__PARKED : query->least_shown;
    query->plain = !query->driver && !query->group.bits && !query->by_page &&
                   !query->filters_sparse && !query->filters_changed && !query->has_shared;
}

/* Steps through the archetypes that may match, and returns NULL after the last. */
static ash__archetype *next_candidate(const ash__store *store, const ash__query *query,
                                      uint32_t *position) {
    if (query->anchor) {
        const bool more = *position < query->anchor->archetypes.count;
        return more ? query->anchor->archetypes.items[(*position)++] : NULL;
    }

    while (*position < store->tables.archetypes.capacity) {
        ash__archetype *archetype = store->tables.archetypes.slots[(*position)++].value;
        if (archetype) {
            return archetype;
        }
    }
    return NULL;
}

/* Reserves for every table that could ever be listed, so that a refresh needs no memory. */
static bool adopt_archetype(const ash_allocator *allocator, ash__query *query,
                            ash__archetype *archetype) {
    query->match_count += archetype->tables.count;
    if (!ash_list_reserve(allocator, &query->tables, query->match_count) ||
        !ash_list_push(allocator, &archetype->queries, query)) {
        return false;
    }

    for (uint32_t i = 0; i < archetype->tables.count; i++) {
        if (archetype->tables.items[i]->listing >= query->least_listing) {
            query->tables.items[query->tables.count++] = archetype->tables.items[i];
        }
    }
    return true;
}

/* Candidates may come in a hash map's order, which the sort at the end hides. */
static bool cache_query(ash__store *store, ash__query *query) {
    const ash_allocator *allocator = ash__allocator(store);
    query->cached = true;

    uint32_t position = 0;
    for (ash__archetype *archetype; (archetype = next_candidate(store, query, &position));) {
        if (ash__query_matches(query, archetype) && !adopt_archetype(allocator, query, archetype)) {
            return false;
        }
    }

    put_in_order(store, query);
    return query->anchor ? ash_list_push(allocator, &query->anchor->queries, query)
                         : ash_list_push(allocator, &store->queries.unanchored, query);
}

/* The query is blank, but may have room for tables. On failure it is left for unlink_query. */
static ash_status describe_query(ash__store *store, ash__query *query, const ash_query_desc *desc,
                                 const ash_component *extra, bool cache, ash_error *err) {
    if ((unsigned)desc->order > ASH_PARENTS_FIRST) {
        return ash_fail(err, ASH_INVALID, "a query has no order numbered %d", (int)desc->order);
    }

    if (extra) {
        ASH_TRY(add_term(store, query, (ash_term){extra, 0}, err));
    }
    for (const ash_term *term = desc->terms; term < desc->terms + ASH_MAX_TERMS; term++) {
        if (term->component) {
            ASH_TRY(add_term(store, query, *term, err));
        }
    }
    choose_walk(query, desc);

    /* The others find their tables through a sparse set or a group. */
    const bool needs_list = query->order == ASH_PARENTS_FIRST ||
                            (query->order == ASH_TABLE_ORDER && !query->group.bits);
    return cache && needs_list && !cache_query(store, query) ? ash_no_memory(err) : ASH_OK;
}

ash_status ash__query_make(ash__store *store, const ash_query_desc *desc,
                           const ash_component *extra, bool cache, ash__query **made,
                           ash_error *err) {
    ash__query *query = ash_obtain(ash__allocator(store), 1, sizeof *query);
    if (!query) {
        return ash_no_memory(err);
    }

    const ash_status status = describe_query(store, query, desc, extra, cache, err);
    if (status != ASH_OK) {
        ash__query_free(store, query);
        return status;
    }
    *made = query;
    return ASH_OK;
}

/* From the back, since the newest query is the likeliest to go. */
static void forget_query(ash__query **queries, uint32_t *count, const ash__query *query) {
    for (uint32_t i = *count; i-- > 0;) {
        if (queries[i] == query) {
            queries[i] = queries[--*count];
            return;
        }
    }
}

/* Takes the query off every list. It is left blank, but for its handle and room for tables. */
static void unlink_query(ash__store *store, ash__query *query) {
    uint32_t position = 0;
    for (ash__archetype *archetype;
         query->cached && (archetype = next_candidate(store, query, &position));) {
        forget_query(archetype->queries.items, &archetype->queries.count, query);
    }

    if (query->anchor) {
        forget_query(query->anchor->queries.items, &query->anchor->queries.count, query);
    } else {
        forget_query(store->queries.unanchored.items, &store->queries.unanchored.count, query);
    }
    if (query->order == ASH_PARENTS_FIRST) {
        ash__hierarchy_release(ash__allocator(store), &query->hierarchy);
    }

    query->tables.count = 0;
    memset(&query->term_count, 0, offsetof(ash__query, terms) - offsetof(ash__query, term_count));
    query->terms[0] = (ash__term){NULL, NULL, 0, false};
}

void ash__query_free(ash__store *store, ash__query *query) {
    if (query) {
        unlink_query(store, query);
        ash_list_release(ash__allocator(store), &query->tables);
        ash_release(ash__allocator(store), query, 1, sizeof *query);
    }
}

/* ---- Handles. A destroyed query serves the next, so using one once needs no memory. ---- */

static ash_status add_spare(ash__store *store, ash_error *err) {
    ash__queries *queries = &store->queries;
    if (queries->slots.count == ASH__QUERY_SLOTS - 1) {
        return ash_fail(err, ASH_LIMIT, "a world holds at most %d queries", ASH__QUERY_SLOTS - 1);
    }

    ash__query *query = ash_obtain(ash__allocator(store), 1, sizeof *query);
    if (!query || !ash_list_push(ash__allocator(store), &queries->slots, query)) {
        ash_release(ash__allocator(store), query, 1, sizeof *query);
        return ash_no_memory(err);
    }

    query->handle = queries->slots.count;
    queries->spare = query;
    return ASH_OK;
}

static void make_spare(ash__store *store, ash__query *query) {
    unlink_query(store, query);
    query->next_stale = store->queries.spare;
    store->queries.spare = query;
}

ash_query ash_query_create(ash_world *world, const ash_query_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    if (world->is_piece) {
        ash_error_set(err, ASH_INVALID, "a parallel piece cannot create a query");
        return (ash_query){0};
    }
    if (!store->queries.spare && add_spare(store, err) != ASH_OK) {
        return (ash_query){0};
    }

    ash__query *query = store->queries.spare;
    store->queries.spare = query->next_stale;
    if (describe_query(store, query, desc, NULL, true, err) != ASH_OK) {
        make_spare(store, query);
        return (ash_query){0};
    }
    return (ash_query){query->handle};
}

/* A slot whose generation would wrap is retired, so that an old handle never names a new query. */
void ash_query_destroy(ash_world *world, ash_query query) {
    ash__store *store = world->store;
    ash__query *destroyed = ash__query_of(&store->queries, query);
    if (!destroyed || ash__require_main(world, "ash_query_destroy") != ASH_OK) {
        return;
    }

    destroyed->handle += ASH__QUERY_SLOTS;
    if (destroyed->handle > query.bits) {
        make_spare(store, destroyed);
    } else {
        store->queries.slots.items[destroyed->handle - 1] = NULL;
        ash__query_free(store, destroyed);
    }
}

void ash__queries_release(ash__store *store) {
    for (uint32_t i = store->queries.slots.count; i-- > 0;) {
        ash__query_free(store, store->queries.slots.items[i]);
    }
    ash_list_release(ash__allocator(store), &store->queries.slots);
    ash_list_release(ash__allocator(store), &store->queries.unanchored);
}

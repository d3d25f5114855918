/* iterate.c: walking a query in batches, and handing out their columns.
 *
 * A whole table is one batch. A query that filters row by row takes a table a page at a time,
 * listing rows in the iterator's own scratch, so loops nest and need no memory. */
#include "iterate.h"

#include "error.h"
#include "lookup.h"

enum {
    WALK_DONE = 0,
    WALK_LIST = 1,  /* The query's cached tables. */
    WALK_GROUP = 2, /* One group's tables. */
    WALK_SET = 3,   /* The members of the query's sparse set. */
    WALK_PIECE = 4, /* Only the rows already in the cursor. */
    WALK_KIND = 7,

    IN_ONE_GROUP = 8,
    NOTES_CHANGES = 16,   /* At its end, the query has seen everything up to `until`. */
    IGNORES_CHANGES = 32, /* It only counts. */
    UNFILTERED = 64,      /* Only the active bit can hide a row. */
};

enum { PREFETCHED_LINES = 8 };

/* ---- Sparse terms ---- */

typedef enum verdict { HIDDEN, UNCHANGED, CHANGED } verdict;

/* Whether the entity's row of the set was written, for a term that asks, or else just added. */
static bool member_changed(const ash__term *term, uint32_t row, uint64_t since) {
    const ash__set *set = &term->type->set;
    const uint32_t number = term->flags & ASH_TERM_CHANGED ? set->storage.column_count - 1 : 0;

    return (term->flags & (ASH_TERM_OPTIONAL | ASH_TERM_CHANGED)) != ASH_TERM_OPTIONAL &&
           ash__page_changed(&set->storage, &set->columns[number], row / ASH__PAGE_ROWS, since);
}

/* Applies the sparse terms that are shared, or those that are not. `changed` is whether anything
 * else about the entity has. */
static ASH__HOT verdict judge(const struct ash__cursor *cursor, ash_entity entity, bool shared,
                              bool changed) {
    for (const ash__term *term = cursor->query->terms; term->component; term++) {
        if (!term->type->sparse || term->shared != shared) {
            continue;
        }

        const uint32_t row = ash__set_find(&term->type->set, entity);
        if (row == ASH__ABSENT ? !(term->flags & (ASH_TERM_NONE | ASH_TERM_OPTIONAL))
                               : term->flags & ASH_TERM_NONE) {
            return HIDDEN;
        }
        changed = changed || (row != ASH__ABSENT && member_changed(term, row, cursor->since));
    }
    return changed ? CHANGED : UNCHANGED;
}

/* Rises with every change to the set's members. */
static uint32_t turnover(const ash__set *set) {
    return set->storage.count + 2 * set->erasures;
}

/* ---- Starting ---- */

/* Counts what may have changed any row's answer and left no stamp on it. An entity that leaves a
 * set leaves no trace there. A restore undoes what was done about changes that were reported. */
static uint32_t count_invalidations(const ash__store *store, const ash__query *query) {
    const uint64_t optional_change = ASH_TERM_OPTIONAL | ASH_TERM_CHANGED;
    uint32_t invalidations = store->tables.restores;

    for (const ash__term *term = query->terms; term->component; term++) {
        if ((term->flags & ASH_TERM_NONE) || (term->flags & optional_change) == optional_change) {
            invalidations += term->type->set.erasures;
        }
    }
    return invalidations;
}

/* Only a walk of the whole query, from the main handle, `notes` that it has seen the changes. */
static void start_changes(ash_iter *it, bool notes) {
    struct ash__cursor *cursor = &it->cursor;
    ash__query *query = cursor->query;
    const uint32_t invalidations = count_invalidations(it->world->store, query);
    cursor->since = invalidations == query->invalidations ? query->seen : 0;

    if (notes) {
        query->seen = cursor->since;
        query->invalidations = invalidations;
        cursor->walk |= NOTES_CHANGES;
        cursor->until = ash__close_version(&it->world->store->dirty);
    }
}

/* Picks what leads the walk, and ends it at once if the group is gone or a resource's term
 * fails. */
static ASH__OUT_OF_LINE void start_filtered_walk(ash_iter *it, const ash_group *group) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    const ash_group *limit = query->group.bits ? &query->group : group;
    cursor->since = 0;

    if (query->driver) {
        cursor->walk = WALK_SET;
        cursor->set_count = turnover(&query->driver->set);
    } else if (limit) {
        cursor->walk = WALK_GROUP;
    } else {
        cursor->walk =
            WALK_LIST | (query->filters_sparse || query->filters_changed ? 0 : UNFILTERED);
    }
    if (query->filters_changed) {
        start_changes(it, !group && !it->world->is_piece);
    }

    bool possible = true;
    if (limit) {
        possible =
            ash__group_row_of(it->world->store, *limit) && (!group || group->bits == limit->bits);
        cursor->walk |= IN_ONE_GROUP;
        cursor->group = (uint32_t)limit->bits;
    }

    const verdict shared = query->has_shared ? judge(cursor, ASH_WORLD, true, false) : UNCHANGED;
    if (!possible || shared == HIDDEN) {
        cursor->walk = WALK_DONE;
    } else if (shared == CHANGED) {
        cursor->since = 0;
    }
}

static ASH__HOT bool is_filtered(const ash__query *query) {
    return query->filters_sparse || query->filters_changed || query->has_shared;
}

/* Sets only the cursor's head. Its scratch is a kilobyte, and clearing that would cost more than a
 * small loop. */
static ASH__HOT void start_walk(ash_iter *it, ash_world *world, ash__query *query,
                                const ash_group *group) {
    ash__store *store = world->store;
    struct ash__cursor *cursor = &it->cursor;
    if (store->tables.stale) {
        ash__refresh_queries(store);
    }

    it->world = world;
    it->rows = (ash_rows){NULL, 0};
    cursor->query = query;
    cursor->table = NULL;
    cursor->values = NULL;
    cursor->moves = store->tables.moves;
    cursor->position = 0;
    cursor->next_row = 0;
    cursor->end_row = 0;
    if (query->cached && !is_filtered(query) && !group) {
        cursor->walk = WALK_LIST | UNFILTERED;
    } else {
        start_filtered_walk(it, group);
    }
}

void ash__iter_start(ash_iter *it, ash_world *world, ash__query *query) {
    start_walk(it, world, query, NULL);
}

void ash__iter_start_piece(ash_iter *it, ash_world *world, const ash_iter *whole,
                           ash__table_slice slice) {
    it->world = world;
    it->user = whole->user;
    memcpy(&it->cursor, &whole->cursor, offsetof(struct ash__cursor, scratch));
    it->cursor.walk = WALK_PIECE;
    it->cursor.table = slice.table;
    it->cursor.next_row = slice.rows.first;
    it->cursor.end_row = slice.rows.end;
}

static bool walks_a_piece(const ash_iter *it) {
    return it->cursor.walk == WALK_PIECE;
}

static void start_by_handle(ash_iter *it, ash_world *world, ash_query handle,
                            const ash_group *group) {
    const ash__store *store = world->store;
    const bool known = handle.bits > 0 && handle.bits <= store->queries.by_handle.count;
    ash__query *query = known ? store->queries.by_handle.items[handle.bits - 1] : NULL;

    memset(it, 0, offsetof(ash_iter, cursor.scratch));
    it->world = world;
    if (query) {
        start_walk(it, world, query, group);
    } else {
        ash__report_mistake(store, "the query is null or was destroyed");
    }
}

ash_iter ash_iterate(ash_world *world, ash_query query) {
    ash_iter it;
    start_by_handle(&it, world, query, NULL);
    return it;
}

ash_iter ash_iterate_group(ash_world *world, ash_query query, ash_group group) {
    ash_iter it;
    start_by_handle(&it, world, query, &group);
    return it;
}

/* ---- Which rows count ---- */

static ASH__HOT bool wants_changes(const struct ash__cursor *cursor) {
    return cursor->query->filters_changed && !(cursor->walk & IGNORES_CHANGES);
}

static bool column_changed(const struct ash__cursor *cursor, const ash__table *table,
                           uint32_t number, uint32_t page) {
    const ash__column *column = &table->columns[number];
    return page == ASH__ABSENT ? ash__column_changed(&table->storage, column, cursor->since)
                               : ash__page_changed(&table->storage, column, page, cursor->since);
}

/* Whether a table term changed in a page, or in any page if that is ASH__ABSENT. A row that comes
 * to match counts too, so being moved here, activated or woken does. */
static bool table_changed(const struct ash__cursor *cursor, const ash__table *table,
                          uint32_t page) {
    const ash__query *query = cursor->query;
    const uint32_t shown = query->include_inactive ? ASH__ENTITY_COLUMN : ASH__INACTIVE_COLUMN;
    if ((query->least_listing == ASH__AWAKE && table->woken_at > cursor->since) ||
        column_changed(cursor, table, shown, page)) {
        return true;
    }

    for (const ash__term *term = query->terms; term->component; term++) {
        const uint32_t number =
            term->flags & ASH_TERM_CHANGED ? ash__column_number(table, term->type) : ASH__LACKS;
        if (number != ASH__LACKS && column_changed(cursor, table, number, page)) {
            return true;
        }
    }
    return false;
}

static bool entity_passes(const struct ash__cursor *cursor, ash_entity entity, bool changed) {
    return judge(cursor, entity, false, changed) == CHANGED;
}

/* ---- Table by table ---- */

/* A changed-only query moves its mark only here, at the end, so a loop that stops early misses
 * nothing. */
static ASH__HOT ash__table *next_table(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;

    if ((cursor->walk & WALK_KIND) == WALK_LIST) {
        if (cursor->position < query->tables.count) {
            return query->tables.items[cursor->position++];
        }
    } else if ((cursor->walk & WALK_KIND) == WALK_GROUP) {
        const ash__table_list *tables =
            &it->world->store->groups.caches.items[cursor->group].tables;
        while (cursor->position < tables->count) {
            ash__table *table = tables->items[cursor->position++];
            if (ash__query_lists(query, table)) {
                return table;
            }
        }
    }

    if (cursor->walk & NOTES_CHANGES) {
        cursor->query->seen = cursor->until;
        cursor->query->seen_moves = cursor->moves;
    }
    cursor->walk = WALK_DONE;
    return NULL;
}

ash__table *ash__next_table(ash_iter *it) {
    return next_table(it);
}

/* Lends out the table's cached list of active rows, if it is fresh or can safely be made so. */
static bool lend_active_rows(const ash_world *world, ash__table *table) {
    const ash__store *store = world->store;
    if (world->is_piece) {
        return table->active_rows_valid;
    }

    if (!table->active_rows_valid) {
        if (table->active_rows_lent_in == store->tables.loop_epoch ||
            !ash_list_reserve(ash__allocator(store), &table->active_rows, table->storage.count)) {
            return false;
        }
        table->active_rows.count = ash__list_rows(table, (ash__row_range){0, table->storage.count},
                                                  false, table->active_rows.items);
        table->active_rows_valid = true;
    }
    table->active_rows_lent_in = store->tables.loop_epoch;
    return true;
}

/* Lists the rows of one page that pass, and shows them if there are any. */
static bool show_filtered_page(ash_iter *it, ash__table *table, ash__row_range rows, bool changed) {
    struct ash__cursor *cursor = &it->cursor;
    const uint32_t listed =
        ash__list_rows(table, rows, cursor->query->include_inactive, cursor->scratch);

    uint32_t count = cursor->query->filters_sparse ? 0 : listed;
    for (uint32_t i = count; i < listed; i++) {
        const uint32_t row = cursor->scratch[count] = cursor->scratch[i];
        count += entity_passes(cursor, ash__table_entities(table)[row], changed);
    }

    ash__show_batch(it, table, 0, (ash_rows){cursor->scratch, count});
    return count > 0;
}

/* Shows the next batch from the rows that are left in the cursor. */
static bool next_in_table(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    ash__table *table = cursor->table;

    while (cursor->next_row < cursor->end_row) {
        const bool all_pass =
            !query->filters_sparse && (query->include_inactive || table->inactive_count == 0);
        const uint32_t page = cursor->next_row / ASH__PAGE_ROWS;
        const uint32_t page_end = ASH_MIN((page + 1) * ASH__PAGE_ROWS, cursor->end_row);
        const ash__row_range rows = {
            cursor->next_row, all_pass && !wants_changes(cursor) ? cursor->end_row : page_end};
        cursor->next_row = rows.end;

        const bool changed = !wants_changes(cursor) || table_changed(cursor, table, page);
        if (changed && all_pass) {
            ash__show_batch(it, table, rows.first, (ash_rows){NULL, rows.end - rows.first});
            return true;
        }
        if ((changed || query->filters_sparse) && show_filtered_page(it, table, rows, changed)) {
            return true;
        }
    }
    return false;
}

/* Shows the first batch of a table that is not simply all of its rows. */
static bool enter_table(ash_iter *it, ash__table *table) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    const bool hides_inactive = !query->include_inactive && table->inactive_count > 0;

    if (hides_inactive && table->inactive_count == table->storage.count) {
        return false;
    }
    if (!query->filters_sparse && wants_changes(cursor)) {
        if (!table_changed(cursor, table, ASH__ABSENT)) {
            return false;
        }
    } else if (!query->filters_sparse && hides_inactive && lend_active_rows(it->world, table)) {
        ash__show_batch(it, table, 0,
                        (ash_rows){table->active_rows.items, table->active_rows.count});
        return true;
    }

    cursor->table = table;
    cursor->next_row = 0;
    cursor->end_row = table->storage.count;
    return next_in_table(it);
}

/* ---- Member by member ---- */

/* A member that is activated or woken leaves no stamp on its set, so after that all count as
 * changed. */
static bool hides_and_revealed(const ash__store *store, const struct ash__cursor *cursor) {
    const bool hides =
        !cursor->query->include_inactive || cursor->query->least_listing == ASH__AWAKE;
    return hides && store->tables.revealed_at > cursor->since;
}

/* Returns the term of the set that leads the walk if nothing else can report a change, so that
 * the set's other pages can be skipped. */
static const ash__term *only_changing_term(const ash__store *store,
                                           const struct ash__cursor *cursor) {
    const ash__query *query = cursor->query;
    const bool rows_moved = store->tables.moves != query->seen_moves;
    const ash__term *driving = NULL;

    for (const ash__term *term = query->terms; term->component; term++) {
        const ash__type *type = term->type;
        if (type == query->driver) {
            driving = term;
        } else if ((term->flags & ASH_TERM_CHANGED) ||
                   (type->sparse ? type->set.columns->newest_stamp > cursor->since : rows_moved)) {
            return NULL;
        }
    }
    return rows_moved && (cursor->walk & IN_ONE_GROUP) ? NULL : driving;
}

static bool member_passes(const struct ash__cursor *cursor, ash_entity entity,
                          const ash__table *table, uint32_t row, bool all_changed) {
    const ash__query *query = cursor->query;
    const bool in_group = !(cursor->walk & IN_ONE_GROUP) || table->group == cursor->group;
    const bool shown = query->include_inactive || table->inactive_count == 0 ||
                       !ash__bit(ash__bits_of(table, ASH__INACTIVE_COLUMN), row);

    return in_group && shown && ash__query_lists(query, table) &&
           entity_passes(cursor, entity,
                         all_changed || table_changed(cursor, table, row / ASH__PAGE_ROWS));
}

/* A batch is a run of members that lie in one table, in ascending rows. */
static bool next_in_set(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__store *store = it->world->store;
    const ash__set *set = &cursor->query->driver->set;
    const bool all_changed = !wants_changes(cursor) || hides_and_revealed(store, cursor);
    const ash__term *changing = all_changed ? NULL : only_changing_term(store, cursor);

    ash__table *batch_table = NULL;
    uint32_t count = 0;
    while (cursor->position < set->storage.count && count < ASH_COUNT_OF(cursor->scratch)) {
        if (changing && !member_changed(changing, cursor->position, cursor->since)) {
            cursor->position = (cursor->position / ASH__PAGE_ROWS + 1) * ASH__PAGE_ROWS;
            continue;
        }

        const ash_entity entity = ash__entities(&set->storage)[cursor->position];
        const uint64_t record = ash__record_of(store, entity);
        ash__table *table = ash__table_of(store, record);
        const uint32_t row = ash__record_row(record);

        if (member_passes(cursor, entity, table, row, all_changed)) {
            if (count > 0 && (table != batch_table || row < cursor->scratch[count - 1])) {
                break;
            }
            batch_table = table;
            cursor->scratch[count++] = row;
        }
        cursor->position++;
    }

    if (batch_table) {
        ash__show_batch(it, batch_table, 0, (ash_rows){cursor->scratch, count});
    }
    return batch_table || next_table(it);
}

/* Calling ash_next after the end is harmless. Anything else that comes here is a mistake. */
static ASH__RARE bool refuse_to_go_on(ash_iter *it) {
    const ash__query *query = it->cursor.query;
    if (it->cursor.walk != WALK_DONE) {
        ash__report_mistake(it->world->store,
                            "rows moved during a loop over %s: put the loop between ash_defer and "
                            "ash_flush",
                            query->term_count ? query->terms[0].component->name : "everything");
    }
    it->cursor.walk = WALK_DONE;
    return false;
}

/* Finds the loop's place again after groups were parked or woken. Returns false if rows moved. */
static ASH__RARE bool follow_parking(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    ash__store *store = it->world->store;
    if ((store->tables.moves - cursor->moves) % ASH__PARKING_MOVE != 0) {
        return false;
    }

    ash__refresh_queries(store);
    cursor->moves = store->tables.moves;
    if ((cursor->walk & WALK_KIND) == WALK_LIST && cursor->table) {
        const ash__table_list *tables = &cursor->query->tables;
        const uint32_t rank = ash__table_list_rank(tables, cursor->table);
        cursor->position = rank + (rank < tables->count && tables->items[rank] == cursor->table);
    }
    return true;
}

/* Every case but the next whole table of a plain query. */
static ASH__OUT_OF_LINE bool next_by_any_means(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    if (cursor->walk == WALK_DONE ||
        (cursor->moves != it->world->store->tables.moves && !follow_parking(it))) {
        return refuse_to_go_on(it);
    }

    const ash__type *driver = cursor->query->driver;
    if (driver && (cursor->walk & WALK_KIND) == WALK_SET) {
        const bool intact = cursor->set_count == turnover(&driver->set);
        return intact ? next_in_set(it) : refuse_to_go_on(it);
    }
    if (next_in_table(it)) {
        return true;
    }

    for (ash__table *table; (table = next_table(it));) {
        if (enter_table(it, table)) {
            return true;
        }
    }
    return false;
}

/* A processor sees a stream only after a few misses, which is much of a small table's time. */
static ASH__HOT void prefetch_columns(const ash__query *query, ash__table *table) {
    for (const ash__term *term = query->terms; term->component; term++) {
        const unsigned char *data = ash__likely_column(table, term->component)->data;

        for (size_t line = 0; line < PREFETCHED_LINES; line++) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not pass the block's end. */
            ASH__PREFETCH((uintptr_t)data + line * ASH__CACHE_LINE);
        }
    }
}

static ASH__HOT bool next_batch(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;

    /* The usual case: the next table on the list, whole. */
    if (!ASH__UNLIKELY(cursor->walk != (WALK_LIST | UNFILTERED) ||
                       cursor->next_row != cursor->end_row ||
                       cursor->moves != it->world->store->tables.moves)) {
        const ash__table_list *tables = &cursor->query->tables;
        if (cursor->position >= tables->count) {
            return false;
        }

        ash__table *table = tables->items[cursor->position];
        if (table->inactive_count == 0) {
            if (++cursor->position < tables->count) {
                prefetch_columns(cursor->query, tables->items[cursor->position]);
            }
            ash__show_batch(it, table, 0, (ash_rows){NULL, table->storage.count});
            return true;
        }
    }
    return next_by_any_means(it);
}

bool ash_next(ash_iter *it) {
    return next_batch(it);
}

static ASH__OUT_OF_LINE void run_batches(ash_iter *it, ash_world *world, ash__query *query,
                                         void (*run)(ash_iter *it)) {
    for (start_walk(it, world, query, NULL); next_batch(it);) {
        run(it);
    }
}

void ash__for_each_batch(ash_iter *it, ash_world *world, ash__query *query,
                         void (*run)(ash_iter *it)) {
    /* A small tick is mostly this: one whole table, for which there is no walk to set up. */
    if (query->tables.count != 1 || query->tables.items[0]->inactive_count || is_filtered(query) ||
        world->store->tables.stale) {
        run_batches(it, world, query, run);
        return;
    }

    ash__table *table = query->tables.items[0];
    it->world = world;
    it->cursor.query = query;
    it->cursor.values = NULL;
    it->cursor.walk = WALK_DONE;
    ash__show_batch(it, table, 0, (ash_rows){NULL, table->storage.count});
    run(it);
}

/* Only a sparse term makes it look at rows. Otherwise the tables' counts are enough. */
uint32_t ash_count(ash_world *world, ash_query query) {
    ash_iter it;
    start_by_handle(&it, world, query, NULL);
    if (it.cursor.walk == WALK_DONE) {
        return 0;
    }
    it.cursor.walk = (it.cursor.walk & ~(uint32_t)NOTES_CHANGES) | IGNORES_CHANGES;

    const ash__query *counted = it.cursor.query;
    uint32_t count = 0;
    if (counted->driver || counted->filters_sparse) {
        while (ash_next(&it)) {
            count += it.rows.count;
        }
        return count;
    }

    for (const ash__table *table; (table = next_table(&it));) {
        count += table->storage.count - (counted->include_inactive ? 0 : table->inactive_count);
    }
    return count;
}

/* ---- Columns. Handing one out to write stamps the batch's rows. ---- */

enum { MOST_ROWS_STAMPED_SINGLY = 256 };

static ASH__HOT const ash__term *term_by_address(const ash__query *query,
                                                 const ash_component *component) {
    for (uint32_t i = 0; query && i < query->term_count; i++) {
        if (query->terms[i].component == component) {
            return &query->terms[i];
        }
    }
    return NULL;
}

/* For a second description of the same component. Reports a mistake if there is no such term. */
static ASH__RARE const ash__term *term_by_name(const ash_iter *it, const ash_component *component) {
    const ash__query *query = it->cursor.query;
    for (uint32_t i = 0; query && i < query->term_count; i++) {
        if (strcmp(query->terms[i].component->name, component->name) == 0) {
            return &query->terms[i];
        }
    }

    ash__report_mistake(it->world->store, "%s is not a term of this query", component->name);
    return NULL;
}

/* Returns NULL for an optional term that the batch lacks, and after a mistake. */
static ASH__HOT ash__column *column_of_term(const ash_iter *it, const ash__term *term) {
    ash__table *table = it->cursor.table;
    const uint32_t number = table ? ash__column_number(table, term->type) : ASH__LACKS;
    if (number > ASH__HAS_TAG && !term->type->buffer) {
        return &table->columns[number];
    }

    if (term->component->flags & ASH__RESOURCE_FLAGS) {
        ash__report_mistake(it->world->store,
                            "%s is a resource, so it has no column: reach it through ASH_WORLD",
                            term->component->name);
    } else if (term->type->sparse || term->type->buffer || term->type->size == 0) {
        ash__report_mistake(
            it->world->store,
            "%s is sparse, a buffer or a tag, so it has no column: reach it through "
            "it->entities[row]",
            term->component->name);
    }
    return NULL;
}

static ASH__OUT_OF_LINE const void *read_by_term(const ash_iter *it,
                                                 const ash_component *component) {
    const ash__term *term = term_by_address(it->cursor.query, component);
    if (!term && !(term = term_by_name(it, component))) {
        return NULL;
    }
    if (it->cursor.values) {
        return it->cursor.values;
    }

    const ash__column *column = column_of_term(it, term);
    return column ? ash__cell(column, it->cursor.first_row) : NULL;
}

/* The short cut: returns NULL unless the column is where it is likely to be, and the query has a
 * term for it with these flags. */
static ASH__HOT ash__column *likely_column_of_term(const ash_iter *it,
                                                   const ash_component *component, uint64_t flags) {
    if (ASH__UNLIKELY(!it->cursor.table)) {
        return NULL;
    }

    ash__column *column = ash__likely_column(it->cursor.table, component);
    const ash__term *term = it->cursor.query->terms;
    while (term->component != component && term->component) {
        term++;
    }
    return column->component == component && term->component && (term->flags & flags) == flags
               ? column
               : NULL;
}

const void *ash_read_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = likely_column_of_term(it, component, 0);
    return ASH__UNLIKELY(!column) ? read_by_term(it, component)
                                  : ash__cell(column, it->cursor.first_row);
}

/* A long list of rows is stamped as one range, which may say too much but costs less. */
static ASH__OUT_OF_LINE void stamp_batch(const ash_iter *it, ash__column *column) {
    ash__storage *storage = &it->cursor.table->storage;

    if (!it->rows.list && it->rows.count == storage->count) {
        ash__stamp_whole(storage, column);
    } else if (it->rows.list && it->rows.count <= MOST_ROWS_STAMPED_SINGLY) {
        for (uint32_t i = 0; i < it->rows.count; i++) {
            ash__stamp(storage, column, it->cursor.first_row + it->rows.list[i]);
        }
    } else {
        const ash__row_range run = ash__batch_run(it);
        ash__stamp_rows(storage, column, run.first, ASH_MIN(run.end, storage->count));
    }
}

static ASH__OUT_OF_LINE void *write_by_term(const ash_iter *it, const ash_component *component) {
    const ash__term *term = term_by_address(it->cursor.query, component);
    if (!term && !(term = term_by_name(it, component))) {
        return NULL;
    }
    if (!(term->flags & ASH_TERM_WRITE)) {
        ash__report_mistake(it->world->store, "%s is written, but its term is not ASH_WRITE",
                            component->name);
        return NULL;
    }

    ash__column *column = column_of_term(it, term);
    if (!column || ash__require_author(it->world, component->name) != ASH_OK) {
        return NULL;
    }

    if (it->world->store->guesses.guessing && it->rows.count > 0) {
        ash__check_guess(it->world, it->entities[it->rows.list ? it->rows.list[0] : 0], component);
    }

    /* A piece's own rows were stamped before the threads began. */
    if (!it->world->is_piece) {
        stamp_batch(it, column);
    } else if (!walks_a_piece(it)) {
        ash__report_mistake(it->world->store, "a parallel piece may write %s only in its own rows",
                            component->name);
        return NULL;
    }
    return ash__cell(column, it->cursor.first_row);
}

/* A column that was stamped whole in this version has passed every check already. */
void *ash_write_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = likely_column_of_term(it, component, ASH_TERM_WRITE);
    const bool stamped = column && column->whole_stamp == it->world->store->dirty.now;
    return ASH__UNLIKELY(!stamped) ? write_by_term(it, component)
                                   : ash__cell(column, it->cursor.first_row);
}

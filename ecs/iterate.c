/* iterate.c: walking a query in batches.
 *
 * A whole table is one batch. A query that filters row by row takes a table a page at a time,
 * listing rows in the iterator's own scratch, so loops nest and need no memory. */
#include "store.h"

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
    const uint32_t number = term->flags & ASH_TERM_CHANGED ? set->sheet.column_count - 1 : 0;

    return (term->flags & (ASH_TERM_OPTIONAL | ASH_TERM_CHANGED)) != ASH_TERM_OPTIONAL &&
           ash__page_changed(&set->sheet, &set->columns[number], row / ASH__PAGE_ROWS, since);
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
    return set->sheet.count + 2 * set->erasures;
}

/* ---- Starting ---- */

/* Counts what may have changed any row's answer and left no stamp on it. An entity that leaves a
 * set leaves no trace there. A restore undoes what was done about changes that were reported. */
static uint32_t count_upsets(const ash__store *store, const ash__query *query) {
    const uint64_t optional_change = ASH_TERM_OPTIONAL | ASH_TERM_CHANGED;
    uint32_t upsets = store->restores;

    for (const ash__term *term = query->terms; term->component; term++) {
        if ((term->flags & ASH_TERM_NONE) || (term->flags & optional_change) == optional_change) {
            upsets += term->type->set.erasures;
        }
    }
    return upsets;
}

static void start_changes(ash_iter *it, bool notes) {
    struct ash__cursor *cursor = &it->cursor;
    ash__query *query = cursor->query;
    const uint32_t upsets = count_upsets(it->world->store, query);
    cursor->since = upsets == query->upsets ? query->seen : 0;

    if (notes) {
        query->seen = cursor->since;
        query->upsets = upsets;
        cursor->walk |= NOTES_CHANGES;
        cursor->until = ash__close_version(&it->world->store->book);
    }
}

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
            WALK_LIST | (query->filters_sparse | query->filters_changed ? 0 : UNFILTERED);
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

static ASH__HOT void start_walk(ash_iter *it, ash_world *world, ash__query *query,
                                const ash_group *group) {
    ash__store *store = world->store;
    struct ash__cursor *cursor = &it->cursor;
    if (store->unsettled) {
        ash__settle(store);
    }

    it->world = world;
    it->rows = (ash_rows){NULL, 0};
    cursor->query = query;
    cursor->table = NULL;
    cursor->values = NULL;
    cursor->moves = store->moves;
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
                           ash__stretch stretch) {
    it->world = world;
    it->user = whole->user;
    memcpy(&it->cursor, &whole->cursor, offsetof(struct ash__cursor, scratch));
    it->cursor.walk = WALK_PIECE;
    it->cursor.table = stretch.table;
    it->cursor.next_row = stretch.rows.first;
    it->cursor.end_row = stretch.rows.end;
}

bool ash__walks_a_piece(const ash_iter *it) {
    return it->cursor.walk == WALK_PIECE;
}

static void start_by_handle(ash_iter *it, ash_world *world, ash_query handle,
                            const ash_group *group) {
    const ash__store *store = world->store;
    const bool known = handle.bits > 0 && handle.bits <= store->queries.count;
    ash__query *query = known ? store->queries.items[handle.bits - 1] : NULL;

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
    return page == ASH__ABSENT ? ash__column_changed(&table->sheet, column, cursor->since)
                               : ash__page_changed(&table->sheet, column, page, cursor->since);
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

static ASH__HOT ash__table *next_table(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;

    if ((cursor->walk & WALK_KIND) == WALK_LIST) {
        if (cursor->position < query->tables.count) {
            return query->tables.items[cursor->position++];
        }
    } else if ((cursor->walk & WALK_KIND) == WALK_GROUP) {
        const ash__table_list *tables = &it->world->store->group_caches.items[cursor->group].tables;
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
        if (table->active_rows_lent_in == store->lending ||
            !ash_list_reserve(ash__allocator(store), &table->active_rows, table->sheet.count)) {
            return false;
        }
        table->active_rows.count = ash__list_rows(table, (ash__run){0, table->sheet.count}, false,
                                                  table->active_rows.items);
        table->active_rows_valid = true;
    }
    table->active_rows_lent_in = store->lending;
    return true;
}

/* Lists the rows of one page that pass, and shows them if there are any. */
static bool show_filtered_page(ash_iter *it, ash__table *table, ash__run rows, bool changed) {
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
        const ash__run rows = {cursor->next_row,
                               all_pass && !wants_changes(cursor) ? cursor->end_row : page_end};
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

    if (hides_inactive && table->inactive_count == table->sheet.count) {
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
    cursor->end_row = table->sheet.count;
    return next_in_table(it);
}

/* ---- Member by member ---- */

static bool hides_and_revealed(const ash__store *store, const struct ash__cursor *cursor) {
    const bool hides =
        !cursor->query->include_inactive || cursor->query->least_listing == ASH__AWAKE;
    return hides && store->revealed_at > cursor->since;
}

/* Returns the term of the set that leads the walk if nothing else can report a change, so that
 * the set's other pages can be skipped. */
static const ash__term *only_changing_term(const ash__store *store,
                                           const struct ash__cursor *cursor) {
    const ash__query *query = cursor->query;
    const bool rows_moved = store->moves != query->seen_moves;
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
    while (cursor->position < set->sheet.count && count < ASH_COUNT_OF(cursor->scratch)) {
        if (changing && !member_changed(changing, cursor->position, cursor->since)) {
            cursor->position = (cursor->position / ASH__PAGE_ROWS + 1) * ASH__PAGE_ROWS;
            continue;
        }

        const ash_entity entity = ash__entities(&set->sheet)[cursor->position];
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
    if ((store->moves - cursor->moves) % ASH__PARKING_MOVE != 0) {
        return false;
    }

    ash__settle(store);
    cursor->moves = store->moves;
    if ((cursor->walk & WALK_KIND) == WALK_LIST && cursor->table) {
        const ash__table_list *tables = &cursor->query->tables;
        const uint32_t rank = ash__table_list_rank(tables, cursor->table);
        cursor->position = rank + (rank < tables->count && tables->items[rank] == cursor->table);
    }
    return true;
}

static ASH__OUT_OF_LINE bool next_by_any_means(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    if (cursor->walk == WALK_DONE ||
        (cursor->moves != it->world->store->moves && !follow_parking(it))) {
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
                       cursor->moves != it->world->store->moves)) {
        const ash__table_list *tables = &cursor->query->tables;
        if (cursor->position >= tables->count) {
            return false;
        }

        ash__table *table = tables->items[cursor->position];
        if (table->inactive_count == 0) {
            if (++cursor->position < tables->count) {
                prefetch_columns(cursor->query, tables->items[cursor->position]);
            }
            ash__show_batch(it, table, 0, (ash_rows){NULL, table->sheet.count});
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
        world->store->unsettled) {
        run_batches(it, world, query, run);
        return;
    }

    ash__table *table = query->tables.items[0];
    it->world = world;
    it->cursor.query = query;
    it->cursor.values = NULL;
    it->cursor.walk = WALK_DONE;
    ash__show_batch(it, table, 0, (ash_rows){NULL, table->sheet.count});
    run(it);
}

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
        count += table->sheet.count - (counted->include_inactive ? 0 : table->inactive_count);
    }
    return count;
}

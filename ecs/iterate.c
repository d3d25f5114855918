/* iterate.c: walking a query in batches.
 *
 * A whole table is one batch. Any other batch lies within one page, and lists its rows in the
 * iterator's own scratch, so loops nest and need no memory. Each order picks some rows of a page,
 * and the same steps then drop those that the query does not match. */
#include "iterate.h"

#include "error.h"
#include "lookup.h"

_Static_assert((int)ASH_BATCH_ROWS == (int)ASH__PAGE_ROWS, "a batch's scratch holds one page");

/* What a walk is for. Counting needs neither the changes nor the order of a hierarchy. */
typedef enum purpose { TO_VISIT, TO_COUNT } purpose;

enum { PREFETCHED_BYTES = 8 * ASH__CACHE_LINE, MEMBERS_AHEAD = 8 };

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
static void start_changes(ash__store *store, struct ash__cursor *cursor, bool notes) {
    ash__query *query = cursor->query;
    const uint32_t invalidations = count_invalidations(store, query);
    cursor->since = invalidations == query->invalidations ? query->seen : 0;
    cursor->walk |= ASH__WANTS_CHANGES;

    if (notes) {
        query->seen = cursor->since;
        query->invalidations = invalidations;
        cursor->walk |= ASH__NOTES_CHANGES;
        cursor->until = ash__close_version(&store->dirty);
    }
}

/* Returns the walk, which is over at once if there can be no order. */
static uint32_t start_levels(ash_world *world, ash__query *query) {
    if (ash__require_main(world, "sorting a query parents first") != ASH_OK) {
        return ASH__WALK_DONE;
    }
    if (!ash__hierarchy_update(world->store, &query->hierarchy, &query->tables)) {
        (void)ash__out_of_memory(world);
        return ASH__WALK_DONE | ASH__WALK_FAILED;
    }
    return ASH__WALK_LEVELS;
}

/* Picks what leads the walk, and ends it at once if the group is gone or a resource's term
 * fails. */
static ASH__OUT_OF_LINE void start_filtered_walk(struct ash__cursor *cursor, ash_world *world,
                                                 const ash_group *group, purpose aim) {
    ash__store *store = world->store;
    ash__query *query = cursor->query;
    const ash_group *limit = query->group.bits ? &query->group : group;

    if (query->driver) {
        cursor->walk = ASH__WALK_SET;
    } else if (query->order == ASH_PARENTS_FIRST && aim == TO_VISIT) {
        cursor->walk = start_levels(world, query);
    } else {
        cursor->walk = limit ? ASH__WALK_GROUP : ASH__WALK_LIST;
    }

    cursor->turnover = ash__turnover(store, query);
    cursor->since = 0;
    if (query->filters_changed && aim == TO_VISIT) {
        start_changes(store, cursor, !group && !world->is_piece);
    }

    bool possible = true;
    if (limit) {
        possible = ash__group_row_of(store, *limit) && (!group || group->bits == limit->bits);
        cursor->walk |= ASH__IN_ONE_GROUP;
        cursor->group = (uint32_t)limit->bits;
    }

    const verdict shared = query->has_shared ? judge(cursor, ASH_WORLD, true, false) : UNCHANGED;
    if (!possible || shared == HIDDEN) {
        cursor->walk = ASH__WALK_DONE;
    } else if (shared == CHANGED) {
        cursor->since = 0;
    }
}

static ASH__HOT void start_walk(struct ash__cursor *cursor, ash_world *world, ash__query *query,
                                const ash_group *group, purpose aim) {
    ash__store *store = world->store;
    if (store->tables.stale) {
        ash__refresh_queries(store);
    }

    cursor->query = query;
    cursor->table = NULL;
    cursor->values = NULL;
    cursor->moves = store->tables.moves;
    cursor->position = 0;
    cursor->next_row = 0;
    cursor->end_row = 0;
    if (query->plain && !group) {
        cursor->walk = ASH__WALK_LIST | ASH__UNFILTERED;
    } else {
        start_filtered_walk(cursor, world, group, aim);
    }
}

void ash__iter_start(ash_iter *it, ash_world *world, ash__query *query) {
    it->world = world;
    it->rows = (ash_rows){NULL, 0};
    start_walk(&it->cursor, world, query, NULL, TO_VISIT);
}

void ash__iter_start_piece(ash_iter *it, ash_world *world, const ash_iter *whole,
                           ash__table_slice slice) {
    it->world = world;
    it->user = whole->user;
    it->cursor = whole->cursor;
    it->cursor.walk = ASH__WALK_PIECE | (whole->cursor.walk & ASH__WANTS_CHANGES);
    it->cursor.table = slice.table;
    it->cursor.next_row = slice.rows.first;
    it->cursor.end_row = slice.rows.end;
}

static ASH__HOT void start_by_handle(struct ash__cursor *cursor, ash_world *world, ash_query handle,
                                     const ash_group *group, purpose aim) {
    ash__query *query = ash__query_of(&world->store->queries, handle);
    if (query) {
        start_walk(cursor, world, query, group, aim);
    } else {
        *cursor = (struct ash__cursor){.walk = ASH__WALK_DONE};
        ash__report_mistake(world->store, "the query is null or was destroyed");
    }
}

/* To clear the scratch would cost more than a small loop. */
static ASH__HOT ash_iter iterate(ash_world *world, ash_query query, const ash_group *group) {
    ash_iter it;
    it.world = world;
    it.user = NULL;
    it.entities = NULL;
    it.group = ASH_DEFAULT_GROUP;
    it.rows = (ash_rows){NULL, 0};
    it.inactive = NULL;
    start_by_handle(&it.cursor, world, query, group, TO_VISIT);
    return it;
}

ash_iter ash_iterate(ash_world *world, ash_query query) {
    return iterate(world, query, NULL);
}

ash_iter ash_iterate_group(ash_world *world, ash_query query, ash_group group) {
    return iterate(world, query, &group);
}

ash_status ash_iter_status(const ash_iter *it) {
    return it->cursor.walk & ASH__WALK_FAILED ? ASH_NO_MEMORY : ASH_OK;
}

/* ---- Which rows count ---- */

static ASH__HOT bool wants_changes(const struct ash__cursor *cursor) {
    return (cursor->walk & ASH__WANTS_CHANGES) != 0;
}

static bool column_changed(const struct ash__cursor *cursor, const ash__table *table,
                           const ash__column *column, uint32_t page) {
    return page == ASH__ABSENT ? ash__column_changed(&table->storage, column, cursor->since)
                               : ash__page_changed(&table->storage, column, page, cursor->since);
}

/* Whether a table term changed in a page, or in any page if that is ASH__ABSENT. A row that comes
 * to match counts too, so being moved here, activated or woken does. */
static bool table_changed(const struct ash__cursor *cursor, const ash__table *table,
                          uint32_t page) {
    const ash__query *query = cursor->query;
    const uint32_t shown = query->include_inactive ? ASH__ENTITY_COLUMN : ASH__INACTIVE_COLUMN;
    if ((query->least_shown == ASH__AWAKE && table->woken_at > cursor->since) ||
        column_changed(cursor, table, &table->columns[shown], page)) {
        return true;
    }

    for (const ash__term *term = query->terms; term->component; term++) {
        const ash__column *column =
            term->flags & ASH_TERM_CHANGED ? ash__column_in(term->type, table->id) : NULL;
        if (column && column_changed(cursor, table, column, page)) {
            return true;
        }
    }
    return false;
}

/* The steps that narrow a list of rows each return how many are left. They do not branch on a
 * row's answer, which the processor could not predict. */
static uint32_t keep_active(const uint64_t *inactive, uint32_t *rows, uint32_t count) {
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[kept] = rows[i];
        kept += !ash__bit(inactive, row);
    }
    return kept;
}

/* Keeps the members of the set if they are `wanted`, and otherwise the rest. */
static ASH__HOT uint32_t keep_members(const ash__set *set, bool wanted, const ash_entity *entities,
                                      uint32_t *restrict rows, uint32_t count) {
    const ash_entity *members = ash__set_members(set);
    const uint32_t size = set->storage.count;
    if (size == 0) {
        return wanted ? 0 : count;
    }

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = rows[kept] = rows[i];
        const uint32_t *slot = ash__set_slot(set, entities[row]);
        const uint32_t member = slot ? *slot : 0;

        kept += (members[ASH_MIN(member, size - 1)].bits == entities[row].bits) == wanted;
    }
    return (uint32_t)kept;
}

static ASH__OUT_OF_LINE uint32_t keep_matching(const ash__query *query, const ash_entity *entities,
                                               uint32_t *restrict rows, uint32_t count) {
    for (const ash__term *term = query->terms; term->component; term++) {
        if (!term->type->sparse || term->shared || term->type == query->driver ||
            (term->flags & ASH_TERM_OPTIONAL)) {
            continue;
        }

        count = term->flags & ASH_TERM_NONE
                    ? keep_members(&term->type->set, false, entities, rows, count)
                    : keep_members(&term->type->set, true, entities, rows, count);
    }
    return count;
}

/* For a page whose table terms did not change. */
static uint32_t keep_changed(const struct ash__cursor *cursor, const ash_entity *entities,
                             uint32_t *rows, uint32_t count) {
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[kept] = rows[i];
        kept += judge(cursor, entities[row], false, false) == CHANGED;
    }
    return kept;
}

/* Shows those of the page's rows in the scratch that pass the sparse terms, if any does. */
static ASH__HOT bool show_page(ash_iter *it, ash__table *table, uint32_t page, uint32_t count,
                               bool changed) {
    const ash_entity *entities = ash__table_entities(table) + (size_t)page * ASH__PAGE_ROWS;
    if (!changed) {
        count = keep_changed(&it->cursor, entities, it->scratch, count);
    } else if (it->cursor.query->filters_sparse) {
        count = keep_matching(it->cursor.query, entities, it->scratch, count);
    }
    if (count == 0) {
        return false;
    }

    const bool has_gaps = it->scratch[count - 1] != count - 1;
    ash__show_batch(it, table, page * ASH__PAGE_ROWS,
                    (ash_rows){has_gaps ? it->scratch : NULL, count});
    return true;
}

/* The same for rows that a set or a hierarchy led to, whose table and bits are yet to be tested. */
static ASH__HOT bool show_found(ash_iter *it, ash__table *table, uint32_t page, uint32_t count,
                                bool all_changed) {
    const struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    if (table->listing < query->least_shown ||
        ((cursor->walk & ASH__IN_ONE_GROUP) && table->group != cursor->group) ||
        (table != cursor->table && !ash__query_matches(query, table->archetype))) {
        return false;
    }

    if (table->inactive_count > 0 && !query->include_inactive) {
        const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
        count = keep_active(inactive + (size_t)page * (ASH__PAGE_ROWS / 64), it->scratch, count);
    }
    return show_page(it, table, page, count, all_changed || table_changed(cursor, table, page));
}

/* A changed-only query moves its mark only here, so a loop that stops early misses nothing. */
static void end_walk(struct ash__cursor *cursor) {
    if (cursor->walk & ASH__NOTES_CHANGES) {
        cursor->query->seen = cursor->until;
        cursor->query->seen_moves = cursor->moves;
    }
    cursor->walk = ASH__WALK_DONE;
}

/* ---- Table by table ---- */

static ASH__HOT ash__table *next_table(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    const uint32_t kind = cursor->walk & ASH__WALK_KIND;
    const ash__table_list *tables =
        kind == ASH__WALK_GROUP ? &it->world->store->groups.caches.items[cursor->group].tables
                                : &query->tables;

    while ((kind == ASH__WALK_LIST || kind == ASH__WALK_GROUP) &&
           cursor->position < tables->count) {
        ash__table *table = tables->items[cursor->position++];
        if (table->listing >= query->least_shown &&
            (kind == ASH__WALK_LIST || ash__query_matches(query, table->archetype))) {
            return table;
        }
    }

    end_walk(cursor);
    return NULL;
}

ash__table *ash__next_table(ash_iter *it) {
    return next_table(it);
}

static int compare_rows(const void *first, const void *second) {
    const uint32_t a = *(const uint32_t *)first;
    const uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static size_t listed_before(const ash__table *table, uint32_t row) {
    return ash_lower_bound(&row, table->active_rows.items, table->active_rows.count, sizeof row,
                           compare_rows);
}

/* Lists again the rows from the first page that changed to the last, and shifts those after. */
static void relist_active_rows(ash__store *store, ash__table *table) {
    const ash__storage *storage = &table->storage;
    ash__row_range span = {storage->count, storage->count};
    for (ash__row_range run = {0, 0};
         ash__next_changed(storage, &table->columns[ASH__INACTIVE_COLUMN],
                           table->active_rows_listed_at, storage->count, &run);) {
        span = (ash__row_range){ASH_MIN(span.first, run.first), run.end};
    }

    uint32_t *rows = table->active_rows.items;
    const size_t head = listed_before(table, span.first);
    const size_t tail = listed_before(table, span.end);
    const size_t tail_length = listed_before(table, storage->count) - tail;

    table->active_rows.count = storage->count - table->inactive_count;
    memmove(rows + table->active_rows.count - tail_length, rows + tail, tail_length * sizeof *rows);
    ash__list_rows(table, span, false, rows + head);
    table->active_rows_listed_at = ash__close_version(&store->dirty);
}

/* Lends out the table's cached list of active rows, if it is fresh or can safely be made so. */
static bool lend_active_rows(const ash_world *world, ash__table *table) {
    ash__store *store = world->store;
    const bool fresh = !ash__column_changed(&table->storage, &table->columns[ASH__INACTIVE_COLUMN],
                                            table->active_rows_listed_at);
    if (world->is_piece) {
        return fresh;
    }

    if (!fresh) {
        if (table->active_rows_lent_in == store->tables.loop_epoch ||
            !ash_list_reserve(ash__allocator(store), &table->active_rows, table->storage.count)) {
            return false;
        }
        relist_active_rows(store, table);
    }
    table->active_rows_lent_in = store->tables.loop_epoch;
    return true;
}

/* Lists some rows of one page, counted from the page's first. */
static uint32_t list_page(const ash__table *table, ash__row_range rows, bool inactive_too,
                          uint32_t *list) {
    const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    uint32_t count = 0;

    for (uint32_t word = rows.first / 64; word * 64 < rows.end; word++) {
        const uint64_t wanted = inactive_too ? UINT64_MAX : ~inactive[word];
        count += ash__list_bits(wanted & ash__run_mask(rows, word), word * 64 % ASH__PAGE_ROWS,
                                list + count);
    }
    return count;
}

/* Shows the next batch from the rows that are left in the cursor. */
static bool next_in_table(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__query *query = cursor->query;
    ash__table *table = cursor->table;

    while (cursor->next_row < cursor->end_row) {
        const bool all_pass =
            !query->filters_sparse && (query->include_inactive || table->inactive_count == 0);
        const bool all_at_once = all_pass && !query->by_page && !wants_changes(cursor);
        const uint32_t page = cursor->next_row / ASH__PAGE_ROWS;
        const uint32_t page_end = ASH_MIN((page + 1) * ASH__PAGE_ROWS, cursor->end_row);
        const ash__row_range rows = {cursor->next_row, all_at_once ? cursor->end_row : page_end};
        cursor->next_row = rows.end;

        const bool changed = !wants_changes(cursor) || table_changed(cursor, table, page);
        if (changed && all_pass) {
            ash__show_batch(it, table, rows.first, (ash_rows){NULL, rows.end - rows.first});
            return true;
        }
        if ((changed || query->filters_sparse) &&
            show_page(it, table, page, list_page(table, rows, query->include_inactive, it->scratch),
                      changed)) {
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
    } else if (!query->filters_sparse && !query->by_page && hides_inactive &&
               lend_active_rows(it->world, table)) {
        ash__show_batch(it, table, 0,
                        (ash_rows){table->active_rows.items, table->active_rows.count});
        return true;
    }

    cursor->table = table;
    cursor->next_row = 0;
    cursor->end_row = table->storage.count;
    return next_in_table(it);
}

static ASH__OUT_OF_LINE bool next_in_tables(ash_iter *it) {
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

/* ---- Level by level ---- */

static ASH__OUT_OF_LINE bool next_in_levels(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__hierarchy *hierarchy = &cursor->query->hierarchy;

    while (cursor->position < hierarchy->levels.count) {
        const ash__level *level = &hierarchy->levels.items[cursor->position++];
        const uint32_t count = level->rows.end - level->rows.first;

        memcpy(it->scratch, hierarchy->rows.items + level->rows.first, count * sizeof *it->scratch);
        cursor->first_link = level->origin;
        if (show_found(it, level->table, level->page, count, !wants_changes(cursor))) {
            return true;
        }
    }

    end_walk(cursor);
    return false;
}

/* ---- Member by member ---- */

/* A member that is activated or woken leaves no stamp on its set, so after that all count as
 * changed. */
static bool hides_and_revealed(const ash__store *store, const struct ash__cursor *cursor) {
    const bool hides = !cursor->query->include_inactive || cursor->query->least_shown == ASH__AWAKE;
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
    return rows_moved && (cursor->walk & ASH__IN_ONE_GROUP) ? NULL : driving;
}

/* Lists the members from `first` on that lie in one page of one table, in ascending rows. */
static ASH__HOT uint32_t list_members(const ash__store *store, const ash__set *set, uint32_t first,
                                      uint32_t *restrict rows) {
    const uint64_t *records = ash__records(store);
    const ash_entity *members = ash__set_members(set) + first;
    const uint32_t left = set->storage.count - first;

    uint64_t place = ash__record_place(records[ash__index_of(members[0])]);
    const uint64_t page_end = place | (ASH__PAGE_ROWS - 1);

    for (uint32_t count = 0;;) {
        rows[count++] = (uint32_t)(place % ASH__PAGE_ROWS);
        const uint64_t next =
            count < left ? ash__record_place(records[ash__index_of(members[count])]) : 0;

        if (next <= place || next > page_end) {
            return count;
        }
        place = next;
    }
}

/* Members that came and went lead all over the tables, so their records, and then their values, are
 * asked for some batches ahead. */
static ASH__HOT void prefetch_members(const ash__store *store, const ash__query *query,
                                      uint32_t position) {
    const ash__set *set = &query->driver->set;
    if (position + 2 * MEMBERS_AHEAD >= set->storage.count) {
        return;
    }

    const ash_entity *ahead = ash__set_members(set) + position + MEMBERS_AHEAD;
    const uint64_t record = ash__records(store)[ash__index_of(*ahead)];
    ASH__PREFETCH(&ash__records(store)[ash__index_of(ahead[MEMBERS_AHEAD])]);
    ASH__PREFETCH(ash__table_entities(ash__table_of(store, record)) + ash__record_row(record));

    for (const ash__term *term = query->terms; term->component; term++) {
        const ash__column *column = ash__column_in(term->type, ash__record_table(record));
        if (column) {
            ASH__PREFETCH(ash__cell(column, ash__record_row(record)));
        }
    }
}

static ASH__OUT_OF_LINE bool next_in_set(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;
    const ash__store *store = it->world->store;
    const ash__set *set = &cursor->query->driver->set;
    const bool all_changed = !wants_changes(cursor) || hides_and_revealed(store, cursor);
    const ash__term *changing = all_changed ? NULL : only_changing_term(store, cursor);

    while (cursor->position < set->storage.count) {
        if (changing && !member_changed(changing, cursor->position, cursor->since)) {
            cursor->position = (cursor->position / ASH__PAGE_ROWS + 1) * ASH__PAGE_ROWS;
            continue;
        }

        const uint32_t first = cursor->first_link = cursor->position;
        const uint64_t record = ash__records(store)[ash__index_of(ash__set_members(set)[first])];
        const uint32_t count = list_members(store, set, first, it->scratch);

        cursor->position += count;
        prefetch_members(store, cursor->query, cursor->position);
        if (show_found(it, ash__table_of(store, record), ash__record_row(record) / ASH__PAGE_ROWS,
                       count, all_changed)) {
            return true;
        }
    }

    end_walk(cursor);
    return false;
}

/* ---- Stepping ---- */

static ASH__RARE bool refuse_to_go_on(ash_iter *it) {
    const ash__query *query = it->cursor.query;
    ash__report_mistake(it->world->store,
                        "rows moved during a loop over %s: put the loop between ash_defer and "
                        "ash_flush",
                        query->term_count ? query->terms[0].component->name : "everything");
    it->cursor.walk = ASH__WALK_DONE;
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
    if ((cursor->walk & ASH__WALK_KIND) == ASH__WALK_LIST && cursor->table) {
        const ash__table_list *tables = &cursor->query->tables;
        const uint32_t rank = ash__table_list_rank(tables, cursor->table);
        cursor->position = rank + (rank < tables->count && tables->items[rank] == cursor->table);
    }
    return true;
}

/* Every case but the next whole table of a plain query. A call after the end is harmless. */
static ASH__OUT_OF_LINE bool next_by_any_means(ash_iter *it) {
    const struct ash__cursor *cursor = &it->cursor;
    const ash__store *store = it->world->store;
    const uint32_t kind = cursor->walk & ASH__WALK_KIND;
    if (kind == ASH__WALK_DONE) {
        return false;
    }
    if (cursor->moves != store->tables.moves && !follow_parking(it)) {
        return refuse_to_go_on(it);
    }

    if (kind != ASH__WALK_SET && kind != ASH__WALK_LEVELS) {
        return next_in_tables(it);
    }
    if (cursor->turnover != ash__turnover(store, cursor->query)) {
        return refuse_to_go_on(it);
    }
    return kind == ASH__WALK_SET ? next_in_set(it) : next_in_levels(it);
}

/* A processor sees a stream only after a few misses, which is much of a small table's time. Each
 * step of the way to a column's values is asked for one table before the next step needs it. */
static ASH__HOT void prefetch_tables(const ash__query *query, uint32_t position) {
    ash__table *const *next = query->tables.items + position;
    const uint32_t left = query->tables.count - position;
    if (left == 0) {
        return;
    }

    if (left > 2) {
        ASH__PREFETCH(&next[2]->storage.count);
        ASH__PREFETCH(&next[2]->id);
        ASH__PREFETCH(&next[2]->columns[ASH__ENTITY_COLUMN]);
        ASH__PREFETCH(&next[2]->columns[ASH__INACTIVE_COLUMN]);
    }

    for (const ash__term *term = query->terms; term->component; term++) {
        ASH__PREFETCH(ash__column_in(term->type, next[left > 1]->id));

        const ash__column *column = ash__column_in(term->type, next[0]->id);
        const size_t bytes = column ? (size_t)column->size * next[0]->storage.count : 0;
        for (size_t at = 0; at < bytes && at < PREFETCHED_BYTES; at += ASH__CACHE_LINE) {
            ASH__PREFETCH(column->data + at);
        }
    }
}

static ASH__HOT bool next_batch(ash_iter *it) {
    struct ash__cursor *cursor = &it->cursor;

    /* The usual case: the next table on the list, whole. */
    if (!ASH__UNLIKELY(cursor->walk != (ASH__WALK_LIST | ASH__UNFILTERED) ||
                       cursor->next_row != cursor->end_row ||
                       cursor->moves != it->world->store->tables.moves)) {
        const ash__table_list *tables = &cursor->query->tables;
        if (cursor->position >= tables->count) {
            return false;
        }

        ash__table *table = tables->items[cursor->position];
        if (table->inactive_count == 0) {
            prefetch_tables(cursor->query, ++cursor->position);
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
    for (ash__iter_start(it, world, query); next_batch(it);) {
        run(it);
    }
}

void ash__for_each_batch(ash_iter *it, ash_world *world, ash__query *query,
                         void (*run)(ash_iter *it)) {
    /* A small tick is mostly this: one whole table, for which there is no walk to set up. */
    if (query->tables.count != 1 || query->tables.items[0]->inactive_count || !query->plain ||
        world->store->tables.stale) {
        run_batches(it, world, query, run);
        return;
    }

    ash__table *table = query->tables.items[0];
    it->world = world;
    it->cursor.query = query;
    it->cursor.values = NULL;
    it->cursor.walk = ASH__WALK_DONE;
    ash__show_batch(it, table, 0, (ash_rows){NULL, table->storage.count});
    run(it);
}

static uint32_t count_rows(const ash__query *query, const ash__table *table) {
    return table->storage.count - (query->include_inactive ? 0 : table->inactive_count);
}

/* Only a sparse term makes it look at rows. Otherwise the tables' counts are enough. */
static ASH__OUT_OF_LINE uint32_t count_by_walking(ash_world *world, ash_query query) {
    ash_iter it;
    it.world = world;
    start_by_handle(&it.cursor, world, query, NULL, TO_COUNT);

    const ash__query *counted = it.cursor.query;
    uint32_t count = 0;
    if (!counted || counted->driver || counted->filters_sparse) {
        while (ash_next(&it)) {
            count += it.rows.count;
        }
        return count;
    }

    for (const ash__table *table; (table = next_table(&it));) {
        count += count_rows(counted, table);
    }
    return count;
}

uint32_t ash_count(ash_world *world, ash_query query) {
    const ash__query *counted = ash__query_of(&world->store->queries, query);
    if (ASH__UNLIKELY(!counted || !counted->plain || world->store->tables.stale)) {
        return count_by_walking(world, query);
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < counted->tables.count; i++) {
        count += count_rows(counted, counted->tables.items[i]);
    }
    return count;
}

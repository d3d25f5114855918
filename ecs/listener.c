/* listener.c: telling listeners what changed, in rounds, when the tick ends. Their commands wait
 * for the end of the round, so no row moves under the lists that a round hands out. */
#include "store.h"

static ash_status check_listener(const ash_listener_desc *desc, const ash__query *query,
                                 ash_error *err) {
    const bool is_journal = desc->on <= ASH_ON_ADD;
    const bool is_notice = desc->on >= ASH_ON_PARK && desc->on <= ASH_ON_RESET;
    const bool is_local = query->term_count && query->terms[0].type->set.sheet.local;
    const char *fault = NULL;

    for (uint32_t i = 0; i < query->term_count; i++) {
        const bool is_subject = is_journal && i == 0;
        if ((query->terms[i].type->sparse && !is_subject) ||
            (query->terms[i].flags & ASH_TERM_CHANGED)) {
            fault = "cannot filter by a sparse or changed-only term";
        }
    }

    if (is_journal &&
        (query->term_count == 0 || (query->terms[0].flags & ~(uint64_t)ASH_TERM_WRITE))) {
        fault = "needs the component that it listens for as its first term";
    } else if (is_notice && query->term_count > 0) {
        fault = "hears of whole groups, so it takes no terms";
    } else if (desc->on < ASH_ON_ADD && (query->term_count > 1 || query->terms[0].flags)) {
        fault = "takes one term, to read";
    } else if (desc->on < ASH_ON_ADD && is_local != (desc->on == ASH_ON_RELEASE)) {
        fault = "needs ASH_ON_RELEASE for a local component, and ASH_ON_REMOVE for any other";
    }
    return fault ? ash__fail(err, ASH_INVALID, "listener %s %s", desc->name, fault) : ASH_OK;
}

ash_status ash_listener_add(ash_world *world, const ash_listener_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    const ash_allocator *allocator = ash__allocator(store);
    ASH__TRY(ash__require_rest(world, "ash_listener_add", err));
    if (!desc->name || !desc->run || desc->on < ASH_ON_REMOVE || desc->on > ASH_ON_ACTIVATE) {
        return ash__fail(err, ASH_INVALID,
                         "a listener needs a name, a function and what it is `on`");
    }

    ash_query_desc terms = {.include_inactive = true, .include_parked = true};
    memcpy(terms.terms, desc->terms, sizeof terms.terms);

    ash__listener listener = {*desc, NULL};
    ASH__TRY(ash__query_make(store, &terms, NULL, false, &listener.query, err));
    ash_status status = check_listener(desc, listener.query, err);

    listener.desc.name = ash__copy_text(allocator, desc->name);
    if (status == ASH_OK &&
        (!listener.desc.name ||
         !ash__list_reserve(allocator, &store->listeners, store->listeners.count + 1) ||
         (desc->on <= ASH_ON_ADD && !ash__journal_open(store, listener.query->terms[0].type,
                                                       desc->role != ASH_PRESENTATION)))) {
        status = ash__no_memory(err);
    }

    if (status != ASH_OK) {
        ash__release_text(allocator, listener.desc.name);
        ash__query_free(store, listener.query);
        return status;
    }
    store->listeners.items[store->listeners.count++] = listener;
    return ASH_OK;
}

void ash__listeners_release(ash__store *store) {
    for (uint32_t i = 0; i < store->listeners.count; i++) {
        ash__release_text(ash__allocator(store), store->listeners.items[i].desc.name);
        ash__query_free(store, store->listeners.items[i].query);
    }
    ash__list_release(ash__allocator(store), &store->listeners);
}

/* ---- Calling them ---- */

/* Steps through the listeners of one change that run in this tick. */
static const ash__listener *next_listener(const ash__store *store, ash_change change,
                                          uint32_t *next) {
    while (*next < store->listeners.count) {
        const ash__listener *listener = &store->listeners.items[(*next)++];

        /* Every world has host objects of its own to release, whatever its role. */
        if (listener->desc.on == change &&
            (change == ASH_ON_RELEASE || ash__role_runs(store, listener->desc.role))) {
            return listener;
        }
    }
    return NULL;
}

static void begin_listener(ash__store *store, const ash__listener *listener, ash_iter *it) {
    memset(it, 0, offsetof(ash_iter, cursor.scratch));
    it->world = &store->main;
    it->user = listener->desc.user;
    it->cursor.query = listener->query;
    ash__begin_running(store, listener->desc.name);
}

/* Hands out the first rows of a sheet of entities and values. */
static void tell_removed(ash__store *store, const ash__listener *listener, const ash__sheet *sheet,
                         uint32_t count) {
    const ash__column *values = &sheet->columns[ASH__VALUE_COLUMN];
    if (count == 0) {
        return;
    }

    ash_iter it;
    begin_listener(store, listener, &it);
    it.entities = ash__entities(sheet);
    it.rows.count = count;
    it.cursor.values = values->type ? values->data : NULL;
    listener->desc.run(&it);
    ash__end_running(store);
}

/* Each stretch is a table, and its part of store->scratch_rows. */
static void tell_stretches(ash__store *store, const ash__listener *listener, uint32_t first,
                           uint32_t end) {
    if (first == end) {
        return;
    }

    ash_iter it;
    begin_listener(store, listener, &it);
    for (uint32_t i = first; i < end; i++) {
        const ash__stretch *stretch = &store->stretches.items[i];
        const ash_rows rows = {store->scratch_rows.items + stretch->rows.first,
                               stretch->rows.end - stretch->rows.first};

        if (rows.count > 0 && ash__query_matches(listener->query, stretch->table->archetype)) {
            ash__show_batch(&it, stretch->table, 0, rows);
            listener->desc.run(&it);
        }
    }
    ash__end_running(store);
}

static int compare_stretches(const void *first, const void *second) {
    const ash__stretch *a = first;
    const ash__stretch *b = second;
    if (a->table != b->table) {
        return ash__compare_tables(&a->table, &b->table);
    }
    return (a->rows.first > b->rows.first) - (a->rows.first < b->rows.first);
}

static bool reserve_lists(ash__store *store, size_t stretches, size_t rows) {
    if (ash__list_reserve(ash__allocator(store), &store->stretches, stretches) &&
        ash__list_reserve(ash__allocator(store), &store->scratch_rows, rows + 1)) {
        return true;
    }

    ash_fail_tick(&store->main, &(ash_error){ASH_NO_MEMORY, "out of memory for the listeners"});
    return false;
}

/* Sorts the entities by table and row, and returns the number of stretches that they make. */
static uint32_t list_added(ash__store *store, const ash__sheet *added) {
    if (added->count == 0 || !reserve_lists(store, added->count, added->count)) {
        return 0;
    }

    ash__stretch *stretches = store->stretches.items;
    for (uint32_t i = 0; i < added->count; i++) {
        const uint64_t record = ash__record_of(store, ash__entities(added)[i]);
        stretches[i] = (ash__stretch){ash__table_of(store, record), {ash__record_row(record), 0}};
    }
    ash__sort(stretches, added->count, sizeof *stretches, compare_stretches);

    uint32_t count = 0;
    for (uint32_t i = 0; i < added->count; i++) {
        store->scratch_rows.items[i] = stretches[i].rows.first;
        if (count == 0 || stretches[count - 1].table != stretches[i].table) {
            stretches[count++] = (ash__stretch){stretches[i].table, {i, i}};
        }
        stretches[count - 1].rows.end++;
    }
    return count;
}

static bool has_news(const ash__journal *journal) {
    return journal->added.sheet.count > 0 ||
           (journal->removed.count > 0 && !journal->removed.local);
}

/* A rehearsal is undone, but local components are not, so their news must wait for a real tick. */
static bool journal_is_due(const ash__store *store, const ash__journal *journal) {
    return has_news(journal) && !(store->rehearsing && journal->removed.local);
}

static void tell_journals(ash__store *store) {
    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_REMOVE, &next));) {
        const ash__sheet *removed = &listener->query->terms[0].type->journal->removed;
        tell_removed(store, listener, removed, removed->count);
    }
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_ADD, &next));) {
        const ash__journal *journal = listener->query->terms[0].type->journal;
        if (journal_is_due(store, journal)) {
            tell_stretches(store, listener, 0, list_added(store, &journal->added.sheet));
        }
    }

    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__journal *journal = store->journaled_types.items[i]->journal;
        if (journal_is_due(store, journal)) {
            ash__sheet_resize(&journal->added.sheet, 0);
            ash__sheet_resize(&journal->removed,
                              journal->removed.local ? journal->removed.count : 0);
        }
    }
}

static int compare_indices(const void *first, const void *second) {
    const uint32_t a = *(const uint32_t *)first;
    const uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static bool group_had(const ash__group_row *row, ash_change change) {
    if (change == ASH_ON_RESET) {
        return row->reset_untold;
    }
    return row->parked != row->told_parked && row->parked == (change == ASH_ON_PARK);
}

static void tell_groups(ash__store *store) {
    const uint32_t count = store->noticed_groups.count;
    ash__sort(store->noticed_groups.items, count, sizeof(uint32_t), compare_indices);

    for (ash_change change = ASH_ON_PARK; count > 0 && change <= ASH_ON_RESET; change++) {
        const ash__listener *listener;
        for (uint32_t next = 0; (listener = next_listener(store, change, &next));) {
            ash_iter it;
            begin_listener(store, listener, &it);
            for (uint32_t i = 0; i < count; i++) {
                const uint32_t index = store->noticed_groups.items[i];
                if (index < store->groups.count &&
                    group_had(&ash__group_rows(store)[index], change)) {
                    it.group = ash__group_at(store, index);
                    listener->desc.run(&it);
                }
            }
            ash__end_running(store);
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = store->noticed_groups.items[i];
        store->group_caches.items[index].noticed = false;
        if (index < store->groups.count) {
            ash__group_rows(store)[index].told_parked = ash__group_rows(store)[index].parked;
            ash__group_rows(store)[index].reset_untold = false;
            ash__stamp(&store->groups, &store->group_column, index);
        }
    }
    store->noticed_groups.count = 0;
}

/* Lists the rows whose bit became `inactive`, and marks them as told. */
static ash__run list_flipped(ash__store *store, ash__table *table, bool inactive) {
    const uint64_t *now = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    uint64_t *told = ash__bits_of(table, ASH__TOLD_COLUMN);
    const uint32_t end = ASH__MIN(table->untold.end, table->sheet.count);
    ash__run listed = {store->scratch_rows.count, store->scratch_rows.count};

    for (uint32_t word = table->untold.first / 64; word * 64 < end; word++) {
        const uint64_t flipped = (now[word] ^ told[word]) & (inactive ? now[word] : told[word]);
        if (flipped) {
            listed.end +=
                ash__list_bits(flipped, word * 64, store->scratch_rows.items + listed.end);
            told[word] ^= flipped;
            ash__stamp(&table->sheet, &table->columns[ASH__TOLD_COLUMN], word * 64);
        }
    }

    store->scratch_rows.count = listed.end;
    return listed;
}

static void tell_activity(ash__store *store) {
    uint32_t count = 0;
    size_t most_rows = 0;
    for (const ash__table *table = store->untold; table; table = table->next_untold) {
        count++;
        most_rows += table->sheet.count;
    }
    if (count == 0 || !reserve_lists(store, 2 * (size_t)count, most_rows)) {
        return;
    }

    ash__stretch *stretches = store->stretches.items;
    for (uint32_t i = 0; store->untold; store->untold = store->untold->next_untold) {
        stretches[i++] = (ash__stretch){store->untold, {0, 0}};
    }
    ash__sort(stretches, count, sizeof *stretches, compare_stretches);

    /* Everything is listed before anyone is told, so what a listener flips is for the next round.
     */
    store->scratch_rows.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ash__table *table = stretches[i].table;
        stretches[i].rows = list_flipped(store, table, true);
        stretches[count + i] = (ash__stretch){table, list_flipped(store, table, false)};
        table->untold = (ash__run){0, 0};
    }

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_DEACTIVATE, &next));) {
        tell_stretches(store, listener, 0, count);
    }
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_ACTIVATE, &next));) {
        tell_stretches(store, listener, count, 2 * count);
    }
}

static void swap_rows(ash__sheet *sheet, uint32_t first, uint32_t second) {
    for (uint32_t i = 0; first != second && i < sheet->column_count; i++) {
        unsigned char *a = ash__cell(&sheet->columns[i], first);
        unsigned char *b = ash__cell(&sheet->columns[i], second);

        for (uint32_t at = 0; at < sheet->columns[i].size; at++) {
            const unsigned char held = a[at];
            a[at] = b[at];
            b[at] = held;
        }
    }
}

static void release_links_of(ash__store *store, const ash__type *type, uint64_t oldest) {
    ash__sheet *removed = &type->journal->removed;
    const uint64_t *needed_by = ash__cell(&removed->columns[ASH__NEEDED_BY_COLUMN], 0);

    uint32_t due = 0;
    for (uint32_t row = 0; row < removed->count; row++) {
        if (needed_by[row] < oldest) {
            swap_rows(removed, due++, row);
        }
    }

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        if (listener->query->terms[0].type == type) {
            tell_removed(store, listener, removed, due);
        }
    }

    removed->count -= due;
    for (uint32_t i = 0; i < removed->column_count; i++) {
        const ash__column *column = &removed->columns[i];
        memmove(column->data, ash__cell(column, due), ash__column_bytes(column, removed->count));
    }
}

void ash__release_links(ash__store *store, uint64_t oldest) {
    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        const ash__type *type = store->journaled_types.items[i];
        if (type->journal->removed.local && type->journal->removed.count > 0) {
            release_links_of(store, type, oldest);
        }
    }
}

void ash__release_all_links(ash__store *store) {
    store->main.deferrals = 1;
    ash__release_links(store, UINT64_MAX);

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        const ash__sheet *linked = &listener->query->terms[0].type->set.sheet;
        tell_removed(store, listener, linked, linked->count);
    }
    store->main.deferrals = 0;
}

static bool anything_untold(const ash__store *store, bool links_may_be_due) {
    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        const ash__journal *journal = store->journaled_types.items[i]->journal;
        if (journal_is_due(store, journal) ||
            (journal->removed.count > 0 && !store->rehearsing && links_may_be_due)) {
            return true;
        }
    }
    return store->untold || store->noticed_groups.count > 0;
}

void ash__tell_listeners(ash__store *store) {
    ash_world *world = &store->main;
    bool links_may_be_due = true;

    for (uint32_t round = 0; round < ASH_MAX_ROUNDS && world->failure.status == ASH_OK &&
                             anything_untold(store, links_may_be_due);
         round++) {
        world->deferrals = 1;
        if (!store->rehearsing) {
            ash__release_links(store, ash__oldest_checkpoint(store));
        }
        tell_journals(store);
        tell_groups(store);
        tell_activity(store);

        /* Only a command can unlink more, and what is left is waiting for a checkpoint to go. */
        links_may_be_due = world->commands.size > 0;
        world->deferrals = 0;
        if (world->commands.size > 0) {
            ash__begin_running(store, "(listeners' commands)");
            ash__apply_queue(world);
            ash__withdraw_guesses(store);
            ash__end_running(store);
        }
    }
}

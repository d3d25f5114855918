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
        } else if (desc->role == ASH_PRESENTATION && (query->terms[i].flags & ASH_TERM_WRITE) &&
                   !query->terms[i].type->set.sheet.local) {
            fault = "is for presentation, so it may write only local components";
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
    return fault ? ash_fail(err, ASH_INVALID, "listener %s %s", desc->name, fault) : ASH_OK;
}

ash_status ash_listener_add(ash_world *world, const ash_listener_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    const ash_allocator *allocator = ash__allocator(store);
    ASH_TRY(ash__require_rest(world, "ash_listener_add", err));
    if (!desc->name || !desc->run || desc->on < ASH_ON_REMOVE || desc->on > ASH_ON_ACTIVATE) {
        return ash_fail(err, ASH_INVALID,
                        "a listener needs a name, a function and what it is `on`");
    }

    ash_query_desc terms = {.include_inactive = true, .include_parked = true};
    memcpy(terms.terms, desc->terms, sizeof terms.terms);

    ash__listener listener = {*desc, NULL};
    ASH_TRY(ash__query_make(store, &terms, NULL, false, &listener.query, err));
    ash_status status = check_listener(desc, listener.query, err);

    listener.desc.name = ash__copy_text(allocator, desc->name);
    if (status == ASH_OK &&
        (!listener.desc.name ||
         !ash_list_reserve(allocator, &store->listeners, store->listeners.count + 1) ||
         (desc->on <= ASH_ON_ADD && !ash__journal_open(store, listener.query->terms[0].type,
                                                       desc->role != ASH_PRESENTATION)))) {
        status = ash_no_memory(err);
    }

    if (status != ASH_OK) {
        ash__release_text(allocator, listener.desc.name);
        ash__query_free(store, listener.query);
        return status;
    }

    if (desc->role == ASH_PRESENTATION) {
        store->picture.heard |= 1U << desc->on;
        if (desc->on <= ASH_ON_ADD) {
            ash__journal *journal = listener.query->terms[0].type->journal;
            journal->pictured = !journal->removed.local;
        }
    }
    store->listeners.items[store->listeners.count++] = listener;
    return ASH_OK;
}

void ash__listeners_release(ash__store *store) {
    for (uint32_t i = 0; i < store->listeners.count; i++) {
        ash__release_text(ash__allocator(store), store->listeners.items[i].desc.name);
        ash__query_free(store, store->listeners.items[i].query);
    }
    ash_list_release(ash__allocator(store), &store->listeners);
}

/* ---- Calling them ---- */

/* Steps through the listeners of one change that run in this tick. */
static const ash__listener *next_listener(const ash__store *store, ash_change change,
                                          uint32_t *next) {
    while (*next < store->listeners.count) {
        const ash__listener *listener = &store->listeners.items[(*next)++];

        /* Every world has host objects of its own to release, whatever its role. */
        const ash_role role = listener->desc.role;
        if (listener->desc.on == change && (!store->picture.telling || role == ASH_PRESENTATION) &&
            (change == ASH_ON_RELEASE || ash__role_runs(store, role))) {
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

    store->main.deferrals = ASH__SCHEDULED;
    if (listener->desc.role == ASH_PRESENTATION) {
        ash__begin_presenting(store);
    }
}

/* Ends a round, or a part of one. */
static void apply_commands(ash__store *store) {
    store->main.deferrals = 0;
    if (store->main.commands.size > 0) {
        ash__begin_running(store, "(listeners' commands)");
        ash__apply_queue(&store->main);
        ash__withdraw_guesses(store);
        ash__end_running(store);
    }
}

/* Hands out `count` rows of a sheet of entities and values. */
static void tell_removed(ash__store *store, const ash__listener *listener, const ash__sheet *sheet,
                         uint32_t first, uint32_t count) {
    const ash__column *values = &sheet->columns[ASH__VALUE_COLUMN];
    if (count == 0) {
        return;
    }

    ash_iter it;
    begin_listener(store, listener, &it);
    it.entities = ash__entities(sheet) + first;
    it.rows.count = count;
    it.cursor.values = values->type ? ash__cell(values, first) : NULL;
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

static bool require_memory(ash__store *store, bool obtained) {
    if (!obtained) {
        ash_fail_tick(&store->main, &(ash_error){ASH_NO_MEMORY, "out of memory for the listeners"});
    }
    return obtained;
}

static bool reserve_lists(ash__store *store, size_t stretches, size_t rows) {
    const ash_allocator *allocator = ash__allocator(store);
    return require_memory(store, ash_list_reserve(allocator, &store->stretches, stretches) &&
                                     ash_list_reserve(allocator, &store->scratch_rows, rows + 1));
}

/* Sorts the entities by table and row, and returns the number of stretches that they make. */
static uint32_t list_entities(ash__store *store, const ash_entity *entities, uint32_t total) {
    if (total == 0 || !reserve_lists(store, total, total)) {
        return 0;
    }

    ash__stretch *stretches = store->stretches.items;
    for (uint32_t i = 0; i < total; i++) {
        const uint64_t record = ash__record_of(store, entities[i]);
        stretches[i] = (ash__stretch){ash__table_of(store, record), {ash__record_row(record), 0}};
    }
    ash_sort(stretches, total, sizeof *stretches, compare_stretches);

    uint32_t count = 0;
    for (uint32_t i = 0; i < total; i++) {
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

/* Makes up a removal in the room past a journal's last, where it is not state. */
static void put_spare_removal(ash__sheet *removed, uint32_t number, ash_entity entity,
                              const void *value) {
    const ash__column *values = &removed->columns[ASH__VALUE_COLUMN];
    ash__entities(removed)[removed->count + number] = entity;
    if (values->type) {
        memcpy(ash__cell(values, removed->count + number), value, values->size);
    }
}

/* Tells the removals but for those of a debt that is left: presentation never heard of these. */
static void tell_pictured_removals(ash__store *store, const ash__listener *listener) {
    const ash__picture *picture = &store->picture;
    const ash__type *type = listener->query->terms[0].type;
    ash__sheet *removed = &type->journal->removed;
    if (!require_memory(store, ash__sheet_reserve(removed, 2 * (size_t)removed->count))) {
        return;
    }

    uint32_t count = 0;
    for (uint32_t row = 0; row < removed->count; row++) {
        const ash_entity entity = ash__entities(removed)[row];
        if (ash__debt_rank(picture, type->id, entity.bits) ==
            ash__debt_rank(picture, type->id, entity.bits + 1)) {
            put_spare_removal(removed, count++, entity,
                              ash__cell(&removed->columns[ASH__VALUE_COLUMN], row));
        }
    }
    tell_removed(store, listener, removed, removed->count, count);
}

static void tell_journals(ash__store *store) {
    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_REMOVE, &next));) {
        const ash__sheet *removed = &listener->query->terms[0].type->journal->removed;
        if (listener->desc.role == ASH_PRESENTATION && store->picture.debts.count > 0) {
            tell_pictured_removals(store, listener);
        } else {
            tell_removed(store, listener, removed, 0, removed->count);
        }
    }
    if (!store->rehearsing) {
        store->picture.debts.count = 0;
    }

    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_ADD, &next));) {
        const ash__journal *journal = listener->query->terms[0].type->journal;
        if (journal_is_due(store, journal)) {
            const ash__sheet *added = &journal->added.sheet;
            tell_stretches(store, listener, 0,
                           list_entities(store, ash__entities(added), added->count));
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
    ash_sort(store->noticed_groups.items, count, sizeof(uint32_t), compare_indices);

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
    const uint32_t end = ASH_MIN(table->untold.end, table->sheet.count);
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
    ash_sort(stretches, count, sizeof *stretches, compare_stretches);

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
        const ash__column *column = &sheet->columns[i];
        ash__swap(ash__cell(column, first), ash__cell(column, second), column->size);
    }
}

static void release_links_of(ash__store *store, const ash__type *type, uint64_t oldest) {
    ash__journal *journal = type->journal;
    ash__sheet *removed = &journal->removed;
    const uint64_t *needed_by = ash__cell(&removed->columns[ASH__NEEDED_BY_COLUMN], 0);

    /* Those that waited last time are passed over until their checkpoint has gone. */
    const uint32_t first = journal->waiting_for < oldest ? 0 : journal->waiting_count;
    journal->waiting_for = first == 0 ? UINT64_MAX : journal->waiting_for;

    uint32_t due = 0;
    for (uint32_t row = first; row < removed->count; row++) {
        if (needed_by[row] < oldest) {
            swap_rows(removed, first + due++, row);
        } else {
            journal->waiting_for = ASH_MIN(journal->waiting_for, needed_by[row]);
        }
    }

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        if (listener->query->terms[0].type == type) {
            tell_removed(store, listener, removed, first, due);
        }
    }

    journal->waiting_count = removed->count -= due;
    for (uint32_t i = 0; due > 0 && i < removed->column_count; i++) {
        const ash__column *column = &removed->columns[i];
        memmove(ash__cell(column, first), ash__cell(column, first + due),
                ash__column_bytes(column, removed->count - first));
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
    ash__release_links(store, UINT64_MAX);

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        const ash__sheet *linked = &listener->query->terms[0].type->set.sheet;
        tell_removed(store, listener, linked, 0, linked->count);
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
        if (!store->rehearsing) {
            ash__release_links(store, ash__oldest_checkpoint(store));
        }
        tell_journals(store);
        tell_groups(store);
        tell_activity(store);

        /* Only a command can unlink more, and what is left is waiting for a checkpoint to go. */
        links_may_be_due = world->commands.size > 0;
        apply_commands(store);
    }
}

/* ---- After a restore or a load ---- */

/* Steps through the debts of one topic that came, or those that went. NULL starts and ends. */
static const ash__debt *next_debt(const ash__picture *picture, uint32_t topic, bool came,
                                  const ash__debt *last) {
    const ash__debt *debts = picture->debts.items;
    uint32_t i = last ? (uint32_t)(last - debts) + 1 : ash__debt_rank(picture, topic, 0);

    for (; i < picture->debts.count && debts[i].topic == topic; i++) {
        if ((debts[i].weight > 0) == came) {
            return &debts[i];
        }
    }
    return NULL;
}

/* Whether what came has gone again, by a removal that the journal has yet to tell. */
static bool is_overtaken(const ash__store *store, const ash__debt *debt) {
    if (debt->topic >= ASH__INACTIVITY || debt->weight < 0) {
        return false;
    }

    const ash_entity entity = {debt->subject};
    ash__type *type = store->types.items[debt->topic];
    return !ash__locate(store, entity, type).sheet ||
           ash__set_find(&type->journal->added, entity) != ASH__ABSENT;
}

static void tell_what_went(ash__store *store, const ash__listener *listener) {
    const ash__picture *picture = &store->picture;
    const ash__type *type = listener->query->terms[0].type;
    ash__sheet *removed = &type->journal->removed;
    const uint32_t most =
        ash__debt_rank(picture, type->id + 1, 0) - ash__debt_rank(picture, type->id, 0);
    if (!require_memory(store, ash__sheet_reserve(removed, (size_t)removed->count + most))) {
        return;
    }

    uint32_t count = 0;
    for (const ash__debt *debt = NULL; (debt = next_debt(picture, type->id, false, debt));) {
        put_spare_removal(removed, count++, (ash_entity){debt->subject},
                          picture->values.data ? picture->values.data + debt->value
                                               : type->initial);
    }
    tell_removed(store, listener, removed, removed->count, count);
}

static void tell_owed_rows(ash__store *store, const ash__listener *listener, uint32_t topic,
                           bool came) {
    ash_entity *entities = store->scratch_entities.items;
    uint32_t count = 0;

    for (const ash__debt *debt = NULL; (debt = next_debt(&store->picture, topic, came, debt));) {
        entities[count].bits = debt->subject;
        count += ash_alive(&store->main, entities[count]) && !is_overtaken(store, debt);
    }
    tell_stretches(store, listener, 0, list_entities(store, entities, count));
}

static void tell_owed_groups(ash__store *store, const ash__listener *listener, uint32_t topic,
                             bool came) {
    for (const ash__debt *debt = NULL; (debt = next_debt(&store->picture, topic, came, debt));) {
        if (ash__group_row_of(store, (ash_group){debt->subject})) {
            ash_iter it;
            begin_listener(store, listener, &it);
            it.group.bits = debt->subject;
            listener->desc.run(&it);
            ash__end_running(store);
        }
    }
}

static void tell_owed(ash__store *store, ash_change change) {
    const ash__listener *listener;

    for (uint32_t next = 0; (listener = next_listener(store, change, &next));) {
        if (change == ASH_ON_REMOVE) {
            tell_what_went(store, listener);
        } else if (change == ASH_ON_ADD) {
            tell_owed_rows(store, listener, listener->query->terms[0].type->id, true);
        } else if (change >= ASH_ON_DEACTIVATE) {
            tell_owed_rows(store, listener, ASH__INACTIVITY, change == ASH_ON_DEACTIVATE);
        } else {
            tell_owed_groups(store, listener,
                             change == ASH_ON_RESET ? ASH__RESETTING : ASH__PARKING,
                             change == ASH_ON_PARK);
        }
    }
    apply_commands(store);
}

void ash__tell_debts(ash__store *store) {
    /* What is added has its host objects before it is hidden, and nothing shows it again after. */
    static const ash_change order[] = {ASH_ON_REMOVE,    ASH_ON_ADD,  ASH_ON_RESET,
                                       ASH_ON_WAKE,      ASH_ON_PARK, ASH_ON_ACTIVATE,
                                       ASH_ON_DEACTIVATE};

    ash__picture *picture = &store->picture;
    if (!require_memory(store, ash__picture_after_load(store) &&
                                   ash_list_reserve(ash__allocator(store), &store->scratch_entities,
                                                    picture->debts.count))) {
        return;
    }

    picture->telling = true;
    for (size_t i = 0; i < ASH_COUNT_OF(order); i++) {
        tell_owed(store, order[i]);
    }
    picture->telling = picture->due = false;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < picture->debts.count; i++) {
        if (is_overtaken(store, &picture->debts.items[i])) {
            picture->debts.items[kept++] = picture->debts.items[i];
        }
    }
    picture->debts.count = kept;
    picture->values.size = 0;
}

bool ash_restoring(const ash_world *world) {
    return world->store->picture.telling;
}

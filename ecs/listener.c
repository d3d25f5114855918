/* listener.c: notifying listeners of what changed, in rounds, when the tick ends. Their commands
 * wait for the end of the round, so no row moves under the lists that a round hands out. */
#include "error.h"
#include "lookup.h"
#include "running.h"

/* Refuses the terms that a listener of this kind could never be given a batch for. */
static ash_status check_listener(const ash_listener_desc *desc, const ash__query *query,
                                 ash_error *err) {
    const bool reads_log = desc->on <= ASH_ON_ADD;
    const bool is_notice = desc->on >= ASH_ON_PARK && desc->on <= ASH_ON_RESET;
    const bool is_local = query->term_count && query->terms[0].type->set.storage.local;
    const char *fault = NULL;

    for (uint32_t i = 0; i < query->term_count; i++) {
        const bool is_subject = reads_log && i == 0;
        if ((query->terms[i].type->sparse && !is_subject) ||
            (query->terms[i].flags & ASH_TERM_CHANGED)) {
            fault = "cannot filter by a sparse or changed-only term";
        } else if (desc->role == ASH_PRESENTATION && (query->terms[i].flags & ASH_TERM_WRITE) &&
                   !query->terms[i].type->set.storage.local) {
            fault = "is for presentation, so it may write only local components";
        }
    }

    if (reads_log &&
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

/* Checks the desc, and makes the query that describes its terms. */
static ash_status make_query(ash__store *store, const ash_listener_desc *desc, ash__query **query,
                             ash_error *err) {
    if (!desc->name) {
        return ash_fail(err, ASH_INVALID, "a listener needs a name");
    }
    if (!desc->run || desc->on < ASH_ON_REMOVE || desc->on > ASH_ON_ACTIVATE) {
        return ash_fail(err, ASH_INVALID, "the listener %s needs a function and what it is `on`",
                        desc->name);
    }

    ash_query_desc terms = {.include_inactive = true, .include_parked = true};
    memcpy(terms.terms, desc->terms, sizeof terms.terms);
    ASH_TRY(ash__query_make(store, &terms, NULL, false, query, err));

    const ash_status status = check_listener(desc, *query, err);
    if (status != ASH_OK) {
        ash__query_free(store, *query);
    }
    return status;
}

ash_status ash_listener_add(ash_world *world, const ash_listener_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    const ash_allocator *allocator = ash__allocator(store);
    ash__listener listener = {*desc, NULL};
    ASH_TRY(ash__require_rest(world, "ash_listener_add", err));
    ASH_TRY(make_query(store, desc, &listener.query, err));

    listener.desc.name = ash__copy_text(allocator, desc->name);
    if (!listener.desc.name ||
        !ash_list_reserve(allocator, &store->listeners.all, store->listeners.all.count + 1) ||
        (desc->on <= ASH_ON_ADD &&
         !ash__log_open(store, listener.query->terms[0].type, desc->role != ASH_PRESENTATION))) {
        ash__release_text(allocator, listener.desc.name);
        ash__query_free(store, listener.query);
        return ash_no_memory(err);
    }

    if (desc->role == ASH_PRESENTATION) {
        store->presentation.heard |= 1U << desc->on;
        if (desc->on <= ASH_ON_ADD) {
            ash__change_log *log = listener.query->terms[0].type->log;
            log->presented = !log->removed.local;
        }
    }
    store->listeners.all.items[store->listeners.all.count++] = listener;
    return ASH_OK;
}

/* These decide what the world logs and hashes, so a replacement must keep them. */
static bool hear_alike(const ash__listener *first, const ash__listener *second) {
    return first->desc.on == second->desc.on && first->desc.role == second->desc.role &&
           (first->desc.on > ASH_ON_ADD ||
            first->query->terms[0].type == second->query->terms[0].type);
}

/* Listeners may share a name, so it finds the first that also hears the same. */
static ash_status find_replaced(const ash__store *store, const ash__listener *fresh,
                                ash__listener **replaced, ash_error *err) {
    const char *name = fresh->desc.name;
    ash__nearest nearest = {.wanted = name};
    bool is_known = false;

    for (uint32_t i = 0; i < store->listeners.all.count; i++) {
        *replaced = &store->listeners.all.items[i];
        const bool is_named = strcmp((*replaced)->desc.name, name) == 0;
        if (is_named && hear_alike(*replaced, fresh)) {
            return ASH_OK;
        }
        is_known |= is_named;
        ash__nearest_offer(&nearest, (*replaced)->desc.name);
    }

    for (uint32_t i = 0; !is_known && i < store->systems.all.count; i++) {
        if (strcmp(store->systems.all.items[i]->desc.name, name) == 0) {
            return ash_fail(err, ASH_NOT_FOUND,
                            "\"%.80s\" is a system, not a listener: use ash_system_replace", name);
        }
    }
    return is_known ? ash_fail(err, ASH_INVALID,
                               "listener %s must keep its role, its `on` and the component that it "
                               "listens for",
                               name)
                    : ash_fail(err, ASH_NOT_FOUND, "unknown listener \"%.80s\"%s", name,
                               ash__nearest_hint(&nearest));
}

ash_status ash_listener_replace(ash_world *world, const ash_listener_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ash__listener fresh = {*desc, NULL};
    ASH_TRY(ash__require_rest(world, "ash_listener_replace", err));
    ASH_TRY(make_query(store, desc, &fresh.query, err));

    ash__listener *replaced = NULL;
    const ash_status status = find_replaced(store, &fresh, &replaced, err);
    if (status != ASH_OK) {
        ash__query_free(store, fresh.query);
        return status;
    }

    ash__query_free(store, replaced->query);
    fresh.desc.name = replaced->desc.name;
    *replaced = fresh;
    return ASH_OK;
}

void ash__listeners_release(ash__store *store) {
    for (uint32_t i = 0; i < store->listeners.all.count; i++) {
        ash__release_text(ash__allocator(store), store->listeners.all.items[i].desc.name);
        ash__query_free(store, store->listeners.all.items[i].query);
    }
    ash_list_release(ash__allocator(store), &store->listeners.all);
    ash_list_release(ash__allocator(store), &store->listeners.slices);
    ash_list_release(ash__allocator(store), &store->listeners.rows);
    ash_list_release(ash__allocator(store), &store->listeners.entities);
}

/* ---- Calling them ---- */

/* Steps through the listeners of one change that run in this tick. */
static const ash__listener *next_listener(const ash__store *store, ash_change change,
                                          uint32_t *next) {
    while (*next < store->listeners.all.count) {
        const ash__listener *listener = &store->listeners.all.items[(*next)++];

        /* Every world has host objects of its own to release, whatever its role. */
        const ash_role role = listener->desc.role;
        if (listener->desc.on == change &&
            (!store->presentation.correcting || role == ASH_PRESENTATION) &&
            (change == ASH_ON_RELEASE ||
             (ash__role_runs(store, role) && ash__is_switched_on(store, listener->desc.name)))) {
            return listener;
        }
    }
    return NULL;
}

/* Its changes are queued until the round ends. */
static void begin_listener(ash__store *store, const ash__listener *listener, ash_iter *it) {
    memset(it, 0, offsetof(ash_iter, scratch));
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
    if (store->main.queue.commands.size > 0) {
        ash__begin_running(store, "(listeners' commands)");
        ash__apply_queue(&store->main);
        ash__withdraw_guesses(store);
        ash__end_running(store);
    }
}

/* Hands out `count` rows of a storage of entities and values. */
static void notify_removed(ash__store *store, const ash__listener *listener,
                           const ash__storage *storage, uint32_t first, uint32_t count) {
    const ash__column *values = &storage->columns[ASH__VALUE_COLUMN];
    if (count == 0) {
        return;
    }

    ash_iter it;
    begin_listener(store, listener, &it);
    it.entities = ash__entities(storage) + first;
    it.rows.count = count;
    it.cursor.values = values->type ? ash__cell(values, first) : NULL;
    listener->desc.run(&it);
    ash__end_running(store);
}

/* Each slice is a table, and its part of the scratch rows. */
static void notify_slices(ash__store *store, const ash__listener *listener, uint32_t first,
                          uint32_t end) {
    if (first == end) {
        return;
    }

    ash_iter it;
    begin_listener(store, listener, &it);
    for (uint32_t i = first; i < end; i++) {
        const ash__table_slice *slice = &store->listeners.slices.items[i];
        const ash_rows rows = {store->listeners.rows.items + slice->rows.first,
                               slice->rows.end - slice->rows.first};

        if (rows.count > 0 && ash__query_matches(listener->query, slice->table->archetype)) {
            ash__show_batch(&it, slice->table, 0, rows);
            listener->desc.run(&it);
        }
    }
    ash__end_running(store);
}

static int compare_slices(const void *first, const void *second) {
    const ash__table_slice *a = first;
    const ash__table_slice *b = second;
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

static bool reserve_lists(ash__store *store, size_t slices, size_t rows) {
    const ash_allocator *allocator = ash__allocator(store);
    return require_memory(store, ash_list_reserve(allocator, &store->listeners.slices, slices) &&
                                     ash_list_reserve(allocator, &store->listeners.rows, rows + 1));
}

/* Sorts the entities by table and row, and returns the number of slices that they make. */
static uint32_t list_entities(ash__store *store, const ash_entity *entities, uint32_t total) {
    if (total == 0 || !reserve_lists(store, total, total)) {
        return 0;
    }

    ash__table_slice *slices = store->listeners.slices.items;
    for (uint32_t i = 0; i < total; i++) {
        const uint64_t record = ash__record_of(store, entities[i]);
        slices[i] = (ash__table_slice){ash__table_of(store, record), {ash__record_row(record), 0}};
    }
    ash_sort(slices, total, sizeof *slices, compare_slices);

    uint32_t count = 0;
    for (uint32_t i = 0; i < total; i++) {
        store->listeners.rows.items[i] = slices[i].rows.first;
        if (count == 0 || slices[count - 1].table != slices[i].table) {
            slices[count++] = (ash__table_slice){slices[i].table, {i, i}};
        }
        slices[count - 1].rows.end++;
    }
    return count;
}

/* A local component's removals are not counted: they wait for their checkpoint, and are released
 * apart. */
static bool has_pending(const ash__change_log *log) {
    return log->added.storage.count > 0 || (log->removed.count > 0 && !log->removed.local);
}

/* A dry run is undone, but local components are not, so their changes must wait for a real tick. */
static bool log_is_due(const ash__store *store, const ash__change_log *log) {
    return has_pending(log) && !(store->ticker.dry_run && log->removed.local);
}

/* Makes up a removal in the room past a change log's last, where it is not state. */
static void put_spare_removal(ash__storage *removed, uint32_t number, ash_entity entity,
                              const void *value) {
    const ash__column *values = &removed->columns[ASH__VALUE_COLUMN];
    ash__entities(removed)[removed->count + number] = entity;
    if (values->type) {
        memcpy(ash__cell(values, removed->count + number), value, values->size);
    }
}

/* Tells the removals but for those of a correction that is left: presentation never heard of
 * these. */
static void notify_presented_removals(ash__store *store, const ash__listener *listener) {
    const ash__presentation *presentation = &store->presentation;
    const ash__type *type = listener->query->terms[0].type;
    ash__storage *removed = &type->log->removed;
    if (!require_memory(store, ash__storage_reserve(removed, 2 * (size_t)removed->count))) {
        return;
    }

    uint32_t count = 0;
    for (uint32_t row = 0; row < removed->count; row++) {
        const ash_entity entity = ash__entities(removed)[row];
        if (ash__correction_rank(presentation, type->id, entity.bits) ==
            ash__correction_rank(presentation, type->id, entity.bits + 1)) {
            put_spare_removal(removed, count++, entity,
                              ash__cell(&removed->columns[ASH__VALUE_COLUMN], row));
        }
    }
    notify_removed(store, listener, removed, removed->count, count);
}

/* Removals come before additions, so a component that was removed and added again is heard in that
 * order. */
static void notify_logs(ash__store *store) {
    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_REMOVE, &next));) {
        const ash__storage *removed = &listener->query->terms[0].type->log->removed;
        if (listener->desc.role == ASH_PRESENTATION && store->presentation.corrections.count > 0) {
            notify_presented_removals(store, listener);
        } else {
            notify_removed(store, listener, removed, 0, removed->count);
        }
    }
    if (!store->ticker.dry_run) {
        store->presentation.corrections.count = 0;
    }

    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_ADD, &next));) {
        const ash__change_log *log = listener->query->terms[0].type->log;
        if (log_is_due(store, log)) {
            const ash__storage *added = &log->added.storage;
            notify_slices(store, listener, 0,
                          list_entities(store, ash__entities(added), added->count));
        }
    }

    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        ash__change_log *log = store->types.logged.items[i]->log;
        if (log_is_due(store, log)) {
            ash__storage_resize(&log->added.storage, 0);
            ash__storage_resize(&log->removed, log->removed.local ? log->removed.count : 0);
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
        return row->reset_pending;
    }
    return row->parked != row->notified_parked && row->parked == (change == ASH_ON_PARK);
}

/* By index, since the order in which groups were noticed differs after a restore. */
static void notify_groups(ash__store *store) {
    const uint32_t count = store->groups.noticed.count;
    ash_sort(store->groups.noticed.items, count, sizeof(uint32_t), compare_indices);

    for (ash_change change = ASH_ON_PARK; count > 0 && change <= ASH_ON_RESET; change++) {
        const ash__listener *listener;
        for (uint32_t next = 0; (listener = next_listener(store, change, &next));) {
            ash_iter it;
            begin_listener(store, listener, &it);
            for (uint32_t i = 0; i < count; i++) {
                const uint32_t index = store->groups.noticed.items[i];
                if (index < store->groups.storage.count &&
                    group_had(&ash__group_rows(store)[index], change)) {
                    it.group = ash__group_at(store, index);
                    listener->desc.run(&it);
                }
            }
            ash__end_running(store);
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = store->groups.noticed.items[i];
        store->groups.caches.items[index].noticed = false;
        if (index < store->groups.storage.count) {
            ash__group_rows(store)[index].notified_parked = ash__group_rows(store)[index].parked;
            ash__group_rows(store)[index].reset_pending = false;
            ash__stamp(&store->groups.storage, &store->groups.column, index);
        }
    }
    store->groups.noticed.count = 0;
}

/* Lists the rows whose bit became `inactive`, and marks them as notified. */
static ash__row_range list_flipped(ash__store *store, ash__table *table, bool inactive) {
    const uint64_t *now = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    uint64_t *notified = ash__bits_of(table, ASH__NOTIFIED_COLUMN);
    const uint32_t end = ASH_MIN(table->pending.end, table->storage.count);
    ash__row_range listed = {store->listeners.rows.count, store->listeners.rows.count};

    for (uint32_t word = table->pending.first / 64; word * 64 < end; word++) {
        const uint64_t flipped =
            (now[word] ^ notified[word]) & (inactive ? now[word] : notified[word]);
        if (flipped) {
            listed.end +=
                ash__list_bits(flipped, word * 64, store->listeners.rows.items + listed.end);
            notified[word] ^= flipped;
            ash__stamp(&table->storage, &table->columns[ASH__NOTIFIED_COLUMN], word * 64);
        }
    }

    store->listeners.rows.count = listed.end;
    return listed;
}

/* The first half of the slices holds the deactivated rows, and the second the activated. */
static void notify_activity(ash__store *store) {
    uint32_t count = 0;
    size_t most_rows = 0;
    for (const ash__table *table = store->tables.pending; table; table = table->next_pending) {
        count++;
        most_rows += table->storage.count;
    }
    if (count == 0 || !reserve_lists(store, 2 * (size_t)count, most_rows)) {
        return;
    }

    ash__table_slice *slices = store->listeners.slices.items;
    for (uint32_t i = 0; store->tables.pending;
         store->tables.pending = store->tables.pending->next_pending) {
        slices[i++] = (ash__table_slice){store->tables.pending, {0, 0}};
    }
    ash_sort(slices, count, sizeof *slices, compare_slices);

    /* Everything is listed before anyone is told, so what a listener flips is for the next
     * round. */
    store->listeners.rows.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ash__table *table = slices[i].table;
        slices[i].rows = list_flipped(store, table, true);
        slices[count + i] = (ash__table_slice){table, list_flipped(store, table, false)};
        table->pending = (ash__row_range){0, 0};
    }

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_DEACTIVATE, &next));) {
        notify_slices(store, listener, 0, count);
    }
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_ACTIVATE, &next));) {
        notify_slices(store, listener, count, 2 * count);
    }
}

static void swap_rows(ash__storage *storage, uint32_t first, uint32_t second) {
    for (uint32_t i = 0; first != second && i < storage->column_count; i++) {
        const ash__column *column = &storage->columns[i];
        ash__swap(ash__cell(column, first), ash__cell(column, second), column->size);
    }
}

/* Gathers the removed values that are due into one run of rows, hands that out, and closes the
 * gap. */
static void release_links_of(ash__store *store, const ash__type *type, uint64_t oldest) {
    ash__change_log *log = type->log;
    ash__storage *removed = &log->removed;
    const uint64_t *needed_by = ash__cell(&removed->columns[ASH__NEEDED_BY_COLUMN], 0);

    /* Those that waited last time are passed over until their checkpoint has gone. */
    const uint32_t first = log->waiting_for < oldest ? 0 : log->waiting_count;
    log->waiting_for = first == 0 ? UINT64_MAX : log->waiting_for;

    uint32_t due = 0;
    for (uint32_t row = first; row < removed->count; row++) {
        if (needed_by[row] < oldest) {
            swap_rows(removed, first + due++, row);
        } else {
            log->waiting_for = ASH_MIN(log->waiting_for, needed_by[row]);
        }
    }

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        if (listener->query->terms[0].type == type) {
            notify_removed(store, listener, removed, first, due);
        }
    }

    log->waiting_count = removed->count -= due;
    for (uint32_t i = 0; due > 0 && i < removed->column_count; i++) {
        const ash__column *column = &removed->columns[i];
        memmove(ash__cell(column, first), ash__cell(column, first + due),
                ash__column_bytes(column, removed->count - first));
    }
}

/* Notifies the release listeners of the host objects that no checkpoint from `oldest` on needs. */
static void release_links(ash__store *store, uint64_t oldest) {
    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        const ash__type *type = store->types.logged.items[i];
        if (type->log->removed.local && type->log->removed.count > 0) {
            release_links_of(store, type, oldest);
        }
    }
}

void ash__release_due_links(ash__store *store) {
    release_links(store, ash__oldest_checkpoint(&store->history));
    apply_commands(store);
}

void ash__release_all_links(ash__store *store) {
    release_links(store, UINT64_MAX);

    const ash__listener *listener;
    for (uint32_t next = 0; (listener = next_listener(store, ASH_ON_RELEASE, &next));) {
        const ash__storage *linked = &listener->query->terms[0].type->set.storage;
        notify_removed(store, listener, linked, 0, linked->count);
    }
    store->main.deferrals = 0;
}

static bool anything_pending(const ash__store *store, bool links_may_be_due) {
    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        const ash__change_log *log = store->types.logged.items[i]->log;
        if (log_is_due(store, log) ||
            (log->removed.count > 0 && !store->ticker.dry_run && links_may_be_due)) {
            return true;
        }
    }
    return store->tables.pending || store->groups.noticed.count > 0;
}

/* Each round hears what the commands of the round before did. What the last round leaves waits for
 * the next tick. */
void ash__notify_listeners(ash__store *store) {
    ash_world *world = &store->main;
    bool links_may_be_due = true;

    for (uint32_t round = 0; round < ASH_MAX_ROUNDS && world->failure.status == ASH_OK &&
                             anything_pending(store, links_may_be_due);
         round++) {
        if (!store->ticker.dry_run) {
            release_links(store, ash__oldest_checkpoint(&store->history));
        }
        notify_logs(store);
        notify_groups(store);
        notify_activity(store);

        /* Only a command can unlink more, and what is left is waiting for a checkpoint to go. */
        links_may_be_due = world->queue.commands.size > 0;
        apply_commands(store);
    }

    if (store->presentation.lost.count > 0 && !store->ticker.dry_run &&
        world->failure.status == ASH_OK) {
        store->presentation.lost.count = 0;
    }
}

/* ---- After a restore or a load ---- */

/* Steps through the corrections of one topic that came, or those that went. NULL starts and
 * ends. */
static const ash__correction *next_correction(const ash__presentation *presentation, uint32_t topic,
                                              bool came, const ash__correction *last) {
    const ash__correction *corrections = presentation->corrections.items;
    uint32_t i =
        last ? (uint32_t)(last - corrections) + 1 : ash__correction_rank(presentation, topic, 0);

    for (; i < presentation->corrections.count && corrections[i].topic == topic; i++) {
        if ((corrections[i].weight > 0) == came) {
            return &corrections[i];
        }
    }
    return NULL;
}

/* Whether what came has gone again, by a removal that the change log has yet to tell. */
static bool is_overtaken(const ash__store *store, const ash__correction *correction) {
    if (correction->topic >= ASH__INACTIVITY || correction->weight < 0) {
        return false;
    }

    const ash_entity entity = {correction->subject};
    ash__type *type = store->types.all.items[correction->topic];
    return !ash__locate(store, entity, type).storage ||
           ash__set_find(&type->log->added, entity) != ASH__ABSENT;
}

/* The removed values are laid out in the spare rows of the change log, to make a column of them. */
static void notify_owed_removals(ash__store *store, const ash__listener *listener) {
    const ash__presentation *presentation = &store->presentation;
    const ash__type *type = listener->query->terms[0].type;
    ash__storage *removed = &type->log->removed;
    const uint32_t most = ash__correction_rank(presentation, type->id + 1, 0) -
                          ash__correction_rank(presentation, type->id, 0);
    if (!require_memory(store, ash__storage_reserve(removed, (size_t)removed->count + most))) {
        return;
    }

    uint32_t count = 0;
    for (const ash__correction *correction = NULL;
         (correction = next_correction(presentation, type->id, false, correction));) {
        put_spare_removal(removed, count++, (ash_entity){correction->subject},
                          presentation->values.data ? presentation->values.data + correction->value
                                                    : type->initial);
    }
    notify_removed(store, listener, removed, removed->count, count);
}

static void notify_owed_rows(ash__store *store, const ash__listener *listener, uint32_t topic,
                             bool came) {
    ash_entity *entities = store->listeners.entities.items;
    uint32_t count = 0;

    for (const ash__correction *correction = NULL;
         (correction = next_correction(&store->presentation, topic, came, correction));) {
        entities[count].bits = correction->subject;
        count += ash_alive(&store->main, entities[count]) && !is_overtaken(store, correction);
    }
    notify_slices(store, listener, 0, list_entities(store, entities, count));
}

static void notify_owed_groups(ash__store *store, const ash__listener *listener, uint32_t topic,
                               bool came) {
    for (const ash__correction *correction = NULL;
         (correction = next_correction(&store->presentation, topic, came, correction));) {
        if (ash__group_row_of(store, (ash_group){correction->subject})) {
            ash_iter it;
            begin_listener(store, listener, &it);
            it.group.bits = correction->subject;
            listener->desc.run(&it);
            ash__end_running(store);
        }
    }
}

/* Commands apply after each kind of change, so that the next kind sees the host objects that this
 * one linked. */
static void notify_owed(ash__store *store, ash_change change) {
    const ash__listener *listener;

    for (uint32_t next = 0; (listener = next_listener(store, change, &next));) {
        if (change == ASH_ON_REMOVE) {
            notify_owed_removals(store, listener);
        } else if (change == ASH_ON_ADD) {
            notify_owed_rows(store, listener, listener->query->terms[0].type->id, true);
        } else if (change >= ASH_ON_DEACTIVATE) {
            notify_owed_rows(store, listener, ASH__INACTIVITY, change == ASH_ON_DEACTIVATE);
        } else {
            notify_owed_groups(store, listener,
                               change == ASH_ON_RESET ? ASH__RESETTING : ASH__PARKING,
                               change == ASH_ON_PARK);
        }
    }
    apply_commands(store);
}

/* Keeps the corrections that were overtaken, so that their removals are not delivered either. */
void ash__notify_corrections(ash__store *store) {
    /* What is added has its host objects before it is hidden, and nothing shows it again after. */
    static const ash_change order[] = {ASH_ON_REMOVE,    ASH_ON_ADD,  ASH_ON_RESET,
                                       ASH_ON_WAKE,      ASH_ON_PARK, ASH_ON_ACTIVATE,
                                       ASH_ON_DEACTIVATE};

    ash__presentation *presentation = &store->presentation;
    if (!require_memory(store,
                        ash__correct_after_load(store) &&
                            ash_list_reserve(ash__allocator(store), &store->listeners.entities,
                                             presentation->corrections.count))) {
        return;
    }

    presentation->correcting = true;
    for (size_t i = 0; i < ASH_COUNT_OF(order); i++) {
        notify_owed(store, order[i]);
    }
    presentation->correcting = presentation->due = false;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < presentation->corrections.count; i++) {
        if (is_overtaken(store, &presentation->corrections.items[i])) {
            presentation->corrections.items[kept++] = presentation->corrections.items[i];
        }
    }
    presentation->corrections.count = kept;
    presentation->values.size = 0;
}

bool ash_restoring(const ash_world *world) {
    return world->store->presentation.correcting;
}

/* checkpoint.c: taking checkpoints and going back to them. Both do all that can fail before they
 * change anything, and both cost what was stamped since the shadows were last brought up to
 * date. */
#include "despawn.h"
#include "error.h"
#include "lookup.h"

enum { HOST_STATE_ALIGN = 16 };

/* Steps through the storages that may differ from their shadows; NULL starts and ends. */
static ASH__HOT ash__storage *next_unshadowed(const ash__store *store,
                                              const ash__storage *storage) {
    ash__storage *next = storage ? storage->older : store->dirty.newest;
    while (next && next->local && next->newest_stamp > store->history.shadowed_at) {
        next = next->older;
    }
    return next && next->newest_stamp > store->history.shadowed_at ? next : NULL;
}

/* ---- Taking one ---- */

static bool create_history(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t capacity = store->settings.checkpoints;
    ash__checkpoint *ring = ash_obtain(allocator, capacity, sizeof *ring);
    if (!ring) {
        return false;
    }

    store->history =
        (ash__checkpoints){.ring = ring, .capacity = capacity, .host_state.allocator = *allocator};
    for (uint32_t i = 0; i < capacity; i++) {
        ring[i].undone_rows.allocator = *allocator;
        ring[i].host_state.allocator = *allocator;
    }
    return true;
}

void ash__checkpoints_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__checkpoints *history = &store->history;

    for (uint32_t i = 0; i < history->capacity; i++) {
        ash_list_release(allocator, &history->ring[i].undos);
        ash_bytes_release(&history->ring[i].undone_rows);
        ash_bytes_release(&history->ring[i].host_state);
    }
    ash_bytes_release(&history->host_state);
    ash_list_release(allocator, &history->removed);
    ash_list_release(allocator, &history->revived);
    ash_release(allocator, history->ring, history->capacity, sizeof *history->ring);
}

static void pad_to(ash_bytes *bytes, size_t align) {
    ash__put_space(bytes, (align - bytes->size % align) % align);
}

/* Into spare bytes, so that a hook that fails spoils no checkpoint. */
static ash_status gather_host_state(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ash_bytes *bytes = &store->history.host_state;
    bytes->size = 0;
    bytes->failed = false;

    for (uint32_t i = 0; i < store->extensions.all.count; i++) {
        const ash__attached *attached = &store->extensions.all.items[i];
        const ash_extension *extension = &attached->extension;
        const size_t start = bytes->size;

        ash__put_space(bytes, HOST_STATE_ALIGN);
        const bool written = !extension->checkpoint ||
                             extension->checkpoint(world, attached->memory, ash_bytes_sink(bytes));
        if (bytes->failed) {
            return ash_no_memory(err);
        }
        if (!written) {
            return ash_fail(err, ASH_IO, "%s could not write its state", extension->name);
        }

        const uint64_t size = bytes->size - start - HOST_STATE_ALIGN;
        memcpy(bytes->data + start, &size, sizeof size);
        pad_to(bytes, HOST_STATE_ALIGN);
    }
    return bytes->failed ? ash_no_memory(err) : ASH_OK;
}

/* Appends to the keeper's undo log the rows of the shadow that are about to be overwritten. */
static bool log_old_rows(const ash__store *store, ash__storage *storage, ash__checkpoint *keeper) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint64_t since = store->history.shadowed_at;
    const uint32_t count = storage->shadow_count;

    bool logged =
        count == storage->count ||
        ash_list_push(allocator, &keeper->undos, (ash__undo){storage, NULL, {0, count}, 0});

    for (uint32_t i = 0; logged && i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];

        for (ash__row_range run = {0, 0};
             logged && ash__next_changed(storage, column, since, count, &run);) {
            const ash__undo undo = {storage, column, run, keeper->undone_rows.size};
            ash__put(&keeper->undone_rows, column->shadow + ash__column_bytes(column, run.first),
                     ash__run_bytes(column, run));
            logged = ash_list_push(allocator, &keeper->undos, undo);
        }
    }
    return logged && !keeper->undone_rows.failed;
}

/* Does all that can fail. `keeper` is the checkpoint that will need the old shadows, if any. */
static bool prepare_shadows(ash__store *store, ash__checkpoint *keeper) {
    const uint32_t undo_count = keeper ? keeper->undos.count : 0;
    const size_t undo_size = keeper ? keeper->undone_rows.size : 0;

    for (ash__storage *storage = NULL; (storage = next_unshadowed(store, storage));) {
        if (ash__storage_reserve_shadow(storage) &&
            (!keeper || log_old_rows(store, storage, keeper))) {
            continue;
        }

        if (keeper) {
            keeper->undos.count = undo_count;
            keeper->undone_rows.size = undo_size;
            keeper->undone_rows.failed = false;
        }
        return false;
    }
    return true;
}

static void update_shadows(ash__store *store) {
    const uint64_t since = store->history.shadowed_at;

    for (ash__storage *storage = NULL; (storage = next_unshadowed(store, storage));) {
        for (uint32_t i = 0; i < storage->column_count; i++) {
            const ash__column *column = &storage->columns[i];

            for (ash__row_range run = {0, 0};
                 ash__next_changed(storage, column, since, storage->count, &run);) {
                const size_t offset = ash__column_bytes(column, run.first);
                memcpy(column->shadow + offset, column->data + offset, ash__run_bytes(column, run));
            }
        }
        storage->shadow_count = storage->count;
    }
    store->history.shadowed_at = ash__close_version(&store->dirty);
}

static void drop_oldest(ash__checkpoints *history) {
    history->first = history->first + 1 < history->capacity ? history->first + 1 : 0;
    history->count--;
}

/* A second checkpoint of one tick replaces the first, so the old shadows go to the one before
 * that. */
ash_status ash_checkpoint(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_checkpoint", err));
    if (store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be kept");
    }
    if (!store->history.ring && !create_history(store)) {
        return ash_no_memory(err);
    }
    ASH_TRY(gather_host_state(world, err));

    ash__checkpoints *history = &store->history;
    const bool replaces =
        history->count > 0 &&
        ash__checkpoint_at(history, history->count - 1)->globals.tick == store->globals.tick;
    const uint32_t kept = history->capacity > 1 ? history->count - replaces : 0;
    if (!prepare_shadows(store, kept ? ash__checkpoint_at(history, kept - 1) : NULL)) {
        return ash_no_memory(err);
    }
    update_shadows(store);

    history->count -= replaces;
    if (history->count == history->capacity) {
        drop_oldest(history);
    }

    ash__checkpoint *checkpoint = ash__checkpoint_at(history, history->count++);
    const ash_bytes spare = checkpoint->host_state;
    checkpoint->host_state = history->host_state;
    history->host_state = spare;

    checkpoint->number = ++history->last_number;
    checkpoint->globals = store->globals;
    checkpoint->presented_ticks = store->presentation.ticks;
    checkpoint->undos.count = 0;
    checkpoint->undone_rows.size = 0;

    ash__confirm_events(store);
    return ASH_OK;
}

void ash_confirm(ash_world *world, uint64_t tick) {
    ash__store *store = world->store;
    ash_error err;
    if (ash__require_rest(world, "ash_confirm", &err) != ASH_OK) {
        ash__report_mistake(store, "%s", err.message);
        return;
    }

    ash__checkpoints *history = &store->history;
    while (history->count > 0 && ash__checkpoint_at(history, 0)->globals.tick < tick) {
        drop_oldest(history);
    }
    ash__confirm_events(store);
}

/* ---- Going back. No storage ever shrinks, so the copying needs no memory. ---- */

/* Stamps what the undo logs from `target` on will rewrite, so that the stamps show all that the
 * restore changes before it changes anything. */
static void stamp_undone_rows(const ash__checkpoints *history, uint32_t target) {
    for (uint32_t i = target; i < history->count; i++) {
        const ash__checkpoint *checkpoint = ash__checkpoint_at(history, i);

        for (uint32_t u = 0; u < checkpoint->undos.count; u++) {
            const ash__undo *undo = &checkpoint->undos.items[u];
            ash__storage *storage = undo->storage;
            if (undo->column) {
                ash__stamp_rows(storage, undo->column, undo->rows.first, undo->rows.end);
            } else {
                ash__stamp_rows(storage, storage->columns, undo->rows.end, storage->shadow_count);
            }
        }
    }
}

/* Backwards, since a replaced checkpoint may have logged the same rows twice. */
static void play_undo_log(ash__checkpoint *checkpoint) {
    for (uint32_t i = checkpoint->undos.count; i-- > 0;) {
        const ash__undo *undo = &checkpoint->undos.items[i];
        const ash__column *column = undo->column;

        if (column) {
            memcpy(column->shadow + ash__column_bytes(column, undo->rows.first),
                   checkpoint->undone_rows.data + undo->offset, ash__run_bytes(column, undo->rows));
        } else {
            undo->storage->shadow_count = undo->rows.end;
        }
    }

    checkpoint->undos.count = 0;
    checkpoint->undone_rows.size = 0;
}

/* Stamps what it writes, so the hash and change queries see a restore as any other write. */
static void copy_back(ash__storage *storage, uint64_t since) {
    const uint32_t count = storage->shadow_count;

    for (uint32_t i = 0; i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];

        for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, count, &run);) {
            const size_t offset = ash__column_bytes(column, run.first);
            memcpy(column->data + offset, column->shadow + offset, ash__run_bytes(column, run));
            ash__stamp_rows(storage, column, run.first, run.end);
        }

        if (column->content == ASH__BITS && storage->count > count) {
            memset(column->data + ash__column_bytes(column, count), 0,
                   ash__run_bytes(column, (ash__row_range){count, storage->count}));
        }
    }
    ash__storage_resize(storage, count);
}

/* ---- The report ---- */

/* Every record that can differ lies in a changed page. */
static bool reserve_report(ash__store *store) {
    ash__checkpoints *history = &store->history;
    const ash__storage *index = &store->index.storage;
    size_t most = 0;

    for (ash__row_range run = {0, 0};
         ash__next_changed(index, index->columns, history->shadowed_at, index->count, &run);) {
        most += run.end - run.first;
    }

    return ash_list_reserve(ash__allocator(store), &history->removed, most) &&
           ash_list_reserve(ash__allocator(store), &history->revived, most);
}

static void fill_report(ash__store *store, ash_restore_report *report) {
    ash__checkpoints *history = &store->history;
    const ash__storage *index = &store->index.storage;
    const uint64_t *shadow = (const uint64_t *)(const void *)index->columns->shadow;
    *report = (ash_restore_report){history->removed.items, 0, history->revived.items, 0};

    for (ash__row_range run = {0, 0};
         ash__next_changed(index, index->columns, history->shadowed_at, index->count, &run);) {
        for (uint32_t i = run.first; i < run.end; i++) {
            const ash_entity now = ash__living_handle(ash__records(store)[i], i);
            const ash_entity then = ash__living_handle(i < index->shadow_count ? shadow[i] : 0, i);

            if (now.bits && now.bits != then.bits) {
                history->removed.items[report->removed_count++] = now;
            }
            if (then.bits && now.bits != then.bits) {
                history->revived.items[report->revived_count++] = then;
            }
        }
    }
}

/* ---- What follows from the rows ---- */

static void rebuild_table(ash__store *store, ash__table *table, uint64_t since) {
    const ash__storage *storage = &table->storage;
    if (ash__column_changed(storage, &table->columns[ASH__INACTIVE_COLUMN], since) ||
        ash__column_changed(storage, &table->columns[ASH__NOTIFIED_COLUMN], since)) {
        ash__bits_replaced(store, table);
        ash__mark_stale(store, table);
    }
}

/* For restores and loads alike: it makes the caches follow the rows, and ends any loop's claim on
 * them. */
void ash__rebuild_caches(ash__store *store, uint64_t since) {
    for (ash__storage *storage = store->dirty.newest; storage && storage->newest_stamp > since;
         storage = storage->older) {
        if (storage->owner == ASH__TABLE_OWNER) {
            rebuild_table(store, (ash__table *)(void *)storage, since);
        }

        for (ash__row_range run = {0, 0};
             storage->owner == ASH__SET_OWNER &&
             ash__next_changed(storage, storage->columns, since, storage->count, &run);) {
            ash__set_reindex((ash__set *)(void *)storage, run);
        }
    }

    const ash__storage *groups = &store->groups.storage;
    for (ash__row_range run = {0, 0};
         ash__next_changed(groups, groups->columns, since, groups->count, &run);) {
        for (uint32_t index = run.first; index < run.end; index++) {
            ash__group_changed(store, index);
        }
        store->tables.revealed_at = store->dirty.now;
    }

    ash__unbind_shapes(store);
    store->tables.moves++;
    store->tables.restores++;
    store->tables.loop_epoch++;
    store->ticker.broken = false;
    store->settings.seed = store->globals.seed;
    ash__drop_inputs(&store->inputs);
}

/* ---- Host objects ---- */

bool ash__reserve_relinking(ash__store *store) {
    ash__begin_removals(store);

    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        ash__type *type = store->types.logged.items[i];
        ash__change_log *log = type->log;

        if (log->removed.local &&
            (!ash__log_promise(log, type->set.storage.count) ||
             !ash__set_reserve(&type->set, log->removed.count, NULL, 0) ||
             !ash__set_reserve(&log->added, log->removed.count, ash__entities(&log->removed),
                               log->removed.count))) {
            return false;
        }
    }
    return true;
}

/* Local components are not rolled back. So those of entities that are gone are dropped, and those
 * that wait for this checkpoint or a later one go back to their entities. */
static void relink_type(ash__store *store, ash__type *type, uint64_t number) {
    ash__set *set = &type->set;
    for (uint32_t row = set->storage.count; row-- > 0;) {
        const ash_entity entity = ash__entities(&set->storage)[row];
        if (number == 0 ? entity.bits != ASH_WORLD.bits : !ash_alive(&store->main, entity)) {
            ash__drop_sparse(type, row, 0);
        }
    }

    type->log->waiting_count = 0;
    ash__storage *removed = &type->log->removed;
    const ash__column *values = &removed->columns[ASH__VALUE_COLUMN];
    uint64_t *needed_by = (uint64_t *)(void *)removed->columns[ASH__NEEDED_BY_COLUMN].data;

    for (uint32_t row = removed->count; row-- > 0;) {
        const ash_entity entity = ash__entities(removed)[row];
        if (needed_by[row] < number) {
            continue;
        }
        if (number == 0 || !ash_alive(&store->main, entity) ||
            ash__set_find(set, entity) != ASH__ABSENT) {
            needed_by[row] = 0;
            continue;
        }

        const uint32_t member = ash__set_insert(set, entity);
        if (type->size > 0) {
            memcpy(ash__cell(&set->columns[ASH__VALUE_COLUMN], member), ash__cell(values, row),
                   type->size);
        }

        removed->count--;
        for (uint32_t i = 0; i < removed->column_count; i++) {
            const ash__column *column = &removed->columns[i];
            memmove(ash__cell(column, row), ash__cell(column, removed->count), column->size);
        }
    }
}

void ash__relink(ash__store *store, uint64_t number) {
    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        ash__type *type = store->types.logged.items[i];
        if (type->log->removed.local) {
            relink_type(store, type, number);
        }
    }
}

/* An extension that was added after the checkpoint reads past the end, and so gets no bytes. */
static void restore_host_state(ash_world *world, const ash__checkpoint *checkpoint) {
    const ash__store *store = world->store;
    ash__reader reader = {checkpoint->host_state.data, checkpoint->host_state.size, 0, false};

    for (uint32_t i = 0; i < store->extensions.all.count; i++) {
        const size_t size = (size_t)ash__take_u64(&reader);
        ash__take(&reader, HOST_STATE_ALIGN - sizeof(uint64_t));
        const void *data = ash__take(&reader, size);
        ash__take(&reader, (HOST_STATE_ALIGN - size % HOST_STATE_ALIGN) % HOST_STATE_ALIGN);

        const ash__attached *attached = &store->extensions.all.items[i];
        if (attached->extension.restore) {
            attached->extension.restore(world, attached->memory, size ? data : NULL, size);
        }
    }
}

/* Presentation is compared between the two steps: once the shadows hold the target, and before the
 * live rows are overwritten. */
ash_status ash_restore(ash_world *world, uint64_t tick, ash_restore_report *report,
                       ash_error *err) {
    ash__store *store = world->store;
    ash__checkpoints *history = &store->history;
    ASH_TRY(ash__require_rest(world, "ash_restore", err));

    uint32_t count = history->count;
    while (count > 0 && ash__checkpoint_at(history, count - 1)->globals.tick != tick) {
        count--;
    }
    if (count == 0) {
        return ash_fail(err, ASH_NOT_FOUND, "there is no checkpoint of tick %llu",
                        (unsigned long long)tick);
    }

    /* What listeners were told changes only in a tick, and a dry run tells presentation
     * nothing. */
    const ash__checkpoint *checkpoint = ash__checkpoint_at(history, count - 1);
    const bool was_shown = checkpoint->presented_ticks != store->presentation.ticks;
    const uint64_t since = history->shadowed_at;

    stamp_undone_rows(history, count - 1);
    if ((report && !reserve_report(store)) || !ash__reserve_relinking(store) ||
        (was_shown && !ash__reserve_corrections(store, since))) {
        return ash_no_memory(err);
    }

    for (; history->count > count; history->count--) {
        play_undo_log(ash__checkpoint_at(history, history->count - 2));
    }
    if (report) {
        fill_report(store, report);
    }
    if (was_shown) {
        ash__correct_for_restore(store, since);
        store->presentation.ticks = checkpoint->presented_ticks;
    }

    /* Stamping moves a storage to the front, behind the walk. */
    for (ash__storage *storage = next_unshadowed(store, NULL), *next; storage; storage = next) {
        next = next_unshadowed(store, storage);
        copy_back(storage, since);
    }

    store->globals = checkpoint->globals;
    ash__rebuild_caches(store, since);
    ash__relink(store, checkpoint->number);
    ash__drop_revived_beliefs(store);
    history->shadowed_at = ash__close_version(&store->dirty);

    restore_host_state(world, checkpoint);
    return ASH_OK;
}

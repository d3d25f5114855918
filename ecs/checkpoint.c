/* checkpoint.c: taking checkpoints and going back to them. Either happens whole or not at all, and
 * costs what was stamped since the shadows were last brought up to date.
 * Only the checkpoints in the ring have undo logs, and the newest one's is empty. */
#include "despawn.h"
#include "error.h"
#include "lookup.h"

enum { HOST_STATE_ALIGN = 16, SMALLEST_KEPT_SHADOW = 2048 };

/* Steps through the storages that may differ from their shadows; NULL starts and ends. */
static ASH__HOT ash__storage *next_unshadowed(const ash__store *store,
                                              const ash__storage *storage) {
    ash__storage *next = storage ? storage->older : store->dirty.newest;
    while (next && next->local && next->newest_stamp > store->history.shadowed_at) {
        next = next->older;
    }
    return next && next->newest_stamp > store->history.shadowed_at ? next : NULL;
}

/* ---- Undo logs ---- */

/* Takes a log back to its first `count` entries. It goes backwards, since a replaced checkpoint may
 * have logged the same rows twice. */
static void play_undo_log(ash__checkpoints *history, ash__checkpoint *checkpoint, uint32_t count) {
    while (checkpoint->undos.count > count) {
        const ash__undo *undo = &checkpoint->undos.items[--checkpoint->undos.count];
        ash__column *column = undo->column;

        if (!column) {
            undo->storage->shadow_count = undo->rows.end;
        } else if (undo->shadow.rows) {
            ash__retire_shadow(&history->spares, column->shadow);
            column->shadow = undo->shadow;
        } else {
            memcpy(column->shadow.rows + ash__column_bytes(column, undo->rows.first),
                   ash__undone_rows(checkpoint, undo), ash__run_bytes(column, undo->rows));
            checkpoint->undone_rows.size = undo->offset;
        }
    }
}

static void drop_oldest(ash__checkpoints *history) {
    ash__checkpoint *oldest = ash__checkpoint_at(history, 0);
    while (oldest->undos.count > 0) {
        ash__retire_shadow(&history->spares, oldest->undos.items[--oldest->undos.count].shadow);
    }
    oldest->undone_rows.size = 0;

    history->first = history->first + 1 < history->capacity ? history->first + 1 : 0;
    history->count--;
}

void ash__drop_checkpoints(ash__checkpoints *history) {
    while (history->count > 0) {
        drop_oldest(history);
    }
}

size_t ash__checkpoint_bytes(const ash__store *store) {
    const ash__checkpoints *history = &store->history;
    size_t bytes = ash__spare_bytes(&history->spares);

    for (const ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        for (uint32_t i = 0; i < storage->column_count; i++) {
            bytes += storage->columns[i].shadow.size;
        }
    }
    for (uint32_t i = 0; i < history->capacity; i++) {
        bytes += history->ring[i].undone_rows.capacity;
        for (uint32_t u = 0; u < history->ring[i].undos.count; u++) {
            bytes += history->ring[i].undos.items[u].shadow.size;
        }
    }
    return bytes;
}

/* ---- Taking one ---- */

static bool create_history(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t capacity = store->settings.checkpoints + 1;
    ash__checkpoint *ring = ash_obtain(allocator, capacity, sizeof *ring);
    if (!ring) {
        return false;
    }

    store->history = (ash__checkpoints){.ring = ring,
                                        .capacity = capacity,
                                        .spares.allocator = allocator,
                                        .host_state.allocator = *allocator};
    for (uint32_t i = 0; i < capacity; i++) {
        ring[i].undone_rows.allocator = *allocator;
        ring[i].host_state.allocator = *allocator;
    }
    return true;
}

void ash__checkpoints_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__checkpoints *history = &store->history;

    ash__drop_checkpoints(history);
    ash__free_spares(&history->spares);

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

/* Whether one copy of the column is no more than two of its changed rows, and its shadow not too
 * roomy to be kept in their place. */
static bool has_mostly_changed(const ash__storage *storage, const ash__column *column,
                               uint64_t since) {
    const uint32_t count = storage->shadow_count;
    uint32_t changed = 0;

    for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, count, &run);) {
        changed += run.end - run.first;
    }
    return changed >= storage->count / 2 &&
           ash__column_bytes(column, changed) >= column->shadow.size / 4;
}

static bool replace_shadow(ash__store *store, ash__storage *storage, ash__column *column,
                           ash__checkpoint *keeper) {
    const ash__shadow fresh = ash__obtain_shadow(&store->history.spares, column->shadow.size);
    const ash__undo undo = {storage, column, {0, storage->shadow_count}, 0, column->shadow};
    if (!fresh.rows || !ash_list_push(ash__allocator(store), &keeper->undos, undo)) {
        ash__retire_shadow(&store->history.spares, fresh);
        return false;
    }

    memcpy(fresh.rows, column->data, ash__column_bytes(column, storage->count));
    column->shadow = fresh;
    return true;
}

static bool log_old_rows(const ash__store *store, ash__undo undo, ash__checkpoint *keeper) {
    const ash__column *column = undo.column;
    ash_bytes *log = &keeper->undone_rows;

    undo.offset = log->size;
    ash__put(log, column->shadow.rows + ash__column_bytes(column, undo.rows.first),
             ash__run_bytes(column, undo.rows));
    if (!log->failed && ash_list_push(ash__allocator(store), &keeper->undos, undo)) {
        return true;
    }

    log->size = undo.offset;
    log->failed = false;
    return false;
}

/* `keeper` is the checkpoint that will need the old rows. With none, this cannot fail. */
static bool update_shadow(ash__store *store, ash__storage *storage, ash__column *column,
                          ash__checkpoint *keeper) {
    const uint64_t since = store->history.shadowed_at;
    if (keeper && column->shadow.size >= SMALLEST_KEPT_SHADOW &&
        has_mostly_changed(storage, column, since)) {
        return replace_shadow(store, storage, column, keeper);
    }

    const uint32_t limit = ASH_MAX(storage->count, storage->shadow_count);
    for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, limit, &run);) {
        const ash__row_range old = {run.first, ASH_MIN(run.end, storage->shadow_count)};
        const ash__row_range live = {run.first, ASH_MIN(run.end, storage->count)};
        const size_t offset = ash__column_bytes(column, run.first);

        if (keeper && old.first < old.end &&
            !log_old_rows(store, (ash__undo){.storage = storage, .column = column, .rows = old},
                          keeper)) {
            return false;
        }
        if (live.first < live.end) {
            memcpy(column->shadow.rows + offset, column->data + offset,
                   ash__run_bytes(column, live));
        }
    }
    return true;
}

static bool update_shadows(ash__store *store, ash__storage *storage, ash__checkpoint *keeper) {
    for (uint32_t i = 0; i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];
        if (ash__column_changed(storage, column, store->history.shadowed_at) &&
            !update_shadow(store, storage, column, keeper)) {
            return false;
        }
    }

    const ash__undo undo = {.storage = storage, .rows.end = storage->shadow_count};
    if (keeper && storage->count != storage->shadow_count &&
        !ash_list_push(ash__allocator(store), &keeper->undos, undo)) {
        return false;
    }

    storage->shadow_count = storage->count;
    return true;
}

/* Should the undo log run out of memory, what it has by then puts the shadows back. */
static bool shadow_the_state(ash__store *store, ash__checkpoint *keeper) {
    for (ash__storage *storage = NULL; (storage = next_unshadowed(store, storage));) {
        if (storage->count > storage->shadow_count &&
            !ash__reserve_shadows(storage, storage->count, &store->history.spares)) {
            return false;
        }
    }

    const uint32_t undo_count = keeper ? keeper->undos.count : 0;
    for (ash__storage *storage = NULL; (storage = next_unshadowed(store, storage));) {
        if (!update_shadows(store, storage, keeper) && keeper) {
            play_undo_log(&store->history, keeper, undo_count);
            return false;
        }
    }

    store->history.shadowed_at = ash__close_version(&store->dirty);
    return true;
}

/* A second checkpoint of one tick replaces the first, so the old shadows go to the one before
 * that. */
static ash_status take_checkpoint(ash_world *world, bool is_borrowed, ash_error *err) {
    ash__store *store = world->store;
    if (store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be kept");
    }
    if (!store->history.ring && !create_history(store)) {
        return ash_no_memory(err);
    }
    ASH_TRY(gather_host_state(world, err));

    ash__checkpoints *history = &store->history;
    const uint32_t most = store->settings.checkpoints + is_borrowed;
    const bool replaces =
        !is_borrowed && history->count > 0 &&
        ash__checkpoint_at(history, history->count - 1)->globals.tick == store->globals.tick;
    const uint32_t kept = most > 1 ? history->count - replaces : 0;
    if (!shadow_the_state(store, kept ? ash__checkpoint_at(history, kept - 1) : NULL)) {
        return ash_no_memory(err);
    }

    history->count -= replaces;
    while (history->count >= most) {
        drop_oldest(history);
    }

    ash__checkpoint *checkpoint = ash__checkpoint_at(history, history->count++);
    const ash_bytes spare = checkpoint->host_state;
    checkpoint->host_state = history->host_state;
    history->host_state = spare;

    checkpoint->number = ++history->last_number;
    checkpoint->globals = store->globals;
    checkpoint->presented_ticks = store->presentation.ticks;
    return ASH_OK;
}

ash_status ash_checkpoint(ash_world *world, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_checkpoint", err));
    ASH_TRY(take_checkpoint(world, false, err));
    ash__confirm_events(world->store);
    return ASH_OK;
}

ash_status ash__borrow_checkpoint(ash_world *world, ash_error *err) {
    return take_checkpoint(world, true, err);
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

/* The shadows go back to the checkpoint before, and the live rows stay. */
void ash__return_checkpoint(ash__checkpoints *history, uint64_t number) {
    for (; ash__newest_checkpoint(history) >= number; history->count--) {
        if (history->count > 1) {
            stamp_undone_rows(history, history->count - 2);
            play_undo_log(history, ash__checkpoint_at(history, history->count - 2), 0);
        }
    }
}

/* Stamps what it writes, so the hash and change queries see a restore as any other write. */
static void copy_back(ash__storage *storage, uint64_t since) {
    const uint32_t count = storage->shadow_count;

    for (uint32_t i = 0; i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];

        for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, count, &run);) {
            const size_t offset = ash__column_bytes(column, run.first);
            memcpy(column->data + offset, column->shadow.rows + offset,
                   ash__run_bytes(column, run));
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
    const uint64_t *shadow = (const uint64_t *)(const void *)index->columns->shadow.rows;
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

static ash_status refuse_tick(const ash__store *store, uint64_t tick, ash_error *err) {
    const ash__checkpoints *history = &store->history;
    if (history->count == 0) {
        return ash_fail(err, ASH_NOT_FOUND, "there is no checkpoint of tick %llu, or of any other",
                        (unsigned long long)tick);
    }

    return ash_fail(
        err, ASH_NOT_FOUND,
        "there is no checkpoint of tick %llu: the world has %lu, from tick %llu to "
        "%llu, and its `checkpoints` setting keeps at most %lu",
        (unsigned long long)tick, (unsigned long)history->count,
        (unsigned long long)ash__checkpoint_at(history, 0)->globals.tick,
        (unsigned long long)ash__checkpoint_at(history, history->count - 1)->globals.tick,
        (unsigned long)store->settings.checkpoints);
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
        return refuse_tick(store, tick, err);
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
        play_undo_log(history, ash__checkpoint_at(history, history->count - 2), 0);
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

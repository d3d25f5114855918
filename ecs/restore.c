/* restore.c: going back to a checkpoint. No sheet ever shrinks, so the copying needs no memory. */
#include "history.h"

/* Stamps what the undo logs from `target` on will rewrite, so that the stamps show all that the
 * restore changes before it changes anything. */
static void stamp_undone_rows(const ash__history *history, uint32_t target) {
    for (uint32_t i = target; i < history->count; i++) {
        const ash__checkpoint *checkpoint = ash__checkpoint_at(history, i);

        for (uint32_t u = 0; u < checkpoint->undos.count; u++) {
            const ash__undo *undo = &checkpoint->undos.items[u];
            ash__sheet *sheet = undo->sheet;
            if (undo->column) {
                ash__stamp_rows(sheet, undo->column, undo->rows.first, undo->rows.end);
            } else {
                ash__stamp_rows(sheet, sheet->columns, undo->rows.end, sheet->shadow_count);
            }
        }
    }
}

static void play_undo_log(ash__checkpoint *checkpoint) {
    for (uint32_t i = checkpoint->undos.count; i-- > 0;) {
        const ash__undo *undo = &checkpoint->undos.items[i];
        const ash__column *column = undo->column;

        if (column) {
            memcpy(column->shadow + ash__column_bytes(column, undo->rows.first),
                   checkpoint->undone_rows.data + undo->offset, ash__run_bytes(column, undo->rows));
        } else {
            undo->sheet->shadow_count = undo->rows.end;
        }
    }

    checkpoint->undos.count = 0;
    checkpoint->undone_rows.size = 0;
}

static void copy_back(ash__sheet *sheet, uint64_t since) {
    const uint32_t count = sheet->shadow_count;

    for (uint32_t i = 0; i < sheet->column_count; i++) {
        ash__column *column = &sheet->columns[i];

        for (ash__run run = {0, 0}; ash__next_changed(sheet, column, since, count, &run);) {
            const size_t offset = ash__column_bytes(column, run.first);
            memcpy(column->data + offset, column->shadow + offset, ash__run_bytes(column, run));
            ash__stamp_rows(sheet, column, run.first, run.end);
        }

        if (column->content == ASH__BITS && sheet->count > count) {
            memset(column->data + ash__column_bytes(column, count), 0,
                   ash__run_bytes(column, (ash__run){count, sheet->count}));
        }
    }
    ash__sheet_resize(sheet, count);
}

/* ---- The report ---- */

/* Every record that can differ lies in a changed page. */
static bool reserve_report(ash__store *store) {
    ash__history *history = store->history;
    const ash__sheet *index = &store->index;
    size_t most = 0;

    for (ash__run run = {0, 0};
         ash__next_changed(index, index->columns, history->shadowed_at, index->count, &run);) {
        most += run.end - run.first;
    }

    return ash_list_reserve(ash__allocator(store), &history->removed, most) &&
           ash_list_reserve(ash__allocator(store), &history->revived, most);
}

static void fill_report(ash__store *store, ash_restore_report *report) {
    ash__history *history = store->history;
    const ash__sheet *index = &store->index;
    const uint64_t *shadow = (const uint64_t *)(const void *)index->columns->shadow;
    *report = (ash_restore_report){history->removed.items, 0, history->revived.items, 0};

    for (ash__run run = {0, 0};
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
    const ash__sheet *sheet = &table->sheet;
    if (ash__column_changed(sheet, &table->columns[ASH__INACTIVE_COLUMN], since) ||
        ash__column_changed(sheet, &table->columns[ASH__TOLD_COLUMN], since)) {
        ash__bits_replaced(store, table);
        ash__table_unsettle(store, table);
    }
}

void ash__rebuild_caches(ash__store *store, uint64_t since) {
    for (ash__sheet *sheet = store->book.newest; sheet && sheet->newest_stamp > since;
         sheet = sheet->older) {
        if (sheet->owner == ASH__TABLE_OWNER) {
            rebuild_table(store, (ash__table *)(void *)sheet, since);
        }

        for (ash__run run = {0, 0};
             sheet->owner == ASH__SET_OWNER &&
             ash__next_changed(sheet, sheet->columns, since, sheet->count, &run);) {
            ash__set_reindex((ash__set *)(void *)sheet, run);
        }
    }

    const ash__sheet *groups = &store->groups;
    for (ash__run run = {0, 0};
         ash__next_changed(groups, groups->columns, since, groups->count, &run);) {
        for (uint32_t index = run.first; index < run.end; index++) {
            ash__group_changed(store, index);
        }
        store->revealed_at = store->book.now;
    }

    store->last_spawn.table = NULL;
    store->moves++;
    store->restores++;
    store->lending++;
    store->broken = false;
    store->settings.seed = store->globals.seed;
    ash__drop_inputs(store);
}

/* ---- Host objects ---- */

bool ash__reserve_relinking(ash__store *store) {
    ash__begin_removals(store);

    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__type *type = store->journaled_types.items[i];
        ash__journal *journal = type->journal;

        if (journal->removed.local &&
            (!ash__journal_promise(journal, type->set.sheet.count) ||
             !ash__set_reserve(&type->set, journal->removed.count, NULL, 0) ||
             !ash__set_reserve(&journal->added, journal->removed.count,
                               ash__entities(&journal->removed), journal->removed.count))) {
            return false;
        }
    }
    return true;
}

static void relink_type(ash__store *store, ash__type *type, uint64_t number) {
    ash__set *set = &type->set;
    for (uint32_t row = set->sheet.count; row-- > 0;) {
        const ash_entity entity = ash__entities(&set->sheet)[row];
        if (number == 0 ? entity.bits != ASH_WORLD.bits : !ash_alive(&store->main, entity)) {
            ash__drop_sparse(type, row, 0);
        }
    }

    type->journal->waiting_count = 0;
    ash__sheet *removed = &type->journal->removed;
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
    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__type *type = store->journaled_types.items[i];
        if (type->journal->removed.local) {
            relink_type(store, type, number);
        }
    }
}

static void restore_host_state(ash_world *world, const ash__checkpoint *checkpoint) {
    const ash__store *store = world->store;
    ash__reader reader = {checkpoint->host_state.data, checkpoint->host_state.size, 0, false};

    for (uint32_t i = 0; i < store->extensions.count; i++) {
        const size_t size = (size_t)ash__take_u64(&reader);
        ash__take(&reader, ASH__HOST_STATE_ALIGN - sizeof(uint64_t));
        const void *data = ash__take(&reader, size);
        ash__take(&reader,
                  (ASH__HOST_STATE_ALIGN - size % ASH__HOST_STATE_ALIGN) % ASH__HOST_STATE_ALIGN);

        const ash__attached *attached = &store->extensions.items[i];
        if (attached->extension.restore) {
            attached->extension.restore(world, attached->memory, size ? data : NULL, size);
        }
    }
}

ash_status ash_restore(ash_world *world, uint64_t tick, ash_restore_report *report,
                       ash_error *err) {
    ash__store *store = world->store;
    ash__history *history = store->history;
    ASH_TRY(ash__require_rest(world, "ash_restore", err));

    uint32_t count = history ? history->count : 0;
    while (count > 0 && ash__checkpoint_at(history, count - 1)->globals.tick != tick) {
        count--;
    }
    if (count == 0) {
        return ash_fail(err, ASH_NOT_FOUND, "there is no checkpoint of tick %llu",
                        (unsigned long long)tick);
    }

    /* What listeners were told changes only in a tick, and a rehearsal tells presentation nothing.
     */
    const ash__checkpoint *checkpoint = ash__checkpoint_at(history, count - 1);
    const bool was_shown = checkpoint->pictured_ticks != store->picture.ticks;
    const uint64_t since = history->shadowed_at;

    stamp_undone_rows(history, count - 1);
    if ((report && !reserve_report(store)) || !ash__reserve_relinking(store) ||
        (was_shown && !ash__reserve_debts(store, since))) {
        return ash_no_memory(err);
    }

    for (; history->count > count; history->count--) {
        play_undo_log(ash__checkpoint_at(history, history->count - 2));
    }
    if (report) {
        fill_report(store, report);
    }
    if (was_shown) {
        ash__picture_restore(store, since);
        store->picture.ticks = checkpoint->pictured_ticks;
    }

    /* Stamping moves a sheet to the front, behind the walk. */
    for (ash__sheet *sheet = ash__next_unshadowed(store, NULL), *next; sheet; sheet = next) {
        next = ash__next_unshadowed(store, sheet);
        copy_back(sheet, since);
    }

    store->globals = checkpoint->globals;
    ash__rebuild_caches(store, since);
    ash__relink(store, checkpoint->number);
    history->shadowed_at = ash__close_version(&store->book);

    restore_host_state(world, checkpoint);
    return ASH_OK;
}

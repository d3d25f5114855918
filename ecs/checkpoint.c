/* checkpoint.c: taking and dropping checkpoints. */
#include "history.h"

uint64_t ash__newest_checkpoint(const ash__store *store) {
    const ash__history *history = store->history;
    return history && history->count ? ash__checkpoint_at(history, history->count - 1)->number : 0;
}

uint64_t ash__oldest_checkpoint(const ash__store *store) {
    const ash__history *history = store->history;
    return history && history->count ? ash__checkpoint_at(history, 0)->number : UINT64_MAX;
}

uint64_t ash__earliest_tick(const ash__store *store) {
    const ash__history *history = store->history;
    return history && history->count ? ash__checkpoint_at(history, 0)->globals.tick
                                     : store->globals.tick;
}

size_t ash__history_bytes(const ash__store *store) {
    size_t bytes = 0;
    for (uint32_t i = 0; store->history && i < store->history->capacity; i++) {
        bytes += store->history->ring[i].undone_rows.capacity;
    }
    return bytes;
}

static bool create_history(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t capacity = store->settings.checkpoints;
    ash__history *history = ash_obtain(allocator, 1, sizeof *history);
    ash__checkpoint *ring = ash_obtain(allocator, capacity, sizeof *ring);
    if (!history || !ring) {
        ash_release(allocator, history, 1, sizeof *history);
        ash_release(allocator, ring, capacity, sizeof *ring);
        return false;
    }

    *history =
        (ash__history){.ring = ring, .capacity = capacity, .host_state.allocator = *allocator};
    for (uint32_t i = 0; i < capacity; i++) {
        ring[i].undone_rows.allocator = *allocator;
        ring[i].host_state.allocator = *allocator;
    }
    store->history = history;
    return true;
}

void ash__history_destroy(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__history *history = store->history;
    if (!history) {
        return;
    }

    for (uint32_t i = 0; i < history->capacity; i++) {
        ash_list_release(allocator, &history->ring[i].undos);
        ash_bytes_release(&history->ring[i].undone_rows);
        ash_bytes_release(&history->ring[i].host_state);
    }
    ash_bytes_release(&history->host_state);
    ash_list_release(allocator, &history->removed);
    ash_list_release(allocator, &history->revived);
    ash_release(allocator, history->ring, history->capacity, sizeof *history->ring);
    ash_release(allocator, history, 1, sizeof *history);
    store->history = NULL;
}

static void pad_to(ash_bytes *bytes, size_t align) {
    ash__put_space(bytes, (align - bytes->size % align) % align);
}

static ash_status gather_host_state(ash_world *world, ash_error *err) {
    const ash__store *store = world->store;
    ash_bytes *bytes = &store->history->host_state;
    bytes->size = 0;
    bytes->failed = false;

    for (uint32_t i = 0; i < store->extensions.count; i++) {
        const ash__attached *attached = &store->extensions.items[i];
        const ash_extension *extension = &attached->extension;
        const size_t start = bytes->size;

        ash__put_space(bytes, ASH__HOST_STATE_ALIGN);
        const bool written = !extension->checkpoint ||
                             extension->checkpoint(world, attached->memory, ash_bytes_sink(bytes));
        if (bytes->failed) {
            return ash_no_memory(err);
        }
        if (!written) {
            return ash_fail(err, ASH_IO, "%s could not write its state", extension->name);
        }

        const uint64_t size = bytes->size - start - ASH__HOST_STATE_ALIGN;
        memcpy(bytes->data + start, &size, sizeof size);
        pad_to(bytes, ASH__HOST_STATE_ALIGN);
    }
    return bytes->failed ? ash_no_memory(err) : ASH_OK;
}

static bool log_sheet(const ash__store *store, ash__sheet *sheet, ash__checkpoint *keeper) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint64_t since = store->history->shadowed_at;
    const uint32_t count = sheet->shadow_count;

    bool logged = count == sheet->count ||
                  ash_list_push(allocator, &keeper->undos, (ash__undo){sheet, NULL, {0, count}, 0});

    for (uint32_t i = 0; logged && i < sheet->column_count; i++) {
        ash__column *column = &sheet->columns[i];

        for (ash__run run = {0, 0};
             logged && ash__next_changed(sheet, column, since, count, &run);) {
            const ash__undo undo = {sheet, column, run, keeper->undone_rows.size};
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

    for (ash__sheet *sheet = NULL; (sheet = ash__next_unshadowed(store, sheet));) {
        if (ash__sheet_reserve_shadow(sheet) && (!keeper || log_sheet(store, sheet, keeper))) {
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
    const uint64_t since = store->history->shadowed_at;

    for (ash__sheet *sheet = NULL; (sheet = ash__next_unshadowed(store, sheet));) {
        for (uint32_t i = 0; i < sheet->column_count; i++) {
            const ash__column *column = &sheet->columns[i];

            for (ash__run run = {0, 0};
                 ash__next_changed(sheet, column, since, sheet->count, &run);) {
                const size_t offset = ash__column_bytes(column, run.first);
                memcpy(column->shadow + offset, column->data + offset, ash__run_bytes(column, run));
            }
        }
        sheet->shadow_count = sheet->count;
    }
    store->history->shadowed_at = ash__close_version(&store->book);
}

static void drop_oldest(ash__history *history) {
    history->first = history->first + 1 < history->capacity ? history->first + 1 : 0;
    history->count--;
}

ash_status ash_checkpoint(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_checkpoint", err));
    if (store->broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be kept");
    }
    if (!store->history && !create_history(store)) {
        return ash_no_memory(err);
    }
    ASH_TRY(gather_host_state(world, err));

    ash__history *history = store->history;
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
    checkpoint->pictured_ticks = store->picture.ticks;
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

    ash__history *history = store->history;
    while (history && history->count > 0 && ash__checkpoint_at(history, 0)->globals.tick < tick) {
        drop_oldest(history);
    }
    ash__confirm_events(store);
}

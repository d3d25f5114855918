/* world.c: making and ending a world, and the chores that touch all its parts. None of those
 * changes any state. */
#include "error.h"
#include "lookup.h"
#include "switch.h"

enum { DEFAULT_TICK_RATE = 60, DEFAULT_CATCH_UP = 8, DEFAULT_CHECKPOINTS = 8 };
enum { MOST_CHECKPOINTS = 65536 };

static bool build_store(ash__store *store) {
    if (!ash__tables_init(store) || !ash__groups_init(store) || !ash__events_create(store) ||
        ash_register(&store->main, ASH_ID(ash_family), NULL) != ASH_OK ||
        ash_register(&store->main, ASH_ID(ash_patch), NULL) != ASH_OK ||
        ash_register(&store->main, ASH_ID(ash__disabled), NULL) != ASH_OK) {
        return false;
    }

    store->types.family = ash__type_of(store, ASH_ID(ash_family));
    store->types.disabled = ash__type_of(store, ASH_ID(ash__disabled));
    return true;
}

static void hold_workers(const ash_workers *workers, bool held) {
    if (workers->hold) {
        workers->hold(workers->user, held);
    }
}

static uint32_t setting_or(uint32_t setting, uint32_t fallback) {
    return setting ? setting : fallback;
}

ash_world *ash_world_create(const ash_world_desc *desc, ash_error *err) {
    ash_world_desc settings = desc ? *desc : (ash_world_desc){.seed = 0};
    settings.tick_rate = setting_or(settings.tick_rate, DEFAULT_TICK_RATE);
    settings.max_catch_up = setting_or(settings.max_catch_up, DEFAULT_CATCH_UP);
    settings.max_entities = setting_or(settings.max_entities, ASH_MAX_ENTITIES);
    settings.checkpoints = setting_or(settings.checkpoints, DEFAULT_CHECKPOINTS);

    if (settings.max_entities > ASH_MAX_ENTITIES || settings.checkpoints > MOST_CHECKPOINTS) {
        ash_error_set(err, ASH_LIMIT, "a world holds at most %d entities and %d checkpoints",
                      ASH_MAX_ENTITIES, MOST_CHECKPOINTS);
        return NULL;
    }

    ash__store *store = ash_obtain(&settings.allocator, 1, sizeof *store);
    if (!store) {
        (void)ash_no_memory(err);
        return NULL;
    }

    store->settings = settings;
    store->dirty = (ash__dirty_list){.now = 1, .allocator = ash__allocator(store)};
    store->globals.seed = settings.seed;
    store->tables.loop_epoch = 1;
    store->inputs.values.allocator = settings.allocator;
    store->presentation.values.allocator = settings.allocator;
    store->main = (ash_world){.store = store, .queue.commands.allocator = settings.allocator};

    hold_workers(&settings.workers, true);
    if (!build_store(store)) {
        ash_world_destroy(&store->main);
        (void)ash_no_memory(err);
        return NULL;
    }
    return &store->main;
}

/* Host code runs first, while the world can still be read. Then each part goes before those that it
 * points into. */
void ash_world_destroy(ash_world *world) {
    if (!world) {
        return;
    }

    ash__store *store = world->store;
    const ash_allocator allocator = store->settings.allocator;
    ash__recorder_release(store);
    ash__release_all_links(store);

    while (store->extensions.all.count > 0) {
        const ash__attached last = store->extensions.all.items[store->extensions.all.count - 1];
        if (last.extension.destroy) {
            last.extension.destroy(world, last.memory);
        }
        store->extensions.all.count--;
        ash__map_remove(&store->extensions.memory_by_key, (uintptr_t)last.key);
        ash_release(&allocator, last.memory, 1, last.extension.size);
    }

    ash__checkpoints_release(store);
    ash__events_destroy(store);
    ash__asset_store_release(store);
    ash__systems_release(store);
    ash__listeners_release(store);
    ash__queries_release(store);
    ash__descriptors_release(store);
    ash__spawner_release(store);
    ash__applier_release(store);
    ash__tables_release(store);
    ash__groups_release(store);
    ash__types_release(store);

    ash__queue_release(&store->main);
    ash__free_outgrown(&store->dirty);
    ash_list_release(&allocator, &store->extensions.all);
    ash__map_release(&allocator, &store->extensions.memory_by_key);
    ash_list_release(&allocator, &store->inputs.all);
    ash_bytes_release(&store->inputs.values);
    ash_list_release(&allocator, &store->presentation.corrections);
    ash_list_release(&allocator, &store->presentation.lost);
    ash_bytes_release(&store->presentation.values);

    hold_workers(&store->settings.workers, false);
    ash_release(&allocator, store, 1, sizeof *store);
}

const char *ash_version(void) {
    return ASH_VERSION;
}

const ash_world_desc *ash_world_settings(const ash_world *world) {
    return &world->store->settings;
}

const ash_allocator *ash_world_allocator(const ash_world *world) {
    return ash__allocator(world->store);
}

ash_stats ash_world_stats(const ash_world *world) {
    const ash__store *store = world->store;
    ash_stats stats = {.entities = store->globals.entity_count,
                       .tables = store->tables.by_key.count,
                       .assets = store->assets.by_id.count,
                       .bytes = ash__checkpoint_bytes(store)};

    for (uint32_t index = 1; index < store->groups.storage.count; index++) {
        stats.groups += ash__group_rows(store)[index].alive;
    }
    for (const ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        stats.bytes += storage->live.size;
    }
    return stats;
}

/* A stamp on column 0 counts for every column, so one for each storage marks everything changed. */
void ash_go_cold(ash_world *world) {
    ash__store *store = world->store;
    if (store->ticker.ticking) {
        ash__report_mistake(store, "ash_go_cold works only between ticks");
        return;
    }

    /* Stamping moves a storage to the front, behind the walk. */
    for (ash__storage *storage = store->dirty.newest, *older; storage; storage = older) {
        older = storage->older;
        ash__stamp_whole(storage, storage->columns);
    }

    for (uint32_t i = 0; i < store->extensions.all.count; i++) {
        const ash__attached *attached = &store->extensions.all.items[i];
        if (attached->extension.forget) {
            attached->extension.forget(world, attached->memory);
        }
    }
}

/* ---- Compacting: freeing what neither the world nor a checkpoint needs ---- */

/* A heap's free blocks are searched too, which can only keep an asset a little longer. */
static void mark_assets_in_rows(ash__store *store, const ash__column *column, const void *rows,
                                uint32_t count) {
    if (column->content == ASH__VALUES) {
        ash__mark_assets_in(store, column->type, rows, count);
    }
}

/* Marks the assets, and the storages, that a shadow or an undo log refers to. */
static void mark_what_checkpoints_need(ash__store *store) {
    const ash__checkpoints *history = &store->history;
    const uint32_t count = history->count;

    for (ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        storage->marked = count > 0 && storage->shadow_count > 0;
        for (uint32_t i = 0; storage->marked && i < storage->column_count; i++) {
            mark_assets_in_rows(store, &storage->columns[i], storage->columns[i].shadow.rows,
                                storage->shadow_count);
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__checkpoint *checkpoint = ash__checkpoint_at(history, i);

        for (uint32_t u = 0; u < checkpoint->undos.count; u++) {
            const ash__undo *undo = &checkpoint->undos.items[u];
            undo->storage->marked = true;
            if (undo->column) {
                mark_assets_in_rows(store, undo->column, ash__undone_rows(checkpoint, undo),
                                    undo->rows.end - undo->rows.first);
            }
        }
    }
}

/* Descriptors, waiting inputs and local components may name assets too. */
static void mark_assets_outside_the_state(ash__store *store) {
    for (uint32_t i = 0; i < store->spawner.descriptors.count; i++) {
        const ash__descriptor *descriptor = store->spawner.descriptors.items[i].item;

        for (uint32_t p = 0; p < descriptor->info.values.count; p++) {
            const ash__spawn_part *part = &descriptor->parts[p];
            ash__mark_assets_in(store, part->type, part->data,
                                part->type->buffer ? part->count : 1);
        }
    }

    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        const ash_input *input = &store->inputs.all.items[i];
        ash__mark_assets_in(store, ash__type_of(store, input->type), input->value, 1);
    }

    for (uint32_t i = 0; i < store->types.all.count; i++) {
        const ash__type *type = store->types.all.items[i];
        if (type->set.storage.local) {
            ash__mark_assets_in(store, type, type->set.columns[ASH__VALUE_COLUMN].data,
                                type->set.storage.count);
        }
    }
}

static void free_empty_tables(ash__store *store) {
    ash__refresh_queries(store);

    /* An empty table has no bits to tell of. */
    for (ash__table **link = &store->tables.pending; *link;) {
        if ((*link)->storage.count == 0) {
            (*link)->pending = (ash__row_range){0, 0};
            *link = (*link)->next_pending;
        } else {
            link = &(*link)->next_pending;
        }
    }

    for (uint32_t group = 0; group < store->groups.caches.capacity; group++) {
        const ash__table_list *tables = &store->groups.caches.items[group].tables;

        for (uint32_t i = tables->count; i-- > 0;) {
            if (tables->items[i]->storage.count == 0 && !tables->items[i]->storage.marked) {
                ash__table_destroy(store, tables->items[i]);
            }
        }
    }
    store->tables.moves++;
}

ash_status ash_compact(ash_world *world) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_compact", NULL));

    ash__mark_named_assets(store);
    mark_assets_outside_the_state(store);
    mark_what_checkpoints_need(store);

    ash__free_unmarked_assets(store);
    ash__free_spares(&store->history.spares);
    ash__record_compaction(store);
    free_empty_tables(store);
    ash__free_shapes(store);
    ash__finish_growing(&store->dirty);
    return ASH_OK;
}

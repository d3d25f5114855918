/* world.c: making and ending a world, and what is attached to it. */
#include "store.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_TICK_RATE = 60, DEFAULT_CATCH_UP = 8, DEFAULT_CHECKPOINTS = 8 };
enum { MOST_CHECKPOINTS = 65536 };

void ash__report_mistake(const ash__store *store, const char *format, ...) {
    ash_error err;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&err, ASH_INVALID, format, arguments);
    va_end(arguments);

    if (store->running) {
        ash_error_set(&err, ASH_INVALID, "%s: %s", store->running, err.message);
    }
    if (store->settings.on_mistake) {
        store->settings.on_mistake(store->settings.user, err.message);
        return;
    }

    fprintf(stderr, "ashlar: %s\n", err.message);
    abort();
}

ash_status ash__out_of_memory(ash_world *world) {
    if (world->store->ticking) {
        ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    return ASH_NO_MEMORY;
}

ash_status ash__require_rest(const ash_world *world, const char *call, ash_error *err) {
    const ash__store *store = world->store;
    if (store->ticking || store->announcing || world->deferrals) {
        return ash_fail(err, ASH_INVALID, "%s works only between ticks, with nothing deferred",
                        call);
    }
    return ASH_OK;
}

#define FIXED_TABLE_SIZE (sizeof(ash__table) + ASH__FIRST_COMPONENT_COLUMN * sizeof(ash__column))

static bool add_fixed_tables(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    if (!ash_list_reserve(allocator, &store->tables, ASH__FIRST_TABLE)) {
        return false;
    }

    store->tables.count = store->first_free_table = ASH__FIRST_TABLE;
    for (uint32_t id = 0; id < ASH__FIRST_TABLE; id++) {
        store->tables.items[id] = ash_obtain(allocator, 1, FIXED_TABLE_SIZE);
        if (!store->tables.items[id]) {
            return false;
        }
    }

    /* ASH_WORLD has a row so that a batch can show it. The row never changes. */
    ash__table *table = store->tables.items[ASH__WORLD_TABLE];
    table->columns[ASH__ENTITY_COLUMN] = ash__plain_column(sizeof(ash_entity));
    table->columns[ASH__INACTIVE_COLUMN] = ash__plain_column(0);
    table->archetype = &store->world_archetype;
    table->listing = ASH__AWAKE;
    ash__sheet_init(&table->sheet, &store->book, table->columns, 2);
    table->sheet.local = true;
    if (!ash__sheet_reserve(&table->sheet, 1)) {
        return false;
    }

    ash__table_entities(table)[table->sheet.count++] = ASH_WORLD;
    return true;
}

static bool build_store(ash__store *store) {
    store->index_column = ash__plain_column(sizeof(uint64_t));
    store->index_column.content = ASH__RECORDS;
    ash__sheet_init(&store->index, &store->book, &store->index_column, 1);
    store->index.key = ash__hash_text(0, "entities");

    store->group_column = ash__plain_column(sizeof(ash__group_row));
    ash__sheet_init(&store->groups, &store->book, &store->group_column, 1);
    store->groups.key = ash__hash_text(0, "groups");

    if (!add_fixed_tables(store) || !ash__sheet_reserve(&store->index, 1) ||
        !ash__reserve_groups(store, 1) || !ash__events_create(store) ||
        ash_register(&store->main, ASH_ID(ash_family), NULL) != ASH_OK ||
        ash_register(&store->main, ASH_ID(ash_patch), NULL) != ASH_OK) {
        return false;
    }

    ash__sheet_resize(&store->index, 1);
    ash__place(store, ASH_WORLD, ASH__WORLD_TABLE, 0);
    ash__sheet_resize(&store->groups, 1);
    ash__group_rows(store)[0] = (ash__group_row){.alive = true};

    store->family = ash__type_of(store, ASH_ID(ash_family));
    return true;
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
    store->book = (ash__book){.now = 1, .allocator = ash__allocator(store)};
    store->globals.seed = settings.seed;
    store->lending = 1;
    store->input_values.allocator = settings.allocator;
    store->picture.values.allocator = settings.allocator;
    store->main = (ash_world){.store = store, .commands.allocator = settings.allocator};

    if (!build_store(store)) {
        ash_world_destroy(&store->main);
        (void)ash_no_memory(err);
        return NULL;
    }
    return &store->main;
}

static void release_tables(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);

    /* From the back of each group's list, which is the cheap end to leave by. */
    for (uint32_t group = 0; group < store->group_caches.capacity; group++) {
        ash__table_list *tables = &store->group_caches.items[group].tables;
        while (tables->count > 0) {
            ash__table_destroy(store, tables->items[tables->count - 1]);
        }
        ash_list_release(allocator, tables);
    }

    for (uint32_t id = 0; id < ASH_MIN(store->tables.count, ASH__FIRST_TABLE); id++) {
        if (store->tables.items[id]) {
            ash__sheet_release(&store->tables.items[id]->sheet);
            ash_release(allocator, store->tables.items[id], 1, FIXED_TABLE_SIZE);
        }
    }
    ash_list_release(allocator, &store->tables);
    ash__map_release(allocator, &store->tables_by_key);
}

static void release_lists(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    ash_list_release(allocator, &store->group_caches);
    ash_list_release(allocator, &store->noticed_groups);
    ash_list_release(allocator, &store->queries);
    ash_list_release(allocator, &store->unanchored_queries);
    ash_list_release(allocator, &store->extensions);
    ash_list_release(allocator, &store->asset_kinds);
    ash_list_release(allocator, &store->inputs);
    ash_list_release(allocator, &store->plan);
    ash_list_release(allocator, &store->scratch_types);
    ash_list_release(allocator, &store->provisional);
    ash_list_release(allocator, &store->guessed_entities);
    ash_list_release(allocator, &store->guessed_groups);
    ash_list_release(allocator, &store->scratch_values);
    ash_list_release(allocator, &store->scratch_spawns);
    ash_list_release(allocator, &store->scratch_rows);
    ash_list_release(allocator, &store->stretches);
    ash_list_release(allocator, &store->marked_assets);
    ash__map_release(allocator, &store->assets);
    ash_bytes_release(&store->input_values);
    ash_list_release(allocator, &store->scratch_entities);
    ash_list_release(allocator, &store->picture.debts);
    ash_bytes_release(&store->picture.values);
    ash__queue_release(&store->main);
}

void ash_world_destroy(ash_world *world) {
    if (!world) {
        return;
    }

    ash__store *store = world->store;
    const ash_allocator allocator = store->settings.allocator;
    if (store->recorder) {
        store->recorder->destroy(store);
    }
    ash__release_all_links(store);

    while (store->extensions.count > 0) {
        const ash__attached last = store->extensions.items[store->extensions.count - 1];
        if (last.extension.destroy) {
            last.extension.destroy(world, last.memory);
        }
        store->extensions.count--;
        ash_release(&allocator, last.memory, 1, last.extension.size);
    }

    ash__history_destroy(store);
    ash__events_destroy(store);
    ash__unmark_assets(store);
    ash__free_unmarked_assets(store);
    release_tables(store);

    for (uint32_t i = store->queries.count; i-- > 0;) {
        ash__query_free(store, store->queries.items[i]);
    }
    ash__systems_release(store);
    ash__listeners_release(store);
    ash__descriptors_release(store);
    ash__pieces_release(store);
    ash__archetypes_release(store);
    ash__types_release(store);

    ash__sheet_release(&store->index);
    ash__sheet_release(&store->groups);
    ash__free_outgrown(&store->book);
    release_lists(store);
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
                       .tables = store->tables_by_key.count,
                       .assets = store->assets.count,
                       .bytes = ash__history_bytes(store)};

    for (uint32_t index = 1; index < store->groups.count; index++) {
        stats.groups += ash__group_rows(store)[index].alive;
    }
    for (const ash__sheet *sheet = store->book.newest; sheet; sheet = sheet->older) {
        stats.bytes += sheet->live.size + sheet->shadow.size;
    }
    return stats;
}

void ash_go_cold(ash_world *world) {
    ash__store *store = world->store;
    if (store->ticking) {
        ash__report_mistake(store, "ash_go_cold works only between ticks");
        return;
    }

    /* Stamping moves a sheet to the front, behind the walk. */
    for (ash__sheet *sheet = store->book.newest, *older; sheet; sheet = older) {
        older = sheet->older;
        ash__stamp_whole(sheet, sheet->columns);
        if (sheet->owner == ASH__TABLE_OWNER) {
            ((ash__table *)(void *)sheet)->active_rows_valid = false;
        }
    }

    for (uint32_t i = 0; i < store->extensions.count; i++) {
        const ash__attached *attached = &store->extensions.items[i];
        if (attached->extension.forget) {
            attached->extension.forget(world, attached->memory);
        }
    }
}

/* load.c: reading a save. It is read and checked in a staging world, so that the world itself is
 * touched only by a state that is known to be whole. The checksum stops only accidents, so whatever
 * the other files take for granted about the state is checked here. */
#include "load.h"

#include "despawn.h"
#include "error.h"
#include "lookup.h"

enum { SAVE_HEAD_SIZE = ASH__MAGIC_SIZE + 4 + 8 };

typedef struct loader {
    ash__file *file;
    ash__store *staging;
    ash__layout_list layouts;
    ASH_LIST(const ash__saved_layout *) columns; /* Of the table being read. */
    ash__type_list types;                        /* Those of them that are in tables now. */
    ash__entity_list entities;                   /* Of the table or set being read. */
    ash_bytes values;
    bool past_members;
} loader;

ash_status ash__open_save(ash__file *file, ash_save_info *info, bool *is_compressed) {
    ash__reader *reader = &file->reader;
    const size_t start = reader->at;
    const size_t size = reader->size - start;

    const unsigned char *magic = ash__take(reader, ASH__MAGIC_SIZE);
    if (!magic || memcmp(magic, ASH__SAVE_MAGIC, ASH__MAGIC_SIZE) != 0) {
        const bool is_recording =
            magic && memcmp(magic, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE) == 0;
        reader->at = start;
        return ash__bad_file(file, is_recording ? "this is a recording, not a save"
                                                : "this is not an Ashlar save or recording");
    }

    const uint32_t version = ash__take_u32(reader);
    const uint64_t stated = ash__take_u64(reader);
    if (!reader->failed && (version == 0 || version > ASH__SAVE_VERSION)) {
        return ash__bad_file(file, "the save is version %u, and this build reads up to %d",
                             (unsigned)version, ASH__SAVE_VERSION);
    }
    if (reader->failed || stated != size || size < SAVE_HEAD_SIZE + ASH__CHECKSUM_SIZE) {
        return ash__bad_file(file, "the save is %s: it has %llu bytes, and should have %llu",
                             size > stated && !reader->failed ? "damaged" : "cut short",
                             (unsigned long long)size,
                             (unsigned long long)ASH_MAX(stated, SAVE_HEAD_SIZE));
    }

    uint64_t checksum;
    reader->size -= ASH__CHECKSUM_SIZE;
    memcpy(&checksum, reader->data + reader->size, sizeof checksum);
    if (checksum != ash__hash_bytes(0, reader->data + start, size - ASH__CHECKSUM_SIZE)) {
        reader->at = reader->size;
        return ash__bad_file(file, "the save is damaged: its checksum does not match");
    }

    *info = (ash_save_info){.is_recording = false};
    ASH_TRY(ash__take_text(file, info->label, sizeof info->label));
    info->tick_rate = ash__take_u32(reader);

    ash__file ahead = *file;
    info->tick = info->end_tick = ash__take_u64(&ahead.reader);
    if (!ash__take(&ahead.reader, sizeof(ash__globals) - sizeof info->tick)) {
        return ash__bad_file(file, "the save holds no state");
    }

    uint64_t expanded;
    *is_compressed = version > 1;
    return *is_compressed ? ash__measure_rest(&ahead, &expanded) : ASH_OK;
}

/* ---- The entity index and the groups ---- */

bool ash__is_saved_record(uint64_t record) {
    return record == ash__record_state(record) &&
           (ash__record_table(record) == ASH__DEAD_TABLE || ash__record_generation(record));
}

/* Checks that the free list ends, and that it holds only free slots. */
static ash_status read_index(loader *load) {
    ash__store *staging = load->staging;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint64_t), "entity slots", &count));
    if (count == 0 || count > ASH_MAX_ENTITIES + 1) {
        return ash__bad_file(load->file, "%u entity slots are impossible", (unsigned)count);
    }
    if (!ash__storage_reserve(&staging->index.storage, count)) {
        return ash_no_memory(load->file->err);
    }

    uint64_t *records = ash__records(staging);
    memcpy(records, ash__take(&load->file->reader, count * sizeof *records),
           count * sizeof *records);
    ash__storage_resize(&staging->index.storage, count);

    uint32_t living = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (!ash__is_saved_record(records[i])) {
            return ash__bad_file(load->file, "entity slot %u is malformed", (unsigned)i);
        }
        living += ash__record_table(records[i]) != ASH__DEAD_TABLE;
    }

    uint32_t steps = 0;
    for (uint32_t i = staging->globals.free_entity; i != 0; i = ash__record_row(records[i])) {
        if (i >= count || ++steps >= count || ash__record_table(records[i]) != ASH__DEAD_TABLE ||
            !ash__record_generation(records[i])) {
            return ash__bad_file(load->file, "the list of free entities is broken at slot %u",
                                 (unsigned)i);
        }
    }

    ash__place(staging, ASH_WORLD, ASH__WORLD_TABLE, 0);
    return living == staging->globals.entity_count
               ? ASH_OK
               : ash__bad_file(load->file, "the count of entities does not match their slots");
}

static bool is_sound_group(const ash__group_row *row, uint32_t index) {
    const bool flags = (row->alive | row->parked | row->notified_parked | row->reset_pending) <= 1;
    return flags && (index == 0 ? row->alive && !row->parked && !row->generation : row->generation);
}

ash_status ash__check_groups(const ash__file *file, const ash__store *store) {
    const ash__group_row *rows = ash__group_rows(store);
    const uint32_t count = store->groups.storage.count;

    for (uint32_t i = 0; i < count; i++) {
        if (!is_sound_group(&rows[i], i)) {
            return ash__bad_file(file, "group %u is malformed", (unsigned)i);
        }
    }

    uint32_t steps = 0;
    for (uint32_t i = store->globals.free_group; i != 0; i = rows[i].next_free) {
        if (i >= count || ++steps >= count || rows[i].alive || rows[i].generation == UINT32_MAX) {
            return ash__bad_file(file, "the list of free groups is broken at %u", (unsigned)i);
        }
    }
    return ASH_OK;
}

static ash_status read_groups(loader *load) {
    ash__store *staging = load->staging;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(ash__group_row), "groups", &count));
    if (count == 0) {
        return ash__bad_file(load->file, "the default group is missing");
    }
    if (!ash__reserve_groups(staging, count)) {
        return ash_no_memory(load->file->err);
    }

    ash__group_row *rows = ash__group_rows(staging);
    memcpy(rows, ash__take(&load->file->reader, count * sizeof *rows), count * sizeof *rows);
    ash__storage_resize(&staging->groups.storage, count);
    return ash__check_groups(load->file, staging);
}

/* ---- Values ---- */

/* Reads a value for each of load->entities and gives it to them, wherever it is stored now. With
 * no `type` it only steps over them. */
static ash_status read_by_entity(loader *load, const ash__saved_layout *layout, ash__type *type) {
    for (uint32_t i = 0; i < load->entities.count; i++) {
        const uint32_t count = layout->is_buffer ? ash__take_u32(&load->file->reader) : 1;
        const unsigned char *packed;
        ASH_TRY(ash__take_packed(load->file, layout, count, &packed));
        if (!type) {
            continue;
        }

        const ash_entity entity = load->entities.items[i];
        const bool is_resource = type->component->flags & ASH__RESOURCE_FLAGS;
        if (!ash_alive(&load->staging->main, entity) ||
            is_resource != (entity.bits == ASH_WORLD.bits)) {
            return ash__bad_file(load->file, "%s is on an entity that cannot hold it",
                                 type->component->name);
        }

        load->values.size = 0;
        unsigned char *values = ash__put_space(&load->values, (size_t)count * type->size);
        if (values) {
            ash__unpack_values(layout, packed, count, values);
        }
        if (!values || ash__put_component(load->staging, entity, type, values, count) != ASH_OK) {
            return ash_no_memory(load->file->err);
        }
    }
    return ASH_OK;
}

static ash_status read_into_column(loader *load, const ash__saved_layout *layout,
                                   const ash__column *column, uint32_t first_row) {
    const unsigned char *packed;
    ASH_TRY(ash__take_packed(load->file, layout, load->entities.count, &packed));
    ash__unpack_values(layout, packed, load->entities.count, ash__cell(column, first_row));
    return ASH_OK;
}

/* ---- Tables ---- */

static bool has_column(const loader *load, const ash__type *type) {
    for (uint32_t i = 0; i < load->columns.count; i++) {
        if (load->columns.items[i]->type == type) {
            return true;
        }
    }
    return false;
}

/* Two saved tables become one if the components that told them apart are gone. */
static ash_status find_table(loader *load, ash__table **table) {
    ash__store *staging = load->staging;
    const uint32_t group = ash__take_u32(&load->file->reader);
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint32_t), "components", &count));
    if (group >= staging->groups.storage.count || !ash__group_rows(staging)[group].alive) {
        return ash__bad_file(load->file, "a table is in group %u, which is gone", (unsigned)group);
    }

    ash__type_list *types = &load->types;
    types->count = load->columns.count = 0;

    for (uint32_t i = 0; i < count; i++) {
        const ash__saved_layout *layout;
        ASH_TRY(ash__take_layout_number(load->file, &load->layouts, &layout));

        ash__type *type = layout->type;
        if (type && has_column(load, type)) {
            return ash__bad_file(load->file, "a table has %s twice", type->component->name);
        }
        if (!ash_list_push(ash__allocator(staging), &load->columns, layout) ||
            (type && !type->sparse && !ash_list_push(ash__allocator(staging), types, type))) {
            return ash_no_memory(load->file->err);
        }
    }

    const ash_status status = ash__table_for(
        staging, ash__archetype_for(staging, types->items, types->count), group, table);
    return status == ASH_OK ? ASH_OK
                            : ash_fail(load->file->err, status, "%s", ash_status_text(status));
}

/* Every living entity starts out unplaced, so one that is in two rows is caught at the second. */
static ash_status read_rows(loader *load, ash__table *table) {
    ash__store *staging = load->staging;
    const uint32_t first = table->storage.count;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint32_t), "rows", &count));
    if (!ash_list_reserve(ash__allocator(staging), &load->entities, count) ||
        !ash__storage_reserve(&table->storage, (size_t)first + count + 1)) {
        return ash_no_memory(load->file->err);
    }

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = ash__take_u32(&load->file->reader);
        const uint64_t record =
            index < staging->index.storage.count ? ash__records(staging)[index] : 0;
        if (ash__record_table(record) != ASH__UNPLACED_TABLE) {
            return ash__bad_file(load->file, "entity %u is dead, or in two rows", (unsigned)index);
        }

        const ash_entity entity = {ash__handle(ash__record_generation(record), index)};
        ash__table_entities(table)[first + i] = load->entities.items[i] = entity;
        ash__place(staging, entity, table->id, first + i);
    }

    for (uint32_t number = ASH__INACTIVE_COLUMN; number <= ASH__NOTIFIED_COLUMN; number++) {
        for (uint32_t base = 0; base < count; base += 64) {
            for (uint64_t word = ash__take_u64(&load->file->reader); word; word &= word - 1) {
                const uint32_t row = first + base + ash__lowest_bit(word);
                if (row < first + count) {
                    ash__bits_of(table, number)[row / 64] |= UINT64_C(1) << row % 64;
                }
            }
        }
    }

    load->entities.count = count;
    ash__rows_added(staging, table, count);
    return ASH_OK;
}

/* A component may have moved between table and sparse storage since the save, so only a plain
 * column is read in bulk. */
static ash_status read_table(loader *load) {
    ash__table *table = NULL;
    ASH_TRY(find_table(load, &table));
    const uint32_t first = table->storage.count;
    ASH_TRY(read_rows(load, table));

    for (uint32_t i = 0; i < load->columns.count; i++) {
        const ash__saved_layout *layout = load->columns.items[i];
        ash__type *type = layout->type;
        const uint32_t number = type ? ash__column_number(table, type) : ASH__LACKS;
        const ash__column *column = &table->columns[number];

        if (number > ASH__HAS_TAG && !layout->is_buffer) {
            ASH_TRY(read_into_column(load, layout, column, first));
        } else if (layout->packed_size > 0 || (type && type->sparse)) {
            /* A buffer is written over, so it must start out empty. */
            if (number > ASH__HAS_TAG) {
                memset(ash__cell(column, first), 0, (size_t)load->entities.count * column->size);
            }
            ASH_TRY(read_by_entity(load, layout, type));
        }
    }
    return ASH_OK;
}

/* Counts the bits that were read, and checks that no entity was left out. */
static ash_status finish_tables(loader *load) {
    ash__store *staging = load->staging;
    uint32_t rows = 0;

    for (uint32_t id = ASH__FIRST_TABLE; id < staging->tables.by_id.count; id++) {
        ash__bits_replaced(staging, staging->tables.by_id.items[id]);
        rows += staging->tables.by_id.items[id]->storage.count;
    }
    return rows == staging->globals.entity_count
               ? ASH_OK
               : ash__bad_file(load->file, "an entity is in no table");
}

/* ---- Sets ---- */

static ash_status read_added(loader *load, ash__type *type) {
    ash__set *added = &type->log->added;

    for (uint32_t i = 0; i < load->entities.count; i++) {
        const ash_entity entity = load->entities.items[i];
        if (!ash__locate(load->staging, entity, type).storage ||
            ash__set_find(added, entity) != ASH__ABSENT) {
            return ash__bad_file(load->file, "%s is noted as added where it is not",
                                 type->component->name);
        }
        if (!ash__set_reserve(added, 1, &entity, 1)) {
            return ash_no_memory(load->file->err);
        }
        ash__set_insert(added, entity);
    }
    return ASH_OK;
}

static ash_status read_removed(loader *load, const ash__saved_layout *layout) {
    ash__storage *removed = &layout->type->log->removed;
    const ash__column *values = &removed->columns[ASH__VALUE_COLUMN];
    const uint32_t count = load->entities.count;
    if (!ash__storage_reserve(removed, (size_t)count + 1)) {
        return ash_no_memory(load->file->err);
    }

    ash__storage_resize(removed, count);
    memcpy(ash__entities(removed), load->entities.items, count * sizeof(ash_entity));
    memset(values->data, 0, ash__column_bytes(values, count));
    return layout->is_buffer ? ASH_OK : read_into_column(load, layout, values, 0);
}

static ash_status read_set(loader *load) {
    ash__store *staging = load->staging;
    const ash__saved_layout *layout;
    ASH_TRY(ash__take_layout_number(load->file, &load->layouts, &layout));
    const uint8_t role = ash__take_u8(&load->file->reader);

    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(ash_entity), "members", &count));
    if (!ash_list_reserve(ash__allocator(staging), &load->entities, (size_t)count + 1)) {
        return ash_no_memory(load->file->err);
    }
    load->entities.count = count;
    memcpy(load->entities.items, ash__take(&load->file->reader, count * sizeof(ash_entity)),
           count * sizeof(ash_entity));

    /* Members come first, so change logs are opened only once nothing more will be added. */
    if (role == ASH__MEMBERS && !load->past_members) {
        return read_by_entity(load, layout, layout->type);
    }
    if (role != ASH__ADDED && role != ASH__REMOVED) {
        return ash__bad_file(load->file, "a set is of an unknown kind, or out of order");
    }

    load->past_members = true;
    if (!layout->type) {
        return role == ASH__ADDED || layout->is_buffer ? ASH_OK
                                                       : read_by_entity(load, layout, NULL);
    }
    if (!ash__log_open(staging, layout->type, true)) {
        return ash_no_memory(load->file->err);
    }
    return role == ASH__ADDED ? read_added(load, layout->type) : read_removed(load, layout);
}

/* ---- The whole ---- */

static ash_status read_layout(loader *load) {
    return ash__take_layout(load->file, load->staging, &load->layouts);
}

/* A layout, a table and a set each take at least 9 bytes. */
static ash_status read_each(loader *load, const char *what, ash_status (*read)(loader *load)) {
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, 9, what, &count));

    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(read(load));
    }
    return ASH_OK;
}

static ash_status read_state(loader *load, ash_world *asset_holder) {
    ash__reader *reader = &load->file->reader;
    const void *globals = ash__take(reader, sizeof(ash__globals));
    if (!globals) {
        return ash__bad_file(load->file, "the save holds no state");
    }
    memcpy(&load->staging->globals, globals, sizeof(ash__globals));

    ASH_TRY(read_index(load));
    ASH_TRY(read_groups(load));
    ASH_TRY(read_each(load, "components", read_layout));
    ASH_TRY(read_each(load, "tables", read_table));
    ASH_TRY(finish_tables(load));
    ASH_TRY(read_each(load, "sets", read_set));
    if (!ash__families_are_sound(load->staging)) {
        return ash__bad_file(load->file, "the links between parents and children are broken");
    }

    uint32_t assets;
    ASH_TRY(ash__take_count(load->file, 1, "assets", &assets));
    for (uint32_t i = 0; i < assets; i++) {
        ASH_TRY(ash__take_asset(load->file, asset_holder));
    }
    return reader->at == reader->size ? ASH_OK
                                      : ash__bad_file(load->file, "there is more than a save");
}

ash_status ash__read_staged(ash__file *file, const ash__store *store, ash_world *asset_holder,
                            ash_world **staging) {
    const ash_allocator *allocator = ash__allocator(store);
    *staging = ash_world_create(&(ash_world_desc){.allocator = *allocator}, file->err);
    if (!*staging) {
        return ASH_NO_MEMORY;
    }

    /* In order, so that a type has the same id in both. */
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        ASH_TRY(ash_register(*staging, store->types.all.items[i]->component, file->err));
    }

    loader load = {.file = file, .staging = (*staging)->store, .values.allocator = *allocator};
    const ash_status status = read_state(&load, asset_holder);

    ash__layouts_release(allocator, &load.layouts);
    ash_list_release(allocator, &load.columns);
    ash_list_release(allocator, &load.types);
    ash_list_release(allocator, &load.entities);
    ash_bytes_release(&load.values);
    return status;
}

/* ---- Adopting the staging world's state ----
 *
 * The same walk over pairs of storages runs twice: to make room, which may fail, and then to copy,
 * which cannot. */

typedef bool storage_step(ash__storage *to, const ash__storage *from);

static bool reserve_like(ash__storage *to, const ash__storage *from) {
    if (to->owner == ASH__SET_OWNER &&
        !ash__set_reserve((ash__set *)(void *)to, 0, ash__entities(from), from->count)) {
        return false;
    }
    return ash__storage_reserve(to, from->count);
}

static bool copy_storage(ash__storage *to, const ash__storage *from) {
    for (uint32_t i = 0; from->count > 0 && i < to->column_count; i++) {
        memcpy(to->columns[i].data, from->columns[i].data,
               ash__column_bytes(&to->columns[i], from->count));
    }
    ash__storage_resize(to, from->count);
    return true;
}

static bool pair_type(ash__type *type, ash__type *staging, storage_step *step) {
    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        ash__storage *to = ash__storage_in_role(type, role);
        const ash__storage *from = ash__storage_in_role(staging, role);
        if (to && from && !step(to, from)) {
            return false;
        }
    }

    return !type->heap || (step(&type->heap->elements, &staging->heap->elements) &&
                           step(&type->heap->free_blocks, &staging->heap->free_blocks));
}

/* Finds or makes the world's table for one of the staging world's. */
static ash_status table_like(ash__store *store, const ash__table *staging, ash__table **table) {
    /* The second walk finds every table here, and so needs no memory. */
    *table = ash__map_get(&store->tables.by_key, staging->storage.key);
    if (*table) {
        return ASH_OK;
    }

    const uint32_t count = staging->archetype->type_count;
    ash__type **types = ash_obtain(ash__allocator(store), count, sizeof *types);
    for (uint32_t i = 0; types && i < count; i++) {
        types[i] = store->types.all.items[staging->archetype->types[i]->id];
    }

    ash__archetype *archetype = types ? ash__archetype_for(store, types, count) : NULL;
    ash_release(ash__allocator(store), types, count, sizeof *types);
    return ash__table_for(store, archetype, staging->group, table);
}

static ash_status pair_storages(ash__store *store, const ash__store *staging, storage_step *step) {
    bool done = step(&store->index.storage, &staging->index.storage) &&
                step(&store->groups.storage, &staging->groups.storage);

    for (uint32_t i = 0; done && i < staging->types.all.count; i++) {
        done = pair_type(store->types.all.items[i], staging->types.all.items[i], step);
    }
    for (uint32_t id = ASH__FIRST_TABLE; done && id < staging->tables.by_id.count; id++) {
        ash__table *table;
        ASH_TRY(table_like(store, staging->tables.by_id.items[id], &table));
        done = step(&table->storage, &staging->tables.by_id.items[id]->storage);
    }
    return done ? ASH_OK : ASH_NO_MEMORY;
}

/* Bits past the last row must be zero, so those are cleared as the rows go. */
static void empty_every_storage(ash__store *store) {
    for (ash__storage *storage = store->dirty.newest, *older; storage; storage = older) {
        older = storage->older;
        if (storage->local || storage->count == 0) {
            continue;
        }

        for (uint32_t i = 0; i < storage->column_count; i++) {
            if (storage->columns[i].content == ASH__BITS) {
                memset(storage->columns[i].data, 0,
                       ash__column_bytes(&storage->columns[i], storage->count));
            }
        }
        ash__storage_resize(storage, 0);
    }
}

/* The staging world's tables have other ids. */
static void place_every_entity(ash__store *store) {
    for (uint32_t id = ASH__FIRST_TABLE; id < store->tables.by_id.count; id++) {
        const ash__table *table = store->tables.by_id.items[id];

        for (uint32_t row = 0; table && row < table->storage.count; row++) {
            ash__place(store, ash__table_entities(table)[row], id, row);
        }
    }
}

/* Gives `store` the state of the staging world, or changes nothing. */
static ash_status adopt_state(ash__store *store, const ash__store *staging) {
    if (staging->globals.entity_count > store->settings.max_entities) {
        return ASH_LIMIT;
    }

    if (!ash__reserve_groups(store, staging->groups.storage.count) ||
        !ash__reserve_relinking(store)) {
        return ASH_NO_MEMORY;
    }
    ASH_TRY(pair_storages(store, staging, reserve_like));
    if (!ash__correct_before_load(store)) {
        return ASH_NO_MEMORY;
    }

    const uint64_t old_tick = store->globals.tick;
    ash__drop_checkpoints(&store->history);

    const uint64_t since = ash__close_version(&store->dirty);
    empty_every_storage(store);
    (void)pair_storages(store, staging, copy_storage);
    place_every_entity(store);
    store->globals = staging->globals;

    ash__rebuild_caches(store, since);
    ash__relink(store, 0);
    ash__finish_growing(&store->dirty);
    ash_go_cold(&store->main);

    /* Last, since a handler may change the world, and so use up the room that was made. */
    ash__end_timeline(store, old_tick);
    return ASH_OK;
}

static ash_status register_defaults(ash_world *world, ash_values defaults, ash_error *err) {
    for (uint32_t i = 0; i < defaults.count; i++) {
        const ash_component *component = defaults.items[i].component;
        ASH_TRY(ash_register(world, component, err));

        if (!(component->flags & ASH__RESOURCE_FLAGS) || (component->flags & ASH_LOCAL) ||
            defaults.items[i].count > ASH_MAX_BUFFER_LENGTH) {
            return ash_fail(
                err, ASH_INVALID,
                "default_resources holds %s, which is not a saved resource, or is too long",
                component->name);
        }
    }
    return ASH_OK;
}

/* They join the saved state before the world sees it, so even a frozen save can gain a rule. */
static ash_status add_defaults(ash__store *staging, ash_values defaults, ash_error *err) {
    for (uint32_t i = 0; i < defaults.count; i++) {
        const ash_value *value = &defaults.items[i];
        ash__type *type = ash__type_named(staging, value->component->name);

        if (!ash__locate(staging, ASH_WORLD, type).storage &&
            ash__put_component(staging, ASH_WORLD, type, value->data,
                               value->data ? value->count : 0) != ASH_OK) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

/* Assets go straight to the world. They are not state, so one that a failed load leaves behind
 * changes nothing. */
ash_status ash__load_state(ash_world *world, ash__file *file, uint32_t tick_rate) {
    ash__store *store = world->store;
    if (tick_rate != store->settings.tick_rate) {
        ASH_TRY(ash__report_loss(file, "its rate of %u ticks a second, where this world runs at %u",
                                 (unsigned)tick_rate, (unsigned)store->settings.tick_rate));
    }

    const ash_values defaults = file->desc->default_resources;
    ASH_TRY(register_defaults(world, defaults, file->err));

    ash_world *staging = NULL;
    ash_status status = ash__read_staged(file, store, world, &staging);
    if (status == ASH_OK) {
        status = add_defaults(staging->store, defaults, file->err);
    }
    if (status == ASH_OK) {
        status = adopt_state(store, staging->store);
        if (status != ASH_OK) {
            ash_error_set(file->err, status, "%s",
                          status == ASH_LIMIT ? "the save holds more than this world may"
                                              : ash_status_text(status));
        }
    }

    ash_world_destroy(staging);
    return status;
}

/* A save of more entities than the world may hold is refused before it is expanded. */
static ash_status expand_state(const ash__store *store, ash__file *file, ash_bytes *state) {
    ash__globals globals;
    memcpy(&globals, ash__take(&file->reader, sizeof globals), sizeof globals);
    if (globals.entity_count > store->settings.max_entities) {
        return ash_fail(file->err, ASH_LIMIT, "the save holds more than this world may");
    }

    ash__put(state, &globals, sizeof globals);
    return ash__expand_rest(file, state);
}

ash_status ash__load_file(ash_world *world, ash__file *file) {
    ash_save_info info;
    bool is_compressed;
    ASH_TRY(ash__open_save(file, &info, &is_compressed));
    if (!is_compressed) {
        return ash__load_state(world, file, info.tick_rate);
    }

    ash_bytes state = {.allocator = *ash__allocator(world->store)};
    ash_status status = expand_state(world->store, file, &state);
    if (status == ASH_OK) {
        ash__file expanded = ash__open_expanded(file, &state);
        status = ash__load_state(world, &expanded, info.tick_rate);
    }

    ash_bytes_release(&state);
    return status;
}

ash_status ash_load(ash_world *world, const ash_load_desc *desc, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_load", err));

    ash__window window = {.desc = desc, .bytes.allocator = *ash__allocator(world->store)};
    ash__file file;
    ash_status status = ash__open_range(&window, 0, UINT64_MAX, &file, err);
    if (status == ASH_OK) {
        status = ash__load_file(world, &file);
    }

    ash_bytes_release(&window.bytes);
    return status;
}

/* load.c: reading a save. It is read and checked in a twin of the world, so that the world itself
 * is touched only by a state that is known to be whole. */
#include "format.h"

enum { SAVE_HEAD_SIZE = ASH__MAGIC_SIZE + 4 + 8, CHECKSUM_SIZE = 8 };

typedef struct loader {
    ash__file *file;
    ash__store *twin;
    ash__layout_list layouts;
    ASH_LIST(const ash__layout *) columns; /* Of the table being read. */
    ash__entity_list entities;             /* Of the table or set being read. */
    ash_bytes values;
    bool past_members;
} loader;

ash_status ash__open_save(ash__file *file, ash_save_info *info) {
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
    if (!reader->failed && version != ASH__SAVE_VERSION) {
        return ash__bad_file(file, "the save is version %u, and this build reads up to %d",
                             (unsigned)version, ASH__SAVE_VERSION);
    }
    if (reader->failed || stated != size || size < SAVE_HEAD_SIZE + CHECKSUM_SIZE) {
        return ash__bad_file(file, "the save is %s: it has %llu bytes, and should have %llu",
                             size > stated && !reader->failed ? "damaged" : "cut short",
                             (unsigned long long)size,
                             (unsigned long long)ASH_MAX(stated, SAVE_HEAD_SIZE));
    }

    uint64_t checksum;
    reader->size -= CHECKSUM_SIZE;
    memcpy(&checksum, reader->data + reader->size, sizeof checksum);
    if (checksum != ash__hash_bytes(0, reader->data + start, size - CHECKSUM_SIZE)) {
        reader->at = reader->size;
        return ash__bad_file(file, "the save is damaged: its checksum does not match");
    }

    *info = (ash_save_info){.is_recording = false};
    ASH_TRY(ash__take_text(file, info->label, sizeof info->label));
    info->tick_rate = ash__take_u32(reader);

    ash__reader ahead = *reader;
    info->tick = info->end_tick = ash__take_u64(&ahead);
    return ahead.failed ? ash__bad_file(file, "the save holds no state") : ASH_OK;
}

/* ---- The entity index and the groups ---- */

static ash_status read_index(loader *load) {
    ash__store *twin = load->twin;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint64_t), "entity slots", &count));
    if (count == 0 || count > ASH_MAX_ENTITIES + 1) {
        return ash__bad_file(load->file, "%u entity slots are impossible", (unsigned)count);
    }
    if (!ash__sheet_reserve(&twin->index, count)) {
        return ash_no_memory(load->file->err);
    }

    uint64_t *records = ash__records(twin);
    memcpy(records, ash__take(&load->file->reader, count * sizeof *records),
           count * sizeof *records);
    ash__sheet_resize(&twin->index, count);

    uint32_t living = 0;
    for (uint32_t i = 1; i < count; i++) {
        const bool lives = ash__record_table(records[i]) != ASH__DEAD_TABLE;
        if (records[i] != ash__record_state(records[i]) ||
            (lives && !ash__record_generation(records[i]))) {
            return ash__bad_file(load->file, "entity slot %u is malformed", (unsigned)i);
        }
        living += lives;
    }

    uint32_t steps = 0;
    for (uint32_t i = twin->globals.free_entity; i != 0; i = ash__record_row(records[i])) {
        if (i >= count || ++steps >= count || ash__record_table(records[i]) != ASH__DEAD_TABLE ||
            !ash__record_generation(records[i])) {
            return ash__bad_file(load->file, "the list of free entities is broken at slot %u",
                                 (unsigned)i);
        }
    }

    ash__place(twin, ASH_WORLD, ASH__WORLD_TABLE, 0);
    return living == twin->globals.entity_count
               ? ASH_OK
               : ash__bad_file(load->file, "the count of entities does not match their slots");
}

static bool is_sound_group(const ash__group_row *row, uint32_t index) {
    const bool flags = (row->alive | row->parked | row->told_parked | row->reset_untold) <= 1;
    return flags && (index == 0 ? row->alive && !row->parked && !row->generation : row->generation);
}

static ash_status read_groups(loader *load) {
    ash__store *twin = load->twin;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(ash__group_row), "groups", &count));
    if (count == 0) {
        return ash__bad_file(load->file, "the default group is missing");
    }
    if (!ash__reserve_groups(twin, count)) {
        return ash_no_memory(load->file->err);
    }

    ash__group_row *rows = ash__group_rows(twin);
    memcpy(rows, ash__take(&load->file->reader, count * sizeof *rows), count * sizeof *rows);
    ash__sheet_resize(&twin->groups, count);

    for (uint32_t i = 0; i < count; i++) {
        if (!is_sound_group(&rows[i], i)) {
            return ash__bad_file(load->file, "group %u is malformed", (unsigned)i);
        }
    }

    uint32_t steps = 0;
    for (uint32_t i = twin->globals.free_group; i != 0; i = rows[i].next_free) {
        if (i >= count || ++steps >= count || rows[i].alive || rows[i].generation == UINT32_MAX) {
            return ash__bad_file(load->file, "the list of free groups is broken at %u",
                                 (unsigned)i);
        }
    }
    return ASH_OK;
}

/* ---- Values ---- */

static ash_status take_layout_number(loader *load, const ash__layout **layout) {
    const uint32_t number = ash__take_u32(&load->file->reader);
    if (load->file->reader.failed || number >= load->layouts.count) {
        return ash__bad_file(load->file, "there is no component %u", (unsigned)number);
    }

    *layout = &load->layouts.items[number];
    return ASH_OK;
}

static ash_status take_packed(loader *load, const ash__layout *layout, uint32_t count,
                              const unsigned char **packed) {
    const uint64_t size = (uint64_t)count * layout->packed_size;
    *packed = ash__take(&load->file->reader, (size_t)ASH_MIN(size, SIZE_MAX));
    return *packed && count <= ASH_MAX_BUFFER_LENGTH
               ? ASH_OK
               : ash__bad_file(load->file, "%u values run past the end", (unsigned)count);
}

/* Reads a value for each of load->entities and gives it to them, wherever it is stored now. With
 * no `type` it only steps over them. */
static ash_status read_by_entity(loader *load, const ash__layout *layout, ash__type *type) {
    for (uint32_t i = 0; i < load->entities.count; i++) {
        const uint32_t count = layout->is_buffer ? ash__take_u32(&load->file->reader) : 1;
        const unsigned char *packed;
        ASH_TRY(take_packed(load, layout, count, &packed));
        if (!type) {
            continue;
        }

        const ash_entity entity = load->entities.items[i];
        const bool is_resource = type->component->flags & ASH__RESOURCE_FLAGS;
        if (!ash_alive(&load->twin->main, entity) ||
            is_resource != (entity.bits == ASH_WORLD.bits)) {
            return ash__bad_file(load->file, "%s is on an entity that cannot hold it",
                                 type->component->name);
        }

        load->values.size = 0;
        unsigned char *values = ash__put_space(&load->values, (size_t)count * type->size);
        if (values) {
            ash__unpack_values(layout, packed, count, values);
        }
        if (!values || ash__put_component(load->twin, entity, type, values, count) != ASH_OK) {
            return ash_no_memory(load->file->err);
        }
    }
    return ASH_OK;
}

static ash_status read_into_column(loader *load, const ash__layout *layout,
                                   const ash__column *column, uint32_t first_row) {
    const unsigned char *packed;
    ASH_TRY(take_packed(load, layout, load->entities.count, &packed));
    ash__unpack_values(layout, packed, load->entities.count, ash__cell(column, first_row));
    return ASH_OK;
}

/* ---- Tables ---- */

/* Two saved tables become one if the components that told them apart are gone. */
static ash_status find_table(loader *load, ash__table **table) {
    ash__store *twin = load->twin;
    const uint32_t group = ash__take_u32(&load->file->reader);
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint32_t), "components", &count));
    if (group >= twin->groups.count || !ash__group_rows(twin)[group].alive) {
        return ash__bad_file(load->file, "a table is in group %u, which is gone", (unsigned)group);
    }

    ash__type_list *types = &twin->scratch_types;
    types->count = load->columns.count = 0;
    twin->plans++;

    for (uint32_t i = 0; i < count; i++) {
        const ash__layout *layout;
        ASH_TRY(take_layout_number(load, &layout));

        ash__type *type = layout->type;
        if (type && type->planned_in == twin->plans) {
            return ash__bad_file(load->file, "a table has %s twice", type->component->name);
        }
        if (!ash_list_push(ash__allocator(twin), &load->columns, layout) ||
            (type && !type->sparse && !ash_list_push(ash__allocator(twin), types, type))) {
            return ash_no_memory(load->file->err);
        }
        if (type) {
            type->planned_in = twin->plans;
        }
    }

    const ash_status status =
        ash__table_for(twin, ash__archetype_for(twin, types->items, types->count), group, table);
    return status == ASH_OK ? ASH_OK
                            : ash_fail(load->file->err, status, "%s", ash_status_text(status));
}

static ash_status read_rows(loader *load, ash__table *table) {
    ash__store *twin = load->twin;
    const uint32_t first = table->sheet.count;
    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(uint32_t), "rows", &count));
    if (!ash_list_reserve(ash__allocator(twin), &load->entities, count) ||
        !ash__sheet_reserve(&table->sheet, (size_t)first + count + 1)) {
        return ash_no_memory(load->file->err);
    }

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = ash__take_u32(&load->file->reader);
        const uint64_t record = index < twin->index.count ? ash__records(twin)[index] : 0;
        if (ash__record_table(record) != ASH__UNPLACED_TABLE) {
            return ash__bad_file(load->file, "entity %u is dead, or in two rows", (unsigned)index);
        }

        const ash_entity entity = {ash__handle(ash__record_generation(record), index)};
        ash__table_entities(table)[first + i] = load->entities.items[i] = entity;
        ash__place(twin, entity, table->id, first + i);
    }

    for (uint32_t number = ASH__INACTIVE_COLUMN; number <= ASH__TOLD_COLUMN; number++) {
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
    ash__rows_added(twin, table, count);
    return ASH_OK;
}

static ash_status read_table(loader *load) {
    ash__table *table = NULL;
    ASH_TRY(find_table(load, &table));
    const uint32_t first = table->sheet.count;
    ASH_TRY(read_rows(load, table));

    for (uint32_t i = 0; i < load->columns.count; i++) {
        const ash__layout *layout = load->columns.items[i];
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
    ash__store *twin = load->twin;
    uint32_t rows = 0;

    for (uint32_t id = ASH__FIRST_TABLE; id < twin->tables.count; id++) {
        ash__bits_replaced(twin, twin->tables.items[id]);
        rows += twin->tables.items[id]->sheet.count;
    }
    return rows == twin->globals.entity_count
               ? ASH_OK
               : ash__bad_file(load->file, "an entity is in no table");
}

/* ---- Sets ---- */

static ash_status read_added(loader *load, ash__type *type) {
    ash__set *added = &type->journal->added;

    for (uint32_t i = 0; i < load->entities.count; i++) {
        const ash_entity entity = load->entities.items[i];
        if (!ash__locate(load->twin, entity, type).sheet ||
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

static ash_status read_removed(loader *load, const ash__layout *layout) {
    ash__sheet *removed = &layout->type->journal->removed;
    const ash__column *values = &removed->columns[ASH__VALUE_COLUMN];
    const uint32_t count = load->entities.count;
    if (!ash__sheet_reserve(removed, (size_t)count + 1)) {
        return ash_no_memory(load->file->err);
    }

    ash__sheet_resize(removed, count);
    memcpy(ash__entities(removed), load->entities.items, count * sizeof(ash_entity));
    memset(values->data, 0, ash__column_bytes(values, count));
    return layout->is_buffer ? ASH_OK : read_into_column(load, layout, values, 0);
}

static ash_status read_set(loader *load) {
    ash__store *twin = load->twin;
    const ash__layout *layout;
    ASH_TRY(take_layout_number(load, &layout));
    const uint8_t role = ash__take_u8(&load->file->reader);

    uint32_t count;
    ASH_TRY(ash__take_count(load->file, sizeof(ash_entity), "members", &count));
    if (!ash_list_reserve(ash__allocator(twin), &load->entities, (size_t)count + 1)) {
        return ash_no_memory(load->file->err);
    }
    load->entities.count = count;
    memcpy(load->entities.items, ash__take(&load->file->reader, count * sizeof(ash_entity)),
           count * sizeof(ash_entity));

    /* Members come first, so journals are opened only once nothing more will be added. */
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
    if (!ash__journal_open(twin, layout->type, true)) {
        return ash_no_memory(load->file->err);
    }
    return role == ASH__ADDED ? read_added(load, layout->type) : read_removed(load, layout);
}

/* ---- The whole ---- */

static ash_status read_layout(loader *load) {
    return ash__take_layout(load->file, load->twin, &load->layouts);
}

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
    memcpy(&load->twin->globals, globals, sizeof(ash__globals));

    ASH_TRY(read_index(load));
    ASH_TRY(read_groups(load));
    ASH_TRY(read_each(load, "components", read_layout));
    ASH_TRY(read_each(load, "tables", read_table));
    ASH_TRY(finish_tables(load));
    ASH_TRY(read_each(load, "sets", read_set));
    if (!ash__families_are_sound(load->twin)) {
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

ash_status ash__read_twin(ash__file *file, const ash__store *store, ash_world *asset_holder,
                          ash_world **twin) {
    const ash_allocator *allocator = ash__allocator(store);
    *twin = ash_world_create(&(ash_world_desc){.allocator = *allocator}, file->err);
    if (!*twin) {
        return ASH_NO_MEMORY;
    }

    /* In order, so that a type has the same id in both. */
    for (uint32_t i = 0; i < store->types.count; i++) {
        ASH_TRY(ash_register(*twin, store->types.items[i]->component, file->err));
    }

    loader load = {.file = file, .twin = (*twin)->store, .values.allocator = *allocator};
    const ash_status status = read_state(&load, asset_holder);

    ash__layouts_release(allocator, &load.layouts);
    ash_list_release(allocator, &load.columns);
    ash_list_release(allocator, &load.entities);
    ash_bytes_release(&load.values);
    return status;
}

ash_status ash__load_file(ash_world *world, ash__file *file) {
    ash__store *store = world->store;
    ash_save_info info;
    ASH_TRY(ash__open_save(file, &info));
    if (info.tick_rate != store->settings.tick_rate) {
        ASH_TRY(ash__report_loss(file, "its rate of %u ticks a second, where this world runs at %u",
                                 (unsigned)info.tick_rate, (unsigned)store->settings.tick_rate));
    }

    ash_world *twin = NULL;
    ash_status status = ash__read_twin(file, store, world, &twin);
    if (status == ASH_OK) {
        status = ash__adopt_state(store, twin->store);
        if (status != ASH_OK) {
            ash_error_set(file->err, status, "%s",
                          status == ASH_LIMIT ? "the save holds more than this world may"
                                              : ash_status_text(status));
        }
    }

    ash_world_destroy(twin);
    return status;
}

ash_status ash_load(ash_world *world, const ash_load_desc *desc, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_load", err));

    ash__file file = {{desc->data, desc->size, 0, false}, desc, err};
    return ash__load_file(world, &file);
}

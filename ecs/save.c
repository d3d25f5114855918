/* save.c: writing saves. Equal states give equal bytes, which are little-endian.
 *
 *     "ASHLARSV", u32 version, u64 size of the whole save
 *     text label, u32 tick rate
 *     globals
 *     the rest of the state: as it is in version 1, and compressed in version 2
 *     u64 checksum of all the above
 *
 * The rest of the state is:
 *
 *     u32 slots;       u64 each: generation << 46 | alive << 26 | next free slot
 *     u32 groups;      u32 generation, u32 next free, u8 alive, parked, notified parked, reset due
 *     u32 components;  layout each
 *     u32 tables;      u32 group, u32 components, u32 each; u32 rows, u32 slot each;
 *                      inactive bits and notified bits, in u64 words; each component's values
 *     u32 sets;        u32 component, u8 role, u32 rows, u64 entity each; their values
 *     u32 assets;      asset each, by id */
#include "save.h"

#include "codec.h"
#include "error.h"
#include "lookup.h"

/* ---- Parts ---- */

void ash__put_counted_text(ash_bytes *out, const char *text) {
    ash__put_u32(out, (uint32_t)strlen(text));
    ash__put(out, text, strlen(text));
}

static void put_names(ash_bytes *out, const ash_enum *names) {
    ash__put_u32(out, names->count);

    for (uint32_t i = 0; i < names->count; i++) {
        ash__put_counted_text(out, names->constants[i].name);
        ash__put_u64(out, (uint64_t)names->constants[i].value);
    }
}

void ash__put_layout(ash_bytes *out, const ash_component *flat) {
    ash__put_counted_text(out, flat->name);
    ash__put_u8(out, (flat->flags & ASH_BUFFER) != 0);
    ash__put_u32(out, flat->field_count);

    for (uint32_t i = 0; i < flat->field_count; i++) {
        const ash_field *field = &flat->fields[i];
        ash__put_counted_text(out, field->name);
        ash__put_u8(out, (uint8_t)(field->type | (field->names ? ASH__HAS_NAMES : 0)));
        ash__put_u32(out, field->size);
        if (field->names) {
            put_names(out, field->names);
        }
    }
}

void ash__put_asset(ash_bytes *out, const ash_asset_desc *source) {
    ash__put_counted_text(out, source->kind->name);
    ash__put_counted_text(out, source->name);
    ash__put_u64(out, source->options_size);
    ash__put(out, source->options, source->options_size);
    ash__put_u64(out, source->size);
    ash__put(out, source->data, source->size);
}

void ash__put_values(ash_bytes *out, const ash__type *type, const void *values, size_t count) {
    unsigned char *space = ash__put_space(out, count * type->packed_size);
    if (space) {
        ash__pack_values(type, values, count, space);
    }
}

void ash__put_table_head(ash_bytes *out, const ash__type_list *layouts, const ash__table *table) {
    ash__put_u32(out, table->group);
    ash__put_u32(out, table->archetype->type_count);

    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        ash__put_u32(out, ash__place_in(layouts, table->archetype->types[i]));
    }
}

void ash__put_set_head(ash_bytes *out, const ash__type_list *layouts, const ash__type *type,
                       ash__set_role role) {
    ash__put_u32(out, ash__place_in(layouts, type));
    ash__put_u8(out, (uint8_t)role);
}

/* The log of a tag or a buffer has a column that only stands in for values. */
uint32_t ash__saved_columns(const ash__storage *storage) {
    return storage->owner == ASH__TABLE_OWNER ||
                   storage->columns[storage->column_count - 1].type != NULL
               ? storage->column_count
               : 1;
}

/* A table's entities are written as slots, whose generations the index has. */
static void put_slots(ash_bytes *out, const ash_entity *entities, uint32_t count) {
    unsigned char *space = ash__put_space(out, count * sizeof(uint32_t));

    for (uint32_t i = 0; space && i < count; i++) {
        const uint32_t slot = ash__index_of(entities[i]);
        memcpy(space + i * sizeof slot, &slot, sizeof slot);
    }
}

/* Records are written without their tables' ids. A reader places each entity as it reads the
 * tables. */
static void put_records(ash_bytes *out, const uint64_t *records, uint32_t count) {
    unsigned char *space = ash__put_space(out, count * sizeof *records);

    for (uint32_t i = 0; space && i < count; i++) {
        const uint64_t state = ash__record_state(records[i]);
        memcpy(space + i * sizeof state, &state, sizeof state);
    }
}

/* A buffer is written by its content, so that the layout of the heap stays out of the file. */
static void put_buffers(ash_bytes *out, const ash__type *type, const ash__buffer_span *spans,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        ash__put_u32(out, spans[i].count);
        ash__put_values(out, type, ash__span_elements(type, &spans[i]), spans[i].count);
    }
}

void ash__put_rows(ash_bytes *out, const ash__storage *storage, uint32_t number,
                   ash__row_range rows) {
    const ash__column *column = &storage->columns[number];
    const void *first = column->data + ash__column_bytes(column, rows.first);
    const uint32_t count = rows.end - rows.first;

    switch (column->content) {
    case ASH__PLAIN:
        if (storage->owner == ASH__TABLE_OWNER) {
            put_slots(out, first, count);
        } else {
            ash__put(out, first, (size_t)count * column->size);
        }
        break;
    case ASH__BITS:
        ash__put(out, first, (count + 63) / 64 * sizeof(uint64_t));
        break;
    case ASH__RECORDS:
        put_records(out, first, count);
        break;
    case ASH__VALUES:
        ash__put_values(out, column->type, first, count);
        break;
    case ASH__SPANS:
        put_buffers(out, column->type, first, count);
        break;
    }
}

/* ---- The state ---- */

static void put_storage(ash_bytes *out, const ash__storage *storage) {
    ash__put_u32(out, storage->count);

    for (uint32_t number = 0; number < ash__saved_columns(storage); number++) {
        ash__put_rows(out, storage, number, (ash__row_range){0, storage->count});
    }
}

/* A count is written before it is known, and filled in afterwards. */
static void fill_in(ash_bytes *out, size_t offset, uint64_t value, size_t size) {
    if (!out->failed) {
        memcpy(out->data + offset, &value, size);
    }
}

/* A component that nothing holds is left out, so registering one does not change a save. */
static bool is_in_use(ash__type *type) {
    for (uint32_t i = 0; i < type->archetypes.count; i++) {
        const ash__table_list *tables = &type->archetypes.items[i]->tables;
        for (uint32_t t = 0; t < tables->count; t++) {
            if (tables->items[t]->storage.count > 0) {
                return true;
            }
        }
    }

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        if (ash__storage_in_role(type, role) && ash__storage_in_role(type, role)->count > 0) {
            return true;
        }
    }
    return false;
}

static void put_layouts(ash_bytes *out, const ash__store *store, ash__type_list *layouts) {
    layouts->count = 0;
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        ash__type *type = store->types.all.items[i];
        out->failed |= is_in_use(type) && !ash_list_push(ash__allocator(store), layouts, type);
    }
    ash_sort(layouts->items, layouts->count, sizeof *layouts->items, ash__compare_types);

    ash__put_u32(out, layouts->count);
    for (uint32_t i = 0; i < layouts->count; i++) {
        ash__put_layout(out, layouts->items[i]->flat);
    }
}

static void put_tables(ash_bytes *out, const ash__store *store, const ash__type_list *layouts) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (uint32_t group = 0; group < store->groups.storage.count; group++) {
        const ash__table_list *tables = &store->groups.caches.items[group].tables;
        for (uint32_t i = 0; i < tables->count; i++) {
            if (tables->items[i]->storage.count > 0) {
                ash__put_table_head(out, layouts, tables->items[i]);
                put_storage(out, &tables->items[i]->storage);
                count++;
            }
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

/* Every set's members come before any change log, which a reader relies on. */
static void put_sets(ash_bytes *out, const ash__type_list *layouts) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        for (uint32_t i = 0; i < layouts->count; i++) {
            const ash__storage *storage = ash__storage_in_role(layouts->items[i], role);
            if (storage && storage->count > 0) {
                ash__put_set_head(out, layouts, layouts->items[i], role);
                put_storage(out, storage);
                count++;
            }
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

static void put_assets(ash_bytes *out, ash__store *store) {
    ash__mark_named_assets(store);
    out->failed |= !ash__list_marked_assets(store);

    ash__put_u32(out, store->assets.marked.count);
    for (uint32_t i = 0; i < store->assets.marked.count; i++) {
        ash__put_asset(out, &store->assets.marked.items[i]->source);
    }
}

void ash__put_state(ash_bytes *out, ash__store *store, ash__type_list *layouts) {
    ash__put(out, &store->globals, sizeof store->globals);
    put_storage(out, &store->index.storage);
    put_storage(out, &store->groups.storage);
    put_layouts(out, store, layouts);
    put_tables(out, store, layouts);
    put_sets(out, layouts);
    put_assets(out, store);
}

/* ---- The file ---- */

/* The globals stay uncompressed, so that a save's tick can be read with no memory. */
static void put_compressed_state(ash_bytes *out, ash__store *store) {
    ash_bytes state = {.allocator = out->allocator};
    ash__type_list layouts = {NULL, 0, 0};
    ash__put_state(&state, store, &layouts);

    out->failed |= state.failed;
    if (!state.failed) {
        ash__put(out, state.data, sizeof(ash__globals));
        ash__compress(out, state.data + sizeof(ash__globals), state.size - sizeof(ash__globals));
    }

    ash_list_release(&out->allocator, &layouts);
    ash_bytes_release(&state);
}

static void put_save(ash_bytes *out, ash__store *store, const char *label) {
    ash__put(out, ASH__SAVE_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(out, ASH__SAVE_VERSION);
    const size_t size_at = out->size;
    ash__put_u64(out, 0);

    ash__put_counted_text(out, label ? label : "");
    ash__put_u32(out, store->settings.tick_rate);
    put_compressed_state(out, store);

    fill_in(out, size_at, out->size + sizeof(uint64_t), sizeof(uint64_t));
    if (!out->failed) {
        ash__put_u64(out, ash__hash_bytes(0, out->data, out->size));
    }
}

ash_status ash__check_save_desc(const ash_save_desc *desc, ash_error *err) {
    if (!desc || !desc->sink.put) {
        return ash_fail(err, ASH_INVALID, "there is no sink to write to");
    }
    if (desc->label && strlen(desc->label) > ASH_MAX_LABEL) {
        return ash_fail(err, ASH_LIMIT, "a label is at most %d bytes", ASH_MAX_LABEL);
    }
    return ASH_OK;
}

ash_status ash_save(ash_world *world, const ash_save_desc *desc, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_save", err));
    ASH_TRY(ash__check_save_desc(desc, err));
    if (world->store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be saved");
    }

    ash_bytes bytes = {.allocator = world->store->settings.allocator};
    put_save(&bytes, world->store, desc->label);

    const ash_status status = ash__drain(&bytes, desc->sink, err);
    ash_bytes_release(&bytes);
    return status;
}

/* save.c: writing a save. Equal states give equal bytes. Version 1, little-endian:
 *
 *     "ASHLARSV", u32 version, u64 size of the whole save
 *     text label, u32 tick rate
 *     u64 tick, u64 seed, u32 first free entity, u32 entities, u32 first free group, u32 frozen
 *     u32 slots;      u64 each: generation << 46 | alive << 26 | next free slot
 *     u32 groups;     u32 generation, u32 next free, u8 alive, parked, told parked, reset untold
 *     u32 components; layout each, by name
 *     u32 tables;     u32 group, u32 components, u32 each; u32 rows, u32 slot each;
 *                     inactive bits and told bits, in u64 words; each component's values
 *     u32 sets;       u32 component, u8 role, u32 rows, u64 entity each; their values
 *     u32 assets;     asset each, by id
 *     u64 checksum of all the above */
#include "format.h"

ash__sheet *ash__sheet_in_role(ash__type *type, ash__set_role role) {
    ash__sheet *sheet = &type->set.sheet;
    if (role != ASH__MEMBERS && type->journal) {
        sheet = role == ASH__ADDED ? &type->journal->added.sheet : &type->journal->removed;
    }
    return sheet->key != 0 && (role == ASH__MEMBERS || type->journal) ? sheet : NULL;
}

static void put_counted_text(ash_bytes *out, const char *text) {
    ash__put_u32(out, (uint32_t)strlen(text));
    ash__put(out, text, strlen(text));
}

void ash__put_layout(ash_bytes *out, const ash_component *component) {
    put_counted_text(out, component->name);
    ash__put_u8(out, (component->flags & ASH_BUFFER) != 0);
    ash__put_u32(out, component->field_count);

    for (uint32_t i = 0; i < component->field_count; i++) {
        put_counted_text(out, component->fields[i].name);
        ash__put_u8(out, (uint8_t)component->fields[i].type);
        ash__put_u32(out, component->fields[i].size);
    }
}

void ash__put_asset(ash_bytes *out, const ash_asset_desc *source) {
    put_counted_text(out, source->kind->name);
    put_counted_text(out, source->name);
    ash__put_u64(out, source->options_size);
    ash__put(out, source->options, source->options_size);
    ash__put_u64(out, source->size);
    ash__put(out, source->data, source->size);
}

void ash__put_packed(ash_bytes *out, const ash__type *type, const void *values, size_t count) {
    unsigned char *space = ash__put_space(out, count * type->packed_size);
    if (space) {
        ash__pack_values(type, values, count, space);
    }
}

static void put_column(ash_bytes *out, const ash__column *column, uint32_t count) {
    if (column->content == ASH__VALUES) {
        ash__put_packed(out, column->type, column->data, count);
    }

    for (uint32_t row = 0; column->content == ASH__SPANS && row < count; row++) {
        const ash__span *span = ash__cell(column, row);
        ash__put_u32(out, span->count);
        ash__put_packed(out, column->type, ash__span_elements(column->type, span), span->count);
    }
}

/* A count is written before it is known, and filled in afterwards. */
static void fill_in(ash_bytes *out, size_t offset, uint64_t value, size_t size) {
    if (!out->failed) {
        memcpy(out->data + offset, &value, size);
    }
}

static void put_index(ash_bytes *out, const ash__store *store) {
    ash__put_u32(out, store->index.count);
    unsigned char *space = ash__put_space(out, (size_t)store->index.count * sizeof(uint64_t));

    for (uint32_t i = 0; space && i < store->index.count; i++) {
        const uint64_t state = ash__record_state(ash__records(store)[i]);
        memcpy(space + i * sizeof state, &state, sizeof state);
    }

    ash__put_u32(out, store->groups.count);
    ash__put(out, ash__group_rows(store), store->groups.count * sizeof(ash__group_row));
}

static bool is_in_use(ash__type *type) {
    for (uint32_t i = 0; i < type->archetypes.count; i++) {
        const ash__table_list *tables = &type->archetypes.items[i]->tables;
        for (uint32_t t = 0; t < tables->count; t++) {
            if (tables->items[t]->sheet.count > 0) {
                return true;
            }
        }
    }

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        if (ash__sheet_in_role(type, role) && ash__sheet_in_role(type, role)->count > 0) {
            return true;
        }
    }
    return false;
}

/* Lists the components in use in scratch_types, and gives each its number in `plan_index`. */
static void put_layouts(ash_bytes *out, ash__store *store) {
    ash__type_list *used = &store->scratch_types;
    used->count = 0;
    for (uint32_t i = 0; i < store->types.count; i++) {
        ash__type *type = store->types.items[i];
        out->failed |= is_in_use(type) && !ash_list_push(ash__allocator(store), used, type);
    }
    ash_sort(used->items, used->count, sizeof *used->items, ash__compare_types);

    ash__put_u32(out, used->count);
    for (uint32_t i = 0; i < used->count; i++) {
        used->items[i]->plan_index = i;
        ash__put_layout(out, used->items[i]->flat);
    }
}

static void put_table(ash_bytes *out, const ash__table *table) {
    const uint32_t count = table->sheet.count;
    ash__put_u32(out, table->group);
    ash__put_u32(out, table->archetype->type_count);
    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        ash__put_u32(out, table->archetype->types[i]->plan_index);
    }

    ash__put_u32(out, count);
    unsigned char *slots = ash__put_space(out, (size_t)count * sizeof(uint32_t));
    for (uint32_t row = 0; slots && row < count; row++) {
        const uint32_t index = ash__index_of(ash__table_entities(table)[row]);
        memcpy(slots + row * sizeof index, &index, sizeof index);
    }

    const size_t bit_bytes = (count + 63) / 64 * sizeof(uint64_t);
    ash__put(out, ash__bits_of(table, ASH__INACTIVE_COLUMN), bit_bytes);
    ash__put(out, ash__bits_of(table, ASH__TOLD_COLUMN), bit_bytes);

    for (uint32_t i = ASH__FIRST_COMPONENT_COLUMN; i < table->sheet.column_count; i++) {
        put_column(out, &table->columns[i], count);
    }
}

static void put_tables(ash_bytes *out, const ash__store *store) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (uint32_t group = 0; group < store->groups.count; group++) {
        const ash__table_list *tables = &store->group_caches.items[group].tables;
        for (uint32_t i = 0; i < tables->count; i++) {
            if (tables->items[i]->sheet.count > 0) {
                put_table(out, tables->items[i]);
                count++;
            }
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

static void put_sets(ash_bytes *out, const ash__store *store) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        for (uint32_t i = 0; i < store->scratch_types.count; i++) {
            const ash__sheet *sheet = ash__sheet_in_role(store->scratch_types.items[i], role);
            if (!sheet || sheet->count == 0) {
                continue;
            }

            ash__put_u32(out, i);
            ash__put_u8(out, (uint8_t)role);
            ash__put_u32(out, sheet->count);
            ash__put(out, ash__entities(sheet), sheet->count * sizeof(ash_entity));
            if (sheet->column_count > ASH__VALUE_COLUMN) {
                put_column(out, &sheet->columns[ASH__VALUE_COLUMN], sheet->count);
            }
            count++;
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

static void put_assets(ash_bytes *out, ash__store *store) {
    ash__unmark_assets(store);
    ash__mark_named_assets(store);
    out->failed |= !ash__list_marked_assets(store);

    ash__put_u32(out, store->marked_assets.count);
    for (uint32_t i = 0; i < store->marked_assets.count; i++) {
        ash__put_asset(out, &store->marked_assets.items[i]->source);
    }
}

void ash__put_save(ash_bytes *out, ash__store *store, const char *label) {
    const size_t start = out->size;
    ash__put(out, ASH__SAVE_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(out, ASH__SAVE_VERSION);
    const size_t size_at = out->size;
    ash__put_u64(out, 0);

    put_counted_text(out, label ? label : "");
    ash__put_u32(out, store->settings.tick_rate);
    ash__put(out, &store->globals, sizeof store->globals);
    put_index(out, store);
    put_layouts(out, store);
    put_tables(out, store);
    put_sets(out, store);
    put_assets(out, store);

    fill_in(out, size_at, out->size - start + sizeof(uint64_t), sizeof(uint64_t));
    if (!out->failed) {
        ash__put_u64(out, ash__hash_bytes(0, out->data + start, out->size - start));
    }
}

ash_status ash__check_save_desc(const ash_save_desc *desc, ash_error *err) {
    if (!desc->sink.put) {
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
    if (world->store->broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be saved");
    }

    ash_bytes bytes = {.allocator = world->store->settings.allocator};
    ash__put_save(&bytes, world->store, desc->label);

    const ash_status status = ash__drain(&bytes, desc->sink, err);
    ash_bytes_release(&bytes);
    return status;
}

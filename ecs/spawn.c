/* spawn.c: new entities, straight into their final table. A spawn is planned, then everything that
 * it needs is reserved, and only then does the world change. */
#include "store.h"

/* Returns the component's place in the plan, where a later value overwrites an earlier one. */
static ASH__HOT ash__part *plan_part(ash__store *store, ash__type *type, uint64_t *key) {
    if (type->planned_in != store->plans) {
        type->planned_in = store->plans;
        type->plan_index = store->plan.count++;
        *key += type->sparse ? 0 : type->name_hash;
    }
    return &store->plan.items[type->plan_index];
}

static ASH__HOT ash_status plan_value(ash__store *store, const ash_value *value, uint32_t count,
                                      bool constant_arrays, uint64_t *key) {
    ash__type *type;
    ASH_TRY(ash__type_for(store, value->component, &type));
    ash__part part = {type, value->data, value->data ? value->count : 0, false};

    if (type->guarded) {
        return ASH_INVALID;
    }
    if (type->buffer) {
        if (part.count > ASH_MAX_BUFFER_LENGTH) {
            return ASH_LIMIT;
        }
    } else if (!part.data) {
        part = (ash__part){type, type->initial, 0, true};
    } else if (part.count > 0) {
        if (part.count != count) {
            return ASH_INVALID;
        }
        part.lasting = constant_arrays && count > 1;
    }

    *plan_part(store, type, key) = part;
    return ASH_OK;
}

static ASH__HOT ash_status plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                                      uint64_t *key) {
    if (desc->descriptor.bits > store->descriptors.count ||
        !ash__group_row_of(store, desc->group)) {
        return ASH_STALE;
    }

    const ash__descriptor *base =
        desc->descriptor.bits ? store->descriptors.items[desc->descriptor.bits - 1] : NULL;
    const uint32_t base_count = base ? base->info.values.count : 0;
    if (!ash_list_reserve(ash__allocator(store), &store->plan,
                          (size_t)base_count + desc->values.count + 1)) {
        return ASH_NO_MEMORY;
    }

    store->plans++;
    store->plan.count = 0;
    *key = 0;

    for (uint32_t i = 0; i < base_count; i++) {
        *plan_part(store, base->parts[i].type, key) = base->parts[i];
    }
    for (uint32_t i = 0; i < desc->values.count; i++) {
        ASH_TRY(plan_value(store, &desc->values.items[i], count, desc->constant_arrays, key));
    }
    return ASH_OK;
}

ash_status ash__plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                           uint64_t *key) {
    return plan_spawn(store, desc, count, key);
}

static ASH__RARE ash_status make_planned_table(ash__store *store, uint32_t group,
                                               ash__table **table) {
    ash__type_list *types = &store->scratch_types;
    types->count = 0;

    for (uint32_t i = 0; i < store->plan.count; i++) {
        ash__type *type = store->plan.items[i].type;
        if (!type->sparse && !ash_list_push(ash__allocator(store), types, type)) {
            return ASH_NO_MEMORY;
        }
    }
    return ash__table_for(store, ash__archetype_for(store, types->items, types->count), group,
                          table);
}

static ASH__HOT bool has_room_for(const ash__store *store, uint32_t count) {
    return (uint64_t)store->globals.entity_count + count <= store->settings.max_entities;
}

/* Writes the handles that the next `count` entities will get. It changes nothing. */
static ASH__HOT ash_status foresee_handles(ash__store *store, uint32_t count,
                                           ash_entity *entities) {
    const uint64_t *records = ash__records(store);
    uint32_t reused = 0;

    for (uint32_t index = store->globals.free_entity; index != 0 && reused < count; reused++) {
        entities[reused].bits = ash__handle(ash__record_generation(records[index]), index);
        index = ash__record_row(records[index]);
    }

    const uint32_t first_new = store->index.count;
    if (count - reused > ASH_MAX_ENTITIES + 1 - first_new) {
        return ASH_LIMIT;
    }
    for (uint32_t i = reused; i < count; i++) {
        entities[i].bits = ash__handle(1, first_new + i - reused);
    }
    return ash__sheet_reserve(&store->index, first_new + count - reused) ? ASH_OK : ASH_NO_MEMORY;
}

/* Takes the foreseen handles out of the free list, and off the end of the index. */
static ASH__HOT void claim_handles(ash__store *store, const ash_entity *entities, uint32_t count) {
    const uint32_t last = ash__index_of(entities[count - 1]);
    if (last < store->index.count) {
        store->globals.free_entity = ash__record_row(ash__records(store)[last]);
    } else {
        store->globals.free_entity = 0;
        store->index.count = last + 1;
    }
    store->globals.entity_count += count;
}

static ASH__HOT void place_all(ash__store *store, const ash_entity *entities, uint32_t count,
                               uint32_t table, uint32_t first_row) {
    uint64_t *records = ash__records(store);
    uint32_t stamped_page = UINT32_MAX;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = ash__index_of(entities[i]);
        records[index] = ash__record((uint32_t)(entities[i].bits >> 32), table, first_row + i);

        if (index / ASH__PAGE_ROWS != stamped_page) {
            stamped_page = index / ASH__PAGE_ROWS;
            ash__stamp(&store->index, &store->index_column, index);
        }
    }
}

ash_status ash__reserve_entities(ash__store *store, uint32_t count, ash_entity *entities) {
    if (!has_room_for(store, count)) {
        return ASH_LIMIT;
    }

    ASH_TRY(foresee_handles(store, count, entities));
    claim_handles(store, entities, count);
    place_all(store, entities, count, ASH__UNPLACED_TABLE, 0);
    return ASH_OK;
}

void ash__write_part(const ash__part *part, ash__column *column, uint32_t origin, ash__run rows) {
    void *cells = ash__cell(column, rows.first);
    const uint32_t count = rows.end - rows.first;

    if (part->type->buffer) {
        for (uint32_t i = 0; i < count; i++) {
            ((ash__span *)cells)[i] = ash__span_make(part->type, part->data, part->count);
        }
    } else if (part->count > 0) {
        const size_t skipped = (size_t)(rows.first - origin) * column->size;
        memcpy(cells, (const unsigned char *)part->data + skipped, (size_t)count * column->size);
    } else {
        ash__fill(cells, part->data, column->size, count);
    }
}

static ASH__HOT bool is_plain_column(const ash__type *type) {
    return !(type->sparse | type->buffer) && !type->journal && type->size > 0;
}

static void write_any_part(const ash__part *part, ash__table *table, ash__run rows) {
    ash__type *type = part->type;
    const ash_entity *entities = ash__table_entities(table);
    const uint32_t first_member = type->set.sheet.count;

    for (uint32_t row = rows.first; type->sparse && row < rows.end; row++) {
        ash__set_insert(&type->set, entities[row]);
    }
    for (uint32_t row = rows.first; type->journal && row < rows.end; row++) {
        ash__set_insert(&type->journal->added, entities[row]);
    }

    if (type->size > 0 && type->sparse) {
        ash__write_part(part, &type->set.columns[ASH__VALUE_COLUMN], first_member,
                        (ash__run){first_member, type->set.sheet.count});
    } else if (type->size > 0) {
        ash__write_part(part, &table->columns[table->column_of[type->id]], rows.first, rows);
    }
}

void ash__remember_sources(ash__store *store, ash__table *table) {
    const uint64_t version = ash__close_version(&store->book);

    for (uint32_t i = 0; i < store->plan.count; i++) {
        const ash__part *part = &store->plan.items[i];
        if (!part->type->sparse && part->type->size > 0) {
            ash__column *column = &table->columns[table->column_of[part->type->id]];
            column->source = part->lasting ? part->data : NULL;
            column->filled_at = version;
        }
    }
}

static void remember_spawn(ash__store *store, const ash_spawn_desc *desc, ash__table *table) {
    ash__last_spawn *last = &store->last_spawn;
    const uint32_t count = store->plan.count;
    last->table = NULL;
    if (desc->descriptor.bits || count != desc->values.count ||
        count > ASH_COUNT_OF(last->columns)) {
        return;
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__type *type = store->plan.items[i].type;
        if (!is_plain_column(type)) {
            return;
        }
        last->columns[i] = &table->columns[table->column_of[type->id]];
    }

    last->table = table;
    last->group = desc->group;
    last->value_count = count;
}

/* `reserved` holds the handles, or is NULL for new ones, which then go to `out` if it is given. */
static ASH__HOT ash_status spawn_rows(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                                      const ash_entity *reserved, ash_entity *out) {
    if (!reserved && !has_room_for(store, count)) {
        return ASH_LIMIT;
    }

    uint64_t key;
    ASH_TRY(plan_spawn(store, desc, count, &key));
    const ash__part *const parts = store->plan.items;
    const ash__part *const parts_end = parts + store->plan.count;

    const uint32_t group = (uint32_t)desc->group.bits;
    ash__table *table = ash__map_get(&store->tables_by_key, ash__table_key(key, group));
    if (!table) {
        ASH_TRY(make_planned_table(store, group, &table));
    }

    const ash__run rows = {table->sheet.count, table->sheet.count + count};
    if (!ash__sheet_reserve(&table->sheet, rows.end)) {
        return ASH_NO_MEMORY;
    }

    /* The rows past the table's end are not state yet, so the handles can wait there. */
    ash_entity *entities = ash__table_entities(table) + rows.first;
    if (reserved) {
        memcpy(entities, reserved, count * sizeof *entities);
    } else {
        ASH_TRY(foresee_handles(store, count, entities));
    }

    for (const ash__part *part = parts; part != parts_end; part++) {
        if (!is_plain_column(part->type) && !ash__reserve_part(part, count, entities, count)) {
            return ASH_NO_MEMORY;
        }
    }

    if (!reserved) {
        claim_handles(store, entities, count);
    }
    place_all(store, entities, count, table->id, rows.first);
    if (out) {
        memcpy(out, entities, count * sizeof *entities);
    }

    for (const ash__part *part = parts; part != parts_end; part++) {
        if (count == 1 && is_plain_column(part->type)) {
            const ash__column *column = &table->columns[table->column_of[part->type->id]];
            ash__copy_cell(ash__cell(column, rows.first), part->data, column->size);
        } else {
            write_any_part(part, table, rows);
        }
    }

    ash__rows_added(store, table, count);
    if (ASH__UNLIKELY(store->upstream.original)) {
        ash__note_spawn(store, entities, count);
    } else {
        remember_spawn(store, desc, table);
    }
    if (count > 1 && rows.first == 0) {
        ash__remember_sources(store, table);
    }
    ash__finish_growing(&store->book);
    return ASH_OK;
}

static ash_status spawn_counted(ash__store *store, const ash_spawn_desc *desc,
                                const ash_entity *reserved, ash_entity *out) {
    return desc->count ? spawn_rows(store, desc, desc->count, reserved, out) : ASH_OK;
}

ash_status ash__spawn_reserved(ash__store *store, const ash_spawn_desc *desc,
                               const ash_entity *entities) {
    return spawn_counted(store, desc, entities, NULL);
}

ash_status ash_spawn_many(ash_world *world, const ash_spawn_desc *desc, ash_entity *entities) {
    return world->deferrals && desc->count ? ash__queue_spawn(world, desc, desc->count, entities)
                                           : spawn_counted(world->store, desc, NULL, entities);
}

/* A spawn like the last needs no plan. This writes its values past the table's end, and says
 * whether they were for the same columns. */
static ASH__HOT bool fills_next_row(const ash__last_spawn *last, const ash_value *values) {
    const uint32_t row = last->table->sheet.count;

    for (size_t i = 0, count = last->value_count; i < count; i++) {
        const ash__column *column = last->columns[i];
        if (ASH__UNLIKELY(column->component != values[i].component || !values[i].data ||
                          values[i].count)) {
            return false;
        }
        ash__copy_cell(ash__cell(column, row), values[i].data, column->size);
    }
    return true;
}

static ASH__OUT_OF_LINE ash_entity spawn_in_general(ash_world *world, const ash_spawn_desc *desc) {
    static const ash_spawn_desc bare = {.count = 0};
    desc = desc ? desc : &bare;
    if (desc->count > 1) {
        ash__report_mistake(world->store, "ash_spawn makes one entity: use ash_spawn_many");
        return ASH_NO_ENTITY;
    }

    ash_entity entity = ASH_NO_ENTITY;
    const ash_status status = world->deferrals ? ash__queue_spawn(world, desc, 1, &entity)
                                               : spawn_rows(world->store, desc, 1, NULL, &entity);
    return status == ASH_OK ? entity : ASH_NO_ENTITY;
}

/* The index has room. */
static ASH__HOT ash_entity claim_one_handle(ash__store *store) {
    const uint32_t index = store->globals.free_entity;
    store->globals.entity_count++;
    if (index == 0) {
        return (ash_entity){ash__handle(1, store->index.count++)};
    }

    const uint64_t record = ash__records(store)[index];
    store->globals.free_entity = ash__record_row(record);
    return (ash_entity){ash__handle(ash__record_generation(record), index)};
}

/* Whether the spawn is direct, may be like the last, and there is room for it. */
static ASH__HOT bool may_repeat(const ash_world *world, const ash_spawn_desc *desc) {
    const ash__store *store = world->store;
    const ash__last_spawn *last = &store->last_spawn;

    return last->table && desc && !(desc->descriptor.bits | desc->count | world->deferrals) &&
           desc->values.count == last->value_count && desc->group.bits == last->group.bits &&
           last->table->sheet.count < last->table->sheet.live.rows &&
           store->index.count < ASH_MIN(store->index.live.rows, store->settings.max_entities);
}

ash_entity ash_spawn(ash_world *world, const ash_spawn_desc *desc) {
    ash__store *store = world->store;
    ash__table *table = store->last_spawn.table;
    if (ASH__UNLIKELY(!may_repeat(world, desc) ||
                      !fills_next_row(&store->last_spawn, desc->values.items))) {
        return spawn_in_general(world, desc);
    }

    const uint32_t row = table->sheet.count;
    const ash_entity entity = claim_one_handle(store);
    ash__table_entities(table)[row] = entity;
    ash__place(store, entity, table->id, row);
    ash__row_added(store, table);
    return entity;
}

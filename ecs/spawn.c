/* spawn.c: new entities, straight into their final table. A spawn is planned, then everything that
 * it needs is reserved, and only then does the world change. */
#include "error.h"
#include "lookup.h"

/* ---- Planning ---- */

/* Returns the component's place in the plan, where a later value overwrites an earlier one. */
static ASH__HOT ash__spawn_part *plan_part(ash__store *store, ash__type *type, uint64_t *key) {
    if (type->planned_in != store->spawner.plans) {
        type->planned_in = store->spawner.plans;
        type->plan_index = store->spawner.plan.count++;
        *key += type->sparse ? 0 : type->name_hash;
    }
    return &store->spawner.plan.items[type->plan_index];
}

/* A part's count is 0 for one value that every entity gets, and otherwise that of an array. */
static ASH__HOT ash_status plan_value(ash__store *store, const ash_value *value, uint32_t count,
                                      bool constant_arrays, uint64_t *key) {
    ash__type *type;
    ASH_TRY(ash__type_for(store, value->component, &type));
    ash__spawn_part part = {type, value->data, value->data ? value->count : 0, false};

    if (type->guarded) {
        return ASH_INVALID;
    }
    if (type->buffer) {
        if (part.count > ASH_MAX_BUFFER_LENGTH) {
            return ASH_LIMIT;
        }
    } else if (!part.data) {
        part = (ash__spawn_part){type, type->initial, 0, true};
    } else if (part.count > 0) {
        if (part.count != count) {
            return ASH_INVALID;
        }
        part.lasting = constant_arrays && count > 1;
    }

    *plan_part(store, type, key) = part;
    return ASH_OK;
}

ash_status ash__plan_value(ash__store *store, const ash_value *value) {
    uint64_t key = 0;
    return plan_value(store, value, 1, false, &key);
}

static const ash__descriptor *base_of(const ash__store *store, const ash_spawn_desc *desc) {
    const uint32_t number = desc->descriptor.bits;
    return number ? store->spawner.descriptors.items[number - 1].item : NULL;
}

/* The descriptor's values come first, so that the desc's own overwrite them. */
static ASH__HOT ash_status plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                                      uint64_t *key) {
    if (desc->descriptor.bits > store->spawner.descriptors.count ||
        !ash__group_row_of(store, desc->group)) {
        return ASH_STALE;
    }

    const ash__descriptor *base = base_of(store, desc);
    const uint32_t base_count = base ? base->info.values.count : 0;
    if (!ash_list_reserve(ash__allocator(store), &store->spawner.plan,
                          (size_t)base_count + desc->values.count + 1)) {
        return ASH_NO_MEMORY;
    }

    store->spawner.plans++;
    store->spawner.plan.count = 0;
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

/* Finds or makes the table for the plan, whose archetype has that key. */
static ash_status planned_table(ash__store *store, uint64_t key, uint32_t group,
                                ash__table **table) {
    *table = ash__map_get(&store->tables.by_key, ash__table_key(key, group));
    if (*table) {
        return ASH_OK;
    }

    ash__type_list *types = &store->spawner.types;
    types->count = 0;

    for (uint32_t i = 0; i < store->spawner.plan.count; i++) {
        ash__type *type = store->spawner.plan.items[i].type;
        if (!type->sparse && !ash_list_push(ash__allocator(store), types, type)) {
            return ASH_NO_MEMORY;
        }
    }
    return ash__table_for(store, ash__archetype_for(store, types->items, types->count), group,
                          table);
}

/* ---- Spawning ---- */

static bool plan_is_replicated(const ash__store *store) {
    for (uint32_t i = 0; i < store->spawner.plan.count; i++) {
        if (ash__is_sent(store->spawner.plan.items[i].type->component)) {
            return true;
        }
    }
    return false;
}

/* In a replica with an upstream: notes the entities of the planned spawn if they are guesses. */
static void note_spawn(ash__store *store, const ash_entity *entities, uint32_t count) {
    /* A listener is never run again, so what it makes for this end alone can stay. */
    const bool is_guess =
        store->guesses.guessing || (store->ticker.ticking && plan_is_replicated(store));

    for (uint32_t i = 0; is_guess && i < count; i++) {
        if (!ash_list_push(ash__allocator(store), &store->guesses.entities, entities[i])) {
            (void)ash__out_of_memory(&store->main);
        }
    }
}

void ash__write_part(const ash__spawn_part *part, ash__column *column, uint32_t origin,
                     ash__row_range rows) {
    void *cells = ash__cell(column, rows.first);
    const uint32_t count = rows.end - rows.first;

    if (part->type->buffer) {
        for (uint32_t i = 0; i < count; i++) {
            ((ash__buffer_span *)cells)[i] = ash__span_make(part->type, part->data, part->count);
        }
    } else if (part->count > 0) {
        const size_t skipped = (size_t)(rows.first - origin) * column->size;
        memcpy(cells, (const unsigned char *)part->data + skipped, (size_t)count * column->size);
    } else {
        ash__fill(cells, part->data, column->size, count);
    }
}

/* Whether writing the cell is all that a spawn must do for the type. */
static ASH__HOT bool is_plain_column(const ash__type *type) {
    return !(type->sparse | type->buffer) && !type->log && type->size > 0;
}

/* Adds the rows' entities to the type's set and change log, if it has them, and writes the
 * values. */
static void write_any_part(const ash__spawn_part *part, ash__table *table, ash__row_range rows) {
    ash__type *type = part->type;
    const ash_entity *entities = ash__table_entities(table);
    const uint32_t first_member = type->set.storage.count;

    for (uint32_t row = rows.first; type->sparse && row < rows.end; row++) {
        ash__set_insert(&type->set, entities[row]);
    }
    for (uint32_t row = rows.first; type->log && row < rows.end; row++) {
        ash__set_insert(&type->log->added, entities[row]);
    }

    if (type->size > 0 && type->sparse) {
        ash__write_part(part, &type->set.columns[ASH__VALUE_COLUMN], first_member,
                        (ash__row_range){first_member, type->set.storage.count});
    } else if (type->size > 0) {
        ash__write_part(part, &table->columns[table->column_of[type->id]], rows.first, rows);
    }
}

void ash__remember_sources(ash__store *store, ash__table *table) {
    const uint64_t version = ash__close_version(&store->dirty);

    for (uint32_t i = 0; i < store->spawner.plan.count; i++) {
        const ash__spawn_part *part = &store->spawner.plan.items[i];
        if (!part->type->sparse && part->type->size > 0) {
            ash__column *column = &table->columns[table->column_of[part->type->id]];
            column->source = part->lasting ? part->data : NULL;
            column->filled_at = version;
        }
    }
}

/* `reserved` holds the handles, or is NULL for new ones, which then go to `out` if it is given. */
static ash_status spawn_rows(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                             const ash_entity *reserved, ash_entity *out) {
    if (!reserved && !ash__has_room_for(store, count)) {
        return ASH_LIMIT;
    }

    uint64_t key;
    ASH_TRY(plan_spawn(store, desc, count, &key));
    const ash__spawn_part *const parts = store->spawner.plan.items;
    const ash__spawn_part *const parts_end = parts + store->spawner.plan.count;

    ash__table *table;
    ASH_TRY(planned_table(store, key, (uint32_t)desc->group.bits, &table));

    const ash__row_range rows = {table->storage.count, table->storage.count + count};
    if (!ash__storage_reserve(&table->storage, rows.end)) {
        return ASH_NO_MEMORY;
    }

    /* The rows past the table's end are not state yet, so the handles can wait there. */
    ash_entity *entities = ash__table_entities(table) + rows.first;
    if (reserved) {
        memcpy(entities, reserved, count * sizeof *entities);
    } else {
        ASH_TRY(ash__foresee_handles(store, count, entities));
    }

    for (const ash__spawn_part *part = parts; part != parts_end; part++) {
        if (!is_plain_column(part->type) && !ash__reserve_part(part, count, entities, count)) {
            return ASH_NO_MEMORY;
        }
    }

    if (!reserved) {
        ash__claim_handles(store, entities, count);
    }
    ash__place_all(store, entities, count, table->id, rows.first);
    if (out) {
        memcpy(out, entities, count * sizeof *entities);
    }

    for (const ash__spawn_part *part = parts; part != parts_end; part++) {
        if (count == 1 && is_plain_column(part->type)) {
            const ash__column *column = &table->columns[table->column_of[part->type->id]];
            ash__copy_cell(ash__cell(column, rows.first), part->data, column->size);
        } else {
            write_any_part(part, table, rows);
        }
    }

    ash__rows_added(store, table, count);
    if (ASH__UNLIKELY(store->guesses.upstream.original)) {
        note_spawn(store, entities, count);
    }
    if (count > 1 && rows.first == 0) {
        ash__remember_sources(store, table);
    }
    ash__finish_growing(&store->dirty);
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

/* ---- Reserving ---- */

static bool prepare_rows(ash__store *store, ash__storage *storage, uint64_t extra) {
    const bool is_shadowed = store->history.ring && !storage->local;
    return ash__storage_prepare(storage, storage->count + extra,
                                is_shadowed ? &store->history.spares : NULL);
}

/* The new members may get any index that the entity index has room for. */
static bool prepare_set(ash__store *store, ash__set *set, uint32_t extra) {
    for (uint32_t index = 0; index < store->index.storage.live.rows; index += ASH__SET_PAGE) {
        if (!ash__set_reserve(set, 0, &(ash_entity){index}, 1)) {
            return false;
        }
    }
    return prepare_rows(store, &set->storage, extra);
}

static bool prepare_part(ash__store *store, const ash__spawn_part *part, uint32_t count) {
    ash__type *type = part->type;
    return (!type->sparse || prepare_set(store, &type->set, count)) &&
           (!type->log || prepare_set(store, &type->log->added, count)) &&
           (!type->buffer || prepare_rows(store, &type->heap->elements,
                                          (uint64_t)count * ash__span_capacity(part->count)));
}

static ash_status reserve_spawn(ash__store *store, const ash_spawn_desc *desc) {
    if (!ash__has_room_for(store, desc->count)) {
        return ASH_LIMIT;
    }

    uint64_t key;
    ash__table *table;
    ASH_TRY(ash__plan_spawn(store, desc, desc->count, &key));
    ASH_TRY(planned_table(store, key, (uint32_t)desc->group.bits, &table));

    const uint32_t free_slots = store->index.storage.count - 1 - store->globals.entity_count;
    const uint32_t new_slots = desc->count - ASH_MIN(desc->count, free_slots);
    bool reserved = prepare_rows(store, &store->index.storage, new_slots) &&
                    prepare_rows(store, &table->storage, desc->count);

    for (uint32_t i = 0; reserved && i < store->spawner.plan.count; i++) {
        reserved = prepare_part(store, &store->spawner.plan.items[i], desc->count);
    }
    return reserved ? ASH_OK : ASH_NO_MEMORY;
}

ash_status ash_reserve(ash_world *world, const ash_spawn_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_reserve", err));
    if (!desc) {
        return ash_fail(err, ASH_INVALID, "ash_reserve needs a desc, whose count says how many");
    }

    const ash_status status = reserve_spawn(store, desc);
    store->tables.moves++;
    ash__finish_growing(&store->dirty);

    const char *cause =
        status == ASH_STALE ? "its group or its descriptor is gone" : ash_status_text(status);
    return status == ASH_OK ? ASH_OK
                            : ash_fail(err, status, "reserving room for %lu entities: %s",
                                       (unsigned long)desc->count, cause);
}

/* ---- Shapes ----
 *
 * A shape is what single spawns with the same descriptor, group slot and list of components have in
 * common. The first of them is planned, and binds the shape to the table that it went to. The rest
 * only copy their values, for as long as there is room. A queued one holds its shape and its
 * values, and nothing else. */

/* Returns 0 for a spawn that has an array. Like an archetype's, the key is taken for identity. */
static ASH__HOT uint64_t shape_key(const ash_spawn_desc *desc) {
    const uint64_t factor = UINT64_C(0xd1342543de82ef95);
    uint64_t key = ((uint64_t)desc->descriptor.bits << 32 | (uint32_t)desc->group.bits) + factor;
    uint32_t counts = desc->count / 2;

    for (uint32_t i = 0; i < desc->values.count; i++) {
        key = key * factor + (uintptr_t)desc->values.items[i].component;
        counts |= desc->values.items[i].count;
    }
    return counts ? 0 : key;
}

static size_t shape_size(size_t part_capacity) {
    return sizeof(ash__shape) + part_capacity * sizeof(ash__shape_part);
}

/* Returns false if the shape has the component already. */
static bool add_shape_part(ash__shape *shape, ash__type *type, const void *fallback) {
    for (uint32_t i = 0; i < shape->part_count; i++) {
        if (shape->parts[i].type == type) {
            return false;
        }
    }

    shape->is_regular &= !type->buffer && !type->guarded;
    shape->parts[shape->part_count++] =
        (ash__shape_part){.size = type->size, .fallback = fallback, .type = type};
    return true;
}

/* For a spawn that was accepted. Without memory it returns NULL, and the next is planned too. */
static ASH__RARE ash__shape *make_shape(ash__store *store, const ash_spawn_desc *desc,
                                        uint64_t key) {
    for (uint32_t i = 0; i < desc->values.count; i++) {
        if (ash_register(&store->main, desc->values.items[i].component, NULL) != ASH_OK) {
            return NULL;
        }
    }

    const ash__descriptor *base = base_of(store, desc);
    const uint32_t base_count = base ? base->info.values.count : 0;
    const uint32_t capacity = base_count + desc->values.count;
    ash__shape *shape = ash_obtain(ash__allocator(store), 1, shape_size(capacity));
    if (!shape || !ash__map_put(ash__allocator(store), &store->spawner.shapes, key, shape)) {
        ash_release(ash__allocator(store), shape, 1, shape_size(capacity));
        return NULL;
    }

    shape->key = key;
    shape->group = desc->group;
    shape->is_regular = true;
    shape->descriptor = desc->descriptor;
    shape->given_count = desc->values.count;
    shape->part_capacity = capacity;

    for (uint32_t i = 0; i < desc->values.count; i++) {
        ash__type *type = ash__type_at(store, desc->values.items[i].component);
        const bool is_new = add_shape_part(shape, type, type->initial);
        shape->is_regular &= is_new;
        shape->given_size += type->size;
    }
    for (uint32_t i = 0; i < base_count; i++) {
        const ash__spawn_part *part = &base->parts[i];
        (void)add_shape_part(shape, part->type, part->data ? part->data : part->type->initial);
    }
    return shape;
}

void ash__free_shapes(ash__store *store) {
    ash__map *shapes = &store->spawner.shapes;

    for (uint32_t i = 0; i < shapes->capacity; i++) {
        const ash__shape *shape = shapes->slots[i].value;
        if (shape) {
            ash_release(ash__allocator(store), shape, 1, shape_size(shape->part_capacity));
        }
    }
    ash__map_release(ash__allocator(store), shapes);
    store->spawner.last = NULL;
}

/* Binds the shape to where a plan has just put the entity. In a replica with an upstream any spawn
 * may be a guess, which only a plan notes. */
static void bind_shape(ash__store *store, ash__shape *shape, ash_entity entity) {
    if (!shape->is_regular || store->guesses.upstream.original) {
        return;
    }

    shape->table = ash__table_of(store, ash__record_of(store, entity));
    shape->bound_in = store->spawner.bindings + 1;
    shape->group = ash__group_at(store, shape->table->group);

    for (ash__shape_part *part = shape->parts; part != shape->parts + shape->part_count; part++) {
        const ash__location location = ash__locate(store, entity, part->type);
        part->storage = part->type->sparse ? &part->type->set.storage : &shape->table->storage;
        part->column = location.column ? location.column : part->storage->columns;
        shape->joins_sets |= part->type->sparse || part->type->log;
    }
}

static bool sets_have_room(const ash__shape *shape, uint32_t index) {
    const ash_entity entity = {index};

    for (uint32_t i = 0; i < shape->part_count; i++) {
        const ash__type *type = shape->parts[i].type;
        if ((type->sparse && !ash__set_has_room(&type->set, entity)) ||
            (type->log && !ash__set_has_room(&type->log->added, entity))) {
            return false;
        }
    }
    return true;
}

static ASH__OUT_OF_LINE void join_sets(const ash__shape *shape, ash_entity entity) {
    for (uint32_t i = 0; i < shape->part_count; i++) {
        ash__type *type = shape->parts[i].type;
        if (type->sparse) {
            ash__set_insert(&type->set, entity);
        }
        if (type->log) {
            ash__set_insert(&type->log->added, entity);
        }
    }
}

/* Whether the shape is bound, and has room everywhere for the entity of that index. */
static ASH__HOT bool shape_is_ready(const ash__store *store, const ash__shape *shape,
                                    uint32_t index) {
    return shape->bound_in > store->spawner.bindings &&
           ash__storage_has_room(&shape->table->storage) &&
           (!ASH__UNLIKELY(shape->joins_sets) || sets_have_room(shape, index));
}

static ASH__HOT const void *given_value(const ash__shape_part *part, const ash_value *value) {
    return ASH__UNLIKELY(!value->data) ? part->fallback : value->data;
}

/* Into the row past the end. */
static ASH__HOT void write_shape_part(const ash__shape_part *part, const void *value) {
    ash__copy_cell(part->column->data + (size_t)part->storage->count * part->size, value,
                   part->size);
}

/* All of a spawn but writing the values that it was given. */
static ASH__HOT void finish_shaped(ash__store *store, const ash__shape *shape, ash_entity entity) {
    for (uint32_t i = shape->given_count; i < shape->part_count; i++) {
        write_shape_part(&shape->parts[i], shape->parts[i].fallback);
    }
    if (ASH__UNLIKELY(shape->joins_sets)) {
        join_sets(shape, entity);
    }

    ash__table *table = shape->table;
    ash__table_entities(table)[table->storage.count] = entity;
    ash__place(store, entity, table->id, table->storage.count);
    ash__row_added(store, table);
}

/* Makes a desc again of what was queued, for a shape that is not ready. */
static ASH__OUT_OF_LINE ash_status plan_queued(ash__store *store, ash__shape *shape,
                                               ash_entity entity, const unsigned char *values) {
    if (!ash_list_reserve(ash__allocator(store), &store->spawner.values, shape->given_count)) {
        return ASH_NO_MEMORY;
    }
    for (uint32_t i = 0; i < shape->given_count; values += shape->parts[i++].size) {
        store->spawner.values.items[i] = (ash_value){shape->parts[i].type->component, values, 0};
    }

    /* No group is made while commands are applied, so the slot has had no other. */
    const ash_spawn_desc desc = {.descriptor = shape->descriptor,
                                 .values = {store->spawner.values.items, shape->given_count},
                                 .group = ash__group_at(store, (uint32_t)shape->group.bits)};
    ASH_TRY(spawn_rows(store, &desc, 1, &entity, NULL));

    bind_shape(store, shape, entity);
    return ASH_OK;
}

ash_status ash__spawn_queued(ash__store *store, ash__shape *shape, ash_entity entity,
                             const unsigned char *values) {
    if (ASH__UNLIKELY(!shape_is_ready(store, shape, ash__index_of(entity)))) {
        const ash_status status = plan_queued(store, shape, entity, values);
        if (status != ASH_OK) {
            ash__free_handle(store, entity);
        }
        return status;
    }

    const ash__shape_part *const end = shape->parts + shape->given_count;
    for (const ash__shape_part *part = shape->parts; part != end; part++) {
        const uint32_t size = part->size;
        write_shape_part(part, values);
        values += size;
    }
    finish_shaped(store, shape, entity);
    return ASH_OK;
}

/* For a spawn whose shape is new, not ready or no use. It gets the shape ready for the next. */
static ASH__OUT_OF_LINE ash_entity spawn_by_plan(ash_world *world, const ash_spawn_desc *desc,
                                                 ash__shape *shape) {
    ash__store *store = world->store;
    if (desc->count > 1) {
        ash__report_mistake(store, "ash_spawn makes one entity: use ash_spawn_many");
        return ASH_NO_ENTITY;
    }

    ash_entity entity = ASH_NO_ENTITY;
    const ash_status status = world->deferrals ? ash__queue_spawn(world, desc, 1, &entity)
                                               : spawn_rows(store, desc, 1, NULL, &entity);
    if (status != ASH_OK) {
        return ASH_NO_ENTITY;
    }

    if (!shape && !world->is_piece && shape_key(desc)) {
        shape = make_shape(store, desc, shape_key(desc));
    }
    if (shape && !world->deferrals) {
        bind_shape(store, shape, entity);
    }
    return entity;
}

/* A piece's handles are provisional, and presentation is refused, so both go the general way. */
static ASH__OUT_OF_LINE ash_entity queue_shaped(ash_world *world, const ash_spawn_desc *desc,
                                                ash__shape *shape) {
    ash__store *store = world->store;
    if (ASH__UNLIKELY(!shape->is_regular || world->is_piece ||
                      (world->deferrals & ASH__PRESENTING) ||
                      (desc->group.bits && !ash__group_row_of(store, desc->group)))) {
        return spawn_by_plan(world, desc, shape);
    }

    ash__command *queued =
        ash__append_command(&world->queue, ASH__SPAWN_ONE, ASH_NO_ENTITY, shape->given_size);
    if (!queued) {
        return spawn_by_plan(world, desc, shape);
    }

    const ash_entity entity = queued->entity = ash__claim_one_handle(store);
    queued->shape = shape;
    ash__place(store, entity, ASH__UNPLACED_TABLE, 0);

    unsigned char *next = (unsigned char *)(queued + 1);
    const ash_values values = desc->values;
    for (size_t i = 0; i < values.count; i++) {
        const uint32_t size = shape->parts[i].size;
        ash__copy_cell(next, given_value(&shape->parts[i], &values.items[i]), size);
        next += size;
    }
    return entity;
}

static ASH__OUT_OF_LINE ash_entity spawn_shaped(ash_world *world, const ash_spawn_desc *desc,
                                                ash__shape *shape) {
    ash__store *store = world->store;
    if (ASH__UNLIKELY(shape->group.bits != desc->group.bits ||
                      !shape_is_ready(store, shape, ash__next_index(store)))) {
        return spawn_by_plan(world, desc, shape);
    }

    const ash_values values = desc->values;
    for (size_t i = 0; i < values.count; i++) {
        write_shape_part(&shape->parts[i], given_value(&shape->parts[i], &values.items[i]));
    }

    const ash_entity entity = ash__claim_one_handle(store);
    finish_shaped(store, shape, entity);
    return entity;
}

/* Pieces share the store, so they leave `last` alone. */
static ASH__HOT ash__shape *find_shape(const ash_world *world, uint64_t key) {
    ash__spawner *spawner = &world->store->spawner;
    ash__shape *shape = spawner->last;

    if (ASH__UNLIKELY(!shape || shape->key != key)) {
        shape = ash__map_get(&spawner->shapes, key);
        if (!world->is_piece) {
            spawner->last = shape;
        }
    }
    return shape;
}

ash_entity ash_spawn(ash_world *world, const ash_spawn_desc *desc) {
    static const ash_spawn_desc bare = {.count = 0};
    desc = desc ? desc : &bare;

    ash__shape *shape = find_shape(world, shape_key(desc));
    if (ASH__UNLIKELY(!shape || !ash__has_handle_ready(world->store))) {
        return spawn_by_plan(world, desc, shape);
    }
    return world->deferrals ? queue_shaped(world, desc, shape) : spawn_shaped(world, desc, shape);
}

void ash__spawner_release(ash__store *store) {
    ash_list_release(ash__allocator(store), &store->spawner.plan);
    ash_list_release(ash__allocator(store), &store->spawner.types);
    ash_list_release(ash__allocator(store), &store->spawner.values);
    ash__free_shapes(store);
}

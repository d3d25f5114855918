/* entity.c: reading, writing, adding and removing the components of one entity. */
#include "store.h"

bool ash_alive(const ash_world *world, ash_entity entity) {
    return ash__record_table(ash__record_of(world->store, entity)) != ASH__DEAD_TABLE;
}

static ASH__HOT ash__spot find_component(const ash__store *store, ash_entity entity,
                                         const ash_component *component) {
    ash__type *type = ash__type_of(store, component);
    return type ? ash__locate(store, entity, type) : (ash__spot){NULL, NULL, 0};
}

bool ash_has_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    return find_component(world->store, entity, component).sheet != NULL;
}

static ASH__RARE void *refuse_access(const ash__store *store, const ash_component *component) {
    ash__report_mistake(store,
                        component->size ? "%s is a buffer: use ash_buffer_get or ash_buffer_edit"
                                        : "%s is a tag, which has no value: use ash_has",
                        component->name);
    return NULL;
}

static ASH__OUT_OF_LINE const void *get_by_type(const ash_world *world, ash_entity entity,
                                                const ash_component *component) {
    const ash__spot spot = find_component(world->store, entity, component);
    if (!spot.sheet) {
        return NULL;
    }
    if (!spot.column || spot.column->content != ASH__VALUES) {
        return refuse_access(world->store, component);
    }
    return ash__cell(spot.column, spot.row);
}

const void *ash_get_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    const uint64_t record = ash__record_of(world->store, entity);
    const ash__column *column = ash__likely_column(ash__table_of(world->store, record), component);

    return ASH__UNLIKELY(column->component != component)
               ? get_by_type(world, entity, component)
               : ash__cell(column, ash__record_row(record));
}

ash_status ash__check_change(const ash__store *store, ash_entity entity,
                             const ash_component *what) {
    const bool is_resource = what->flags & ASH__RESOURCE_FLAGS;
    if (is_resource != (entity.bits == ASH_WORLD.bits) ||
        ash__type_of(store, what) == store->family) {
        return ASH_INVALID;
    }
    return store->globals.frozen && (what->flags & ASH_RULE) ? ASH_FROZEN : ASH_OK;
}

void *ash_edit_id(ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    const ash__spot spot = find_component(store, entity, component);
    if (!spot.sheet || ash__require_main(world, "ash_edit") != ASH_OK) {
        return NULL;
    }
    if (!spot.column || spot.column->content != ASH__VALUES) {
        return refuse_access(store, component);
    }
    if (spot.column->type->guarded && ash__check_change(store, entity, component) != ASH_OK) {
        return NULL;
    }

    ash__stamp(spot.sheet, spot.column, spot.row);
    return ash__cell(spot.column, spot.row);
}

void ash_freeze(ash_world *world) {
    if (ash__require_main(world, "ash_freeze") == ASH_OK) {
        world->store->globals.frozen = true;
    }
}

bool ash__reserve_part(const ash__part *part, size_t total, const ash_entity *entities,
                       uint32_t count) {
    ash__type *type = part->type;
    return (!type->sparse || ash__set_reserve(&type->set, total, entities, count)) &&
           (!type->journal || ash__set_reserve(&type->journal->added, total, entities, count)) &&
           (!type->buffer ||
            ash__heap_reserve(type->heap, (uint64_t)total * ash__span_capacity(part->count)));
}

static ASH__HOT bool promise_removals(const ash__type *type, uint32_t count) {
    if (!type->journal) {
        return true;
    }
    type->journal->promised = 0;
    return ash__journal_promise(type->journal, count);
}

/* Finds the table that has one component more or less, with room for a row. */
static ASH__HOT ash_status neighbour_table(ash__store *store, const ash__table *from,
                                           ash__type *type, bool adds, ash__table **to) {
    const uint64_t step = adds ? type->name_hash : 0 - type->name_hash;
    *to = ash__map_get(&store->tables_by_key, from->sheet.key + step);
    if (ASH__UNLIKELY(!*to)) {
        ash__archetype *archetype = ash__archetype_toggled(store, from->archetype, type);
        ASH__TRY(ash__table_for(store, archetype, from->group, to));
    }
    return ash__sheet_reserve(&(*to)->sheet, (*to)->sheet.count + 1) ? ASH_OK : ASH_NO_MEMORY;
}

static ASH__HOT void write_cell(ash__type *type, const ash__column *column, uint32_t row,
                                const void *data, uint32_t count) {
    if (type->buffer) {
        *(ash__span *)ash__cell(column, row) = ash__span_make(type, data, count);
    } else if (type->size > 0) {
        ash__copy_cell(ash__cell(column, row), data ? data : type->initial, type->size);
    }
}

static ASH__HOT ash_status add_to_table(ash__store *store, uint64_t record, ash__type *type,
                                        const void *data, uint32_t count) {
    ash__table *from = ash__table_of(store, record);
    ash__table *to;
    ASH__TRY(neighbour_table(store, from, type, true, &to));

    /* The value first: it may lie in the row that is about to be filled over. */
    const uint32_t number = to->column_of[type->id];
    write_cell(type, &to->columns[number], to->sheet.count, data, count);
    ash__row_move(store, from, ash__record_row(record), to);
    return ASH_OK;
}

static ash_status overwrite(ash_entity entity, ash__type *type, ash__spot spot, const void *data,
                            uint32_t count) {
    void *cell = ash__cell(spot.column, spot.row);

    if (type->buffer) {
        if (!ash__heap_reserve(type->heap, ash__span_capacity(count))) {
            return ASH_NO_MEMORY;
        }

        const ash__span old = *(ash__span *)cell;
        write_cell(type, spot.column, spot.row, data, count);
        ash__span_release(type, &old);
    } else {
        /* To its listeners, another host object is another link. */
        if (spot.sheet->local && memcmp(cell, data, type->size) != 0) {
            if (!promise_removals(type, 1) ||
                !ash__set_reserve(&type->journal->added, 1, &entity, 1)) {
                return ASH_NO_MEMORY;
            }
            ash__journal_removal(type, entity, cell, 0);
            ash__set_insert(&type->journal->added, entity);
        }
        memmove(cell, data, type->size);
    }

    ash__stamp(spot.sheet, spot.column, spot.row);
    return ASH_OK;
}

ash_status ash__put_component(ash__store *store, ash_entity entity, ash__type *type,
                              const void *data, uint32_t count) {
    const ash__spot spot = ash__locate(store, entity, type);
    if (spot.sheet) {
        return data && spot.column ? overwrite(entity, type, spot, data, count) : ASH_OK;
    }

    if (!ash__reserve_part(&(ash__part){type, data, count, false}, 1, &entity, 1)) {
        return ASH_NO_MEMORY;
    }

    if (type->sparse) {
        const uint32_t row = ash__set_insert(&type->set, entity);
        write_cell(type, &type->set.columns[ASH__VALUE_COLUMN], row, data, count);
    } else {
        ASH__TRY(add_to_table(store, ash__record_of(store, entity), type, data, count));
    }

    if (type->journal) {
        ash__set_insert(&type->journal->added, entity);
    }
    return ASH_OK;
}

/* Resolves the component for a direct call, and checks that the entity may gain or lose it. */
static ash_status begin_change(ash__store *store, ash_entity entity, const ash_component *component,
                               ash__type **type) {
    const uint32_t table = ash__record_table(ash__record_of(store, entity));
    ASH__TRY(ash__type_for(store, component, type));

    if (table >= ASH__FIRST_TABLE && !(*type)->guarded) {
        return ASH_OK;
    }
    return table < ASH__WORLD_TABLE ? ASH_STALE : ash__check_change(store, entity, component);
}

/* Returns the type if the call is direct, the entity ordinary and the component simple. */
static ASH__HOT ash__type *simple_change(const ash_world *world, uint64_t record,
                                         const ash_component *component) {
    ash__type *type = world->store->simple_types[ash__likely_slot(component)];
    return ASH__UNLIKELY(!type || type->component != component || world->deferrals ||
                         ash__record_table(record) < ASH__FIRST_TABLE)
               ? NULL
               : type;
}

static ASH__OUT_OF_LINE ash_status set_in_general(ash_world *world, ash_entity entity,
                                                  const ash_component *component,
                                                  const void *value) {
    if (world->deferrals) {
        const ash__command command = {.verb = ASH__SET, .entity = entity, .component = component};
        return ash__queue(world, command, value);
    }

    ash__store *store = world->store;
    ash__type *type;
    ASH__TRY(begin_change(store, entity, component, &type));

    const ash_status status = ash__put_component(store, entity, type, value, value != NULL);
    ash__finish_growing(&store->book);
    return status;
}

static ASH__OUT_OF_LINE ash_status set_simple_column(ash_world *world, ash_entity entity,
                                                     ash__type *type, const void *value,
                                                     uint64_t record) {
    ash__store *store = world->store;
    if (ash__column_number(ash__table_of(store, record), type) != ASH__LACKS) {
        return set_in_general(world, entity, type->component, value);
    }

    const ash_status status = add_to_table(store, record, type, value, 0);
    ash__finish_growing(&store->book);
    return status;
}

ash_status ash_set_id(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value) {
    const uint64_t record = ash__record_of(world->store, entity);
    ash__type *type = simple_change(world, record, component);
    if (type && !type->sparse) {
        return set_simple_column(world, entity, type, value, record);
    }
    if (!type || !ash__set_can_take(&type->set, entity)) {
        return set_in_general(world, entity, component, value);
    }

    const uint32_t row = ash__set_insert(&type->set, entity);
    if (type->size > 0) {
        ash__copy_cell(ash__cell(&type->set.columns[ASH__VALUE_COLUMN], row),
                       value ? value : type->initial, type->size);
    }
    return ASH_OK;
}

/* What every removal does before the value is lost. */
static ASH__HOT void retire_value(ash__type *type, ash_entity entity, const ash__column *column,
                                  uint32_t row, uint64_t needed_by) {
    if (type->journal) {
        ash__journal_removal(type, entity, type->size ? ash__cell(column, row) : NULL, needed_by);
    }
    if (type->buffer) {
        ash__span_release(type, ash__cell(column, row));
    }
}

void ash__retire_table_values(ash__table *table, uint32_t row) {
    const ash__archetype *archetype = table->archetype;

    for (uint32_t i = 0; i < archetype->type_count; i++) {
        ash__type *type = archetype->types[i];
        retire_value(type, ash__table_entities(table)[row],
                     &table->columns[table->column_of[type->id]], row, 0);
    }
}

void ash__drop_sparse(ash__type *type, uint32_t row, uint64_t needed_by) {
    ash__set *set = &type->set;
    retire_value(type, ash__entities(&set->sheet)[row], &set->columns[ASH__VALUE_COLUMN], row,
                 needed_by);
    ash__set_erase(set, row);
}

ash_status ash__clear_sparse(ash__type *type) {
    ash__sheet *sheet = &type->set.sheet;
    if (!promise_removals(type, sheet->count)) {
        return ASH_NO_MEMORY;
    }

    while ((type->journal || type->buffer) && sheet->count > 0) {
        ash__drop_sparse(type, sheet->count - 1, 0);
    }
    ash__sheet_resize(sheet, 0);
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status remove_from_table(ash__store *store, ash_entity entity,
                                                     uint64_t record, ash__type *type) {
    ash__table *from = ash__table_of(store, record);
    const uint32_t number = ash__column_number(from, type);
    if (number == ASH__LACKS) {
        return ASH_OK;
    }

    ash__table *to;
    ASH__TRY(neighbour_table(store, from, type, false, &to));
    retire_value(type, entity, &from->columns[number], ash__record_row(record), 0);
    ash__row_move(store, from, ash__record_row(record), to);
    ash__finish_growing(&store->book);
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status remove_in_general(ash_world *world, ash_entity entity,
                                                     const ash_component *component) {
    if (world->deferrals) {
        const ash__command command = {
            .verb = ASH__REMOVE, .entity = entity, .component = component};
        return ash__queue(world, command, NULL);
    }

    ash__store *store = world->store;
    ash__type *type;
    ASH__TRY(begin_change(store, entity, component, &type));
    if (!promise_removals(type, 1)) {
        return ASH_NO_MEMORY;
    }
    if (!type->sparse) {
        return remove_from_table(store, entity, ash__record_of(store, entity), type);
    }

    const uint32_t row = ash__set_find(&type->set, entity);
    if (row != ASH__ABSENT) {
        ash__drop_sparse(type, row, 0);
    }
    return ASH_OK;
}

ash_status ash_remove_id(ash_world *world, ash_entity entity, const ash_component *component) {
    const uint64_t record = ash__record_of(world->store, entity);
    ash__type *type = simple_change(world, record, component);
    if (!type) {
        return remove_in_general(world, entity, component);
    }
    if (!type->sparse) {
        return remove_from_table(world->store, entity, record, type);
    }

    const uint32_t row = ash__set_find(&type->set, entity);
    if (row != ASH__ABSENT) {
        ash__set_erase(&type->set, row);
    }
    return ASH_OK;
}

/* Keeps the first `capacity` by name of those offered so far, of which there were `count`. */
static void insert_by_name(const ash_component **kept, uint32_t capacity, uint32_t count,
                           const ash_component *component) {
    uint32_t at = ASH__MIN(count, capacity);
    for (; at > 0 && strcmp(kept[at - 1]->name, component->name) > 0; at--) {
        if (at < capacity) {
            kept[at] = kept[at - 1];
        }
    }
    if (at < capacity) {
        kept[at] = component;
    }
}

uint32_t ash_components_of(const ash_world *world, ash_entity entity,
                           const ash_component **components, uint32_t capacity) {
    const ash__store *store = world->store;
    const ash__archetype *archetype =
        ash__table_of(store, ash__record_of(store, entity))->archetype;
    const ash__type_list *sets =
        entity.bits == ASH_WORLD.bits ? &store->types : &store->sparse_types;
    uint32_t count = 0;

    for (uint32_t i = 0; archetype && i < archetype->type_count; i++) {
        insert_by_name(components, capacity, count++, archetype->types[i]->component);
    }
    for (uint32_t i = 0; i < sets->count; i++) {
        if (ash__set_find(&sets->items[i]->set, entity) != ASH__ABSENT) {
            insert_by_name(components, capacity, count++, sets->items[i]->component);
        }
    }
    return count;
}

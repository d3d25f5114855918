/* change.c: adding, overwriting and removing one entity's components. Each call has a short path
 * for a simple component where there is room already, and leaves the rest to a general one. */
#include "store.h"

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

static ASH__HOT uint64_t neighbour_key(const ash__table *from, const ash__type *type, bool adds) {
    return adds ? from->sheet.key + type->name_hash : from->sheet.key - type->name_hash;
}

/* Makes from->neighbour the table that has one component more or less, with room for a row. */
static ash_status reach_neighbour(ash__store *store, ash__table *from, ash__type *type, bool adds) {
    ash__table *to = ash__map_get(&store->tables_by_key, neighbour_key(from, type, adds));
    if (!to) {
        ash__archetype *archetype = ash__archetype_toggled(store, from->archetype, type);
        ASH_TRY(ash__table_for(store, archetype, from->group, &to));
    }

    from->neighbour = to;
    return ash__sheet_reserve(&to->sheet, to->sheet.count + 1) ? ASH_OK : ASH_NO_MEMORY;
}

/* Whether it is that already, which also shows that the entity lacks or has the component. */
static ASH__HOT bool neighbour_is_ready(const ash__table *from, const ash__type *type, bool adds) {
    const ash__sheet *last = &from->neighbour->sheet;
    return last->key == neighbour_key(from, type, adds) && last->count < last->live.rows;
}

static ASH__HOT void write_cell(ash__type *type, const ash__column *column, uint32_t row,
                                const void *data, uint32_t count) {
    if (type->buffer) {
        *(ash__span *)ash__cell(column, row) = ash__span_make(type, data, count);
    } else if (type->size > 0) {
        ash__copy_cell(ash__cell(column, row), data ? data : type->initial, type->size);
    }
}

static ASH__HOT void add_column(ash__store *store, ash__table *from, uint64_t record,
                                ash__type *type, const void *data, uint32_t count) {
    /* The value first: it may lie in the row that is about to be filled over. */
    ash__table *to = from->neighbour;
    write_cell(type, &to->columns[to->column_of[type->id]], to->sheet.count, data, count);
    ash__row_move(store, from, ash__record_row(record), to);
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
        const uint64_t record = ash__record_of(store, entity);
        ash__table *from = ash__table_of(store, record);
        ASH_TRY(reach_neighbour(store, from, type, true));
        add_column(store, from, record, type, data, count);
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
    ASH_TRY(ash__type_for(store, component, type));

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
                         world->store->guessing || ash__record_table(record) < ASH__FIRST_TABLE)
               ? NULL
               : type;
}

/* An immediate presentation system changes local components directly. The queue refuses the rest.
 */
static bool goes_to_the_queue(const ash_world *world, const ash_component *component) {
    return world->deferrals &&
           !(world->deferrals == ASH__PRESENTING && component && (component->flags & ASH_LOCAL));
}

static ASH__OUT_OF_LINE ash_status set_in_general(ash_world *world, ash_entity entity,
                                                  const ash_component *component,
                                                  const void *value) {
    if (goes_to_the_queue(world, component)) {
        const ash__command command = {.verb = ASH__SET, .entity = entity, .component = component};
        return ash__queue(world, command, value);
    }

    ash__store *store = world->store;
    ash__type *type;
    ASH_TRY(begin_change(store, entity, component, &type));
    if (store->guessing && !ash__may_guess(store, entity, component)) {
        if (value) {
            ash__check_guess(world, entity, component);
        }
        return ASH_OK;
    }

    const ash_status status = ash__put_component(store, entity, type, value, value != NULL);
    ash__finish_growing(&store->book);
    return status;
}

ash_status ash_set_id(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value) {
    const uint64_t record = ash__record_of(world->store, entity);
    ash__type *type = simple_change(world, record, component);
    ash__table *table = ash__table_of(world->store, record);

    if (type && !type->sparse && neighbour_is_ready(table, type, true)) {
        add_column(world->store, table, record, type, value, 0);
        return ASH_OK;
    }
    if (!type || !type->sparse || !ash__set_can_take(&type->set, entity)) {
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
    type->set.erasures += sheet->count;
    ash__sheet_resize(sheet, 0);
    return ASH_OK;
}

static ash_status remove_from_table(ash__store *store, ash_entity entity, uint64_t record,
                                    ash__type *type) {
    ash__table *from = ash__table_of(store, record);
    const uint32_t number = ash__column_number(from, type);
    if (number == ASH__LACKS) {
        return ASH_OK;
    }

    ASH_TRY(reach_neighbour(store, from, type, false));
    ash__table *to = from->neighbour;
    retire_value(type, entity, &from->columns[number], ash__record_row(record), 0);
    ash__row_move(store, from, ash__record_row(record), to);
    ash__finish_growing(&store->book);
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status remove_in_general(ash_world *world, ash_entity entity,
                                                     const ash_component *component) {
    if (goes_to_the_queue(world, component)) {
        const ash__command command = {
            .verb = ASH__REMOVE, .entity = entity, .component = component};
        return ash__queue(world, command, NULL);
    }

    ash__store *store = world->store;
    ash__type *type;
    ASH_TRY(begin_change(store, entity, component, &type));
    if (store->guessing && !ash__may_guess(store, entity, component)) {
        ash__check_guess(world, entity, component);
        return ASH_OK;
    }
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
    ash__table *table = ash__table_of(world->store, record);

    if (type && !type->sparse && neighbour_is_ready(table, type, false)) {
        ash__row_move(world->store, table, ash__record_row(record), table->neighbour);
        return ASH_OK;
    }
    if (!type || !type->sparse) {
        return remove_in_general(world, entity, component);
    }

    const uint32_t row = ash__set_find(&type->set, entity);
    if (row != ASH__ABSENT) {
        ash__set_erase(&type->set, row);
    }
    return ASH_OK;
}

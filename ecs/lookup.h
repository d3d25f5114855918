/* lookup.h: the inline steps that cross the parts of the store. They lie on every hot path, and the
 * library is built without link-time optimisation. */
#ifndef ASH_LOOKUP_H
#define ASH_LOOKUP_H

#include "index.h"

/* Returns NULL for a description that the world has not met. */
static ASH__HOT ash__type *ash__type_at(const ash__store *store, const ash_component *component) {
    ash__type *type = store->types.cache[ash__type_cache_slot(component)];
    return ASH__UNLIKELY(!type || type->component != component)
               ? ash__map_get(&store->types.by_address, (uintptr_t)component)
               : type;
}

/* Returns NULL for a component that the world has not met. */
static ASH__HOT ash__type *ash__type_of(const ash__store *store, const ash_component *component) {
    ash__type *type = ash__type_at(store, component);
    return type || !component ? type : ash__type_named(store, component->name);
}

/* The same, but registers it. */
static ASH__HOT ash_status ash__type_for(ash__store *store, const ash_component *component,
                                         ash__type **type) {
    while (ASH__UNLIKELY(!(*type = ash__type_at(store, component)))) {
        ASH_TRY(ash__register_in_use(store, component));
    }
    return ASH_OK;
}

static inline ash__group_row *ash__group_rows(const ash__store *store) {
    return (ash__group_row *)(void *)store->groups.column.data;
}

/* Returns NULL for a group that is gone. */
static inline ash__group_row *ash__group_row_of(const ash__store *store, ash_group group) {
    if ((uint32_t)group.bits >= store->groups.storage.count) {
        return NULL;
    }

    ash__group_row *row = &ash__group_rows(store)[(uint32_t)group.bits];
    return row->alive && row->generation == group.bits >> 32 ? row : NULL;
}

static inline ash_group ash__group_at(const ash__store *store, uint32_t index) {
    return (ash_group){ash__handle(ash__group_rows(store)[index].generation, index)};
}

/* Where one entity's component is. `storage` is NULL if it has none, and `column` for a tag too. */
typedef struct ash__location {
    ash__storage *storage;
    ash__column *column;
    uint32_t row;
} ash__location;

static ASH__HOT ash__location ash__locate(const ash__store *store, ash_entity entity,
                                          ash__type *type) {
    if (type->sparse) {
        const uint32_t row = ash__set_find(&type->set, entity);
        return (ash__location){row == ASH__ABSENT ? NULL : &type->set.storage,
                               type->size ? &type->set.columns[ASH__VALUE_COLUMN] : NULL, row};
    }

    const uint64_t record = ash__record_of(store, entity);
    ash__column *column = ash__column_in(type, ash__record_table(record));
    return (ash__location){column ? &ash__table_of(store, record)->storage : NULL,
                           type->size ? column : NULL, ash__record_row(record)};
}

/* Returns the table of that key if there is one, with room for a row. */
static ASH__HOT ash__table *ash__ready_table(const ash__store *store, uint64_t key) {
    ash__table *table = ash__map_get(&store->tables.by_key, key);
    return ASH__UNLIKELY(!table || !ash__storage_has_room(&table->storage)) ? NULL : table;
}

/* Counts in one row that the caller reserved and wrote. */
static ASH__HOT void ash__row_added(ash__store *store, ash__table *table) {
    const uint32_t row = table->storage.count++;
    store->tables.moves++;

    ash__stamp_at(&table->storage, table->columns, row, store->dirty.now);
    if (ASH__UNLIKELY(row == 0)) {
        ash__mark_stale(store, table);
    }
}

/* For whoever frees a table or a group, or changes what a spawn must do beside writing columns. */
static inline void ash__unbind_shapes(ash__store *store) {
    store->spawner.bindings++;
}

/* Makes `it` the batch of these rows, counted from `first_row`. */
static inline void ash__show_batch(ash_iter *it, ash__table *table, uint32_t first_row,
                                   ash_rows rows) {
    it->cursor.table = table;
    it->cursor.first_row = first_row;
    it->entities = ash__table_entities(table) + first_row;
    it->group = ash__group_at(it->world->store, table->group);
    it->rows = rows;
    it->inactive = first_row == 0 ? ash__bits_of(table, ASH__INACTIVE_COLUMN) : NULL;
}

/* The table's rows from the first of a batch to its last. The batch is not empty. */
static inline ash__row_range ash__batch_run(const ash_iter *it) {
    const uint32_t origin = it->cursor.first_row;
    const uint32_t *list = it->rows.list;
    return list ? (ash__row_range){origin + list[0], origin + list[it->rows.count - 1] + 1}
                : (ash__row_range){origin, origin + it->rows.count};
}

#endif

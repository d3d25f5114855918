/* table.c: making, ordering and freeing tables. A table's id is not state, and an empty table
 * affects nothing. */
#include "store.h"

int ash__compare_tables(const void *first, const void *second) {
    const ash__table *a = *(ash__table *const *)first;
    const ash__table *b = *(ash__table *const *)second;
    if (a->group != b->group) {
        return a->group < b->group ? -1 : 1;
    }

    const uint32_t a_count = a->archetype->type_count;
    const uint32_t b_count = b->archetype->type_count;
    for (uint32_t i = 0; a != b && i < a_count && i < b_count; i++) {
        const int order = ash__compare_types(&a->archetype->types[i], &b->archetype->types[i]);
        if (order != 0) {
            return order;
        }
    }
    return (a_count > b_count) - (a_count < b_count);
}

uint32_t ash__table_list_rank(const ash__table_list *list, ash__table *table) {
    uint32_t low = 0;
    uint32_t high = list->count;

    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (ash__compare_tables(&list->items[middle], &table) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void ash__table_list_insert(ash__table_list *list, ash__table *table) {
    const uint32_t rank = ash__table_list_rank(list, table);
    memmove(&list->items[rank + 1], &list->items[rank], (list->count - rank) * sizeof *list->items);
    list->items[rank] = table;
    list->count++;
}

static void remove_from_list(ash__table_list *list, ash__table *table) {
    const uint32_t rank = ash__table_list_rank(list, table);
    list->count--;
    memmove(&list->items[rank], &list->items[rank + 1], (list->count - rank) * sizeof *list->items);
}

static size_t table_size(const ash__archetype *archetype) {
    return sizeof(ash__table) + (archetype->column_count + 1) * sizeof(ash__column);
}

/* Every list that the table may join gets room now, so that filling or waking it cannot fail. */
static bool reserve_table_lists(ash__store *store, ash__archetype *archetype, uint32_t group) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__table_list *of_group = &store->group_caches.items[group].tables;

    for (uint32_t i = 0; i < archetype->queries.count; i++) {
        ash__query *query = archetype->queries.items[i];
        if (!ash_list_reserve(allocator, &query->tables, query->match_count + 1)) {
            return false;
        }
    }
    return ash_list_reserve(allocator, &store->tables, store->tables.count + 1) &&
           ash_list_reserve(allocator, &archetype->tables, archetype->tables.count + 1) &&
           ash_list_reserve(allocator, of_group, of_group->count + 1);
}

static void init_table(ash__store *store, ash__table *table, ash__archetype *archetype,
                       uint32_t group) {
    table->columns[ASH__ENTITY_COLUMN] = ash__plain_column(sizeof(ash_entity));
    table->columns[ASH__INACTIVE_COLUMN] = ash__plain_column(0);
    table->columns[ASH__TOLD_COLUMN] = ash__plain_column(0);

    for (uint32_t i = 0; i < archetype->type_count; i++) {
        ash__type *type = archetype->types[i];
        if (type->size > 0) {
            const uint16_t number = archetype->column_of[type->id];
            table->columns[number] = ash__column_of_type(type);
            if (number <= UINT16_MAX / sizeof(ash__column)) {
                table->likely_columns[ash__likely_slot(type->component)] =
                    (uint16_t)(number * sizeof(ash__column));
            }
        }
    }

    ash__sheet_init(&table->sheet, &store->book, table->columns, archetype->column_count);
    table->sheet.owner = ASH__TABLE_OWNER;
    table->sheet.key = ash__table_key(archetype->key, group);
    table->column_of = archetype->column_of;
    table->id_limit = archetype->id_limit;
    table->archetype = archetype;
    table->neighbour = table;
    table->group = group;
}

ash_status ash__table_for(ash__store *store, ash__archetype *archetype, uint32_t group,
                          ash__table **table) {
    if (!archetype) {
        return ASH_NO_MEMORY;
    }

    const uint64_t key = ash__table_key(archetype->key, group);
    *table = ash__map_get(&store->tables_by_key, key);
    if (*table) {
        return ASH_OK;
    }

    uint32_t id = store->first_free_table;
    while (id < store->tables.count && store->tables.items[id]) {
        id++;
    }
    if (id >> ASH__TABLE_BITS) {
        return ASH_LIMIT;
    }

    const ash_allocator *allocator = ash__allocator(store);
    ash__table *made = ash_obtain(allocator, 1, table_size(archetype));
    if (!made || !reserve_table_lists(store, archetype, group) ||
        !ash__map_put(allocator, &store->tables_by_key, key, made)) {
        ash_release(allocator, made, 1, table_size(archetype));
        return ASH_NO_MEMORY;
    }

    init_table(store, made, archetype, group);
    made->id = id;
    store->tables.items[id] = made;
    store->tables.count = ASH_MAX(store->tables.count, id + 1);
    store->first_free_table = id + 1;

    made->place_in_archetype = archetype->tables.count;
    archetype->tables.items[archetype->tables.count++] = made;
    ash__table_list_insert(&store->group_caches.items[group].tables, made);
    for (uint32_t i = 0; i < archetype->queries.count; i++) {
        archetype->queries.items[i]->match_count++;
    }

    *table = made;
    return ASH_OK;
}

void ash__table_destroy(ash__store *store, ash__table *table) {
    ash__archetype *archetype = table->archetype;
    for (uint32_t i = 0; i < archetype->queries.count; i++) {
        archetype->queries.items[i]->match_count--;
    }

    ash__table *last = archetype->tables.items[--archetype->tables.count];
    last->place_in_archetype = table->place_in_archetype;
    archetype->tables.items[last->place_in_archetype] = last;

    remove_from_list(&store->group_caches.items[table->group].tables, table);
    ash__map_remove(&store->tables_by_key, table->sheet.key);
    store->tables.items[table->id] = NULL;
    store->first_free_table = ASH_MIN(store->first_free_table, table->id);
    store->hash -= table->sheet.hash;
    store->last_spawn.table = NULL;

    ash_list_release(ash__allocator(store), &table->active_rows);
    ash__sheet_release(&table->sheet);
    ash_release(ash__allocator(store), table, 1, table_size(archetype));
}

void ash__table_unsettle(ash__store *store, ash__table *table) {
    if (!table->unsettled) {
        table->unsettled = true;
        table->next_unsettled = store->unsettled;
        store->unsettled = table;
    }
}

/* table.c: archetypes, their tables, and the tables' rows.
 *
 * The entity index is kept in step with the rows: a living entity's record always names the row
 * that holds it. A table's id is not state, and an empty table affects nothing, so a table that a
 * mispredicted tick made leaves no trace. */
#include "lookup.h"

/* ---- Archetypes. One lasts as long as its world. ---- */

static void destroy_archetype(const ash_allocator *allocator, ash__archetype *archetype) {
    ash_list_release(allocator, &archetype->tables);
    ash_list_release(allocator, &archetype->queries);
    ash_release(allocator, archetype->types, archetype->type_count, sizeof *archetype->types);
    ash_release(allocator, archetype->column_of, archetype->id_limit, sizeof(uint16_t));
    ash_release(allocator, archetype, 1, sizeof *archetype);
}

/* Gives each type with a size a column, in name order, and makes room in the types' lists. */
static bool lay_out_archetype(const ash_allocator *allocator, ash__archetype *archetype,
                              ash__type *const *types, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        archetype->id_limit = ASH_MAX(archetype->id_limit, types[i]->id + 1);
    }

    archetype->type_count = count;
    archetype->types = ash_obtain(allocator, count, sizeof *archetype->types);
    archetype->column_of = ash_obtain(allocator, archetype->id_limit, sizeof(uint16_t));
    if (!archetype->types || !archetype->column_of) {
        return false;
    }

    archetype->column_count = ASH__FIRST_COMPONENT_COLUMN;
    for (uint32_t i = 0; i < count; i++) {
        ash__type *type = archetype->types[i] = types[i];
        archetype->column_of[type->id] =
            (uint16_t)(type->size ? archetype->column_count++ : ASH__HAS_TAG);
        archetype->has_buffers |= type->buffer;

        if (!ash_list_reserve(allocator, &type->archetypes, type->archetypes.count + 1)) {
            return false;
        }
    }
    return true;
}

/* The empty archetype's key is 0, which a map cannot hold, so keys are stored plus one. */
ash__archetype *ash__archetype_for(ash__store *store, ash__type **types, uint32_t count) {
    const ash_allocator *allocator = ash__allocator(store);
    uint64_t key = 0;
    for (uint32_t i = 0; i < count; i++) {
        key += types[i]->name_hash;
    }

    ash__archetype *archetype = ash__map_get(&store->tables.archetypes, key + 1);
    if (archetype) {
        return archetype;
    }

    archetype = ash_obtain(allocator, 1, sizeof *archetype);
    if (!archetype) {
        return NULL;
    }

    archetype->key = key;
    ash_sort(types, count, sizeof *types, ash__compare_types);
    if (!lay_out_archetype(allocator, archetype, types, count) ||
        !ash__match_archetype(store, archetype) ||
        !ash__map_put(allocator, &store->tables.archetypes, key + 1, archetype)) {
        destroy_archetype(allocator, archetype);
        return NULL;
    }

    for (uint32_t i = 0; i < count; i++) {
        types[i]->archetypes.items[types[i]->archetypes.count++] = archetype;
    }
    return archetype;
}

ash__archetype *ash__archetype_toggled(ash__store *store, const ash__archetype *from,
                                       ash__type *type) {
    ash__type_list *types = &store->tables.toggled;
    if (!ash_list_reserve(ash__allocator(store), types, from->type_count + 1)) {
        return NULL;
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < from->type_count; i++) {
        if (from->types[i] != type) {
            types->items[count++] = from->types[i];
        }
    }
    if (count == from->type_count) {
        types->items[count++] = type;
    }
    return ash__archetype_for(store, types->items, count);
}

static void release_archetypes(ash__store *store) {
    for (uint32_t i = 0; i < store->tables.archetypes.capacity; i++) {
        if (store->tables.archetypes.slots[i].value) {
            destroy_archetype(ash__allocator(store), store->tables.archetypes.slots[i].value);
        }
    }
    ash__map_release(ash__allocator(store), &store->tables.archetypes);
}

/* ---- Tables ---- */

static void remove_from_list(ash__table_list *list, ash__table *table) {
    const uint32_t rank = ash__table_list_rank(list, table);
    list->count--;
    memmove(&list->items[rank], &list->items[rank + 1], (list->count - rank) * sizeof *list->items);
}

/* The columns follow the table in one block, with an empty one to end them. */
static size_t table_size(const ash__archetype *archetype) {
    return sizeof(ash__table) + (archetype->column_count + 1) * sizeof(ash__column);
}

/* Every list that the table may join gets room now, so that filling or waking it cannot fail. */
static bool reserve_table_lists(ash__store *store, ash__archetype *archetype, uint32_t group,
                                uint32_t id) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__table_list *of_group = &store->groups.caches.items[group].tables;

    for (uint32_t i = 0; i < archetype->queries.count; i++) {
        ash__query *query = archetype->queries.items[i];
        if (!ash_list_reserve(allocator, &query->tables, query->match_count + 1)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        if (!ash_list_reserve(allocator, &archetype->types[i]->columns, id + 1)) {
            return false;
        }
    }
    return ash_list_reserve(allocator, &store->tables.by_id, store->tables.by_id.count + 1) &&
           ash_list_reserve(allocator, &archetype->tables, archetype->tables.count + 1) &&
           ash_list_reserve(allocator, of_group, of_group->count + 1);
}

static void init_table(ash__store *store, ash__table *table, ash__archetype *archetype,
                       uint32_t group) {
    table->columns[ASH__ENTITY_COLUMN] = ash__plain_column(sizeof(ash_entity));
    table->columns[ASH__INACTIVE_COLUMN] = ash__plain_column(0);
    table->columns[ASH__NOTIFIED_COLUMN] = ash__plain_column(0);

    for (uint32_t i = 0; i < archetype->type_count; i++) {
        ash__type *type = archetype->types[i];
        ash__column *column = &table->columns[ASH__ENTITY_COLUMN];
        if (type->size > 0) {
            column = &table->columns[archetype->column_of[type->id]];
            *column = ash__column_of_type(type);
        }
        type->columns.items[table->id] = column;
    }

    ash__storage_init(&table->storage, &store->dirty, table->columns, archetype->column_count);
    table->storage.owner = ASH__TABLE_OWNER;
    table->storage.key = ash__table_key(archetype->key, group);
    table->column_of = archetype->column_of;
    table->id_limit = archetype->id_limit;
    table->archetype = archetype;
    table->group = group;
}

/* Takes the lowest free id. Everything is reserved before any list is changed. */
ash_status ash__table_for(ash__store *store, ash__archetype *archetype, uint32_t group,
                          ash__table **table) {
    if (!archetype) {
        return ASH_NO_MEMORY;
    }

    const uint64_t key = ash__table_key(archetype->key, group);
    *table = ash__map_get(&store->tables.by_key, key);
    if (*table) {
        return ASH_OK;
    }

    uint32_t id = store->tables.first_free;
    while (id < store->tables.by_id.count && store->tables.by_id.items[id]) {
        id++;
    }
    if (id >> ASH__TABLE_BITS) {
        return ASH_LIMIT;
    }

    const ash_allocator *allocator = ash__allocator(store);
    ash__table *made = ash_obtain(allocator, 1, table_size(archetype));
    if (!made || !reserve_table_lists(store, archetype, group, id) ||
        !ash__map_put(allocator, &store->tables.by_key, key, made)) {
        ash_release(allocator, made, 1, table_size(archetype));
        return ASH_NO_MEMORY;
    }

    made->id = id;
    init_table(store, made, archetype, group);
    store->tables.by_id.items[id] = made;
    store->tables.by_id.count = ASH_MAX(store->tables.by_id.count, id + 1);
    store->tables.first_free = id + 1;

    made->place_in_archetype = archetype->tables.count;
    archetype->tables.items[archetype->tables.count++] = made;
    ash__table_list_insert(&store->groups.caches.items[group].tables, made);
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
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        archetype->types[i]->columns.items[table->id] = NULL;
    }

    ash__table *last = archetype->tables.items[--archetype->tables.count];
    last->place_in_archetype = table->place_in_archetype;
    archetype->tables.items[last->place_in_archetype] = last;

    remove_from_list(&store->groups.caches.items[table->group].tables, table);
    ash__map_remove(&store->tables.by_key, table->storage.key);
    store->tables.by_id.items[table->id] = NULL;
    store->tables.first_free = ASH_MIN(store->tables.first_free, table->id);
    store->hasher.sum -= table->storage.hash; /* It may have been emptied since the last hash. */
    ash__unbind_shapes(store);

    ash_list_release(ash__allocator(store), &table->active_rows);
    ash__storage_release(&table->storage);
    ash_release(ash__allocator(store), table, 1, table_size(archetype));
}

void ash__mark_stale(ash__store *store, ash__table *table) {
    if (!table->stale) {
        table->stale = true;
        table->next_stale = store->tables.stale;
        store->tables.stale = table;
    }
}

#define FIXED_TABLE_SIZE (sizeof(ash__table) + ASH__FIRST_COMPONENT_COLUMN * sizeof(ash__column))

/* Every record leads to a table, even a dead entity's, so a lookup needs no test for NULL. */
static bool add_fixed_tables(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    if (!ash_list_reserve(allocator, &store->tables.by_id, ASH__FIRST_TABLE)) {
        return false;
    }

    store->tables.by_id.count = store->tables.first_free = ASH__FIRST_TABLE;
    for (uint32_t id = 0; id < ASH__FIRST_TABLE; id++) {
        store->tables.by_id.items[id] = ash_obtain(allocator, 1, FIXED_TABLE_SIZE);
        if (!store->tables.by_id.items[id]) {
            return false;
        }
    }

    /* ASH_WORLD has a row so that a batch can show it. The row never changes. */
    ash__table *table = store->tables.by_id.items[ASH__WORLD_TABLE];
    table->columns[ASH__ENTITY_COLUMN] = ash__plain_column(sizeof(ash_entity));
    table->columns[ASH__INACTIVE_COLUMN] = ash__plain_column(0);
    table->archetype = &store->tables.world_archetype;
    table->listing = ASH__AWAKE;
    ash__storage_init(&table->storage, &store->dirty, table->columns, 2);
    table->storage.local = true;
    if (!ash__storage_reserve(&table->storage, 1)) {
        return false;
    }

    ash__table_entities(table)[table->storage.count++] = ASH_WORLD;
    return true;
}

bool ash__tables_init(ash__store *store) {
    ash__index *index = &store->index;
    index->column = ash__plain_column(sizeof(uint64_t));
    index->column.content = ASH__RECORDS;
    ash__storage_init(&index->storage, &store->dirty, &index->column, 1);
    index->storage.key = ash__hash_text(0, "entities");

    if (!add_fixed_tables(store) || !ash__storage_reserve(&index->storage, 1)) {
        return false;
    }

    ash__storage_resize(&index->storage, 1);
    ash__place(store, ASH_WORLD, ASH__WORLD_TABLE, 0);
    return true;
}

void ash__tables_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);

    /* From the back of each group's list, which is the cheap end to leave by. */
    for (uint32_t group = 0; group < store->groups.caches.capacity; group++) {
        ash__table_list *tables = &store->groups.caches.items[group].tables;
        while (tables->count > 0) {
            ash__table_destroy(store, tables->items[tables->count - 1]);
        }
        ash_list_release(allocator, tables);
    }

    for (uint32_t id = 0; id < ASH_MIN(store->tables.by_id.count, ASH__FIRST_TABLE); id++) {
        if (store->tables.by_id.items[id]) {
            ash__storage_release(&store->tables.by_id.items[id]->storage);
            ash_release(allocator, store->tables.by_id.items[id], 1, FIXED_TABLE_SIZE);
        }
    }
    ash_list_release(allocator, &store->tables.by_id);
    ash__map_release(allocator, &store->tables.by_key);
    ash_list_release(allocator, &store->tables.toggled);
    ash__storage_release(&store->index.storage);
    release_archetypes(store);
}

/* ---- The entity index ---- */

bool ash_alive(const ash_world *world, ash_entity entity) {
    return ash__record_table(ash__record_of(world->store, entity)) != ASH__DEAD_TABLE;
}

ash_group ash_group_of(const ash_world *world, ash_entity entity) {
    const ash__store *store = world->store;
    return ash__group_at(store, ash__table_of(store, ash__record_of(store, entity))->group);
}

ash_status ash__reserve_entities(ash__store *store, uint32_t count, ash_entity *entities) {
    if (!ash__has_room_for(store, count)) {
        return ASH_LIMIT;
    }

    ASH_TRY(ash__foresee_handles(store, count, entities));
    ash__claim_handles(store, entities, count);
    ash__place_all(store, entities, count, ASH__UNPLACED_TABLE, 0);
    return ASH_OK;
}

/* ---- Active bits ----
 *
 * Each row has two: whether it is inactive, and whether listeners last heard that it was. What
 * they have yet to hear is the difference, so flipping a bit twice in a tick tells them nothing. */

/* One range a table is enough: it only bounds the words that are compared when the tick ends. */
void ash__mark_pending(ash__store *store, ash__table *table, uint32_t first, uint32_t end) {
    if (table->pending.end == 0) {
        table->pending = (ash__row_range){first, end};
        table->next_pending = store->tables.pending;
        store->tables.pending = table;
    } else {
        table->pending.first = ASH_MIN(table->pending.first, first);
        table->pending.end = ASH_MAX(table->pending.end, end);
    }
}

void ash__bits_replaced(ash__store *store, ash__table *table) {
    const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    const uint64_t *notified = ash__bits_of(table, ASH__NOTIFIED_COLUMN);
    uint64_t differences = 0;

    table->inactive_count = 0;
    for (uint32_t word = 0; word < (table->storage.count + 63) / 64; word++) {
        table->inactive_count += ash__count_bits(inactive[word]);
        differences |= inactive[word] ^ notified[word];
    }

    if (differences) {
        ash__mark_pending(store, table, 0, table->storage.count);
    }
    store->tables.revealed_at = store->dirty.now;
}

uint32_t ash__list_rows(const ash__table *table, ash__row_range run, bool inactive_too,
                        uint32_t *rows) {
    const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    uint32_t count = 0;

    for (uint32_t word = run.first / 64; word * 64 < run.end; word++) {
        const uint64_t wanted = inactive_too ? UINT64_MAX : ~inactive[word];
        count += ash__list_bits(wanted & ash__run_mask(run, word), word * 64, rows + count);
    }
    return count;
}

/* ---- Rows ----
 *
 * A removal fills its gap with the table's last row. So the order of rows follows from the order of
 * calls, and it is state. */

/* Most tables have no inactive row and nothing pending, so their rows move without their bits. */
static ASH__HOT bool has_set_bits(const ash__table *table) {
    return ASH__UNLIKELY((table->inactive_count | table->pending.end) != 0);
}

static bool take_bit(uint64_t *words, uint32_t row) {
    const bool was_set = ash__bit(words, row);
    words[row / 64] &= ~(UINT64_C(1) << row % 64);
    return was_set;
}

/* Moves both bits of a row onto a row that has none set, or drops them if `to` is NULL. */
static ASH__RARE void move_bits(ash__store *store, ash__table *from, uint32_t from_row,
                                ash__table *to, uint32_t to_row) {
    const bool inactive = take_bit(ash__bits_of(from, ASH__INACTIVE_COLUMN), from_row);
    const bool notified = take_bit(ash__bits_of(from, ASH__NOTIFIED_COLUMN), from_row);
    from->inactive_count -= inactive;
    if (!to) {
        return;
    }

    ash__bits_of(to, ASH__INACTIVE_COLUMN)[to_row / 64] |= (uint64_t)inactive << to_row % 64;
    ash__bits_of(to, ASH__NOTIFIED_COLUMN)[to_row / 64] |= (uint64_t)notified << to_row % 64;
    to->inactive_count += inactive;
    if (inactive != notified) {
        ash__mark_pending(store, to, to_row, to_row + 1);
    }
}

/* The first goes through ash__row_added, which sees to a table that was empty. */
void ash__rows_added(ash__store *store, ash__table *table, uint32_t count) {
    if (count > 0) {
        ash__row_added(store, table);
        ash__storage_resize(&table->storage, table->storage.count + count - 1);
    }
}

/* All of a removal but the copying of components. */
static ASH__HOT void close_gap(ash__store *store, ash__table *table, uint32_t row) {
    const uint64_t now = store->dirty.now;
    const uint32_t last = --table->storage.count;
    ash__stamp_at(&table->storage, table->columns, last, now);

    if (row != last) {
        ash_entity *entities = ash__table_entities(table);
        const ash_entity moved = entities[row] = entities[last];
        ash__stamp_at(&table->storage, table->columns, row, now);
        ash__place(store, moved, table->id, row);

        if (has_set_bits(table)) {
            move_bits(store, table, last, table, row);
        }
    } else if (last == 0) {
        ash__mark_stale(store, table);
    }
}

static ASH__HOT void shift_bytes(void *target, void *cell, const void *last, size_t size) {
    memcpy(target, cell, size);
    if (cell != last) {
        memcpy(cell, last, size);
    }
}

static ASH__OUT_OF_LINE void shift_any_bytes(void *target, void *cell, const void *last,
                                             uint32_t size) {
    ash__copy_cell(target, cell, size);
    if (cell != last) {
        ash__copy_cell(cell, last, size);
    }
}

/* Copies a cell to `target`, and the last cell into its place. The commonest sizes get code of
 * their own. */
static ASH__HOT void shift_cell(void *target, void *cell, const void *last, uint32_t size) {
    if (size == 12) {
        shift_bytes(target, cell, last, 12);
    } else if (size == 4) {
        shift_bytes(target, cell, last, 4);
    } else if (size == 8) {
        shift_bytes(target, cell, last, 8);
    } else if (size == 16) {
        shift_bytes(target, cell, last, 16);
    } else {
        shift_any_bytes(target, cell, last, size);
    }
}

static ASH__HOT void drop_cells(const ash__column *column, const ash__column *end, uint32_t row,
                                uint32_t last) {
    for (; row != last && column < end; column++) {
        ash__copy_cell(ash__cell(column, row), ash__cell(column, last), column->size);
    }
}

void ash__row_remove(ash__store *store, ash__table *table, uint32_t row) {
    drop_cells(table->columns + ASH__FIRST_COMPONENT_COLUMN,
               table->columns + table->storage.column_count, row, table->storage.count - 1);

    if (has_set_bits(table)) {
        move_bits(store, table, row, NULL, 0);
    }
    close_gap(store, table, row);
    store->tables.moves++;
}

void ash__table_empty(ash__store *store, ash__table *table) {
    const uint32_t count = table->storage.count;
    if (count == 0) {
        return;
    }

    for (uint32_t row = count; row-- > 0;) {
        ash__free_handle(store, ash__table_entities(table)[row]);
    }
    for (uint32_t i = ASH__INACTIVE_COLUMN; i <= ASH__NOTIFIED_COLUMN; i++) {
        memset(table->columns[i].data, 0, ash__column_bytes(&table->columns[i], count));
    }

    ash__storage_resize(&table->storage, 0);
    table->inactive_count = 0;
    store->tables.moves++;
    ash__mark_stale(store, table);
}

/* One pass over the columns both copies the row out and fills its gap. */
void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to) {
    const uint32_t last = from->storage.count - 1;
    const uint32_t new_row = to->storage.count;
    const ash__column *target = to->columns + ASH__FIRST_COMPONENT_COLUMN;

    /* Both are in name order and end in a column with no type, and `to` has one column more or
     * any number fewer. */
    for (const ash__column *column = from->columns + ASH__FIRST_COMPONENT_COLUMN; column->type;
         column++) {
        if (ASH__UNLIKELY(target->type != column->type)) {
            if (to->storage.column_count < from->storage.column_count) {
                drop_cells(column, column + 1, row, last);
                continue;
            }
            target++;
        }

        const size_t size = column->size;
        shift_cell(target->data + new_row * size, column->data + row * size,
                   column->data + last * size, (uint32_t)size);
        target++;
    }

    const ash_entity entity = ash__table_entities(from)[row];
    ash__table_entities(to)[new_row] = entity;
    ash__row_added(store, to);
    ash__place(store, entity, to->id, new_row);

    if (has_set_bits(from)) {
        move_bits(store, from, row, to, new_row);
    }
    close_gap(store, from, row);
}

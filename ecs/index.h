/* index.h: the entity index, which leads from a handle to a row, and gives out the handles.
 *
 * A record is generation (18 bits), table (20) and row (26). A free record is in the dead table,
 * holds the generation that it will give next, and uses its row to name the next free index.
 * Index 0 is ASH_WORLD, so 0 can end that list. All of this is inline, since every spawn, despawn
 * and lookup passes through it. */
#ifndef ASH_INDEX_H
#define ASH_INDEX_H

#include "store.h"

enum { ASH__ROW_BITS = 26, ASH__TABLE_BITS = 20, ASH__LAST_GENERATION = (1 << 18) - 1 };

/* Tables with no columns and no rows, so that a record always leads to some table. */
enum { ASH__DEAD_TABLE = 0, ASH__UNPLACED_TABLE = 1, ASH__WORLD_TABLE = 2, ASH__FIRST_TABLE = 3 };

static inline uint64_t ash__make_record(uint32_t generation, uint32_t table, uint32_t row) {
    return ((uint64_t)generation << ASH__TABLE_BITS | table) << ASH__ROW_BITS | row;
}

static inline uint32_t ash__record_generation(uint64_t record) {
    return (uint32_t)(record >> (ASH__TABLE_BITS + ASH__ROW_BITS));
}

static inline uint32_t ash__record_table(uint64_t record) {
    return (uint32_t)(record >> ASH__ROW_BITS) & ((1U << ASH__TABLE_BITS) - 1);
}

static inline uint32_t ash__record_row(uint64_t record) {
    return (uint32_t)record & ((1U << ASH__ROW_BITS) - 1);
}

/* The table and the row as one number, which rises with the row. */
static inline uint64_t ash__record_place(uint64_t record) {
    return record & ((UINT64_C(1) << (ASH__TABLE_BITS + ASH__ROW_BITS)) - 1);
}

/* A record without what is not state: where a living entity is, which its table says already. */
static inline uint64_t ash__record_state(uint64_t record) {
    return ash__record_table(record) == ASH__DEAD_TABLE
               ? record
               : ash__make_record(ash__record_generation(record), ASH__UNPLACED_TABLE, 0);
}

static inline uint64_t ash__handle(uint32_t generation, uint32_t index) {
    return (uint64_t)generation << 32 | index;
}

/* Returns null for a free slot. */
static inline ash_entity ash__living_handle(uint64_t record, uint32_t index) {
    const bool lives = ash__record_table(record) != ASH__DEAD_TABLE;
    return (ash_entity){lives ? ash__handle(ash__record_generation(record), index) : 0};
}

static inline uint64_t *ash__records(const ash__store *store) {
    return (uint64_t *)(void *)store->index.column.data;
}

/* Returns the entity's record, or 0, which leads to the dead table. */
static ASH__HOT uint64_t ash__record_of(const ash__store *store, ash_entity entity) {
    if (ASH__UNLIKELY(ash__index_of(entity) >= store->index.storage.count)) {
        return 0;
    }

    const uint64_t record = ash__records(store)[ash__index_of(entity)];
    return ASH__UNLIKELY(ash__record_generation(record) != entity.bits >> 32) ? 0 : record;
}

/* Fails for a dead entity, for ASH_WORLD, and for a handle whose spawn is still queued. */
static ASH__HOT ash_status ash__require_placed(uint64_t record) {
    if (ash__record_table(record) >= ASH__FIRST_TABLE) {
        return ASH_OK;
    }
    return ash__record_table(record) == ASH__DEAD_TABLE ? ASH_STALE : ASH_INVALID;
}

static ASH__HOT ash__table *ash__table_of(const ash__store *store, uint64_t record) {
    return store->tables.by_id.items[ash__record_table(record)];
}

static ASH__HOT void ash__place(ash__store *store, ash_entity entity, uint32_t table,
                                uint32_t row) {
    ash__records(store)[ash__index_of(entity)] =
        ash__make_record((uint32_t)(entity.bits >> 32), table, row);
    ash__stamp_at(&store->index.storage, &store->index.column, ash__index_of(entity),
                  store->dirty.now);
}

/* ---- Giving out handles ----
 *
 * The free list is state, and is last in, first out, so every peer gives out the same handles. */

static ASH__HOT bool ash__has_room_for(const ash__store *store, uint32_t count) {
    return (uint64_t)store->globals.entity_count + count <= store->settings.max_entities;
}

/* Writes the handles that the next `count` entities will get. It changes nothing. */
static ASH__HOT ash_status ash__foresee_handles(ash__store *store, uint32_t count,
                                                ash_entity *entities) {
    const uint64_t *records = ash__records(store);
    uint32_t reused = 0;

    for (uint32_t index = store->globals.free_entity; index != 0 && reused < count; reused++) {
        entities[reused].bits = ash__handle(ash__record_generation(records[index]), index);
        index = ash__record_row(records[index]);
    }

    const uint32_t first_new = store->index.storage.count;
    if (count - reused > ASH_MAX_ENTITIES + 1 - first_new) {
        return ASH_LIMIT;
    }
    for (uint32_t i = reused; i < count; i++) {
        entities[i].bits = ash__handle(1, first_new + i - reused);
    }
    return ash__storage_reserve(&store->index.storage, first_new + count - reused) ? ASH_OK
                                                                                   : ASH_NO_MEMORY;
}

/* Takes the foreseen handles out of the free list, and off the end of the index. */
static ASH__HOT void ash__claim_handles(ash__store *store, const ash_entity *entities,
                                        uint32_t count) {
    const uint32_t last = ash__index_of(entities[count - 1]);
    if (last < store->index.storage.count) {
        store->globals.free_entity = ash__record_row(ash__records(store)[last]);
    } else {
        store->globals.free_entity = 0;
        store->index.storage.count = last + 1;
    }
    store->globals.entity_count += count;
}

/* Whether one more handle can be given out with no growth and past no limit. */
static ASH__HOT bool ash__has_handle_ready(const ash__store *store) {
    const ash__storage *index = &store->index.storage;
    return ash__has_room_for(store, 1) &&
           ((ash__storage_has_room(index) && index->count <= ASH_MAX_ENTITIES) ||
            store->globals.free_entity);
}

/* The index that it will have. */
static ASH__HOT uint32_t ash__next_index(const ash__store *store) {
    return store->globals.free_entity ? store->globals.free_entity : store->index.storage.count;
}

/* One is ready. */
static ASH__HOT ash_entity ash__claim_one_handle(ash__store *store) {
    const uint32_t index = store->globals.free_entity;
    store->globals.entity_count++;
    if (index == 0) {
        return (ash_entity){ash__handle(1, store->index.storage.count++)};
    }

    const uint64_t record = ash__records(store)[index];
    store->globals.free_entity = ash__record_row(record);
    return (ash_entity){ash__handle(ash__record_generation(record), index)};
}

static ASH__HOT void ash__place_all(ash__store *store, const ash_entity *entities, uint32_t count,
                                    uint32_t table, uint32_t first_row) {
    uint64_t *records = ash__records(store);
    uint32_t stamped_page = UINT32_MAX;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = ash__index_of(entities[i]);
        records[index] = ash__make_record((uint32_t)(entities[i].bits >> 32), table, first_row + i);

        if (index / ASH__PAGE_ROWS != stamped_page) {
            stamped_page = index / ASH__PAGE_ROWS;
            ash__stamp(&store->index.storage, &store->index.column, index);
        }
    }
}

static inline void ash__free_handle(ash__store *store, ash_entity entity) {
    const uint32_t index = ash__index_of(entity);
    const uint32_t generation = (uint32_t)(entity.bits >> 32);

    /* A slot whose generation would wrap is retired: it joins no list. */
    if (generation == ASH__LAST_GENERATION) {
        ash__records(store)[index] = 0;
    } else {
        ash__records(store)[index] =
            ash__make_record(generation + 1, ASH__DEAD_TABLE, store->globals.free_entity);
        store->globals.free_entity = index;
    }

    store->globals.entity_count--;
    ash__stamp(&store->index.storage, &store->index.column, index);
}

#endif

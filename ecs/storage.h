/* storage.h: paged columns, with a write stamp for each page, and the sparse sets built on them.
 *
 * All bulk state is kept in an ash__storage: tables, sparse sets, buffers, the entity index and the
 * groups. So hashing, checkpoints and change queries are each written once, against this.
 *
 * Whoever writes a cell stamps its page. Adding, removing or moving a row stamps column 0 alone,
 * and that counts for every column. */
#ifndef ASH_STORAGE_H
#define ASH_STORAGE_H

#include "support.h"

enum { ASH__PAGE_ROWS = 256, ASH__REGION_PAGES = 16, ASH__CACHE_LINE = 64 };

typedef struct ash__store ash__store;
typedef struct ash__storage ash__storage;
typedef struct ash__type ash__type;
typedef ASH_LIST(ash_entity) ash__entity_list;

/* The rows from `first` up to, but not including, `end`. */
typedef struct ash__row_range {
    uint32_t first;
    uint32_t end;
} ash__row_range;

/* The storages of one world, in the order that they were last written. A reader walks from `newest`
 * until it meets a stamp that it has seen, so what is at rest costs it nothing. */
typedef struct ash__dirty_list {
    uint64_t now;
    ash__storage *newest;
    const ash_allocator *allocator;
    struct ash__outgrown *outgrown;
} ash__dirty_list;

typedef enum ash__content {
    ASH__PLAIN,   /* Bookkeeping with no padding. */
    ASH__BITS,    /* A bit a row, in whole pages. Bits past the last row are zero. */
    ASH__RECORDS, /* The entity index. */
    ASH__VALUES,  /* Values of `type`. */
    ASH__SPANS    /* Where each row's buffer of `type` lies. */
} ash__content;

/* A column's rows at a checkpoint. The size is 0 or a power of two. */
typedef struct ash__shadow {
    unsigned char *rows;
    size_t size;
} ash__shadow;

enum { ASH__SHADOW_SIZES = 8 * sizeof(size_t) };

/* Shadows that wait to be used again, by their size. The first bytes of each lead to the next. */
typedef struct ash__spares {
    const ash_allocator *allocator;
    unsigned char *by_power[ASH__SHADOW_SIZES];
} ash__spares;

typedef struct ash__column {
    unsigned char *data;
    uint32_t size; /* Of one row; 0 for bits. */
    ash__content content;
    ash__type *type;
    const ash_component *component; /* Set only in a column of plain values. */

    uint64_t *page_stamps;
    uint64_t whole_stamp; /* Counts for every page. */
    uint64_t newest_stamp;
    uint64_t *region_stamps; /* The newest of each run of pages, to skip it by. */

    uint32_t align;
    uint64_t *page_hashes;
    uint64_t hash; /* Their sum. */

    ash__shadow shadow; /* Of the last checkpoint. */

    /* Pages not stamped since `filled_at` still hold what `source` gave them. */
    const void *source;
    uint64_t filled_at;
} ash__column;

typedef struct ash__block {
    void *memory;
    size_t size;
    uint32_t rows;
} ash__block;

/* What must be worked out again after the storage's rows are restored. */
typedef enum ash__owner { ASH__NO_OWNER, ASH__TABLE_OWNER, ASH__SET_OWNER } ash__owner;

struct ash__storage {
    uint32_t count;
    uint32_t column_count;
    ash__column *columns;
    ash__dirty_list *dirty;
    ash__block live;

    uint64_t newest_stamp;
    ash__storage *newer;
    ash__storage *older;

    uint64_t key; /* Its identity in the hash. 0 keeps it out. */
    uint64_t hash;
    uint32_t hashed_count;

    bool local; /* Not state, so never checkpointed. */
    bool marked;
    ash__owner owner;
    uint32_t shadow_count;
};

/* ---- Rows ---- */

/* A size of 0 gives a column of bits. */
ash__column ash__plain_column(uint32_t size);

/* `columns` and the storage itself must stay where they are until it is released. */
void ash__storage_init(ash__storage *storage, ash__dirty_list *dirty, ash__column *columns,
                       uint32_t count);
void ash__storage_release(ash__storage *storage);

bool ash__storage_grow(ash__storage *storage, size_t rows);

/* Makes room for `rows`, with `spares` in the shadows too, and writes to it, so that its pages are
 * mapped now. */
bool ash__storage_prepare(ash__storage *storage, uint64_t rows, ash__spares *spares);

static inline bool ash__storage_has_room(const ash__storage *storage) {
    return storage->count < storage->live.rows;
}

static inline bool ash__storage_reserve(ash__storage *storage, size_t rows) {
    return !ASH__UNLIKELY(rows > storage->live.rows) || ash__storage_grow(storage, rows);
}

/* A caller may pass a value that it read from the world, so the rows that a storage outgrew stay
 * readable until the call that made it grow is done. */
void ash__free_outgrown(ash__dirty_list *dirty);

static inline void ash__finish_growing(ash__dirty_list *dirty) {
    if (ASH__UNLIKELY(dirty->outgrown)) {
        ash__free_outgrown(dirty);
    }
}

/* Sets the count, within what is reserved, and stamps the rows that came or went. */
void ash__storage_resize(ash__storage *storage, uint32_t count);

static inline uint32_t ash__pages_for(uint32_t rows) {
    return (uint32_t)(((uint64_t)rows + ASH__PAGE_ROWS - 1) / ASH__PAGE_ROWS);
}

/* The bytes that the first `rows` rows take. */
static inline size_t ash__column_bytes(const ash__column *column, uint32_t rows) {
    return column->content == ASH__BITS ? (size_t)ash__pages_for(rows) * (ASH__PAGE_ROWS / 8)
                                        : (size_t)rows * column->size;
}

static inline size_t ash__run_bytes(const ash__column *column, ash__row_range rows) {
    return ash__column_bytes(column, rows.end) - ash__column_bytes(column, rows.first);
}

static inline void *ash__cell(const ash__column *column, uint32_t row) {
    return column->data + (size_t)row * column->size;
}

/* memcpy, with the sizes that components usually have done inline. */
static ASH__HOT void ash__copy_cell(void *to, const void *from, uint32_t size) {
    unsigned char *target = to;
    const unsigned char *source = from;

    /* Two moves that may overlap cover a range of sizes, with no jump table to mispredict. */
    if (size == 12) {
        memcpy(target, source, 12);
    } else if (size == 4) {
        memcpy(target, source, 4);
    } else if (size - 8 <= 8) {
        memcpy(target, source, 8);
        memcpy(target + size - 8, source + size - 8, 8);
    } else if (size - 16 <= 16) {
        memcpy(target, source, 16);
        memcpy(target + size - 16, source + size - 16, 16);
    } else {
        memcpy(target, source, size);
    }
}

/* Writes `count` copies of one value. */
void ash__fill(void *to, const void *value, uint32_t size, uint32_t count);

/* ---- Shadows ---- */

/* Its rows are NULL when out of memory. Retiring accepts such a one. */
ash__shadow ash__obtain_shadow(ash__spares *spares, size_t least_size);
void ash__retire_shadow(ash__spares *spares, ash__shadow shadow);

size_t ash__spare_bytes(const ash__spares *spares);
void ash__free_spares(ash__spares *spares);

bool ash__reserve_shadows(const ash__storage *storage, uint32_t rows, ash__spares *spares);

/* ---- Stamps ---- */

/* Ends the current version and returns it: whatever is written next has a greater stamp. */
static inline uint64_t ash__close_version(ash__dirty_list *dirty) {
    return dirty->now++;
}

ASH__RARE void ash__stamp_page(ash__storage *storage, ash__column *column, uint32_t page);
void ash__stamp_rows(ash__storage *storage, ash__column *column, uint32_t first, uint32_t end);
void ash__stamp_whole(ash__storage *storage, ash__column *column);

/* For a caller that stamps often and has the current version at hand. */
static ASH__HOT void ash__stamp_at(ash__storage *storage, ash__column *column, uint32_t row,
                                   uint64_t now) {
    if (ASH__UNLIKELY(column->page_stamps[row / ASH__PAGE_ROWS] != now)) {
        ash__stamp_page(storage, column, row / ASH__PAGE_ROWS);
    }
}

static ASH__HOT void ash__stamp(ash__storage *storage, ash__column *column, uint32_t row) {
    ash__stamp_at(storage, column, row, storage->dirty->now);
}

static inline bool ash__column_changed(const ash__storage *storage, const ash__column *column,
                                       uint64_t since) {
    return column->newest_stamp > since || storage->columns->newest_stamp > since;
}

static inline bool ash__page_changed(const ash__storage *storage, const ash__column *column,
                                     uint32_t page, uint64_t since) {
    const ash__column *rows = storage->columns;
    return column->page_stamps[page] > since || rows->page_stamps[page] > since ||
           column->whole_stamp > since || rows->whole_stamp > since;
}

/* Walks the runs of rows, below `limit`, whose pages changed:
 *     for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, limit, &run);) */
bool ash__next_changed(const ash__storage *storage, const ash__column *column, uint64_t since,
                       uint32_t limit, ash__row_range *run);

/* ---- Sparse sets ---- */

static inline uint32_t ash__index_of(ash_entity entity) {
    return (uint32_t)entity.bits;
}

enum { ASH__SET_PAGE = 4096, ASH__VALUE_COLUMN = 1 };
#define ASH__ABSENT UINT32_MAX

/* Entities in column 0 and their values, if any, in column 1. `slots` leads from an entity's index
 * to its row. A slot may be stale, so only one that leads back to the entity counts. */
typedef struct ash__set {
    ash__storage storage;
    ASH_LIST(uint32_t *) slots;
    ash__column columns[2];
    uint32_t erasures; /* Counts the members that left, of which no other trace stays. */
} ash__set;

static inline ash_entity *ash__entities(const ash__storage *storage) {
    return (ash_entity *)(void *)storage->columns->data;
}

static inline ash_entity *ash__set_members(const ash__set *set) {
    return (ash_entity *)(void *)set->columns[0].data;
}

static ASH__HOT uint32_t *ash__set_slot(const ash__set *set, ash_entity entity) {
    const uint32_t page = ash__index_of(entity) / ASH__SET_PAGE;
    const bool has_page = page < set->slots.capacity && set->slots.items[page];
    return has_page ? &set->slots.items[page][ash__index_of(entity) % ASH__SET_PAGE] : NULL;
}

static ASH__HOT uint32_t ash__set_find(const ash__set *set, ash_entity entity) {
    const uint32_t *slot = ash__set_slot(set, entity);
    const ash_entity *members = ash__set_members(set);
    const bool found = slot && *slot < set->storage.count && members[*slot].bits == entity.bits;
    return found ? *slot : ASH__ABSENT;
}

/* Whether there is room already for an entity that is no member. */
static ASH__HOT bool ash__set_has_room(const ash__set *set, ash_entity entity) {
    return ash__set_slot(set, entity) && ash__storage_has_room(&set->storage);
}

/* `values` is NULL for a set of tags. */
void ash__set_init(ash__set *set, ash__dirty_list *dirty, const ash__column *values);
void ash__set_release(ash__set *set);

/* Makes room for `extra` more members, and for these entities' slots. */
bool ash__set_reserve(ash__set *set, size_t extra, const ash_entity *entities, uint32_t count);

static ASH__HOT void ash__set_point(ash__set *set, ash_entity entity, uint32_t row) {
    const uint32_t index = ash__index_of(entity);
    set->slots.items[index / ASH__SET_PAGE][index % ASH__SET_PAGE] = row;
}

/* Returns the new member's row, whose value the caller writes. The room is reserved. */
static ASH__HOT uint32_t ash__set_insert(ash__set *set, ash_entity entity) {
    const uint32_t row = set->storage.count++;
    ash__set_members(set)[row] = entity;
    ash__set_point(set, entity, row);
    ash__stamp(&set->storage, set->columns, row);
    return row;
}

static ASH__HOT void ash__set_erase(ash__set *set, uint32_t row) {
    const uint32_t last = --set->storage.count;
    set->erasures++;
    ash__stamp(&set->storage, set->columns, last);
    if (row == last) {
        return;
    }

    ash_entity *entities = ash__set_members(set);
    entities[row] = entities[last];
    ash__set_point(set, entities[row], row);
    ash__stamp(&set->storage, set->columns, row);

    if (set->storage.column_count > ASH__VALUE_COLUMN) {
        const ash__column *values = &set->columns[ASH__VALUE_COLUMN];
        ash__copy_cell(ash__cell(values, row), ash__cell(values, last), values->size);
    }
}

/* Points the slots at rows that were written behind the set's back. */
void ash__set_reindex(ash__set *set, ash__row_range rows);

#endif

/* storage.c: paged columns, their write stamps, and sparse sets.
 *
 * Stamps are the one record of change. They only rise, they may say too much, and they are not
 * state. The dirty list is always in the order of `newest_stamp`. */
#include "storage.h"

/* ---- Stamps ---- */

static void unlink_dirty(ash__storage *storage) {
    if (storage->older) {
        storage->older->newer = storage->newer;
    }
    if (storage->newer) {
        storage->newer->older = storage->older;
    } else {
        storage->dirty->newest = storage->older;
    }
}

/* Puts the storage at the front of the dirty list, as written in this version. */
static void link_dirty(ash__storage *storage) {
    ash__dirty_list *dirty = storage->dirty;
    storage->newest_stamp = dirty->now;
    storage->newer = NULL;
    storage->older = dirty->newest;

    if (dirty->newest) {
        dirty->newest->newer = storage;
    }
    dirty->newest = storage;
}

/* A storage moves to the front once a version, so the list stays in order at constant cost. */
static void stamp_column(ash__storage *storage, ash__column *column) {
    column->newest_stamp = storage->dirty->now;
    if (storage->newest_stamp != storage->dirty->now) {
        unlink_dirty(storage);
        link_dirty(storage);
    }
}

/* Out of line and cold: a page is stamped once a version, however often it is written. */
void ash__stamp_page(ash__storage *storage, ash__column *column, uint32_t page) {
    column->page_stamps[page] = storage->dirty->now;
    column->region_stamps[page / ASH__REGION_PAGES] = storage->dirty->now;
    stamp_column(storage, column);
}

/* One store stands for every page, so a system that writes a whole table stamps in constant
 * time. */
void ash__stamp_whole(ash__storage *storage, ash__column *column) {
    column->whole_stamp = storage->dirty->now;
    stamp_column(storage, column);
}

/* The range may be empty, so callers need not test. */
void ash__stamp_rows(ash__storage *storage, ash__column *column, uint32_t first, uint32_t end) {
    if (first >= end) {
        return;
    }

    const uint64_t now = storage->dirty->now;
    for (uint32_t page = first / ASH__PAGE_ROWS; page < ash__pages_for(end); page++) {
        column->page_stamps[page] = now;
        column->region_stamps[page / ASH__REGION_PAGES] = now;
    }
    stamp_column(storage, column);
}

/* Returns the first page from `page` with a stamp of its own after `since`, or `pages`. */
static uint32_t next_stamped(const ash__column *column, const ash__column *rows, uint32_t page,
                             uint32_t pages, uint64_t since) {
    const uint32_t regions = (pages + ASH__REGION_PAGES - 1) / ASH__REGION_PAGES;

    /* Rows seldom move, so their stamps are looked at only if some did. */
    const ash__column *other = rows->newest_stamp > since ? rows : column;

    for (uint32_t region = page / ASH__REGION_PAGES; region < regions; region++) {
        if (column->region_stamps[region] <= since && other->region_stamps[region] <= since) {
            continue;
        }

        const uint32_t end = ASH_MIN((region + 1) * ASH__REGION_PAGES, pages);
        for (page = ASH_MAX(page, region * ASH__REGION_PAGES); page < end; page++) {
            if (column->page_stamps[page] > since || other->page_stamps[page] > since) {
                return page;
            }
        }
    }
    return pages;
}

/* A run is as long as it can be, so that its reader makes one copy of it. */
bool ash__next_changed(const ash__storage *storage, const ash__column *column, uint64_t since,
                       uint32_t limit, ash__row_range *run) {
    if (run->end >= limit || !ash__column_changed(storage, column, since)) {
        return false;
    }
    if (column->whole_stamp > since || storage->columns->whole_stamp > since) {
        *run = (ash__row_range){run->end, limit};
        return true;
    }

    const uint32_t pages = ash__pages_for(limit);
    const uint32_t first =
        next_stamped(column, storage->columns, run->end / ASH__PAGE_ROWS, pages, since);
    if (first == pages) {
        return false;
    }

    uint32_t end = first + 1;
    while (end < pages && ash__page_changed(storage, column, end, since)) {
        end++;
    }
    *run = (ash__row_range){first * ASH__PAGE_ROWS, end == pages ? limit : end * ASH__PAGE_ROWS};
    return true;
}

/* ---- Memory ----
 *
 * One block holds all the columns, so growing happens whole or not at all:
 *
 *     column 0 | column 1 | ... | for each column: page stamps, page hashes, region stamps
 *
 * A block never shrinks, which is why a restore needs no memory for rows. */

enum { FEWEST_ROWS = 4, FILL_CHUNK_BYTES = 8192 };
#define MOST_ROWS (UINT32_C(1) << 31)

/* Written over the last stamps of a block that is no longer in use. */
typedef struct ash__outgrown {
    struct ash__outgrown *next;
    uint64_t size;
    uint64_t align;
} ash__outgrown;

ash__column ash__plain_column(uint32_t size) {
    return (ash__column){.size = size, .content = size ? ASH__PLAIN : ASH__BITS, .align = 8};
}

void ash__storage_init(ash__storage *storage, ash__dirty_list *dirty, ash__column *columns,
                       uint32_t count) {
    *storage = (ash__storage){.columns = columns, .column_count = count, .dirty = dirty};
    link_dirty(storage);
}

static size_t block_align(const ash__storage *storage) {
    size_t align = ASH__CACHE_LINE;
    for (uint32_t i = 0; i < storage->column_count; i++) {
        align = ASH_MAX(align, storage->columns[i].align);
    }
    return align;
}

void ash__storage_release(ash__storage *storage) {
    if (!storage->dirty) {
        return;
    }

    const ash_allocator *allocator = storage->dirty->allocator;
    for (uint32_t i = 0; i < storage->column_count; i++) {
        const ash__shadow *shadow = &storage->columns[i].shadow;
        ash__release_aligned(allocator, shadow->rows, shadow->size, ASH__CACHE_LINE);
    }

    ash__release_aligned(allocator, storage->live.memory, storage->live.size, block_align(storage));
    unlink_dirty(storage);
    storage->dirty = NULL;
}

/* Keeps the block on a list that is threaded through the blocks, so retiring one needs no
 * memory. */
static void outgrow_block(const ash__storage *storage, const ash__block *block) {
    if (block->memory) {
        ash__outgrown *note = (ash__outgrown *)(void *)((char *)block->memory + block->size) - 1;
        *note = (ash__outgrown){storage->dirty->outgrown, block->size, block_align(storage)};
        storage->dirty->outgrown = note;
    }
}

void ash__free_outgrown(ash__dirty_list *dirty) {
    while (dirty->outgrown) {
        const ash__outgrown note = *dirty->outgrown;
        char *memory = (char *)(dirty->outgrown + 1) - note.size;
        ash__release_aligned(dirty->allocator, memory, (size_t)note.size, (size_t)note.align);
        dirty->outgrown = note.next;
    }
}

/* The room that a column gets in a block. Large ones get a spare line, or columns of a
 * power-of-two length would all map one row to the same cache set. */
static uint64_t column_room(const ash__column *column, uint32_t rows, size_t align) {
    const uint64_t bytes =
        column->size ? (uint64_t)rows * column->size : (uint64_t)ash__column_bytes(column, rows);
    const uint64_t spare = bytes >= 1024 ? align : 0;
    return (bytes + align - 1) / align * align + spare;
}

/* Sizes are summed in 64 bits, so that they cannot wrap on a 32-bit machine. */
static bool obtain_block(const ash__storage *storage, uint32_t rows, uint64_t extra,
                         ash__block *block) {
    const size_t align = block_align(storage);
    uint64_t size = extra;
    for (uint32_t i = 0; i < storage->column_count; i++) {
        size += column_room(&storage->columns[i], rows, align);
    }
    if (size > SIZE_MAX / 2) {
        return false;
    }

    void *memory = ash__obtain_aligned(storage->dirty->allocator, (size_t)size, align);
    *block = (ash__block){memory, (size_t)size, rows};
    return memory != NULL;
}

/* Moves a column's first `count` rows to `room`, and returns what follows that room. */
static unsigned char *move_rows(const ash__column *column, unsigned char **data, uint32_t count,
                                unsigned char *room, size_t room_size) {
    if (column->content == ASH__BITS) {
        memset(room, 0, room_size);
    }
    if (count > 0) {
        memcpy(room, *data, ash__column_bytes(column, count));
    }
    *data = room;
    return room + room_size;
}

static uint64_t *move_words(uint64_t **words, size_t old_count, uint64_t *room, size_t count) {
    if (old_count > 0) {
        memcpy(room, *words, old_count * sizeof *room);
    }
    memset(room + old_count, 0, (count - old_count) * sizeof *room);
    *words = room;
    return room + count;
}

static uint32_t regions_for(uint32_t pages) {
    return (pages + ASH__REGION_PAGES - 1) / ASH__REGION_PAGES;
}

/* The stamps and hashes move with the rows, so growing is not a change. */
bool ash__storage_grow(ash__storage *storage, size_t rows) {
    if (rows > MOST_ROWS) {
        return false;
    }

    const uint64_t doubled = ASH_MIN((uint64_t)storage->live.rows * 2, MOST_ROWS);
    const uint32_t capacity = (uint32_t)ASH_MAX(ASH_MAX(rows, doubled), FEWEST_ROWS);
    const uint32_t old_pages = ash__pages_for(storage->live.rows);
    const uint32_t pages = ash__pages_for(capacity);
    const uint64_t words = (uint64_t)storage->column_count * (2 * pages + regions_for(pages));

    ash__block block;
    if (!obtain_block(storage, capacity, words * sizeof(uint64_t), &block)) {
        return false;
    }

    const size_t align = block_align(storage);
    unsigned char *room = block.memory;
    uint64_t *word_room = (uint64_t *)(void *)(room + block.size) - words;

    for (uint32_t i = 0; i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];
        room = move_rows(column, &column->data, storage->count, room,
                         (size_t)column_room(column, capacity, align));

        word_room = move_words(&column->page_stamps, old_pages, word_room, pages);
        word_room = move_words(&column->page_hashes, old_pages, word_room, pages);
        word_room = move_words(&column->region_stamps, regions_for(old_pages), word_room,
                               regions_for(pages));
    }

    outgrow_block(storage, &storage->live);
    storage->live = block;
    return true;
}

/* ---- Shadows ---- */

static unsigned char *next_spare(const unsigned char *spare) {
    unsigned char *next;
    memcpy(&next, spare, sizeof next);
    return next;
}

ash__shadow ash__obtain_shadow(ash__spares *spares, size_t least_size) {
    size_t size = ASH__CACHE_LINE;
    while (size < least_size) {
        size *= 2;
    }

    unsigned char **first = &spares->by_power[ash__lowest_bit(size)];
    unsigned char *rows = *first;
    if (rows) {
        *first = next_spare(rows);
    } else {
        rows = ash__obtain_aligned(spares->allocator, size, ASH__CACHE_LINE);
    }
    return (ash__shadow){rows, size};
}

void ash__retire_shadow(ash__spares *spares, ash__shadow shadow) {
    if (shadow.rows) {
        unsigned char **first = &spares->by_power[ash__lowest_bit(shadow.size)];
        memcpy(shadow.rows, first, sizeof *first);
        *first = shadow.rows;
    }
}

size_t ash__spare_bytes(const ash__spares *spares) {
    size_t bytes = 0;

    for (uint32_t power = 0; power < ASH__SHADOW_SIZES; power++) {
        for (const unsigned char *rows = spares->by_power[power]; rows; rows = next_spare(rows)) {
            bytes += (size_t)1 << power;
        }
    }
    return bytes;
}

void ash__free_spares(ash__spares *spares) {
    for (uint32_t power = 0; power < ASH__SHADOW_SIZES; power++) {
        while (spares->by_power[power]) {
            const ash__shadow spare = ash__obtain_shadow(spares, (size_t)1 << power);
            ash__release_aligned(spares->allocator, spare.rows, spare.size, ASH__CACHE_LINE);
        }
    }
}

bool ash__reserve_shadows(const ash__storage *storage, uint32_t rows, ash__spares *spares) {
    for (uint32_t i = 0; i < storage->column_count; i++) {
        ash__column *column = &storage->columns[i];
        if (ash__column_bytes(column, rows) <= column->shadow.size) {
            continue;
        }

        const ash__shadow larger = ash__obtain_shadow(spares, ash__column_bytes(column, rows));
        if (!larger.rows) {
            return false;
        }
        if (storage->shadow_count > 0) {
            memcpy(larger.rows, column->shadow.rows,
                   ash__column_bytes(column, storage->shadow_count));
        }

        ash__retire_shadow(spares, column->shadow);
        column->shadow = larger;
    }
    return true;
}

/* ---- Rows ---- */

static void touch_rows(const ash__column *column, unsigned char *data, uint32_t first,
                       uint32_t end) {
    if (first < end) {
        memset(data + ash__column_bytes(column, first), 0,
               ash__run_bytes(column, (ash__row_range){first, end}));
    }
}

bool ash__storage_prepare(ash__storage *storage, uint64_t rows, ash__spares *spares) {
    if (rows > MOST_ROWS || !ash__storage_reserve(storage, (size_t)rows) ||
        (spares && !ash__reserve_shadows(storage, (uint32_t)rows, spares))) {
        return false;
    }

    for (uint32_t i = 0; i < storage->column_count; i++) {
        const ash__column *column = &storage->columns[i];
        touch_rows(column, column->data, storage->count, (uint32_t)rows);
        touch_rows(column, column->shadow.rows, storage->shadow_count, spares ? (uint32_t)rows : 0);
    }
    return true;
}

void ash__storage_resize(ash__storage *storage, uint32_t count) {
    ash__stamp_rows(storage, storage->columns, ASH_MIN(count, storage->count),
                    ASH_MAX(count, storage->count));
    storage->count = count;
}

void ash__fill(void *to, const void *value, uint32_t size, uint32_t count) {
    if (count == 0) {
        return;
    }

    /* Doubles what is filled, but only as far as stays in the cache. */
    unsigned char *start = memcpy(to, value, size);
    const size_t total = (size_t)size * count;
    size_t chunk = size;

    for (size_t done = size; done < total;) {
        const size_t length = ASH_MIN(chunk, total - done);
        memcpy(start + done, start, length);
        done += length;
        chunk = chunk < FILL_CHUNK_BYTES ? done : chunk;
    }
}

/* ---- Sparse sets. For every row r, slots[index of entities[r]] == r. ---- */

void ash__set_init(ash__set *set, ash__dirty_list *dirty, const ash__column *values) {
    set->columns[0] = ash__plain_column(sizeof(ash_entity));
    if (values) {
        set->columns[ASH__VALUE_COLUMN] = *values;
    }

    ash__storage_init(&set->storage, dirty, set->columns, values ? 2 : 1);
    set->storage.owner = ASH__SET_OWNER;
}

void ash__set_release(ash__set *set) {
    if (!set->storage.dirty) {
        return;
    }

    const ash_allocator *allocator = set->storage.dirty->allocator;
    for (uint32_t page = 0; page < set->slots.capacity; page++) {
        ash_release(allocator, set->slots.items[page], ASH__SET_PAGE, sizeof(uint32_t));
    }
    ash_list_release(allocator, &set->slots);
    ash__storage_release(&set->storage);
}

/* Slots come in pages, so a small set of entities with high indices stays small. */
static ASH__RARE bool add_slot_page(ash__set *set, uint32_t page) {
    const ash_allocator *allocator = set->storage.dirty->allocator;
    if (!ash_list_reserve(allocator, &set->slots, page + 1)) {
        return false;
    }

    set->slots.items[page] = ash_obtain(allocator, ASH__SET_PAGE, sizeof(uint32_t));
    return set->slots.items[page] != NULL;
}

/* Slot pages are never freed, so a restore finds one for every member that it brings back. */
bool ash__set_reserve(ash__set *set, size_t extra, const ash_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!ash__set_slot(set, entities[i]) &&
            !add_slot_page(set, ash__index_of(entities[i]) / ASH__SET_PAGE)) {
            return false;
        }
    }
    return ash__storage_reserve(&set->storage, set->storage.count + extra);
}

void ash__set_reindex(ash__set *set, ash__row_range rows) {
    for (uint32_t row = rows.first; row < rows.end; row++) {
        ash__set_point(set, ash__entities(&set->storage)[row], row);
    }
}

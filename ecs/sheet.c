/* sheet.c: a sheet's memory. One block holds all its columns and their stamps, so growing either
 * happens whole or not at all. */
#include "sheet.h"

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

void ash__sheet_init(ash__sheet *sheet, ash__book *book, ash__column *columns, uint32_t count) {
    *sheet = (ash__sheet){.columns = columns, .column_count = count, .book = book};
    ash__book_link(sheet);
}

static size_t block_align(const ash__sheet *sheet) {
    size_t align = ASH__CACHE_LINE;
    for (uint32_t i = 0; i < sheet->column_count; i++) {
        align = ASH_MAX(align, sheet->columns[i].align);
    }
    return align;
}

static void release_block(const ash__sheet *sheet, const ash__block *block) {
    ash__release_aligned(sheet->book->allocator, block->memory, block->size, block_align(sheet));
}

void ash__sheet_release(ash__sheet *sheet) {
    if (sheet->book) {
        ash__book_unlink(sheet);
        release_block(sheet, &sheet->live);
        release_block(sheet, &sheet->shadow);
        sheet->book = NULL;
    }
}

static void outgrow_block(const ash__sheet *sheet, const ash__block *block) {
    if (block->memory) {
        ash__outgrown *note = (ash__outgrown *)(void *)((char *)block->memory + block->size) - 1;
        *note = (ash__outgrown){sheet->book->outgrown, block->size, block_align(sheet)};
        sheet->book->outgrown = note;
    }
}

void ash__free_outgrown(ash__book *book) {
    while (book->outgrown) {
        const ash__outgrown note = *book->outgrown;
        char *memory = (char *)(book->outgrown + 1) - note.size;
        ash__release_aligned(book->allocator, memory, (size_t)note.size, (size_t)note.align);
        book->outgrown = note.next;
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

static bool obtain_block(const ash__sheet *sheet, uint32_t rows, uint64_t extra,
                         ash__block *block) {
    const size_t align = block_align(sheet);
    uint64_t size = extra;
    for (uint32_t i = 0; i < sheet->column_count; i++) {
        size += column_room(&sheet->columns[i], rows, align);
    }
    if (size > SIZE_MAX / 2) {
        return false;
    }

    void *memory = ash__obtain_aligned(sheet->book->allocator, (size_t)size, align);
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

static uint32_t chapters_for(uint32_t pages) {
    return (pages + ASH__CHAPTER_PAGES - 1) / ASH__CHAPTER_PAGES;
}

bool ash__sheet_grow(ash__sheet *sheet, size_t rows) {
    if (rows > MOST_ROWS) {
        return false;
    }

    const uint64_t doubled = ASH_MIN((uint64_t)sheet->live.rows * 2, MOST_ROWS);
    const uint32_t capacity = (uint32_t)ASH_MAX(ASH_MAX(rows, doubled), FEWEST_ROWS);
    const uint32_t old_pages = ash__pages_for(sheet->live.rows);
    const uint32_t pages = ash__pages_for(capacity);
    const uint64_t words = (uint64_t)sheet->column_count * (2 * pages + chapters_for(pages));

    ash__block block;
    if (!obtain_block(sheet, capacity, words * sizeof(uint64_t), &block)) {
        return false;
    }

    const size_t align = block_align(sheet);
    unsigned char *room = block.memory;
    uint64_t *word_room = (uint64_t *)(void *)(room + block.size) - words;

    for (uint32_t i = 0; i < sheet->column_count; i++) {
        ash__column *column = &sheet->columns[i];
        room = move_rows(column, &column->data, sheet->count, room,
                         (size_t)column_room(column, capacity, align));

        word_room = move_words(&column->page_stamps, old_pages, word_room, pages);
        word_room = move_words(&column->page_hashes, old_pages, word_room, pages);
        word_room = move_words(&column->chapter_stamps, chapters_for(old_pages), word_room,
                               chapters_for(pages));
    }

    outgrow_block(sheet, &sheet->live);
    sheet->live = block;
    return true;
}

bool ash__sheet_reserve_shadow(ash__sheet *sheet) {
    if (sheet->count <= sheet->shadow.rows) {
        return true;
    }

    ash__block block;
    if (!obtain_block(sheet, sheet->live.rows, 0, &block)) {
        return false;
    }

    const size_t align = block_align(sheet);
    unsigned char *room = block.memory;
    for (uint32_t i = 0; i < sheet->column_count; i++) {
        ash__column *column = &sheet->columns[i];
        room = move_rows(column, &column->shadow, sheet->shadow_count, room,
                         (size_t)column_room(column, block.rows, align));
    }

    release_block(sheet, &sheet->shadow);
    sheet->shadow = block;
    return true;
}

void ash__sheet_resize(ash__sheet *sheet, uint32_t count) {
    ash__stamp_rows(sheet, sheet->columns, ASH_MIN(count, sheet->count),
                    ASH_MAX(count, sheet->count));
    sheet->count = count;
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

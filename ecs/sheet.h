/* sheet.h: rows by columns, with a write stamp for each page of each column.
 *
 * All bulk state is kept in sheets: tables, sparse sets, buffers, the entity index, the groups.
 * So hashing, checkpoints and change queries are each written once, against this.
 *
 * Whoever writes a cell stamps its page. Adding, removing or moving a row stamps column 0 alone,
 * and that counts for every column. */
#ifndef ASH_SHEET_H
#define ASH_SHEET_H

#include "support.h"

enum { ASH__PAGE_ROWS = 256, ASH__CHAPTER_PAGES = 16, ASH__CACHE_LINE = 64 };

typedef struct ash__sheet ash__sheet;
typedef struct ash__type ash__type;

/* The sheets of one world, in the order that they were last written. A reader walks from `newest`
 * until it meets a stamp that it has seen, so what is at rest costs it nothing. */
typedef struct ash__book {
    uint64_t now;
    ash__sheet *newest;
    const ash_allocator *allocator;
    struct ash__outgrown *outgrown;
} ash__book;

typedef enum ash__content {
    ASH__PLAIN,   /* Bookkeeping with no padding. */
    ASH__BITS,    /* A bit a row, in whole pages. Bits past the last row are zero. */
    ASH__RECORDS, /* The entity index. */
    ASH__VALUES,  /* Values of `type`. */
    ASH__SPANS    /* Where each row's buffer of `type` lies. */
} ash__content;

typedef struct ash__column {
    unsigned char *data;
    uint32_t size; /* Of one row; 0 for bits. */
    ash__content content;
    ash__type *type;
    const ash_component *component; /* Set only in a column of plain values. */

    uint64_t *page_stamps;
    uint64_t whole_stamp; /* Counts for every page. */
    uint64_t newest_stamp;
    uint64_t *chapter_stamps; /* The newest of each run of pages, to skip it by. */

    uint32_t align;
    uint64_t *page_hashes;
    uint64_t hash; /* Their sum. */

    unsigned char *shadow; /* The rows at the last checkpoint. */

    /* Pages not stamped since `filled_at` still hold what `source` gave them. */
    const void *source;
    uint64_t filled_at;
} ash__column;

typedef struct ash__block {
    void *memory;
    size_t size;
    uint32_t rows;
} ash__block;

/* What must be worked out again after the sheet's rows are restored. */
typedef enum ash__owner { ASH__NO_OWNER, ASH__TABLE_OWNER, ASH__SET_OWNER } ash__owner;

struct ash__sheet {
    uint32_t count;
    uint32_t column_count;
    ash__column *columns;
    ash__book *book;
    ash__block live;

    uint64_t newest_stamp;
    ash__sheet *newer;
    ash__sheet *older;

    uint64_t key; /* Its identity in the hash. 0 keeps it out. */
    uint64_t hash;
    uint32_t hashed_count;

    bool local; /* Not state, so never checkpointed. */
    bool marked;
    ash__owner owner;
    uint32_t shadow_count;
    ash__block shadow;
};

/* A size of 0 gives a column of bits. */
ash__column ash__plain_column(uint32_t size);

/* `columns` and the sheet itself must stay where they are until it is released. */
void ash__sheet_init(ash__sheet *sheet, ash__book *book, ash__column *columns, uint32_t count);
void ash__sheet_release(ash__sheet *sheet);

bool ash__sheet_grow(ash__sheet *sheet, size_t rows);
bool ash__sheet_reserve_shadow(ash__sheet *sheet);

static inline bool ash__sheet_reserve(ash__sheet *sheet, size_t rows) {
    return !ASH__UNLIKELY(rows > sheet->live.rows) || ash__sheet_grow(sheet, rows);
}

/* A caller may pass a value that it read from the world, so the rows that a sheet outgrew stay
 * readable until the call that made it grow is done. */
void ash__free_outgrown(ash__book *book);

static inline void ash__finish_growing(ash__book *book) {
    if (ASH__UNLIKELY(book->outgrown)) {
        ash__free_outgrown(book);
    }
}

/* Sets the count, within what is reserved, and stamps the rows that came or went. */
void ash__sheet_resize(ash__sheet *sheet, uint32_t count);

static inline uint32_t ash__pages_for(uint32_t rows) {
    return (uint32_t)(((uint64_t)rows + ASH__PAGE_ROWS - 1) / ASH__PAGE_ROWS);
}

/* The bytes that the first `rows` rows take. */
static inline size_t ash__column_bytes(const ash__column *column, uint32_t rows) {
    return column->content == ASH__BITS ? (size_t)ash__pages_for(rows) * (ASH__PAGE_ROWS / 8)
                                        : (size_t)rows * column->size;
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

/* ---- stamp.c ---- */

/* Ends the current version and returns it: whatever is written next has a greater stamp. */
static inline uint64_t ash__close_version(ash__book *book) {
    return book->now++;
}

void ash__book_link(ash__sheet *sheet);
void ash__book_unlink(ash__sheet *sheet);

ASH__RARE void ash__stamp_page(ash__sheet *sheet, ash__column *column, uint32_t page);
void ash__stamp_rows(ash__sheet *sheet, ash__column *column, uint32_t first, uint32_t end);
void ash__stamp_whole(ash__sheet *sheet, ash__column *column);

/* For a caller that stamps often and has the book's version at hand. */
static ASH__HOT void ash__stamp_at(ash__sheet *sheet, ash__column *column, uint32_t row,
                                   uint64_t now) {
    if (ASH__UNLIKELY(column->page_stamps[row / ASH__PAGE_ROWS] != now)) {
        ash__stamp_page(sheet, column, row / ASH__PAGE_ROWS);
    }
}

static ASH__HOT void ash__stamp(ash__sheet *sheet, ash__column *column, uint32_t row) {
    ash__stamp_at(sheet, column, row, sheet->book->now);
}

static inline bool ash__column_changed(const ash__sheet *sheet, const ash__column *column,
                                       uint64_t since) {
    return column->newest_stamp > since || sheet->columns->newest_stamp > since;
}

static inline bool ash__page_changed(const ash__sheet *sheet, const ash__column *column,
                                     uint32_t page, uint64_t since) {
    const ash__column *rows = sheet->columns;
    return column->page_stamps[page] > since || rows->page_stamps[page] > since ||
           column->whole_stamp > since || rows->whole_stamp > since;
}

typedef struct ash__run {
    uint32_t first;
    uint32_t end;
} ash__run;

/* Walks the runs of rows, below `limit`, whose pages changed:
 *     for (ash__run run = {0, 0}; ash__next_changed(sheet, column, since, limit, &run);) */
bool ash__next_changed(const ash__sheet *sheet, const ash__column *column, uint64_t since,
                       uint32_t limit, ash__run *run);

#endif

/* stamp.c: write stamps, the one record of change. They only rise, and they are not state. */
#include "sheet.h"

void ash__book_unlink(ash__sheet *sheet) {
    if (sheet->older) {
        sheet->older->newer = sheet->newer;
    }
    if (sheet->newer) {
        sheet->newer->older = sheet->older;
    } else {
        sheet->book->newest = sheet->older;
    }
}

void ash__book_link(ash__sheet *sheet) {
    ash__book *book = sheet->book;
    sheet->newest_stamp = book->now;
    sheet->newer = NULL;
    sheet->older = book->newest;

    if (book->newest) {
        book->newest->newer = sheet;
    }
    book->newest = sheet;
}

static void stamp_column(ash__sheet *sheet, ash__column *column) {
    column->newest_stamp = sheet->book->now;
    if (sheet->newest_stamp != sheet->book->now) {
        ash__book_unlink(sheet);
        ash__book_link(sheet);
    }
}

void ash__stamp_page(ash__sheet *sheet, ash__column *column, uint32_t page) {
    column->page_stamps[page] = sheet->book->now;
    column->chapter_stamps[page / ASH__CHAPTER_PAGES] = sheet->book->now;
    stamp_column(sheet, column);
}

void ash__stamp_whole(ash__sheet *sheet, ash__column *column) {
    column->whole_stamp = sheet->book->now;
    stamp_column(sheet, column);
}

void ash__stamp_rows(ash__sheet *sheet, ash__column *column, uint32_t first, uint32_t end) {
    if (first >= end) {
        return;
    }

    const uint64_t now = sheet->book->now;
    for (uint32_t page = first / ASH__PAGE_ROWS; page < ash__pages_for(end); page++) {
        column->page_stamps[page] = now;
        column->chapter_stamps[page / ASH__CHAPTER_PAGES] = now;
    }
    stamp_column(sheet, column);
}

/* Returns the first page from `page` with a stamp of its own after `since`, or `pages`. */
static uint32_t next_stamped(const ash__column *column, const ash__column *rows, uint32_t page,
                             uint32_t pages, uint64_t since) {
    const uint32_t chapters = (pages + ASH__CHAPTER_PAGES - 1) / ASH__CHAPTER_PAGES;

    /* Rows seldom move, so their stamps are looked at only if some did. */
    const ash__column *other = rows->newest_stamp > since ? rows : column;

    for (uint32_t chapter = page / ASH__CHAPTER_PAGES; chapter < chapters; chapter++) {
        if (column->chapter_stamps[chapter] <= since && other->chapter_stamps[chapter] <= since) {
            continue;
        }

        const uint32_t end = ASH_MIN((chapter + 1) * ASH__CHAPTER_PAGES, pages);
        for (page = ASH_MAX(page, chapter * ASH__CHAPTER_PAGES); page < end; page++) {
            if (column->page_stamps[page] > since || other->page_stamps[page] > since) {
                return page;
            }
        }
    }
    return pages;
}

bool ash__next_changed(const ash__sheet *sheet, const ash__column *column, uint64_t since,
                       uint32_t limit, ash__run *run) {
    if (run->end >= limit || !ash__column_changed(sheet, column, since)) {
        return false;
    }
    if (column->whole_stamp > since || sheet->columns->whole_stamp > since) {
        *run = (ash__run){run->end, limit};
        return true;
    }

    const uint32_t pages = ash__pages_for(limit);
    const uint32_t first =
        next_stamped(column, sheet->columns, run->end / ASH__PAGE_ROWS, pages, since);
    if (first == pages) {
        return false;
    }

    uint32_t end = first + 1;
    while (end < pages && ash__page_changed(sheet, column, end, since)) {
        end++;
    }
    *run = (ash__run){first * ASH__PAGE_ROWS, end == pages ? limit : end * ASH__PAGE_ROWS};
    return true;
}

/* hash.c: the state hash. It is a sum over sheets, of sums over pages, so a changed page is taken
 * out and put back, and the order of sheets cannot matter. A sheet is known by names and indices
 * that are state, never by an id or an address, and an empty one adds nothing. */
#include "store.h"

static uint64_t hash_records(uint64_t seed, const uint64_t *records, uint32_t count) {
    uint64_t states[ASH__PAGE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        states[i] = ash__record_state(records[i]);
    }
    return ash__hash_bytes(seed, states, count * sizeof *states);
}

static uint64_t hash_buffers(uint64_t seed, const ash__type *type, const ash__span *spans,
                             uint32_t count) {
    uint64_t hash = seed;
    for (uint32_t i = 0; i < count; i++) {
        hash = ash__hash_values(ash__mix(hash + spans[i].count + 1), type,
                                ash__span_elements(type, &spans[i]), spans[i].count);
    }
    return hash;
}

static uint64_t hash_page(const ash__sheet *sheet, uint32_t number, uint32_t page) {
    const uint32_t first = page * ASH__PAGE_ROWS;
    if (first >= sheet->count) {
        return 0;
    }

    const ash__column *column = &sheet->columns[number];
    const uint32_t count = ASH_MIN(sheet->count - first, ASH__PAGE_ROWS);
    const void *rows = column->data + ash__column_bytes(column, first);
    const uint64_t seed = ash__mix((uint64_t)number << 32 | page);

    switch (column->content) {
    case ASH__RECORDS:
        return hash_records(seed, rows, count);
    case ASH__VALUES:
        return ash__hash_values(seed, column->type, rows, count);
    case ASH__SPANS:
        return hash_buffers(seed, column->type, rows, count);
    case ASH__PLAIN:
    case ASH__BITS:
        break;
    }
    return ash__hash_bytes(seed, rows, ash__column_bytes(column, count));
}

static uint64_t hash_sheet(ash__sheet *sheet, uint64_t since) {
    const uint32_t limit = ASH_MAX(sheet->count, sheet->hashed_count);
    uint64_t sum = 0;

    for (uint32_t number = 0; number < sheet->column_count; number++) {
        ash__column *column = &sheet->columns[number];

        for (ash__run run = {0, 0}; ash__next_changed(sheet, column, since, limit, &run);) {
            for (uint32_t page = run.first / ASH__PAGE_ROWS; page < ash__pages_for(run.end);
                 page++) {
                const uint64_t hash = hash_page(sheet, number, page);
                column->hash += hash - column->page_hashes[page];
                column->page_hashes[page] = hash;
            }
        }
        sum += column->hash;
    }

    sheet->hashed_count = sheet->count;
    return sheet->count ? ash__mix(ash__mix(sheet->key + sheet->count) + sum) : 0;
}

uint64_t ash__hash_state(ash__store *store) {
    const uint64_t since = store->hashed_at;

    for (ash__sheet *sheet = store->book.newest; sheet && sheet->newest_stamp > since;
         sheet = sheet->older) {
        if (sheet->key != 0) {
            const uint64_t hash = hash_sheet(sheet, since);
            store->hash += hash - sheet->hash;
            sheet->hash = hash;
        }
    }

    store->hashed_at = ash__close_version(&store->book);
    return ash__hash_bytes(store->hash, &store->globals, sizeof store->globals);
}

const ash__type *ash__find_stale_hash(const ash__store *store) {
    for (const ash__sheet *sheet = store->book.newest; sheet; sheet = sheet->older) {
        for (uint32_t number = 0; sheet->key != 0 && number < sheet->column_count; number++) {
            const ash__column *column = &sheet->columns[number];

            for (uint32_t page = 0; column->type && page < ash__pages_for(sheet->count); page++) {
                if (!ash__page_changed(sheet, column, page, store->hashed_at) &&
                    hash_page(sheet, number, page) != column->page_hashes[page]) {
                    return column->type;
                }
            }
        }
    }
    return NULL;
}

uint64_t ash_hash(ash_world *world) {
    return ash__require_main(world, "ash_hash") == ASH_OK ? ash__hash_state(world->store) : 0;
}

/* active.c: the active bit. Changing it moves no data. */
#include "store.h"

void ash__mark_untold(ash__store *store, ash__table *table, uint32_t first, uint32_t end) {
    if (table->untold.end == 0) {
        table->untold = (ash__run){first, end};
        table->next_untold = store->untold;
        store->untold = table;
    } else {
        table->untold.first = ASH_MIN(table->untold.first, first);
        table->untold.end = ASH_MAX(table->untold.end, end);
    }
}

void ash__bits_replaced(ash__store *store, ash__table *table) {
    const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    const uint64_t *told = ash__bits_of(table, ASH__TOLD_COLUMN);
    uint64_t differences = 0;

    table->inactive_count = 0;
    for (uint32_t word = 0; word < (table->sheet.count + 63) / 64; word++) {
        table->inactive_count += ash__count_bits(inactive[word]);
        differences |= inactive[word] ^ told[word];
    }

    if (differences) {
        ash__mark_untold(store, table, 0, table->sheet.count);
    }
    table->active_rows_valid = false;
    store->revealed_at = store->book.now;
}

/* The bits of one word that lie inside the run. */
static uint64_t run_mask(ash__run run, uint32_t word) {
    const uint64_t from = word == run.first / 64 ? UINT64_MAX << run.first % 64 : UINT64_MAX;
    const uint64_t past = word == run.end / 64 ? UINT64_MAX << run.end % 64 : 0;
    return from & ~past;
}

uint32_t ash__list_rows(const ash__table *table, ash__run run, bool inactive_too, uint32_t *rows) {
    const uint64_t *inactive = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    uint32_t count = 0;

    for (uint32_t word = run.first / 64; word * 64 < run.end; word++) {
        const uint64_t wanted = inactive_too ? UINT64_MAX : ~inactive[word];
        count += ash__list_bits(wanted & run_mask(run, word), word * 64, rows + count);
    }
    return count;
}

/* Sets some rows of one word. Listeners and the cached list are the caller's to see to. */
static ASH__HOT void write_word(ash__table *table, uint32_t word, uint64_t mask, bool active) {
    uint64_t *bits = &ash__bits_of(table, ASH__INACTIVE_COLUMN)[word];
    const uint64_t flipped = (active ? *bits : ~*bits) & mask;

    if (flipped) {
        const uint32_t count = ash__count_bits(flipped);
        *bits ^= flipped;
        table->inactive_count += active ? 0U - count : count;
        ash__stamp(&table->sheet, &table->columns[ASH__INACTIVE_COLUMN], word * 64);
    }
}

static ASH__HOT void note_written_rows(ash__store *store, ash__table *table, ash__run run,
                                       bool active) {
    if (run.first < table->untold.first || run.end > table->untold.end) {
        ash__mark_untold(store, table, run.first, run.end);
    }
    table->active_rows_valid = false;
    if (active) {
        store->revealed_at = store->book.now;
    }
}

/* Whether the bit cannot simply be written. A queued reset would undo it, so it is queued too. */
static ASH__HOT bool needs_the_queue(const ash_world *world) {
    return world->is_piece || world->reset_queued || (world->deferrals & ASH__PRESENTING);
}

static ASH__HOT void write_bit(ash__store *store, uint64_t record, bool active) {
    ash__table *table = ash__table_of(store, record);
    const uint32_t row = ash__record_row(record);
    uint64_t *bits = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    if (ash__bit(bits, row) != active) {
        return;
    }

    bits[row / 64] ^= UINT64_C(1) << row % 64;
    table->inactive_count += active ? 0U - 1 : 1;
    note_written_rows(store, table, (ash__run){row, row + 1}, active);
    ash__stamp(&table->sheet, &table->columns[ASH__INACTIVE_COLUMN], row);
}

static ASH__RARE ash_status set_active_later(ash_world *world, ash_entity entity, bool active) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (!needs_the_queue(world) && ash__record_table(record) != ASH__UNPLACED_TABLE) {
        return ash__require_placed(record);
    }

    const ash__command command = {.verb = ASH__SET_ACTIVE, .entity = entity, .number = active};
    ASH_TRY(ash__queue(world, command, NULL));
    if (!world->is_piece && ash__record_table(record) >= ASH__FIRST_TABLE) {
        write_bit(world->store, record, active);
    }
    return ASH_OK;
}

ash_status ash_set_active(ash_world *world, ash_entity entity, bool active) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (needs_the_queue(world) || ash__record_table(record) < ASH__FIRST_TABLE) {
        return set_active_later(world, entity, active);
    }

    write_bit(world->store, record, active);
    return ASH_OK;
}

bool ash_active(const ash_world *world, ash_entity entity) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (ash__record_table(record) < ASH__FIRST_TABLE) {
        return ash__record_table(record) != ASH__DEAD_TABLE;
    }

    const ash__table *table = ash__table_of(world->store, record);
    return !ash__bit(ash__bits_of(table, ASH__INACTIVE_COLUMN), ash__record_row(record));
}

static void write_listed_rows(ash__table *table, uint32_t origin, ash_rows rows, bool active) {
    uint32_t word = (origin + rows.list[0]) / 64;
    uint64_t mask = 0;

    for (uint32_t i = 0; i < rows.count; i++) {
        const uint32_t row = origin + rows.list[i];
        if (row / 64 != word) {
            write_word(table, word, mask, active);
            word = row / 64;
            mask = 0;
        }
        mask |= UINT64_C(1) << row % 64;
    }
    write_word(table, word, mask, active);
}

ash_status ash_set_rows_active(const ash_iter *it, bool active) {
    ash__store *store = it->world->store;
    ash__table *table = it->cursor.table;
    if (it->rows.count == 0) {
        return ASH_OK;
    }

    const ash__run run = ash__batch_run(it);
    if (!table || run.first >= run.end || run.end > table->sheet.count) {
        return ash__mistake(store, "ash_set_rows_active needs ascending rows of a table");
    }

    if (needs_the_queue(it->world)) {
        ASH_EACH(it, row) {
            ASH_TRY(ash_set_active(it->world, it->entities[row], active));
        }
        return ASH_OK;
    }

    if (it->rows.list) {
        write_listed_rows(table, it->cursor.first_row, it->rows, active);
    } else {
        for (uint32_t word = run.first / 64; word * 64 < run.end; word++) {
            write_word(table, word, run_mask(run, word), active);
        }
    }
    note_written_rows(store, table, run, active);
    return ASH_OK;
}

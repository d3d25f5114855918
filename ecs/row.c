/* row.c: adding, removing and moving a table's rows, with the entity index kept in step. */
#include "store.h"

static ASH__HOT bool has_set_bits(const ash__table *table) {
    return ASH__UNLIKELY((table->inactive_count | table->untold.end) != 0);
}

static bool take_bit(uint64_t *words, uint32_t row) {
    const bool was_set = ash__bit(words, row);
    words[row / 64] &= ~(UINT64_C(1) << row % 64);
    return was_set;
}

/* Moves both bits of a row onto a row that has none set, or drops them if `to` is NULL. */
static void move_bits(ash__store *store, ash__table *from, uint32_t from_row, ash__table *to,
                      uint32_t to_row) {
    const bool inactive = take_bit(ash__bits_of(from, ASH__INACTIVE_COLUMN), from_row);
    const bool told = take_bit(ash__bits_of(from, ASH__TOLD_COLUMN), from_row);
    from->inactive_count -= inactive;
    if (!to) {
        return;
    }

    ash__bits_of(to, ASH__INACTIVE_COLUMN)[to_row / 64] |= (uint64_t)inactive << to_row % 64;
    ash__bits_of(to, ASH__TOLD_COLUMN)[to_row / 64] |= (uint64_t)told << to_row % 64;
    to->inactive_count += inactive;
    if (inactive != told) {
        ash__mark_untold(store, to, to_row, to_row + 1);
    }
}

static ASH__HOT void count_in(ash__store *store, ash__table *table, uint32_t count) {
    const uint32_t first = table->sheet.count;
    if (ASH__UNLIKELY(first == 0)) {
        ash__table_unsettle(store, table);
    }
    table->active_rows_valid = false;
    store->moves++;

    if (count == 1) {
        table->sheet.count++;
        ash__stamp(&table->sheet, table->columns, first);
    } else {
        ash__sheet_resize(&table->sheet, first + count);
    }
}

void ash__rows_added(ash__store *store, ash__table *table, uint32_t count) {
    count_in(store, table, count);
}

/* All of a removal but the copying of components. */
static ASH__HOT void close_gap(ash__store *store, ash__table *table, uint32_t row) {
    const uint32_t last = --table->sheet.count;
    ash__stamp(&table->sheet, table->columns, last);
    table->active_rows_valid = false;
    store->moves++;

    if (row != last) {
        ash_entity *entities = ash__entities(&table->sheet);
        const ash_entity moved = entities[row] = entities[last];
        ash__stamp(&table->sheet, table->columns, row);
        ash__place(store, moved, table->id, row);

        if (has_set_bits(table)) {
            move_bits(store, table, last, table, row);
        }
    } else if (last == 0) {
        ash__table_unsettle(store, table);
    }
}

static ASH__HOT void move_sized_cell(unsigned char *data, uint32_t row, uint32_t last, void *target,
                                     uint32_t size) {
    if (target) {
        ash__copy_cell(target, data + (size_t)row * size, size);
    }
    if (row != last) {
        ash__copy_cell(data + (size_t)row * size, data + (size_t)last * size, size);
    }
}

/* Copies a cell to `target`, unless that is NULL, and fills its place from the last row. The
 * commonest sizes get code of their own, so that they are tested for once. */
static ASH__HOT void move_cell(const ash__column *column, uint32_t row, uint32_t last,
                               void *target) {
    if (column->size == 12) {
        move_sized_cell(column->data, row, last, target, 12);
    } else if (column->size == 4) {
        move_sized_cell(column->data, row, last, target, 4);
    } else {
        move_sized_cell(column->data, row, last, target, column->size);
    }
}

void ash__row_remove(ash__store *store, ash__table *table, uint32_t row) {
    const uint32_t last = table->sheet.count - 1;
    const ash__column *end = table->columns + table->sheet.column_count;

    for (const ash__column *column = table->columns + ASH__FIRST_COMPONENT_COLUMN; column < end;
         column++) {
        move_cell(column, row, last, NULL);
    }

    if (has_set_bits(table)) {
        move_bits(store, table, row, NULL, 0);
    }
    close_gap(store, table, row);
}

void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to) {
    const uint32_t new_row = to->sheet.count;
    const uint32_t last = from->sheet.count - 1;
    const ash_entity entity = ash__entities(&from->sheet)[row];
    const ash__column *end = from->columns + from->sheet.column_count;

    const ash__column *target = to->columns + ASH__FIRST_COMPONENT_COLUMN;
    const ash__column *targets_end = to->columns + to->sheet.column_count;
    const bool gains = to->sheet.column_count > from->sheet.column_count;

    /* Both are in name order, and `to` has one column more or any number fewer. */
    for (const ash__column *column = from->columns + ASH__FIRST_COMPONENT_COLUMN; column < end;
         column++) {
        if (gains && target->type != column->type) {
            target++;
        }

        const bool kept = target < targets_end && target->type == column->type;
        move_cell(column, row, last, kept ? ash__cell(target, new_row) : NULL);
        target += kept;
    }

    ash__entities(&to->sheet)[new_row] = entity;
    count_in(store, to, 1);
    ash__place(store, entity, to->id, new_row);

    if (has_set_bits(from)) {
        move_bits(store, from, row, to, new_row);
    }
    close_gap(store, from, row);
}

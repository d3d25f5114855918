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
static ASH__RARE void move_bits(ash__store *store, ash__table *from, uint32_t from_row,
                                ash__table *to, uint32_t to_row) {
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

void ash__rows_added(ash__store *store, ash__table *table, uint32_t count) {
    if (count > 0) {
        ash__row_added(store, table);
        ash__sheet_resize(&table->sheet, table->sheet.count + count - 1);
    }
}

/* All of a removal but the copying of components. */
static ASH__HOT void close_gap(ash__store *store, ash__table *table, uint32_t row) {
    const uint64_t now = store->book.now;
    const uint32_t last = --table->sheet.count;
    table->active_rows_valid = false;
    ash__stamp_at(&table->sheet, table->columns, last, now);

    if (row != last) {
        ash_entity *entities = ash__table_entities(table);
        const ash_entity moved = entities[row] = entities[last];
        ash__stamp_at(&table->sheet, table->columns, row, now);
        ash__place(store, moved, table->id, row);

        if (has_set_bits(table)) {
            move_bits(store, table, last, table, row);
        }
    } else if (last == 0) {
        ash__table_unsettle(store, table);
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
               table->columns + table->sheet.column_count, row, table->sheet.count - 1);

    if (has_set_bits(table)) {
        move_bits(store, table, row, NULL, 0);
    }
    close_gap(store, table, row);
    store->moves++;
}

void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to) {
    const uint32_t last = from->sheet.count - 1;
    const uint32_t new_row = to->sheet.count;
    const ash__column *target = to->columns + ASH__FIRST_COMPONENT_COLUMN;

    /* Both are in name order and end in a column with no type, and `to` has one column more or
     * any number fewer. */
    for (const ash__column *column = from->columns + ASH__FIRST_COMPONENT_COLUMN; column->type;
         column++) {
        if (ASH__UNLIKELY(target->type != column->type)) {
            if (to->sheet.column_count < from->sheet.column_count) {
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

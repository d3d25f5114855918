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
    store->moves++;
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

/* The rows of a move: from `row` to `new_row` of another table, and from `last` to `row`. */
typedef struct row_move {
    size_t row;
    size_t last;
    size_t new_row;
} row_move;

enum { LARGEST_INLINE_CELL = 16 };

static ASH__HOT void move_small_cell(unsigned char *from, const ash__column *to, row_move move,
                                     size_t size) {
    /* Through a copy, since `last` may be `row`. */
    unsigned char last[LARGEST_INLINE_CELL];
    memcpy(last, from + move.last * size, size);

    if (to) {
        memcpy(to->data + move.new_row * size, from + move.row * size, size);
    }
    memcpy(from + move.row * size, last, size);
}

static ASH__OUT_OF_LINE void move_any_cell(const ash__column *from, const ash__column *to,
                                           uint32_t row, uint32_t last, uint32_t new_row) {
    if (to) {
        ash__copy_cell(ash__cell(to, new_row), ash__cell(from, row), from->size);
    }
    if (row != last) {
        ash__copy_cell(ash__cell(from, row), ash__cell(from, last), from->size);
    }
}

/* With a null `to` the cell is dropped. The commonest sizes get code of their own. */
static ASH__HOT void move_cell(const ash__column *from, const ash__column *to, row_move move) {
    if (from->size == 12) {
        move_small_cell(from->data, to, move, 12);
    } else if (from->size == 4) {
        move_small_cell(from->data, to, move, 4);
    } else if (from->size == 16) {
        move_small_cell(from->data, to, move, 16);
    } else {
        move_any_cell(from, to, (uint32_t)move.row, (uint32_t)move.last, (uint32_t)move.new_row);
    }
}

static ASH__HOT void drop_cells(const ash__column *from, const ash__column *end, row_move move) {
    for (; from < end; from++) {
        move_cell(from, NULL, move);
    }
}

static ASH__HOT void move_cells(const ash__column *from, const ash__column *end,
                                const ash__column *to, row_move move) {
    for (; from < end; from++, to++) {
        move_cell(from, to, move);
    }
}

void ash__row_remove(ash__store *store, ash__table *table, uint32_t row) {
    drop_cells(table->columns + ASH__FIRST_COMPONENT_COLUMN,
               table->columns + table->sheet.column_count,
               (row_move){row, table->sheet.count - 1, 0});

    if (has_set_bits(table)) {
        move_bits(store, table, row, NULL, 0);
    }
    close_gap(store, table, row);
}

void ash__row_move(ash__store *store, ash__table *from, uint32_t row, ash__table *to,
                   uint32_t split) {
    const row_move move = {row, from->sheet.count - 1, to->sheet.count};
    const uint32_t first = ASH__FIRST_COMPONENT_COLUMN;
    const uint32_t from_count = from->sheet.column_count;
    const uint32_t to_count = to->sheet.column_count;
    split = split < first ? first : split;

    /* The columns after the split line up from the end. */
    const uint32_t after = ASH__MIN(from_count, to_count) - split;
    move_cells(from->columns + first, from->columns + split, to->columns + first, move);
    drop_cells(from->columns + split, from->columns + from_count - after, move);
    move_cells(from->columns + from_count - after, from->columns + from_count,
               to->columns + to_count - after, move);

    const ash_entity entity = ash__table_entities(from)[row];
    ash__table_entities(to)[move.new_row] = entity;
    ash__row_added(store, to);
    ash__place(store, entity, to->id, (uint32_t)move.new_row);

    if (has_set_bits(from)) {
        move_bits(store, from, row, to, (uint32_t)move.new_row);
    }
    close_gap(store, from, row);
}

/* column.c: handing out the columns of a batch, and stamping those that are written. */
#include "store.h"

enum { MOST_ROWS_STAMPED_SINGLY = 256 };

static ASH__HOT const ash__term *term_by_address(const ash__query *query,
                                                 const ash_component *component) {
    for (uint32_t i = 0; query && i < query->term_count; i++) {
        if (query->terms[i].component == component) {
            return &query->terms[i];
        }
    }
    return NULL;
}

static ASH__RARE const ash__term *term_by_name(const ash_iter *it, const ash_component *component) {
    const ash__query *query = it->cursor.query;
    for (uint32_t i = 0; query && i < query->term_count; i++) {
        if (strcmp(query->terms[i].component->name, component->name) == 0) {
            return &query->terms[i];
        }
    }

    ash__report_mistake(it->world->store, "%s is not a term of this query", component->name);
    return NULL;
}

/* Returns NULL for an optional term that the batch lacks, and after a mistake. */
static ASH__HOT ash__column *column_of_term(const ash_iter *it, const ash__term *term) {
    ash__table *table = it->cursor.table;
    const uint32_t number = table ? ash__column_number(table, term->type) : ASH__LACKS;
    if (number > ASH__HAS_TAG && !term->type->buffer) {
        return &table->columns[number];
    }

    if (term->component->flags & ASH__RESOURCE_FLAGS) {
        ash__report_mistake(it->world->store,
                            "%s is a resource, so it has no column: reach it through ASH_WORLD",
                            term->component->name);
    } else if (term->type->sparse || term->type->buffer || term->type->size == 0) {
        ash__report_mistake(
            it->world->store,
            "%s is sparse, a buffer or a tag, so it has no column: reach it through "
            "it->entities[row]",
            term->component->name);
    }
    return NULL;
}

static ASH__OUT_OF_LINE const void *read_by_term(const ash_iter *it,
                                                 const ash_component *component) {
    const ash__term *term = term_by_address(it->cursor.query, component);
    if (!term && !(term = term_by_name(it, component))) {
        return NULL;
    }
    if (it->cursor.values) {
        return it->cursor.values;
    }

    const ash__column *column = column_of_term(it, term);
    return column ? ash__cell(column, it->cursor.first_row) : NULL;
}

/* The short cut: returns NULL unless the column is where it is likely to be, and the query has a
 * term for it with these flags. */
static ASH__HOT ash__column *likely_column_of_term(const ash_iter *it,
                                                   const ash_component *component, uint64_t flags) {
    if (ASH__UNLIKELY(!it->cursor.table)) {
        return NULL;
    }

    ash__column *column = ash__likely_column(it->cursor.table, component);
    const ash__term *term = it->cursor.query->terms;
    while (term->component != component && term->component) {
        term++;
    }
    return column->component == component && term->component && (term->flags & flags) == flags
               ? column
               : NULL;
}

const void *ash_read_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = likely_column_of_term(it, component, 0);
    return ASH__UNLIKELY(!column) ? read_by_term(it, component)
                                  : ash__cell(column, it->cursor.first_row);
}

static ASH__OUT_OF_LINE void stamp_batch(const ash_iter *it, ash__column *column) {
    ash__sheet *sheet = &it->cursor.table->sheet;

    if (!it->rows.list && it->rows.count == sheet->count) {
        ash__stamp_whole(sheet, column);
    } else if (it->rows.list && it->rows.count <= MOST_ROWS_STAMPED_SINGLY) {
        for (uint32_t i = 0; i < it->rows.count; i++) {
            ash__stamp(sheet, column, it->cursor.first_row + it->rows.list[i]);
        }
    } else {
        const ash__run run = ash__batch_run(it);
        ash__stamp_rows(sheet, column, run.first, ASH_MIN(run.end, sheet->count));
    }
}

static ASH__OUT_OF_LINE void *write_by_term(const ash_iter *it, const ash_component *component) {
    const ash__term *term = term_by_address(it->cursor.query, component);
    if (!term && !(term = term_by_name(it, component))) {
        return NULL;
    }
    if (!(term->flags & ASH_TERM_WRITE)) {
        ash__report_mistake(it->world->store, "%s is written, but its term is not ASH_WRITE",
                            component->name);
        return NULL;
    }

    ash__column *column = column_of_term(it, term);
    if (!column || ash__require_author(it->world, component->name) != ASH_OK) {
        return NULL;
    }

    if (it->world->store->guessing && it->rows.count > 0) {
        ash__check_guess(it->world, it->entities[it->rows.list ? it->rows.list[0] : 0], component);
    }

    /* A piece's own rows were stamped before the threads began. */
    if (!it->world->is_piece) {
        stamp_batch(it, column);
    } else if (!ash__walks_a_piece(it)) {
        ash__report_mistake(it->world->store, "a parallel piece may write %s only in its own rows",
                            component->name);
        return NULL;
    }
    return ash__cell(column, it->cursor.first_row);
}

void *ash_write_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = likely_column_of_term(it, component, ASH_TERM_WRITE);
    const bool stamped = column && column->whole_stamp == it->world->store->book.now;
    return ASH__UNLIKELY(!stamped) ? write_by_term(it, component)
                                   : ash__cell(column, it->cursor.first_row);
}

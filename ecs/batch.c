/* batch.c: handing out the values of the batch that a loop has reached: columns, sparse values and
 * the parents' values. Whatever is handed out for writing is stamped first. */
#include "error.h"
#include "iterate.h"
#include "lookup.h"

/* ---- Columns ---- */

enum { MOST_ROWS_STAMPED_SINGLY = 256 };

/* Returns the query's last, empty term if it has none for that description. */
static ASH__HOT const ash__term *term_by_address(const ash__query *query,
                                                 const ash_component *component) {
    const ash__term *term = query->terms;
    while (term->component != component && term->component) {
        term++;
    }
    return term;
}

/* Finds a second description of the component too. Reports a mistake if there is no such term, or
 * if it lacks the `access`, which is 0 or ASH_TERM_WRITE. */
static const ash__term *find_term(const ash_iter *it, const ash_component *component,
                                  uint64_t access) {
    const ash__store *store = it->world->store;
    const ash__query *query = it->cursor.query;
    const ash__type *type = ash__type_of(store, component);

    for (uint32_t i = 0; query && i < query->term_count; i++) {
        if (query->terms[i].type != type) {
            continue;
        }
        if ((query->terms[i].flags & access) == access) {
            return &query->terms[i];
        }

        ash__report_mistake(store, "%s is written, but its term is not ASH_WRITE%s",
                            component->name,
                            query->terms[i].flags ? ": add ASH_TERM_WRITE to its flags" : "");
        return NULL;
    }

    ash__report_mistake(store, "%s is not a term of this query", component->name);
    return NULL;
}

/* Returns NULL for an optional term that the batch lacks, and after a mistake. */
static ash__column *column_of_term(const ash_iter *it, const ash__term *term) {
    if (term->type->in_column) {
        return it->cursor.table ? ash__column_in(term->type, it->cursor.table->id) : NULL;
    }

    const ash_component *component = term->component;
    const char *fault = "is sparse, so it has no column: use ash_read_sparse in a query, and "
                        "ash_get with it->entities[row] in a listener";
    if (component->flags & ASH__RESOURCE_FLAGS) {
        fault = "is a resource, so it has no column: reach it through ASH_WORLD";
    } else if (component->size == 0) {
        fault = "is a tag, so it has no column: use ash_has";
    } else if (component->flags & ASH_BUFFER) {
        fault = "is a buffer, so it has no column: use ash_buffer_get with it->entities[row]";
    }

    ash__report_mistake(it->world->store, "%s %s", component->name, fault);
    return NULL;
}

/* The short path: returns NULL unless the batch has the column, by a term with this access. */
static ASH__HOT ash__column *plain_column(const ash_iter *it, const ash_component *component,
                                          uint64_t access) {
    if (ASH__UNLIKELY(!it->cursor.table)) {
        return NULL;
    }

    const ash__term *term = term_by_address(it->cursor.query, component);
    return ASH__UNLIKELY(!term->component || !term->type->in_column ||
                         (term->flags & access) != access)
               ? NULL
               : ash__column_in(term->type, it->cursor.table->id);
}

static ASH__OUT_OF_LINE const void *read_in_general(const ash_iter *it,
                                                    const ash_component *component) {
    const ash__term *term = find_term(it, component, 0);
    if (!term || it->cursor.values) {
        return term ? it->cursor.values : NULL;
    }

    const ash__column *column = column_of_term(it, term);
    return column ? ash__cell(column, it->cursor.first_row) : NULL;
}

const void *ash_read_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = plain_column(it, component, 0);
    return ASH__UNLIKELY(!column) ? read_in_general(it, component)
                                  : ash__cell(column, it->cursor.first_row);
}

/* A long list of rows is stamped as one range, which may say too much but costs less. */
static ASH__OUT_OF_LINE void stamp_batch(const ash_iter *it, ash__column *column) {
    ash__storage *storage = &it->cursor.table->storage;

    if (!it->rows.list && it->rows.count == storage->count) {
        ash__stamp_whole(storage, column);
    } else if (it->rows.list && it->rows.count <= MOST_ROWS_STAMPED_SINGLY &&
               (it->rows.count == 0 || it->rows.list[it->rows.count - 1] >= ASH__PAGE_ROWS)) {
        for (uint32_t i = 0; i < it->rows.count; i++) {
            ash__stamp(storage, column, it->cursor.first_row + it->rows.list[i]);
        }
    } else {
        const ash__row_range run = ash__batch_run(it);
        ash__stamp_rows(storage, column, run.first, ASH_MIN(run.end, storage->count));
    }
}

static bool walks_a_piece(const ash_iter *it) {
    return (it->cursor.walk & ASH__WALK_KIND) == ASH__WALK_PIECE;
}

static ASH__OUT_OF_LINE void *write_in_general(const ash_iter *it, const ash_component *component) {
    const ash__term *term = find_term(it, component, ASH_TERM_WRITE);
    ash__column *column = term ? column_of_term(it, term) : NULL;
    if (!column || ash__require_author(it->world, component->name) != ASH_OK) {
        return NULL;
    }

    if (it->world->store->guesses.guessing && it->rows.count > 0) {
        ash__check_guess(it->world, it->entities[it->rows.list ? it->rows.list[0] : 0], component);
    }

    /* A piece's own rows were stamped before the threads began. */
    if (!it->world->is_piece) {
        stamp_batch(it, column);
    } else if (!walks_a_piece(it)) {
        ash__report_mistake(it->world->store, "a parallel piece may write %s only in its own rows",
                            component->name);
        return NULL;
    }
    return ash__cell(column, it->cursor.first_row);
}

/* Whether the batch needs no check, and lies within a page that is stamped already. */
static ASH__HOT bool page_is_stamped(const ash_iter *it, const ash__column *column) {
    if (it->rows.count == 0 || !ash__writes_freely(it->world)) {
        return false;
    }

    const uint32_t page = it->cursor.first_row / ASH__PAGE_ROWS;
    return (ash__batch_run(it).end - 1) / ASH__PAGE_ROWS == page &&
           column->page_stamps[page] == it->world->store->dirty.now;
}

/* A column that was stamped whole in this version has passed every check already. */
void *ash_write_id(const ash_iter *it, const ash_component *component) {
    const ash__column *column = plain_column(it, component, ASH_TERM_WRITE);
    if (ASH__UNLIKELY(!column) ||
        (ASH__UNLIKELY(column->whole_stamp != it->world->store->dirty.now) &&
         !page_is_stamped(it, column))) {
        return write_in_general(it, component);
    }
    return ash__cell(column, it->cursor.first_row);
}

/* ---- Values that lie outside the batch's table: a pointer for each row ---- */

static ASH__HOT uint32_t row_at(ash_rows rows, uint32_t i) {
    return rows.list ? rows.list[i] : i;
}

/* The caller's array is of pointers to its own type. */
static ASH__HOT void point(void *values, uint32_t row, const void *value) {
    memcpy((char *)values + row * sizeof value, &value, sizeof value);
}

static void point_nowhere(void *values) {
    for (uint32_t row = 0; row < ASH_BATCH_ROWS; row++) {
        point(values, row, NULL);
    }
}

/* Whether the batch is one of a query's pages. The caller may have narrowed its rows. */
static ASH__HOT bool is_a_page(const ash_iter *it) {
    return (it->cursor.walk & ASH__WALK_KIND) != ASH__WALK_DONE && it->cursor.query->by_page &&
           (it->rows.count == 0 || row_at(it->rows, it->rows.count - 1) < ASH_BATCH_ROWS);
}

/* Returns NULL after a mistake. */
static ASH__HOT ash__type *sparse_type(const ash_iter *it, const ash_component *component,
                                       uint64_t access) {
    const ash__term *term = find_term(it, component, access);
    if (!term) {
        return NULL;
    }

    const char *fault = NULL;
    if (term->type->in_column) {
        fault = "is not sparse: use ash_read or ash_write";
    } else if (!term->type->in_set || term->shared || (term->flags & ASH_TERM_NONE)) {
        fault = "is not a term for the sparse values of the batch's entities";
    } else if (!is_a_page(it)) {
        fault = "is handed out only for a batch of a query: use ash_get or ash_edit";
    }

    if (fault) {
        ash__report_mistake(it->world->store, "%s %s", component->name, fault);
    }
    return fault ? NULL : term->type;
}

/* A batch that has every member that the walk led to has their values side by side. */
static ASH__HOT void point_at_members(const ash_iter *it, ash__type *type, bool stamps,
                                      void *values) {
    const struct ash__cursor *cursor = &it->cursor;
    const ash_rows rows = it->rows;
    const uint32_t first = cursor->first_link;
    ash__set *set = &type->set;
    ash__column *column = &set->columns[ASH__VALUE_COLUMN];

    const bool side_by_side = type == cursor->query->driver &&
                              rows.count == cursor->position - first &&
                              cursor->turnover == ash__turnover(it->world->store, cursor->query);

    for (uint32_t i = 0; i < rows.count; i++) {
        const uint32_t row = row_at(rows, i);
        const uint32_t member = side_by_side ? first + i : ash__set_find(set, it->entities[row]);

        point(values, row, member == ASH__ABSENT ? NULL : ash__cell(column, member));
        if (stamps && member != ASH__ABSENT) {
            ash__stamp(&set->storage, column, member);
        }
    }
}

void ash_read_sparse_id(const ash_iter *it, const ash_component *component, void *values) {
    ash__type *type = sparse_type(it, component, 0);
    if (type) {
        point_at_members(it, type, false, values);
    } else {
        point_nowhere(values);
    }
}

/* What a rule guards, or this handle may not simply write, gets all the checks of ash_edit. */
void ash_write_sparse_id(const ash_iter *it, const ash_component *component, void *values) {
    ash__type *type = sparse_type(it, component, ASH_TERM_WRITE);

    if (!type || ash__require_main(it->world, "ash_write_sparse") != ASH_OK) {
        point_nowhere(values);
    } else if (!type->guarded && ash__writes_freely(it->world)) {
        point_at_members(it, type, true, values);
    } else {
        ASH_EACH(it, row) {
            point(values, (uint32_t)row, ash_edit_id(it->world, it->entities[row], component));
        }
    }
}

static ASH__HOT void point_at_parents(const ash__store *store, const ash__type *type, ash_rows rows,
                                      const uint32_t *parents, void *restrict values) {
    const uint64_t *records = ash__records(store);
    const void *value = NULL;

    /* Siblings are often neighbours, and then share one lookup. */
    for (uint32_t i = 0, parent = 0; i < rows.count; i++) {
        const uint32_t row = row_at(rows, i);
        if (parents[row] != parent) {
            parent = parents[row];
            const ash__column *column = ash__column_in(type, ash__record_table(records[parent]));
            value = column ? ash__cell(column, ash__record_row(records[parent])) : NULL;
        }
        point(values, row, value);
    }
}

/* Index 0 stands for no parent. It is ASH_WORLD's, whose table has no columns. */
void ash_read_parents_id(const ash_iter *it, const ash_component *component, void *values) {
    const ash__store *store = it->world->store;
    if ((it->cursor.walk & ASH__WALK_KIND) != ASH__WALK_LEVELS || !it->cursor.table ||
        !is_a_page(it)) {
        ash__report_mistake(store, "the parents' %s needs a batch in the order ASH_PARENTS_FIRST",
                            component->name);
        point_nowhere(values);
        return;
    }

    const uint32_t *parents = it->cursor.query->hierarchy.parents.items + it->cursor.first_link;
    const ash__type *type = ash__type_of(store, component);
    if (type && type->in_column) {
        point_at_parents(store, type, it->rows, parents, values);
        return;
    }

    ASH_EACH(it, row) {
        const ash_entity parent =
            ash__living_handle(ash__records(store)[parents[row]], parents[row]);
        point(values, (uint32_t)row,
              parents[row] ? ash_get_id(it->world, parent, component) : NULL);
    }
}

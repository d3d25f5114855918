/* group_bits.c: the active bits of a group, coded in the shortest of four forms.
 *
 *   changes   0:2 runs runs       the rows that changed and are inactive, then those now active
 *   state     1:2 count:N8 runs   the inactive rows
 *   raw       2:2 count:N8 bits   a bit a row, set where it is inactive
 *   wiped     3:2                 as many rows as before, and all inactive
 *   runs      run_count:N0 [gap_order:4 length_order:4 { gap:Ng length-1:Nl }]
 *
 * Bits past the last row are always zero. */
#include "net/common/group_bits.h"

typedef enum form { CHANGES = 0, STATE = 1, RAW = 2, WIPED = 3 } form;

enum { COUNT_ORDER = 8, ORDERS = 16, LENGTHS = 33, BATCH = 256 };

static uint32_t words_for(uint32_t count) {
    return (count + 63) / 64;
}

static uint64_t low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* ---- Memory ---- */

/* Each word of bits has a version of its own and one for each of its 64 rows. The first lets a
 * search for changes skip the whole word. */
static size_t block_size(uint32_t capacity) {
    return (size_t)capacity * (sizeof(uint64_t) + 65 * sizeof(uint32_t));
}

static uint32_t *word_versions(const ash__group_bits *rows) {
    return (uint32_t *)(void *)(rows->inactive + rows->capacity);
}

static uint32_t *row_versions(const ash__group_bits *rows) {
    return word_versions(rows) + rows->capacity;
}

/* Resets to `count` active rows. Old versions may stay, as they are all before the next `born`. */
static ash_status restart(const ash_allocator *allocator, ash__group_bits *rows, uint32_t count,
                          ash_error *err) {
    if (count > ASH__MAX_ROWS) {
        return ash_fail(err, ASH_LIMIT, "a group of %lu rows is past the %d that can travel",
                        (unsigned long)count, ASH__MAX_ROWS);
    }

    const uint32_t words = words_for(count);
    if (words > rows->capacity) {
        uint64_t *block = ash_obtain(allocator, block_size(words), 1);
        if (!block) {
            return ash_no_memory(err);
        }
        ash_release(allocator, rows->inactive, block_size(rows->capacity), 1);
        rows->inactive = block;
        rows->capacity = words;
    } else if (words > 0) {
        memset(rows->inactive, 0, words * sizeof(uint64_t));
    }

    rows->count = count;
    return ASH_OK;
}

/* ---- The world ---- */

/* Returns `count` bits, at most 64, from any row on. */
static uint64_t get_bits(const ash__group_bits *rows, uint32_t first, uint32_t count) {
    const uint32_t shift = first % 64;
    uint64_t bits = rows->inactive[first / 64] >> shift;
    if (shift + count > 64) {
        bits |= rows->inactive[first / 64 + 1] << (64 - shift);
    }
    return bits & low_bits(count);
}

/* Returns a mask of the 64 rows from `row` on that differ between a table and our bits. The
 * table's first row is our row `base`. */
static uint64_t differences(const ash__group_bits *rows, uint32_t base, const ash_iter *table,
                            uint32_t row) {
    const uint32_t count = ASH_MIN(table->rows.count - row, 64);
    return (table->inactive[row / 64] & low_bits(count)) ^ get_bits(rows, base + row, count);
}

/* The rows of the group that an entity stands for. */
typedef struct members {
    ash_query query;
    ash_group group;
    uint32_t count;
} members;

static members members_of(const ash__schema *schema, ash_entity entity) {
    members found = {0};
    found.group = ash__schema_group(schema, entity, &found.query);
    if (found.group.bits) {
        for (ash_iter it = ash_iterate_group(schema->world, found.query, found.group);
             ash_next(&it);) {
            found.count += it.rows.count;
        }
    }
    return found;
}

/* Only rows that flipped are visited, so a group at rest costs one comparison for 64 rows. */
static void capture_table(ash__group_bits *rows, uint32_t base, const ash_iter *table,
                          uint32_t version) {
    for (uint32_t row = 0; row < table->rows.count; row += 64) {
        for (uint64_t left = differences(rows, base, table, row); left; left &= left - 1) {
            const uint32_t flipped = base + row + ash__lowest_bit(left);
            rows->inactive[flipped / 64] ^= UINT64_C(1) << flipped % 64;
            row_versions(rows)[flipped] = version;
            word_versions(rows)[flipped / 64] = version;
            rows->version = version;
        }
    }
}

/* Rows are numbered across the group's tables, in table order, which is the same at both ends.
 * Another group or another count renumbers them, so the bits start afresh. */
ash_status ash__group_bits_capture(const ash__schema *schema, ash__group_bits *rows,
                                   ash_entity entity, uint32_t version, ash_error *err) {
    const members found = members_of(schema, entity);

    if (found.group.bits != rows->group.bits || found.count != rows->count) {
        ASH_TRY(restart(schema->allocator, rows, found.count, err));
        rows->group = found.group;
        rows->born = rows->version = version;
    }

    if (found.count > 0) {
        uint32_t base = 0;
        for (ash_iter it = ash_iterate_group(schema->world, found.query, found.group);
             ash_next(&it);) {
            capture_table(rows, base, &it, version);
            base += it.rows.count;
        }
    }
    return ASH_OK;
}

bool ash__group_bits_match(const ash__schema *schema, const ash__group_bits *rows,
                           ash_entity entity) {
    if (rows->count == 0) {
        return true;
    }

    const members found = members_of(schema, entity);
    if (found.count != rows->count) {
        return false;
    }

    uint32_t base = 0;
    uint64_t different = 0;
    for (ash_iter it = ash_iterate_group(schema->world, found.query, found.group); ash_next(&it);) {
        for (uint32_t row = 0; row < it.rows.count; row += 64) {
            different |= differences(rows, base, &it, row);
        }
        base += it.rows.count;
    }
    return different == 0;
}

/* Gives the table's rows that differ from ours and should be `active` that state, in batches. */
static ash_status apply_table(const ash__group_bits *rows, uint32_t base, const ash_iter *table,
                              bool active) {
    uint32_t list[BATCH];
    ash_iter batch = *table;
    batch.rows = (ash_rows){list, 0};

    for (uint32_t row = 0; row < table->rows.count; row += 64) {
        const uint64_t inactive = table->inactive[row / 64];
        const uint64_t left = differences(rows, base, table, row) & (active ? inactive : ~inactive);
        batch.rows.count += ash__list_bits(left, row, list + batch.rows.count);

        if (batch.rows.count > BATCH - 64) {
            ASH_TRY(ash_set_rows_active(&batch, active));
            batch.rows.count = 0;
        }
    }
    return batch.rows.count > 0 ? ash_set_rows_active(&batch, active) : ASH_OK;
}

/* Rows are matched by their number alone, so a group of another size means that the two ends built
 * different things. That is refused, since any guess would switch off the wrong rows. */
ash_status ash__group_bits_apply(const ash__schema *schema, const ash__group_bits *rows,
                                 ash_entity entity, ash_error *err) {
    if (rows->count == 0) {
        return ASH_OK;
    }

    const members found = members_of(schema, entity);
    if (found.count != rows->count) {
        return ash_fail(err, ASH_BAD_DATA, "a group has %lu rows on the server, and %lu here",
                        (unsigned long)rows->count, (unsigned long)found.count);
    }

    uint32_t base = 0;
    for (ash_iter it = ash_iterate_group(schema->world, found.query, found.group); ash_next(&it);) {
        if (apply_table(rows, base, &it, false) != ASH_OK ||
            apply_table(rows, base, &it, true) != ASH_OK) {
            return ash_no_memory(err);
        }
        base += it.rows.count;
    }
    return ASH_OK;
}

/* ---- Writing ---- */

/* Walks the runs of a set of rows: those in one state, and newer than `since` unless that is 0. */
typedef struct run_walk {
    const ash__group_bits *rows;
    uint32_t since;
    bool active;

    uint32_t next_word;
    uint64_t bits; /* What is left of the word before that. */
    uint32_t end;  /* Of the last run. */
    uint32_t gap;
    uint32_t length;
} run_walk;

/* Returns the rows of one word that are in the set. A row past the last has no newer version, so it
 * never counts as having become active. */
static uint64_t word_of_set(const run_walk *walk, uint32_t word) {
    const ash__group_bits *rows = walk->rows;
    const uint64_t bits = walk->active ? ~rows->inactive[word] : rows->inactive[word];
    if (walk->since == 0) {
        return bits;
    }
    if (word_versions(rows)[word] <= walk->since) {
        return 0;
    }

    uint64_t newer = 0;
    for (uint32_t bit = 0; bit < 64; bit++) {
        newer |= (uint64_t)(row_versions(rows)[word * 64 + bit] > walk->since) << bit;
    }
    return bits & newer;
}

static bool load_word(run_walk *walk) {
    if (walk->next_word == words_for(walk->rows->count)) {
        return false;
    }
    walk->bits = word_of_set(walk, walk->next_word++);
    return true;
}

/* Finds the next run of set bits, which may span words. */
static bool next_run(run_walk *walk) {
    while (walk->bits == 0) {
        if (!load_word(walk)) {
            return false;
        }
    }
    const uint32_t start = (walk->next_word - 1) * 64 + ash__lowest_bit(walk->bits);
    walk->gap = start - walk->end;

    do {
        /* Adding the lowest bit carries through its run, to the first bit after it. */
        const uint64_t carried = walk->bits + (walk->bits & (0 - walk->bits));
        walk->end = (walk->next_word - 1) * 64 + (carried ? ash__lowest_bit(carried) : 64);
        walk->bits &= carried;
    } while (walk->end % 64 == 0 && load_word(walk) && walk->bits & 1);

    walk->length = walk->end - start;
    return true;
}

typedef struct run_plan {
    run_walk walk;
    uint32_t count;
    uint32_t gap_order;
    uint32_t length_order;
    uint64_t bits;
} run_plan;

/* Returns what ash_put_number spends on a value of that bit length. */
static uint32_t number_bits(uint32_t length, uint32_t order) {
    return length <= order ? order + 1 : 2 * length - order;
}

/* Given how many numbers there are of each bit length, picks the order and adds up their bits. */
static uint32_t best_order(const uint32_t tally[LENGTHS], uint64_t *bits) {
    uint64_t costs[ORDERS] = {0};
    for (uint32_t length = 0; length < LENGTHS; length++) {
        for (uint32_t order = 0; tally[length] > 0 && order < ORDERS; order++) {
            costs[order] += (uint64_t)tally[length] * number_bits(length, order);
        }
    }

    uint32_t best = 0;
    for (uint32_t order = 1; order < ORDERS; order++) {
        best = costs[order] < costs[best] ? order : best;
    }
    *bits += costs[best];
    return best;
}

/* Works out the cost of coding a set as runs. It stops early once that must exceed `limit` bits. */
static run_plan plan_runs(const ash__group_bits *rows, uint32_t since, bool active,
                          uint64_t limit) {
    run_plan plan = {.walk = {.rows = rows, .since = since, .active = active}};
    uint32_t gaps[LENGTHS] = {0};
    uint32_t lengths[LENGTHS] = {0};

    for (run_walk walk = plan.walk; plan.count <= limit / 2 && next_run(&walk); plan.count++) {
        gaps[ash__bit_length(walk.gap)]++;
        lengths[ash__bit_length(walk.length - 1)]++;
    }

    plan.bits = number_bits(ash__bit_length(plan.count), 0) + (plan.count > 0 ? 8 : 0);
    plan.gap_order = best_order(gaps, &plan.bits);
    plan.length_order = best_order(lengths, &plan.bits);
    return plan;
}

static void put_runs(ash_bit_writer *writer, const run_plan *plan) {
    ash_put_number(writer, plan->count, 0);
    if (plan->count == 0) {
        return;
    }

    ash_put_bits(writer, plan->gap_order, 4);
    ash_put_bits(writer, plan->length_order, 4);
    for (run_walk walk = plan->walk; next_run(&walk);) {
        ash_put_number(writer, walk.gap, plan->gap_order);
        ash_put_number(writer, walk.length - 1, plan->length_order);
    }
}

static bool is_wiped(const ash__group_bits *rows) {
    for (uint32_t row = 0; row < rows->count; row += 64) {
        if (rows->inactive[row / 64] != low_bits(rows->count - row)) {
            return false;
        }
    }
    return true;
}

/* The changes form and the wiped form omit the count, so they need a client that has it. */
void ash__group_bits_put(ash_bit_writer *writer, const ash__group_bits *rows, uint32_t since) {
    const bool count_is_known = since > 0 && since >= rows->born;
    if (count_is_known && is_wiped(rows)) {
        ash_put_bits(writer, WIPED, 2);
        return;
    }

    run_plan lost = {0};
    run_plan regained = {0};
    uint64_t change_bits = UINT64_MAX;
    if (count_is_known) {
        lost = plan_runs(rows, since, false, rows->count);
        regained = plan_runs(rows, since, true, rows->count);
        change_bits = lost.bits + regained.bits;
    }

    const run_plan state = plan_runs(rows, 0, false, ASH_MIN(change_bits, rows->count));

    if (change_bits <= ASH_MIN(state.bits, rows->count)) {
        ash_put_bits(writer, CHANGES, 2);
        put_runs(writer, &lost);
        put_runs(writer, &regained);
        return;
    }

    ash_put_bits(writer, state.bits <= rows->count ? STATE : RAW, 2);
    ash_put_number(writer, rows->count, COUNT_ORDER);
    if (state.bits <= rows->count) {
        put_runs(writer, &state);
        return;
    }
    for (uint32_t row = 0; row < rows->count; row += 64) {
        ash_put_bits(writer, rows->inactive[row / 64], ASH_MIN(rows->count - row, 64));
    }
}

/* ---- Reading ---- */

static void fill(ash__group_bits *rows, uint32_t row, uint32_t end, bool active) {
    while (row < end) {
        const uint32_t count = ASH_MIN(end - row, 64 - row % 64);
        const uint64_t mask = low_bits(count) << row % 64;
        uint64_t *word = &rows->inactive[row / 64];

        *word = active ? *word & ~mask : *word | mask;
        row += count;
    }
}

/* Each number is bounded by the rows that are left, so no run can pass the end. */
static void take_runs(ash_bit_reader *reader, ash__group_bits *rows, bool active) {
    uint32_t left = ash__take_below(reader, 0, (uint64_t)rows->count + 1);
    if (left == 0) {
        return;
    }

    const uint32_t gap_order = (uint32_t)ash_take_bits(reader, 4);
    const uint32_t length_order = (uint32_t)ash_take_bits(reader, 4);
    for (uint32_t end = 0; left > 0; left--) {
        const uint32_t start = end + ash__take_below(reader, gap_order, rows->count - end);
        end = start + ash__take_below(reader, length_order, rows->count - start) + 1;
        if (reader->failed) {
            return;
        }
        fill(rows, start, end, active);
    }
}

ash_status ash__group_bits_take(ash_bit_reader *reader, const ash_allocator *allocator,
                                ash__group_bits *rows, ash_error *err) {
    const uint64_t chosen = ash_take_bits(reader, 2);
    if (chosen == CHANGES) {
        take_runs(reader, rows, false);
        take_runs(reader, rows, true);
        return ASH_OK;
    }
    if (chosen == WIPED) {
        fill(rows, 0, rows->count, false);
        return ASH_OK;
    }

    ASH_TRY(restart(allocator, rows, ash__take_below(reader, COUNT_ORDER, ASH__MAX_ROWS + 1), err));
    if (chosen == STATE) {
        take_runs(reader, rows, false);
        return ASH_OK;
    }

    for (uint32_t row = 0; row < rows->count; row += 64) {
        rows->inactive[row / 64] = ash_take_bits(reader, ASH_MIN(rows->count - row, 64));
    }
    return ASH_OK;
}

/* picture.c: what a restore or a load owes to presentation listeners.
 *
 * What listeners have been told is state, so a restore rewrites it, but nothing rewrites the
 * picture that a renderer built from it. So each fact that was told is noted before the restore as
 * having gone, and after it as having come. Equal notes cancel, and the rest are debts:
 *
 *     what presentation knows + the debts = what the state says that listeners know
 *
 * Only the pages that the restore rewrites are read. */
#include "store.h"

/* One walk over what was told. With a weight of 0, it counts the most that another could note. */
typedef struct survey {
    ash__store *store;
    uint64_t since;
    int32_t weight;
    size_t most_debts;
    size_t most_bytes;
    bool failed;
} survey;

static bool is_heard(const ash__store *store, ash_change first, ash_change last) {
    return (store->picture.heard & ((2U << last) - (1U << first))) != 0;
}

static void note(survey *walk, uint32_t topic, uint64_t subject, int32_t weight) {
    ash__picture *picture = &walk->store->picture;
    const ash__debt debt = {subject, picture->values.size, topic, weight};
    walk->failed |= !ash__list_push(ash__allocator(walk->store), &picture->debts, debt);
}

static void note_component(survey *walk, const ash__type *type, ash_entity entity, ash__spot spot,
                           int32_t weight) {
    note(walk, type->id, entity.bits, weight);
    if (weight < 0 && type->size > 0 && !type->buffer) {
        ash__put(&walk->store->picture.values,
                 spot.column ? ash__cell(spot.column, spot.row) : type->initial, type->size);
    }
}

/* Steps through a column's changed rows. When counting, it counts them and gives none. */
static bool next_rows(survey *walk, const ash__sheet *sheet, uint32_t number, ash__run *run) {
    const ash__column *column = &sheet->columns[number];
    if (walk->weight != 0) {
        return ash__next_changed(sheet, column, walk->since, sheet->count, run);
    }

    while (ash__next_changed(sheet, column, walk->since, sheet->live.rows, run)) {
        walk->most_debts += run->end - run->first;
    }
    return false;
}

static void note_members(survey *walk, const ash__type *type, ash__sheet *sheet, uint32_t number,
                         int32_t weight) {
    ash__column *values = type->size > 0 ? &sheet->columns[number] : NULL;

    for (ash__run run = {0, 0}; next_rows(walk, sheet, 0, &run);) {
        for (uint32_t row = run.first; row < run.end; row++) {
            note_component(walk, type, ash__entities(sheet)[row], (ash__spot){sheet, values, row},
                           weight);
        }
    }
}

/* Listeners still believe in what was removed, and know nothing yet of what was added. */
static void note_journal(survey *walk, ash__type *type) {
    const ash__sheet *added = &type->journal->added.sheet;
    note_members(walk, type, &type->journal->removed, ASH__VALUE_COLUMN, walk->weight);

    const size_t counted = walk->most_debts;
    for (ash__run run = {0, 0}; next_rows(walk, added, 0, &run);) {
        for (uint32_t row = run.first; row < run.end; row++) {
            const ash_entity entity = ash__entities(added)[row];
            note_component(walk, type, entity, ash__locate(walk->store, entity, type),
                           -walk->weight);
        }
    }
    walk->most_bytes += (walk->most_debts - counted) * type->size;
}

static void note_inactive_rows(survey *walk, const ash__table *table) {
    const uint64_t *told = ash__bits_of(table, ASH__TOLD_COLUMN);

    for (ash__run run = {0, 0}; next_rows(walk, &table->sheet, ASH__TOLD_COLUMN, &run);) {
        for (uint32_t word = run.first / 64; word * 64 < run.end; word++) {
            for (uint64_t bits = told[word]; bits; bits &= bits - 1) {
                const ash_entity entity =
                    ash__table_entities(table)[word * 64 + ash__lowest_bit(bits)];
                note(walk, ASH__INACTIVITY, entity.bits, walk->weight);
            }
        }
    }
}

static void note_table(survey *walk, ash__table *table) {
    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        const ash__type *type = table->archetype->types[i];
        if (type->journal && type->journal->pictured) {
            note_members(walk, type, &table->sheet, table->column_of[type->id], walk->weight);
        }
    }
    if (is_heard(walk->store, ASH_ON_DEACTIVATE, ASH_ON_ACTIVATE)) {
        note_inactive_rows(walk, table);
    }
}

static void note_groups(survey *walk) {
    const ash__store *store = walk->store;

    for (ash__run run = {0, 0}; next_rows(walk, &store->groups, 0, &run);) {
        for (uint32_t index = run.first; index < run.end; index++) {
            const ash__group_row *row = &ash__group_rows(store)[index];
            if (row->told_parked) {
                note(walk, ASH__PARKING, ash__group_at(store, index).bits, walk->weight);
            }

            /* A reset marks its rows as told ahead of its notice, so the notice must not be lost.
             */
            if (row->reset_untold && walk->weight < 0) {
                note(walk, ASH__RESETTING, ash__group_at(store, index).bits, walk->weight);
            }
        }
    }
}

static void note_all(survey *walk) {
    const ash__store *store = walk->store;

    for (ash__sheet *sheet = store->book.newest; sheet && sheet->newest_stamp > walk->since;
         sheet = sheet->older) {
        if (sheet->owner == ASH__TABLE_OWNER) {
            note_table(walk, (ash__table *)(void *)sheet);
        }
    }

    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__type *type = store->journaled_types.items[i];
        if (type->journal->pictured && type->sparse) {
            note_members(walk, type, &type->set.sheet, ASH__VALUE_COLUMN, walk->weight);
        }
        if (type->journal->pictured) {
            note_journal(walk, type);
        }
    }

    if (is_heard(store, ASH_ON_PARK, ASH_ON_RESET)) {
        note_groups(walk);
    }
}

/* Notes what was told, with room to spare for `next`. If that fails, it notes nothing. */
static bool note_with_room(ash__store *store, uint64_t since, int32_t weight, const survey *next) {
    ash__picture *picture = &store->picture;
    const uint32_t count = picture->debts.count;
    const size_t size = picture->values.size;

    survey walk = {.store = store, .since = since, .weight = weight};
    note_all(&walk);

    const size_t filled = picture->values.size;
    if (next) {
        ash__put_space(&picture->values, next->most_bytes);
        walk.failed |= !ash__list_reserve(ash__allocator(store), &picture->debts,
                                          picture->debts.count + next->most_debts);
    }

    const bool noted = !walk.failed && !picture->values.failed;
    picture->debts.count = noted ? picture->debts.count : count;
    picture->values.size = noted ? filled : size;
    picture->values.failed = false;
    return noted;
}

/* ---- Cancelling ---- */

static int compare_subjects(const ash__debt *a, const ash__debt *b) {
    if (a->topic != b->topic) {
        return a->topic < b->topic ? -1 : 1;
    }
    return (a->subject > b->subject) - (a->subject < b->subject);
}

/* Of those about one subject, the first is the earliest that went: it has the value last seen. */
static int compare_debts(const void *first, const void *second) {
    const ash__debt *a = first;
    const ash__debt *b = second;
    const int order = compare_subjects(a, b);

    if (order != 0 || (a->weight < 0) != (b->weight < 0)) {
        return order != 0 ? order : a->weight - b->weight;
    }
    return (a->value > b->value) - (a->value < b->value);
}

/* Adds up the debts from `first` on, and keeps those that come to something no more than `most`. */
static void cancel_debts(ash__picture *picture, uint32_t first, int32_t most) {
    ash__debt *debts = picture->debts.items;
    uint32_t kept = first;
    if (first == picture->debts.count) {
        return;
    }

    ash__sort(debts + first, picture->debts.count - first, sizeof *debts, compare_debts);
    for (uint32_t i = first; i < picture->debts.count;) {
        ash__debt sum = debts[i++];
        while (i < picture->debts.count && compare_subjects(&sum, &debts[i]) == 0) {
            sum.weight += debts[i++].weight;
        }

        if (sum.weight != 0 && sum.weight <= most) {
            debts[kept++] = sum;
        }
    }
    picture->debts.count = kept;
}

uint32_t ash__debt_rank(const ash__picture *picture, uint32_t topic, uint64_t subject) {
    const ash__debt wanted = {.subject = subject, .topic = topic};
    uint32_t low = 0;
    uint32_t high = picture->debts.count;

    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (compare_subjects(&picture->debts.items[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* ---- Restores and loads ---- */

/* After a load, everything is owed already. */
static bool follows_changes(const ash__picture *picture) {
    return picture->heard && !picture->replaced;
}

bool ash__picture_before_restore(ash__store *store, uint64_t since) {
    if (!follows_changes(&store->picture)) {
        return true;
    }

    survey after = {.store = store, .since = since};
    note_all(&after);
    return note_with_room(store, since, -1, &after);
}

void ash__picture_after_restore(ash__store *store, uint64_t since) {
    ash__picture *picture = &store->picture;

    if (follows_changes(picture)) {
        (void)note_with_room(store, since, 1, NULL);
        cancel_debts(picture, 0, INT32_MAX);
        picture->due = true;
    }
}

bool ash__picture_before_load(ash__store *store) {
    ash__picture *picture = &store->picture;
    if (!follows_changes(picture)) {
        return true;
    }
    if (!note_with_room(store, 0, -1, NULL)) {
        return false;
    }

    cancel_debts(picture, 0, -1);
    picture->due = picture->replaced = true;
    return true;
}

bool ash__picture_after_load(ash__store *store) {
    ash__picture *picture = &store->picture;
    const uint32_t went = picture->debts.count;
    if (!picture->replaced) {
        return true;
    }
    if (!note_with_room(store, 0, 1, NULL)) {
        return false;
    }

    /* A load released every host object, so what went and what came do not cancel. */
    cancel_debts(picture, went, INT32_MAX);
    ash__sort(picture->debts.items, picture->debts.count, sizeof(ash__debt), compare_debts);
    picture->replaced = false;
    return true;
}

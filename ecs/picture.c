/* picture.c: what a restore or a load owes to presentation listeners.
 *
 * What listeners have been told is state, so a restore rewrites it, but nothing rewrites the
 * picture that a renderer built from it. So where a row differs from the shadow that will replace
 * it, what the row told is noted as gone and what the shadow tells as come. The notes of an entity
 * that only moved cancel, and the rest are debts:
 *
 *     what presentation knows + the debts = what the state says that listeners know */
#include "store.h"

/* One walk over what was told, in the pages stamped after `since`. */
typedef struct survey {
    ash__store *store;
    uint64_t since;
    int32_t weight;  /* Of a live row. With 0, the walk only counts the most that it could note. */
    bool to_shadows; /* Their rows count the other way. */
    size_t most_debts;
    size_t most_bytes;
    bool failed;
} survey;

static bool is_heard(const ash__store *store, ash_change first, ash_change last) {
    return (store->picture.heard & ((2U << last) - (1U << first))) != 0;
}

static uint32_t shadow_rows(const survey *walk, const ash__sheet *sheet) {
    return walk->to_shadows ? sheet->shadow_count : 0;
}

/* These two return null past the last row. */
static ash_entity live_entity(const ash__sheet *sheet, uint32_t row) {
    return row < sheet->count ? ash__entities(sheet)[row] : ASH_NO_ENTITY;
}

static ash_entity shadow_entity(const survey *walk, const ash__sheet *sheet, uint32_t row) {
    const ash_entity *entities = (const void *)sheet->columns->shadow;
    return row < shadow_rows(walk, sheet) ? entities[row] : ASH_NO_ENTITY;
}

/* Steps through a column's changed rows. When counting, it counts them and gives none. */
static bool next_rows(survey *walk, const ash__sheet *sheet, uint32_t number, size_t value_size,
                      ash__run *run) {
    const ash__column *column = &sheet->columns[number];
    if (walk->weight != 0) {
        const uint32_t limit = ASH_MAX(sheet->count, shadow_rows(walk, sheet));
        return ash__next_changed(sheet, column, walk->since, limit, run);
    }

    while (ash__next_changed(sheet, column, walk->since, sheet->live.rows, run)) {
        walk->most_debts += 2 * (size_t)(run->end - run->first);
        walk->most_bytes += value_size * (run->end - run->first);
    }
    return false;
}

static void note(survey *walk, uint32_t topic, uint64_t subject, int32_t weight) {
    ash__picture *picture = &walk->store->picture;
    const ash__debt debt = {subject, picture->values.size, topic, weight};
    walk->failed |= subject && !ash_list_push(ash__allocator(walk->store), &picture->debts, debt);
}

static void note_pair(survey *walk, uint32_t topic, uint64_t live, uint64_t shadow) {
    if (live != shadow) {
        note(walk, topic, live, walk->weight);
        note(walk, topic, shadow, -walk->weight);
    }
}

/* What goes takes its value along: `kept`, or else the one that the entity has. */
static void note_component(survey *walk, ash__type *type, ash_entity entity, const void *kept,
                           int32_t weight) {
    note(walk, type->id, entity.bits, weight);
    if (!entity.bits || weight > 0 || type->size == 0 || type->buffer) {
        return;
    }

    const void *value = kept ? kept : ash_get_id(&walk->store->main, entity, type->component);
    ash__put(&walk->store->picture.values, value ? value : type->initial, type->size);
}

/* `sign` is 1 for entities that listeners believe to have the component, and -1 for exceptions. */
static void note_members(survey *walk, ash__type *type, const ash__sheet *sheet, int32_t sign) {
    const bool has_own_values = sheet == &type->journal->removed;

    for (ash__run run = {0, 0}; next_rows(walk, sheet, 0, type->size, &run);) {
        for (uint32_t row = run.first; row < run.end; row++) {
            const ash_entity live = live_entity(sheet, row);
            const ash_entity shadow = shadow_entity(walk, sheet, row);
            if (live.bits == shadow.bits) {
                continue;
            }

            const void *kept =
                has_own_values ? ash__cell(&sheet->columns[ASH__VALUE_COLUMN], row) : NULL;
            note_component(walk, type, live, kept, sign * walk->weight);
            note_component(walk, type, shadow, NULL, -sign * walk->weight);
        }
    }
}

static void note_inactive_rows(survey *walk, const ash__sheet *sheet) {
    const ash__column *told = &sheet->columns[ASH__TOLD_COLUMN];
    const uint64_t *live_words = (const void *)told->data;
    const uint64_t *shadow_words = (const void *)told->shadow;

    for (ash__run run = {0, 0}; next_rows(walk, sheet, ASH__TOLD_COLUMN, 0, &run);) {
        for (uint32_t first = run.first; first < run.end; first += 64) {
            const uint64_t live = live_words[first / 64];
            const uint64_t shadow = first < shadow_rows(walk, sheet) ? shadow_words[first / 64] : 0;
            const bool moved =
                ash__page_changed(sheet, sheet->columns, first / ASH__PAGE_ROWS, walk->since);

            for (uint64_t bits = moved ? live | shadow : live ^ shadow; bits; bits &= bits - 1) {
                const uint32_t bit = ash__lowest_bit(bits);
                note_pair(walk, ASH__INACTIVITY,
                          live >> bit & 1 ? live_entity(sheet, first + bit).bits : 0,
                          shadow >> bit & 1 ? shadow_entity(walk, sheet, first + bit).bits : 0);
            }
        }
    }
}

static void note_table(survey *walk, const ash__table *table) {
    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        ash__type *type = table->archetype->types[i];
        if (type->journal && type->journal->pictured) {
            note_members(walk, type, &table->sheet, 1);
        }
    }
    if (is_heard(walk->store, ASH_ON_DEACTIVATE, ASH_ON_ACTIVATE)) {
        note_inactive_rows(walk, &table->sheet);
    }
}

/* Returns the handle of a group that listeners believe to be parked, or 0. */
static uint64_t told_parked(const ash__group_row *rows, uint32_t count, uint32_t index) {
    return index < count && rows[index].told_parked ? ash__handle(rows[index].generation, index)
                                                    : 0;
}

static void note_groups(survey *walk) {
    const ash__sheet *groups = &walk->store->groups;
    const ash__group_row *live = ash__group_rows(walk->store);
    const ash__group_row *shadow = (const void *)groups->columns->shadow;

    for (ash__run run = {0, 0}; next_rows(walk, groups, 0, 0, &run);) {
        for (uint32_t index = run.first; index < run.end; index++) {
            note_pair(walk, ASH__PARKING, told_parked(live, groups->count, index),
                      told_parked(shadow, shadow_rows(walk, groups), index));

            /* A reset marks its rows as told ahead of its notice, which must not be lost. */
            if (walk->weight < 0 && index < groups->count && live[index].reset_untold) {
                note(walk, ASH__RESETTING, ash__group_at(walk->store, index).bits, -1);
            }
        }
    }

    /* Room for those notices. */
    walk->most_debts += groups->count;
}

static void note_all(survey *walk) {
    const ash__store *store = walk->store;

    for (const ash__sheet *sheet = store->book.newest; sheet && sheet->newest_stamp > walk->since;
         sheet = sheet->older) {
        if (sheet->owner == ASH__TABLE_OWNER) {
            note_table(walk, (const ash__table *)(const void *)sheet);
        }
    }

    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__type *type = store->journaled_types.items[i];
        if (!type->journal->pictured) {
            continue;
        }

        /* Listeners still believe in what was removed, and know nothing yet of what was added. */
        note_members(walk, type, &type->journal->removed, 1);
        note_members(walk, type, &type->journal->added.sheet, -1);
        if (type->sparse) {
            note_members(walk, type, &type->set.sheet, 1);
        }
    }

    if (is_heard(store, ASH_ON_PARK, ASH_ON_RESET)) {
        note_groups(walk);
    }
}

/* Notes all that was told as gone or as come, or nothing when out of memory. */
static bool note_everything(ash__store *store, int32_t weight) {
    ash__picture *picture = &store->picture;
    const uint32_t count = picture->debts.count;
    const size_t size = picture->values.size;

    survey walk = {.store = store, .weight = weight};
    note_all(&walk);
    if (!walk.failed && !picture->values.failed) {
        return true;
    }

    picture->debts.count = count;
    picture->values.size = size;
    picture->values.failed = false;
    return false;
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

    ash_sort(debts + first, picture->debts.count - first, sizeof *debts, compare_debts);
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

bool ash__reserve_debts(ash__store *store, uint64_t since) {
    ash__picture *picture = &store->picture;
    if (!follows_changes(picture)) {
        return true;
    }

    survey count = {.store = store, .since = since};
    note_all(&count);

    const size_t size = picture->values.size;
    const bool has_room = ash__put_space(&picture->values, count.most_bytes) != NULL;
    picture->values.size = size;
    picture->values.failed = false;
    return has_room && ash_list_reserve(ash__allocator(store), &picture->debts,
                                        picture->debts.count + count.most_debts);
}

void ash__picture_restore(ash__store *store, uint64_t since) {
    ash__picture *picture = &store->picture;

    if (follows_changes(picture)) {
        note_all(&(survey){.store = store, .since = since, .weight = -1, .to_shadows = true});
        cancel_debts(picture, 0, INT32_MAX);
        picture->due = true;
    }
}

bool ash__picture_before_load(ash__store *store) {
    ash__picture *picture = &store->picture;
    if (!follows_changes(picture)) {
        return true;
    }
    if (!note_everything(store, -1)) {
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
    if (!note_everything(store, 1)) {
        return false;
    }

    /* A load released every host object, so what went and what came do not cancel. */
    cancel_debts(picture, went, INT32_MAX);
    ash_sort(picture->debts.items, picture->debts.count, sizeof(ash__debt), compare_debts);
    picture->replaced = false;
    return true;
}

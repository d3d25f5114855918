/* presentation.c: what a restore or a load owes to presentation listeners.
 *
 * What listeners have heard is state, so a restore rewrites it, but nothing rewrites the scene
 * that a renderer built from it. So where a row differs from the shadow that will replace it, what
 * the row said is noted as gone and what the shadow says as come. The notes of an entity that only
 * moved cancel, and the rest are corrections:
 *
 *     what presentation knows + the corrections = what the state says that listeners know */
#include "lookup.h"

/* One walk over what was told, in the pages stamped after `since`. */
typedef struct scan {
    ash__store *store;
    uint64_t since;
    int32_t weight;  /* Of a live row. With 0, the walk only counts the most that it could note. */
    bool to_shadows; /* Their rows count the other way. */
    size_t most_corrections;
    size_t most_bytes;
    bool failed;
} scan;

/* Whether any presentation listener is `on` a change from `first` to `last`. */
static bool is_heard(const ash__store *store, ash_change first, ash_change last) {
    return (store->presentation.heard & ((2U << last) - (1U << first))) != 0;
}

static uint32_t shadow_rows(const scan *walk, const ash__storage *storage) {
    return walk->to_shadows ? storage->shadow_count : 0;
}

/* These two return null past the last row. */
static ash_entity live_entity(const ash__storage *storage, uint32_t row) {
    return row < storage->count ? ash__entities(storage)[row] : ASH_NO_ENTITY;
}

static ash_entity shadow_entity(const scan *walk, const ash__storage *storage, uint32_t row) {
    const ash_entity *entities = (const void *)storage->columns->shadow.rows;
    return row < shadow_rows(walk, storage) ? entities[row] : ASH_NO_ENTITY;
}

/* Steps through a column's changed rows. When counting, it counts them and gives none. */
static bool next_rows(scan *walk, const ash__storage *storage, uint32_t number, size_t value_size,
                      ash__row_range *run) {
    const ash__column *column = &storage->columns[number];
    if (walk->weight != 0) {
        const uint32_t limit = ASH_MAX(storage->count, shadow_rows(walk, storage));
        return ash__next_changed(storage, column, walk->since, limit, run);
    }

    while (ash__next_changed(storage, column, walk->since, storage->live.rows, run)) {
        walk->most_corrections += 2 * (size_t)(run->end - run->first);
        walk->most_bytes += value_size * (run->end - run->first);
    }
    return false;
}

static void add_note(scan *walk, uint32_t topic, uint64_t subject, int32_t weight) {
    ash__presentation *presentation = &walk->store->presentation;
    const ash__correction correction = {subject, presentation->values.size, topic, weight};
    walk->failed |= subject && !ash_list_push(ash__allocator(walk->store),
                                              &presentation->corrections, correction);
}

static void note_pair(scan *walk, uint32_t topic, uint64_t live, uint64_t shadow) {
    if (live != shadow) {
        add_note(walk, topic, live, walk->weight);
        add_note(walk, topic, shadow, -walk->weight);
    }
}

/* What goes takes its value along: `kept`, or else the one that the entity has. */
static void note_component(scan *walk, ash__type *type, ash_entity entity, const void *kept,
                           int32_t weight) {
    add_note(walk, type->id, entity.bits, weight);
    if (!entity.bits || weight > 0 || type->size == 0 || type->buffer) {
        return;
    }

    const void *value = kept ? kept : ash_get_id(&walk->store->main, entity, type->component);
    ash__put(&walk->store->presentation.values, value ? value : type->initial, type->size);
}

/* `sign` is 1 for entities that listeners believe to have the component, and -1 for exceptions. */
static void note_members(scan *walk, ash__type *type, const ash__storage *storage, int32_t sign) {
    const bool has_own_values = storage == &type->log->removed;

    for (ash__row_range run = {0, 0}; next_rows(walk, storage, 0, type->size, &run);) {
        for (uint32_t row = run.first; row < run.end; row++) {
            const ash_entity live = live_entity(storage, row);
            const ash_entity shadow = shadow_entity(walk, storage, row);
            if (live.bits == shadow.bits) {
                continue;
            }

            const void *kept =
                has_own_values ? ash__cell(&storage->columns[ASH__VALUE_COLUMN], row) : NULL;
            note_component(walk, type, live, kept, sign * walk->weight);
            note_component(walk, type, shadow, NULL, -sign * walk->weight);
        }
    }
}

/* Where rows moved, an equal bit may be another entity's, so every set bit is noted. */
static void note_inactive_rows(scan *walk, const ash__storage *storage) {
    const ash__column *notified = &storage->columns[ASH__NOTIFIED_COLUMN];
    const uint64_t *live_words = (const void *)notified->data;
    const uint64_t *shadow_words = (const void *)notified->shadow.rows;

    for (ash__row_range run = {0, 0}; next_rows(walk, storage, ASH__NOTIFIED_COLUMN, 0, &run);) {
        for (uint32_t first = run.first; first < run.end; first += 64) {
            const uint64_t live = live_words[first / 64];
            const uint64_t shadow =
                first < shadow_rows(walk, storage) ? shadow_words[first / 64] : 0;
            const bool moved =
                ash__page_changed(storage, storage->columns, first / ASH__PAGE_ROWS, walk->since);

            for (uint64_t bits = moved ? live | shadow : live ^ shadow; bits; bits &= bits - 1) {
                const uint32_t bit = ash__lowest_bit(bits);
                note_pair(walk, ASH__INACTIVITY,
                          live >> bit & 1 ? live_entity(storage, first + bit).bits : 0,
                          shadow >> bit & 1 ? shadow_entity(walk, storage, first + bit).bits : 0);
            }
        }
    }
}

static void note_table(scan *walk, const ash__table *table) {
    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        ash__type *type = table->archetype->types[i];
        if (type->log && type->log->presented) {
            note_members(walk, type, &table->storage, 1);
        }
    }
    if (is_heard(walk->store, ASH_ON_DEACTIVATE, ASH_ON_ACTIVATE)) {
        note_inactive_rows(walk, &table->storage);
    }
}

/* Returns the handle of a group that listeners believe to be parked, or 0. */
static uint64_t notified_parked(const ash__group_row *rows, uint32_t count, uint32_t index) {
    return index < count && rows[index].notified_parked ? ash__handle(rows[index].generation, index)
                                                        : 0;
}

static void note_groups(scan *walk) {
    const ash__storage *groups = &walk->store->groups.storage;
    const ash__group_row *live = ash__group_rows(walk->store);
    const ash__group_row *shadow = (const void *)groups->columns->shadow.rows;

    for (ash__row_range run = {0, 0}; next_rows(walk, groups, 0, 0, &run);) {
        for (uint32_t index = run.first; index < run.end; index++) {
            note_pair(walk, ASH__PARKING, notified_parked(live, groups->count, index),
                      notified_parked(shadow, shadow_rows(walk, groups), index));

            /* A reset marks its rows as notified ahead of its notice, which must not be lost. */
            if (walk->weight < 0 && index < groups->count && live[index].reset_pending) {
                add_note(walk, ASH__RESETTING, ash__group_at(walk->store, index).bits, -1);
            }
        }
    }

    /* Room for those notices. */
    walk->most_corrections += groups->count;
}

static void note_all(scan *walk) {
    const ash__store *store = walk->store;

    for (const ash__storage *storage = store->dirty.newest;
         storage && storage->newest_stamp > walk->since; storage = storage->older) {
        if (storage->owner == ASH__TABLE_OWNER) {
            note_table(walk, (const ash__table *)(const void *)storage);
        }
    }

    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        ash__type *type = store->types.logged.items[i];
        if (!type->log->presented) {
            continue;
        }

        /* Listeners still believe in what was removed, and know nothing yet of what was added. */
        note_members(walk, type, &type->log->removed, 1);
        note_members(walk, type, &type->log->added.storage, -1);
        if (type->sparse) {
            note_members(walk, type, &type->set.storage, 1);
        }
    }

    if (is_heard(store, ASH_ON_PARK, ASH_ON_RESET)) {
        note_groups(walk);
    }
}

/* Notes all that was told as gone or as come, or nothing when out of memory. */
static bool note_everything(ash__store *store, int32_t weight) {
    ash__presentation *presentation = &store->presentation;
    const uint32_t count = presentation->corrections.count;
    const size_t size = presentation->values.size;

    scan walk = {.store = store, .weight = weight};
    note_all(&walk);
    if (!walk.failed && !presentation->values.failed) {
        return true;
    }

    presentation->corrections.count = count;
    presentation->values.size = size;
    presentation->values.failed = false;
    return false;
}

/* ---- Cancelling ---- */

static int compare_subjects(const void *first, const void *second) {
    const ash__correction *a = first;
    const ash__correction *b = second;
    if (a->topic != b->topic) {
        return a->topic < b->topic ? -1 : 1;
    }
    return (a->subject > b->subject) - (a->subject < b->subject);
}

/* Of those about one subject, the first is the earliest that went: it has the value last seen. */
static int compare_corrections(const void *first, const void *second) {
    const ash__correction *a = first;
    const ash__correction *b = second;
    const int order = compare_subjects(a, b);

    if (order != 0 || (a->weight < 0) != (b->weight < 0)) {
        return order != 0 ? order : a->weight - b->weight;
    }
    return (a->value > b->value) - (a->value < b->value);
}

/* Adds up the corrections from `first` on, and keeps those that come to something no more than
 * `most`. */
static void cancel_corrections(ash__presentation *presentation, uint32_t first, int32_t most) {
    ash__correction *corrections = presentation->corrections.items;
    uint32_t kept = first;
    if (first == presentation->corrections.count) {
        return;
    }

    ash_sort(corrections + first, presentation->corrections.count - first, sizeof *corrections,
             compare_corrections);
    for (uint32_t i = first; i < presentation->corrections.count;) {
        ash__correction sum = corrections[i++];
        while (i < presentation->corrections.count &&
               compare_subjects(&sum, &corrections[i]) == 0) {
            sum.weight += corrections[i++].weight;
        }

        if (sum.weight != 0 && sum.weight <= most) {
            corrections[kept++] = sum;
        }
    }
    presentation->corrections.count = kept;
}

uint32_t ash__correction_rank(const ash__presentation *presentation, uint32_t topic,
                              uint64_t subject) {
    const ash__correction wanted = {.subject = subject, .topic = topic};
    return (uint32_t)ash_lower_bound(&wanted, presentation->corrections.items,
                                     presentation->corrections.count, sizeof wanted,
                                     compare_subjects);
}

/* ---- Restores and loads ---- */

/* After a load, everything is owed already. */
static bool follows_changes(const ash__presentation *presentation) {
    return presentation->heard && !presentation->replaced;
}

bool ash__promise_lost_belief(ash__store *store) {
    ash__presentation *presentation = &store->presentation;
    const size_t wanted = (size_t)presentation->lost.count + ++presentation->promised;
    return !presentation->heard ||
           ash_list_reserve(ash__allocator(store), &presentation->lost, wanted);
}

void ash__note_lost_belief(ash__store *store, uint32_t topic, uint64_t subject) {
    ash__presentation *presentation = &store->presentation;
    if (follows_changes(presentation) && !store->ticker.dry_run) {
        presentation->lost.items[presentation->lost.count++] =
            (ash__correction){.subject = subject, .topic = topic};
    }
}

void ash__drop_revived_beliefs(ash__store *store) {
    ash__correction *lost = store->presentation.lost.items;

    for (uint32_t i = store->presentation.lost.count; i-- > 0;) {
        if (lost[i].topic == ASH__PARKING
                ? ash__group_row_of(store, (ash_group){lost[i].subject}) != NULL
                : ash_alive(&store->main, (ash_entity){lost[i].subject})) {
            lost[i] = lost[--store->presentation.lost.count];
        }
    }
}

/* The same walk as the restore's, but only counting, so that the restore itself cannot fail. */
bool ash__reserve_corrections(ash__store *store, uint64_t since) {
    ash__presentation *presentation = &store->presentation;
    if (!follows_changes(presentation)) {
        return true;
    }

    scan count = {.store = store, .since = since};
    note_all(&count);

    const size_t size = presentation->values.size;
    const bool has_room = ash__put_space(&presentation->values, count.most_bytes) != NULL;
    presentation->values.size = size;
    presentation->values.failed = false;
    return has_room && ash_list_reserve(ash__allocator(store), &presentation->corrections,
                                        presentation->corrections.count + presentation->lost.count +
                                            count.most_corrections);
}

void ash__correct_for_restore(ash__store *store, uint64_t since) {
    ash__presentation *presentation = &store->presentation;

    if (follows_changes(presentation)) {
        scan walk = {.store = store, .since = since, .weight = -1, .to_shadows = true};
        note_all(&walk);
        while (presentation->lost.count > 0) {
            const ash__correction *lost = &presentation->lost.items[--presentation->lost.count];
            add_note(&walk, lost->topic, lost->subject, -1);
        }

        cancel_corrections(presentation, 0, INT32_MAX);
        presentation->due = true;
    }
}

void ash__correct_for_patch(ash__store *store, uint64_t since, int32_t weight) {
    ash__presentation *presentation = &store->presentation;

    if (follows_changes(presentation)) {
        note_all(&(scan){.store = store, .since = since, .weight = weight});
        if (weight > 0) {
            cancel_corrections(presentation, 0, INT32_MAX);
        }
        presentation->due = true;
    }
}

bool ash__correct_before_load(ash__store *store) {
    ash__presentation *presentation = &store->presentation;
    if (!follows_changes(presentation)) {
        return true;
    }
    if (!note_everything(store, -1)) {
        return false;
    }

    cancel_corrections(presentation, 0, -1);
    presentation->lost.count = 0;
    presentation->due = presentation->replaced = true;
    return true;
}

bool ash__correct_after_load(ash__store *store) {
    ash__presentation *presentation = &store->presentation;
    const uint32_t went = presentation->corrections.count;
    if (!presentation->replaced) {
        return true;
    }
    if (!note_everything(store, 1)) {
        return false;
    }

    /* A load released every host object, so what went and what came do not cancel. */
    cancel_corrections(presentation, went, INT32_MAX);
    ash_sort(presentation->corrections.items, presentation->corrections.count,
             sizeof(ash__correction), compare_corrections);
    presentation->replaced = false;
    return true;
}

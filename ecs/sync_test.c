/* sync_test.c: proving, a tick at a time, that rollback changes nothing.
 *
 * The tick is rehearsed and its result saved; it is undone, wrong ticks are rehearsed and undone;
 * then it runs for real, cold. Hashes taken around each system name the first that behaved
 * differently, and the save names the field. */
#include "audit.h"
#include "format.h"
#include "history.h"

#include <stdio.h>

enum { DEFAULT_WRONG_TICKS = 2 };

/* A world up to this size is searched for unstamped writes after every system. In a larger one the
 * systems take turns from tick to tick, so that the searches cost about as much. */
enum { BYTES_SEARCHED_A_SYSTEM = 1 << 18 };

/* A system or listener that changed the state, and the hash that it left. */
typedef struct step {
    const char *name;
    uint64_t hash;
} step;

typedef struct sync_test {
    ash_world *world;
    ash_difference found;
    uint64_t tick;

    ASH_LIST(ash_input) inputs; /* The true ones. Their values are in `input_values`. */
    ash_bytes input_values;

    ASH_LIST(step) steps; /* Of the first run. */
    uint32_t steps_repeated;
    uint64_t hash_before;
    uint64_t turn;
    uint64_t turns_a_search;
    const char *culprit;
    ash_bytes first_result;
    ash_bytes gaps; /* What the runs on filled gaps left in them, one run after another. */
} sync_test;

static void destroy_sync_test(ash_world *world, void *self) {
    sync_test *test = self;
    ash_list_release(ash__allocator(world->store), &test->inputs);
    ash_list_release(ash__allocator(world->store), &test->steps);
    ash_bytes_release(&test->input_values);
    ash_bytes_release(&test->first_result);
    ash_bytes_release(&test->gaps);
}

static const ash_extension sync_test_extension = {
    .name = "sync test", .size = sizeof(sync_test), .destroy = destroy_sync_test};

/* ---- Writes that bypassed the stamps ---- */

static ash_entity owner_of_element(const ash__store *store, const ash__type *type,
                                   uint32_t *element) {
    for (const ash__sheet *sheet = store->book.newest; sheet; sheet = sheet->older) {
        for (uint32_t i = 0; i < sheet->column_count; i++) {
            const ash__column *column = &sheet->columns[i];

            for (uint32_t row = 0;
                 column->type == type && column->content == ASH__SPANS && row < sheet->count;
                 row++) {
                const ash__span *span = ash__cell(column, row);
                if (*element - span->offset < span->count) {
                    *element -= span->offset;
                    return ash__entities(sheet)[row];
                }
            }
        }
    }
    return ASH_NO_ENTITY;
}

static bool find_unstamped_in_page(const ash__store *store, const ash__sheet *sheet,
                                   const ash__column *column, ash__run rows,
                                   ash_difference *found) {
    const size_t start = ash__column_bytes(column, rows.first);
    if (memcmp(column->data + start, column->shadow + start, ash__run_bytes(column, rows)) == 0) {
        return false;
    }

    for (uint32_t row = rows.first; row < rows.end; row++) {
        const size_t offset = ash__column_bytes(column, row);
        if (memcmp(column->data + offset, column->shadow + offset, column->size) == 0) {
            continue;
        }

        const bool in_heap = column->type->buffer;
        uint32_t element = in_heap ? row : ASH__ABSENT;
        const ash_entity entity =
            in_heap ? owner_of_element(store, column->type, &element) : ash__entities(sheet)[row];
        if (ash__diff_values(column->type->flat, column->shadow + offset, column->data + offset,
                             element, found)) {
            found->entity = entity;
            return true;
        }
    }
    return false;
}

/* A page that has not been stamped since the last checkpoint must still equal its shadow. */
static bool find_unstamped_write(const ash__store *store, ash_difference *found) {
    for (const ash__sheet *sheet = store->book.newest; store->history && sheet;
         sheet = sheet->older) {
        const uint32_t count = sheet->local ? 0 : ASH_MIN(sheet->count, sheet->shadow_count);

        for (uint32_t i = 0; i < sheet->column_count; i++) {
            const ash__column *column = &sheet->columns[i];

            for (uint32_t page = 0; column->content == ASH__VALUES && page < ash__pages_for(count);
                 page++) {
                const ash__run rows = {page * ASH__PAGE_ROWS,
                                       ASH_MIN((page + 1) * ASH__PAGE_ROWS, count)};
                if (!ash__page_changed(sheet, column, page, store->history->shadowed_at) &&
                    find_unstamped_in_page(store, sheet, column, rows, found)) {
                    return true;
                }
            }
        }
    }
    return false;
}

/* The shadows cannot show one on a page that another system stamps in the same tick. Its hash can,
 * though not the row. */
static bool find_write_behind_the_hash(const ash__store *store, ash_difference *found) {
    const ash__type *type = ash__find_stale_hash(store);
    if (type) {
        (void)snprintf(found->component, sizeof found->component, "%s", type->component->name);
    }
    return type != NULL;
}

/* ---- Probes ---- */

/* Gives true, and the new hash, after a system that changed the state. */
static bool changed_state(sync_test *test, bool after, step *done) {
    const uint64_t before = test->hash_before;
    test->hash_before = ash__hash_state(test->world->store);
    *done = (step){test->world->store->running, test->hash_before};
    return after && done->hash != before;
}

static void note_step(void *user, bool after) {
    sync_test *test = user;
    if (after && !test->found.component[0] && test->turn++ % test->turns_a_search == 0) {
        find_write_behind_the_hash(test->world->store, &test->found);
    }

    step done;
    if (changed_state(test, after, &done) &&
        !ash_list_push(ash__allocator(test->world->store), &test->steps, done)) {
        ash_fail_tick(test->world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
}

static void check_step(void *user, bool after) {
    sync_test *test = user;
    step done;
    if (test->culprit || !changed_state(test, after, &done)) {
        return;
    }

    /* If its turn came later in the first run, the fault is with one that did nothing this time. */
    uint32_t turn = test->steps_repeated;
    while (turn < test->steps.count && test->steps.items[turn].name != done.name) {
        turn++;
    }

    if (turn == test->steps.count ||
        (turn == test->steps_repeated && test->steps.items[turn].hash != done.hash)) {
        test->culprit = done.name;
    } else if (turn > test->steps_repeated) {
        test->culprit = test->steps.items[test->steps_repeated].name;
    }
    test->steps_repeated++;
}

static void check_stamps(void *user, bool after) {
    sync_test *test = user;
    ash__store *store = test->world->store;

    if (!after) {
        ash__hash_state(store);
    } else if (!test->culprit && (find_unstamped_write(store, &test->found) ||
                                  find_write_behind_the_hash(store, &test->found))) {
        test->culprit = store->running;
    }
}

/* ---- Running ---- */

static bool keep_inputs(sync_test *test) {
    const ash__store *store = test->world->store;
    test->inputs.count = 0;
    test->input_values.size = 0;
    test->input_values.failed = false;

    for (uint32_t i = 0; i < store->inputs.count; i++) {
        const ash_input *input = &store->inputs.items[i];
        ash__put(&test->input_values, input->value, input->type->size);
        if (!ash_list_push(ash__allocator(store), &test->inputs, *input)) {
            return false;
        }
    }
    return !test->input_values.failed;
}

static ash_status submit_true_inputs(const sync_test *test, ash_error *err) {
    const unsigned char *value = test->input_values.data;

    for (uint32_t i = 0; i < test->inputs.count; i++) {
        const ash_input *input = &test->inputs.items[i];
        if (ash_submit_id(test->world, input->player, input->type, value) != ASH_OK) {
            return ash_no_memory(err);
        }
        value += input->type->size;
    }
    return ASH_OK;
}

static ash_status run_tick(sync_test *test, bool rehearses, void (*probe)(void *user, bool after),
                           ash_error *err) {
    ash__store *store = test->world->store;
    store->rehearsing = rehearses;
    store->probe = probe;
    store->probe_user = test;

    const ash_status status = ash_step(test->world, err);
    store->rehearsing = false;
    store->probe = NULL;
    return status;
}

static ash_status report(sync_test *test, const char *lead, ash_error *err) {
    test->found.tick = test->tick;
    (void)snprintf(test->found.system, sizeof test->found.system, "%s",
                   test->culprit ? test->culprit : "");
    return ash__fail_with_difference(&test->found, lead, err);
}

/* Having found such a write, runs the tick once more to see which system makes it. */
static ash_status report_unstamped_write(sync_test *test, ash_error *err) {
    ash_go_cold(test->world);
    ASH_TRY(ash_restore(test->world, test->tick, NULL, err));
    ASH_TRY(submit_true_inputs(test, err));
    ASH_TRY(run_tick(test, true, check_stamps, err));

    ash_go_cold(test->world);
    return report(test, "a write bypassed the stamps", err);
}

static ash_status run_wrong_ticks(sync_test *test, const ash_sync_test_desc *desc, ash_error *err) {
    const uint32_t count = desc->wrong_ticks ? desc->wrong_ticks : DEFAULT_WRONG_TICKS;
    ash_status status = ASH_OK;

    for (uint32_t i = 0; status == ASH_OK && i < count; i++) {
        if (desc->mispredict) {
            desc->mispredict(desc->user, test->world);
        } else if (i > 0) {
            ASH_TRY(submit_true_inputs(test, err));
        }
        status = run_tick(test, true, NULL, NULL);
    }

    /* Wrong input may well fail a tick, and that too must roll back. */
    return status == ASH_NO_MEMORY ? ash_no_memory(err) : ASH_OK;
}

/* Says whether the tick uses the gaps of the types from `first` to `end`. See audit.h. */
static ash_status probe_gaps(sync_test *test, uint32_t first, uint32_t end, bool *are_used,
                             ash_error *err) {
    ash__store *store = test->world->store;
    uint64_t hashes[ASH__GAP_RUNS];
    test->gaps.size = 0;
    test->gaps.failed = false;

    for (uint32_t run = 0; run < ASH__GAP_RUNS; run++) {
        ASH_TRY(ash_restore(test->world, test->tick, NULL, err));
        for (uint32_t i = first; i < end; i++) {
            ash__fill_gaps(store->types.items[i], run);
        }

        ash_go_cold(test->world);
        ASH_TRY(submit_true_inputs(test, err));
        const ash_status status = run_tick(test, true, NULL, NULL);
        hashes[run] = ash_hash(test->world);

        for (uint32_t i = first; i < end; i++) {
            ash__collect_gaps(store->types.items[i], &test->gaps);
        }
        if (status == ASH_NO_MEMORY || test->gaps.failed) {
            return ash_no_memory(err);
        }
    }

    *are_used = ash__gaps_are_used(hashes, &test->gaps);
    return ASH_OK;
}

static ash_status report_description(sync_test *test, const ash__type *type, const char *fault,
                                     ash_error *err) {
    (void)snprintf(test->found.component, sizeof test->found.component, "%s", type->flat->name);
    ASH_TRY(ash_restore(test->world, test->tick, NULL, err));
    return ash_fail(err, ASH_DESYNC, "at tick %llu, %s %s", (unsigned long long)test->tick,
                    type->flat->name, fault);
}

static ash_status check_descriptions(sync_test *test, ash_error *err) {
    const ash__store *store = test->world->store;
    bool is_suspect = false;

    for (uint32_t i = 0; i < store->types.count; i++) {
        is_suspect |= ash__has_unproven_gaps(store->types.items[i]);
        if (ash__holds_integer_as_float(store->types.items[i])) {
            return report_description(test, store->types.items[i],
                                      "seems to hold a negative integer in an ASH_F32 field, which "
                                      "a save turns into NaN; use ASH_FIELD_STRUCT",
                                      err);
        }
    }

    /* All are probed at once, and one by one only to name the culprit. */
    if (is_suspect) {
        ASH_TRY(probe_gaps(test, 0, store->types.count, &is_suspect, err));
    }
    for (uint32_t i = 0; is_suspect && i < store->types.count; i++) {
        bool are_used = false;
        ASH_TRY(probe_gaps(test, i, i + 1, &are_used, err));
        if (are_used) {
            return report_description(test, store->types.items[i],
                                      "has a member that is in no field; list every member", err);
        }
    }
    return ASH_OK;
}

static ash_status report_second_run(sync_test *test, ash_error *err) {
    const ash_load_desc source = {.data = test->first_result.data, .size = test->first_result.size};
    ash__file file = {{source.data, source.size, 0, false}, &source, err};
    ash_save_info info;
    ASH_TRY(ash__open_save(&file, &info));

    ash_world *first = NULL;
    ash_status status = ash__read_twin(&file, test->world->store, NULL, &first);
    if (status == ASH_OK) {
        status = ash_diff(first, test->world, &test->found, err);
    }
    ash_world_destroy(first);

    if (!test->culprit && test->steps_repeated < test->steps.count) {
        test->culprit = test->steps.items[test->steps_repeated].name;
    }
    return status == ASH_NO_MEMORY ? status : report(test, "a second run differs", err);
}

static ash_status test_tick(sync_test *test, const ash_sync_test_desc *desc, ash_error *err) {
    ash_world *world = test->world;
    if (find_unstamped_write(world->store, &test->found)) {
        ash_go_cold(world);
        return report(test, "a write before this tick bypassed the stamps", err);
    }
    if (!keep_inputs(test)) {
        return ash_no_memory(err);
    }

    ASH_TRY(ash_checkpoint(world, err));
    ASH_TRY(run_tick(test, true, note_step, err));
    if (find_unstamped_write(world->store, &test->found) || test->found.component[0]) {
        return report_unstamped_write(test, err);
    }

    const uint64_t first_hash = ash_hash(world);
    ash__put_save(&test->first_result, world->store, NULL);
    if (test->first_result.failed) {
        return ash_no_memory(err);
    }

    ASH_TRY(check_descriptions(test, err));
    ASH_TRY(ash_restore(world, test->tick, NULL, err));
    ASH_TRY(run_wrong_ticks(test, desc, err));
    ASH_TRY(ash_restore(world, test->tick, NULL, err));

    ash_go_cold(world);
    ASH_TRY(submit_true_inputs(test, err));
    ASH_TRY(run_tick(test, false, check_step, err));

    /* The hash alone could differ because a handler of the tick's events changed the world. */
    const bool repeated = !test->culprit && test->steps_repeated == test->steps.count;
    return repeated || ash_hash(world) == first_hash ? ASH_OK : report_second_run(test, err);
}

ash_status ash_sync_test(ash_world *world, const ash_sync_test_desc *desc,
                         ash_difference *difference, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_sync_test", err));
    sync_test *test = ash_extension_add(world, &sync_test_extension);
    if (!test) {
        return ash_no_memory(err);
    }

    test->world = world;
    test->tick = ash_tick(world);
    test->found = (ash_difference){.tick = test->tick};
    test->steps.count = test->steps_repeated = 0;
    test->turn = test->tick;
    test->turns_a_search = ash_world_stats(world).bytes / BYTES_SEARCHED_A_SYSTEM + 1;
    test->culprit = NULL;
    test->input_values.allocator = test->first_result.allocator = world->store->settings.allocator;
    test->gaps.allocator = world->store->settings.allocator;
    test->first_result.size = 0;
    test->first_result.failed = false;

    const ash_sync_test_desc defaults = {0, NULL, NULL};
    const ash_status status = test_tick(test, desc ? desc : &defaults, err);
    if (difference) {
        *difference = test->found;
    }
    return status;
}

/* sync_test.c: proving, a tick at a time, that rollback changes nothing.
 *
 * The tick gets a dry run and its result is saved; it is undone; wrong ticks are run and undone;
 * then it runs for real, cold. Hashes taken around each system name the first that behaved
 * differently, and the save names the field. */
#include "error.h"
#include "load.h"
#include "save.h"

#include <stdio.h>

/* ---- Descriptions that do not match their structs ----
 *
 * A gap is a run of a value's bytes that is in no field. Where the compiler cannot prove that the
 * gaps are padding, the tick is run four times with them filled: with one byte, another twice, and
 * the first again. A member shows because the result follows the fill. Padding keeps its fill, or
 * takes rubbish from the stack, which does not repeat in that order. */

enum { GAP_RUNS = 4 };

/* Zero is what a load leaves. 0x40 is far from it as an integer and as a float. */
static const unsigned char fills[GAP_RUNS] = {0, 0x40, 0x40, 0};

static bool has_unproven_gaps(const ash__type *type) {
    return !type->flat->mark_members && type->packed_size < type->size;
}

/* Either fills each gap or copies it out. */
typedef struct gap_job {
    unsigned char fill;
    ash_bytes *copies;
} gap_job;

static void do_gaps(void *user, const ash__type *type, void *values, size_t count) {
    const gap_job *job = user;

    for (size_t row = 0; has_unproven_gaps(type) && row < count; row++) {
        for (uint32_t i = 0; i <= type->flat->field_count; i++) {
            const ash__row_range gap = ash__gap_before(type->flat, i);
            unsigned char *bytes = (unsigned char *)values + row * type->size + gap.first;

            if (job->copies) {
                ash__put(job->copies, bytes, gap.end - gap.first);
            } else {
                memset(bytes, job->fill, gap.end - gap.first);
            }
        }
    }
}

/* Stamps nothing, so the caller goes cold afterwards. */
static void fill_gaps(const ash__type *type, uint32_t run) {
    ash__visit_values(type, do_gaps, &(gap_job){.fill = fills[run]});
}

static void collect_gaps(const ash__type *type, ash_bytes *gaps) {
    ash__visit_values(type, do_gaps, &(gap_job){.copies = gaps});
}

static bool follows_fill(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth) {
    return first == fourth && second == third && first != second;
}

static bool is_fill(unsigned char byte) {
    return byte == fills[0] || byte == fills[1];
}

/* Judges the hash that each run reached, and the gaps that were collected after them. */
static bool gaps_are_used(const uint64_t hashes[GAP_RUNS], const ash_bytes *gaps) {
    if (hashes[0] != hashes[1] || hashes[1] != hashes[2] || hashes[2] != hashes[3]) {
        return follows_fill(hashes[0], hashes[1], hashes[2], hashes[3]);
    }

    /* The states are equal, so each run collected as many bytes. */
    const size_t size = gaps->size / GAP_RUNS;
    for (size_t i = 0; i < size; i++) {
        const unsigned char *byte = gaps->data + i;
        if (!is_fill(byte[0]) && !is_fill(byte[size]) &&
            follows_fill(byte[0], byte[size], byte[2 * size], byte[3 * size])) {
            return true;
        }
    }
    return false;
}

static void find_integer(void *found, const ash__type *type, void *values, size_t count) {
    for (uint32_t i = 0; i < type->flat->field_count; i++) {
        const ash_field *field = &type->flat->fields[i];

        for (size_t row = 0; field->type == ASH_F32 && row < count; row++) {
            for (uint32_t index = 0; index < ash_field_length(field); index++) {
                *(bool *)found |=
                    ash_field_bits(field, (char *)values + row * type->size, index) > 0xffc00000U;
            }
        }
    }
}

/* Finds a NaN that no arithmetic gives, with the bits of a small negative integer. */
static bool holds_integer_as_float(const ash__type *type) {
    bool found = false;
    ash__visit_values(type, find_integer, &found);
    return found;
}

/* ---- What the test keeps beside the world ---- */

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
    uint64_t doubted_from; /* Wrong ticks from this one up to the next did not repeat. */
    uint64_t doubted_until;
    ash_bytes first_result;
    ash__type_list layouts; /* Scratch for writing that. */
    ash_bytes gaps;         /* What the runs on filled gaps left in them, one run after another. */
} sync_test;

static void destroy_sync_test(ash_world *world, void *self) {
    sync_test *test = self;
    ash_list_release(ash__allocator(world->store), &test->inputs);
    ash_list_release(ash__allocator(world->store), &test->steps);
    ash_bytes_release(&test->input_values);
    ash_list_release(&test->first_result.allocator, &test->layouts);
    ash_bytes_release(&test->first_result);
    ash_bytes_release(&test->gaps);
}

static const ash_extension sync_test_extension = {
    .name = "sync test", .size = sizeof(sync_test), .destroy = destroy_sync_test};

/* ---- Writes that bypassed the stamps ---- */

/* Finds the buffer that holds an element of the heap, and makes `element` its index there. */
static ash_entity owner_of_element(const ash__store *store, const ash__type *type,
                                   uint32_t *element) {
    for (const ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        for (uint32_t i = 0; i < storage->column_count; i++) {
            const ash__column *column = &storage->columns[i];

            for (uint32_t row = 0;
                 column->type == type && column->content == ASH__SPANS && row < storage->count;
                 row++) {
                const ash__buffer_span *span = ash__cell(column, row);
                if (*element - span->offset < span->count) {
                    *element -= span->offset;
                    return ash__entities(storage)[row];
                }
            }
        }
    }
    return ASH_NO_ENTITY;
}

/* Whether some rows hold other state than their shadows. Padding, and what follows the NUL of a
 * text, may never have been written, so such values are compared by their canonical bytes. */
static bool differ_from_shadows(const ash__column *column, ash__row_range rows) {
    const ash__type *type = column->type;
    const size_t start = ash__column_bytes(column, rows.first);
    const size_t count = rows.end - rows.first;

    if (type->packed || type->only_floats) {
        return memcmp(column->data + start, column->shadow.rows + start, count * type->size) != 0;
    }
    return ash__hash_values(0, type, column->data + start, count) !=
           ash__hash_values(0, type, column->shadow.rows + start, count);
}

static bool find_unstamped_in_page(const ash__store *store, const ash__storage *storage,
                                   const ash__column *column, ash__row_range rows,
                                   ash_difference *found) {
    if (!differ_from_shadows(column, rows)) {
        return false;
    }

    for (uint32_t row = rows.first; row < rows.end; row++) {
        const size_t offset = ash__column_bytes(column, row);
        if (!differ_from_shadows(column, (ash__row_range){row, row + 1})) {
            continue;
        }

        const bool in_heap = column->type->buffer;
        uint32_t element = in_heap ? row : ASH__ABSENT;
        const ash_entity entity =
            in_heap ? owner_of_element(store, column->type, &element) : ash__entities(storage)[row];
        if (ash__diff_values(column->type->flat, column->shadow.rows + offset,
                             column->data + offset, element, found)) {
            found->entity = entity;
            return true;
        }
    }
    return false;
}

/* A page that has not been stamped since the last checkpoint must still equal its shadow. */
static bool find_unstamped_write(const ash__store *store, ash_difference *found) {
    for (const ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        const uint32_t count = storage->local ? 0 : ASH_MIN(storage->count, storage->shadow_count);

        for (uint32_t i = 0; i < storage->column_count; i++) {
            const ash__column *column = &storage->columns[i];

            for (uint32_t page = 0; column->content == ASH__VALUES && page < ash__pages_for(count);
                 page++) {
                const ash__row_range rows = {page * ASH__PAGE_ROWS,
                                             ASH_MIN((page + 1) * ASH__PAGE_ROWS, count)};
                if (!ash__page_changed(storage, column, page, store->history.shadowed_at) &&
                    find_unstamped_in_page(store, storage, column, rows, found)) {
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
    *done = (step){test->world->store->ticker.running, test->hash_before};
    return after && done->hash != before;
}

/* The probe of the first run. */
static void note_step(void *user, bool after) {
    sync_test *test = user;
    if (after && !test->found.component[0] && test->turn++ % test->turns_a_search == 0) {
        find_write_behind_the_hash(test->world->store, &test->found);
    }

    step done;
    if (changed_state(test, after, &done) &&
        !ash_list_push(ash__allocator(test->world->store), &test->steps, done)) {
        ash_require(test->world, ASH_NO_MEMORY);
    }
}

/* The probe of the last run, which looks for the first system that does not repeat the first
 * run. */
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

/* The probe of the run that looks for the system behind an unstamped write. */
static void check_stamps(void *user, bool after) {
    sync_test *test = user;
    ash__store *store = test->world->store;

    if (!after) {
        ash__hash_state(store);
    } else if (!test->culprit && (find_unstamped_write(store, &test->found) ||
                                  find_write_behind_the_hash(store, &test->found))) {
        test->culprit = store->ticker.running;
    }
}

/* ---- Running ---- */

/* A tick uses its inputs up, and a restore drops them, so each run submits them again. */
static bool keep_inputs(sync_test *test) {
    const ash__store *store = test->world->store;
    test->inputs.count = 0;
    test->input_values.size = 0;
    test->input_values.failed = false;

    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        const ash_input *input = &store->inputs.all.items[i];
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

static ash_status run_tick(sync_test *test, bool is_dry_run, void (*probe)(void *user, bool after),
                           ash_error *err) {
    ash__store *store = test->world->store;
    store->ticker.dry_run = is_dry_run;
    store->ticker.probe = probe;
    store->ticker.probe_user = test;

    const ash_status status = ash_step(test->world, err);
    store->ticker.dry_run = false;
    store->ticker.probe = NULL;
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

/* By default the true inputs are withheld for one tick and then come late, as a delayed packet
 * would. */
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

/* A wrong tick runs ahead, and so can use up a one-shot flag outside the world before that tick's
 * own test. Only running it again shows that. The host's own wrong input need not repeat. */
static ash_status mispredict(sync_test *test, const ash_sync_test_desc *desc, ash_error *err) {
    ash_world *world = test->world;
    uint64_t hashes[2] = {0, 0};

    for (uint32_t run = 0; run < (desc->mispredict ? 1U : 2U); run++) {
        ASH_TRY(ash_restore(world, test->tick, NULL, err));
        ASH_TRY(run_wrong_ticks(test, desc, err));
        hashes[run] = desc->mispredict ? 0 : ash_hash(world);
    }

    if (hashes[0] != hashes[1] && test->doubted_until == 0) {
        test->doubted_from = test->tick;
        test->doubted_until = ASH_MAX(ash_tick(world), test->tick + 1);
    }
    return ash_restore(world, test->tick, NULL, err);
}

/* It waits for the tests of those ticks, since they can name the system and the field. */
static ash_status settle_doubt(sync_test *test, ash_error *err) {
    const uint64_t until = test->doubted_until;
    if (until == 0 || ash_tick(test->world) < until) {
        return ASH_OK;
    }

    return ash_fail(err, ASH_DESYNC,
                    "in ticks %llu to %llu, a second run differs: a system keeps state outside the "
                    "world, such as a static flag",
                    (unsigned long long)test->doubted_from, (unsigned long long)until - 1);
}

/* Says whether the tick uses the gaps of the types from `first` to `end`. */
static ash_status probe_gaps(sync_test *test, uint32_t first, uint32_t end, bool *are_used,
                             ash_error *err) {
    ash__store *store = test->world->store;
    uint64_t hashes[GAP_RUNS];
    test->gaps.size = 0;
    test->gaps.failed = false;

    for (uint32_t run = 0; run < GAP_RUNS; run++) {
        ASH_TRY(ash_restore(test->world, test->tick, NULL, err));
        for (uint32_t i = first; i < end; i++) {
            fill_gaps(store->types.all.items[i], run);
        }

        ash_go_cold(test->world);
        ASH_TRY(submit_true_inputs(test, err));
        const ash_status status = run_tick(test, true, NULL, NULL);
        hashes[run] = ash_hash(test->world);

        for (uint32_t i = first; i < end; i++) {
            collect_gaps(store->types.all.items[i], &test->gaps);
        }
        if (status == ASH_NO_MEMORY || test->gaps.failed) {
            return ash_no_memory(err);
        }
    }

    *are_used = gaps_are_used(hashes, &test->gaps);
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

    for (uint32_t i = 0; i < store->types.all.count; i++) {
        is_suspect |= has_unproven_gaps(store->types.all.items[i]);
        if (holds_integer_as_float(store->types.all.items[i])) {
            return report_description(test, store->types.all.items[i],
                                      "seems to hold a negative integer in an ASH_F32 field, which "
                                      "a save turns into NaN; use ASH_FIELD_STRUCT",
                                      err);
        }
    }

    /* All are probed at once, and one by one only to name the culprit. */
    if (is_suspect) {
        ASH_TRY(probe_gaps(test, 0, store->types.all.count, &is_suspect, err));
    }
    for (uint32_t i = 0; is_suspect && i < store->types.all.count; i++) {
        bool are_used = false;
        ASH_TRY(probe_gaps(test, i, i + 1, &are_used, err));
        if (are_used) {
            return report_description(test, store->types.all.items[i],
                                      "has a member that is in no field; list every member", err);
        }
    }
    return ASH_OK;
}

/* Reads the first run's save into a world of its own, to compare field by field. */
static ash_status report_second_run(sync_test *test, ash_error *err) {
    const ash_load_desc source = {.name = NULL};
    ash__file file = {.reader = {test->first_result.data, test->first_result.size, 0, false},
                      .desc = &source,
                      .err = err};

    ash_world *first = NULL;
    ash_status status = ash__read_staged(&file, test->world->store, NULL, &first);
    if (status == ASH_OK) {
        status = ash_diff(first, test->world, &test->found, err);
    }
    ash_world_destroy(first);

    if (!test->culprit && test->steps_repeated < test->steps.count) {
        test->culprit = test->steps.items[test->steps_repeated].name;
    }
    return status == ASH_NO_MEMORY ? status : report(test, "a second run differs", err);
}

/* Everything before the real run. On success, the world is back where it was. */
static ash_status rehearse(sync_test *test, const ash_sync_test_desc *desc, uint64_t *first_hash,
                           ash_error *err) {
    ash_world *world = test->world;
    ASH_TRY(run_tick(test, true, note_step, err));
    if (find_unstamped_write(world->store, &test->found) || test->found.component[0]) {
        return report_unstamped_write(test, err);
    }

    *first_hash = ash_hash(world);
    ash__put_state(&test->first_result, world->store, &test->layouts);
    if (test->first_result.failed) {
        return ash_no_memory(err);
    }

    ASH_TRY(check_descriptions(test, err));
    return mispredict(test, desc, err);
}

/* Only the last run is real. Whatever it finds, the world is left valid. */
static ash_status test_tick(sync_test *test, const ash_sync_test_desc *desc, ash_error *err) {
    ash_world *world = test->world;
    if (find_unstamped_write(world->store, &test->found)) {
        ash_go_cold(world);
        return report(test, "a write before this tick bypassed the stamps", err);
    }
    if (!keep_inputs(test)) {
        return ash_no_memory(err);
    }

    uint64_t first_hash = 0;
    ASH_TRY(ash__borrow_checkpoint(world, err));
    const uint64_t borrowed = ash__newest_checkpoint(&world->store->history);
    const ash_status status = rehearse(test, desc, &first_hash, err);
    ash__return_checkpoint(&world->store->history, borrowed);

    /* A rehearsal that was cut short may have left the world in one of its wrong ticks. */
    world->store->ticker.broken |= status != ASH_OK && status != ASH_DESYNC;
    ASH_TRY(status);

    ash_go_cold(world);
    ASH_TRY(submit_true_inputs(test, err));
    ASH_TRY(run_tick(test, false, check_step, err));

    /* The hash alone could differ because a handler of the tick's events changed the world. */
    const bool repeated = !test->culprit && test->steps_repeated == test->steps.count;
    return repeated || ash_hash(world) == first_hash ? settle_doubt(test, err)
                                                     : report_second_run(test, err);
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
    if (status == ASH_DESYNC) {
        test->doubted_until = 0;
    }
    if (difference) {
        *difference = test->found;
    }
    return status;
}

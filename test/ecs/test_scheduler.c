/* test_scheduler.c: the order of systems, ticks, time and random streams. */
#include "test/ecs/fixture.h"

#include <stdio.h>

#define MILLISECOND UINT64_C(1000000)

typedef struct diary {
    char text[128];
} diary;

static void write_down(void *user, const char *name) {
    diary *log = user;
    const size_t used = strlen(log->text);
    (void)snprintf(log->text + used, sizeof log->text - used, "%s", name);
}

static void write_stop(void *user, const char *name) {
    (void)name;
    write_down(user, ".");
}

static void idle(ash_iter *it) {
    (void)it;
}

static void systems_run_by_phase_then_as_added_then_as_constrained(void **state) {
    ash_world *world = *state;
    diary log = {""};
    ash_set_timing(world, &(ash_timing){write_down, write_stop, &log});

    add_system(world, .name = "out", .run = idle, .phase = ASH_SYNC_OUT);
    add_system(world, .name = "c", .run = idle, .after = {"b", "?absent"});
    add_system(world, .name = "d", .run = idle);
    add_system(world, .name = "b", .run = idle);
    add_system(world, .name = "a", .run = idle, .before = {"b", "out"});
    add_system(world, .name = "clean", .run = idle, .phase = ASH_CLEANUP);
    add_system(world, .name = "create", .run = idle, .phase = ASH_CREATE);
    add_system(world, .name = "in", .run = idle, .phase = ASH_SYNC_IN);
    add_listener(world, .name = "hear", .run = idle, .on = ASH_ON_ADD, .terms = {ASH_READ(Health)});
    spawn_health(world, 1);

    run_ticks(world, 1);
    assert_ptr_equal(ash_set_timing(world, NULL).user, &log);
    run_ticks(world, 1);
    assert_string_equal(log.text, "in.create.a.b.c.d.clean.hear.out.");
}

static void a_cycle_is_named_and_leaves_the_schedule_as_it_was(void **state) {
    ash_world *world = *state;
    ash_error err;
    add_system(world, .name = "a", .run = idle, .before = {"b"});
    add_system(world, .name = "b", .run = idle, .before = {"c"});

    assert_int_equal(
        ash_system_add(world, &(ash_system_desc){.name = "c", .run = idle, .before = {"a"}}, &err),
        ASH_INVALID);
    assert_string_equal(err.message, "the systems form a cycle: a before b before c before a");
    assert_string_equal(ash_system_at(world, 1)->name, "b");
    assert_null(ash_system_at(world, 2));
}

static void a_faulty_system_is_refused_with_its_cause(void **state) {
    const struct {
        ash_system_desc desc;
        const char *cause;
    } cases[] = {
        {{.name = "b"}, "the system b needs a function"},
        {{.name = "a", .run = idle}, "already in the world"},
        {{.name = "b", .run = idle, .phase = (ash_phase)3}, "no such phase"},
        {{.name = "b", .run = idle, .every = 2, .offset = 2}, "would never run"},
        {{.name = "b", .run = idle, .immediate = true, .query.terms = {ASH_READ(Health)}},
         "is immediate"},
        {{.name = "b", .run = idle, .piece_rows = 8}, "no terms to cut"},
        {{.name = "b", .run = idle, .phase = ASH_CLEANUP, .before = {"a"}},
         "whose phase is earlier"},
    };
    add_task(*state, "a", idle, NULL);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err;
        assert_int_equal(ash_system_add(*state, &cases[i].desc, &err), ASH_INVALID);
        assert_contains(err.message, cases[i].cause);
    }
}

static void write_tick(ash_iter *it) {
    write_down(it->user, (char[]){(char)('0' + ash_tick(it->world)), '\0'});
}

static void a_system_may_run_every_nth_tick(void **state) {
    diary log = {""};
    add_system(*state, .name = "slow", .run = write_tick, .user = &log, .every = 3, .offset = 1);

    run_ticks(*state, 9);
    assert_string_equal(log.text, "147");
}

static void spawn_and_look(ash_iter *it) {
    *(int32_t *)it->user = hp_of(it->world, spawn_health(it->world, 5));
    assert_int_equal(ash_step(it->world, NULL), ASH_INVALID);
    assert_int_equal(ash_checkpoint(it->world, NULL), ASH_INVALID);
}

static void an_immediate_system_sees_its_own_changes(void **state) {
    int32_t seen[2];
    add_system(*state, .name = "direct", .run = spawn_and_look, .user = &seen[0],
               .immediate = true);
    add_task(*state, "queued", spawn_and_look, &seen[1]);

    run_ticks(*state, 1);
    assert_int_equal(seen[0], 5);
    assert_int_equal(seen[1], INT32_MIN);
}

static void advance_runs_the_ticks_that_time_pays_for(void **state) {
    ash_world *world = *state;
    float fraction;

    assert_ok(ash_advance(world, 25 * MILLISECOND, &fraction, NULL));
    assert_int_equal(ash_tick(world), 1);
    assert_true(fraction == 0.5F);

    for (int i = 25; i < 1000; i++) {
        assert_ok(ash_advance(world, MILLISECOND, NULL, NULL));
    }
    assert_int_equal(ash_tick(world), 60);

    assert_ok(ash_advance(world, UINT64_MAX, NULL, NULL));
    assert_ok(ash_advance(world, 0, NULL, NULL));
    assert_int_equal(ash_tick(world), 68);
}

static void fail_on_request(ash_iter *it) {
    if (ash_next_input(it->world, NULL, NULL)) {
        ash_fail_tick(it->world, &(ash_error){ASH_LIMIT, "too much"});
        ash_fail_tick(it->world, NULL);
    }
}

static void a_failed_tick_stops_the_world_until_it_is_restored(void **state) {
    ash_world *world = *state;
    diary log = {""};
    ash_bytes bytes = {.data = NULL};
    const ash_save_desc output = {.sink = ash_bytes_sink(&bytes)};
    ash_error err;
    add_task(world, "fragile", fail_on_request, NULL);
    add_task(world, "later", write_tick, &log);
    assert_ok(ash_checkpoint(world, NULL));

    assert_ok(ash_submit(world, 0, Health, {1}));
    assert_int_equal(ash_step(world, &err), ASH_LIMIT);
    assert_string_equal(err.message, "tick 0, fragile: too much");
    assert_string_equal(log.text, "");

    assert_int_equal(ash_step(world, NULL), ASH_INVALID);
    assert_int_equal(ash_checkpoint(world, NULL), ASH_INVALID);
    assert_int_equal(ash_save(world, &output, NULL), ASH_INVALID);
    assert_int_equal(ash_record_start(world, &output, NULL), ASH_INVALID);

    assert_ok(ash_restore(world, 0, NULL, NULL));
    run_ticks(world, 1);
    assert_string_equal(log.text, "0");
}

static void a_random_stream_depends_on_its_key_alone(void **state) {
    ash_world *world = *state;
    ash_world *other = ash_world_create(&(ash_world_desc){.seed = 1}, NULL);
    ash_rng rng = ash_rng_open(world, "loot", ASH_NO_ENTITY);
    const uint64_t start = rng.state;

    uint32_t faces[6] = {0};
    for (int i = 0; i < 6000; i++) {
        faces[ash_rng_below(&rng, 6)]++;
    }
    for (int face = 0; face < 6; face++) {
        assert_in_range(faces[face], 850, 1150);
    }
    assert_int_equal(ash_rng_below(&rng, 0), 0);

    assert_int_equal(ash_rng_open(world, "loot", ASH_NO_ENTITY).state, start);
    assert_int_not_equal(ash_rng_open(world, "aim", ASH_NO_ENTITY).state, start);
    assert_int_not_equal(ash_rng_open(world, "loot", ASH_WORLD).state, start);
    assert_int_not_equal(ash_rng_open(other, "loot", ASH_NO_ENTITY).state, start);
    run_ticks(world, 1);
    assert_int_not_equal(ash_rng_open(world, "loot", ASH_NO_ENTITY).state, start);
    ash_world_destroy(other);
}

static void a_misspelt_constraint_stops_the_next_tick_and_names_the_nearest(void **state) {
    ash_world *world = *state;
    ash_error err;
    add_system(world, .name = "collide", .run = idle, .after = {"?fly", "integrate"});
    add_system(world, .name = "integrate", .run = idle);
    run_ticks(world, 1);

    add_system(world, .name = "aim", .run = idle, .before = {"colide"});
    assert_int_equal(ash_step(world, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "system aim runs before \"colide\", which is not in the world");
    assert_contains(err.message, "did you mean \"collide\"?");
    assert_int_equal(ash_tick(world), 1);

    add_system(world, .name = "colide", .run = idle);
    run_ticks(world, 1);
}

static void an_optional_name_orders_the_system_once_it_is_there(void **state) {
    ash_world *world = *state;
    add_system(world, .name = "a", .run = idle, .after = {"?b"});
    run_ticks(world, 1);

    add_system(world, .name = "b", .run = idle);
    assert_string_equal(ash_system_at(world, 0)->name, "b");
    assert_int_equal(ash_system_add(world, &(ash_system_desc){.name = "?c", .run = idle}, NULL),
                     ASH_INVALID);
}

static ash_status hold_key(void *user, ash_world *world) {
    return ash_tick(world) < *(uint64_t *)user ? ash_submit(world, 1, Health, {1}) : ASH_IO;
}

static void expect_one_input(ash_iter *it) {
    const ash_input *first = ash_next_input(it->world, NULL, NULL);
    assert_non_null(first);
    assert_null(ash_next_input(it->world, NULL, first));
}

static void each_tick_of_an_advance_gets_one_input_at_any_frame_rate(void **state) {
    ash_world *world = *state;
    uint64_t last_tick = 180;
    const ash_advance_desc desc = {.before_tick = hold_key, .user = &last_tick};
    add_task(world, "read", expect_one_input, NULL);

    for (uint64_t frame_ms = 40; frame_ms >= 2; frame_ms /= 4) {
        for (uint64_t ms = 0; ms < 1000; ms += frame_ms) {
            assert_ok(ash_advance_with(world, frame_ms * MILLISECOND, &desc, NULL, NULL));
        }
    }
    assert_int_equal(ash_tick(world), 180);

    assert_int_equal(ash_advance_with(world, 40 * MILLISECOND, &desc, NULL, NULL), ASH_IO);
    assert_int_equal(ash_tick(world), 180);
}

static void a_system_of_resources_alone_runs_once_or_not_at_all(void **state) {
    ash_world *world = *state;
    visits unpaused = {.count = 0};
    visits optional = {.count = 0};
    add_system(world, "unpaused", note_visits, .query.terms = {ASH_NONE(Score)}, .user = &unpaused);
    add_system(world, "optional", note_visits, .query.terms = {ASH_OPTIONAL(Score)},
               .user = &optional);
    run_ticks(world, 1);

    spawn_health(world, 1);
    ash_spawn_with(world, ASH_DEFAULT(Position));
    run_ticks(world, 1);

    assert_ok(ash_add(world, ASH_WORLD, Score));
    run_ticks(world, 1);

    assert_int_equal(unpaused.calls, 2);
    assert_int_equal(optional.calls, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(systems_run_by_phase_then_as_added_then_as_constrained),
        world_test(a_cycle_is_named_and_leaves_the_schedule_as_it_was),
        world_test(a_faulty_system_is_refused_with_its_cause),
        world_test(a_system_may_run_every_nth_tick),
        world_test(an_immediate_system_sees_its_own_changes),
        world_test(advance_runs_the_ticks_that_time_pays_for),
        world_test(a_failed_tick_stops_the_world_until_it_is_restored),
        world_test(a_random_stream_depends_on_its_key_alone),
        world_test(a_misspelt_constraint_stops_the_next_tick_and_names_the_nearest),
        world_test(an_optional_name_orders_the_system_once_it_is_there),
        world_test(each_tick_of_an_advance_gets_one_input_at_any_frame_rate),
        world_test(a_system_of_resources_alone_runs_once_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

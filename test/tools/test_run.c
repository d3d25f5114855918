/* test_run.c: the built command and `ashlar run`, as a user meets them, from an empty folder. */
#include "sim/base/file.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/games/game.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the hash at the end of the recording, once every tick of it has been verified. */
static uint64_t replay(const char *path, ash_save_info *info) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));

    const ash_load_desc file = {.data = bytes.data, .size = bytes.size};
    const game *recorded = game_of_file(&file, info, NULL);
    assert_non_null(recorded);

    ash_world *world = game_create_world(recorded, NULL, NULL);
    ash_replay *playing = ash_replay_create(world, &file, NULL);
    while (ash_tick(world) < info->end_tick) {
        assert_ok(ash_replay_step(playing, NULL));
    }

    const uint64_t hash = ash_hash(world);
    ash_replay_destroy(playing);
    ash_world_destroy(world);
    ash_bytes_release(&bytes);
    return hash;
}

static void help_and_version_are_results(void **state) {
    const char *const cases[][2] = {
        {"--version", "ashlar " ASH_VERSION "\n"},
        {"--help", "arena"},
        {"run arena --seed x --help", "--sync-test"},
        {"help run", "Usage: ashlar run"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const result done = ashlar(cases[i][0]);
        assert_int_equal(done.status, 0);
        assert_contains(done.out, cases[i][1]);
    }
}

static void wrong_usage_is_status_2_with_the_nearest_name(void **state) {
    (void)state;

    assert_refused("", 2, "Usage: ashlar COMMAND");
    assert_refused("rnu", 2, "did you mean \"run\"");
    assert_refused("arena", 2, "ashlar run arena");
    assert_refused("run", 2, "run needs GAME");
    assert_refused("run arena --tick 5", 2, "did you mean \"--ticks\"");
    assert_refused("run arena --threads 0", 2, "--threads takes a whole number from 1 to 256");
    assert_refused("run arena --save same --record same", 2, "same is named twice");
}

static void bad_input_is_status_1_and_empties_no_file(void **state) {
    char kept[8];
    (void)state;
    assert_ok(ash_file_replace("kept", "text", 4, NULL));

    assert_refused("run areena", 1, "did you mean \"arena\"");
    assert_refused("run absent.json", 1, "absent.json");
    assert_refused("run tank.vox", 1, "--machine");
    assert_refused("run dock.tmj", 1, "under a scene's \"maps\"");
    assert_refused("run raid.xml", 1, "`ashlar tree`");
    assert_refused("run arena --machine m.vox --record kept", 1, "arena has no machines");
    assert_refused("run --load absent --trace kept", 1, "absent: cannot open");
    assert_refused("run --load kept --save kept", 1, "kept");
    assert_refused("run arena --record absent/file", 1, "absent/file: cannot write");
    assert_refused("run arena --ticks 1 >&-", 1, "standard output");

    read_text("kept", kept, sizeof kept);
    assert_string_equal(kept, "text");
}

static void a_bad_output_path_is_told_before_the_first_tick(void **state) {
    (void)state;
    assert_refused("run arena --record begun --save absent/file", 1, "absent/file: cannot write");
    assert_refused("run arena --record begun --dump .", 1, ".: cannot write");
    assert_refused("run arena --record begun --dump ./begun", 2, "named twice");
    assert_refused("run absent.json --save begun", 1, "absent.json");

    ash_bytes bytes = {0};
    assert_int_equal(ash_file_read("begun", 0, &bytes, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_file_read("begun.0.tmp", 0, &bytes, NULL), ASH_NOT_FOUND);
}

static void the_summary_has_the_outcome_and_the_scoreboard(void **state) {
    const result done = ashlar("run arena");
    (void)state;

    assert_int_equal(done.status, 0);
    assert_contains(done.out, "arena: victory after");
    assert_contains(done.out, "kills");
    assert_contains(done.out, "Bot 4");
    assert_string_equal(done.err, "");
}

static void the_json_has_every_promised_key(void **state) {
    (void)state;
    assert_int_equal(ashlar("run arena --ticks=90 --players 3 --json").status, 0);

    ash_json *json = read_json("out");
    const ash_json *times = ash_json_get(json, "tick_us");
    assert_string_equal(text_of(json, "ticks"), "90");
    assert_int_equal(strlen(text_of(json, "hash")), 16);
    assert_string_equal(text_of(json, "outcome"), "undecided");
    assert_string_equal(text_of(json, "blocks_destroyed"), "0");
    assert_string_equal(text_of(json, "machines_built"), "0");
    assert_string_equal(text_of(json, "machines_reused"), "0");
    assert_int_equal(ash_json_get(json, "scoreboard")->count, 3);
    assert_true(strtod(text_of(times, "p50"), NULL) <= strtod(text_of(times, "p99"), NULL));
    assert_true(strtod(text_of(times, "p99"), NULL) <= strtod(text_of(times, "max"), NULL));
    ash_json_destroy(json);
}

static void only_the_seed_changes_the_hash(void **state) {
    const uint64_t hash = hash_of("run arena --ticks 150 --seed 5 --json");
    (void)state;

    assert_int_equal(hash_of("run arena --ticks 150 --seed 5 --json --threads 7"), hash);
    assert_int_equal(hash_of("run arena --ticks 150 --seed 5 --json --sync-test"), hash);
    assert_int_not_equal(hash_of("run arena --ticks 150 --seed 6 --json"), hash);
}

static void a_saved_run_continues_as_if_it_had_never_stopped(void **state) {
    const uint64_t whole = hash_of("run arena --seed 3 --players 5 --ticks 400 --json");
    (void)state;

    const uint64_t first = hash_of("run arena --seed 3 --players 5 --ticks 1 --save s --json");
    assert_int_equal(hash_of("run --load s --ticks 1 --json"), first);
    hash_of("run arena --load s --ticks 250 --save s --json");
    assert_int_equal(hash_of("run --load s --ticks 400 --json"), whole);

    assert_contains(ashlar("run --load s --ticks 251 --seed 9").err, "ignored");
    assert_refused("run --load s --ticks 100", 1, "saved at tick 250");
    assert_refused("run siege --load s", 1, "a save of arena, not of siege");
}

static void a_recording_replays_to_the_runs_hash(void **state) {
    ash_save_info info;
    (void)state;

    const uint64_t hash = hash_of("run arena --ticks 200 --record r --json");
    assert_int_equal(replay("r", &info), hash);
    assert_false(info.is_cut);
    assert_int_equal(info.direct_changes, 0);
    assert_refused("run --load r", 1, "ashlar replay");

    hash_of("run arena --ticks 200 --record r --sync-test --json");
    assert_int_equal(replay("r", &info), hash);
}

static void an_interrupted_run_closes_its_recording_and_reports(void **state) {
    const result done = signal_an_endless_run(SIGTERM);
    ash_save_info info;
    (void)state;

    assert_contains(done.err, "interrupted at tick");
    assert_int_equal(replay("live", &info), hash_in_output());
    assert_false(info.is_cut);
}

static void the_trace_and_the_dump_are_json(void **state) {
    char start[4096];
    (void)state;
    assert_int_equal(ashlar("run arena --ticks 100 --trace t.json --dump d.json").status, 0);

    ash_json *trace = read_json("t.json");
    const ash_json *events = ash_json_get(trace, "traceEvents");
    uint32_t ticks = 0;
    int depth = 0;
    for (uint32_t i = 0; i < events->count; i++) {
        const char phase = *text_of(&events->items[i], "ph");
        ticks += phase == 'X';
        depth += (phase == 'B') - (phase == 'E');
    }

    assert_int_equal(ticks, 100);
    assert_int_equal(depth, 0);
    read_text("t.json", start, sizeof start);
    assert_contains(start, "\"players.admit\"");
    ash_json_destroy(trace);
    ash_json_destroy(read_json("d.json"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version_are_results),
        cmocka_unit_test(wrong_usage_is_status_2_with_the_nearest_name),
        cmocka_unit_test(bad_input_is_status_1_and_empties_no_file),
        cmocka_unit_test(a_bad_output_path_is_told_before_the_first_tick),
        cmocka_unit_test(the_summary_has_the_outcome_and_the_scoreboard),
        cmocka_unit_test(the_json_has_every_promised_key),
        cmocka_unit_test(only_the_seed_changes_the_hash),
        cmocka_unit_test(a_saved_run_continues_as_if_it_had_never_stopped),
        cmocka_unit_test(a_recording_replays_to_the_runs_hash),
        cmocka_unit_test(an_interrupted_run_closes_its_recording_and_reports),
        cmocka_unit_test(the_trace_and_the_dump_are_json),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}

/* test_replay.c: `ashlar replay`, on recordings that are whole, cut short, damaged and untrue. */
#include "sim/base/file.h"
#include "sim/base/health.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/games/game.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static ash_bytes read_bytes(const char *path) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    return bytes;
}

static void every_game_replays_to_the_hash_of_its_run(void **state) {
    (void)state;
    for (uint32_t i = 0; game_at(i); i++) {
        char line[128];
        (void)snprintf(line, sizeof line, "run %s --ticks 40 --record r --json", game_at(i)->name);

        const uint64_t hash = hash_of(line);
        assert_int_equal(hash_of("replay r --json"), hash);
    }
}

static void a_whole_match_replays_to_its_outcome(void **state) {
    (void)state;
    const uint64_t hash = hash_of("run arena --record r --json");

    const result done = ashlar("replay r --json");
    assert_int_equal(hash_in_output(), hash);
    assert_contains(done.out, "\"outcome\": \"victory\"");
    assert_contains(done.out, "\"cut\": false");
    assert_string_equal(done.err, "");
}

static void a_part_of_a_match_ends_on_the_world_that_a_run_had_there(void **state) {
    (void)state;
    const uint64_t hash = hash_of("run arena --ticks 700 --dump ran --json");
    (void)hash_of("run arena --record r --json");

    assert_int_equal(hash_of("replay r --from 650 --ticks 700 --dump replayed --json"), hash);
    assert_int_equal(hash_of("replay r --from 700 --ticks 700 --json"), hash);
    assert_contains(ashlar("replay r --from 650 --ticks 700").out, " 50 ticks\n");

    ash_bytes ran = read_bytes("ran");
    ash_bytes replayed = read_bytes("replayed");
    assert_same_bytes(ran, replayed);
    ash_bytes_release(&ran);
    ash_bytes_release(&replayed);
}

static void a_tick_that_the_recording_lacks_is_refused(void **state) {
    (void)state;
    (void)hash_of("run arena --ticks 30 --save s --json");
    (void)hash_of("run --load s --ticks 60 --record r --json");

    assert_refused("replay r --from 61", 1, "not within 30 to 60");
    assert_refused("replay r --from 29", 1, "not within 30 to 60");
    assert_refused("replay r --ticks 29", 1, "starts at tick 30");
    assert_refused("replay r --from 50 --ticks 40", 2, "--from is past --ticks");
    assert_refused("replay r --dump ./r", 2, "--dump would overwrite the input r");
    assert_refused("replay r --dump absent/d", 1, "absent/d: cannot write");
    assert_refused("replay s", 1, "ashlar run --load");
}

static void a_killed_run_plays_to_its_last_whole_tick_and_says_so(void **state) {
    (void)state;
    assert_int_equal(signal_an_endless_run(SIGKILL).status, -1);

    const result done = ashlar("replay live --json");
    assert_int_equal(done.status, 0);
    assert_contains(done.err, "live was cut short");
    assert_contains(done.out, "\"cut\": true");

    char line[128];
    const uint64_t hash = hash_in_output();
    ash_json *summary = read_json("out");
    (void)snprintf(line, sizeof line, "run arena --endless --json --ticks %s",
                   text_of(summary, "ticks"));
    ash_json_destroy(summary);
    assert_int_equal(hash_of(line), hash);
}

static void a_damaged_file_is_refused_with_its_name(void **state) {
    (void)state;
    (void)hash_of("run arena --ticks 50 --record r --json");
    ash_bytes bytes = read_bytes("r");

    for (size_t at = 0; at < bytes.size; at += bytes.size / 12) {
        bytes.data[at] ^= 0x10;
        assert_ok(ash_file_replace("damaged", bytes.data, bytes.size, NULL));
        assert_refused("replay damaged", 1, "damaged: ");
        bytes.data[at] ^= 0x10;
    }

    assert_ok(ash_file_replace("stub", bytes.data, 30, NULL));
    assert_refused("replay stub", 1, "cut short before its first state");
    assert_refused("replay absent", 1, "absent: cannot open");
    ash_bytes_release(&bytes);
}

static void what_comes_before_the_damage_can_still_be_reached(void **state) {
    (void)state;
    const uint64_t hash = hash_of("run arena --ticks 20 --json");
    (void)hash_of("run arena --ticks 300 --record r --json");
    ash_bytes bytes = read_bytes("r");
    bytes.data[bytes.size - 100] ^= 0x10;
    assert_ok(ash_file_replace("damaged", bytes.data, bytes.size, NULL));

    const result done = ashlar("replay damaged --from 20 --ticks 20 --json");
    assert_int_equal(done.status, 1);
    assert_contains(done.err, "skipped what follows tick 29");
    assert_int_equal(hash_in_output(), hash);
    assert_refused("diff r damaged", 1, "damaged: only the ticks up to 29");
    ash_bytes_release(&bytes);
}

/* The recording's bound is 60 MB for 40 minutes, in proportion. */
static void the_files_of_a_siege_are_small(void **state) {
    (void)state;
    (void)hash_of("run siege --ticks 1440 --record r --save s --json");
    ash_bytes save = read_bytes("s");
    ash_bytes recording = read_bytes("r");

    assert_in_range(save.size, 1, 600000);
    assert_in_range(recording.size, 1, 600000);
    ash_bytes_release(&save);
    ash_bytes_release(&recording);
}

static void mend_at_tick_70(ash_iter *it) {
    if (ash_tick(it->world) == 70) {
        ash_write(it, ash_health)[0].current++;
    }
}

static void a_recording_from_a_build_that_plays_otherwise_fails_at_that_tick(void **state) {
    (void)state;
    const game *arena = game_find("arena", NULL);
    const ash_system_desc fault = {
        .name = "fault", .run = mend_at_tick_70, .query.terms = {ASH_WRITE(ash_health)}};

    ash_bytes bytes = {0};
    ash_world *world = game_create_world(arena, NULL, NULL);
    assert_ok(ash_system_add(world, &fault, NULL));
    assert_ok(game_start(arena, world, NULL, NULL));
    assert_ok(ash_record_start(
        world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes), .label = "arena"}, NULL));
    assert_ok(game_join_bots(arena, world, 0, NULL));
    run_ticks(world, 90);
    assert_ok(ash_record_stop(world, NULL, NULL));
    assert_ok(ash_file_replace("untrue", bytes.data, bytes.size, NULL));

    assert_int_equal(ashlar("replay untrue --ticks 70").status, 0);
    assert_refused("replay untrue", 1, "tick 70 gave the hash");
    ash_world_destroy(world);
    ash_bytes_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_game_replays_to_the_hash_of_its_run),
        cmocka_unit_test(a_whole_match_replays_to_its_outcome),
        cmocka_unit_test(a_part_of_a_match_ends_on_the_world_that_a_run_had_there),
        cmocka_unit_test(a_tick_that_the_recording_lacks_is_refused),
        cmocka_unit_test(a_killed_run_plays_to_its_last_whole_tick_and_says_so),
        cmocka_unit_test(a_damaged_file_is_refused_with_its_name),
        cmocka_unit_test(what_comes_before_the_damage_can_still_be_reached),
        cmocka_unit_test(the_files_of_a_siege_are_small),
        cmocka_unit_test(a_recording_from_a_build_that_plays_otherwise_fails_at_that_tick),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}

/* test_corrections.c: a recording that was made under other rules still opens whole. */
#include "sim/base/file.h"
#include "sim/base/health.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/games/game.h"

#include <stdlib.h>

enum { PARTING_TICK = 65, KEY_FRAME_TICKS = 20, LAST_TICK = 130 };

/* The rule that a correction has since taken away. */
static void grow_sturdier(ash_iter *it) {
    if (ash_tick(it->world) >= PARTING_TICK) {
        ash_write(it, ash_health)[0].maximum++;
    }
}

/* Records an arena match under the old rule, and gives its hash at each tick. */
static void record_old(const char *path, uint64_t leaving_tick, uint64_t hashes[LAST_TICK + 1]) {
    const game *arena = game_find("arena", NULL);
    const ash_system_desc rule = {
        .name = "old", .run = grow_sturdier, .query.terms = {ASH_WRITE(ash_health)}};
    ash_bytes bytes = {0};
    const ash_save_desc desc = {ash_bytes_sink(&bytes), "arena", KEY_FRAME_TICKS};

    ash_world *world = game_create_world(arena, &(ash_world_desc){.seed = 1}, NULL);
    assert_ok(ash_system_add(world, &rule, NULL));
    assert_ok(game_start(arena, world, NULL, NULL));
    assert_ok(ash_record_start(world, &desc, NULL));
    assert_ok(game_join_bots(arena, world, 0, NULL));

    for (uint64_t tick = 0; tick < LAST_TICK; tick++) {
        assert_ok(tick == leaving_tick ? game_leave(world, 2) : ASH_OK);
        assert_ok(game_play_bots(arena, world, NULL));
        assert_ok(ash_step(world, NULL));
        hashes[tick + 1] = ash_hash(world);
    }

    assert_ok(ash_record_stop(world, NULL, NULL));
    assert_ok(ash_file_replace(path, bytes.data, bytes.size, NULL));
    ash_world_destroy(world);
    ash_bytes_release(&bytes);
}

static uint64_t hashes[LAST_TICK + 1];

static int record_matches(void **state) {
    if (enter_scratch(state) != 0) {
        return -1;
    }

    record_old("left", 90, hashes);
    record_old("old", UINT64_MAX, hashes);
    return ashlar("run arena --ticks 130 --record new").status;
}

static uint64_t hash_in_dump(void) {
    ash_json *dump = read_json("dump");
    const uint64_t hash = strtoull(text_of(dump, "hash"), NULL, 16);
    ash_json_destroy(dump);
    return hash;
}

static void replay_names_the_release_and_the_tick_at_which_the_rules_part(void **state) {
    (void)state;
    assert_refused("replay old", 1, "old: tick 65 gave the hash");
    assert_refused("replay old", 1, "release " ASH_VERSION " wrote it, and this is ");
    assert_int_equal(hash_of("replay old --ticks 65 --json"), hashes[65]);
}

static void a_key_frame_past_that_tick_is_the_world_as_recorded(void **state) {
    (void)state;
    assert_int_equal(hash_of("replay old --from 100 --ticks 100 --json"), hashes[100]);

    const result done = ashlar("replay old --ticks 120 --dump dump --json");
    assert_int_equal(done.status, 1);
    assert_contains(done.err, "tick 65 gave the hash");
    assert_contains(done.out, "\"as_recorded\": true");
    assert_int_equal(hash_in_dump(), hashes[120]);
}

static void a_tick_between_key_frames_is_reached_and_said_to_differ(void **state) {
    (void)state;
    const result done = ashlar("replay old --from 85 --dump dump --json");

    assert_int_equal(done.status, 1);
    assert_contains(done.err, "tick 80 gave the hash");
    assert_contains(done.out, "\"ticks\": 130,");
    assert_contains(done.out, "\"as_recorded\": false");
    assert_int_equal(hash_in_dump(), hash_in_output());
}

static void diff_takes_the_tick_from_the_hashes_and_the_values_from_a_key_frame(void **state) {
    (void)state;
    assert_int_equal(ashlar("diff old old").status, 0);

    result done = ashlar("diff old new");
    assert_contains(done.out, "first differ at tick 66, entity ");
    assert_contains(done.out, "in ash_health.maximum:\n  old: 115\n  new: 100\n");
    assert_contains(done.err, "those of tick 80");

    done = ashlar("diff old left");
    assert_contains(done.out, "first differ at tick 91");
    assert_contains(done.err, "those of tick 100");

    (void)hash_of("run arena --ticks 135 --save later --json");
    assert_contains(ashlar("diff old later").err, "tick 130 is compared with tick 135");
}

static void the_viewer_shows_every_tick_and_says_where_the_rules_part(void **state) {
    (void)state;
    const result done = ashlar("view old --html page");
    assert_int_equal(done.status, 0);
    assert_contains(done.err, "tick 65 gave the hash");

    ash_bytes page = {0};
    assert_ok(ash_file_read("page", 0, &page, NULL));
    assert_true(ash_bytes_sink(&page).put(&page, "", 1));
    assert_non_null(strstr((const char *)page.data, ",128,129,130]"));
    assert_non_null(strstr((const char *)page.data, "release " ASH_VERSION " wrote it"));
    ash_bytes_release(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_names_the_release_and_the_tick_at_which_the_rules_part),
        cmocka_unit_test(a_key_frame_past_that_tick_is_the_world_as_recorded),
        cmocka_unit_test(a_tick_between_key_frames_is_reached_and_said_to_differ),
        cmocka_unit_test(diff_takes_the_tick_from_the_hashes_and_the_values_from_a_key_frame),
        cmocka_unit_test(the_viewer_shows_every_tick_and_says_where_the_rules_part),
    };
    return cmocka_run_group_tests(tests, record_matches, NULL);
}

/* test_recordings.c: writing recordings, and playing them back. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <stdio.h>

enum { MOST_TICKS = 64 };

typedef struct studio {
    ash_world *world;
    ash_world *viewer; /* Installed, with no state. */
    ash_bytes bytes;
    uint64_t hashes[MOST_TICKS]; /* As each tick began. */
    ash_save_info info;
} studio;

static void start(studio *take, uint32_t first_tick) {
    *take =
        (studio){.world = harbour_world(NULL, first_tick), .viewer = ash_world_create(NULL, NULL)};
    const ash_save_desc desc = {ash_bytes_sink(&take->bytes), "harbour", 10};

    assert_ok(harbour_install(take->viewer));
    assert_ok(ash_record_start(take->world, &desc, NULL));
}

static void play(studio *take, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        take->hashes[ash_tick(take->world)] = ash_hash(take->world);
        assert_ok(harbour_play(take->world, 1));
    }
    take->hashes[ash_tick(take->world)] = ash_hash(take->world);
}

static ash_replay *stop_and_open(studio *take) {
    assert_ok(ash_record_stop(take->world, &take->info, NULL));

    const ash_load_desc file = file_of(&take->bytes);
    ash_replay *replay = ash_replay_create(take->viewer, &file, NULL);
    assert_non_null(replay);
    return replay;
}

static void finish(studio *take, ash_replay *replay) {
    ash_replay_destroy(replay);
    ash_world_destroy(take->world);
    ash_world_destroy(take->viewer);
    ash_bytes_release(&take->bytes);
}

static void assert_plays_to(const studio *take, ash_replay *replay, uint64_t end) {
    while (ash_tick(take->viewer) < end) {
        assert_ok(ash_replay_step(replay, NULL));
        assert_int_equal(ash_hash(take->viewer), take->hashes[ash_tick(take->viewer)]);
    }
    assert_int_equal(ash_replay_step(replay, NULL), ASH_NOT_FOUND);
}

static void a_replay_repeats_every_tick_with_the_assets_that_inputs_named(void **state) {
    (void)state;
    studio take;
    start(&take, 2);
    play(&take, 25);
    ash_replay *replay = stop_and_open(&take);

    assert_int_equal(ash_tick(take.viewer), 2);
    assert_plays_to(&take, replay, 27);

    const ash_load_desc file = file_of(&take.bytes);
    ash_save_info info;
    assert_ok(ash_save_info_read(&file, &info, NULL));
    assert_true(info.is_recording && !info.is_cut);
    assert_int_equal(info.end_tick, 27);
    assert_int_equal(info.direct_changes, 0);
    assert_string_equal(info.label, "harbour");
    finish(&take, replay);
}

static void seeking_reaches_any_tick_in_either_direction(void **state) {
    (void)state;
    const uint64_t stops[] = {36, 1, 11, 12, 30, 29, 10, 10, 21};
    studio take;
    start(&take, 1);
    play(&take, 35);
    ash_replay *replay = stop_and_open(&take);

    uint64_t hash;
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        assert_ok(ash_replay_seek(replay, stops[i], NULL));
        assert_int_equal(ash_hash(take.viewer), take.hashes[stops[i]]);
        assert_true(ash_replay_hash(replay, stops[i], &hash));
        assert_int_equal(hash, take.hashes[stops[i]]);
        spawn_numbered(take.viewer, ASH_DEFAULT_GROUP, i % 2, NULL);
    }

    assert_int_equal(ash_replay_seek(replay, 0, NULL), ASH_NOT_FOUND);
    assert_false(ash_replay_hash(replay, 37, &hash));
    finish(&take, replay);
}

static void a_recording_cut_anywhere_plays_to_its_last_whole_tick(void **state) {
    (void)state;
    size_t sizes[13]; /* Once so many ticks had been written. */
    studio take;
    start(&take, 0);
    for (size_t tick = 0; tick < COUNT_OF(sizes); tick++) {
        play(&take, tick > 0);
        sizes[tick] = take.bytes.size;
    }

    uint64_t whole = 0;
    for (ash_load_desc cut = {.data = take.bytes.data}; cut.size <= take.bytes.size; cut.size++) {
        ash_save_info info;
        whole += whole + 1 < COUNT_OF(sizes) && cut.size == sizes[whole + 1];

        assert_int_equal(ash_save_info_read(&cut, &info, NULL),
                         cut.size < sizes[0] ? ASH_BAD_DATA : ASH_OK);
        assert_true(cut.size < sizes[0] || (info.is_cut && info.end_tick == whole));

        if (cut.size >= sizes[0] && cut.size % 97 == 0) {
            ash_replay *replay = ash_replay_create(take.viewer, &cut, NULL);
            assert_plays_to(&take, replay, whole);
            ash_replay_destroy(replay);
        }
    }
    finish(&take, NULL);
}

static void a_recording_damaged_anywhere_is_refused(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    play(&take, 5);
    ash_replay_destroy(stop_and_open(&take));
    const ash_load_desc file = file_of(&take.bytes);
    ash_error err;

    for (size_t at = 0; at < file.size; at++) {
        take.bytes.data[at] ^= 0x40;
        assert_null(ash_replay_create(take.viewer, &file, &err));
        assert_int_equal(err.status, ASH_BAD_DATA);
        take.bytes.data[at] ^= 0x40;
    }

    assert_int_equal(ash_load(take.viewer, &file, &err), ASH_BAD_DATA);
    assert_contains(err.message, "this is a recording, not a save");
    finish(&take, NULL);
}

static void keep_skip(void *user, const char *message) {
    ash_error *loss = user;
    (void)snprintf(loss->message, sizeof loss->message, "%s", message);
}

static void a_damaged_recording_plays_up_to_the_damage_if_losses_are_allowed(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    play(&take, 14);
    const size_t sound = take.bytes.size;
    play(&take, 9);
    take.bytes.data[sound + 3] ^= 1;

    ash_error loss = {ASH_OK, ""};
    ash_load_desc file = file_of(&take.bytes);
    file.on_skip = keep_skip;
    file.user = &loss;
    assert_ok(ash_save_info_read(&file, &take.info, NULL));
    assert_true(take.info.is_cut && take.info.is_damaged);

    ash_replay *replay = ash_replay_create(take.viewer, &file, NULL);
    assert_contains(loss.message, "test.save: offset ");
    assert_contains(loss.message, "skipped what follows tick 14");
    assert_plays_to(&take, replay, 14);
    finish(&take, replay);
}

static void a_direct_change_is_counted_and_replayed(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    play(&take, 4);
    ash_spawn_with(take.world, ASH_DEFAULT(Keel));
    play(&take, 4);
    ash_replay *replay = stop_and_open(&take);

    assert_int_equal(take.info.direct_changes, 1);
    assert_plays_to(&take, replay, 8);
    finish(&take, replay);
}

static void a_rollback_leaves_only_the_corrected_ticks(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    play(&take, 9);
    assert_ok(ash_checkpoint(take.world, NULL));
    assert_ok(ash_submit(take.world, 1, Salvo, {.damage = 50}));
    play(&take, 6);

    assert_ok(ash_restore(take.world, 9, NULL, NULL));
    play(&take, 3);
    ash_replay *replay = stop_and_open(&take);

    assert_plays_to(&take, replay, 12);
    finish(&take, replay);
}

static void loading_an_earlier_state_starts_the_recording_afresh(void **state) {
    (void)state;
    ash_world *young = harbour_world(NULL, 1);
    ash_bytes save = save_of(young);
    studio take;
    start(&take, 5);
    play(&take, 2);

    assert_ok(load_bytes(take.world, &save, NULL));
    play(&take, 2);
    ash_replay *replay = stop_and_open(&take);

    assert_int_equal(ash_tick(take.viewer), 1);
    assert_int_equal(take.info.tick, 1);
    assert_plays_to(&take, replay, 3);
    finish(&take, replay);
    ash_bytes_release(&save);
    ash_world_destroy(young);
}

static void the_sync_test_is_not_recorded(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    run_sync_ticks(take.world, 5);
    ash_replay *replay = stop_and_open(&take);

    assert_int_equal(take.info.direct_changes, 0);
    assert_ok(ash_replay_seek(replay, 5, NULL));
    assert_int_equal(ash_hash(take.viewer), ash_hash(take.world));
    finish(&take, replay);
}

static void meddle(ash_iter *it) {
    ash_spawn(it->world, NULL);
}

static void a_replay_on_other_rules_names_the_first_tick_that_differs(void **state) {
    (void)state;
    studio take;
    ash_error err;
    start(&take, 0);
    play(&take, 9);
    add_system(take.viewer, .name = "meddle", .run = meddle, .every = 9, .offset = 6);
    ash_replay *replay = stop_and_open(&take);

    assert_int_equal(ash_replay_seek(replay, 9, &err), ASH_DESYNC);
    assert_contains(err.message, "test.save: tick 6 gave the hash");
    assert_contains(err.message, "release " ASH_VERSION " wrote it");
    assert_int_equal(ash_tick(take.viewer), 9);
    finish(&take, replay);
}

static void ignore_skip(void *user, const char *message) {
    (void)user;
    (void)message;
}

static void count_skip(void *user, const char *message) {
    assert_contains(message, "Health");
    ++*(int *)user;
}

static void a_component_that_only_a_later_patch_has_is_told_once_and_is_not_the_end(void **state) {
    (void)state;
    studio take;
    start(&take, 0);
    play(&take, 3);
    ash_spawn_with(take.world, ASH_DEFAULT(Health));
    play(&take, 20);
    ash_replay *replay = stop_and_open(&take);

    ash_error err;
    assert_ok(ash_replay_seek(replay, 2, NULL));
    assert_int_equal(ash_replay_step(replay, &err), ASH_BAD_DATA);
    assert_contains(err.message, "Health");
    ash_replay_destroy(replay);

    int skips = 0;
    const ash_load_desc file = {
        .data = take.bytes.data, .size = take.bytes.size, .on_skip = count_skip, .user = &skips};
    replay = ash_replay_create(take.viewer, &file, NULL);
    assert_int_equal(ash_replay_seek(replay, 3, NULL), ASH_DESYNC);
    assert_ok(ash_replay_seek(replay, 10, NULL));
    assert_int_equal(skips, 1);
    finish(&take, replay);
}

static void an_input_of_an_unknown_type_stops_the_replay(void **state) {
    (void)state;
    studio take;
    ash_error err;
    start(&take, 0);
    assert_ok(ash_submit(take.world, 0, Health, {1}));
    play(&take, 1);
    ash_load_desc file = file_of(&take.bytes);
    assert_null(ash_replay_create(take.viewer, &file, &err));
    assert_contains(err.message, "Health");

    file.on_skip = ignore_skip;
    ash_replay *replay = ash_replay_create(take.viewer, &file, NULL);
    assert_int_equal(ash_replay_step(replay, &err), ASH_BAD_DATA);
    assert_contains(err.message, "has not registered");
    finish(&take, replay);
}

static void a_sink_that_fails_stops_the_recording_and_not_the_game(void **state) {
    ash_world *world = *state;
    size_t room = 0;
    const ash_save_desc desc = {.sink = {put_while_there_is_room, &room}};
    assert_int_equal(ash_record_start(world, &desc, NULL), ASH_IO);

    room = 500;
    assert_ok(ash_record_start(world, &desc, NULL));
    assert_int_equal(ash_record_start(world, &desc, NULL), ASH_INVALID);
    run_ticks(world, 50);

    assert_int_equal(ash_record_stop(world, NULL, NULL), ASH_IO);
    assert_int_equal(ash_record_stop(world, NULL, NULL), ASH_INVALID);
}

static void ticks_that_a_load_replaces_are_counted(void **state) {
    ash_world *world = *state;
    ash_bytes opening = save_of(world);
    ash_bytes bytes = {0};
    ash_save_info written;
    ash_save_info read;
    assert_int_equal(ash_record_start(world, NULL, NULL), ASH_INVALID);
    assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL));

    run_ticks(world, 7);
    assert_ok(load_bytes(world, &opening, NULL));
    run_ticks(world, 3);
    assert_ok(ash_record_stop(world, &written, NULL));

    const ash_load_desc file = file_of(&bytes);
    assert_ok(ash_save_info_read(&file, &read, NULL));
    assert_true(written.end_tick == 3 && written.dropped_ticks == 7 && read.dropped_ticks == 7);
    ash_bytes_release(&opening);
    ash_bytes_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_repeats_every_tick_with_the_assets_that_inputs_named),
        cmocka_unit_test(seeking_reaches_any_tick_in_either_direction),
        cmocka_unit_test(a_recording_cut_anywhere_plays_to_its_last_whole_tick),
        cmocka_unit_test(a_recording_damaged_anywhere_is_refused),
        cmocka_unit_test(a_damaged_recording_plays_up_to_the_damage_if_losses_are_allowed),
        cmocka_unit_test(a_direct_change_is_counted_and_replayed),
        cmocka_unit_test(a_rollback_leaves_only_the_corrected_ticks),
        cmocka_unit_test(loading_an_earlier_state_starts_the_recording_afresh),
        cmocka_unit_test(the_sync_test_is_not_recorded),
        cmocka_unit_test(a_replay_on_other_rules_names_the_first_tick_that_differs),
        cmocka_unit_test(a_component_that_only_a_later_patch_has_is_told_once_and_is_not_the_end),
        cmocka_unit_test(an_input_of_an_unknown_type_stops_the_replay),
        world_test(a_sink_that_fails_stops_the_recording_and_not_the_game),
        world_test(ticks_that_a_load_replaces_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

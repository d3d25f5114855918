/* test_golden.c: files written by each format version load, and hash, as they always did.
 * All are of one match of harbour.h. Never write them again: a new version gets new files. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <stdio.h>

#define HASH_AT_TICK_14 UINT64_C(0x5da84d8e013facd1)
#define HASH_AT_TICK_20 UINT64_C(0x8149bbdc63432a15)

typedef struct golden {
    unsigned char data[16384];
    size_t size;
} golden;

static ash_load_desc read_golden(golden *file, const char *path) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);

    file->size = fread(file->data, 1, sizeof file->data, stream);
    assert_int_equal(fclose(stream), 0);
    return (ash_load_desc){.data = file->data, .size = file->size, .name = path};
}

static void load_and_continue(ash_world *world, const char *path) {
    golden file;
    const ash_load_desc desc = read_golden(&file, path);
    assert_ok(harbour_install(world));

    assert_ok(ash_load(world, &desc, NULL));
    assert_int_equal(ash_hash(world), HASH_AT_TICK_14);
    assert_ok(harbour_play(world, 6));
    assert_int_equal(ash_hash(world), HASH_AT_TICK_20);
}

static void a_version_1_save_loads_and_continues(void **state) {
    load_and_continue(*state, "test/ecs/golden/save-1.bin");
}

static void a_version_2_save_loads_and_continues(void **state) {
    load_and_continue(*state, "test/ecs/golden/save-2.bin");
}

static void a_version_1_save_is_saved_again_as_version_2_byte_for_byte(void **state) {
    golden file;
    const ash_load_desc old = read_golden(&file, "test/ecs/golden/save-1.bin");
    assert_ok(harbour_install(*state));
    assert_ok(ash_load(*state, &old, NULL));
    ash_bytes save = save_of(*state);

    read_golden(&file, "test/ecs/golden/save-2.bin");
    assert_same_bytes(save, file);
    ash_bytes_release(&save);
}

static void play_from_start_to_end(ash_world *world, const char *path) {
    golden file;
    const ash_load_desc desc = read_golden(&file, path);
    assert_ok(harbour_install(world));
    ash_replay *replay = ash_replay_create(world, &desc, NULL);
    assert_non_null(replay);

    for (int tick = 0; tick < 20; tick++) {
        assert_ok(ash_replay_step(replay, NULL));
    }
    assert_int_equal(ash_hash(world), HASH_AT_TICK_20);

    assert_ok(ash_replay_seek(replay, 14, NULL));
    assert_int_equal(ash_hash(world), HASH_AT_TICK_14);
    ash_replay_destroy(replay);
}

static void a_version_1_recording_plays_from_start_to_end(void **state) {
    play_from_start_to_end(*state, "test/ecs/golden/recording-1.bin");
}

static void a_version_2_recording_plays_from_start_to_end(void **state) {
    play_from_start_to_end(*state, "test/ecs/golden/recording-2.bin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_version_1_save_loads_and_continues),
        world_test(a_version_2_save_loads_and_continues),
        world_test(a_version_1_save_is_saved_again_as_version_2_byte_for_byte),
        world_test(a_version_1_recording_plays_from_start_to_end),
        world_test(a_version_2_recording_plays_from_start_to_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

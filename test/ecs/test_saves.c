/* test_saves.c: saves that continue, and saves that are refused. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <stdio.h>

/* A world with changes that its listeners have yet to hear. */
static ash_world *unsettled_world(void) {
    ash_world *world = harbour_world(&(ash_world_desc){.seed = 9}, 9);

    assert_ok(ash_despawn(world, visit_terms(world, ASH_READ(Hull)).entities[0]));
    assert_ok(ash_set_active(world, ash_spawn_with(world, ASH_DEFAULT(Hull)), false));
    assert_ok(ash_set_parked(world, ash_resource(world, Port)->dock, false));
    assert_ok(ash_group_destroy(world, ash_group_create(world)));
    assert_ok(ash_despawn(world, ash_spawn(world, NULL)));
    return world;
}

static void a_loaded_world_continues_as_one_that_never_stopped(void **state) {
    (void)state;
    ash_world *original = unsettled_world();
    ash_world *loaded = harbour_world(NULL, 30);
    ash_bytes save = save_of(original);
    assert_ok(ash_checkpoint(loaded, NULL));

    assert_ok(load_bytes(loaded, &save, NULL));
    assert_int_equal(ash_world_settings(loaded)->seed, 9);
    assert_int_equal(ash_restore(loaded, 30, NULL, NULL), ASH_NOT_FOUND);

    for (int tick = 0; tick < 30; tick++) {
        assert_int_equal(ash_hash(loaded), ash_hash(original));
        assert_ok(harbour_play(original, 1));
        assert_ok(harbour_submit(loaded));
        run_sync_ticks(loaded, 1);
    }
    ash_bytes_release(&save);
    ash_world_destroy(original);
    ash_world_destroy(loaded);
}

static void a_save_carries_the_assets_that_it_names(void **state) {
    ash_world *fresh = *state;
    ash_world *original = harbour_world(NULL, 5);
    ash_bytes save = save_of(original);
    ash_error err;

    assert_int_equal(load_bytes(fresh, &save, NULL), ASH_NOT_FOUND);
    for (uint32_t i = 0; ash_component_at(original, i); i++) {
        assert_ok(ash_register(fresh, ash_component_at(original, i), NULL));
    }
    assert_int_equal(load_bytes(fresh, &save, &err), ASH_BAD_DATA);
    assert_contains(err.message, "unknown asset kind \"chart\"");

    assert_ok(harbour_install(fresh));
    assert_ok(load_bytes(fresh, &save, NULL));
    assert_int_equal(ash_world_stats(fresh).assets, 1);
    assert_memory_equal(ash_asset_source(fresh, ash_resource(fresh, Port)->chart)->data, "shoals",
                        6);

    ash_bytes_release(&save);
    ash_world_destroy(original);
}

static void a_save_cut_or_damaged_anywhere_is_refused_and_changes_nothing(void **state) {
    (void)state;
    ash_world *world = unsettled_world();
    ash_bytes save = save_of(world);
    assert_ok(harbour_play(world, 3));
    const uint64_t hash = ash_hash(world);

    for (size_t at = 0; at < save.size; at++) {
        ash_error err;
        assert_int_equal(load_bytes(world, &(ash_bytes){.data = save.data, .size = at}, &err),
                         ASH_BAD_DATA);
        assert_contains(err.message, at < 8 ? "not an Ashlar save" : "cut short");

        save.data[at] ^= 0x10;
        assert_int_equal(load_bytes(world, &save, &err), ASH_BAD_DATA);
        assert_contains(err.message, "test.save: offset ");
        save.data[at] ^= 0x10;
    }

    assert_int_equal(cold_hash(world), hash);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static uint64_t mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static uint64_t absorb(uint64_t lane, const unsigned char *data, size_t size) {
    uint64_t word = 0;
    memcpy(&word, data, size < sizeof word ? size : sizeof word);
    lane = (lane ^ word) * UINT64_C(0x9fb21c651e98df25);
    return lane ^ lane >> 29;
}

/* The checksum of the file formats, as another program would work it out, for 48 bytes or more. */
static uint64_t checksum_of(const unsigned char *data, size_t size) {
    const uint64_t seed = mix(UINT64_C(0x9e3779b97f4a7c15) * (size + 1));
    const size_t in_lanes = size / 48 * 48;
    uint64_t hash = seed;

    for (size_t number = 0; number < 6; number++) {
        uint64_t lane = seed + number;
        for (size_t at = 8 * number; at < in_lanes; at += 48) {
            lane = absorb(lane, data + at, 8);
        }
        hash = mix(hash + lane);
    }
    for (size_t at = in_lanes; at < size; at += 8) {
        hash = absorb(hash, data + at, size - at);
    }
    return mix(hash);
}

static void damage_each_byte_and_mend_the_checksum(ash_world *world, ash_bytes save) {
    const size_t end = save.size - sizeof(uint64_t);
    assert_memory_equal(save.data + end, &(uint64_t){checksum_of(save.data, end)}, 8);

    for (size_t at = 0; at < end; at++) {
        const unsigned char flip = at % 3 ? 0x01 : 0x04;
        save.data[at] ^= flip;
        const uint64_t checksum = checksum_of(save.data, end);
        memcpy(save.data + end, &checksum, sizeof checksum);

        const uint64_t before = ash_hash(world);
        const ash_status status = load_bytes(world, &save, NULL);
        if (status == ASH_OK) {
            assert_ok(harbour_play(world, 1));
        } else {
            assert_true(status == ASH_BAD_DATA || status == ASH_NOT_FOUND);
            assert_int_equal(cold_hash(world), before);
        }
        save.data[at] ^= flip;
    }
}

/* Version 1 is not compressed, so there each flip reaches one value of the state. */
static void damage_behind_a_good_checksum_is_refused_or_gives_a_sound_world(void **state) {
    (void)state;
    ash_world *world = unsettled_world();
    ash_bytes save = save_of(world);
    unsigned char old[2048];
    FILE *file = fopen("test/ecs/golden/save-1.bin", "rb");
    assert_non_null(file);
    const size_t old_size = fread(old, 1, sizeof old, file);
    assert_int_equal(fclose(file), 0);

    damage_each_byte_and_mend_the_checksum(world, save);
    damage_each_byte_and_mend_the_checksum(world, (ash_bytes){.data = old, .size = old_size});
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static void a_save_with_more_entities_than_the_world_allows_is_refused(void **state) {
    ash_world *small = fixture_world(&(ash_world_desc){.max_entities = 2});
    spawn_numbered(*state, ASH_DEFAULT_GROUP, 3, NULL);
    ash_bytes save = save_of(*state);

    assert_int_equal(load_bytes(small, &save, NULL), ASH_LIMIT);
    assert_int_equal(ash_world_stats(small).entities, 0);
    ash_bytes_release(&save);
    ash_world_destroy(small);
}

static void a_save_can_be_inspected_with_no_world(void **state) {
    run_ticks(*state, 4);
    ash_bytes save = save_of(*state);
    const ash_load_desc file = file_of(&save);
    ash_save_info info;

    assert_ok(ash_save_info_read(&file, &info, NULL));
    assert_false(info.is_recording);
    assert_int_equal(info.tick, 4);
    assert_int_equal(info.tick_rate, 60);
    assert_string_equal(info.label, "test");
    ash_bytes_release(&save);
}

static void a_save_needs_a_working_sink_and_a_short_label(void **state) {
    size_t room = 10;
    const ash_sink full = {put_while_there_is_room, &room};
    char label[ASH_MAX_LABEL + 2] = "";
    memset(label, 'x', ASH_MAX_LABEL + 1);

    assert_int_equal(ash_save(*state, &(ash_save_desc){.sink = full}, NULL), ASH_IO);
    assert_int_equal(ash_save(*state, &(ash_save_desc){.label = "x"}, NULL), ASH_INVALID);
    assert_int_equal(ash_save(*state, &(ash_save_desc){.sink = full, .label = label}, NULL),
                     ASH_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_world_continues_as_one_that_never_stopped),
        world_test(a_save_carries_the_assets_that_it_names),
        cmocka_unit_test(a_save_cut_or_damaged_anywhere_is_refused_and_changes_nothing),
        cmocka_unit_test(damage_behind_a_good_checksum_is_refused_or_gives_a_sound_world),
        world_test(a_save_with_more_entities_than_the_world_allows_is_refused),
        world_test(a_save_can_be_inspected_with_no_world),
        world_test(a_save_needs_a_working_sink_and_a_short_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

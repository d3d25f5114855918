/* test_palette.c: mappings of models whose palette an artist has rearranged. */
#include "sim/base/file.h"
#include "test/sim/formats/samples.h"
#include "test/sim/machines/rig.h"

static const ash_block_mapping mappings[] = {{3, "gun"}, {4, "core"}};

/* The editor shows the stored colours 20, 30 and 3 at the indices 3, 20 and 30. */
static void write_row(vox_writer *file) {
    static const uint8_t voxels[] = {0, 0, 0, 4,  1, 0, 0, 3,  2, 0, 0, 20,
                                     3, 0, 0, 20, 4, 0, 0, 30, 5, 0, 0, 1};
    uint8_t order[256];
    for (int i = 0; i < 256; i++) {
        order[i] = (uint8_t)(i + 1);
    }
    order[3 - 1] = 20;
    order[20 - 1] = 30;
    order[30 - 1] = 3;

    vox_begin(file, 150);
    vox_model(file, (const uint32_t[]){6, 1, 1}, voxels, 6);
    vox_chunk(file, "IMAP", order, sizeof order);
}

static ash_asset load(ash_world *world, const vox_writer *file, ash_error *err) {
    return ash_blueprint_load(
        world,
        &(ash_blueprint_file){vox_source(file), mappings, .mapping_count = COUNT_OF(mappings)},
        err);
}

/* `expected` has the first letter of each block's kind, along x. */
static void assert_kinds(const ash_blueprint *blueprint, const char *expected) {
    char kinds[7] = "";

    assert_int_equal(blueprint->block_count, 6);
    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        kinds[blueprint->cells[i].x] = blueprint->parts[blueprint->cells[i].part].kind[0];
    }
    assert_string_equal(kinds, expected);
}

static void a_mapping_names_the_indices_that_the_editor_shows_also_after_a_save(void **state) {
    static vox_writer file;
    write_row(&file);
    const ash_entity machine = rig_place(*state, load(*state, &file, NULL));
    assert_kinds(rig_blueprint_of(*state, machine), "caggaa");

    ash_bytes save = {0};
    ash_world *later = rig_world(NULL, NULL);
    assert_ok(ash_save(*state, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_load(later, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    assert_kinds(rig_blueprint_of(later, machine), "caggaa");

    ash_world_destroy(later);
    ash_bytes_release(&save);
}

static void a_model_in_teardowns_compression_is_refused_by_name(void **state) {
    static vox_writer file;
    ash_error err;
    write_row(&file);
    vox_chunk(&file, "TDCZ", (const uint32_t[]){1, 1, 1}, 12);

    assert_int_equal(load(*state, &file, &err).bits, 0);
    assert_contains(err.message, "TDCZ, Teardown's compressed model");
}

static void a_save_of_release_1_keeps_its_blocks_beside_the_same_model_loaded_anew(void **state) {
    static vox_writer file;
    ash_world *world = *state;
    ash_bytes save = {0};
    assert_ok(ash_file_read("test/golden/palette-1.save", 0, &save, NULL));
    assert_ok(ash_load(world, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    ash_bytes_release(&save);
    assert_int_equal(ash_hash(world), UINT64_C(0x1626df05e5af3386));

    write_row(&file);
    assert_kinds(ash_blueprint_get(world, load(world, &file, NULL)), "caggaa");
    for (int i = 0; i < 2; i++) {
        const ash_ray down = {{0, 10.0F * (float)i, 9}, {0, 10.0F * (float)i, 0}};
        ash_hit hit;
        assert_true(ash_cast_ray(world, &down, NULL, &hit));
        assert_kinds(rig_blueprint_of(world, hit.entity), "cgaaaa");
    }

    assert_ok(ash_blast_raise(world, &(ash_blast){.centre = {0.5F, 0, 0.5F}, .damage = 100}));
    run_ticks(world, 3);
    assert_int_equal(ash_hash(world), UINT64_C(0x174309cff2e3d14b));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_mapping_names_the_indices_that_the_editor_shows_also_after_a_save),
        machine_test(a_model_in_teardowns_compression_is_refused_by_name),
        machine_test(a_save_of_release_1_keeps_its_blocks_beside_the_same_model_loaded_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

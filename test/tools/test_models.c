/* test_models.c: the built-in machines. */
#include "sim/machines/machines.h"
#include "test/support/test.h"
#include "tools/games/scenes/models.h"

static const ash_blueprint *load(ash_world *world, model_id model) {
    static const ash_block_mapping mappings[] = {{5, "wheel"}, {6, "wheel"}, {7, "gun"},
                                                 {8, "gun"},   {9, "seat"},  {12, "core"}};
    ash_bytes file = {0};
    assert_ok(ash_machines_install(world, NULL, NULL));
    assert_true(model_write(model, ash_bytes_sink(&file)));

    const ash_blueprint_file desc = {
        .source = {.data = file.data, .size = file.size, .name = model_name(model)},
        .mappings = mappings,
        .mapping_count = COUNT_OF(mappings)};
    const ash_blueprint *blueprint =
        ash_blueprint_get(world, ash_blueprint_load(world, &desc, NULL));
    ash_bytes_release(&file);

    assert_non_null(blueprint);
    return blueprint;
}

static void each_fighter_has_about_ten_thousand_blocks_of_every_kind(void **state) {
    static const char *const kinds[] = {"armour", "core", "gun", "seat", "wheel"};

    for (model_id model = MODEL_GUARDIAN; model <= MODEL_LAUNCHER; model++) {
        const ash_blueprint *blueprint = load(*state, model);

        assert_in_range(blueprint->block_count, 9500, 10500);
        assert_int_equal(blueprint->part_count, COUNT_OF(kinds));
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            assert_string_equal(blueprint->parts[i].kind, kinds[i]);
        }
    }
}

static void each_model_is_one_piece(void **state) {
    for (model_id model = MODEL_GUARDIAN; model < MODEL_COUNT; model++) {
        assert_int_equal(load(*state, model)->island_count, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(each_fighter_has_about_ten_thousand_blocks_of_every_kind),
        world_test(each_model_is_one_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

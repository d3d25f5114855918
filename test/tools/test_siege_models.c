/* test_siege_models.c: the machines that the siege draws for itself. */
#include "test/support/test.h"
#include "tools/games/siege/siege_models.h"

static void each_model_is_one_piece_of_about_ten_thousand_blocks_with_every_kind(void **state) {
    static const char *const kinds[] = {"armour", "core", "gun", "seat", "wheel"};
    assert_ok(ash_machines_install(*state, NULL, NULL));

    for (siege_model model = SIEGE_GUARDIAN; model < SIEGE_MODEL_COUNT; model++) {
        ash_bytes file = {0};
        assert_true(siege_model_write(model, ash_bytes_sink(&file)));

        const ash_blueprint_desc desc = {
            file.data,      file.size,           siege_model_name(model),
            siege_mappings, SIEGE_MAPPING_COUNT, false};
        const ash_blueprint *blueprint =
            ash_blueprint_get(*state, ash_blueprint_load(*state, &desc, NULL));
        ash_bytes_release(&file);

        assert_non_null(blueprint);
        assert_in_range(blueprint->block_count, 9500, 10500);
        assert_int_equal(blueprint->island_count, 1);
        assert_int_equal(blueprint->part_count, COUNT_OF(kinds));
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            assert_string_equal(blueprint->parts[i].kind, kinds[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(each_model_is_one_piece_of_about_ten_thousand_blocks_with_every_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

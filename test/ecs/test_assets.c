/* test_assets.c: assets, and freeing what is no longer needed. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

static bool holds(const ash_world *world, ash_asset asset) {
    return ash_asset_source(world, asset) != NULL;
}

static void an_asset_is_known_by_its_kind_bytes_and_options(void **state) {
    ash_world *world = *state;
    ash_asset_kind other_kind = harbour_chart_kind;
    other_kind.name = "map";
    const ash_asset chart = harbour_load_chart(world, "\1\2", NULL);
    ash_asset_desc desc = {.kind = &harbour_chart_kind, .data = "\1\2", .size = 2};

    assert_same(ash_asset_load(world, &desc, NULL), chart);
    assert_int_equal(*(const uint32_t *)ash_asset_get(world, chart, &harbour_chart_kind), 3);
    assert_null(ash_asset_get(world, chart, &other_kind));
    assert_string_equal(ash_asset_source(world, chart)->name, "bay.chart");

    desc.options = "x";
    desc.options_size = 1;
    assert_int_not_equal(ash_asset_load(world, &desc, NULL).bits, chart.bits);
    assert_int_equal(ash_world_stats(world).assets, 2);
}

static void bytes_that_do_not_decode_give_the_decoders_error(void **state) {
    ash_world *world = *state;
    ash_error err;

    assert_int_equal(harbour_load_chart(world, "!", &err).bits, 0);
    assert_int_equal(err.status, ASH_BAD_DATA);
    assert_string_equal(err.message, "bay.chart is no chart");
    assert_int_equal(ash_world_stats(world).assets, 0);

    assert_null(ash_asset_kind_find(world, "chrat", &err));
    assert_contains(err.message, "did you mean \"chart\"?");
    assert_int_equal(ash_asset_kind_add(world, &(ash_asset_kind){.name = "x"}, NULL), ASH_INVALID);
}

static void compaction_keeps_an_asset_wherever_it_is_named(void **state) {
    (void)state;
    ash_component salvos = Salvo_component;
    salvos.name = "Salvos";
    salvos.flags = ASH_BUFFER;
    ash_world *world = ash_world_create(NULL, NULL);
    ash_asset charts[5];
    for (int i = 0; i < 5; i++) {
        charts[i] = harbour_load_chart(world, &"abcde"[i], NULL);
    }

    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Salvo, {charts[0], 0}));
    assert_ok(ash_set_id(world, entity, &salvos, &(Salvo){charts[1], 0}));
    assert_ok(ash_submit(world, 0, Salvo, {charts[2], 0}));
    ash_descriptor_add(world,
                       &(ash_descriptor_desc){
                           .name = "gun", .values = ASH_VALUES(ASH_VALUE(Salvo, {charts[3], 0}))},
                       NULL);

    assert_ok(ash_compact(world));
    for (int i = 0; i < 5; i++) {
        assert_int_equal(holds(world, charts[i]), i < 4);
    }
    ash_world_destroy(world);
}

static void compaction_keeps_what_a_checkpoint_needs_until_it_goes(void **state) {
    ash_world *world = *state;
    const ash_asset chart = harbour_load_chart(world, "old", NULL);
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Salvo, {chart, 0}));
    const uint64_t hash = ash_hash(world);

    for (int checkpoints = 1; checkpoints <= 2; checkpoints++) {
        assert_ok(ash_checkpoint(world, NULL));
        assert_ok(ash_despawn(world, entity));
        run_ticks(world, 1);
        assert_ok(checkpoints == 2 ? ash_checkpoint(world, NULL) : ASH_OK);

        assert_ok(ash_compact(world));
        assert_ok(ash_restore(world, 0, NULL, NULL));
        assert_true(holds(world, chart));
        assert_int_equal(ash_hash(world), hash);
    }

    assert_ok(ash_set_active(world, entity, false));
    assert_ok(ash_despawn(world, entity));
    ash_confirm(world, 1);
    assert_ok(ash_compact(world));
    assert_false(holds(world, chart));
    assert_int_equal(ash_world_stats(world).tables, 0);
    run_ticks(world, 1);
}

static void compacting_every_tick_changes_no_hash(void **state) {
    (void)state;
    ash_world *plain = harbour_world(NULL, 0);
    ash_world *tidy = harbour_world(NULL, 0);

    for (int tick = 0; tick < 40; tick++) {
        assert_ok(harbour_play(plain, 1));
        assert_ok(harbour_play(tidy, 1));
        assert_ok(ash_compact(tidy));
        assert_int_equal(ash_hash(tidy), ash_hash(plain));
    }
    ash_world_destroy(plain);
    ash_world_destroy(tidy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(an_asset_is_known_by_its_kind_bytes_and_options),
        world_test(bytes_that_do_not_decode_give_the_decoders_error),
        cmocka_unit_test(compaction_keeps_an_asset_wherever_it_is_named),
        world_test(compaction_keeps_what_a_checkpoint_needs_until_it_goes),
        cmocka_unit_test(compacting_every_tick_changes_no_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

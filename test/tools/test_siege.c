/* test_siege.c: whole matches of the siege, through the interface that the commands use. */
#include "sim/machines/machines.h"
#include "test/support/test.h"
#include "tools/game.h"

static const game *siege(void) {
    return game_find("siege", NULL);
}

static ash_world *start(uint64_t seed, const game_options *options) {
    ash_world *world = game_create_world(siege(), &(ash_world_desc){.seed = seed}, NULL);

    assert_non_null(world);
    assert_ok(game_start(siege(), world, options, NULL));
    assert_ok(game_join_bots(siege(), world, 0, NULL));
    return world;
}

static void play(ash_world *world, uint64_t last_tick) {
    while (ash_tick(world) < last_tick && !siege()->outcome(world)) {
        assert_ok(game_play_bots(siege(), world, NULL));
        run_ticks(world, 1);
    }
}

static void a_match_ends_with_blocks_destroyed_and_machines_reused(void **state) {
    ash_world *world = start(1, NULL);

    (void)state;
    play(world, 5000);

    const game_figures figures = game_figures_of(siege(), world);
    assert_string_equal(siege()->outcome(world), "victory");
    assert_true(figures.blocks_destroyed > 100000);
    assert_true(figures.machines_reused > figures.machines_built);
    ash_world_destroy(world);
}

static void the_seed_decides_the_match(void **state) {
    const uint64_t seeds[] = {7, 7, 8};
    uint64_t hashes[3];
    uint64_t destroyed[3];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        ash_world *world = start(seeds[i], NULL);
        play(world, 250);
        hashes[i] = ash_hash(world);
        destroyed[i] = game_figures_of(siege(), world).blocks_destroyed;
        ash_world_destroy(world);
    }

    assert_int_equal(hashes[0], hashes[1]);
    assert_int_not_equal(destroyed[0], destroyed[2]);
}

static void an_endless_match_goes_on_with_the_machines_that_it_has(void **state) {
    ash_world *world = start(1, &(game_options){.endless = true});

    (void)state;
    play(world, 4000);

    assert_null(siege()->outcome(world));
    assert_in_range(game_figures_of(siege(), world).machines_built, 20, 24);
    ash_world_destroy(world);
}

static void a_machine_file_that_is_not_there_is_named(void **state) {
    ash_world *world = game_create_world(siege(), NULL, NULL);
    ash_error err;

    (void)state;
    assert_int_not_equal(game_start(siege(), world, &(game_options){.machine = "no.vox"}, &err),
                         ASH_OK);
    assert_contains(err.message, "no.vox");
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_ends_with_blocks_destroyed_and_machines_reused),
        cmocka_unit_test(the_seed_decides_the_match),
        cmocka_unit_test(an_endless_match_goes_on_with_the_machines_that_it_has),
        cmocka_unit_test(a_machine_file_that_is_not_there_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

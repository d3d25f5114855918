/* test_siege.c: the siege, and scenes like it, through the interface that the commands use. */
#include "sim/base/file.h"
#include "sim/machines/machines.h"
#include "sim/rules/objectives.h"
#include "test/support/test.h"
#include "tools/games/siege/siege.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const game *siege;

static ash_world *start_in(const ash_world_desc *desc, game_options options) {
    ash_error err;
    ash_world *world = game_create_world(siege, desc, &err);
    if (!world || game_start(siege, world, &options, &err) != ASH_OK) {
        fail_msg("%s", err.message);
    }

    assert_ok(game_join_bots(siege, world, 0, NULL));
    return world;
}

static ash_world *start(uint64_t seed, game_options options) {
    return start_in(&(ash_world_desc){.seed = seed}, options);
}

static void play(ash_world *world, uint64_t last_tick, void (*step)(ash_world *, uint32_t)) {
    while (ash_tick(world) < last_tick && !siege->outcome(world)) {
        assert_ok(game_play_bots(siege, world, NULL));
        step(world, 1);
    }
}

static void the_mission_is_won_through_all_four_objectives(void **state) {
    (void)state;
    ash_world *world = start(1, (game_options){0});
    const ash_query machines =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_machine)}}, NULL);
    assert_int_equal(ash_count(world, machines), 20);

    play(world, 4000, run_ticks);

    const game_figures figures = game_figures_of(siege, world);
    assert_string_equal(siege->outcome(world), "victory");
    assert_string_equal(figures.own[0].name, "objectives_won");
    assert_int_equal(figures.own[0].value, 4);
    assert_true(figures.blocks_destroyed > 100000);
    assert_true(figures.machines_reused > 10);
    ash_world_destroy(world);
}

static void the_mission_is_lost_with_the_reactor(void **state) {
    (void)state;
    ash_world *world = start(1, (game_options){0});
    const ash_entity reactor = ash_name_find(world, "reactor", NULL);

    play(world, 5, run_ticks);
    assert_ok(ash_damage(world, ash_get(world, reactor, ash_family)->first_child, INT32_MAX,
                         ASH_NO_ENTITY));
    play(world, 10, run_sync_ticks);

    assert_string_equal(siege->outcome(world), "defeat");
    ash_world_destroy(world);
}

static void the_scene_file_is_the_built_in_mission_and_the_seed_decides_it(void **state) {
    (void)state;
    ash_world *worlds[] = {start(7, (game_options){0}),
                           start(7, (game_options){.scene = "tools/games/siege/siege.json"}),
                           start(8, (game_options){0})};

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        play(worlds[i], 200, run_ticks);
    }
    assert_int_equal(ash_hash(worlds[0]), ash_hash(worlds[1]));
    assert_int_not_equal(game_figures_of(siege, worlds[0]).blocks_destroyed,
                         game_figures_of(siege, worlds[2]).blocks_destroyed);

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        ash_world_destroy(worlds[i]);
    }
}

static void a_save_in_the_thick_of_it_resumes_to_the_same_hash(void **state) {
    (void)state;
    ash_world *world = start(1, (game_options){0});
    ash_world *resumed = game_create_world(siege, NULL, NULL);
    ash_bytes save = {0};

    play(world, 300, run_ticks);
    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_load(resumed, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));

    play(world, 303, run_sync_ticks);
    play(world, 450, run_ticks);
    play(resumed, 450, run_ticks);
    assert_int_equal(ash_hash(resumed), ash_hash(world));

    ash_bytes_release(&save);
    ash_world_destroy(resumed);
    ash_world_destroy(world);
}

static void an_endless_match_reuses_its_memory_wave_after_wave(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world = start_in(&(ash_world_desc){.allocator = test_allocator(&heap)},
                                (game_options){.endless = true});
    play(world, 3000, run_ticks);

    const size_t calls = heap.calls;
    const game_figures before = game_figures_of(siege, world);
    play(world, 4000, run_ticks);

    assert_null(siege->outcome(world));
    assert_true(game_figures_of(siege, world).machines_reused > before.machines_reused);

    /* A list may still grow when a tick has more bodies or contacts than any before. */
    assert_in_range(heap.calls - calls, 0, 40);
    ash_world_destroy(world);
}

static void a_strike_must_recharge(void **state) {
    (void)state;
    ash_world *world = start(1, (game_options){0});
    run_ticks(world, 1);

    for (int tick = 1; tick <= 2; tick++) {
        assert_ok(ash_submit(world, 1, siege_strike, {0, 0}));
        run_ticks(world, 1);
        assert_int_equal(ash_get(world, ash_player_find(world, 1), siege_recharge)->ready_tick, 61);
    }
    ash_world_destroy(world);
}

/* Saves the manual's next fenced block under `name`, and returns what follows it. */
static const char *save_block(const char *text, const char *fence, const char *name, char *path,
                              size_t capacity) {
    const char *first = strstr(text, fence);
    assert_non_null(first);
    first += strlen(fence);
    const char *end = strstr(first, "```");

    (void)snprintf(path, capacity, "%s/%s", getenv("SCRATCH"), name);
    assert_ok(ash_file_replace(path, first, (size_t)(end - first), NULL));
    return end;
}

static void the_manuals_first_mission_plays_from_its_files(void **state) {
    (void)state;
    ash_bytes manual = {0};
    const ash_sink sink = ash_bytes_sink(&manual);
    assert_ok(ash_file_read("sim/rules/missions.md", 0, &manual, NULL));
    assert_true(sink.put(sink.user, "", 1));

    char scene[1024];
    char other[1024];
    const char *rest = save_block((char *)manual.data, "```json", "raid.json", scene, sizeof scene);
    rest = save_block(rest, "```xml", "hunt.xml", other, sizeof other);
    (void)save_block(rest, "```json", "script.json", other, sizeof other);
    ash_bytes_release(&manual);

    ash_world *world = start(1, (game_options){.scene = scene});
    play(world, 1000, run_ticks);

    const ash_health *depot = ash_get(world, ash_name_find(world, "depot", NULL), ash_health);
    assert_string_equal(siege->outcome(world), "victory");
    assert_true(depot->current < depot->maximum);
    ash_world_destroy(world);
}

static void another_machine_replaces_the_fighters_and_not_the_objectives(void **state) {
    (void)state;
    ash_world *world = start(1, (game_options){.machine = "/builtin/hauler.vox"});
    const char *const waves[] = {"guardians", "raiders", "reactor"};
    ash_asset blueprints[COUNT_OF(waves)];

    for (size_t i = 0; i < COUNT_OF(waves); i++) {
        const ash_family *family = ash_get(world, ash_name_find(world, waves[i], NULL), ash_family);
        blueprints[i] = ash_get(world, family->first_child, ash_machine)->blueprint;
    }
    assert_same(blueprints[0], blueprints[1]);
    assert_int_not_equal(blueprints[0].bits, blueprints[2].bits);
    ash_world_destroy(world);
}

static void a_file_that_is_not_there_is_named(void **state) {
    (void)state;
    const game_options cases[] = {
        {.machine = "no.vox"}, {.machine = "/builtin/no.vox"}, {.scene = "no.json"}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_world *world = game_create_world(siege, NULL, NULL);
        ash_error err;

        assert_int_equal(game_start(siege, world, &cases[i], &err), ASH_NOT_FOUND);
        assert_contains(err.message, cases[i].scene ? cases[i].scene : cases[i].machine);
        ash_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mission_is_won_through_all_four_objectives),
        cmocka_unit_test(the_mission_is_lost_with_the_reactor),
        cmocka_unit_test(the_scene_file_is_the_built_in_mission_and_the_seed_decides_it),
        cmocka_unit_test(a_save_in_the_thick_of_it_resumes_to_the_same_hash),
        cmocka_unit_test(an_endless_match_reuses_its_memory_wave_after_wave),
        cmocka_unit_test(a_strike_must_recharge),
        cmocka_unit_test(the_manuals_first_mission_plays_from_its_files),
        cmocka_unit_test(another_machine_replaces_the_fighters_and_not_the_objectives),
        cmocka_unit_test(a_file_that_is_not_there_is_named),
    };
    siege = game_find("siege", NULL);
    siege = game_find("siege", NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

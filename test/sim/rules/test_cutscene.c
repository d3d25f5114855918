/* test_cutscene.c: a cutscene's picture, its hold on input, and the script that waits for it. */
#include "sim/rules/cutscene.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/rules/mission_files.h"

/* clang-format off */
#define FILM(keys, captions)                                                                       \
    "{'name':'film','components':{'ash_camera_key':[" keys "],'ash_caption':[" captions "]}},"

static const mission_files opening = {
    FILM("{'position':[0,0,9]},{'tick':10,'position':[10,0,9],'look_at':[0,4,0]},"
         "{'tick':20,'position':[20,0,9]},{'tick':20,'position':[0,50,9]},"
         "{'tick':30,'position':[0,60,9]}",
         "{'tick':2,'text':'Dawn'},{'tick':12}"),
    .graph = GRAPH(START("play") UNIT("play", "play_cutscene", "'cutscene':'film'", "'how'")
        VALUE("now", "tick", "") NOTE("seen", FROM("now"), "null") NOTE("cut", "-1", "null")
        UNIT("how", "branch", "'condition':" FROM("play.skipped"), "{'true':'cut','false':'seen'}"))};
/* clang-format on */

static ash_cutscene_frame frame_at(ash_world *world, uint32_t tick, float fraction) {
    ash_cutscene_frame frame;
    run_sync_ticks(world, tick - (uint32_t)ash_tick(world));
    assert_true(ash_cutscene_frame_at(world, fraction, &frame));
    return frame;
}

static void the_camera_glides_through_its_keys_and_cuts_between_two_of_one_tick(void **state) {
    ash_world *world = *state;
    load_files(world, &opening);

    assert_string_equal(frame_at(world, 1, 0).caption, "");
    assert_string_equal(frame_at(world, 2, 0).caption, "Dawn");
    assert_float_equal(frame_at(world, 9, 0.9F).position.x, 9.9F, 0.01F);
    assert_float_equal(frame_at(world, 10, 0).look_at.y, 4, 1e-4F);
    assert_float_equal(frame_at(world, 10, 0.1F).position.x, 10.1F, 0.01F);
    assert_string_equal(frame_at(world, 12, 0).caption, "");
    assert_float_equal(frame_at(world, 19, 0.99F).position.y, 0, 1e-4F);
    assert_float_equal(frame_at(world, 20, 0).position.y, 50, 1e-4F);
    assert_float_equal(frame_at(world, 24, 0).progress, 0.8F, 1e-4F);
}

static void it_holds_input_and_its_script_until_its_last_key_across_a_save(void **state) {
    const ash_entity script = load_files(*state, &opening);
    assert_false(ash_cutscene_holds_input(*state));
    run_ticks(*state, 15);

    ash_world *world = reload_mission(*state);
    run_ticks(world, 15);
    assert_true(ash_cutscene_holds_input(world));

    run_ticks(world, 1);
    assert_false(ash_cutscene_holds_input(world));
    assert_false(ash_cutscene_frame_at(world, 0, &(ash_cutscene_frame){0}));
    assert_trail(world, script, "30");
    ash_world_destroy(world);
}

static void a_skip_ends_it_and_tells_the_script(void **state) {
    const ash_entity script = load_files(*state, &opening);
    run_ticks(*state, 5);

    assert_ok(ash_cutscene_skip(*state));
    run_ticks(*state, 1);

    assert_false(ash_cutscene_holds_input(*state));
    assert_trail(*state, script, "-1");
}

static void one_whose_entity_goes_lets_go_of_input(void **state) {
    load_files(*state, &opening);
    run_ticks(*state, 5);

    assert_ok(ash_despawn(*state, named(*state, "film")));
    run_ticks(*state, 1);

    assert_false(ash_cutscene_holds_input(*state));
}

static void keys_and_captions_that_could_not_play_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {FILM("{}", ""), "with a tick above 0"},
        {FILM("{'tick':5},{'tick':4}", ""), "camera key 1 has an earlier tick"},
        {FILM("{'tick':5}", "{'tick':5,'text':'Late'}"), "caption 0 is never shown"},
        {FILM("{'tick':5}", "{'text':'A'},{'text':'B'}"), "caption 0 is never shown"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err = {0};
        ash_world *world = ash_world_create(NULL, NULL);
        (void)try_files(world, &(mission_files){cases[i][0], .graph = GRAPH("")}, &err);
        assert_contains(err.message, cases[i][1]);
        ash_world_destroy(world);
    }
}

static ash_status play_and_skip(ash_world *world, ash_error *err) {
    static const ash_camera_key keys[] = {{0}, {.tick = 9}};
    ASH_TRY(ash_cutscene_install(world, NULL, err));
    const ash_entity film = ash_spawn_with(world, ASH_ARRAY(ash_camera_key, keys, 2));
    if (!film.bits) {
        return ASH_NO_MEMORY;
    }

    const ash_status status = ash_cutscene_play(world, film, err);
    assert_int_equal(ash_cutscene_holds_input(world), status == ASH_OK);
    ASH_TRY(status);
    ASH_TRY(ash_step(world, err));
    return ash_cutscene_skip(world);
}

static void running_out_of_memory_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation_in(play_and_skip);
}

static void a_replica_leaves_the_match_to_its_server(void **state) {
    static const ash_camera_key keys[] = {{0}, {.tick = 9}};
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = true}, NULL);
    (void)state;
    assert_ok(ash_mission_install(world, NULL, NULL));
    assert_ok(
        ash_scoreboard_install(world, &(ash_scoreboard_desc){.categories = {{"kills", 8}}}, NULL));

    const ash_entity film = ash_spawn_with(world, ASH_ARRAY(ash_camera_key, keys, 2));
    const ash_entity goal = ash_objective_spawn(world, &(ash_objective){.kind = "attack"}, NULL);
    ash_spawn_with(world, ASH_VALUE(ash_score_row, {.player = 1}), ASH_DEFAULT(ash_scores));
    assert_ok(ash_set(world, ASH_WORLD, ash_cutscene_playing, {.start = 5}));
    const uint64_t before = ash_hash(world);

    assert_ok(ash_cutscene_skip(world));
    assert_ok(ash_cutscene_play(world, film, NULL));
    assert_ok(ash_score_add(world, 1, 0, 5));
    assert_ok(ash_objective_set_state(world, goal, ASH_OBJECTIVE_ACTIVE));
    assert_ok(ash_objective_adjust(world, goal, 1, 1));
    assert_ok(ash_match_end(world, 1, "victory"));

    assert_int_equal(ash_hash(world), before);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(the_camera_glides_through_its_keys_and_cuts_between_two_of_one_tick),
        world_test(it_holds_input_and_its_script_until_its_last_key_across_a_save),
        world_test(a_skip_ends_it_and_tells_the_script),
        world_test(one_whose_entity_goes_lets_go_of_input),
        cmocka_unit_test(keys_and_captions_that_could_not_play_are_refused),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_no_leak),
        cmocka_unit_test(a_replica_leaves_the_match_to_its_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_drivers.c: players' seats, machines, input and scores, from a scene. */
#include "sim/physics/physics.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/drivers.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/ai/tanks.h"
#include "test/sim/rules/mission_files.h"

#include <stdio.h>

/* clang-format off */
#define TANK(name, speed)                                                                          \
    "{'name':'" name "','components':{'ash_wave':{'blueprint':'tank','size':5},'ash_body':{},"     \
    "'ash_drive':" speed ",'ash_sight':{'radius':30},"                                             \
    "'ash_weapon':{'reload_ticks':10,'blast_radius':0.5}}},"
#define POINT(x, y, team) "{'position':[" x "," y ",0],'team':" team "},"
#define ROW "..............................\n"

static const mission_files pitch = {
    .entities = TANK("slow", "5") TANK("fast", "15")
                "{'name':'film','components':{'ash_camera_key':[{'tick':0},{'tick':900}]}},",
    .sections = "'resources':{'ash_player_team':["
                "{'team':1,'seats':2,'respawn_ticks':30,'machines':['slow','fast']},"
                "{'team':2,'seats':1,'machines':['slow']}],"
                "'ash_score_category':[{'name':'kills'},{'name':'deaths'},{'name':'hits'}]},"
                "'spawn_points':[" POINT("20", "20", "1") POINT("100", "20", "1")
                                   POINT("44", "20", "2") "],",
    .map = ROW ROW ROW ROW ROW ROW ROW ROW ROW ROW};
/* clang-format on */

enum { KILLS, DEATHS, HITS };

static void join(ash_world *world, uint32_t player, uint32_t team) {
    assert_ok(ash_submit(world, player, ash_player_join, {.name = "Ada", .team = team}));
    run_sync_ticks(world, 2);
}

static ash_entity machine_of(ash_world *world, uint32_t player) {
    const ash_driver *driver = ash_get(world, ash_player_find(world, player), ash_driver);
    return driver ? driver->machine : ASH_NO_ENTITY;
}

static ash_vec3 place_of(ash_world *world, uint32_t player) {
    return ash_get(world, machine_of(world, player), ash_transform)->position;
}

static float speed_of(ash_world *world, uint32_t player) {
    return ash_vec3_length(ash_get(world, machine_of(world, player), ash_velocity)->linear);
}

static uint32_t score_of(ash_world *world, uint32_t player, uint32_t category) {
    return ash_score_get(world, ash_scoreboard_find(world, player), category);
}

static void hold(ash_world *world, uint32_t player, ash_driver_input input, uint32_t ticks) {
    while (ticks-- > 0) {
        assert_ok(ash_submit(world, player, ash_driver_input, input));
        run_sync_ticks(world, 1);
    }
}

static void players_fill_the_seats_and_the_last_waits_for_one(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    for (uint32_t player = 1; player <= 4; player++) {
        join(world, player, 1);
    }

    assert_int_equal(ash_team_of(world, machine_of(world, 2)), 1);
    assert_int_equal(ash_team_of(world, machine_of(world, 3)), 2);
    assert_int_equal(ash_owner_of(world, machine_of(world, 3)), 3);
    assert_true(fabsf(place_of(world, 1).x - place_of(world, 2).x) > 79);
    assert_null(machine_of(world, 4).bits);

    const ash_entity abandoned = machine_of(world, 3);
    assert_ok(ash_submit(world, 3, ash_player_leave, {0}));
    run_sync_ticks(world, 2);

    assert_false(ash_alive(world, abandoned));
    assert_int_equal(ash_team_of(world, machine_of(world, 4)), 2);
    assert_int_equal(ash_get(world, ash_scoreboard_find(world, 4), ash_score_row)->team, 2);
}

static void a_player_starts_out_of_the_enemys_sight(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 2);

    for (uint32_t player = 2; player < 8; player++) {
        join(world, player, 1);
        assert_float_equal(place_of(world, player).x, 100, 0.1F);
        assert_ok(ash_submit(world, player, ash_player_leave, {0}));
        run_ticks(world, 1);
    }
}

static void the_input_drives_and_silence_stops_the_machine(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 2);

    hold(world, 1, (ash_driver_input){.controls.throttle = 1e30F}, 120);
    assert_float_equal(speed_of(world, 1), 5, 0.2F);

    run_sync_ticks(world, 50);
    assert_float_equal(speed_of(world, 1), 5, 0.2F);
    run_sync_ticks(world, 70);
    assert_true(speed_of(world, 1) < 0.1F);
}

static void an_input_that_is_no_number_does_nothing(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 2);

    hold(world, 1, (ash_driver_input){{NAN, INFINITY, NAN}, .aim = {{NAN, 0, 0}, true}}, 60);

    assert_float_equal(place_of(world, 1).x, 44, 0.1F);
    assert_false(ash_has(world, machine_of(world, 1), ash_shot));
}

static void a_kill_is_scored_and_the_victim_comes_back_from_the_pool(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 1);
    join(world, 2, 2);
    ash_edit(world, machine_of(world, 1), ash_health)->current = 1;
    const ash_entity first = machine_of(world, 1);
    const ash_vec3 mark = ash_vec3_add(place_of(world, 1), ash_vec3_make(0, 0, 1));

    hold(world, 2, (ash_driver_input){.aim = {mark, true}}, 1);
    hold(world, 2, (ash_driver_input){.aim = {mark, false}}, 20);
    assert_null(machine_of(world, 1).bits);
    assert_int_equal(score_of(world, 2, HITS), 1);
    assert_int_equal(score_of(world, 2, KILLS), 1);
    assert_int_equal(score_of(world, 1, DEATHS), 1);

    run_sync_ticks(world, 80);
    assert_true(machine_of(world, 1).bits && machine_of(world, 1).bits != first.bits);
    hold(world, 1, (ash_driver_input){.scuttle = true}, 1);
    run_sync_ticks(world, 40);

    assert_int_equal(score_of(world, 1, DEATHS), 2);
    assert_int_equal(score_of(world, 2, KILLS), 1);
    assert_int_equal(ash_resource(world, ash_machine_totals)->reused, 1);
}

static void a_choice_counts_at_once_only_before_the_first_move(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 1);

    hold(world, 1, (ash_driver_input){.choice = named(world, "fast")}, 2);
    hold(world, 1, (ash_driver_input){.choice = named(world, "slow")}, 2);
    assert_true(ash_get(world, machine_of(world, 1), ash_drive)->top_speed == 15);

    hold(world, 1, (ash_driver_input){.scuttle = true}, 1);
    run_sync_ticks(world, 40);
    assert_true(ash_get(world, machine_of(world, 1), ash_drive)->top_speed == 5);
}

static void a_choice_that_the_team_lacks_is_a_fault_that_is_told_once(void **state) {
    ash_world *world = *state;
    heard_faults heard = {0};
    load_files(world, &pitch);
    hear_faults(world, &heard);
    join(world, 1, 2);

    hold(world, 1, (ash_driver_input){.controls.throttle = 1, .choice = named(world, "fast")}, 60);

    assert_int_equal(heard.count, 1);
    assert_contains(heard.last.message, "ash_driver_input.choice must be null, or one of");
    assert_true(ash_get(world, machine_of(world, 1), ash_drive)->top_speed == 5);
    assert_true(speed_of(world, 1) > 3);
}

static void a_model_that_the_world_lacks_is_a_fault(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 2);

    const ash_asset graph = ash_get(world, named(world, "script"), ash_script)->graph;
    assert_ok(ash_submit(world, 1, ash_driver_model, {graph}));
    assert_tick_faults(world, "ash_driver_model.blueprint is not a model");
}

static void a_cutscene_holds_the_input_until_it_is_skipped(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 2);
    assert_ok(ash_cutscene_play(world, named(world, "film"), NULL));

    hold(world, 1, (ash_driver_input){.controls.throttle = 1}, 60);
    assert_true(speed_of(world, 1) < 0.1F);

    hold(world, 1, (ash_driver_input){.controls.throttle = 1, .skip = true}, 60);
    assert_true(speed_of(world, 1) > 3);
}

static void a_bot_fights_and_its_thinking_changes_nothing(void **state) {
    ash_world *world = *state;
    load_files(world, &pitch);
    join(world, 1, 1);
    join(world, 2, 2);

    for (uint32_t tick = 0; tick < 3000 && score_of(world, 2, KILLS) == 0; tick++) {
        const uint64_t before = ash_hash(world);
        ash_driver_input input;
        const bool has_news = ash_bot_think(world, 2, &input) == ASH_OK;

        assert_int_equal(ash_hash(world), before);
        assert_ok(has_news ? ash_submit(world, 2, ash_driver_input, input) : ASH_OK);
        run_ticks(world, 1);
    }
    assert_int_equal(score_of(world, 2, KILLS), 1);
}

static void a_team_that_cannot_work_is_refused(void **state) {
    static const char *const slips[][2] = {
        {"{'team':0}", "from 1 to 255"},
        {"{'team':1},{'team':1}", "ash_player_team[1]: its team must be from 1 to 255, and listed"},
        {"{'team':1,'seats':1,'bots':2}", "more bots than seats"},
        {"{'team':1,'machines':['script']}", "must be an entity with an ash_wave"}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        char sections[200];
        ash_error err;
        ash_world *world = ash_world_create(NULL, NULL);
        (void)snprintf(sections, sizeof sections, "'resources':{'ash_player_team':[%s]},",
                       slips[i][0]);

        assert_int_equal(try_files(world, &(mission_files){.sections = sections}, &err),
                         ASH_BAD_DATA);
        assert_contains(err.message, slips[i][1]);
        ash_world_destroy(world);
    }
}

static ash_status play_a_life(ash_world *world, ash_error *err) {
    ASH_TRY(try_files(world, &pitch, err));
    ASH_TRY(ash_player_team_add(world, &(ash_player_team){.team = 3}, err));
    ASH_TRY(ash_submit(world, 1, ash_player_join, {.name = "Ada", .team = 1}));
    ASH_TRY(ash_submit(world, 2, ash_player_join, {.name = "Bob", .team = 2}));

    for (uint32_t tick = 0; tick < 8; tick++) {
        const ash_driver_input wish = {.choice = named(world, "fast"), .scuttle = tick == 4};
        ash_driver_input thought;
        const ash_status status = ash_bot_think(world, 2, &thought);

        if (status != ASH_NOT_FOUND) {
            ASH_TRY(status);
            ASH_TRY(ash_submit(world, 2, ash_driver_input, thought));
        }
        ASH_TRY(ash_submit(world, 1, ash_driver_input, wish));
        ASH_TRY(ash_step(world, err));
    }

    assert_int_equal(score_of(world, 1, DEATHS), 1);
    assert_non_null(machine_of(world, 2).bits);
    return ASH_OK;
}

static void running_out_of_memory_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation_in(play_a_life);
}

static ash_status set_up_from_c(ash_world *world, ash_error *err) {
    ASH_TRY(ash_drivers_install(world, NULL, err));
    const ash_wave model = {.blueprint = tank_blueprint(world), .size = 5};
    const ash_entity tank =
        ash_spawn_with(world, ASH_VALUE(ash_wave, model), ASH_DEFAULT(ash_body));

    ASH_TRY(ash_player_team_add(world, &(ash_player_team){.team = 1, .machines = {tank}}, err));
    return ash_player_team_add(world, &(ash_player_team){.team = 2, .machines = {tank}}, err);
}

static void drivers_work_from_c_with_no_scene(void **state) {
    ash_world *world = *state;
    assert_ok(set_up_from_c(world, NULL));
    join(world, 1, 2);

    hold(world, 1, (ash_driver_input){.controls.throttle = 1}, 60);
    assert_true(speed_of(world, 1) > 3);
    assert_true(ash_get(world, machine_of(world, 1), ash_collector)->radius > 0);

    hold(world, 1, (ash_driver_input){.scuttle = true}, 1);
    run_ticks(world, 175);
    assert_null(machine_of(world, 1).bits);
    run_ticks(world, 10);
    assert_int_equal(ash_team_of(world, machine_of(world, 1)), 2);
}

static void a_bad_team_from_c_is_refused_or_is_a_fault(void **state) {
    ash_world *world = *state;
    ash_error err;
    assert_int_equal(ash_player_team_add(world, &(ash_player_team){.team = 1}, &err), ASH_INVALID);
    assert_contains(err.message, "ash_drivers_install");

    assert_ok(ash_drivers_install(world, NULL, NULL));
    assert_int_equal(ash_player_team_add(world, &(ash_player_team){0}, &err), ASH_INVALID);
    assert_contains(err.message, "from 1 to 255");
    assert_false(ash_has(world, ASH_WORLD, ash_player_team));

    assert_ok(ash_add(world, ASH_WORLD, ash_player_team));
    assert_ok(ash_buffer_push(world, ASH_WORLD, ash_player_team, {0}));
    assert_ok(ash_submit(world, 1, ash_player_join, {.name = "Ada"}));
    assert_tick_faults(world, "from 1 to 255");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(players_fill_the_seats_and_the_last_waits_for_one),
        world_test(a_player_starts_out_of_the_enemys_sight),
        world_test(the_input_drives_and_silence_stops_the_machine),
        world_test(an_input_that_is_no_number_does_nothing),
        world_test(a_kill_is_scored_and_the_victim_comes_back_from_the_pool),
        world_test(a_choice_counts_at_once_only_before_the_first_move),
        world_test(a_choice_that_the_team_lacks_is_a_fault_that_is_told_once),
        world_test(a_model_that_the_world_lacks_is_a_fault),
        world_test(a_cutscene_holds_the_input_until_it_is_skipped),
        world_test(a_bot_fights_and_its_thinking_changes_nothing),
        cmocka_unit_test(a_team_that_cannot_work_is_refused),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_no_leak),
        world_test(drivers_work_from_c_with_no_scene),
        world_test(a_bad_team_from_c_is_refused_or_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_mission_units.c: what a designer reaches from a scene and its graph, with no C. */
#include "sim/ai/tree.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/machines/machines.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/rules/mission_files.h"

/* clang-format off */

static ash_entity newest_of(ash_world *world, const char *wave) {
    return ash_get(world, named(world, wave), ash_family)->first_child;
}

static const ash_objective *objective(ash_world *world) {
    return ash_get(world, named(world, "goal"), ash_objective);
}

/* Long enough for the wreck to go back to the pool. */
static void wreck(ash_world *world, ash_entity machine) {
    assert_ok(ash_damage(world, machine, INT32_MAX, ASH_NO_ENTITY));
    for (int tick = 0; tick < 1000 && ash_alive(world, machine); tick++) {
        run_ticks(world, 1);
    }
    assert_false(ash_alive(world, machine));
}

static void assert_files_refused(const mission_files *files, const char *message) {
    ash_error err;
    ash_world *world = ash_world_create(NULL, NULL);

    assert_int_not_equal(try_files(world, files, &err), ASH_OK);
    assert_contains(err.message, message);
    ash_world_destroy(world);
}

/* ---- Everything is in a scene ---- */

#define POINTS "'spawn_points':[{'team':1},{'team':1,'position':[5,0,0]},"                        \
    "{'name':'far','team':2,'position':[40,30,0],'yaw':90}],"

static void a_graph_counts_a_teams_spawn_points_and_spawns_a_wave_at_one(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_files(world, &(mission_files){BARS("w", "'team':2"), GRAPH(
        VALUE("ours", "count", "'with':'ash_spawn_point','team':1")
        VALUE("theirs", "nearest", "'with':'ash_spawn_point','team':2,'to':[0,0,0]")
        START("n") NOTE("n", FROM("ours"), "'go'")
        VALUE("go", "spawn_wave", "'wave':'w','offset':[1,2,0],'at':" FROM("theirs"))),
        .sections = POINTS});
    run_sync_ticks(world, 1);

    const ash_transform *pose = ash_get(world, newest_of(world, "w"), ash_transform);
    assert_trail(world, script, "2");
    assert_float_equal(pose->position.x, 41, 1e-3F);
    assert_float_equal(pose->position.y, 32, 1e-3F);
    assert_float_equal(ash_quat_heading(pose->rotation), ASH_PI / 2, 1e-2F);
}

static const mission_files crates = {
    "{'name':'owner'},",
    GRAPH(START("wait") UNIT("wait", "wait_ticks", "'ticks':3", "'make'")
          VALUE("make", "spawn", "'descriptor':'crate','position':[1,2,3],'team':2")),
    .sections = "'descriptors':{'box':{'components':{'ash_solid':{'half_size':[1,2,3]}}},"
        "'crate':{'extends':'box','components':{'ash_name':'made','ash_server_only':true,"
        "'ash_health':{'current':7,'attacker':'owner'},'ash_tree_agent':'tree',"
        "'ash_escort_point':[{'radius':4},{'radius':5}]}}},"};

static void a_graph_spawns_the_scenes_own_descriptor_after_a_save_and_load(void **state) {
    load_files(*state, &crates);
    run_ticks(*state, 1);
    ash_world *world = reload_mission(*state);
    run_sync_ticks(world, 3);
    run_ticks(*state, 3);

    const ash_entity made = named(world, "made");
    assert_true(ash_get(world, made, ash_solid)->half_size.z == 3);
    assert_true(ash_get(world, made, ash_transform)->position.y == 2);
    assert_true(ash_buffer_get(world, made, ash_escort_point, NULL)[1].radius == 5);
    assert_true(ash_has(world, made, ash_server_only));
    assert_int_equal(ash_team_of(world, made), 2);
    assert_int_equal(ash_get(world, made, ash_health)->maximum, 100);
    assert_same(ash_get(world, made, ash_health)->attacker, named(world, "owner"));
    assert_non_null(ash_tree_node_at(world, ash_get(world, made, ash_tree_agent)->tree, 0));
    assert_int_equal(ash_hash(world), ash_hash(*state));
    ash_world_destroy(world);
}

static ash_status load_and_spawn(ash_allocator allocator, void *user) {
    (void)user;
    ash_error err = {ASH_NO_MEMORY, ""};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    ash_status status = world ? try_files(world, &crates, &err) : err.status;

    for (int i = 0; i < 4 && status == ASH_OK; i++) {
        status = ash_step(world, NULL);
    }
    ash_world_destroy(world);
    return status;
}

static void running_out_of_memory_for_a_descriptor_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation(load_and_spawn, NULL);
}

static void what_a_scene_cannot_give_is_refused_by_name(void **state) {
    (void)state;
    const char *graph = GRAPH(START("make") VALUE("make", "spawn", "'descriptor':'crate'"));

    assert_files_refused(&(mission_files){.graph = graph, .sections = "'descriptors':{'crates':{}},"},
        "unknown descriptor \"crate\"; did you mean \"crates\"?");
    assert_files_refused(&(mission_files){.graph = graph,
        .sections = "'descriptors':{'crate':{'bake':{'wave':{}}}},"}, "bakers run only as a scene loads");
    assert_files_refused(&(mission_files){.graph = GRAPH(""),
        .sections = "'resources':{'ash_score_category':[{'name':'a'},{'name':'a'}]},"},
        "two score categories are named \"a\"");
}

static void a_private_component_is_never_suggested(void **state) {
    ash_error err;
    assert_ok(install_mission(*state, NULL));

    assert_null(ash_component_find(*state, "ash_quarry", &err));
    assert_null(strstr(err.message, "ash__"));
}

/* ---- Units and events ---- */

static void players_who_join_are_heard_and_scored_in_the_scenes_categories(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_files(world, &(mission_files){NULL, GRAPH(
        UNIT("in", "on_player_joined", "'team':2", "'n'") NOTE("n", FROM("in.id"), "'one'")
        UNIT("one", "add_score", "'category':'b','amount':300,'to':" FROM("in"), "'all'")
        UNIT("all", "add_score", "'category':'a','amount':300,'team':1", "'none'")
        VALUE("none", "add_score", "'category':'a'")),
        .sections = "'resources':{'ash_score_category':[{'name':'a','bits':8},{'name':'b'}]},"});
    assert_ok(ash_submit(world, 4, ash_player_join, {.team = 1}));
    assert_ok(ash_submit(world, 5, ash_player_join, {.team = 2}));
    run_sync_ticks(world, 2);

    world = reload_mission(world);
    assert_trail(world, script, "5");
    assert_string_equal(ash_score_category_at(world, 1)->name, "b");
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, 4), 0), 255);
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, 4), 1), 0);
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, 5), 0), 0);
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, 5), 1), 300);
    ash_world_destroy(world);
}

static void on_damaged_gives_the_health_that_was_lost_in_the_tick(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_files(world, &(mission_files){
        "{'name':'a','components':{'ash_health':{}}},{'name':'b','components':{'ash_health':{}}},",
        GRAPH(UNIT("hurt", "on_damaged", "'entity':'a'", "'w'") UNIT("w", "wait_ticks", "", "'n'")
              NOTE("n", FROM("hurt.amount"), "null")), .tree = NULL});

    assert_ok(ash_damage(world, named(world, "a"), 10, ASH_NO_ENTITY));
    assert_ok(ash_damage(world, named(world, "b"), 50, ASH_NO_ENTITY));
    assert_ok(ash_damage(world, named(world, "a"), 20, ASH_NO_ENTITY));
    run_sync_ticks(world, 2);
    assert_ok(ash_damage(world, named(world, "a"), 999, ASH_NO_ENTITY));
    run_sync_ticks(world, 2);

    assert_trail(world, script, "30 70");
}

static void a_graph_writes_a_new_waves_blackboards_and_hears_their_signals(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_files(world, &(mission_files){BARS("w", "'tree':'tree'"), GRAPH(
        START("go") UNIT("go", "spawn_wave", "'wave':'w','count':2", "'all'")
        UNIT("all", "set_blackboard", "'agent':'w','key':'n','value':7", "'one'")
        VALUE("one", "set_blackboard", "'key':'n','value':8,'agent':" FROM("go"))
        UNIT("heard", "on_signal", "'name':'ready'", "'is'")
        VALUE("same", "has_component", "'component':'ash_machine','entity':" FROM("heard.entity"))
        UNIT("is", "branch", "'condition':" FROM("same"), "'n'")
        NOTE("n", FROM("heard.number"), "null")),
        .tree = "<RunOnce><RaiseSignal signal='ready' number='{n}'/></RunOnce>"});
    run_sync_ticks(world, 4);

    assert_trail(world, script, "8 7");
}

static void keep_line(void *user, const ash_event *event) {
    *(ash_log_line *)user = *(const ash_log_line *)event->value;
}

static void a_logged_line_takes_a_number_and_a_name_as_plain_text(void **state) {
    ash_log_line line = {""};
    load_files(*state, &(mission_files){"{'name':'{number}%s'},", GRAPH(START("say")
        VALUE("say", "log", "'text':'{entity} has\\u001b {number} {x}','number':2.5,'entity':'{number}%s'")),
        .tree = NULL});
    assert_ok(ash_subscribe(ash_world_bus(*state),
        &(ash_subscription){ASH_ID(ash_log_line), keep_line, .user = &line}));
    run_sync_ticks(*state, 1);

    assert_string_equal(line.text, "{number}%s has? 2.5 {x}");
}

/* ---- Objectives ---- */

#define LATE_WAVE GRAPH(START("wait") UNIT("wait", "wait_ticks", "'ticks':5", "'go'")              \
    VALUE("go", "spawn_wave", "'wave':'w','count':2,'interval':3"))

static void assert_it_ends_with_the_waves_last_machine(ash_world *world, uint32_t ending) {
    run_sync_ticks(world, 12);
    wreck(world, newest_of(world, "w"));
    assert_int_equal(objective(world)->state, ASH_OBJECTIVE_ACTIVE);

    wreck(world, newest_of(world, "w"));
    assert_int_equal(objective(world)->state, ending);
}

static void a_defended_wave_is_lost_with_its_last_machine(void **state) {
    load_files(*state, &(mission_files){BARS("w", "'team':1")
        OBJECTIVE("goal", "defend", "'team':1,'state':1,'target':'w','time_limit':9000"),
        .graph = LATE_WAVE});
    assert_it_ends_with_the_waves_last_machine(*state, ASH_OBJECTIVE_FAILED);
}

static void an_attacked_wave_falls_with_its_last_machine(void **state) {
    load_files(*state, &(mission_files){BARS("w", "'team':2")
        OBJECTIVE("goal", "attack", "'team':1,'state':1,'target':'w'"), .graph = LATE_WAVE});
    assert_it_ends_with_the_waves_last_machine(*state, ASH_OBJECTIVE_SUCCEEDED);
}

static void an_extermination_that_starts_before_its_wave_counts_all_of_it(void **state) {
    load_files(*state, &(mission_files){BARS("w", "'team':2")
        OBJECTIVE("goal", "extermination", "'team':1,'state':1"), .graph = LATE_WAVE});
    assert_it_ends_with_the_waves_last_machine(*state, ASH_OBJECTIVE_SUCCEEDED);

    assert_int_equal(objective(*state)->count, 2);
    assert_int_equal(objective(*state)->goal, 2);
}

static void an_extermination_of_what_is_left_succeeds_when_nothing_is(void **state) {
    ash_world *world = *state;
    load_files(world, &(mission_files){BARS("w", "'team':2")
        OBJECTIVE("goal", "extermination", "'team':1"), .graph = LATE_WAVE});
    run_ticks(world, 12);
    wreck(world, newest_of(world, "w"));
    wreck(world, newest_of(world, "w"));

    assert_ok(ash_objective_set_state(world, named(world, "goal"), ASH_OBJECTIVE_ACTIVE));
    run_ticks(world, 1);
    assert_int_equal(objective(world)->state, ASH_OBJECTIVE_SUCCEEDED);
}

static void an_escorted_wave_drives_its_route(void **state) {
    load_files(*state, &(mission_files){BARS("w", "'team':1,'tree':'tree'")
        "{'name':'goal','descriptor':'objective.escort','components':{"
        "'ash_objective':{'team':1,'state':1,'target':'w'},"
        "'ash_escort_point':[{'position':[30,0,0],'radius':2}]}},",
        GRAPH(START("go") VALUE("go", "spawn_wave", "'wave':'w'")),
        .tree = "<Sequence><NextRoutePoint point='{p}'/><MoveTo goal='{p}' speed='30'/></Sequence>"});
    run_ticks(*state, 120);

    assert_int_equal(objective(*state)->state, ASH_OBJECTIVE_SUCCEEDED);
}

/* clang-format on */

static void one_unit_starts_an_objective_and_waits_for_it(void **state) {
    /* clang-format off */
    const ash_entity script = load_files(*state, &(mission_files){
        OBJECTIVE("hold", "defend", "'time_limit':5"),
        .graph = GRAPH(START("stage") VALUE("now", "tick", "") NOTE("won", FROM("now"), "null")
            UNIT("stage", "wait_objective", "'objective':'hold','start':true", "'won'"))});
    /* clang-format on */

    run_sync_ticks(*state, 9);
    assert_trail(*state, script, "5");
}

static void a_scenes_descriptor_is_spawned_on_top_of_a_hill(void **state) {
    load_files(*state,
               &(mission_files){.graph = GRAPH(START("make") VALUE(
                                    "make", "spawn", "'descriptor':'crate','position':[4,4,0]")),
                                .sections = "'descriptors':{'crate':{'components':{'ash_name':'"
                                            "made','ash_transform':{'position':[0,0,1]}}}},",
                                .map = "66\n66\n"});
    run_ticks(*state, 1);

    assert_float_equal(ash_get(*state, named(*state, "made"), ash_transform)->position.z, 7, 1e-4F);
}

static void one_number_gives_a_full_health(void **state) {
    static const struct {
        const char *name;
        int32_t current;
        int32_t maximum;
    } expected[] = {
        {"a", 900, 900}, {"b", 900, 900}, {"c", 40, 100}, {"d", 100, 900}, {"e", 40, 900}};

    load_files(
        *state,
        &(mission_files){
            "{'name':'a','components':{'ash_health':{'maximum':900}}},"
            "{'name':'b','components':{'ash_health':{'current':900}}},"
            "{'name':'c','descriptor':'hurt'},"
            "{'name':'d','components':{'ash_health':{'current':100,'maximum':900}}},"
            "{'name':'e','descriptor':'hurt','components':{'ash_health':{'maximum':900}}},",
            .sections = "'descriptors':{'hurt':{'components':{'ash_health':{'current':40}}}},"});

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const ash_health *health = ash_get(*state, named(*state, expected[i].name), ash_health);
        assert_int_equal(health->current, expected[i].current);
        assert_int_equal(health->maximum, expected[i].maximum);
    }
}

static void a_value_in_the_wrong_form_is_refused_with_the_right_one(void **state) {
    (void)state;
    assert_files_refused(
        &(mission_files){.entities = "{'components':{'ash_transform':{'rotation':[0,0,90,0]}}},"},
        "not a unit quaternion");
    assert_files_refused(&(mission_files){"{'components':{'ash_tree_agent':'tree','ash_tree_"
                                          "setting':[{'key':'t','value':'pump'}]}},",
                                          .tree = "<MoveTo target='{t}'/>"},
                         "give the setting \"entity\"");
    assert_files_refused(&(mission_files){.graph = "{'items':[],'recipes':[]}"},
                         "lists it with \"kind\": \"recipes\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_graph_counts_a_teams_spawn_points_and_spawns_a_wave_at_one),
        world_test(a_graph_spawns_the_scenes_own_descriptor_after_a_save_and_load),
        cmocka_unit_test(running_out_of_memory_for_a_descriptor_is_an_error_and_no_leak),
        cmocka_unit_test(what_a_scene_cannot_give_is_refused_by_name),
        world_test(a_private_component_is_never_suggested),
        world_test(players_who_join_are_heard_and_scored_in_the_scenes_categories),
        world_test(on_damaged_gives_the_health_that_was_lost_in_the_tick),
        world_test(a_graph_writes_a_new_waves_blackboards_and_hears_their_signals),
        world_test(a_logged_line_takes_a_number_and_a_name_as_plain_text),
        world_test(a_defended_wave_is_lost_with_its_last_machine),
        world_test(an_attacked_wave_falls_with_its_last_machine),
        world_test(an_extermination_that_starts_before_its_wave_counts_all_of_it),
        world_test(an_extermination_of_what_is_left_succeeds_when_nothing_is),
        world_test(an_escorted_wave_drives_its_route),
        world_test(one_unit_starts_an_objective_and_waits_for_it),
        world_test(a_scenes_descriptor_is_spawned_on_top_of_a_hill),
        world_test(one_number_gives_a_full_health),
        cmocka_unit_test(a_value_in_the_wrong_form_is_refused_with_the_right_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

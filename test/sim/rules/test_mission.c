/* test_mission.c: missions made of a scene, a graph, a tree and a model, with no C of their own. */
#include "sim/ai/fog.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/mission.h"
#include "sim/rules/scene.h"
#include "test/sim/rules/scripts.h"

#include <stdio.h>
#include <string.h>

/* clang-format off */

/* Four blocks in a row along x, the last of colour 2. */
static const char bar[] = "VOX \x96\0\0\0" "MAIN\0\0\0\0\x38\0\0\0"
    "SIZE\x0c\0\0\0\0\0\0\0" "\4\0\0\0\1\0\0\0\1\0\0\0"
    "XYZI\x14\0\0\0\0\0\0\0" "\4\0\0\0" "\0\0\0\1" "\1\0\0\1" "\2\0\0\1" "\3\0\0\2";

static const char drive[] = "<root BTCPP_format='4'><BehaviorTree ID='T'><ReactiveFallback>"
    "<ReactiveSequence><NextRoutePoint point='{p}'/><MoveTo goal='{p}' "
    "speed='60'/></ReactiveSequence>"
    "<Sequence><FindObjective kind='defend' target='{t}'/><FireAt target='{t}'/></Sequence>"
    "</ReactiveFallback></BehaviorTree></root>";

#define WAVE(name, fields, components) "{'name':'" name "','position':[10,0,0],'components':{"     \
    components "'ash_wave':{'blueprint':'bar'," fields "}}},"
#define DEPOT "{'name':'depot','position':[0,0,0],'components':{'ash_solid':{'half_size':[1,1,1]},"\
    "'ash_team':1,'ash_health':{'current':200,'maximum':200}}},"
#define ENDINGS(objective)                                                                         \
    UNIT("wait", "wait_objective", "'objective':" objective,                                       \
        "{'succeeded':'win','failed':'lose'}")                                                     \
    VALUE("win", "end_match", "'outcome':'won','winner':1")                                        \
    VALUE("lose", "end_match", "'outcome':'lost'")

static ash_status read_part(void *graph, const char *path, ash_bytes *bytes, ash_error *err) {
    (void)err;
    const ash_sink sink = ash_bytes_sink(bytes);
    const char *text = strcmp(path, "drive.xml") == 0 ? drive : graph;

    if (strcmp(path, "bar.vox") == 0) {
        (void)sink.put(sink.user, bar, sizeof bar - 1);
    } else {
        (void)sink.put(sink.user, text, strlen(text));
    }
    return ASH_OK;
}

static ash_entity try_mission(ash_world *world, const char *entities, const char *graph,
    ash_error *err) {
    char text[4096];
    char scene[4096];
    char script[4096];
    (void)snprintf(text, sizeof text, "{'assets':{'drive':'drive.xml','script':'script.json',"
        "'bar':{'file':'bar.vox','options':{'blocks':{'payload':[2]},'developer':true}}},"
        "'entities':[%s{'name':'script','components':{'ash_script':'script'}}]}", entities);
    swap_quotes(script, sizeof script, graph);

    const ash_scene_file file = {
        .source = {swap_quotes(scene, sizeof scene, text), strlen(text), .name = "scene.json"},
        .files = {read_part, script}};
    const bool installed = ash_mission_install(world, NULL, err) == ASH_OK &&
        install_scripts(world, err) == ASH_OK;
    return installed ? ash_scene_load(world, &file, err) : ASH_NO_ENTITY;
}

/* Returns the script's entity. */
static ash_entity load_mission(ash_world *world, const char *entities, const char *graph) {
    ash_error err;
    if (!try_mission(world, entities, graph, &err).bits) {
        fail_msg("%s", err.message);
    }
    return ash_name_find(world, "script", NULL);
}

static const char *play(ash_world *world, uint32_t ticks) {
    run_sync_ticks(world, ticks);
    const ash_match_result *result = ash_resource(world, ash_match_result);
    return result ? result->outcome : "";
}

/* The newest first. */
static ash_entity machine_of(ash_world *world, const char *wave, uint32_t index) {
    ash_entity machine = ash_get(world, ash_name_find(world, wave, NULL), ash_family)->first_child;
    while (index-- > 0 && machine.bits) {
        machine = ash_get(world, machine, ash_family)->next_sibling;
    }
    return machine;
}

static void assert_stands(ash_world *world, ash_entity entity, float x, float y, float degrees) {
    const ash_transform *pose = ash_get(world, entity, ash_transform);
    assert_float_equal(pose->position.x, x, 1e-3F);
    assert_float_equal(pose->position.y, y, 1e-3F);
    assert_float_equal(ash_quat_heading(pose->rotation) * 180 / ASH_PI, degrees, 0.1F);
}

/* ---- Waves ---- */

static void a_wave_stands_in_formation_with_copies_of_its_components(void **state) {
    ash_world *world = *state;
    load_mission(world,
        WAVE("line", "'team':2,'size':8,'toughness':0.5",
            "'ash_weapon':{'range':7},'ash_key_frame':[{'tick':3},{'tick':4}],")
        WAVE("ring", "'radius':5,'turn':45,'script':'script'", ""),
        GRAPH(VALUE("me", "self", "")
            VALUE("named", "has_component", "'component':'ash_name','entity':" FROM("me"))
              START("top") UNIT("top", "branch", "'condition':" FROM("named"),
                  "{'true':'a','false':'n'}") NOTE("n", "1", "null")
              UNIT("a", "spawn_wave", "'wave':'line','count':2", "'b'")
              VALUE("b", "spawn_wave", "'wave':'ring','count':2")));
    run_sync_ticks(world, 2);

    const ash_entity machine = machine_of(world, "line", 0);
    assert_stands(world, machine, 10, 5, 0);
    assert_stands(world, machine_of(world, "line", 1), 10, -5, 0);
    assert_stands(world, machine_of(world, "ring", 0), 10, 5, 135);
    assert_trail(world, machine_of(world, "ring", 0), "1");

    assert_true(ash_get(world, machine, ash_machine)->block_size == 2);
    assert_true(ash_get(world, machine, ash_weapon)->range == 7);
    assert_int_equal(ash_get(world, machine, ash_health)->maximum, 2);
    assert_int_equal(ash_buffer_get(world, machine, ash_key_frame, NULL)[1].tick, 4);
    assert_int_equal(ash_team_of(world, machine), 2);
    assert_false(ash_has(world, machine, ash_wave));
}

static void a_wave_arrives_at_intervals_and_is_topped_up_from_the_pool(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_mission(world, WAVE("w", "'team':2", ""), GRAPH(START("a")
        VALUE("now", "tick", "") VALUE("left", "wave_info", "'wave':'w'")
        UNIT("a", "spawn_wave", "'wave':'w','count':3,'interval':2", "'n'")
        NOTE("n", FROM("now"), "'hit'")
        UNIT("hit", "blast", "'centre':[0,0,0],'radius':99,'damage':9999,'only':" FROM("a"),
            "'rest'")
        UNIT("rest", "wait_ticks", "'ticks':70", "'m'") NOTE("m", FROM("left"), "'b'")
        UNIT("b", "spawn_wave", "'wave':'w','count':3,'top_up':true", "'o'")
        NOTE("o", FROM("left"), "null")));

    run_ticks(world, 80);
    assert_trail(world, script, "4 2 3");
    assert_int_equal(ash_resource(world, ash_machine_totals)->built, 3);
    assert_int_equal(ash_resource(world, ash_machine_totals)->reused, 1);
}

static void the_baker_opens_a_scaled_wave_and_unloading_takes_it_away(void **state) {
    ash_world *world = *state;
    assert_ok(ash_set(world, ASH_WORLD, ash_mission_rules, {.scale = 1.5F}));
    const ash_entity scene = try_mission(world,
        "{'name':'w','bake':{'wave':{'count':3,'reserve':2}},"
        "'components':{'ash_wave':{'blueprint':'bar'}}},"
        "{'name':'boss','bake':{'wave':{'count':1}},"
        "'components':{'ash_wave':{'blueprint':'bar','unscaled':true}}},",
        GRAPH(""), NULL);

    const ash_entity fifth = machine_of(world, "w", 4);
    assert_true(fifth.bits);
    assert_false(machine_of(world, "w", 5).bits);
    assert_false(machine_of(world, "boss", 1).bits);
    assert_int_equal(ash_resource(world, ash_machine_totals)->built, 8);

    assert_ok(ash_scene_unload(world, scene, NULL));
    assert_false(ash_alive(world, fifth));
}

static void blocks_that_a_ray_finds_can_be_shot_off_and_repaired(void **state) {
    const ash_entity script = load_mission(*state, WAVE("w", "'team':2", ""), GRAPH(START("a")
        UNIT("a", "spawn_wave", "'wave':'w'", "'hit'")
        VALUE("ray", "cast_ray", "'from':[20,0,0.5],'to':[0,0,0.5]")
        VALUE("at", "split_vector", "'vector':" FROM("ray.point"))
        UNIT("hit", "blast", "'centre':" FROM("ray.point") ",'radius':0.2,'damage':999", "'rest'")
        UNIT("rest", "wait_ticks", "'ticks':2", "'n'") NOTE("n", FROM("at.x"), "'mend'")
        UNIT("mend", "repair", "'machine':" FROM("ray.entity"), "'m'")
        NOTE("m", FROM("mend"), "'o'") NOTE("o", FROM("at.x"), "null")));

    run_sync_ticks(*state, 4);
    assert_trail(*state, script, "11 1 12");
}

static void a_scenes_bodies_fall_and_a_script_reads_their_contacts_and_blasts_them(void **state) {
    ash_world *world = *state;
    const ash_entity script = load_mission(world,
        "{'name':'lift','components':{'ash_solid':{'half_size':[9,9,1]},'ash_transform':{},"
        "'ash_body':{'type':'ASH_KINEMATIC'},'ash_objective':{'kind':'defend','state':1},"
        "'ash_health':{'current':1,'maximum':1},"
        "'ash_key_frame':[{'tick':0},{'tick':600,'position':[0,0,10]}]}},"
        "{'name':'cart','position':[0,0,2],'components':{'ash_body':{},"
        "'ash_machine':{'blueprint':'bar'}}},",
        GRAPH(START("a") UNIT("a", "wait_ticks", "'ticks':60", "'n'")
            VALUE("up", "get_field", "'component':'ash_contact','field':'normal[2]','entity':'cart'")
            NOTE("n", FROM("up"), "'b'")
            VALUE("b", "shockwave", "'centre':[0,-3,2.5],'radius':5,'push':512")));
    const ash_entity cart = ash_name_find(world, "cart", NULL);

    run_sync_ticks(world, 58);
    assert_float_equal(ash_get(world, cart, ash_transform)->position.z, 1.95F, 0.03F);

    run_sync_ticks(world, 5);
    assert_trail(world, script, "1");
    assert_float_equal(ash_get(world, cart, ash_velocity)->linear.y, 1.8F, 0.2F);
}

static void a_script_asks_whether_a_position_is_in_the_enemys_sight(void **state) {
    const ash_entity script = load_mission(*state,
        "{'position':[0,0,0],'components':{'ash_team':2,'ash_sight':{'radius':5}}},",
        GRAPH(START("a") UNIT("a", "in_enemy_sight", "'position':[3,0,0],'team':1", "{'seen':'n'}")
            NOTE("n", "1", "'b'")
              UNIT("b", "in_enemy_sight", "'position':[9,0,0],'team':1", "{'hidden':'m'}")
              NOTE("m", "2", "null")));

    run_sync_ticks(*state, 4);
    assert_trail(*state, script, "1 2");
}

/* ---- Objectives ---- */

#define ESCORT(then) GRAPH(START("send") UNIT("send", "spawn_wave", "'wave':'w'", "'make'")        \
    UNIT("make", "create_objective", "'kind':'objective.escort','target':" FROM("send"), "'p'")    \
    UNIT("p", "add_route_point", "'objective':" FROM("make") ",'position':[10,6,0]", "'q'")        \
    UNIT("q", "add_route_point", "'objective':" FROM("make") ",'position':[0,6,0]", then)          \
    UNIT("hit", "blast", "'centre':[10,0,0],'radius':9,'damage':999", "'wait'")                    \
    ENDINGS(FROM("make")))

static void an_escorted_machine_drives_its_route_by_its_tree(void **state) {
    load_mission(*state, WAVE("w", "'team':1,'tree':'drive'", ""), ESCORT("'wait'"));
    assert_string_equal(play(*state, 5), "");
    assert_string_equal(play(*state, 20), "won");
}

static void an_escort_is_lost_when_the_machine_is_wrecked(void **state) {
    load_mission(*state, WAVE("w", "'team':1,'tree':'drive'", ""), ESCORT("'hit'"));
    assert_string_equal(play(*state, 5), "lost");
}

static void a_players_blueprint_may_not_carry_the_payload(void **state) {
    const ash_block_mapping mapping = {2, "payload"};
    const ash_blueprint_file desc = {.source = {.data = bar, .size = sizeof bar - 1, .name = "mine.vox"}, .mappings = &mapping, .mapping_count = 1};
    ash_error err;
    assert_ok(ash_mission_install(*state, NULL, NULL));

    assert_false(ash_blueprint_load(*state, &desc, &err).bits);
    assert_contains(err.message, "payload");
}

static void machines_find_the_defended_structure_and_shoot_it_down(void **state) {
    load_mission(*state, DEPOT WAVE("w", "'team':2,'tree':'drive'",
        "'ash_weapon':{'reload_ticks':2},")
        "{'name':'hold','descriptor':'objective.defend',"
        "'components':{'ash_objective':{'target':'depot','time_limit':99}}},",
        GRAPH(START("send") UNIT("send", "spawn_wave", "'wave':'w'", "'go'")
              UNIT("go", "set_objective", "'objective':'hold'", "'wait'") ENDINGS("'hold'")));
    assert_string_equal(play(*state, 12), "lost");
}

static void a_moved_structure_is_found_where_it_now_is(void **state) {
    ash_world *world = *state;
    load_mission(world, DEPOT, GRAPH(START("make")
        UNIT("make", "create_objective", "'kind':'objective.attack','active':false", "'go'")
        UNIT("go", "set_objective", "'objective':" FROM("make") ",'target':'depot'", "'jump'")
        UNIT("jump", "move_objective", "'objective':" FROM("make") ",'position':[0,20,0]",
            "'glide'")
        VALUE("glide", "move_objective", "'objective':" FROM("make")
            ",'position':[40,20,0],'turn':90,'ticks':4")));
    run_sync_ticks(world, 3);

    assert_stands(world, ash_name_find(world, "depot", NULL), 20, 20, 45);
    assert_true(ash_cast_ray(world, &(ash_ray){{20, 20, 9}, {20, 20, 0}}, NULL, NULL));
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){{20, 20, 0}, 1}, NULL, NULL, 0), 1);
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){{0, 0, 0}, 1}, NULL, NULL, 0), 0);
}

static void a_script_adjusts_an_extermination_and_hears_each_change(void **state) {
    const ash_entity script = load_mission(*state, "", GRAPH(START("make")
        UNIT("make", "create_objective", "'kind':'objective.extermination','goal':5", "'rest'")
        UNIT("rest", "wait_ticks", "'ticks':3", "'adjust'")
        UNIT("adjust", "adjust_objective", "'objective':" FROM("make") ",'count':2,'goal':-3",
            "'wait'") ENDINGS(FROM("make"))
        UNIT("any", "on_objective_changed", "", "'n'") NOTE("n", FROM("any.state"), "null")
        UNIT("failed", "on_objective_changed", "'state':'failed'", "'m'") NOTE("m", "-1", "null")));

    assert_string_equal(play(*state, 6), "won");
    assert_trail(*state, script, "1 2");
}

static void a_unit_given_the_wrong_thing_says_so(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {GRAPH(START("a") VALUE("a", "spawn_wave", "'wave':'depot'")), "needs an ash_wave"},
        {GRAPH(START("a") VALUE("a", "spawn_wave", "'wave':'w','count':1e9")), "at most 4096"},
        {GRAPH(START("a") VALUE("a", "wait_objective", "'objective':'depot'")), "no objective"},
        {GRAPH(START("a") VALUE("a", "create_objective", "'kind':'spawn_point'")),
         "no kind of objective"},
        {GRAPH(START("a") VALUE("a", "blast", "'centre':[0,0,0],'radius':-1")), "radius"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_world *world = ash_world_create(NULL, NULL);
        load_mission(world, DEPOT WAVE("w", "'team':2", ""), cases[i][0]);
        assert_tick_faults(world, cases[i][1]);
        ash_world_destroy(world);
    }
}

static void a_check_finds_the_slips_that_would_wait_for_play(void **state) {
    ash_report report = {.file = "scene.json"};
    load_mission(*state, DEPOT WAVE("good", "'tree':'drive','script':'script'", ""), GRAPH(""));
    ash_mission_check(*state, &report);
    assert_int_equal(report.count, 0);

    load_mission(*state,
        "{'name':'w','components':{'ash_team':2,"
        "'ash_wave':{'blueprint':'drive','tree':'bar','script':'bar'}}},"
        "{'components':{'ash_script':'drive'}},"
        "{'components':{'ash_tree_agent':'bar'}},"
        "{'components':{'ash_tree_agent':'drive','ash_tree_setting':[{'key':'nonsense'}]}},"
        "{'components':{'ash_objective':{'kind':'defence'},'ash_key_frame':[{'tick':2},{}]}},",
        GRAPH(""));
    ash_mission_check(*state, &report);
    assert_int_equal(report.count, 9);
    assert_string_equal(report.first.message,
                        "scene.json: entity \"w\": ash_wave.blueprint must be a model");
}

static ash_status load_and_play(ash_allocator allocator, void *user) {
    (void)user;
    ash_error err = {ASH_NO_MEMORY, ""};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    const char *entities = WAVE("w", "'team':1,'tree':'drive'", "'ash_drive':9,");
    ash_status status = world && try_mission(world, entities, ESCORT("'wait'"), &err).bits ?
        ASH_OK : err.status;

    for (int i = 0; i < 2 && status == ASH_OK; i++) {
        status = ash_step(world, NULL);
    }
    ash_world_destroy(world);
    return status;
}

/* clang-format on */

static void running_out_of_memory_anywhere_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation(load_and_play, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_wave_stands_in_formation_with_copies_of_its_components),
        world_test(a_wave_arrives_at_intervals_and_is_topped_up_from_the_pool),
        world_test(the_baker_opens_a_scaled_wave_and_unloading_takes_it_away),
        world_test(blocks_that_a_ray_finds_can_be_shot_off_and_repaired),
        world_test(a_scenes_bodies_fall_and_a_script_reads_their_contacts_and_blasts_them),
        world_test(a_script_asks_whether_a_position_is_in_the_enemys_sight),
        world_test(an_escorted_machine_drives_its_route_by_its_tree),
        world_test(an_escort_is_lost_when_the_machine_is_wrecked),
        world_test(a_players_blueprint_may_not_carry_the_payload),
        world_test(machines_find_the_defended_structure_and_shoot_it_down),
        world_test(a_moved_structure_is_found_where_it_now_is),
        world_test(a_script_adjusts_an_extermination_and_hears_each_change),
        world_test(a_check_finds_the_slips_that_would_wait_for_play),
        cmocka_unit_test(a_unit_given_the_wrong_thing_says_so),
        cmocka_unit_test(running_out_of_memory_anywhere_is_an_error_and_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_sim_views.c: what the inspector shows of the sim modules. */
#include "net/sim/views.h"
#include "sim/ai/fog.h"
#include "sim/ai/movement.h"
#include "sim/ai/tree.h"
#include "sim/rules/graph.h"
#include "sim/rules/objectives.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scoreboard.h"
#include "test/net/inspect/browser.h"
#include "test/sim/machines/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static browser open_sim(ash_world *world) {
    const ash_inspector_desc desc = {.page = ash_viewer_page, .start_paused = true};
    browser page = browser_open(ash_inspector_create(world, &desc, NULL), world);
    assert_ok(ash_sim_views_add(world, page.inspector, NULL));
    return page;
}

static void get_asset(browser *page, const char *view, ash_asset asset) {
    char path[96];
    (void)snprintf(path, sizeof path, "%s?asset=%016" PRIx64, view, asset.bits);
    browser_get(page, path);
}

static void only_installed_modules_get_views(void **state) {
    browser page = open_sim(*state);
    browser_get(&page, "about");
    assert_non_null(browser_at(&page, "about.views.pool"));
    assert_null(browser_at(&page, "about.views.scripts"));
    assert_null(browser_at(&page, "about.views.fog"));
    browser_close(&page);
}

static void a_blueprint_is_rows_of_cells_and_an_export_holds_it_once(void **state) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 5, 2, 1, ARMOUR);
    const ash_asset blueprint = rig_load(*state, &model);
    rig_place(*state, blueprint);
    rig_place(*state, blueprint);
    browser page = open_sim(*state);

    /* The core is of a later kind than armour, so its cell comes last. */
    get_asset(&page, "blueprint", blueprint);
    assert_answer(&page, "blueprint",
                  "{'size': [5, 2, 1], 'rows': '1 0 0 1 4 0 1 0 1 5 0 0 0 1 1'}");
    browser_get(&page, "pool");
    assert_answer(&page, "pool.blueprints", "[{'blocks': 10, 'machines': 2, 'wrecks': 0}]");
    get_asset(&page, "blueprint", (ash_asset){1});
    assert_answer(&page, "blueprint", "null");

    ash_bytes html = {0};
    const ash_export_desc desc = {.sink = ash_bytes_sink(&html)};
    assert_ok(ash_inspector_export(page.inspector, &desc, NULL));

    const char *rows = strstr(browser_text(&html), "1 0 0 1 4 0 1 0 1 5 0 0 0 1 1");
    assert_non_null(rows);
    assert_null(strstr(rows + 1, "1 0 0 1 4 0 1 0 1 5 0 0 0 1 1"));
    ash_bytes_release(&html);
    browser_close(&page);
}

static void the_runs_of_a_machine_are_its_living_blocks(void **state) {
    enum { BLOCKS = 8 * 8 * 5 };
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 8, 8, 5, ARMOUR);
    const ash_entity machine = rig_place(*state, rig_load(*state, &model));
    browser page = open_sim(*state);
    browser_get(&page, "scene");
    assert_answer(&page, "scene.bodies", "[{'alive': ''}]");

    ash_rng rng = ash_rng_open(*state, "runs", ASH_NO_ENTITY);
    for (int round = 0; round < 60; round++) {
        uint64_t words[BLOCKS / 64];
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            const uint64_t choices[] = {0, UINT64_MAX, ash_rng_next(&rng)};
            words[i] = choices[ash_rng_below(&rng, 3)];
        }
        assert_ok(ash_machine_set_alive(*state, machine, words, COUNT_OF(words)));

        browser_get(&page, "scene");
        char *runs = (char *)browser_value(&page, "scene.bodies.0.alive");
        size_t block = 0;
        for (bool alive = true; block < BLOCKS; alive = !alive) {
            const size_t end = *runs == '\0' ? BLOCKS : block + strtoul(runs, &runs, 10);
            for (; block < end; block++) {
                assert_int_equal(words[block / 64] >> block % 64 & 1, alive);
            }
        }
    }
    browser_close(&page);
}

static void a_hit_shows_its_shot_and_its_debris(void **state) {
    ash_world *world = *state;
    const rig_model car = rig_car();
    const ash_entity target = rig_place(world, rig_load(world, &car));
    const ash_machine_desc desc = {.blueprint = rig_load(world, &car),
                                   .position = {30, 0, 0},
                                   .team = 2,
                                   .values = ASH_VALUES(ASH_DEFAULT(ash_weapon))};
    const ash_entity gunner = ash_pool_take(world, &desc, NULL);
    browser page = open_sim(world);
    browser_get(&page, "scene");
    assert_answer(&page, "scene.debris", "''");

    assert_int_equal(ash_machine_fire(world, gunner, target), ASH_FIRED);
    run_ticks(world, 2);

    browser_get(&page, "scene");
    assert_int_equal(browser_value(&page, "scene.bodies.team=2.shot")[0], '3');
    const double health = strtod(browser_value(&page, "scene.bodies.team=0.health"), NULL);
    assert_true(health > 0 && health < 1);
    assert_string_not_equal(browser_value(&page, "scene.debris"), "");
    browser_close(&page);
}

static void units_have_paths_over_terrain_and_hide_in_fog(void **state) {
    static const uint8_t open[] = {1, 1, 1, 1, 1, 1, 1, 0};
    static const uint8_t heights[] = {0, 0, 0, 0, 0, 0, 3, 0};
    ash_world *world = *state;
    assert_ok(ash_movement_install(world, NULL, NULL));
    assert_ok(ash_fog_install(world, NULL, NULL));
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){8, 1, open, heights, 2, {0, 0, 0}, 0.5F, 3},
                              NULL));

    const ash_entity scout = ash_spawn_with(
        world, ASH_VALUE(ash_transform, {.position = {1, 1, 0}}), ASH_DEFAULT(ash_mover),
        ASH_VALUE(ash_team, {1}), ASH_VALUE(ash_sight, {.radius = 2}));
    ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {13, 1, 0}}),
                   ASH_VALUE(ash_team, {2}), ASH_DEFAULT(ash_health));
    assert_ok(ash_move(world, scout, &(ash_move_desc){.goal = {9, 1, 0}}));
    run_ticks(world, 2);
    browser page = open_sim(world);

    browser_get(&page, "scene,terrain,fog");
    assert_answer(&page, "scene.bodies.team=1.path", "'9 1'");
    assert_answer(&page, "scene.bodies.team=2", "{'hidden': 253, 'shape': 'tower'}");
    assert_answer(&page, "terrain", "{'cell': 2, 'origin': [0, 0, 0]}");
    assert_answer(&page, "terrain", "{'heights': '0 6 1.5 1 0 1', 'walls': '0 7 3 1'}");
    assert_answer(&page, "fog", "{'1': '2 2 0 6', '2': '0 8'}");
    browser_close(&page);
}

static void other_entities_are_drawn_by_what_they_do(void **state) {
    ash_world *world = *state;
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_solid, {{1, 2, 3}}),
                   ASH_VALUE(ash_name, {"wall"}));
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_solid, {{1, 2, 3}}),
                   ASH_VALUE(ash_health, {.maximum = 9}), ASH_VALUE(ash_name, {"rubble"}));
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health_kit));
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_velocity),
                   ASH_VALUE(ash_name, {"dart"}));
    browser page = open_sim(world);

    browser_get(&page, "scene");
    assert_answer(&page, "scene.bodies.name=wall",
                  "{'team': 0, 'shape': 'box', 'size': [1, 2, 3]}");
    assert_answer(&page, "scene.bodies.shape=gem.size", "[0.5, 0.5, 0.5]");
    assert_answer(&page, "scene.bodies.name=rubble", "{'shape': 'marker'}");
    assert_answer(&page, "scene.bodies.name=dart", "{'shape': 'marker'}");
    browser_close(&page);
}

static void scores_mark_leavers_and_objectives_count_down(void **state) {
    ash_world *world = *state;
    assert_ok(
        ash_scoreboard_install(world, &(ash_scoreboard_desc){.categories = {{"kills", 8}}}, NULL));
    assert_ok(ash_objectives_install(world, NULL, NULL));
    assert_ok(ash_submit(world, 1, ash_player_join, {.name = "<b>", .team = 2}));

    const ash_objective hold = {.kind = "defend",
                                .title = "Hold",
                                .time_limit = 50,
                                .target = ash_spawn_with(world, ASH_DEFAULT(ash_health))};
    const ash_entity objective = ash_objective_spawn(world, &hold, NULL);
    assert_ok(ash_add(world, objective, ash_escort_point));
    assert_ok(ash_buffer_push(world, objective, ash_escort_point, {.position = {1, 2, 3}}));
    run_ticks(world, 1);

    assert_ok(ash_score_add(world, 1, 0, 7));
    assert_ok(ash_submit(world, 1, ash_player_leave, {0}));
    assert_ok(ash_objective_set_state(world, objective, ASH_OBJECTIVE_ACTIVE));
    run_ticks(world, 10);
    browser page = open_sim(world);

    assert_null(strchr(browser_get(&page, "scoreboard,objectives"), '<'));
    assert_answer(&page, "scoreboard.rows",
                  "[{'name': '<b>', 'left': true, 'team': 2, 'scores': [7]}]");
    assert_answer(&page, "objectives", "[{'left': 40, 'progress': 0.2, 'route': '1 2 3 1'}]");
    browser_close(&page);
}

static void an_agent_shows_its_running_branch_and_blackboard(void **state) {
    static const ash_tree_line lines[] = {
        {0, "Sequence", {{0}}},
        {1, "Script", {{"code", "mood := 'calm'; age := 3"}}},
        {1, "Sleep", {{"msec", "9000"}}},
    };
    ash_world *world = *state;
    assert_ok(ash_tree_install(world, NULL, NULL));
    const ash_asset tree = ash_tree_build(world, &(ash_tree_outline){lines, 3, "t"}, NULL);
    const ash_entity agent = ash_spawn_with(world, ASH_VALUE(ash_tree_agent, {tree}));
    run_ticks(world, 2);
    browser page = open_sim(world);

    get_asset(&page, "tree", tree);
    assert_answer(&page, "tree.type=Sleep",
                  "{'depth': 1, 'name': 'Sleep', 'ports': {'msec': '9000'}}");

    char id[32];
    char path[64];
    (void)snprintf(path, sizeof path, "agent?id=%s", browser_id(agent, id));
    browser_get(&page, path);
    assert_answer(&page, "agent.states", "'r.r'");
    assert_answer(&page, "agent.entries.key=mood", "{'type': 'text', 'value': 'calm'}");
    assert_answer(&page, "agent.entries.key=age.value", "3");
    browser_get(&page, "agent?id=0:1");
    assert_answer(&page, "agent", "null");
    browser_close(&page);
}

static void a_script_shows_its_text_and_what_ran(void **state) {
    static const char text[] =
        "\xef\xbb\xbf{\"units\": [{\"id\": \"go\", \"unit\": \"on_update\"}]}\r\n";
    ash_world *world = *state;
    assert_ok(ash_graph_install(world, NULL, NULL));
    const ash_graph_file file = {
        .source = {.data = text, .size = sizeof text - 1, .name = "g.json"}};
    const ash_asset graph = ash_graph_load(world, &file, NULL);
    ash_spawn_with(world, ASH_VALUE(ash_script, {graph}));
    run_ticks(world, 3);
    browser page = open_sim(world);

    browser_get(&page, "scripts");
    assert_answer(&page, "scripts.0.activity.unit=go", "{'runs': 3, 'tick': 2, 'graph': ''}");

    /* The byte order mark and the carriage return are left out. */
    get_asset(&page, "graph", graph);
    assert_string_equal(browser_value(&page, "graph.text"),
                        "{\"units\": [{\"id\": \"go\", \"unit\": \"on_update\"}]}\n");

    browser_get(&page, "palette");
    assert_non_null(browser_at(&page, "palette.units.name=on_update"));
    browser_close(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(only_installed_modules_get_views),
        machine_test(a_blueprint_is_rows_of_cells_and_an_export_holds_it_once),
        machine_test(the_runs_of_a_machine_are_its_living_blocks),
        machine_test(a_hit_shows_its_shot_and_its_debris),
        world_test(units_have_paths_over_terrain_and_hide_in_fog),
        machine_test(other_entities_are_drawn_by_what_they_do),
        world_test(scores_mark_leavers_and_objectives_count_down),
        world_test(an_agent_shows_its_running_branch_and_blackboard),
        world_test(a_script_shows_its_text_and_what_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

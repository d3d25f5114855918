/* test_installs.c: a module that is missing, or is given its settings too late, says so. */
#include "sim/ai/movement.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/base/faults.h"

static void settings_that_come_after_another_modules_install_are_refused(void **state) {
    ash_world *world = *state;
    ash_error err;
    assert_ok(ash_mission_install(world, NULL, NULL));

    assert_int_equal(ash_motion_install(world, &(ash_motion_desc){64}, &err), ASH_INVALID);
    assert_contains(err.message, "motion is already installed with another piece_rows");
    assert_int_equal(ash_movement_install(world, &(ash_movement_desc){64}, NULL), ASH_INVALID);
    assert_int_equal(ash_tree_install(world, &(ash_tree_desc){4}, NULL), ASH_INVALID);
    assert_int_equal(ash_graph_install(world, &(ash_graph_desc){500}, NULL), ASH_INVALID);
    assert_int_equal(ash_machines_install(world, &(ash_machines_desc){.keep_wrecks = true}, NULL),
                     ASH_INVALID);
}

static ash_status install_with_settings(ash_world *world) {
    assert_ok(ash_motion_install(world, &(ash_motion_desc){64}, NULL));
    assert_ok(ash_movement_install(world, &(ash_movement_desc){64}, NULL));
    assert_ok(ash_tree_install(world, &(ash_tree_desc){4}, NULL));
    assert_ok(ash_graph_install(world, &(ash_graph_desc){500}, NULL));
    assert_ok(ash_machines_install(world, &(ash_machines_desc){.keep_wrecks = true}, NULL));
    return ash_mission_install(world, NULL, NULL);
}

static void settings_that_come_first_stand_and_may_be_repeated(void **state) {
    assert_ok(install_with_settings(*state));
    assert_ok(install_with_settings(*state));
}

static void a_scoreboard_keeps_its_first_categories(void **state) {
    const ash_scoreboard_desc kills = {.categories = {{"kills", 8}}};
    const ash_scoreboard_desc flags = {.categories = {{"flags", 8}}};
    assert_ok(ash_scoreboard_install(*state, &kills, NULL));

    assert_int_equal(ash_scoreboard_install(*state, &flags, NULL), ASH_INVALID);

    assert_string_equal(ash_score_category_at(*state, 0)->name, "kills");
}

static void work_that_no_system_would_do_is_refused(void **state) {
    ash_world *world = *state;
    const ash_entity unit = ash_spawn_with(world, ASH_DEFAULT(ash_transform),
                                           ASH_DEFAULT(ash_health), ASH_DEFAULT(ash_mover));
    const uint64_t before = ash_hash(world);

    assert_int_equal(ash_damage(world, unit, 1, ASH_NO_ENTITY), ASH_INVALID);
    assert_int_equal(ash_heal(world, unit, 1, ASH_NO_ENTITY), ASH_INVALID);
    assert_int_equal(ash_move(world, unit, &(ash_move_desc){.goal = {5, 5, 0}}), ASH_INVALID);
    assert_int_equal(ash_signal_raise(world, &(ash_signal){.name = "go"}), ASH_INVALID);
    assert_int_equal(ash_blast_raise(world, &(ash_blast){.radius = 1}), ASH_INVALID);

    assert_int_equal(ash_hash(world), before);
}

static void a_tree_given_as_a_blueprint_is_named(void **state) {
    const ash_tree_line line = {.type = "AlwaysSuccess"};
    assert_ok(ash_mission_install(*state, NULL, NULL));
    const ash_asset tree = ash_tree_build(*state, &(ash_tree_outline){&line, 1, "idle.xml"}, NULL);

    ash_spawn_with(*state, ASH_VALUE(ash_machine, {.blueprint = tree, .block_size = 1}));

    assert_tick_faults(*state, "idle.xml is a tree, not a blueprint");
}

static void a_graph_given_as_a_tree_is_named(void **state) {
    static const char text[] = "{\"units\": []}";
    const ash_graph_file file = {
        .source = {.data = text, .size = sizeof text - 1, .name = "empty.json"}};
    assert_ok(ash_mission_install(*state, NULL, NULL));
    const ash_asset graph = ash_graph_load(*state, &file, NULL);

    ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, {graph}));

    assert_tick_faults(*state, "empty.json is a graph, not a tree");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(settings_that_come_after_another_modules_install_are_refused),
        world_test(settings_that_come_first_stand_and_may_be_repeated),
        world_test(a_scoreboard_keeps_its_first_categories),
        world_test(work_that_no_system_would_do_is_refused),
        world_test(a_tree_given_as_a_blueprint_is_named),
        world_test(a_graph_given_as_a_tree_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

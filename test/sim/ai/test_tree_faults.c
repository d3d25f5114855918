/* test_tree_faults.c: an agent's fault stops that agent's tree, and nothing else. */
#include "sim/ai/leaves.h"
#include "sim/base/motion.h"
#include "test/sim/ai/tree_fixtures.h"
#include "test/sim/base/faults.h"

#include <string.h>

#define BAD "<ScriptCondition code='unset == 1'/>"
#define STEP(letter, result) "<Step letter='" letter "' result='" result "'/>"

typedef struct diary {
    char text[64];
} diary;

/* Writes its letter when ticked. For a `result` of 0 it has a fault, and then claims success. */
static ash_tree_result step(const ash_tree_call *call) {
    diary *log = call->user;
    log->text[strlen(log->text)] = ash_tree_input(call, 0)->text[0];

    const ash_tree_result result = (ash_tree_result)ash_tree_input(call, 1)->number;
    if (result == ASH_TREE_IDLE) {
        (void)ash_tree_fail(call, "it tripped");
        return ASH_TREE_SUCCESS;
    }
    return result;
}

static void halt_step(const ash_tree_call *call) {
    diary *log = call->user;
    log->text[strlen(log->text)] = (char)(ash_tree_input(call, 0)->text[0] - 'a' + 'A');
}

static ash_tree_result tick_both(const ash_tree_call *call) {
    ash_tree_tick_child(call, 0);
    return ash_tree_tick_child(call, 1);
}

static void add_types(ash_world *world, diary *log) {
    const ash_tree_type types[] = {
        {.name = "Step",
         .tick = step,
         .halt = halt_step,
         .user = log,
         .ports = {{.name = "letter", .type = ASH_TREE_TEXT},
                   {.name = "result", .type = ASH_TREE_INTEGER}}},
        {.name = "Both", .tick = tick_both, .kind = ASH_TREE_CONTROL},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_ok(ash_tree_type_add(world, &types[i], NULL));
    }
}

static void nothing_runs_after_a_fault_and_what_was_running_is_halted(void **state) {
    static const char *const cases[][2] = {
        {V4(IN("Sequence", STEP("a", "2") BAD STEP("b", "2"))), "a"},
        {V4(IN("Fallback", BAD STEP("b", "2"))), ""},
        {V4(IN("Parallel", STEP("a", "1") BAD STEP("b", "1"))), "aA"},
        {V4(IN("ParallelAll", STEP("a", "1") BAD STEP("b", "1"))), "aA"},
        {V3(WITH("Parallel", "success_threshold='2'", STEP("a", "9") STEP("b", "1"))), "aA"},
        {V4(IN("Both", BAD STEP("b", "1"))), ""},
        {V4(IN("Sequence", STEP("a", "0") STEP("b", "2"))), "aA"},
        {V4(WITH("Repeat", "num_cycles='3'", IN("Sequence", STEP("a", "2") BAD))), "a"},
        {V4("<Step letter='a' result='1' _skipIf='unset'/>"), ""},
        {V4(IN("Sequence", "<Step letter='a' result='2' _post='unset'/>" STEP("b", "2"))), "a"},
        {V4(COUNTING("", "<ScriptCondition code='n == 1 ? 1 : unset'/>" STEP("a", "1"))), "aA"},
        {V4(COUNTING("", "<Step letter='a' result='1' _while='n == 1 ? 1 : unset'/>")), "aA"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_world *world = ash_world_create(NULL, NULL);
        diary log = {""};
        heard_faults heard;
        add_types(world, &log);
        hear_faults(world, &heard);
        const ash_entity agent = spawn_agent(world, cases[i][0]);

        run_ticks(world, 4);

        assert_string_equal(log.text, cases[i][1]);
        assert_int_equal(heard.count, 1);
        assert_int_equal(ash_tree_result_of(world, agent), ASH_TREE_FAILURE);
        ash_world_destroy(world);
    }
}

static void the_agents_before_and_after_a_faulty_one_go_on(void **state) {
    ash_world *world = *state;
    heard_faults heard;
    hear_faults(world, &heard);
    const ash_entity before = spawn_agent(world, V4(COUNTING("", "")));
    const ash_entity faulty = spawn_agent(world, V4(COUNTING("", "<Sleep msec='30'/>" BAD)));
    const ash_entity after = spawn_agent(world, V4(COUNTING("", "")));

    run_sync_ticks(world, 10);

    assert_int_equal(heard.count, 1);
    assert_same(heard.last.entity, faulty);
    assert_contains(heard.last.message, "test.xml:1:");
    assert_true(entry_of(world, before, "n").number == 10);
    assert_true(entry_of(world, faulty, "n").number == 3);
    assert_true(entry_of(world, after, "n").number == 10);
}

static void a_fault_stops_an_agent_that_was_driving(void **state) {
    ash_world *world = *state;
    assert_ok(ash_leaves_install(world, NULL, NULL));
    const ash_entity agent = spawn_agent(
        world, V4(IN("Parallel", "<MoveTo goal='90,0,0'/>" WITH("Delay", "delay_msec='1'", BAD))));
    assert_ok(ash_add(world, agent, ash_transform));
    assert_ok(ash_add(world, agent, ash_velocity));
    run_ticks(world, 1);
    assert_true(ash_get(world, agent, ash_velocity)->linear.x > 0);

    assert_tick_faults(world, "unset");

    assert_true(ash_get(world, agent, ash_velocity)->linear.x == 0);
}

static void a_stopped_tree_stays_so_in_a_save_until_it_is_restarted_or_changed(void **state) {
    ash_world *world = *state;
    const ash_entity agent = spawn_agent(world, V4(BAD));
    ash_bytes save = {0};
    assert_tick_faults(world, "unset");
    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_load(world, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    run_ticks(world, 2);
    assert_int_equal(ash_get(world, agent, ash_faulted)->tick, 0);

    assert_ok(ash_remove(world, agent, ash_faulted));
    assert_tick_faults(world, "unset");

    assert_ok(ash_set(world, agent, ash_tree_agent, {load_tree(world, V4("<AlwaysSuccess/>"))}));
    run_ticks(world, 1);
    assert_int_equal(ash_tree_result_of(world, agent), ASH_TREE_SUCCESS);
    ash_bytes_release(&save);
}

static void a_fault_in_halting_the_old_tree_does_not_stop_the_new(void **state) {
    ash_world *world = *state;
    const ash_entity agent = spawn_agent(world, V4("<Sleep msec='999' _onHalted='unset'/>"));
    run_ticks(world, 1);
    assert_ok(ash_set(world, agent, ash_tree_agent, {load_tree(world, V4("<AlwaysSuccess/>"))}));

    assert_tick_faults(world, "unset");

    assert_int_equal(ash_tree_result_of(world, agent), ASH_TREE_SUCCESS);
}

static void an_asset_that_is_no_tree_is_a_fault_of_its_agent(void **state) {
    assert_ok(ash_tree_install(*state, NULL, NULL));
    ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, {{7}}));

    assert_tick_faults(*state, "has no tree");
}

static void a_save_whose_node_types_the_world_lacks_fails_the_tick(void **state) {
    ash_world *other = ash_world_create(NULL, NULL);
    diary log = {""};
    ash_bytes save = {0};
    add_types(other, &log);
    spawn_agent(other, V4(STEP("a", "1")));
    assert_ok(ash_save(other, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));

    assert_ok(ash_tree_install(*state, NULL, NULL));
    assert_ok(ash_load(*state, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    assert_int_equal(ash_step(*state, NULL), ASH_NOT_FOUND);

    ash_bytes_release(&save);
    ash_world_destroy(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_runs_after_a_fault_and_what_was_running_is_halted),
        world_test(the_agents_before_and_after_a_faulty_one_go_on),
        world_test(a_fault_stops_an_agent_that_was_driving),
        world_test(a_stopped_tree_stays_so_in_a_save_until_it_is_restarted_or_changed),
        world_test(a_fault_in_halting_the_old_tree_does_not_stop_the_new),
        world_test(an_asset_that_is_no_tree_is_a_fault_of_its_agent),
        world_test(a_save_whose_node_types_the_world_lacks_fails_the_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_graph_flow.c: how flow, coroutines and nested graphs run, and how their state lasts. */
#include "sim/base/motion.h"
#include "sim/base/name.h"
#include "sim/base/players.h"
#include "test/sim/rules/scripts.h"

#include <string.h>

/* clang-format off */

#define NOW VALUE("now", "tick", "")
#define WAIT(id, ticks, next) UNIT(id, "wait_ticks", "'ticks':" ticks, next)
#define COUNTER "'variables':{'n':{'type':'number','value':1}}"
#define READ_N VALUE("n", "get_variable", "'variable':'n'")
#define DOUBLE_N(next) VALUE("twice", "multiply", "'a':" FROM("n") ",'b':2") \
    UNIT("double", "set_variable", "'variable':'n','value':" FROM("twice"), next)

static void a_sequence_finishes_each_exit_before_the_next(void **state) {
    const ash_entity script = start_script(*state, GRAPH(START("s") NOW
        UNIT("s", "sequence", "", "{'first':'w','third':'b','fourth':'c'}")
        WAIT("w", "3", "'a'") NOTE("a", FROM("now"), "null")
        UNIT("b", "branch", "'condition':false", "{'true':'a','false':'no'}")
        NOTE("no", "-1", "null")
        NOTE("c", "9", "null")));

    run_sync_ticks(*state, 3);
    assert_trail(*state, script, "");
    run_sync_ticks(*state, 3);
    assert_trail(*state, script, "3 -1 9");
}

static void loops_nest_and_keep_their_place_across_waits(void **state) {
    const ash_entity script = start_script(*state, GRAPH(START("outer")
        UNIT("outer", "repeat", "'count':2", "{'body':'inner','done':'end'}")
        UNIT("inner", "repeat", "'count':3", "'w'") WAIT("w", "1", "'n'")
        VALUE("tens", "multiply", "'a':" FROM("outer") ",'b':10")
        VALUE("sum", "add", "'a':" FROM("tens") ",'b':" FROM("inner.index"))
        NOTE("n", FROM("sum"), "null") NOTE("end", "99", "null")));

    run_sync_ticks(*state, 8);
    assert_trail(*state, script, "0 1 2 10 11 12 99");
}

static void while_reads_its_condition_before_each_round(void **state) {
    const ash_entity script = start_script(*state, GRAPH_WITH(COUNTER, START("loop") READ_N
        VALUE("small", "compare", "'a':" FROM("n") ",'is':'<','b':100")
        UNIT("loop", "while", "'condition':" FROM("small"), "'double'") DOUBLE_N("null")));

    ash_graph_value value;
    ash_error err;
    assert_int_equal(ash_script_get(*state, script, "n", &value, NULL), ASH_NOT_FOUND);
    run_sync_ticks(*state, 1);

    assert_ok(ash_script_get(*state, script, "n", &value, NULL));
    assert_true(value.number == 128);
    assert_int_equal(ash_script_get(*state, script, "m", &value, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "did you mean \"n\"?");
}

static void flow_that_returns_to_its_own_loop_starts_it_afresh(void **state) {
    const ash_entity script = start_script(*state, GRAPH_WITH(COUNTER, START("loop") READ_N
        UNIT("loop", "repeat", "'count':2", "{'body':'a','done':'end'}")
        NOTE("a", FROM("loop"), "'b'")
        VALUE("first", "equals", "'a':" FROM("n") ",'b':1")
        UNIT("b", "branch", "'condition':" FROM("first"), "'double'") DOUBLE_N("'loop'")
        NOTE("end", "9", "null")));

    run_sync_ticks(*state, 1);
    assert_trail(*state, script, "0 0 1 9");
}

static void wait_until_goes_on_when_its_condition_holds_or_its_time_is_up(void **state) {
    const ash_entity script = start_script(*state, GRAPH(START("a") NOW
        VALUE("late", "compare", "'a':" FROM("now") ",'is':'>=','b':5")
        UNIT("a", "wait_until", "'condition':" FROM("late") ",'timeout':2", "{'timeout':'x'}")
        NOTE("x", FROM("now"), "'b'")
        UNIT("b", "wait_until", "'condition':" FROM("late"), "'y'")
        NOTE("y", FROM("now"), "null")));

    run_sync_ticks(*state, 8);
    assert_trail(*state, script, "2 5");
}

static void each_coroutine_keeps_its_own_outputs(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, GRAPH(
        UNIT("e", "on_signal", "'name':'go'", "'f'")
        UNIT("f", "fork", "", "{'then':'w','also':'m'}")
        VALUE("minus", "subtract", "'a':0,'b':" FROM("e.number")) NOTE("m", FROM("minus"), "null")
        WAIT("w", FROM("e.number"), "'n'") NOTE("n", FROM("e.number"), "null")));

    assert_ok(ash_submit(world, 1, ash_signal, {"go", .number = 4}));
    assert_ok(ash_submit(world, 1, ash_signal, {"other", .number = 1}));
    assert_ok(ash_signal_raise(world, &(ash_signal){"go", .number = 2}));
    run_sync_ticks(world, 6);
    assert_trail(world, script, "-2 -4 2 4");
}

/* Waits, then returns n plus the outer variable from inside a loop. For n =
    0 its flow just ends. */
#define SLOW_GRAPH "'graphs':{'slow':{'inputs':{'n':{'type':'number','value':5}},"                 \
    "'outputs':{'sum':{'type':'number'}},'units':[" UNIT("in", "enter", "", "'loop'")              \
    UNIT("loop", "repeat", "'count':" FROM("in.n"), "'w'") WAIT("w", "2", "'out'")                 \
    VALUE("outer", "get_variable", "'variable':'n'")                                               \
    VALUE("sum", "add", "'a':" FROM("in.n") ",'b':" FROM("outer"))                                 \
    VALUE("out", "return", "'sum':" FROM("sum")) "]}}"

static const char calls[] = GRAPH_WITH(COUNTER "," SLOW_GRAPH, START("a")
    UNIT("a", "call", "'graph':'slow'", "'x'") NOTE("x", FROM("a.sum"), "'b'")
    UNIT("b", "call", "'graph':'slow','n':" FROM("a.sum"), "'y'") NOTE("y", FROM("b.sum"), "'c'")
    UNIT("c", "call", "'graph':'slow','n':0", "'z'") NOTE("z", FROM("c.sum"), "null"));

static void a_nested_graph_takes_inputs_waits_and_returns(void **state) {
    const ash_entity script = start_script(*state, calls);

    run_sync_ticks(*state, 6);
    assert_trail(*state, script, "6 7 0");
}

static void a_save_taken_while_a_coroutine_waits_resumes_to_the_same_hash(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, calls);
    ash_bytes save = {0};
    run_ticks(world, 3);
    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));

    ash_world *resumed = ash_world_create(NULL, NULL);
    assert_ok(install_scripts(resumed, NULL));
    assert_ok(ash_load(resumed, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    assert_trail(resumed, script, "6");

    run_ticks(world, 3);
    run_ticks(resumed, 3);
    assert_trail(resumed, script, "6 7 0");
    assert_int_equal(ash_hash(resumed), ash_hash(world));

    ash_world_destroy(resumed);
    ash_bytes_release(&save);
}

static void stop_ends_a_coroutine_from_inside_a_loop(void **state) {
    const ash_entity script = start_script(*state, GRAPH(START("loop")
        UNIT("loop", "repeat", "'count':5", "{'body':'a','done':'a'}") NOTE("a", "1", "'end'")
        VALUE("end", "stop", "")));

    run_sync_ticks(*state, 2);
    assert_trail(*state, script, "1");
}

static void a_runaway_loop_stops_at_the_budget_and_is_named(void **state) {
    assert_ok(ash_graph_install(*state, &(ash_graph_desc){.step_budget = 500}, NULL));
    start_script(*state, GRAPH(START("spin") VALUE("spin", "while", "'condition':true")));

    assert_tick_faults(*state,
        "test.json:3:1: unit \"spin\" (while): the script has passed its budget of 500 steps");
}

static void runaway_forks_stop_at_the_budget_too(void **state) {
    start_script(*state, GRAPH(START("f") UNIT("f", "fork", "", "{'also':'f'}")));
    assert_tick_faults(*state, "unit \"f\" (fork): the script has passed its budget of 100000");
}

static void coroutines_that_pile_up_meet_a_limit(void **state) {
    start_script(*state, GRAPH(START("loop") UNIT("loop", "repeat", "'count':5000", "'f'")
        UNIT("f", "fork", "", "{'also':'w'}") WAIT("w", "9", "null")));
    assert_tick_faults(*state, "unit \"w\" (wait_ticks): more than 4096 coroutines");
}

static void reading_a_unit_that_has_not_run_in_this_coroutine_is_an_error(void **state) {
    start_script(*state, GRAPH(START("n") VALUE("e", "on_signal", "'name':'x'")
        NOTE("n", FROM("e.number"), "null")));
    assert_tick_faults(*state, "unit \"n\" (note): it reads \"e\", which has not run");
}

static void a_misspelt_entity_is_an_error_when_the_script_starts(void **state) {
    start_script(*state, GRAPH(VALUE("d", "despawn", "'entity':'gait'")));
    ash_spawn_with(*state, ASH_VALUE(ash_name, {"gate"}));
    assert_tick_faults(*state, "did you mean \"gate\"?");
}

static void a_script_that_fails_stops_alone_until_it_is_restarted(void **state) {
    ash_world *world = *state;
    heard_faults heard;
    hear_faults(world, &heard);
    const ash_entity faulty = start_script(world, GRAPH(START("f")
        UNIT("f", "fork", "", "{'then':'one','also':'late'}") NOTE("one", "1", "'w'")
        WAIT("w", "1", "'spin'") VALUE("spin", "while", "'condition':true")
        WAIT("late", "3", "'two'") NOTE("two", "2", "null")));
    const ash_entity sound = start_script(world, GRAPH(START("w") WAIT("w", "3", "'n'")
        NOTE("n", "7", "null")));

    run_sync_ticks(world, 5);
    assert_int_equal(heard.count, 1);
    assert_same(heard.last.entity, faulty);
    assert_trail(world, faulty, "1");
    assert_trail(world, sound, "7");

    assert_ok(ash_remove(world, faulty, ash_faulted));
    run_ticks(world, 1);
    assert_trail(world, faulty, "1 1");
}

static void an_asset_that_is_no_graph_is_one_fault_of_its_script(void **state) {
    assert_ok(ash_graph_install(*state, NULL, NULL));
    const ash_entity script = ash_spawn_with(*state, ASH_VALUE(ash_script, {{7}}));

    assert_tick_faults(*state, "not a graph");
    run_ticks(*state, 2);

    assert_int_equal(ash_get(*state, script, ash_faulted)->tick, 0);
}

static void setting_another_graph_starts_afresh(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world,
        GRAPH(START("w") WAIT("w", "2", "'n'") NOTE("n", "1", "null")));
    const ash_entity other = start_script(world, GRAPH(START("n") NOTE("n", "2", "null")));
    run_ticks(world, 1);

    *ash_edit(world, script, ash_script) = *ash_get(world, other, ash_script);
    run_sync_ticks(world, 4);
    assert_trail(world, script, "2");
}

static void activity_tells_an_editor_what_ran_and_what_waits(void **state) {
    ash_world *world = *state;
    const ash_asset graph = ash_get(world, start_script(world, calls), ash_script)->graph;
    ash_unit_activity unit;
    assert_false(ash_unit_activity_at(world, graph, 0, &unit));
    run_ticks(world, 2);

    assert_true(ash_unit_activity_at(world, graph, 0, &unit));
    assert_string_equal(unit.unit, "start");
    assert_int_equal(unit.runs, 1);

    uint32_t waiting = 0;
    for (uint32_t i = 0; ash_unit_activity_at(world, graph, i, &unit); i++) {
        if (unit.waiting) {
            assert_string_equal(unit.graph, "slow");
            assert_string_equal(unit.unit, "w");
            assert_int_equal(unit.last_tick, 1);
            waiting++;
        }
    }
    assert_int_equal(waiting, 1);
}

/* clang-format on */

static ash_unit_result misbehave(ash_unit_call *call) {
    if (call->in[0].number == 0) {
        ash_unit_fire(call);
    }
    call->exit = call->in[0].number == 1 ? 3 : 0;
    return call->in[0].number == 2 ? ASH_UNIT_FAILED : ASH_UNIT_DONE;
}

static void a_custom_unit_that_breaks_the_rules_is_named(void **state) {
    (void)state;
    static const ash_unit unit = {.name = "bad", .run = misbehave, .inputs = {{.name = "how"}}};
    static const char *const cases[][2] = {
        {GRAPH(START("b") VALUE("b", "bad", "'how':0")), "(bad): only an event can fire"},
        {GRAPH(START("b") VALUE("b", "bad", "'how':1")), "(bad): it has no exit 3"},
        {GRAPH(START("b") VALUE("b", "bad", "'how':2")), "(bad): it failed"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_world *world = ash_world_create(NULL, NULL);
        assert_ok(ash_unit_add(world, &unit, NULL));
        start_script(world, cases[i][0]);
        assert_tick_faults(world, cases[i][1]);
        ash_world_destroy(world);
    }
}

static void a_steady_script_allocates_nothing(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);
    start_script(world, GRAPH(UNIT("u", "on_update", "'every':3", "'w'") WAIT("w", "7", "'s'")
                                  VALUE("s", "signal", "'name':'x'")));
    run_ticks(world, 30);

    const size_t calls_before = heap.calls;
    run_ticks(world, 200);
    assert_int_equal(heap.calls, calls_before);
    ash_world_destroy(world);
}

static ash_status load_and_run(ash_allocator allocator, void *user) {
    ash_error err = {ASH_NO_MEMORY, ""};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    ash_status status = world && try_script(world, user, &err).bits ? ASH_OK : err.status;

    if (status == ASH_OK &&
        !ash_spawn_with(world, ASH_DEFAULT(ash_area), ASH_DEFAULT(ash_transform),
                        ASH_VALUE(ash_name, {"here"}))
             .bits) {
        status = ASH_NO_MEMORY;
    }
    if (status == ASH_OK &&
        !ash_spawn_with(world, ASH_DEFAULT(ash_team), ASH_DEFAULT(ash_transform)).bits) {
        status = ASH_NO_MEMORY;
    }
    for (int i = 0; i < 4 && status == ASH_OK; i++) {
        status = ash_step(world, NULL);
    }

    ash_world_destroy(world);
    return status;
}

static void running_out_of_memory_anywhere_is_an_error_and_no_leak(void **state) {
    (void)state;
    char graph[] = GRAPH_WITH(COUNTER "," SLOW_GRAPH,
                              UNIT("e", "on_area_entered", "'area':'here'", "'each'")
                                  UNIT("each", "for_each", "'with':'ash_transform'", "'s'")
                                      UNIT("s", "signal", "'name':'x'", "'a'")
                                          VALUE("a", "call", "'graph':'slow'"));

    fail_each_allocation(load_and_run, graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_sequence_finishes_each_exit_before_the_next),
        world_test(loops_nest_and_keep_their_place_across_waits),
        world_test(while_reads_its_condition_before_each_round),
        world_test(flow_that_returns_to_its_own_loop_starts_it_afresh),
        world_test(wait_until_goes_on_when_its_condition_holds_or_its_time_is_up),
        world_test(each_coroutine_keeps_its_own_outputs),
        world_test(a_nested_graph_takes_inputs_waits_and_returns),
        world_test(a_save_taken_while_a_coroutine_waits_resumes_to_the_same_hash),
        world_test(stop_ends_a_coroutine_from_inside_a_loop),
        world_test(a_runaway_loop_stops_at_the_budget_and_is_named),
        world_test(runaway_forks_stop_at_the_budget_too),
        world_test(coroutines_that_pile_up_meet_a_limit),
        world_test(reading_a_unit_that_has_not_run_in_this_coroutine_is_an_error),
        world_test(a_misspelt_entity_is_an_error_when_the_script_starts),
        world_test(a_script_that_fails_stops_alone_until_it_is_restarted),
        world_test(an_asset_that_is_no_graph_is_one_fault_of_its_script),
        world_test(setting_another_graph_starts_afresh),
        world_test(activity_tells_an_editor_what_ran_and_what_waits),
        cmocka_unit_test(a_custom_unit_that_breaks_the_rules_is_named),
        cmocka_unit_test(a_steady_script_allocates_nothing),
        cmocka_unit_test(running_out_of_memory_anywhere_is_an_error_and_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

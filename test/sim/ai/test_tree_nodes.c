/* test_tree_nodes.c: each built-in node, by the trace that it leaves. */
#include "test/sim/ai/tree_fixtures.h"

#include "tools/commands/tree.h"

/* clang-format off */
#define SKIPPED(name) LEAF_WITH(name, "S", "_skipIf='true'")
#define SKIPPING(tick, results) LEAF_WITH("a", results, "_skipIf='n==" tick "'")

/* Halts `nodes` on the ticks where `guard` has an F. */
#define GUARDED(guard, nodes) IN("ReactiveSequence", LEAF("g", guard) nodes)

static void sequence_resumes_at_its_running_child_and_starts_over_after_a_failure(void **state) {
    (void)state;
    assert_trace(V4(IN("Sequence", LEAF("a", "S") LEAF("b", "RFS"))),
                 "a=S b=R -> R|b=F -> F|a=S b=S -> S|");
    assert_trace(V4(IN("Fallback", LEAF("a", "F") LEAF("b", "RSF"))),
                 "a=F b=R -> R|b=S -> S|a=F b=F -> F|");
}

static void control_is_skipped_only_if_every_child_is(void **state) {
    (void)state;
    assert_trace(V4(IN("Sequence", SKIPPED("a") SKIPPED("b"))), "-> K|");
    assert_trace(V4(IN("Fallback", SKIPPED("a") LEAF("b", "F"))), "b=F -> F|");
    assert_trace(V4(IN("ReactiveFallback", SKIPPED("a"))), "-> K|");
    assert_trace(V4(IN("ParallelAll", SKIPPED("a") SKIPPED("b"))), "-> K|");
    assert_trace(V4(WITH("Parallel", "success_count='1'", SKIPPED("a"))), "-> K|");
    assert_trace(V4(IN("Parallel", SKIPPED("a") LEAF("b", "S"))), "b=S -> S|");
}

static void skipped_control_counts_as_running_and_is_halted_by_its_parent(void **state) {
    (void)state;
    assert_trace(V4(IN("Sequence", SCRIPT("h:=0")
                       IN("Sequence", WITH("Inverter", "_onHalted='h+=1'", SKIPPED("a"))
                                      LEAF("b", "S"))
                       LEAF_WITH("halted", "S", "_skipIf='h!=1'"))),
                 "b=S halted=S -> S|");
}

static void async_nodes_yield_only_after_a_child_that_finished_at_once(void **state) {
    (void)state;
    assert_trace(V4(IN("AsyncSequence", LEAF("a", "S") LEAF("b", "RS") LEAF("c", "S"))),
                 "a=S -> R|b=R -> R|b=S c=S -> S|");
    assert_trace(V4(IN("AsyncFallback", LEAF("a", "F") LEAF("b", "F"))), "a=F -> R|b=F -> F|");
}

static void sequence_with_memory_keeps_its_place_through_failures_and_halts(void **state) {
    (void)state;
    assert_trace(V4(GUARDED("SSSFS", IN("SequenceWithMemory", LEAF("a", "S") LEAF("b", "FRS")))),
                 "g=S a=S -> R|g=S b=F -> F|g=S b=R -> R|g=F halt(b) -> F|g=S b=S -> S|");
}

static void sequence_star_never_yields_and_forgets_its_place_when_halted(void **state) {
    (void)state;
    assert_trace(V3(GUARDED("SSFS", IN("SequenceStar", LEAF("a", "S") LEAF("b", "FRS")))),
                 "g=S a=S b=F -> F|g=S b=R -> R|g=F halt(b) -> F|g=S a=S b=S -> S|");
}

static void
reactive_sequence_halts_its_second_child_once_when_its_first_starts_running(void **state) {
    (void)state;
    assert_trace(V4(IN("ReactiveSequence", LEAF("a", "SR") LEAF("b", "R"))),
                 "a=S b=R -> R|a=R halt(b) -> R|a=R -> R|");
}

static void parallel_decides_after_each_child_and_halts_the_rest(void **state) {
    (void)state;
    assert_trace(V4(WITH("Parallel", "success_count='2'",
                         LEAF("a", "R") LEAF("b", "S") LEAF("c", "RS") LEAF("d", "R"))),
                 "a=R b=S c=R d=R -> R|a=R c=S halt(a) halt(d) -> S|");
    assert_trace(V4(WITH("Parallel", "failure_count='-1'", LEAF("a", "R") LEAF("b", "F"))),
                 "a=R b=F halt(a) -> F|");
}

static void old_parallel_counts_an_earlier_finish_only_when_it_gets_there(void **state) {
    (void)state;
    assert_trace(V3(WITH("Parallel", "success_threshold='2'",
                         LEAF("a", "RS") LEAF("b", "R") LEAF("c", "S"))),
                 "a=R b=R c=S -> R|a=S b=R halt(b) -> S|");
    assert_trace(V3(WITH("Parallel", "success_threshold='1'", LEAF("a", "R") LEAF("b", "F"))),
                 "a=R b=F halt(a) -> F|");
}

static void parallel_all_waits_for_every_child(void **state) {
    (void)state;
    assert_trace(V4(WITH("ParallelAll", "max_failures='2'", LEAF("a", "F") LEAF("b", "RSF"))),
                 "a=F b=R -> R|b=S -> S|a=F b=F -> F|");
}

static void threshold_above_the_number_of_children_is_an_error(void **state) {
    (void)state;
    assert_refused(V4(WITH("Parallel", "success_count='2'", LEAF("a", "S"))), "the 1 children");
    assert_refused(V4(COUNTING("", WITH("ParallelAll", "max_failures='{n}'", LEAF("a", "S")))),
                   "\"max_failures\" is more than");
}

static void if_then_else_asks_once_and_while_do_else_on_every_tick(void **state) {
    (void)state;
    assert_trace(V4(IN("IfThenElse", LEAF("c", "RSF") LEAF("t", "RS") LEAF("e", "S"))),
                 "c=R -> R|c=S t=R -> R|t=S -> S|c=F e=S -> S|");
    assert_trace(V4(IN("WhileDoElse", LEAF("c", "SRF") LEAF("t", "R") LEAF("e", "S"))),
                 "c=S t=R -> R|c=R -> R|c=F halt(t) e=S -> S|");
    assert_trace(V4(IN("IfThenElse", LEAF("c", "F") LEAF("t", "S"))), "c=F -> F|");
    assert_trace(V4(IN("WhileDoElse", LEAF("c", "SF") LEAF("t", "R"))),
                 "c=S t=R -> R|c=F halt(t) -> F|");
    assert_refused(V4(IN("IfThenElse", SKIPPED("c") LEAF("t", "S"))), "condition was skipped");
}

static void switch_matches_text_or_numbers_and_halts_the_case_that_it_leaves(void **state) {
    (void)state;
    assert_trace(V4(COUNTING("", WITH("Switch2", "variable='{n}' case_1='1' case_2='2.0'",
                                      LEAF("a", "R") LEAF("b", "S") LEAF("other", "F")))),
                 "a=R -> R|halt(a) b=S -> S|other=F -> F|");
    assert_trace(V4(WITH("Switch2", "variable='{unset}' case_1=''",
                         LEAF("a", "S") LEAF("b", "S") LEAF("other", "S"))),
                 "other=S -> S|");
}

static void try_catch_fails_whatever_its_catch_returns(void **state) {
    (void)state;
    assert_trace(V4(IN("TryCatch", LEAF("a", "FS") LEAF("b", "S") LEAF("catch", "RS"))),
                 "a=F catch=R -> R|catch=S -> F|a=S b=S -> S|");
    assert_trace(V4(GUARDED("SF", WITH("TryCatch", "catch_on_halt='true'",
                                       LEAF("a", "R") LEAF("catch", "R")))),
                 "g=S a=R -> R|g=F halt(a) catch=R halt(catch) -> F|");
    assert_trace(V4(GUARDED("SF", IN("TryCatch", LEAF("a", "R") LEAF("catch", "R")))),
                 "g=S a=R -> R|g=F halt(a) -> F|");
}

static void simple_decorators_change_only_what_they_say(void **state) {
    (void)state;
    assert_trace(V4(IN("Inverter", LEAF("a", "RSF"))), "a=R -> R|a=S -> F|a=F -> S|");
    assert_trace(V4(IN("Inverter", SKIPPED("a"))), "-> K|");
    assert_trace(V4(IN("ForceSuccess", "<AlwaysFailure/>")), "-> S|");
    assert_trace(V4(IN("ForceFailure", "<AlwaysSuccess/>")), "-> F|");
    assert_trace(V4(COUNTING("", IN("KeepRunningUntilFailure", SKIPPING("2", "SF")))),
                 "a=S -> R|-> R|a=F -> F|");
}

static void repeat_yields_in_version_4_and_loops_in_version_3(void **state) {
    (void)state;
    assert_trace(V4(WITH("Repeat", "num_cycles='3'", LEAF("a", "SRS"))),
                 "a=S -> R|a=R -> R|a=S a=S -> S|");
    assert_trace(V4(COUNTING("", IN("KeepRunningUntilFailure", IN("Inverter",
                                    WITH("Repeat", "num_cycles='2'", SKIPPING("2", "S")))))),
                 "a=S -> R|-> R|a=S -> F|");
    assert_trace(V3(WITH("Repeat", "num_cycles='3'", LEAF("a", "S"))), "a=S a=S a=S -> S|");
    assert_trace(V4(WITH("Repeat", "num_cycles='0'", LEAF("a", "F"))), "-> S|");
    assert_trace(V4(WITH("RetryUntilSuccessful", "num_attempts='2'", LEAF("a", "FFS"))),
                 "a=F -> R|a=F -> F|a=S -> S|");
}

static void run_once_skips_or_remembers(void **state) {
    (void)state;
    assert_trace(V4(IN("RunOnce", LEAF("a", "RF"))), "a=R -> R|a=F -> F|-> K|");
    assert_trace(V4(WITH("RunOnce", "then_skip='false'", LEAF("a", "FS"))), "a=F -> F|-> F|");
}

static void
precondition_node_stays_open_until_its_child_finishes_even_through_a_halt(void **state) {
    (void)state;
    assert_trace(V4(COUNTING("", GUARDED("SFS", WITH("Precondition", "if='n==1' else='SKIPPED'",
                                                     LEAF("a", "RF"))))),
                 "g=S a=R -> R|g=F halt(a) -> F|g=S a=F -> F|g=S -> S|");
    assert_refused(V4(WITH("Precondition", "if='1' else='NO'", LEAF("a", "S"))), "must be SUCCESS");
    assert_refused(V4(COUNTING("", WITH("Precondition", "if='0' else='{n}'", LEAF("a", "S")))),
                   "\"else\" is \"1\"");
}

static void loop_hands_over_one_item_a_tick_and_refills_when_it_starts_again(void **state) {
    (void)state;
    assert_trace(V4(WITH("LoopString", "queue='S;RF' value='{v}' if_empty='FAILURE'",
                         IN("ForceSuccess", LEAF("a", "{v}")))),
                 "a=S -> R|a=F -> R|-> F|a=S -> R|");
    assert_trace(V4(WITH("LoopBool", "queue='true;0' value='{v}'", "<ScriptCondition code='v'/>")),
                 "-> R|-> F|-> R|");
    assert_refused(V4(WITH("LoopInt", "queue='1;x'", LEAF("a", "S"))), "not of type integer");
}

static void loop_reads_an_entry_as_it_was_at_the_start(void **state) {
    (void)state;
    assert_trace(V4(IN("Sequence", SCRIPT("q:='0.5;2'; sum:=0.0")
                       WITH("LoopDouble", "queue='{q}' value='{v}'", SCRIPT("sum+=v; q=''"))
                       "<ScriptCondition code='sum==2.5'/>")),
                 "-> R|-> R|-> S|");
    assert_refused(V4(COUNTING("q:='x'", WITH("LoopInt", "queue='{q}'", LEAF("a", "S")))),
                   "not of type integer");
}

static void updates_are_seen_once(void **state) {
    (void)state;
#define ON_THE_SECOND_TICK "<Script code='x:=0' _skipIf='n!=2'/>"
    assert_trace(V4(COUNTING("", ON_THE_SECOND_TICK "<WasEntryUpdated entry='x'/>")),
                 "-> F|-> S|-> F|");
    assert_trace(V4(COUNTING("", ON_THE_SECOND_TICK
                             WITH("WaitValueUpdate", "entry='{x}'", LEAF("a", "RS")))),
                 "-> R|a=R -> R|a=S -> S|-> R|");
    assert_trace(V4(COUNTING("x:=0", GUARDED("SFS", WITH("SkipUnlessUpdated", "entry='x'",
                                                         LEAF("a", "R"))))),
                 "g=S a=R -> R|g=F halt(a) -> F|g=S -> S|");
}

/* At 60 ticks a second, 20 milliseconds have passed after two ticks. */
static void time_counts_in_ticks_rounded_up(void **state) {
    (void)state;
    assert_trace(V4("<Sleep msec='20'/>"), "-> R|-> R|-> S|-> R|");
    assert_trace(V4("<Sleep msec='0'/>"), "-> S|");
    assert_trace(V4(WITH("Delay", "delay_msec='20'", LEAF("a", "RS"))),
                 "-> R|-> R|a=R -> R|a=S -> S|-> R|");
    assert_trace(V4(WITH("Timeout", "msec='20'", LEAF("a", "R"))),
                 "a=R -> R|a=R -> R|halt(a) -> F|a=R -> R|");
    assert_trace(V4(WITH("Timeout", "msec='0'", LEAF("a", "R"))), "a=R -> R|a=R -> R|");
    assert_trace(V4(COUNTING("", IN("KeepRunningUntilFailure",
                                    WITH("Timeout", "msec='1'", SKIPPING("1", "R"))))),
                 "-> R|a=R -> R|a=R -> R|");
    assert_refused(V4("<Sleep msec='-1'/>"), "a time must be from 0");
    assert_refused(V4("<Sleep msec='{wait}'/>"), "\"wait\", for the port \"msec\", is not set");
}

static void halt_cancels_a_timer(void **state) {
    (void)state;
    assert_trace(V4(GUARDED("SFS", WITH("Delay", "delay_msec='20'", LEAF("a", "S")))),
                 "g=S -> R|g=F -> F|g=S -> R|g=S -> R|g=S a=S -> S|");
}

static void first_precondition_wins_and_postconditions_follow_it(void **state) {
    (void)state;
    assert_trace(V4(IN("Fallback",
                       LEAF_WITH("a", "S", "_successIf='1' _failureIf='1' _onFailure='x:=1' "
                                           "_onSuccess='x:=5' _post='x*=2' _unknown='?'")
                       LEAF_WITH("b", "F", "_successIf='x==2'"))),
                 "-> S|");
}

static void while_halts_a_running_node_and_the_other_preconditions_do_not(void **state) {
    (void)state;
    assert_trace(V4(COUNTING("h:=0", LEAF_WITH("a", "R", "_while='3>n' _skipIf='n==2' "
                                                         "_onHalted='h=1' _post='h=2'")
                                     LEAF_WITH("b", "S", "_skipIf='h!=1'"))),
                 "a=R -> R|a=R -> R|halt(a) b=S -> S|");
}

static void blackboard_check_halts_its_child_on_a_mismatch(void **state) {
    (void)state;
    assert_trace(V3(IN("ReactiveSequence",
                       IN("IfThenElse", LEAF("c", "SF") "<SetBlackboard output_key='x' value='1.0'/>"
                                        "<SetBlackboard output_key='x' value='two'/>")
                       WITH("BlackboardCheckDouble",
                            "value_A='${x}' value_B='1' return_on_mismatch='SUCCESS'",
                            LEAF("a", "R")))),
                 "c=S a=R -> R|c=F halt(a) -> S|");
    assert_trace(V3(WITH("BlackboardCheckString", "value_A='1.0' value_B='1' return_on_mismatch=''",
                         LEAF("a", "S"))),
                 "-> F|");
}

static void set_and_unset_change_entries(void **state) {
    (void)state;
    assert_trace(V4(IN("Sequence", SCRIPT("x:=1; which:='y'")
                       "<SetBlackboard output_key='x' value='7'/>"
                       "<SetBlackboard output_key='{which}' value='{x}'/>"
                       "<ScriptCondition code='y+1==8'/>")),
                 "-> S|");
    assert_trace(V4("<SetBlackboard output_key='x' value='{unset}'/>"), "-> F|");
    assert_refused(V4(IN("Sequence", SCRIPT("x:=1") "<SetBlackboard output_key='x' value='no'/>")),
                   "is of type integer");
    assert_refused(V4(IN("Sequence", SCRIPT("x:=1") "<UnsetBlackboard key='x'/>" SCRIPT("x"))),
                   "\"x\" is not set");
}

static void subtree_has_its_own_blackboard_but_for_what_is_remapped(void **state) {
    (void)state;
    assert_trace(FILE_V4(TREE("Main", IN("Sequence", SCRIPT("hp:=5; own:=1; same:=0; top:=0")
                                         "<SubTree ID='Sub' life='{hp}' hit='2' same='{=}'/>"
                                         "<ScriptCondition code='hp+own*10+same+top==23'/>"))
                         TREE("Sub", SCRIPT("life-=hit; own:=9; same=4; @top=6"))),
                 "-> S|");
}

static void autoremap_shares_all_but_literals_and_private_names(void **state) {
    (void)state;
    assert_trace(FILE_V4(TREE("Main", IN("Sequence", SCRIPT("a:=1; _b:=1; c:=1")
                                         "<SubTree ID='Sub' _autoremap='true' c='5'/>"
                                         "<ScriptCondition code='a*100+_b*10+c==611'/>"))
                         TREE("Sub", SCRIPT("a+=c; _b:=7; c=0"))),
                 "-> S|");
}

static void subtree_takes_defaults_from_the_model_and_may_be_given_a_script(void **state) {
    (void)state;
#define MODELLED(use)                                                                              \
    FILE_V4(TREE("Main", use) TREE("Sub", WITH("Precondition", "if='{when}'", LEAF("a", "{plan}")))\
            "<TreeNodesModel><SubTree ID='Sub'><input_port name='plan' default='F'/>"              \
            "<input_port name='when'/></SubTree></TreeNodesModel>")
    assert_trace(MODELLED("<SubTree ID='Sub' when='2>1'/>"), "a=F -> F|");
    assert_refused(MODELLED("<SubTree ID='Sub'/>"), "needs the port \"when\"");
    assert_refused(MODELLED("<SubTree ID='Sub' when='{x}'/>"), "must be a script");
}

static void version_3_subtrees_remap_in_their_own_ways(void **state) {
    (void)state;
#define OLD(use)                                                                                   \
    FILE_V3(TREE("Main", IN("Sequence", "<SetBlackboard output_key='plan' value='F'/>" use))       \
            TREE("Sub", LEAF("a", "{plan}")))
    assert_trace(OLD("<SubTree ID='Sub' plan='plan'/>"), "a=F -> F|");
    assert_trace(OLD("<Sub plan='plan'/>"), "a=F -> F|");
    assert_trace(OLD("<SubTree ID='Sub' __shared_blackboard='true'/>"), "a=F -> F|");
    assert_trace(OLD("<SubTreePlus ID='Sub' __autoremap='1'/>"), "a=F -> F|");
    assert_trace(OLD("<SubTreePlus ID='Sub' plan='S'/>"), "a=S -> S|");
    assert_refused(OLD("<SubTree ID='Sub'/>"), "is not set");
}
/* clang-format on */

static void write_random_node(ash_rng *rng, ash_bytes *xml, uint32_t depth) {
    static const char *const types[] = {
        "Inverter", "ForceSuccess", "ForceFailure",     "KeepRunningUntilFailure",
        "Sequence", "Fallback",     "ReactiveSequence", "ReactiveFallback",
        "Parallel", "AsyncSequence"};

    if (depth == 0 || ash_rng_below(rng, 8) == 0) {
        append(xml, "<Scripted name='%u' results='", (unsigned)xml->size);
        for (uint32_t i = 0; i < 12; i++) {
            append(xml, "%c", "RSF"[ash_rng_below(rng, 3)]);
        }
        append(xml, "'/>");
        return;
    }

    const uint32_t type =
        ash_rng_below(rng, 2) ? ash_rng_below(rng, 10) : 4 + ash_rng_below(rng, 4);
    append(xml, "<%s%s>", types[type], ash_rng_below(rng, 10) ? "" : " _onHalted='1'");
    for (uint32_t left = type < 4 ? 1 : 1 + ash_rng_below(rng, 3); left > 0; left--) {
        write_random_node(rng, xml, depth - 1);
    }
    append(xml, "</%s>", types[type]);
}

/* Records the events of each tick, its result, and which nodes it leaves running. */
static ash_bytes record(const char *xml, bool may_skip) {
    ash_bytes events = {0};
    ash_world *world = ash_world_create(NULL, NULL);
    ash_tree_type scripted = tree_scripted_type(&events);
    scripted.may_skip = may_skip;
    assert_ok(ash_tree_type_add(world, &scripted, NULL));
    const ash_entity agent = spawn_agent(world, xml);
    const ash_asset tree = ash_get(world, agent, ash_tree_agent)->tree;

    for (uint32_t tick = 0; tick < 20; tick++) {
        run_ticks(world, 1);
        append(&events, " -> %d ", (int)ash_tree_result_of(world, agent));
        for (uint32_t i = 0; ash_tree_node_at(world, tree, i); i++) {
            append(&events, "%c",
                   ash_tree_state_at(world, agent, i) == ASH_TREE_RUNNING ? 'R' : '.');
        }
    }

    ash_world_destroy(world);
    return events;
}

/* Leaves that may be skipped keep their parents from being flattened. */
static void flattened_trees_do_what_they_would_node_by_node(void **state) {
    (void)state;
    ash_rng rng = {7};
    for (uint32_t round = 0; round < 300; round++) {
        ash_bytes xml = {0};
        append(&xml, "<root BTCPP_format='4'><BehaviorTree>");
        write_random_node(&rng, &xml, 5);
        append(&xml, "</BehaviorTree></root>");

        ash_bytes flat = record((const char *)xml.data, false);
        ash_bytes plain = record((const char *)xml.data, true);

        assert_string_equal((const char *)flat.data, (const char *)plain.data);
        ash_bytes_release(&flat);
        ash_bytes_release(&plain);
        ash_bytes_release(&xml);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sequence_resumes_at_its_running_child_and_starts_over_after_a_failure),
        cmocka_unit_test(control_is_skipped_only_if_every_child_is),
        cmocka_unit_test(skipped_control_counts_as_running_and_is_halted_by_its_parent),
        cmocka_unit_test(async_nodes_yield_only_after_a_child_that_finished_at_once),
        cmocka_unit_test(sequence_with_memory_keeps_its_place_through_failures_and_halts),
        cmocka_unit_test(sequence_star_never_yields_and_forgets_its_place_when_halted),
        cmocka_unit_test(
            reactive_sequence_halts_its_second_child_once_when_its_first_starts_running),
        cmocka_unit_test(parallel_decides_after_each_child_and_halts_the_rest),
        cmocka_unit_test(old_parallel_counts_an_earlier_finish_only_when_it_gets_there),
        cmocka_unit_test(parallel_all_waits_for_every_child),
        cmocka_unit_test(threshold_above_the_number_of_children_is_an_error),
        cmocka_unit_test(if_then_else_asks_once_and_while_do_else_on_every_tick),
        cmocka_unit_test(switch_matches_text_or_numbers_and_halts_the_case_that_it_leaves),
        cmocka_unit_test(try_catch_fails_whatever_its_catch_returns),
        cmocka_unit_test(simple_decorators_change_only_what_they_say),
        cmocka_unit_test(repeat_yields_in_version_4_and_loops_in_version_3),
        cmocka_unit_test(run_once_skips_or_remembers),
        cmocka_unit_test(precondition_node_stays_open_until_its_child_finishes_even_through_a_halt),
        cmocka_unit_test(loop_hands_over_one_item_a_tick_and_refills_when_it_starts_again),
        cmocka_unit_test(loop_reads_an_entry_as_it_was_at_the_start),
        cmocka_unit_test(updates_are_seen_once),
        cmocka_unit_test(time_counts_in_ticks_rounded_up),
        cmocka_unit_test(halt_cancels_a_timer),
        cmocka_unit_test(first_precondition_wins_and_postconditions_follow_it),
        cmocka_unit_test(while_halts_a_running_node_and_the_other_preconditions_do_not),
        cmocka_unit_test(blackboard_check_halts_its_child_on_a_mismatch),
        cmocka_unit_test(set_and_unset_change_entries),
        cmocka_unit_test(subtree_has_its_own_blackboard_but_for_what_is_remapped),
        cmocka_unit_test(autoremap_shares_all_but_literals_and_private_names),
        cmocka_unit_test(subtree_takes_defaults_from_the_model_and_may_be_given_a_script),
        cmocka_unit_test(version_3_subtrees_remap_in_their_own_ways),
        cmocka_unit_test(flattened_trees_do_what_they_would_node_by_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

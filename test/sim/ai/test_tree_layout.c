/* test_tree_layout.c: an agent's memory is a stored format. Release 1.0 gave these hashes, and a
 * change to them would misread every save of a tree in mid-run. */
#include "test/sim/ai/tree_fixtures.h"

#define WAIT "<Sleep msec='70'/>"
#define TWO_WAITS WAIT WAIT

static ash_tree_result count(const ash_tree_call *call) {
    ash_tree_memory(call)[1] += 0x0102030405060708;
    return ASH_TREE_RUNNING;
}

/* Folds in every tick, so that each node is met in each of its states. */
static uint64_t hash_of_run(const char *xml) {
    ash_world *world = ash_world_create(NULL, NULL);
    const ash_tree_type counter = {.name = "Count", .tick = count, .memory_words = 2};
    assert_ok(ash_tree_type_add(world, &counter, NULL));
    spawn_agent(world, xml);

    uint64_t hash = 0;
    for (uint32_t tick = 0; tick < 30; tick++) {
        run_ticks(world, 1);
        hash = hash * 31 + ash_hash(world);
    }
    ash_world_destroy(world);
    return hash;
}

/* clang-format off */
static void a_small_tree_keeps_its_bytes_in_the_table(void **state) {
    (void)state;
    assert_int_equal(hash_of_run(V4(IN("Sequence",
        IN("Inverter", IN("ForceFailure", WAIT)) IN("ReactiveFallback", "<AlwaysFailure/>" WAIT)
        WITH("Timeout", "msec='90'", "<Count/>")))), UINT64_C(0x430048ca0ffc4591));
}

static void each_control_keeps_its_bytes(void **state) {
    (void)state;
    assert_int_equal(hash_of_run(V4(IN("ParallelAll",
        IN("Sequence", WAIT "<Sleep msec='40' _skipIf='0'/>")
        IN("Fallback", IN("ForceFailure", WAIT) "<Sleep msec='40' _skipIf='0'/>")
        IN("ReactiveSequence", "<AlwaysSuccess _skipIf='0'/>" WAIT)
        IN("AsyncSequence", TWO_WAITS) IN("AsyncFallback", "<AlwaysFailure/>" WAIT)
        IN("SequenceWithMemory", TWO_WAITS) IN("Parallel", TWO_WAITS)
        IN("IfThenElse", TWO_WAITS WAIT) IN("WhileDoElse", "<AlwaysFailure/>" TWO_WAITS)
        WITH("Switch2", "variable='2' case_1='1' case_2='2'", TWO_WAITS WAIT)
        IN("TryCatch", IN("ForceFailure", WAIT) WAIT) "<Count/>"))), UINT64_C(0x15b246442c867cb6));
}

static void each_decorator_and_leaf_keeps_its_bytes(void **state) {
    (void)state;
    assert_int_equal(hash_of_run(V4(IN("ParallelAll",
        SCRIPT("n := 1; list := '4;5;6'")
        WITH("Repeat", "num_cycles='3'", WAIT)
        WITH("RetryUntilSuccessful", "num_attempts='3'", IN("ForceFailure", WAIT))
        IN("RunOnce", WAIT) WITH("Precondition", "if='n'", WAIT)
        WITH("SkipUnlessUpdated", "entry='n'", WAIT) WITH("WaitValueUpdate", "entry='n'", WAIT)
        "<WasEntryUpdated entry='n'/>" WITH("LoopInt", "queue='1;2' value='{i}'", WAIT)
        WITH("LoopString", "queue='{list}' value='{s}'", WAIT)
        WITH("Delay", "delay_msec='50'", WAIT) WITH("Timeout", "msec='50'", WAIT)
        IN("KeepRunningUntilFailure", WAIT)))), UINT64_C(0x74aa1cd757d8b62b));
}

static void the_nodes_of_version_3_keep_their_bytes(void **state) {
    (void)state;
    assert_int_equal(hash_of_run(V3(WITH("Parallel", "success_threshold='3' failure_threshold='3'",
        IN("SequenceStar", "<AlwaysSuccess/><Count/>")
        WITH("Repeat", "num_cycles='3'", WITH("Delay", "delay_msec='50'", "<AlwaysSuccess/>"))
        WITH("BlackboardCheckInt", "value_A='1' value_B='1'", "<Count/>")))), UINT64_C(0xa13ce88e5dcb5b36));
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_tree_keeps_its_bytes_in_the_table),
        cmocka_unit_test(each_control_keeps_its_bytes),
        cmocka_unit_test(each_decorator_and_leaf_keeps_its_bytes),
        cmocka_unit_test(the_nodes_of_version_3_keep_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

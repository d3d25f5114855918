/* test_faults.c: what the commands do about a tree or a script that fails in play. */
#include "sim/base/file.h"
#include "test/support/test.h"
#include "test/tools/command.h"

#include <string.h>

#define CAUSE "bad.xml:1:"

static void put(const char *path, const char *text) {
    assert_ok(ash_file_replace(path, text, strlen(text), NULL));
}

static int write_scene(void **state) {
    const int status = enter_scratch(state);
    put("bad.xml", "<root BTCPP_format='4'><BehaviorTree><Delay delay_msec='50'>"
                   "<Script code='unset += 1'/></Delay></BehaviorTree></root>");
    put("scene.json", "{\"assets\": {\"bad\": \"bad.xml\"}, \"entities\": [{\"name\": \"scout\", "
                      "\"components\": {\"ash_tree_agent\": {\"tree\": \"bad\"}}}]}");
    return status;
}

static void assert_output_lists_the_fault(const char *part, const char *message) {
    ash_json *root = read_json("out");
    const ash_json *list = ash_json_get(root, "faults");

    assert_int_equal(list->count, 1);
    assert_string_equal(ash_json_get(root, "fault_count")->text, "1");
    assert_string_equal(ash_json_get(list->items, "tick")->text, "3");
    assert_string_equal(text_of(list->items, "entity"), "scout");
    assert_string_equal(text_of(list->items, "part"), part);
    assert_contains(text_of(list->items, "message"), message);
    ash_json_destroy(root);
}

static void run_plays_on_writes_its_files_lists_the_fault_and_exits_1(void **state) {
    (void)state;
    const result played = ashlar("run scene.json --ticks 20 --sync-test --save s --dump d");
    assert_int_equal(played.status, 1);
    assert_contains(played.out, "after 20 ticks");
    assert_contains(played.out, "tick 3, tree \"scout\": " CAUSE);
    assert_contains(played.err, CAUSE);
    ash_json_destroy(read_json("d"));

    assert_int_equal(ashlar("run scene.json --ticks 30 --json").status, 1);
    assert_output_lists_the_fault("tree", CAUSE);
    const uint64_t whole = hash_in_output();

    assert_int_equal(ashlar("run --load s --ticks 30 --json").status, 1);
    assert_output_lists_the_fault("entity", "before the save");
    assert_int_equal(hash_in_output(), whole);
}

static void run_with_no_end_in_sight_stops_after_a_fault(void **state) {
    (void)state;
    assert_int_equal(ashlar("run scene.json").status, 1);
}

static void replay_and_view_go_on_and_report_it(void **state) {
    (void)state;
    assert_int_equal(ashlar("run scene.json --ticks 20 --record r").status, 1);

    assert_int_equal(ashlar("replay r --json").status, 0);
    assert_output_lists_the_fault("tree", CAUSE);

    const result shown = ashlar("view scene.json --ticks 20 --html page.html");
    const char *first = strstr(shown.err, CAUSE);
    assert_int_equal(shown.status, 0);
    assert_non_null(first);
    assert_null(strstr(first + 1, CAUSE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_plays_on_writes_its_files_lists_the_fault_and_exits_1),
        cmocka_unit_test(run_with_no_end_in_sight_stops_after_a_fault),
        cmocka_unit_test(replay_and_view_go_on_and_report_it),
    };
    return cmocka_run_group_tests(tests, write_scene, NULL);
}

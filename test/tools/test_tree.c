/* test_tree.c: `ashlar tree`, as a user meets it. */
#define _POSIX_C_SOURCE 200809L

#include "sim/base/file.h"
#include "test/sim/ai/tree_fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_tree(const char *name, const char *xml) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("SCRATCH"), name);
    assert_ok(ash_file_replace(path, xml, strlen(xml), NULL));
}

/* Returns all that the command prints for the file, and then its exit status. */
static const char *dry_run(const char *xml, const char *flags) {
    static char output[2048];
    char command[256];
    write_tree("main.xml", xml);
    snprintf(command, sizeof command,
             "\"$ASHLAR\" tree \"$SCRATCH/main.xml\" %s 2>&1; echo exit $?", flags);

    FILE *printed = popen(command, "r");
    assert_non_null(printed);
    output[fread(output, 1, sizeof output - 1, printed)] = '\0';
    assert_int_equal(pclose(printed), 0);
    return output;
}

static void each_tick_prints_its_events_and_the_result(void **state) {
    (void)state;
    const char *xml = V4(IN("ReactiveSequence", LEAF("g", "SF") LEAF("a", "R")));

    assert_string_equal(dry_run(xml, "--ticks 2"),
                        "1: g=S a=R -> R\n2: g=F halt(a) -> F\nexit 0\n");
    assert_contains(dry_run(xml, ""), "\n10: g=F -> F\nexit 0\n");
}

static void flags_pick_an_included_tree_and_the_tick_rate(void **state) {
    (void)state;
    write_tree("nap.xml", FILE_V4(TREE("Nap", "<Sleep msec='500'/>")));

    assert_string_equal(
        dry_run(FILE_V4("<include path='nap.xml'/>"), "--main Nap --tick-rate 2 --ticks 2"),
        "1: -> R\n2: -> S\nexit 0\n");
}

static void control_characters_in_a_name_do_not_reach_the_terminal(void **state) {
    (void)state;
    assert_string_equal(dry_run(V4(LEAF("\xc3\xa9&#10;&#155;", "S")), "--ticks 1"),
                        "1: \xc3\xa9\?\?=S -> S\nexit 0\n");
}

static void ashlars_own_leaves_succeed_or_return_the_results_given(void **state) {
    (void)state;
    const char *xml = V4(IN("ReactiveSequence", "<FindNearestEnemy name='look' target='{e}'/>"
                                                "<MoveTo target='{e}'/>"));

    assert_string_equal(dry_run(xml, "--ticks 1"), "1: look=S MoveTo=S -> S\nexit 0\n");
    assert_string_equal(dry_run(xml, "--ticks 2 --results MoveTo=R,look=SF"),
                        "1: look=S MoveTo=R -> R\n2: look=F halt(MoveTo) -> F\nexit 0\n");
    assert_contains(dry_run(xml, "--results FireAt=S"), "named \"FireAt\"\nexit 1\n");
    assert_contains(dry_run(xml, "--results MoveTo=x"), "the letters R, S and F\nexit 1\n");
    assert_contains(dry_run(V4("<MoveTo gaol='1,2,3'/>"), ""), "did you mean \"goal\"?");
}

static void faults_give_the_line_and_a_status_of_one(void **state) {
    (void)state;
    assert_contains(dry_run(V4("\n<Scriptd/>"), ""),
                    "main.xml:2:1: unknown node \"Scriptd\"; did you mean \"Scripted\"?\n");
    assert_contains(dry_run(V4("<Dock/>"), ""), "that a game must supply.\nexit 1\n");
    assert_contains(dry_run(V4(LEAF("a", "yes")), ""), "letters R, S and F\nexit 1\n");
    assert_contains(dry_run(V4(LEAF("a", "S")), "--ticks many"), "exit 2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tick_prints_its_events_and_the_result),
        cmocka_unit_test(flags_pick_an_included_tree_and_the_tick_rate),
        cmocka_unit_test(control_characters_in_a_name_do_not_reach_the_terminal),
        cmocka_unit_test(ashlars_own_leaves_succeed_or_return_the_results_given),
        cmocka_unit_test(faults_give_the_line_and_a_status_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

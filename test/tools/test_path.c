/* test_path.c: `ashlar path`, as a user meets it. */
#define _POSIX_C_SOURCE 200809L

#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static const char map[] = "type octile\nheight 3\nwidth 5\nmap\n...@.\n.T.@.\n...@.\n";

static void write_scratch(const char *name, const char *text) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("SCRATCH"), name);
    FILE *file = fopen(path, "wb");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* Runs the command, checks its exit status, and returns what `redirection` lets through. */
static const char *solve(const char *map_text, const char *scenario, const char *redirection,
                         int status) {
    static char output[1024];
    char command[256];
    write_scratch("a.map", map_text);
    write_scratch("a.scen", scenario);
    snprintf(command, sizeof command, "\"$ASHLAR\" path \"$SCRATCH/a.map\" \"$SCRATCH/a.scen\" %s",
             redirection);

    FILE *printed = popen(command, "r");
    assert_non_null(printed);
    output[fread(output, 1, sizeof output - 1, printed)] = '\0';
    const int ending = pclose(printed);
    assert_true(WIFEXITED(ending));
    assert_int_equal(WEXITSTATUS(ending), status);
    return output;
}

static void each_problem_prints_its_length_and_nothing_else(void **state) {
    (void)state;
    const char *open = "type octile\nheight 2\nwidth 3\nmap\n...\n...\n";

    assert_string_equal(solve(open, "version 1\n0 a 3 2 0 0 2 1 0\n0 a 3 2 1 1 1 1 9\n", "2>&1", 0),
                        "2.41421356\n0.00000000\n");
    assert_string_equal(solve(map, "version 1\n0 a 5 3 0 0 2 2 0\n", "2>&1", 0), "4.00000000\n");
}

static void a_problem_with_no_path_prints_minus_one_and_a_note(void **state) {
    (void)state;
    const char *scenario = "version 1\n0 a 5 3 0 0 4 0 0\n0 a 5 3 0 0 1 0 0\n";

    assert_string_equal(solve(map, scenario, "2>/dev/null", 0), "-1\n1.00000000\n");
    assert_contains(solve(map, scenario, "2>&1", 0),
                    "a.scen:2: there is no path from (0, 0) to (4, 0)");
}

static void bad_files_are_named_with_the_line(void **state) {
    (void)state;
    const char *other_map = "version 1\n0 a 5 3 0 0 1 0 0\n0 b 9 9 0 0 8 8 0\n";

    assert_string_equal(solve(map, other_map, "2>/dev/null", 1), "");
    assert_contains(solve(map, other_map, "2>&1", 1), "a.scen:3: this is for a map of 9 by 9");
    assert_contains(solve(map, "version 1\n0 a 5\n", "2>&1", 1), "a.scen:2");
    assert_contains(solve("type octile\nheight 1\nwidth 5\nmap\n..\n", other_map, "2>&1", 1),
                    "a.map:5");
    assert_contains(solve(map, other_map, "--fast 2>&1", 2), "--fast");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_problem_prints_its_length_and_nothing_else),
        cmocka_unit_test(a_problem_with_no_path_prints_minus_one_and_a_note),
        cmocka_unit_test(bad_files_are_named_with_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_grid_map.c: Moving AI maps and scenarios. */
#include "sim/formats/grid_map.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#define HEADER "type octile\nheight 2\nwidth 4\nmap\n"

static const char map_text[] = "type octile\r\nwidth 4\r\nheight 2 \r\nmap\r\n.GS@\r\nOTW.";
static const char scenario_text[] = "version 1.0\n3\tmy maps/a.map\t4\t2\t0\t1\t3\t0\t3.41421\n\n"
                                    "0 a.map 4 2 1 1 1 1 0\n";

static void only_ground_and_swamp_are_open(void **state) {
    const ash_source source = text_source(map_text);
    ash_grid_map *map = ash_grid_map_read(&source, NULL);
    (void)state;

    assert_int_equal(map->width, 4);
    assert_int_equal(map->height, 2);
    assert_memory_equal(map->terrain, ".GS@OTW.", 8);
    assert_memory_equal(map->open, "\1\1\1\0\0\0\0\1", 8);
    ash_grid_map_destroy(map);
}

static void a_malformed_map_gives_its_place_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"hello", "in:1:1: expected 'type octile'"},
        {"type hex", "expected 'octile'"},
        {"type octile\nheight 2\nmap", "in:3:1: expected 'width'"},
        {"type octile\nheight\n", "expected the height"},
        {"type octile\nheight -2\n", "in:2:8: expected the height, from 1 to 16384, found '-2'"},
        {"type octile\nheight 2 3\n", "expected the end of the line"},
        {"type octile\nheight 1\nwidth 1\n.", "expected 'map'"},
        {HEADER "....\n", "the file ends after 1 of 2 rows"},
        {HEADER "....\n...\n", "in:6:4: row 1 has 3 cells, and the width is 4"},
        {HEADER "..#.\n....\n", "in:5:3: expected a terrain letter"},
        {HEADER "....\n....\n....\n", "in:7:1: there are more rows"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_source source = text_source(cases[i][0]);
        ash_error err;
        assert_null(ash_grid_map_read(&source, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static void a_size_past_the_limit_is_refused(void **state) {
    const ash_source source = text_source("type octile\nheight 16385\nwidth 1\nmap\n");
    ash_error err;
    (void)state;

    assert_null(ash_grid_map_read(&source, &err));
    assert_int_equal(err.status, ASH_LIMIT);
}

static void a_scenario_takes_tabs_or_spaces_and_a_path_with_spaces(void **state) {
    const ash_source source = text_source(scenario_text);
    ash_grid_scenario *scenario = ash_grid_scenario_read(&source, NULL);
    const ash_grid_problem expected = {3, 4, 2, 0, 1, 3, 0, 2, 3.41421};
    (void)state;

    assert_int_equal(scenario->problem_count, 2);
    assert_memory_equal(&scenario->problems[0], &expected, sizeof expected);
    assert_int_equal(scenario->problems[1].line, 4);
    ash_grid_scenario_destroy(scenario);
}

static void a_malformed_scenario_gives_its_place_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"0 a 4 2 1 1 1 1 0", "expected 'version 1'"},
        {"version 2\n", "only version 1"},
        {"version 1\n0 a 4 2 1 1\n", "the line has 6 of the 9 columns"},
        {"version 1\n0 a 4 2 4 1 1 1 0\n", "in:2:9: expected the start's x, from 0 to 3"},
        {"version 1\n0 a 4 2 1 1 1 1 1,5\n", "found '1,5'"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_source source = text_source(cases[i][0]);
        ash_error err;
        assert_null(ash_grid_scenario_read(&source, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static ash_status read_with(ash_allocator allocator, void *user) {
    ash_source map = text_source(map_text);
    ash_source scenario = text_source(scenario_text);
    ash_error err = {0};
    (void)user;

    map.allocator = allocator;
    scenario.allocator = allocator;
    ash_grid_map_destroy(ash_grid_map_read(&map, &err));
    ash_grid_scenario_destroy(ash_grid_scenario_read(&scenario, &err));
    return err.status;
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(read_with, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_ground_and_swamp_are_open),
        cmocka_unit_test(a_malformed_map_gives_its_place_and_cause),
        cmocka_unit_test(a_size_past_the_limit_is_refused),
        cmocka_unit_test(a_scenario_takes_tabs_or_spaces_and_a_path_with_spaces),
        cmocka_unit_test(a_malformed_scenario_gives_its_place_and_cause),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

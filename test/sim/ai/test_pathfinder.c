/* test_pathfinder.c: shortest paths with no world. */
#include "test/sim/ai/grids.h"

static grid map;
static uint64_t costs[GRID_CELLS];

static ash_pathfinder *finder_of(const grid *source) {
    const ash_pathfinder_desc desc = {(uint32_t)source->width, (uint32_t)source->height,
                                      .open = source->open};
    ash_pathfinder *finder = ash_pathfinder_create(&desc, NULL);

    assert_non_null(finder);
    return finder;
}

static void check_against_model(ash_pathfinder *finder, ash_rng *rng, uint32_t starts) {
    const ash_cell goal = grid_any_cell(&map, rng);
    grid_costs(&map, goal, costs);

    for (uint32_t i = 0; i < starts; i++) {
        const ash_cell start = grid_any_cell(&map, rng);
        const uint64_t cost = costs[start.y * map.width + start.x];
        ash_route route;
        const ash_status status = ash_pathfinder_find(finder, start, goal, &route);

        assert_int_equal(status, cost == NO_PATH ? ASH_NOT_FOUND : ASH_OK);
        if (status == ASH_OK) {
            assert_int_equal(route.cost, cost);
            assert_memory_equal(&route.corners[0], &start, sizeof start);
            assert_memory_equal(&route.corners[route.corner_count - 1], &goal, sizeof goal);
            assert_int_equal(grid_walk(&map, start, route.corners, route.corner_count), cost);
        }
    }
}

static void paths_are_shortest_on_grids_of_every_shape_and_density(void **state) {
    (void)state;
    static const int32_t sides[] = {1, 2, 9, 61, 62, 63, 64, 65, 127};
    ash_rng rng = {1};

    for (uint32_t round = 0; round < 180; round++) {
        const int32_t side = sides[round % COUNT_OF(sides)];
        const int32_t other = 1 + (int32_t)ash_rng_below(&rng, 24);
        grid_scatter(&map, &rng, round % 2 ? side : other, round % 2 ? other : side, round / 4);

        ash_pathfinder *finder = finder_of(&map);
        check_against_model(finder, &rng, 60);
        ash_pathfinder_destroy(finder);
    }
}

static void paths_follow_cells_that_are_blocked_and_freed(void **state) {
    (void)state;
    ash_rng rng = {2};
    grid_scatter(&map, &rng, 70, 12, 30);
    ash_pathfinder *finder = finder_of(&map);

    for (uint32_t round = 0; round < 100; round++) {
        for (uint32_t change = 0; change < 20; change++) {
            const ash_cell cell = grid_any_cell(&map, &rng);
            const bool open = ash_rng_below(&rng, 100) >= 30;
            map.open[cell.y * map.width + cell.x] = open;
            assert_ok(ash_pathfinder_set_open(finder, cell, open));
        }
        check_against_model(finder, &rng, 10);
    }
    ash_pathfinder_destroy(finder);
}

static void a_path_does_not_depend_on_earlier_searches(void **state) {
    (void)state;
    ash_rng rng = {3};
    grid_scatter(&map, &rng, 40, 40, 10);
    ash_pathfinder *used = finder_of(&map);

    for (uint32_t round = 0; round < 50; round++) {
        const ash_cell start = grid_any_cell(&map, &rng);
        const ash_cell goal = grid_any_cell(&map, &rng);
        ash_pathfinder *fresh = finder_of(&map);
        ash_route first = {0};
        ash_route second = {0};

        assert_int_equal(ash_pathfinder_find(used, start, goal, &first),
                         ash_pathfinder_find(fresh, start, goal, &second));
        assert_int_equal(first.corner_count, second.corner_count);
        assert_memory_equal(first.corners, second.corners, first.corner_count * sizeof(ash_cell));
        ash_pathfinder_destroy(fresh);
    }
    ash_pathfinder_destroy(used);
}

static void a_route_lists_only_its_ends_and_turns(void **state) {
    (void)state;
    ash_pathfinder *finder =
        ash_pathfinder_create(&(ash_pathfinder_desc){.width = 20, .height = 9}, NULL);
    const ash_cell expected[] = {{1, 1}, {4, 4}, {15, 4}};
    ash_route route;

    assert_ok(ash_pathfinder_find(finder, expected[0], expected[2], &route));
    assert_int_equal(route.corner_count, 3);
    assert_memory_equal(route.corners, expected, sizeof expected);

    assert_ok(ash_pathfinder_find(finder, expected[0], expected[0], &route));
    assert_int_equal(route.corner_count, 1);
    assert_int_equal(route.cost, 0);
    ash_pathfinder_destroy(finder);
}

static void cells_outside_the_grid_and_bad_sizes_are_refused(void **state) {
    (void)state;
    ash_pathfinder *finder =
        ash_pathfinder_create(&(ash_pathfinder_desc){.width = 4, .height = 4}, NULL);
    ash_route route;
    ash_error err;

    assert_int_equal(ash_pathfinder_set_open(finder, (ash_cell){4, 0}, true), ASH_INVALID);
    assert_int_equal(
        ash_pathfinder_find(finder, (ash_cell){0, 0}, (ash_cell){INT32_MIN, INT32_MAX}, &route),
        ASH_NOT_FOUND);
    ash_pathfinder_destroy(finder);

    assert_null(ash_pathfinder_create(&(ash_pathfinder_desc){.width = 4}, &err));
    assert_int_equal(err.status, ASH_INVALID);
    assert_null(
        ash_pathfinder_create(&(ash_pathfinder_desc){.width = 16384, .height = 16384}, &err));
    assert_int_equal(err.status, ASH_LIMIT);
    assert_contains(err.message, "16384 by 16384");
}

static ash_status search_once(ash_allocator allocator, void *user) {
    const grid *source = user;
    const ash_pathfinder_desc desc = {40, 40, source->open, allocator};
    ash_pathfinder *finder = ash_pathfinder_create(&desc, NULL);
    ash_route route;
    const ash_status status =
        finder ? ash_pathfinder_find(finder, (ash_cell){0, 0}, (ash_cell){39, 39}, &route)
               : ASH_NO_MEMORY;

    ash_pathfinder_destroy(finder);
    return status;
}

static void a_search_survives_each_failed_allocation(void **state) {
    (void)state;
    grid_scatter(&map, &(ash_rng){4}, 40, 40, 8);
    map.open[0] = map.open[40 * 40 - 1] = 1;

    fail_each_allocation(search_once, &map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_shortest_on_grids_of_every_shape_and_density),
        cmocka_unit_test(paths_follow_cells_that_are_blocked_and_freed),
        cmocka_unit_test(a_path_does_not_depend_on_earlier_searches),
        cmocka_unit_test(a_route_lists_only_its_ends_and_turns),
        cmocka_unit_test(cells_outside_the_grid_and_bad_sizes_are_refused),
        cmocka_unit_test(a_search_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

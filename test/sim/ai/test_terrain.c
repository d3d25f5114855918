/* test_terrain.c: the ground of a world. */
#include "test/sim/ai/grids.h"

static const uint8_t open_cells[6] = {1, 0, 1, 1, 1, 1};
static const uint8_t heights[6] = {0, 1, 2, 3, 4, 5};
static const ash_terrain_map small_map = {3, 2, open_cells, heights, 2, {-4, 10, 1}};

static void terrain_keeps_its_cells_and_heights(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &small_map, NULL));

    assert_true(ash_terrain_is_open(world, (ash_cell){0, 0}));
    assert_false(ash_terrain_is_open(world, (ash_cell){1, 0}));
    assert_false(ash_terrain_is_open(world, (ash_cell){3, 0}));
    assert_int_equal(ash_terrain_height(world, (ash_cell){2, 1}), 5);
    assert_int_equal(ash_terrain_height(world, (ash_cell){-1, 1}), 0);

    assert_ok(ash_terrain_set(world, NULL, NULL));
    assert_null(ash_resource(world, ash_terrain));
    assert_false(ash_terrain_is_open(world, (ash_cell){0, 0}));
}

static void positions_and_cells_convert_by_origin_and_size(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &small_map, NULL));
    const ash_terrain *terrain = ash_resource(world, ash_terrain);

    const ash_vec3 middle = ash_terrain_centre(terrain, (ash_cell){2, 1});
    assert_true(middle.x == 1 && middle.y == 13 && middle.z == 1);
    assert_int_equal(ash_terrain_cell(terrain, middle).x, 2);
    assert_int_equal(ash_terrain_cell(terrain, middle).y, 1);
    assert_int_equal(ash_terrain_cell(terrain, (ash_vec3){-4.1F, NAN, 0}).x, -1);
    assert_int_equal(ash_terrain_cell(terrain, (ash_vec3){-4.1F, NAN, 0}).y, -1);
    assert_true(ash_terrain_cell(terrain, (ash_vec3){1e30F, 0, 0}).x >= 3);
}

static void a_blocked_cell_comes_back_with_a_restore(void **state) {
    ash_world *world = *state;
    use_open_ground(world, 8, 8);
    assert_ok(ash_checkpoint(world, NULL));

    assert_ok(ash_terrain_set_open(world, (ash_cell){3, 3}, false));
    assert_false(ash_terrain_is_open(world, (ash_cell){3, 3}));
    assert_int_equal(ash_terrain_set_open(world, (ash_cell){8, 3}, false), ASH_INVALID);

    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_true(ash_terrain_is_open(world, (ash_cell){3, 3}));
}

static void a_line_is_walkable_unless_it_touches_a_blocked_cell(void **state) {
    ash_world *world = *state;
    const ash_vec3 corner = {0.5F, 0.5F, 0};
    assert_true(ash_terrain_walkable(world, corner, (ash_vec3){-9, 9, 0}));

    use_open_ground(world, 8, 8);
    set_box(world, (ash_cell){3, 2}, (ash_cell){3, 2}, false);

    assert_true(ash_terrain_walkable(world, corner, (ash_vec3){7.5F, 2.5F, 0}));
    assert_true(ash_terrain_walkable(world, (ash_vec3){2.5F, 7.5F, 0}, corner));
    assert_false(ash_terrain_walkable(world, corner, (ash_vec3){6.5F, 4.5F, 0}));
    assert_false(ash_terrain_walkable(world, corner, (ash_vec3){5.5F, 5.5F, 0}));
    assert_false(ash_terrain_walkable(world, corner, (ash_vec3){-1, 0.5F, 0}));
}

static void a_bad_map_is_refused_and_changes_nothing(void **state) {
    ash_world *world = *state;
    use_open_ground(world, 8, 8);
    ash_error err;

    assert_int_equal(ash_terrain_set(world, &(ash_terrain_map){.width = 20000, .height = 1}, &err),
                     ASH_LIMIT);
    assert_int_equal(ash_terrain_set(world, &(ash_terrain_map){2, 2, .cell_size = -1}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "cell size");
    assert_int_equal(ash_terrain_set(world, &(ash_terrain_map){2, 2, .origin.y = NAN}, &err),
                     ASH_INVALID);

    ash_defer(world);
    assert_int_equal(ash_terrain_set(world, &small_map, &err), ASH_INVALID);
    assert_ok(ash_flush(world, NULL));
    assert_int_equal(ash_resource(world, ash_terrain)->width, 8);
}

static void terrain_whose_size_was_overwritten_counts_as_none(void **state) {
    ash_world *world = *state;
    use_open_ground(world, 8, 8);

    ash_edit(world, ASH_WORLD, ash_terrain)->height = 800;

    assert_false(ash_terrain_is_open(world, (ash_cell){7, 700}));
}

static ash_status set_small_map(ash_world *world) {
    const ash_status status = ash_terrain_set(world, &small_map, NULL);

    assert_int_equal(ash_resource(world, ash_terrain) != NULL, status == ASH_OK);
    return status;
}

static void setting_terrain_survives_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_scenario, &(scenario){set_small_map});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(terrain_keeps_its_cells_and_heights),
        world_test(positions_and_cells_convert_by_origin_and_size),
        world_test(a_blocked_cell_comes_back_with_a_restore),
        world_test(a_line_is_walkable_unless_it_touches_a_blocked_cell),
        world_test(a_bad_map_is_refused_and_changes_nothing),
        world_test(terrain_whose_size_was_overwritten_counts_as_none),
        cmocka_unit_test(setting_terrain_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

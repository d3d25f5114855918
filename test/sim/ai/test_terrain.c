/* test_terrain.c: the ground of a world. */
#include "test/sim/ai/grids.h"

static const uint8_t open_cells[6] = {1, 0, 1, 1, 1, 1};
static const uint8_t heights[6] = {0, 1, 2, 3, 4, 5};
static const ash_terrain_map small_map = {3, 2, open_cells, heights, 2, {-4, 10, 1}, 0.25F, 5};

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
    assert_null(ash_resource(world, ash_terrain_scale));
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
    assert_int_equal(ash_terrain_set(world, &(ash_terrain_map){2, 2, .level_height = NAN}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "level_height");
    assert_int_equal(ash_terrain_set(world, &(ash_terrain_map){2, 2, .wall_height = -1}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "wall_height");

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

static void assert_cell(const ash_world *world, ash_cell at, float height, float wall) {
    const ash_ground ground = ash_ground_get(world);
    const ash_ground_cell cell = ash_ground_cell_at(&ground, at.x, at.y);

    assert_true(cell.height == height && cell.wall == wall);
}

static void heights_are_hills_and_blocked_cells_are_walls(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &small_map, NULL));
    const ash_ground ground = ash_ground_get(world);
    ash_ground_hit hit;

    assert_cell(world, (ash_cell){1, 0}, 1.25F, 5);
    assert_cell(world, (ash_cell){2, 1}, 2.25F, 0);
    assert_true(ash_ground_height(&ground, (ash_vec3){-3, 12, 0}, NULL) == 1.375F);

    assert_true(ash_ground_cast(&ground, (ash_vec3){-6, 11, 6}, (ash_vec3){2, 11, 6}, &hit));
    assert_true(hit.wall && hit.point.x == -2 && hit.normal.x == -1);
    assert_false(ash_ground_cast(&ground, (ash_vec3){-6, 11, 6.5F}, (ash_vec3){2, 11, 6.5F}, NULL));

    assert_ok(ash_terrain_set(world, NULL, NULL));
    assert_cell(world, (ash_cell){1, 0}, 0, 0);
}

static void a_map_with_no_scale_stores_none_and_goes_by_its_cell_size(void **state) {
    ash_world *world = *state;
    ash_terrain_map plain = small_map;
    plain.level_height = 0;
    plain.wall_height = 0;
    assert_ok(ash_terrain_set(world, &small_map, NULL));

    assert_ok(ash_terrain_set(world, &plain, NULL));

    assert_null(ash_resource(world, ash_terrain_scale));
    assert_cell(world, (ash_cell){1, 0}, 2, 8);
}

static void a_scale_that_was_overwritten_still_gives_finite_ground(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &small_map, NULL));

    assert_ok(ash_set(world, ASH_WORLD, ash_terrain_scale, {NAN, INFINITY}));

    assert_cell(world, (ash_cell){1, 0}, 2, ASH_MAX_TERRAIN_HEIGHT);
}

static void the_grounds_revision_follows_its_shape_through_a_restore(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &small_map, NULL));
    const uint64_t revision = ash_ground_get(world).revision;
    assert_ok(ash_checkpoint(world, NULL));

    assert_ok(ash_terrain_set_open(world, (ash_cell){1, 0}, true));
    assert_cell(world, (ash_cell){1, 0}, 1.25F, 0);
    assert_int_not_equal(ash_ground_get(world).revision, revision);

    ash_terrain_map steeper = small_map;
    steeper.level_height = 3;
    assert_ok(ash_terrain_set(world, &steeper, NULL));
    assert_int_not_equal(ash_ground_get(world).revision, revision);

    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_cell(world, (ash_cell){1, 0}, 1.25F, 5);
    assert_int_equal(ash_ground_get(world).revision, revision);
}

static ash_status set_small_map(ash_world *world) {
    const ash_status status = ash_terrain_set(world, &small_map, NULL);

    assert_int_equal(ash_resource(world, ash_terrain) != NULL, status == ASH_OK);
    assert_int_equal(ash_resource(world, ash_terrain_scale) != NULL, status == ASH_OK);
    ASH_TRY(status);

    const ash_status again =
        ash_terrain_set(world, &(ash_terrain_map){.width = 99, .height = 99}, NULL);
    assert_int_equal(ash_resource(world, ash_terrain)->width, again == ASH_OK ? 99 : 3);
    assert_int_equal(ash_resource(world, ash_terrain_scale) == NULL, again == ASH_OK);
    return again;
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
        world_test(heights_are_hills_and_blocked_cells_are_walls),
        world_test(a_map_with_no_scale_stores_none_and_goes_by_its_cell_size),
        world_test(a_scale_that_was_overwritten_still_gives_finite_ground),
        world_test(the_grounds_revision_follows_its_shape_through_a_restore),
        cmocka_unit_test(setting_terrain_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

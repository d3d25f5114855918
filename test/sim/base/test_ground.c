/* test_ground.c: the default plane, providers, and rays against a slow march along them. */
#include "sim/base/ground.h"
#include "test/support/test.h"

static ash_ground_cell rough_cell(const ash_ground *ground, int32_t column, int32_t row) {
    assert_in_range(column, 0, ground->columns - 1);
    assert_in_range(row, 0, ground->rows - 1);

    ash_rng rng = {(uint64_t)(column + 100 * row)};
    const float height = ash_rng_float(&rng, 0, 3);
    return (ash_ground_cell){height, ash_rng_below(&rng, 8) == 0 ? 4 : 0};
}

static bool provide_rough(const ash_world *world, ash_ground *ground) {
    (void)world;
    *ground = (ash_ground){-6, -4, 2, 7, 5, rough_cell, .revision = 1};
    return true;
}

static bool provide_nothing(const ash_world *world, ash_ground *ground) {
    (void)world;
    (void)ground;
    return false;
}

static void with_no_provider_the_ground_is_the_plane_at_zero(void **state) {
    const ash_ground ground = ash_ground_get(*state);
    ash_vec3 normal;
    ash_ground_hit hit;

    assert_true(ash_ground_height(&ground, ash_vec3_make(-1e30F, NAN, 5), &normal) == 0);
    assert_true(normal.z == 1);

    assert_true(ash_ground_cast(&ground, (ash_vec3){-900, 7, 1}, (ash_vec3){700, 7, -3}, &hit));
    assert_float_equal(hit.point.x, -500, 1e-3);
    assert_true(hit.normal.z == 1 && !hit.wall);

    assert_false(ash_ground_cast(&ground, (ash_vec3){-9, 0, 0}, (ash_vec3){9, 3, 0}, NULL));
    assert_false(ash_ground_cast(&ground, (ash_vec3){0, 0, 1}, (ash_vec3){NAN, 0, -1}, NULL));
}

static void the_surface_passes_through_the_middle_of_each_cell(void **state) {
    assert_ok(ash_ground_provide(*state, provide_rough, NULL));
    assert_ok(ash_ground_provide(*state, provide_nothing, NULL));
    const ash_ground ground = ash_ground_get(*state);

    for (int32_t i = 0; i < 11 * 9; i++) {
        const int32_t column = i % 11 - 2;
        const int32_t row = i / 11 - 2;
        const ash_vec3 middle = {-5 + 2 * (float)column, -3 + 2 * (float)row, 0};

        assert_float_equal(ash_ground_height(&ground, middle, NULL),
                           ash_ground_cell_at(&ground, column, row).height, 1e-5);
    }
    assert_true(ash_ground_cell_at(&ground, 0, 0).height > 0);
}

static bool is_inside(const ash_ground *ground, ash_vec3 point) {
    const ash_ground_cell cell = ash_ground_cell_at(ground, (int32_t)floorf((point.x + 6) / 2),
                                                    (int32_t)floorf((point.y + 4) / 2));

    return point.z < ash_ground_height(ground, point, NULL) ||
           (cell.wall > 0 && point.z < cell.height + cell.wall);
}

static ash_vec3 random_point(ash_rng *rng) {
    const float x = ash_rng_float(rng, -12, 14);
    const float y = ash_rng_float(rng, -10, 12);
    return ash_vec3_make(x, y, ash_rng_float(rng, 0, 9));
}

static void a_ray_stops_where_it_first_goes_inside(void **state) {
    assert_ok(ash_ground_provide(*state, provide_rough, NULL));
    const ash_ground ground = ash_ground_get(*state);
    ash_rng rng = {1};
    uint32_t walls = 0;

    for (int i = 0; i < 400; i++) {
        const ash_vec3 from = random_point(&rng);
        const ash_vec3 to = random_point(&rng);
        ash_ground_hit hit = {.fraction = 1};
        const bool found = ash_ground_cast(&ground, from, to, &hit);

        for (int step = 0; step < 200 && hit.fraction > 0; step++) {
            const float fraction = hit.fraction * (float)step / 200;
            assert_false(is_inside(&ground, ash_vec3_lerp(from, to, fraction)));
        }
        if (found) {
            const ash_vec3 skin = ash_vec3_scale(hit.normal, 1e-4F);
            assert_true(is_inside(&ground, ash_vec3_sub(hit.point, skin)));
            assert_int_equal(is_inside(&ground, ash_vec3_add(hit.point, skin)), hit.fraction == 0);
            walls += hit.wall;
        }
    }
    assert_true(walls > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(with_no_provider_the_ground_is_the_plane_at_zero),
        world_test(the_surface_passes_through_the_middle_of_each_cell),
        world_test(a_ray_stops_where_it_first_goes_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_spatial.c: the spatial grid, against a look at every point. */
#include "sim/ai/spatial.h"
#include "sim/base/maths.h"
#include "test/support/test.h"

enum { MOST = 300 };

static bool is_even(void *user, const ash_spatial_point *point) {
    (void)user;
    return point->value % 2 == 0;
}

static float squared_distance(const ash_spatial_area *area, const ash_spatial_point *point) {
    return (point->x - area->x) * (point->x - area->x) +
           (point->y - area->y) * (point->y - area->y);
}

static void check_area(const ash_spatial *grid, const ash_spatial_area *area,
                       const ash_spatial_point *points, uint32_t count) {
    const ash_spatial_point *found[MOST];
    const uint32_t found_count = ash_spatial_within(grid, area, found, MOST);
    uint32_t times_found[MOST] = {0};
    for (uint32_t i = 0; i < found_count; i++) {
        times_found[found[i]->value]++;
    }

    const ash_spatial_point *nearest = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const float distance = squared_distance(area, &points[i]);
        const bool inside = distance <= area->radius * area->radius &&
                            (!area->layers || (area->layers & points[i].layers)) &&
                            (!area->accept || i % 2 == 0);
        assert_int_equal(times_found[i], inside);
        if (inside && (!nearest || distance < squared_distance(area, nearest))) {
            nearest = &points[i];
        }
    }

    const ash_spatial_point *answer = ash_spatial_nearest(grid, area);
    assert_int_equal(answer ? answer->entity.bits : 0, nearest ? nearest->entity.bits : 0);
}

static void queries_match_a_look_at_every_point(void **state) {
    (void)state;
    ash_spatial *grid = ash_spatial_create(NULL, NULL);
    ash_spatial_point points[MOST];
    ash_rng rng = {1};

    for (uint32_t round = 0; round < 60; round++) {
        const uint32_t count = ash_rng_below(&rng, MOST);
        const float spread = round % 3 == 0 ? 300.0F : 12.0F;
        ash_spatial_clear(grid);
        for (uint32_t i = 0; i < count; i++) {
            /* Whole coordinates, so that ties and points on an edge are common. */
            points[i] = (ash_spatial_point){.layers = 1U << i % 3, .entity = {i + 1}, .value = i};
            points[i].x = floorf(ash_rng_float(&rng, -spread, spread));
            points[i].y = floorf(ash_rng_float(&rng, -spread, spread));
            assert_ok(ash_spatial_add(grid, &points[i]));
        }
        assert_ok(ash_spatial_build(grid, ash_rng_float(&rng, 0.5F, 6)));

        for (uint32_t query = 0; query < 40; query++) {
            ash_spatial_area area = {.layers = query % 8, .accept = query % 3 ? NULL : is_even};
            area.x = floorf(ash_rng_float(&rng, -spread, spread));
            area.y = floorf(ash_rng_float(&rng, -spread, spread));
            area.radius = floorf(ash_rng_float(&rng, 0, spread));
            check_area(grid, &area, points, count);
        }
    }
    ash_spatial_destroy(grid);
}

static void a_query_stops_at_its_capacity_and_needs_a_build(void **state) {
    (void)state;
    ash_spatial *grid = ash_spatial_create(NULL, NULL);
    const ash_spatial_area area = {.radius = 1};
    const ash_spatial_point *found[3];
    for (uint32_t i = 0; i < 5; i++) {
        assert_ok(ash_spatial_add(grid, &(ash_spatial_point){.value = i}));
    }

    assert_int_equal(ash_spatial_within(grid, &area, found, 3), 0);
    assert_int_equal(ash_spatial_build(grid, 0), ASH_INVALID);
    assert_ok(ash_spatial_build(grid, 1));
    assert_int_equal(ash_spatial_within(grid, &area, found, 3), 3);
    assert_int_equal(ash_spatial_within(grid, &area, NULL, 0), 0);
    ash_spatial_destroy(grid);
}

static void huge_and_broken_coordinates_disturb_nothing(void **state) {
    (void)state;
    ash_spatial *grid = ash_spatial_create(NULL, NULL);
    const float places[] = {NAN, INFINITY, -1e30F, 1e12F, 3};
    for (uint32_t i = 0; i < COUNT_OF(places); i++) {
        assert_ok(ash_spatial_add(grid, &(ash_spatial_point){.x = places[i], .value = i}));
    }
    assert_ok(ash_spatial_build(grid, 1));

    assert_int_equal(ash_spatial_nearest(grid, &(ash_spatial_area){.radius = INFINITY})->value, 4);
    assert_int_equal(ash_spatial_nearest(grid, &(ash_spatial_area){.x = 1e12F})->value, 3);
    assert_null(ash_spatial_nearest(grid, &(ash_spatial_area){.radius = NAN}));
    assert_null(ash_spatial_nearest(grid, &(ash_spatial_area){.x = NAN, .radius = 5}));
    ash_spatial_destroy(grid);
}

static ash_status fill_once(ash_allocator allocator, void *user) {
    (void)user;
    ash_spatial *grid = ash_spatial_create(&(ash_spatial_desc){allocator}, NULL);
    ash_status status = grid ? ASH_OK : ASH_NO_MEMORY;
    for (uint32_t i = 0; i < 50 && status == ASH_OK; i++) {
        status = ash_spatial_add(grid, &(ash_spatial_point){.x = (float)i});
    }
    status = status == ASH_OK ? ash_spatial_build(grid, 1) : status;

    ash_spatial_destroy(grid);
    return status;
}

static void a_build_survives_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(fill_once, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_match_a_look_at_every_point),
        cmocka_unit_test(a_query_stops_at_its_capacity_and_needs_a_build),
        cmocka_unit_test(huge_and_broken_coordinates_disturb_nothing),
        cmocka_unit_test(a_build_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

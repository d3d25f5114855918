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
        const float least = nearest ? squared_distance(area, nearest) : INFINITY;
        const bool wins_tie = !nearest || points[i].entity.bits < nearest->entity.bits;
        if (inside && (distance < least || (distance == least && wins_tie))) {
            nearest = &points[i];
        }
    }

    const ash_spatial_point *answer = ash_spatial_nearest(grid, area);
    assert_int_equal(answer ? answer->entity.bits : 0, nearest ? nearest->entity.bits : 0);
}

enum { MINGLED, APART, CLUSTERED, IN_A_LINE, ON_ONE_SPOT, EVER_FARTHER, ARRANGEMENTS };

/* Whole coordinates, so that ties and points on an edge are common. */
static ash_spatial_point place(ash_rng *rng, uint32_t arrangement, uint32_t i, float spread) {
    const float x = floorf(ash_rng_float(rng, -spread, spread));
    const float y = floorf(ash_rng_float(rng, -spread, spread));

    switch (arrangement) {
    case APART:
        return (ash_spatial_point){.x = x + (float)(i % 3) * 6 * spread, .y = y};
    case CLUSTERED:
        return (ash_spatial_point){.x = floorf(x / 8) + (float)(i % 7 * 90), .y = floorf(y / 8)};
    case IN_A_LINE:
        return (ash_spatial_point){.x = x, .y = 2 * x};
    case ON_ONE_SPOT:
        return (ash_spatial_point){.x = 3, .y = (float)(i % 2)};
    case EVER_FARTHER:
        return (ash_spatial_point){.x = ldexpf(1, (int)(i % 60)), .y = y};
    default:
        return (ash_spatial_point){.x = x, .y = y};
    }
}

static void check_arrangement(ash_spatial *grid, ash_rng *rng, uint32_t arrangement) {
    ash_spatial_point points[MOST];
    const uint32_t count = ash_rng_below(rng, MOST);
    const float spread = ash_rng_below(rng, 3) == 0 ? 300.0F : 12.0F;

    ash_spatial_clear(grid);
    for (uint32_t i = 0; i < count; i++) {
        points[i] = place(rng, arrangement, i, spread);
        points[i].layers = 1U << i % 3;
        points[i].entity.bits = 1 + i * 7919 % 1009;
        points[i].value = i;
        assert_ok(ash_spatial_add(grid, &points[i]));
    }
    assert_ok(ash_spatial_build(grid, ash_rng_float(rng, 0.5F, 6)));

    for (uint32_t query = 0; query < 40; query++) {
        const ash_spatial_point from = place(rng, query % 2 ? arrangement : MINGLED, query, spread);
        ash_spatial_area area = {.x = from.x, .y = from.y, .layers = ash_rng_below(rng, 9)};
        area.accept = query % 3 ? NULL : is_even;
        area.radius = query % 5 ? floorf(ash_rng_float(rng, 0, spread)) : INFINITY;
        check_area(grid, &area, points, count);
    }
}

static void queries_match_a_look_at_every_point(void **state) {
    (void)state;
    ash_rng rng = {1};

    for (uint32_t short_range = 0; short_range < 2; short_range++) {
        ash_spatial *grid =
            ash_spatial_create(&(ash_spatial_desc){.short_range = short_range}, NULL);
        for (uint32_t round = 0; round < 20 * ARRANGEMENTS; round++) {
            check_arrangement(grid, &rng, round % ARRANGEMENTS);
        }
        ash_spatial_destroy(grid);
    }
}

static void of_points_alike_the_first_added_is_nearest(void **state) {
    (void)state;
    ash_spatial *grid = ash_spatial_create(NULL, NULL);
    for (uint32_t i = 0; i < 100; i++) {
        assert_ok(ash_spatial_add(grid, &(ash_spatial_point){.x = (float)(i % 2), .value = i}));
    }
    assert_ok(ash_spatial_build(grid, 1));

    assert_int_equal(ash_spatial_nearest(grid, &(ash_spatial_area){.x = 2, .radius = 9})->value, 1);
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
    const float places[] = {NAN, INFINITY, -1e30F, 1e12F, 3, -INFINITY, FLT_MAX};
    for (uint32_t i = 0; i < 20 * COUNT_OF(places); i++) {
        const ash_spatial_point point = {.x = places[i % COUNT_OF(places)], .value = i};
        assert_ok(ash_spatial_add(grid, &point));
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
    ash_spatial *grid = ash_spatial_create(&(ash_spatial_desc){.allocator = allocator}, NULL);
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
        cmocka_unit_test(of_points_alike_the_first_added_is_nearest),
        cmocka_unit_test(a_query_stops_at_its_capacity_and_needs_a_build),
        cmocka_unit_test(huge_and_broken_coordinates_disturb_nothing),
        cmocka_unit_test(a_build_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_maths.c: the maths against libm, against its own laws, and against known bits. */
#include "sim/base/maths.h"
#include "test/support/test.h"

#include <fenv.h>
#include <string.h>

static void assert_within_one_ulp(float got, double exact) {
    const float nearest = (float)exact;
    if (got != nearest && got != nextafterf(nearest, got)) {
        fail_msg("%.9g is not within one ulp of %.9g", got, exact);
    }
}

static void assert_near(ash_vec3 got, ash_vec3 wanted) {
    assert_true(ash_vec3_distance(got, wanted) < 1e-5F);
}

static ash_vec3 random_vector(ash_rng *rng) {
    const float x = ash_rng_float(rng, -1, 1);
    const float y = ash_rng_float(rng, -1, 1);
    return ash_vec3_make(x, y, ash_rng_float(rng, -1, 1));
}

static ash_quat random_rotation(ash_rng *rng) {
    const ash_vec3 axis = random_vector(rng);
    return ash_quat_axis_angle(axis, ash_rng_float(rng, -7, 7));
}

static void sine_and_cosine_are_within_one_ulp(void **state) {
    const float ranges[] = {1e-20F, 1, 10, 1e3F, 1e6F};
    ash_rng rng = {1};
    (void)state;

    for (uint32_t i = 0; i < 100000; i++) {
        const float range = ranges[i % COUNT_OF(ranges)];
        const float angle = i < 2000 ? (float)i * (ASH_PI / 2) : ash_rng_float(&rng, -range, range);
        assert_within_one_ulp(ash_sin(angle), sin((double)angle));
        assert_within_one_ulp(ash_cos(angle), cos((double)angle));
    }
}

static void inverse_functions_are_within_one_ulp(void **state) {
    ash_rng rng = {2};
    (void)state;

    for (uint32_t i = 0; i < 50000; i++) {
        const ash_vec3 point = random_vector(&rng);
        const float y = i % 2 ? point.y : point.y * 1e-6F;
        assert_within_one_ulp(ash_atan2(y, point.x), atan2((double)y, (double)point.x));
        assert_within_one_ulp(ash_acos(point.z), acos((double)point.z));
    }
}

static void odd_arguments_have_defined_results(void **state) {
    (void)state;

    assert_true(isnan(ash_sin(INFINITY)) && isnan(ash_cos(NAN)) && isnan(ash_atan2(NAN, 1)));
    assert_true(fabsf(ash_sin(FLT_MAX)) <= 1 && fabsf(ash_cos(-1e20F)) <= 1);
    assert_true(ash_atan2(0, 0) == 0 && ash_atan2(0, -1) == ASH_PI);
    assert_true(ash_atan2(INFINITY, INFINITY) == ASH_PI / 4);
    assert_true(ash_acos(1.5F) == 0 && ash_acos(-1.5F) == ASH_PI);
    assert_true(ash_clamp(NAN, 2, 3) == 2 && ash_clamp(9, 2, 3) == 3);
    assert_true(ash_lerp(2, 4, 0.25F) == 2.5F);
}

static void normalising_survives_any_length(void **state) {
    const ash_vec3 zero = {0};
    (void)state;

    assert_near(ash_vec3_normalize(ash_vec3_make(3e30F, 0, 4e30F)), ash_vec3_make(0.6F, 0, 0.8F));
    assert_near(ash_vec3_normalize(ash_vec3_make(0, 1e-40F, 0)), ash_vec3_make(0, 1, 0));
    assert_near(ash_vec3_normalize(zero), zero);
    assert_near(ash_vec3_normalize(ash_vec3_make(NAN, 1, 1)), zero);
    assert_true(ash_quat_normalize((ash_quat){INFINITY, 0, 0, 0}).w == 1);
    assert_true(ash_quat_axis_angle(zero, 1).w == 1);
}

static void a_quarter_yaw_turns_x_into_y(void **state) {
    const ash_quat turn = ash_quat_yaw(ASH_PI / 2);
    (void)state;

    assert_near(ash_quat_rotate(turn, ash_vec3_make(1, 0, 5)), ash_vec3_make(0, 1, 5));
    assert_true(fabsf(ash_quat_heading(turn) - ASH_PI / 2) < 1e-6F);
}

static void rotations_compose_and_invert(void **state) {
    ash_rng rng = {3};
    (void)state;

    for (uint32_t i = 0; i < 1000; i++) {
        const ash_quat outer = random_rotation(&rng);
        const ash_quat inner = random_rotation(&rng);
        const ash_vec3 point = random_vector(&rng);
        const ash_vec3 turned = ash_quat_rotate(inner, point);

        assert_near(ash_quat_rotate(ash_quat_mul(outer, inner), point),
                    ash_quat_rotate(outer, turned));
        assert_near(ash_quat_rotate(ash_quat_inverse(inner), turned), point);
        assert_near(ash_quat_rotate(ash_quat_mul((ash_quat){0}, inner), point), turned);
    }
}

static void interpolation_takes_the_short_way(void **state) {
    const ash_quat from = ash_quat_yaw(2);
    const ash_quat to = ash_quat_yaw(4 - 2 * ASH_PI);
    (void)state;

    assert_true(fabsf(ash_quat_heading(ash_quat_slerp(from, to, 0.25F)) - 2.5F) < 1e-5F);
    assert_true(fabsf(ash_quat_heading(ash_quat_nlerp(from, to, 0.5F)) - 3) < 1e-5F);
    assert_true(fabsf(ash_quat_heading(ash_quat_slerp(from, from, 0.3F)) - 2) < 1e-5F);
    assert_true(fabsf(ash_quat_heading(ash_quat_slerp((ash_quat){0}, from, 0.5F)) - 1) < 1e-5F);
}

static void a_random_float_never_reaches_its_upper_end(void **state) {
    ash_rng rng = {4};
    uint32_t upper_half = 0;
    (void)state;

    for (uint32_t i = 0; i < 10000; i++) {
        const float wide = ash_rng_float(&rng, -FLT_MAX, FLT_MAX);
        assert_true(isfinite(wide));
        assert_true(ash_rng_float(&rng, 1, nextafterf(1, 2)) == 1);
        upper_half += wide >= 0;
    }
    assert_in_range(upper_half, 4800, 5200);
    assert_true(ash_rng_float(&rng, 5, 2) == 5);
}

/* Any platform or compiler that gives other bits cannot share a match with the rest. */
static void a_long_chain_of_operations_gives_the_known_bits(void **state) {
    ash_vec3 sum = {1, 2, 3};
    ash_quat facing = ash_quat_identity();
    uint32_t digest = 0;
    (void)state;

    for (uint32_t i = 0; i < 1000; i++) {
        const ash_quat turn = ash_quat_axis_angle(sum, ash_atan2(sum.y, sum.x) + (float)i);
        facing = ash_quat_slerp(facing, ash_quat_mul(turn, facing), 0.3F);
        sum = ash_vec3_normalize(
            ash_vec3_add(sum, ash_quat_rotate(facing, ash_vec3_make(0.7F, 0.1F, -0.4F))));

        uint32_t bits;
        memcpy(&bits, &sum.x, sizeof bits);
        digest = digest * 31 + bits;
    }
    assert_int_equal(digest, 0x0c7111fa);
}

/* Builds that fuse or reorder need other flags, and are in test/checks/platforms.sh. */
static void the_float_check_names_what_is_wrong(void **state) {
    ash_error err;
    (void)state;

    assert_ok(ash_floats_check(&err));

    assert_int_equal(fesetround(FE_TOWARDZERO), 0);
    const ash_status status = ash_floats_check(&err);
    assert_int_equal(fesetround(FE_TONEAREST), 0);

    assert_int_equal(status, ASH_INVALID);
    assert_contains(err.message, "round to nearest");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sine_and_cosine_are_within_one_ulp),
        cmocka_unit_test(inverse_functions_are_within_one_ulp),
        cmocka_unit_test(odd_arguments_have_defined_results),
        cmocka_unit_test(normalising_survives_any_length),
        cmocka_unit_test(a_quarter_yaw_turns_x_into_y),
        cmocka_unit_test(rotations_compose_and_invert),
        cmocka_unit_test(interpolation_takes_the_short_way),
        cmocka_unit_test(a_random_float_never_reaches_its_upper_end),
        cmocka_unit_test(a_long_chain_of_operations_gives_the_known_bits),
        cmocka_unit_test(the_float_check_names_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_body_models.c: real models as rigid bodies: they rest, part, ram each other and drive. */
#include "sim/base/file.h"
#include "test/sim/physics/yard.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const vehicles[] = {"veh_ambulance", "veh_fire", "veh_tank1"};
static const char *const models[] = {"veh_ambulance",  "veh_fire",   "veh_tank1", "alien_bot1",
                                     "alien_saucer1a", "obj_house7", "pack_trex", "vengi_robo"};

/* Its blocks are a tenth of a metre, and its length is along x. */
static ash_entity place(ash_world *world, const char *name, ash_vec3 position) {
    char path[1024];
    ash_bytes bytes = {0};
    assert_non_null(getenv("ASHLAR_DATA"));
    assert_in_range(snprintf(path, sizeof path, "%s/vox/%s.vox", getenv("ASHLAR_DATA"), name), 1,
                    sizeof path - 1);
    assert_ok(ash_file_read(path, 0, &bytes, NULL));

    const ash_blueprint_file file = {{bytes.data, .size = bytes.size}, .forward = ASH_FORWARD_Y};
    const ash_entity machine =
        yard_machine(world, ash_blueprint_load(world, &file, NULL), position);
    ash_edit(world, machine, ash_machine)->block_size = 0.1F;
    ash_bytes_release(&bytes);
    return machine;
}

static void real_models_rest_without_sinking_or_jitter_and_then_sleep(void **state) {
    (void)state;

    for (size_t i = 0; i < COUNT_OF(models); i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity body = place(world, models[i], (ash_vec3){0, 0, 0.3F});
        print_message("%s\n", models[i]);
        yard_keep_awake(world, body);
        run_ticks(world, 10 * SECOND);
        const ash_vec3 settled = centre_of(world, body);

        assert_below(yard_top_speed(world, body, 5 * SECOND), 5e-3F);
        assert_below(ash_vec3_distance(centre_of(world, body), settled), 5e-3F);
        assert_between(yard_clearance(world, body), 0.048F, 0.09F);

        ash_edit(world, body, ash_body)->never_sleeps = false;
        run_ticks(world, SECOND);
        assert_true(is_asleep(world, body));
        ash_world_destroy(world);
    }
}

static void real_models_that_ram_at_35_each_do_not_tunnel(void **state) {
    (void)state;

    for (size_t i = 0; i < COUNT_OF(models) * COUNT_OF(vehicles); i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity ram = place(world, vehicles[i % COUNT_OF(vehicles)], (ash_vec3){-6, 0, 0});
        const ash_entity other =
            place(world, models[i / COUNT_OF(vehicles)], (ash_vec3){6, 0.2F, 0});
        print_message("%s, %s\n", vehicles[i % COUNT_OF(vehicles)], models[i / COUNT_OF(vehicles)]);
        yard_throw(world, ram, (ash_vec3){35, 0, 0});
        yard_throw(world, other, (ash_vec3){-35, 0, 0});

        run_ticks(world, 14);
        assert_below(velocity_of(world, ram).x - velocity_of(world, other).x, 35);
        run_ticks(world, 2 * SECOND);

        assert_int_equal(yard_blocks_inside(world, other, ram), 0);
        assert_above(yard_clearance(world, other), 0);
        ash_world_destroy(world);
    }
}

static void real_models_that_spawn_overlapped_part(void **state) {
    (void)state;

    for (size_t i = 0; i < COUNT_OF(models); i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity first = place(world, models[i], (ash_vec3){0});
        const ash_entity second = place(world, models[i], (ash_vec3){0.33F, 0.42F, 0});
        print_message("%s\n", models[i]);
        yard_turn(world, second, (ash_vec3){0, 0, 1}, 0.5F);

        assert_below(yard_top_speed(world, first, 5 * SECOND), 6);

        assert_int_equal(yard_blocks_inside(world, first, second), 0);
        ash_world_destroy(world);
    }
}

static void real_vehicles_climb_a_hill_turn_and_brake_with_no_wheels_mapped(void **state) {
    (void)state;

    for (size_t i = 0; i < COUNT_OF(vehicles); i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity car = place(world, vehicles[i], (ash_vec3){-8, 0, 0});
        print_message("%s\n", vehicles[i]);
        yard_set_land(world, YARD_HILL, 0.3F);

        assert_ok(ash_set(world, car, ash_controls, {.throttle = 0.5F}));
        run_ticks(world, 7 * SECOND);
        assert_between(position_of(world, car).x, 18, 26);
        assert_near(position_of(world, car).y, 0, 0.5F);

        ash_edit(world, car, ash_controls)->steer = -0.5F;
        run_ticks(world, 2 * SECOND);
        assert_near(heading_of(world, car), -1.5F, 0.2F);

        *ash_edit(world, car, ash_controls) = (ash_controls){.brake = 1};
        run_sync_ticks(world, 3 * SECOND);
        assert_true(is_asleep(world, car));
        assert_above(uprightness_of(world, car), 0.99F);
        ash_world_destroy(world);
    }
}

static void real_vehicles_stay_upright_in_their_sharpest_turn(void **state) {
    (void)state;

    for (size_t i = 0; i < 3 * COUNT_OF(vehicles); i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity car = place(world, vehicles[i / 3], (ash_vec3){0});
        ash_edit(world, car, ash_machine)->block_size = 0.05F * (float)(1U << i % 3);
        assert_ok(ash_set(world, car, ash_controls, {.throttle = 1}));

        for (uint32_t tick = 0; tick < 8 * SECOND; tick++) {
            ash_edit(world, car, ash_controls)->steer = tick < 3 * SECOND ? 0 : 1;
            run_ticks(world, 1);
            assert_above(uprightness_of(world, car), 0.95F);
        }
        ash_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_models_rest_without_sinking_or_jitter_and_then_sleep),
        cmocka_unit_test(real_models_that_ram_at_35_each_do_not_tunnel),
        cmocka_unit_test(real_models_that_spawn_overlapped_part),
        cmocka_unit_test(real_vehicles_climb_a_hill_turn_and_brake_with_no_wheels_mapped),
        cmocka_unit_test(real_vehicles_stay_upright_in_their_sharpest_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

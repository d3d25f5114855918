/* test_wheels.c: springs, driving, braking and steering, with wheels, without, and losing them. */
#include "test/sim/physics/yard.h"

/* A hull of 20 x 12 x 4 and a turret, on a track of wheel blocks along each side. */
static rig_model tank_model(void) {
    rig_model tank = {0};

    rig_fill(&tank, 0, 0, 2, 20, 12, 4, ARMOUR);
    rig_fill(&tank, 6, 3, 6, 8, 6, 3, ARMOUR);
    rig_fill(&tank, 1, 0, 0, 18, 2, 2, WHEEL);
    rig_fill(&tank, 1, 10, 0, 18, 2, 2, WHEEL);
    return tank;
}

static ash_entity park(ash_world *world, const rig_model *model, ash_vec3 position) {
    const ash_entity machine = yard_machine(world, rig_load(world, model), position);

    assert_ok(ash_add(world, machine, ash_controls));
    run_ticks(world, 3 * SECOND);
    return machine;
}

static void drive(ash_world *world, ash_entity machine, ash_controls controls, uint32_t ticks) {
    *ash_edit(world, machine, ash_controls) = controls;
    run_ticks(world, ticks);
}

static void springs_hold_a_machine_clear_until_it_sleeps(void **state) {
    ash_world *world = *state;
    const rig_model model = tank_model();
    const ash_entity tank = park(world, &model, (ash_vec3){0, 0, 1});
    assert_true(is_asleep(world, tank));
    assert_near(position_of(world, tank).z, 5.0F / 40, 0.01F);

    assert_ok(ash_set(world, tank, ash_handling, {.clearance = 0.3F}));
    run_ticks(world, 3 * SECOND);

    assert_near(position_of(world, tank).z, 0.3F, 0.01F);
}

static void each_wheel_has_a_ray_that_reaches_the_ground(void **state) {
    ash_world *world = *state;
    const rig_model model = tank_model();
    const ash_entity tank = park(world, &model, (ash_vec3){0, 0, 1});
    const ash_entity crate = yard_crate(world, (ash_vec3){1, 1, 1}, (ash_vec3){9, 0, 1});
    ash_ray rays[ASH_MAX_WHEEL_RAYS];

    assert_int_equal(ash_body_wheels(world, crate, rays), 0);
    assert_int_equal(ash_body_wheels(world, tank, rays), 8);
    for (uint32_t i = 0; i < 8; i++) {
        assert_near(rays[i].from.z, position_of(world, tank).z, 0.01F);
        assert_above(fabsf(rays[i].from.y), 5 * YARD_BLOCK);
        assert_below(rays[i].to.z, 0);
    }
}

static void a_buried_machine_rises_gently_onto_its_springs(void **state) {
    static const float depths[] = {0.2F, 0.5F, 2, 10};
    ash_world *world = *state;
    const rig_model model = tank_model();

    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        const ash_vec3 start = {10 * (float)i, 0, -depths[i]};
        const ash_entity tank = yard_machine(world, rig_load(world, &model), start);

        assert_below(yard_top_speed(world, tank, 7 * SECOND), 3.1F);
        assert_near(position_of(world, tank).z, 5.0F / 40, 0.01F);
    }
}

static void a_tank_climbs_a_hill_turns_and_brakes(void **state) {
    ash_world *world = *state;
    const rig_model model = tank_model();
    yard_set_land(world, YARD_HILL, 0.45F);
    const ash_entity tank = park(world, &model, (ash_vec3){-6, 0, 0});

    drive(world, tank, (ash_controls){.throttle = 0.4F}, 3 * SECOND + SECOND / 2);
    assert_near(speed_of(world, tank), 4, 0.2F);

    drive(world, tank, (ash_controls){.brake = 1}, 3 * SECOND);
    assert_between(position_of(world, tank).x, 4, 9);
    assert_true(is_asleep(world, tank));

    drive(world, tank, (ash_controls){.throttle = 0.4F}, 4 * SECOND);
    assert_near(position_of(world, tank).z, 12 * 0.45F + 0.125F, 0.05F);
    assert_near(position_of(world, tank).y, 0, 0.2F);

    drive(world, tank, (ash_controls){.throttle = 0.4F, .steer = 0.5F}, 2 * SECOND);
    assert_near(heading_of(world, tank), 1.5F, 0.15F);
    assert_above(velocity_of(world, tank).y, 3.7F);

    const ash_vec3 before = position_of(world, tank);
    drive(world, tank, (ash_controls){.brake = 1}, 2 * SECOND);
    assert_near(ash_vec3_distance(position_of(world, tank), before), 4 * 4 / (2 * 7.5F), 0.25F);
    assert_below(speed_of(world, tank), 0.02F);
    assert_above(uprightness_of(world, tank), 0.999F);
}

static void a_machine_reverses_pivots_and_keeps_to_its_drive(void **state) {
    ash_world *world = *state;
    const rig_model model = rig_car();
    const ash_entity car = park(world, &model, (ash_vec3){0});
    assert_ok(ash_set(world, car, ash_drive, {20}));

    drive(world, car, (ash_controls){.steer = -1}, SECOND);
    assert_near(heading_of(world, car), -1.35F, 0.15F);
    assert_below(ash_vec3_length(position_of(world, car)), 0.2F);

    drive(world, car, (ash_controls){.throttle = -7}, 6 * SECOND);
    assert_near(velocity_of(world, car).y, 20, 0.7F);

    drive(world, car, (ash_controls){.throttle = -1, .steer = 1}, 6 * SECOND);
    assert_near(speed_of(world, car), 20, 1);
    assert_above(uprightness_of(world, car), 0.95F);
}

static void a_model_with_no_wheels_still_drives(void **state) {
    ash_world *world = *state;
    rig_model brick = {0};
    rig_fill(&brick, 0, 0, 0, 16, 8, 6, ARMOUR);
    const ash_entity machine = park(world, &brick, (ash_vec3){0});

    drive(world, machine, (ash_controls){.throttle = 1}, SECOND);
    assert_near(velocity_of(world, machine).x, 5, 0.4F);

    drive(world, machine, (ash_controls){.throttle = 1}, 2 * SECOND);
    assert_near(velocity_of(world, machine).x, 10, 0.1F);
}

static void a_blueprint_says_which_way_is_forward(void **state) {
    ash_world *world = *state;
    static const int noses[4][2] = {{8, 2}, {4, 4}, {0, 2}, {4, 0}};

    for (uint32_t way = 0; way < 4; way++) {
        rig_model model = {0};
        rig_fill(&model, 0, 0, 0, 9, 5, 1, ARMOUR);
        model.colours[noses[way][0]][noses[way][1]][1] = GUN;

        ash_bytes bytes = rig_vox(&model);
        const ash_blueprint_file file = {{bytes.data, .size = bytes.size},
                                         .forward = (ash_forward)way};
        const ash_blueprint *blueprint =
            ash_blueprint_get(world, ash_blueprint_load(world, &file, NULL));
        const ash_block_cell nose = blueprint->cells[blueprint->parts[0].count - 1];

        assert_int_equal(blueprint->size[0], way % 2 ? 5 : 9);
        assert_int_equal(nose.x, blueprint->size[0] - 1);
        assert_int_equal(nose.y, blueprint->size[1] / 2);
        ash_bytes_release(&bytes);
    }
}

static void a_machine_limps_and_then_tips_as_its_wheels_are_shot_off(void **state) {
    ash_world *world = *state;
    const rig_model model = rig_car();
    const ash_entity car = park(world, &model, (ash_vec3){0});

    yard_snipe(world, car, 0, 0, 0);
    drive(world, car, (ash_controls){.throttle = 1}, 5 * SECOND);
    assert_between(speed_of(world, car), 1, 7.6F);

    yard_snipe(world, car, 8, 0, 0);
    drive(world, car, (ash_controls){.brake = 1}, 4 * SECOND);
    assert_between(uprightness_of(world, car), 0.9F, 0.98F);

    yard_snipe(world, car, 0, 4, 0);
    yard_snipe(world, car, 8, 4, 0);
    drive(world, car, (ash_controls){.throttle = 1}, 3 * SECOND);
    assert_true(is_asleep(world, car));
    assert_near(position_of(world, car).z, -YARD_BLOCK, 5e-3F);
}

static void a_machine_on_its_back_goes_nowhere(void **state) {
    ash_world *world = *state;
    const rig_model model = tank_model();
    const ash_entity tank = park(world, &model, (ash_vec3){0});
    ash_edit(world, tank, ash_transform)->position.z = 2.3F;
    yard_turn(world, tank, (ash_vec3){1, 0, 0}, ASH_PI);

    drive(world, tank, (ash_controls){.throttle = 1, .steer = 1}, 2 * SECOND);

    assert_near(position_of(world, tank).x, 0, 0.01F);
}

static void a_machine_drives_on_blocks_and_pushes_what_is_in_its_way(void **state) {
    ash_world *world = *state;
    const rig_model model = tank_model();
    const ash_entity deck = yard_machine(world, yard_cuboid(world, 24, 8, 1), (ash_vec3){8, 0, 3});
    ash_edit(world, deck, ash_machine)->block_size = 1;
    ash_edit(world, deck, ash_body)->type = ASH_STATIC;
    const ash_entity tank = park(world, &model, (ash_vec3){0, 0, 4});
    const ash_entity crate =
        yard_crate(world, (ash_vec3){0.8F, 0.8F, 0.6F}, (ash_vec3){5, 0, 4.6F});
    assert_near(position_of(world, tank).z, 4.125F, 0.01F);

    drive(world, tank, (ash_controls){.throttle = 0.3F}, 4 * SECOND);

    assert_between(position_of(world, tank).x, 9, 12);
    assert_near(position_of(world, crate).x - position_of(world, tank).x, 3.3F, 0.1F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        physics_test(springs_hold_a_machine_clear_until_it_sleeps),
        physics_test(each_wheel_has_a_ray_that_reaches_the_ground),
        physics_test(a_buried_machine_rises_gently_onto_its_springs),
        physics_test(a_tank_climbs_a_hill_turns_and_brakes),
        physics_test(a_machine_reverses_pivots_and_keeps_to_its_drive),
        physics_test(a_model_with_no_wheels_still_drives),
        physics_test(a_blueprint_says_which_way_is_forward),
        physics_test(a_machine_limps_and_then_tips_as_its_wheels_are_shot_off),
        physics_test(a_machine_on_its_back_goes_nowhere),
        physics_test(a_machine_drives_on_blocks_and_pushes_what_is_in_its_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

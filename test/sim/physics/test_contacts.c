/* test_contacts.c: resting, sliding and colliding, and what a game can read of them. */
#include "sim/ai/terrain.h"
#include "test/sim/base/faults.h"
#include "test/sim/physics/yard.h"

static const ash_vec3 half_metre = {0.5F, 0.5F, 0.5F};
static const ash_vec3 x_axis = {1, 0, 0};
static const ash_vec3 y_axis = {0, 1, 0};
static const ash_vec3 z_axis = {0, 0, 1};

static ash_entity fixed(ash_world *world, ash_entity body) {
    ash_edit(world, body, ash_body)->type = ASH_STATIC;
    return body;
}

/* A cube of one metre that stands on the point: of blocks, or a solid. */
static ash_entity cube_on(ash_world *world, ash_vec3 floor, bool of_blocks) {
    return of_blocks ? yard_machine(world, yard_cuboid(world, 4, 4, 4), floor)
                     : yard_crate(world, half_metre, (ash_vec3){floor.x, floor.y, floor.z + 0.5F});
}

/* ---- Rest ---- */

static void a_body_rests_without_sinking_or_jitter(void **state) {
    ash_world *world = *state;
    ash_rng rng = {3};
    rig_model lumpy = rig_random(&rng, 10, 70);
    rig_fill(&lumpy, 0, 0, 0, 10, 10, 1, ARMOUR);
    const ash_entity body = yard_machine(world, rig_load(world, &lumpy), (ash_vec3){0, 0, 0.2F});
    yard_keep_awake(world, body);
    run_ticks(world, SECOND);
    const ash_vec3 settled = position_of(world, body);

    assert_below(yard_top_speed(world, body, 10 * SECOND), 2e-3F);

    assert_near(position_of(world, body).z, 0, 1e-3F);
    assert_below(ash_vec3_distance(position_of(world, body), settled), 1e-3F);
}

static void a_stack_of_ten_stands(void **state) {
    (void)state;

    for (uint32_t mix = 0; mix < 3; mix++) {
        ash_world *world = yard_world(NULL);
        ash_rng rng = {mix};
        ash_entity top = {0};

        for (uint32_t i = 0; i < 10; i++) {
            const ash_vec3 floor = {ash_rng_float(&rng, -0.05F, 0.05F), 0, 1.01F * (float)i};

            top = cube_on(world, floor, mix == 2 ? i % 2 : mix);
            yard_turn(world, top, z_axis, ash_rng_float(&rng, -0.3F, 0.3F));
        }
        yard_keep_awake(world, top);
        run_ticks(world, 10 * SECOND);

        assert_below(yard_top_speed(world, top, 2 * SECOND), 0.02F);
        assert_below(ash_vec3_distance(centre_of(world, top), (ash_vec3){0, 0, 9.5F}), 0.1F);

        ash_edit(world, top, ash_body)->never_sleeps = false;
        run_ticks(world, SECOND);
        assert_true(is_asleep(world, top));
        ash_world_destroy(world);
    }
}

static void a_light_body_bears_a_thousand_times_its_mass(void **state) {
    (void)state;

    for (uint32_t of_blocks = 0; of_blocks < 2; of_blocks++) {
        ash_world *world = yard_world(NULL);
        const ash_entity light = cube_on(world, (ash_vec3){0}, of_blocks);
        const ash_entity heavy = cube_on(world, (ash_vec3){0.1F, 0, 1.1F}, of_blocks);
        assert_ok(ash_set(world, heavy, ash_mass, {64000}));
        yard_keep_awake(world, heavy);

        assert_below(yard_top_speed(world, light, 5 * SECOND), 3);

        assert_near(centre_of(world, heavy).z, 1.5F, 0.02F);
        assert_below(yard_top_speed(world, heavy, SECOND), 0.02F);
        ash_world_destroy(world);
    }
}

static void crossed_bars_rest_on_each_other_whatever_their_blocks(void **state) {
    static const float sizes[][2] = {{0.25F, 0.25F}, {1, 0.1F}, {0.1F, 1}, {0.3F, 0.07F}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ash_world *world = yard_world(NULL);
        const ash_asset bar = yard_cuboid(world, 24, 2, 2);
        const ash_entity below = fixed(world, yard_machine(world, bar, (ash_vec3){0, 0, 3}));
        const ash_entity above = yard_machine(world, bar, (ash_vec3){0, 0, 3.2F + 2 * sizes[i][0]});
        ash_edit(world, below, ash_machine)->block_size = sizes[i][0];
        ash_edit(world, above, ash_machine)->block_size = sizes[i][1];
        yard_turn(world, above, z_axis, 1.3F);

        run_ticks(world, 2 * SECOND);

        assert_near(position_of(world, above).z, 3 + 2 * sizes[i][0], 5e-3F);
        ash_world_destroy(world);
    }
}

static void a_spike_does_not_pierce_a_flat_hull(void **state) {
    (void)state;

    for (uint32_t of_ground = 0; of_ground < 2; of_ground++) {
        ash_world *world = yard_world(NULL);
        const ash_entity hull =
            yard_machine(world, yard_cuboid(world, 24, 24, 2), (ash_vec3){0.02F, 0.03F, 3});
        if (of_ground) {
            yard_set_land(world, YARD_SPIKE, 2);
        } else {
            fixed(world, yard_machine(world, yard_cuboid(world, 1, 1, 8), (ash_vec3){0}));
        }

        for (uint32_t tick = 0; tick < 5 * SECOND; tick++) {
            run_ticks(world, 1);
            const ash_transform *pose = ash_get(world, hull, ash_transform);
            assert_below(ash_transform_to_local(pose, (ash_vec3){0, 0, 2}).z, 0.06F);
        }
        ash_world_destroy(world);
    }
}

/* ---- Friction and bounce ---- */

static void a_body_slides_over_seams_without_losing_speed(void **state) {
    (void)state;

    for (uint32_t kinds = 0; kinds < 4; kinds++) {
        ash_world *world = yard_world(NULL);
        for (uint32_t i = 0; i < 30; i++) {
            fixed(world, cube_on(world, (ash_vec3){(float)(i % 15), i < 15 ? 0 : 1, 0}, kinds % 2));
        }
        const ash_entity puck = cube_on(world, (ash_vec3){0.3F, 0.4F, 1}, kinds / 2);
        assert_ok(ash_set(world, puck, ash_material, {.friction = 0}));
        yard_turn(world, puck, z_axis, kinds % 3 ? 0 : 0.4F);
        yard_throw(world, puck, (ash_vec3){4, 0, 0});

        run_ticks(world, 3 * SECOND);

        assert_near(velocity_of(world, puck).x, 4, 0.04F);
        assert_near(centre_of(world, puck).z, 1.5F, 5e-3F);
        ash_world_destroy(world);
    }
}

/* Returns how far a flat body slides in two seconds, down the ground or a ramp of blocks. */
static float slide_down(float slope, bool of_ground) {
    ash_world *world = yard_world(NULL);
    const ash_vec3 start = {0, 0, of_ground ? 0 : 9 + sqrtf(1 + slope * slope)};
    const ash_entity sled = yard_machine(world, yard_cuboid(world, 4, 4, 2), start);
    yard_turn(world, sled, y_axis, -ash_atan2(slope, 1));
    yard_keep_awake(world, sled);

    if (of_ground) {
        yard_set_land(world, YARD_SLOPE, slope);
    } else {
        const ash_entity ramp =
            yard_machine(world, yard_cuboid(world, 12, 3, 1), (ash_vec3){0, 0, 9});
        ash_edit(world, fixed(world, ramp), ash_machine)->block_size = 1;
        yard_turn(world, ramp, y_axis, -ash_atan2(slope, 1));
    }

    run_ticks(world, 2 * SECOND);
    const float distance = ash_vec3_distance(position_of(world, sled), start);
    ash_world_destroy(world);
    return distance;
}

static void an_incline_holds_below_the_friction_angle_and_slides_above(void **state) {
    const float acceleration = YARD_GRAVITY * (0.55F - 0.5F) / sqrtf(1 + 0.55F * 0.55F);
    (void)state;

    for (uint32_t of_ground = 0; of_ground < 2; of_ground++) {
        assert_below(slide_down(0.47F, of_ground), 0.01F);
        assert_near(slide_down(0.55F, of_ground), 2 * acceleration, 0.08F);
    }
}

static void a_body_bounces_by_its_material(void **state) {
    ash_world *world = *state;
    const ash_entity dead = cube_on(world, (ash_vec3){0, 0, 4}, true);
    const ash_entity lively = cube_on(world, (ash_vec3){5, 0, 4}, true);
    assert_ok(ash_set(world, lively, ash_material, {0.5F, 0.5F}));
    float highest = 0;
    run_ticks(world, SECOND);

    for (uint32_t tick = 0; tick < SECOND; tick++) {
        run_ticks(world, 1);
        highest = fmaxf(highest, position_of(world, lively).z);
        assert_below(position_of(world, dead).z, 5e-3F);
    }

    assert_near(highest, 1, 0.1F);
    run_ticks(world, 3 * SECOND);
    assert_true(is_asleep(world, lively));
}

/* ---- Collisions ---- */

static void a_collision_keeps_momentum_and_makes_no_energy(void **state) {
    ash_world *world = *state;
    const rig_model car = rig_car();
    const ash_entity both[2] = {yard_machine(world, rig_load(world, &car), (ash_vec3){-2, 0.6F, 3}),
                                cube_on(world, (ash_vec3){2, 0, 3.3F}, true)};
    ash_vec3 linear[2] = {{0}};
    ash_vec3 angular[2] = {{0}};
    float energy[2] = {0};
    assert_ok(ash_set(world, ASH_WORLD, ash_gravity, {{0, 0, 0}}));
    yard_turn(world, both[1], half_metre, 0.7F);
    yard_throw(world, both[0], (ash_vec3){6, 0, 0});
    yard_throw(world, both[1], (ash_vec3){-3, 0, 0});

    for (uint32_t i = 0; i < 4; i++) {
        const ash_entity body = both[i % 2];
        const float mass = mass_of(world, body).mass;

        run_ticks(world, i == 2 ? SECOND / 2 : 0);
        linear[i / 2] = ash_vec3_add(linear[i / 2], ash_vec3_scale(velocity_of(world, body), mass));
        angular[i / 2] = ash_vec3_add(angular[i / 2], angular_momentum_of(world, body));
        energy[i / 2] += energy_of(world, body);
    }

    assert_above(velocity_of(world, both[1]).x, 0);
    assert_below(ash_vec3_distance(linear[0], linear[1]), 1e-4F * ash_vec3_length(linear[0]));
    assert_below(ash_vec3_distance(angular[0], angular[1]), 0.01F * ash_vec3_length(angular[0]));
    assert_below(energy[1], energy[0]);
}

static void thin_machines_that_ram_at_35_each_neither_tunnel_nor_stick(void **state) {
    static const int shapes[][3] = {{1, 16, 16}, {1, 1, 16}, {1, 16, 1}, {12, 2, 2}, {8, 8, 8}};
    static const uint32_t pairs[][2] = {{0, 0}, {1, 2}, {3, 0}, {4, 4}, {0, 4}};
    ash_rng rng = {35};
    (void)state;

    for (uint32_t round = 0; round < 100; round++) {
        ash_world *world = yard_world(NULL);
        ash_entity both[2];

        for (uint32_t side = 0; side < 2; side++) {
            const int *size = shapes[pairs[round % 5][side]];
            const float sign = side ? 1 : -1;
            const ash_vec3 position = {sign * ash_rng_float(&rng, 3, 4),
                                       ash_rng_float(&rng, -0.1F, 0.1F),
                                       20 - (float)size[2] * YARD_BLOCK / 2};

            both[side] =
                yard_machine(world, yard_cuboid(world, size[0], size[1], size[2]), position);
            yard_turn(world, both[side], (ash_vec3){1, ash_rng_float(&rng, -1, 1), 0.5F},
                      ash_rng_float(&rng, -0.1F, 0.1F));
            yard_throw(world, both[side], (ash_vec3){-35 * sign, 0, 0});
        }

        run_ticks(world, 10);
        assert_below(velocity_of(world, both[0]).x - velocity_of(world, both[1]).x, 20);
        run_ticks(world, 20);
        assert_int_equal(yard_blocks_inside(world, both[0], both[1]), 0);
        ash_world_destroy(world);
    }
}

static void a_wall_stops_a_fast_body_and_bears_one_on_top(void **state) {
    ash_world *world = *state;
    const ash_entity ram = cube_on(world, (ash_vec3){0, 0.3F, 0}, true);
    const ash_entity perched = cube_on(world, (ash_vec3){10, 5.2F, 4}, false);
    yard_set_land(world, YARD_WALL, 3);
    yard_throw(world, ram, (ash_vec3){70, 0, 0});

    run_ticks(world, 2 * SECOND);

    assert_between(position_of(world, ram).x, 5, 9.01F);
    assert_near(position_of(world, perched).z, 3.5F, 5e-3F);
}

static void bodies_that_spawn_overlapped_part_gently(void **state) {
    const rig_model car = rig_car();
    ash_rng rng = {8};
    (void)state;

    for (uint32_t round = 0; round < 30; round++) {
        ash_world *world = yard_world(NULL);
        const ash_asset shape = round % 2 ? rig_load(world, &car) : yard_cuboid(world, 10, 6, 5);
        const ash_vec3 offset = {ash_rng_float(&rng, -1, 1), ash_rng_float(&rng, -0.5F, 0.5F), 0};
        const ash_entity first = yard_machine(world, shape, round < 2 ? (ash_vec3){0} : offset);
        const ash_entity second = round % 3 == 2 ? cube_on(world, (ash_vec3){0}, false)
                                                 : yard_machine(world, shape, (ash_vec3){0});
        yard_turn(world, first, z_axis, round < 4 ? 0 : ash_rng_float(&rng, 0, 6));
        assert_above(yard_blocks_inside(world, first, second), 1);

        assert_below(yard_top_speed(world, first, 4 * SECOND), 6);

        assert_int_equal(yard_blocks_inside(world, first, second), 0);
        ash_world_destroy(world);
    }
}

static void a_body_that_spawns_in_the_ground_or_a_wall_comes_out(void **state) {
    ash_world *world = *state;
    const ash_entity buried = cube_on(world, (ash_vec3){0, 0, -3}, true);
    const ash_entity walled = cube_on(world, (ash_vec3){9.8F, 0, 0}, true);
    yard_set_land(world, YARD_WALL, 3);

    assert_below(yard_top_speed(world, buried, 3 * SECOND), 3.1F);

    assert_near(position_of(world, buried).z, 0, 2e-3F);
    assert_between(position_of(world, walled).x, 8, 9.01F);
}

static void the_edge_of_the_map_stops_a_crate_and_leaves_scenery_alone(void **state) {
    ash_world *world = *state;
    heard_faults heard = {0};
    hear_faults(world, &heard);
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){.width = 20, .height = 20}, NULL));
    const ash_vec3 half = {0.5F, 0.5F, 0.5F};
    const ash_entity crate = yard_crate(world, half, (ash_vec3){15, 10, 0.5F});
    const ash_entity rock = yard_crate(world, half, (ash_vec3){30, 10, 0.5F});
    ash_edit(world, rock, ash_body)->type = ASH_STATIC;
    yard_throw(world, crate, (ash_vec3){200, 0, 0});

    run_ticks(world, 3 * SECOND);

    assert_between(position_of(world, crate).x, 18, 19.51F);
    assert_true(is_asleep(world, crate) && position_of(world, rock).x == 30);
    assert_int_equal(heard.count, 0);
}

static void a_body_that_is_put_off_the_map_is_moved_onto_it_with_a_fault(void **state) {
    ash_world *world = *state;
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){.width = 20, .height = 20}, NULL));
    const ash_entity cube = yard_machine(world, yard_cuboid(world, 4, 4, 4), (ash_vec3){-22, 5, 0});

    assert_same(assert_tick_faults(world, "off the map").entity, cube);
    assert_near(position_of(world, cube).x, 0.5F, 0.01F);
}

/* ---- What a game reads ---- */

static const ash_contact *first_contact(ash_world *world, ash_entity body) {
    uint32_t count = 0;
    const ash_contact *contacts = NULL;

    for (uint32_t tick = 0; count == 0 && tick < 2 * SECOND; tick++) {
        run_ticks(world, 1);
        contacts = ash_buffer_get(world, body, ash_contact, &count);
    }
    assert_int_equal(count, 1);
    return contacts;
}

static void a_contact_says_who_which_blocks_where_and_how_hard(void **state) {
    ash_world *world = *state;
    const ash_entity lance =
        yard_machine(world, yard_cuboid(world, 8, 1, 1), (ash_vec3){-2, 0, 5.5F});
    const ash_entity shield = yard_machine(world, yard_cuboid(world, 1, 5, 5), (ash_vec3){0, 0, 5});
    assert_ok(ash_set(world, ASH_WORLD, ash_gravity, {{0, 0, 0}}));
    yard_throw(world, lance, (ash_vec3){4, 0, 0});

    const ash_contact hit = *first_contact(world, lance);

    assert_same(hit.other, shield);
    assert_int_equal(hit.block, rig_block_at(rig_blueprint_of(world, lance), 7, 0, 0));
    assert_int_equal(hit.other_block, rig_block_at(rig_blueprint_of(world, shield), 0, 2, 2));
    assert_below(ash_vec3_distance(hit.point, (ash_vec3){-0.125F, 0, 5.625F}), 0.08F);
    assert_near(ash_vec3_dot(hit.normal, x_axis), -1, 1e-3F);
    assert_near(hit.speed, 4, 0.01F);
    assert_near(hit.impulse, 25 * velocity_of(world, shield).x, 0.1F * hit.impulse);

    uint32_t count;
    const ash_contact *other = ash_buffer_get(world, shield, ash_contact, &count);
    assert_int_equal(count, 1);
    assert_same(other->other, lance);
    assert_true(other->block == hit.other_block && other->normal.x == -hit.normal.x);
}

static void the_ground_bears_a_resting_bodys_weight(void **state) {
    ash_world *world = *state;
    const ash_entity crate = cube_on(world, (ash_vec3){0}, false);
    run_ticks(world, SECOND);

    const ash_contact *contact = first_contact(world, crate);

    assert_true(!contact->other.bits && !contact->wall && contact->block == ASH_NO_BLOCK);
    assert_near(contact->impulse, 64 * YARD_GRAVITY / SECOND, 0.1F);
}

/* Returns the blocks that a cube loses when it hits another. */
static uint32_t crash(float speed, const ash_impact_rule *rule, uint32_t team) {
    ash_world *world = yard_world(NULL);
    const ash_asset cube = yard_cuboid(world, 12, 12, 12);
    const ash_entity ram = yard_machine(world, cube, (ash_vec3){-1.6F, 0, 0});
    const ash_entity post = fixed(world, yard_machine(world, cube, (ash_vec3){1.6F, 0, 0}));
    assert_ok(ash_set(world, ram, ash_team, {1}));
    assert_ok(ash_set(world, post, ash_team, {team}));
    assert_ok(rule ? ash_set_id(world, ASH_WORLD, ASH_ID(ash_impact_rule), rule) : ASH_OK);
    yard_throw(world, ram, (ash_vec3){speed, 0, 0});

    run_ticks(world, SECOND);

    const uint32_t lost = 12 * 12 * 12 - rig_alive(world, ram, NULL);
    assert_int_equal(lost > 0, rig_alive(world, post, NULL) < 12 * 12 * 12);
    ash_world_destroy(world);
    return lost;
}

static void the_impact_rule_turns_only_hard_contacts_of_enemies_into_damage(void **state) {
    const ash_impact_rule *plain = ASH_ID(ash_impact_rule)->initial;
    (void)state;

    assert_between(crash(12, plain, 2), 10, 300);
    assert_int_equal(crash(3, plain, 2), 0);
    assert_int_equal(crash(12, plain, 1), 0);
    assert_int_equal(crash(12, NULL, 2), 0);
    assert_int_equal(crash(12, &(ash_impact_rule){0}, 2), crash(12, plain, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        physics_test(a_body_rests_without_sinking_or_jitter),
        cmocka_unit_test(a_stack_of_ten_stands),
        cmocka_unit_test(a_light_body_bears_a_thousand_times_its_mass),
        cmocka_unit_test(crossed_bars_rest_on_each_other_whatever_their_blocks),
        cmocka_unit_test(a_spike_does_not_pierce_a_flat_hull),
        cmocka_unit_test(a_body_slides_over_seams_without_losing_speed),
        cmocka_unit_test(an_incline_holds_below_the_friction_angle_and_slides_above),
        physics_test(a_body_bounces_by_its_material),
        physics_test(a_collision_keeps_momentum_and_makes_no_energy),
        cmocka_unit_test(thin_machines_that_ram_at_35_each_neither_tunnel_nor_stick),
        physics_test(a_wall_stops_a_fast_body_and_bears_one_on_top),
        cmocka_unit_test(bodies_that_spawn_overlapped_part_gently),
        physics_test(a_body_that_spawns_in_the_ground_or_a_wall_comes_out),
        physics_test(a_contact_says_who_which_blocks_where_and_how_hard),
        physics_test(the_ground_bears_a_resting_bodys_weight),
        cmocka_unit_test(the_impact_rule_turns_only_hard_contacts_of_enemies_into_damage),
        physics_test(the_edge_of_the_map_stops_a_crate_and_leaves_scenery_alone),
        physics_test(a_body_that_is_put_off_the_map_is_moved_onto_it_with_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_bodies.c: mass, forces, sleep, the three types of body, and what is refused. */
#include "sim/base/attachments.h"
#include "test/sim/base/faults.h"
#include "test/sim/physics/yard.h"

#include <string.h>

static const ash_vec3 half_metre = {0.5F, 0.5F, 0.5F};

static void weightless(ash_world *world) {
    assert_ok(ash_set(world, ASH_WORLD, ash_gravity, {{0, 0, 0}}));
}

/* ---- Mass ---- */

enum { GUN_MASS = 7 };

static void assert_mass_is_a_recount(ash_world *world, ash_entity machine) {
    const ash_blueprint *blueprint = rig_blueprint_of(world, machine);
    const float block = 64 * YARD_BLOCK * YARD_BLOCK * YARD_BLOCK;
    const ash_mass_properties found = mass_of(world, machine);
    const ash_vec3 centre = centre_of(world, machine);
    bool alive[RIG_MOST_BLOCKS];
    double mass = 0;
    double first[3] = {0};
    double second[3][3] = {{0}};

    rig_alive(world, machine, alive);
    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        const bool is_gun = strcmp(blueprint->parts[cell.part].kind, "gun") == 0;
        const double weight = alive[i] ? block * (is_gun ? GUN_MASS : 1) : 0;
        const ash_vec3 arm =
            ash_vec3_sub(yard_cell(world, machine, cell.x, cell.y, cell.z), centre);
        const double at[3] = {arm.x, arm.y, arm.z};

        mass += weight;
        for (uint32_t k = 0; k < 3; k++) {
            first[k] += weight * at[k];
            second[k][k] += weight * (ash_vec3_dot(arm, arm) + YARD_BLOCK * YARD_BLOCK / 6);
            for (uint32_t j = 0; j < 3; j++) {
                second[k][j] -= weight * at[k] * at[j];
            }
        }
    }

    assert_near(found.mass, mass, 1e-3);
    for (uint32_t k = 0; k < 3; k++) {
        assert_near(first[k], 0, 1e-5 * mass);
        assert_near(found.inertia[k].x, second[k][0], 1e-4 * mass);
        assert_near(found.inertia[k].y, second[k][1], 1e-4 * mass);
        assert_near(found.inertia[k].z, second[k][2], 1e-4 * mass);
    }
}

static void mass_equals_a_recount_through_losses_and_repairs(void **state) {
    ash_world *world = *state;
    ash_rng rng = {1};
    const rig_model model = rig_random(&rng, 13, 80);
    weightless(world);
    assert_ok(ash_block_kind_add(world, &(ash_block_kind_desc){"gun", .mass = GUN_MASS}, NULL));
    const ash_entity machine = yard_machine(world, rig_load(world, &model), (ash_vec3){0, 0, 1});
    const float whole = mass_of(world, machine).mass;

    for (uint32_t round = 0; round < 30; round++) {
        const ash_vec3 centre = yard_cell(world, machine, (int)ash_rng_below(&rng, 13),
                                          (int)ash_rng_below(&rng, 13), 0);

        assert_ok(ash_blast_raise(world, &(ash_blast){centre, 0.4F, .damage = 100}));
        run_ticks(world, 1);
        assert_mass_is_a_recount(world, machine);
        assert_ok(ash_machine_repair(world, machine, ash_rng_below(&rng, 6), NULL));
        assert_mass_is_a_recount(world, machine);
    }

    assert_below(mass_of(world, machine).mass, 0.95F * whole);
    assert_ok(ash_machine_repair(world, machine, UINT32_MAX, NULL));
    assert_true(mass_of(world, machine).mass == whole);
}

static void a_solid_weighs_by_its_volume_or_as_it_is_told(void **state) {
    ash_world *world = *state;
    const ash_entity crate = yard_crate(world, (ash_vec3){0.5F, 1, 1.5F}, (ash_vec3){0, 0, 5});
    assert_near(mass_of(world, crate).mass, 64 * 6, 1e-3);

    assert_ok(ash_set(world, crate, ash_mass, {12}));

    assert_near(mass_of(world, crate).inertia[0].x, 2 * 2 + 3 * 3, 1e-4);
    assert_near(mass_of(world, crate).inertia[2].z, 1 * 1 + 2 * 2, 1e-4);
}

static void the_blocks_that_are_left_keep_their_velocity(void **state) {
    ash_world *world = *state;
    const ash_entity bar = yard_machine(world, yard_cuboid(world, 9, 3, 3), (ash_vec3){0, 0, 5});
    weightless(world);
    ash_edit(world, bar, ash_velocity)->angular.z = 2;
    run_ticks(world, 1);

    const ash_blast blast = {yard_cell(world, bar, 8, 1, 1), 0.4F, .damage = 100};
    assert_ok(ash_blast_raise(world, &blast));
    run_ticks(world, 2);

    assert_below(mass_of(world, bar).centre.x, -0.1F);
    assert_near(speed_of(world, bar),
                2 * ash_vec3_length(
                        (ash_vec3){mass_of(world, bar).centre.x, mass_of(world, bar).centre.y, 0}),
                1e-3F);
}

/* ---- Forces ---- */

static void a_body_falls_alike_at_any_tick_rate(void **state) {
    static const uint32_t rates[] = {10, 30, 60, 144, 500};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        ash_world *world = yard_world(&(ash_world_desc){.tick_rate = rates[i]});
        const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){0, 0, 10});

        run_ticks(world, rates[i]);
        assert_near(velocity_of(world, crate).z, -YARD_GRAVITY, 1e-3F);
        assert_near(position_of(world, crate).z, 10 - YARD_GRAVITY / 2, 0.03F);

        run_ticks(world, 2 * rates[i]);
        assert_near(position_of(world, crate).z, 0.5F, 2e-3F);
        assert_true(is_asleep(world, crate));
        ash_world_destroy(world);
    }
}

static void forces_and_impulses_obey_newton(void **state) {
    ash_world *world = *state;
    const ash_entity pulled = yard_crate(world, half_metre, (ash_vec3){0, 0, 5});
    const ash_entity struck = yard_crate(world, half_metre, (ash_vec3){0, 9, 5});
    weightless(world);

    assert_ok(ash_set(world, pulled, ash_force, {{128, 0, 0}, {0, 0, 32}}));
    assert_ok(ash_body_push(world, struck, (ash_vec3){64, 0, 0}, (ash_vec3){0, 9.5F, 5}, NULL));
    run_ticks(world, SECOND);

    assert_near(velocity_of(world, pulled).x, 2, 1e-3F);
    assert_near(ash_get(world, pulled, ash_velocity)->angular.z, 3, 1e-3F);
    assert_near(position_of(world, struck).x, 1, 1e-3F);
    assert_near(ash_get(world, struck, ash_velocity)->angular.z, -3, 1e-3F);
}

static void a_tumbling_body_keeps_its_angular_momentum(void **state) {
    ash_world *world = *state;
    const ash_entity slab = yard_crate(world, (ash_vec3){1, 0.5F, 0.1F}, (ash_vec3){0, 0, 5});
    weightless(world);
    ash_edit(world, slab, ash_velocity)->angular = (ash_vec3){2, 1, 1};
    const ash_vec3 before = angular_momentum_of(world, slab);
    const float energy = energy_of(world, slab);

    run_ticks(world, 3 * SECOND);

    assert_below(ash_vec3_distance(angular_momentum_of(world, slab), before),
                 0.05F * ash_vec3_length(before));
    assert_between(energy_of(world, slab), energy - 1, energy + 1e-2F);
}

static void a_blast_pushes_away_from_its_centre_and_spares_its_team(void **state) {
    ash_world *world = *state;
    const ash_asset cube = yard_cuboid(world, 4, 4, 4);
    const ash_entity near = yard_machine(world, cube, (ash_vec3){2, 0, 4.5F});
    const ash_entity spared = yard_machine(world, cube, (ash_vec3){-2, 0, 4.5F});
    const ash_entity far = yard_machine(world, cube, (ash_vec3){0, 9, 4.5F});
    const ash_entity speck =
        yard_crate(world, (ash_vec3){0.05F, 0.05F, 0.05F}, (ash_vec3){0, -1, 5});
    weightless(world);
    assert_ok(ash_set(world, spared, ash_team, {3}));

    assert_ok(ash_blast_raise(world, &(ash_blast){{0, 0, 5}, 3, .spared_team = 3, .push = 128}));
    run_ticks(world, 1);

    assert_near(velocity_of(world, near).x, 2, 1e-3F);
    assert_near(velocity_of(world, speck).y, -30, 1e-3F);
    assert_true(speed_of(world, spared) == 0 && speed_of(world, far) == 0);
    assert_int_equal(ash_blast_raise(world, &(ash_blast){.push = NAN}), ASH_INVALID);
}

/* ---- Sleep ---- */

static void a_body_at_rest_sleeps_and_is_written_no_more(void **state) {
    ash_world *world = *state;
    const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){0, 0, 0.6F});
    run_ticks(world, SECOND);
    const ash_vec3 position = position_of(world, crate);

    run_ticks(world, SECOND);

    assert_true(is_asleep(world, crate));
    assert_true(ash_vec3_distance(position_of(world, crate), position) == 0);
    assert_true(speed_of(world, crate) == 0);
}

enum { PUSH, LIFT, FORCE, GRAVITY, LAND, DESPAWN, SHOOT, SHRINK, DROP_ON, DISTURBANCES };

static void disturb(ash_world *world, uint32_t how, ash_entity base, ash_entity top) {
    switch (how) {
    case PUSH:
        assert_ok(ash_body_push(world, top, (ash_vec3){50, 0, 0}, position_of(world, top), NULL));
        break;
    case LIFT:
        ash_edit(world, top, ash_transform)->position.z += 1;
        break;
    case FORCE:
        assert_ok(ash_set(world, top, ash_force, {.linear = {0, 0, 1e4F}}));
        break;
    case GRAVITY:
        assert_ok(ash_set(world, ASH_WORLD, ash_gravity, {{0, 0, 1}}));
        break;
    case LAND:
        yard_set_land(world, YARD_SLOPE, 0.1F);
        break;
    case DESPAWN:
        assert_ok(ash_despawn(world, base));
        break;
    case SHOOT:
        yard_snipe(world, base, 0, 0, 3);
        break;
    case SHRINK:
        ash_edit(world, base, ash_machine)->block_size /= 2;
        break;
    default:
        yard_crate(world, half_metre, (ash_vec3){0, 0, 2.51F});
    }
}

static void whatever_could_move_a_sleeper_wakes_it(void **state) {
    (void)state;

    for (uint32_t i = 0; i < 2 * DISTURBANCES; i++) {
        ash_world *world = yard_world(NULL);
        const ash_entity base = yard_machine(world, yard_cuboid(world, 4, 4, 4), (ash_vec3){0});
        const ash_entity top = yard_crate(world, half_metre, (ash_vec3){0, 0, 1.5F});
        ash_edit(world, base, ash_body)->type = i % 2 ? ASH_STATIC : ASH_DYNAMIC;
        run_ticks(world, SECOND);
        assert_true(is_asleep(world, top));

        disturb(world, i / 2, base, top);
        run_sync_ticks(world, 3);

        assert_false(is_asleep(world, top));
        ash_world_destroy(world);
    }
}

/* ---- Types ---- */

static void a_kinematic_platform_carries_and_lifts_what_stands_on_it(void **state) {
    ash_world *world = *state;
    const ash_entity platform = yard_crate(world, (ash_vec3){3, 3, 0.5F}, (ash_vec3){0, 0, 3});
    const ash_entity load =
        yard_machine(world, yard_cuboid(world, 4, 4, 4), (ash_vec3){0, 0, 3.5F});
    ash_edit(world, platform, ash_body)->type = ASH_KINEMATIC;
    run_ticks(world, SECOND);

    yard_throw(world, platform, (ash_vec3){1, 0, 0});
    run_ticks(world, 2 * SECOND);
    assert_near(position_of(world, platform).x, 2, 1e-3F);
    assert_near(position_of(world, load).x, 1.9F, 0.03F);

    /* As key frames do, with no velocity. */
    yard_throw(world, platform, (ash_vec3){0});
    for (uint32_t tick = 0; tick < SECOND; tick++) {
        ash_edit(world, platform, ash_transform)->position.z += 2.0F / SECOND;
        run_ticks(world, 1);
    }
    assert_near(position_of(world, load).z, 5.5F, 0.01F);
    assert_near(velocity_of(world, load).z, 2, 0.01F);
}

static void static_bodies_and_plain_machines_stand_in_the_way(void **state) {
    ash_world *world = *state;
    const ash_entity shelf = yard_crate(world, half_metre, (ash_vec3){0, 0, 3});
    const ash_entity plain =
        yard_machine(world, yard_cuboid(world, 4, 4, 4), (ash_vec3){5, 0, 2.5F});
    const ash_entity first = yard_crate(world, half_metre, (ash_vec3){0, 0, 5});
    const ash_entity second = yard_crate(world, half_metre, (ash_vec3){5, 0, 5});
    ash_edit(world, shelf, ash_body)->type = ASH_STATIC;
    yard_throw(world, shelf, (ash_vec3){9, 0, 0});
    assert_ok(ash_remove(world, plain, ash_body));

    run_ticks(world, 2 * SECOND);

    assert_true(position_of(world, shelf).x == 0 && position_of(world, plain).z == 2.5F);
    assert_near(position_of(world, first).z, 4, 5e-3F);
    assert_near(position_of(world, second).z, 4, 5e-3F);
}

static void what_is_attached_to_a_body_rides_on_it_and_does_not_push_it(void **state) {
    ash_world *world = *state;
    const ash_entity hull = yard_crate(world, half_metre, (ash_vec3){0, 0, 2});
    const ash_entity turret = yard_crate(world, half_metre, (ash_vec3){0, 0, 2});
    const ash_entity barrel = ash_spawn_with(world, ASH_VALUE(ash_solid, {half_metre}),
                                             ASH_VALUE(ash_attachment, {.position.x = 0.3F}));
    assert_ok(ash_attachments_install(world, NULL, NULL));
    assert_ok(ash_set(world, turret, ash_attachment, {.position.z = 0.4F}));
    assert_ok(ash_set_parent(world, turret, hull));
    assert_ok(ash_set_parent(world, barrel, turret));

    run_sync_ticks(world, 2 * SECOND);

    assert_below(ash_vec3_distance(position_of(world, barrel), (ash_vec3){0.3F, 0, 0.9F}), 0.01F);
    assert_true(is_asleep(world, hull));
}

static void an_entity_that_loses_its_body_moves_as_any_other(void **state) {
    ash_world *world = *state;
    const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){0, 0, 0.5F});
    run_ticks(world, 5);

    assert_ok(ash_remove(world, crate, ash_body));
    yard_throw(world, crate, (ash_vec3){0, 0, -3});
    run_ticks(world, SECOND);

    assert_near(position_of(world, crate).z, -2.5F, 0.01F);
    assert_false(ash_has(world, crate, ash_body_state));
}

static void a_world_with_no_body_hashes_as_one_without_physics(void **state) {
    ash_world *worlds[2] = {*state, rig_world(NULL, NULL)};
    const rig_model car = rig_car();

    for (uint32_t i = 0; i < 2; i++) {
        const ash_entity machine = rig_place(worlds[i], rig_load(worlds[i], &car));

        yard_throw(worlds[i], machine, (ash_vec3){1, 0, -1});
        assert_ok(ash_blast_raise(worlds[i], &(ash_blast){{0, 0, 1}, 2, 100, .push = 500}));
        run_ticks(worlds[i], 10);
    }

    assert_int_equal(ash_hash(worlds[0]), ash_hash(worlds[1]));
    ash_world_destroy(worlds[1]);
}

/* ---- Refusals ---- */

/* Gives a crate on top of another the value, which must be a fault that harms no other. */
static void check_refused(const ash_component *component, const void *value, const char *message,
                          bool stays_a_body) {
    ash_world *world = yard_world(NULL);
    const ash_entity base = yard_crate(world, half_metre, (ash_vec3){0, 0, 0.5F});
    const ash_entity bad = yard_crate(world, half_metre, (ash_vec3){0, 0, 1.5F});
    run_ticks(world, 5);

    assert_ok(ash_set_id(world, bad, component, value));
    assert_same(assert_tick_faults(world, message).entity, bad);

    heard_faults heard = {0};
    hear_faults(world, &heard);
    run_sync_ticks(world, 10);
    assert_int_equal(heard.count, 0);
    assert_int_equal(ash_has(world, bad, ash_body), stays_a_body);
    assert_below(ash_vec3_distance(position_of(world, base), (ash_vec3){0, 0, 0.5F}), 5e-3F);
    ash_world_destroy(world);
}

#define CHECK_REFUSED(T, message, stays_a_body, ...)                                               \
    check_refused(ASH_ID(T), &(T){__VA_ARGS__}, message, stays_a_body)

static void numbers_that_the_solver_cannot_use_are_refused_by_name(void **state) {
    (void)state;

    CHECK_REFUSED(ash_transform, "ash_transform has a number", false, .position = {NAN, 0, 1});
    CHECK_REFUSED(ash_transform, "left the world", false, .position = {0, 2e4F, 1});
    CHECK_REFUSED(ash_mass, "ash_mass needs from 0.001", false, 0);
    CHECK_REFUSED(ash_mass, "ash_mass needs from 0.001", false, INFINITY);
    CHECK_REFUSED(ash_solid, "ash_solid.half_size", false, {1, 1e-4F, 1});
    CHECK_REFUSED(ash_solid, "ash_solid.half_size", false, {1, NAN, 1});
    CHECK_REFUSED(ash_material, "ash_material.friction must be from 0 to 10", true, .friction = -1);
    CHECK_REFUSED(ash_material, "ash_material.bounce must be from 0 to 1", true, .bounce = 2);
    CHECK_REFUSED(ash_handling, "ash_handling.grip", true, .grip = NAN);
    CHECK_REFUSED(ash_body_state, "ash_body_state has been", false, .mass = 1, .centre.x = NAN);
    CHECK_REFUSED(ash_velocity, "ash_velocity.angular", true, .angular = {0, INFINITY, 0});
    CHECK_REFUSED(ash_force, "ash_force.linear", true, .linear = {1e30F, 0, 0});
    CHECK_REFUSED(ash_controls, "ash_controls.steer", true, .steer = NAN);
}

static void a_bad_obstacle_or_rule_is_one_fault_and_a_bad_surface_still_bears(void **state) {
    ash_world *world = *state;
    const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){0, 0, 6});
    ash_spawn_with(world, ASH_VALUE(ash_solid, {{9, 9, 0.5F}}), ASH_VALUE(ash_material, {20, 0}),
                   ASH_VALUE(ash_transform, {.position = {0, 0, 5}}));
    assert_tick_faults(world, "ash_material.friction");

    ash_spawn_with(world, ASH_VALUE(ash_solid, {{9, 9, 1e-3F}}), ASH_DEFAULT(ash_transform));
    assert_tick_faults(world, "ash_solid.half_size");

    assert_ok(ash_set(world, ASH_WORLD, ash_impact_rule, {.radius = NAN}));
    assert_tick_faults(world, "ash_impact_rule.radius");

    heard_faults heard = {0};
    hear_faults(world, &heard);
    run_sync_ticks(world, SECOND);
    assert_int_equal(heard.count, 0);
    assert_near(position_of(world, crate).z, 6, 0.01F);
}

static void a_body_needs_a_shape_of_a_size_that_floats_can_follow(void **state) {
    ash_world *world = *state;

    ash_spawn_with(world, ASH_DEFAULT(ash_body));
    assert_tick_faults(world, "give it an ash_machine or an ash_solid");

    const ash_entity speck = yard_machine(world, yard_cuboid(world, 2, 2, 2), (ash_vec3){0});
    ash_edit(world, speck, ash_machine)->block_size = 1e-4F;
    assert_tick_faults(world, "ash_machine.block_size is out of range");
}

static void a_body_that_flies_out_of_the_world_is_reported_once_and_stops(void **state) {
    ash_world *world = *state;
    const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){ASH_WORLD_REACH - 9, 0, 50});
    heard_faults heard = {0};
    hear_faults(world, &heard);

    yard_throw(world, crate, (ash_vec3){1e5F, 0, 0});
    run_ticks(world, SECOND);

    assert_int_equal(heard.count, 1);
    assert_contains(heard.last.message, "left the world");
    assert_between(position_of(world, crate).x, ASH_WORLD_REACH, ASH_WORLD_REACH + 6);
}

static void calls_refuse_what_they_cannot_do(void **state) {
    ash_world *world = *state;
    ash_world *bare = rig_world(NULL, NULL);
    const ash_entity crate = yard_crate(world, half_metre, (ash_vec3){0, 0, 1});
    ash_mass_properties mass;
    ash_error err;

    assert_int_equal(ash_body_push(world, crate, (ash_vec3){NAN, 0, 0}, half_metre, &err),
                     ASH_INVALID);
    assert_true(speed_of(world, crate) == 0);
    assert_int_equal(ash_body_mass(bare, crate, &mass, &err), ASH_INVALID);
    assert_contains(err.message, "ash_physics_install");
    assert_ok(ash_despawn(world, crate));
    assert_int_equal(ash_body_mass(world, crate, &mass, &err), ASH_STALE);
    ash_world_destroy(bare);
}

static void a_body_in_a_world_without_physics_is_reported(void **state) {
    yard_machine(*state, yard_cuboid(*state, 2, 2, 2), (ash_vec3){0, 0, 5});
    assert_tick_faults(*state, "ash_physics_install");

    yard_crate(*state, (ash_vec3){1, 1, 1}, (ash_vec3){0, 0, 5});
    assert_tick_faults(*state, "ash_physics_install");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        physics_test(mass_equals_a_recount_through_losses_and_repairs),
        physics_test(a_solid_weighs_by_its_volume_or_as_it_is_told),
        physics_test(the_blocks_that_are_left_keep_their_velocity),
        cmocka_unit_test(a_body_falls_alike_at_any_tick_rate),
        physics_test(forces_and_impulses_obey_newton),
        physics_test(a_tumbling_body_keeps_its_angular_momentum),
        physics_test(a_blast_pushes_away_from_its_centre_and_spares_its_team),
        physics_test(a_body_at_rest_sleeps_and_is_written_no_more),
        cmocka_unit_test(whatever_could_move_a_sleeper_wakes_it),
        physics_test(a_kinematic_platform_carries_and_lifts_what_stands_on_it),
        physics_test(static_bodies_and_plain_machines_stand_in_the_way),
        physics_test(what_is_attached_to_a_body_rides_on_it_and_does_not_push_it),
        physics_test(an_entity_that_loses_its_body_moves_as_any_other),
        physics_test(a_world_with_no_body_hashes_as_one_without_physics),
        cmocka_unit_test(numbers_that_the_solver_cannot_use_are_refused_by_name),
        physics_test(a_bad_obstacle_or_rule_is_one_fault_and_a_bad_surface_still_bears),
        physics_test(a_body_needs_a_shape_of_a_size_that_floats_can_follow),
        physics_test(a_body_that_flies_out_of_the_world_is_reported_once_and_stops),
        physics_test(calls_refuse_what_they_cannot_do),
        machine_test(a_body_in_a_world_without_physics_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_abilities.c: what guns and wheels let a machine do, and what losing them takes away. */
#include "test/sim/machines/rig.h"

static ash_entity place_armed(ash_world *world, const rig_model *model, float x, uint32_t team) {
    const ash_entity machine = rig_place(world, rig_load(world, model));

    ash_edit(world, machine, ash_transform)->position.x += x;
    ash_edit(world, machine, ash_team)->id = team;
    assert_ok(ash_set(world, machine, ash_weapon, {.range = 50, .damage = 100, .reload_ticks = 4}));
    return machine;
}

static ash_entity place_car(ash_world *world, float x, uint32_t team) {
    const rig_model car = rig_car();
    return place_armed(world, &car, x, team);
}

static uint32_t shots_in(ash_world *world, ash_entity machine, ash_entity target, uint32_t ticks) {
    uint32_t shots = 0;

    for (uint32_t i = 0; i < ticks; i++) {
        shots += ash_machine_fire(world, machine, target) == ASH_FIRED;
        run_ticks(world, 1);
    }
    return shots;
}

static void lost_wheels_slow_a_machine_and_then_stop_it(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world, 0, 1);
    const ash_velocity flat_out = {.linear = {0, 100, 0}, .angular = {0, 0, 1}};
    assert_ok(ash_set(world, machine, ash_drive, {8}));

    rig_snipe(world, 0, 0, 0);
    run_ticks(world, 1);
    assert_ok(ash_set(world, machine, ash_velocity, flat_out));
    run_ticks(world, 1);
    assert_float_equal(ash_get(world, machine, ash_velocity)->linear.y, 6, 1e-5F);
    assert_float_equal(ash_get(world, machine, ash_machine)->firepower, 1, 0);

    const ash_blast mine = {.centre = {4.5F, 2.5F, -999.5F}, .radius = 1000, .damage = 100};
    assert_ok(ash_blast_raise(world, &mine));
    run_ticks(world, 1);
    const ash_transform before = *ash_get(world, machine, ash_transform);
    assert_ok(ash_set(world, machine, ash_velocity, flat_out));
    run_ticks(world, 1);
    assert_memory_equal(ash_get(world, machine, ash_transform), &before, sizeof before);
}

static void lost_guns_slow_the_fire_and_then_stop_it(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world, 0, 1);
    const ash_entity post =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {30, 0, 0}}));
    assert_int_equal(shots_in(world, machine, post, 40), 10);

    rig_snipe(world, 7, 2, 5);
    run_ticks(world, 1);
    assert_int_equal(shots_in(world, machine, post, 40), 5);
    assert_true(ash_get(world, machine, ash_shot)->from.x < 7);

    rig_snipe(world, 5, 2, 5);
    run_ticks(world, 1);
    assert_int_equal(ash_machine_fire(world, machine, post), ASH_UNARMED);
}

static void shots_pass_through_friends_and_wreck_the_target(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world, 0, 1);
    const ash_entity ally = place_car(world, 20, 1);
    const ash_entity enemy = place_car(world, 40, 2);

    assert_int_equal(ash_machine_fire(world, machine, enemy), ASH_FIRED);
    assert_int_equal(ash_machine_fire(world, machine, enemy), ASH_RELOADING);
    run_ticks(world, 2);
    assert_true(rig_alive(world, enemy, NULL) < CAR_BLOCKS);
    assert_true(ash_get(world, machine, ash_shot)->to.x >= 39.99F);
    assert_same(ash_get(world, enemy, ash_health)->attacker, machine);

    while (!ash_get(world, enemy, ash_machine)->wrecked) {
        shots_in(world, machine, enemy, 4);
        assert_true(ash_tick(world) < 2000);
    }
    assert_int_equal(ash_machine_fire(world, machine, enemy), ASH_NO_TARGET);
    assert_int_equal(ash_machine_fire(world, enemy, machine), ASH_UNARMED);
    assert_int_equal(rig_alive(world, ally, NULL), CAR_BLOCKS);
}

static void a_wall_takes_the_shot_meant_for_what_is_behind_it(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world, 0, 1);
    const ash_health health = {.current = 150, .maximum = 150};
    const ash_entity soldier = ash_spawn_with(
        world, ASH_VALUE(ash_transform, {.position = {30, 0, 1}}), ASH_VALUE(ash_health, health));
    const ash_entity wall =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {20, 0, 0}}),
                       ASH_VALUE(ash_health, health), ASH_VALUE(ash_solid, {{1, 9, 9}}));

    assert_int_equal(shots_in(world, machine, soldier, 4), 1);
    assert_int_equal(ash_get(world, wall, ash_health)->current, 50);
    assert_int_equal(ash_get(world, soldier, ash_health)->current, 150);

    assert_ok(ash_despawn(world, wall));
    assert_int_equal(shots_in(world, machine, soldier, 4), 1);
    assert_int_equal(ash_get(world, soldier, ash_health)->current, 50);
}

static void a_model_with_no_mapping_fires_from_its_core_and_moves(void **state) {
    ash_world *world = *state;
    rig_model cube = {0};
    rig_fill(&cube, 0, 0, 0, 3, 3, 3, ARMOUR);
    const ash_entity machine = place_armed(world, &cube, 0, 1);
    const ash_entity enemy = place_armed(world, &cube, 20, 2);

    assert_int_equal(shots_in(world, machine, enemy, 1), 1);

    assert_float_equal(ash_get(world, machine, ash_shot)->from.z, 1.5F, 0);
    assert_in_range(rig_alive(world, enemy, NULL), 20, 26);
    assert_float_equal(ash_get(world, enemy, ash_machine)->mobility, 1, 0);
    assert_float_equal(ash_get(world, enemy, ash_machine)->firepower, 1, 0);
}

static void a_refusal_to_fire_says_why(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world, 0, 1);
    const ash_entity distant = place_car(world, 51, 2);

    assert_int_equal(ash_machine_fire(world, machine, distant), ASH_OUT_OF_RANGE);
    assert_int_equal(ash_machine_fire(world, machine, ASH_NO_ENTITY), ASH_NO_TARGET);
    assert_int_equal(ash_machine_fire(world, machine, machine), ASH_NO_TARGET);
    assert_int_equal(ash_machine_fire(world, ASH_NO_ENTITY, machine), ASH_UNARMED);

    assert_ok(ash_remove(world, machine, ash_weapon));
    assert_int_equal(ash_machine_fire(world, machine, distant), ASH_UNARMED);
    assert_false(ash_has(world, machine, ash_shot));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(lost_wheels_slow_a_machine_and_then_stop_it),
        machine_test(lost_guns_slow_the_fire_and_then_stop_it),
        machine_test(shots_pass_through_friends_and_wreck_the_target),
        machine_test(a_wall_takes_the_shot_meant_for_what_is_behind_it),
        machine_test(a_model_with_no_mapping_fires_from_its_core_and_moves),
        machine_test(a_refusal_to_fire_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

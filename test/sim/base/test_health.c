/* test_health.c: damage and healing. */
#include "sim/base/health.h"
#include "sim/base/threads.h"
#include "test/support/test.h"

static ash_entity spawn_target(ash_world *world, int32_t current, int32_t maximum) {
    assert_ok(ash_health_install(world, NULL, NULL));
    return ash_spawn_with(world, ASH_VALUE(ash_health, {.current = current, .maximum = maximum}));
}

static int32_t health_of(const ash_world *world, ash_entity entity) {
    return ash_get(world, entity, ash_health)->current;
}

static void count_rows(ash_iter *it) {
    *(uint32_t *)it->user += it->rows.count;
}

static void two_lethal_hits_are_one_death_and_the_first_is_the_killer(void **state) {
    ash_world *world = *state;
    const ash_entity target = spawn_target(world, 50, 100);
    const ash_entity first = ash_spawn(world, NULL);
    uint32_t deaths = 0;
    const ash_system_desc counter = {
        .name = "count", .run = count_rows, .query.terms = {ASH_READ(ash_dead)}, .user = &deaths};
    assert_ok(ash_system_add(world, &counter, NULL));

    assert_ok(ash_damage(world, target, 60, first));
    assert_ok(ash_damage(world, target, INT32_MAX, ash_spawn(world, NULL)));
    run_ticks(world, 1);
    assert_ok(ash_damage(world, target, 60, ASH_NO_ENTITY));
    assert_ok(ash_heal(world, target, 60, ASH_NO_ENTITY));
    run_ticks(world, 2);

    assert_int_equal(deaths, 1);
    assert_int_equal(health_of(world, target), 0);
    assert_same(ash_get(world, target, ash_health)->attacker, first);
}

static void random_requests_match_a_plain_model(void **state) {
    ash_world *world = *state;
    const ash_entity target = spawn_target(world, 100, 100);
    ash_rng rng = {5};
    int32_t model = 100;

    for (uint32_t tick = 0; tick < 300; tick++) {
        bool damaged = false;
        for (uint32_t left = ash_rng_below(&rng, 5); left > 0; left--) {
            const int32_t change = (int32_t)ash_rng_below(&rng, 121) - 65;
            assert_ok(change < 0 ? ash_damage(world, target, -change, ASH_NO_ENTITY)
                                 : ash_heal(world, target, change, ASH_NO_ENTITY));
            if (model > 0) {
                damaged |= change < 0;
                model = model + change > 100 ? 100 : model + change < 0 ? 0 : model + change;
            }
        }
        run_sync_ticks(world, 1);

        assert_int_equal(health_of(world, target), model);
        assert_int_equal(ash_has(world, target, ash_damaged), damaged);
        assert_int_equal(ash_has(world, target, ash_dead), model == 0);
        assert_int_equal(ash_world_stats(world).entities, 1);
        if (model == 0) {
            model = ash_edit(world, target, ash_health)->current = 100;
        }
    }
}

static void healing_neither_overflows_nor_lowers_a_surplus(void **state) {
    ash_world *world = *state;
    const ash_entity giant = spawn_target(world, INT32_MAX - 1, INT32_MAX);
    const ash_entity boosted = spawn_target(world, 150, 100);

    assert_ok(ash_heal(world, giant, INT32_MAX, ASH_NO_ENTITY));
    assert_ok(ash_heal(world, boosted, 10, ASH_NO_ENTITY));
    run_ticks(world, 1);

    assert_int_equal(health_of(world, giant), INT32_MAX);
    assert_int_equal(health_of(world, boosted), 150);
}

static void requests_for_what_is_out_of_play_are_dropped(void **state) {
    ash_world *world = *state;
    const ash_entity gone = spawn_target(world, 10, 10);
    const ash_entity inactive = spawn_target(world, 10, 10);
    const ash_entity parked = spawn_target(world, 10, 10);
    const ash_entity targets[] = {gone, inactive, parked, ash_spawn(world, NULL)};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        assert_ok(ash_damage(world, targets[i], 5, ASH_NO_ENTITY));
    }

    const ash_group group = ash_group_create(world);
    assert_ok(ash_despawn(world, gone));
    assert_ok(ash_set_active(world, inactive, false));
    assert_ok(ash_set_group(world, parked, group));
    assert_ok(ash_set_parked(world, group, true));
    run_sync_ticks(world, 1);

    assert_int_equal(health_of(world, inactive), 10);
    assert_int_equal(health_of(world, parked), 10);
    assert_int_equal(ash_damage(world, gone, 5, ASH_NO_ENTITY), ASH_STALE);
    assert_int_equal(ash_damage(world, parked, INT32_MIN, ASH_NO_ENTITY), ASH_INVALID);
    assert_int_equal(ash_heal(world, parked, -1, ASH_NO_ENTITY), ASH_INVALID);
}

static void shoot(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_damage(it->world, *(const ash_entity *)it->user, 1, it->entities[row]);
    }
}

static void parallel_pieces_raise_requests_in_row_order(void **state) {
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 4}, NULL);
    ash_world *world =
        ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL);
    ash_entity shooters[1000];
    for (size_t i = 0; i < COUNT_OF(shooters); i++) {
        shooters[i] = spawn_target(world, 1, 1);
    }

    ash_entity target = spawn_target(world, 700, 700);
    const ash_system_desc system = {.name = "shoot",
                                    .run = shoot,
                                    .query.terms = {ASH_READ(ash_health)},
                                    .user = &target,
                                    .piece_rows = 256};
    assert_ok(ash_system_add(world, &system, NULL));
    (void)state;

    run_ticks(world, 2);

    assert_true(ash_has(world, target, ash_dead));
    assert_same(ash_get(world, target, ash_health)->attacker, shooters[699]);
    ash_world_destroy(world);
    ash_threads_destroy(threads);
}

static void a_replica_raises_nothing(void **state) {
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = true}, NULL);
    (void)state;

    assert_ok(ash_damage(world, spawn_target(world, 10, 10), 5, ASH_NO_ENTITY));

    assert_int_equal(ash_world_stats(world).entities, 1);
    ash_world_destroy(world);
}

static void damage_without_the_module_fails_the_tick_by_name(void **state) {
    ash_error err;
    ash_entity target = ash_spawn_with(*state, ASH_DEFAULT(ash_health));
    const ash_system_desc system = {
        .name = "shoot", .run = shoot, .query.terms = {ASH_READ(ash_health)}, .user = &target};
    assert_ok(ash_system_add(*state, &system, NULL));

    assert_int_equal(ash_step(*state, &err), ASH_INVALID);

    assert_contains(err.message, "shoot: ash_damage needs the health module");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(two_lethal_hits_are_one_death_and_the_first_is_the_killer),
        world_test(random_requests_match_a_plain_model),
        world_test(healing_neither_overflows_nor_lowers_a_surplus),
        world_test(requests_for_what_is_out_of_play_are_dropped),
        cmocka_unit_test(parallel_pieces_raise_requests_in_row_order),
        world_test(damage_without_the_module_fails_the_tick_by_name),
        cmocka_unit_test(a_replica_raises_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

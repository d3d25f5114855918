/* test_pickups.c: health kits. */
#include "sim/rules/pickups.h"
#include "test/sim/base/faults.h"

static ash_world *installed(void **state) {
    assert_ok(ash_pickups_install(*state, NULL, NULL));
    assert_ok(ash_pickups_install(*state, NULL, NULL));
    return *state;
}

static ash_entity spawn_collector(ash_world *world, float x, int32_t health) {
    return ash_spawn_with(world, ASH_VALUE(ash_transform, {.position.x = x}),
                          ASH_VALUE(ash_health, {.current = health, .maximum = 200}),
                          ASH_VALUE(ash_collector, {.radius = 1}));
}

static ash_entity spawn_kit(ash_world *world) {
    return ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health_kit));
}

static int32_t health_of(const ash_world *world, ash_entity entity) {
    return ash_get(world, entity, ash_health)->current;
}

static void add_amount(void *user, const ash_event *event) {
    *(int32_t *)user += ((const ash_kit_taken *)event->value)->amount;
}

static void a_kit_touched_by_two_heals_the_nearer_once(void **state) {
    ash_world *world = installed(state);
    const ash_entity farther = spawn_collector(world, 1.2F, 10);
    const ash_entity nearer = spawn_collector(world, -1, 10);
    const ash_entity as_near = spawn_collector(world, 1, 10);
    const ash_entity kit = spawn_kit(world);
    int32_t announced = 0;
    const ash_subscription listener = {ASH_ID(ash_kit_taken), add_amount, .user = &announced};
    assert_ok(ash_subscribe(ash_world_bus(world), &listener));

    run_ticks(world, 3);

    assert_false(ash_alive(world, kit));
    assert_int_equal(health_of(world, nearer), 60);
    assert_int_equal(health_of(world, farther), 10);
    assert_int_equal(health_of(world, as_near), 10);
    assert_int_equal(ash_get(world, nearer, ash_collector)->kits, 1);
    assert_int_equal(announced, 50);
}

static void the_unhurt_the_dead_and_the_distant_leave_a_kit(void **state) {
    ash_world *world = installed(state);
    const ash_entity unhurt = spawn_collector(world, 0, 200);
    spawn_collector(world, 0, 0);
    spawn_collector(world, 1.6F, 10);
    const ash_entity kit = spawn_kit(world);

    run_sync_ticks(world, 3);
    assert_true(ash_alive(world, kit));

    assert_ok(ash_damage(world, unhurt, 5, ASH_NO_ENTITY));
    run_sync_ticks(world, 2);
    assert_false(ash_alive(world, kit));
    assert_int_equal(health_of(world, unhurt), 200);
}

static void a_kit_drifts_and_turns_round_on_its_timer(void **state) {
    ash_world *world = installed(state);
    const ash_kit_spawner settings = {.share = 0.5F, .limit = 1, .speed = 6, .turn_ticks = 10};
    const ash_entity spawner =
        ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_kit_spawner, settings));

    run_sync_ticks(world, 10);
    const ash_entity kit = ash_get(world, spawner, ash_family)->first_child;
    assert_true(fabsf(ash_vec3_length(ash_get(world, kit, ash_transform)->position) - 1) < 1e-4F);

    run_sync_ticks(world, 10);
    assert_true(ash_vec3_length(ash_get(world, kit, ash_transform)->position) < 1e-4F);
}

static void a_spawner_keeps_to_its_interval_limit_and_disc(void **state) {
    ash_world *world = installed(state);
    const ash_kit_spawner settings = {.share = 0.5F, .interval_ticks = 10, .limit = 2, .spread = 3};
    const ash_transform place = {.position = {50, 0, 2}};
    const ash_entity spawner = ash_spawn_with(world, ASH_VALUE(ash_transform, place),
                                              ASH_VALUE(ash_kit_spawner, settings));
    const ash_query kits =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_health_kit)}}, NULL);

    run_sync_ticks(world, 10);
    assert_int_equal(ash_count(world, kits), 1);
    run_sync_ticks(world, 45);
    assert_int_equal(ash_count(world, kits), 2);

    const ash_entity kit = ash_get(world, spawner, ash_family)->first_child;
    const ash_vec3 position = ash_get(world, kit, ash_transform)->position;
    assert_true(position.z == 2 && ash_vec3_distance(position, place.position) <= 3);

    assert_ok(ash_despawn(world, kit));
    run_sync_ticks(world, 9);
    assert_int_equal(ash_count(world, kits), 1);
    run_sync_ticks(world, 1);
    assert_int_equal(ash_count(world, kits), 2);
}

static void assert_next_check_faults(ash_world *world, const char *message) {
    run_ticks(world, (16 - ash_tick(world) % 16) % 16);
    assert_tick_faults(world, message);
}

static void one_that_lacks_a_component_is_a_fault_once(void **state) {
    ash_world *world = installed(state);

    ash_spawn_with(world, ASH_DEFAULT(ash_kit_spawner));
    assert_next_check_faults(world, "ash_kit_spawner does nothing without ash_transform");
    ash_spawn_with(world, ASH_DEFAULT(ash_health_kit));
    assert_next_check_faults(world, "ash_health_kit does nothing without ash_transform");
    ash_spawn_with(world, ASH_DEFAULT(ash_collector), ASH_DEFAULT(ash_health));
    assert_next_check_faults(world, "ash_collector does nothing without ash_transform");
    ash_spawn_with(world, ASH_DEFAULT(ash_collector), ASH_DEFAULT(ash_transform));
    assert_next_check_faults(world, "ash_collector does nothing without ash_health");
}

static void a_fast_collector_takes_the_kits_that_it_passes_through(void **state) {
    ash_world *world = installed(state);
    const ash_entity racer = spawn_collector(world, -5, 10);
    assert_ok(ash_set(world, racer, ash_velocity, {.linear.x = 10 / ash_tick_seconds(world)}));

    const ash_vec3 places[] = {{0, 1.4F, 0}, {0, 1.6F, 0}, {-7, 0, 0}, {7, 0, 0}};
    ash_entity kits[COUNT_OF(places)];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        kits[i] = spawn_kit(world);
        ash_edit(world, kits[i], ash_transform)->position = places[i];
    }
    run_sync_ticks(world, 1);

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_int_equal(ash_alive(world, kits[i]), i > 0);
    }
}

static void a_share_that_was_left_out_is_a_fault_once(void **state) {
    ash_world *world = installed(state);
    heard_faults heard = {0};
    hear_faults(world, &heard);
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_kit_spawner, {.limit = 3}));
    ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_health_kit, {.radius = 1}));

    run_sync_ticks(world, 5);

    assert_int_equal(heard.count, 2);
    assert_contains(heard.last.message, "its share is 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_kit_touched_by_two_heals_the_nearer_once),
        world_test(the_unhurt_the_dead_and_the_distant_leave_a_kit),
        world_test(a_kit_drifts_and_turns_round_on_its_timer),
        world_test(a_spawner_keeps_to_its_interval_limit_and_disc),
        world_test(one_that_lacks_a_component_is_a_fault_once),
        world_test(a_fast_collector_takes_the_kits_that_it_passes_through),
        world_test(a_share_that_was_left_out_is_a_fault_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

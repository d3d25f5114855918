/* test_motion.c: integration, in a plain world, in pieces and in a replica. */
#include "sim/base/motion.h"
#include "sim/base/threads.h"
#include "test/support/test.h"

static ash_entity spawn_mover(ash_world *world, ash_velocity velocity) {
    return ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_velocity, velocity));
}

static void velocity_is_in_units_a_second_however_often_it_is_installed(void **state) {
    ash_world *world = *state;
    assert_ok(ash_motion_install(world, NULL, NULL));
    assert_ok(ash_motion_install(world, NULL, NULL));
    const ash_entity mover = spawn_mover(world, (ash_velocity){{3, 0, -1}, {0, 0, 1.5F}});

    run_sync_ticks(world, 60);

    const ash_transform *transform = ash_get(world, mover, ash_transform);
    assert_true(ash_vec3_distance(transform->position, ash_vec3_make(3, 0, -1)) < 1e-4F);
    assert_true(fabsf(ash_quat_heading(transform->rotation) - 1.5F) < 1e-4F);
}

static void a_point_goes_to_the_world_and_back(void **state) {
    const ash_transform transform = {{10, 0, 0}, ash_quat_yaw(ASH_PI / 2)};
    const ash_vec3 local = {1, 0, 2};
    const ash_vec3 placed = ash_transform_to_world(&transform, local);
    (void)state;

    assert_true(ash_vec3_distance(placed, ash_vec3_make(10, 1, 2)) < 1e-5F);
    assert_true(ash_vec3_distance(ash_transform_to_local(&transform, placed), local) < 1e-5F);
}

static uint64_t hash_of_a_swarm(uint32_t thread_count, uint32_t piece_rows) {
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = thread_count}, NULL);
    ash_world *world =
        ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL);
    assert_ok(ash_motion_install(world, &(ash_motion_desc){.piece_rows = piece_rows}, NULL));

    for (uint32_t i = 0; i < 2000; i++) {
        spawn_mover(world, (ash_velocity){{(float)i, 1, 0}, {0, (float)(i % 3), 0}});
    }
    run_ticks(world, 10);

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    ash_threads_destroy(threads);
    return hash;
}

static void pieces_and_threads_do_not_change_the_result(void **state) {
    (void)state;
    assert_int_equal(hash_of_a_swarm(1, 256), hash_of_a_swarm(1, 0));
    assert_int_equal(hash_of_a_swarm(7, 256), hash_of_a_swarm(1, 0));
}

static void a_replica_moves_only_what_it_predicts(void **state) {
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = true}, NULL);
    assert_ok(ash_motion_install(world, NULL, NULL));
    const ash_entity own = spawn_mover(world, (ash_velocity){.linear.x = 6});
    const ash_entity other = spawn_mover(world, (ash_velocity){.linear.x = 6});
    assert_ok(ash_add(world, own, ash_predicted));
    (void)state;

    run_ticks(world, 1);

    assert_true(ash_get(world, own, ash_transform)->position.x > 0);
    assert_true(ash_get(world, other, ash_transform)->position.x == 0);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(velocity_is_in_units_a_second_however_often_it_is_installed),
        cmocka_unit_test(a_point_goes_to_the_world_and_back),
        cmocka_unit_test(pieces_and_threads_do_not_change_the_result),
        cmocka_unit_test(a_replica_moves_only_what_it_predicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

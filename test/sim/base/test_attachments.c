/* test_attachments.c: children follow their parents within the tick. */
#include "sim/base/attachments.h"
#include "test/support/test.h"

static ash_entity spawn_hull(ash_world *world, ash_velocity velocity) {
    return ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_velocity, velocity));
}

static ash_entity spawn_attached(ash_world *world, ash_entity parent, ash_vec3 position) {
    const ash_entity child =
        ash_spawn_with(world, ASH_VALUE(ash_attachment, {.position = position}));
    assert_ok(ash_set_parent(world, child, parent));
    return child;
}

static bool is_at(const ash_world *world, ash_entity entity, float x, float y, float z) {
    const ash_vec3 position = ash_get(world, entity, ash_transform)->position;
    return ash_vec3_distance(position, ash_vec3_make(x, y, z)) < 1e-4F;
}

static void a_barrel_follows_its_turret_and_that_its_hull_in_the_same_tick(void **state) {
    ash_world *world = *state;
    assert_ok(ash_attachments_install(world, NULL, NULL));
    const ash_entity barrel = spawn_attached(world, ASH_NO_ENTITY, ash_vec3_make(3, 0, 0));
    const ash_entity hull = spawn_hull(world, (ash_velocity){{60, 0, 0}, {0, 0, 30 * ASH_PI}});
    const ash_entity turret = spawn_attached(world, hull, ash_vec3_make(1, 0, 2));
    ash_edit(world, turret, ash_attachment)->rotation = ash_quat_yaw(ASH_PI / 2);
    assert_ok(ash_set_parent(world, barrel, turret));

    run_sync_ticks(world, 1);
    assert_true(is_at(world, turret, 1, 1, 2));
    assert_true(is_at(world, barrel, -2, 1, 2));

    run_sync_ticks(world, 1);
    assert_true(is_at(world, barrel, 1, -3, 2));
    const float heading = ash_quat_heading(ash_get(world, barrel, ash_transform)->rotation);
    assert_true(fabsf(heading + ASH_PI / 2) < 1e-4F);
}

static void a_child_goes_with_a_new_parent_and_stays_where_it_is_with_none(void **state) {
    ash_world *world = *state;
    assert_ok(ash_attachments_install(world, NULL, NULL));
    const ash_entity east = spawn_hull(world, (ash_velocity){.linear.x = 60});
    const ash_entity north = spawn_hull(world, (ash_velocity){.linear.y = 60});
    const ash_entity flag = spawn_attached(world, east, ash_vec3_make(0, 0, 1));
    run_sync_ticks(world, 1);

    assert_ok(ash_set_parent(world, flag, north));
    run_sync_ticks(world, 1);
    assert_true(is_at(world, flag, 0, 2, 1));

    assert_ok(ash_set_parent(world, flag, ASH_NO_ENTITY));
    run_sync_ticks(world, 1);
    assert_true(is_at(world, flag, 0, 2, 1));

    assert_ok(ash_set_parent(world, flag, ash_spawn(world, NULL)));
    run_sync_ticks(world, 1);
    assert_true(is_at(world, flag, 0, 2, 1));
}

static uint64_t hash_of_a_family(const ash_module *module) {
    ash_world *world = ash_world_create(NULL, NULL);
    assert_ok(ash_install(world, module, NULL, NULL));
    const ash_entity parent = spawn_hull(world, (ash_velocity){.linear.x = 1});
    assert_ok(ash_set_parent(world, ash_spawn_with(world, ASH_DEFAULT(ash_transform)), parent));
    run_ticks(world, 3);

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    return hash;
}

static void a_world_with_no_attachment_hashes_as_without_the_module(void **state) {
    (void)state;
    assert_int_equal(hash_of_a_family(&ash_attachments_module),
                     hash_of_a_family(&ash_motion_module));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_barrel_follows_its_turret_and_that_its_hull_in_the_same_tick),
        world_test(a_child_goes_with_a_new_parent_and_stays_where_it_is_with_none),
        cmocka_unit_test(a_world_with_no_attachment_hashes_as_without_the_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

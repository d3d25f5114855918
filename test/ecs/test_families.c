/* test_families.c: parents and children. */
#include "test/ecs/fixture.h"

static void the_newest_child_is_first_and_no_table_is_split(void **state) {
    ash_world *world = *state;
    ash_entity all[4];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 4, all);
    for (int i = 1; i < 4; i++) {
        assert_ok(ash_set_parent(world, all[i], all[0]));
    }

    assert_same(ash_get(world, all[0], ash_family)->first_child, all[3]);
    assert_int_equal(ash_world_stats(world).tables, 1);

    assert_ok(ash_despawn(world, all[2]));
    assert_same(ash_get(world, all[3], ash_family)->next_sibling, all[1]);
    assert_same(ash_get(world, all[1], ash_family)->previous_sibling, all[3]);
}

static void an_entity_with_no_relatives_has_no_family(void **state) {
    ash_world *world = *state;
    ash_entity pair[2];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 2, pair);

    assert_ok(ash_set_parent(world, pair[1], pair[0]));
    assert_ok(ash_clear(world, pair[1]));
    assert_same(ash_get(world, pair[1], ash_family)->parent, pair[0]);

    assert_ok(ash_set_parent(world, pair[1], ASH_NO_ENTITY));
    assert_int_equal(visit_terms(world, ASH_READ(ash_family)).count, 0);
}

static void links_cannot_form_a_cycle_or_be_written(void **state) {
    ash_world *world = *state;
    ash_entity line[3];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 3, line);
    assert_ok(ash_set_parent(world, line[1], line[0]));
    assert_ok(ash_set_parent(world, line[2], line[1]));
    const uint64_t hash = ash_hash(world);

    assert_int_equal(ash_set_parent(world, line[0], line[2]), ASH_INVALID);
    assert_int_equal(ash_set_parent(world, line[2], line[2]), ASH_INVALID);
    assert_int_equal(ash_set_parent(world, line[0], ASH_WORLD), ASH_INVALID);
    assert_int_equal(ash_remove(world, line[1], ash_family), ASH_INVALID);
    assert_null(ash_edit(world, line[1], ash_family));
    assert_int_equal(cold_hash(world), hash);
}

static void a_despawn_takes_descendants_at_any_depth(void **state) {
    ash_world *world = *state;
    const ash_entity bystander = spawn_health(world, 1);
    const ash_entity root = ash_spawn(world, NULL);

    ash_entity parent = root;
    for (int depth = 0; depth < 50000; depth++) {
        const ash_entity child = ash_spawn(world, NULL);
        assert_ok(ash_set_parent(world, child, parent));
        parent = child;
    }

    assert_ok(ash_despawn(world, root));
    assert_int_equal(ash_world_stats(world).entities, 1);
    assert_true(ash_alive(world, bystander));
}

static void a_child_spawned_for_a_despawned_parent_goes_with_it(void **state) {
    ash_world *world = *state;
    const ash_entity parent = ash_spawn(world, NULL);
    const ash_entity bystander = ash_spawn(world, NULL);

    ash_defer(world);
    assert_ok(ash_despawn(world, parent));
    const ash_entity child = ash_spawn(world, NULL);
    assert_ok(ash_set_parent(world, child, parent));
    assert_ok(ash_set_parent(world, ash_spawn(world, NULL), child));
    assert_ok(ash_set_parent(world, bystander, parent));
    assert_ok(ash_flush(world, NULL));

    assert_true(ash_alive(world, bystander));
    assert_int_equal(ash_world_stats(world).entities, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_child_spawned_for_a_despawned_parent_goes_with_it),
        world_test(the_newest_child_is_first_and_no_table_is_split),
        world_test(an_entity_with_no_relatives_has_no_family),
        world_test(links_cannot_form_a_cycle_or_be_written),
        world_test(a_despawn_takes_descendants_at_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

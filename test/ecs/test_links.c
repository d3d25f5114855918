/* test_links.c: host objects, each released exactly once, and never while a restore needs it. */
#include "test/ecs/fixture.h"

/* A host object here is the count of its releases. */
static void release_sprites(ash_iter *it) {
    ASH_EACH(it, row) {
        ++*ash_read(it, Sprite)[row].object;
    }
}

static ash_world *linking_world(void) {
    ash_world *world = fixture_world(&(ash_world_desc){.checkpoints = 3});
    add_listener(world, .name = "release", .run = release_sprites, .on = ASH_ON_RELEASE,
                 .terms = {ASH_READ(Sprite)});
    return world;
}

static void an_object_goes_when_overwritten_removed_despawned_or_the_world_ends(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int objects[4] = {0};
    const ash_entity first = ash_spawn_with(world, ASH_VALUE(Sprite, {&objects[0]}));
    const ash_entity second = ash_spawn_with(world, ASH_VALUE(Sprite, {&objects[2]}));
    const ash_entity third = ash_spawn_with(world, ASH_VALUE(Sprite, {&objects[3]}));

    assert_ok(ash_set(world, first, Sprite, {&objects[1]}));
    assert_ok(ash_remove(world, first, Sprite));
    assert_ok(ash_despawn(world, second));
    assert_ok(ash_set(world, third, Sprite, {&objects[3]}));
    run_ticks(world, 1);
    assert_memory_equal(objects, ((int[]){1, 1, 1, 0}), sizeof objects);

    ash_world_destroy(world);
    assert_memory_equal(objects, ((int[]){1, 1, 1, 1}), sizeof objects);
}

static void an_object_waits_while_a_checkpoint_can_revive_its_entity(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int object = 0;
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Sprite, {&object}));
    assert_ok(ash_checkpoint(world, NULL));

    assert_ok(ash_despawn(world, entity));
    run_ticks(world, 2);
    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_ptr_equal(ash_get(world, entity, Sprite)->object, &object);

    assert_ok(ash_despawn(world, entity));
    run_ticks(world, 1);
    assert_int_equal(object, 0);

    ash_confirm(world, 1);
    run_ticks(world, 1);
    assert_int_equal(object, 1);
    ash_world_destroy(world);
}

static void retaking_a_checkpoint_keeps_the_objects_that_an_older_one_needs(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int object = 0;
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Sprite, {&object}));
    assert_ok(ash_checkpoint(world, NULL));
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));
    assert_ok(ash_despawn(world, entity));
    assert_ok(ash_checkpoint(world, NULL));

    assert_ok(ash_restore(world, 1, NULL, NULL));
    run_ticks(world, 1);
    assert_ok(ash_restore(world, 0, NULL, NULL));

    assert_int_equal(object, 0);
    assert_true(ash_has(world, entity, Sprite));
    ash_world_destroy(world);
}

static void an_entity_that_is_rolled_away_leaves_no_link_on_its_handle(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int object = 0;
    assert_ok(ash_checkpoint(world, NULL));
    const ash_entity ghost = ash_spawn_with(world, ASH_VALUE(Sprite, {&object}));

    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_same(ash_spawn(world, NULL), ghost);
    assert_false(ash_has(world, ghost, Sprite));

    run_ticks(world, 1);
    assert_int_equal(object, 1);
    ash_world_destroy(world);
}

static void a_load_unlinks_every_entity(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int object = 0;
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Sprite, {&object}));
    ash_bytes save = save_of(world);

    assert_ok(load_bytes(world, &save, NULL));
    run_ticks(world, 1);
    assert_true(ash_alive(world, entity));
    assert_false(ash_has(world, entity, Sprite));
    assert_int_equal(object, 1);

    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static void under_random_rollback_the_living_stay_linked_and_each_object_goes_once(void **state) {
    (void)state;
    ash_world *world = linking_world();
    int objects[3000] = {0};
    size_t made = 0;
    ash_rng rng = {11};

    for (size_t step = 0; step < COUNT_OF(objects); step++) {
        const visits living = visit_terms(world, ASH_READ(Enemy));
        for (uint32_t i = 0; i < living.count; i++) {
            assert_true(ash_has(world, living.entities[i], Sprite));
            assert_int_equal(*ash_get(world, living.entities[i], Sprite)->object, 0);
        }

        const uint32_t action = ash_rng_below(&rng, 5);
        if (action == 0) {
            ash_spawn_with(world, ASH_DEFAULT(Enemy), ASH_VALUE(Sprite, {&objects[made]}));
            made++;
        } else if (action == 1 && living.count > 0) {
            assert_ok(ash_despawn(world, living.entities[ash_rng_below(&rng, living.count)]));
        } else if (action == 2) {
            assert_ok(ash_checkpoint(world, NULL));
        } else if (action == 3) {
            (void)ash_restore(world, ash_tick(world) - ash_rng_below(&rng, 3), NULL, NULL);
        } else {
            run_ticks(world, 1);
        }
    }

    ash_world_destroy(world);
    for (size_t i = 0; i < made; i++) {
        assert_int_equal(objects[i], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_goes_when_overwritten_removed_despawned_or_the_world_ends),
        cmocka_unit_test(an_object_waits_while_a_checkpoint_can_revive_its_entity),
        cmocka_unit_test(retaking_a_checkpoint_keeps_the_objects_that_an_older_one_needs),
        cmocka_unit_test(an_entity_that_is_rolled_away_leaves_no_link_on_its_handle),
        cmocka_unit_test(a_load_unlinks_every_entity),
        cmocka_unit_test(under_random_rollback_the_living_stay_linked_and_each_object_goes_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

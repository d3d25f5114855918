/* test_descriptors.c: descriptors and bulk spawns. */
#include "test/ecs/fixture.h"

#define describe(world, ...) ash_descriptor_add(world, &(ash_descriptor_desc){__VA_ARGS__}, &err)

static void later_bases_then_own_values_then_the_spawn_win(void **state) {
    ash_world *world = *state;
    ash_error err;
    const Waypoint path[] = {{1}, {2}};
    const ash_descriptor unit =
        describe(world, .name = "unit",
                 .values = ASH_VALUES(ASH_VALUE(Health, {1}), ASH_VALUE(Position, {1, 1}),
                                      ASH_ARRAY(Waypoint, path, 2)));
    const ash_descriptor tough = describe(
        world, .name = "tough", .values = ASH_VALUES(ASH_VALUE(Health, {50}), ASH_DEFAULT(Marked)));
    const ash_descriptor boss =
        describe(world, .name = "boss", .extends = {unit, tough},
                 .values = ASH_VALUES(ASH_VALUE(Position, {2, 2}), ASH_DEFAULT(Label)));

    const ash_entity plain = ash_spawn(world, &(ash_spawn_desc){.descriptor = boss});
    const ash_entity weak = ash_spawn(
        world, &(ash_spawn_desc){.descriptor = boss, .values = ASH_VALUES(ASH_VALUE(Health, {3}))});

    assert_int_equal(hp_of(world, plain), 50);
    assert_int_equal(hp_of(world, weak), 3);
    assert_true(ash_get(world, plain, Position)->x == 2);
    assert_true(ash_has(world, plain, Marked));
    assert_int_equal(ash_buffer_get(world, plain, Waypoint, NULL)[1].x, 2);
    assert_int_equal(ash_descriptor_info(world, boss)->values.count, 5);
    assert_int_equal(ash_world_stats(world).tables, 1);
}

static void a_descriptor_copies_its_name_and_values(void **state) {
    ash_world *world = *state;
    ash_error err;
    char name[] = "grunt";
    Health health = {4};
    const ash_descriptor grunt =
        describe(world, .name = name, .values = ASH_VALUES({ASH_ID(Health), &health, 0}));
    memset(name, 0, sizeof name);
    memset(&health, 0, sizeof health);

    assert_same(ash_descriptor_find(world, "grunt", NULL), grunt);
    assert_int_equal(hp_of(world, ash_spawn(world, &(ash_spawn_desc){.descriptor = grunt})), 4);
    assert_int_equal(ash_descriptor_find(world, "grnut", &err).bits, 0);
    assert_contains(err.message, "did you mean \"grunt\"?");
}

static void a_faulty_descriptor_is_refused_with_its_cause(void **state) {
    ash_world *world = *state;
    ash_error err;
    assert_int_equal(describe(world, .name = "a").bits, 1);

    assert_int_equal(describe(world, .name = "a").bits, 0);
    assert_contains(err.message, "already a descriptor named a");
    assert_int_equal(describe(world, .name = NULL).bits, 0);
    assert_contains(err.message, "needs a name");
    assert_int_equal(describe(world, .name = "b", .extends = {{9}}).bits, 0);
    assert_contains(err.message, "extends one that does not exist");
    assert_int_equal(describe(world, .name = "b", .values = ASH_VALUES(ASH_DEFAULT(Score))).bits,
                     0);
    assert_contains(err.message, "holds a resource");

    assert_null(ash_descriptor_info(world, (ash_descriptor){2}));
    assert_int_equal(ash_spawn_many(world, &(ash_spawn_desc){.descriptor = {2}, .count = 1}, NULL),
                     ASH_STALE);
}

static void a_bulk_spawn_takes_one_value_for_all_or_one_each(void **state) {
    ash_world *world = *state;
    Health healths[1000];
    ash_entity entities[1000];
    for (int32_t i = 0; i < 1000; i++) {
        healths[i].hp = i;
    }

    ash_spawn_desc desc = {
        .values = ASH_VALUES(ASH_ARRAY(Health, healths, 1000), ASH_VALUE(Target, {ASH_WORLD})),
        .count = 999};
    assert_int_equal(ash_spawn_many(world, &desc, entities), ASH_INVALID);
    desc.count = 1000;
    assert_ok(ash_spawn_many(world, &desc, entities));

    assert_int_equal(ash_world_stats(world).entities, 1000);
    for (int32_t i = 0; i < 1000; i++) {
        assert_int_equal(hp_of(world, entities[i]), i);
        assert_ptr_equal(ash_get(world, entities[i], Health),
                         ash_get(world, entities[0], Health) + i);
        assert_same(ash_get(world, entities[i], Target)->entity, ASH_WORLD);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(later_bases_then_own_values_then_the_spawn_win),
        world_test(a_descriptor_copies_its_name_and_values),
        world_test(a_faulty_descriptor_is_refused_with_its_cause),
        world_test(a_bulk_spawn_takes_one_value_for_all_or_one_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

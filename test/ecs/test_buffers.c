/* test_buffers.c: buffer components. */
#include "test/ecs/fixture.h"

enum { OWNERS = 4, LONGEST = 300 };

typedef struct plain_buffer {
    Waypoint items[LONGEST + 40];
    uint32_t count;
} plain_buffer;

static void assert_holds(const ash_world *world, ash_entity entity, const Waypoint *items,
                         uint32_t count) {
    uint32_t held;
    const Waypoint *elements = ash_buffer_get(world, entity, Waypoint, &held);

    assert_int_equal(held, count);
    assert_int_equal(elements != NULL, count > 0);
    assert_memory_equal(elements, items, count * sizeof *items);
}

static void splicing_agrees_with_a_plain_array(void **state) {
    ash_world *world = *state;
    ash_entity owners[OWNERS];
    plain_buffer models[OWNERS] = {{.count = 0}};
    ash_rng rng = {7};
    assert_ok(ash_spawn_many(
        world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Waypoint)), .count = OWNERS},
        owners));

    for (int step = 0; step < 2000; step++) {
        const uint32_t owner = ash_rng_below(&rng, OWNERS);
        plain_buffer *model = &models[owner];
        const uint32_t at = ash_rng_below(&rng, model->count + 1);
        const uint32_t removed = ash_rng_below(&rng, step % 9 ? 1 : model->count - at + 1);
        const uint32_t added = ash_rng_below(&rng, model->count < LONGEST ? 40 : 1);

        Waypoint *gap = model->items + at;
        memmove(gap + added, gap + removed, (model->count - at - removed) * sizeof *gap);
        for (uint32_t i = 0; i < added; i++) {
            gap[i].x = (int16_t)ash_rng_below(&rng, 30000);
        }
        model->count += added - removed;

        assert_ok(ash_buffer_splice(world, owners[owner], Waypoint, at, removed, gap, added));
        for (uint32_t i = 0; i < OWNERS; i++) {
            assert_holds(world, owners[i], models[i].items, models[i].count);
        }
    }
}

static void a_splice_is_clamped_to_the_end_and_null_adds_defaults(void **state) {
    ash_world *world = *state;
    const Waypoint path[] = {{1}, {2}, {3}};
    const ash_entity entity = ash_spawn_with(world, ASH_ARRAY(Waypoint, path, 3));

    assert_ok(ash_buffer_splice(world, entity, Waypoint, 2, 99, NULL, 2));
    assert_ok(ash_buffer_push(world, entity, Waypoint, {9}));
    assert_holds(world, entity, (Waypoint[]){{1}, {2}, {0}, {0}, {9}}, 5);
}

static void each_entity_of_a_spawn_has_a_buffer_of_its_own(void **state) {
    ash_world *world = *state;
    const Waypoint path[] = {{1}, {2}};
    ash_entity pair[2];
    assert_ok(ash_spawn_many(
        world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_ARRAY(Waypoint, path, 2)), .count = 2},
        pair));

    ash_buffer_edit(world, pair[0], Waypoint, NULL)[1].x = 5;
    assert_ok(ash_add(world, pair[0], Enemy));

    assert_holds(world, pair[0], (Waypoint[]){{1}, {5}}, 2);
    assert_holds(world, pair[1], path, 2);
}

static void a_buffer_that_is_missing_or_too_long_is_an_error(void **state) {
    ash_world *world = *state;
    const ash_entity entity = ash_spawn(world, NULL);

    assert_int_equal(ash_buffer_push(world, entity, Waypoint, {1}), ASH_NOT_FOUND);
    assert_int_equal(ash_buffer_push(world, ASH_NO_ENTITY, Waypoint, {1}), ASH_STALE);
    assert_holds(world, entity, NULL, 0);

    assert_ok(ash_set(world, entity, Waypoint, {4}));
    assert_int_equal(ash_buffer_splice(world, entity, Waypoint, 0, 0, NULL, ASH_MAX_BUFFER_LENGTH),
                     ASH_LIMIT);
    assert_holds(world, entity, &(Waypoint){4}, 1);
}

static void the_memory_of_despawned_buffers_is_reused(void **state) {
    ash_world *world = *state;
    const Waypoint path[100] = {{0}};
    size_t bytes = 0;

    for (int i = 0; i < 100; i++) {
        assert_ok(ash_despawn(world, ash_spawn_with(world, ASH_ARRAY(Waypoint, path, 100))));
        bytes = i == 1 ? ash_world_stats(world).bytes : bytes;
    }
    assert_int_equal(ash_world_stats(world).bytes, bytes);
}

static void a_buffer_of_the_rule_book_is_frozen_too(void **state) {
    (void)state;
    ash_component route = Waypoint_component;
    route.flags |= ASH_RULE;
    ash_world *world = ash_world_create(NULL, NULL);
    assert_ok(ash_set_id(world, ASH_WORLD, &route, &(Waypoint){1}));
    assert_ok(ash_buffer_splice_id(world, ASH_WORLD, &route, 0, 0, NULL, 1));
    ash_freeze(world);

    assert_int_equal(ash_buffer_splice_id(world, ASH_WORLD, &route, 0, 1, NULL, 0), ASH_FROZEN);
    assert_null(ash_buffer_edit_id(world, ASH_WORLD, &route, NULL));
    ash_world_destroy(world);
}

static void a_splice_may_take_its_elements_from_the_same_buffer(void **state) {
    ash_world *world = *state;
    const Waypoint start[] = {{1}, {2}, {3}};
    const ash_entity hero = ash_spawn_with(world, ASH_ARRAY(Waypoint, start, 3));

    assert_ok(ash_buffer_splice(world, hero, Waypoint, 0, 0,
                                ash_buffer_get(world, hero, Waypoint, NULL) + 2, 1));
    assert_ok(ash_buffer_splice(world, hero, Waypoint, 4, 0,
                                ash_buffer_get(world, hero, Waypoint, NULL), 2));
    assert_ok(ash_buffer_splice(world, hero, Waypoint, 0, 3,
                                ash_buffer_get(world, hero, Waypoint, NULL) + 2, 1));

    const Waypoint expected[] = {{2}, {3}, {3}, {1}};
    uint32_t count;
    assert_memory_equal(ash_buffer_get(world, hero, Waypoint, &count), expected, sizeof expected);
    assert_int_equal(count, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(splicing_agrees_with_a_plain_array),
        world_test(a_splice_is_clamped_to_the_end_and_null_adds_defaults),
        world_test(each_entity_of_a_spawn_has_a_buffer_of_its_own),
        world_test(a_buffer_that_is_missing_or_too_long_is_an_error),
        world_test(the_memory_of_despawned_buffers_is_reused),
        cmocka_unit_test(a_buffer_of_the_rule_book_is_frozen_too),
        world_test(a_splice_may_take_its_elements_from_the_same_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

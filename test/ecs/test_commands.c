/* test_commands.c: calls that are queued. */
#include "test/ecs/fixture.h"

static void adding_then_clearing_leaves_a_living_empty_entity(void **state) {
    ash_world *world = *state;
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Position), ASH_DEFAULT(Marked));

    ash_defer(world);
    assert_ok(ash_add(world, entity, Health));
    assert_ok(ash_clear(world, entity));
    assert_true(ash_has(world, entity, Position));
    assert_ok(ash_flush(world, NULL));

    assert_true(ash_alive(world, entity));
    assert_int_equal(ash_components_of(world, entity, NULL, 0), 0);
}

static void a_command_for_a_despawned_entity_reaches_no_other(void **state) {
    ash_world *world = *state;
    const ash_entity first = ash_spawn(world, NULL);

    ash_defer(world);
    assert_ok(ash_add(world, first, Enemy));
    assert_ok(ash_despawn(world, first));
    assert_ok(ash_add(world, first, Marked));
    assert_ok(ash_flush(world, NULL));

    ash_defer(world);
    const ash_entity second = ash_spawn(world, NULL);
    assert_int_equal((uint32_t)second.bits, (uint32_t)first.bits);
    assert_int_equal(ash_add(world, first, Position), ASH_STALE);
    assert_ok(ash_set(world, second, Health, {2}));
    assert_ok(ash_flush(world, NULL));

    assert_int_equal(hp_of(world, second), 2);
    assert_int_equal(ash_components_of(world, second, NULL, 0), 1);
}

static uint64_t hash_after_awkward_sequences(bool queued) {
    ash_world *world = fixture_world(NULL);
    const ash_group groups[] = {ash_group_create(world), ash_group_create(world),
                                ash_group_create(world)};
    ash_entity all[5];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 5, all);
    if (queued) {
        ash_defer(world);
    }

    const ash_entity sleeper = spawn_health(world, 8);
    assert_ok(ash_set_active(world, sleeper, false));
    assert_ok(ash_set_parent(world, sleeper, all[4]));
    assert_ok(ash_despawn(world, spawn_health(world, 9)));

    assert_ok(ash_remove(world, all[0], Health));
    assert_ok(ash_set_group(world, all[0], groups[0]));
    assert_ok(ash_set_group(world, all[1], groups[0]));
    assert_ok(ash_set_group(world, all[1], groups[1]));
    assert_ok(ash_set_parked(world, groups[1], true));
    assert_ok(ash_set_group(world, all[2], groups[2]));
    assert_ok(ash_group_destroy(world, groups[2]));

    assert_ok(queued ? ash_flush(world, NULL) : ASH_OK);
    assert_int_equal(hp_of(world, all[3]), 3);

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    return hash;
}

static void queued_calls_end_as_direct_ones_do(void **state) {
    (void)state;
    assert_int_equal(hash_after_awkward_sequences(true), hash_after_awkward_sequences(false));
}

static void a_queued_spawn_is_alive_at_once_and_copies_its_values(void **state) {
    ash_world *world = *state;
    Health healths[] = {{1}, {2}};
    ash_entity pair[2];

    ash_defer(world);
    ash_defer(world);
    assert_ok(ash_spawn_many(
        world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_ARRAY(Health, healths, 2)), .count = 2},
        pair));
    memset(healths, 0, sizeof healths);

    assert_ok(ash_flush(world, NULL));
    assert_true(ash_alive(world, pair[1]) && ash_active(world, pair[1]));
    assert_false(ash_has(world, pair[1], Health));

    assert_ok(ash_flush(world, NULL));
    assert_int_equal(hp_of(world, pair[1]), 2);
    assert_int_equal(ash_flush(world, NULL), ASH_INVALID);
}

static void a_spawn_into_a_group_that_has_gone_is_dropped(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    ash_entity orphan;

    ash_defer(world);
    assert_ok(ash_group_destroy(world, group));
    spawn_numbered(world, group, 1, &orphan);
    assert_ok(ash_flush(world, NULL));

    assert_false(ash_alive(world, orphan));
    assert_int_equal(ash_world_stats(world).entities, 0);
}

static void what_is_sure_to_fail_is_refused_when_it_is_queued(void **state) {
    (void)state;
    ash_world *world = fixture_world(&(ash_world_desc){.max_entities = 2});
    const ash_entity entity = spawn_health(world, 1);
    const Health three[3] = {{0}};
    const uint64_t hash = ash_hash(world);

    ash_defer(world);
    assert_int_equal(ash_remove(world, entity, Score), ASH_INVALID);
    assert_int_equal(ash_despawn(world, ASH_WORLD), ASH_INVALID);
    assert_int_equal(ash_spawn_many(world, &(ash_spawn_desc){.count = 2}, NULL), ASH_LIMIT);
    assert_int_equal(ash_spawn_many(world, &(ash_spawn_desc){.count = 3}, NULL), ASH_LIMIT);
    assert_int_equal(ash_spawn_many(world, &(ash_spawn_desc){.group = {5}, .count = 1}, NULL),
                     ASH_STALE);
    assert_same(ash_spawn_with(world, ASH_ARRAY(Health, three, 3)), ASH_NO_ENTITY);
    assert_int_equal(ash_step(world, NULL), ASH_INVALID);
    assert_ok(ash_flush(world, NULL));

    assert_int_equal(cold_hash(world), hash);
    ash_world_destroy(world);
}

static void breed(ash_iter *it) {
    ASH_EACH(it, row) {
        spawn_health(it->world, ash_read(it, Health)[row].hp + 1);
    }
}

static void a_system_changes_the_world_when_it_returns(void **state) {
    ash_world *world = *state;
    visits seen = {.count = 0};
    spawn_numbered(world, ASH_DEFAULT_GROUP, 3, NULL);
    add_system(world, .name = "breed", .run = breed, .query.terms = {ASH_READ(Health)});
    add_system(world, .name = "count", .run = note_visits, .user = &seen,
               .query.terms = {ASH_READ(Health)});

    run_ticks(world, 1);
    assert_int_equal(seen.count, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(adding_then_clearing_leaves_a_living_empty_entity),
        world_test(a_command_for_a_despawned_entity_reaches_no_other),
        cmocka_unit_test(queued_calls_end_as_direct_ones_do),
        world_test(a_queued_spawn_is_alive_at_once_and_copies_its_values),
        world_test(a_spawn_into_a_group_that_has_gone_is_dropped),
        cmocka_unit_test(what_is_sure_to_fail_is_refused_when_it_is_queued),
        world_test(a_system_changes_the_world_when_it_returns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

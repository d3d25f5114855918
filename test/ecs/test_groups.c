/* test_groups.c: groups, parking and reset. */
#include "test/ecs/fixture.h"

enum { MEMBERS = 600 };

static void a_parked_group_is_seen_only_by_queries_that_ask(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    const ash_entity outsider = spawn_health(world, 1);
    ash_entity member;
    spawn_numbered(world, group, 1, &member);
    assert_ok(ash_add(world, member, Marked));

    assert_ok(ash_set_parked(world, group, true));
    assert_int_equal(ash_group_state_of(world, group), ASH_GROUP_PARKED);
    assert_visited(visit_terms(world, ASH_READ(Health)), outsider);
    assert_int_equal(visit_terms(world, ASH_READ(Marked)).count, 0);
    assert_visited(visit_once(world, &(ash_query_desc){.include_parked = true}), outsider, member);
    assert_int_equal(hp_of(world, member), 0);

    assert_ok(ash_set_parked(world, group, false));
    assert_visited(visit_terms(world, ASH_READ(Health)), outsider, member);
}

static void moving_to_a_group_keeps_data_and_the_active_bit(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    const ash_entity entity = spawn_health(world, 8);
    assert_ok(ash_set_active(world, entity, false));

    assert_ok(ash_set_group(world, entity, group));
    assert_same(ash_group_of(world, entity), group);
    assert_int_equal(hp_of(world, entity), 8);
    assert_false(ash_active(world, entity));
}

static void destroying_a_group_takes_its_members_and_their_descendants(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    const ash_entity parent = spawn_health(world, 1);
    const ash_entity child = spawn_health(world, 2);
    ash_entity members[2];
    spawn_numbered(world, group, 2, members);
    assert_ok(ash_set_parent(world, members[0], parent));
    assert_ok(ash_set_parent(world, members[1], members[0]));
    assert_ok(ash_set_parent(world, child, members[1]));

    assert_ok(ash_group_destroy(world, group));
    assert_visited(visit_terms(world, ASH_READ(Health)), parent);
    assert_int_equal(ash_world_stats(world).groups, 0);
}

static void a_group_that_is_gone_stays_gone_when_its_slot_is_reused(void **state) {
    ash_world *world = *state;
    const ash_group old = ash_group_create(world);
    assert_ok(ash_group_destroy(world, old));
    const ash_group fresh = ash_group_create(world);
    ash_entity member;
    spawn_numbered(world, fresh, 1, &member);

    assert_int_equal(ash_group_state_of(world, old), ASH_GROUP_GONE);
    assert_int_equal(ash_set_parked(world, old, true), ASH_STALE);
    assert_int_equal(ash_set_group(world, member, old), ASH_STALE);
    assert_int_equal(ash_group_reset(world, old, NULL, 0), ASH_STALE);
    assert_int_equal(visit_once(world, &(ash_query_desc){.group = old}).count, 0);
    assert_int_equal(ash_group_destroy(world, ASH_DEFAULT_GROUP), ASH_INVALID);
}

static void wear_out(ash_world *world, const ash_entity *members, ash_rng *rng) {
    for (int i = 0; i < 5; i++) {
        const ash_entity member = members[ash_rng_below(rng, MEMBERS)];

        ash_edit(world, member, Health)->hp = -1;
        ash_edit(world, member, Label)->rank = 9;
        ash_edit(world, member, Target)->entity = member;
        assert_ok(ash_buffer_push(world, member, Waypoint, {7}));
        assert_ok(ash_add(world, member, Marked));
        assert_ok(ash_set_active(world, member, false));
    }
}

static void a_reset_group_equals_a_new_one_directly_queued_and_after_a_restore(void **state) {
    ash_world *world = *state;
    Health healths[MEMBERS];
    ash_entity members[MEMBERS];
    for (int32_t i = 0; i < MEMBERS; i++) {
        healths[i].hp = i;
    }

    const ash_spawn_desc spawn = {.values = ASH_VALUES(ASH_ARRAY(Health, healths, MEMBERS),
                                                       ASH_DEFAULT(Label), ASH_DEFAULT(Target),
                                                       ASH_DEFAULT(Waypoint)),
                                  .group = ash_group_create(world),
                                  .count = MEMBERS};
    assert_ok(ash_spawn_many(world, &spawn, members));
    assert_ok(ash_group_reset(world, spawn.group, NULL, 0));
    const uint64_t as_new = ash_hash(world);

    ash_rng rng = {3};
    for (int round = 0; round < 12; round++) {
        wear_out(world, members, &rng);
        if (round % 3 == 1) {
            assert_ok(ash_checkpoint(world, NULL));
            assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
            assert_ok(ash_restore(world, 0, NULL, NULL));
        } else if (round % 3 == 2) {
            ash_defer(world);
        }

        assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
        assert_ok(ash_deferred(world) ? ash_flush(world, NULL) : ASH_OK);
        assert_int_equal(ash_hash(world), as_new);
    }
}

static void a_reset_keeps_links_and_leaves_other_groups_alone(void **state) {
    ash_world *world = *state;
    const ash_spawn_desc spawn = {
        .values = ASH_VALUES(ASH_DEFAULT(Health)), .group = ash_group_create(world), .count = 2};
    const ash_entity outsider = ash_spawn_with(world, ASH_DEFAULT(Marked));
    ash_entity members[2];
    assert_ok(ash_spawn_many(world, &spawn, members));
    assert_ok(ash_add(world, members[0], Sprite));
    assert_ok(ash_add(world, members[0], Marked));
    assert_ok(ash_set_parent(world, members[1], outsider));

    assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
    assert_true(ash_has(world, members[0], Sprite) && ash_has(world, members[1], ash_family));
    assert_visited(visit_terms(world, ASH_READ(Marked)), outsider);
}

static void a_reset_of_a_table_that_lost_a_row_changes_nothing(void **state) {
    ash_world *world = *state;
    const ash_spawn_desc spawn = {
        .values = ASH_VALUES(ASH_DEFAULT(Health)), .group = ash_group_create(world), .count = 2};
    ash_entity members[2];
    assert_ok(ash_spawn_many(world, &spawn, members));
    assert_ok(ash_despawn(world, members[0]));
    const uint64_t hash = ash_hash(world);

    assert_int_equal(ash_group_reset(world, spawn.group, &spawn, 1), ASH_INVALID);

    ash_error err;
    ash_defer(world);
    assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
    assert_int_equal(ash_flush(world, &err), ASH_INVALID);
    assert_contains(err.message, "a queued group reset failed");
    assert_int_equal(cold_hash(world), hash);
}

static void repeating_a_spawn_notices_that_its_group_has_gone(void **state) {
    ash_world *world = *state;
    assert_ok(ash_checkpoint(world, NULL));
    ash_spawn_desc desc = {.values = ASH_VALUES(ASH_VALUE(Health, {1})),
                           .group = ash_group_create(world)};

    assert_true(ash_spawn(world, &desc).bits != 0);
    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_same(ash_spawn(world, &desc), ASH_NO_ENTITY);

    desc.group = ash_group_create(world);
    assert_true(ash_spawn(world, &desc).bits != 0);
    assert_ok(ash_group_destroy(world, desc.group));
    assert_same(ash_spawn(world, &desc), ASH_NO_ENTITY);
}

static void a_reset_takes_what_a_refilled_array_holds(void **state) {
    ash_world *world = *state;
    Health healths[MEMBERS] = {{0}};
    ash_entity members[MEMBERS];
    const ash_spawn_desc spawn = {.values = ASH_VALUES(ASH_ARRAY(Health, healths, MEMBERS)),
                                  .group = ash_group_create(world),
                                  .count = MEMBERS};
    assert_ok(ash_spawn_many(world, &spawn, members));

    for (int32_t round = 1; round < 4; round++) {
        healths[MEMBERS - round].hp = round;
        ash_hash(world);
        assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
        assert_int_equal(hp_of(world, members[MEMBERS - round]), round);

        const uint64_t hash = ash_hash(world);
        assert_int_equal(cold_hash(world), hash);
    }
}

static void a_reset_from_constant_arrays_rewrites_what_was_written(void **state) {
    ash_world *world = *state;
    static const Health healths[MEMBERS] = {{7}};
    ash_entity members[MEMBERS];
    const ash_spawn_desc spawn = {.values = ASH_VALUES(ASH_ARRAY(Health, healths, MEMBERS)),
                                  .group = ash_group_create(world),
                                  .count = MEMBERS,
                                  .constant_arrays = true};
    assert_ok(ash_spawn_many(world, &spawn, members));

    ash_edit(world, members[0], Health)->hp = 0;
    assert_ok(ash_group_reset(world, spawn.group, &spawn, 1));
    assert_int_equal(hp_of(world, members[0]), 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_parked_group_is_seen_only_by_queries_that_ask),
        world_test(moving_to_a_group_keeps_data_and_the_active_bit),
        world_test(destroying_a_group_takes_its_members_and_their_descendants),
        world_test(a_group_that_is_gone_stays_gone_when_its_slot_is_reused),
        world_test(a_reset_group_equals_a_new_one_directly_queued_and_after_a_restore),
        world_test(a_reset_keeps_links_and_leaves_other_groups_alone),
        world_test(a_reset_of_a_table_that_lost_a_row_changes_nothing),
        world_test(repeating_a_spawn_notices_that_its_group_has_gone),
        world_test(a_reset_takes_what_a_refilled_array_holds),
        world_test(a_reset_from_constant_arrays_rewrites_what_was_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_listeners.c: what listeners hear, and when. */
#include "test/ecs/fixture.h"

static void additions_come_once_a_table_in_row_order(void **state) {
    ash_world *world = *state;
    visits heard = {.count = 0};
    ash_entity all[3];
    listen_to(world, ASH_ON_ADD, ASH_ID(Marked), &heard);
    spawn_numbered(world, ASH_DEFAULT_GROUP, 3, all);

    assert_ok(ash_add(world, all[2], Marked));
    const ash_entity enemy = ash_spawn_with(world, ASH_DEFAULT(Enemy), ASH_DEFAULT(Marked));
    assert_ok(ash_add(world, all[0], Marked));
    assert_int_equal(heard.calls, 0);

    run_ticks(world, 2);
    assert_visited(heard, enemy, all[0], all[2]);
    assert_int_equal(heard.calls, 2);
}

static void add_up_removed(ash_iter *it) {
    ASH_EACH(it, row) {
        *(int32_t *)it->user += ash_read(it, Health)[row].hp;
    }
}

static void removals_come_with_their_values_however_they_happened(void **state) {
    ash_world *world = *state;
    int32_t sum = 0;
    add_listener(world, .name = "sum", .run = add_up_removed, .on = ASH_ON_REMOVE,
                 .terms = {ASH_READ(Health)}, .user = &sum);
    const ash_group group = ash_group_create(world);
    const ash_entity all[] = {spawn_health(world, 1), spawn_health(world, 10),
                              spawn_health(world, 100), spawn_health(world, 1000)};
    assert_ok(ash_set_group(world, all[3], group));
    run_ticks(world, 1);

    assert_ok(ash_remove(world, all[0], Health));
    assert_ok(ash_clear(world, all[1]));
    assert_ok(ash_despawn(world, all[2]));
    assert_ok(ash_group_destroy(world, group));
    run_ticks(world, 2);
    assert_int_equal(sum, 1111);
}

static void only_the_net_change_is_heard(void **state) {
    ash_world *world = *state;
    visits heard = {.count = 0};
    const ash_group group = ash_group_create(world);
    for (ash_change on = ASH_ON_REMOVE; on <= ASH_ON_ACTIVATE; on++) {
        if (on != ASH_ON_RELEASE) {
            listen_to(world, on, on <= ASH_ON_ADD ? ASH_ID(Marked) : NULL, &heard);
        }
    }

    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Marked));
    assert_ok(ash_remove(world, entity, Marked));
    assert_ok(ash_set_active(world, entity, false));
    assert_ok(ash_set_active(world, entity, true));
    assert_ok(ash_set_parked(world, group, true));
    assert_ok(ash_set_parked(world, group, false));

    run_ticks(world, 1);
    assert_int_equal(heard.calls, 0);
}

static void a_change_of_activity_follows_its_row_and_is_filtered_by_terms(void **state) {
    ash_world *world = *state;
    visits down = {.count = 0};
    visits up = {.count = 0};
    ash_entity all[200];
    listen_to(world, ASH_ON_DEACTIVATE, ASH_ID(Health), &down);
    listen_to(world, ASH_ON_ACTIVATE, NULL, &up);
    spawn_numbered(world, ASH_DEFAULT_GROUP, 200, all);

    assert_ok(ash_set_active(world, ash_spawn(world, NULL), false));
    assert_ok(ash_set_active(world, all[199], false));
    assert_ok(ash_set_active(world, all[70], false));
    assert_ok(ash_set_active(world, all[5], false));
    assert_ok(ash_add(world, all[5], Position));
    run_ticks(world, 1);
    assert_visited(down, all[199], all[70], all[5]);

    assert_ok(ash_set_active(world, all[70], true));
    run_ticks(world, 1);
    assert_visited(up, all[70]);
    assert_int_equal(down.calls, 2);
}

static void parking_waking_and_resetting_send_one_notice_and_no_rows(void **state) {
    ash_world *world = *state;
    visits heard[4] = {{.count = 0}};
    const ash_change changes[] = {ASH_ON_PARK, ASH_ON_WAKE, ASH_ON_RESET, ASH_ON_ACTIVATE};
    const ash_group group = ash_group_create(world);
    ash_entity members[9];
    spawn_numbered(world, group, 9, members);
    for (int i = 0; i < 4; i++) {
        listen_to(world, changes[i], NULL, &heard[i]);
    }

    assert_ok(ash_set_active(world, members[1], false));
    assert_ok(ash_set_parked(world, group, true));
    run_ticks(world, 1);
    assert_ok(ash_group_reset(world, group, NULL, 0));
    assert_ok(ash_set_parked(world, group, false));
    run_ticks(world, 2);

    for (int i = 0; i < 3; i++) {
        assert_int_equal(heard[i].calls, 1);
        assert_int_equal(heard[i].count, 0);
        assert_same(heard[i].group, group);
    }
    assert_int_equal(heard[3].calls, 0);
}

static void spawn_another(ash_iter *it) {
    spawn_health(it->world, 1);
}

static void a_chain_of_changes_is_cut_after_the_last_round_and_goes_on_next_tick(void **state) {
    ash_world *world = *state;
    add_listener(world, .name = "chain", .run = spawn_another, .on = ASH_ON_ADD,
                 .terms = {ASH_READ(Health)});
    spawn_health(world, 1);

    run_sync_ticks(world, 1);
    assert_int_equal(ash_world_stats(world).entities, 1 + ASH_MAX_ROUNDS);
    run_sync_ticks(world, 1);
    assert_int_equal(ash_world_stats(world).entities, 1 + 2 * ASH_MAX_ROUNDS);
}

static void a_transient_tag_is_heard_to_go(void **state) {
    ash_world *world = *state;
    visits heard = {.count = 0};
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Hit));
    listen_to(world, ASH_ON_REMOVE, ASH_ID(Hit), &heard);

    run_ticks(world, 1);
    assert_visited(heard, entity);
}

static void a_faulty_listener_is_refused_with_its_cause(void **state) {
    const struct {
        ash_listener_desc desc;
        const char *cause;
    } cases[] = {
        {{.run = note_visits}, "the listener faulty needs a function and what it is `on`"},
        {{.on = ASH_ON_ADD}, "as its first term"},
        {{.on = ASH_ON_PARK, .terms = {ASH_READ(Health)}}, "takes no terms"},
        {{.on = ASH_ON_DEACTIVATE, .terms = {ASH_READ(Marked)}}, "cannot filter by a sparse"},
        {{.on = ASH_ON_REMOVE, .terms = {ASH_WRITE(Health)}}, "one term, to read"},
        {{.on = ASH_ON_REMOVE, .terms = {ASH_READ(Sprite)}}, "needs ASH_ON_RELEASE"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_listener_desc desc = cases[i].desc;
        ash_error err;
        desc.name = "faulty";
        desc.run = note_visits;

        assert_int_equal(ash_listener_add(*state, &desc, &err), ASH_INVALID);
        assert_contains(err.message, cases[i].cause);
    }
}

static void links_that_wait_for_different_checkpoints_are_released_in_turn(void **state) {
    ash_world *world = *state;
    visits released = {.count = 0};
    ash_entity linked[3];
    listen_to(world, ASH_ON_RELEASE, ASH_ID(Sprite), &released);
    assert_ok(ash_spawn_many(
        world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Sprite)), .count = 3}, linked));

    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(ash_checkpoint(world, NULL));
        assert_ok(ash_despawn(world, linked[i]));
        run_ticks(world, 1);
    }
    assert_ok(ash_remove(world, linked[2], Sprite));
    run_ticks(world, 1);
    assert_visited(released, linked[2]);

    ash_confirm(world, 1);
    run_ticks(world, 1);
    assert_visited(released, linked[2], linked[0]);

    ash_confirm(world, 2);
    run_ticks(world, 1);
    assert_visited(released, linked[2], linked[0], linked[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(additions_come_once_a_table_in_row_order),
        world_test(removals_come_with_their_values_however_they_happened),
        world_test(only_the_net_change_is_heard),
        world_test(a_change_of_activity_follows_its_row_and_is_filtered_by_terms),
        world_test(parking_waking_and_resetting_send_one_notice_and_no_rows),
        world_test(a_chain_of_changes_is_cut_after_the_last_round_and_goes_on_next_tick),
        world_test(a_transient_tag_is_heard_to_go),
        world_test(a_faulty_listener_is_refused_with_its_cause),
        world_test(links_that_wait_for_different_checkpoints_are_released_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

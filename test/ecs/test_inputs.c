/* test_inputs.c: input records, patches, and the replicas that predict from them. */
#include "test/ecs/fixture.h"

#include <stdio.h>

static void count_in_order(ash_iter *it) {
    int32_t *count = it->user;

    ASH_EACH_INPUT(it->world, Health, input) {
        assert_int_equal(input->player, *count);
        assert_int_equal(((const Health *)input->value)->hp, 100 + *count);
        ++*count;
    }
}

static void inputs_arrive_in_order_by_type_for_one_tick(void **state) {
    ash_world *world = *state;
    int32_t count = 0;
    add_task(world, "read", count_in_order, &count);

    for (int32_t i = 0; i < 50; i++) {
        assert_ok(ash_submit(world, (uint32_t)i, Health, {100 + i}));
        assert_ok(ash_submit_id(world, 0, ASH_ID(Enemy), NULL));
    }
    assert_null(ash_next_input(world, ASH_ID(Label), NULL));

    run_ticks(world, 2);
    assert_int_equal(count, 50);
}

static void a_waiting_input_can_be_submitted_again(void **state) {
    ash_world *world = *state;
    assert_ok(ash_submit(world, 0, Health, {77}));

    for (int i = 0; i < 20; i++) {
        const ash_input *first = ash_next_input(world, NULL, NULL);
        assert_ok(ash_submit_id(world, 1, first->type, first->value));
    }
    ASH_EACH_INPUT(world, Health, input) {
        assert_int_equal(((const Health *)input->value)->hp, 77);
    }
}

static void submit_patch(ash_world *world, ash_patch patch, const char *component,
                         const char *field) {
    (void)snprintf(patch.component, sizeof patch.component, "%s", component);
    (void)snprintf(patch.field, sizeof patch.field, "%s", field);
    assert_ok(ash_submit(world, 0, ash_patch, patch));
}

static void a_patch_writes_a_field_as_the_tick_starts(void **state) {
    ash_world *world = *state;
    const Waypoint path[] = {{1}, {2}};
    const ash_entity entity =
        ash_spawn_with(world, ASH_DEFAULT(Label), ASH_ARRAY(Waypoint, path, 2));

    submit_patch(world, (ash_patch){.entity = entity, .offset = 1, .size = 1, .bytes = {'i'}},
                 "Label", "text");
    submit_patch(world, (ash_patch){.entity = entity, .element = 1, .size = 2, .bytes = {9}},
                 "Waypoint", "x");
    assert_string_equal(ash_get(world, entity, Label)->text, "none");

    run_sync_ticks(world, 1);
    assert_string_equal(ash_get(world, entity, Label)->text, "nine");
    assert_int_equal(ash_buffer_get(world, entity, Waypoint, NULL)[1].x, 9);
}

static void a_patch_that_does_not_fit_is_dropped(void **state) {
    (void)state;
    ash_world *worlds[2] = {fixture_world(NULL), fixture_world(NULL)};
    ash_entity entity;
    for (int i = 0; i < 2; i++) {
        entity = ash_spawn_with(worlds[i], ASH_DEFAULT(Health), ASH_DEFAULT(Waypoint));
        assert_ok(ash_set_parent(worlds[i], entity, ash_spawn(worlds[i], NULL)));
        assert_ok(ash_add(worlds[i], ASH_WORLD, Gravity));
        ash_freeze(worlds[i]);
    }

    const ash_patch one = {.entity = entity, .size = 1, .bytes = {9}};
    submit_patch(worlds[0], one, "Nothing", "hp");
    submit_patch(worlds[0], one, "Health", "nothing");
    submit_patch(worlds[0], one, "Position", "x");
    submit_patch(worlds[0], one, "Waypoint", "x");
    submit_patch(worlds[0], one, "ash_family", "parent");
    submit_patch(worlds[0], (ash_patch){.entity = entity, .offset = 1, .size = 4, .bytes = {9}},
                 "Health", "hp");
    submit_patch(worlds[0], (ash_patch){.entity = entity, .element = 1, .size = 1, .bytes = {9}},
                 "Health", "hp");
    submit_patch(worlds[0], (ash_patch){.entity = ASH_WORLD, .size = 1, .bytes = {9}}, "Gravity",
                 "pull");

    run_ticks(worlds[0], 1);
    run_ticks(worlds[1], 1);
    assert_int_equal(cold_hash(worlds[0]), ash_hash(worlds[1]));
    ash_world_destroy(worlds[0]);
    ash_world_destroy(worlds[1]);
}

static void heal_and_mark(ash_iter *it) {
    Health *health = ash_write(it, Health);

    ASH_EACH(it, row) {
        health[row].hp += ash_has(it->world, it->entities[row], Hit) ? 1000 : 1;
        assert_ok(ash_add(it->world, it->entities[row], Hit));
        assert_ok(ash_emit(it->world, Health, health[row]));
    }
}

static void count_signal(void *user) {
    ++*(int *)user;
}

static void a_replica_predicts_only_the_entities_marked_for_it(void **state) {
    ash_world *world = fixture_world(&(ash_world_desc){.replica = true});
    visits authority = {.count = 0};
    visits shown = {.count = 0};
    int events = 0;
    add_task(world, "judge", note_visits, &authority);
    add_system(world, .name = "heal", .run = heal_and_mark, .role = ASH_PREDICTED,
               .query.terms = {ASH_WRITE(Health)});
    add_system(world, .name = "draw", .run = note_visits, .user = &shown, .role = ASH_PRESENTATION);
    assert_ok(ash_subscribe(
        ash_world_bus(world),
        &(ash_subscription){.type = ASH_ID(Health), .signal = count_signal, .user = &events}));
    const ash_entity mine = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(ash_predicted));
    const ash_entity theirs = spawn_health(world, 0);

    run_ticks(world, 1);
    assert_ok(ash_add(world, theirs, Hit));
    assert_ok(ash_predict(world, 40, NULL));
    assert_ok(ash_predict(world, 41, NULL));

    assert_int_equal(ash_tick(world), 42);
    assert_int_equal(hp_of(world, mine), 3);
    assert_int_equal(hp_of(world, theirs), 0);
    assert_true(ash_has(world, theirs, Hit));
    assert_int_equal(authority.calls, 0);
    assert_int_equal(shown.calls, 1);
    assert_int_equal(events, 1);
    assert_int_equal(ash_predict(*state, 0, NULL), ASH_INVALID);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(inputs_arrive_in_order_by_type_for_one_tick),
        world_test(a_waiting_input_can_be_submitted_again),
        world_test(a_patch_writes_a_field_as_the_tick_starts),
        cmocka_unit_test(a_patch_that_does_not_fit_is_dropped),
        world_test(a_replica_predicts_only_the_entities_marked_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

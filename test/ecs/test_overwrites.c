/* test_overwrites.c: a queued change never undoes a later one that acts at once. */
#include "test/ecs/fixture.h"

/* One call, chosen by the stream. An edit is made only where both worlds have the value. */
static void make_call(ash_world *world, const ash_entity *entities, bool *editable, ash_rng *rng) {
    const uint32_t which = ash_rng_below(rng, 3);
    const ash_entity entity = entities[which];
    const int32_t number = (int32_t)ash_rng_below(rng, 5);
    const uint32_t choice = ash_rng_below(rng, 8);

    if (choice < 2) {
        assert_ok(ash_set(world, entity, Health, {number}));
    } else if (choice == 2) {
        assert_ok(ash_add(world, entity, Health));
    } else if (choice == 3) {
        assert_ok(number ? ash_remove(world, entity, Health) : ash_clear(world, entity));
    } else if (editable[which]) {
        ash_edit(world, entity, Health)->hp += number;
    }
    editable[which] = choice < 3 || (choice > 3 && editable[which]);
}

static void queued_calls_and_edits_end_as_direct_ones_do(void **state) {
    (void)state;

    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t hashes[2];

        for (int queues = 0; queues < 2; queues++) {
            ash_world *world = fixture_world(NULL);
            visits removed = {.count = 0};
            ash_entity entities[3];
            bool editable[3] = {true, true, true};
            ash_rng rng = {seed};
            spawn_numbered(world, ASH_DEFAULT_GROUP, 3, entities);
            listen_to(world, ASH_ON_REMOVE, ASH_ID(Health), &removed);

            if (queues) {
                ash_defer(world);
            }
            for (int i = 0; i < 12; i++) {
                make_call(world, entities, editable, &rng);
            }
            assert_ok(queues ? ash_flush(world, NULL) : ASH_OK);

            hashes[queues] = ash_hash(world);
            ash_world_destroy(world);
        }
        assert_int_equal(hashes[0], hashes[1]);
    }
}

static void set_then_add_one(ash_iter *it) {
    const ash_entity hero = it->entities[0];
    assert_ok(ash_set(it->world, hero, Health, {10}));
    assert_ok(ash_set(it->world, ASH_WORLD, Score, {20}));
    assert_int_not_equal(hp_of(it->world, hero), 10);

    ash_edit(it->world, hero, Health)->hp++;
    ash_edit(it->world, ASH_WORLD, Score)->points++;
}

static void an_edit_in_a_system_starts_from_the_value_just_set(void **state) {
    ash_world *world = *state;
    const ash_entity hero = spawn_health(world, 1);
    assert_ok(ash_add(world, ASH_WORLD, Score));
    add_system(world, .name = "score", .run = set_then_add_one, .query.terms = {ASH_READ(Health)});

    run_sync_ticks(world, 2);
    assert_int_equal(hp_of(world, hero), 11);
    assert_int_equal(ash_resource(world, Score)->points, 21);
}

static void count_release(ash_iter *it) {
    ++*ash_read(it, Sprite)->object;
}

static void a_link_that_is_set_and_then_edited_releases_the_old_object(void **state) {
    ash_world *world = *state;
    int releases[2] = {0, 0};
    const ash_entity hero = ash_spawn_with(world, ASH_VALUE(Sprite, {&releases[0]}));
    add_listener(world, .name = "free", .run = count_release, .on = ASH_ON_RELEASE,
                 .terms = {ASH_READ(Sprite)});

    ash_defer(world);
    assert_ok(ash_add(world, hero, Sprite));
    assert_ok(ash_set(world, hero, Sprite, {NULL}));
    ash_edit(world, hero, Sprite)->object = &releases[1];
    assert_ok(ash_flush(world, NULL));
    run_ticks(world, 1);
    assert_true(releases[0] == 1 && releases[1] == 0);

    assert_ok(ash_despawn(world, hero));
    run_ticks(world, 1);
    assert_true(releases[0] == 1 && releases[1] == 1);
}

static void set_then_write(ash_iter *it) {
    Health *health = ash_write(it, Health);
    assert_ok(ash_set(it->world, it->entities[0], Health, {1}));
    health[0].hp = 2;
}

static void a_write_to_a_column_under_a_queued_set_is_a_mistake(void **state) {
    (void)state;

    for (uint32_t piece_rows = 0; piece_rows < 2; piece_rows++) {
        ash_error mistake;
        ash_world *world = forgiving_world(&mistake);
        const ash_entity hero = spawn_health(world, 0);
        add_system(world, .name = "score", .run = set_then_write, .piece_rows = piece_rows,
                   .query.terms = {ASH_WRITE(Health)});

        run_ticks(world, 1);
        assert_contains(mistake.message,
                        "score: Health of entity 1:1 was written after an ash_set");
        assert_int_equal(hp_of(world, hero), 2);
        ash_world_destroy(world);
    }
}

static void a_set_after_a_write_wins_with_no_complaint(void **state) {
    ash_world *world = *state;
    const ash_entity hero = spawn_health(world, 0);

    ash_defer(world);
    Health *health = ash_edit(world, hero, Health);
    assert_ok(ash_set(world, hero, Health, {1}));
    health->hp = 2;
    assert_ok(ash_set(world, hero, Health, {3}));
    assert_ok(ash_flush(world, NULL));
    assert_int_equal(hp_of(world, hero), 3);
}

static void a_buffer_that_is_about_to_be_replaced_cannot_be_edited(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    const ash_entity hero = ash_spawn_with(world, ASH_DEFAULT(Waypoint));

    ash_defer(world);
    assert_ok(ash_add(world, hero, Waypoint));
    assert_ok(ash_buffer_push(world, hero, Waypoint, {1}));
    assert_ok(ash_remove(world, hero, Waypoint));
    assert_ok(ash_add(world, hero, Waypoint));
    assert_int_equal(ash_buffer_push(world, hero, Waypoint, {2}), ASH_INVALID);
    assert_ok(ash_flush(world, NULL));
    assert_contains(mistake.message, "Waypoint is edited after a queued change");

    ash_defer(world);
    assert_ok(ash_set(world, hero, Waypoint, {3}));
    assert_int_equal(ash_buffer_push(world, hero, Waypoint, {4}), ASH_INVALID);
    assert_ok(ash_flush(world, NULL));
    ash_world_destroy(world);
}

static void after_a_queued_reset_a_deactivation_stays_and_an_edit_is_refused(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    const ash_spawn_desc pair = {
        .values = ASH_VALUES(ASH_DEFAULT(Health)), .group = ash_group_create(world), .count = 2};
    const ash_entity outsider = spawn_health(world, 1);
    ash_entity members[2];
    assert_ok(ash_spawn_many(world, &pair, members));

    ash_defer(world);
    assert_ok(ash_set_active(world, members[0], false));
    assert_ok(ash_group_reset(world, pair.group, &pair, 1));
    assert_ok(ash_set_active(world, members[1], false));
    assert_false(ash_active(world, members[1]));

    assert_non_null(ash_edit(world, outsider, Health));
    assert_null(ash_edit(world, members[0], Health));
    assert_contains(mistake.message, "Health is edited after a queued ash_group_reset");
    assert_ok(ash_set(world, members[0], Health, {5}));
    ash_edit(world, members[0], Health)->hp++;
    assert_ok(ash_flush(world, NULL));

    assert_true(ash_active(world, members[0]) && !ash_active(world, members[1]));
    assert_int_equal(hp_of(world, members[0]), 6);
    ash_world_destroy(world);
}

static void a_rule_that_is_set_before_the_freeze_is_kept(void **state) {
    ash_world *world = *state;

    ash_defer(world);
    assert_ok(ash_set(world, ASH_WORLD, Gravity, {9}));
    ash_freeze(world);
    assert_int_equal(ash_set(world, ASH_WORLD, Gravity, {1}), ASH_FROZEN);
    assert_ok(ash_flush(world, NULL));

    assert_true(ash_resource(world, Gravity)->pull == 9);
    assert_null(ash_edit(world, ASH_WORLD, Gravity));
}

static void flush_unasked(ash_iter *it) {
    assert_ok(ash_despawn(it->world, it->entities[0]));
    assert_int_equal(ash_flush(it->world, NULL), ASH_INVALID);
    assert_true(ash_alive(it->world, it->entities[0]));
}

static void a_system_cannot_flush_the_queue_under_its_own_loop(void **state) {
    const ash_entity hero = spawn_health(*state, 1);
    add_system(*state, .name = "flush", .run = flush_unasked, .query.terms = {ASH_READ(Health)});

    run_ticks(*state, 1);
    assert_false(ash_alive(*state, hero));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queued_calls_and_edits_end_as_direct_ones_do),
        world_test(an_edit_in_a_system_starts_from_the_value_just_set),
        world_test(a_link_that_is_set_and_then_edited_releases_the_old_object),
        cmocka_unit_test(a_write_to_a_column_under_a_queued_set_is_a_mistake),
        world_test(a_set_after_a_write_wins_with_no_complaint),
        cmocka_unit_test(a_buffer_that_is_about_to_be_replaced_cannot_be_edited),
        cmocka_unit_test(after_a_queued_reset_a_deactivation_stays_and_an_edit_is_refused),
        world_test(a_rule_that_is_set_before_the_freeze_is_kept),
        world_test(a_system_cannot_flush_the_queue_under_its_own_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

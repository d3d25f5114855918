/* test_pieces.c: parallel systems give one result, in whatever order their pieces run. */
#include "test/ecs/fixture.h"

enum { MOST_PIECES = 256 };

static void run_shuffled(void *user, void (*task)(void *context, uint32_t index), void *context,
                         uint32_t count) {
    uint32_t order[MOST_PIECES] = {0};
    assert_in_range(count, 2, MOST_PIECES);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = ash_rng_below(user, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        task(context, order[i]);
    }
}

static void live_and_die(ash_iter *it) {
    ash_world *world = it->world;
    Health *health = ash_write(it, Health);

    ASH_EACH(it, row) {
        const ash_entity entity = it->entities[row];
        ash_rng rng = ash_rng_open(world, "fate", entity);
        const uint32_t fate = ash_rng_below(&rng, 16);

        health[row].hp++;
        if (fate == 0) {
            assert_ok(ash_set_parent(world, spawn_health(world, health[row].hp), entity));
        } else if (fate == 1) {
            assert_ok(ash_despawn(world, entity));
        } else if (fate == 2) {
            assert_ok(ash_set_active(world, entity, false));
        } else if (fate == 3) {
            assert_ok(ash_emit(world, Target, {entity}));
        }
    }
}

static void digest_event(void *user, const ash_event *event) {
    *(uint64_t *)user = *(uint64_t *)user * 31 + ((const Target *)event->value)->entity.bits;
}

/* Returns a digest of the final state and of the events in their order. */
static uint64_t play(ash_workers workers) {
    ash_world *world = fixture_world(&(ash_world_desc){.workers = workers});
    uint64_t events = 0;
    assert_ok(ash_subscribe(
        ash_world_bus(world),
        &(ash_subscription){.type = ASH_ID(Target), .handle = digest_event, .user = &events}));
    add_system(world, .name = "life", .run = live_and_die, .piece_rows = 37,
               .query.terms = {ASH_WRITE(Health)});
    for (uint32_t size = 1; size < 700; size *= 5) {
        spawn_numbered(world, ash_group_create(world), size, NULL);
    }

    run_sync_ticks(world, 5);
    assert_int_not_equal(events, 0);

    const uint64_t digest = ash_hash(world) ^ events;
    ash_world_destroy(world);
    return digest;
}

static void the_order_of_pieces_changes_neither_state_nor_events(void **state) {
    (void)state;
    const uint64_t alone = play((ash_workers){.run = NULL});

    for (uint64_t seed = 1; seed <= 3; seed++) {
        assert_int_equal(play((ash_workers){.run = run_shuffled, .user = &(ash_rng){seed}}), alone);
    }
}

static void spawn_a_shadow_and_rest(ash_iter *it) {
    ASH_EACH(it, row) {
        const ash_entity shadow = spawn_health(it->world, 100 + ash_read(it, Health)[row].hp);
        assert_ok(ash_set(it->world, it->entities[row], Target, {shadow}));
    }
    assert_ok(ash_set_rows_active(it, false));
}

static void a_provisional_handle_becomes_real_in_queued_values(void **state) {
    ash_world *world = *state;
    ash_entity all[10];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 10, all);
    add_system(world, .name = "shadows", .run = spawn_a_shadow_and_rest, .piece_rows = 3,
               .query.terms = {ASH_READ(Health)});

    run_ticks(world, 1);
    for (int32_t i = 0; i < 10; i++) {
        assert_int_equal(hp_of(world, ash_get(world, all[i], Target)->entity), 100 + i);
        assert_false(ash_active(world, all[i]));
    }
}

static void fail_with_first_hp(ash_iter *it) {
    ash_error cause = {ASH_LIMIT, "0"};
    cause.message[0] = (char)('0' + ash_read(it, Health)->hp);
    ash_fail_tick(it->world, &cause);
}

static void the_first_piece_to_fail_by_order_gives_the_error(void **state) {
    (void)state;
    ash_rng rng = {2};
    ash_world *world =
        fixture_world(&(ash_world_desc){.workers = {.run = run_shuffled, .user = &rng}});
    ash_error err;
    spawn_numbered(world, ASH_DEFAULT_GROUP, 9, NULL);
    add_system(world, .name = "fail", .run = fail_with_first_hp, .piece_rows = 1,
               .query.terms = {ASH_READ(Health)});

    assert_int_equal(ash_step(world, &err), ASH_LIMIT);
    assert_string_equal(err.message, "tick 0, fail: 0");
    ash_world_destroy(world);
}

typedef struct Pet {
    ash_entity entity;
} Pet;
ASH_COMPONENT(Pet, 0, ASH_FIELD(Pet, entity));

static void keep_the_handle(ash_iter *it) {
    ash_write(it, Pet)[0].entity = ash_spawn(it->world, NULL);
}

static void write_every_row(ash_iter *it) {
    ash_iter inner = ash_iterate(it->world, *(ash_query *)it->user);
    assert_true(ash_next(&inner));
    assert_null(ash_write(&inner, Pet));
}

static void a_piece_is_told_of_a_provisional_handle_in_a_column_and_of_a_stray_write(void **state) {
    (void)state;

    for (int stray = 0; stray < 2; stray++) {
        ash_error mistake;
        ash_world *world = forgiving_world(&mistake);
        ash_query pets =
            ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Pet)}}, NULL);
        ash_spawn_with(world, ASH_DEFAULT(Pet));
        add_system(world, .name = "breed", .run = stray ? write_every_row : keep_the_handle,
                   .user = &pets, .piece_rows = 1, .query.terms = {ASH_WRITE(Pet)});

        run_ticks(world, 1);
        assert_contains(mistake.message, stray ? "may write Pet only in its own rows"
                                               : "wrote the handle of its spawn to Pet");
        ash_world_destroy(world);
    }
}

static void count_holders(void *holders, bool held) {
    *(int *)holders += held ? 1 : -1;
}

static void a_world_holds_its_workers_for_as_long_as_it_lives(void **state) {
    (void)state;
    int holders = 0;
    const ash_world_desc desc = {.workers = {.user = &holders, .hold = count_holders}};

    ash_world *world = ash_world_create(&desc, NULL);
    assert_int_equal(holders, 1);
    ash_world_destroy(world);
    assert_int_equal(holders, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_holds_its_workers_for_as_long_as_it_lives),
        cmocka_unit_test(the_order_of_pieces_changes_neither_state_nor_events),
        world_test(a_provisional_handle_becomes_real_in_queued_values),
        cmocka_unit_test(the_first_piece_to_fail_by_order_gives_the_error),
        cmocka_unit_test(a_piece_is_told_of_a_provisional_handle_in_a_column_and_of_a_stray_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_checkpoints.c: the ring of checkpoints, and the host's hooks. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

static void a_restore_brings_back_the_free_list_and_the_order(void **state) {
    ash_world *world = *state;
    ash_entity five[5];
    ash_entity three[2][3];
    visits order[2];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 5, five);
    assert_ok(ash_despawn(world, five[3]));
    assert_ok(ash_despawn(world, five[1]));
    assert_ok(ash_checkpoint(world, NULL));

    for (int run = 0; run < 2; run++) {
        spawn_numbered(world, ASH_DEFAULT_GROUP, 3, three[run]);
        order[run] = visit_terms(world, ASH_READ(Health));
        assert_ok(ash_restore(world, 0, NULL, NULL));
    }
    assert_memory_equal(three[0], three[1], sizeof three[0]);
    assert_memory_equal(order[0].entities, order[1].entities, sizeof order[0].entities);
}

static void wrong_ticks_that_made_tables_and_groups_leave_no_trace(void **state) {
    (void)state;
    ash_world *steady = harbour_world(NULL, 10);
    ash_world *peer = harbour_world(NULL, 10);
    visits heard = {.count = 0};
    listen_to(peer, ASH_ON_DEACTIVATE, NULL, &heard);
    assert_ok(ash_checkpoint(peer, NULL));

    ash_spawn_with(peer, ASH_DEFAULT(Keel), ASH_DEFAULT(Enemy));
    spawn_numbered(peer, ash_group_create(peer), 300, NULL);
    assert_ok(ash_submit(peer, 1, Salvo, {.damage = 99}));
    assert_ok(harbour_play(peer, 7));
    assert_ok(ash_submit(peer, 1, Salvo, {.damage = 99}));

    heard.calls = 0;
    assert_ok(ash_restore(peer, 10, NULL, NULL));
    assert_int_equal(heard.calls, 0);

    for (int tick = 0; tick < 20; tick++) {
        assert_ok(ash_diff(steady, peer, NULL, NULL));
        const visits orders[] = {visit_terms(steady, ASH_READ(Keel)),
                                 visit_terms(peer, ASH_READ(Keel))};
        assert_memory_equal(orders[0].entities, orders[1].entities, sizeof orders[0].entities);

        assert_ok(harbour_play(steady, 1));
        assert_ok(harbour_play(peer, 1));
    }
    ash_world_destroy(steady);
    ash_world_destroy(peer);
}

static void any_checkpoint_of_the_ring_gives_back_its_hash(void **state) {
    (void)state;
    ash_world *world = harbour_world(NULL, 0);
    uint64_t hashes[400];
    ash_rng rng = {5};

    for (size_t step = 0; step < COUNT_OF(hashes); step++) {
        if (ash_rng_below(&rng, 9) == 0) {
            spawn_numbered(world, ash_group_create(world), ash_rng_below(&rng, 300), NULL);
        }
        hashes[ash_tick(world)] = ash_hash(world);
        assert_ok(ash_checkpoint(world, NULL));
        assert_ok(harbour_play(world, 1));

        const uint64_t past = ash_tick(world) - 1 - ash_rng_below(&rng, 8);
        if (step % 7 == 0 && ash_restore(world, past, NULL, NULL) == ASH_OK) {
            assert_int_equal(ash_hash(world), hashes[past]);
            assert_int_equal(cold_hash(world), hashes[past]);
        }
    }
    assert_in_range(ash_tick(world), 50, 350);
    ash_world_destroy(world);
}

static void a_checkpoint_goes_when_it_is_oldest_confirmed_or_in_the_future(void **state) {
    (void)state;
    ash_world *world = fixture_world(&(ash_world_desc){.checkpoints = 4});
    ash_error err;
    assert_int_equal(ash_restore(world, 0, NULL, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "no checkpoint of tick 0");

    for (int tick = 0; tick < 5; tick++) {
        assert_ok(ash_checkpoint(world, NULL));
        run_ticks(world, 1);
    }
    assert_int_equal(ash_restore(world, 0, NULL, NULL), ASH_NOT_FOUND);

    ash_confirm(world, 2);
    assert_int_equal(ash_restore(world, 1, NULL, NULL), ASH_NOT_FOUND);
    assert_ok(ash_restore(world, 3, NULL, NULL));
    assert_int_equal(ash_restore(world, 4, NULL, NULL), ASH_NOT_FOUND);
    assert_ok(ash_restore(world, 2, NULL, NULL));
    ash_world_destroy(world);
}

static void a_restore_reports_what_it_removed_and_revived(void **state) {
    ash_world *world = *state;
    ash_entity all[600];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 600, all);
    assert_ok(ash_checkpoint(world, NULL));

    const ash_entity appended = spawn_health(world, 1);
    assert_ok(ash_despawn(world, all[7]));
    const ash_entity usurper = spawn_health(world, 1);
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));

    ash_restore_report report;
    assert_ok(ash_restore(world, 0, &report, NULL));
    assert_int_equal(report.removed_count, 2);
    assert_same(report.removed[0], usurper);
    assert_same(report.removed[1], appended);
    assert_int_equal(report.revived_count, 1);
    assert_same(report.revived[0], all[7]);
}

static void what_listeners_have_yet_to_hear_is_restored(void **state) {
    ash_world *world = *state;
    visits heard = {.count = 0};
    listen_to(world, ASH_ON_ADD, ASH_ID(Health), &heard);
    listen_to(world, ASH_ON_DEACTIVATE, NULL, &heard);
    const ash_entity entity = spawn_health(world, 1);
    assert_ok(ash_set_active(world, entity, false));
    assert_ok(ash_checkpoint(world, NULL));

    run_ticks(world, 1);
    assert_ok(ash_restore(world, 0, NULL, NULL));
    run_ticks(world, 1);
    assert_visited(heard, entity, entity, entity, entity);
}

typedef struct physics {
    char bodies[3];
    bool jammed;
    int forgotten;
} physics;

static bool save_physics(ash_world *world, void *self, ash_sink sink) {
    const physics *engine = self;
    (void)world;
    return !engine->jammed && sink.put(sink.user, engine->bodies, sizeof engine->bodies);
}

static void restore_physics(ash_world *world, void *self, const void *data, size_t size) {
    physics *engine = self;
    (void)world;
    memcpy(engine->bodies, size ? data : "--", sizeof engine->bodies);
}

static void forget_physics(ash_world *world, void *self) {
    (void)world;
    ((physics *)self)->forgotten++;
}

static const ash_extension engines[] = {
    {"first", sizeof(physics), NULL, forget_physics, save_physics, restore_physics},
    {"second", sizeof(physics), NULL, NULL, save_physics, restore_physics},
    {"late", sizeof(physics), NULL, NULL, save_physics, restore_physics},
};

static void each_host_gets_its_own_state_back(void **state) {
    ash_world *world = *state;
    physics *first = ash_extension_add(world, &engines[0]);
    physics *second = ash_extension_add(world, &engines[1]);
    memcpy(first->bodies, "ab", 3);
    memcpy(second->bodies, "cd", 3);
    assert_ok(ash_checkpoint(world, NULL));

    physics *late = ash_extension_add(world, &engines[2]);
    first->bodies[0] = second->bodies[0] = 'x';
    assert_ok(ash_restore(world, 0, NULL, NULL));

    assert_string_equal(first->bodies, "ab");
    assert_string_equal(second->bodies, "cd");
    assert_string_equal(late->bodies, "--");
    assert_ptr_equal(ash_extension_add(world, &engines[0]), first);
}

static void a_host_that_cannot_write_its_state_fails_the_checkpoint(void **state) {
    ash_error err;
    ((physics *)ash_extension_add(*state, &engines[0]))->jammed = true;

    assert_int_equal(ash_checkpoint(*state, &err), ASH_IO);
    assert_contains(err.message, "first could not write its state");
    assert_int_equal(ash_restore(*state, 0, NULL, NULL), ASH_NOT_FOUND);
}

static void going_cold_and_loading_drop_the_hosts_caches(void **state) {
    const physics *engine = ash_extension_add(*state, &engines[0]);
    ash_bytes save = save_of(*state);

    ash_go_cold(*state);
    assert_ok(load_bytes(*state, &save, NULL));
    assert_int_equal(engine->forgotten, 2);
    ash_bytes_release(&save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_restore_brings_back_the_free_list_and_the_order),
        cmocka_unit_test(wrong_ticks_that_made_tables_and_groups_leave_no_trace),
        cmocka_unit_test(any_checkpoint_of_the_ring_gives_back_its_hash),
        cmocka_unit_test(a_checkpoint_goes_when_it_is_oldest_confirmed_or_in_the_future),
        world_test(a_restore_reports_what_it_removed_and_revived),
        world_test(what_listeners_have_yet_to_hear_is_restored),
        world_test(each_host_gets_its_own_state_back),
        world_test(a_host_that_cannot_write_its_state_fails_the_checkpoint),
        world_test(going_cold_and_loading_drop_the_hosts_caches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

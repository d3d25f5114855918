/* test_memory.c: running out of memory anywhere, and needing none in a steady tick. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

/* Only one allocation is refused, so a call that failed must have changed nothing, and must work
 * the second time. */
#define SURVIVE(call)                                                                              \
    do {                                                                                           \
        const uint64_t before_ = ash_hash(world);                                                  \
        if (failed_cleanly(world, before_, call)) {                                                \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

static bool failed_cleanly(ash_world *world, uint64_t before, ash_status status) {
    if (status != ASH_OK) {
        assert_int_equal(status, ASH_NO_MEMORY);
        assert_int_equal(cold_hash(world), before);
    }
    return status != ASH_OK;
}

static ash_status made(uint64_t bits) {
    return bits ? ASH_OK : ASH_NO_MEMORY;
}

static void ignore(ash_iter *it) {
    (void)it;
}

static void listen_for_removals(ash_world *world) {
    const ash_component *const heard[] = {ASH_ID(Health), ASH_ID(Marked), ASH_ID(Hit),
                                          ASH_ID(ash_family)};

    for (size_t i = 0; i < COUNT_OF(heard); i++) {
        const ash_listener_desc desc = {
            .name = "ear", .run = ignore, .on = ASH_ON_REMOVE, .terms = {{heard[i], 0}}};
        SURVIVE(ash_listener_add(world, &desc, NULL));
        SURVIVE(ash_listener_replace(world, &desc, NULL));
    }

    const ash_system_desc idle = {.name = "idle", .run = ignore, .query.terms = {ASH_READ(Label)}};
    SURVIVE(ash_system_add(world, &idle, NULL));
    SURVIVE(ash_system_replace(world, &idle, NULL));
    SURVIVE(ash_set_enabled(world, "idle", false, NULL));
    SURVIVE(ash_set_enabled(world, "ear", false, NULL));
    SURVIVE(ash_set_enabled(world, "ear", true, NULL));
}

static void change_directly(ash_world *world) {
    const Waypoint path[40] = {{1}};
    ash_entity all[20];
    int objects[2];
    ash_spawn_desc spawn = {.values = ASH_VALUES(ASH_DEFAULT(Health), ASH_DEFAULT(Target),
                                                 ASH_ARRAY(Waypoint, path, 3)),
                            .count = 20};

    SURVIVE(made((spawn.group = ash_group_create(world)).bits));
    SURVIVE(
        made(ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Health)}}, NULL).bits));
    SURVIVE(ash_spawn_many(world, &spawn, all));
    SURVIVE(made(ash_query_create(world, &(ash_query_desc){.include_parked = true}, NULL).bits));
    for (int i = 1; i < 20; i++) {
        SURVIVE(ash_add(world, all[i], Marked));
        SURVIVE(ash_set_parent(world, all[i], all[i / 2]));
    }

    SURVIVE(ash_buffer_splice(world, all[1], Waypoint, 1, 1, path, 40));
    SURVIVE(ash_set(world, all[1], Sprite, {&objects[0]}));
    SURVIVE(ash_set(world, all[1], Sprite, {&objects[1]}));
    SURVIVE(ash_reserve(world, &spawn, NULL));
    SURVIVE(ash_group_reset(world, spawn.group, &spawn, 1));
    SURVIVE(ash_add(world, all[2], Label));
    SURVIVE(ash_remove(world, all[3], Health));
    SURVIVE(ash_clear(world, all[4]));
    SURVIVE(ash_set_group(world, all[5], ASH_DEFAULT_GROUP));
    SURVIVE(ash_despawn(world, all[6]));
    SURVIVE(ash_group_destroy(world, spawn.group));
}

/* A tick that fails is rolled back and run again. */
static void play_through_failures(ash_world *world, uint64_t end) {
    while (ash_tick(world) < end) {
        const uint64_t tick = ash_tick(world);
        SURVIVE(ash_checkpoint(world, NULL));
        SURVIVE(harbour_submit(world));

        const ash_status status =
            tick == 3 ? ash_sync_test(world, NULL, NULL, NULL) : ash_step(world, NULL);
        if (status != ASH_OK) {
            assert_int_equal(status, ASH_NO_MEMORY);
            assert_ok(ash_restore(world, tick, NULL, NULL));
        }
    }
}

static ash_status write_out(ash_world *world, ash_bytes *bytes, bool as_json) {
    ash_bytes_release(bytes);
    return as_json ? ash_dump_json(world, ash_bytes_sink(bytes), NULL)
                   : ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(bytes)}, NULL);
}

static void use_everything(ash_world *world, ash_bytes *bytes) {
    ash_restore_report report;

    listen_for_removals(world);
    change_directly(world);
    play_through_failures(world, 9);
    SURVIVE(write_out(world, bytes, true));
    SURVIVE(write_out(world, bytes, false));
    SURVIVE(ash_restore(world, 4, &report, NULL));
    SURVIVE(ash_compact(world));
    SURVIVE(load_bytes(world, bytes, NULL));
    SURVIVE(ash_present(world, NULL));
    play_through_failures(world, 17);
}

/* `user` holds the hash of a run with no refusal, or 0 during that run. */
static ash_status attempt_everything(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_bytes bytes = {.allocator = allocator};
    ash_status status = world ? harbour_install(world) : ASH_NO_MEMORY;

    if (status == ASH_OK && (status = harbour_open(world)) == ASH_OK) {
        uint64_t *expected = user;
        use_everything(world, &bytes);
        *expected = *expected ? *expected : ash_hash(world);
        assert_int_equal(ash_hash(world), *expected);
    }

    ash_bytes_release(&bytes);
    ash_world_destroy(world);
    return status;
}

static void a_refused_allocation_never_changes_where_the_world_ends(void **state) {
    (void)state;
    uint64_t hash = 0;

    assert_ok(attempt_everything(test_allocator(&(test_heap){.calls = 0}), &hash));
    fail_each_allocation(attempt_everything, &hash);
}

static ash_status change_between_ticks(ash_world *world) {
    const ash_spawn_desc barge = {.values = ASH_VALUES(ASH_DEFAULT(Hull), ASH_DEFAULT(Crate))};
    const ash_entity entity = ash_spawn(world, &barge);
    return entity.bits ? ash_buffer_push(world, entity, Crate, {7}) : ASH_NO_MEMORY;
}

static ash_status record_and_replay(ash_world *world, ash_bytes *bytes) {
    ash_error err = {ASH_OK, ""};
    ash_status status =
        ash_record_start(world, &(ash_save_desc){ash_bytes_sink(bytes), NULL, 4}, NULL);
    if (status != ASH_OK || (status = harbour_play(world, 2)) != ASH_OK ||
        (status = change_between_ticks(world)) != ASH_OK ||
        (status = harbour_play(world, 3)) != ASH_OK ||
        (status = ash_record_stop(world, NULL, NULL)) != ASH_OK) {
        return status;
    }

    const ash_load_desc file = file_of(bytes);
    ash_replay *replay = ash_replay_create(world, &file, &err);
    while (replay && ash_tick(world) < 5 && ash_replay_step(replay, &err) == ASH_OK) {
    }
    ash_replay_destroy(replay);
    return err.status;
}

static ash_status attempt_recording(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_bytes bytes = {.allocator = allocator};
    ash_status status = world ? harbour_install(world) : ASH_NO_MEMORY;

    (void)user;
    status = status == ASH_OK ? record_and_replay(world, &bytes) : status;
    ash_bytes_release(&bytes);
    ash_world_destroy(world);
    return status;
}

static void recording_and_replaying_report_a_refused_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_recording, NULL);
}

/* Writes all rows, then a few, while the table grows and shrinks. */
static void churn(ash_world *world, ash_entity *all, uint32_t tick) {
    for (uint32_t i = 0; i < (tick % 3 ? 1500 : 3); i++) {
        ash_edit(world, all[i], Health)->hp += (int32_t)tick;
    }
    for (uint32_t i = 1500; tick % 2 && i < 3000; i++) {
        if (tick % 4 == 1) {
            all[i] = spawn_health(world, 1);
        } else {
            assert_ok(ash_despawn(world, all[i]));
        }
    }
}

/* Only checkpoints are refused memory. */
static void a_refused_checkpoint_of_large_columns_spoils_no_other(void **state) {
    (void)state;
    static ash_entity all[3000];

    for (size_t refused = 1; refused <= 6; refused++) {
        test_heap heap = {.calls = 0};
        ash_world *world = fixture_world(&(ash_world_desc){.allocator = test_allocator(&heap)});
        uint64_t hashes[8];
        spawn_numbered(world, ASH_DEFAULT_GROUP, 1500, all);

        for (uint32_t tick = 0; tick < COUNT_OF(hashes); tick++) {
            churn(world, all, tick);
            hashes[tick] = ash_hash(world);
            heap.fail_at = heap.calls + refused;
            SURVIVE(ash_checkpoint(world, NULL));
            heap.fail_at = 0;
            run_ticks(world, 1);
        }

        for (uint32_t tick = COUNT_OF(hashes); tick-- > 0;) {
            assert_ok(ash_restore(world, tick, NULL, NULL));
            assert_int_equal(ash_hash(world), hashes[tick]);
        }
        ash_world_destroy(world);
        assert_int_equal(heap.live_bytes, 0);
    }
}

static void a_steady_tick_allocates_nothing_even_with_rollback(void **state) {
    (void)state;
    test_heap heap = {.calls = 0};
    ash_world *world = harbour_world(&(ash_world_desc){.allocator = test_allocator(&heap)}, 0);
    size_t calls_when_warm = 0;

    for (int round = 0; round < 400; round++) {
        const uint64_t tick = ash_tick(world);
        ash_restore_report report;
        calls_when_warm = round == 200 ? heap.calls : calls_when_warm;

        assert_ok(ash_checkpoint(world, NULL));
        assert_ok(harbour_play(world, 2));
        assert_ok(ash_restore(world, tick, &report, NULL));
        assert_ok(harbour_play(world, 1));
        (void)ash_hash(world);
    }

    assert_int_equal(heap.calls, calls_when_warm);
    ash_world_destroy(world);
    assert_int_equal(heap.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_allocation_never_changes_where_the_world_ends),
        cmocka_unit_test(recording_and_replaying_report_a_refused_allocation),
        cmocka_unit_test(a_refused_checkpoint_of_large_columns_spoils_no_other),
        cmocka_unit_test(a_steady_tick_allocates_nothing_even_with_rollback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_rewards.c: a reward reaches the ledger once, and only from a tick that stands. */
#include "sim/base/players.h"
#include "sim/rules/rewards.h"
#include "test/sim/rules/mission_files.h"

/* A match of one player, whose script pays for each signal "pay", with a ledger in memory. */
typedef struct match {
    ash_world *world;
    ash_forge *forge;
    ash_bytes record;
    bool is_broken;
} match;

static ash_status load(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    const match *self = user;
    assert_int_equal(account, ash_account_of_name("Red"));
    return self->record.size == 0 || bytes.put(bytes.user, self->record.data, self->record.size)
               ? ASH_OK
               : ash_no_memory(err);
}

static ash_status store(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err) {
    match *self = user;
    const ash_sink sink = ash_bytes_sink(&self->record);
    (void)account;
    if (self->is_broken) {
        return ash_fail(err, ASH_IO, "the disk is full");
    }

    self->record.size = 0;
    return sink.put(sink.user, data, size) ? ASH_OK : ash_no_memory(err);
}

static int set_up(void **state) {
    static match self;
    self = (match){.world = ash_world_create(NULL, NULL)};
    /* clang-format off */
    load_files(self.world, &(mission_files){.graph = GRAPH(
        UNIT("pay", "on_signal", "'name':'pay'", "'give'")
        VALUE("give", "grant_reward", "'item':'scrap','team':1,'count':" FROM("pay.number")))});
    /* clang-format on */

    const ash_forge_desc desc = {ash_scene_recipes(self.world), {load, store, &self}};
    self.forge = ash_forge_create(&desc, NULL);
    assert_ok(ash_rewards_install(self.world, &(ash_rewards_desc){.forge = self.forge}, NULL));
    assert_ok(ash_submit(self.world, 1, ash_player_join, {.name = "Red", .team = 1}));
    assert_ok(ash_submit(self.world, 2, ash_player_join, {.name = "Blue", .team = 2}));
    run_ticks(self.world, 1);
    *state = &self;
    return 0;
}

static int tear_down(void **state) {
    match *self = *state;
    ash_world_destroy(self->world);
    ash_forge_destroy(self->forge);
    ash_bytes_release(&self->record);
    return 0;
}

static void signal_pay(const match *self, uint32_t count) {
    assert_ok(ash_submit(self->world, 0, ash_signal, {"pay", .number = count}));
}

static uint64_t in_ledger(const match *self) {
    const uint64_t account = ash_account_of_name("Red");
    return ash_inventory_count(ash_forge_inventory(self->forge, account, 0, NULL), "scrap");
}

static uint64_t in_world(const match *self) {
    uint32_t count;
    const ash_reward *totals = ash_buffer_get(self->world, ASH_WORLD, ash_reward, &count);
    assert_in_range(count, 0, 1);
    return count > 0 ? totals[0].count : 0;
}

static void with_no_rollback_a_reward_is_paid_as_its_tick_ends(void **state) {
    const match *self = *state;
    signal_pay(self, 5);
    signal_pay(self, 5);
    run_ticks(self->world, 1);

    assert_int_equal(in_ledger(self), 10);
    assert_int_equal(in_world(self), 10);
}

static void whatever_is_rolled_back_the_ledger_ends_with_what_the_world_holds(void **state) {
    const match *self = *state;
    ash_rng rng = ash_rng_open(self->world, "test", ASH_NO_ENTITY);

    for (int round = 0; round < 200; round++) {
        const uint64_t start = ash_tick(self->world);
        assert_ok(ash_checkpoint(self->world, NULL));

        for (uint32_t run = ash_rng_below(&rng, 3); run-- > 0;) {
            signal_pay(self, ash_rng_below(&rng, 3));
            run_ticks(self->world, 2);
            assert_ok(ash_restore(self->world, start, NULL, NULL));
        }
        signal_pay(self, ash_rng_below(&rng, 3));
        run_ticks(self->world, 2);
        assert_true(in_ledger(self) <= in_world(self));
    }

    assert_ok(ash_rewards_settle(self->world, NULL));
    assert_true(in_world(self) > 100);
    assert_int_equal(in_ledger(self), in_world(self));
}

static void the_sync_test_pays_once(void **state) {
    const match *self = *state;
    signal_pay(self, 5);
    run_sync_ticks(self->world, 3);

    assert_ok(ash_rewards_settle(self->world, NULL));
    assert_int_equal(in_ledger(self), 5);
}

static void a_replay_pays_nothing(void **state) {
    const match *self = *state;
    ash_bytes file = {0};
    assert_ok(ash_record_start(self->world, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
    signal_pay(self, 5);
    run_ticks(self->world, 2);
    assert_ok(ash_record_stop(self->world, NULL, NULL));

    ash_replay *replay = ash_replay_create(
        self->world, &(ash_load_desc){.data = file.data, .size = file.size}, NULL);
    assert_int_equal(in_world(self), 0);
    assert_ok(ash_replay_seek(replay, 3, NULL));
    ash_replay_destroy(replay);
    ash_bytes_release(&file);

    assert_ok(ash_rewards_settle(self->world, NULL));
    assert_int_equal(in_world(self), 5);
    assert_int_equal(in_ledger(self), 5);
}

static void a_reward_that_the_ledger_refuses_is_named(void **state) {
    match *self = *state;
    ash_error err;
    self->is_broken = true;
    signal_pay(self, 5);
    run_ticks(self->world, 1);

    assert_int_equal(ash_rewards_settle(self->world, &err), ASH_IO);
    assert_contains(err.message, "5 scrap for \"Red\": the disk is full");
}

static void an_item_that_the_scenes_recipes_lack_is_refused(void **state) {
    const match *self = *state;
    ash_error err;

    assert_int_equal(ash_reward_grant(self->world, 1, "scarp", 1, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "did you mean \"scrap\"?");
}

static void grant_twice(ash_iter *it) {
    for (uint64_t count = 1; count <= 2; count++) {
        (void)ash_reward_grant(it->world, 1, "scrap", count, NULL);
    }
}

static const ash_system_desc granting = {.name = "grant", .run = grant_twice};

static void a_system_whose_calls_are_queued_can_grant(void **state) {
    const match *self = *state;
    assert_ok(ash_system_add(self->world, &granting, NULL));
    run_sync_ticks(self->world, 2);

    assert_ok(ash_rewards_settle(self->world, NULL));
    assert_int_equal(in_world(self), 6);
    assert_int_equal(in_ledger(self), 6);
}

static void a_grant_between_ticks_is_refused(void **state) {
    const match *self = *state;
    ash_error err;

    assert_int_equal(ash_reward_grant(self->world, 1, "scrap", 1, &err), ASH_INVALID);
    assert_contains(err.message, "use ash_forge_grant");
    assert_int_equal(in_world(self), 0);
}

static ash_status earn_and_settle(ash_world *world, ash_error *err) {
    ASH_TRY(ash_rewards_install(world, NULL, err));
    ASH_TRY(ash_system_add(world, &granting, err));
    ASH_TRY(ash_submit(world, 1, ash_player_join, {.name = "Red"}));
    ASH_TRY(ash_step(world, err));
    assert_int_equal(in_world(&(match){.world = world}), 3);
    return ash_rewards_settle(world, err);
}

static void running_out_of_memory_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation_in(earn_and_settle);
}

static void an_account_is_the_fnv_1a_hash_of_the_name(void **state) {
    (void)state;
    assert_int_equal(ash_account_of_name("a"), UINT64_C(0xaf63dc4c8601ec8c));
}

#define match_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        match_test(with_no_rollback_a_reward_is_paid_as_its_tick_ends),
        match_test(whatever_is_rolled_back_the_ledger_ends_with_what_the_world_holds),
        match_test(the_sync_test_pays_once),
        match_test(a_replay_pays_nothing),
        match_test(a_reward_that_the_ledger_refuses_is_named),
        match_test(an_item_that_the_scenes_recipes_lack_is_refused),
        match_test(a_system_whose_calls_are_queued_can_grant),
        match_test(a_grant_between_ticks_is_refused),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_no_leak),
        cmocka_unit_test(an_account_is_the_fnv_1a_hash_of_the_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

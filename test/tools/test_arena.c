/* test_arena.c: the arena, and with it the game interface and every module that it is made of. */
#include "sim/base/health.h"
#include "sim/rules/scoreboard.h"
#include "test/support/test.h"
#include "tools/games/arena/arena.h"

static ash_world *start_match(uint64_t seed, game_options options) {
    ash_world *world = game_create_world(&arena_game, &(ash_world_desc){.seed = seed}, NULL);
    assert_non_null(world);
    assert_ok(game_start(&arena_game, world, &options, NULL));
    assert_ok(game_join_bots(&arena_game, world, options.players, NULL));
    return world;
}

static void play(ash_world *world, uint32_t ticks, void (*step)(ash_world *, uint32_t)) {
    for (uint32_t i = 0; i < ticks && !arena_game.outcome(world); i++) {
        assert_ok(game_play_bots(&arena_game, world, NULL));
        step(world, 1);
    }
}

static ash_entity fighter_of(ash_world *world, uint32_t player) {
    const ash_family *family = ash_get(world, ash_player_find(world, player), ash_family);
    return family ? family->first_child : ASH_NO_ENTITY;
}

static uint32_t total_of(ash_world *world, uint32_t category) {
    ash_entity rows[8];
    uint32_t total = 0;

    for (uint32_t left = ash_scoreboard_rows(world, rows, 8); left > 0; left--) {
        total += ash_score_get(world, rows[left - 1], category);
    }
    return total;
}

static void bots_play_to_a_winner_with_kills_and_kits(void **state) {
    ash_world *world = start_match(1, (game_options){0});
    (void)state;

    play(world, 4000, run_ticks);

    const uint32_t winner = ash_resource(world, arena_match)->winner;
    assert_string_equal(arena_game.outcome(world), "victory");
    assert_int_equal(game_figures_of(&arena_game, world).own[0].value, winner);
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, winner), ARENA_KILLS),
                     ash_resource(world, arena_rules)->kills_to_win);
    assert_int_equal(total_of(world, ARENA_KILLS), total_of(world, ARENA_DEATHS));
    assert_true(total_of(world, ARENA_KITS) > 0);
    ash_world_destroy(world);
}

static void a_lone_player_draws_when_time_is_up_unless_it_is_endless(void **state) {
    ash_world *timed = start_match(1, (game_options){.players = 1});
    ash_world *endless = start_match(1, (game_options){.players = 1, .endless = true});
    (void)state;

    play(timed, 4000, run_ticks);
    play(endless, 4000, run_ticks);

    assert_string_equal(arena_game.outcome(timed), "draw");
    assert_int_equal(ash_tick(timed), ash_resource(timed, arena_rules)->last_tick);
    assert_null(arena_game.outcome(endless));
    ash_world_destroy(timed);
    ash_world_destroy(endless);
}

static void the_sync_test_passes_through_joins_and_leaves(void **state) {
    ash_world *world = start_match(2, (game_options){0});
    (void)state;

    play(world, 200, run_sync_ticks);
    const ash_entity body = fighter_of(world, 2);
    assert_ok(game_leave(world, 2));
    assert_ok(game_join(&arena_game, world, 9, "late", 0));
    play(world, 100, run_sync_ticks);

    assert_false(ash_alive(world, body));
    assert_int_equal(ash_owner_of(world, fighter_of(world, 9)), 9);
    assert_int_equal(ash_scoreboard_rows(world, NULL, 0), 5);
    ash_world_destroy(world);
}

static void a_fighter_comes_back_after_the_rule_books_delay(void **state) {
    ash_world *world = start_match(1, (game_options){.players = 1});
    const uint32_t delay = ash_resource(world, arena_rules)->respawn_ticks;
    (void)state;

    for (uint32_t life = 0; life < 2; life++) {
        run_ticks(world, delay);
        assert_same(fighter_of(world, 1), ASH_NO_ENTITY);
        run_ticks(world, 1);
        assert_ok(ash_damage(world, fighter_of(world, 1), 1000, ASH_NO_ENTITY));
    }

    assert_null(ash_edit(world, ASH_WORLD, arena_rules));
    ash_world_destroy(world);
}

static void no_stick_buys_speed_or_passes_a_wall(void **state) {
    ash_world *world = start_match(1, (game_options){.players = 1});
    const arena_rules rules = *ash_resource(world, arena_rules);
    (void)state;

    for (uint32_t i = 0; i < 500; i++) {
        assert_ok(ash_submit(world, 1, arena_sticks, {.move = {INT8_MIN, INT8_MIN}}));
        run_ticks(world, 1);
    }

    const ash_entity fighter = fighter_of(world, 1);
    const float speed = ash_vec3_length(ash_get(world, fighter, ash_velocity)->linear);
    assert_true(fabsf(speed - rules.fighter_speed) < 1e-4F);
    assert_true(ash_get(world, fighter, ash_transform)->position.x ==
                rules.fighter_radius - rules.half_size);
    ash_world_destroy(world);
}

static void a_replica_predicts_its_fighter_bit_for_bit(void **state) {
    ash_world *server = start_match(1, (game_options){.players = 1});
    ash_world *replica = game_create_world(&arena_game, &(ash_world_desc){.replica = true}, NULL);
    ash_rng rng = {9};
    (void)state;

    run_ticks(server, 61);
    const ash_entity real = fighter_of(server, 1);
    assert_ok(ash_set(replica, ASH_WORLD, arena_rules, *ash_resource(server, arena_rules)));
    const ash_entity guess = ash_spawn_with(
        replica, ASH_DEFAULT(arena_fighter), ASH_VALUE(ash_owner, {1}), ASH_DEFAULT(ash_velocity),
        ASH_VALUE(ash_transform, *ash_get(server, real, ash_transform)),
        ASH_DEFAULT(ash_predicted));

    for (uint32_t i = 0; i < 200; i++) {
        const int8_t tilt = (int8_t)((int32_t)ash_rng_below(&rng, 256) - 128);
        const arena_sticks sticks = {{100, tilt}, {tilt, 90}};
        assert_ok(ash_submit(server, 1, arena_sticks, sticks));
        assert_ok(ash_submit(replica, 1, arena_sticks, sticks));
        run_ticks(server, 1);
        run_ticks(replica, 1);

        assert_memory_equal(ash_get(server, real, ash_transform),
                            ash_get(replica, guess, ash_transform), sizeof(ash_transform));
    }
    assert_int_equal(ash_world_stats(replica).entities, 1);
    ash_world_destroy(server);
    ash_world_destroy(replica);
}

static ash_status play_with(ash_allocator allocator, void *user) {
    ash_error err = {0};
    ash_world *world =
        game_create_world(&arena_game, &(ash_world_desc){.allocator = allocator}, &err);
    ash_status status = world ? game_start(&arena_game, world, NULL, &err) : err.status;
    (void)user;

    status = status ? status : game_join_bots(&arena_game, world, 0, &err);
    while (status == ASH_OK && total_of(world, ARENA_KITS) * total_of(world, ARENA_DEATHS) == 0) {
        status = game_play_bots(&arena_game, world, &err);
        status = status ? status : ash_step(world, &err);
    }

    ash_world_destroy(world);
    return status;
}

/* Motion, names, players, health, requests, pickups and the scoreboard all take part. */
static void any_allocation_up_to_the_first_death_and_kit_may_fail(void **state) {
    (void)state;
    fail_each_allocation(play_with, NULL);
}

static void a_steady_match_allocates_nothing(void **state) {
    test_heap heap = {0};
    const ash_world_desc desc = {.allocator = test_allocator(&heap)};
    ash_world *world = game_create_world(&arena_game, &desc, NULL);
    (void)state;

    assert_ok(game_start(&arena_game, world, &(game_options){.endless = true}, NULL));
    assert_ok(game_join_bots(&arena_game, world, 0, NULL));
    play(world, 6000, run_ticks);

    const size_t calls = heap.calls;
    play(world, 2000, run_ticks);
    assert_int_equal(heap.calls, calls);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bots_play_to_a_winner_with_kills_and_kits),
        cmocka_unit_test(a_lone_player_draws_when_time_is_up_unless_it_is_endless),
        cmocka_unit_test(the_sync_test_passes_through_joins_and_leaves),
        cmocka_unit_test(a_fighter_comes_back_after_the_rule_books_delay),
        cmocka_unit_test(no_stick_buys_speed_or_passes_a_wall),
        cmocka_unit_test(a_replica_predicts_its_fighter_bit_for_bit),
        cmocka_unit_test(any_allocation_up_to_the_first_death_and_kit_may_fail),
        cmocka_unit_test(a_steady_match_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_missions.c: the sample missions, played whole by their bots. SEEDS says on how many seeds:
 * one by default, and twenty under `make test-missions`. */
#include "sim/base/fault.h"
#include "sim/physics/physics.h"
#include "sim/rules/drivers.h"
#include "sim/rules/objectives.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/ai/traffic.h"
#include "test/support/test.h"
#include "tools/games/game.h"

#include <stdlib.h>

enum { TICKS_A_MINUTE = 3600, LONGEST_MATCH = 6 * TICKS_A_MINUTE };

static uint64_t seed_count(void) {
    const char *seeds = getenv("SEEDS");
    return seeds ? strtoull(seeds, NULL, 10) : 1;
}

static void refuse_fault(void *user, const ash_fault *fault) {
    (void)user;
    fail_msg("%s", fault->message);
}

static uint32_t count_bodiless(ash_world *world) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_machine), ASH_NONE(ash_body)}};
    const ash_query query = ash_query_create(world, &desc, NULL);
    const uint32_t count = (uint32_t)ash_count(world, query);

    ash_query_destroy(world, query);
    return count;
}

/* Returns the world at its outcome. */
static ash_world *play(const char *name, uint64_t seed) {
    const game *mission = game_find(name, NULL);
    ash_world *world = game_create_world(mission, &(ash_world_desc){.seed = seed}, NULL);
    traffic watch = {0};
    ash_error err;

    assert_ok(ash_faults_install(world, &(ash_faults_desc){.on_fault = refuse_fault}, NULL));
    assert_ok(game_start(mission, world, NULL, NULL));
    assert_ok(game_join_bots(mission, world, 0, NULL));

    while (!mission->outcome(world)) {
        assert_true(ash_tick(world) < LONGEST_MATCH);
        if (game_play_bots(mission, world, &err) || ash_step(world, &err) ||
            traffic_check(&watch, world, &err)) {
            fail_msg("%s, seed %u: %s", name, (unsigned)seed, err.message);
        }
    }

    assert_int_equal(count_bodiless(world), 0);
    assert_true(game_figures_of(mission, world).machines_reused > 0);
    return world;
}

static uint32_t score_of(ash_world *world, uint32_t player, const char *name) {
    uint32_t category;
    assert_ok(ash_score_category_find(world, name, &category, NULL));
    return ash_score_get(world, ash_scoreboard_find(world, player), category);
}

static void clash_is_brisk_and_lasts_a_few_minutes(void **state) {
    (void)state;

    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        ash_world *world = play("clash", seed);
        assert_in_range(ash_tick(world), 3 * TICKS_A_MINUTE / 2, 5 * TICKS_A_MINUTE);

        for (uint32_t bot = 1; bot <= 8; bot++) {
            assert_true(score_of(world, bot, "hits") * TICKS_A_MINUTE >= 30 * ash_tick(world));
            assert_true(score_of(world, bot, "deaths") > 0);
        }
        ash_world_destroy(world);
    }
}

static void canyon_is_mostly_won_and_always_pays(void **state) {
    uint64_t wins = 0;
    (void)state;

    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        ash_world *world = play("canyon", seed);
        const bool won = ash_resource(world, ash_match_result)->winner == 1;
        uint32_t count;
        const ash_reward *rewards = ash_buffer_get(world, ASH_WORLD, ash_reward, &count);

        assert_int_equal(count, 2);
        assert_int_equal(rewards[0].count, won ? 120 : 40);
        assert_true(!won || score_of(world, 1, "points") >= 300);
        wins += won;
        ash_world_destroy(world);
    }
    assert_true(2 * wins > seed_count());
}

static void siege_ends_with_nobody_stuck(void **state) {
    (void)state;

    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        ash_world_destroy(play("siege", seed));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clash_is_brisk_and_lasts_a_few_minutes),
        cmocka_unit_test(canyon_is_mostly_won_and_always_pays),
        cmocka_unit_test(siege_ends_with_nobody_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* skirmish.c: the mean tick of an endless skirmish, with 400 units and with 4,000 on ten times the
 * ground. The timed minute covers the march and the battles; the bots are outside the timer. */
#include "tools/games/skirmish/skirmish.h"
#include "bench/bench.h"

enum { TICKS = 1800, LARGE_SCALE = 10 };

static bench_result play(uint32_t scale) {
    const game_options options = {.scale = scale, .endless = true};
    ash_world *world = game_create_world(&skirmish_game, &(ash_world_desc){.seed = 1}, NULL);
    REQUIRE(world);
    REQUIRE_OK(game_start(&skirmish_game, world, &options, NULL));
    REQUIRE_OK(game_join_bots(&skirmish_game, world, 0, NULL));

    double nanoseconds = 0;
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        REQUIRE_OK(game_play_bots(&skirmish_game, world, NULL));
        nanoseconds -= cpu_nanoseconds();
        REQUIRE_OK(ash_step(world, NULL));
        nanoseconds += cpu_nanoseconds();
    }

    const skirmish_tally *tally = ash_resource(world, skirmish_tally);
    REQUIRE(tally->units[0] + tally->units[1] >= 320 * scale);
    REQUIRE(tally->units_lost > 0 && tally->ore_mined > 0);

    const bench_result result = {nanoseconds / 1000 / TICKS, ash_hash(world)};
    ash_world_destroy(world);
    return result;
}

/* Played again and again, so that it is timed for as long as the large one. */
static bench_result small_match(const bench_options *options) {
    (void)options;
    bench_result mean = {0};

    for (uint32_t round = 0; round < LARGE_SCALE; round++) {
        const bench_result result = play(1);
        REQUIRE(round == 0 || result.checksum == mean.checksum);
        mean = (bench_result){mean.value + result.value / LARGE_SCALE, result.checksum};
    }
    return mean;
}

static bench_result large_match(const bench_options *options) {
    (void)options;
    return play(LARGE_SCALE);
}

const workload skirmish_workloads[] = {
    {.name = "skirmish_400", .unit = "us a tick", .run = small_match},
    {.name = "skirmish_4000", .unit = "us a tick", .run = large_match, .against = "skirmish_400"},
    {0},
};

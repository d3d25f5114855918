/* soak.c: one endless siege of 100,000 ticks, for the spread of its ticks' CPU time and for what it
 * asks of the allocator once it is warm. The bot is outside the timer. Also the size of a save from
 * the middle of an ordinary match. */
#include "bench/bench.h"
#include "tools/games/game.h"

#include <stdlib.h>

enum { TICKS = 100000, WARM_UP_TICKS = 5000, COUNTED_TICKS = TICKS - WARM_UP_TICKS };

enum { MID_MATCH_TICK = 800 };

typedef struct ledger {
    uint64_t allocations;
    size_t bytes;
} ledger;

static void *obtain(void *user, size_t size, size_t align) {
    ledger *used = user;
    const size_t step = align > sizeof(void *) ? align : sizeof(void *);

    used->allocations++;
    used->bytes += size;
    return aligned_alloc(step, (size + step - 1) / step * step);
}

static void release(void *user, void *block, size_t size, size_t align) {
    ledger *used = user;

    (void)align;
    used->bytes -= size;
    free(block);
}

typedef struct soak {
    double median;
    double rare; /* The 99.9th percentile. */
    double allocations;
    double growth;
    uint64_t hash;
} soak;

static double timed_tick(ash_world *world) {
    REQUIRE_OK(game_play_bots(game_find("siege", NULL), world, NULL));

    const double start = cpu_nanoseconds();
    REQUIRE_OK(ash_step(world, NULL));
    return (cpu_nanoseconds() - start) / 1000;
}

static soak play(void) {
    ledger used = {0};
    const ash_world_desc desc = {.seed = 1, .allocator = {obtain, release, &used}};
    ash_world *world = game_create_world(game_find("siege", NULL), &desc, NULL);
    REQUIRE(world);
    REQUIRE_OK(game_start(game_find("siege", NULL), world, &(game_options){.endless = true}, NULL));
    REQUIRE_OK(game_join_bots(game_find("siege", NULL), world, 0, NULL));

    for (uint32_t tick = 0; tick < WARM_UP_TICKS; tick++) {
        (void)timed_tick(world);
    }

    const ledger warm = used;
    double *ticks = bench_allocate(COUNTED_TICKS, sizeof *ticks);
    for (uint32_t tick = 0; tick < COUNTED_TICKS; tick++) {
        ticks[tick] = timed_tick(world);
    }
    const ledger last = used;

    /* The battle must have gone on all that while. */
    REQUIRE(game_figures_of(game_find("siege", NULL), world).machines_reused > TICKS / 200);

    sort_doubles(ticks, COUNTED_TICKS);
    const soak result = {.median = ticks[COUNTED_TICKS / 2],
                         .rare = ticks[COUNTED_TICKS - COUNTED_TICKS / 1000],
                         .allocations = (double)(last.allocations - warm.allocations),
                         .growth = (double)last.bytes - (double)warm.bytes,
                         .hash = ash_hash(world)};
    free(ticks);
    ash_world_destroy(world);
    return result;
}

/* The four workloads report on the same run. */
static const soak *played(void) {
    static soak result;
    if (result.median == 0) {
        result = play();
    }
    return &result;
}

static bench_result median_tick(const bench_options *options) {
    (void)options;
    return (bench_result){played()->median, played()->hash};
}

static bench_result rare_tick(const bench_options *options) {
    (void)options;
    return (bench_result){played()->rare, played()->hash};
}

static bench_result allocations(const bench_options *options) {
    (void)options;
    return (bench_result){played()->allocations, played()->hash};
}

static bench_result growth(const bench_options *options) {
    (void)options;
    return (bench_result){played()->growth, played()->hash};
}

static bench_result save_bytes(const bench_options *options) {
    (void)options;
    ash_world *world =
        game_create_world(game_find("siege", NULL), &(ash_world_desc){.seed = 1}, NULL);
    ash_world *loaded = game_create_world(game_find("siege", NULL), NULL, NULL);
    REQUIRE(world && loaded);
    REQUIRE_OK(game_start(game_find("siege", NULL), world, NULL, NULL));
    REQUIRE_OK(game_join_bots(game_find("siege", NULL), world, 0, NULL));

    while (ash_tick(world) < MID_MATCH_TICK) {
        (void)timed_tick(world);
    }
    REQUIRE(!game_find("siege", NULL)->outcome(world) &&
            game_figures_of(game_find("siege", NULL), world).blocks_destroyed > 0);

    ash_bytes file = {0};
    REQUIRE_OK(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
    REQUIRE_OK(ash_load(loaded, &(ash_load_desc){.data = file.data, .size = file.size}, NULL));
    REQUIRE(ash_hash(loaded) == ash_hash(world));

    const bench_result result = {(double)file.size, ash_hash(world)};
    ash_bytes_release(&file);
    ash_world_destroy(loaded);
    ash_world_destroy(world);
    return result;
}

const workload soak_workloads[] = {
    {.name = "save_bytes", .unit = "bytes", .run = save_bytes},
    {"soak_p50", "us a tick", median_tick, .on_request = true},
    {"soak_p999", "us a tick", rare_tick, .against = "soak_p50", .on_request = true},
    {"soak_allocations", "after warm-up", allocations, .on_request = true},
    {"soak_growth", "bytes after warm-up", growth, .on_request = true},
    {0},
};

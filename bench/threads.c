/* threads.c: a heavy system on one thread and on two, and a small one with a pool attached. These
 * alone are timed by the wall clock. */
#include "sim/base/threads.h"
#include "bench/small.h"
#include "sim/base/maths.h"

enum { PIECE_ROWS = 1024, TURNS = 3 };

static void swirl(ash_iter *it) {
    Position *position = ash_write(it, Position);

    ASH_EACH(it, row) {
        Position p = position[row];
        for (int turn = 0; turn < TURNS; turn++) {
            p = (Position){p.x + ash_sin(p.y), p.y + ash_cos(p.z), p.z + ash_sin(p.x)};
        }
        position[row] = p;
    }
}

/* The checksum is the state's hash, which is the same for any number of threads. */
static bench_result time_swirl(uint32_t count, uint32_t ticks, uint32_t thread_count) {
    ash_threads *threads =
        thread_count > 1 ? ash_threads_create(&(ash_threads_desc){.count = thread_count}, NULL)
                         : NULL;
    REQUIRE(threads || thread_count == 1);

    small_world small =
        small_world_create(count, &(ash_world_desc){.workers = ash_threads_workers(threads)});
    const ash_system_desc system = {.name = "swirl",
                                    .run = swirl,
                                    .query.terms = {ASH_WRITE(Position)},
                                    .piece_rows = PIECE_ROWS};
    REQUIRE_OK(ash_system_add(small.world, &system, NULL));

    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        clock.nanoseconds[round] = -wall_nanoseconds();
        for (uint32_t tick = 0; tick < ticks; tick++) {
            REQUIRE_OK(ash_step(small.world, NULL));
        }
        clock.nanoseconds[round] += wall_nanoseconds();
    }

    const bench_result result = {timer_median(&clock) / ticks / 1e3, ash_hash(small.world)};
    small_world_destroy(&small);
    ash_threads_destroy(threads);
    return result;
}

#define SWIRL(name, count, ticks, threads)                                                         \
    static bench_result name(const bench_options *options) {                                       \
        (void)options;                                                                             \
        return time_swirl(count, ticks, threads);                                                  \
    }

SWIRL(heavy_1_thread, SMALL_COUNT, 1, 1)
SWIRL(heavy_2_threads, SMALL_COUNT, 1, 2)
SWIRL(light_no_pool, 8, 1000, 1)
SWIRL(light_with_pool, 8, 1000, 2)

const workload thread_workloads[] = {
    {.name = "heavy_2_threads", .unit = "us/tick", .run = heavy_2_threads},
    {"heavy_1_thread", "us/tick", heavy_1_thread, .against = "heavy_2_threads"},
    {.name = "light_no_pool", .unit = "us/tick", .run = light_no_pool},
    {"light_with_pool", "us/tick", light_with_pool, .against = "light_no_pool"},
    {.name = NULL},
};

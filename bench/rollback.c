/* rollback.c: snapshots that copy everything, and rollback that follows what changed. */
#include "bench/blocks.h"
#include "bench/small.h"

/* With a ring of one, a checkpoint is a snapshot in a buffer that is reused. */
static const ash_world_desc one_checkpoint = {.checkpoints = 1};

static bench_result snapshot_save(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, &one_checkpoint);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        ash_go_cold(blocks.world);
        REQUIRE_OK(ash_checkpoint(blocks.world, NULL));
        timer_stop(&clock, round);
    }

    block_world_pass(&blocks);
    REQUIRE_OK(ash_restore(blocks.world, 0, NULL, NULL));
    return (bench_result){timer_median(&clock) / 1e6, block_world_finish(&blocks)};
}

static bench_result snapshot_restore(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, &one_checkpoint);
    REQUIRE_OK(ash_checkpoint(blocks.world, NULL));
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        block_world_pass(&blocks);

        timer_start(&clock, round);
        ash_go_cold(blocks.world);
        REQUIRE_OK(ash_restore(blocks.world, 0, NULL, NULL));
        timer_stop(&clock, round);
    }
    return (bench_result){timer_median(&clock) / 1e6, block_world_finish(&blocks)};
}

/* The component is one 32-bit word. */
typedef struct scatter {
    ash_world *world;
    const ash_entity *handles;
    uint32_t handle_count;
    const ash_component *component;
    uint32_t writes;
} scatter;

static void write_scattered(const scatter *job, ash_rng rng, uint32_t value) {
    for (uint32_t i = 0; i < job->writes; i++) {
        const ash_entity entity = job->handles[ash_rng_next(&rng) % job->handle_count];
        *(uint32_t *)ash_edit_id(job->world, entity, job->component) = value;
    }
}

/* Each round is a new tick, so that its checkpoint also keeps what undoes the one before. */
static double time_rollback(const scatter *job) {
    ash_rng rounds = {1};
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        const ash_rng rng = {ash_rng_next(&rounds)};
        REQUIRE_OK(ash_step(job->world, NULL));
        write_scattered(job, rng, 1000 + round);

        timer_start(&clock, round);
        const uint64_t hash = ash_hash(job->world);
        REQUIRE_OK(ash_checkpoint(job->world, NULL));
        timer_stop(&clock, round);

        write_scattered(job, rng, 2000 + round);

        timer_start(&clock, round);
        REQUIRE_OK(ash_restore(job->world, ash_tick(job->world), NULL, NULL));
        timer_stop(&clock, round);

        REQUIRE(ash_hash(job->world) == hash);
    }
    return timer_median(&clock);
}

static bench_result rollback_sparse(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    const scatter job = {blocks.world, blocks.handles, MACHINES * MACHINE_BLOCKS,
                         &block_components[0], 2000};

    const double nanoseconds = time_rollback(&job);
    block_world_finish(&blocks);
    return (bench_result){nanoseconds / 1e6, 0};
}

static bench_result time_small_rollback(uint32_t count) {
    small_world small = small_world_create(count, NULL);
    const double nanoseconds =
        time_rollback(&(scatter){small.world, small.handles, count, ASH_ID(Health), 30});
    small_world_destroy(&small);
    return (bench_result){nanoseconds / 1e3, 0};
}

static bench_result rollback_10k(const bench_options *options) {
    (void)options;
    return time_small_rollback(10000);
}

static bench_result rollback_1m(const bench_options *options) {
    (void)options;
    return time_small_rollback(1000000);
}

const workload rollback_workloads[] = {
    {.name = "snapshot_save", .unit = "ms", .run = snapshot_save},
    {.name = "snapshot_restore", .unit = "ms", .run = snapshot_restore},
    {.name = "rollback_sparse", .unit = "ms", .run = rollback_sparse, .against = "snapshot_save"},
    {.name = "rollback_10k", .unit = "us", .run = rollback_10k},
    {.name = "rollback_1m", .unit = "us", .run = rollback_1m, .against = "rollback_10k"},
    {.name = NULL},
};

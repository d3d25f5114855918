/* destruction.c: destroying, iterating, building and reusing machines, on the ECS alone. All use
 * one set-up: a group a machine, and the active bit. */
#include "bench/blocks.h"

#include <stdlib.h>

/* Puts one machine's handles in the shuffled order. */
static void shuffle_machine(const block_world *blocks, uint32_t machine, const uint32_t *order,
                            ash_entity *handles) {
    for (uint32_t i = 0; i < MACHINE_BLOCKS; i++) {
        handles[i] = blocks->handles[machine * MACHINE_BLOCKS + order[i]];
    }
}

/* Destroys 30% of the blocks, and returns how many are left. */
static uint32_t damage(const block_world *blocks) {
    ash_rng rng = {1};
    uint32_t live = 0;

    for (uint32_t block = 0; block < MACHINES * MACHINE_BLOCKS; block++) {
        if (ash_rng_next(&rng) % 100 < 30) {
            REQUIRE_OK(ash_set_active(blocks->world, blocks->handles[block], false));
        } else {
            live++;
        }
    }
    return live;
}

static bench_result destroy_swap(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    ash_world *world = blocks.world;
    uint32_t *order = shuffled_order(MACHINE_BLOCKS);
    ash_entity *handles = bench_allocate(MACHINE_BLOCKS, sizeof *handles);

    ash_query queries[BLOCK_LISTENERS];
    for (uint32_t i = 0; i < BLOCK_LISTENERS; i++) {
        const ash_query_desc desc = {.terms = {{block_listeners[i].component, 0}},
                                     .include_parked = true};
        queries[i] = ash_query_create(world, &desc, NULL);
    }

    ash_group destroyed = ash_group_create(world);
    timer clock = {{0}};
    uint64_t sum = 0;

    for (uint32_t round = 0; round < ROUNDS; round++) {
        REQUIRE_OK(ash_group_destroy(world, destroyed));
        destroyed = ash_group_create(world);
        REQUIRE_OK(ash_set_parked(world, destroyed, true));
        shuffle_machine(&blocks, round, order, handles);

        timer_start(&clock, round);
        for (uint32_t i = 0; i < MACHINE_BLOCKS; i++) {
            ash_set_group(world, handles[i], destroyed);
        }
        for (uint32_t i = 0; i < BLOCK_LISTENERS; i++) {
            for (ash_iter it = ash_iterate_group(world, queries[i], destroyed); ash_next(&it);) {
                it.user = &sum;
                block_listeners[i].run(&it);
            }
        }
        timer_stop(&clock, round);
    }

    free(order);
    free(handles);
    return (bench_result){timer_median(&clock) / 1e3, sum + block_world_finish(&blocks)};
}

static bench_result destroy_best(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    uint32_t *order = shuffled_order(MACHINE_BLOCKS);
    ash_entity *handles = bench_allocate(MACHINE_BLOCKS, sizeof *handles);
    timer clock = {{0}};
    uint64_t sum = 0;
    add_block_listeners(blocks.world, &sum);

    for (uint32_t round = 0; round < ROUNDS; round++) {
        shuffle_machine(&blocks, round, order, handles);

        timer_start(&clock, round);
        for (uint32_t i = 0; i < MACHINE_BLOCKS; i++) {
            ash_set_active(blocks.world, handles[i], false);
        }
        REQUIRE_OK(ash_step(blocks.world, NULL));
        timer_stop(&clock, round);
    }

    free(order);
    free(handles);
    return (bench_result){timer_median(&clock) / 1e3, sum + block_world_finish(&blocks)};
}

static bench_result time_block_passes(block_world *blocks, uint32_t live) {
    const double nanoseconds = time_passes(blocks->world, &block_pass_query, block_pass);
    return (bench_result){nanoseconds / live, block_world_finish(blocks)};
}

static bench_result iterate_damaged(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    return time_block_passes(&blocks, damage(&blocks));
}

/* Flips the active bit of one block of each machine, ends the tick, and returns how many live. */
static uint32_t hit_each_machine(const block_world *blocks, ash_rng *rng, uint32_t live) {
    for (uint32_t machine = 0; machine < MACHINES; machine++) {
        const ash_entity block =
            blocks->handles[machine * MACHINE_BLOCKS + ash_rng_below(rng, MACHINE_BLOCKS)];
        const bool was_active = ash_active(blocks->world, block);

        REQUIRE_OK(ash_set_active(blocks->world, block, !was_active));
        live = was_active ? live - 1 : live + 1;
    }

    REQUIRE_OK(ash_step(blocks->world, NULL));
    return live;
}

/* Each visit adds a block's C6 to its C7, so their values tell how many there were. */
static uint64_t count_visits(const block_world *blocks) {
    const uint32_t *initial_c7 = blocks->blueprint[7].data;
    uint64_t visits = 0;

    for (uint32_t i = 0; i < MACHINES * MACHINE_BLOCKS; i++) {
        const uint32_t *c6 = ash_get_id(blocks->world, blocks->handles[i], &block_components[6]);
        const uint32_t *c7 = ash_get_id(blocks->world, blocks->handles[i], &block_components[7]);
        visits += (c7[0] - initial_c7[3 * (i % MACHINE_BLOCKS)]) / c6[0];
    }
    return visits;
}

static bench_result iterate_hit(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    uint32_t live = damage(&blocks);
    uint64_t visits = 0;
    ash_rng rng = {2};
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            live = hit_each_machine(&blocks, &rng, live);
            visits += live;

            timer_start(&clock, round);
            block_world_pass(&blocks);
            timer_stop(&clock, round);
        }
    }

    REQUIRE(count_visits(&blocks) == visits);
    block_world_finish(&blocks);
    return (bench_result){timer_median(&clock) * ROUNDS / (double)visits, 0};
}

static bench_result iterate_pooled(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(100, NULL);

    for (uint32_t machine = 0; machine < blocks.machine_count; machine++) {
        REQUIRE_OK(ash_set_parked(blocks.world, blocks.groups[machine], machine != 50));
    }
    return time_block_passes(&blocks, MACHINE_BLOCKS);
}

static bench_result machine_build(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        REQUIRE_OK(ash_group_destroy(blocks.world, blocks.groups[round]));

        timer_start(&clock, round);
        block_world_build(&blocks, round);
        timer_stop(&clock, round);
    }
    return (bench_result){timer_median(&clock) / 1e3, block_world_finish(&blocks)};
}

static void reuse(ash_world *world, ash_group group, ash_query healths, uint32_t value) {
    REQUIRE_OK(ash_set_parked(world, group, false));
    REQUIRE_OK(ash_group_reset(world, group, NULL, 0));

    for (ash_iter it = ash_iterate_group(world, healths, group); ash_next(&it);) {
        uint32_t *health = ash_write_id(&it, &block_components[0]);
        ASH_EACH(&it, row) {
            health[row] = value;
        }
    }
}

static bench_result machine_reuse(const bench_options *options) {
    (void)options;
    block_world blocks = block_world_create(MACHINES, NULL);
    const ash_query_desc desc = {.terms = {{&block_components[0], ASH_TERM_WRITE}}};
    const ash_query healths = ash_query_create(blocks.world, &desc, NULL);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        damage(&blocks);
        for (uint32_t machine = 0; machine < MACHINES; machine++) {
            REQUIRE_OK(ash_set_parked(blocks.world, blocks.groups[machine], true));
        }
        REQUIRE_OK(ash_step(blocks.world, NULL));

        timer_start(&clock, round);
        for (uint32_t machine = 0; machine < MACHINES; machine++) {
            reuse(blocks.world, blocks.groups[machine], healths, round + 1);
        }
        REQUIRE_OK(ash_step(blocks.world, NULL));
        timer_stop(&clock, round);
    }
    return (bench_result){timer_median(&clock) / MACHINES / 1e3, block_world_finish(&blocks)};
}

const workload destruction_workloads[] = {
    {.name = "destroy_swap", .unit = "us/machine", .run = destroy_swap},
    {.name = "destroy_best", .unit = "us/machine", .run = destroy_best, .against = "destroy_swap"},
    {.name = "iterate_damaged", .unit = "ns/live block", .run = iterate_damaged},
    {.name = "iterate_hit",
     .unit = "ns/live block",
     .run = iterate_hit,
     .against = "iterate_damaged"},
    {.name = "iterate_pooled", .unit = "ns/live block", .run = iterate_pooled},
    {.name = "machine_build", .unit = "us/machine", .run = machine_build},
    {.name = "machine_reuse",
     .unit = "us/machine",
     .run = machine_reuse,
     .against = "machine_build"},
    {.name = NULL},
};

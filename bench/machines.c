/* machines.c: Ashlar against itself, through sim/machines: destruction, pooling and small hits. */
#include "sim/machines/machines.h"
#include "bench/bench.h"
#include "bench/solid_vox.h"

#include <stdlib.h>

enum { MACHINES = 20, BLOCKS = 10000, PARKED = 99, SPACING = 100 };

static const uint32_t usual_size[3] = {25, 20, 20};
static const uint32_t large_size[3] = {50, 50, 40};

/* ---- The set-up ---- */

typedef struct yard {
    ash_world *world;
    ash_asset blueprint;
    ash_entity machines[MACHINES];
    ash_query living; /* Blocks. */
    uint64_t heard;   /* The listeners' sum. */
} yard;

/* Every word of every component is 1, so a listener's sum counts the blocks that it heard. */
static void open_yard(yard *site) {
    static const uint32_t ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    ash_value values[BLOCK_COMPONENTS];

    *site = (yard){.world = ash_world_create(NULL, NULL)};
    REQUIRE(site->world);
    REQUIRE_OK(ash_machines_install(site->world, &(ash_machines_desc){.keep_wrecks = true}, NULL));

    for (uint32_t i = 0; i < BLOCK_COMPONENTS; i++) {
        values[i] = (ash_value){&block_components[i], ones, 0};
    }
    const ash_descriptor_desc cargo = {.name = "cargo", .values = {values, BLOCK_COMPONENTS}};
    ash_block_kind_desc kind = {.descriptor = ash_descriptor_add(site->world, &cargo, NULL)};
    REQUIRE(kind.descriptor.bits);

    kind.name = "armour";
    REQUIRE_OK(ash_block_kind_add(site->world, &kind, NULL));
    kind.name = "core";
    REQUIRE_OK(ash_block_kind_add(site->world, &kind, NULL));

    add_block_listeners(site->world, &site->heard);
    site->living =
        ash_query_create(site->world, &(ash_query_desc){.terms = {ASH_READ(ash_block)}}, NULL);
}

static ash_asset load(yard *site, const ash_bytes *file) {
    return ash_blueprint_load(
        site->world, &(ash_blueprint_file){.source.data = file->data, .source.size = file->size},
        NULL);
}

static ash_entity take(yard *site, ash_asset blueprint, uint32_t place) {
    const ash_machine_desc desc = {.blueprint = blueprint,
                                   .position = {(float)(place * SPACING), 0, 0}};
    return ash_pool_take(site->world, &desc, NULL);
}

static void fill_yard(yard *site) {
    ash_bytes file = solid_vox(usual_size);

    open_yard(site);
    site->blueprint = load(site, &file);
    for (uint32_t i = 0; i < MACHINES; i++) {
        site->machines[i] = take(site, site->blueprint, i);
    }

    REQUIRE_OK(ash_step(site->world, NULL));
    REQUIRE(ash_count(site->world, site->living) == MACHINES * BLOCKS);
    ash_bytes_release(&file);
}

static bench_result close_yard(yard *site, const timer *clock) {
    ash_world_destroy(site->world);
    return (bench_result){.value = timer_median(clock) / 1000};
}

static void blast(yard *site, ash_entity machine, ash_vec3 offset, float radius) {
    const ash_vec3 position = ash_get(site->world, machine, ash_transform)->position;
    const ash_blast request = {
        .centre = ash_vec3_add(position, offset), .radius = radius, .damage = 1000};

    REQUIRE_OK(ash_blast_raise(site->world, &request));
}

static uint64_t blocks_destroyed(const yard *site) {
    return ash_resource(site->world, ash_machine_totals)->blocks_destroyed;
}

/* ---- Destroying a machine ---- */

typedef struct swap {
    ash_query blocks; /* Destroyed ones included. */
    ash_group from;
    ash_group to;
    ash_entity moving[BLOCKS];
} swap;

/* The older way, in which destroying a block moves it to another group. */
static void move_destroyed(ash_iter *system) {
    swap *job = system->user;
    uint32_t count = 0;

    for (ash_iter it = ash_iterate_group(system->world, job->blocks, job->from); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (it.inactive[row / 64] >> row % 64 & 1) {
                job->moving[count++] = it.entities[row];
            }
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        REQUIRE_OK(ash_set_group(system->world, job->moving[i], job->to));
    }
}

static void add_swap(ash_world *world, swap *job) {
    const ash_query_desc blocks = {.terms = {ASH_READ(ash_block)}, .include_inactive = true};
    const ash_system_desc system = {.name = "swap",
                                    .run = move_destroyed,
                                    .user = job,
                                    .phase = ASH_CLEANUP,
                                    .after = {"machines.blast"},
                                    .immediate = true};

    job->blocks = ash_query_create(world, &blocks, NULL);
    job->to = ash_group_create(world);
    REQUIRE_OK(ash_system_add(world, &system, NULL));
}

/* Leaves the destroyed group's tables their memory, as destroy_swap does. */
static void empty_destroyed_group(ash_world *world, const swap *job) {
    for (uint32_t i = 0; i < BLOCKS; i++) {
        REQUIRE(ash_group_of(world, job->moving[i]).bits == job->to.bits);
        REQUIRE_OK(ash_despawn(world, job->moving[i]));
    }
}

/* The blast takes the core and nine tenths of the blocks, and the corners fall. */
static bench_result time_destruction(swap *job) {
    yard site;
    timer clock = {0};

    fill_yard(&site);
    if (job) {
        add_swap(site.world, job);
    }

    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (job) {
            job->from = ash_machine_group(site.world, site.machines[round]);
        }

        timer_start(&clock, round);
        blast(&site, site.machines[round], ash_vec3_make(0, 0, 10), 14);
        REQUIRE_OK(ash_step(site.world, NULL));
        timer_stop(&clock, round);

        REQUIRE(blocks_destroyed(&site) == (round + 1) * BLOCKS);
        REQUIRE(site.heard == 3 * blocks_destroyed(&site));
        if (job) {
            empty_destroyed_group(site.world, job);
        } else {
            REQUIRE(ash_debris_get(site.world, NULL, 0) > 0);
        }
    }

    REQUIRE(ash_count(site.world, site.living) == (MACHINES - ROUNDS) * BLOCKS);
    return close_yard(&site, &clock);
}

static bench_result frame_destroy(const bench_options *options) {
    (void)options;
    return time_destruction(NULL);
}

static bench_result frame_swap(const bench_options *options) {
    swap *job = bench_allocate(1, sizeof *job);
    const bench_result result = time_destruction(job);

    (void)options;
    free(job);
    return result;
}

/* ---- Spawning one ---- */

static bench_result spawn_cold(const bench_options *options) {
    ash_bytes file = solid_vox(usual_size);
    yard site;
    timer clock = {0};

    (void)options;
    fill_yard(&site);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        /* Another colour for the last voxel makes a file that no cache holds. */
        file.data[file.size - 1] = (unsigned char)(2 + round);

        timer_start(&clock, round);
        const ash_entity machine = take(&site, load(&site, &file), MACHINES);
        timer_stop(&clock, round);

        REQUIRE(ash_count(site.world, site.living) == (MACHINES + 1) * BLOCKS);
        REQUIRE(ash_resource(site.world, ash_machine_totals)->reused == 0);

        REQUIRE_OK(ash_group_destroy(site.world, ash_machine_group(site.world, machine)));
        REQUIRE_OK(ash_despawn(site.world, machine));
        REQUIRE_OK(ash_step(site.world, NULL));
        REQUIRE_OK(ash_compact(site.world));
    }

    ash_bytes_release(&file);
    return close_yard(&site, &clock);
}

static void require_as_new(yard *site, ash_entity machine) {
    const ash_query query = ash_query_create(
        site->world,
        &(ash_query_desc){.terms = {ASH_READ(ash_block_health), ASH_READ(ash_armour)},
                          .group = ash_machine_group(site->world, machine)},
        NULL);

    REQUIRE(ash_count(site->world, query) == BLOCKS - 1);
    for (ash_iter it = ash_iterate(site->world, query); ash_next(&it);) {
        const ash_block_health *health = ash_read(&it, ash_block_health);
        ASH_EACH(&it, row) {
            REQUIRE(health[row].points == 100);
        }
    }
    ash_query_destroy(site->world, query);
}

static bench_result spawn_pooled(const bench_options *options) {
    yard site;
    timer clock = {0};

    (void)options;
    fill_yard(&site);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        /* This shears off one end from top to bottom, so every page of health is written. */
        const uint64_t before = blocks_destroyed(&site);
        blast(&site, site.machines[round], ash_vec3_make(45, 0, 10), 40.25F);
        REQUIRE_OK(ash_step(site.world, NULL));
        REQUIRE((blocks_destroyed(&site) - before + 50) / 100 == 30);

        REQUIRE_OK(ash_pool_return(site.world, site.machines[round]));
        REQUIRE_OK(ash_step(site.world, NULL));

        timer_start(&clock, round);
        site.machines[round] = take(&site, site.blueprint, round);
        timer_stop(&clock, round);

        REQUIRE(ash_resource(site.world, ash_machine_totals)->reused == round + 1);
        require_as_new(&site, site.machines[round]);
    }
    return close_yard(&site, &clock);
}

/* ---- A tick beside parked machines ---- */

static void require_passes(yard *site, ash_entity machine, uint32_t passes) {
    const ash_entity block = ash_machine_block(site->world, machine, 0);
    const uint32_t *words = ash_get_id(site->world, block, &block_components[7]);

    REQUIRE(words && words[0] == 1 + passes);
}

static bench_result time_ticks(uint32_t parked) {
    const ash_system_desc pass = {.name = "pass", .run = block_pass, .query = block_pass_query};
    yard site;
    timer clock = {0};

    fill_yard(&site);
    REQUIRE_OK(ash_pool_warm(site.world, site.blueprint, parked, NULL));
    REQUIRE_OK(ash_system_add(site.world, &pass, NULL));

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        REQUIRE_OK(ash_step(site.world, NULL));
        timer_stop(&clock, round);
    }

    REQUIRE(ash_resource(site.world, ash_machine_totals)->parked == parked);
    REQUIRE(ash_count(site.world, site.living) == MACHINES * BLOCKS);
    require_passes(&site, site.machines[MACHINES - 1], ROUNDS);
    return close_yard(&site, &clock);
}

static bench_result tick_unparked(const bench_options *options) {
    (void)options;
    return time_ticks(0);
}

static bench_result tick_parked(const bench_options *options) {
    (void)options;
    return time_ticks(PARKED);
}

/* ---- A small hit ---- */

/* Each round hits a fresh spot of the roof, or of the floor. */
static bench_result time_hits(const uint32_t size[3]) {
    ash_bytes file = solid_vox(size);
    yard site;
    timer clock = {0};

    fill_yard(&site);
    const ash_entity machine = take(&site, load(&site, &file), MACHINES);
    REQUIRE_OK(ash_step(site.world, NULL));

    for (uint32_t round = 0; round < ROUNDS; round++) {
        const uint64_t before = blocks_destroyed(&site);
        const ash_vec3 spot = {(float)(round % 3 * 6) - 6.25F, (float)(round / 3 % 3 * 6) - 6.25F,
                               round < 9 ? (float)size[2] : 0};

        timer_start(&clock, round);
        blast(&site, machine, spot, 1.75F);
        REQUIRE_OK(ash_step(site.world, NULL));
        timer_stop(&clock, round);

        const uint64_t taken = blocks_destroyed(&site) - before;
        REQUIRE(taken >= 25 && taken <= 35 && site.heard == 3 * blocks_destroyed(&site));
    }

    ash_bytes_release(&file);
    return close_yard(&site, &clock);
}

static bench_result hit_10k(const bench_options *options) {
    (void)options;
    return time_hits(usual_size);
}

static bench_result hit_100k(const bench_options *options) {
    (void)options;
    return time_hits(large_size);
}

const workload machine_workloads[] = {
    {.name = "frame_destroy", .unit = "us/tick", .run = frame_destroy, .against = "frame_swap"},
    {.name = "frame_swap", .unit = "us/tick", .run = frame_swap},
    {.name = "spawn_cold", .unit = "us/machine", .run = spawn_cold},
    {.name = "spawn_pooled", .unit = "us/machine", .run = spawn_pooled, .against = "spawn_cold"},
    {.name = "tick_unparked", .unit = "us/tick", .run = tick_unparked},
    {.name = "tick_parked", .unit = "us/tick", .run = tick_parked, .against = "tick_unparked"},
    {.name = "hit_10k", .unit = "us/tick", .run = hit_10k},
    {.name = "hit_100k", .unit = "us/tick", .run = hit_100k, .against = "hit_10k"},
    {0},
};

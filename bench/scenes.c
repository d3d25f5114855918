/* scenes.c: loading a scene of 10,000 entities and one of 100,000, from JSON text in memory into a
 * new world; and decoding a .vox model of 10,000 blocks. */
#include "bench/bench.h"
#include "sim/base/health.h"
#include "sim/base/players.h"
#include "sim/formats/vox.h"
#include "sim/rules/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Follower {
    ash_entity leader;
    float distance;
} Follower;
ASH_COMPONENT(Follower, 0, ASH_FIELD(Follower, leader), ASH_FIELD(Follower, distance));

/* Each entity has a name, a descriptor, a position, values of its own and a far-off reference. */
static ash_source write_scene(uint32_t count) {
    enum { LONGEST_LINE = 200 };
    const size_t capacity = ((size_t)count + 2) * LONGEST_LINE;
    char *text = bench_allocate(capacity, 1);
    uint32_t *leaders = shuffled_order(count);

    size_t size = (size_t)snprintf(
        text, capacity,
        "{\"descriptors\": {\"unit\": {\"components\": {\"ash_health\": {}, \"ash_team\": 1,"
        " \"Follower\": {\"distance\": 2.5}}}},\n\"entities\": [\n");
    for (unsigned i = 0; i < count; i++) {
        size += (size_t)snprintf(
            text + size, capacity - size,
            "{\"name\": \"u%06u\", \"descriptor\": \"unit\", \"position\": [%u.5, %u.25, 0],"
            " \"components\": {\"Follower\": {\"leader\": \"u%06u\"}}},\n",
            i, 100 + i % 900, 100 + i / 900, (unsigned)leaders[i]);
    }
    size += (size_t)snprintf(text + size, capacity - size, "]}\n");

    free(leaders);
    return (ash_source){.data = text, .size = size, .name = "crowd.json"};
}

static ash_world *create_world(void) {
    ash_world *world = ash_world_create(NULL, NULL);
    REQUIRE(world);
    REQUIRE_OK(ash_scene_install(world, NULL, NULL));
    REQUIRE_OK(ash_health_install(world, NULL, NULL));
    REQUIRE_OK(ash_players_install(world, NULL, NULL));
    REQUIRE_OK(ash_register(world, ASH_ID(Follower), NULL));
    return world;
}

static bench_result load_scene(uint32_t count) {
    const ash_scene_file file = {.source = write_scene(count)};
    timer clock = {{0}};
    uint64_t checksum = 0;

    for (uint32_t round = 0; round < ROUNDS; round++) {
        ash_world *world = create_world();
        timer_start(&clock, round);
        const ash_entity scene = ash_scene_load(world, &file, NULL);
        timer_stop(&clock, round);

        uint32_t loaded;
        const ash_scene_member *members = ash_buffer_get(world, scene, ash_scene_member, &loaded);
        REQUIRE(loaded == count);
        checksum = ash_get(world, members[count - 1].entity, Follower)->leader.bits;
        REQUIRE(ash_has(world, (ash_entity){checksum}, Follower));
        ash_world_destroy(world);
    }

    free((void *)file.source.data);
    return (bench_result){timer_median(&clock) / 1e6, checksum};
}

static bench_result small_scene(const bench_options *options) {
    (void)options;
    return load_scene(10000);
}

static bench_result large_scene(const bench_options *options) {
    (void)options;
    return load_scene(100000);
}

static bench_result decode_model(const bench_options *options) {
    enum { X = 25, Y = 20, Z = 20, BLOCKS = X * Y * Z, HEADER = 60 };
    const uint32_t header[HEADER / 4] = {0x20584f56,
                                         150, /* "VOX " */
                                         0x4e49414d,
                                         0,
                                         40 + 4 * BLOCKS, /* "MAIN" */
                                         0x455a4953,
                                         12,
                                         0,
                                         X,
                                         Y,
                                         Z, /* "SIZE" */
                                         0x495a5958,
                                         4 + 4 * BLOCKS,
                                         0,
                                         BLOCKS}; /* "XYZI" */
    (void)options;

    unsigned char *file = memcpy(bench_allocate(HEADER + 4 * BLOCKS, 1), header, HEADER);
    for (size_t i = 0; i < BLOCKS; i++) {
        const uint8_t voxel[4] = {(uint8_t)(i % X), (uint8_t)(i / X % Y), (uint8_t)(i / X / Y), 1};
        memcpy(file + HEADER + 4 * i, voxel, sizeof voxel);
    }

    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        ash_vox *vox = ash_vox_read(&(ash_source){.data = file, .size = HEADER + 4 * BLOCKS}, NULL);
        timer_stop(&clock, round);

        REQUIRE(vox && vox->block_count == BLOCKS);
        ash_vox_destroy(vox);
    }

    free(file);
    return (bench_result){timer_median(&clock) / 1000, BLOCKS};
}

const workload scene_workloads[] = {
    {.name = "scene_10k", .unit = "ms", .run = small_scene},
    {.name = "scene_100k", .unit = "ms", .run = large_scene, .against = "scene_10k"},
    {.name = "vox_decode", .unit = "us", .run = decode_model},
    {0},
};

/* brawl.c: rigid machines of 10,000 blocks that are pulled into a heap, and bitten as they grind.
 */
#include "bench/bench.h"
#include "bench/solid_vox.h"
#include "sim/base/threads.h"
#include "sim/physics/physics.h"

#include <stdlib.h>

enum { HEAP = 20, GATHERING_TICKS = 360, ROUND_TICKS = 20, TICK_BITES = 3, SITES = 92 };

#define BLOCK 0.25F
#define HEAP_SPACING 120.0F

static const uint32_t model_size[3] = {46, 21, 21};

typedef struct brawl_variant {
    uint32_t heaps;
    uint32_t threads; /* If not 0, the clock is the wall's. */
    bool at_peace;    /* Nothing pulls or bites, so all sleep. */
} brawl_variant;

typedef struct brawl {
    ash_world *world;
    uint32_t count;
    ash_entity *machines;
    ash_vec3 sites[SITES]; /* In a machine's own frame. */
    uint32_t *order;       /* Of the sites of one heap. */
    uint32_t bites;
} brawl;

/* ---- The machine ---- */

static bool in_model(int x, int y, int z) {
    const int side = abs(y - 10);
    const bool hull = z <= 10 && x <= 40 && x + z <= 45 && (z >= 4 || side >= 5);
    const bool dome = z > 10 && (x - 15) * (x - 15) + side * side + (z - 10) * (z - 10) <= 100;
    const bool barrel = x >= 15 && x <= 45 && side <= 1 && abs(z - 13) <= 1;

    return x >= 0 && side <= 10 && z >= 0 && (hull || dome || barrel);
}

static uint8_t colour_at(const void *user, const uint32_t cell[3]) {
    (void)user;
    return in_model((int)cell[0], (int)cell[1], (int)cell[2]);
}

static bool is_open(int x, int y, int z) {
    return !(in_model(x - 1, y, z) && in_model(x + 1, y, z) && in_model(x, y - 1, z) &&
             in_model(x, y + 1, z) && in_model(x, y, z - 1) && in_model(x, y, z + 1));
}

static ash_vec3 cell_middle(int x, int y, int z) {
    return (ash_vec3){BLOCK * ((float)x + 0.5F - (float)model_size[0] / 2),
                      BLOCK * ((float)y + 0.5F - (float)model_size[1] / 2),
                      BLOCK * ((float)z + 0.5F)};
}

static void list_sites(brawl *game) {
    uint32_t count = 0;

    for (int i = 0; i < 10 * 5 * 5; i++) {
        const int x = i % 10 * 5;
        const int y = i / 10 % 5 * 5;
        const int z = i / 50 * 5;

        if (in_model(x, y, z) && is_open(x, y, z)) {
            REQUIRE(count < SITES);
            game->sites[count++] = cell_middle(x, y, z);
        }
    }
    REQUIRE(count == SITES);
    game->order = shuffled_order(HEAP * SITES);
}

/* ---- The world ---- */

static ash_vec3 heap_centre(uint32_t machine) {
    const uint32_t column = machine / HEAP % 4;
    const uint32_t row = machine / HEAP / 4;
    return (ash_vec3){HEAP_SPACING * (float)column, HEAP_SPACING * (float)row, 0};
}

static ash_entity place(ash_world *world, ash_asset blueprint, uint32_t number) {
    const int m = (int)(number % HEAP);
    const int row = m / 5;
    const ash_vec3 spot = {(float)(m % 5 * 14 - 28), (float)(row * 14 - 21), 0};
    const ash_machine_desc desc = {
        .blueprint = blueprint,
        .rotation = ash_quat_normalize((ash_quat){0, 0, (float)(m - 10), 5}),
        .block_size = BLOCK,
        .values = ASH_VALUES(ASH_DEFAULT(ash_body), ASH_DEFAULT(ash_force))};
    const ash_entity machine = ash_pool_take(world, &desc, NULL);

    ash_mass_properties mass;
    REQUIRE_OK(ash_body_mass(world, machine, &mass, NULL));
    mass.centre.z = 0;
    ash_edit(world, machine, ash_transform)->position = ash_vec3_sub(
        ash_vec3_add(heap_centre(number), spot), ash_quat_rotate(desc.rotation, mass.centre));
    return machine;
}

static brawl start(uint32_t heaps, ash_threads *threads) {
    brawl game = {
        ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL),
        HEAP * heaps, .machines = bench_allocate((size_t)HEAP * heaps, sizeof(ash_entity))};
    REQUIRE_OK(ash_physics_install(game.world, NULL, NULL));
    REQUIRE_OK(ash_set(game.world, ASH_WORLD, ash_gravity, {{0, 0, -10}}));

    ash_bytes file = carved_vox(model_size, colour_at, NULL);
    const ash_asset blueprint = ash_blueprint_load(
        game.world, &(ash_blueprint_file){.source = {file.data, .size = file.size}}, NULL);
    ash_bytes_release(&file);

    for (uint32_t i = 0; i < game.count; i++) {
        game.machines[i] = place(game.world, blueprint, i);
    }
    list_sites(&game);
    return game;
}

/* A body with a force on it never sleeps. */
static void pull(const brawl *game, uint32_t number) {
    const ash_entity machine = game->machines[number];
    ash_mass_properties mass;
    REQUIRE_OK(ash_body_mass(game->world, machine, &mass, NULL));

    const ash_vec3 at =
        ash_transform_to_world(ash_get(game->world, machine, ash_transform), mass.centre);
    const ash_vec3 goal = heap_centre(number);
    const ash_vec3 u = ash_vec3_normalize((ash_vec3){goal.x - at.x, goal.y - at.y, 0});
    const ash_vec3 v = ash_get(game->world, machine, ash_velocity)->linear;

    ash_edit(game->world, machine, ash_force)->linear = ash_vec3_scale(
        (ash_vec3){15 * u.x + 6 * u.y - v.x, 15 * u.y - 6 * u.x - v.y, 0}, mass.mass);
}

/* Blasts land at the end of the tick, so a system raises them once the bodies have moved. */
static void bite(ash_iter *it) {
    brawl *game = it->user;

    for (uint32_t i = 0; i < TICK_BITES; i++) {
        const uint32_t site = game->order[game->bites++];

        for (uint32_t first = 0; first < game->count; first += HEAP) {
            const ash_entity machine = game->machines[first + site / SITES];
            const ash_vec3 centre = ash_transform_to_world(
                ash_get(it->world, machine, ash_transform), game->sites[site % SITES]);

            REQUIRE_OK(ash_blast_raise(
                it->world, &(ash_blast){centre, 1.6F * BLOCK, UINT16_MAX, .only = machine}));
        }
    }
}

static void run_ticks(const brawl *game, bool at_peace, uint32_t ticks) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        for (uint32_t i = 0; !at_peace && i < game->count; i++) {
            pull(game, i);
        }
        REQUIRE_OK(ash_step(game->world, NULL));
    }
}

/* ---- The outcome ---- */

/* Also requires the middle of each to be above the ground. */
static uint32_t count_blocks(ash_world *world, ash_entity machine) {
    const ash_blueprint *blueprint =
        ash_blueprint_get(world, ash_get(world, machine, ash_machine)->blueprint);
    const ash_transform *pose = ash_get(world, machine, ash_transform);
    uint32_t count = 0;

    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];

        if (ash_active(world, ash_machine_block(world, machine, i))) {
            REQUIRE(ash_transform_to_world(pose, cell_middle(cell.x, cell.y, cell.z)).z > 0);
            count++;
        }
    }
    return count;
}

static bool presses_on_another(const ash_world *world, ash_entity machine) {
    uint32_t count;
    const ash_contact *contacts = ash_buffer_get(world, machine, ash_contact, &count);

    return count > 1 || (count == 1 && contacts->other.bits);
}

static uint64_t check_outcome(const brawl *game, bool at_peace) {
    uint64_t blocks = 0;
    uint32_t touching = 0;

    for (uint32_t i = 0; i < game->count; i++) {
        blocks += count_blocks(game->world, game->machines[i]);
        touching += presses_on_another(game->world, game->machines[i]);
        REQUIRE(ash_get(game->world, game->machines[i], ash_body_state)->asleep == at_peace);
    }
    REQUIRE(at_peace || 10 * touching >= 9 * game->count);
    return blocks;
}

/* The checksum is the blocks left; or, by the wall clock, the state's hash. */
static bench_result run_brawl(const bench_options *options) {
    const brawl_variant *variant = options->variant;
    double (*now)(void) = variant->threads ? wall_nanoseconds : cpu_nanoseconds;
    ash_threads *threads =
        variant->threads > 1
            ? ash_threads_create(&(ash_threads_desc){.count = variant->threads}, NULL)
            : NULL;
    REQUIRE(threads || variant->threads <= 1);

    brawl game = start(variant->heaps, threads);
    run_ticks(&game, variant->at_peace, GATHERING_TICKS);
    if (!variant->at_peace) {
        const ash_system_desc biting = {"bite", bite, .user = &game, .after = {"physics.step"}};
        REQUIRE_OK(ash_system_add(game.world, &biting, NULL));
    }

    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        clock.nanoseconds[round] = -now();
        run_ticks(&game, variant->at_peace, ROUND_TICKS);
        clock.nanoseconds[round] += now();
    }

    const uint64_t blocks = check_outcome(&game, variant->at_peace);
    const bench_result result = {timer_median(&clock) / ROUND_TICKS / 1e3,
                                 variant->threads ? ash_hash(game.world) : blocks};
    ash_world_destroy(game.world);
    ash_threads_destroy(threads);
    free(game.machines);
    free(game.order);
    return result;
}

#define BRAWL(name, base, ...)                                                                     \
    {                                                                                              \
        name, "us/tick", run_brawl, base, .variant = &(const brawl_variant) {                      \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const workload brawl_workloads[] = {
    BRAWL("brawl", NULL, .heaps = 1),
    BRAWL("brawl_200", "brawl", .heaps = 10),
    BRAWL("brawl_200_asleep", "brawl_200", .heaps = 10, .at_peace = true),
    BRAWL("brawl_2_threads", NULL, .heaps = 1, .threads = 2),
    BRAWL("brawl_1_thread", "brawl_2_threads", .heaps = 1, .threads = 1),
    {.name = NULL},
};

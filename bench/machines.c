/* machines.c: Ashlar against itself, through sim/machines: destruction, pooling and hits. */
#include "bench/bench.h"
#include "bench/solid_vox.h"
#include "sim/physics/physics.h"

#include <math.h>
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

/* Removes a machine, and leaves the pool nothing of it. */
static void scrap(yard *site, ash_entity machine) {
    REQUIRE_OK(ash_group_destroy(site->world, ash_machine_group(site->world, machine)));
    REQUIRE_OK(ash_despawn(site->world, machine));
    REQUIRE_OK(ash_step(site->world, NULL));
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
            /* A machine whose blocks have left their rows would fail a later tick. */
            empty_destroyed_group(site.world, job);
            scrap(&site, site.machines[round]);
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

        scrap(&site, machine);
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

/* ---- Cuts and volleys, which leave the core alive and so must search for what falls ---- */

enum { ARMOUR_COLOUR = 1, CORE_COLOUR = 2, CORE_ALONG = 20, CORE_CLEARANCE = 12, VOLLEY = 100 };

typedef enum pattern { BAR, TRUSS, PLATES, PATTERNS } pattern;

/* Each makes about 10,000 blocks. */
static const uint32_t pattern_length[PATTERNS] = {100, 151, 181};
static const uint32_t pattern_width[PATTERNS] = {10, 11, 10};

typedef struct shape {
    pattern pattern;
    uint32_t long_axis;
} shape;

/* The plates stand across the long side, on a spine that is one face of the bounds. */
static uint8_t shape_colour(const void *user, const uint32_t cell[3]) {
    const shape *form = user;
    const uint32_t along = cell[form->long_axis];
    const uint32_t across = cell[(form->long_axis + 1) % 3];
    const uint32_t up = cell[(form->long_axis + 2) % 3];
    const bool filled[PATTERNS] = {[BAR] = true,
                                   [TRUSS] = along % 2 + across % 2 + up % 2 <= 1,
                                   [PLATES] = along % 2 == 0 || up == 0};

    if (along == CORE_ALONG && across == 4 && up == 4) {
        return CORE_COLOUR;
    }
    return filled[form->pattern] ? ARMOUR_COLOUR : 0;
}

static ash_asset load_shape(yard *site, const shape *form) {
    const uint32_t width = pattern_width[form->pattern];
    uint32_t size[3] = {width, width, width};
    size[form->long_axis] = pattern_length[form->pattern];

    ash_bytes bytes = carved_vox(size, shape_colour, form);
    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size},
                                     .mappings = &(ash_block_mapping){CORE_COLOUR, "core"},
                                     .mapping_count = 1};
    const ash_asset blueprint = ash_blueprint_load(site->world, &file, NULL);

    ash_bytes_release(&bytes);
    return blueprint;
}

/* Blasts, placed in cells from the lowest corner of the bounds. */
typedef struct salvo {
    float centres[VOLLEY][3];
    uint32_t count;
    float radius;
    uint32_t least_lost; /* Blocks, with those that fall. */
    uint32_t most_lost;
} salvo;

/* One blast for each quarter of the cross-section, halfway along. */
static salvo aim_cut(const shape *form, const ash_blueprint *plan, uint32_t round) {
    salvo cut = {.count = 4, .radius = 3.5F, .least_lost = 4900, .most_lost = 5600};
    const float width = (float)pattern_width[form->pattern];

    (void)round;
    for (uint32_t i = 0; i < cut.count; i++) {
        cut.centres[i][form->long_axis] = (float)plan->size[form->long_axis] / 2;
        cut.centres[i][(form->long_axis + 1) % 3] = width * (i & 1 ? 0.75F : 0.25F);
        cut.centres[i][(form->long_axis + 2) % 3] = width * (i & 2 ? 0.75F : 0.25F);
    }
    return cut;
}

static salvo aim_volley(const shape *form, const ash_blueprint *plan, uint32_t round) {
    salvo volley = {.radius = 2, .least_lost = 2000, .most_lost = 9000};
    ash_rng rng = {1 + round};

    while (volley.count < VOLLEY) {
        const ash_block_cell cell = plan->cells[ash_rng_below(&rng, plan->block_count)];
        float *centre = volley.centres[volley.count];

        centre[0] = (float)cell.x + 0.5F;
        centre[1] = (float)cell.y + 0.5F;
        centre[2] = (float)cell.z + 0.5F;
        volley.count += fabsf(centre[form->long_axis] - CORE_ALONG) > CORE_CLEARANCE;
    }
    return volley;
}

static void fire(yard *site, ash_entity machine, const ash_blueprint *plan, const salvo *shots) {
    for (uint32_t i = 0; i < shots->count; i++) {
        const float *centre = shots->centres[i];
        const ash_vec3 offset = {centre[0] - (float)plan->size[0] / 2,
                                 centre[1] - (float)plan->size[1] / 2, centre[2]};
        blast(site, machine, offset, shots->radius);
    }
}

typedef struct attack {
    salvo (*aim)(const shape *form, const ash_blueprint *plan, uint32_t round);
    shape form;
    bool on_bodies;
    bool with_next_tick; /* In which the solver first meets the two halves. */
} attack;

/* Makes the machine the world's one body, afloat, and lets the solver get to know it. */
static void give_weight(yard *site, ash_entity machine) {
    REQUIRE_OK(ash_set(site->world, ASH_WORLD, ash_gravity, {{0, 0, 0}}));
    REQUIRE_OK(ash_set(site->world, machine, ash_body, {.never_sleeps = true}));
    ash_edit(site->world, machine, ash_transform)->position.z = 50;
    REQUIRE_OK(ash_step(site->world, NULL));
}

/* Checks that what fell is one fragment, and then leaves the world with no body. */
static void clear_halves(yard *site, ash_entity machine) {
    const ash_query fragments =
        ash_query_create(site->world, &(ash_query_desc){.terms = {ASH_READ(ash_fragment)}}, NULL);
    ash_iter it = ash_iterate(site->world, fragments);

    REQUIRE(ash_count(site->world, fragments) == 1 && ash_next(&it));
    REQUIRE(ash_read(&it, ash_fragment)->block_count > 4500);

    const ash_entity fragment = it.entities[0];
    REQUIRE(!ash_next(&it));
    ash_query_destroy(site->world, fragments);
    REQUIRE_OK(ash_despawn(site->world, fragment));
    REQUIRE_OK(ash_remove(site->world, machine, ash_body));
}

/* Each round has a whole machine of its own. */
static bench_result time_attack(const attack *job) {
    ash_entity targets[ROUNDS];
    yard site;
    timer clock = {0};

    fill_yard(&site);
    REQUIRE(!job->on_bodies || ash_physics_install(site.world, NULL, NULL) == ASH_OK);

    const ash_asset blueprint = load_shape(&site, &job->form);
    const ash_blueprint *plan = ash_blueprint_get(site.world, blueprint);
    REQUIRE(plan && plan->island_count == 1 && (plan->block_count + 50) / 100 == BLOCKS / 100);

    for (uint32_t round = 0; round < ROUNDS; round++) {
        targets[round] = take(&site, blueprint, MACHINES + 1 + 2 * round);
    }
    REQUIRE_OK(ash_step(site.world, NULL));

    for (uint32_t round = 0; round < ROUNDS; round++) {
        const salvo shots = job->aim(&job->form, plan, round);
        const uint64_t before = blocks_destroyed(&site);
        if (job->on_bodies) {
            give_weight(&site, targets[round]);
        }

        timer_start(&clock, round);
        fire(&site, targets[round], plan, &shots);
        REQUIRE_OK(ash_step(site.world, NULL));
        if (job->with_next_tick) {
            REQUIRE_OK(ash_step(site.world, NULL));
        }
        timer_stop(&clock, round);

        const uint64_t lost = blocks_destroyed(&site) - before;
        REQUIRE(lost >= shots.least_lost && lost <= shots.most_lost);
        REQUIRE(site.heard == 3 * blocks_destroyed(&site));
        REQUIRE(!ash_get(site.world, targets[round], ash_machine)->wrecked);
        if (job->on_bodies) {
            clear_halves(&site, targets[round]);
        }
    }
    return close_yard(&site, &clock);
}

static bench_result one_shape(const bench_options *options) {
    return time_attack(options->variant);
}

static bench_result worst_shape(const bench_options *options) {
    attack job = *(const attack *)options->variant;
    double worst = 0;

    for (uint32_t i = 0; i < 3 * PATTERNS; i++) {
        job.form = (shape){(pattern)(i / 3), i % 3};
        worst = fmax(worst, time_attack(&job).value);
    }
    return (bench_result){.value = worst};
}

/* ---- Hits while a recording runs ---- */

enum { RECORDED_TICKS = 1300, POCKET_BLOCKS = 32 };

static bool count_bytes(void *user, const void *data, size_t size) {
    (void)data;
    *(uint64_t *)user += size;
    return true;
}

/* Corners of cells, five apart: blasts of radius 1.2 there neither meet nor reach the core. */
static ash_vec3 pocket(uint32_t number) {
    const uint32_t x = 2 + number % 5 * 5;
    const uint32_t y = 2 + number / 5 % 4 * 5;
    const uint32_t z = 2 + number / 20 * 5;
    return ash_vec3_make((float)x - 12.5F, (float)y - 10, (float)z);
}

static bench_result record_worst(const bench_options *options) {
    double ticks[RECORDED_TICKS];
    uint64_t bytes = 0;
    ash_save_info info;
    yard site;

    (void)options;
    fill_yard(&site);
    REQUIRE_OK(ash_record_start(site.world, &(ash_save_desc){.sink = {count_bytes, &bytes}}, NULL));

    for (uint32_t tick = 0; tick < RECORDED_TICKS; tick++) {
        const double start = cpu_nanoseconds();
        blast(&site, site.machines[tick % MACHINES], pocket(tick / MACHINES), 1.2F);
        REQUIRE_OK(ash_step(site.world, NULL));
        ticks[tick] = cpu_nanoseconds() - start;
    }

    REQUIRE_OK(ash_record_stop(site.world, &info, NULL));
    REQUIRE(bytes > 0 && info.end_tick == info.tick + RECORDED_TICKS);
    REQUIRE(blocks_destroyed(&site) == RECORDED_TICKS * POCKET_BLOCKS);
    ash_world_destroy(site.world);

    /* The second longest, since any one tick may be interrupted. */
    sort_doubles(ticks, RECORDED_TICKS);
    return (bench_result){.value = ticks[RECORDED_TICKS - 2] / 1e6};
}

enum { BUSY_ROWS = 200000, BUSY_TICKS = 600 };

static ash_world *busy_world(void) {
    ash_world *world = ash_world_create(NULL, NULL);
    const ash_system_desc pass = {.name = "pass", .run = block_pass, .query = block_pass_query};
    REQUIRE(world);
    REQUIRE_OK(ash_system_add(world, &pass, NULL));
    return world;
}

/* Returns the nanoseconds of a tick, on average, so that the key frame's share counts. */
static double record_busy_world(ash_bytes *file) {
    ash_world *world = busy_world();
    ash_entity *all = bench_allocate(BUSY_ROWS, sizeof *all);
    const ash_component *speed = block_pass_query.terms[0].component;
    const ash_value values[] = {{.component = speed},
                                {.component = block_pass_query.terms[1].component}};

    const ash_spawn_desc crowd = {.values = {values, 2}, .count = BUSY_ROWS};
    REQUIRE_OK(ash_spawn_many(world, &crowd, all));
    for (uint32_t i = 0; i < 2 * BUSY_ROWS; i++) {
        *(uint32_t *)ash_edit_id(world, all[i / 2], values[i % 2].component) = (uint32_t)mix(i);
    }
    REQUIRE_OK(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(file)}, NULL));
    REQUIRE_OK(ash_step(world, NULL));

    const double start = cpu_nanoseconds();
    for (uint32_t tick = 0; tick < BUSY_TICKS; tick++) {
        ++*(uint32_t *)ash_edit_id(world, all[mix(tick) % BUSY_ROWS], speed);
        REQUIRE_OK(ash_step(world, NULL));
    }

    ash_save_info info;
    REQUIRE_OK(ash_record_stop(world, &info, NULL));
    const double time = cpu_nanoseconds() - start;
    REQUIRE(info.direct_changes == BUSY_TICKS);

    ash_world_destroy(world);
    free(all);
    return time / BUSY_TICKS;
}

static bench_result record_busy(const bench_options *options) {
    ash_bytes file = {.data = NULL};
    const double time = record_busy_world(&file);

    (void)options;
    ash_bytes_release(&file);
    return (bench_result){.value = time / 1e3};
}

static bench_result replay_busy(const bench_options *options) {
    ash_bytes file = {.data = NULL};
    (void)options;
    (void)record_busy_world(&file);

    ash_world *world = busy_world();
    const ash_load_desc recording = {.data = file.data, .size = file.size};
    ash_replay *replay = ash_replay_create(world, &recording, NULL);
    REQUIRE(replay);

    const double start = cpu_nanoseconds();
    for (uint32_t tick = 0; tick < BUSY_TICKS; tick++) {
        REQUIRE_OK(ash_replay_step(replay, NULL));
    }
    const double time = cpu_nanoseconds() - start;

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    ash_bytes_release(&file);
    return (bench_result){.value = time / BUSY_TICKS / 1e3};
}

/* clang-format off */
#define ALONG(name, aim, pattern, axis)                                                            \
    {name, "us/tick", one_shape, .on_request = true, .variant = &(const attack){aim, .form = {pattern, axis}}}
#define EACH_AXIS(name, aim, pattern)                                                              \
    ALONG(name "_x", aim, pattern, 0), ALONG(name "_y", aim, pattern, 1), ALONG(name "_z", aim, pattern, 2)
/* clang-format on */

const workload machine_workloads[] = {
    {.name = "frame_destroy", .unit = "us/tick", .run = frame_destroy, .against = "frame_swap"},
    {.name = "frame_swap", .unit = "us/tick", .run = frame_swap},
    {.name = "spawn_cold", .unit = "us/machine", .run = spawn_cold},
    {.name = "spawn_pooled", .unit = "us/machine", .run = spawn_pooled, .against = "spawn_cold"},
    {.name = "tick_unparked", .unit = "us/tick", .run = tick_unparked},
    {.name = "tick_parked", .unit = "us/tick", .run = tick_parked, .against = "tick_unparked"},
    {.name = "hit_10k", .unit = "us/tick", .run = hit_10k},
    {.name = "hit_100k", .unit = "us/tick", .run = hit_100k, .against = "hit_10k"},
    {"cut_worst", "us/tick", worst_shape, .against = "frame_destroy",
     .variant = &(const attack){.aim = aim_cut}},
    {"split_body", "us/tick", worst_shape, .against = "cut_worst",
     .variant = &(const attack){.aim = aim_cut, .on_bodies = true}},
    {"split_settled", "us/2 ticks", worst_shape, .on_request = true,
     .variant = &(const attack){.aim = aim_cut, .on_bodies = true, .with_next_tick = true}},
    {"volley_worst", "us/tick", worst_shape, .variant = &(const attack){.aim = aim_volley}},
    {.name = "record_worst", .unit = "ms", .run = record_worst},
    {.name = "record_busy", .unit = "us/tick", .run = record_busy},
    {.name = "replay_busy", .unit = "us/tick", .run = replay_busy, .against = "record_busy"},
    EACH_AXIS("cut_bar", aim_cut, BAR),
    EACH_AXIS("cut_truss", aim_cut, TRUSS),
    EACH_AXIS("cut_plates", aim_cut, PLATES),
    EACH_AXIS("volley_bar", aim_volley, BAR),
    EACH_AXIS("volley_truss", aim_volley, TRUSS),
    EACH_AXIS("volley_plates", aim_volley, PLATES),
    {0},
};

/* meshes.c: what a renderer pays for the quads of machines of 10,000 blocks. */
#include "bench/bench.h"
#include "bench/solid_vox.h"
#include "sim/machines/mesh.h"

enum { MACHINES = 16, FRAMES = 100, SPACING = 100 };

static const uint32_t size[3] = {50, 20, 10};

typedef struct scene {
    ash_world *world;
    ash_entity machines[MACHINES];
    ash_mesh *meshes[MACHINES];
    timer clock;
} scene;

/* Camouflage: four colours at random, in patches of two cells a side. */
static uint8_t paint(const void *user, const uint32_t cell[3]) {
    (void)user;
    return (uint8_t)(1 + mix(cell[0] / 2 << 16 | cell[1] / 2 << 8 | cell[2] / 2) % 4);
}

static void open_scene(scene *self) {
    ash_bytes bytes = carved_vox(size, paint, NULL);
    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size}};

    *self = (scene){.world = ash_world_create(NULL, NULL)};
    REQUIRE(self->world);
    REQUIRE_OK(ash_machines_install(self->world, NULL, NULL));

    for (uint32_t i = 0; i < MACHINES; i++) {
        const ash_machine_desc desc = {.blueprint = ash_blueprint_load(self->world, &file, NULL),
                                       .position.x = (float)(i * SPACING)};
        self->machines[i] = ash_pool_take(self->world, &desc, NULL);
        self->meshes[i] = ash_mesh_create(NULL, NULL);
        REQUIRE(self->meshes[i]);
    }
    ash_bytes_release(&bytes);
}

/* Updates every mesh, and returns how many chunks changed. */
static uint32_t draw(scene *self) {
    uint32_t changed = 0;

    for (uint32_t i = 0; i < MACHINES; i++) {
        REQUIRE_OK(ash_mesh_update(self->meshes[i], self->world, self->machines[i], NULL));
        changed += self->meshes[i]->changed_count;
    }
    return changed;
}

static bench_result close_scene(scene *self, uint32_t frames) {
    for (uint32_t i = 0; i < MACHINES; i++) {
        ash_mesh_destroy(self->meshes[i]);
    }
    ash_world_destroy(self->world);
    return (bench_result){.value = timer_median(&self->clock) / 1e3 / frames};
}

static bench_result mesh_build(const bench_options *options) {
    scene self;

    (void)options;
    open_scene(&self);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&self.clock, round);
        REQUIRE_OK(ash_mesh_update(self.meshes[round], self.world, self.machines[round], NULL));
        timer_stop(&self.clock, round);
        REQUIRE(self.meshes[round]->changed_count == 8);
    }
    return close_scene(&self, 1);
}

static bench_result mesh_still(const bench_options *options) {
    scene self;

    (void)options;
    open_scene(&self);
    draw(&self);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&self.clock, round);
        for (uint32_t frame = 0; frame < FRAMES; frame++) {
            REQUIRE(draw(&self) == 0);
        }
        timer_stop(&self.clock, round);
    }
    return close_scene(&self, FRAMES);
}

static bench_result mesh_hit(const bench_options *options) {
    scene self;
    ash_rng rng = {1};

    (void)options;
    open_scene(&self);
    draw(&self);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < MACHINES; i++) {
            const ash_vec3 roof = {(float)(i * SPACING + 3 * round) - 22,
                                   (float)ash_rng_below(&rng, size[1]) - 10, (float)size[2]};
            REQUIRE_OK(ash_blast_raise(self.world, &(ash_blast){roof, .radius = 2, .damage = 100}));
        }
        REQUIRE_OK(ash_step(self.world, NULL));

        timer_start(&self.clock, round);
        const uint32_t changed = draw(&self);
        timer_stop(&self.clock, round);
        REQUIRE(changed >= MACHINES && changed <= 4 * MACHINES);
    }
    return close_scene(&self, 1);
}

const workload mesh_workloads[] = {
    {.name = "mesh_build", .unit = "us/machine", .run = mesh_build},
    {.name = "mesh_still", .unit = "us/frame", .run = mesh_still},
    {.name = "mesh_hit", .unit = "us/frame", .run = mesh_hit},
    {0},
};

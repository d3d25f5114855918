/* test_long_rows.c: blasts on a machine whose rows are longer than the 64 blocks of a word. */
#include "test/sim/machines/rig.h"

#include <math.h>

enum { LENGTH = 150, WIDTH = 3, BLOCKS = LENGTH * WIDTH };

static void put_chunk(ash_bytes *file, const char *name, uint32_t size, uint32_t children) {
    rig_put(file, name, 4);
    rig_put_u32(file, size);
    rig_put_u32(file, children);
}

static ash_asset load_plank(ash_world *world) {
    ash_bytes file = {0};

    rig_put(&file, "VOX \x96\0\0\0", 8);
    put_chunk(&file, "MAIN", 0, 40 + 4 * BLOCKS);
    put_chunk(&file, "SIZE", 12, 0);
    rig_put_u32(&file, LENGTH);
    rig_put_u32(&file, WIDTH);
    rig_put_u32(&file, 1);
    put_chunk(&file, "XYZI", 4 + 4 * BLOCKS, 0);
    rig_put_u32(&file, BLOCKS);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        rig_put_u32(&file, i % LENGTH | i / LENGTH << 8 | 1U << 24);
    }

    const ash_blueprint_file model = {.source = {.data = file.data, .size = file.size}};
    const ash_asset blueprint = ash_blueprint_load(world, &model, NULL);
    ash_bytes_release(&file);
    return blueprint;
}

typedef struct plank {
    bool whole[LENGTH][WIDTH];
    bool joined[LENGTH][WIDTH];
} plank;

static void flood(plank *model, int x, int y) {
    if (x < 0 || x >= LENGTH || y < 0 || y >= WIDTH || !model->whole[x][y] || model->joined[x][y]) {
        return;
    }

    model->joined[x][y] = true;
    flood(model, x - 1, y);
    flood(model, x + 1, y);
    flood(model, x, y - 1);
    flood(model, x, y + 1);
}

static void what_stays_on_a_long_plank_equals_a_flood_fill(void **state) {
    ash_world *world = *state;
    const ash_asset asset = load_plank(world);
    const ash_blueprint *blueprint = ash_blueprint_get(world, asset);
    const ash_block_cell core = blueprint->cells[blueprint->anchors[0]];
    ash_rng rng = {1};

    for (uint32_t round = 0; round < 40; round++) {
        const ash_entity machine = rig_place(world, asset);
        plank model;
        memset(model.whole, true, sizeof model.whole);

        for (uint32_t shot = 0; shot < 60; shot++) {
            /* Half of the shots land where one word ends and the next begins. */
            const uint32_t seam = 64 * (1 + round % 2) - 3 + ash_rng_below(&rng, 6);
            const int x = (int)(shot % 2 && shot < 14 ? seam : 8 + ash_rng_below(&rng, LENGTH - 8));
            const int y = (int)ash_rng_below(&rng, WIDTH);
            if (x == core.x && y == core.y) {
                continue;
            }

            rig_snipe(world, x, y, 0);
            run_ticks(world, 1);
            model.whole[x][y] = false;
            memset(model.joined, false, sizeof model.joined);
            flood(&model, core.x, core.y);

            bool alive[BLOCKS];
            rig_alive(world, machine, alive);
            for (uint32_t i = 0; i < BLOCKS; i++) {
                const ash_block_cell cell = blueprint->cells[i];
                assert_int_equal(alive[i], model.joined[cell.x][cell.y]);
            }
        }
        assert_ok(ash_pool_return(world, machine));
    }
}

/* Release 1.0 gives these answers, and its recordings depend on them. */
static void a_sphere_a_rounding_error_past_a_block_touches_it_far_from_the_rows_end(void **state) {
    static const struct {
        float face;
        uint32_t touched;
    } cases[] = {{2, 2}, {63, 1}, {66, 1}};
    ash_world *world = *state;

    rig_place(world, load_plank(world));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_sphere sphere = {{nextafterf(cases[i].face + 0.25F, 99), 0.5F, 0.5F}, 0.25F};
        assert_int_equal(ash_overlap_sphere(world, &sphere, NULL, NULL, 0), cases[i].touched);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(what_stays_on_a_long_plank_equals_a_flood_fill),
        machine_test(a_sphere_a_rounding_error_past_a_block_touches_it_far_from_the_rows_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

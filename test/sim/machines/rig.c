/* rig.c: small models for the tests of machines, and ways to place, hit and examine them. */
#include "test/sim/machines/rig.h"

#include "sim/machines/builder.h"

void rig_fill(rig_model *model, int x, int y, int z, int length, int width, int height,
              int colour) {
    for (int i = 0; i < length * width * height; i++) {
        model->colours[x + i % length][y + i / length % width][z + i / length / width] =
            (uint8_t)colour;
    }
}

rig_model rig_car(void) {
    rig_model car = {0};

    rig_fill(&car, 0, 0, 1, 9, 5, 3, ARMOUR);
    rig_fill(&car, 4, 2, 5, 1, 1, 1, ARMOUR);
    rig_fill(&car, 5, 2, 5, 4, 1, 1, GUN);
    car.colours[4][2][2] = CORE;
    car.colours[4][2][4] = SEAT;
    for (int i = 0; i < 4; i++) {
        car.colours[i % 2 * 8][i / 2 * 4][0] = WHEEL;
    }
    return car;
}

rig_model rig_random(ash_rng *rng, int side, uint32_t percent) {
    static const uint8_t colours[] = {ARMOUR, ARMOUR, ARMOUR, ARMOUR, ARMOUR, GUN, WHEEL, SEAT};
    rig_model model = {.colours[0][0][0] = ARMOUR};

    for (int i = 0; i < side * side * side; i++) {
        if (ash_rng_below(rng, 100) < percent) {
            model.colours[i % side][i / side % side][i / side / side] =
                colours[ash_rng_below(rng, COUNT_OF(colours))];
        }
    }
    return model;
}

void rig_put(ash_bytes *bytes, const void *data, size_t size) {
    const ash_sink sink = ash_bytes_sink(bytes);
    assert_true(sink.put(sink.user, data, size));
}

void rig_put_u32(ash_bytes *bytes, uint32_t value) {
    rig_put(bytes, &value, sizeof value);
}

ash_bytes rig_vox(const rig_model *model) {
    ash_bytes voxels = {0};
    for (uint32_t i = 0; i < RIG_MOST_BLOCKS; i++) {
        const uint32_t x = i / RIG_SIDE / RIG_SIDE;
        const uint32_t y = i / RIG_SIDE % RIG_SIDE;
        const uint32_t z = i % RIG_SIDE;

        if (model->colours[x][y][z]) {
            rig_put_u32(&voxels, x | y << 8 | z << 16 | (uint32_t)model->colours[x][y][z] << 24);
        }
    }

    const uint32_t size = (uint32_t)voxels.size;
    ash_bytes file = {0};
    rig_put(&file, "VOX \x96\0\0\0MAIN\0\0\0\0", 16);
    rig_put_u32(&file, 24 + 16 + size);
    rig_put(&file, "SIZE", 4);
    rig_put(&file, (uint32_t[]){12, 0, RIG_SIDE, RIG_SIDE, RIG_SIDE}, 20);
    rig_put(&file, "XYZI", 4);
    rig_put(&file, (uint32_t[]){4 + size, 0, size / 4}, 12);
    rig_put(&file, voxels.data, size);

    ash_bytes_release(&voxels);
    assert_false(file.failed);
    return file;
}

ash_asset rig_try_load(ash_world *world, const rig_model *model, ash_error *err) {
    static const ash_block_mapping mappings[] = {
        {GUN, "gun"}, {WHEEL, "wheel"}, {CORE, "core"}, {SEAT, "seat"}};
    ash_bytes file = rig_vox(model);
    const ash_blueprint_file desc = {.source.data = file.data,
                                     .source.size = file.size,
                                     .source.name = "rig.vox",
                                     .mappings = mappings,
                                     .mapping_count = COUNT_OF(mappings)};

    const ash_asset blueprint = ash_blueprint_load(world, &desc, err);
    ash_bytes_release(&file);
    return blueprint;
}

ash_asset rig_load(ash_world *world, const rig_model *model) {
    ash_error err;
    const ash_asset blueprint = rig_try_load(world, model, &err);

    if (!blueprint.bits) {
        fail_msg("%s", err.message);
    }
    return blueprint;
}

void rig_assert_alike(const ash_blueprint *first, const ash_blueprint *second) {
    assert_non_null(first);
    assert_non_null(second);
    assert_int_equal(first->block_count, second->block_count);
    assert_int_equal(first->island_count, second->island_count);
    assert_int_equal(first->part_count, second->part_count);

    assert_memory_equal(first->cells, second->cells, first->block_count * sizeof *first->cells);
    assert_memory_equal(first->anchors, second->anchors, first->island_count * sizeof(uint32_t));
    assert_memory_equal(first->origin, second->origin, sizeof first->origin);
    assert_memory_equal(first->palette, second->palette, sizeof first->palette);
    for (uint32_t part = 0; part < first->part_count; part++) {
        assert_string_equal(first->parts[part].kind, second->parts[part].kind);
    }
}

ash_asset rig_round_trip(ash_world *world, ash_asset blueprint) {
    ash_bytes bytes = {0};
    assert_ok(ash_blueprint_write(world, blueprint, &bytes, NULL));

    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size}};
    const ash_asset copy = ash_blueprint_load(world, &file, NULL);
    rig_assert_alike(ash_blueprint_get(world, copy), ash_blueprint_get(world, blueprint));
    ash_bytes_release(&bytes);
    return copy;
}

ash_entity rig_place(ash_world *world, ash_asset blueprint) {
    const uint32_t *size = ash_blueprint_get(world, blueprint)->size;
    const ash_machine_desc desc = {.blueprint = blueprint,
                                   .position = {(float)size[0] / 2, (float)size[1] / 2, 0}};
    ash_error err;

    const ash_entity machine = ash_pool_take(world, &desc, &err);
    if (!machine.bits) {
        fail_msg("%s", err.message);
    }
    return machine;
}

void rig_snipe(ash_world *world, int x, int y, int z) {
    const ash_blast blast = {.centre = {(float)x + 0.5F, (float)y + 0.5F, (float)z + 0.5F},
                             .damage = UINT16_MAX};
    assert_ok(ash_blast_raise(world, &blast));
}

uint32_t rig_block_at(const ash_blueprint *blueprint, int x, int y, int z) {
    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        if (cell.x == x && cell.y == y && cell.z == z) {
            return i;
        }
    }
    return ASH_NO_BLOCK;
}

const ash_blueprint *rig_blueprint_of(const ash_world *world, ash_entity machine) {
    return ash_blueprint_get(world, ash_get(world, machine, ash_machine)->blueprint);
}

uint32_t rig_alive(ash_world *world, ash_entity machine, bool *alive) {
    const uint32_t blocks = rig_blueprint_of(world, machine)->block_count;
    uint64_t words[RIG_MOST_BLOCKS / 64];
    uint32_t count = 0;

    assert_ok(ash_machine_get_alive(world, machine, words, (blocks + 63) / 64));
    for (uint32_t i = 0; i < blocks; i++) {
        count += (uint32_t)(words[i / 64] >> i % 64 & 1);
        if (alive) {
            alive[i] = words[i / 64] >> i % 64 & 1;
        }
    }
    return count;
}

ash_world *rig_world(const ash_world_desc *desc, const ash_machines_desc *machines) {
    ash_world *world = ash_world_create(desc, NULL);

    assert_non_null(world);
    assert_ok(ash_machines_install(world, machines, NULL));
    return world;
}

int set_up_machines(void **state) {
    *state = rig_world(NULL, NULL);
    return 0;
}

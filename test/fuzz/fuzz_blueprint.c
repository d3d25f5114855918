/* fuzz_blueprint.c: decodes a blueprint as a save or a server would give it, and plays it.
 * The input is the size of the options in one byte, the options, and a .vox file. */
#include "sim/machines/machines.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(bool holds) {
    if (!holds) {
        abort();
    }
}

static uint32_t living(ash_world *world) {
    return ash_overlap_sphere(world, &(ash_sphere){.radius = 1e6F}, NULL, NULL, 0);
}

static void play(ash_world *world, ash_asset blueprint) {
    const uint32_t blocks = ash_blueprint_get(world, blueprint)->block_count;
    const ash_machine_desc desc = {.blueprint = blueprint};
    const ash_entity machine = ash_pool_take(world, &desc, NULL);
    if (!machine.bits) {
        return; /* It names a kind that the world lacks. */
    }

    for (uint32_t shot = 0; shot < 4; shot++) {
        ash_hit hit;
        if (ash_cast_ray(world, &(ash_ray){{(float)shot, 9, 9}, {0, 0, 0}}, NULL, &hit)) {
            ash_blast_raise(world, &(ash_blast){.centre = hit.point, .radius = 1, .damage = 400});
        }
        check(ash_step(world, NULL) == ASH_OK);
    }
    check(living(world) + ash_resource(world, ash_machine_totals)->blocks_destroyed == blocks);

    if (ash_machine_repair(world, machine, UINT32_MAX, NULL) == ASH_OK) {
        check(living(world) == blocks);
    }
    check(ash_pool_return(world, machine) == ASH_OK && ash_pool_take(world, &desc, NULL).bits);
    check(living(world) == blocks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] >= size) {
        return 0;
    }

    const ash_asset_desc source = {.kind = &ash_blueprint_kind,
                                   .options = data + 1,
                                   .options_size = data[0],
                                   .data = data + 1 + data[0],
                                   .size = size - 1 - data[0]};
    ash_world *world = ash_world_create(&(ash_world_desc){.max_entities = 100000}, NULL);
    check(world && ash_machines_install(world, NULL, NULL) == ASH_OK);

    const ash_asset blueprint = ash_asset_load(world, &source, NULL);
    if (blueprint.bits) {
        play(world, blueprint);
    }
    ash_world_destroy(world);
    return 0;
}

/* crane.c: shoots through a crane's mast, hears its lamps fall, mends it, and reuses it. */
#include "sim/machines/machines.h"

#include <stdio.h>
#include <stdlib.h>

enum { STEEL = 1, LAMP = 2, BASE = 3 };

ASH_TAG(Lamp, 0);

/* A game reads its models from files. This one is a base, a mast, and a jib with two lamps. */
/* clang-format off */
static const uint8_t crane_vox[] = {
    'V', 'O', 'X', ' ', 150, 0, 0, 0,
    'M', 'A', 'I', 'N', 0, 0, 0, 0,    72, 0, 0, 0,
    'S', 'I', 'Z', 'E', 12, 0, 0, 0,   0, 0, 0, 0,   3, 0, 0, 0,   1, 0, 0, 0,   4, 0, 0, 0,
    'X', 'Y', 'Z', 'I', 36, 0, 0, 0,   0, 0, 0, 0,   8, 0, 0, 0,
    0, 0, 0, BASE,    1, 0, 0, STEEL,  0, 0, 1, STEEL,  0, 0, 2, STEEL,
    0, 0, 3, STEEL,   1, 0, 3, STEEL,  2, 0, 3, LAMP,   2, 0, 2, LAMP,
};
/* clang-format on */

static void require(bool done, const ash_error *err) {
    if (!done) {
        (void)fprintf(stderr, "crane: %s\n", err->message);
        exit(EXIT_FAILURE);
    }
}

static void lamps_lost(ash_iter *it) {
    printf("%u lamps go out\n", (unsigned)it->rows.count);
}

static ash_asset set_up(ash_world *world) {
    const ash_block_kind_desc lamp = {.name = "lamp", .tag = ASH_ID(Lamp), .health = 10};
    const ash_listener_desc listener = {
        .name = "lamps", .run = lamps_lost, .on = ASH_ON_DEACTIVATE, .terms = {ASH_READ(Lamp)}};
    const ash_block_mapping kinds[] = {{LAMP, "lamp"}, {BASE, "core"}};
    const ash_blueprint_file file = {.source.data = crane_vox,
                                     .source.size = sizeof crane_vox,
                                     .mappings = kinds,
                                     .mapping_count = 2};
    ash_error err;

    require(ash_machines_install(world, NULL, &err) == ASH_OK, &err);
    require(ash_block_kind_add(world, &lamp, &err) == ASH_OK, &err);
    require(ash_listener_add(world, &listener, &err) == ASH_OK, &err);

    const ash_asset blueprint = ash_blueprint_load(world, &file, &err);
    require(blueprint.bits, &err);
    return blueprint;
}

static void count_blocks(ash_world *world, const char *moment) {
    const uint32_t count = ash_overlap_sphere(world, &(ash_sphere){.radius = 10}, NULL, NULL, 0);
    printf("%s: %u blocks\n", moment, (unsigned)count);
}

int main(void) {
    ash_error err;
    ash_world *world = ash_world_create(NULL, &err);
    require(world, &err);

    const ash_machine_desc desc = {.blueprint = set_up(world)};
    const ash_entity crane = ash_pool_take(world, &desc, &err);
    require(crane.bits, &err);
    count_blocks(world, "built");

    ash_hit hit;
    if (ash_cast_ray(world, &(ash_ray){{-9, 0, 1.5F}, {9, 0, 1.5F}}, NULL, &hit)) {
        ash_blast_raise(world, &(ash_blast){.centre = hit.point, .radius = 0.25F, .damage = 100});
    }
    require(ash_step(world, &err) == ASH_OK, &err);
    count_blocks(world, "shot");

    ash_machine_repair(world, crane, 2, NULL);
    count_blocks(world, "partly mended");

    ash_pool_return(world, crane);
    count_blocks(world, "parked");

    require(ash_pool_take(world, &desc, &err).bits, &err);
    count_blocks(world, "reused");

    ash_world_destroy(world);
    return 0;
}

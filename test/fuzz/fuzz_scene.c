/* fuzz_scene.c: any bytes as a scene and, after a NUL, the one file that it can name. What fails or
 * is unloaded must leave no entity behind. */
#include "sim/ai/leaves.h"
#include "sim/rules/graph.h"
#include "sim/rules/scene.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Unit {
    float speed[2];
    int16_t level;
    bool brave;
    char label[8];
    ash_entity target;
    ash_asset model;
} Unit;
ASH_COMPONENT(Unit, 0, ASH_FIELD(Unit, speed), ASH_FIELD(Unit, level), ASH_FIELD(Unit, brave),
              ASH_FIELD(Unit, label), ASH_FIELD(Unit, target), ASH_FIELD(Unit, model));

typedef struct Stop {
    ash_entity at;
} Stop;
ASH_COMPONENT(Stop, ASH_BUFFER, ASH_FIELD(Stop, at));

typedef struct Law {
    uint64_t limit;
} Law;
ASH_COMPONENT(Law, ASH_RULE, ASH_FIELD(Law, limit));

static ash_status read_other(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_source *other = user;
    (void)path, (void)err;
    return ash_bytes_sink(bytes).put(bytes, other->data, other->size) ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status bake_brave(ash_bake *bake, ash_error *err) {
    (void)err;
    return ((const Unit *)bake->settings)->brave ? ASH_OK : ASH_INVALID;
}

static const ash_baker baker = {.name = "brave", .settings = ASH_ID(Unit), .bake = bake_brave};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *nul = size > 0 ? memchr(data, 0, size) : NULL;
    const size_t scene_size = nul ? (size_t)(nul - data) : size;
    ash_source other = {.data = nul ? nul + 1 : data, .size = size - scene_size - (nul != NULL)};

    ash_world *world = ash_world_create(NULL, NULL);
    (void)ash_baker_add(world, &baker, NULL);
    (void)ash_register(world, ASH_ID(Stop), NULL);
    (void)ash_register(world, ASH_ID(ash_area), NULL);
    (void)ash_register(world, ASH_ID(ash_patrol_point), NULL);
    (void)ash_set(world, ASH_WORLD, Law, {7});

    const ash_scene_file file = {.source = {.data = data, .size = scene_size},
                                 .files = {read_other, &other},
                                 .side = (ash_scene_side)(size % 4),
                                 .keep_faulty = size % 8 < 4};
    ash_error err;
    const ash_entity scene = ash_scene_load(world, &file, &err);
    if ((scene.bits && ash_scene_unload(world, scene, &err) != ASH_OK) ||
        ash_world_stats(world).entities != 0 || ash_resource(world, Law)->limit != 7) {
        abort();
    }
    ash_world_destroy(world);
    return 0;
}

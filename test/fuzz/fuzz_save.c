/* fuzz_save.c: a save is refused and changes nothing, or gives a world that works. */
#include "test/fuzz/ecs_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *save = copy_of(data, size);
    seal_save(save, size);

    ash_world *world = installed_world();
    require(harbour_open(world) == ASH_OK);
    const uint64_t hash = ash_hash(world);

    const ash_load_desc file = {.data = save, .size = size, .on_skip = ignore_skip};
    if (ash_load(world, &file, NULL) == ASH_OK) {
        exercise(world);
    } else {
        require(ash_hash(world) == hash);
    }

    ash_world_destroy(world);
    free(save);
    return 0;
}

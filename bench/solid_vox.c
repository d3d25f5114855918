/* solid_vox.c: makes the .vox file of a solid box. */
#include "bench/solid_vox.h"

#include "bench/bench.h"

#include <string.h>

static void put_words(ash_bytes *file, const char *id, const uint32_t *words, size_t count) {
    const ash_sink sink = ash_bytes_sink(file);
    REQUIRE(sink.put(sink.user, id, strlen(id)) && sink.put(sink.user, words, 4 * count));
}

ash_bytes solid_vox(const uint32_t size[3]) {
    const uint32_t count = size[0] * size[1] * size[2];
    ash_bytes file = {0};

    put_words(&file, "VOX ", (uint32_t[]){150}, 1);
    put_words(&file, "MAIN", (uint32_t[]){0, 24 + 16 + 4 * count}, 2);
    put_words(&file, "SIZE", (uint32_t[]){12, 0, size[0], size[1], size[2]}, 5);
    put_words(&file, "XYZI", (uint32_t[]){4 + 4 * count, 0, count}, 3);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t voxel = i % size[0] | i / size[0] % size[1] << 8 |
                               i / size[0] / size[1] << 16 | UINT32_C(1) << 24;
        put_words(&file, "", &voxel, 1);
    }
    return file;
}

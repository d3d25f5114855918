/* solid_vox.c: makes the .vox file of a solid box, or of a shape carved from one. */
#include "bench/solid_vox.h"

#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>

static void put_words(ash_bytes *file, const char *id, const uint32_t *words, size_t count) {
    const ash_sink sink = ash_bytes_sink(file);
    REQUIRE(sink.put(sink.user, id, strlen(id)) && sink.put(sink.user, words, 4 * count));
}

ash_bytes carved_vox(const uint32_t size[3],
                     uint8_t (*colour_at)(const void *user, const uint32_t cell[3]),
                     const void *user) {
    const uint32_t cells = size[0] * size[1] * size[2];
    uint32_t *voxels = bench_allocate(cells, sizeof *voxels);
    uint32_t count = 0;

    for (uint32_t i = 0; i < cells; i++) {
        const uint32_t cell[3] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        const uint32_t colour = colour_at(user, cell);
        if (colour != 0) {
            voxels[count++] = cell[0] | cell[1] << 8 | cell[2] << 16 | colour << 24;
        }
    }

    ash_bytes file = {0};
    put_words(&file, "VOX ", (uint32_t[]){150}, 1);
    put_words(&file, "MAIN", (uint32_t[]){0, 24 + 16 + 4 * count}, 2);
    put_words(&file, "SIZE", (uint32_t[]){12, 0, size[0], size[1], size[2]}, 5);
    put_words(&file, "XYZI", (uint32_t[]){4 + 4 * count, 0, count}, 3);
    put_words(&file, "", voxels, count);

    free(voxels);
    return file;
}

static uint8_t one_colour(const void *user, const uint32_t cell[3]) {
    (void)user;
    (void)cell;
    return 1;
}

ash_bytes solid_vox(const uint32_t size[3]) {
    return carved_vox(size, one_colour, NULL);
}

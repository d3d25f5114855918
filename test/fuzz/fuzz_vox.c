/* fuzz_vox.c: any bytes as a .vox file. What is read can be written, and reads back as large. */
#include "sim/formats/vox.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_and_read(const ash_vox *vox) {
    ash_bytes file = {0};
    if (ash_vox_write(vox, &file, NULL) != ASH_OK) {
        abort();
    }

    ash_vox *copy = ash_vox_read(&(ash_source){.data = file.data, .size = file.size}, NULL);
    if (!copy || copy->block_count != vox->block_count ||
        memcmp(copy->size, vox->size, sizeof vox->size) != 0 ||
        memcmp(copy->origin, vox->origin, sizeof vox->origin) != 0) {
        abort();
    }
    ash_vox_destroy(copy);
    ash_bytes_release(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_error err;
    ash_vox *vox = ash_vox_read(&(ash_source){.data = data, .size = size}, &err);

    for (uint32_t i = 0; vox && i < vox->block_count; i++) {
        const ash_vox_block block = vox->blocks[i];
        if (block.x >= vox->size[0] || block.y >= vox->size[1] || block.z >= vox->size[2]) {
            abort();
        }
    }

    if (vox && vox->block_count <= 100000) {
        write_and_read(vox);
    }
    ash_vox_destroy(vox);
    return 0;
}

/* fuzz_vox.c: any bytes as a .vox file. */
#include "sim/formats/vox.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_error err;
    ash_vox *vox = ash_vox_read(&(ash_source){.data = data, .size = size}, &err);

    for (uint32_t i = 0; vox && i < vox->block_count; i++) {
        const ash_vox_block block = vox->blocks[i];
        if (block.x >= vox->size[0] || block.y >= vox->size[1] || block.z >= vox->size[2]) {
            abort();
        }
    }
    ash_vox_destroy(vox);
    return 0;
}

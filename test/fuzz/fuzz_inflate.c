/* fuzz_inflate.c: the size to unpack, in two bytes, and then any bytes as zlib, gzip or zstd. */
#include "sim/formats/tiled/inflate.h"
#include "sim/formats/tiled/zstd.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t unpacked = size >= 2 ? data[0] | (size_t)data[1] << 8 : 0;
    unsigned char *out = unpacked > 0 ? malloc(unpacked) : NULL;
    if (out) {
        (void)ash__inflate(data + 2, size - 2, out, unpacked);
        (void)ash__unzstd(data + 2, size - 2, out, unpacked);
    }
    free(out);
    return 0;
}

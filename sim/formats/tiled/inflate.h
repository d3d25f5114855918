/* inflate.h: the decompressor for packed tile layers. */
#ifndef ASH_TILED_INFLATE_H
#define ASH_TILED_INFLATE_H

#include <stddef.h>

/* Unpacks a zlib or gzip stream that must hold exactly `size` bytes, and verifies its checksum.
 * Returns NULL, or the cause of failure. */
const char *ash__inflate(const unsigned char *packed, size_t packed_size, unsigned char *out,
                         size_t size);

#endif

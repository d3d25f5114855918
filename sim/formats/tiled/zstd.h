/* zstd.h: the decompressor for tile layers in Zstandard. */
#ifndef ASH_TILED_ZSTD_H
#define ASH_TILED_ZSTD_H

#include <stddef.h>

/* Unpacks one frame that must hold exactly `size` bytes. Returns NULL, or the cause of failure.
 * Tiled writes no checksum, and one that is there is not verified. */
const char *ash__unzstd(const unsigned char *packed, size_t packed_size, unsigned char *out,
                        size_t size);

#endif

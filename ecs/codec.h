/* codec.h: the compression of saves and recordings. It knows no world. */
#ifndef ASH_CODEC_H
#define ASH_CODEC_H

#include "support.h"

/* Appends the code for `size` bytes, and leaves `data` scrambled. */
void ash__compress(ash_bytes *out, unsigned char *data, size_t size);

/* Checks all that remains of the reader as code, and gives the size that it expands to. It needs no
 * memory. For malformed code it returns false, with the reader at the fault. */
bool ash__measure_code(ash__reader *code, uint64_t *size);

/* Expands code that has been measured, into that much room. */
void ash__expand(const unsigned char *code, size_t code_size, unsigned char *data);

#endif

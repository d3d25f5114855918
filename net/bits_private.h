/* bits_private.h: the bit packing that only net/ itself needs. */
#ifndef ASH_NET_BITS_PRIVATE_H
#define ASH_NET_BITS_PRIVATE_H

#include "ecs/support.h"
#include "net/bits.h"

enum { ASH__INDEX_ORDER = 8, ASH__GENERATION_ORDER = 1 };

/* Returns the bits that it takes to write the value: 0 for 0. */
static inline uint32_t ash__bit_length(uint64_t value) {
#if defined(__GNUC__)
    return value == 0 ? 0 : 64 - (uint32_t)__builtin_clzll(value);
#else
    uint32_t length = 0;
    for (; value != 0; value >>= 1) {
        length++;
    }
    return length;
#endif
}

static inline uint64_t ash__bits_left(const ash_bit_reader *reader) {
    return (uint64_t)reader->size * 8 - reader->at;
}

static inline void ash__skip_to_byte(ash_bit_reader *reader) {
    reader->at = (reader->at + 7) / 8 * 8;
}

/* Returns the flag, so that it can guard what follows it. */
static inline bool ash__put_flag(ash_bit_writer *writer, bool flag) {
    ash_put_bits(writer, flag, 1);
    return flag;
}

static inline bool ash__take_flag(ash_bit_reader *reader) {
    return ash_take_bits(reader, 1) != 0;
}

/* Takes a number, and fails unless it is below `bound`, which is at most 2^32. */
uint32_t ash__take_below(ash_bit_reader *reader, uint32_t order, uint64_t bound);

/* An entity's handle, as its index and its generation. */
void ash__put_entity(ash_bit_writer *writer, uint64_t bits);
uint64_t ash__take_entity(ash_bit_reader *reader);

/* Text with no NUL. Taking returns the length. */
void ash__put_chars(ash_bit_writer *writer, const void *text, size_t length);
size_t ash__take_chars(ash_bit_reader *reader, void *text, size_t limit);

/* Takes everything from the next whole byte on. */
const unsigned char *ash__take_rest(ash_bit_reader *reader, size_t *size);

#endif

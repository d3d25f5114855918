/* bits.h: packs values into bits, lowest bit first. Use it for your adapters' messages.
 *
 *     ash_bytes bytes = {0};
 *     ash_bit_writer writer = {.bytes = &bytes};
 *     ash_put_bits(&writer, team, 3);
 *     ash_put_number(&writer, kills, 2);
 *
 *     ash_bit_reader reader = {.data = bytes.data, .size = bytes.size};
 *     team = ash_take_bits(&reader, 3);
 *     kills = ash_take_number(&reader, 2);
 *     bool good = !bytes.failed && ash_bits_finished(&reader);
 */
#ifndef ASH_NET_BITS_H
#define ASH_NET_BITS_H

#include "../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Appends to `bytes`, starting on a new byte. A failed write sets bytes->failed, so check that once
 * at the end. The caller owns the bytes, and frees them with ash_bytes_release. */
typedef struct ash_bit_writer {
    ash_bytes *bytes;
    uint32_t spare; /* Unused bits in the last byte. */
} ash_bit_writer;

/* A read past the end sets `failed` and returns zero, so check once at the end. */
typedef struct ash_bit_reader {
    const unsigned char *data;
    size_t size;
    uint64_t at; /* In bits. */
    bool failed;
} ash_bit_reader;

/* Write or read the low `count` bits of a value. A count over 64 fails. */
void ash_put_bits(ash_bit_writer *writer, uint64_t value, uint32_t count);
uint64_t ash_take_bits(ash_bit_reader *reader, uint32_t count);

/* Write or read any value, in fewer bits when it is small. A value of n bits takes order + 1 bits
 * if n is at most `order`, and 2n - order bits otherwise. Both ends must use the same order, and an
 * order over 63 fails. */
void ash_put_number(ash_bit_writer *writer, uint64_t value, uint32_t order);
uint64_t ash_take_number(ash_bit_reader *reader, uint32_t order);

/* Write or read a string, as its length and then its bytes. Reading fails unless the text and a NUL
 * fit in `capacity`. It always leaves `text` terminated, unless `capacity` is 0. */
void ash_put_text(ash_bit_writer *writer, const char *text);
void ash_take_text(ash_bit_reader *reader, char *text, size_t capacity);

/* Returns true if no read has failed and the message is used up, with less than a byte left. */
bool ash_bits_finished(const ash_bit_reader *reader);

#ifdef __cplusplus
}
#endif

#endif

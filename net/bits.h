/* bits.h: packing values into bits, lowest bit first, for the wire and for adapters' messages.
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

/* Appends to `bytes`, starting on a new byte. Check bytes->failed once, at the end. */
typedef struct ash_bit_writer {
    ash_bytes *bytes;
    uint32_t spare; /* Unused bits in the last byte. */
} ash_bit_writer;

/* Past the end, `failed` is set and reads give zero. */
typedef struct ash_bit_reader {
    const unsigned char *data;
    size_t size;
    uint64_t at; /* In bits. */
    bool failed;
} ash_bit_reader;

/* The low `count` bits of the value, from 0 to 64. A greater count fails. */
void ash_put_bits(ash_bit_writer *writer, uint64_t value, uint32_t count);
uint64_t ash_take_bits(ash_bit_reader *reader, uint32_t count);

/* Any value, shorter when small: one of n bits takes order + 1 bits if n is at most `order`, and
 * 2n - order otherwise. An `order` past 63 fails. */
void ash_put_number(ash_bit_writer *writer, uint64_t value, uint32_t order);
uint64_t ash_take_number(ash_bit_reader *reader, uint32_t order);

/* The length, then the bytes. Taking fails unless the text and a NUL fit `capacity`, and leaves a
 * terminated string in any capacity but 0. */
void ash_put_text(ash_bit_writer *writer, const char *text);
void ash_take_text(ash_bit_reader *reader, char *text, size_t capacity);

/* True when nothing failed and less than a byte is left. */
bool ash_bits_finished(const ash_bit_reader *reader);

#ifdef __cplusplus
}
#endif

#endif

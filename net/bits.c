/* bits.c: packs values into bits. The unused bits of the last byte are always zero. */
#include "net/bits_private.h"

enum { MAX_ORDER = 63 };

/* Fills the spare bits of the last byte, and then appends whole bytes. It relies on a
 * little-endian machine, as support.h does. */
void ash_put_bits(ash_bit_writer *writer, uint64_t value, uint32_t count) {
    ash_bytes *bytes = writer->bytes;
    bytes->failed |= count > 64;
    if (bytes->failed) {
        return;
    }
    if (count < 64) {
        value &= (UINT64_C(1) << count) - 1;
    }

    /* The bytes may have been emptied for another message. */
    const uint32_t spare = bytes->size > 0 ? writer->spare % 8 : 0;
    if (spare > 0) {
        const uint32_t taken = ASH_MIN(count, spare);
        bytes->data[bytes->size - 1] |= (unsigned char)(value << (8 - spare));
        writer->spare = spare - taken;
        value >>= taken;
        count -= taken;
    }

    if (count > 0) {
        ash__put(bytes, &value, (count + 7) / 8);
        writer->spare = (8 - count % 8) % 8;
    }
}

uint64_t ash_take_bits(ash_bit_reader *reader, uint32_t count) {
    if (reader->failed || count > 64 || count > ash__bits_left(reader)) {
        reader->failed = true;
        return 0;
    }

    uint64_t value = 0;
    for (uint32_t done = 0; done < count;) {
        const uint32_t skipped = (uint32_t)(reader->at % 8);
        const uint32_t taken = ASH_MIN(count - done, 8 - skipped);
        const uint32_t piece = (uint32_t)reader->data[reader->at / 8] >> skipped;

        value |= (uint64_t)(piece & ((1U << taken) - 1)) << done;
        reader->at += taken;
        done += taken;
    }
    return value;
}

/* A zero for each bit of length beyond the order, a one, and the value without the top bit that
 * those zeros imply. */
void ash_put_number(ash_bit_writer *writer, uint64_t value, uint32_t order) {
    const uint32_t length = ash__bit_length(value);
    const uint32_t beyond = length > order ? length - order : 0;

    writer->bytes->failed |= order > MAX_ORDER;
    ash_put_bits(writer, 0, beyond);
    ash_put_bits(writer, 1, 1);
    ash_put_bits(writer, value, beyond > 0 ? length - 1 : order);
}

/* The length is bounded as it is read, so a long run of zeros cannot shift past 64 bits. */
uint64_t ash_take_number(ash_bit_reader *reader, uint32_t order) {
    uint32_t length = order;
    reader->failed |= order > MAX_ORDER;

    while (!ash__take_flag(reader)) {
        if (reader->failed || ++length > 64) {
            reader->failed = true;
            return 0;
        }
    }

    if (length == order) {
        return ash_take_bits(reader, order);
    }
    const uint64_t low = ash_take_bits(reader, length - 1);
    return reader->failed ? 0 : low | UINT64_C(1) << (length - 1);
}

uint32_t ash__take_below(ash_bit_reader *reader, uint32_t order, uint64_t bound) {
    const uint64_t value = ash_take_number(reader, order);
    if (value >= bound) {
        reader->failed = true;
        return 0;
    }
    return (uint32_t)value;
}

void ash__put_entity(ash_bit_writer *writer, uint64_t bits) {
    ash_put_number(writer, bits & UINT32_MAX, ASH__INDEX_ORDER);
    ash_put_number(writer, bits >> 32, ASH__GENERATION_ORDER);
}

uint64_t ash__take_entity(ash_bit_reader *reader) {
    const uint64_t index = ash__take_below(reader, ASH__INDEX_ORDER, UINT64_C(1) << 32);
    return index | (uint64_t)ash__take_below(reader, ASH__GENERATION_ORDER, UINT64_C(1) << 32)
                       << 32;
}

void ash__put_chars(ash_bit_writer *writer, const void *text, size_t length) {
    ash_put_number(writer, length, 4);
    for (size_t at = 0; at < length; at++) {
        ash_put_bits(writer, ((const unsigned char *)text)[at], 8);
    }
}

size_t ash__take_chars(ash_bit_reader *reader, void *text, size_t limit) {
    const size_t length = ash__take_below(reader, 4, (uint64_t)limit + 1);
    for (size_t at = 0; at < length; at++) {
        ((unsigned char *)text)[at] = (unsigned char)ash_take_bits(reader, 8);
    }
    return reader->failed ? 0 : length;
}

void ash_put_text(ash_bit_writer *writer, const char *text) {
    ash__put_chars(writer, text, strlen(text));
}

void ash_take_text(ash_bit_reader *reader, char *text, size_t capacity) {
    reader->failed |= capacity == 0;
    if (capacity > 0) {
        text[ash__take_chars(reader, text, ASH_MIN(capacity - 1, UINT32_MAX))] = '\0';
    }
}

const unsigned char *ash__take_rest(ash_bit_reader *reader, size_t *size) {
    ash__skip_to_byte(reader);
    const size_t start = (size_t)(reader->at / 8);

    *size = reader->failed ? 0 : reader->size - start;
    reader->at = (uint64_t)reader->size * 8;
    return reader->data + start;
}

bool ash_bits_finished(const ash_bit_reader *reader) {
    return !reader->failed && ash__bits_left(reader) < 8;
}

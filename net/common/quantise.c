/* quantise.c: quantises reflected values, and codes their fields. Quantising twice changes
 * nothing.
 *
 *   bool              1 bit
 *   8 and 16 bits     as they are
 *   32 and 64 bits    nibbles - 1 in 4 bits, then the nibbles; signed ones are zigzagged first
 *   float             0 for +0; or 1, then: with a quantum, 1 and the signed multiple, or 0 when
 *                     that is out of reach; and if there was no multiple, the raw bits
 *   text              the length as a number, then the bytes
 *   entity            the index and the generation as numbers
 *   asset             64 bits
 *   group             nothing */
#include "net/common/quantise.h"

#include <math.h>

/* Up to this many steps, a multiple survives the round trip through a float. */
#define MAX_STEPS 4194304.0

static uint64_t load(const unsigned char *at, uint32_t size) {
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

static void store(unsigned char *at, uint64_t word, uint32_t size) {
    memcpy(at, &word, size);
}

/* ---- Floats ---- */

static double float_of(const ash_field *field, uint64_t word) {
    if (field->type == ASH_F32) {
        float narrow;
        memcpy(&narrow, &word, sizeof narrow);
        return narrow;
    }

    double wide;
    memcpy(&wide, &word, sizeof wide);
    return wide;
}

/* MinGW's isnan and isfinite warn when they are given a double. */
static bool is_nan(double value) {
    return !(fabs(value) >= 0);
}

/* Finds the nearest multiple of the quantum. Returns false if it is out of range, or NaN. It rounds
 * with floor, which unlike rint does not depend on the rounding mode. */
static bool count_steps(const ash_field *field, uint64_t word, int64_t *steps) {
    const double nearest = floor(float_of(field, word) / (double)field->quantum + 0.5);
    if (!(fabs(nearest) <= MAX_STEPS)) {
        return false;
    }

    *steps = (int64_t)nearest;
    return true;
}

static uint64_t word_of_steps(const ash_field *field, int64_t steps) {
    const double wide = (double)steps * (double)field->quantum;
    const float narrow = (float)wide;

    uint64_t word = 0;
    if (field->type == ASH_F32) {
        memcpy(&word, &narrow, sizeof narrow);
    } else {
        memcpy(&word, &wide, sizeof wide);
    }
    return word;
}

/* Platforms differ in the bits of the NaNs that they make, so every NaN becomes the same one. */
static uint64_t quantise_float(const ash_field *field, uint64_t word, bool exact) {
    if (is_nan(float_of(field, word))) {
        return field->type == ASH_F32 ? UINT64_C(0x7fc00000) : UINT64_C(0x7ff8000000000000);
    }

    int64_t steps;
    if (!exact && field->quantum > 0 && count_steps(field, word, &steps)) {
        return word_of_steps(field, steps);
    }
    return word;
}

/* ---- Quantising ---- */

static size_t text_length(const unsigned char *text, uint32_t size) {
    const unsigned char *end = memchr(text, 0, size);
    return end ? (size_t)(end - text) : size;
}

/* A null handle is null at both ends, so the map is not asked about it. */
static void translate_field(const ash_field *field, const unsigned char *from,
                            ash__entity_map entities, unsigned char *to) {
    for (uint32_t at = 0; at < field->size; at += sizeof(ash_entity)) {
        const uint64_t bits = load(from + at, sizeof bits);
        const bool translated = bits != 0 && entities.translate;
        store(to + at, translated ? entities.translate(entities.user, bits) : bits, sizeof bits);
    }
}

static void quantise_field(const ash_field *field, const unsigned char *from, bool exact,
                           ash__entity_map entities, unsigned char *to) {
    if (ash_field_is_real(field)) {
        const uint32_t size = ash_field_type_size(field->type);
        for (uint32_t at = 0; at < field->size; at += size) {
            store(to + at, quantise_float(field, load(from + at, size), exact), size);
        }
    } else if (field->type == ASH_ENTITY) {
        translate_field(field, from, entities, to);
    } else if (field->type == ASH_BOOL) {
        for (uint32_t at = 0; at < field->size; at++) {
            to[at] = from[at] != 0;
        }
    } else if (field->type == ASH_TEXT || field->type == ASH_GROUP) {
        const size_t kept = field->type == ASH_TEXT ? text_length(from, field->size) : 0;
        memcpy(to, from, kept);
        memset(to + kept, 0, field->size - kept);
    } else {
        memcpy(to, from, field->size);
    }
}

void ash__quantise(const ash_component *type, const void *value, bool exact,
                   ash__entity_map entities, unsigned char *quantised) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        quantise_field(field, (const unsigned char *)value + field->offset, exact, entities,
                       quantised + field->offset);
    }
}

void ash__dequantise(const ash_component *type, const unsigned char *quantised,
                     ash__entity_map entities, void *value) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        unsigned char *to = (unsigned char *)value + field->offset;

        if (field->type == ASH_ENTITY) {
            translate_field(field, quantised + field->offset, entities, to);
        } else if (field->type != ASH_GROUP) {
            memcpy(to, quantised + field->offset, field->size);
        }
    }
}

/* ---- Bits ---- */

/* Maps 0, -1, 1, -2... in a word of `size` bytes to 0, 1, 2, 3... */
static uint64_t zigzag(uint64_t word, uint32_t size) {
    const bool negative = word >> (size * 8 - 1) & 1;
    return (negative ? ~(word << 1) : word << 1) & (UINT64_MAX >> (64 - size * 8));
}

static uint64_t unzigzag(uint64_t word) {
    return word & 1 ? ~(word >> 1) : word >> 1;
}

/* Small values are common in wide fields, so the length goes first, in four bits. */
static void put_nibbles(ash_bit_writer *writer, uint64_t word) {
    const uint32_t nibbles = ASH_MAX((ash__bit_length(word) + 3) / 4, 1);
    ash_put_bits(writer, nibbles - 1, 4);
    ash_put_bits(writer, word, nibbles * 4);
}

static uint64_t take_nibbles(ash_bit_reader *reader) {
    const uint32_t nibbles = (uint32_t)ash_take_bits(reader, 4) + 1;
    return ash_take_bits(reader, nibbles * 4);
}

/* Zero takes one bit, because so many fields rest there. */
static void put_float(ash_bit_writer *writer, const ash_field *field, bool exact, uint64_t word) {
    if (!ash__put_flag(writer, word != 0)) {
        return;
    }

    int64_t steps = 0;
    if (!exact && field->quantum > 0 && ash__put_flag(writer, count_steps(field, word, &steps))) {
        put_nibbles(writer, zigzag((uint64_t)steps, sizeof steps));
    } else {
        ash_put_bits(writer, word, ash_field_type_size(field->type) * 8);
    }
}

/* Refuses a multiple that no sender would write, so that a decoded value is always quantised. */
static uint64_t take_float(ash_bit_reader *reader, const ash_field *field, bool exact) {
    if (!ash__take_flag(reader)) {
        return 0;
    }
    if (exact || !(field->quantum > 0) || !ash__take_flag(reader)) {
        return ash_take_bits(reader, ash_field_type_size(field->type) * 8);
    }

    const uint64_t coded = take_nibbles(reader);
    if (coded > 2 * (uint64_t)MAX_STEPS) {
        reader->failed = true;
        return 0;
    }
    return word_of_steps(field, (int64_t)unzigzag(coded));
}

/* Integers of these types are sent in as many nibbles as they need. */
static bool is_wide_integer(ash_field_type type) {
    return type == ASH_I32 || type == ASH_U32 || type == ASH_I64 || type == ASH_U64;
}

/* Returns the width of a type that is sent as it is. A group means nothing at the other end. */
static uint32_t raw_bits(ash_field_type type, uint32_t size) {
    return type == ASH_GROUP ? 0 : type == ASH_BOOL ? 1 : size * 8;
}

static void put_word(ash_bit_writer *writer, const ash_field *field, bool exact, uint64_t word,
                     uint32_t size) {
    if (ash_field_is_real(field)) {
        put_float(writer, field, exact, word);
    } else if (is_wide_integer(field->type)) {
        put_nibbles(writer, ash_field_is_signed(field) ? zigzag(word, size) : word);
    } else if (field->type == ASH_ENTITY) {
        ash__put_entity(writer, word);
    } else {
        ash_put_bits(writer, word, raw_bits(field->type, size));
    }
}

static uint64_t take_word(ash_bit_reader *reader, const ash_field *field, bool exact,
                          uint32_t size) {
    if (ash_field_is_real(field)) {
        return take_float(reader, field, exact);
    }
    if (is_wide_integer(field->type)) {
        const uint64_t word = take_nibbles(reader);
        return ash_field_is_signed(field) ? unzigzag(word) : word;
    }
    return field->type == ASH_ENTITY ? ash__take_entity(reader)
                                     : ash_take_bits(reader, raw_bits(field->type, size));
}

void ash__field_put(ash_bit_writer *writer, const ash_field *field, bool exact,
                    const unsigned char *quantised) {
    const unsigned char *from = quantised + field->offset;
    if (field->type == ASH_TEXT) {
        ash__put_chars(writer, from, text_length(from, field->size));
        return;
    }

    const uint32_t size = ash_field_type_size(field->type);
    for (uint32_t at = 0; at < field->size; at += size) {
        put_word(writer, field, exact, load(from + at, size), size);
    }
}

/* Text is zeroed past its length, so that a shorter one leaves nothing of the last, and equal
 * values still have equal bytes. */
void ash__field_take(ash_bit_reader *reader, const ash_field *field, bool exact,
                     unsigned char *quantised) {
    unsigned char *to = quantised + field->offset;
    if (field->type == ASH_TEXT) {
        const size_t length = ash__take_chars(reader, to, field->size);
        memset(to + length, 0, field->size - length);
        return;
    }

    const uint32_t size = ash_field_type_size(field->type);
    for (uint32_t at = 0; at < field->size; at += size) {
        store(to + at, take_word(reader, field, exact, size), size);
    }
}

/* ---- Differences. A float that has hardly moved shares its high bits with the one before. ---- */

void ash__change_put(ash_bit_writer *writer, const ash_component *type, const unsigned char *before,
                     const unsigned char *quantised) {
    if (!ash__put_flag(writer, memcmp(before, quantised, type->size) != 0)) {
        return;
    }

    for (const ash_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const unsigned char *old = before + field->offset;
        const unsigned char *now = quantised + field->offset;
        const uint32_t size = ash_field_type_size(field->type);
        if (!ash__put_flag(writer, memcmp(old, now, field->size) != 0)) {
            continue;
        }

        if (!ash_field_is_real(field)) {
            ash__field_put(writer, field, true, quantised);
        }
        for (uint32_t at = 0; ash_field_is_real(field) && at < field->size; at += size) {
            put_nibbles(writer, load(old + at, size) ^ load(now + at, size));
        }
    }
}

void ash__change_take(ash_bit_reader *reader, const ash_component *type, unsigned char *quantised) {
    if (!ash__take_flag(reader)) {
        return;
    }

    for (const ash_field *field = type->fields; field < type->fields + type->field_count; field++) {
        unsigned char *value = quantised + field->offset;
        const uint32_t size = ash_field_type_size(field->type);
        if (!ash__take_flag(reader)) {
            continue;
        }

        if (!ash_field_is_real(field)) {
            ash__field_take(reader, field, true, quantised);
        }
        for (uint32_t at = 0; ash_field_is_real(field) && at < field->size; at += size) {
            store(value + at, load(value + at, size) ^ take_nibbles(reader), size);
        }
    }
}

/* field.c: reads and writes one value of a described struct. Values may be unaligned, as they are
 * in a file or a packet, so every access is a copy; and the machine is little-endian, so the low
 * bytes of a word come first. */
#include "support.h"

#include <float.h>
#include <math.h>

uint32_t ash_field_length(const ash_field *field) {
    const uint32_t unit = field->nested ? field->nested->size : ash_field_type_size(field->type);
    return field->type == ASH_TEXT ? 1 : field->size / unit;
}

uint64_t ash_field_bits(const ash_field *field, const void *value, uint32_t index) {
    const size_t size = ash_field_type_size(field->type);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)value + field->offset + index * size, size);

    if (!ash_field_is_signed(field)) {
        return bits;
    }
    const uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    return (bits ^ sign) - sign;
}

void ash_field_set_bits(const ash_field *field, void *value, uint32_t index, uint64_t bits) {
    const size_t size = ash_field_type_size(field->type);
    const uint64_t stored = field->type == ASH_BOOL ? bits != 0 : bits;

    memcpy((char *)value + field->offset + index * size, &stored, size);
}

typedef union number_bits {
    uint64_t bits;
    int64_t integer;
    float single;
    double wide;
} number_bits;

double ash_field_number(const ash_field *field, const void *value, uint32_t index) {
    const number_bits number = {ash_field_bits(field, value, index)};

    if (ash_field_is_real(field)) {
        return field->type == ASH_F32 ? (double)number.single : number.wide;
    }
    return ash_field_is_signed(field) ? (double)number.integer : (double)number.bits;
}

static bool set_real(const ash_field *field, void *value, uint32_t index, double number) {
    /* Halfway from the largest float to the next power of two, where rounding gives infinity. */
    const double overflow = 0x1.ffffffp127;
    number_bits stored = {.wide = number};

    if (field->type == ASH_F32) {
        if (fabs(number) >= overflow && fabs(number) <= DBL_MAX) {
            return false;
        }
        stored.single = (float)number;
    }
    ash_field_set_bits(field, value, index, stored.bits);
    return true;
}

bool ash_field_set_integer(const ash_field *field, void *value, uint32_t index, bool negative,
                           uint64_t magnitude) {
    if (ash_field_is_real(field)) {
        return set_real(field, value, index, negative ? -(double)magnitude : (double)magnitude);
    }
    if (field->type > ASH_U64) {
        return false;
    }

    const uint32_t width = field->type == ASH_BOOL ? 1 : 8 * ash_field_type_size(field->type);
    const uint64_t all = UINT64_MAX >> (64 - width);
    const uint64_t most = ash_field_is_signed(field) ? all / 2 + negative : negative ? 0 : all;
    if (magnitude > most) {
        return false;
    }

    ash_field_set_bits(field, value, index, negative ? 0 - magnitude : magnitude);
    return true;
}

bool ash_field_set_number(const ash_field *field, void *value, uint32_t index, double number) {
    if (ash_field_is_real(field)) {
        return set_real(field, value, index, number);
    }

    const double magnitude = fabs(number);
    return magnitude < 0x1p64 && (double)(uint64_t)magnitude == magnitude &&
           ash_field_set_integer(field, value, index, number < 0, (uint64_t)magnitude);
}

/* value.c: component values as their fields describe them. */
#include "type.h"

enum { PACK_CHUNK_BYTES = 4096 };

/* CPUs disagree on the sign and payload of a NaN, so state knows only one. */
static void settle_floats(unsigned char *floats, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, floats + i * sizeof bits, sizeof bits);
        if ((bits & 0x7fffffffU) > 0x7f800000U) {
            bits = 0x7fc00000U;
            memcpy(floats + i * sizeof bits, &bits, sizeof bits);
        }
    }
}

static void settle_doubles(unsigned char *doubles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, doubles + i * sizeof bits, sizeof bits);
        if ((bits & UINT64_C(0x7fffffffffffffff)) > UINT64_C(0x7ff0000000000000)) {
            bits = UINT64_C(0x7ff8000000000000);
            memcpy(doubles + i * sizeof bits, &bits, sizeof bits);
        }
    }
}

static ASH__HOT void pack_bytes(ash_field_type type, const unsigned char *from, uint32_t size,
                                unsigned char *packed) {
    ash__copy_cell(packed, from, size);

    if (type == ASH_F32) {
        settle_floats(packed, size / sizeof(float));
    } else if (type == ASH_F64) {
        settle_doubles(packed, size / sizeof(double));
    } else if (type == ASH_TEXT) {
        unsigned char *end = memchr(packed, 0, size);
        if (end) {
            memset(end, 0, size - (size_t)(end - packed));
        }
    }
}

static void pack_value(const ash_component *component, const void *value, unsigned char *packed) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        pack_bytes(field->type, (const unsigned char *)value + field->offset, field->size, packed);
        packed += field->size;
    }
}

/* For a value too large for one chunk. */
static uint64_t hash_by_field(uint64_t hash, const ash_component *component,
                              const unsigned char *value) {
    unsigned char chunk[PACK_CHUNK_BYTES];

    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        const unsigned char *bytes = value + field->offset;
        const unsigned char *nul = field->type == ASH_TEXT ? memchr(bytes, 0, field->size) : NULL;
        const uint32_t size = nul ? (uint32_t)(nul - bytes) + 1 : field->size;

        for (uint32_t done = 0; done < size; done += PACK_CHUNK_BYTES) {
            const uint32_t length = ASH_MIN(size - done, PACK_CHUNK_BYTES);
            pack_bytes(field->type, bytes + done, length, chunk);
            hash = ash__hash_bytes(hash, chunk, length);
        }
    }
    return hash;
}

/* Tests two floats at a time: adding to the magnitude carries into the sign only for a NaN. */
static bool holds_nan(const unsigned char *floats, size_t size) {
    uint64_t carries = 0;
    uint64_t pair = 0;

    for (size_t at = 0; at + sizeof pair <= size; at += sizeof pair) {
        memcpy(&pair, floats + at, sizeof pair);
        carries |= (pair & UINT64_C(0x7fffffff7fffffff)) + UINT64_C(0x007fffff007fffff);
    }

    uint32_t last;
    memcpy(&last, floats + size - sizeof last, sizeof last);
    carries |= (last & 0x7fffffffU) + 0x007fffffU;
    return carries & UINT64_C(0x8000000080000000);
}

static bool is_packed_already(const ash__type *type, const void *values, size_t count) {
    return type->packed || (type->only_floats && !holds_nan(values, count * type->size));
}

void ash__pack_values(const ash__type *type, const void *values, size_t count,
                      unsigned char *packed) {
    if (count > 0 && is_packed_already(type, values, count)) {
        memcpy(packed, values, count * type->size);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        pack_value(type->flat, (const unsigned char *)values + i * type->size,
                   packed + i * type->packed_size);
    }
}

uint64_t ash__hash_values(uint64_t seed, const ash__type *type, const void *values, size_t count) {
    const unsigned char *next = values;
    uint64_t hash = seed;

    if (type->packed_size > PACK_CHUNK_BYTES) {
        for (size_t i = 0; i < count; i++) {
            hash = hash_by_field(hash, type->flat, next + i * type->size);
        }
        return hash;
    }

    /* The chunks are cut by packed size, so the result does not depend on padding. */
    const size_t per_chunk = PACK_CHUNK_BYTES / ASH_MAX(type->packed_size, 1);
    while (count > 0) {
        const size_t taken = ASH_MIN(count, per_chunk);
        const size_t size = taken * type->packed_size;

        if (is_packed_already(type, next, taken)) {
            hash = ash__hash_bytes(hash, next, size);
        } else {
            unsigned char chunk[PACK_CHUNK_BYTES];
            ash__pack_values(type, next, taken, chunk);
            hash = ash__hash_bytes(hash, chunk, size);
        }

        next += taken * type->size;
        count -= taken;
    }
    return hash;
}

void ash__visit_handles(const ash_component *component, ash_field_type type, size_t count,
                        size_t start, void (*visit)(void *user, size_t offset), void *user) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (size_t row = 0; (field->type == type || field->nested) && row < count; row++) {
            const size_t offset = start + row * component->size + field->offset;
            if (field->nested) {
                ash__visit_handles(field->nested, type, ash_field_length(field), offset, visit,
                                   user);
            }
            for (uint32_t at = 0; !field->nested && at < field->size; at += sizeof(uint64_t)) {
                visit(user, offset + at);
            }
        }
    }
}

void ash__sanitize_field(const ash_field *field, unsigned char *bytes) {
    for (uint32_t i = 0; field->type == ASH_BOOL && i < field->size; i++) {
        bytes[i] = bytes[i] != 0;
    }
}

uint64_t ash__load_integer(ash_field_type type, const void *bytes) {
    const uint32_t size = ash_field_type_size(type);
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);

    const bool extends = type == ASH_I8 || type == ASH_I16 || type == ASH_I32;
    return extends && bits >> (size * 8 - 1) ? bits | UINT64_MAX << size * 8 : bits;
}

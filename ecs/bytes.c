/* bytes.c: writing, reading and hashing runs of bytes. */
#include "support.h"

#include <stdio.h>

/* Enough for any component that is kept in a block of bytes. */
enum { BYTES_ALIGN = 64 };

static bool put_in_bytes(void *user, const void *data, size_t size) {
    ash_bytes *bytes = user;
    ash__put(bytes, data, size);
    return !bytes->failed;
}

ash_sink ash_bytes_sink(ash_bytes *bytes) {
    return (ash_sink){put_in_bytes, bytes};
}

void ash_bytes_release(ash_bytes *bytes) {
    ash__release_aligned(&bytes->allocator, bytes->data, bytes->capacity, BYTES_ALIGN);
    *bytes = (ash_bytes){.allocator = bytes->allocator};
}

static bool grow_bytes(ash_bytes *bytes, size_t extra) {
    if (extra > SIZE_MAX / 2 - bytes->size) {
        return false;
    }

    const size_t doubled = ASH_MAX(bytes->capacity * 2, 256);
    const size_t capacity = ASH_MAX(bytes->size + extra, doubled);
    unsigned char *data = ash__obtain_aligned(&bytes->allocator, capacity, BYTES_ALIGN);
    if (!data) {
        return false;
    }

    if (bytes->data) {
        memcpy(data, bytes->data, bytes->size);
        ash__release_aligned(&bytes->allocator, bytes->data, bytes->capacity, BYTES_ALIGN);
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

unsigned char *ash__put_space(ash_bytes *bytes, size_t size) {
    const bool fits = bytes->data && size <= bytes->capacity - bytes->size;
    if (bytes->failed || (!fits && !grow_bytes(bytes, size))) {
        bytes->failed = true;
        return NULL;
    }

    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void ash__put(ash_bytes *bytes, const void *data, size_t size) {
    unsigned char *space = ash__put_space(bytes, size);
    if (space && size > 0) {
        memcpy(space, data, size);
    }
}

void ash__put_u8(ash_bytes *bytes, uint8_t value) {
    ash__put(bytes, &value, sizeof value);
}

void ash__put_u16(ash_bytes *bytes, uint16_t value) {
    ash__put(bytes, &value, sizeof value);
}

void ash__put_u32(ash_bytes *bytes, uint32_t value) {
    ash__put(bytes, &value, sizeof value);
}

void ash__put_u64(ash_bytes *bytes, uint64_t value) {
    ash__put(bytes, &value, sizeof value);
}

/* A sink of bytes can fail only for lack of memory, and says so. */
ash_status ash__drain(ash_bytes *bytes, ash_sink sink, ash_error *err) {
    const size_t size = bytes->size;
    bytes->size = 0;

    if (!bytes->failed && (size == 0 || sink.put(sink.user, bytes->data, size))) {
        return ASH_OK;
    }
    return bytes->failed || sink.put == put_in_bytes
               ? ash_no_memory(err)
               : ash_fail(err, ASH_IO, "the output could not be written");
}

void ash__put_format(ash_bytes *bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    unsigned char *space = length < 0 ? NULL : ash__put_space(bytes, (size_t)length + 1);
    if (!space) {
        bytes->failed = true;
        return;
    }

    va_start(arguments, format);
    (void)vsnprintf((char *)space, (size_t)length + 1, format, arguments);
    va_end(arguments);
    bytes->size--;
}

bool ash__parse_digits(const char *text, size_t size, uint32_t base, uint64_t *number) {
    static const char digits[] = "0123456789abcdef";
    *number = 0;

    for (size_t i = 0; i < size; i++) {
        const int letter = text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i];
        const char *digit = memchr(digits, letter, base);
        if (!digit || *number > (UINT64_MAX - (uint64_t)(digit - digits)) / base) {
            return false;
        }
        *number = *number * base + (uint64_t)(digit - digits);
    }
    return size > 0;
}

const unsigned char *ash__take(ash__reader *reader, size_t size) {
    if (reader->failed || !reader->data || size > reader->size - reader->at) {
        reader->failed = true;
        return NULL;
    }

    reader->at += size;
    return reader->data + reader->at - size;
}

static uint64_t take_number(ash__reader *reader, size_t size) {
    const unsigned char *data = ash__take(reader, size);
    uint64_t value = 0;
    if (data) {
        memcpy(&value, data, size);
    }
    return value;
}

uint8_t ash__take_u8(ash__reader *reader) {
    return (uint8_t)take_number(reader, sizeof(uint8_t));
}

uint16_t ash__take_u16(ash__reader *reader) {
    return (uint16_t)take_number(reader, sizeof(uint16_t));
}

uint32_t ash__take_u32(ash__reader *reader) {
    return (uint32_t)take_number(reader, sizeof(uint32_t));
}

uint64_t ash__take_u64(ash__reader *reader) {
    return take_number(reader, sizeof(uint64_t));
}

/* One to one in both the lane and the word, so a change to one word always shows. */
static inline uint64_t absorb(uint64_t lane, const unsigned char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    lane = (lane ^ word) * UINT64_C(0x9fb21c651e98df25);
    return lane ^ lane >> 29;
}

enum { NAN_LANES = 4 };

/* Adding to a float's magnitude carries into its sign only for a NaN. */
static ASH__HOT void note_nans(uint32_t *carries, const unsigned char *floats, size_t count) {
    for (size_t i = 0; carries && i < count; i++) {
        uint32_t bits;
        memcpy(&bits, floats + i * sizeof bits, sizeof bits);
        carries[i % NAN_LANES] |= (bits & 0x7fffffffU) + 0x007fffffU;
    }
}

/* Files hold its results, so it can never change. The size is in the seed, so trailing zeros
 * count. With `carries`, it looks for NaNs while it waits for its multiplications. */
static ASH__HOT uint64_t hash_run(uint64_t seed, const unsigned char *next, size_t size,
                                  uint32_t *carries) {
    uint64_t hash = ash__mix(seed + UINT64_C(0x9e3779b97f4a7c15) * ((uint64_t)size + 1));

    /* Independent lanes hide the latency of the multiplication. */
    if (size >= 48) {
        uint64_t lanes[6] = {hash, hash + 1, hash + 2, hash + 3, hash + 4, hash + 5};
        for (; size >= 48; size -= 48, next += 48) {
            lanes[0] = absorb(lanes[0], next);
            lanes[1] = absorb(lanes[1], next + 8);
            lanes[2] = absorb(lanes[2], next + 16);
            lanes[3] = absorb(lanes[3], next + 24);
            lanes[4] = absorb(lanes[4], next + 32);
            lanes[5] = absorb(lanes[5], next + 40);

            note_nans(carries, next, NAN_LANES);
            note_nans(carries, next + 16, NAN_LANES);
            note_nans(carries, next + 32, NAN_LANES);
        }
        hash = ash__mix(ash__mix(ash__mix(hash + lanes[0]) + lanes[1]) + lanes[2]);
        hash = ash__mix(ash__mix(ash__mix(hash + lanes[3]) + lanes[4]) + lanes[5]);
    }

    note_nans(carries, next, size / sizeof(float));
    for (; size >= 8; size -= 8, next += 8) {
        hash = absorb(hash, next);
    }
    if (size > 0) {
        unsigned char last[8] = {0};
        memcpy(last, next, size);
        hash = absorb(hash, last);
    }
    return ash__mix(hash);
}

uint64_t ash__hash_bytes(uint64_t seed, const void *data, size_t size) {
    return hash_run(seed, data, size, NULL);
}

uint64_t ash__hash_floats(uint64_t seed, const void *data, size_t size, bool *holds_nan) {
    uint32_t carries[NAN_LANES] = {0};
    const uint64_t hash = hash_run(seed, data, size, carries);

    *holds_nan = (carries[0] | carries[1] | carries[2] | carries[3]) >> 31;
    return hash;
}

uint64_t ash__hash_text(uint64_t seed, const char *text) {
    return ash__hash_bytes(seed, text, strlen(text));
}

/* codec.c: compression for columns, which mostly repeat or count upwards.
 *
 * First each whole 64-bit word has the word before it subtracted, which turns counting into
 * repeating. Then LZ77 writes the result as tokens, each known by its first byte:
 *
 *       0 to 127    1 to 128 bytes follow, to be taken as they are
 *     128 to 247    u16 distance: copy 4 to 123 bytes from that far back
 *     248 to 255    the same for 128, 192, ... 576 bytes
 *
 * So no code expands more than 192 times. Equal bytes give equal code on every platform. */
#include "codec.h"

enum {
    MOST_LITERALS = 128,
    FIRST_COPY = 128,
    FIRST_LONG_COPY = 248,
    SHORTEST_COPY = 4,
    LONG_STEP = 64,
    SHORTEST_LONG_COPY = 2 * LONG_STEP,
    TABLE_BITS = 12
};

static uint64_t word_at(const unsigned char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static size_t length_of(size_t token) {
    if (token < FIRST_COPY) {
        return token + 1;
    }
    return token < FIRST_LONG_COPY ? SHORTEST_COPY + (token - FIRST_COPY)
                                   : SHORTEST_LONG_COPY + (token - FIRST_LONG_COPY) * LONG_STEP;
}

/* ---- Compressing ---- */

static void subtract_words(unsigned char *data, size_t size) {
    uint64_t previous = 0;

    for (size_t at = 0; at + sizeof previous <= size; at += sizeof previous) {
        const uint64_t word = word_at(data + at);
        const uint64_t difference = word - previous;
        memcpy(data + at, &difference, sizeof difference);
        previous = word;
    }
}

static unsigned char *put_literals(unsigned char *code, const unsigned char *data, size_t size) {
    while (size > 0) {
        const size_t length = ASH_MIN(size, MOST_LITERALS);
        *code = (unsigned char)(length - 1);
        memcpy(code + 1, data, length);

        code += 1 + length;
        data += length;
        size -= length;
    }
    return code;
}

/* The token of the longest copy that is no longer than `length`. */
static unsigned char copy_token(size_t length) {
    const size_t token =
        length < SHORTEST_LONG_COPY
            ? ASH_MIN(FIRST_COPY + (length - SHORTEST_COPY), FIRST_LONG_COPY - 1)
            : ASH_MIN(FIRST_LONG_COPY + (length - SHORTEST_LONG_COPY) / LONG_STEP, UINT8_MAX);
    return (unsigned char)token;
}

/* It may fall short by less than a word at the end. */
static size_t common_length(const unsigned char *first, const unsigned char *second, size_t most) {
    size_t length = 0;

    for (; length + sizeof(uint64_t) <= most; length += sizeof(uint64_t)) {
        const uint64_t different = word_at(first + length) ^ word_at(second + length);
        if (different) {
            return length + ash__lowest_bit(different) / 8;
        }
    }
    return length;
}

/* Notes that the next six bytes were seen here, and returns how far back they may have been seen
 * before, or 0. Places wrap, which costs only a wrong guess. */
static uint16_t guess_distance(uint16_t *last_seen, const unsigned char *data, size_t at) {
    const uint64_t hash = (word_at(data + at) << 16) * UINT64_C(0x9e3779b97f4a7c15);
    uint16_t *place = &last_seen[hash >> (64 - TABLE_BITS)];

    const uint16_t distance = (uint16_t)(at - *place);
    *place = (uint16_t)at;
    return distance;
}

static unsigned char *put_tokens(unsigned char *code, const unsigned char *data, size_t size) {
    uint16_t last_seen[1 << TABLE_BITS] = {0};
    size_t done = 0;

    for (size_t at = 0; at + sizeof(uint64_t) <= size;) {
        const uint16_t distance = guess_distance(last_seen, data, at);
        const size_t length =
            distance ? common_length(data + at - distance, data + at, size - at) : 0;

        /* The longer nothing repeats, the less closely it looks, so noise passes quickly. */
        if (length < SHORTEST_COPY) {
            at += 1 + ASH_MIN((at - done) / 64, 30);
            continue;
        }

        code = put_literals(code, data + done, at - done);
        for (const size_t end = at + length; end - at >= SHORTEST_COPY; code += 3) {
            code[0] = copy_token(end - at);
            memcpy(code + 1, &distance, sizeof distance);
            at += length_of(code[0]);
        }
        done = at;
    }
    return put_literals(code, data + done, size - done);
}

/* A copy saves at least the byte that the literals after it cost, which bounds the room. */
void ash__compress(ash_bytes *out, unsigned char *data, size_t size) {
    unsigned char *code = ash__put_space(out, size + size / MOST_LITERALS + 1);
    if (code) {
        subtract_words(data, size);
        out->size = (size_t)(put_tokens(code, data, size) - out->data);
    }
}

/* ---- Expanding ---- */

static uint16_t distance_at(const unsigned char *code) {
    return (uint16_t)(code[0] | code[1] << 8);
}

bool ash__measure_code(ash__reader *code, uint64_t *size) {
    for (*size = 0; code->at < code->size;) {
        const unsigned char *token = code->data + code->at;
        const bool copies = *token >= FIRST_COPY;
        const size_t taken = copies ? 3 : 1 + length_of(*token);

        if (taken > code->size - code->at ||
            (copies && (distance_at(token + 1) == 0 || distance_at(token + 1) > *size))) {
            return false;
        }
        code->at += taken;
        *size += length_of(*token);
    }
    return true;
}

/* A copy may overlap what it writes, and then the pattern doubles with each step. */
static void copy_pattern(unsigned char *to, size_t distance, size_t length) {
    const unsigned char *from = to - distance;

    for (const unsigned char *end = to + length; to < end;) {
        const size_t step = (size_t)ASH_MIN(end - to, to - from);
        memcpy(to, from, step);
        to += step;
    }
}

static void add_words(unsigned char *data, size_t size) {
    uint64_t word = 0;

    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        word += word_at(data + at);
        memcpy(data + at, &word, sizeof word);
    }
}

void ash__expand(const unsigned char *code, size_t code_size, unsigned char *data) {
    size_t size = 0;

    for (size_t at = 0; at < code_size;) {
        const size_t length = length_of(code[at]);
        if (code[at] < FIRST_COPY) {
            memcpy(data + size, code + at + 1, length);
            at += 1 + length;
        } else {
            copy_pattern(data + size, distance_at(code + at + 1), length);
            at += 3;
        }
        size += length;
    }
    add_words(data, size);
}

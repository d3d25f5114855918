/* inflate.c: unpacks DEFLATE (RFC 1951) inside a zlib (RFC 1950) or gzip (RFC 1952) wrapper, into
 * memory of a known size. Each step returns NULL, or the cause of failure. */
#include "sim/formats/tiled/inflate.h"

#include "ecs/support.h"

enum { LONGEST_CODE = 15, MAX_SYMBOLS = 288, DISTANCE_SYMBOLS = 30, END_OF_BLOCK = 256 };

static const char cut_short[] = "the packed data is cut short";
static const char damaged[] = "the packed data is damaged";
static const char too_much[] = "the packed data holds more than it should";

typedef struct stream {
    ash__reader in;
    uint32_t bits; /* Taken from `in`, and not yet used: always less than a byte between calls. */
    uint32_t bit_count;
    unsigned char *out;
    size_t size;
    size_t written;
} stream;

/* A canonical Huffman code: the symbols in order of code, and how many there are of each length. */
typedef struct code {
    uint16_t counts[LONGEST_CODE + 1];
    uint16_t symbols[MAX_SYMBOLS];
} code;

/* DEFLATE packs from the lowest bit. Past the end it gives zeros, and the reader notes the failure.
 */
static uint32_t take_bits(stream *from, uint32_t count) {
    while (from->bit_count < count) {
        from->bits |= (uint32_t)ash__take_u8(&from->in) << from->bit_count;
        from->bit_count += 8;
    }

    const uint32_t value = from->bits & ((1U << count) - 1);
    from->bits >>= count;
    from->bit_count -= count;
    return value;
}

/* ---- Codes ---- */

/* Fails if the lengths need more codes than there are. Unused ones are caught when they appear. */
static bool build_code(code *built, const uint8_t *lengths, uint32_t count) {
    memset(built->counts, 0, sizeof built->counts);
    for (uint32_t symbol = 0; symbol < count; symbol++) {
        built->counts[lengths[symbol]]++;
    }

    uint32_t next[LONGEST_CODE + 2] = {0};
    int32_t spare = 1;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        spare = spare * 2 - built->counts[length];
        next[length + 1] = next[length] + built->counts[length];
    }

    for (uint32_t symbol = 0; symbol < count; symbol++) {
        if (lengths[symbol] != 0) {
            built->symbols[next[lengths[symbol]]++] = (uint16_t)symbol;
        }
    }
    return spare >= 0;
}

/* Returns MAX_SYMBOLS for bits that are no code. */
static uint32_t take_symbol(stream *from, const code *by) {
    uint32_t rank = 0; /* Among the codes of this length and the prefixes of longer ones. */
    uint32_t shorter = 0;

    for (int length = 1; length <= LONGEST_CODE; length++) {
        rank = rank * 2 + take_bits(from, 1);
        if (rank < by->counts[length]) {
            return by->symbols[shorter + rank];
        }
        rank -= by->counts[length];
        shorter += by->counts[length];
    }
    return MAX_SYMBOLS;
}

/* The lengths are those of RFC 1951, section 3.2.6. */
static void build_fixed_codes(code *literals, code *distances) {
    uint8_t lengths[MAX_SYMBOLS];
    memset(lengths, 8, sizeof lengths);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    (void)build_code(literals, lengths, MAX_SYMBOLS);

    memset(lengths, 5, DISTANCE_SYMBOLS);
    (void)build_code(distances, lengths, DISTANCE_SYMBOLS);
}

/* Symbols below 16 are lengths; 16 repeats the last, and 17 and 18 are runs of zero. */
static bool take_lengths(stream *from, const code *by, uint8_t *lengths, uint32_t count) {
    for (uint32_t at = 0; at < count;) {
        const uint32_t symbol = take_symbol(from, by);
        if (symbol < 16) {
            lengths[at++] = (uint8_t)symbol;
            continue;
        }

        const uint32_t run =
            symbol == 18 ? 11 + take_bits(from, 7) : 3 + take_bits(from, 2 + (symbol == 17));
        if (symbol > 18 || (symbol == 16 && at == 0) || run > count - at) {
            return false;
        }
        memset(lengths + at, symbol == 16 ? lengths[at - 1] : 0, run);
        at += run;
    }
    return true;
}

/* A block's two codes are sent as their lengths, which a third code packs. That code's own lengths
 * come in `order`, so that those most often zero can be left off the end. */
static bool take_codes(stream *from, code *literals, code *distances) {
    static const uint8_t order[19] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                      11, 4,  12, 3, 13, 2, 14, 1, 15};
    const uint32_t literal_count = 257 + take_bits(from, 5);
    const uint32_t distance_count = 1 + take_bits(from, 5);
    const uint32_t listed = 4 + take_bits(from, 4);

    uint8_t lengths[MAX_SYMBOLS + 32] = {0};
    for (uint32_t i = 0; i < listed; i++) {
        lengths[order[i]] = (uint8_t)take_bits(from, 3);
    }

    code of_lengths;
    return build_code(&of_lengths, lengths, sizeof order) &&
           take_lengths(from, &of_lengths, lengths, literal_count + distance_count) &&
           build_code(literals, lengths, literal_count) &&
           build_code(distances, lengths + literal_count, distance_count);
}

/* ---- Blocks ---- */

/* Lengths and distances share one scheme: the first symbols are themselves, and after those each
 * 2^`group_bits` symbols take one more extra bit. */
static uint32_t take_amount(stream *from, uint32_t symbol, uint32_t group_bits) {
    const uint32_t group = 1U << group_bits;
    if (symbol < 2 * group) {
        return symbol;
    }

    const uint32_t extra_bits = symbol / group - 1;
    return ((group + symbol % group) << extra_bits) + take_bits(from, extra_bits);
}

static const char *copy_match(stream *from, uint32_t symbol, const code *distances) {
    const uint32_t length = symbol == 285 ? 258 : 3 + take_amount(from, symbol - 257, 2);
    const uint32_t distance_symbol = take_symbol(from, distances);
    if (distance_symbol >= DISTANCE_SYMBOLS) {
        return damaged;
    }

    const uint32_t distance = 1 + take_amount(from, distance_symbol, 1);
    if (distance > from->written) {
        return damaged;
    }
    if (length > from->size - from->written) {
        return too_much;
    }

    /* Byte by byte, since a match may overlap what it writes. */
    unsigned char *to = from->out + from->written;
    const unsigned char *earlier = to - distance;
    for (uint32_t i = 0; i < length; i++) {
        to[i] = earlier[i];
    }
    from->written += length;
    return NULL;
}

/* The zeros that follow a stream that is cut short may decode as symbols, so each round checks for
 * that. */
static const char *unpack_symbols(stream *from, const code *literals, const code *distances) {
    for (const char *cause = NULL;;) {
        const uint32_t symbol = take_symbol(from, literals);
        if (symbol == END_OF_BLOCK) {
            return NULL;
        }

        if (symbol > 285 || from->in.failed) {
            cause = damaged;
        } else if (symbol > END_OF_BLOCK) {
            cause = copy_match(from, symbol, distances);
        } else if (from->written == from->size) {
            cause = too_much;
        } else {
            from->out[from->written++] = (unsigned char)symbol;
        }

        if (cause) {
            return cause;
        }
    }
}

/* A stored block starts at a whole byte, so the bits in hand are dropped. */
static const char *unpack_stored(stream *from) {
    (void)take_bits(from, from->bit_count);
    const uint16_t length = ash__take_u16(&from->in);
    const uint16_t complement = ash__take_u16(&from->in);
    const unsigned char *bytes = ash__take(&from->in, length);

    if (!bytes || (length ^ complement) != 0xffff) {
        return damaged;
    }
    if (length > from->size - from->written) {
        return too_much;
    }

    memcpy(from->out + from->written, bytes, length);
    from->written += length;
    return NULL;
}

static const char *unpack_blocks(stream *from) {
    const char *cause = NULL;
    for (bool is_last = false; !is_last && !cause;) {
        is_last = take_bits(from, 1);
        const uint32_t type = take_bits(from, 2);
        code literals;
        code distances;

        if (type == 0) {
            cause = unpack_stored(from);
        } else if (type == 1) {
            build_fixed_codes(&literals, &distances);
            cause = unpack_symbols(from, &literals, &distances);
        } else if (type == 2 && take_codes(from, &literals, &distances)) {
            cause = unpack_symbols(from, &literals, &distances);
        } else {
            cause = damaged;
        }
    }

    if (!cause && from->written < from->size) {
        cause = "the packed data holds less than it should";
    }
    return cause;
}

/* ---- Wrappers ---- */

/* The sums cannot overflow within SAFE_RUN bytes, so the division is made once a run. */
static uint32_t adler32(const unsigned char *data, size_t size) {
    enum { MODULUS = 65521, SAFE_RUN = 4096 };
    uint32_t low = 1;
    uint32_t high = 0;

    for (size_t at = 0; at < size;) {
        for (const size_t end = at + ASH_MIN(size - at, SAFE_RUN); at < end; at++) {
            low += data[at];
            high += low;
        }
        low %= MODULUS;
        high %= MODULUS;
    }
    return high << 16 | low;
}

/* The table is made on each call, so that there is no global for threads to race on. */
static uint32_t crc32(const unsigned char *data, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) {
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
        }
    }

    uint32_t sum = UINT32_MAX;
    for (size_t at = 0; at < size; at++) {
        sum = sum >> 8 ^ table[(sum ^ data[at]) & 0xff];
    }
    return ~sum;
}

static bool skip_gzip_header(ash__reader *in) {
    enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
    const unsigned char *header = ash__take(in, 10);
    if (!header || header[2] != 8) {
        return false;
    }

    const int flags = header[3];
    if (flags & HAS_EXTRA) {
        (void)ash__take(in, ash__take_u16(in));
    }
    for (int texts = !!(flags & HAS_NAME) + !!(flags & HAS_COMMENT); texts > 0;) {
        texts -= ash__take_u8(in) == 0;
    }
    (void)ash__take(in, flags & HAS_CRC ? 2 : 0);
    return true;
}

static bool skip_zlib_header(ash__reader *in) {
    enum { NEEDS_DICTIONARY = 32 };
    const uint32_t method = ash__take_u8(in);
    const uint32_t flags = ash__take_u8(in);
    return (method & 15) == 8 && (method << 8 | flags) % 31 == 0 && !(flags & NEEDS_DICTIONARY);
}

/* The sum is little-endian in gzip, and big-endian in zlib. */
static bool has_right_sum(stream *from, bool is_gzip) {
    if (is_gzip) {
        const uint32_t sum = ash__take_u32(&from->in);
        const uint32_t size = ash__take_u32(&from->in);
        return sum == crc32(from->out, from->size) && size == (uint32_t)from->size;
    }

    uint32_t sum = 0;
    for (int i = 0; i < 4; i++) {
        sum = sum << 8 | ash__take_u8(&from->in);
    }
    return sum == adler32(from->out, from->size);
}

/* A stream that ends early also looks damaged, so that cause goes before any other. */
const char *ash__inflate(const unsigned char *packed, size_t packed_size, unsigned char *out,
                         size_t size) {
    stream from = {.in = {packed, packed_size, 0, false}, .size = size};
    from.out = out;

    const bool is_gzip = packed_size >= 2 && packed[0] == 0x1f && packed[1] == 0x8b;
    const bool has_header = is_gzip ? skip_gzip_header(&from.in) : skip_zlib_header(&from.in);

    const char *cause = has_header ? unpack_blocks(&from) : "the data is neither zlib nor gzip";
    if (!cause && !has_right_sum(&from, is_gzip)) {
        cause = "the packed data fails its checksum";
    }
    return from.in.failed ? cut_short : cause;
}

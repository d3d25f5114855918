/* zstd.c: unpacks one frame of Zstandard (RFC 8878) into memory of a known size, and needs no
 * other. A block's literals wait at the end of that memory, which the output never overtakes: it
 * has to hold every one of them too. */
#include "sim/formats/tiled/zstd.h"

#include "ecs/support.h"

enum { MAX_ACCURACY = 9, MAX_SYMBOLS = 53, LONGEST_CODE = 11 };

/* The three numbers of a sequence, in the order of their tables. */
enum { LITERAL_LENGTH, OFFSET, MATCH_LENGTH, NUMBERS };

/* A state of finite state entropy (FSE). The next is `base` plus so many bits of the stream. */
typedef struct state {
    uint16_t base;
    uint8_t bits;
    uint8_t symbol;
} state;

typedef struct fse_table {
    state states[1 << MAX_ACCURACY];
    uint32_t accuracy; /* It has 2 to this power states. */
    bool is_set;
} fse_table;

/* A Huffman code, looked up by the next `longest` bits of the stream. */
typedef struct prefix_table {
    uint8_t symbols[1 << LONGEST_CODE];
    uint8_t lengths[1 << LONGEST_CODE];
    uint32_t longest; /* 0 until a block gives a code. */
} prefix_table;

/* A block may go on with the tables and the latest offsets of those before it. */
typedef struct frame {
    unsigned char *out;
    size_t size;
    size_t written;
    size_t literals; /* How many of the block's are still waiting. */
    prefix_table code;
    fse_table tables[NUMBERS];
    uint32_t offsets[3];
} frame;

/* ---- Bits ---- */

typedef struct bits {
    const unsigned char *bytes;
    size_t size;
    int64_t at; /* From the lowest bit of the first byte. Beyond either end there are zeros. */
} bits;

static uint32_t highest_bit(uint32_t value) {
    uint32_t bit = 0;
    while (value >>= 1) {
        bit++;
    }
    return bit;
}

static uint32_t bits_at(const bits *from, int64_t start, uint32_t count) {
    uint32_t value = 0;

    for (int64_t at = start + count - 1; at >= start; at--) {
        const bool is_inside = at >= 0 && (uint64_t)at / 8 < from->size;
        value = value << 1 | (is_inside ? (uint32_t)from->bytes[at / 8] >> at % 8 & 1 : 0);
    }
    return value;
}

static uint32_t take_back(bits *from, uint32_t count) {
    from->at -= count;
    return bits_at(from, from->at, count);
}

/* Such a stream is read from its last set bit down, and is whole if that ends at exactly 0. */
static bits backwards(ash__reader in) {
    const unsigned char last = in.failed || in.size == 0 ? 0 : in.data[in.size - 1];

    return last ? (bits){in.data, in.size, (int64_t)(in.size - 1) * 8 + highest_bit(last)}
                : (bits){NULL, 0, -1};
}

static uint64_t take_number(ash__reader *in, uint32_t size) {
    uint64_t number = 0;
    for (uint32_t i = 0; i < size; i++) {
        number |= (uint64_t)ash__take_u8(in) << 8 * i;
    }
    return number;
}

static ash__reader take_part(ash__reader *in, size_t size) {
    const unsigned char *part = ash__take(in, size);
    return (ash__reader){part, in->failed ? 0 : size, 0, in->failed};
}

static ash__reader take_rest(ash__reader *in) {
    return take_part(in, in->size - in->at);
}

/* ---- Finite state entropy ---- */

/* The shares add up to the number of states. One of -1 counts as 1, and goes at the end. */
static void build_table(fse_table *table, const int16_t *shares, uint32_t accuracy) {
    const uint32_t size = 1U << accuracy;
    uint32_t spread = size;
    uint32_t next[MAX_SYMBOLS];

    for (uint32_t symbol = 0; symbol < MAX_SYMBOLS; symbol++) {
        next[symbol] = shares[symbol] < 0 ? 1 : (uint32_t)shares[symbol];
        if (shares[symbol] < 0) {
            table->states[--spread].symbol = (uint8_t)symbol;
        }
    }

    for (uint32_t symbol = 0, at = 0; symbol < MAX_SYMBOLS; symbol++) {
        for (int32_t i = 0; i < shares[symbol]; i++) {
            table->states[at].symbol = (uint8_t)symbol;
            do {
                at = (at + size / 2 + size / 8 + 3) & (size - 1);
            } while (at >= spread);
        }
    }

    for (state *each = table->states; each < table->states + size; each++) {
        const uint32_t turn = next[each->symbol]++;
        each->bits = (uint8_t)(accuracy - highest_bit(turn));
        each->base = (uint16_t)((turn << each->bits) - size);
    }
    table->accuracy = accuracy;
    table->is_set = true;
}

/* Takes a number up to `most`. The lowest need one bit less than the rest. */
static uint32_t take_up_to(bits *from, uint32_t most) {
    const uint32_t width = highest_bit(most);
    const uint32_t short_ones = (2U << width) - 1 - most;
    const uint32_t low = bits_at(from, from->at, width);

    from->at += width;
    if (low < short_ones || !bits_at(from, from->at++, 1)) {
        return low;
    }
    return low + (1U << width) - short_ones;
}

static bool read_table(ash__reader *in, fse_table *table, uint32_t symbols, uint32_t max_accuracy) {
    bits from = {in->data, in->size, (int64_t)in->at * 8 + 4};
    const uint32_t accuracy = bits_at(&from, from.at - 4, 4) + 5;
    int16_t shares[MAX_SYMBOLS] = {0};
    uint32_t left = 1U << accuracy;

    for (uint32_t symbol = 0; left > 0 && symbol < symbols && accuracy <= max_accuracy; symbol++) {
        const uint32_t given = take_up_to(&from, left + 1);
        shares[symbol] = (int16_t)((int32_t)given - 1);
        left -= given == 0 ? 1 : given - 1;

        /* After a share of 0 comes the number of others, in steps of up to 3. */
        for (uint32_t zeros = 3; given == 1 && zeros == 3 && symbol < symbols; from.at += 2) {
            zeros = bits_at(&from, from.at, 2);
            symbol += zeros;
        }
    }

    (void)ash__take(in, (size_t)((from.at + 7) / 8) - in->at);
    if (left > 0 || in->failed) {
        return false;
    }
    build_table(table, shares, accuracy);
    return true;
}

static state first_state(const fse_table *table, bits *from) {
    return table->states[take_back(from, table->accuracy)];
}

static state next_state(const fse_table *table, state now, bits *from) {
    return table->states[now.base + take_back(from, now.bits)];
}

/* ---- Literals ---- */

/* Gives the weights of all the symbols but the last, and returns how many; or 0. */
static uint32_t read_weights(ash__reader *in, uint8_t weights[256]) {
    const uint32_t header = ash__take_u8(in);
    if (header >= 128) {
        for (uint32_t i = 0; i < header - 127; i += 2) {
            const uint8_t pair = ash__take_u8(in);
            weights[i] = pair >> 4;
            weights[i + 1] = pair & 15;
        }
        return header - 127;
    }

    ash__reader part = take_part(in, header);
    fse_table table;
    if (!read_table(&part, &table, LONGEST_CODE + 1, 6)) {
        return 0;
    }

    /* Two states take turns, until one runs out of bits. */
    bits from = backwards(take_rest(&part));
    state turns[2];
    turns[0] = first_state(&table, &from);
    turns[1] = first_state(&table, &from);

    for (uint32_t i = 0; i < 254 && from.at >= 0; i++) {
        weights[i] = turns[i % 2].symbol;
        turns[i % 2] = next_state(&table, turns[i % 2], &from);
        if (from.at < 0) {
            weights[i + 1] = turns[(i + 1) % 2].symbol;
            return i + 2;
        }
    }
    return 0;
}

/* A symbol of weight w has 2^(w - 1) of the table's rows, and the last has those that are left. */
static bool read_code(ash__reader *in, prefix_table *code) {
    uint8_t weights[256];
    const uint32_t count = read_weights(in, weights);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows += (1U << weights[i]) / 2;
    }

    const uint32_t longest = highest_bit(rows) + 1;
    const uint32_t left = (1U << longest) - rows;
    if (rows == 0 || longest > LONGEST_CODE || (left & (left - 1)) != 0) {
        return false;
    }
    weights[count] = (uint8_t)(highest_bit(left) + 1);
    code->longest = longest;

    for (uint32_t weight = 1, row = 0; weight <= longest; weight++) {
        for (uint32_t symbol = 0; symbol <= count; symbol++) {
            const uint32_t share = weights[symbol] == weight ? 1U << (weight - 1) : 0;
            memset(code->symbols + row, (int)symbol, share);
            memset(code->lengths + row, (int)(longest + 1 - weight), share);
            row += share;
        }
    }
    return true;
}

static bool decode_stream(const prefix_table *code, ash__reader in, unsigned char *out,
                          size_t count) {
    bits from = backwards(in);

    for (size_t i = 0; i < count && from.at >= 0; i++) {
        const uint32_t row = bits_at(&from, from.at - code->longest, code->longest);
        out[i] = code->symbols[row];
        from.at -= code->lengths[row];
    }
    return code->longest > 0 && from.at == 0;
}

/* The sizes of the first three come first, and each of those holds a quarter, rounded up. */
static bool decode_four_streams(const prefix_table *code, ash__reader in, unsigned char *out,
                                size_t count) {
    ash__reader sizes = take_part(&in, 6);
    const size_t quarter = (count + 3) / 4;
    bool is_whole = 3 * quarter <= count;

    for (size_t i = 0; i < 3 && is_whole; i++) {
        is_whole =
            decode_stream(code, take_part(&in, ash__take_u16(&sizes)), out + i * quarter, quarter);
    }
    return is_whole && decode_stream(code, take_rest(&in), out + 3 * quarter, count - 3 * quarter);
}

/* From its lowest bit, the header has 2 bits of type, 1 or 2 of format, the number of literals,
 * and for coded ones their size in as many bits again. */
static bool read_literals(frame *self, ash__reader *in) {
    enum { RAW, REPEATED, NEW_CODE, SAME_CODE };
    static const uint8_t header_sizes[2][4] = {{1, 2, 1, 3}, {3, 3, 4, 5}};

    const uint32_t first = ash__take_u8(in);
    const uint32_t type = first & 3;
    const uint32_t format = first >> 2 & 3;
    const bool is_coded = type >= NEW_CODE;
    const uint32_t more = header_sizes[is_coded][format] - 1U;
    const uint64_t sizes = (take_number(in, more) << 8 | first) >> (more == 0 ? 3 : 4);
    const uint32_t width = is_coded ? more * 4 + 2 : 20;

    const size_t count = (size_t)(sizes & ((1U << width) - 1));
    if (count > self->size - self->written) {
        return false;
    }
    unsigned char *out = self->out + self->size - count;
    self->literals = count;

    if (!is_coded) {
        const int repeated = type == REPEATED ? ash__take_u8(in) : 0;
        for (size_t i = 0; i < count; i++) {
            out[i] = (unsigned char)(type == REPEATED ? repeated : ash__take_u8(in));
        }
        return true;
    }

    ash__reader part = take_part(in, (size_t)(sizes >> width));
    if (type == NEW_CODE && !read_code(&part, &self->code)) {
        return false;
    }
    return (format == 0 ? decode_stream : decode_four_streams)(&self->code, take_rest(&part), out,
                                                               count);
}

/* ---- Sequences: so many literals, and then a copy of earlier output ---- */

typedef struct alphabet {
    uint32_t symbols;
    uint32_t max_accuracy;
    uint32_t usual_accuracy;
    int16_t usual_shares[MAX_SYMBOLS];
} alphabet;

/* clang-format off */
static const alphabet alphabets[NUMBERS] = {
    {36, 9, 6, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2,
                1, 1, 1, 1, 1, -1, -1, -1, -1}},
    {32, 8, 5, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                -1, -1, -1, -1, -1}},
    {53, 9, 6, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                -1, -1, -1, -1, -1, -1, -1}},
};

/* The extra bits of each symbol, from the first that has any. */
static const uint8_t literal_bits[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14,
                                       15, 16};
static const uint8_t match_bits[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14,
                                     15, 16};
/* clang-format on */

static bool choose_table(ash__reader *in, fse_table *table, const alphabet *of, uint32_t mode) {
    enum { USUAL, ONE_SYMBOL, GIVEN, AS_BEFORE };

    switch (mode) {
    case USUAL:
        build_table(table, of->usual_shares, of->usual_accuracy);
        return true;
    case ONE_SYMBOL:
        *table = (fse_table){.states = {{.symbol = ash__take_u8(in)}}, .is_set = true};
        return table->states[0].symbol < of->symbols;
    case GIVEN:
        return read_table(in, table, of->symbols, of->max_accuracy);
    default:
        return table->is_set;
    }
}

/* The first `plain` symbols stand for themselves, and each later one for the next range. */
static uint32_t take_length(bits *from, uint32_t symbol, uint32_t plain, const uint8_t *extra) {
    if (symbol < plain) {
        return symbol;
    }

    uint32_t length = plain;
    for (uint32_t i = 0; i < symbol - plain; i++) {
        length += 1U << extra[i];
    }
    return length + take_back(from, extra[symbol - plain]);
}

/* Values up to 3 choose among the latest offsets. With no literals between, the very latest would
 * only have made the last match longer, so they choose from the second. */
static uint32_t resolve_offset(uint32_t latest[3], uint32_t value, bool has_literals) {
    const uint32_t choice = value > 3 ? 3 : value - has_literals;
    const uint32_t offset = value > 3 ? value - 3 : choice == 3 ? latest[0] - 1 : latest[choice];

    memmove(latest + 1, latest, ASH_MIN(choice, 2) * sizeof *latest);
    latest[0] = offset;
    return offset;
}

static void put_literals(frame *self, size_t count) {
    memmove(self->out + self->written, self->out + self->size - self->literals, count);
    self->written += count;
    self->literals -= count;
}

static bool run_sequence(frame *self, const state now[NUMBERS], bits *from) {
    const uint32_t value = (1U << now[OFFSET].symbol) + take_back(from, now[OFFSET].symbol);
    const uint32_t match = take_length(from, now[MATCH_LENGTH].symbol, 32, match_bits) + 3;
    const uint32_t literals = take_length(from, now[LITERAL_LENGTH].symbol, 16, literal_bits);
    const uint32_t offset = resolve_offset(self->offsets, value, literals > 0);

    if (literals > self->literals || match > self->size - self->written - self->literals ||
        offset == 0 || offset > self->written + literals) {
        return false;
    }
    put_literals(self, literals);

    /* Byte by byte, since a match may run into itself. */
    for (const size_t end = self->written + match; self->written < end; self->written++) {
        self->out[self->written] = self->out[self->written - offset];
    }
    return true;
}

static bool run_sequences(frame *self, ash__reader *in, uint32_t count) {
    const uint32_t modes = ash__take_u8(in);
    for (uint32_t i = 0; i < NUMBERS; i++) {
        if (!choose_table(in, &self->tables[i], &alphabets[i], modes >> (6 - 2 * i) & 3)) {
            return false;
        }
    }

    bits from = backwards(take_rest(in));
    state now[NUMBERS];
    for (uint32_t i = 0; i < NUMBERS; i++) {
        now[i] = first_state(&self->tables[i], &from);
    }

    while (from.at >= 0 && run_sequence(self, now, &from)) {
        if (--count == 0) {
            return from.at == 0;
        }

        static const uint8_t order[NUMBERS] = {LITERAL_LENGTH, MATCH_LENGTH, OFFSET};
        for (uint32_t i = 0; i < NUMBERS; i++) {
            now[order[i]] = next_state(&self->tables[order[i]], now[order[i]], &from);
        }
    }
    return false;
}

/* ---- The frame ---- */

static bool unpack_compressed(frame *self, ash__reader in) {
    if (!read_literals(self, &in)) {
        return false;
    }

    uint32_t count = ash__take_u8(&in);
    if (count >= 128) {
        count =
            count == 255 ? ash__take_u16(&in) + 0x7f00U : (count - 128) << 8 | ash__take_u8(&in);
    }
    if (in.failed || (count > 0 && !run_sequences(self, &in, count))) {
        return false;
    }

    put_literals(self, self->literals);
    return true;
}

static bool unpack_block(frame *self, ash__reader *in, uint32_t type, size_t size) {
    enum { RAW, REPEATED, COMPRESSED };
    if (type == COMPRESSED) {
        return unpack_compressed(self, take_part(in, size));
    }

    const ash__reader part = take_part(in, type == RAW ? size : 1);
    if (type > COMPRESSED || part.failed || size > self->size - self->written) {
        return false;
    }

    for (size_t i = 0; i < size; i++) {
        self->out[self->written++] = part.data[type == RAW ? i : 0];
    }
    return true;
}

/* The window and the size that it gives do not matter, since all the output is at hand. */
static bool skip_frame_header(ash__reader *in) {
    enum { NEEDS_DICTIONARY = 3, HAS_NO_WINDOW = 32 };
    const uint32_t magic = ash__take_u32(in);
    const uint32_t flags = ash__take_u8(in);
    const uint32_t size_kind = flags >> 6;

    (void)ash__take(in, size_kind == 0 ? 1 : (1U << size_kind) + !(flags & HAS_NO_WINDOW));
    return magic == 0xfd2fb528 && !(flags & NEEDS_DICTIONARY);
}

const char *ash__unzstd(const unsigned char *packed, size_t packed_size, unsigned char *out,
                        size_t size) {
    ash__reader in = {packed, packed_size, 0, false};
    frame self = {.size = size, .offsets = {1, 4, 8}};
    self.out = out;
    if (!skip_frame_header(&in)) {
        return "the data is not zstd";
    }

    bool is_sound = true;
    for (uint32_t header = 0; is_sound && !(header & 1) && !in.failed;) {
        header = (uint32_t)take_number(&in, 3);
        is_sound = unpack_block(&self, &in, header >> 1 & 3, header >> 3);
    }

    if (in.failed) {
        return "the zstd data is cut short";
    }
    if (!is_sound) {
        return "the zstd data is damaged, or holds more than it should";
    }
    return self.written == size ? NULL : "the zstd data holds less than it should";
}

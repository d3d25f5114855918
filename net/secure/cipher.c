/* cipher.c: ChaCha20-Poly1305 (RFC 8439) and its X variant. No branch or index depends on a key or
 * a text: there are only additions, rotations, masks and multiplications. */
#include "net/netcode.h"

#include <string.h>

void ash_wipe(void *data, size_t size) {
    void *(*const volatile set)(void *, int, size_t) = memset;
    set(data, 0, size);
}

/* Ashlar runs only on little-endian machines. */
static uint32_t word_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* ---- ChaCha20. Four blocks are made side by side, which compilers turn into vectors. ---- */

enum { LANES = 4, WORDS = 16, BLOCK = 64, RUN = LANES * BLOCK };

typedef struct chacha {
    uint32_t input[WORDS];
    uint32_t lanes[WORDS][LANES];
    uint8_t stream[RUN];
} chacha;

#define ROTATE(word, bits) ((word) << (bits) | (word) >> (32 - (bits)))
#define MIX(a, b, d, bits) (x[a][i] += x[b][i], x[d][i] ^= x[a][i], x[d][i] = ROTATE(x[d][i], bits))
#define QUARTER(a, b, c, d) (MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7))

static void stir(chacha *self) {
    uint32_t(*x)[LANES] = self->lanes;

    for (uint32_t word = 0; word < WORDS; word++) {
        for (uint32_t i = 0; i < LANES; i++) {
            x[word][i] = self->input[word];
        }
    }
    for (uint32_t i = 0; i < LANES; i++) {
        x[12][i] += i;
    }

    for (int round = 0; round < 10; round++) {
        for (uint32_t i = 0; i < LANES; i++) {
            QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13);
            QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
            QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12);
            QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
        }
    }
}

static void refill(chacha *self) {
    stir(self);

    for (size_t i = 0; i < LANES; i++) {
        for (size_t word = 0; word < WORDS; word++) {
            const uint32_t sum = self->lanes[word][i] + self->input[word];
            memcpy(self->stream + i * BLOCK + 4 * word, &sum, sizeof sum);
        }
        self->input[12]++;
    }
}

/* A long nonce's first 16 bytes go into a new key, by HChaCha20. The stream's first block is the
 * key of the tag. */
static void start(chacha *self, const ash_sealing *sealing) {
    memcpy(self->input, "expand 32-byte k", 16);
    memcpy(self->input + 4, sealing->key, ASH_KEY_SIZE);

    if (sealing->nonce_size == ASH_LONG_NONCE_SIZE) {
        memcpy(self->input + 12, sealing->nonce, 16);
        stir(self);

        for (size_t word = 0; word < 4; word++) {
            self->input[4 + word] = self->lanes[word][0];
            self->input[8 + word] = self->lanes[12 + word][0];
        }
        self->input[13] = 0;
        memcpy(self->input + 14, sealing->nonce + 16, 8);
    } else {
        memcpy(self->input + 13, sealing->nonce, ASH_NONCE_SIZE);
    }

    self->input[12] = 0;
    refill(self);
}

static void apply_stream(chacha *self, uint8_t *text, size_t size) {
    for (size_t used = BLOCK; size > 0; used = 0) {
        const size_t count = size < RUN - used ? size : RUN - used;
        size_t at = 0;
        if (used == 0) {
            refill(self);
        }

        for (uint64_t words[2]; at + sizeof *words <= count; at += sizeof *words) {
            memcpy(&words[0], text + at, sizeof *words);
            memcpy(&words[1], self->stream + used + at, sizeof *words);
            words[0] ^= words[1];
            memcpy(text + at, words, sizeof *words);
        }
        for (; at < count; at++) {
            text[at] ^= self->stream[used + at];
        }
        text += count;
        size -= count;
    }
}

/* ---- Poly1305, in five limbs of 26 bits ---- */

enum { LIMBS = 5, LIMB_MASK = (1 << 26) - 1 };

typedef struct poly {
    uint32_t factor[LIMBS];
    uint32_t sum[LIMBS];
    uint8_t key[32];
    uint8_t tag[ASH_TAG_SIZE];
} poly;

static void split(const uint8_t bytes[16], uint32_t limbs[LIMBS]) {
    limbs[0] = word_at(bytes) & LIMB_MASK;
    limbs[1] = word_at(bytes + 3) >> 2 & LIMB_MASK;
    limbs[2] = word_at(bytes + 6) >> 4 & LIMB_MASK;
    limbs[3] = word_at(bytes + 9) >> 6;
    limbs[4] = word_at(bytes + 12) >> 8;
}

/* What passes 2^130 comes round times 5, since the modulus is 2^130 - 5. */
static void absorb_block(poly *self, const uint8_t block[16]) {
    uint32_t m[LIMBS];
    split(block, m);

    const uint32_t *r = self->factor;
    uint32_t *sum = self->sum;
    const uint64_t a = sum[0] + m[0];
    const uint64_t b = sum[1] + m[1];
    const uint64_t c = sum[2] + m[2];
    const uint64_t d = sum[3] + m[3];
    const uint64_t e = sum[4] + m[4] + (UINT32_C(1) << 24);

    const uint64_t p0 = a * r[0] + 5 * (b * r[4] + c * r[3] + d * r[2] + e * r[1]);
    const uint64_t p1 = a * r[1] + b * r[0] + 5 * (c * r[4] + d * r[3] + e * r[2]) + (p0 >> 26);
    const uint64_t p2 = a * r[2] + b * r[1] + c * r[0] + 5 * (d * r[4] + e * r[3]) + (p1 >> 26);
    const uint64_t p3 = a * r[3] + b * r[2] + c * r[1] + d * r[0] + 5 * e * r[4] + (p2 >> 26);
    const uint64_t p4 = a * r[4] + b * r[3] + c * r[2] + d * r[1] + e * r[0] + (p3 >> 26);
    const uint64_t lowest = (p0 & LIMB_MASK) + 5 * (p4 >> 26);

    sum[0] = (uint32_t)(lowest & LIMB_MASK);
    sum[1] = (uint32_t)((p1 & LIMB_MASK) + (lowest >> 26));
    sum[2] = (uint32_t)(p2 & LIMB_MASK);
    sum[3] = (uint32_t)(p3 & LIMB_MASK);
    sum[4] = (uint32_t)(p4 & LIMB_MASK);
}

/* Pads with zeroes to a whole block. */
static void absorb(poly *self, const uint8_t *data, size_t size) {
    for (; size >= 16; size -= 16, data += 16) {
        absorb_block(self, data);
    }
    if (size > 0) {
        uint8_t last[16] = {0};
        memcpy(last, data, size);
        absorb_block(self, last);
    }
}

/* The sum is under twice the modulus. It is at or over it just when adding 5 passes 2^130, and then
 * adding 5 takes the modulus away, as far as the low 128 bits show. */
static void finish(poly *self) {
    uint32_t carry = 5;
    for (size_t i = 0; i < LIMBS; i++) {
        carry = (carry + self->sum[i]) >> 26;
    }

    uint64_t total = 5 * (uint64_t)carry + self->sum[0];
    for (size_t i = 0; i < 4; i++) {
        total += ((uint64_t)self->sum[i + 1] << (26 - 6 * i)) + word_at(self->key + 16 + 4 * i);

        const uint32_t word = (uint32_t)total;
        memcpy(self->tag + 4 * i, &word, sizeof word);
        total >>= 32;
    }
}

static void authenticate(poly *self, const ash_sealing *sealing, const uint8_t *text, size_t size) {
    for (size_t word = 0; word < 4; word++) {
        self->key[4 * word + 3] &= 0x0f;
        self->key[4 * word] &= word > 0 ? 0xfc : 0xff;
    }
    split(self->key, self->factor);

    const uint64_t sizes[] = {sealing->associated_size, size};
    absorb(self, sealing->associated, sealing->associated_size);
    absorb(self, text, size);
    absorb(self, (const uint8_t *)sizes, sizeof sizes);
    finish(self);
}

/* ---- The two together ---- */

typedef struct secrets {
    chacha cipher;
    poly mac;
} secrets;

static void begin(secrets *self, const ash_sealing *sealing) {
    start(&self->cipher, sealing);
    self->mac = (poly){.sum = {0}};
    memcpy(self->mac.key, self->cipher.stream, sizeof self->mac.key);
}

static void seal_text(const ash_sealing *sealing, uint8_t *text, size_t size) {
    secrets state;
    begin(&state, sealing);

    apply_stream(&state.cipher, text, size);
    authenticate(&state.mac, sealing, text, size);
    memcpy(text + size, state.mac.tag, ASH_TAG_SIZE);
    ash_wipe(&state, sizeof state);
}

static bool open_text(const ash_sealing *sealing, uint8_t *text, size_t size) {
    secrets state;
    begin(&state, sealing);
    authenticate(&state.mac, sealing, text, size);

    uint32_t difference = 0;
    for (size_t at = 0; at < ASH_TAG_SIZE; at += 4) {
        difference |= word_at(state.mac.tag + at) ^ word_at(text + size + at);
    }

    if (difference == 0) {
        apply_stream(&state.cipher, text, size);
    }
    ash_wipe(&state, sizeof state);
    return difference == 0;
}

const ash_cipher ash_own_cipher = {seal_text, open_text};

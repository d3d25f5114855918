/* sodium.c: libsodium as an ash_cipher, and Ashlar's own cipher against it on seeded inputs. */
#include "net/netcode.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

static void sodium_seal(const ash_sealing *with, uint8_t *text, size_t size) {
    (void)(with->nonce_size == ASH_NONCE_SIZE ? crypto_aead_chacha20poly1305_ietf_encrypt
                                              : crypto_aead_xchacha20poly1305_ietf_encrypt)(
        text, NULL, text, size, with->associated, with->associated_size, NULL, with->nonce,
        with->key);
}

static bool sodium_open(const ash_sealing *with, uint8_t *text, size_t size) {
    return (with->nonce_size == ASH_NONCE_SIZE ? crypto_aead_chacha20poly1305_ietf_decrypt
                                               : crypto_aead_xchacha20poly1305_ietf_decrypt)(
               text, NULL, NULL, text, size + ASH_TAG_SIZE, with->associated, with->associated_size,
               with->nonce, with->key) == 0;
}

static const ash_cipher sodium_cipher = {sodium_seal, sodium_open};

enum { ROUNDS = 100000, MOST = 1300 };

/* Texts that encrypt to all ones strain the carries of the tag. */
static bool agree(uint32_t round) {
    struct {
        uint8_t key[ASH_KEY_SIZE], nonce[ASH_LONG_NONCE_SIZE], associated[80], text[MOST];
        uint16_t sizes[3];
    } in;
    uint8_t seed[randombytes_SEEDBYTES] = {0};
    memcpy(seed, &round, sizeof round);
    randombytes_buf_deterministic(&in, sizeof in, seed);

    const size_t size = in.sizes[0] % MOST;
    const ash_sealing with = {in.key, in.nonce, round % 2 ? ASH_NONCE_SIZE : ASH_LONG_NONCE_SIZE,
                              in.associated, in.sizes[1] % sizeof in.associated};
    uint8_t ours[MOST + ASH_TAG_SIZE];
    uint8_t theirs[MOST + ASH_TAG_SIZE];
    if (round % 5 == 0) {
        sodium_cipher.seal(&with, memset(theirs, 0xff, size), size);
        memcpy(in.text, theirs, size);
    }

    ash_own_cipher.seal(&with, memcpy(ours, in.text, size), size);
    sodium_cipher.seal(&with, memcpy(theirs, in.text, size), size);
    const bool same = memcmp(ours, theirs, size + ASH_TAG_SIZE) == 0 &&
                      ash_own_cipher.open(&with, ours, size) && memcmp(ours, in.text, size) == 0;

    theirs[in.sizes[2] % (size + ASH_TAG_SIZE)] ^= (uint8_t)(1 << round % 8);
    return same && !ash_own_cipher.open(&with, theirs, size);
}

static bool reads_our_token(void) {
    static const uint8_t key[ASH_KEY_SIZE] = {1};
    ash_token token = {.expires = 1, .servers.count = 1, .nonce = {1}, .identity.client_id = 7};
    uint8_t bytes[ASH_TOKEN_SIZE];

    return ash_udp_address_read("127.0.0.1", 1, token.servers.addresses, NULL) == ASH_OK &&
           ash_token_write(NULL, key, &token, bytes, NULL) == ASH_OK &&
           ash_token_read(&sodium_cipher, key, bytes, sizeof bytes, &token, NULL) == ASH_OK &&
           token.identity.client_id == 7;
}

int main(void) {
    if (sodium_init() < 0 || !reads_our_token()) {
        puts("FAILED  libsodium cannot read a token");
        return 1;
    }

    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (!agree(round)) {
            printf("FAILED  the ciphers differ in round %u\n", round);
            return 1;
        }
    }
    printf("ok  the ciphers match libsodium's on %d inputs\n", ROUNDS);
    return 0;
}

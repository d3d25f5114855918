/* netcode.h: connect tokens in the public netcode 1.02 format, and the cipher that seals them. Your
 * backend uses this header to issue tokens. Servers and clients use secure.h.
 *
 *     ash_token token = {.protocol_id = 7, .created = now, .expires = now + 30, .timeout = 5,
 *                        .identity.client_id = account, .servers = {{address}, 1}};
 *     ash_token_draw_keys(&token, &transport, &err);
 *     ash_token_write(NULL, key, &token, bytes, &err);
 *     ash_wipe(&token, sizeof token);
 *
 * Nothing here allocates. A `cipher` of NULL means Ashlar's own, which has had no outside audit.
 */
#ifndef ASH_NET_NETCODE_H
#define ASH_NET_NETCODE_H

#include "transport.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The cipher ------------------------------------------------------------------------------ */

enum { ASH_KEY_SIZE = 32, ASH_TAG_SIZE = 16, ASH_NONCE_SIZE = 12, ASH_LONG_NONCE_SIZE = 24 };

/* The inputs of one authenticated encryption, other than the text. */
typedef struct ash_sealing {
    const uint8_t *key; /* ASH_KEY_SIZE bytes. */
    const uint8_t *nonce;
    size_t nonce_size; /* 12 for ChaCha20-Poly1305 (RFC 8439), or 24 for XChaCha20-Poly1305. */
    const uint8_t *associated;
    size_t associated_size;
} ash_sealing;

/* Fill one in to use another library, such as libsodium. Both functions work in place on `size`
 * bytes of text, which are followed by ASH_TAG_SIZE bytes for the tag. If the tag is wrong, `open`
 * must return false and reveal no plain text. */
typedef struct ash_cipher {
    void (*seal)(const ash_sealing *sealing, uint8_t *text, size_t size);
    bool (*open)(const ash_sealing *sealing, uint8_t *text, size_t size);
} ash_cipher;

extern const ash_cipher ash_own_cipher;

/* Zeroes a secret, in a way that the compiler cannot optimise out. */
void ash_wipe(void *data, size_t size);

/* ---- Connect tokens -------------------------------------------------------------------------- */

enum { ASH_TOKEN_SIZE = 2048, ASH_MAX_TOKEN_SERVERS = 32 };

typedef struct ash_token_servers {
    ash_address addresses[ASH_MAX_TOKEN_SERVERS]; /* From ash_udp_address_read. */
    uint32_t count;
} ash_token_servers;

typedef struct ash_token {
    uint64_t protocol_id; /* Your own number for the game. The server must have the same. */
    uint64_t created; /* Unix seconds. A client must connect before `expires`, and may then stay. */
    uint64_t expires;
    int32_t timeout;           /* Seconds of silence that end a connection. 0 or less is never. */
    ash_token_servers servers; /* The client tries these in order. */

    /* Filled in by ash_token_draw_keys. */
    uint8_t nonce[ASH_LONG_NONCE_SIZE];
    uint8_t client_key[ASH_KEY_SIZE]; /* Encrypts what the client sends. */
    uint8_t server_key[ASH_KEY_SIZE];

    /* These two are sealed, so a client can neither read nor change them. */
    ash_identity identity;
    ash_token_servers admitting; /* The servers that accept the token. Empty means `servers`. */
} ash_token;

/* Fills in the nonce and both keys from the transport's `entropy`, such as that of any UDP socket.
 * Call it for every token. Returns ASH_IO if there are no random bytes. */
ash_status ash_token_draw_keys(ash_token *token, const ash_transport *random, ash_error *err);

/* Writes the bytes to send to the client, sealed with the key that the backend shares with its
 * servers. Returns ASH_INVALID if the token's keys were not drawn, if it does not expire after it
 * was created, or if it does not name 1 to 32 servers, each with a port. */
ash_status ash_token_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                           const ash_token *token, uint8_t bytes[ASH_TOKEN_SIZE], ash_error *err);

/* Parses a token. If `key` is NULL, the sealed fields are left zero. Returns ASH_BAD_DATA for a
 * malformed token and, given a key, for one that was altered or sealed with another key. It does
 * not check whether the token has expired. */
ash_status ash_token_read(const ash_cipher *cipher, const uint8_t *key, const void *bytes,
                          size_t size, ash_token *token, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

/* netcode.h: the tokens, packets and cipher of the public netcode 1.02 protocol. A backend needs
 * only ash_token_write. A server and a client need only secure.h.
 *
 *     ash_token token = {.protocol_id = 7, .created = now, .expires = now + 30, .timeout = 5,
 *                        .identity.client_id = account, .servers = {{address}, 1}};
 *     ash_token_draw_keys(&token, &transport, &err);
 *     ash_token_write(NULL, key, &token, bytes, &err);
 *     ash_wipe(&token, sizeof token);
 *
 * A `cipher` of NULL means Ashlar's own, which has had no outside audit.
 */
#ifndef ASH_NET_NETCODE_H
#define ASH_NET_NETCODE_H

#include "transport.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The cipher ------------------------------------------------------------------------------ */

enum { ASH_KEY_SIZE = 32, ASH_TAG_SIZE = 16, ASH_NONCE_SIZE = 12, ASH_LONG_NONCE_SIZE = 24 };

typedef struct ash_sealing {
    const uint8_t *key;
    const uint8_t *nonce;
    size_t nonce_size; /* 12 for ChaCha20-Poly1305 (RFC 8439), or 24 for XChaCha20-Poly1305. */
    const uint8_t *associated;
    size_t associated_size;
} ash_sealing;

/* Both work in place, on `size` bytes of text that the tag follows. If the tag is wrong, `open`
 * returns false and reveals nothing. Fill one in to use another library, such as libsodium. */
typedef struct ash_cipher {
    void (*seal)(const ash_sealing *sealing, uint8_t *text, size_t size);
    bool (*open)(const ash_sealing *sealing, uint8_t *text, size_t size);
} ash_cipher;

extern const ash_cipher ash_own_cipher;

/* Zeroes a secret, in a way that the compiler cannot leave out. */
void ash_wipe(void *data, size_t size);

/* ---- Connect tokens -------------------------------------------------------------------------- */

enum { ASH_TOKEN_SIZE = 2048, ASH_MAX_TOKEN_SERVERS = 32 };

typedef struct ash_token_servers {
    ash_address addresses[ASH_MAX_TOKEN_SERVERS]; /* From ash_udp_address_read. */
    uint32_t count;
} ash_token_servers;

typedef struct ash_token {
    uint64_t protocol_id;
    uint64_t created; /* Unix seconds. A client must connect before `expires`, and may then stay. */
    uint64_t expires;
    int32_t timeout;           /* Seconds of silence that end a connection. 0 or less is never. */
    ash_token_servers servers; /* That the client tries, in order. */

    uint8_t nonce[ASH_LONG_NONCE_SIZE];
    uint8_t client_key[ASH_KEY_SIZE]; /* For what the client sends. */
    uint8_t server_key[ASH_KEY_SIZE];

    /* A client cannot read or change these two. */
    ash_identity identity;
    ash_token_servers admitting; /* The servers that accept it. None means `servers`. */
} ash_token;

/* Fills in the nonce and both keys from the transport's entropy. Each token needs its own. */
ash_status ash_token_draw_keys(ash_token *token, const ash_transport *random, ash_error *err);

/* Seals the token under the key that the backend shares with its servers. ASH_INVALID if its keys
 * were not drawn, or its addresses or times make no sense. */
ash_status ash_token_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                           const ash_token *token, uint8_t bytes[ASH_TOKEN_SIZE], ash_error *err);

/* Reads what a client can. With a `key`, which may be NULL, it reads the rest too. */
ash_status ash_token_read(const ash_cipher *cipher, const uint8_t *key, const void *bytes,
                          size_t size, ash_token *token, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

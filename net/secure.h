/* secure.h: a transport that admits only the holders of connect tokens, and encrypts all that it
 * carries. It speaks netcode 1.02 over another transport, under an ordinary server or client.
 *
 *     ash_secure *secure = ash_secure_listen(&(ash_secure_listen_desc){
 *         .inner = ash_udp_transport(udp), .key = key, .address = ash_udp_address(udp)}, &err);
 *     server_desc.transport = ash_secure_transport(secure);
 *
 *     ash_secure *secure = ash_secure_dial(&(ash_secure_dial_desc){
 *         .inner = ash_udp_transport(udp), .token = bytes, .token_size = size}, &err);
 *     client_desc.transport = ash_secure_transport(secure);
 *
 * The server finds who each client is in ash_member.identity.
 */
#ifndef ASH_NET_SECURE_H
#define ASH_NET_SECURE_H

#include "netcode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_secure ash_secure;

typedef struct ash_secure_listen_desc {
    ash_transport inner; /* It must have `widen`. */
    const uint8_t *key;  /* ASH_KEY_SIZE bytes, shared with the backend. Copied. */
    uint64_t protocol_id;
    ash_address address;  /* The public one, from ash_udp_address_read, which a token must name. */
    uint32_t max_clients; /* 0 means 256, which is also the most. */

    /* Optional. Gives Unix seconds, in place of the system's clock. */
    uint64_t (*clock)(void *user);

    /* Optional. Called for each request that is refused, so as often as anyone likes. The cause is
     * a constant: one of ash_request_read's, "no_token", "other_server", "already_connected",
     * "reused" or "full". */
    void (*on_refusal)(void *user, const char *cause);
    void *user;

    const ash_cipher *cipher; /* NULL means Ashlar's own. */
    ash_allocator allocator;
} ash_secure_listen_desc;

/* For a server. Returns NULL on failure. */
ash_secure *ash_secure_listen(const ash_secure_listen_desc *desc, ash_error *err);

/* For a server that learns its public address late. Those who are connected stay. */
void ash_secure_set_address(ash_secure *secure, const ash_address *address);

typedef struct ash_secure_dial_desc {
    /* It must have `widen`. To try each of a token's servers, a UDP socket needs `roams`. */
    ash_transport inner;
    const void *token; /* Copied. */
    size_t token_size;

    const ash_address *server; /* Optional. An address of `inner`, in place of the token's. */
    const ash_cipher *cipher;
    ash_allocator allocator;
} ash_secure_dial_desc;

/* For a client, whose ash_client_desc.server is then of no account. After a silence it presents its
 * token again, while that lasts. Returns NULL on failure, as for a malformed token. */
ash_secure *ash_secure_dial(const ash_secure_dial_desc *desc, ash_error *err);

/* Returns why a client has given up, or else ASH_OK. A server gives no reason for refusing a token,
 * so that shows as a time-out. */
const ash_error *ash_secure_trouble(const ash_secure *secure);

/* Good for as long as `secure`. */
ash_transport ash_secure_transport(ash_secure *secure);

/* Says goodbye, and wipes the keys. Call it after destroying the server or client, and before
 * `inner`. Accepts NULL. */
void ash_secure_destroy(ash_secure *secure);

#ifdef __cplusplus
}
#endif

#endif

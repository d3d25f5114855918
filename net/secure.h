/* secure.h: a transport that admits only the holders of connect tokens, and encrypts all traffic.
 * It speaks netcode 1.02 over another transport, underneath an ordinary server or client.
 *
 *     ash_secure *secure = ash_secure_listen(&(ash_secure_listen_desc){
 *         .inner = ash_udp_transport(udp), .key = key, .address = ash_udp_address(udp)}, &err);
 *     server_desc.transport = ash_secure_transport(secure);
 *
 *     ash_secure *secure = ash_secure_dial(&(ash_secure_dial_desc){
 *         .inner = ash_udp_transport(udp), .token = bytes, .token_size = size}, &err);
 *     client_desc.transport = ash_secure_transport(secure);
 *
 * The server finds each client's id in ash_member.identity. netcode.h issues the tokens.
 */
#ifndef ASH_NET_SECURE_H
#define ASH_NET_SECURE_H

#include "netcode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_secure ash_secure;

typedef struct ash_secure_listen_desc {
    ash_transport inner;  /* Required. It must have `widen`, as Ashlar's own transports do. */
    const uint8_t *key;   /* Required. The ASH_KEY_SIZE bytes that the backend has too. Copied. */
    uint64_t protocol_id; /* A token must have the same. */
    ash_address address;  /* Required. The public UDP address, which a token must name. */
    uint32_t max_clients; /* 0 means 256, which is also the limit. */

    /* Optional. Returns Unix seconds, in place of the system's clock. */
    uint64_t (*clock)(void *user);

    /* Optional. Called for each refused request. Anyone can cause that at any rate, so do not log
     * every call. The cause is one of the constants "no_token", "malformed", "other_protocol",
     * "expired", "bad_token", "other_server", "already_connected", "reused" and "full". */
    void (*on_refusal)(void *user, const char *cause);
    void *user;

    const ash_cipher *cipher; /* Not copied. NULL means Ashlar's own. */
    ash_allocator allocator;
} ash_secure_listen_desc;

/* Creates the server's end, with all the memory that it will need. Returns NULL on failure, which
 * includes a key that is all zero. */
ash_secure *ash_secure_listen(const ash_secure_listen_desc *desc, ash_error *err);

/* Changes the address that tokens must name, for a server that learns its public address after it
 * has started. Connected clients stay. On a client's end it does nothing. */
void ash_secure_set_address(ash_secure *secure, const ash_address *address);

typedef struct ash_secure_dial_desc {
    /* Required, with `widen`. To try each of a token's servers, a UDP socket needs `roams`. */
    ash_transport inner;
    const void *token; /* Required. Copied. */
    size_t token_size;

    const ash_address *server; /* Optional. An address on `inner` to use instead of the token's. */
    const ash_cipher *cipher;  /* Not copied. NULL means Ashlar's own. */
    ash_allocator allocator;
} ash_secure_dial_desc;

/* Creates a client's end, or returns NULL on failure, as for a malformed token. The token says
 * where the server is, so ash_client_desc.server is ignored. After a silence, the transport
 * presents the token again if it has not expired. When it gives up, ash_client_poll fails with the
 * reason. A server does not answer a token that it refuses, so that looks like a time-out. */
ash_secure *ash_secure_dial(const ash_secure_dial_desc *desc, ash_error *err);

/* Returns the transport for the server or the client. It is valid until `secure` is destroyed. */
ash_transport ash_secure_transport(ash_secure *secure);

/* Disconnects, wipes the keys and frees the transport. Call it after destroying the server or
 * client, and before destroying `inner`. Accepts NULL. */
void ash_secure_destroy(ash_secure *secure);

#ifdef __cplusplus
}
#endif

#endif

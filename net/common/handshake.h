/* handshake.h: the challenge and response by which a client proves its address and the password,
 * and the session keys that both ends derive from them. */
#ifndef ASH_NET_COMMON_HANDSHAKE_H
#define ASH_NET_COMMON_HANDSHAKE_H

#include "ecs/support.h"
#include "net/common/siphash.h"
#include "net/transport.h"

enum { ASH__WIRE_VERSION = 3, ASH__MAC_SIZE = 8, ASH__SPENT_COOKIES = 512 };

#define ASH__MILLISECOND UINT64_C(1000000)
#define ASH__SECOND UINT64_C(1000000000)

/* The first byte of a datagram. */
typedef enum ash__packet_kind {
    ASH__REQUEST = 1,
    ASH__CHALLENGE = 2,
    ASH__RESPONSE = 3,
    ASH__REFUSAL = 4,
    ASH__DATA = 5
} ash__packet_kind;

typedef enum ash__refusal {
    ASH__NOT_REFUSED = 0,
    ASH__OTHER_VERSION = 1,
    ASH__WRONG_PASSWORD = 2,
    ASH__FULL = 3,
    ASH__MATCH_OVER = 4,
    ASH__SEAT_GONE = 5,
    ASH__TOO_OFTEN = 6,
    ASH__HOST_FULL = 7
} ash__refusal;

/* One key for each direction, so that a packet cannot be reflected back to its sender. */
typedef struct ash__session_keys {
    ash__key sending;
    ash__key receiving;
} ash__session_keys;

/* Which seat a client asks for. */
typedef struct ash__claim {
    ash__key secret;
    bool insists; /* It would rather be refused than be a new player. */
} ash__claim;

/* Compares in constant time. */
static inline bool ash__keys_match(const ash__key *first, const ash__key *second) {
    return ((first->words[0] ^ second->words[0]) | (first->words[1] ^ second->words[1])) == 0;
}

/* The caller has made sure that the datagram has room. */
static inline void ash__append(ash_datagram *datagram, const void *data, size_t size) {
    memcpy(datagram->data + datagram->size, data, size);
    datagram->size += size;
}

/* Appends the low `size` bytes of the value. */
static inline void ash__append_number(ash_datagram *datagram, uint64_t value, size_t size) {
    ash__append(datagram, &value, size);
}

/* ---- The server's side, which keeps no state for an unverified address ---- */

typedef struct ash__acceptor {
    ash__key secret;
    ash__key password;

    /* Each cookie opens one connection. Otherwise a recorded session could be replayed. */
    struct ash__spent_cookie {
        ash__key cookie;
        uint64_t issued_ns;
    } spent[ASH__SPENT_COOKIES];
    uint64_t spent_count;
    uint64_t forgotten_before_ns; /* Older cookies may have left `spent`, so they are refused. */
} ash__acceptor;

typedef enum ash__verdict { ASH__IGNORE, ASH__REPLY, ASH__ADMIT } ash__verdict;

ash_status ash__acceptor_init(ash__acceptor *acceptor, const ash_transport *transport,
                              const char *password, ash_error *err);

/* Asked once a client has proved its address. ASH__TOO_OFTEN comes before the check of its
 * password, and any other refusal after. */
typedef struct ash__doorman {
    ash__refusal (*judge)(void *user, const ash__claim *claim);
    void *user;
} ash__doorman;

/* Handles a request or a response, and fills `reply` or `keys`. */
ash__verdict ash__acceptor_receive(ash__acceptor *acceptor, uint64_t now_ns,
                                   const ash_datagram *datagram, ash__doorman doorman,
                                   ash_datagram *reply, ash__session_keys *keys);

/* ---- The client's side ---- */

typedef struct ash__connector {
    ash__key nonce;
    ash__key password;
    bool challenged;
    uint64_t issued_ns;
    ash__key cookie;
    ash__claim claim;
} ash__connector;

ash_status ash__connector_init(ash__connector *connector, const ash_transport *transport,
                               const char *password, ash_error *err);

/* Starts again with a new nonce, and the same password and claim. */
ash_status ash__connector_renew(ash__connector *connector, const ash_transport *transport,
                                ash_error *err);

/* Writes the request or, once challenged, the response. It leaves the address alone. */
void ash__connector_write(const ash__connector *connector, ash_datagram *datagram);

/* Takes the first challenge, and ignores what is not from the server. A refusal is ASH_IO. */
ash_status ash__connector_receive(ash__connector *connector, const ash_datagram *datagram,
                                  ash_error *err);

/* Valid once challenged. */
ash__session_keys ash__connector_keys(const ash__connector *connector);

#endif

/* handshake_private.h: proving an address and a password, and the keys that come of it. */
#ifndef ASH_NET_HANDSHAKE_PRIVATE_H
#define ASH_NET_HANDSHAKE_PRIVATE_H

#include "ecs/support.h"
#include "net/transport.h"

enum { ASH__WIRE_VERSION = 2, ASH__MAC_SIZE = 8, ASH__SPENT_COOKIES = 512 };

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
    ASH__MATCH_OVER = 4
} ash__refusal;

typedef struct ash__key {
    uint64_t words[2];
} ash__key;

/* SipHash-2-4. */
uint64_t ash__siphash(const ash__key *key, const void *data, size_t size);

/* A key each way, so that a packet cannot be turned back on its sender. */
typedef struct ash__session {
    ash__key sending;
    ash__key receiving;
} ash__session;

/* ---- The server's side, which keeps nothing for a stranger ---- */

typedef struct ash__gate {
    ash__key secret;
    ash__key password;

    /* A cookie opens one connection, or a recording of a session could be played again. */
    struct ash__spent_cookie {
        ash__key cookie;
        uint64_t issued_ns;
    } spent[ASH__SPENT_COOKIES];
    uint64_t spent_count;
    uint64_t forgotten_before_ns; /* Older cookies may have left `spent`, so none is taken. */
} ash__gate;

typedef enum ash__verdict { ASH__IGNORE, ASH__REPLY, ASH__ADMIT } ash__verdict;

ash_status ash__gate_init(ash__gate *gate, const ash_transport *transport, const char *password,
                          ash_error *err);

/* Judges a stranger's datagram, and fills `reply` or `session`. `no_room` is what to tell one who
 * would otherwise be admitted. */
ash__verdict ash__gate_judge(ash__gate *gate, uint64_t now_ns, const ash_datagram *datagram,
                             ash__refusal no_room, ash_datagram *reply, ash__session *session);

/* ---- The client's side ---- */

typedef struct ash__caller {
    ash__key nonce;
    ash__key password;
    bool challenged;
    uint64_t issued_ns;
    ash__key cookie;
} ash__caller;

ash_status ash__caller_init(ash__caller *caller, const ash_transport *transport,
                            const char *password, ash_error *err);

/* Writes the request or, once challenged, the response. Leaves the address alone. */
void ash__caller_write(const ash__caller *caller, ash_datagram *datagram);

/* Takes the first challenge, and ignores what is not the server's. A refusal is ASH_IO. */
ash_status ash__caller_hear(ash__caller *caller, const ash_datagram *datagram, ash_error *err);

/* Once challenged. */
ash__session ash__caller_session(const ash__caller *caller);

#endif

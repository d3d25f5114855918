/* session.h: what the two ends of a secure transport share. */
#ifndef ASH_NET_SESSION_H
#define ASH_NET_SESSION_H

#include "ecs/support.h"
#include "net/secure.h"
#include "net/secure/codec.h"

#define ASH__RESEND_NS UINT64_C(100000000)

enum { ASH__REPLAY_WINDOW = 256, ASH__GOODBYES = 10, ASH__MOST_READ = 4096 };

/* The keys and sequences between this end and one other. */
typedef struct ash__session {
    ash_address address;
    uint8_t send_key[ASH_KEY_SIZE];
    uint8_t receive_key[ASH_KEY_SIZE];
    int32_t timeout;

    uint64_t sequence; /* The next to send. */
    uint64_t newest;   /* That has come. */
    uint64_t seen[ASH__REPLAY_WINDOW / 64];
    uint64_t heard_ns;
    uint64_t sent_ns;
} ash__session;

/* The start of a listener and of a dialler. */
struct ash_secure {
    ash_transport outer;
    ash_transport inner;
    const ash_cipher *cipher;
    uint64_t protocol_id;
    uint64_t now_ns;

    void (*say_goodbye)(ash_secure *self);
    ash_allocator allocator;
    size_t size;
};

/* Returns `base.size` bytes that start with `base`, or NULL. */
ash_secure *ash__secure_create(ash_secure base, ash_error *err);

/* A token can be used again after a restart, with the same keys. So a sequence starts at a random
 * point, far below where it could wrap. False with no entropy. */
bool ash__draw_sequence(const ash_secure *self, uint64_t *sequence);

void ash__session_send(const ash_secure *self, ash__session *session, ash__packet packet);
void ash__session_say_goodbye(const ash_secure *self, ash__session *session);

/* Opens a packet in place, unless it is forged or a replay. */
bool ash__session_open(const ash_secure *self, ash__session *session, ash_datagram *datagram,
                       ash__packet *packet);

/* Leaves a payload as all that the datagram holds. */
void ash__unwrap(ash_datagram *datagram, const ash__packet *payload);

bool ash__session_has_lapsed(const ash_secure *self, const ash__session *session);

static inline bool ash__same_address(const ash_address *first, const ash_address *second) {
    return memcmp(first, second, sizeof *first) == 0;
}

#endif

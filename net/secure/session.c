/* session.c: sealed packets between two ends, each taken at most once. */
#include "net/secure/session.h"

static bool pass_entropy(void *user, void *data, size_t size) {
    const ash_secure *self = user;
    return self->inner.entropy(self->inner.user, data, size);
}

static uint64_t pass_host(void *user, const ash_address *address) {
    const ash_secure *self = user;
    return self->inner.host ? self->inner.host(self->inner.user, address) : 0;
}

ash_secure *ash__secure_create(ash_secure base, ash_error *err) {
    const ash_transport *inner = &base.inner;
    if (!inner->send || !inner->receive || !inner->entropy || !inner->widen) {
        ash_error_set(err, ASH_INVALID, "`inner` needs send, receive, entropy and widen");
        return NULL;
    }

    ash_secure *self = ash_obtain(&base.allocator, 1, base.size);
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }

    inner->widen(inner->user);
    *self = base;
    self->outer.user = self;
    self->outer.entropy = pass_entropy;
    self->outer.host = pass_host;
    return self;
}

ash_transport ash_secure_transport(ash_secure *secure) {
    return secure->outer;
}

void ash_secure_destroy(ash_secure *secure) {
    if (secure) {
        const ash_allocator allocator = secure->allocator;
        const size_t size = secure->size;

        secure->say_goodbye(secure);
        ash_wipe(secure, size);
        ash_release(&allocator, secure, 1, size);
    }
}

bool ash__draw_sequence(const ash_secure *self, uint64_t *sequence) {
    const bool is_drawn = self->inner.entropy(self->inner.user, sequence, sizeof *sequence);
    *sequence >>= 2;
    return is_drawn;
}

/* ---- Sessions ---- */

/* A packet with a sequence of its own is one of the server's answers to a request. */
void ash__session_send(const ash_secure *self, ash__session *session, ash__packet packet) {
    ash_datagram datagram;
    datagram.address = session->address;
    packet.sequence = packet.sequence ? packet.sequence : session->sequence++;
    session->sent_ns = self->now_ns;

    ash__packet_write(self->cipher, session->send_key, self->protocol_id, &packet, &datagram);
    self->inner.send(self->inner.user, self->now_ns, &datagram);
}

void ash__session_say_goodbye(const ash_secure *self, ash__session *session) {
    for (int i = 0; i < ASH__GOODBYES; i++) {
        ash__session_send(self, session, (ash__packet){.type = ASH__PACKET_DISCONNECT});
    }
}

static bool is_replay(const ash__session *session, uint64_t sequence) {
    return sequence <= session->newest &&
           (session->newest - sequence >= ASH__REPLAY_WINDOW ||
            session->seen[sequence % ASH__REPLAY_WINDOW / 64] >> sequence % 64 & 1);
}

static void remember(ash__session *session, uint64_t sequence) {
    const uint64_t passed = sequence - ASH_MIN(sequence, session->newest);

    for (uint64_t i = 0; i < ASH_MIN(passed, ASH__REPLAY_WINDOW); i++) {
        const uint64_t unseen = sequence - i;
        session->seen[unseen % ASH__REPLAY_WINDOW / 64] &= ~(UINT64_C(1) << unseen % 64);
    }
    session->seen[sequence % ASH__REPLAY_WINDOW / 64] |= UINT64_C(1) << sequence % 64;
    session->newest += passed;
}

/* The packets of the handshake are outside the window. */
bool ash__session_open(const ash_secure *self, ash__session *session, ash_datagram *datagram,
                       ash__packet *packet) {
    if (!ash__packet_peek(datagram, packet)) {
        return false;
    }

    const bool is_counted = packet->type >= ASH__PACKET_KEEP_ALIVE;
    if ((is_counted && is_replay(session, packet->sequence)) ||
        !ash__packet_read(self->cipher, session->receive_key, self->protocol_id, datagram,
                          packet)) {
        return false;
    }

    if (is_counted) {
        remember(session, packet->sequence);
    }
    return true;
}

void ash__unwrap(ash_datagram *datagram, const ash__packet *payload) {
    memmove(datagram->data, payload->body, payload->size);
    datagram->size = payload->size;
}

bool ash__session_has_lapsed(const ash_secure *self, const ash__session *session) {
    return session->timeout > 0 &&
           self->now_ns - session->heard_ns > (uint64_t)session->timeout * 1000000000;
}

/* listener.c: the server's end. Nothing is kept for an address until it has shown a good token. */
#include "net/secure/session.h"

#include <time.h>

enum { MOST_CLIENTS = 256, CALLERS = 2 * MOST_CLIENTS, KEPT_TOKENS = 4096 };

#define UPKEEP_NS (ASH__RESEND_NS / 10)
#define DESERTED_NS (10 * ASH__RESEND_NS)
#define ANSWERS_BIT (UINT64_C(1) << 63)

typedef struct peer {
    ash__session session;
    ash_identity identity;    /* Unproven in a place that is free. */
    uint64_t first_challenge; /* A response to an earlier one is a replay. */
    uint64_t expires;
    bool is_confirmed; /* It has shown that it knows that it is connected. */
} peer;

typedef struct used_token {
    uint8_t tag[ASH_TAG_SIZE];
    ash_address source;
    uint64_t expires;
} used_token;

typedef struct listener {
    ash_secure base;
    ash_secure_listen_desc desc;
    uint8_t key[ASH_KEY_SIZE];
    uint8_t challenge_key[ASH_KEY_SIZE];
    uint64_t challenges;
    uint64_t answers; /* Its top bit keeps these sequences from those of a connection. */
    uint64_t upkept_ns;

    uint64_t hashes[MOST_CLIENTS]; /* Of each client's address, or 0, to search in little memory. */
    peer clients[MOST_CLIENTS];
    peer callers[CALLERS]; /* Those who have been challenged. */
    used_token used[KEPT_TOKENS];
} listener;

static uint64_t unix_time(const listener *self) {
    return self->desc.clock ? self->desc.clock(self->desc.user) : (uint64_t)time(NULL);
}

/* ---- Clients ---- */

static uint64_t hash_of(const ash_address *address) {
    return ash__hash_bytes(0, address, sizeof *address) | 1;
}

static peer *client_at(listener *self, const ash_address *address) {
    const uint64_t hash = hash_of(address);

    for (uint32_t i = 0; i < self->desc.max_clients; i++) {
        if (self->hashes[i] == hash &&
            ash__same_address(&self->clients[i].session.address, address)) {
            return &self->clients[i];
        }
    }
    return NULL;
}

static peer *client_with(listener *self, uint64_t client_id) {
    for (uint32_t i = 0; i < self->desc.max_clients; i++) {
        if (self->hashes[i] && self->clients[i].identity.client_id == client_id) {
            return &self->clients[i];
        }
    }
    return NULL;
}

/* A player whose game has crashed need not wait for a time-out, which a token may not even have. */
static bool is_connected(listener *self, const ash_address *address, uint64_t client_id) {
    const peer *same = client_with(self, client_id);
    return client_at(self, address) ||
           (same && self->base.now_ns - same->session.heard_ns < DESERTED_NS);
}

static peer *slot_for(listener *self, uint64_t client_id) {
    peer *slot = client_with(self, client_id);

    for (uint32_t i = 0; i < self->desc.max_clients && !slot; i++) {
        slot = self->hashes[i] ? NULL : &self->clients[i];
    }
    return slot;
}

static void disconnect(listener *self, peer *client) {
    self->hashes[client - self->clients] = 0;
    ash_wipe(client, sizeof *client);
}

static void keep_alive(listener *self, peer *client) {
    const uint32_t body[] = {(uint32_t)(client - self->clients), self->desc.max_clients};
    ash__session_send(&self->base, &client->session,
                      (ash__packet){ASH__PACKET_KEEP_ALIVE, 0, (const uint8_t *)body, sizeof body});
}

/* ---- The handshake ---- */

static bool has_lapsed(const listener *self, const peer *caller, uint64_t now) {
    return caller->expires <= now || ash__session_has_lapsed(&self->base, &caller->session);
}

static peer *caller_at(listener *self, const ash_address *address) {
    for (uint32_t i = 0; i < CALLERS; i++) {
        if (self->callers[i].identity.is_proven &&
            ash__same_address(&self->callers[i].session.address, address)) {
            return &self->callers[i];
        }
    }
    return NULL;
}

static peer *place_for_caller(listener *self, const ash_address *address) {
    peer *place = caller_at(self, address);

    for (uint32_t i = 0; i < CALLERS && !place; i++) {
        place = self->callers[i].identity.is_proven ? NULL : &self->callers[i];
    }
    return place;
}

static bool names_us(const listener *self, const ash_token *token) {
    bool found = false;
    for (uint32_t i = 0; i < token->admitting.count; i++) {
        found |= ash__same_address(&token->admitting.addresses[i], &self->desc.address);
    }
    return found;
}

/* Ties the token to its first source. When the table is full, the soonest to expire makes way. */
static bool is_first_use(listener *self, const ash_datagram *request, uint64_t expires) {
    const uint8_t *tag = request->data + ASH__REQUEST_SIZE - ASH_TAG_SIZE;
    used_token *soonest = self->used;

    for (used_token *used = self->used; used < self->used + KEPT_TOKENS; used++) {
        if (used->expires && memcmp(used->tag, tag, ASH_TAG_SIZE) == 0) {
            return ash__same_address(&used->source, &request->address);
        }
        soonest = used->expires < soonest->expires ? used : soonest;
    }

    *soonest = (used_token){.source = request->address, .expires = expires};
    memcpy(soonest->tag, tag, ASH_TAG_SIZE);
    return true;
}

static void answer(listener *self, peer *caller, ash__packet packet) {
    packet.sequence = self->answers++;
    ash__session_send(&self->base, &caller->session, packet);
}

/* Returns the cause of a refusal, or NULL. */
static const char *challenge(listener *self, const ash_datagram *request, const ash_token *token,
                             peer *caller) {
    if (!names_us(self, token)) {
        return "other_server";
    }
    if (is_connected(self, &request->address, token->identity.client_id)) {
        return client_at(self, &request->address) ? NULL : "already_connected";
    }
    if (!is_first_use(self, request, token->expires)) {
        return "reused";
    }

    *caller = (peer){{request->address, .timeout = token->timeout, .heard_ns = self->base.now_ns},
                     token->identity,
                     self->challenges,
                     token->expires,
                     false};
    memcpy(caller->session.send_key, token->server_key, ASH_KEY_SIZE);
    memcpy(caller->session.receive_key, token->client_key, ASH_KEY_SIZE);

    peer *place = slot_for(self, token->identity.client_id)
                      ? place_for_caller(self, &request->address)
                      : NULL;
    if (!place) {
        answer(self, caller, (ash__packet){.type = ASH__PACKET_DENIED});
        return "full";
    }

    /* A client asks again while the first challenge is on its way, and may answer either. */
    caller->first_challenge =
        place->identity.is_proven ? place->first_challenge : caller->first_challenge;
    *place = *caller;

    uint8_t body[ASH__CHALLENGE_SIZE];
    ash__challenge_write(self->base.cipher, self->challenge_key, self->challenges++,
                         &token->identity, body);
    answer(self, place, (ash__packet){ASH__PACKET_CHALLENGE, 0, body, sizeof body});
    return NULL;
}

static const char *receive_request(listener *self, const ash_datagram *request) {
    ash_token token;
    peer caller;
    const char *cause = ash__request_read(self->base.cipher, self->key, self->base.protocol_id,
                                          unix_time(self), request, &token);

    cause = cause ? cause : challenge(self, request, &token, &caller);
    ash_wipe(&token, sizeof token);
    ash_wipe(&caller, sizeof caller);
    return cause;
}

static const char *receive_response(listener *self, ash_datagram *datagram) {
    peer *caller = caller_at(self, &datagram->address);
    ash__packet packet;
    ash_identity identity;
    uint64_t number;

    if (!caller || !ash__session_open(&self->base, &caller->session, datagram, &packet) ||
        !ash__challenge_read(self->base.cipher, self->challenge_key, packet.body, &number,
                             &identity) ||
        number < caller->first_challenge || identity.client_id != caller->identity.client_id ||
        is_connected(self, &datagram->address, identity.client_id)) {
        return NULL;
    }

    peer *client = slot_for(self, identity.client_id);
    if (!client || !ash__draw_sequence(&self->base, &caller->session.sequence)) {
        answer(self, caller, (ash__packet){.type = ASH__PACKET_DENIED});
        return "full";
    }

    *client = *caller;
    client->session.heard_ns = self->base.now_ns;
    self->hashes[client - self->clients] = hash_of(&datagram->address);
    ash_wipe(caller, sizeof *caller);
    keep_alive(self, client);
    return NULL;
}

/* ---- The transport ---- */

static bool receive_sealed(listener *self, peer *client, ash_datagram *datagram) {
    ash__packet packet;
    if (!ash__session_open(&self->base, &client->session, datagram, &packet)) {
        return false;
    }

    client->session.heard_ns = self->base.now_ns;
    client->is_confirmed = true;
    if (packet.type == ASH__PACKET_DISCONNECT) {
        disconnect(self, client);
    } else if (packet.type == ASH__PACKET_PAYLOAD) {
        ash__unwrap(datagram, &packet);
    }
    return packet.type == ASH__PACKET_PAYLOAD;
}

/* Returns whether it has left a payload in the datagram. */
static bool handle(listener *self, ash_datagram *datagram) {
    const char *cause = NULL;
    ash__packet packet;

    if (datagram->size > 0 && datagram->data[0] == ASH__PACKET_REQUEST) {
        cause = receive_request(self, datagram);
    } else if (!ash__packet_peek(datagram, &packet)) {
        cause = "no_token";
    } else if (packet.type == ASH__PACKET_RESPONSE) {
        cause = receive_response(self, datagram);
    } else if (packet.type >= ASH__PACKET_KEEP_ALIVE) {
        peer *client = client_at(self, &datagram->address);
        return client && receive_sealed(self, client, datagram);
    }

    if (cause && self->desc.on_refusal) {
        self->desc.on_refusal(self->desc.user, cause);
    }
    return false;
}

static void keep_up(listener *self) {
    const uint64_t now_ns = self->base.now_ns;

    for (uint32_t i = 0; i < self->desc.max_clients; i++) {
        peer *client = &self->clients[i];
        if (self->hashes[i] && ash__session_has_lapsed(&self->base, &client->session)) {
            disconnect(self, client);
        } else if (self->hashes[i] && now_ns - client->session.sent_ns >= ASH__RESEND_NS) {
            keep_alive(self, client);
        }
    }

    /* The callers are many and seldom there, so they are looked at once a second. */
    if (now_ns / 1000000000 != self->upkept_ns / 1000000000) {
        const uint64_t now = unix_time(self);
        for (peer *caller = self->callers; caller < self->callers + CALLERS; caller++) {
            if (caller->identity.is_proven && has_lapsed(self, caller, now)) {
                ash_wipe(caller, sizeof *caller);
            }
        }
    }
    self->upkept_ns = now_ns;
}

/* Time-outs are judged once all that has come is read, so that a stall here drops nobody. */
static bool listener_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    listener *self = user;
    const ash_transport *inner = &self->base.inner;
    self->base.now_ns = ASH_MAX(now_ns, self->base.now_ns);

    for (uint32_t read = 0; read < ASH__MOST_READ && inner->receive(inner->user, now_ns, datagram);
         read++) {
        if (handle(self, datagram)) {
            return true;
        }
    }

    if (self->base.now_ns - self->upkept_ns >= UPKEEP_NS) {
        keep_up(self);
    }
    return false;
}

static void listener_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    listener *self = user;
    peer *client = client_at(self, &datagram->address);
    self->base.now_ns = ASH_MAX(now_ns, self->base.now_ns);
    if (!client || datagram->size == 0 || datagram->size > ASH_MAX_DATAGRAM) {
        return;
    }

    if (!client->is_confirmed) {
        keep_alive(self, client);
    }
    ash__session_send(&self->base, &client->session,
                      (ash__packet){ASH__PACKET_PAYLOAD, 0, datagram->data, datagram->size});
}

static ash_identity identify(void *user, const ash_address *address) {
    const peer *client = client_at(user, address);
    return client ? client->identity : (ash_identity){0};
}

static void say_goodbye(ash_secure *secure) {
    listener *self = (listener *)secure;

    for (uint32_t i = 0; i < self->desc.max_clients; i++) {
        if (self->hashes[i]) {
            ash__session_say_goodbye(secure, &self->clients[i].session);
        }
    }
}

ash_secure *ash_secure_listen(const ash_secure_listen_desc *desc, ash_error *err) {
    static const uint8_t zeroes[ASH_KEY_SIZE] = {0};
    if (!desc->key || memcmp(desc->key, zeroes, sizeof zeroes) == 0 ||
        memcmp(&desc->address, zeroes, sizeof zeroes) == 0 || desc->max_clients > MOST_CLIENTS) {
        ash_error_set(err, ASH_INVALID,
                      "a secure server needs a key that is not all zero, an address, and at most "
                      "%d clients",
                      MOST_CLIENTS);
        return NULL;
    }

    listener *self = (listener *)ash__secure_create(
        (ash_secure){.outer = {listener_send, listener_receive, .identify = identify},
                     .inner = desc->inner,
                     .cipher = desc->cipher,
                     .protocol_id = desc->protocol_id,
                     .say_goodbye = say_goodbye,
                     .allocator = desc->allocator,
                     .size = sizeof(listener)},
        err);
    if (!self) {
        return NULL;
    }

    self->desc = *desc;
    self->desc.max_clients = desc->max_clients ? desc->max_clients : MOST_CLIENTS;
    memcpy(self->key, desc->key, ASH_KEY_SIZE);

    if (!desc->inner.entropy(desc->inner.user, self->challenge_key, ASH_KEY_SIZE) ||
        !ash__draw_sequence(&self->base, &self->answers)) {
        ash_secure_destroy(&self->base);
        ash_error_set(err, ASH_IO, "there are no random bytes for the server's keys");
        return NULL;
    }
    self->answers |= ANSWERS_BIT;
    return &self->base;
}

void ash_secure_set_address(ash_secure *secure, const ash_address *address) {
    if (secure->say_goodbye == say_goodbye) {
        ((listener *)secure)->desc.address = *address;
    }
}

/* dialler.c: the client's end. It tries each of its token's servers in turn. */
#include "net/secure/session.h"

typedef enum stage { REQUESTING, RESPONDING, CONNECTED, OVER } stage;

typedef struct dialler {
    ash_secure base;
    uint8_t token[ASH_TOKEN_SIZE];
    ash_token_servers servers;
    uint64_t lifetime; /* In seconds. The client's own clock may be wrong, so it counts them. */

    stage stage;
    const char *reason; /* Why it is OVER. */
    uint32_t server;
    bool has_begun;
    uint64_t began_ns;
    ash__session session;
    uint8_t challenge[ASH__CHALLENGE_SIZE];
    ash_address alias; /* What the client above calls its server. */
} dialler;

static void enter(dialler *self, stage next) {
    self->stage = next;
    self->session.heard_ns = self->base.now_ns;
    self->session.sent_ns = self->base.now_ns - ASH__RESEND_NS;
}

static void give_up(dialler *self, const char *reason) {
    self->stage = OVER;
    self->reason = reason;
}

/* The keys stay the same, so its own sequence goes on. */
static void call(dialler *self, uint32_t server) {
    self->server = server;
    self->session.address = self->servers.addresses[server];
    self->session.newest = 0;
    memset(self->session.seen, 0, sizeof self->session.seen);
    enter(self, REQUESTING);
}

static void try_next(dialler *self, const char *reason) {
    if (self->server + 1 < self->servers.count) {
        call(self, self->server + 1);
    } else {
        give_up(self, reason);
    }
}

static void resend(dialler *self) {
    static const uint8_t zeroes[8] = {0};
    ash_datagram request = {.address = self->session.address};

    if (self->stage == REQUESTING) {
        ash__request_write(self->token, &request);
        self->base.inner.send(self->base.inner.user, self->base.now_ns, &request);
        self->session.sent_ns = self->base.now_ns;
    } else if (self->stage == RESPONDING) {
        ash__session_send(
            &self->base, &self->session,
            (ash__packet){ASH__PACKET_RESPONSE, 0, self->challenge, ASH__CHALLENGE_SIZE});
    } else if (self->stage == CONNECTED) {
        ash__session_send(&self->base, &self->session,
                          (ash__packet){ASH__PACKET_KEEP_ALIVE, 0, zeroes, sizeof zeroes});
    }
}

static void keep_up(dialler *self) {
    const uint64_t now_ns = self->base.now_ns;
    const bool has_lapsed = ash__session_has_lapsed(&self->base, &self->session);

    if (self->stage == CONNECTED && has_lapsed) {
        call(self, self->server);
    } else if (self->stage < CONNECTED &&
               (now_ns - self->began_ns) / 1000000000 >= self->lifetime) {
        give_up(self, "there is no connection, and the token has expired: get a new one");
    } else if (self->stage < CONNECTED && has_lapsed) {
        try_next(self,
                 "the server did not answer. It ignores a token that has expired or been used, "
                 "whose player is connected, or that is for another server, key or protocol");
    }

    if (now_ns - self->session.sent_ns >= ASH__RESEND_NS) {
        resend(self);
    }
}

/* Returns whether it has left a payload in the datagram. */
static bool handle(dialler *self, ash_datagram *datagram) {
    ash__packet packet;
    if (self->stage == OVER || !ash__same_address(&datagram->address, &self->session.address) ||
        !ash__session_open(&self->base, &self->session, datagram, &packet)) {
        return false;
    }

    if (packet.type == ASH__PACKET_DENIED && self->stage < CONNECTED) {
        try_next(self, "refused: the server is full");
    } else if (packet.type == ASH__PACKET_CHALLENGE && self->stage == REQUESTING) {
        memcpy(self->challenge, packet.body, ASH__CHALLENGE_SIZE);
        enter(self, RESPONDING);
    } else if (packet.type == ASH__PACKET_KEEP_ALIVE && self->stage == RESPONDING) {
        enter(self, CONNECTED);
    } else if (packet.type == ASH__PACKET_DISCONNECT && self->stage == CONNECTED) {
        give_up(self, "the server has closed the connection");
    } else if (packet.type >= ASH__PACKET_KEEP_ALIVE && self->stage == CONNECTED) {
        self->session.heard_ns = self->base.now_ns;
    }

    if (packet.type != ASH__PACKET_PAYLOAD || self->stage != CONNECTED) {
        return false;
    }
    ash__unwrap(datagram, &packet);
    datagram->address = self->alias;
    return true;
}

static void set_time(dialler *self, uint64_t now_ns) {
    self->base.now_ns = ASH_MAX(now_ns, self->base.now_ns);
    if (!self->has_begun) {
        self->has_begun = true;
        self->began_ns = now_ns;
        call(self, 0);
    }
}

static bool dialler_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    dialler *self = user;
    const ash_transport *inner = &self->base.inner;
    set_time(self, now_ns);

    for (uint32_t read = 0; read < ASH__MOST_READ && inner->receive(inner->user, now_ns, datagram);
         read++) {
        if (handle(self, datagram)) {
            return true;
        }
    }
    keep_up(self);
    return false;
}

static void dialler_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    dialler *self = user;
    set_time(self, now_ns);
    self->alias = datagram->address;

    if (self->stage == CONNECTED && datagram->size > 0 && datagram->size <= ASH_MAX_DATAGRAM) {
        ash__session_send(&self->base, &self->session,
                          (ash__packet){ASH__PACKET_PAYLOAD, 0, datagram->data, datagram->size});
    }
}

static ash_status check(void *user, ash_error *err) {
    const dialler *self = user;
    return self->stage == OVER ? ash_fail(err, ASH_IO, "%s", self->reason) : ASH_OK;
}

static void say_goodbye(ash_secure *secure) {
    dialler *self = (dialler *)secure;
    if (self->stage == RESPONDING || self->stage == CONNECTED) {
        ash__session_say_goodbye(secure, &self->session);
    }
}

static dialler *create(const ash_secure_dial_desc *desc, const ash_token *token, ash_error *err) {
    dialler *self = (dialler *)ash__secure_create(
        (ash_secure){.outer = {.send = dialler_send, .receive = dialler_receive, .check = check},
                     .inner = desc->inner,
                     .cipher = desc->cipher,
                     .protocol_id = token->protocol_id,
                     .say_goodbye = say_goodbye,
                     .allocator = desc->allocator,
                     .size = sizeof(dialler)},
        err);
    if (!self) {
        return NULL;
    }

    memcpy(self->token, desc->token, ASH_TOKEN_SIZE);
    self->servers = desc->server ? (ash_token_servers){{*desc->server}, 1} : token->servers;
    self->lifetime = token->expires - token->created;
    self->session.timeout = token->timeout;
    memcpy(self->session.send_key, token->client_key, ASH_KEY_SIZE);
    memcpy(self->session.receive_key, token->server_key, ASH_KEY_SIZE);

    if (!ash__draw_sequence(&self->base, &self->session.sequence)) {
        ash_secure_destroy(&self->base);
        ash_error_set(err, ASH_IO, "there are no random bytes for the client's sequence");
        return NULL;
    }
    return self;
}

ash_secure *ash_secure_dial(const ash_secure_dial_desc *desc, ash_error *err) {
    ash_token token;
    const ash_status status =
        ash_token_read(NULL, NULL, desc->token, desc->token_size, &token, err);
    dialler *self = status == ASH_OK ? create(desc, &token, err) : NULL;

    ash_wipe(&token, sizeof token);
    return self ? &self->base : NULL;
}

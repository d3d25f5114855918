/* seats.c: the life of a seat. A player's number stays with their secret, whatever connections and
 * addresses come and go. */
#include "net/server/seats.h"

#define ATTEMPT_NS ASH__SECOND
enum { LEAST_ATTEMPTS = 8 };

/* A host's number above this is too far off for clients to reach, and would leave few after it. */
#define MAX_HOST_PLAYER (UINT32_MAX / 2)

void ash__traffic_add(ash_traffic *sum, const ash_traffic *more) {
    sum->bytes_sent += more->bytes_sent;
    sum->bytes_received += more->bytes_received;
    sum->payload_sent += more->payload_sent;
    sum->packets_rejected += more->packets_rejected;
}

/* Rosters are marked and not sent here, so that many changes between two polls cost one message. */
void ash__seats_changed(ash_server *server) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (server->peers[seat] && server->peers[seat]->seated) {
            server->peers[seat]->roster_due = true;
        }
    }
}

/* ---- Numbers ---- */

/* A number that an earlier server of this world may have used is not used again. */
void ash__seats_number(ash_server *server) {
    const uint32_t last_leaver = server->snapshot.last_leaver;

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const uint32_t player = server->desc.host_players + seat + 1;
        server->players[seat] = player > last_leaver ? player : 0;
    }
    server->last_player = ASH_MAX(server->desc.host_players + server->desc.seats, last_leaver);
}

/* A host may number its bots after the seats, so no client's number is taken from among theirs. */
void ash__seats_note_host_players(ash_server *server) {
    for (const ash_input *input = ash_next_input(server->world, NULL, NULL); input;
         input = ash_next_input(server->world, NULL, input)) {
        if (input->player <= MAX_HOST_PLAYER) {
            server->last_player = ASH_MAX(server->last_player, input->player);
        }
    }
}

/* The server knows its own leavers, but only the adapters know those in a loaded world. */
static bool is_number_free(const ash_server *server, uint32_t player) {
    const ash__schema *schema = &server->snapshot.schema;
    const bool may_resume = player <= server->desc.host_players + server->desc.seats;

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        const ash_player_status status =
            adapter->player_status ? adapter->player_status(adapter->user, server->world, player)
                                   : ASH_PLAYER_UNKNOWN;
        if (status == ASH_PLAYER_GONE || (status == ASH_PLAYER_PRESENT && !may_resume)) {
            return false;
        }
    }
    return true;
}

/* Returns whether a newcomer can have the seat. What a leaver had in the world stays under the
 * leaver's number, so the seat gets a number that nobody has had. */
static bool prepare_seat(ash_server *server, uint32_t seat) {
    if (ash__holder_of(server, seat)) {
        return false;
    }

    while (server->players[seat] == 0 || !is_number_free(server, server->players[seat])) {
        if (server->last_player == UINT32_MAX) {
            return false;
        }
        ash__seats_note_host_players(server);
        server->players[seat] = ++server->last_player;
    }
    return true;
}

/* ---- Leaving ---- */

static void close_connection(ash__peer *peer, const char *reason) {
    ash__connection *connection = &peer->endpoint.connection;
    const uint32_t seat = peer->seat.member.seat;
    if (peer->seat.held) {
        return;
    }

    ash__connection_close(connection, reason);
    peer->seat.traffic = connection->traffic;
    ash__traffic_add(&peer->server->past, &connection->traffic);

    /* A client that has received the end may close before its ack is sent. */
    peer->seat.finished |= peer->sent_end && connection->closed_by_peer;
    peer->server->addresses[seat] = 0;
}

static void release(ash__peer *peer) {
    ash_server *server = peer->server;

    ash__endpoint_release(&peer->endpoint);
    (peer->seat.held ? server->held : server->peers)[peer->seat.member.seat] = NULL;
    ash_release(ash_world_allocator(server->world), peer, 1, sizeof *peer);
}

/* One that has only failed to resume a seat was never anybody, so the hooks are not told. */
void ash__seats_drop(ash__peer *peer, const char *reason) {
    ash_server *server = peer->server;
    const uint32_t seat = peer->seat.member.seat;
    const ash_member member = peer->seat.member;
    const bool was_seated = peer->seated;

    if (peer->seat.held && server->peers[seat]) {
        close_connection(server->peers[seat], reason);
        release(server->peers[seat]);
    }

    close_connection(peer, reason);
    if (server->desc.on_leave && peer == ash__holder_of(server, seat)) {
        server->desc.on_leave(server->desc.user, &peer->seat, reason);
    }
    release(peer);

    if (member.playing) {
        server->players[seat] = 0;
        server->snapshot.last_leaver = ASH_MAX(server->snapshot.last_leaver, member.player);
    }
    if (was_seated) {
        ash__seats_changed(server);
    }
}

static void hold(ash__peer *peer, const char *reason) {
    ash_server *server = peer->server;

    close_connection(peer, reason);
    peer->seat.held = true;
    peer->held_until_ns = server->now_ns + server->desc.hold_ns;
    server->peers[peer->seat.member.seat] = NULL;
    server->held[peer->seat.member.seat] = peer;
}

void ash__seats_fail(ash__peer *peer, const char *reason) {
    const ash_server *server = peer->server;

    if (ash__is_playing(peer) && server->stage == ASH_SERVER_PLAYING && server->desc.hold_ns > 0 &&
        ash__connection_is_lost(&peer->endpoint.connection)) {
        hold(peer, reason);
    } else {
        ash__seats_drop(peer, reason);
    }
}

bool ash__seats_hand_over(ash__peer *peer) {
    ash__peer *old = peer->server->held[peer->seat.member.seat];
    if (!old) {
        return false;
    }

    old->seat.member.identity = peer->seat.member.identity;
    peer->seat.member = old->seat.member;
    peer->seat.resumes = old->seat.resumes + 1;
    old->endpoint.resuming = true;
    release(old);
    return true;
}

/* One that is being resumed waits for that to end, one way or the other. */
void ash__seats_expire(ash_server *server) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        ash__peer *peer = server->held[seat];

        if (peer && server->stage != ASH_SERVER_PLAYING) {
            ash__seats_drop(peer, "the match is over");
        } else if (peer && !server->peers[seat] && server->now_ns >= peer->held_until_ns) {
            ash__seats_drop(peer, "timed out: it did not come back for its seat");
        }
    }
}

/* ---- Arriving ---- */

static uint64_t hash_of(const ash_address *address) {
    return ash__hash_bytes(0, address, sizeof *address) | 1;
}

ash__peer *ash__seats_find(const ash_server *server, const ash_address *address) {
    const uint64_t hash = hash_of(address);

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (server->addresses[seat] == hash &&
            memcmp(&server->peers[seat]->endpoint.connection.desc.address, address,
                   sizeof *address) == 0) {
            return server->peers[seat];
        }
    }
    return NULL;
}

typedef struct applicant {
    ash_server *server;
    const ash_address *address;
    uint64_t host;
    ash__key secret;
    uint32_t seat;
    ash_identity identity;
} applicant;

/* A proven identity counts, and then a secret does not. */
static bool is_holder(const applicant *self, const ash__peer *holder) {
    const ash_identity *held = &holder->seat.member.identity;

    return held->is_proven || self->identity.is_proven
               ? held->is_proven == self->identity.is_proven &&
                     held->client_id == self->identity.client_id
               : ash__keys_match(&holder->secret, &self->secret);
}

/* Hosts that share a bucket share its attempts. The key keeps anyone from choosing whom with. */
static bool tries_too_often(const applicant *self) {
    ash_server *server = self->server;
    const uint64_t hash = ash__siphash(&server->acceptor.secret, &self->host, sizeof self->host);
    const uint64_t burst = ASH_MAX(2 * (uint64_t)server->desc.seats_a_host, LEAST_ATTEMPTS);
    ash__bucket *bucket = &server->attempts[hash % ASH__KNOWN_HOSTS];
    if (ash__bucket_is_empty(*bucket, server->now_ns, burst * ATTEMPT_NS)) {
        return true;
    }

    ash__bucket_take(bucket, server->now_ns, ATTEMPT_NS);
    return false;
}

static ash__refusal judge(void *user, const ash__claim *claim) {
    applicant *self = user;
    ash_server *server = self->server;
    const ash_transport *transport = &server->desc.transport;
    uint32_t hosts_seats = 0;

    self->secret = claim->secret;
    if (transport->identify) {
        self->identity = transport->identify(transport->user, self->address);
    }

    if (self->host != 0 && tries_too_often(self)) {
        return ASH__TOO_OFTEN;
    }
    if (server->stage >= ASH_SERVER_ENDING) {
        return ASH__MATCH_OVER;
    }

    for (self->seat = 0; self->seat < server->desc.seats; self->seat++) {
        const ash__peer *holder = ash__holder_of(server, self->seat);
        if (holder && is_holder(self, holder)) {
            return ASH__NOT_REFUSED;
        }
        hosts_seats += holder && self->host != 0 && holder->host == self->host;
    }

    if (server->is_closed) {
        return ASH__MATCH_OVER;
    }
    if (claim->insists || hosts_seats >= server->desc.seats_a_host) {
        return claim->insists ? ASH__SEAT_GONE : ASH__HOST_FULL;
    }
    for (self->seat = 0; self->seat < server->desc.seats; self->seat++) {
        if (prepare_seat(server, self->seat)) {
            return ASH__NOT_REFUSED;
        }
    }
    return ASH__FULL;
}

/* Whoever had the seat or the address has gone, since the newcomer has proved that it has both. */
static void make_way(ash_server *server, uint32_t seat, const ash_address *address) {
    ash__peer *former = server->peers[seat];
    if (ash__is_playing(former)) {
        hold(former, "another connection has taken its seat");
    } else if (former) {
        ash__seats_drop(former, "another connection has taken its seat");
    }

    former = ash__seats_find(server, address);
    if (former) {
        ash__seats_fail(former, "another client has its address");
    }
}

/* With no memory, the client is not answered, and gives up in time. */
static ash__peer *admit(const applicant *self, ash__connection_desc *desc) {
    ash_server *server = self->server;
    ash__peer *peer = ash_obtain(ash_world_allocator(server->world), 1, sizeof *peer);
    if (!peer) {
        return NULL;
    }

    make_way(server, self->seat, &desc->address);
    server->peers[self->seat] = peer;
    server->addresses[self->seat] = hash_of(&desc->address);
    peer->server = server;
    peer->admitted_ns = server->now_ns;
    peer->secret = self->secret;
    peer->host = self->host;
    peer->seat.member.identity = self->identity;
    peer->seat.member.seat = self->seat;
    peer->seat.member.player = server->players[self->seat];

    desc->user = peer;
    ash__endpoint_init(&peer->endpoint, desc, ash_world_allocator(server->world), server->now_ns);
    ash__replicator_init(&peer->replicator, &server->snapshot, &peer->endpoint,
                         peer->seat.member.player, ash__shift_of(server, self->seat));
    return peer;
}

static void report_refusal(const ash_server *server, const ash_datagram *reply) {
    static const char *const causes[] = {[ASH__OTHER_VERSION] = "other_version",
                                         [ASH__WRONG_PASSWORD] = "wrong_password",
                                         [ASH__FULL] = "full",
                                         [ASH__MATCH_OVER] = "closed",
                                         [ASH__SEAT_GONE] = "seat_gone",
                                         [ASH__TOO_OFTEN] = "too_often",
                                         [ASH__HOST_FULL] = "host_full"};

    if (server->desc.on_refusal && reply->data[0] == ASH__REFUSAL) {
        server->desc.on_refusal(server->desc.user, causes[reply->data[1]]);
    }
}

ash__peer *ash__seats_receive(ash_server *server, const ash_datagram *datagram,
                              ash__deliver *deliver) {
    const ash_transport *transport = &server->desc.transport;
    const ash_adapter *uploader = server->snapshot.schema.uploader;
    applicant self = {server, &datagram->address,
                      .host = transport->host ? transport->host(transport->user, &datagram->address)
                                              : 0};
    ash__connection_desc desc = {
        .transport = *transport,
        .address = datagram->address,
        .timeout_ns = server->desc.timeout_ns,
        .max_received =
            (size_t)ASH_MAX(uploader ? uploader->max_upload : 0, ASH_MAX_CLIENT_MESSAGE) + 1,
        .max_queued = 2 * (size_t)ASH_MAX_SERVER_MESSAGE,
        .deliver = deliver,
    };

    ash_datagram reply;
    const ash__verdict verdict =
        ash__acceptor_receive(&server->acceptor, server->now_ns, datagram,
                              (ash__doorman){judge, &self}, &reply, &desc.keys);
    server->past.packets_rejected += verdict == ASH__IGNORE;
    server->past.bytes_received += verdict == ASH__IGNORE ? 0 : datagram->size;

    if (verdict == ASH__REPLY) {
        transport->send(transport->user, server->now_ns, &reply);
        server->past.bytes_sent += reply.size;
        report_refusal(server, &reply);
    }
    return verdict == ASH__ADMIT ? admit(&self, &desc) : NULL;
}

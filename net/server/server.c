/* server.c: the server's clock and seats, and the order of its work. Whatever goes wrong with one
 * client ends that client's connection and nothing else. */
#include "net/server/lobby.h"

enum { MAX_DATAGRAMS_PER_POLL = 4096, ENDING_TIMEOUTS = 3 };

/* A host's number above this is too far off for clients to reach, and would leave few after it. */
#define MAX_HOST_PLAYER (UINT32_MAX / 2)

static bool is_playing(const ash__peer *peer) {
    return peer && peer->seat.member.playing;
}

static ash__peer *peer_in(const ash_server *server, uint32_t seat) {
    return seat < server->desc.seats ? server->peers[seat] : NULL;
}

static bool any_peer(const ash_server *server, bool must_be_playing) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (must_be_playing ? is_playing(server->peers[seat]) : server->peers[seat] != NULL) {
            return true;
        }
    }
    return false;
}

static void add_traffic(ash_traffic *sum, const ash_traffic *more) {
    sum->bytes_sent += more->bytes_sent;
    sum->bytes_received += more->bytes_received;
    sum->payload_sent += more->payload_sent;
    sum->packets_rejected += more->packets_rejected;
}

/* ---- Seats ---- */

/* A number that an earlier server of this world may have used is not used again. */
static void number_seats(ash_server *server) {
    const uint32_t last_leaver = server->snapshot.last_leaver;

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const uint32_t player = server->desc.host_players + seat + 1;
        server->players[seat] = player > last_leaver ? player : 0;
    }
    server->last_player = ASH_MAX(server->desc.host_players + server->desc.seats, last_leaver);
}

/* A host may number its bots after the seats, so no client's number is taken from among theirs. */
static void note_host_players(ash_server *server) {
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
    if (server->peers[seat]) {
        return false;
    }

    while (server->players[seat] == 0 || !is_number_free(server, server->players[seat])) {
        if (server->last_player == UINT32_MAX) {
            return false;
        }
        note_host_players(server);
        server->players[seat] = ++server->last_player;
    }
    return true;
}

/* Ends the client's connection, tells the hooks, and frees its seat. */
static void drop(ash__peer *peer, const char *reason) {
    ash_server *server = peer->server;
    ash__connection *connection = &peer->endpoint.connection;

    ash__connection_close(connection, reason);
    peer->seat.traffic = connection->traffic;
    add_traffic(&server->past, &connection->traffic);

    /* A client that has received the end may close before its ack is sent. */
    peer->seat.finished |= peer->sent_end && connection->closed_by_peer;
    if (server->desc.on_leave) {
        server->desc.on_leave(server->desc.user, &peer->seat, reason);
    }

    ash__endpoint_release(&peer->endpoint);
    server->peers[peer->seat.member.seat] = NULL;
    if (is_playing(peer)) {
        server->players[peer->seat.member.seat] = 0;
        server->snapshot.last_leaver =
            ASH_MAX(server->snapshot.last_leaver, peer->seat.member.player);
    }
    if (peer->seated) {
        ash__lobby_changed(server);
    }
    ash_release(ash_world_allocator(server->world), peer, 1, sizeof *peer);
}

/* Does some work for each client, and drops those for whom it fails. */
static void for_each_peer(ash_server *server,
                          ash_status (*action)(ash__peer *peer, ash_error *err)) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        ash_error cause;
        cause.status = ASH_OK;
        if (server->peers[seat] && action(server->peers[seat], &cause) != ASH_OK) {
            drop(server->peers[seat], cause.message);
        }
    }
}

/* A kick from a hook or a system waits for this. Dropping runs hooks, which may kick again, so
 * the scan restarts. */
static void drop_kicked(ash_server *server) {
    for (uint32_t seat = 0; seat < server->desc.seats;) {
        ash__peer *peer = server->peers[seat];
        if (peer && peer->kick.status != ASH_OK) {
            const ash_error cause = peer->kick;
            drop(peer, cause.message);
            seat = 0;
        } else {
            seat++;
        }
    }
}

/* Hooks and systems run inside the server's calls, and must not free or re-enter what is in use. */
static ash_status begin_call(ash_server *server, const char *name, ash_error *err) {
    if (server->busy) {
        return ash_fail(err, ASH_INVALID, "%s was called from a hook or a system", name);
    }
    server->busy = true;
    return ASH_OK;
}

static ash_status end_call(ash_server *server, ash_status status) {
    drop_kicked(server);
    server->busy = false;
    return status;
}

/* ---- Receiving ---- */

static ash_status receive_report(ash__peer *peer, ash_bit_reader *reader, ash_error *err) {
    if (ash__take_flag(reader)) {
        ash__replicator_receive_acks(&peer->replicator, reader);
    }
    peer->replicator.wants_predicted |=
        ash__take_flag(reader) && peer->server->stage == ASH_SERVER_PLAYING;
    ash__input_buffer_receive(peer, reader);
    return ash__check_message(reader, err);
}

/* Each kind of message is accepted only at its stage. Any other drops the client. */
static ash_status receive_message(void *user, const unsigned char *data, size_t size,
                                  ash_delivery delivery, ash_error *err) {
    ash__peer *peer = user;
    ash_bit_reader reader = {.data = data, .size = size, .at = 8};
    (void)delivery;

    if (data[0] == ASH__HELLO && !peer->seated) {
        return ash__lobby_receive_hello(peer, &reader, err);
    }
    if (data[0] == ASH__CHOICE && peer->seated) {
        return ash__lobby_receive_choice(peer, &reader, err);
    }
    if (data[0] == ASH__REPORT && is_playing(peer)) {
        return receive_report(peer, &reader, err);
    }
    if (data[0] == ASH__ANSWER && is_playing(peer)) {
        return ash__assets_receive_answer(&peer->replicator.assets, &reader, err);
    }
    return ash__endpoint_receive_adapter(&peer->endpoint, data, size, err);
}

/* With no memory, the client is not answered, and gives up in time. */
static void admit(ash_server *server, uint32_t seat, const ash_address *address,
                  const ash__session_keys *keys) {
    ash__peer *peer = ash_obtain(ash_world_allocator(server->world), 1, sizeof *peer);
    if (!peer) {
        return;
    }

    server->peers[seat] = peer;
    peer->server = server;
    peer->admitted_ns = server->now_ns;
    peer->seat.member.seat = seat;
    peer->seat.member.player = server->players[seat];

    const ash__connection_desc desc = {
        .transport = server->desc.transport,
        .address = *address,
        .keys = *keys,
        .timeout_ns = server->desc.timeout_ns,
        .max_received = ASH_MAX_CLIENT_MESSAGE + 1,
        .max_queued = 2 * (size_t)ASH_MAX_SERVER_MESSAGE,
        .deliver = receive_message,
        .user = peer,
    };
    ash__endpoint_init(&peer->endpoint, &desc, ash_world_allocator(server->world), server->now_ns);
    ash__replicator_init(&peer->replicator, &server->snapshot, &peer->endpoint,
                         peer->seat.member.player);

    ash_error cause;
    if (ash__lobby_greet(peer, &cause) != ASH_OK) {
        drop(peer, cause.message);
    }
}

/* Handles a datagram from an address that has no connection. */
static void receive_handshake(ash_server *server, const ash_datagram *datagram) {
    uint32_t seat = 0;
    while (seat < server->desc.seats && !prepare_seat(server, seat)) {
        seat++;
    }

    ash__refusal refusal = seat == server->desc.seats ? ASH__FULL : ASH__NOT_REFUSED;
    if (server->stage >= ASH_SERVER_ENDING) {
        refusal = ASH__MATCH_OVER;
    }

    ash_datagram reply;
    ash__session_keys keys;
    const ash__verdict verdict =
        ash__acceptor_receive(&server->acceptor, server->now_ns, datagram, refusal, &reply, &keys);
    if (verdict == ASH__IGNORE) {
        server->past.packets_rejected++;
        return;
    }

    server->past.bytes_received += datagram->size;
    if (verdict == ASH__ADMIT) {
        admit(server, seat, &datagram->address, &keys);
    } else {
        server->desc.transport.send(server->desc.transport.user, server->now_ns, &reply);
        server->past.bytes_sent += reply.size;
    }
}

/* A connection is known by its address. Anyone can forge that, so a datagram that fails its MAC is
 * only counted, and never ends the connection. */
static void receive_datagram(ash_server *server, const ash_datagram *datagram) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        ash__peer *peer = server->peers[seat];
        if (!peer || memcmp(&peer->endpoint.connection.desc.address, &datagram->address,
                            sizeof(ash_address)) != 0) {
            continue;
        }

        ash_error cause;
        cause.status = ASH_OK;
        if (ash__connection_receive(&peer->endpoint.connection, datagram, &cause) != ASH_OK) {
            drop(peer, cause.message);
        }
        return;
    }
    receive_handshake(server, datagram);
}

/* ---- Sending ---- */

/* What the host can read of a seat is refreshed here, after the bytes have been counted. */
static ash_status flush_peer(ash__peer *peer, ash_error *err) {
    ash__connection *connection = &peer->endpoint.connection;
    ASH_TRY(ash__connection_flush(connection, err));

    peer->seat.traffic = connection->traffic;
    peer->seat.caught_up = peer->replicator.caught_up;
    peer->seat.up_to_date = peer->replicator.caught_up && peer->replicator.pending.count == 0 &&
                            ash__connection_drained(connection);
    return ash__replicator_check(&peer->replicator, err);
}

static ash_status update_adapters(ash__peer *peer, ash_error *err) {
    for (uint32_t i = 0; i < peer->endpoint.entered; i++) {
        ash__channel *channel = &peer->endpoint.channels[i];
        channel->base.ending = peer->server->stage != ASH_SERVER_PLAYING;
        ASH_TRY(ash__channel_call(channel, channel->adapter->update, err));
    }
    return ASH_OK;
}

/* Acknowledges inputs, and tells the client how many were late, so that it can adjust its lead. */
static ash_status send_clock(ash__peer *peer, ash_error *err) {
    ash_bit_writer writer = ash__endpoint_begin(&peer->endpoint, ASH__CLOCK);
    ash_put_number(&writer, peer->server->tick, ASH__TICK_ORDER);
    ash_put_number(&writer, peer->input_buffer.received, ASH__TICK_ORDER);
    ash_put_number(&writer, peer->seat.inputs_late, 0);

    peer->input_buffer.clock_due = false;
    return ash__endpoint_send(&peer->endpoint, ASH_UNRELIABLE, err);
}

static ash_status send_end(ash__peer *peer, ash_error *err) {
    ash_bit_writer writer = ash__endpoint_begin(&peer->endpoint, ASH__END);
    ash_put_number(&writer, ash_tick(peer->server->world), ASH__TICK_ORDER);
    ash_put_bits(&writer, ash__endpoint_hash(&peer->endpoint), 64);

    peer->sent_end = true;
    return ash__endpoint_send(&peer->endpoint, ASH_RELIABLE, err);
}

/* Returns one update's share of a budget. It is at least a byte, so that the smallest budget still
 * makes progress. */
static uint32_t allowance_of(const ash_server *server, uint64_t budget) {
    const uint64_t bytes =
        budget * server->update_ticks / ash_world_settings(server->world)->tick_rate;
    return (uint32_t)ASH_MAX(bytes, 1);
}

/* The end is sent only once the client has acknowledged the last state, so that its hash can
 * match. */
static ash_status update_peer(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    const bool ending = server->stage != ASH_SERVER_PLAYING;
    if (!is_playing(peer) || peer->sent_end) {
        return ASH_OK;
    }

    const uint32_t join_allowance = allowance_of(server, server->desc.join_budget);
    const uint32_t allowance = ending ? join_allowance : allowance_of(server, server->desc.budget);

    ASH_TRY(update_adapters(peer, err));
    ASH_TRY(
        ash__replicator_update(&peer->replicator, server->tick, allowance, join_allowance, err));
    if (peer->input_buffer.clock_due) {
        ASH_TRY(send_clock(peer, err));
    }
    if (ending && peer->replicator.pending.count == 0) {
        ASH_TRY(send_end(peer, err));
    }
    return flush_peer(peer, err);
}

/* One snapshot serves every client. Its list of changes is cleared only after they have all seen
 * it. */
static ash_status update(ash_server *server, ash_error *err) {
    server->updated_ns = server->now_ns;
    ASH_TRY(ash__snapshot_take(&server->snapshot, err));
    for_each_peer(server, update_peer);
    ash__snapshot_clear_changes(&server->snapshot);
    return ASH_OK;
}

/* ---- The end of a match ---- */

/* Failing is how a client is dropped, even one that has finished well. */
static ash_status close_if_finished(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    if (peer->sent_end && ash__connection_drained(&peer->endpoint.connection)) {
        peer->seat.finished = true;
        return ash_fail(err, ASH_IO, "the match is over");
    }
    if ((server->now_ns - server->finished_ns) / ENDING_TIMEOUTS > server->desc.timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: the last state went unacknowledged");
    }
    return ASH_OK;
}

/* With no ticks to count, updates go by the clock. */
static ash_status continue_ending(ash_server *server, ash_error *err) {
    const uint64_t rate =
        (uint64_t)ash_world_settings(server->world)->tick_rate * server->desc.speed;
    if (server->now_ns - server->updated_ns >= server->update_ticks * ASH__SECOND / rate) {
        ASH_TRY(update(server, err));
    }
    for_each_peer(server, close_if_finished);

    if (!any_peer(server, false)) {
        server->stage = ASH_SERVER_OVER;
    }
    return ASH_OK;
}

/* ---- Time ---- */

static ash_status renumber_peer(ash__peer *peer, ash_error *err) {
    return is_playing(peer) && !peer->sent_end ? ash__lobby_send_start(peer, err) : ASH_OK;
}

static ash_status reload_peer(ash__peer *peer, ash_error *err) {
    for (uint32_t i = 0; i < peer->endpoint.entered && peer->server->stage == ASH_SERVER_PLAYING;
         i++) {
        ash__channel *channel = &peer->endpoint.channels[i];
        ASH_TRY(ash__channel_call(channel, channel->adapter->reloaded, err));
    }
    return ASH_OK;
}

/* The host may have loaded a save, restored a checkpoint or stepped the world itself. */
static void follow_world(ash_server *server) {
    if (ash_tick(server->world) != server->world_tick) {
        server->world_tick = ash_tick(server->world);
        for_each_peer(server, renumber_peer);
    }

    /* Hooks belong to clients, so in an empty match `reloaded` waits for the next client. */
    if (server->snapshot.reloaded &&
        (server->stage != ASH_SERVER_PLAYING || any_peer(server, true))) {
        server->snapshot.reloaded = false;
        for_each_peer(server, reload_peer);
    }
}

/* A fixed-step accumulator. It is kept in integers, so that no tick is gained or lost by
 * rounding. */
static void advance_clock(ash_server *server, uint64_t now_ns) {
    const ash_world_desc *settings = ash_world_settings(server->world);
    now_ns = ASH_MAX(now_ns, server->now_ns);

    if (server->polled && server->stage == ASH_SERVER_PLAYING) {
        /* At speed, many ticks fit between two polls, and that is not falling behind. */
        const uint64_t limit = (uint64_t)settings->max_catch_up + server->desc.speed / 2;
        const uint64_t elapsed_ns = ASH_MIN(now_ns - server->now_ns, 60 * ASH__SECOND);
        server->accumulator += elapsed_ns * settings->tick_rate * server->desc.speed;
        server->accumulator = ASH_MIN(server->accumulator, limit * ASH__SECOND);
    }
    server->polled = true;
    server->now_ns = now_ns;

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (server->peers[seat]) {
            server->peers[seat]->endpoint.connection.now_ns = now_ns;
        }
    }
}

/* Datagrams are read before anything is sent, so that replies carry the newest acks. The number
 * read is bounded, so that a flood cannot hold up the tick for ever. */
static ash_status run_poll(ash_server *server, uint64_t now_ns, ash_error *err) {
    const ash_transport *transport = &server->desc.transport;
    advance_clock(server, now_ns);
    follow_world(server);

    ash_datagram datagram;
    for (uint32_t received = 0; received < MAX_DATAGRAMS_PER_POLL &&
                                transport->receive(transport->user, server->now_ns, &datagram);
         received++) {
        receive_datagram(server, &datagram);
    }
    drop_kicked(server);

    if (server->stage == ASH_SERVER_LOBBY &&
        ash__lobby_ready_count(server) >= server->desc.start_with) {
        ash_server_start(server);
    }
    for_each_peer(server, ash__lobby_serve);

    if (server->stage == ASH_SERVER_ENDING) {
        ASH_TRY(continue_ending(server, err));
    }
    for_each_peer(server, flush_peer);
    return ASH_OK;
}

ash_status ash_server_poll(ash_server *server, uint64_t now_ns, ash_error *err) {
    ASH_TRY(begin_call(server, "ash_server_poll", err));
    return end_call(server, run_poll(server, now_ns, err));
}

bool ash_server_due(const ash_server *server) {
    return server->stage == ASH_SERVER_PLAYING && server->accumulator >= ASH__SECOND;
}

/* Inputs are submitted in seat order, so the tick does not depend on the order in which they
 * arrived. */
static ash_status step(ash_server *server, ash_error *err) {
    if (server->stage != ASH_SERVER_PLAYING) {
        return ash_fail(err, ASH_INVALID, "the match is not being played");
    }
    follow_world(server);
    note_host_players(server);

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const ash_status status = is_playing(server->peers[seat])
                                      ? ash__input_buffer_submit(server->peers[seat])
                                      : ASH_OK;
        if (status != ASH_OK) {
            return ash_fail(err, status, "cannot submit an input: %s", ash_status_text(status));
        }
    }

    ASH_TRY(ash_step(server->world, err));
    server->tick++;
    server->world_tick++;

    /* A host may step when no tick is due, which must not leave the clock in debt. */
    server->accumulator -= ASH_MIN(server->accumulator, ASH__SECOND);
    return server->tick % server->update_ticks == 0 ? update(server, err) : ASH_OK;
}

ash_status ash_server_step(ash_server *server, ash_error *err) {
    ASH_TRY(begin_call(server, "ash_server_step", err));
    return end_call(server, step(server, err));
}

/* ---- Its life ---- */

static uint32_t or_default(uint32_t value, uint32_t fallback) {
    return value ? value : fallback;
}

static ash_status apply_defaults(ash_server *server, ash_error *err) {
    ash_server_desc *desc = &server->desc;
    const ash_world_desc *settings = ash_world_settings(server->world);

    desc->seats = or_default(desc->seats, 16);
    desc->start_with = or_default(desc->start_with, 1);
    desc->update_rate = or_default(desc->update_rate, 20);
    desc->budget = or_default(desc->budget, 16000);
    desc->join_budget = or_default(desc->join_budget, ASH_MAX(desc->budget, 256000));
    desc->speed = or_default(desc->speed, 1);
    desc->timeout_ns = desc->timeout_ns ? desc->timeout_ns : ASH__DEFAULT_TIMEOUT_NS;
    server->update_ticks = (settings->tick_rate - 1) / desc->update_rate + 1;

    const char *label = desc->label ? desc->label : "";
    if (strlen(label) > ASH__MAX_LABEL || !ash__is_printable(label)) {
        return ash_fail(err, ASH_INVALID, "a label is up to %d bytes of printable UTF-8",
                        ASH__MAX_LABEL);
    }
    memcpy(server->label, label, strlen(label));

    if (desc->briefing_size > ASH_MAX_BRIEFING) {
        return ash_fail(err, ASH_LIMIT, "a briefing is up to %d bytes", ASH_MAX_BRIEFING);
    }
    server->briefing.allocator = settings->allocator;
    ash__put(&server->briefing, desc->briefing, desc->briefing_size);
    if (server->briefing.failed) {
        return ash_no_memory(err);
    }

    if (desc->seats > ASH_MAX_CLIENTS || desc->teams > ASH_MAX_CLIENTS ||
        desc->host_players > UINT32_MAX - ASH_MAX_CLIENTS || desc->speed > ASH__MAX_SPEED ||
        settings->tick_rate > ASH__MAX_TICK_RATE) {
        return ash_fail(err, ASH_LIMIT,
                        "a server has at most %d seats and teams, a speed of %d and %d ticks a "
                        "second",
                        ASH_MAX_CLIENTS, ASH__MAX_SPEED, ASH__MAX_TICK_RATE);
    }
    if (desc->start_with > desc->seats) {
        return ash_fail(err, ASH_INVALID, "the match cannot start with %lu clients in %lu seats",
                        (unsigned long)desc->start_with, (unsigned long)desc->seats);
    }
    return settings->replica ? ash_fail(err, ASH_INVALID, "a replica cannot be served") : ASH_OK;
}

ash_server *ash_server_create(ash_world *world, const ash_server_desc *desc, ash_error *err) {
    ash_server *server = ash_obtain(ash_world_allocator(world), 1, sizeof *server);
    if (!server) {
        (void)ash_no_memory(err);
        return NULL;
    }

    server->world = world;
    server->tick = server->world_tick = ash_tick(world);
    server->desc = desc ? *desc : (ash_server_desc){0};
    if (apply_defaults(server, err) != ASH_OK ||
        ash__acceptor_init(&server->acceptor, &server->desc.transport, server->desc.password,
                           err) != ASH_OK ||
        ash__snapshot_init(&server->snapshot, world, server->desc.protocol, err) != ASH_OK) {
        ash_server_destroy(server);
        return NULL;
    }

    number_seats(server);
    return server;
}

/* It stays busy from here on, so that the leavers' hooks cannot call back into it. The loop does
 * not trust `seats`, which is still unchecked if creating the server failed. */
void ash_server_destroy(ash_server *server) {
    if (!server) {
        return;
    }

    if (server->busy) {
        ash__net_mistake(server->world, "ash_server_destroy was called from a hook or a system");
        return;
    }

    server->busy = true;
    for (uint32_t seat = 0; seat < ASH_MAX_CLIENTS; seat++) {
        if (server->peers[seat]) {
            drop(server->peers[seat], "the server has shut down");
        }
    }
    ash__snapshot_release(&server->snapshot);
    ash_bytes_release(&server->briefing);

    ash_release(ash_world_allocator(server->world), server, 1, sizeof *server);
}

void ash_server_start(ash_server *server) {
    if (server->stage == ASH_SERVER_LOBBY) {
        server->stage = ASH_SERVER_PLAYING;
    }
}

void ash_server_finish(ash_server *server) {
    if (server->stage < ASH_SERVER_ENDING) {
        server->stage = ASH_SERVER_ENDING;
        server->finished_ns = server->now_ns;

        /* No tick is to come in which listeners would report the host's last changes. */
        server->snapshot.all_dirty = true;
    }
}

/* The kick is only noted, and end_call carries it out. Inside a hook or a system, that is the end
 * of the call under way, when the peer is no longer in use. */
void ash_server_kick(ash_server *server, uint32_t seat, const char *reason) {
    ash__peer *peer = peer_in(server, seat);
    if (peer) {
        ash_error_set(&peer->kick, ASH_IO, "%s", reason ? reason : "kicked");
    }
    if (begin_call(server, "ash_server_kick", NULL) == ASH_OK) {
        (void)end_call(server, ASH_OK);
    }
}

/* ---- Questions ---- */

ash_server_stage ash_server_stage_of(const ash_server *server) {
    return server->stage;
}

const ash_seat_info *ash_server_seat(const ash_server *server, uint32_t seat) {
    const ash__peer *peer = peer_in(server, seat);
    return peer && peer->seated ? &peer->seat : NULL;
}

ash_channel *ash_server_channel(ash_server *server, uint32_t seat, const char *adapter) {
    ash__peer *peer = peer_in(server, seat);
    return peer ? ash__endpoint_channel(&peer->endpoint, adapter) : NULL;
}

ash_status ash_channel_offer(ash_channel *channel, ash_asset asset, ash_error *err) {
    const ash__endpoint *endpoint = ash__channel_endpoint(channel);
    if (!endpoint || !channel->on_server) {
        return ash_fail(err, ASH_INVALID,
                        "only a server offers assets, to a client that is playing");
    }

    ash__peer *peer = endpoint->connection.desc.user;
    return ash__assets_offer(&peer->replicator.assets, asset, err);
}

static uint64_t if_replicated(const void *snapshot, uint64_t bits) {
    return ash__snapshot_replicates(snapshot, (ash_entity){bits}) ? bits : 0;
}

uint64_t ash_server_hash(ash_server *server, uint32_t seat) {
    if (seat == ASH_WHOLE_VIEW) {
        const ash__entity_map ids = {if_replicated, &server->snapshot};
        return ash__replicated_hash(&server->snapshot.schema, ids, NULL, 0);
    }

    const ash__peer *peer = peer_in(server, seat);
    return peer ? ash__endpoint_hash(&peer->endpoint) : 0;
}

ash_traffic ash_server_traffic(const ash_server *server) {
    ash_traffic sum = server->past;
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (server->peers[seat]) {
            add_traffic(&sum, &server->peers[seat]->endpoint.connection.traffic);
        }
    }
    return sum;
}

/* server.c: the server's clock, and the order of its work. Whatever goes wrong with one
 * client ends that client's connection and nothing else. */
#include "net/server/lobby.h"
#include "net/server/omissions.h"

enum {
    MAX_DATAGRAMS_PER_POLL = 4096,
    ENDING_TIMEOUTS = 3,

    /* A crowd that arrives at once is served over several ticks. */
    ROSTERS_PER_POLL = 16,
    SYNCS_PER_STEP = 8,

    /* A client may send this many packets and messages a second, and four more for each tick. */
    MESSAGES_A_SECOND = 2000
};

#define MESSAGE_BURST_NS (2 * ASH__SECOND)
#define DEFAULT_REWIND_NS (600 * ASH__MILLISECOND)

static ash__peer *peer_in(const ash_server *server, uint32_t seat) {
    return seat < server->desc.seats ? ash__holder_of(server, seat) : NULL;
}

static bool any_peer(const ash_server *server, bool must_be_playing) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        if (must_be_playing ? ash__is_playing(server->peers[seat]) : server->peers[seat] != NULL) {
            return true;
        }
    }
    return false;
}

/* Does some work for each client, and drops those for whom it fails. */
static void for_each_peer(ash_server *server,
                          ash_status (*action)(ash__peer *peer, ash_error *err)) {
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        ash_error cause;
        cause.status = ASH_OK;
        if (server->peers[seat] && action(server->peers[seat], &cause) != ASH_OK) {
            ash__seats_fail(server->peers[seat], cause.message);
        }
    }
}

/* A kick from a hook or a system waits for this. Dropping runs hooks, which may kick again, so
 * the scan restarts. */
static void drop_kicked(ash_server *server) {
    for (uint32_t seat = 0; seat < server->desc.seats;) {
        ash__peer *peer = ash__holder_of(server, seat);
        if (peer && peer->kick.status != ASH_OK) {
            const ash_error cause = peer->kick;
            ash__seats_drop(peer, cause.message);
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

static void charge(ash__peer *peer) {
    const ash_server *server = peer->server;
    const uint64_t ticks =
        (uint64_t)ash_world_settings(server->world)->tick_rate * server->desc.speed;

    ash__bucket_take(&peer->messages, server->now_ns,
                     ASH__SECOND / (MESSAGES_A_SECOND + 4 * ticks));
}

/* Each kind of message is accepted only at its stage. Any other drops the client. */
static ash_status receive_message(void *user, const unsigned char *data, size_t size,
                                  ash_delivery delivery, ash_error *err) {
    ash__peer *peer = user;
    ash_bit_reader reader = {.data = data, .size = size, .at = 8};
    (void)delivery;
    charge(peer);

    if (data[0] == ASH__HELLO && !peer->seated) {
        return ash__lobby_receive_hello(peer, &reader, err);
    }
    if (data[0] == ASH__CHOICE && peer->seated) {
        return ash__lobby_receive_choice(peer, &reader, err);
    }
    if (data[0] == ASH__UPLOAD && peer->seated) {
        return ash__lobby_receive_upload(peer, data + 1, size - 1, err);
    }
    if (data[0] == ASH__REPORT && ash__is_playing(peer)) {
        return receive_report(peer, &reader, err);
    }
    if (data[0] == ASH__ANSWER && ash__is_playing(peer)) {
        return ash__assets_receive_answer(&peer->replicator.assets, &reader, err);
    }
    return ash__endpoint_receive_adapter(&peer->endpoint, data, size, err);
}

/* Only an authentic packet is charged for, or a forger could use up another's allowance. One that
 * is dropped goes unacknowledged, so whatever was reliable in it comes again. */
static ash_status receive_packet(ash__peer *peer, const ash_datagram *datagram, ash_error *err) {
    ash__connection *connection = &peer->endpoint.connection;
    const uint64_t received = connection->traffic.bytes_received;
    if (ash__bucket_is_empty(peer->messages, peer->server->now_ns, MESSAGE_BURST_NS)) {
        peer->seat.packets_limited++;
        return ASH_OK;
    }

    ASH_TRY(ash__connection_receive(connection, datagram, err));
    if (connection->traffic.bytes_received != received) {
        charge(peer);
    }
    return ASH_OK;
}

/* A connection is known by its address. Anyone can forge that, so a datagram that fails its MAC is
 * only counted, and never ends the connection. */
static void receive_datagram(ash_server *server, const ash_datagram *datagram) {
    const bool is_handshake = datagram->size > 0 && (datagram->data[0] == ASH__REQUEST ||
                                                     datagram->data[0] == ASH__RESPONSE);
    ash__peer *known = is_handshake ? NULL : ash__seats_find(server, &datagram->address);
    ash__peer *peer = known ? known : ash__seats_receive(server, datagram, receive_message);
    ash_error cause;
    cause.status = ASH_OK;

    if (peer && (known ? receive_packet(peer, datagram, &cause) : ash__lobby_greet(peer, &cause)) !=
                    ASH_OK) {
        ash__seats_drop(peer, cause.message);
    }
}

/* ---- Sending ---- */

/* What the host can read of a seat is refreshed here, after the bytes have been counted. */
static ash_status flush_peer(ash__peer *peer, ash_error *err) {
    ash__connection *connection = &peer->endpoint.connection;
    ASH_TRY(ash__connection_flush(connection, err));

    peer->seat.traffic = connection->traffic;
    peer->seat.budget =
        ash__congestion_allow(&peer->replicator.congestion, peer->server->desc.budget);
    peer->seat.caught_up = peer->replicator.caught_up;
    peer->seat.up_to_date = peer->replicator.caught_up &&
                            peer->replicator.ghosts.pending.count == 0 &&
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
    ash_server *server = peer->server;
    const bool ending = server->stage != ASH_SERVER_PLAYING;
    if (!ash__is_playing(peer) || peer->sent_end) {
        return ASH_OK;
    }

    const uint32_t join_allowance = allowance_of(server, server->desc.join_budget);
    const uint32_t allowance = ending ? join_allowance : allowance_of(server, server->desc.budget);

    /* A newcomer waits its turn for the initial sync. It has been sent nothing that could go stale.
     */
    const bool is_syncing = !peer->replicator.caught_up && !ending;
    if (is_syncing && server->syncs_left == 0 && peer->replicator.ghosts.followed == 0) {
        return ASH_OK;
    }
    const bool has_turn = is_syncing && server->syncs_left > 0;
    server->syncs_left -= has_turn;

    ASH_TRY(update_adapters(peer, err));
    ASH_TRY(ash__replicator_update(&peer->replicator, server->tick, allowance,
                                   has_turn || !is_syncing ? join_allowance : allowance, err));
    ASH_TRY(ash__event_log_send(&server->events, &peer->replicator.ghosts, &peer->next_event, err));
    if (peer->input_buffer.clock_due) {
        ASH_TRY(send_clock(peer, err));
    }
    if (ending && peer->replicator.ghosts.pending.count == 0) {
        ASH_TRY(send_end(peer, err));
    }
    return flush_peer(peer, err);
}

static bool is_on_shift(const ash_server *server, uint32_t seat, uint32_t shifts) {
    return ash__is_playing(server->peers[seat]) && shifts >> ash__shift_of(server, seat) & 1;
}

/* One snapshot serves every client of the shifts, which are given as bits. With none on them, it
 * is taken only for the first shift, to keep the snapshot's lists short. */
static ash_status update(ash_server *server, uint32_t shifts, ash_error *err) {
    bool is_wanted = shifts & 1;
    for (uint32_t seat = 0; seat < server->desc.seats && !is_wanted; seat++) {
        is_wanted = is_on_shift(server, seat, shifts);
    }
    if (!is_wanted) {
        return ASH_OK;
    }

    server->updated_ns = server->now_ns;
    server->syncs_left = SYNCS_PER_STEP;
    ASH_TRY(ash__check_entities_served(&server->snapshot, err));
    ASH_TRY(ash__snapshot_take(&server->snapshot, err));

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        ash_error cause;
        cause.status = ASH_OK;
        if (is_on_shift(server, seat, shifts) &&
            update_peer(server->peers[seat], &cause) != ASH_OK) {
            ash__seats_fail(server->peers[seat], cause.message);
        }
    }

    for (uint32_t shift = 0; shift < server->snapshot.shift_count; shift++) {
        if (shifts >> shift & 1) {
            ash__snapshot_clear_news(&server->snapshot, shift);
        }
    }
    ash__event_log_trim(&server->events,
                        server->tick - ASH_MIN(server->tick, server->update_ticks));
    return ASH_OK;
}

/* The shifts are spread evenly over the ticks of one update. */
static uint32_t shifts_due(const ash_server *server) {
    const uint64_t count = server->snapshot.shift_count;
    uint32_t shifts = 0;

    for (uint32_t shift = 0; shift < count; shift++) {
        shifts |=
            (uint32_t)(server->tick % server->update_ticks == shift * server->update_ticks / count)
            << shift;
    }
    return shifts;
}

static bool is_update_due(const ash_server *server) {
    const uint64_t rate =
        (uint64_t)ash_world_settings(server->world)->tick_rate * server->desc.speed;
    return server->now_ns - server->updated_ns >= server->update_ticks * ASH__SECOND / rate;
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
    if (is_update_due(server)) {
        ASH_TRY(update(server, UINT32_MAX, err));
    }
    for_each_peer(server, close_if_finished);

    if (!any_peer(server, false)) {
        server->stage = ASH_SERVER_OVER;
    }
    return ASH_OK;
}

/* ---- Time ---- */

static ash_status renumber_peer(ash__peer *peer, ash_error *err) {
    return ash__is_playing(peer) && !peer->sent_end ? ash__lobby_send_start(peer, err) : ASH_OK;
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

        for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
            ash_error cause = {0};
            if (server->held[seat] && reload_peer(server->held[seat], &cause) != ASH_OK) {
                ash__seats_drop(server->held[seat], cause.message);
            }
        }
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
    ash__seats_expire(server);

    /* The first snapshot reads the whole world, which no tick should have to wait for. Whatever
     * fails here fails the first step too. */
    if (server->stage == ASH_SERVER_LOBBY && is_update_due(server) && any_peer(server, false)) {
        (void)update(server, UINT32_MAX, &(ash_error){0});
    }
    if (server->stage == ASH_SERVER_LOBBY &&
        ash__lobby_ready_count(server) >= server->desc.start_with) {
        ash_server_start(server);
    }
    server->rosters_left = ROSTERS_PER_POLL;
    for_each_peer(server, ash__lobby_serve);
    for_each_peer(server, ash__check_player_joined);

    if (server->stage == ASH_SERVER_ENDING) {
        ASH_TRY(continue_ending(server, err));
    }
    for_each_peer(server, flush_peer);
    return ASH_OK;
}

static bool owes_tick(const ash_server *server) {
    return server->stage == ASH_SERVER_PLAYING && server->accumulator >= ASH__SECOND;
}

/* A host that answers its first due tick with ash_step would never get out of its loop. */
static bool is_bypassed(const ash_server *server) {
    return !server->has_stepped && owes_tick(server) && !server->snapshot.reloaded &&
           ash_tick(server->world) > server->world_tick;
}

ash_status ash_server_poll(ash_server *server, uint64_t now_ns, ash_error *err) {
    if (is_bypassed(server)) {
        return ash_fail(err, ASH_INVALID,
                        "the world was given to ash_step, which runs no client's input and sends "
                        "no update: use ash_server_step in its place");
    }

    ASH_TRY(begin_call(server, "ash_server_poll", err));
    return end_call(server, run_poll(server, now_ns, err));
}

bool ash_server_due(const ash_server *server) {
    return owes_tick(server) && !is_bypassed(server);
}

/* The sync test's own restores are no reload for the adapters to hear of. */
static ash_status step_world(ash_server *server, ash_error *err) {
    if (!server->desc.sync_test) {
        return ash_step(server->world, err);
    }

    const bool was_reloaded = server->snapshot.reloaded;
    const ash_status status = ash_sync_test(server->world, NULL, NULL, err);
    server->snapshot.reloaded = was_reloaded;
    return status;
}

/* Inputs are submitted in seat order, so the tick does not depend on the order in which they
 * arrived. */
static ash_status step(ash_server *server, ash_error *err) {
    if (server->stage != ASH_SERVER_PLAYING) {
        return ash_fail(err, ASH_INVALID, "the match is not being played");
    }
    server->has_stepped = true;
    follow_world(server);
    ash__seats_note_host_players(server);

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const ash_status status = ash__is_playing(server->peers[seat])
                                      ? ash__input_buffer_submit(server->peers[seat])
                                      : ASH_OK;
        if (status != ASH_OK) {
            return ash_fail(err, status, "cannot submit an input: %s", ash_status_text(status));
        }
    }

    ASH_TRY(step_world(server, err));
    server->tick++;
    server->world_tick++;

    /* A host may step when no tick is due, which must not leave the clock in debt. */
    server->accumulator -= ASH_MIN(server->accumulator, ASH__SECOND);
    return update(server, shifts_due(server), err);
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
    desc->max_rewind_ns = desc->max_rewind_ns ? desc->max_rewind_ns : DEFAULT_REWIND_NS;
    desc->seats_a_host = or_default(desc->seats_a_host, ASH_MAX(desc->seats / 2, 1));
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
    if (desc->max_rewind_ns > ASH__SECOND) {
        return ash_fail(err, ASH_LIMIT, "max_rewind_ns is at most a second");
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
        ash__snapshot_init(&server->snapshot, world, server->desc.protocol,
                           ASH_MIN(server->update_ticks, ASH__MAX_SHIFTS), err) != ASH_OK ||
        ash__event_log_open(&server->events, &server->snapshot.schema, &server->tick, err) !=
            ASH_OK) {
        ash_server_destroy(server);
        return NULL;
    }

    ash__seats_number(server);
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
        if (ash__holder_of(server, seat)) {
            ash__seats_drop(ash__holder_of(server, seat), "the server has shut down");
        }
    }
    ash__event_log_close(&server->events);
    ash__snapshot_release(&server->snapshot);
    ash_bytes_release(&server->briefing);

    ash_release(ash_world_allocator(server->world), server, 1, sizeof *server);
}

void ash_server_start(ash_server *server) {
    if (server->stage == ASH_SERVER_LOBBY) {
        server->stage = ASH_SERVER_PLAYING;
    }
}

void ash_server_close(ash_server *server) {
    server->is_closed = true;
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
            ash__traffic_add(&sum, &server->peers[seat]->endpoint.connection.traffic);
        }
    }
    return sum;
}

/* lobby.c: takes a client from its greeting, through a seat and a team, into the match. */
#include "net/server/lobby.h"

#include "net/common/manifest.h"

static const ash_member *member_in(const ash_server *server, uint32_t seat) {
    const ash__peer *peer = ash__holder_of(server, seat);
    return peer && peer->seated ? &peer->seat.member : NULL;
}

uint32_t ash__lobby_ready_count(const ash_server *server) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const ash_member *member = member_in(server, seat);
        count += member && member->ready && ash__holder_of(server, seat)->upload.size == 0;
    }
    return count;
}

/* Returns 0 in a match with no teams. */
static uint32_t smallest_team(const ash_server *server) {
    uint32_t sizes[ASH_MAX_CLIENTS + 1] = {0};
    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const ash_member *member = member_in(server, seat);
        if (member) {
            sizes[member->team]++;
        }
    }

    uint32_t smallest = ASH_MIN(server->desc.teams, 1);
    for (uint32_t team = 2; team <= server->desc.teams; team++) {
        smallest = sizes[team] < sizes[smallest] ? team : smallest;
    }
    return smallest;
}

/* The greeting comes before the hello, so that a client can build its world with the server's seed
 * and tick rate, and only then describe it. */
ash_status ash__lobby_greet(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    const ash_world_desc *settings = ash_world_settings(server->world);

    ash_bit_writer writer = ash__endpoint_begin(&peer->endpoint, ASH__GREETING);
    ash_put_text(&writer, server->label);
    ash_put_bits(&writer, settings->seed, 64);
    ash_put_number(&writer, settings->tick_rate, 4);
    ash_put_number(&writer, server->update_ticks, 4);
    ash_put_number(&writer, server->desc.speed, 4);
    ash_put_number(&writer, server->desc.teams, 4);
    ash__put(writer.bytes, server->briefing.data, server->briefing.size);
    return ash__endpoint_send(&peer->endpoint, ASH_RELIABLE, err);
}

/* The name is stored before the manifest is compared, so that `on_leave` can say who was
 * refused. */
ash_status ash__lobby_receive_hello(ash__peer *peer, ash_bit_reader *reader, ash_error *err) {
    ash_server *server = peer->server;
    char name[ASH_MAX_MEMBER_NAME + 1] = "";
    ash_take_text(reader, name, sizeof name);
    ash__take_looks(reader, &peer->seat.member);

    size_t size;
    const unsigned char *manifest = ash__take_rest(reader, &size);
    ASH_TRY(ash__check_message(reader, err));
    if (!ash__is_printable(name)) {
        return ash_fail(err, ASH_BAD_DATA, "refused: the name is not printable UTF-8");
    }

    memcpy(peer->seat.member.name, name, sizeof name);
    ASH_TRY(ash__manifest_compare(&server->snapshot.schema.manifest, manifest, size, err));

    peer->seat.member.team = smallest_team(server);
    peer->seated = true;
    ash__seats_changed(server);
    if (server->desc.on_join && !server->held[peer->seat.member.seat]) {
        server->desc.on_join(server->desc.user, &peer->seat);
    }
    return ASH_OK;
}

ash_status ash__lobby_receive_choice(ash__peer *peer, ash_bit_reader *reader, ash_error *err) {
    const uint64_t team = ash_take_number(reader, 4);
    const bool ready = ash__take_flag(reader);
    ASH_TRY(ash__check_message(reader, err));

    /* Changing sides in the match would show a player what the other side sees. One who comes back
     * for their seat has no lobby to wait in. */
    ash_member *member = &peer->seat.member;
    if (!member->playing) {
        member->team =
            team >= 1 && team <= peer->server->desc.teams ? (uint32_t)team : member->team;
        member->ready = ready || peer->server->held[member->seat];
        ash__seats_changed(peer->server);
    }
    return ASH_OK;
}

/* It is only kept here, for ash__lobby_serve to take when the server has the time. */
ash_status ash__lobby_receive_upload(ash__peer *peer, const unsigned char *data, size_t size,
                                     ash_error *err) {
    const ash_adapter *adapter = peer->server->snapshot.schema.uploader;
    if (!adapter || size == 0 || size > adapter->max_upload || peer->upload.size > 0 ||
        peer->seat.member.upload.bits || peer->seat.member.playing) {
        return ash_fail(err, ASH_BAD_DATA, "refused: the server does not take this upload");
    }

    /* A player who resumes has theirs already. */
    peer->upload.allocator = peer->endpoint.arena.allocator;
    ash__put(&peer->upload, data, peer->server->held[peer->seat.member.seat] ? 0 : size);
    return peer->upload.failed ? ash_no_memory(err) : ASH_OK;
}

/* In a match it takes one for each tick. */
static ash_status take_upload(ash__peer *peer, ash_error *err) {
    ash_server *server = peer->server;
    const ash_adapter *adapter = server->snapshot.schema.uploader;
    if (server->stage == ASH_SERVER_PLAYING && server->tick < server->next_upload_tick) {
        return ASH_OK;
    }

    ash_error cause = {0};
    server->next_upload_tick = server->tick + 1;
    peer->seat.member.upload =
        adapter->upload(adapter->user, server->world, peer->upload.data, peer->upload.size, &cause);
    ash_bytes_release(&peer->upload);
    return peer->seat.member.upload.bits
               ? ASH_OK
               : ash_fail(err, ASH_BAD_DATA, "refused: %s", cause.message);
}

static ash_status send_roster(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    ash_bit_writer writer = ash__endpoint_begin(&peer->endpoint, ASH__ROSTER);
    ash_put_bits(&writer, peer->seat.member.seat, 8);

    for (uint32_t seat = 0; seat < server->desc.seats; seat++) {
        const ash_member *member = member_in(server, seat);
        if (member) {
            ash__put_flag(&writer, true);
            ash_put_bits(&writer, seat, 8);
            ash_put_number(&writer, member->player, 4);
            ash_put_number(&writer, member->team, 4);
            ash__put_flag(&writer, member->ready);
            ash__put_flag(&writer, member->playing);
            ash_put_text(&writer, member->name);
            ash__put_looks(&writer, member);
        }
    }
    ash__put_flag(&writer, false);

    peer->roster_due = false;
    peer->server->rosters_left -= server->rosters_left > 0;
    return ash__endpoint_send(&peer->endpoint, ASH_RELIABLE, err);
}

ash_status ash__lobby_send_start(ash__peer *peer, ash_error *err) {
    ash_bit_writer writer = ash__endpoint_begin(&peer->endpoint, ASH__START);
    ash_put_number(&writer, peer->server->tick, ASH__TICK_ORDER);
    ash_put_number(&writer, peer->server->world_tick, ASH__TICK_ORDER);
    return ash__endpoint_send(&peer->endpoint, ASH_RELIABLE, err);
}

/* The roster goes before the start, so that the client knows its own player when it enters. */
static ash_status enter_match(ash__peer *peer, ash_error *err) {
    ash_server *server = peer->server;
    peer->endpoint.resuming = ash__seats_hand_over(peer);
    peer->seat.member.playing = true;
    peer->next_event = ash__event_log_end(&server->events);
    ash__seats_changed(server);
    ASH_TRY(send_roster(peer, err));
    ASH_TRY(ash__lobby_send_start(peer, err));

    peer->endpoint.to_wire = peer->endpoint.from_wire =
        (ash__entity_map){ash__ghosts_visible, &peer->replicator.ghosts};
    return ash__endpoint_enter(&peer->endpoint, &server->snapshot.schema, &peer->seat.member, true,
                               err);
}

ash_status ash__lobby_serve(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    const ash_member *member = &peer->seat.member;

    if (!member->playing && server->stage >= ASH_SERVER_ENDING) {
        return ash_fail(err, ASH_IO, "the match is over");
    }
    if (!peer->seated && (server->now_ns - peer->admitted_ns) / 3 > server->desc.timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: it never asked for a seat");
    }
    if (peer->upload.size > 0) {
        ASH_TRY(take_upload(peer, err));
    }
    if (server->rosters_left == 0) {
        return ASH_OK;
    }
    if (member->ready && !member->playing && peer->upload.size == 0 &&
        server->stage == ASH_SERVER_PLAYING) {
        return enter_match(peer, err);
    }

    /* One roster at a time, so that a client who keeps changing its mind fills nobody's queue. */
    if (peer->roster_due && !peer->sent_end &&
        ash__connection_drained(&peer->endpoint.connection)) {
        return send_roster(peer, err);
    }
    return ASH_OK;
}

/* client.c: takes a client through its stages, and orders the work of a poll. The first failure
 * closes the client for good. */
#include "net/client/state.h"

enum { MAX_DATAGRAMS_PER_POLL = 4096 };

#define HANDSHAKE_RETRY_NS (100 * ASH__MILLISECOND)

/* After this much silence it starts a second handshake. It takes to that if the server answers it
 * and the connection stays silent for a while more, as a server that has only stalled would not. */
#define PROBE_SILENCE_NS ASH__SECOND
#define PROBE_WAIT_NS (400 * ASH__MILLISECOND)

static void count_traffic(ash_client *client) {
    client->info.traffic = client->endpoint.connection.traffic;
    client->info.traffic.bytes_sent += client->handshake.bytes_sent;
    client->info.traffic.bytes_received += client->handshake.bytes_received;
}

/* Only a client that was challenged has keys with which to say goodbye. One whose connection is
 * lost says none, so that its seat may be held. */
static void disconnect(ash_client *client, ash_client_stage stage, const char *reason) {
    const bool is_lost = client->info.stage == ASH_CLIENT_PLAYING &&
                         ash__connection_is_lost(&client->endpoint.connection);
    if (client->connector.challenged && client->info.stage < ASH_CLIENT_FINISHED && !is_lost) {
        ash__connection_close(&client->endpoint.connection, reason);
    }
    client->info.stage = stage;
    client->endpoint.open = false;
    count_traffic(client);
}

/* Closes the client if its work, which wrote to client->failure, has failed. */
static ash_status close_on_failure(ash_client *client, ash_status status, ash_error *err) {
    if (status != ASH_OK) {
        client->failure.status = status;
        disconnect(client, ASH_CLIENT_CLOSED, client->failure.message);
        if (err) {
            *err = client->failure;
        }
    }
    count_traffic(client);
    return status;
}

/* Hooks and systems run inside the work, and must not free or re-enter what is in use. */
static ash_status run_guarded(ash_client *client, ash_status (*work)(ash_client *, ash_error *),
                              ash_error *err) {
    if (client->busy) {
        return ash_fail(err, ASH_INVALID,
                        "the client was polled or stepped from a hook or a system");
    }

    /* Such a tick has sent no input, so it would be corrected every time. */
    if (client->info.stage == ASH_CLIENT_PLAYING &&
        ash_tick(client->schema.world) > client->world_tick) {
        const ash_status status = ash_fail(
            &client->failure, ASH_INVALID,
            "the replica was given to ash_step in the match: use ash_client_step in its place");
        return close_on_failure(client, status, err);
    }

    client->busy = true;
    const ash_status status = work(client, &client->failure);
    client->busy = false;
    client->world_tick = client->joined ? ash_tick(client->schema.world) : 0;
    return close_on_failure(client, status, err);
}

/* ---- Messages ---- */

static ash_status receive_greeting(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash_client_info *info = &client->info;
    ash_take_text(reader, info->label, sizeof info->label);
    info->seed = ash_take_bits(reader, 64);
    info->tick_rate = ash__take_below(reader, 4, ASH__MAX_TICK_RATE + 1);
    client->update_ticks = ash__take_below(reader, 4, ASH__MAX_TICK_RATE + 1);
    info->speed = ash__take_below(reader, 4, ASH__MAX_SPEED + 1);
    info->teams = ash__take_below(reader, 4, ASH_MAX_CLIENTS + 1);

    size_t size;
    const unsigned char *briefing = ash__take_rest(reader, &size);
    reader->failed |= !ash__is_printable(info->label);
    ASH_TRY(ash__check_message(reader, err));

    client->briefing.allocator = client->desc.allocator;
    client->briefing.size = 0;
    ash__put(&client->briefing, briefing, size);
    if (client->briefing.failed) {
        return ash_no_memory(err);
    }
    info->briefing = client->briefing.data;
    info->briefing_size = size;

    client->clock.ticks_per_ns = (double)info->tick_rate * info->speed / (double)ASH__SECOND;
    info->stage = info->resumes > 0 ? ASH_CLIENT_LOBBY : ASH_CLIENT_GREETED;
    return ASH_OK;
}

/* A roster is always whole, so it replaces the last. A member is stored only once it has been read
 * and checked. */
static ash_status receive_roster(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash_client_info *info = &client->info;
    const uint64_t own_seat = ash_take_bits(reader, 8);

    for (info->member_count = 0; ash__take_flag(reader);) {
        ash_member member = {.seat = (uint32_t)ash_take_bits(reader, 8)};
        member.player = ash__take_below(reader, 4, UINT64_C(1) << 32);
        member.team = ash__take_below(reader, 4, ASH_MAX_CLIENTS + 1);
        member.ready = ash__take_flag(reader);
        member.playing = ash__take_flag(reader);
        ash_take_text(reader, member.name, sizeof member.name);
        ash__take_looks(reader, &member);

        reader->failed |= info->member_count == ASH_MAX_CLIENTS || !ash__is_printable(member.name);
        if (!reader->failed) {
            client->members[info->member_count++] = member;
            info->self = member.seat == own_seat ? member : info->self;
        }
    }

    info->stage = ASH_MAX(info->stage, ASH_CLIENT_LOBBY);
    return ash__check_message(reader, err);
}

/* The order matters: the entity maps exist before the adapters enter, and the adapters have
 * entered before the last client's entities go through their `vanishing`. */
static ash_status receive_start(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    const uint64_t tick = ash__take_tick(reader);
    const uint64_t world_tick = ash__take_tick(reader);
    ASH_TRY(ash__check_message(reader, err));

    /* The host has loaded a save or restored a checkpoint. */
    if (client->info.stage == ASH_CLIENT_PLAYING) {
        return ash__prediction_renumber(client, tick, world_tick, err);
    }

    ash__clock_start(client, tick);
    ash__clock_renumber(client, tick, world_tick);
    client->prediction.confirmed_tick = tick;
    client->info.stage = ASH_CLIENT_PLAYING;

    ASH_TRY(ash__replica_begin(client, err));
    ASH_TRY(
        ash__endpoint_enter(&client->endpoint, &client->schema, &client->info.self, false, err));
    ASH_TRY(ash__replica_sweep(client, err));
    return ash__prediction_begin(client, err);
}

/* The prediction is reviewed first, because an update overwrites what it would compare. */
static ash_status receive_update(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash__update_header header;
    if (!ash__replica_take_header(&client->replica, reader, &header)) {
        return reader->failed ? ash__check_message(reader, err) : ASH_OK;
    }

    ASH_TRY(ash__prediction_review(client, err));
    return ash__replica_apply(client, &header, reader, err);
}

static ash_status receive_clock(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    const uint64_t tick = ash__take_tick(reader);
    const uint64_t received = ash__take_tick(reader);
    const uint64_t late = ash_take_number(reader, 0);
    ASH_TRY(ash__check_message(reader, err));

    ash__clock_receive(client, tick);
    ash__clock_receive_late(client, tick, late);
    client->input_history.received = ASH_MAX(client->input_history.received, received);
    return ASH_OK;
}

/* The end is only noted here. The world is settled after the poll's messages, outside the
 * connection that is delivering this one. */
static ash_status receive_end(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    client->info.server_tick = ash__take_tick(reader);
    client->info.server_hash = ash_take_bits(reader, 64);
    ASH_TRY(ash__check_message(reader, err));

    client->received_end = true;
    return ASH_OK;
}

static ash_status receive_in_match(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    switch (reader->data[0]) {
    case ASH__START:
        return receive_start(client, reader, err);
    case ASH__UPDATE:
        return receive_update(client, reader, err);
    case ASH__CLOCK:
        return receive_clock(client, reader, err);
    case ASH__OFFER:
        return ash__replica_receive_offer(client, reader, err);
    case ASH__ASSET:
        return ash__replica_receive_asset(client, reader, err);
    case ASH__EVENTS:
        return ash__events_receive(client, reader, err);
    case ASH__END:
        return receive_end(client, reader, err);
    default:
        return ash__endpoint_receive_adapter(&client->endpoint, reader->data, reader->size, err);
    }
}

static ash_status receive_message(void *user, const unsigned char *data, size_t size,
                                  ash_delivery delivery, ash_error *err) {
    ash_client *client = user;
    ash_bit_reader reader = {.data = data, .size = size, .at = 8};

    /* An unreliable message may overtake the start of the match, or arrive after its end. */
    if (client->received_end ||
        (delivery == ASH_UNRELIABLE && client->info.stage != ASH_CLIENT_PLAYING)) {
        return ASH_OK;
    }

    if (data[0] == ASH__GREETING && client->info.stage == ASH_CLIENT_CONNECTING) {
        return receive_greeting(client, &reader, err);
    }
    if (data[0] == ASH__ROSTER && client->said_hello) {
        return receive_roster(client, &reader, err);
    }
    if (data[0] == ASH__START && client->info.stage == ASH_CLIENT_LOBBY) {
        return receive_start(client, &reader, err);
    }

    /* Before the match no adapter has entered, so the endpoint refuses whatever else comes. */
    return client->info.stage == ASH_CLIENT_PLAYING
               ? receive_in_match(client, &reader, err)
               : ash__endpoint_receive_adapter(&client->endpoint, data, size, err);
}

/* ---- The handshake ---- */

static void send_handshake(ash_client *client, const ash__connector *connector) {
    ash_datagram datagram = {.address = client->desc.server};
    ash__connector_write(connector, &datagram);
    client->desc.transport.send(client->desc.transport.user, client->now_ns, &datagram);

    client->handshake_sent_ns = client->now_ns;
    client->handshake.bytes_sent += datagram.size;
}

/* The response is repeated until the greeting comes. */
static void open_connection(ash_client *client) {
    const ash__connection_desc desc = {
        .transport = client->desc.transport,
        .address = client->desc.server,
        .keys = ash__connector_keys(&client->connector),
        .timeout_ns = client->desc.timeout_ns,
        .max_received = ASH_MAX_SERVER_MESSAGE + 1,
        .max_queued = 16 * (size_t)ASH_MAX_CLIENT_MESSAGE,
        .deliver = receive_message,
        .user = client,
    };
    ash__endpoint_init(&client->endpoint, &desc, &client->desc.allocator, client->now_ns);
    send_handshake(client, &client->connector);
}

/* The connection opens at the first challenge. */
static ash_status receive_handshake(ash_client *client, const ash_datagram *datagram,
                                    ash_error *err) {
    const bool was_challenged = client->connector.challenged;
    client->handshake.bytes_received += datagram->size;
    ASH_TRY(ash__connector_receive(&client->connector, datagram, err));

    if (!was_challenged && client->connector.challenged) {
        open_connection(client);
    }
    return ASH_OK;
}

/* The server keeps nothing about a stranger, so all retrying falls to the client. */
static ash_status retry_handshake(ash_client *client, ash_error *err) {
    if (client->now_ns - client->began_ns > client->desc.timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: the server did not answer in %lu ms",
                        (unsigned long)(client->desc.timeout_ns / ASH__MILLISECOND));
    }
    if (client->handshake.bytes_sent == 0 ||
        client->now_ns - client->handshake_sent_ns >= HANDSHAKE_RETRY_NS) {
        send_handshake(client, &client->connector);
    }
    return ASH_OK;
}

/* ---- Resuming ---- */

/* Starts again from the probe's challenge. The world's entities go as the match begins anew. */
static ash_status resume(ash_client *client, ash_error *err) {
    ASH_TRY(ash__spawns_rewind(client, UINT64_MAX, err));
    ash__events_publish(client, true);
    count_traffic(client);
    client->handshake = client->info.traffic;

    client->endpoint.resuming = true;
    ash__endpoint_release(&client->endpoint);
    ash__replica_release(client);
    memset(&client->endpoint, 0, sizeof client->endpoint);
    memset(&client->input_history, 0, sizeof client->input_history);
    client->divergence = (ash__divergence){.binding = client->divergence.binding};
    client->prediction = (ash__prediction){0};
    client->clock = (ash__clock){0};

    client->info.stage = ASH_CLIENT_CONNECTING;
    client->info.resumes++;
    client->began_ns = client->now_ns;
    client->said_hello = client->is_probing = false;
    client->choice_due = client->wanted_ready = true;
    client->upload.size = 0;

    client->connector = client->probe;
    client->connector.claim.insists = true;
    open_connection(client);
    client->endpoint.resuming = true;
    return ASH_OK;
}

static ash_status watch_silence(ash_client *client, ash_error *err) {
    if (ash__connection_silence(&client->endpoint.connection) < PROBE_SILENCE_NS) {
        client->is_probing = false;
        return ASH_OK;
    }

    if (!client->is_probing) {
        client->probe = client->connector;
        ASH_TRY(ash__connector_renew(&client->probe, &client->desc.transport, err));
        client->is_probing = true;
    }
    if (client->probe.challenged) {
        return client->now_ns - client->probe_answered_ns > PROBE_WAIT_NS ? resume(client, err)
                                                                          : ASH_OK;
    }

    client->probe_answered_ns = client->now_ns;
    if (client->now_ns - client->handshake_sent_ns >= HANDSHAKE_RETRY_NS) {
        send_handshake(client, &client->probe);
    }
    return ASH_OK;
}

/* ---- A poll ---- */

/* The greeting is the only sign that the response was accepted, so handshake datagrams are read
 * until it comes. */
static ash_status receive(ash_client *client, ash_error *err) {
    const ash_transport *transport = &client->desc.transport;
    ash_datagram datagram;

    for (uint32_t received = 0; received < MAX_DATAGRAMS_PER_POLL && !client->received_end &&
                                transport->receive(transport->user, client->now_ns, &datagram);
         received++) {
        if (datagram.size == 0 ||
            memcmp(&datagram.address, &client->desc.server, sizeof(ash_address)) != 0) {
            continue;
        }

        if (datagram.data[0] == ASH__DATA && client->connector.challenged) {
            ASH_TRY(ash__connection_receive(&client->endpoint.connection, &datagram, err));
        } else if (client->info.stage == ASH_CLIENT_CONNECTING) {
            ASH_TRY(receive_handshake(client, &datagram, err));
        } else if (client->is_probing) {
            ASH_TRY(ash__connector_receive(&client->probe, &datagram, err));
        }
    }

    /* A server may close the transport as soon as it has sent the end of the match. */
    return transport->check && !client->received_end ? transport->check(transport->user, err)
                                                     : ASH_OK;
}

static ash_status send_upload(ash_client *client, ash_error *err) {
    if (client->upload.size == 0) {
        return ASH_OK;
    }

    (void)ash__endpoint_begin(&client->endpoint, ASH__UPLOAD);
    ash__put(&client->endpoint.message, client->upload.data, client->upload.size);
    client->endpoint.connection.desc.max_queued += client->upload.size;
    return ash__endpoint_send(&client->endpoint, ASH_RELIABLE, err);
}

/* The host may join or choose before the greeting has come, so its wishes are kept and sent from
 * here. Only the latest choice goes. */
static ash_status send_lobby_messages(ash_client *client, ash_error *err) {
    if (client->joined && !client->said_hello) {
        ash_bit_writer writer = ash__endpoint_begin(&client->endpoint, ASH__HELLO);
        ash_put_text(&writer, client->wanted.name);
        ash__put_looks(&writer, &client->wanted);
        ash__put(writer.bytes, client->schema.manifest.data, client->schema.manifest.size);
        ASH_TRY(ash__endpoint_send(&client->endpoint, ASH_RELIABLE, err));
        ASH_TRY(send_upload(client, err));
        client->said_hello = true;
    }

    if (client->said_hello && client->choice_due) {
        ash_bit_writer writer = ash__endpoint_begin(&client->endpoint, ASH__CHOICE);
        ash_put_number(&writer, client->wanted_team, 4);
        ash__put_flag(&writer, client->wanted_ready);
        ASH_TRY(ash__endpoint_send(&client->endpoint, ASH_RELIABLE, err));
        client->choice_due = false;
    }
    return ASH_OK;
}

static ash_status play(ash_client *client, ash_error *err) {
    ASH_TRY(ash__replica_relink(client, err));
    if (client->received_end) {
        ASH_TRY(ash__prediction_end(client, err));
        ash__events_publish(client, true);
        disconnect(client, ASH_CLIENT_FINISHED, "the match is over");
        return ASH_OK;
    }

    ash__clock_advance(client);
    ASH_TRY(ash__prediction_correct(client, err));
    ash__events_publish(client, false);

    /* While the host keeps up, the report that follows its last due tick carries everything. */
    if (!client->caught_up || !ash_client_due(client)) {
        ASH_TRY(ash__send_report(client, err));
    }
    client->caught_up = false;
    return ash__connection_flush(&client->endpoint.connection, err);
}

static ash_status run_poll(ash_client *client, ash_error *err) {
    ASH_TRY(receive(client, err));
    if (client->info.stage == ASH_CLIENT_PLAYING && !client->received_end) {
        ASH_TRY(watch_silence(client, err));
    }

    if (client->info.stage == ASH_CLIENT_CONNECTING) {
        return retry_handshake(client, err);
    }
    if (client->info.stage == ASH_CLIENT_PLAYING) {
        return play(client, err);
    }
    ASH_TRY(send_lobby_messages(client, err));
    return ash__connection_flush(&client->endpoint.connection, err);
}

/* Time never goes back, whatever the host's clock does. A finished client still advances its render
 * tick, so that the last samples play out. */
ash_status ash_client_poll(ash_client *client, uint64_t now_ns, ash_error *err) {
    if (!client->polled) {
        client->polled = true;
        client->began_ns = now_ns;
    }
    client->now_ns = ASH_MAX(now_ns, client->now_ns);
    client->endpoint.connection.now_ns = client->now_ns;

    if (client->info.stage == ASH_CLIENT_FINISHED) {
        ash__clock_advance(client);
        return ASH_OK;
    }
    if (client->info.stage == ASH_CLIENT_CLOSED) {
        return close_on_failure(client, client->failure.status, err);
    }
    return run_guarded(client, run_poll, err);
}

/* ---- Ticks ---- */

bool ash_client_due(const ash_client *client) {
    return client->info.stage == ASH_CLIENT_PLAYING &&
           ash__clock_now(client) < ash__clock_target(client);
}

/* While the client catches up on several ticks, one report after the last carries all their
 * inputs. */
static ash_status step(ash_client *client, ash_error *err) {
    ASH_TRY(ash__prediction_step(client, err));
    if (ash_client_due(client)) {
        return ASH_OK;
    }

    client->caught_up = true;
    ASH_TRY(ash__send_report(client, err));
    return ash__connection_flush(&client->endpoint.connection, err);
}

ash_status ash_client_step(ash_client *client, ash_error *err) {
    if (client->info.stage != ASH_CLIENT_PLAYING) {
        return ash_fail(err, ASH_INVALID, "the client is not playing");
    }
    return run_guarded(client, step, err);
}

/* ---- Joining ---- */

/* Lets go of the world. It may be called twice, or after a join that failed halfway. */
static void release_world(ash_client *client) {
    if (client->spawns.count > 0) {
        (void)ash__spawns_rewind(client, UINT64_MAX, NULL);
    }
    ash__replica_release(client);
    ash__divergence_release(client);
    ash__schema_release(&client->schema);

    client->prediction.systems_seen = client->prediction.extensions_seen = 0;
    client->corrections = (ash__corrections){0};
    client->spawns = (ash__early_spawns){0};
    client->events = (ash__event_queue){0};
    client->upload = (ash_bytes){0};
    client->endpoint.schema = NULL;
    client->joined = false;
}

/* The host may destroy the world first. The client lets go while the world is still whole, and is
 * left closed, so that destroying it later is safe. */
static void on_world_destroyed(ash_client *client) {
    client->spawns.count = 0;
    if (client->info.stage != ASH_CLIENT_CLOSED) {
        ash_error_set(&client->failure, ASH_INVALID, "the replica was destroyed");
        disconnect(client, ASH_CLIENT_CLOSED, client->failure.message);
    }
    ash__endpoint_release(&client->endpoint);
    release_world(client);
}

/* If a component is listed twice, the first entry counts, but for a `jumps` or an `advance` that it
 * lacks. */
static ash_status interpolate(ash_client *client, const ash_interpolated *wanted, ash_error *err) {
    const ash_component *component = wanted->component;
    if (!component) {
        return ASH_OK;
    }

    const uint32_t type_id = ash__schema_find_type(&client->schema, component);
    if (type_id == UINT32_MAX || component->size == 0 || component->flags & ASH_BUFFER) {
        return ash_fail(err, ASH_INVALID,
                        "\"%s\" cannot be interpolated: it must be registered and replicated, "
                        "and neither a tag nor a buffer",
                        component->name);
    }

    ash_interpolated *drawn = &client->schema.types.items[type_id].drawn;
    *drawn = drawn->component ? *drawn : *wanted;
    drawn->jumps = drawn->jumps ? drawn->jumps : wanted->jumps;
    drawn->advance = drawn->advance ? drawn->advance : wanted->advance;
    return ASH_OK;
}

static ash_status choose_interpolated(ash_client *client, const ash_join_desc *desc,
                                      ash_error *err) {
    for (uint32_t i = 0; i < ASH_MAX_INTERPOLATED; i++) {
        ASH_TRY(interpolate(client, &desc->interpolated[i], err));
    }
    for (uint32_t i = 0; i < client->schema.adapter_count; i++) {
        const ash_interpolated *wanted = &client->schema.protocol.adapters[i].interpolated;

        /* An adapter whose module is missing says so itself. */
        if (wanted->component &&
            ash_component_find(client->schema.world, wanted->component->name, NULL)) {
            ASH_TRY(interpolate(client, wanted, err));
        }
    }

    client->interpolation_ticks = desc->interpolation_ticks;
    return ASH_OK;
}

static ash_status keep_upload(ash_client *client, const ash_join_desc *desc, ash_error *err) {
    const ash_adapter *uploader = client->schema.uploader;
    if (desc->upload_size > 0 && !uploader) {
        return ash_fail(err, ASH_INVALID, "this game takes no upload");
    }
    if (uploader && desc->upload_size > uploader->max_upload) {
        return ash_fail(err, ASH_LIMIT, "the upload has %lu bytes, and the limit is %lu",
                        (unsigned long)desc->upload_size, (unsigned long)uploader->max_upload);
    }

    client->upload.allocator = *client->schema.allocator;
    ash__put(&client->upload, desc->upload, desc->upload_size);
    return client->upload.failed ? ash_no_memory(err) : ASH_OK;
}

static ash_status prepare(ash_client *client, ash_world *world, const ash_join_desc *desc,
                          ash_error *err) {
    ASH_TRY(ash__schema_init(&client->schema, world, desc->protocol, err));
    ASH_TRY(choose_interpolated(client, desc, err));
    ASH_TRY(keep_upload(client, desc, err));
    ASH_TRY(ash__divergence_init(client, err));
    return ash__prediction_check_systems(client, err);
}

ash_status ash_client_join(ash_client *client, ash_world *world, const ash_join_desc *desc,
                           ash_error *err) {
    const ash_join_desc settings = desc ? *desc : (ash_join_desc){0};
    const char *name = settings.name ? settings.name : "";

    if (client->joined) {
        return ash_fail(err, ASH_INVALID, "the client has joined already");
    }
    if (!ash_world_settings(world)->replica) {
        return ash_fail(err, ASH_INVALID, "a client's world must be created with replica = true");
    }
    if (strlen(name) > ASH_MAX_MEMBER_NAME || !ash__is_printable(name)) {
        return ash_fail(err, ASH_INVALID, "a name is up to %d bytes of printable UTF-8",
                        ASH_MAX_MEMBER_NAME);
    }

    const ash_status status = prepare(client, world, &settings, err);
    if (status != ASH_OK) {
        release_world(client);
        return status;
    }

    client->wanted =
        (ash_member){.avatar = settings.avatar, .frame = settings.frame, .banner = settings.banner};
    memcpy(client->wanted.name, name, strlen(name));
    client->joined = true;
    client->divergence.binding->on_world_destroyed = on_world_destroyed;
    client->wanted_ready = !settings.start_unready;
    client->choice_due = true;
    return ASH_OK;
}

static ash_status choose(ash_client *client, uint32_t team, bool ready, ash_error *err) {
    if (!client->joined || client->info.stage > ASH_CLIENT_LOBBY) {
        return ash_fail(err, ASH_INVALID,
                        "only a client that has joined, and is not yet playing, can choose");
    }

    client->wanted_team = team;
    client->wanted_ready = ready;
    client->choice_due = true;
    return ASH_OK;
}

ash_status ash_client_set_team(ash_client *client, uint32_t team, ash_error *err) {
    return choose(client, team, client->wanted_ready, err);
}

ash_status ash_client_set_ready(ash_client *client, bool ready, ash_error *err) {
    return choose(client, client->wanted_team, ready, err);
}

/* ---- Its life ---- */

ash_client *ash_client_create(const ash_client_desc *desc, ash_error *err) {
    ash_client_desc settings = desc ? *desc : (ash_client_desc){0};
    ash__connector connector;
    if (ash__connector_init(&connector, &settings.transport, settings.password, err) != ASH_OK) {
        return NULL;
    }

    ash_client *client = ash_obtain(&settings.allocator, 1, sizeof *client);
    if (!client) {
        (void)ash_no_memory(err);
        return NULL;
    }

    if (memcmp(settings.secret, client->info.secret, ASH_SECRET_SIZE) != 0) {
        memcpy(&connector.claim.secret, settings.secret, ASH_SECRET_SIZE);
    }
    memcpy(client->info.secret, &connector.claim.secret, ASH_SECRET_SIZE);

    settings.password = NULL;
    settings.timeout_ns = settings.timeout_ns ? settings.timeout_ns : ASH__DEFAULT_TIMEOUT_NS;
    client->desc = settings;
    client->connector = connector;
    client->info.members = client->members;
    return client;
}

void ash_client_destroy(ash_client *client) {
    if (!client) {
        return;
    }

    if (client->busy && client->joined) {
        ash__net_mistake(client->schema.world,
                         "ash_client_destroy was called from a hook or a system");
        return;
    }

    disconnect(client, ASH_CLIENT_CLOSED, "left");
    ash__endpoint_release(&client->endpoint);
    release_world(client);
    ash_bytes_release(&client->briefing);

    const ash_allocator allocator = client->desc.allocator;
    ash_release(&allocator, client, 1, sizeof *client);
}

const ash_client_info *ash_client_info_of(const ash_client *client) {
    return &client->info;
}

ash_channel *ash_client_channel(ash_client *client, const char *adapter) {
    return client->info.stage == ASH_CLIENT_CLOSED
               ? NULL
               : ash__endpoint_channel(&client->endpoint, adapter);
}

uint64_t ash_client_hash(ash_client *client) {
    return ash__endpoint_hash(&client->endpoint);
}

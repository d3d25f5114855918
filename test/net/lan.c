/* lan.c: a server and its clients in one process. */
#include "test/net/lan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FRAMES = 6000 };

ASH_COMPONENT(Place, ASH_REPLICATED, ASH_FIELD_WITH(Place, x, ASH_F32, NULL, 1.0F / 64),
              ASH_FIELD_WITH(Place, y, ASH_F32, NULL, 1.0F / 64));
ASH_COMPONENT(Vigour, ASH_REPLICATED, ASH_FIELD(Vigour, points), ASH_FIELD(Vigour, most));
ASH_COMPONENT(Plating, ASH_REPLICATED | ASH_SPARSE, ASH_FIELD(Plating, thickness));
ASH_COMPONENT(Aim, ASH_REPLICATED, ASH_FIELD(Aim, target));
ASH_COMPONENT(Cargo, ASH_REPLICATED | ASH_BUFFER, ASH_FIELD(Cargo, item), ASH_FIELD(Cargo, from));
ASH_COMPONENT(Statutes, ASH_RULE, ASH_FIELD(Statutes, words));
ASH_COMPONENT(Weather, ASH_REPLICATED | ASH_RESOURCE, ASH_FIELD(Weather, wind));
ASH_COMPONENT(Skin, ASH_REPLICATED, ASH_FIELD(Skin, asset));
ASH_COMPONENT(Pilot, ASH_REPLICATED, ASH_FIELD(Pilot, player));
ASH_COMPONENT(Musing, 0, ASH_FIELD(Musing, value));
ASH_TAG(Famous, ASH_REPLICATED);

static void *decode_skin(const ash_allocator *allocator, const ash_asset_desc *source,
                         ash_error *err) {
    (void)allocator;
    if (source->size == 0 || *(const char *)source->data == '!') {
        *err = (ash_error){ASH_BAD_DATA, "not a skin"};
        return NULL;
    }
    return (void *)source->data;
}

static void destroy_skin(const ash_allocator *allocator, void *decoded) {
    (void)allocator;
    (void)decoded;
}

const ash_asset_kind skin_kind = {"skin", decode_skin, destroy_skin};

/* ---- The tap ---- */

static void tap_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    tap *self = user;
    assert_in_range(datagram->size, 1, ASH_MAX_DATAGRAM);

    self->last_sent = *datagram;
    if (self->sent_count < TAP_DATAGRAMS) {
        self->first_sent[self->sent_count++] = *datagram;
    }
    if (!self->mute) {
        self->inner.send(self->inner.user, now_ns, datagram);
    }
}

static bool tap_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    tap *self = user;
    if (self->releases && self->held_count > 0) {
        *datagram = self->held[--self->held_count];
        return true;
    }

    while (now_ns >= self->busy_until_ns &&
           self->inner.receive(self->inner.user, now_ns, datagram)) {
        if (self->bytes_a_second > 0) {
            self->busy_until_ns =
                now_ns + datagram->size * 1000 * MILLISECOND / self->bytes_a_second;
        }
        if (self->holds && self->held_count < TAP_DATAGRAMS) {
            self->held[self->held_count++] = *datagram;
        } else if (!self->deaf) {
            self->last_received = *datagram;
            return true;
        }
    }
    return false;
}

static bool tap_entropy(void *user, void *data, size_t size) {
    const tap *self = user;
    return self->inner.entropy(self->inner.user, data, size);
}

/* ---- Setting up ---- */

static void note_leave(void *user, const ash_seat_info *seat, const char *reason) {
    lan *self = user;
    self->left = *seat;
    self->left_count++;
    (void)snprintf(self->left_reason, sizeof self->left_reason, "%s", reason);
}

ash_world *lan_world(const lan *self, const ash_world_desc *desc) {
    const ash_component *const components[] = {ASH_ID(Place),   ASH_ID(Vigour), ASH_ID(Plating),
                                               ASH_ID(Aim),     ASH_ID(Cargo),  ASH_ID(Statutes),
                                               ASH_ID(Weather), ASH_ID(Skin),   ASH_ID(Pilot),
                                               ASH_ID(Musing),  ASH_ID(Famous)};
    ash_world *world = ash_world_create(desc, NULL);
    assert_non_null(world);

    /* A replica registers them backwards, as the order must not matter. */
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        assert_ok(ash_register(world, components[desc->replica ? COUNT_OF(components) - 1 - i : i],
                               NULL));
    }
    assert_ok(ash_asset_kind_add(world, &skin_kind, NULL));

    if (self->desc.install) {
        self->desc.install(world);
    }
    return world;
}

lan *lan_create(const lan_desc *desc) {
    lan *self = calloc(1, sizeof *self);
    assert_non_null(self);
    if (desc) {
        self->desc = *desc;
    }

    /* An adapter with no hooks, for its channel, which finds a client's copy of an entity. */
    ash_adapter *last = self->desc.protocol.adapters;
    while (last->name) {
        last++;
    }
    last->name = "lan";

    ash_server_desc *server = &self->desc.server;
    self->link = ash_link_create(&self->desc.link, NULL);
    assert_ok(ash_link_open(self->link, &server->transport, &self->address, NULL));
    server->transport.host = self->desc.host;
    server->protocol = &self->desc.protocol;
    server->on_leave = note_leave;
    server->user = self;

    ash_error err = {0};
    self->world = lan_world(self, &(ash_world_desc){.allocator = self->desc.allocator});
    self->server = ash_server_create(self->world, server, &err);
    assert_string_equal(err.message, "");
    return self;
}

void lan_destroy(lan *self) {
    for (uint32_t i = 0; i < self->guest_count; i++) {
        ash_client_destroy(self->guests[i].client);
        ash_world_destroy(self->guests[i].world);
    }
    ash_server_destroy(self->server);
    ash_world_destroy(self->world);
    ash_link_destroy(self->link);
    free(self);
}

guest *lan_connect(lan *self, const ash_client_desc *desc) {
    assert_true(self->guest_count < LAN_CLIENTS);
    guest *who = &self->guests[self->guest_count++];
    assert_ok(ash_link_open(self->link, &who->tap.inner, NULL, NULL));

    ash_client_desc settings = desc ? *desc : (ash_client_desc){0};
    settings.transport = (ash_transport){tap_send, tap_receive, tap_entropy, .user = &who->tap};
    settings.server = self->address;

    who->lan = self;
    who->world =
        lan_world(self, &(ash_world_desc){.replica = true, .allocator = settings.allocator});
    who->client = ash_client_create(&settings, NULL);
    assert_non_null(who->client);
    who->info = ash_client_info_of(who->client);
    return who;
}

void lan_join(guest *who, const ash_join_desc *desc) {
    ash_join_desc settings = desc ? *desc : (ash_join_desc){0};
    settings.protocol = settings.protocol ? settings.protocol : &who->lan->desc.protocol;
    assert_ok(ash_client_join(who->client, who->world, &settings, NULL));
}

guest *lan_add(lan *self) {
    guest *who = lan_connect(self, NULL);
    lan_join(who, NULL);

    for (uint32_t frame = 0; who->info->stage != ASH_CLIENT_PLAYING || !lan_seat(who)->up_to_date;
         frame++) {
        assert_string_equal(who->err.message, "");
        assert_true(frame < MOST_FRAMES);
        lan_run(self, 1);
    }
    return who;
}

/* ---- Running ---- */

static void run_guest(guest *who) {
    if (!who->client || who->asleep ||
        ash_client_poll(who->client, who->lan->now_ns, &who->err) != ASH_OK) {
        return;
    }

    while (ash_client_due(who->client)) {
        if (who->play) {
            who->play(who);
        }
        (void)ash_client_step(who->client, &who->err);
    }
}

void lan_run(lan *self, uint32_t frames) {
    for (; frames > 0; frames--) {
        ash_error err = {0};
        self->now_ns += FRAME_NS;
        ash_status status = ash_server_poll(self->server, self->now_ns, &err);
        while (status == ASH_OK && ash_server_due(self->server)) {
            status = ash_server_step(self->server, &err);
        }
        if (status != ASH_OK) {
            fail_msg("the server failed: %s", err.message);
        }

        for (uint32_t i = 0; i < self->guest_count; i++) {
            run_guest(&self->guests[i]);
        }
    }
}

const ash_seat_info *lan_seat(const guest *who) {
    const ash_seat_info *seat = ash_server_seat(who->lan->server, who->info->self.seat);
    if (!seat) {
        fail_msg("the client has no seat: %s", who->lan->left_reason);
    }
    return seat;
}

static bool is_playing(const guest *who) {
    return who->client && !who->asleep && who->info->stage == ASH_CLIENT_PLAYING;
}

static bool all_up_to_date(const lan *self) {
    for (uint32_t i = 0; i < self->guest_count; i++) {
        if (is_playing(&self->guests[i]) && !lan_seat(&self->guests[i])->up_to_date) {
            return false;
        }
    }
    return true;
}

void lan_settle(lan *self) {
    uint32_t playing = 0;
    for (uint32_t i = 0; i < self->guest_count; i++) {
        playing += is_playing(&self->guests[i]);
    }

    /* Long enough for an update to look at what the test has just done. */
    lan_run(self, 4);
    for (uint32_t frame = 0; !all_up_to_date(self); frame++) {
        assert_true(frame < MOST_FRAMES);
        lan_run(self, 1);
    }

    for (uint32_t i = 0; i < self->guest_count; i++) {
        const guest *who = &self->guests[i];
        if (is_playing(who)) {
            playing -= playing > 0;
            assert_int_equal(ash_client_hash(who->client),
                             ash_server_hash(self->server, who->info->self.seat));
        }
    }
    if (playing > 0) {
        fail_msg("a client was dropped: %s", self->left_reason);
    }
}

void lan_finish(lan *self) {
    uint64_t hashes[LAN_CLIENTS] = {0};
    for (uint32_t i = 0; i < self->guest_count; i++) {
        if (is_playing(&self->guests[i])) {
            hashes[i] = ash_server_hash(self->server, self->guests[i].info->self.seat);
        }
    }

    ash_server_finish(self->server);
    for (uint32_t frame = 0; ash_server_stage_of(self->server) != ASH_SERVER_OVER; frame++) {
        assert_true(frame < MOST_FRAMES);
        lan_run(self, 1);
    }

    for (uint32_t i = 0; i < self->guest_count; i++) {
        const guest *who = &self->guests[i];
        if (hashes[i] != 0) {
            assert_string_equal(who->err.message, "");
            assert_int_equal(who->info->stage, ASH_CLIENT_FINISHED);
            assert_int_equal(who->info->server_hash, hashes[i]);
            assert_int_equal(ash_client_hash(who->client), hashes[i]);
        }
    }
}

ash_entity lan_copy(const guest *who, ash_entity entity) {
    return ash_channel_entity(ash_client_channel(who->client, "lan"), entity.bits);
}

uint32_t count_with(ash_world *world, const ash_component *component) {
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, NULL);
    const uint32_t count = ash_count(world, query);
    ash_query_destroy(world, query);
    return count;
}

ash_status frail_match_open(frail_match *self, ash_server_desc server, ash_client_desc client) {
    assert_ok(ash_link_open(self->link, &server.transport, &client.server, NULL));
    assert_ok(ash_link_open(self->link, &client.transport, NULL, NULL));

    self->server = ash_server_create(self->worlds[0], &server, &self->err);
    self->client = ash_client_create(&client, &self->err);
    return self->server && self->client ? ASH_OK : self->err.status;
}

ash_status frail_match_end(frail_match *self, ash_status status) {
    ash_client_destroy(self->client);
    ash_server_destroy(self->server);
    ash_world_destroy(self->worlds[0]);
    ash_world_destroy(self->worlds[1]);
    ash_link_destroy(self->link);

    /* A server with no memory for a client drops it, or never answers. */
    const bool server_ran_out = status == ASH_IO && (strstr(self->err.message, "out of memory") ||
                                                     strstr(self->err.message, "did not answer"));
    return server_ran_out ? ASH_NO_MEMORY : status;
}

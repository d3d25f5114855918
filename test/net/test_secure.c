/* test_secure.c: who gets in with which token, and what is seen on the wire. */
#include "net/secure.h"
#include "test/net/lan.h"

#include <stdlib.h>
#include <string.h>

enum { NOW = 1000, MOST_SEEN = 4096 };

static const uint8_t key[ASH_KEY_SIZE] = {7};

/* A server, and a wiretap on what it sends. */
typedef struct rig {
    ash_link *link;
    ash_transport wire;
    ash_address address;
    ash_secure *server;
    uint64_t now_ns;
    const char *refusal;
    uint64_t sequences[MOST_SEEN];
    uint32_t sent;
    ash_datagram last_received;
} rig;

static uint64_t clock_of(void *user) {
    return NOW + ((rig *)user)->now_ns / (1000 * MILLISECOND);
}

static void note_refusal(void *user, const char *cause) {
    ((rig *)user)->refusal = cause;
}

static void tapped_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    rig *self = user;
    const size_t width = datagram->data[0] >> 4; /* Of the sequence, which comes next. */
    uint64_t sequence = 0;

    assert_in_range(width, 1, sizeof sequence);
    memcpy(&sequence, datagram->data + 1, width);
    self->sequences[self->sent++ % MOST_SEEN] = sequence;
    self->wire.send(self->wire.user, now_ns, datagram);
}

static bool tapped_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    rig *self = user;
    const bool has_come = self->wire.receive(self->wire.user, now_ns, datagram);
    self->last_received = has_come ? *datagram : self->last_received;
    return has_come;
}

static bool tapped_entropy(void *user, void *data, size_t size) {
    return ((rig *)user)->wire.entropy(((rig *)user)->wire.user, data, size);
}

static void tapped_widen(void *user) {
    ((rig *)user)->wire.widen(((rig *)user)->wire.user);
}

static ash_address public_address(uint16_t port) {
    ash_address address;
    assert_ok(ash_udp_address_read("192.0.2.1", port, &address, NULL));
    return address;
}

static void restart(rig *self, uint32_t max_clients) {
    ash_secure_destroy(self->server);
    self->server =
        ash_secure_listen(&(ash_secure_listen_desc){{tapped_send, tapped_receive, tapped_entropy,
                                                     self, .widen = tapped_widen},
                                                    key,
                                                    5,
                                                    public_address(7777),
                                                    max_clients,
                                                    clock_of,
                                                    note_refusal,
                                                    .user = self},
                          NULL);
    assert_non_null(self->server);
}

static rig *open_rig(ash_link_desc faults) {
    rig *self = calloc(1, sizeof *self);
    self->link = ash_link_create(&faults, NULL);
    assert_ok(ash_link_open(self->link, &self->wire, &self->address, NULL));
    restart(self, 0);
    return self;
}

static void close_rig(rig *self) {
    ash_secure_destroy(self->server);
    ash_link_destroy(self->link);
    free(self);
}

typedef struct pass {
    uint8_t bytes[ASH_TOKEN_SIZE];
} pass;

static ash_token token_for(const rig *self, uint64_t client_id) {
    ash_token token = {.protocol_id = 5,
                       .created = NOW - 60,
                       .expires = NOW + 60,
                       .timeout = 2,
                       .servers = {{public_address(7777)}, 1},
                       .identity = {true, client_id, "rank 3"}};
    assert_ok(ash_token_draw_keys(&token, &self->wire, NULL));
    return token;
}

static pass sealed(ash_token token) {
    pass made;
    assert_ok(ash_token_write(NULL, key, &token, made.bytes, NULL));
    return made;
}

static ash_transport new_end(const rig *self) {
    ash_transport end;
    assert_ok(ash_link_open(self->link, &end, NULL, NULL));
    return end;
}

static ash_secure *dial(const rig *self, ash_transport end, pass token) {
    ash_secure *client = ash_secure_dial(
        &(ash_secure_dial_desc){end, token.bytes, sizeof token, .server = &self->address}, NULL);
    assert_non_null(client);
    return client;
}

/* The client sends numbered datagrams of the full size, and the server echoes them. Returns how
 * many came back. None may do so twice. */
static uint32_t talk(rig *self, ash_secure *client, uint32_t frames) {
    const ash_transport ends[] = {ash_secure_transport(client), ash_secure_transport(self->server)};
    bool seen[1000] = {false};
    uint32_t count = 0;

    for (uint32_t frame = 0; frame < frames; frame++) {
        ash_datagram datagram = {.size = ASH_MAX_DATAGRAM};
        memcpy(datagram.data + 1190, &frame, sizeof frame);
        self->now_ns += FRAME_NS;
        ends[0].send(ends[0].user, self->now_ns, &datagram);

        while (ends[1].receive(ends[1].user, self->now_ns, &datagram)) {
            ends[1].send(ends[1].user, self->now_ns, &datagram);
        }
        while (ends[0].receive(ends[0].user, self->now_ns, &datagram)) {
            uint32_t number;
            memcpy(&number, datagram.data + 1190, sizeof number);
            assert_int_equal(datagram.size, ASH_MAX_DATAGRAM);
            assert_false(seen[number]);
            seen[number] = true;
            count++;
        }
    }
    return count;
}

static void whole_datagrams_cross_a_bad_link_once_each_and_unreadable(void **state) {
    static const uint8_t zeroes[64] = {0};
    (void)state;
    rig *self = open_rig((ash_link_desc)BAD_LINK);
    ash_secure *client = dial(self, new_end(self), sealed(token_for(self, 1)));

    assert_in_range(talk(self, client, 1000), 700, 900);
    assert_int_equal(self->last_received.size, ASH_MAX_WIDE_DATAGRAM);
    assert_memory_not_equal(self->last_received.data + 100, zeroes, sizeof zeroes);

    ash_secure_destroy(client);
    close_rig(self);
}

/* An ash_client learns the reason even through a link that wraps the transport. */
static void expect_failure(ash_secure *secure, const char *reason) {
    const ash_transport inner = ash_secure_transport(secure);
    ash_link *link = ash_link_create(NULL, NULL);
    ash_client_desc desc = {0};
    assert_ok(ash_link_wrap(link, &inner, &desc.transport, NULL));
    ash_client *client = ash_client_create(&desc, NULL);

    ash_error err;
    assert_int_equal(ash_client_poll(client, 0, &err), ASH_IO);
    assert_contains(err.message, reason);
    ash_client_destroy(client);
    ash_link_destroy(link);
}

static void expect_refusal(rig *self, pass token, const char *cause) {
    ash_secure *client = dial(self, new_end(self), token);
    self->sent = 0;

    assert_int_equal(talk(self, client, 150), 0);
    assert_string_equal(self->refusal, cause);
    assert_int_equal(self->sent, 0);
    expect_failure(client, "did not answer");
    ash_secure_destroy(client);
}

static void a_bad_token_gets_no_answer(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    ash_token tokens[] = {token_for(self, 1), token_for(self, 1), token_for(self, 1)};
    tokens[0].expires = NOW;
    tokens[1].protocol_id = 6;
    tokens[2].servers.addresses[0] = public_address(7778);

    expect_refusal(self, sealed(tokens[0]), "expired");
    expect_refusal(self, sealed(tokens[1]), "other_protocol");
    expect_refusal(self, sealed(tokens[2]), "other_server");

    /* Its expiry, its nonce, its sealed text and its tag. */
    static const size_t places[] = {30, 40, 70, 1084};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        pass altered = sealed(token_for(self, 1));
        altered.bytes[places[i]] ^= 0x40;
        expect_refusal(self, altered, "bad_token");
    }

    const pass used = sealed(token_for(self, 1));
    ash_secure *first = dial(self, new_end(self), used);
    assert_true(talk(self, first, 30) > 0);
    ash_secure_destroy(first);
    expect_refusal(self, used, "reused");
    close_rig(self);
}

static void a_player_is_connected_once_and_replaces_a_silent_self(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    ash_token endless = token_for(self, 1);
    endless.timeout = -1;
    ash_secure *first = dial(self, new_end(self), sealed(endless));
    ash_secure *second = dial(self, new_end(self), sealed(token_for(self, 1)));

    assert_true(talk(self, first, 30) > 0);
    assert_int_equal(talk(self, second, 50), 0);
    assert_string_equal(self->refusal, "already_connected");
    assert_true(talk(self, second, 50) > 0);
    assert_int_equal(talk(self, first, 30), 0);

    ash_secure_destroy(first);
    ash_secure_destroy(second);
    close_rig(self);
}

static void a_full_server_says_so(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    restart(self, 1);
    ash_secure *first = dial(self, new_end(self), sealed(token_for(self, 1)));
    ash_secure *second = dial(self, new_end(self), sealed(token_for(self, 2)));

    assert_true(talk(self, first, 30) > 0);
    assert_int_equal(talk(self, second, 10), 0);
    expect_failure(second, "full");

    ash_secure_destroy(first);
    ash_secure_destroy(second);
    close_rig(self);
}

static void no_sequence_repeats_when_a_token_is_replayed_after_a_restart(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    const pass token = sealed(token_for(self, 1));

    for (int run = 0; run < 3; run++) {
        ash_secure *client = dial(self, new_end(self), token);
        assert_true(talk(self, client, 60) > 0);
        restart(self, 0);
        ash_secure_destroy(client);
    }

    for (uint32_t i = 0; i < self->sent; i++) {
        for (uint32_t other = 0; other < i; other++) {
            assert_true(self->sequences[i] != self->sequences[other]);
        }
    }
    close_rig(self);
}

static void after_a_silence_a_client_presents_its_token_again(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    ash_secure *client = dial(self, new_end(self), sealed(token_for(self, 1)));
    ash_secure *other = dial(self, new_end(self), sealed(token_for(self, 2)));

    assert_true(talk(self, client, 30) > 0);
    assert_true(talk(self, other, 200) > 0);
    assert_true(talk(self, client, 300) > 100);

    ash_secure_destroy(client);
    ash_secure_destroy(other);
    close_rig(self);
}

static ash_status open_both_ends(ash_allocator allocator, void *user) {
    rig *self = user;
    const pass token = sealed(token_for(self, 1));
    const ash_secure_listen_desc listening = {new_end(self), key, .address = public_address(7777),
                                              .allocator = allocator};
    const ash_secure_dial_desc dialling = {new_end(self), token.bytes, sizeof token,
                                           .server = &self->address, .allocator = allocator};
    ash_error err = {0};
    ash_secure *server = ash_secure_listen(&listening, &err);
    ash_secure *client = server ? ash_secure_dial(&dialling, &err) : NULL;

    assert_true(client ? talk(self, client, 30) > 0 : err.status != ASH_OK);
    ash_secure_destroy(client);
    ash_secure_destroy(server);
    return err.status;
}

static void each_failed_allocation_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    fail_each_allocation(open_both_ends, self);
    close_rig(self);
}

/* ---- Under a server ---- */

/* Plays for a while, and then falls silent. Returns its player's number. */
static uint32_t visit(rig *self, ash_server *server, uint64_t client_id) {
    ash_secure *secure = dial(self, new_end(self), sealed(token_for(self, client_id)));
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = true}, NULL);
    ash_client *client = ash_client_create(
        &(ash_client_desc){.transport = ash_secure_transport(secure), .secret = {1}}, NULL);
    assert_ok(ash_client_join(client, world, &(ash_join_desc){.name = "Ada"}, NULL));

    ash_status status = ASH_OK;
    for (uint32_t frame = 0; frame < 400; frame++) {
        self->now_ns += FRAME_NS;
        assert_ok(ash_server_poll(server, self->now_ns, NULL));
        while (ash_server_due(server)) {
            assert_ok(ash_server_step(server, NULL));
        }
        status =
            frame < 100 && status == ASH_OK ? ash_client_poll(client, self->now_ns, NULL) : status;
    }

    const uint32_t player = status == ASH_OK ? ash_client_info_of(client)->self.player : 0;
    ash_client_destroy(client);
    ash_secure_destroy(secure);
    ash_world_destroy(world);
    return player;
}

static void a_seat_goes_by_client_id_and_not_by_secret_even_once_closed(void **state) {
    (void)state;
    rig *self = open_rig((ash_link_desc){0});
    ash_world *world = ash_world_create(NULL, NULL);
    ash_server *server = ash_server_create(
        world,
        &(ash_server_desc){ash_secure_transport(self->server), .hold_ns = 60000 * MILLISECOND},
        NULL);

    assert_int_equal(visit(self, server, 42), 1);
    assert_int_equal(visit(self, server, 43), 2);
    ash_server_close(server);
    assert_int_equal(visit(self, server, 44), 0);
    assert_int_equal(visit(self, server, 42), 1);

    const ash_seat_info *seat = ash_server_seat(server, 0);
    assert_int_equal(seat->resumes, 1);
    assert_int_equal(seat->member.identity.client_id, 42);
    assert_string_equal((const char *)seat->member.identity.user_data, "rank 3");

    ash_server_destroy(server);
    ash_world_destroy(world);
    close_rig(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_datagrams_cross_a_bad_link_once_each_and_unreadable),
        cmocka_unit_test(a_bad_token_gets_no_answer),
        cmocka_unit_test(a_player_is_connected_once_and_replaces_a_silent_self),
        cmocka_unit_test(a_full_server_says_so),
        cmocka_unit_test(no_sequence_repeats_when_a_token_is_replayed_after_a_restart),
        cmocka_unit_test(after_a_silence_a_client_presents_its_token_again),
        cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
        cmocka_unit_test(a_seat_goes_by_client_id_and_not_by_secret_even_once_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

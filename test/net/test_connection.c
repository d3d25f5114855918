/* test_connection.c: packets, fragments and the reliable stream, as seen by an adapter. */
#include "test/net/wire.h"

#include <stdlib.h>
#include <string.h>

enum { FRAGMENT_SIZE = 1100, FIRST_ADAPTER = 32 };

/* What one end has received. */
typedef struct message_log {
    uint32_t count;
    uint64_t hash; /* Of every message, in order. */
    uint64_t last_hash;
} message_log;

typedef struct pair {
    lan *net;
    guest *who;
    message_log at_server;
    message_log at_client;
    test_heap heap; /* The client's. */
} pair;

static uint64_t hash_on(uint64_t hash, const void *data, size_t size) {
    return wire_siphash((const uint64_t[]){hash, 0}, data, size);
}

static ash_status log_message(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    pair *self = channel->user;
    message_log *log = channel->on_server ? &self->at_server : &self->at_client;
    (void)err;

    log->count++;
    log->last_hash = hash_on(0, data, size);
    log->hash = hash_on(log->hash, data, size);
    return ASH_OK;
}

static void open_pair(pair *self, ash_link_desc link) {
    self->net = lan_create(
        &(lan_desc){.link = link, .protocol.adapters = {{"log", self, .receive = log_message}}});
    self->who = lan_connect(self->net, &(ash_client_desc){.allocator = test_allocator(&self->heap),
                                                          .timeout_ns = 60000 * MILLISECOND});
    lan_join(self->who, NULL);

    while (self->who->info->stage != ASH_CLIENT_PLAYING) {
        assert_string_equal(self->who->err.message, "");
        lan_run(self->net, 1);
    }
    lan_settle(self->net);
}

static int set_up_pair(void **state) {
    pair *self = calloc(1, sizeof *self);
    assert_non_null(self);
    open_pair(self, (ash_link_desc){0});
    *state = self;
    return 0;
}

static int tear_down_pair(void **state) {
    pair *self = *state;
    lan_destroy(self->net);

    const size_t leaked = self->heap.live_bytes;
    free(self);
    return leaked != 0;
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, set_up_pair, tear_down_pair)

static ash_channel *to_server(const pair *self) {
    return ash_client_channel(self->who->client, "log");
}

static ash_channel *to_client(const pair *self) {
    return ash_server_channel(self->net->server, 0, "log");
}

/* Sends `size` random bytes reliably, and returns their hash, continued from `hash`. */
static uint64_t send_noise(ash_channel *channel, size_t size, ash_rng *rng, uint64_t hash) {
    unsigned char *data = malloc(size);
    assert_non_null(data);
    for (size_t i = 0; i < size; i++) {
        data[i] = (unsigned char)ash_rng_below(rng, 256);
    }

    assert_ok(ash_channel_send(channel, ASH_RELIABLE, data, size, NULL));
    hash = hash_on(hash, data, size);
    free(data);
    return hash;
}

static void run_until_received(const pair *self, const message_log *log, uint32_t count) {
    while (log->count < count) {
        assert_string_equal(self->net->left_reason, "");
        lan_run(self->net, 1);
    }
}

/* The key 00..0f over the bytes 00, 01..., from the reference implementation's table. The other
 * tests show that the library accepts the MACs that this function makes. */
static void siphash_gives_its_published_vectors(void **state) {
    (void)state;
    const struct {
        size_t size;
        uint64_t hash;
    } vectors[] = {
        {0, UINT64_C(0x726fdb47dd0e0e31)},  {1, UINT64_C(0x74f839c593dc67fd)},
        {2, UINT64_C(0x0d6c8009d9a94f5a)},  {3, UINT64_C(0x85676696d7fb7e2d)},
        {4, UINT64_C(0xcf2794e0277187b7)},  {5, UINT64_C(0x18765564cd99a68d)},
        {6, UINT64_C(0xcbc9466e58fee3ce)},  {7, UINT64_C(0xab0200f58b01d137)},
        {8, UINT64_C(0x93f5f5799a932462)},  {15, UINT64_C(0xa129ca6149be45e5)},
        {16, UINT64_C(0x3f2acc7f57c29bdb)}, {63, UINT64_C(0x958a324ceb064572)},
    };

    unsigned char bytes[64];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)i;
    }
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        assert_int_equal(wire_siphash(bytes, bytes, vectors[i].size), vectors[i].hash);
    }
}

static void packets_of_each_length_that_follow_the_manual_are_accepted(void **state) {
    pair *self = *state;
    for (uint32_t size = 1; size <= 16; size++) {
        wire_message(self->who, FROM_CLIENT, "\x20sixteen letters", size);
        lan_run(self->net, 20);
        assert_int_equal(self->at_server.last_hash, hash_on(0, "sixteen letters", size - 1));
    }
}

static void reliable_messages_of_any_size_come_once_and_in_order(void **state) {
    (void)state;
    pair self = {0};
    open_pair(&self,
              (ash_link_desc){.seed = 3, .loss = 0.25F, .duplication = 0.25F, .reordering = 0.5F});
    const size_t held = self.heap.live_bytes;
    ash_rng rng = {3};

    uint64_t hash = 0;
    for (uint32_t i = 0; i < 300; i++) {
        const size_t size = i == 150 ? 1 << 20 : 1 + ash_rng_below(&rng, i % 10 ? 50 : 5000);
        hash = send_noise(to_client(&self), size, &rng, hash);
    }
    run_until_received(&self, &self.at_client, 300);
    lan_run(self.net, 60);

    assert_int_equal(self.at_client.count, 300);
    assert_int_equal(self.at_client.hash, hash);

    /* Once it is empty, the buffer that the large message stretched is given back. */
    assert_true(self.heap.live_bytes < held + (1 << 19));
    lan_destroy(self.net);
}

static void packet_and_segment_numbers_are_safe_across_their_wrap(void **state) {
    (void)state;
    pair self = {0};
    open_pair(&self, (ash_link_desc){.seed = 4, .loss = 0.02F, .duplication = 0.02F});
    const ash_datagram early = wire_packet(self.who, FROM_CLIENT, 1, "\x01\x01\x00\x20", 4);
    ash_rng rng = {4};

    /* The client sends about one packet, with one segment, a frame. */
    uint64_t hash = 0;
    for (uint32_t frame = 0; frame < 70000; frame++) {
        hash = send_noise(to_server(&self), 3, &rng, hash);
        lan_run(self.net, 1);

        /* Each turn of the 16 bits makes this one look new again. */
        if (frame > 1000) {
            wire_inject(self.who, FROM_CLIENT, &early);
        }
    }
    run_until_received(&self, &self.at_server, 70000);

    assert_int_equal(self.at_server.hash, hash);
    lan_destroy(self.net);
}

/* ---- Bad packets ---- */

static void expect_rejected(pair *self, const ash_datagram *datagram) {
    const uint64_t rejected = ash_server_traffic(self->net->server).packets_rejected;
    const uint32_t count = self->at_server.count;

    wire_inject(self->who, FROM_CLIENT, datagram);
    lan_run(self->net, 1);

    assert_int_equal(ash_server_traffic(self->net->server).packets_rejected, rejected + 1);
    assert_int_equal(self->at_server.count, count);
}

static void expect_accepted(pair *self, const ash_datagram *datagram) {
    const uint32_t count = self->at_server.count;
    wire_inject(self->who, FROM_CLIENT, datagram);
    lan_run(self->net, 1);
    assert_int_equal(self->at_server.count, count + 1);
}

static void a_bad_packet_far_ahead_changes_nothing_and_the_next_good_one_is_taken(void **state) {
    pair *self = *state;
    const ash_datagram good = wire_packet(self->who, FROM_CLIENT, 30, "\x01\x01\x00\x20", 4);
    ash_datagram ahead = good;
    ahead.data[2] = 0x70;

    expect_rejected(self, &ahead);
    expect_accepted(self, &good);
}

static void cut_corrupt_replayed_reflected_and_oversized_packets_change_nothing(void **state) {
    pair *self = *state;
    const ash_datagram good = wire_packet(self->who, FROM_CLIENT, 30, "\x01\x01\x00\x20", 4);
    const ash_datagram reflected = wire_packet(self->who, FROM_SERVER, 40, "\x01\x01\x00\x20", 4);

    for (size_t at = 0; at < good.size; at++) {
        ash_datagram bad = good;
        bad.data[at] ^= (uint8_t)(1 << at % 8);
        expect_rejected(self, &bad);

        bad = good;
        bad.size = at;
        expect_rejected(self, &bad);
    }
    expect_rejected(self, &reflected);
    expect_accepted(self, &good);
    expect_rejected(self, &good);

    /* The link drops what is too long, so this one goes straight to the client. */
    ash_datagram oversized = reflected;
    oversized.size = ASH_MAX_DATAGRAM + 1;
    wire_inject(self->who, FROM_SERVER, &oversized);
    lan_run(self->net, 1);
    assert_int_equal(self->who->info->traffic.packets_rejected, 1);
}

static void an_authentic_packet_with_one_bad_frame_is_rejected_whole(void **state) {
    pair *self = *state;
    const struct {
        const char *bytes;
        size_t size;
    } frames[] = {
        {"\x09", 1},                              /* No such kind. */
        {"\x01\x05\x00z", 4},                     /* Longer than the packet. */
        {"\x01\x00\x00", 3},                      /* Empty. */
        {"\x02\x00\x00\x00\x00\x01\x00\x01z", 9}, /* A fragment past its message. */
        {"\x02\x00\x00\x00\x00\xff\xff\x00z", 9}, /* Of too long a message. */
        {"\x03\x00\x10\x01\x00z", 6},             /* A segment past the window. */
    };

    uint8_t both[16] = {1, 1, 0, FIRST_ADAPTER};
    const ash_datagram good = wire_packet(self->who, FROM_CLIENT, 30, both, 4);

    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        memcpy(both + 4, frames[i].bytes, frames[i].size);
        const ash_datagram bad = wire_packet(self->who, FROM_CLIENT, 30, both, 4 + frames[i].size);
        expect_rejected(self, &bad);
    }
    expect_accepted(self, &good);
}

/* ---- Fragments ---- */

/* Message `id` is three fragments long, and its bytes follow from the id. */
static const uint8_t *long_message(uint8_t id) {
    static uint8_t bytes[3 * FRAGMENT_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)(i == 0 ? FIRST_ADAPTER : i * 7 + id);
    }
    return bytes;
}

static uint64_t hash_of_long_message(uint8_t id) {
    return hash_on(0, long_message(id) + 1, 3 * FRAGMENT_SIZE - 1);
}

static void send_fragment(pair *self, uint8_t id, uint8_t index) {
    uint8_t frame[8 + FRAGMENT_SIZE] = {2, id, [5] = 3 * FRAGMENT_SIZE % 256,
                                        3 * FRAGMENT_SIZE / 256, index};
    memcpy(frame + 8, long_message(id) + (size_t)index * FRAGMENT_SIZE, FRAGMENT_SIZE);

    /* Long enough for the client's own sequence number to move on. */
    const ash_datagram packet = wire_packet(self->who, FROM_CLIENT, 20, frame, sizeof frame);
    wire_inject(self->who, FROM_CLIENT, &packet);
    lan_run(self->net, 20);
}

static void interleaved_fragments_in_reverse_give_each_message_whole_or_not_at_all(void **state) {
    pair *self = *state;

    /* The third message's middle is lost. */
    const uint8_t order[][2] = {{3, 2}, {2, 2}, {1, 2}, {2, 1}, {1, 1}, {3, 0}};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        send_fragment(self, order[i][0], order[i][1]);
    }
    assert_int_equal(self->at_server.count, 0);

    send_fragment(self, 2, 0);
    assert_int_equal(self->at_server.last_hash, hash_of_long_message(2));
    send_fragment(self, 1, 0);
    assert_int_equal(self->at_server.last_hash, hash_of_long_message(1));
    assert_int_equal(self->at_server.count, 2);
}

static void messages_that_never_complete_make_way_for_one_that_does(void **state) {
    pair *self = *state;
    for (uint8_t id = 0; id <= 100; id++) {
        send_fragment(self, id, 0);
    }
    send_fragment(self, 100, 1);
    send_fragment(self, 100, 2);

    assert_int_equal(self->at_server.last_hash, hash_of_long_message(100));
    assert_int_equal(self->at_server.count, 1);
}

/* ---- Limits ---- */

static void a_client_queues_no_more_than_four_mebibytes(void **state) {
    pair *self = *state;
    static const char zeros[ASH_MAX_CLIENT_MESSAGE];

    for (int i = 0; i < 15; i++) {
        assert_ok(ash_channel_send(to_server(self), ASH_RELIABLE, zeros, sizeof zeros, NULL));
    }
    assert_int_equal(ash_channel_send(to_server(self), ASH_RELIABLE, zeros, sizeof zeros, NULL),
                     ASH_LIMIT);
}

static void a_reliable_message_that_claims_to_be_too_long_drops_its_sender(void **state) {
    pair *self = *state;

    /* Segments that have already come are ignored, so one of these is the next. */
    uint8_t frames[8][9];
    for (uint8_t number = 0; number < 8; number++) {
        memcpy(frames[number], (const uint8_t[]){3, number, 0, 4, 0, 0, 0, 0x40, 0}, 9);
    }
    const ash_datagram packet = wire_packet(self->who, FROM_CLIENT, 20, frames, sizeof frames);
    wire_inject(self->who, FROM_CLIENT, &packet);
    lan_run(self->net, 1);

    assert_contains(self->net->left_reason, "a message of 4194304 bytes came; from 1 to 262145");
}

static void an_end_that_talks_but_never_acknowledges_times_out(void **state) {
    pair *self = *state;
    self->who->tap.deaf = true;
    assert_ok(ash_channel_send(to_client(self), ASH_RELIABLE, "a", 1, NULL));

    lan_run(self->net, 599);
    assert_string_equal(self->net->left_reason, "");
    lan_run(self->net, 1);
    assert_contains(self->net->left_reason, "messages went unacknowledged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(siphash_gives_its_published_vectors),
        pair_test(packets_of_each_length_that_follow_the_manual_are_accepted),
        cmocka_unit_test(reliable_messages_of_any_size_come_once_and_in_order),
        cmocka_unit_test(packet_and_segment_numbers_are_safe_across_their_wrap),
        pair_test(a_bad_packet_far_ahead_changes_nothing_and_the_next_good_one_is_taken),
        pair_test(cut_corrupt_replayed_reflected_and_oversized_packets_change_nothing),
        pair_test(an_authentic_packet_with_one_bad_frame_is_rejected_whole),
        pair_test(interleaved_fragments_in_reverse_give_each_message_whole_or_not_at_all),
        pair_test(messages_that_never_complete_make_way_for_one_that_does),
        pair_test(a_client_queues_no_more_than_four_mebibytes),
        pair_test(a_reliable_message_that_claims_to_be_too_long_drops_its_sender),
        pair_test(an_end_that_talks_but_never_acknowledges_times_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_connection.c: packets and messages between two ends, with no world. These rules are about
 * single packets, which no public call lets a test pick out. */
#include "net/common/connection.h"
#include "test/net/lan.h"

#include <stdlib.h>

enum { KEPT = 64, MOST_MESSAGE = 1 << 20 };

/* One end, which keeps what it sends until the test delivers it. */
typedef struct side {
    ash__connection connection;
    ash_datagram sent[KEPT];
    uint32_t sent_count;
    uint32_t heard_count;
    uint64_t heard_hash; /* Of every message, in order. */
    uint64_t last_hash;
} side;

typedef struct pair {
    side near;
    side far;
    test_heap heap;
} pair;

static void keep_datagram(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    side *self = user;
    (void)now_ns;
    assert_true(datagram->size <= ASH_MAX_DATAGRAM && self->sent_count < KEPT);
    self->sent[self->sent_count++] = *datagram;
}

static ash_status note_message(void *user, const unsigned char *data, size_t size,
                               ash_delivery delivery, ash_error *err) {
    side *self = user;
    (void)delivery;
    (void)err;

    self->heard_count++;
    self->last_hash = ash__hash_bytes(0, data, size);
    self->heard_hash = ash__hash_bytes(self->heard_hash, data, size);
    return ASH_OK;
}

static void open_side(side *self, ash__session session, test_heap *heap) {
    const ash_allocator allocator = test_allocator(heap);
    const ash__connection_desc desc = {
        .transport = {.send = keep_datagram, .user = self},
        .session = session,
        .timeout_ns = 10 * ASH__SECOND,
        .most_received = MOST_MESSAGE,
        .most_queued = 4 * MOST_MESSAGE,
        .deliver = note_message,
        .user = self,
    };
    ash__connection_init(&self->connection, &desc, &allocator, 0);
}

static int set_up_pair(void **state) {
    pair *self = calloc(1, sizeof *self);
    assert_non_null(self);
    open_side(&self->near, (ash__session){{{1, 2}}, {{3, 4}}}, &self->heap);
    open_side(&self->far, (ash__session){{{3, 4}}, {{1, 2}}}, &self->heap);
    *state = self;
    return 0;
}

static int tear_down_pair(void **state) {
    pair *self = *state;
    ash__connection_release(&self->near.connection);
    ash__connection_release(&self->far.connection);

    const size_t leaked = self->heap.live_bytes;
    free(self);
    return leaked != 0;
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, set_up_pair, tear_down_pair)

/* Sends `size` bytes that depend on `seed`, and returns their hash, continued from `hash`. */
static uint64_t send_noise(side *self, ash_delivery delivery, size_t size, uint64_t seed,
                           uint64_t hash) {
    unsigned char *data = malloc(size);
    assert_non_null(data);
    for (size_t i = 0; i < size; i++) {
        data[i] = (unsigned char)ash__mix(seed * 1000003 + i);
    }

    assert_ok(ash__connection_send(&self->connection, delivery, data, size, NULL));
    hash = ash__hash_bytes(hash, data, size);
    free(data);
    return hash;
}

static ash_datagram packet_of_noise(side *self, ash_delivery delivery) {
    (void)send_noise(self, delivery, 20, 1, 0);
    assert_ok(ash__connection_flush(&self->connection, NULL));
    return self->sent[--self->sent_count];
}

static void hear(side *self, const ash_datagram *datagram) {
    assert_ok(ash__connection_receive(&self->connection, datagram, NULL));
}

/* Delivers what `from` has to send, newest first, losing and repeating a share of it. */
static void carry(side *from, side *to, ash_rng *rng, uint32_t fault_percent) {
    from->connection.now_ns += 10 * MILLISECOND;
    assert_ok(ash__connection_flush(&from->connection, NULL));

    while (from->sent_count > 0) {
        const ash_datagram *datagram = &from->sent[--from->sent_count];
        if (ash_rng_below(rng, 100) >= fault_percent) {
            hear(to, datagram);
        }
        if (ash_rng_below(rng, 100) < fault_percent) {
            hear(to, datagram);
        }
    }
}

/* The key 00..0f over the bytes 00, 01..., from the reference implementation's table. */
static void siphash_gives_its_published_vectors(void **state) {
    (void)state;
    const ash__key key = {{UINT64_C(0x0706050403020100), UINT64_C(0x0f0e0d0c0b0a0908)}};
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

    unsigned char message[64];
    for (size_t i = 0; i < sizeof message; i++) {
        message[i] = (unsigned char)i;
    }
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        assert_int_equal(ash__siphash(&key, message, vectors[i].size), vectors[i].hash);
    }
}

static void reliable_messages_of_any_size_come_once_and_in_order(void **state) {
    pair *self = *state;
    ash_rng rng = {3};

    uint64_t hash = 0;
    for (uint32_t i = 0; i < 300; i++) {
        const size_t size = i == 150 ? MOST_MESSAGE : 1 + ash_rng_below(&rng, i % 10 ? 50 : 5000);
        hash = send_noise(&self->near, ASH_RELIABLE, size, i, hash);
    }
    while (!ash__connection_drained(&self->near.connection)) {
        carry(&self->near, &self->far, &rng, 25);
        carry(&self->far, &self->near, &rng, 25);
    }

    assert_int_equal(self->far.heard_count, 300);
    assert_int_equal(self->far.heard_hash, hash);
    assert_true(self->heap.live_bytes < MOST_MESSAGE / 2);
}

static void packet_and_segment_numbers_are_safe_across_their_wrap(void **state) {
    pair *self = *state;
    ash_rng rng = {4};
    const ash_datagram early = packet_of_noise(&self->near, ASH_UNRELIABLE);

    uint64_t hash = 0;
    while (self->near.connection.outflow.next < 70000) {
        hash = send_noise(&self->near, ASH_RELIABLE, 3, hash, hash);
        carry(&self->near, &self->far, &rng, 2);
        carry(&self->far, &self->near, &rng, 2);

        /* Each turn of the 16 bits makes this one look new again. */
        if (self->far.connection.received.newest > 65500) {
            hear(&self->far, &early);
        }
    }
    while (!ash__connection_drained(&self->near.connection)) {
        carry(&self->near, &self->far, &rng, 0);
        carry(&self->far, &self->near, &rng, 0);
    }

    assert_int_equal(self->far.heard_hash, hash);
}

/* Checks that hearing the datagram changes nothing but the count of rejections. */
static void expect_rejected(side *self, const ash_datagram *datagram) {
    ash__connection *before = malloc(sizeof *before);
    assert_non_null(before);
    memcpy(before, &self->connection, sizeof *before);
    before->traffic.packets_rejected++;

    hear(self, datagram);
    assert_true(memcmp((void *)before, (void *)&self->connection, sizeof *before) == 0);
    free(before);
}

static void a_bad_packet_far_ahead_changes_nothing_and_the_next_good_one_is_taken(void **state) {
    pair *self = *state;
    const ash_datagram good = packet_of_noise(&self->near, ASH_RELIABLE);
    ash_datagram ahead = good;
    ahead.data[2] = 0x70;

    expect_rejected(&self->far, &ahead);
    hear(&self->far, &good);

    assert_int_equal(self->far.heard_count, 1);
}

static void cut_corrupt_replayed_reflected_and_oversized_packets_change_nothing(void **state) {
    pair *self = *state;
    const ash_datagram good = packet_of_noise(&self->near, ASH_RELIABLE);

    for (size_t at = 0; at < good.size; at++) {
        ash_datagram bad = good;
        bad.data[at] ^= (uint8_t)(1 << at % 8);
        expect_rejected(&self->far, &bad);

        bad = good;
        bad.size = at;
        expect_rejected(&self->far, &bad);
    }

    ash_datagram oversized = good;
    oversized.size = ASH_MAX_DATAGRAM + 1;
    expect_rejected(&self->far, &oversized);
    expect_rejected(&self->near, &good);

    hear(&self->far, &good);
    expect_rejected(&self->far, &good);
    assert_int_equal(self->far.heard_count, 1);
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

    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        ash_datagram *packet = &self->near.connection.packet;
        (void)send_noise(&self->near, ASH_UNRELIABLE, 5, 1, 0);
        memcpy(packet->data + packet->size, frames[i].bytes, frames[i].size);
        packet->size += frames[i].size;

        assert_ok(ash__connection_flush(&self->near.connection, NULL));
        expect_rejected(&self->far, &self->near.sent[i]);
    }
    assert_int_equal(self->far.heard_count, 0);
}

static void interleaved_fragments_in_reverse_give_each_message_whole_or_not_at_all(void **state) {
    pair *self = *state;
    const uint64_t first = send_noise(&self->near, ASH_UNRELIABLE, 3300, 1, 0);
    const uint64_t second = send_noise(&self->near, ASH_UNRELIABLE, 3300, 2, 0);
    (void)send_noise(&self->near, ASH_UNRELIABLE, 3300, 3, 0);
    assert_ok(ash__connection_flush(&self->near.connection, NULL));
    assert_int_equal(self->near.sent_count, 9);

    /* The third message's middle is lost. */
    const uint32_t order[] = {8, 5, 2, 4, 1, 6};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        hear(&self->far, &self->near.sent[order[i]]);
    }
    assert_int_equal(self->far.heard_count, 0);

    hear(&self->far, &self->near.sent[3]);
    assert_int_equal(self->far.last_hash, second);
    hear(&self->far, &self->near.sent[0]);
    assert_int_equal(self->far.last_hash, first);
    assert_int_equal(self->far.heard_count, 2);
    assert_int_equal(self->heap.live_bytes, 0);
}

static void messages_that_never_complete_make_way_for_one_that_does(void **state) {
    pair *self = *state;
    for (uint32_t i = 0; i <= 100; i++) {
        self->near.sent_count = 0;
        const uint64_t hash = send_noise(&self->near, ASH_UNRELIABLE, 2000, i, 0);
        assert_ok(ash__connection_flush(&self->near.connection, NULL));

        hear(&self->far, &self->near.sent[0]);
        if (i == 100) {
            hear(&self->far, &self->near.sent[1]);
            assert_int_equal(self->far.last_hash, hash);
        }
    }
    assert_int_equal(self->far.heard_count, 1);
}

static void messages_past_the_limits_are_refused_at_each_end(void **state) {
    pair *self = *state;
    static const unsigned char zeros[ASH__UNRELIABLE_SIZE + 1];
    ash__connection *near = &self->near.connection;
    assert_int_equal(ash__connection_send(near, ASH_UNRELIABLE, zeros, sizeof zeros, NULL),
                     ASH_LIMIT);

    (void)send_noise(&self->near, ASH_RELIABLE, 4 * MOST_MESSAGE - 100, 1, 0);
    assert_int_equal(ash__connection_send(near, ASH_RELIABLE, zeros, 200, NULL), ASH_LIMIT);

    ash_error err;
    assert_ok(ash__connection_flush(near, NULL));
    assert_int_equal(ash__connection_receive(&self->far.connection, &self->near.sent[0], &err),
                     ASH_BAD_DATA);
    assert_contains(err.message, "from 1 to 1048576");
}

static void an_end_that_talks_but_never_acknowledges_times_out(void **state) {
    pair *self = *state;
    ash_rng rng = {5};
    ash_error err;
    (void)send_noise(&self->near, ASH_RELIABLE, 10, 1, 0);

    do {
        self->far.connection.heard_ns = self->far.connection.now_ns;
        carry(&self->far, &self->near, &rng, 0);
        self->near.sent_count = 0;
        self->near.connection.now_ns += 10 * MILLISECOND;
    } while (ash__connection_flush(&self->near.connection, &err) == ASH_OK);

    assert_contains(err.message, "unacknowledged");
    assert_int_equal(self->near.connection.now_ns, 10010 * MILLISECOND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(siphash_gives_its_published_vectors),
        pair_test(reliable_messages_of_any_size_come_once_and_in_order),
        pair_test(packet_and_segment_numbers_are_safe_across_their_wrap),
        pair_test(a_bad_packet_far_ahead_changes_nothing_and_the_next_good_one_is_taken),
        pair_test(cut_corrupt_replayed_reflected_and_oversized_packets_change_nothing),
        pair_test(an_authentic_packet_with_one_bad_frame_is_rejected_whole),
        pair_test(interleaved_fragments_in_reverse_give_each_message_whole_or_not_at_all),
        pair_test(messages_that_never_complete_make_way_for_one_that_does),
        pair_test(messages_past_the_limits_are_refused_at_each_end),
        pair_test(an_end_that_talks_but_never_acknowledges_times_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

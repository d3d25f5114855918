/* test_transport.c: bit packing, the in-memory link, and UDP on loopback. */
#include "net/bits.h"
#include "test/net/lan.h"

#include <stdlib.h>
#include <string.h>

/* ---- Bits ---- */

static void bits_are_packed_lowest_first(void **state) {
    (void)state;
    ash_bytes bytes = {0};
    ash_bit_writer writer = {.bytes = &bytes};

    ash_put_bits(&writer, 5, 3);
    ash_put_bits(&writer, 0xfff, 7);
    ash_put_number(&writer, 6, 1);

    assert_int_equal(bytes.size, 2);
    assert_memory_equal(bytes.data, "\xfd\x53", 2);
    ash_bytes_release(&bytes);
}

static void any_mix_of_values_reads_back(void **state) {
    (void)state;
    ash_bytes bytes = {0};
    ash_bit_writer writer = {.bytes = &bytes};

    ash_rng rng = {1};
    for (uint32_t i = 0; i < 5000; i++) {
        const uint64_t value = ash_rng_next(&rng) >> i % 64;
        ash_put_bits(&writer, value, i % 65);
        ash_put_number(&writer, value, i % 63);
    }
    ash_put_text(&writer, "café");

    ash_bit_reader reader = {.data = bytes.data, .size = bytes.size};
    rng = (ash_rng){1};
    for (uint32_t i = 0; i < 5000; i++) {
        const uint64_t value = ash_rng_next(&rng) >> i % 64;
        const uint64_t mask = i % 65 == 64 ? UINT64_MAX : (UINT64_C(1) << i % 65) - 1;
        assert_int_equal(ash_take_bits(&reader, i % 65), value & mask);
        assert_int_equal(ash_take_number(&reader, i % 63), value);
    }

    char text[6];
    assert_false(ash_bits_finished(&reader));
    ash_take_text(&reader, text, sizeof text);
    assert_string_equal(text, "café");
    assert_true(ash_bits_finished(&reader));
    ash_bytes_release(&bytes);
}

static void reading_what_is_not_there_fails_and_gives_zero(void **state) {
    (void)state;
    const unsigned char zeros[16] = {0};
    ash_bit_reader endless = {.data = zeros, .size = sizeof zeros};
    assert_int_equal(ash_take_number(&endless, 0), 0);
    assert_true(endless.failed);

    ash_bit_reader cut = {.data = (const unsigned char *)"\xff", .size = 1};
    assert_int_equal(ash_take_bits(&cut, 9), 0);
    assert_false(ash_bits_finished(&cut));

    char text[4] = "old";
    ash_bit_reader too_long = {.data = (const unsigned char *)"\x09long", .size = 5};
    ash_take_text(&too_long, text, sizeof text);
    assert_true(too_long.failed);
    assert_string_equal(text, "");
}

static void a_count_an_order_or_a_capacity_out_of_range_fails(void **state) {
    (void)state;
    ash_bytes bytes[2] = {0};
    ash_put_bits(&(ash_bit_writer){.bytes = &bytes[0]}, 1, 65);
    ash_put_number(&(ash_bit_writer){.bytes = &bytes[1]}, 1, 64);
    assert_true(bytes[0].failed && bytes[1].failed);

    const unsigned char ones[32] = {1};
    const ash_bit_reader fresh = {.data = ones, .size = sizeof ones};
    ash_bit_reader readers[] = {fresh, fresh, fresh};
    assert_int_equal(ash_take_bits(&readers[0], 65), 0);
    assert_int_equal(ash_take_number(&readers[1], 64), 0);
    ash_take_text(&readers[2], NULL, 0);
    assert_true(readers[0].failed && readers[1].failed && readers[2].failed);
}

static void a_writer_starts_afresh_on_bytes_that_were_emptied(void **state) {
    (void)state;
    ash_bytes bytes = {0};
    ash_bit_writer writer = {.bytes = &bytes};
    ash_put_bits(&writer, 1, 3);

    bytes.size = 0;
    ash_put_bits(&writer, 0xab, 8);
    assert_int_equal(bytes.size, 1);
    assert_int_equal(bytes.data[0], 0xab);
    ash_bytes_release(&bytes);
}

/* ---- The link ---- */

typedef struct crossing {
    uint32_t arrived;
    uint32_t out_of_order;
    uint64_t least_ns;
    uint64_t most_ns;
    uint64_t trace;
} crossing;

/* Sends 2,000 datagrams a millisecond apart. */
static crossing cross(const ash_link_desc *desc) {
    ash_link *link = ash_link_create(desc, NULL);
    ash_transport from;
    ash_transport to;
    ash_address source;
    ash_datagram sent = {.size = sizeof(uint64_t)};
    assert_ok(ash_link_open(link, &from, &source, NULL));
    assert_ok(ash_link_open(link, &to, &sent.address, NULL));

    crossing result = {.least_ns = UINT64_MAX};
    uint64_t newest_ns = 0;
    for (uint64_t now_ns = 0; now_ns < 3000 * MILLISECOND; now_ns += MILLISECOND) {
        memcpy(sent.data, &now_ns, sizeof now_ns);
        if (now_ns < 2000 * MILLISECOND) {
            from.send(from.user, now_ns, &sent);
        }

        for (ash_datagram got; to.receive(to.user, now_ns, &got); result.arrived++) {
            uint64_t sent_ns;
            memcpy(&sent_ns, got.data, sizeof sent_ns);
            assert_memory_equal(&got.address, &source, sizeof source);

            result.out_of_order += sent_ns < newest_ns;
            newest_ns = sent_ns > newest_ns ? sent_ns : newest_ns;
            result.least_ns =
                now_ns - sent_ns < result.least_ns ? now_ns - sent_ns : result.least_ns;
            result.most_ns = now_ns - sent_ns > result.most_ns ? now_ns - sent_ns : result.most_ns;
            result.trace = result.trace * 31 + sent_ns;
        }
    }

    ash_link_destroy(link);
    return result;
}

static void each_fault_of_the_link_does_what_it_says(void **state) {
    (void)state;
    const crossing perfect = cross(NULL);
    assert_int_equal(perfect.arrived, 2000);
    assert_int_equal(perfect.out_of_order + perfect.most_ns, 0);

    assert_in_range(cross(&(ash_link_desc){.loss = 0.25F}).arrived, 1400, 1600);
    assert_int_equal(cross(&(ash_link_desc){.loss = 1}).arrived, 0);
    assert_in_range(cross(&(ash_link_desc){.duplication = 0.25F}).arrived, 2400, 2600);
    assert_in_range(cross(&(ash_link_desc){.reordering = 0.25F}).out_of_order, 400, 600);
    assert_int_equal(
        cross(&(ash_link_desc){.delay_ns = 2500 * MILLISECOND, .capacity = 10}).arrived, 10);

    const crossing late =
        cross(&(ash_link_desc){.delay_ns = 50 * MILLISECOND, .jitter_ns = 20 * MILLISECOND});
    assert_in_range(late.least_ns, 50 * MILLISECOND, 51 * MILLISECOND);
    assert_int_equal(late.most_ns, 70 * MILLISECOND);
}

static void the_seed_decides_the_faults(void **state) {
    (void)state;
    ash_link_desc desc = BAD_LINK;
    const uint64_t trace = cross(&desc).trace;

    assert_int_equal(cross(&desc).trace, trace);
    desc.seed++;
    assert_int_not_equal(cross(&desc).trace, trace);
}

static void a_share_past_one_is_refused(void **state) {
    (void)state;
    ash_error err;
    assert_null(ash_link_create(&(ash_link_desc){.loss = 10}, &err));
    assert_contains(err.message, "from 0 to 1");
}

static void a_wrapped_transport_is_delayed_both_ways(void **state) {
    (void)state;
    ash_link *wire = ash_link_create(NULL, NULL);
    ash_link *faults = ash_link_create(&(ash_link_desc){.delay_ns = 10}, NULL);
    ash_transport plain;
    ash_transport inner;
    ash_transport wrapped;
    ash_datagram datagram = {.size = 1};
    assert_ok(ash_link_open(wire, &plain, &datagram.address, NULL));
    assert_ok(ash_link_open(wire, &inner, NULL, NULL));
    assert_ok(ash_link_wrap(faults, &inner, &wrapped, NULL));

    wrapped.send(wrapped.user, 0, &datagram);
    assert_false(plain.receive(plain.user, 10, &datagram));
    assert_false(wrapped.receive(wrapped.user, 10, &datagram));
    assert_true(plain.receive(plain.user, 10, &datagram));

    plain.send(plain.user, 10, &datagram);
    assert_false(wrapped.receive(wrapped.user, 10, &datagram));
    assert_true(wrapped.receive(wrapped.user, 20, &datagram));
    assert_true(wrapped.entropy(wrapped.user, datagram.data, 8));

    ash_link_destroy(faults);
    ash_link_destroy(wire);
}

/* ---- UDP ---- */

static void expect_address(const char *text, const char *expected) {
    ash_address address;
    char written[ASH_ADDRESS_TEXT_SIZE];
    assert_ok(ash_udp_address_read(text, 7777, &address, NULL));
    assert_string_equal(ash_udp_address_text(&address, written), expected);
}

static void addresses_read_in_their_usual_forms(void **state) {
    (void)state;
    expect_address("127.0.0.1:80", "127.0.0.1:80");
    expect_address("127.0.0.1", "127.0.0.1:7777");
    expect_address("localhost:65535", "127.0.0.1:65535");
    expect_address("[::1]:9", "[::1]:9");
    expect_address("[::1]", "[::1]:7777");
    expect_address("::1", "[::1]:7777");
}

static void a_malformed_address_is_refused_with_the_right_form(void **state) {
    (void)state;
    const char *const texts[] = {"",     ":80",    "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:8o",
                                 "[::1", "[::1]80"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ash_address address;
        ash_error err;
        assert_int_equal(ash_udp_address_read(texts[i], 1, &address, &err), ASH_BAD_DATA);
        assert_contains(err.message, "HOST:PORT");
    }
}

static void exchange_a_datagram(ash_udp *server) {
    ash_datagram datagram = {.address = ash_udp_address(server), .size = ASH_MAX_DATAGRAM};
    ash_udp *client = ash_udp_create(&(ash_udp_desc){.toward = &datagram.address}, NULL);
    const ash_address client_address = ash_udp_address(client);
    const ash_transport from = ash_udp_transport(client);
    const ash_transport to = ash_udp_transport(server);
    assert_true(from.entropy(from.user, datagram.data, datagram.size));

    ash_datagram got;
    assert_false(to.receive(to.user, 0, &got));
    from.send(from.user, 0, &datagram);
    ash_udp_wait(server, 5000 * MILLISECOND);

    assert_true(to.receive(to.user, 0, &got));
    assert_int_equal(got.size, ASH_MAX_DATAGRAM);
    assert_memory_equal(got.data, datagram.data, got.size);
    assert_memory_equal(&got.address, &client_address, sizeof client_address);

    ash_udp_destroy(client);
    ash_udp_destroy(server);
}

static void udp_listens_on_loopback_by_default_and_carries_a_full_datagram(void **state) {
    (void)state;
    ash_udp *server = ash_udp_create(NULL, NULL);
    const ash_address address = ash_udp_address(server);
    char text[ASH_ADDRESS_TEXT_SIZE];

    assert_contains(ash_udp_address_text(&address, text), "127.0.0.1:");
    exchange_a_datagram(server);
}

static void udp_works_over_ipv6(void **state) {
    (void)state;
    ash_address address;
    assert_ok(ash_udp_address_read("::1", 0, &address, NULL));

    /* Containers often have no IPv6 at all. */
    ash_udp *server = ash_udp_create(&(ash_udp_desc){.listen = &address}, NULL);
    if (!server) {
        skip();
    }
    exchange_a_datagram(server);
}

static void a_client_may_name_its_server_in_any_form(void **state) {
    (void)state;
    const char *const hosts[] = {"localhost", "127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0"};
    ash_udp *server = ash_udp_create(NULL, NULL);
    const ash_address address = ash_udp_address(server);
    const ash_transport to = ash_udp_transport(server);

    char text[ASH_ADDRESS_TEXT_SIZE];
    const char *digits = strchr(ash_udp_address_text(&address, text), ':') + 1;
    const uint16_t port = (uint16_t)strtoul(digits, NULL, 10);

    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        ash_udp *client = ash_udp_create(&(ash_udp_desc){.host = hosts[i], .port = port}, NULL);
        const ash_transport from = ash_udp_transport(client);
        const ash_address called = ash_udp_server(client);
        ash_datagram datagram = {.address = called, .size = 1};

        from.send(from.user, 0, &datagram);
        ash_udp_wait(server, 5000 * MILLISECOND);
        assert_true(to.receive(to.user, 0, &datagram));

        to.send(to.user, 0, &datagram);
        ash_udp_wait(client, 5000 * MILLISECOND);
        assert_true(from.receive(from.user, 0, &datagram));
        assert_memory_equal(&datagram.address, &called, sizeof called);
        ash_udp_destroy(client);
    }

    ash_error err;
    assert_null(ash_udp_create(&(ash_udp_desc){.listen = &address, .toward = &address}, &err));
    assert_contains(err.message, "only one of `listen`, `toward`");
    assert_null(ash_udp_create(&(ash_udp_desc){.host = "localhost", .toward = &address}, &err));
    assert_contains(err.message, "only one of");
    assert_null(ash_udp_create(&(ash_udp_desc){.host = "localhost"}, &err));
    assert_contains(err.message, "port 0");
    ash_udp_destroy(server);
}

static void a_blank_address_or_transport_is_refused(void **state) {
    (void)state;
    ash_error err;
    assert_null(ash_udp_create(&(ash_udp_desc){.toward = &(ash_address){{0}}}, &err));
    assert_contains(err.message, "did not come from ash_udp_address_read");

    ash_link *link = ash_link_create(NULL, NULL);
    ash_transport blank = {0};
    assert_int_equal(ash_link_wrap(link, &blank, &blank, NULL), ASH_INVALID);
    ash_link_destroy(link);
}

static void a_port_that_is_taken_is_named(void **state) {
    (void)state;
    ash_udp *first = ash_udp_create(NULL, NULL);
    const ash_address address = ash_udp_address(first);
    char text[ASH_ADDRESS_TEXT_SIZE];
    ash_error err;

    assert_null(ash_udp_create(&(ash_udp_desc){.listen = &address}, &err));
    assert_int_equal(err.status, ASH_IO);
    assert_contains(err.message, ash_udp_address_text(&address, text));
    ash_udp_destroy(first);
}

static void the_clock_counts_the_nanoseconds_of_a_wait(void **state) {
    (void)state;
    ash_udp *udp = ash_udp_create(NULL, NULL);
    const uint64_t began_ns = ash_clock_ns();

    ash_udp_wait(udp, 40000000);
    assert_in_range(ash_clock_ns() - began_ns, 20000000, 20000000000);
    ash_udp_destroy(udp);
}

static ash_status open_transports(ash_allocator allocator, void *user) {
    (void)user;
    ash_error err = {0};
    ash_udp *udp = ash_udp_create(&(ash_udp_desc){.allocator = allocator}, &err);
    ash_link *link = ash_link_create(&(ash_link_desc){.allocator = allocator}, &err);

    ash_transport transport;
    if (link && ash_link_open(link, &transport, NULL, &err) == ASH_OK) {
        (void)ash_link_wrap(link, &transport, &transport, &err);
    }
    ash_websocket_destroy(
        ash_websocket_create(&(ash_websocket_desc){.allocator = allocator}, &err));
    ash_link_destroy(link);
    ash_udp_destroy(udp);
    return err.status;
}

static void transports_survive_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(open_transports, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bits_are_packed_lowest_first),
        cmocka_unit_test(any_mix_of_values_reads_back),
        cmocka_unit_test(reading_what_is_not_there_fails_and_gives_zero),
        cmocka_unit_test(a_count_an_order_or_a_capacity_out_of_range_fails),
        cmocka_unit_test(a_writer_starts_afresh_on_bytes_that_were_emptied),
        cmocka_unit_test(each_fault_of_the_link_does_what_it_says),
        cmocka_unit_test(the_seed_decides_the_faults),
        cmocka_unit_test(a_share_past_one_is_refused),
        cmocka_unit_test(a_wrapped_transport_is_delayed_both_ways),
        cmocka_unit_test(addresses_read_in_their_usual_forms),
        cmocka_unit_test(a_malformed_address_is_refused_with_the_right_form),
        cmocka_unit_test(udp_listens_on_loopback_by_default_and_carries_a_full_datagram),
        cmocka_unit_test(udp_works_over_ipv6),
        cmocka_unit_test(a_client_may_name_its_server_in_any_form),
        cmocka_unit_test(a_blank_address_or_transport_is_refused),
        cmocka_unit_test(a_port_that_is_taken_is_named),
        cmocka_unit_test(the_clock_counts_the_nanoseconds_of_a_wait),
        cmocka_unit_test(transports_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

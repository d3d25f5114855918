/* test_netcode.c: the published vectors of the ciphers, and those of netcode's own library. */
#include "net/netcode.h"
#include "sim/base/file.h"
#include "sim/formats/json.h"
#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct blob {
    uint8_t data[ASH_TOKEN_SIZE];
    size_t size;
} blob;

static blob from_hex(const char *text) {
    blob made = {.size = strspn(text, "0123456789abcdef") / 2};
    for (size_t i = 0; i < made.size; i++) {
        made.data[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    }
    return made;
}

static ash_bytes read_data(const char *name) {
    char path[1024];
    ash_bytes bytes = {0};
    snprintf(path, sizeof path, "%s/netcode/%s", getenv("ASHLAR_DATA"), name);
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    return bytes;
}

static void both_ciphers_match_every_vector(void **state) {
    (void)state;
    ash_bytes file = read_data("aead.tsv");
    file.data[file.size - 1] = '\0';
    uint32_t rows = 0;

    for (const char *at = (char *)file.data; (at = strchr(at, '\n')) != NULL; rows++) {
        static blob cells[9];
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            cells[i] = from_hex(++at);
            at += strcspn(at, "\t\n");
        }

        const ash_sealing sealing = {cells[3].data, cells[4].data, cells[4].size, cells[5].data,
                                     cells[5].size};
        blob text = cells[6];
        ash_own_cipher.seal(&sealing, text.data, text.size);
        assert_memory_equal(text.data, cells[7].data, text.size);
        assert_memory_equal(text.data + text.size, cells[8].data, ASH_TAG_SIZE);

        assert_true(ash_own_cipher.open(&sealing, text.data, text.size));
        assert_memory_equal(text.data, cells[6].data, text.size);
    }
    assert_int_equal(rows, 25);
    ash_bytes_release(&file);
}

static blob blob_of(const ash_json *object, const char *key) {
    return from_hex(ash_json_get(object, key)->text);
}

static uint64_t number_of(const ash_json *object, const char *key) {
    return strtoull(ash_json_get(object, key)->text, NULL, 0);
}

static void assert_servers(const ash_token_servers *servers, const ash_json *texts) {
    assert_int_equal(servers->count, texts->count);
    for (uint32_t i = 0; i < texts->count; i++) {
        char text[ASH_ADDRESS_TEXT_SIZE];
        assert_string_equal(ash_udp_address_text(&servers->addresses[i], text),
                            texts->items[i].text);
    }
}

static void check_token(const uint8_t *key, const ash_json *vector) {
    const blob bytes = blob_of(vector, "bytes");
    const blob user_data = blob_of(vector, "user_data");
    ash_token token;
    uint8_t again[ASH_TOKEN_SIZE];

    assert_ok(ash_token_read(NULL, key, bytes.data, bytes.size, &token, NULL));
    assert_int_equal(token.identity.client_id, number_of(vector, "client_id"));
    assert_int_equal(token.expires, number_of(vector, "expires"));
    assert_int_equal(token.timeout, (int32_t)number_of(vector, "timeout"));
    assert_memory_equal(token.identity.user_data, user_data.data, ASH_USER_DATA_SIZE);
    assert_servers(&token.servers, ash_json_get(vector, "public_addresses"));
    assert_servers(&token.admitting, ash_json_get(vector, "private_addresses"));

    assert_ok(ash_token_write(NULL, key, &token, again, NULL));
    assert_memory_equal(again, bytes.data, sizeof again);
}

static void check_challenge(const ash_json *vector) {
    const blob key = blob_of(vector, "key");
    const blob bytes = blob_of(vector, "bytes");
    uint64_t sequence = number_of(vector, "sequence");
    uint8_t body[ASH_CHALLENGE_SIZE];
    memcpy(body, &sequence, sizeof sequence);
    memcpy(body + sizeof sequence, bytes.data, bytes.size);

    ash_identity identity;
    assert_true(ash_challenge_read(NULL, key.data, body, &sequence, &identity));
    assert_int_equal(identity.client_id, number_of(vector, "client_id"));

    ash_challenge_write(NULL, key.data, sequence, &identity, body);
    assert_memory_equal(body + sizeof sequence, bytes.data, bytes.size);
}

static void check_packet(const ash_json *root, const ash_json *vector) {
    const uint64_t protocol_id = number_of(root, "protocol_id");
    const ash_json *first = ash_json_get(root, "connect_tokens")->items;
    const blob bytes = blob_of(vector, "bytes");
    ash_datagram datagram = {.size = bytes.size};
    ash_datagram again;
    memcpy(datagram.data, bytes.data, bytes.size);

    if (number_of(vector, "type") == ASH_PACKET_REQUEST) {
        const blob key = blob_of(root, "private_key");
        const blob whole = blob_of(first, "bytes");
        ash_token token;

        assert_null(ash_request_read(NULL, key.data, protocol_id, number_of(first, "created"),
                                     &datagram, &token));
        assert_int_equal(token.identity.client_id, number_of(first, "client_id"));
        ash_request_write(whole.data, &again);
    } else {
        const blob key = blob_of(vector, "key");
        const blob plain = blob_of(vector, "plain");
        ash_packet packet;

        assert_true(ash_packet_read(NULL, key.data, protocol_id, &datagram, &packet));
        assert_int_equal(packet.type, number_of(vector, "type"));
        assert_int_equal(packet.sequence, number_of(vector, "sequence"));
        assert_int_equal(packet.size, plain.size);
        assert_memory_equal(packet.body, plain.data, plain.size);
        ash_packet_write(NULL, key.data, protocol_id, &packet, &again);
    }
    assert_same_bytes(again, bytes);
}

static void every_token_and_packet_decodes_and_encodes_to_the_same_bytes(void **state) {
    (void)state;
    ash_bytes file = read_data("vectors.json");
    ash_json *root =
        ash_json_read(&(ash_source){.data = file.data, .size = file.size}, ASH_JSON_TYPED, NULL);
    const ash_json *tokens = ash_json_get(root, "connect_tokens");
    const ash_json *packets = ash_json_get(root, "packets");
    const blob key = blob_of(root, "private_key");
    assert_true(tokens->count >= 3 && packets->count >= 7);

    for (uint32_t i = 0; i < tokens->count; i++) {
        check_token(key.data, &tokens->items[i]);
    }
    check_challenge(ash_json_get(root, "challenge_token"));
    for (uint32_t i = 0; i < packets->count; i++) {
        check_packet(root, &packets->items[i]);
    }

    ash_json_destroy(root);
    ash_bytes_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ciphers_match_every_vector),
        cmocka_unit_test(every_token_and_packet_decodes_and_encodes_to_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

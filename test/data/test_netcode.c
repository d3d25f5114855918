/* test_netcode.c: the published vectors of the ciphers, and those of netcode's own library. */
#include "net/secure.h"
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

/* ---- Packets, through a client and a server on a wire that the test holds ---- */

enum { REQUEST, DENIED, CHALLENGE, RESPONSE, KEEP_ALIVE, PAYLOAD, DISCONNECT };

static const ash_address nowhere;

typedef struct end {
    const ash_json *root;
    ash_secure *secure;
    uint64_t sequence; /* Of the first packet that it seals. */
    blob arriving[2];
    uint32_t arrived, taken;
    blob sent; /* The last datagram, apart from the repeats of a goodbye. */
} end;

static void wire_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    end *self = user;
    (void)now_ns;
    if ((self->sent.data[0] & 15) != DISCONNECT) {
        memcpy(self->sent.data, datagram->data, datagram->size);
        self->sent.size = datagram->size;
    }
}

static bool wire_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    end *self = user;
    (void)now_ns;
    if (self->taken == self->arrived) {
        self->taken = self->arrived = 0;
        return false;
    }

    const blob *next = &self->arriving[self->taken++];
    *datagram = (ash_datagram){.size = next->size};
    memcpy(datagram->data, next->data, next->size);
    return true;
}

/* An end draws a key for its challenges, or a number that is four times its first sequence. */
static bool wire_entropy(void *user, void *data, size_t size) {
    const end *self = user;
    const blob key = blob_of(ash_json_get(self->root, "challenge_token"), "key");
    const uint64_t drawn = self->sequence << 2;
    memcpy(data, size == ASH_KEY_SIZE ? (const void *)key.data : &drawn, size);
    return true;
}

static void wire_widen(void *user) {
    (void)user;
}

static ash_transport wire_of(end *self) {
    return (ash_transport){wire_send, wire_receive, wire_entropy, self, .widen = wire_widen};
}

static const ash_json *first_token(const ash_json *root) {
    return ash_json_get(root, "connect_tokens")->items;
}

static blob first_packet(const ash_json *root, uint64_t type) {
    const ash_json *vector = ash_json_get(root, "packets")->items;
    while (number_of(vector, "type") != type) {
        vector++;
    }
    return blob_of(vector, "bytes");
}

/* Returns the payload that the packet held, if it was one. */
static blob deliver(end *self, blob packet) {
    const ash_transport outer = ash_secure_transport(self->secure);
    ash_datagram datagram;
    blob payload = {0};

    self->arriving[self->arrived++] = packet;
    while (outer.receive(outer.user, 0, &datagram)) {
        memcpy(payload.data, datagram.data, datagram.size);
        payload.size = datagram.size;
    }
    return payload;
}

static void send_payload(const end *self, blob payload) {
    const ash_transport outer = ash_secure_transport(self->secure);
    ash_datagram datagram = {.size = payload.size};
    memcpy(datagram.data, payload.data, payload.size);
    outer.send(outer.user, 0, &datagram);
}

/* Takes a client as far through the handshake as a packet of that type needs. */
static void open_client(end *self, uint64_t type) {
    const blob token = blob_of(first_token(self->root), "bytes");
    const ash_secure_dial_desc desc = {wire_of(self), token.data, token.size, .server = &nowhere};
    self->secure = ash_secure_dial(&desc, NULL);

    if (type >= RESPONSE) {
        self->arriving[self->arrived++] = first_packet(self->root, CHALLENGE);
    }
    (void)deliver(self, type >= KEEP_ALIVE ? first_packet(self->root, KEEP_ALIVE) : (blob){0});
}

static uint64_t when_created(void *root) {
    return number_of(first_token(root), "created");
}

static void open_server(end *self) {
    const blob key = blob_of(self->root, "private_key");
    const char *address = ash_json_get(first_token(self->root), "private_addresses")->items->text;
    ash_secure_listen_desc desc = {wire_of(self), key.data, number_of(self->root, "protocol_id"),
                                   .clock = when_created, .user = (void *)self->root};

    assert_ok(ash_udp_address_read(address, 0, &desc.address, NULL));
    self->secure = ash_secure_listen(&desc, NULL);
    (void)deliver(self, first_packet(self->root, REQUEST));
}

static uint64_t connected_id(const end *server) {
    const ash_transport outer = ash_secure_transport(server->secure);
    return outer.identify(outer.user, &nowhere).client_id;
}

static void check_client_reads(const ash_json *root, const ash_json *vector) {
    const uint64_t type = number_of(vector, "type");
    const blob plain = blob_of(vector, "plain");
    end client = {.root = root, .sequence = 1};
    open_client(&client, type == KEEP_ALIVE ? RESPONSE : type);
    const blob payload = deliver(&client, blob_of(vector, "bytes"));

    if (type == PAYLOAD) {
        assert_same_bytes(payload, plain);
    } else if (type == CHALLENGE) {
        const blob response = first_packet(root, RESPONSE);
        assert_same_bytes(client.sent, response);
    } else if (type == KEEP_ALIVE) {
        assert_int_equal(client.sent.data[0] & 15, KEEP_ALIVE);
    } else {
        const ash_transport outer = ash_secure_transport(client.secure);
        ash_error err;
        assert_int_equal(outer.check(outer.user, &err), ASH_IO);
        assert_contains(err.message, type == DENIED ? "full" : "closed");
    }
    ash_secure_destroy(client.secure);
}

/* A client that has just connected sends one keep-alive before anything else. */
static void check_client_writes(const ash_json *root, const ash_json *vector) {
    const uint64_t type = number_of(vector, "type");
    const uint64_t earlier = type > KEEP_ALIVE;
    const blob bytes = blob_of(vector, "bytes");
    end client = {.root = root,
                  .sequence = type == REQUEST ? 0 : number_of(vector, "sequence") - earlier};
    open_client(&client, type);

    if (type == PAYLOAD) {
        send_payload(&client, blob_of(vector, "plain"));
    }
    const blob before_goodbye = client.sent;
    ash_secure_destroy(client.secure);

    const blob sent = type == DISCONNECT ? client.sent : before_goodbye;
    assert_same_bytes(sent, bytes);
}

static void check_server_reads(const ash_json *root, const ash_json *vector) {
    const uint64_t type = number_of(vector, "type");
    const blob plain = type == PAYLOAD ? blob_of(vector, "plain") : (blob){0};
    end server = {.root = root};
    open_server(&server);

    if (type != RESPONSE) {
        (void)deliver(&server, first_packet(root, RESPONSE));
    }
    const blob payload = deliver(&server, blob_of(vector, "bytes"));
    assert_same_bytes(payload, plain);
    assert_int_equal(connected_id(&server),
                     type == DISCONNECT ? 0 : number_of(first_token(root), "client_id"));
    ash_secure_destroy(server.secure);
}

/* A server numbers its challenges from 0, and a client's response repeats one byte for byte. */
static void check_challenge(const ash_json *root) {
    const blob response = first_packet(root, RESPONSE);
    end server = {.root = root};
    end client = {.root = root, .sequence = 1};
    open_server(&server);
    open_client(&client, REQUEST);

    for (uint64_t i = number_of(ash_json_get(root, "challenge_token"), "sequence"); i > 0; i--) {
        (void)deliver(&server, client.sent);
    }
    (void)deliver(&client, server.sent);
    assert_same_bytes(client.sent, response);

    ash_secure_destroy(client.secure);
    ash_secure_destroy(server.secure);
}

/* No end starts at a sequence of 2^62 or more, so a client cannot be made to write such a one. */
static void check_packet(const ash_json *root, const ash_json *vector) {
    if (strcmp(ash_json_get(vector, "from")->text, "server") == 0) {
        check_client_reads(root, vector);
        return;
    }

    check_server_reads(root, vector);
    if (number_of(vector, "type") == REQUEST || number_of(vector, "sequence") >> 62 == 0) {
        check_client_writes(root, vector);
    }
}

static void every_token_and_packet_is_read_and_written_as_netcode_does(void **state) {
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
    check_challenge(root);
    for (uint32_t i = 0; i < packets->count; i++) {
        check_packet(root, &packets->items[i]);
    }

    ash_json_destroy(root);
    ash_bytes_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ciphers_match_every_vector),
        cmocka_unit_test(every_token_and_packet_is_read_and_written_as_netcode_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

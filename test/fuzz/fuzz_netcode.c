/* fuzz_netcode.c: bytes as a token, and as datagrams for a server and a client. The cipher here
 * accepts everything, or nothing behind a tag would ever be reached. */
#include "net/secure.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void seal_nothing(const ash_sealing *sealing, uint8_t *text, size_t size) {
    (void)sealing;
    memset(text + size, 0, ASH_TAG_SIZE);
}

static bool open_anything(const ash_sealing *sealing, uint8_t *text, size_t size) {
    (void)sealing;
    text[size + ASH_TAG_SIZE - 1] = 0;
    return true;
}

static const ash_cipher trusting = {seal_nothing, open_anything};
static const uint8_t key[ASH_KEY_SIZE] = {1};

static uint64_t long_ago(void *user) {
    (void)user;
    return 1;
}

/* A datagram is two bytes of size, and then its own. Each comes half a second after the last. */
static void feed(ash_secure *secure, const ash_transport *from, ash_address to, const uint8_t *data,
                 size_t size) {
    const ash_transport outer = ash_secure_transport(secure);
    uint64_t now_ns = 0;

    for (size_t at = 0; at + 2 <= size; now_ns += 500000000) {
        ash_datagram datagram = {
            to, (data[at] | (size_t)data[at + 1] << 8) % (ASH_MAX_WIDE_DATAGRAM + 1), {0}};
        datagram.size = datagram.size < size - at - 2 ? datagram.size : size - at - 2;
        memcpy(datagram.data, data + at + 2, datagram.size);
        at += 2 + datagram.size;

        from->send(from->user, now_ns, &datagram);
        while (outer.receive(outer.user, now_ns, &datagram)) {
            if (datagram.size == 0 || datagram.size > ASH_MAX_DATAGRAM) {
                abort();
            }
            outer.send(outer.user, now_ns, &datagram);
        }
    }
    ash_secure_destroy(secure);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_token token;
    (void)ash_token_read(&trusting, key, data, size, &token, NULL);

    ash_link *link = ash_link_create(NULL, NULL);
    ash_transport ends[3];
    ash_address addresses[3];
    for (size_t i = 0; i < 3; i++) {
        (void)ash_link_open(link, &ends[i], &addresses[i], NULL);
    }

    uint8_t bytes[ASH_TOKEN_SIZE];
    token = (ash_token){.expires = 60, .timeout = 5, .servers.count = 1, .nonce = {1}};
    (void)ash_udp_address_read("127.0.0.1", 7777, token.servers.addresses, NULL);
    (void)ash_token_write(&trusting, key, &token, bytes, NULL);

    const ash_secure_listen_desc server = {ends[1], key, .address = token.servers.addresses[0],
                                           .clock = long_ago, .cipher = &trusting};
    const ash_secure_dial_desc client = {ends[2], bytes, sizeof bytes, addresses,
                                         .cipher = &trusting};
    feed(ash_secure_listen(&server, NULL), ends, addresses[1], data, size);
    feed(ash_secure_dial(&client, NULL), ends, addresses[2], data, size);

    ash_link_destroy(link);
    return 0;
}

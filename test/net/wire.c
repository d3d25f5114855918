/* wire.c: a second, small implementation of the keys and packets of net/wire.md. */
#include "test/net/wire.h"

#include <string.h>

enum { KEY_SIZE = 16, MAC_SIZE = 8, NONCE_AT = 7, COOKIE_AT = 31, RESPONSE = 3 };

static uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static void half_round(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, int s, int t) {
    *a += *b;
    *c += *d;
    *b = rotate(*b, s) ^ *a;
    *d = rotate(*d, t) ^ *c;
    *a = rotate(*a, 32);
}

static void run_rounds(uint64_t v[4], int count) {
    for (; count > 0; count--) {
        half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
        half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
    }
}

uint64_t wire_siphash(const void *key, const void *data, size_t size) {
    uint64_t k[2];
    memcpy(k, key, sizeof k);
    uint64_t v[4] = {k[0] ^ UINT64_C(0x736f6d6570736575), k[1] ^ UINT64_C(0x646f72616e646f6d),
                     k[0] ^ UINT64_C(0x6c7967656e657261), k[1] ^ UINT64_C(0x7465646279746573)};

    for (size_t at = 0; at <= size; at += 8) {
        const bool is_last = size - at < 8;
        uint64_t word = is_last ? (uint64_t)size << 56 : 0;
        memcpy(&word, (const char *)data + at, is_last ? size - at : 8);

        v[3] ^= word;
        run_rounds(v, 2);
        v[0] ^= word;
    }

    v[2] ^= 0xff;
    run_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

void wire_seal(ash_datagram *datagram, const ash_datagram *request) {
    const size_t size = datagram->size - MAC_SIZE;
    const uint64_t mac = wire_siphash(request->data + NONCE_AT, datagram->data, size);
    memcpy(datagram->data + size, &mac, MAC_SIZE);
}

/* The nonce and the cookie are both in the client's response. */
static void derive_key(const guest *who, wire_sender sender, uint64_t key[2]) {
    const ash_datagram *response = who->tap.first_sent;
    while (response->data[0] != RESPONSE) {
        response++;
    }

    const uint64_t password[2] = {wire_siphash((const uint64_t[]){0x4e485341, 0}, "", 0),
                                  wire_siphash((const uint64_t[]){0x4e485341, 1}, "", 0)};
    uint8_t input[2 + 2 * KEY_SIZE] = {(uint8_t)sender};
    memcpy(input + 2, response->data + NONCE_AT, KEY_SIZE);
    memcpy(input + 2 + KEY_SIZE, response->data + COOKIE_AT, KEY_SIZE);

    for (uint8_t half = 0; half < 2; half++) {
        input[1] = half;
        key[half] = wire_siphash(password, input, sizeof input);
    }
}

ash_datagram wire_packet(const guest *who, wire_sender sender, uint16_t ahead, const void *frames,
                         size_t size) {
    const ash_datagram *last =
        sender == FROM_CLIENT ? &who->tap.last_sent : &who->tap.last_received;
    const uint64_t sequence = (uint64_t)(last->data[1] | last->data[2] << 8) + ahead;

    /* The header acknowledges nothing. */
    ash_datagram packet = {.size = 10 + size, .data = {5}};
    assert_true(packet.size + MAC_SIZE <= ASH_MAX_DATAGRAM);
    memcpy(packet.data + 1, &sequence, 2);
    memcpy(packet.data + 10, frames, size);

    uint64_t key[2];
    uint8_t covered[sizeof sequence + ASH_MAX_DATAGRAM];
    derive_key(who, sender, key);
    memcpy(covered, &sequence, sizeof sequence);
    memcpy(covered + sizeof sequence, packet.data, packet.size);

    const uint64_t mac = wire_siphash(key, covered, sizeof sequence + packet.size);
    memcpy(packet.data + packet.size, &mac, MAC_SIZE);
    packet.size += MAC_SIZE;
    return packet;
}

void wire_inject(guest *who, wire_sender sender, const ash_datagram *datagram) {
    ash_datagram addressed = *datagram;
    addressed.address = who->lan->address;

    if (sender == FROM_CLIENT) {
        who->tap.inner.send(who->tap.inner.user, who->lan->now_ns, &addressed);
    } else {
        assert_true(who->tap.held_count < TAP_DATAGRAMS);
        who->tap.held[who->tap.held_count++] = addressed;
        who->tap.releases = true;
    }
}

void wire_message(guest *who, wire_sender sender, const void *message, size_t size) {
    uint8_t frame[256] = {1, (uint8_t)size, 0};
    assert_true(3 + size <= sizeof frame);
    memcpy(frame + 3, message, size);

    const ash_datagram packet = wire_packet(who, sender, 20, frame, 3 + size);
    wire_inject(who, sender, &packet);
}

/* codec.c: the bytes of netcode 1.02. Numbers are little-endian, as they are in memory. */
#include "net/secure/codec.h"

#include "ecs/support.h"
#include "net/transport/ip.h"

static const char version[] = "NETCODE 1.02";

/* Where things are in a connect token. */
enum { PROTOCOL_AT = 13, CREATED_AT = 21, EXPIRES_AT = 29, SEALED_AT = 61, PUBLIC_AT = 1085 };
enum { SEALED_SIZE = PUBLIC_AT - SEALED_AT, PRIVATE_SIZE = SEALED_SIZE - ASH_TAG_SIZE };
enum { CHALLENGE_TEXT = ASH__CHALLENGE_SIZE - 8 - ASH_TAG_SIZE };

static const ash_cipher *chosen(const ash_cipher *cipher) {
    return cipher ? cipher : &ash_own_cipher;
}

/* Every layout fits its buffer even with the most addresses, so a cursor needs no end. */
static void put(uint8_t **at, const void *data, size_t size) {
    memcpy(*at, data, size);
    *at += size;
}

static void take(const uint8_t **at, void *data, size_t size) {
    memcpy(data, *at, size);
    *at += size;
}

/* ---- Addresses ---- */

/* The wire has the port and each group of IPv6 the other way round from a socket. */
static void swap_pairs(void *data, size_t size) {
    uint8_t *bytes = data;
    for (size_t at = 0; at < size; at += 2) {
        const uint8_t first = bytes[at];
        bytes[at] = bytes[at + 1];
        bytes[at + 1] = first;
    }
}

static void turn_round(ash__ip_address *ip) {
    swap_pairs(&ip->port, sizeof ip->port);
    swap_pairs(ip->host, ip->version == 6 ? 16 : 0);
}

static bool put_servers(uint8_t **at, const ash_token_servers *servers) {
    bool is_valid = servers->count >= 1 && servers->count <= ASH_MAX_TOKEN_SERVERS;
    put(at, &servers->count, sizeof servers->count);

    for (uint32_t i = 0; is_valid && i < servers->count; i++) {
        ash__ip_address ip;
        memcpy(&ip, &servers->addresses[i], sizeof ip);
        turn_round(&ip);
        is_valid = (ip.version == 4 || ip.version == 6) && ip.port != 0;

        put(at, &(uint8_t){ip.version == 4 ? 1 : 2}, 1);
        put(at, ip.host, ip.version == 4 ? 4 : 16);
        put(at, &ip.port, sizeof ip.port);
    }
    return is_valid;
}

static bool take_servers(const uint8_t **at, ash_token_servers *servers) {
    uint32_t count;
    take(at, &count, sizeof count);
    bool is_valid = count >= 1 && count <= ASH_MAX_TOKEN_SERVERS;

    for (servers->count = 0; is_valid && servers->count < count; servers->count++) {
        const uint8_t type = *(*at)++;
        ash__ip_address ip = {.version = type == 1 ? 4 : 6};
        is_valid = type == 1 || type == 2;

        take(at, ip.host, type == 1 ? 4 : 16);
        take(at, &ip.port, sizeof ip.port);
        turn_round(&ip);
        memcpy(&servers->addresses[servers->count], &ip, sizeof ip);
    }
    return is_valid;
}

/* ---- Tokens. The public part and the private one share the terms of the connection. ---- */

static bool put_terms(uint8_t **at, const ash_token *token, const ash_token_servers *servers) {
    put(at, &token->timeout, sizeof token->timeout);
    const bool is_valid = put_servers(at, servers);

    put(at, token->client_key, ASH_KEY_SIZE);
    put(at, token->server_key, ASH_KEY_SIZE);
    return is_valid;
}

static bool take_terms(const uint8_t **at, ash_token *token, ash_token_servers *servers) {
    take(at, &token->timeout, sizeof token->timeout);
    const bool is_valid = take_servers(at, servers);

    take(at, token->client_key, ASH_KEY_SIZE);
    take(at, token->server_key, ASH_KEY_SIZE);
    return is_valid;
}

typedef struct associated {
    uint8_t bytes[sizeof version + 16];
} associated;

/* It is the version and the protocol, and then a token's expiry or a packet's prefix. */
static associated associate(uint64_t protocol_id, uint64_t last) {
    associated data;
    uint8_t *at = data.bytes;

    put(&at, version, sizeof version);
    put(&at, &protocol_id, sizeof protocol_id);
    put(&at, &last, sizeof last);
    return data;
}

static bool open_private(const ash_cipher *cipher, const uint8_t *key, const uint8_t *sealed,
                         ash_token *token) {
    const associated data = associate(token->protocol_id, token->expires);
    const ash_sealing sealing = {key, token->nonce, sizeof token->nonce, data.bytes, sizeof data};
    uint8_t text[SEALED_SIZE];
    memcpy(text, sealed, sizeof text);

    bool is_valid = chosen(cipher)->open(&sealing, text, PRIVATE_SIZE);
    if (is_valid) {
        const uint8_t *at = text;
        take(&at, &token->identity.client_id, sizeof(uint64_t));
        is_valid = take_terms(&at, token, &token->admitting);
        take(&at, token->identity.user_data, ASH_USER_DATA_SIZE);
    }

    ash_wipe(text, sizeof text);
    return token->identity.is_proven = is_valid;
}

ash_status ash_token_draw_keys(ash_token *token, const ash_transport *random, ash_error *err) {
    return random->entropy && random->entropy(random->user, token->nonce, sizeof token->nonce) &&
                   random->entropy(random->user, token->client_key, ASH_KEY_SIZE) &&
                   random->entropy(random->user, token->server_key, ASH_KEY_SIZE)
               ? ASH_OK
               : ash_fail(err, ASH_IO, "there are no random bytes for a token's keys");
}

ash_status ash_token_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                           const ash_token *token, uint8_t bytes[ASH_TOKEN_SIZE], ash_error *err) {
    static const uint8_t zeroes[ASH_LONG_NONCE_SIZE] = {0};
    if (memcmp(token->nonce, zeroes, sizeof zeroes) == 0 || token->created >= token->expires) {
        return ash_fail(err, ASH_INVALID,
                        "a token needs ash_token_draw_keys, and to expire after it is created");
    }

    uint8_t *at = memset(bytes, 0, ASH_TOKEN_SIZE);
    put(&at, version, sizeof version);
    put(&at, &token->protocol_id, sizeof(uint64_t));
    put(&at, &token->created, sizeof(uint64_t));
    put(&at, &token->expires, sizeof(uint64_t));
    put(&at, token->nonce, sizeof token->nonce);

    put(&at, &token->identity.client_id, sizeof(uint64_t));
    const bool is_valid =
        put_terms(&at, token, token->admitting.count ? &token->admitting : &token->servers);
    put(&at, token->identity.user_data, ASH_USER_DATA_SIZE);

    const associated data = associate(token->protocol_id, token->expires);
    const ash_sealing sealing = {key, token->nonce, sizeof token->nonce, data.bytes, sizeof data};
    chosen(cipher)->seal(&sealing, bytes + SEALED_AT, PRIVATE_SIZE);

    at = bytes + PUBLIC_AT;
    return put_terms(&at, token, &token->servers) && is_valid
               ? ASH_OK
               : ash_fail(err, ASH_INVALID, "a token names 1 to %d servers, each with a port",
                          ASH_MAX_TOKEN_SERVERS);
}

ash_status ash_token_read(const ash_cipher *cipher, const uint8_t *key, const void *bytes,
                          size_t size, ash_token *token, ash_error *err) {
    *token = (ash_token){0};
    if (size != ASH_TOKEN_SIZE || memcmp(bytes, version, sizeof version) != 0) {
        return ash_fail(err, ASH_BAD_DATA,
                        "it is no connect token, which has %d bytes and starts with \"%s\"",
                        ASH_TOKEN_SIZE, version);
    }

    const uint8_t *at = (const uint8_t *)bytes + PROTOCOL_AT;
    take(&at, &token->protocol_id, sizeof(uint64_t));
    take(&at, &token->created, sizeof(uint64_t));
    take(&at, &token->expires, sizeof(uint64_t));
    take(&at, token->nonce, sizeof token->nonce);

    at += SEALED_SIZE;
    if (!take_terms(&at, token, &token->servers) || token->created > token->expires) {
        return ash_fail(err, ASH_BAD_DATA, "the token's addresses or times are malformed");
    }
    return !key || open_private(cipher, key, (const uint8_t *)bytes + SEALED_AT, token)
               ? ASH_OK
               : ash_fail(err, ASH_BAD_DATA, "the token has been altered, or has another key");
}

/* ---- Requests and challenges ---- */

void ash__request_write(const uint8_t token[ASH_TOKEN_SIZE], ash_datagram *request) {
    uint8_t *at = request->data;

    put(&at, &(uint8_t){ASH__PACKET_REQUEST}, 1);
    put(&at, token, CREATED_AT);
    put(&at, token + EXPIRES_AT, PUBLIC_AT - EXPIRES_AT);
    request->size = ASH__REQUEST_SIZE;
}

const char *ash__request_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                              uint64_t protocol_id, uint64_t now, const ash_datagram *request,
                              ash_token *token) {
    if (request->size != ASH__REQUEST_SIZE || request->data[0] != ASH__PACKET_REQUEST ||
        memcmp(request->data + 1, version, sizeof version) != 0) {
        return "malformed";
    }

    const uint8_t *at = request->data + 1 + sizeof version;
    *token = (ash_token){0};
    take(&at, &token->protocol_id, sizeof(uint64_t));
    take(&at, &token->expires, sizeof(uint64_t));
    take(&at, token->nonce, sizeof token->nonce);

    if (token->protocol_id != protocol_id) {
        return "other_protocol";
    }
    if (token->expires <= now) {
        return "expired";
    }
    return open_private(cipher, key, at, token) ? NULL : "bad_token";
}

typedef struct nonce {
    uint8_t bytes[ASH_NONCE_SIZE];
} nonce;

static nonce nonce_of(uint64_t sequence) {
    nonce made = {{0}};
    memcpy(made.bytes + 4, &sequence, sizeof sequence);
    return made;
}

void ash__challenge_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                          uint64_t sequence, const ash_identity *identity,
                          uint8_t body[ASH__CHALLENGE_SIZE]) {
    uint8_t *at = memset(body, 0, ASH__CHALLENGE_SIZE);
    put(&at, &sequence, sizeof sequence);
    put(&at, &identity->client_id, sizeof(uint64_t));
    put(&at, identity->user_data, ASH_USER_DATA_SIZE);

    const nonce once = nonce_of(sequence);
    chosen(cipher)->seal(&(ash_sealing){key, once.bytes, sizeof once, NULL, 0},
                         body + sizeof sequence, CHALLENGE_TEXT);
}

bool ash__challenge_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                         const uint8_t body[ASH__CHALLENGE_SIZE], uint64_t *sequence,
                         ash_identity *identity) {
    uint8_t text[CHALLENGE_TEXT + ASH_TAG_SIZE];
    take(&body, sequence, sizeof *sequence);
    take(&body, text, sizeof text);

    const nonce once = nonce_of(*sequence);
    *identity = (ash_identity){0};
    if (!chosen(cipher)->open(&(ash_sealing){key, once.bytes, sizeof once, NULL, 0}, text,
                              CHALLENGE_TEXT)) {
        return false;
    }

    const uint8_t *at = text;
    take(&at, &identity->client_id, sizeof(uint64_t));
    take(&at, identity->user_data, ASH_USER_DATA_SIZE);
    return identity->is_proven = true;
}

/* ---- Sealed packets ---- */

enum { PACKET_ASSOCIATED = sizeof version + sizeof(uint64_t) + 1 };

void ash__packet_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                       uint64_t protocol_id, const ash__packet *packet, ash_datagram *datagram) {
    uint32_t width = 1;
    while (width < sizeof(uint64_t) && packet->sequence >> 8 * width != 0) {
        width++;
    }

    const uint8_t prefix = (uint8_t)(width << 4 | (uint32_t)packet->type);
    uint8_t *at = datagram->data;
    put(&at, &prefix, 1);
    put(&at, &packet->sequence, width);
    if (packet->size > 0) {
        memcpy(at, packet->body, packet->size);
    }

    const associated data = associate(protocol_id, prefix);
    const nonce once = nonce_of(packet->sequence);
    chosen(cipher)->seal(
        &(ash_sealing){key, once.bytes, sizeof once, data.bytes, PACKET_ASSOCIATED}, at,
        packet->size);
    datagram->size = 1 + width + packet->size + ASH_TAG_SIZE;
}

bool ash__packet_peek(const ash_datagram *datagram, ash__packet *packet) {
    const uint32_t prefix = datagram->size > 0 ? datagram->data[0] : 0;
    const uint32_t type = prefix & 15;
    const size_t width = prefix >> 4;
    if (type == ASH__PACKET_REQUEST || type > ASH__PACKET_DISCONNECT || width < 1 || width > 8 ||
        datagram->size < 1 + width + ASH_TAG_SIZE || datagram->size > sizeof datagram->data) {
        return false;
    }

    *packet = (ash__packet){(ash__netcode_type)type, 0, datagram->data + 1 + width,
                            datagram->size - 1 - width - ASH_TAG_SIZE};
    memcpy(&packet->sequence, datagram->data + 1, width);
    return true;
}

static bool has_its_size(const ash__packet *packet) {
    static const size_t sizes[ASH__PACKET_DISCONNECT + 1] = {
        [ASH__PACKET_CHALLENGE] = ASH__CHALLENGE_SIZE,
        [ASH__PACKET_RESPONSE] = ASH__CHALLENGE_SIZE,
        [ASH__PACKET_KEEP_ALIVE] = 8};

    return packet->type == ASH__PACKET_PAYLOAD
               ? packet->size >= 1 && packet->size <= ASH_MAX_DATAGRAM
               : packet->size == sizes[packet->type];
}

bool ash__packet_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                      uint64_t protocol_id, ash_datagram *datagram, ash__packet *packet) {
    if (!ash__packet_peek(datagram, packet) || !has_its_size(packet)) {
        return false;
    }

    const associated data = associate(protocol_id, datagram->data[0]);
    const nonce once = nonce_of(packet->sequence);
    return chosen(cipher)->open(
        &(ash_sealing){key, once.bytes, sizeof once, data.bytes, PACKET_ASSOCIATED},
        datagram->data + (packet->body - datagram->data), packet->size);
}

/* codec.h: the packets of netcode 1.02. A `cipher` of NULL means Ashlar's own. */
#ifndef ASH_NET_SECURE_CODEC_H
#define ASH_NET_SECURE_CODEC_H

#include "net/netcode.h"

typedef enum ash__netcode_type {
    ASH__PACKET_REQUEST = 0,
    ASH__PACKET_DENIED = 1,
    ASH__PACKET_CHALLENGE = 2,
    ASH__PACKET_RESPONSE = 3,
    ASH__PACKET_KEEP_ALIVE = 4,
    ASH__PACKET_PAYLOAD = 5,
    ASH__PACKET_DISCONNECT = 6
} ash__netcode_type;

enum { ASH__REQUEST_SIZE = 1078, ASH__CHALLENGE_SIZE = 308 };

/* Writes the request that presents a token. It leaves the datagram's address alone. */
void ash__request_write(const uint8_t token[ASH_TOKEN_SIZE], ash_datagram *request);

/* Reads the sealed part of a request's token. Returns NULL, or the cause of its refusal:
 * "malformed", "other_protocol", "expired" or "bad_token". */
const char *ash__request_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                              uint64_t protocol_id, uint64_t now, const ash_datagram *request,
                              ash_token *token);

/* The body of a challenge and of its response, under a key that only the server has. */
void ash__challenge_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                          uint64_t sequence, const ash_identity *identity,
                          uint8_t body[ASH__CHALLENGE_SIZE]);
bool ash__challenge_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                         const uint8_t body[ASH__CHALLENGE_SIZE], uint64_t *sequence,
                         ash_identity *identity);

/* Any packet but a request. No sequence may be used twice with one key. */
typedef struct ash__packet {
    ash__netcode_type type;
    uint64_t sequence;
    const uint8_t *body;
    size_t size; /* Up to ASH_MAX_DATAGRAM. */
} ash__packet;

void ash__packet_write(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                       uint64_t protocol_id, const ash__packet *packet, ash_datagram *datagram);

/* Reads a packet's type and sequence, which are not yet known to be true. */
bool ash__packet_peek(const ash_datagram *datagram, ash__packet *packet);

/* Opens the datagram in place, so that the body points into it. False if it is forged, or its size
 * does not suit its type. */
bool ash__packet_read(const ash_cipher *cipher, const uint8_t key[ASH_KEY_SIZE],
                      uint64_t protocol_id, ash_datagram *datagram, ash__packet *packet);

#endif

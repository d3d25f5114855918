/* wire.h: writes datagrams as net/wire.md describes them, with none of the library's code. It lets
 * a test send what the public calls never would, and checks that the manual tells the truth. */
#ifndef TEST_NET_WIRE_H
#define TEST_NET_WIRE_H

#include "test/net/lan.h"

/* SipHash-2-4, under a key of 16 bytes. */
uint64_t wire_siphash(const void *key, const void *data, size_t size);

/* Replaces the MAC of a handshake datagram, which is keyed by the nonce in `request`. */
void wire_seal(ash_datagram *datagram, const ash_datagram *request);

typedef enum wire_sender { FROM_CLIENT = 3, FROM_SERVER = 4 } wire_sender;

/* Returns an authentic packet of these frames, `ahead` sequence numbers past the sender's last. The
 * guest has no password, and has sent and received fewer than 65,000 packets. */
ash_datagram wire_packet(const guest *who, wire_sender sender, uint16_t ahead, const void *frames,
                         size_t size);

/* Hands a datagram to the other end of the guest's connection, for its next poll. */
void wire_inject(guest *who, wire_sender sender, const ash_datagram *datagram);

/* Injects a packet that holds one unreliable message. */
void wire_message(guest *who, wire_sender sender, const void *message, size_t size);

#endif

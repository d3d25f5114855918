/* fuzz_net_packets.c: datagrams from a peer's address or a stranger's, as they are or with a good
 * MAC, and frames that come in authentic packets, at a server and at a client. */
#include "test/fuzz/net_fuzzing.h"

enum { FROM_CLIENT = 1, AS_FRAMES = 2, FROM_STRANGER = 4, WITH_MAC = 8 };
enum { NONCE_AT = 7 };

/* Appends the MAC that the other side expects, so that what lies behind it is fuzzed too. */
static void add_mac(const fuzz_match *self, size_t side, ash_datagram *datagram) {
    const ash__connection *receiver = connection_of(self, !side);
    ash_bytes covered = {0};
    ash__key key = self->client->connector.nonce;

    if (datagram->data[0] == ASH__DATA && receiver) {
        const uint64_t low = datagram->data[1] | (uint64_t)datagram->data[2] << 8;
        ash__put_u64(&covered, ash__widen(receiver->received.newest, low));
        key = receiver->desc.keys.receiving;
    } else if (side == FROM_CLIENT) {
        memcpy(&key, datagram->data + NONCE_AT, sizeof key);
    }

    datagram->size = ASH_MIN(datagram->size, ASH_MAX_DATAGRAM - ASH__MAC_SIZE);
    ash__put(&covered, datagram->data, datagram->size);
    const uint64_t mac = ash__siphash(&key, covered.data, covered.size);
    memcpy(datagram->data + datagram->size, &mac, sizeof mac);
    datagram->size += sizeof mac;
    ash_bytes_release(&covered);
}

static void use_piece(fuzz_match *self, uint8_t choice, const uint8_t *piece, size_t size) {
    const size_t side = choice & FROM_CLIENT;
    ash__connection *connection = connection_of(self, side);

    if (choice & AS_FRAMES && connection) {
        ash_datagram *packet = &connection->packet;
        size = ASH_MIN(size, ASH_MAX_DATAGRAM - ASH__MAC_SIZE - packet->size);
        memcpy(packet->data + packet->size, piece, size);
        packet->size += size;
        return;
    }

    ash_transport from = self->transports[side];
    insist(!(choice & FROM_STRANGER) || ash_link_open(self->link, &from, NULL, NULL) == ASH_OK);

    ash_datagram datagram = {.address = self->addresses[!side],
                             .size = ASH_MIN(size, ASH_MAX_DATAGRAM)};
    memcpy(datagram.data, piece, datagram.size);
    if (choice & WITH_MAC && size > 0) {
        add_mac(self, side, &datagram);
    }
    from.send(from.user, self->now_ns, &datagram);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_pieces(data, size, use_piece);
    return 0;
}

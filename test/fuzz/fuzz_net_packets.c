/* fuzz_net_packets.c: raw datagrams from a peer's address or a stranger's, and frames that come in
 * authentic packets, at a server and at a client. */
#include "test/fuzz/net_fuzzing.h"

enum { FROM_CLIENT = 1, AS_FRAMES = 2, FROM_STRANGER = 4 };

static void use_piece(fuzz_match *self, uint8_t choice, const uint8_t *piece, size_t size) {
    const size_t side = choice & FROM_CLIENT;
    ash__connection *connection = connection_of(self, side);

    if (choice & AS_FRAMES && connection) {
        ash_datagram *packet = &connection->packet;
        size = ASH__MIN(size, ASH_MAX_DATAGRAM - ASH__MAC_SIZE - packet->size);
        memcpy(packet->data + packet->size, piece, size);
        packet->size += size;
        return;
    }

    ash_transport from = self->transports[side];
    insist(!(choice & FROM_STRANGER) || ash_link_open(self->link, &from, NULL, NULL) == ASH_OK);

    ash_datagram datagram = {.address = self->addresses[!side],
                             .size = ASH__MIN(size, ASH_MAX_DATAGRAM)};
    memcpy(datagram.data, piece, datagram.size);
    from.send(from.user, self->now_ns, &datagram);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_pieces(data, size, use_piece);
    return 0;
}

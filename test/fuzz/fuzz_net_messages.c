/* fuzz_net_messages.c: any message, from a peer that has the keys, at a server and at a client. */
#include "test/fuzz/net_fuzzing.h"

enum { FROM_CLIENT = 1, AS_MANIFEST = 2 };

static void use_piece(fuzz_match *self, uint8_t choice, const uint8_t *piece, size_t size) {
    ash_channel *channel = ash_server_channel(self->server, 0, "bodies");
    ash__connection *connection = connection_of(self, choice & FROM_CLIENT);

    /* A client that is playing is past its hello, so the manifest's reader is called directly. */
    if (choice & AS_MANIFEST && channel) {
        ash_error err;
        (void)ash__manifest_compare(&((ash__channel *)channel)->end->schema->manifest, piece, size,
                                    &err);
    } else if (connection && size > 0) {
        insist(ash__connection_send(connection, ASH_RELIABLE, piece, size, NULL) == ASH_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_pieces(data, size, use_piece);
    return 0;
}

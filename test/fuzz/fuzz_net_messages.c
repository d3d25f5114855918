/* fuzz_net_messages.c: any message, from a peer that has the keys, at a server and at a client. */
#include "test/fuzz/net_fuzzing.h"

enum { FROM_CLIENT = 1, AS_MANIFEST = 2, UNRELIABLY = 4 };

static void use_piece(fuzz_match *self, uint8_t choice, const uint8_t *piece, size_t size) {
    ash__connection *connection = connection_of(self, choice & FROM_CLIENT);
    const bool unreliable = choice & UNRELIABLY && size <= ASH__MAX_FRAGMENTED;

    /* A hello that is refused ends the run, so its manifest may also be tried on its own. */
    if (choice & AS_MANIFEST) {
        ash_error err;
        (void)ash__manifest_compare(&self->server->snapshot.schema.manifest, piece, size, &err);
    } else if (connection && size > 0) {
        insist(ash__connection_send(connection, unreliable ? ASH_UNRELIABLE : ASH_RELIABLE, piece,
                                    size, NULL) == ASH_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_pieces(data, size, use_piece);
    return 0;
}

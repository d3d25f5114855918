/* fuzz_websocket.c: a connection's bytes, as a handshake and then frames, in pieces of any size. It
 * goes through the private header, since the only public way in is a socket. */
#include "net/http/websocket.h"

#include <stdlib.h>

enum { LIMIT = 300 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns a hash of the messages, which must not depend on how the bytes were cut. */
static uint64_t read_in_pieces(const uint8_t *data, size_t size, size_t piece) {
    ash__http_connection connection = {.is_socket = true};
    uint64_t hash = 0;

    for (size_t at = 0; at < size; at += piece) {
        ash__put(&connection.in, data + at, ASH_MIN(piece, size - at));

        for (ash__slice message; ash__websocket_take(&connection, LIMIT, &message);) {
            if (message.size > LIMIT) {
                abort();
            }
            hash = ash__hash_bytes(hash + 1, message.data, message.size);
        }
    }

    ash_bytes_release(&connection.in);
    ash_bytes_release(&connection.out);
    ash_bytes_release(&connection.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const ash__http_guard guard = {.is_public = true, .origin = "https://game.example"};
    ash__http_request request;
    ash_bytes out = {0};

    if (ash__http_read(&guard, data, size, &request) == ASH__HTTP_OK &&
        ash__websocket_accept(&request, &out) == ASH__HTTP_SWITCHING) {
        data += request.size;
        size -= request.size;
    }
    if (read_in_pieces(data, size, size) != read_in_pieces(data, size, 1 + size % 7)) {
        abort();
    }

    ash_bytes_release(&out);
    return 0;
}

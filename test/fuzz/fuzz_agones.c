/* fuzz_agones.c: bytes as the sidecar's answer to a watch, arriving in pieces. The only public way
 * in is a socket, so this includes the source and fills the connection's buffer itself. */
#include "net/sim/agones.c" /* NOLINT(bugprone-suspicious-include) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_in_pieces(const uint8_t *data, size_t size, size_t piece) {
    ash_agones agones = {0};
    ash_bytes *in = &agones.watch.connection.in;

    bool goes_on = true;
    for (size_t at = 0; goes_on && at < size; at += piece) {
        ash__put(in, data + at, ASH_MIN(piece, size - at));
        goes_on = read_watch(&agones);
    }

    const char *game = ash_agones_annotation(&agones, "ashlar/game");
    if (!memchr(agones.state.address, 0, sizeof agones.state.address) ||
        (game && strlen(game) > 2 * size)) {
        abort();
    }

    ash_json_destroy(agones.game_server);
    ash_bytes_release(&agones.lines);
    ash_bytes_release(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_in_pieces(data, size, size);
    read_in_pieces(data, size, size / 16 + 1);
    return 0;
}

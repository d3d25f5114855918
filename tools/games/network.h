/* network.h: what `serve` and `join` share. */
#ifndef TOOLS_NETWORK_H
#define TOOLS_NETWORK_H

#include "net/adapter.h"
#include "tools/games/game.h"

enum { NETWORK_PORT = 7777, NETWORK_MAX_PASSWORD = 1024, NETWORK_MAX_TIMEOUT_MS = 3600000 };

#define NETWORK_MILLISECOND UINT64_C(1000000)

/* What a game says of its play over a network. All zero suits one that shows everything. */
typedef struct game_net {
    const ash_component *predicted; /* A client predicts what it owns that has this. */
    bool fog;                       /* A client is sent only the enemies that its team sees. */
} game_net;

/* Returns the game's inputs, and an adapter for each module that its world has. */
ash_protocol network_protocol(const game *chosen, const ash_world *world);

/* Reads the first line of the file. A null path gives no password. */
ash_status network_read_password(const char *path, char password[NETWORK_MAX_PASSWORD + 1],
                                 ash_error *err);

#endif

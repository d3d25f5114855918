/* host.h: a server with bots in the player's own process, for a match alone. It records the match.
 */
#ifndef TOOLS_PLAY_HOST_H
#define TOOLS_PLAY_HOST_H

#include "tools/games/network.h"

/* All zero is closed. */
typedef struct host {
    const game *game;
    ash_world *world;
    ash_link *link;
    ash_server *server;
    network_bots bots;
    ash_bytes recording;
    uint64_t last_tick; /* 0 until the match has an outcome. */
} host;

/* Starts a sample game or a scene file, and fills in the way to it. It must stay where it is. */
ash_status host_open(host *self, const char *name, uint64_t seed, ash_client_desc *client,
                     ash_error *err);
void host_close(host *self);

ash_status host_poll(host *self, uint64_t now_ns, ash_error *err);

#endif

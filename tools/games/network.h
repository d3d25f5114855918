/* network.h: how a sample game is played over a network. */
#ifndef TOOLS_NETWORK_H
#define TOOLS_NETWORK_H

#include "net/client.h"
#include "net/server.h"
#include "net/sim/drivers.h"
#include "tools/games/game.h"

/* Returns the game's inputs, and an adapter for each module that its world has. `limits` is as
 * for ash_drivers_adapter. */
ash_protocol network_protocol(const game *chosen, const ash_world *world,
                              const ash_model_limits *limits);

/* Fills in what the game decides, and serves the match, which has started. */
ash_server *network_serve(const game *chosen, ash_world *world, ash_server_desc desc,
                          const ash_model_limits *limits, ash_error *err);

/* A server's bots are numbered after its seats. */
typedef struct network_bots {
    uint32_t seats;
    uint32_t count;
} network_bots;

ash_status network_join_bots(const game *chosen, ash_world *world, network_bots bots,
                             ash_error *err);
ash_status network_play_bots(const game *chosen, ash_world *world, network_bots bots,
                             ash_error *err);

/* Once a client has been greeted: makes a replica of the server's game, and joins with it and that
 * game's protocol. The caller destroys `*world`, even after a failure. */
ash_status network_join(ash_client *client, ash_join_desc desc, const game **chosen,
                        ash_world **world, ash_error *err);

#endif

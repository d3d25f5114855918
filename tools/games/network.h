/* network.h: how a sample game is played over a network. */
#ifndef TOOLS_NETWORK_H
#define TOOLS_NETWORK_H

#include "net/sim/drivers.h"
#include "tools/games/game.h"

/* Returns the game's inputs, and an adapter for each module that its world has. `limits` is as
 * for ash_drivers_adapter. */
ash_protocol network_protocol(const game *chosen, const ash_world *world,
                              const ash_model_limits *limits);

#endif

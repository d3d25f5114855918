/* players.h: makes each client a player in the world, and decides which entities it predicts.
 *
 *     ash_players_install(world, NULL, &err);    // At both ends.
 *     const ash_protocol protocol = {.adapters = {ash_players_adapter(ASH_ID(Fighter))}};
 *
 * The server submits ash_player_join, with the name, team and artwork, when a client enters the
 * match, and ash_player_leave when it goes. The world remembers who has left, so no later client is
 * given that number, even after a save and a load. After a load or a restore, the server joins any
 * client that the world lacks, and removes any player whose client has gone.
 *
 * On a server with no teams, each player gets a team with the same number as the player. In a world
 * with fog, a player whose number is over ASH_MAX_FOG_TEAM gets a team that no entity is on.
 */
#ifndef ASH_NET_PLAYERS_H
#define ASH_NET_PLAYERS_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "players". A client predicts each entity that its player owns and that
 * has the component `predicted`, and whatever is attached to those. NULL means no prediction.
 *
 * Clients are refused if `predicted` is not ASH_REPLICATED, or if it is ash_controls and the world
 * has no ASH_PREDICTED system that could set them from an input. */
ash_adapter ash_players_adapter(const ash_component *predicted);

#ifdef __cplusplus
}
#endif

#endif

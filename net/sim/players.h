/* players.h: makes each client a player of the match.
 *
 *     ash_players_install(world, NULL, &err);    // at both ends
 *     const ash_protocol protocol = {.adapters = {ash_players_adapter(ASH_ID(Fighter))}};
 *
 * The server submits ash_player_join when a client enters the match, with its name, team and looks,
 * and ash_player_leave when it goes. The world remembers who has gone, so that no later client is
 * given that number, even after a save and a load. After a load or a restore, it does so again for
 * the clients that the world lacks, and for those in it that have gone.
 *
 * On a server with no teams, each player is a team, of the same number. In a world with fog, a
 * player whose number is past ASH_MAX_FOG_TEAM is given a team that no entity is on.
 */
#ifndef ASH_NET_PLAYERS_H
#define ASH_NET_PLAYERS_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A client predicts the entities that its player owns and that have `predicted`, a replicated
 * component. NULL means none. */
ash_adapter ash_players_adapter(const ash_component *predicted);

#ifdef __cplusplus
}
#endif

#endif

/* fog.h: keeps from each client the enemies that its team does not see.
 *
 *     const ash_protocol protocol = {.adapters = {ash_players_adapter(NULL), ash_fog_adapter()}};
 *
 * An enemy that walks into the fog is despawned on the client, and comes back with a new handle.
 * The client's team is its player's. Until the player is in the world, it sees only what is
 * neutral. A server that has not installed fog turns every client away.
 */
#ifndef ASH_NET_FOG_H
#define ASH_NET_FOG_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

ash_adapter ash_fog_adapter(void);

#ifdef __cplusplus
}
#endif

#endif

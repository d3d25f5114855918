/* fog.h: applies fog of war to replication, so that a client is not sent enemies that its team
 * cannot see.
 *
 *     const ash_protocol protocol = {.adapters = {ash_players_adapter(NULL), ash_fog_adapter()}};
 *
 * An enemy that walks into the fog is despawned on the client, and returns with a new handle.
 * Whatever is attached to it is hidden with it. Enemy shells, and all fragments of machines, are
 * hidden while they are in cells that the team cannot see.
 */
#ifndef ASH_NET_FOG_H
#define ASH_NET_FOG_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "fog". A client sees for its player's team, and sees only neutral
 * entities until that player exists. A server that has not installed fog refuses every client. */
ash_adapter ash_fog_adapter(void);

#ifdef __cplusplus
}
#endif

#endif

/* distance.h: saves bandwidth in a large world, by sending each client only what is near it.
 *
 *     const ash_protocol protocol = {
 *         .adapters = {ash_players_adapter(NULL), ash_distance_adapter(200)}};
 */
#ifndef ASH_NET_SIM_DISTANCE_H
#define ASH_NET_SIM_DISTANCE_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "distance". A client is sent what is within `reach` world units, in x
 * and y, of an entity that its player owns and that has an ash_transform. The adapter follows one
 * such entity for as long as it exists, and keeps its last position while there is none. With the
 * machines adapter, a shell is sent if any of its flight is within reach. Other entities with no
 * transform are sent to every client. */
ash_adapter ash_distance_adapter(float reach);

#ifdef __cplusplus
}
#endif

#endif

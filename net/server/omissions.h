/* omissions.h: refuses a protocol that lacks an adapter that the world turns out to need. */
#ifndef ASH_NET_SERVER_OMISSIONS_H
#define ASH_NET_SERVER_OMISSIONS_H

#include "net/server/state.h"

/* Fails if an entity would be replicated without the part of it that an adapter sends. */
ash_status ash__check_entities_served(const ash__snapshot *snapshot, ash_error *err);

/* Fails if the game expects players, and this client has sent inputs for a second as none. */
ash_status ash__check_player_joined(ash__peer *peer, ash_error *err);

#endif

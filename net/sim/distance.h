/* distance.h: sends each client only what is near its player. */
#ifndef ASH_NET_SIM_DISTANCE_H
#define ASH_NET_SIM_DISTANCE_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A client is sent what is within `reach`, over the ground, of an entity that its player owns and
 * that has an ash_transform. It keeps to one such entity for as long as that lasts, and to its last
 * place while there is none. Entities with no transform go to everyone. */
ash_adapter ash_distance_adapter(float reach);

#ifdef __cplusplus
}
#endif

#endif

/* machines.h: replicates machines. Each blueprint is sent once, and after that only the active bits
 * that say which blocks are alive.
 *
 *     ash_machines_install(world, NULL, &err);    // At both ends, with the same kinds of block.
 *     const ash_protocol protocol = {.adapters = {ash_machines_adapter()}};
 *
 * A client builds each machine from its own pool of blocks, and returns them when the machine goes.
 * Its listeners learn of lost blocks in its next tick, and it makes its own debris. The health of
 * single blocks stays on the server.
 */
#ifndef ASH_NET_MACHINES_H
#define ASH_NET_MACHINES_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "machines". It also forwards ash_hit_event and ash_kill_event, and has
 * ash_transform interpolated and smoothed. A loose body near the player's predicted machine is
 * drawn in the present, so that the machine can push it. A client is closed, with the kind's name,
 * if one of its kinds of block differs from the server's in components, mass or joins. Without this
 * adapter, ash_server_step fails as soon as it would replicate a machine. */
ash_adapter ash_machines_adapter(void);

#ifdef __cplusplus
}
#endif

#endif

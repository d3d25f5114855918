/* machines.h: replicates machines. A blueprint travels once, and blocks as active bits.
 *
 *     ash_machines_install(world, NULL, &err);    // at both ends, with the same kinds of block
 *     const ash_protocol protocol = {.adapters = {ash_machines_adapter()}};
 *
 * A client gives each machine that it sees blocks from its own pool, and takes them back when the
 * machine goes. Its listeners learn of lost blocks in its next tick, and it makes its own debris.
 * The health of single blocks stays on the server. A client whose kinds of block have other
 * components than the server's is closed, with the kind's name.
 */
#ifndef ASH_NET_MACHINES_H
#define ASH_NET_MACHINES_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

ash_adapter ash_machines_adapter(void);

#ifdef __cplusplus
}
#endif

#endif

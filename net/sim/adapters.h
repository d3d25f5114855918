/* adapters.h: adds to a protocol the adapters for whichever sim modules a world has installed, so
 * that none is forgotten. Call it in the same way on the server and on each client.
 *
 *     ash_protocol protocol = {.inputs = {ASH_ID(Pad)}};
 *     ash_sim_adapters_add(world, &(ash_sim_adapters_desc){.predicted = ASH_ID(ash_controls)},
 *                          &protocol, &err);
 *
 * It links all of those modules into your program. To avoid that, list the adapters yourself.
 */
#ifndef ASH_NET_SIM_ADAPTERS_H
#define ASH_NET_SIM_ADAPTERS_H

#include "drivers.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_sim_adapters_desc {
    const ash_component *predicted;       /* Passed to ash_players_adapter. */
    const ash_model_limits *model_limits; /* Passed to ash_drivers_adapter. */
    bool no_fog; /* Leaves out the fog adapter, so that clients are sent hidden enemies too. */
} ash_sim_adapters_desc;

/* Appends the adapters for players, the scoreboard, machines, scenes, drivers, pickups and fog,
 * each only if the world has installed that module by now. An adapter that the protocol already
 * lists under the same name is kept as it is. `desc` may be NULL. Returns ASH_LIMIT, and leaves the
 * protocol unchanged, if that would make more than ASH_MAX_ADAPTERS. */
ash_status ash_sim_adapters_add(const ash_world *world, const ash_sim_adapters_desc *desc,
                                ash_protocol *protocol, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

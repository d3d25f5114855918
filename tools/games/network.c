/* network.c: a sample game's protocol. A server and its clients each work it out from their own
 * world, so both must list the adapters in the same order. */
#include "tools/games/network.h"

#include "net/sim/fog.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "net/sim/scene.h"
#include "net/sim/scores.h"
#include "sim/machines/machines.h"
#include "sim/rules/drivers.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"

ash_protocol network_protocol(const game *chosen, const ash_world *world,
                              const ash_model_limits *limits) {
    ash_protocol protocol = {.version = ASH_VERSION};
    memcpy(protocol.inputs, chosen->inputs, sizeof chosen->inputs);

    ash_adapter *next = protocol.adapters;
    *next++ = ash_players_adapter(chosen->predicted);
    if (ash_module_get(world, &ash_scoreboard_module)) {
        *next++ = ash_scores_adapter();
    }
    if (ash_module_get(world, &ash_machines_module)) {
        *next++ = ash_machines_adapter();
    }
    if (ash_module_get(world, &ash_scene_module)) {
        *next++ = ash_scene_adapter(&ash_blueprint_kind);
    }
    if (ash_module_get(world, &ash_drivers_module)) {
        *next++ = ash_drivers_adapter(limits);
    }
    if (chosen->fog) {
        *next = ash_fog_adapter();
    }
    return protocol;
}

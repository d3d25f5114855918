/* adapters.c: which adapter goes with which module. The order is the same at both ends. */
#include "net/sim/adapters.h"

#include "net/common/schema.h"
#include "net/sim/fog.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "net/sim/scene.h"
#include "net/sim/scores.h"
#include "sim/ai/fog.h"
#include "sim/machines/machines.h"
#include "sim/rules/drivers.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"

static ash_status append(ash_protocol *protocol, const ash_adapter *adapter, ash_error *err) {
    for (uint32_t i = 0; i < ASH_MAX_ADAPTERS; i++) {
        ash_adapter *place = &protocol->adapters[i];
        if (place->name && strcmp(place->name, adapter->name) == 0) {
            return ASH_OK;
        }
        if (!place->name && !ash__adapter_does_anything(place)) {
            *place = *adapter;
            return ASH_OK;
        }
    }
    return ash_fail(err, ASH_LIMIT, "no room for the adapter \"%s\": a protocol has at most %d",
                    adapter->name, ASH_MAX_ADAPTERS);
}

ash_status ash_sim_adapters_add(const ash_world *world, const ash_sim_adapters_desc *desc,
                                ash_protocol *protocol, ash_error *err) {
    const ash_sim_adapters_desc settings = desc ? *desc : (ash_sim_adapters_desc){0};
    const struct {
        const ash_module *module;
        ash_adapter adapter;
    } pairs[] = {
        {&ash_players_module, ash_players_adapter(settings.predicted)},
        {&ash_scoreboard_module, ash_scores_adapter()},
        {&ash_machines_module, ash_machines_adapter()},
        {&ash_scene_module, ash_scene_adapter(&ash_blueprint_kind)},
        {&ash_drivers_module, ash_drivers_adapter(settings.model_limits)},
        {&ash_pickups_module, {.name = "pickups", .events = {ASH_ID(ash_kit_taken)}}},
        {settings.no_fog ? NULL : &ash_fog_module, ash_fog_adapter()},
    };
    ash_protocol longer = *protocol;

    for (size_t i = 0; i < ASH_COUNT_OF(pairs); i++) {
        if (pairs[i].module && ash_module_get(world, pairs[i].module)) {
            ASH_TRY(append(&longer, &pairs[i].adapter, err));
        }
    }
    *protocol = longer;
    return ASH_OK;
}

/* install.c: puts the module together from its parts. */
#include "sim/base/fault.h"
#include "sim/machines/machines/state.h"

static ash_status install_parts(ash_world *world, void *settings, ash_error *err) {
    /* Within a phase, systems and listeners run in this order, and recordings depend on it. */
    static const ash_module *const parts[] = {
        &ash__pool_module,      &ash__broad_phase_module, &ash__abilities_module,
        &ash__driving_module,   &ash__place_module,       &ash__damage_module,
        &ash__fragments_module, &ash__debris_module,      &ash__weapons_module,
        &ash__shots_module,     &ash__repair_module,      &ash__history_module,
        &ash__checks_module};

    ASH_TRY(ash_install(world, &ash__machines_state_module, settings, err));
    for (size_t i = 0; i < ASH_COUNT_OF(parts); i++) {
        ASH_TRY(ash_install(world, parts[i], NULL, err));
    }

    ash__machines *shared = ash_module_get(world, &ash__machines_state_module);
    shared->installed = true;
    return ASH_OK;
}

const ash_module ash_machines_module = {
    .name = "machines",
    .needs =
        ASH_NEEDS(&ash_motion_module, &ash_players_module, &ash_health_module, &ash_faults_module),
    .size = sizeof(ash_machines_desc),
    .settings = ASH_ID(ash_machines_desc),
    .asset_kinds = ASH_ASSET_KINDS(&ash_blueprint_kind),
    .setup = install_parts,
};

ash_status ash_machines_install(ash_world *world, const ash_machines_desc *desc, ash_error *err) {
    return ash_install(world, &ash_machines_module, desc, err);
}

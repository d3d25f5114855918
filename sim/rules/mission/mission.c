/* mission.c: installs the modules of a mission, and holds the leaves that read its objectives. */
#include "sim/ai/exposure.h"
#include "sim/ai/leaves.h"
#include "sim/ai/movement.h"
#include "sim/base/install_private.h"
#include "sim/machines/machines.h"
#include "sim/rules/mission/waves.h"
#include "sim/rules/scene_assets.h"

ASH_TAG(ash_payload, 0);

ASH_COMPONENT(ash_mission_rules, ASH_RULE | ASH_REPLICATED, ASH_FIELD(ash_mission_rules, scale),
              ASH_FIELD(ash_mission_rules, endless));

/* ---- Leaves ---- */

/* Returns the first active objective of the kind that is about `subject`, if that is not null. */
static ash_entity find_active(ash_world *world, const char *kind, ash_entity subject) {
    const ash__mission *mission = ash_extension_get(world, &ash__mission_extension);

    for (ash_iter it = ash_iterate(world, mission->objectives); ash_next(&it);) {
        const ash_objective *objectives = ash_read(&it, ash_objective);

        ASH_EACH(&it, row) {
            const ash_objective *objective = &objectives[row];
            const ash_entity target = ash_objective_target(it.entities[row], objective);

            if (objective->state == ASH_OBJECTIVE_ACTIVE &&
                strncmp(objective->kind, kind, sizeof objective->kind) == 0 &&
                (!subject.bits || subject.bits == target.bits)) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

static ash_tree_result find_objective(const ash_tree_call *call) {
    const ash_tree_value *kind = ash_tree_input(call, 0);
    const ash_entity entity = find_active(call->world, kind ? kind->text : "", ASH_NO_ENTITY);
    if (!entity.bits) {
        return ASH_TREE_FAILURE;
    }

    const ash_entity target =
        ash_objective_target(entity, ash_get(call->world, entity, ash_objective));
    ash_tree_output(call, 1, &(ash_tree_value){.type = ASH_TREE_ENTITY, .entity = target});
    return ASH_TREE_SUCCESS;
}

static ash_tree_result next_route_point(const ash_tree_call *call) {
    const ash_entity entity = find_active(call->world, "escort", call->entity);
    const ash_objective *escort = ash_get(call->world, entity, ash_objective);

    uint32_t count;
    const ash_escort_point *route = ash_buffer_get(call->world, entity, ash_escort_point, &count);
    if (!escort || escort->count >= count) {
        return ASH_TREE_FAILURE;
    }

    const ash_vec3 next = route[escort->count].position;
    ash_tree_output(call, 0, &(ash_tree_value){ASH_TREE_POINT, .point = {next.x, next.y, next.z}});
    return ASH_TREE_SUCCESS;
}

static const ash_tree_type leaves[] = {
    {.name = "FindObjective",
     .tick = find_objective,
     .kind = ASH_TREE_CONDITION,
     .doc = "Finds the first active objective of a kind, whoever's it is, or fails.",
     .ports = {{"kind", ASH_TREE_TEXT, .doc = "Such as attack, defend or escort."},
               {"target", ASH_TREE_ENTITY, ASH_TREE_OUTPUT, .doc = "What it is about."}}},
    {.name = "NextRoutePoint",
     .tick = next_route_point,
     .kind = ASH_TREE_CONDITION,
     .doc = "Gives an escorted agent the next point of its route. Fails when it has none.",
     .ports = {{"point", ASH_TREE_POINT, ASH_TREE_OUTPUT, .doc = "For MoveTo's goal."}}},
};

/* ---- Installing ---- */

static void destroy_mission(ash_world *world, void *self) {
    (void)world;
    ash_bytes_release(&((ash__mission *)self)->copies);
}

const ash_extension ash__mission_extension = {
    .name = "mission",
    .size = sizeof(ash__mission),
    .destroy = destroy_mission,
};

static ash_status install_modules(ash_world *world, ash_error *err) {
    ASH_TRY(ash_leaves_install(world, NULL, err));
    ASH_TRY(ash_machines_install(world, NULL, err));
    ASH_TRY(ash_movement_install(world, NULL, err));
    ASH_TRY(ash_exposure_install(world, NULL, err));
    ASH_TRY(ash_objectives_install(world, NULL, err));
    ASH_TRY(ash_graph_install(world, NULL, err));
    return ash_scene_assets_install(world, NULL, err);
}

static ash_status add_units(ash_world *world, const ash_unit *units, ash_error *err) {
    for (; units->name; units++) {
        ASH_TRY(ash_unit_add(world, units, err));
    }
    return ASH_OK;
}

ash_status ash_mission_install(ash_world *world, const ash_mission_desc *desc, ash_error *err) {
    (void)desc;
    ash__mission *mission = ash_extension_add(world, &ash__mission_extension);
    if (!mission) {
        return ash_no_memory(err);
    }
    if (mission->installed) {
        return ASH_OK;
    }

    const ash_query_desc objectives = {.terms = {ASH_READ(ash_objective)}};
    mission->copies.allocator = ash_world_settings(world)->allocator;
    ASH_TRY(install_modules(world, err));
    ASH_TRY(ash__register_all(world, err, ASH_ID(ash_wave), ASH_ID(ash_mission_rules)));
    ASH_TRY(ash__query_ensure(world, &objectives, &mission->objectives, err));

    ASH_TRY(ash_baker_add(world, &ash__wave_baker, err));
    ASH_TRY(add_units(world, ash__objective_units, err));
    ASH_TRY(add_units(world, ash__machine_units, err));
    for (size_t i = 0; i < ASH_COUNT_OF(leaves); i++) {
        ASH_TRY(ash_tree_type_add(world, &leaves[i], err));
    }

    const ash_block_kind_desc payload = {"payload", ASH_ID(ash_payload), .health = 400,
                                         .developer_only = true};
    ASH_TRY(ash_block_kind_add(world, &payload, err));

    mission->installed = true;
    return ASH_OK;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_mission_install(world, NULL, err);
}

const ash_module ash_mission_module = {.name = "mission", .setup = set_up_by_hand};

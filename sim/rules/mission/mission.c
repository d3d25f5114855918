/* mission.c: the module that joins all that a mission needs, and the leaves by which a tree reads
 * its objectives. */
#include "sim/ai/exposure.h"
#include "sim/ai/leaves.h"
#include "sim/ai/leaves_private.h"
#include "sim/ai/movement.h"
#include "sim/physics/physics.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/graph/graph_private.h"
#include "sim/rules/mission/units.h"
#include "sim/rules/scene_assets.h"
#include "sim/rules/scoreboard.h"

ASH_TAG(ash_payload, 0);

typedef struct mission {
    ash_query objectives;
} mission;

/* ---- Leaves ---- */

/* Returns the first active objective of the kind that is about `subject`, if that is not null. */
static ash_entity find_active(ash_world *world, const char *kind, ash_entity subject) {
    const mission *self = ash_module_get(world, &ash_mission_module);

    for (ash_iter it = ash_iterate(world, self->objectives); ash_next(&it);) {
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

/* Returns NULL unless the agent is escorted, and has a point still to reach. */
static const ash_escort_point *next_point_of(ash_world *world, ash_entity agent) {
    const ash_entity entity = find_active(world, "escort", agent);
    const ash_objective *escort = ash_get(world, entity, ash_objective);

    uint32_t count;
    const ash_escort_point *route = ash_buffer_get(world, entity, ash_escort_point, &count);
    return escort && escort->count < count ? &route[escort->count] : NULL;
}

/* So that an escorted agent does not stop short of a point that is smaller than its `within`. */
static float nearness_to_route(ash_world *world, ash_entity agent, ash_vec3 goal) {
    const ash_escort_point *next = next_point_of(world, agent);
    if (!next || next->position.x != goal.x || next->position.y != goal.y) {
        return INFINITY;
    }
    return next->radius > 0 ? next->radius : 1;
}

static ash_tree_result next_route_point(const ash_tree_call *call) {
    const ash_escort_point *point = next_point_of(call->world, call->entity);
    if (!point) {
        return ASH_TREE_FAILURE;
    }

    const ash_vec3 next = point->position;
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

/* ---- The module ---- */

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    const ash_block_kind_desc payload = {"payload", ASH_ID(ash_payload), .health = 400,
                                         .developer_only = true};

    ash__leaves_set_nearness(world, nearness_to_route);
    ASH_TRY(ash__units_add(world, ash__objective_units, err));
    ASH_TRY(ash__units_add(world, ash__machine_units, err));
    for (size_t i = 0; i < ASH_COUNT_OF(leaves); i++) {
        ash_tree_type leaf = leaves[i];
        leaf.user = self;
        ASH_TRY(ash_tree_type_add(world, &leaf, err));
    }
    return ash_block_kind_add(world, &payload, err);
}

/* The order of the needs is the order of their systems, which recordings depend on. */
const ash_module ash_mission_module = {
    .name = "mission",
    .needs = ASH_NEEDS(&ash_leaves_module, &ash_machines_module, &ash_movement_module,
                       &ash_exposure_module, &ash_objectives_module, &ash_graph_module,
                       &ash_scene_assets_module, &ash__waves_module, &ash_physics_module,
                       &ash_scoreboard_module, &ash_cutscene_module),
    .size = sizeof(mission),
    .queries = ASH_QUERIES(ASH_QUERY(mission, objectives, .terms = {ASH_READ(ash_objective)})),
    .setup = set_up,
};

ash_status ash_mission_install(ash_world *world, const ash_mission_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_mission_module, NULL, err);
}

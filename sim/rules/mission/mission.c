/* mission.c: the module that joins all that a mission needs, and the leaves by which a tree reads
 * its objectives and speaks to the scripts. */
#include "sim/ai/exposure.h"
#include "sim/ai/leaves.h"
#include "sim/ai/leaves_private.h"
#include "sim/ai/movement.h"
#include "sim/base/name.h"
#include "sim/physics/physics.h"
#include "sim/planet/planet.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/drivers.h"
#include "sim/rules/graph/graph_private.h"
#include "sim/rules/mission/units.h"
#include "sim/rules/pickups.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scene_assets.h"
#include "sim/rules/scoreboard.h"

ASH_TAG(ash_payload, 0);

typedef struct mission {
    ash_query objectives;
} mission;

/* ---- Leaves ---- */

/* As a machine is of its wave. */
static bool is_part_of(const ash_world *world, ash_entity entity, ash_entity target) {
    const ash_family *family = ash_get(world, entity, ash_family);
    return family && family->parent.bits == target.bits && !ash_has(world, target, ash_health);
}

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
                (!subject.bits || subject.bits == target.bits ||
                 is_part_of(world, subject, target))) {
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
        ash_objective_subject(call->world, entity, ash_get(call->world, entity, ash_objective));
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

static const char *check_signal(const ash_tree_node *node) {
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const ash_tree_attribute *given = &node->attributes[i];
        if (strcmp(given->name, "signal") == 0 && strlen(given->value) > ASH_MAX_NAME) {
            return "the name of a signal has at most 63 bytes";
        }
    }
    return NULL;
}

static ash_tree_result raise_signal(const ash_tree_call *call) {
    const ash_tree_value *name = ash_tree_input(call, 0);
    const ash_tree_value *number = ash_tree_input(call, 1);
    const ash_tree_value *entity = ash_tree_input(call, 2);
    if (!name) {
        return ash_tree_fail(call, "the entry for \"signal\" is not set");
    }

    ash_signal signal = {.entity = entity ? entity->entity : call->entity,
                         .number = number ? number->number : 0};
    memcpy(signal.name, ash_name_make(name->text).text, sizeof signal.name);
    (void)ash_require(call->world, ash_signal_raise(call->world, &signal));
    return ASH_TREE_SUCCESS;
}

static const ash_tree_type leaves[] = {
    {.name = "FindObjective",
     .tick = find_objective,
     .kind = ASH_TREE_CONDITION,
     .doc = "Finds the first active objective of a kind, of any team, or fails.",
     .ports = {{"kind", ASH_TREE_TEXT, .doc = "Such as attack, defend or escort."},
               {"target", ASH_TREE_ENTITY, ASH_TREE_OUTPUT, .doc = "The objective's target."}}},
    {.name = "NextRoutePoint",
     .tick = next_route_point,
     .kind = ASH_TREE_CONDITION,
     .doc = "Outputs the next point of an escorted agent's route, or fails if there is none.",
     .ports = {{"point", ASH_TREE_POINT, ASH_TREE_OUTPUT, .doc = "For MoveTo's goal."}}},
    {.name = "RaiseSignal",
     .tick = raise_signal,
     .check = check_signal,
     .doc = "Raises a signal, which the scripts hear through on_signal. Succeeds.",
     .ports = {{"signal", ASH_TREE_TEXT, .doc = "Its name."},
               {"number", ASH_TREE_NUMBER, .initial = "0", .doc = "Sent with the signal."},
               {"entity", ASH_TREE_ENTITY, .optional = true,
                .doc = "Sent with the signal. By default, the agent."}}},
};

/* ---- The module ---- */

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    const ash_block_kind_desc payload = {"payload", ASH_ID(ash_payload), .health = 400,
                                         .developer_only = true};

    ash__leaves_set_nearness(world, nearness_to_route);
    ASH_TRY(ash__units_add(world, ash__objective_units, err));
    ASH_TRY(ash__units_add(world, ash__machine_units, err));
    ASH_TRY(ash__units_add(world, ash__player_units, err));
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
                       &ash_scoreboard_module, &ash_cutscene_module, &ash_rewards_module,
                       &ash_pickups_module, &ash_drivers_module, &ash_planet_site_module),
    .size = sizeof(mission),
    .queries = ASH_QUERIES(ASH_QUERY(mission, objectives, .terms = {ASH_READ(ash_objective)})),
    .setup = set_up,
};

ash_status ash_mission_install(ash_world *world, const ash_mission_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_mission_module, NULL, err);
}

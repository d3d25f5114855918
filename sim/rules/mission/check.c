/* check.c: finds the mistakes in a loaded mission that would otherwise show only in play. It
 * changes no state. */
#include "sim/ai/terrain.h"
#include "sim/ai/tree/agents.h"
#include "sim/machines/machines/footprint.h"
#include "sim/physics/physics.h"
#include "sim/planet/planet.h"
#include "sim/rules/checks_private.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"

#include <stdio.h>

/* The entity that is being checked. */
typedef struct subject {
    const ash_world *world;
    ash_report *report;
    ash_entity entity;

    /* What a scene with faults leaves out is only their echo, so it is not reported. */
    bool scene_is_sound;
} subject;

static void require(const subject *at, bool holds, const char *fault) {
    if (holds) {
        return;
    }

    const ash_name *name = ash_get(at->world, at->entity, ash_name);
    ash_error error;
    ash_error_set(&error, ASH_BAD_DATA, "%s: entity \"%.63s\": %s",
                  at->report->file ? at->report->file : "mission", name ? name->text : "", fault);
    ash_report_error(at->report, (ash_place){0}, &error);
}

static void require_kind(const subject *at, ash_asset asset, const ash_asset_kind *kind,
                         const char *fault) {
    require(at, !asset.bits || ash_asset_get(at->world, asset, kind), fault);
}

static void check_settings(const subject *at, ash_asset tree) {
    uint32_t count;
    const ash_tree_setting *settings =
        ash_buffer_get(at->world, at->entity, ash_tree_setting, &count);
    if (count == 0 || !ash_asset_get(at->world, tree, &ash_tree_kind)) {
        return;
    }

    ash_error error;
    const ash__tree_program *program = ash__tree_program_of(at->world, tree, &error);
    if (!program) {
        ash_report_error(at->report, (ash_place){0}, &error);
        return;
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__tree_key *key = NULL;
        char name[sizeof settings->key];
        (void)snprintf(name, sizeof name, "%.63s", settings[i].key);
        require(at, ash__tree_root_key(program, name, &key, &error) == ASH_OK, error.message);

        ash_error_set(
            &error, ASH_BAD_DATA,
            "its tree needs an entity in \"%s\": give the setting \"entity\", not \"value\"", name);
        require(at,
                !key || key->type != ASH_TREE_ENTITY || settings[i].entity.bits ||
                    !settings[i].value[0],
                error.message);
    }
}

static void check_wave(const subject *at) {
    const ash_wave *wave = ash_get(at->world, at->entity, ash_wave);
    const bool fights = ash_has(at->world, at->entity, ash_team) ||
                        ash_has(at->world, at->entity, ash_health) ||
                        ash_has(at->world, at->entity, ash_tree_agent);

    require(at, wave->blueprint.bits || !at->scene_is_sound, "ash_wave.blueprint must be a model");
    require_kind(at, wave->blueprint, &ash_blueprint_kind, "ash_wave.blueprint must be a model");
    require_kind(at, wave->tree, &ash_tree_kind, "ash_wave.tree must be a behaviour tree");
    check_settings(at, wave->tree);
    require_kind(at, wave->script, &ash_graph_kind, "ash_wave.script must be a script graph");
    require(at, wave->size >= 0, "ash_wave.size cannot be negative");
    require(at, wave->toughness >= 0 && wave->toughness <= 1,
            "ash_wave.toughness is a share, from 0 to 1");
    require(at, !fights,
            "ash_team, ash_health or ash_tree_agent makes the wave itself a fighter: set "
            "ash_wave's team, toughness and tree instead");
}

static void check_area(const subject *at) {
    const ash_area *area = ash_get(at->world, at->entity, ash_area);
    const ash_vec3 half = area->half_size;

    require(at, area->radius >= 0 && half.x >= 0 && half.y >= 0 && half.z >= 0,
            "ash_area's radius and half_size cannot be negative");
    require(at, ash_has(at->world, at->entity, ash_transform) || !at->scene_is_sound,
            "an area needs a position");
}

static void check_script(const subject *at) {
    require_kind(at, ash_get(at->world, at->entity, ash_script)->graph, &ash_graph_kind,
                 "ash_script.graph must be a script graph");
}

static void check_agent(const subject *at) {
    const ash_asset tree = ash_get(at->world, at->entity, ash_tree_agent)->tree;
    require_kind(at, tree, &ash_tree_kind, "ash_tree_agent.tree must be a behaviour tree");
    check_settings(at, tree);
}

static void check_route(const subject *at) {
    uint32_t count;
    const ash_escort_point *route = ash_buffer_get(at->world, at->entity, ash_escort_point, &count);
    const ash_terrain *terrain = ash_resource(at->world, ash_terrain);

    for (uint32_t i = 0; terrain && i < count; i++) {
        const ash_vec3 point = route[i].position;
        ash_error error;
        ash_error_set(&error, ASH_BAD_DATA,
                      "ash_escort_point[%u], at %g, %g, is in a wall or off the map", (unsigned)i,
                      (double)point.x, (double)point.y);
        require(at, ash_terrain_is_open(at->world, ash_terrain_cell(terrain, point)),
                error.message);
    }
}

/* A wave finds room for its machines, but one that is placed by hand stays where it is put. */
static void check_machine(const subject *at) {
    const ash_machine *machine = ash_get(at->world, at->entity, ash_machine);
    const ash_transform *pose = ash_get(at->world, at->entity, ash_transform);
    const ash_ground ground = ash_ground_get(at->world);
    if (!pose || ground.is_bare) {
        return;
    }

    const ash_vec3 half = ash__half_size(at->world, machine->blueprint, machine->block_size);
    const ash__footprint box = ash__machine_footprint(pose, half);
    require(at, !ash__ground_push(&ground, &box, &(ash_vec3){0}),
            "this machine is in a wall or off the map");
    require(at, pose->position.z + half.z >= ash_ground_height(&ground, pose->position, NULL),
            "this machine is under a hill: raise its position");
}

/* All zero passes, as it does from a C initialiser. */
static void check_transform(const subject *at) {
    const ash_quat turn = ash_get(at->world, at->entity, ash_transform)->rotation;
    const float squared = turn.x * turn.x + turn.y * turn.y + turn.z * turn.z + turn.w * turn.w;

    require(at, squared == 0 || fabsf(squared - 1) < 0.1F,
            "ash_transform.rotation is not a unit quaternion: for degrees, use \"yaw\"");
}

static void check_mass(const subject *at) {
    const float kilograms = ash_get(at->world, at->entity, ash_mass)->kilograms;
    require(at, kilograms >= 0.001F && kilograms <= 1e9F,
            "ash_mass is from 0.001 to 1e9 kilograms");
}

static void check_objective(const subject *at) {
    char name[ASH_MAX_NAME + 1];
    ash_error error;
    (void)snprintf(name, sizeof name, "objective.%.31s",
                   ash_get(at->world, at->entity, ash_objective)->kind);
    require(at, ash_descriptor_find(at->world, name, &error).bits, error.message);

    uint32_t count;
    const ash_key_frame *frames = ash_buffer_get(at->world, at->entity, ash_key_frame, &count);
    bool rising = true;
    for (uint32_t i = 1; i < count; i++) {
        rising &= frames[i].tick > frames[i - 1].tick;
    }
    require(at, rising, "the ticks of its key frames must rise");

    (void)ash_buffer_get(at->world, at->entity, ash_escort_point, &count);
    require(at, count > 0 || strcmp(name, "objective.escort") != 0 || !at->scene_is_sound,
            "an escort needs a route: give it ash_escort_point");
}

static void check_cutscene(const subject *at) {
    ash_error error;
    require(at, ash__cutscene_check(at->world, at->entity, &error) == ASH_OK || !at->scene_is_sound,
            error.message);
}

static void check_each(ash_world *world, subject at, const ash_component *component,
                       void (*check)(const subject *at)) {
    ash_error error;
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, &error);
    if (!query.bits) {
        ash_report_error(at.report, (ash_place){0}, &error);
        return;
    }

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            at.entity = it.entities[row];
            check(&at);
        }
    }
    ash_query_destroy(world, query);
}

static ash_status check_site(const ash_world *world, ash_error *err) {
    const ash_planet_site *site = ash_resource(world, ash_planet_site);

    if (site && ash_resource(world, ash_terrain)) {
        return ash_fail(err, ASH_INVALID,
                        "the ground is either a map's terrain or an ash_planet_site, and not both");
    }
    return site ? ash_planet_site_axes(site, &(ash_site_axes){.up.z = 1}, err) : ASH_OK;
}

void ash_mission_check(ash_world *world, ash_report *report) {
    const subject at = {world, report, .scene_is_sound = report->count == 0};

    check_each(world, at, ASH_ID(ash_wave), check_wave);
    check_each(world, at, ASH_ID(ash_area), check_area);
    check_each(world, at, ASH_ID(ash_script), check_script);
    check_each(world, at, ASH_ID(ash_tree_agent), check_agent);
    check_each(world, at, ASH_ID(ash_objective), check_objective);
    check_each(world, at, ASH_ID(ash_camera_key), check_cutscene);
    check_each(world, at, ASH_ID(ash_escort_point), check_route);
    check_each(world, at, ASH_ID(ash_machine), check_machine);
    check_each(world, at, ASH_ID(ash_transform), check_transform);
    check_each(world, at, ASH_ID(ash_mass), check_mass);

    ash_error error;
    if (ash__score_categories_check(world, &error) != ASH_OK ||
        check_site(world, &error) != ASH_OK || ash__player_teams_check(world, &error) != ASH_OK) {
        ash_error_set(&error, ASH_BAD_DATA, "%s: %s", report->file ? report->file : "mission",
                      error.message);
        ash_report_error(report, (ash_place){0}, &error);
    }
}

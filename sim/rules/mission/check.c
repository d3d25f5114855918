/* check.c: finds the mistakes in a loaded mission that would otherwise show only in play. It
 * changes no state. */
#include "sim/ai/tree/agents.h"
#include "sim/machines/machines.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"
#include "sim/rules/scoreboard.h"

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
    require(at, ash_cutscene_check(at->world, at->entity, &error) == ASH_OK || !at->scene_is_sound,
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

void ash_mission_check(ash_world *world, ash_report *report) {
    const subject at = {world, report, .scene_is_sound = report->count == 0};

    check_each(world, at, ASH_ID(ash_wave), check_wave);
    check_each(world, at, ASH_ID(ash_area), check_area);
    check_each(world, at, ASH_ID(ash_script), check_script);
    check_each(world, at, ASH_ID(ash_tree_agent), check_agent);
    check_each(world, at, ASH_ID(ash_objective), check_objective);
    check_each(world, at, ASH_ID(ash_camera_key), check_cutscene);

    ash_error error;
    if (ash_score_categories_check(world, &error) != ASH_OK) {
        ash_error_set(&error, ASH_BAD_DATA, "%s: %s", report->file ? report->file : "mission",
                      error.message);
        ash_report_error(report, (ash_place){0}, &error);
    }
}

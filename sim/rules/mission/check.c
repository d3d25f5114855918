/* mission_check.c: finds the slips in a loaded mission that would otherwise show only in play. */
#include "sim/ai/tree_private.h"
#include "sim/machines/machines.h"
#include "sim/rules/mission/waves.h"

#include <stdio.h>

static void report_on(const ash_world *world, ash_report *report, ash_entity entity,
                      const char *fault) {
    const ash_name *name = ash_get(world, entity, ash_name);
    ash_error error;

    ash_error_set(&error, ASH_BAD_DATA, "%s: entity \"%.63s\": %s",
                  report->file ? report->file : "mission", name ? name->text : "", fault);
    ash_report_error(report, (ash_place){0}, &error);
}

static bool is_other_kind(const ash_world *world, ash_asset asset, const ash_asset_kind *kind) {
    return asset.bits && !ash_asset_get(world, asset, kind);
}

static void check_settings(const ash_world *world, ash_report *report, ash_entity entity,
                           ash_asset tree) {
    uint32_t count;
    const ash_tree_setting *settings = ash_buffer_get(world, entity, ash_tree_setting, &count);
    if (count == 0 || !ash_asset_get(world, tree, &ash_tree_kind)) {
        return;
    }

    ash_error error;
    const ash__tree_program *program = ash__tree_program_of(world, tree, &error);
    if (!program) {
        ash_report_error(report, (ash_place){0}, &error);
        return;
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__tree_key *key = NULL;
        char name[sizeof settings->key];
        (void)snprintf(name, sizeof name, "%.63s", settings[i].key);

        if (ash__tree_root_key(program, name, &key, &error) != ASH_OK) {
            report_on(world, report, entity, error.message);
        }
    }
}

static void check_wave(const ash_world *world, ash_report *report, ash_entity entity) {
    const ash_wave *wave = ash_get(world, entity, ash_wave);

    if (is_other_kind(world, wave->blueprint, &ash_blueprint_kind)) {
        report_on(world, report, entity, "ash_wave.blueprint must be a model");
    }
    if (is_other_kind(world, wave->tree, &ash_tree_kind)) {
        report_on(world, report, entity, "ash_wave.tree must be a behaviour tree");
    }
    check_settings(world, report, entity, wave->tree);
    if (is_other_kind(world, wave->script, &ash_graph_kind)) {
        report_on(world, report, entity, "ash_wave.script must be a script graph");
    }
    if (!(wave->size >= 0)) {
        report_on(world, report, entity, "ash_wave.size cannot be negative");
    }
    if (!(wave->toughness >= 0 && wave->toughness <= 1)) {
        report_on(world, report, entity, "ash_wave.toughness is a share, from 0 to 1");
    }
    if (ash_has(world, entity, ash_team) || ash_has(world, entity, ash_health) ||
        ash_has(world, entity, ash_tree_agent)) {
        report_on(world, report, entity,
                  "ash_team, ash_health or ash_tree_agent makes the wave itself a fighter: set "
                  "ash_wave's team, toughness and tree instead");
    }
}

static void check_area(const ash_world *world, ash_report *report, ash_entity entity) {
    const ash_area *area = ash_get(world, entity, ash_area);
    const ash_vec3 half = area->half_size;

    if (!(area->radius >= 0 && half.x >= 0 && half.y >= 0 && half.z >= 0)) {
        report_on(world, report, entity, "ash_area's radius and half_size cannot be negative");
    }
}

static void check_script(const ash_world *world, ash_report *report, ash_entity entity) {
    if (is_other_kind(world, ash_get(world, entity, ash_script)->graph, &ash_graph_kind)) {
        report_on(world, report, entity, "ash_script.graph must be a script graph");
    }
}

static void check_agent(const ash_world *world, ash_report *report, ash_entity entity) {
    const ash_asset tree = ash_get(world, entity, ash_tree_agent)->tree;
    if (is_other_kind(world, tree, &ash_tree_kind)) {
        report_on(world, report, entity, "ash_tree_agent.tree must be a behaviour tree");
    }
    check_settings(world, report, entity, tree);
}

static void check_objective(const ash_world *world, ash_report *report, ash_entity entity) {
    char name[ASH_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "objective.%.31s",
                   ash_get(world, entity, ash_objective)->kind);

    ash_error error;
    if (!ash_descriptor_find(world, name, &error).bits) {
        report_on(world, report, entity, error.message);
    }

    uint32_t count;
    const ash_key_frame *frames = ash_buffer_get(world, entity, ash_key_frame, &count);
    for (uint32_t i = 1; i < count; i++) {
        if (frames[i].tick <= frames[i - 1].tick) {
            report_on(world, report, entity, "the ticks of its key frames must rise");
            return;
        }
    }
}

/* ---- What is left out. In a faulty scene it would only echo the faults. ---- */

static void check_wave_is_whole(const ash_world *world, ash_report *report, ash_entity entity) {
    if (!ash_get(world, entity, ash_wave)->blueprint.bits) {
        report_on(world, report, entity, "ash_wave.blueprint must be a model");
    }
}

static void check_area_is_whole(const ash_world *world, ash_report *report, ash_entity entity) {
    if (!ash_has(world, entity, ash_transform)) {
        report_on(world, report, entity, "an area needs a position");
    }
}

static void check_escort_is_whole(const ash_world *world, ash_report *report, ash_entity entity) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);
    uint32_t count = 0;

    (void)ash_buffer_get(world, entity, ash_escort_point, &count);
    if (count == 0 && strncmp(objective->kind, "escort", sizeof objective->kind) == 0) {
        report_on(world, report, entity, "an escort needs a route: give it ash_escort_point");
    }
}

static void check_each(ash_world *world, ash_report *report, const ash_component *component,
                       void (*check)(const ash_world *, ash_report *, ash_entity)) {
    ash_error error;
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, &error);
    if (!query.bits) {
        ash_report_error(report, (ash_place){0}, &error);
        return;
    }

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            check(world, report, it.entities[row]);
        }
    }
    ash_query_destroy(world, query);
}

void ash_mission_check(ash_world *world, ash_report *report) {
    const bool scene_is_sound = report->count == 0;

    check_each(world, report, ASH_ID(ash_wave), check_wave);
    check_each(world, report, ASH_ID(ash_area), check_area);
    check_each(world, report, ASH_ID(ash_script), check_script);
    check_each(world, report, ASH_ID(ash_tree_agent), check_agent);
    check_each(world, report, ASH_ID(ash_objective), check_objective);
    if (scene_is_sound) {
        check_each(world, report, ASH_ID(ash_wave), check_wave_is_whole);
        check_each(world, report, ASH_ID(ash_area), check_area_is_whole);
        check_each(world, report, ASH_ID(ash_objective), check_escort_is_whole);
    }
}

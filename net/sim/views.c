/* views.c: the list of the sim modules' views, and those of objectives, scores and the pool. */
#include "net/sim/views.h"

#include "net/sim/views_private.h"
#include "sim/ai/fog.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/graph.h"
#include "sim/rules/objectives.h"
#include "sim/rules/scoreboard.h"

#include <inttypes.h>

enum { MAX_LISTED_BLUEPRINTS = 256 };

void ash__json_item(ash_bytes *json, double value) {
    if (json->size > 0 && json->data[json->size - 1] != '"') {
        ash__put_u8(json, ' ');
    }
    ash__json_coarse(json, value);
}

void ash__json_point_items(ash_bytes *json, ash_vec3 point) {
    ash__json_item(json, point.x);
    ash__json_item(json, point.y);
    ash__json_item(json, point.z);
}

void ash__json_vector(ash_bytes *json, const char *key, ash_vec3 vector) {
    ash__put_format(json, ",\"%s\":", key);
    ash__json_floats(json, (const float[]){vector.x, vector.y, vector.z}, 3);
}

typedef struct listing {
    void (*write)(ash_world *world, ash_entity entity, ash_bytes *json);
    ash_bytes *json;
} listing;

static void list_batch(const ash_iter *it, void *context) {
    const listing *list = context;

    ASH_EACH(it, row) {
        ash__json_next(list->json);
        ash__put_format(list->json, "{\"id\":");
        ash__json_handle(list->json, it->entities[row].bits);
        list->write(it->world, it->entities[row], list->json);
        ash__put_u8(list->json, '}');
    }
}

ash_status ash__json_each(ash_world *world, const ash_component *component,
                          void (*write)(ash_world *world, ash_entity entity, ash_bytes *json),
                          ash_bytes *json, ash_error *err) {
    const ash_query_desc desc = {.terms = {{component, 0}}};

    ash__put_u8(json, '[');
    ASH_TRY(ash__each_batch(world, &desc, list_batch, &(listing){write, json}, err));
    ash__put_u8(json, ']');
    return ASH_OK;
}

/* ---- Objectives ---- */

static void write_objective(ash_world *world, ash_entity entity, ash_bytes *json) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);
    const uint32_t spent = ASH_MIN(objective->elapsed, objective->time_limit);

    ash__json_member(json, "kind", objective->kind, sizeof objective->kind);
    ash__json_member(json, "title", objective->title, sizeof objective->title);
    ash__put_format(json, ",\"target\":");
    ash__json_handle(json, objective->target.bits ? objective->target.bits : entity.bits);
    ash__put_format(json,
                    ",\"state\":%" PRIu32 ",\"count\":%" PRIu32 ",\"goal\":%" PRIu32
                    ",\"left\":%" PRIu32 ",\"progress\":",
                    objective->state, objective->count, objective->goal,
                    objective->time_limit - spent);
    ash__json_coarse(json, objective->progress);

    uint32_t count = 0;
    const ash_escort_point *route = ash_buffer_get(world, entity, ash_escort_point, &count);
    ash__put_format(json, ",\"route\":\"");
    for (uint32_t i = 0; i < count; i++) {
        ash__json_point_items(json, route[i].position);
        ash__json_item(json, route[i].radius > 0 ? route[i].radius : 1);
    }
    ash__put_u8(json, '"');
}

static ash_status view_objectives(const ash_view_request *request, ash_bytes *json,
                                  ash_error *err) {
    return ash__json_each(request->world, ASH_ID(ash_objective), write_objective, json, err);
}

/* ---- The scoreboard ---- */

static void write_score_row(ash_world *world, ash_entity entity, ash_bytes *json) {
    const ash_score_row *row = ash_get(world, entity, ash_score_row);

    ash__json_member(json, "name", row->name, sizeof row->name);
    ash__json_bool(json, "left", row->left);
    ash__put_format(json, ",\"order\":%" PRIu64 ",\"team\":%" PRIu32 ",\"scores\":[", row->order,
                    row->team);

    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        ash__json_next(json);
        ash__put_format(json, "%" PRIu32, ash_score_get(world, entity, i));
    }
    ash__put_u8(json, ']');
}

static ash_status view_scoreboard(const ash_view_request *request, ash_bytes *json,
                                  ash_error *err) {
    ash__put_format(json, "{\"categories\":[");
    for (uint32_t i = 0; ash_score_category_at(request->world, i); i++) {
        ash__json_next(json);
        ash__json_text(json, ash_score_category_at(request->world, i)->name);
    }

    ash__put_format(json, "],\"rows\":");
    ASH_TRY(ash__json_each(request->world, ASH_ID(ash_score_row), write_score_row, json, err));
    ash__put_u8(json, '}');
    return ASH_OK;
}

/* ---- The pool ---- */

typedef struct fleet {
    struct kind {
        ash_asset blueprint;
        uint32_t machines;
        uint32_t wrecks;
    } kinds[MAX_LISTED_BLUEPRINTS];
    uint32_t count;
} fleet;

static void count_machines(const ash_iter *it, void *context) {
    fleet *seen = context;
    const ash_machine *machines = ash_read(it, ash_machine);

    ASH_EACH(it, row) {
        uint32_t at = 0;
        while (at < seen->count && seen->kinds[at].blueprint.bits != machines[row].blueprint.bits) {
            at++;
        }

        if (at < MAX_LISTED_BLUEPRINTS && ash_blueprint_get(it->world, machines[row].blueprint)) {
            seen->count = ASH_MAX(seen->count, at + 1);
            seen->kinds[at].blueprint = machines[row].blueprint;
            seen->kinds[at].machines++;
            seen->kinds[at].wrecks += machines[row].wrecked;
        }
    }
}

static ash_status view_pool(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    ash_world *world = request->world;
    const ash_machine_totals *held = ash_resource(world, ash_machine_totals);
    const ash_machine_totals totals = held ? *held : (ash_machine_totals){0};

    fleet seen = {0};
    const ash_query_desc machines = {.terms = {ASH_READ(ash_machine)}};
    ASH_TRY(ash__each_batch(world, &machines, count_machines, &seen, err));

    ash__put_format(json,
                    "{\"built\":%" PRIu64 ",\"reused\":%" PRIu64 ",\"evicted\":%" PRIu64
                    ",\"destroyed\":%" PRIu64 ",\"parked\":%" PRIu32 ",\"blueprints\":[",
                    totals.built, totals.reused, totals.evicted, totals.blocks_destroyed,
                    totals.parked);

    for (uint32_t i = 0; i < seen.count; i++) {
        const struct kind *kind = &seen.kinds[i];
        ash__json_next(json);
        ash__put_format(
            json,
            "{\"blocks\":%" PRIu32 ",\"machines\":%" PRIu32 ",\"wrecks\":%" PRIu32 ",\"name\":",
            ash_blueprint_get(world, kind->blueprint)->block_count, kind->machines, kind->wrecks);
        ash__json_text(json, ash_asset_source(world, kind->blueprint)->name);
        ash__put_u8(json, '}');
    }

    ash__put_format(json, "]}");
    return ASH_OK;
}

ash_status ash_sim_views_add(const ash_world *world, ash_inspector *inspector, ash_error *err) {
    static const struct {
        const ash_component *needs;
        ash_view_desc view;
    } views[] = {
        {ASH_ID(ash_transform), {"scene", ASH_VIEW_WORLD, ash__view_scene, NULL}},
        {ASH_ID(ash_machine), {"blueprint", ASH_VIEW_ASSET, ash__view_blueprint, NULL}},
        {ASH_ID(ash_machine), {"pool", ASH_VIEW_WORLD, view_pool, NULL}},
        {ASH_ID(ash_terrain), {"terrain", ASH_VIEW_WORLD, ash__view_terrain, NULL}},
        {ASH_ID(ash_sight), {"fog", ASH_VIEW_WORLD, ash__view_fog, NULL}},
        {ASH_ID(ash_objective), {"objectives", ASH_VIEW_WORLD, view_objectives, NULL}},
        {ASH_ID(ash_score_row), {"scoreboard", ASH_VIEW_WORLD, view_scoreboard, NULL}},
        {ASH_ID(ash_tree_agent), {"tree", ASH_VIEW_ASSET, ash__view_tree, NULL}},
        {ASH_ID(ash_tree_agent), {"agent", ASH_VIEW_ENTITY, ash__view_agent, NULL}},
        {ASH_ID(ash_script), {"scripts", ASH_VIEW_WORLD, ash__view_scripts, NULL}},
        {ASH_ID(ash_script), {"graph", ASH_VIEW_ASSET, ash__view_graph, NULL}},
        {ASH_ID(ash_script), {"palette", ASH_VIEW_WORLD, ash__view_palette, NULL}},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(views); i++) {
        if (ash_component_find(world, views[i].needs->name, NULL)) {
            ash_view_desc view = views[i].view;
            view.user = inspector;
            ASH_TRY(ash_inspector_view_add(inspector, &view, err));
        }
    }
    return ASH_OK;
}

/* views.c: the list of the sim modules' views, and those of objectives, scores and the pool.
 * Like any host's views, they read the world through the public API and keep nothing. */
#include "net/sim/views.h"

#include "net/sim/views/writers.h"
#include "sim/ai/fog.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/physics/physics.h"
#include "sim/rules/graph.h"
#include "sim/rules/objectives.h"
#include "sim/rules/scoreboard.h"

enum { MAX_LISTED_BLUEPRINTS = 256 };

/* ---- Objectives ---- */

static void write_objective(ash__json *json, ash_world *world, ash_entity entity) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);
    const uint32_t spent = ASH_MIN(objective->elapsed, objective->time_limit);

    ash__json_string_within(json, "kind", objective->kind, sizeof objective->kind);
    ash__json_string_within(json, "title", objective->title, sizeof objective->title);
    ash__json_id(json, "target", objective->target.bits ? objective->target.bits : entity.bits);
    ash__json_uint(json, "state", objective->state);
    ash__json_uint(json, "count", objective->count);
    ash__json_uint(json, "goal", objective->goal);
    ash__json_uint(json, "left", objective->time_limit - spent);
    ash__json_coarse(json, "progress", objective->progress);

    uint32_t count = 0;
    const ash_escort_point *route = ash_buffer_get(world, entity, ash_escort_point, &count);
    ash__json_open(json, "route", '"');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_pack_point(json, route[i].position);
        ash__json_pack(json, route[i].radius > 0 ? route[i].radius : 1);
    }
    ash__json_close(json, '"');
}

static ash_status view_objectives(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = ash__page_json(out);
    return ash__json_each(&json, NULL, request->world, ASH_ID(ash_objective), write_objective, err);
}

/* ---- The scoreboard ---- */

static void write_score_row(ash__json *json, ash_world *world, ash_entity entity) {
    const ash_score_row *row = ash_get(world, entity, ash_score_row);

    ash__json_string_within(json, "name", row->name, sizeof row->name);
    ash__json_boolean(json, "left", row->left);
    ash__json_uint(json, "order", row->order);
    ash__json_uint(json, "team", row->team);

    ash__json_open(json, "scores", '[');
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        ash__json_uint(json, NULL, ash_score_get(world, entity, i));
    }
    ash__json_close(json, ']');
}

static ash_status view_scoreboard(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash_world *world = request->world;
    ash__json json = ash__page_json(out);

    ash__json_open(&json, NULL, '{');
    ash__json_open(&json, "categories", '[');
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        ash__json_string(&json, NULL, ash_score_category_at(world, i)->name);
    }
    ash__json_close(&json, ']');

    ASH_TRY(ash__json_each(&json, "rows", world, ASH_ID(ash_score_row), write_score_row, err));
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- The pool ---- */

/* The machines in play, counted by blueprint. */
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

static ash_status view_pool(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash_world *world = request->world;
    const ash_machine_totals *held = ash_resource(world, ash_machine_totals);
    const ash_machine_totals totals = held ? *held : (ash_machine_totals){0};

    fleet seen = {0};
    const ash_query_desc machines = {.terms = {ASH_READ(ash_machine)}};
    ASH_TRY(ash__each_batch(world, &machines, count_machines, &seen, err));

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_uint(&json, "built", totals.built);
    ash__json_uint(&json, "reused", totals.reused);
    ash__json_uint(&json, "evicted", totals.evicted);
    ash__json_uint(&json, "destroyed", totals.blocks_destroyed);
    ash__json_uint(&json, "parked", totals.parked);

    ash__json_open(&json, "blueprints", '[');
    for (const struct kind *kind = seen.kinds; kind < seen.kinds + seen.count; kind++) {
        ash__json_open(&json, NULL, '{');
        ash__json_uint(&json, "blocks", ash_blueprint_get(world, kind->blueprint)->block_count);
        ash__json_uint(&json, "machines", kind->machines);
        ash__json_uint(&json, "wrecks", kind->wrecks);
        ash__json_label(&json, "name", ash_asset_source(world, kind->blueprint)->name);
        ash__json_close(&json, '}');
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- The list ---- */

ash_status ash_sim_views_add(const ash_world *world, ash_inspector *inspector, ash_error *err) {
    static const struct {
        const ash_component *needs;
        ash_view_desc view;
    } views[] = {
        {ASH_ID(ash_transform), {"scene", ASH_VIEW_WORLD, ash__view_scene, NULL}},
        {ASH_ID(ash_machine), {"blueprint", ASH_VIEW_ASSET, ash__view_blueprint, NULL}},
        {ASH_ID(ash_machine), {"pool", ASH_VIEW_WORLD, view_pool, NULL}},
        {ASH_ID(ash_body), {"physics", ASH_VIEW_WORLD, ash__view_physics, NULL}},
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
            ASH_TRY(ash_inspector_view_add(inspector, &views[i].view, err));
        }
    }
    return ASH_OK;
}

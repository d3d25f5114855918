/* viewer.c: the match that `ashlar view` shows, and the page's actions on it. An action that fails
 * leaves the match on show as it was, because it works on a new one until the last step. */
#include "tools/commands/viewer.h"

#include "ecs/json_writer.h"
#include "net/sim/views.h"
#include "sim/base/file.h"
#include "sim/base/players.h"
#include "sim/rules/objectives.h"
#include "tools/games/embedded.h"
#include "tools/games/faults.h"

#include <stdio.h>

ash_inspector *view_open(ash_world *world, ash_inspector_desc desc, ash_error *err) {
    desc.page = ash_viewer_page;

    ash_inspector *inspector = ash_inspector_create(world, &desc, err);
    if (inspector && ash_sim_views_add(world, inspector, err) != ASH_OK) {
        ash_inspector_destroy(inspector);
        return NULL;
    }
    return inspector;
}

/* ---- The match ---- */

static void ignore_fault(void *user, const ash_fault *fault) {
    (void)user;
    (void)fault;
}

static ash_world *create_world(const viewer *self, ash_error *err) {
    const ash_world_desc desc = {.seed = self->seed, .tick_rate = self->info.tick_rate};
    return game_create_world(self->game, &desc, err);
}

static ash_status prepare(viewer *self, view_match *match, ash_error *err) {
    drafts_scan(&self->graphs);

    *match = (view_match){.past = create_world(self, err)};
    if (!match->past || self->info.is_recording) {
        return match->past ? ASH_OK : err->status;
    }

    match->live = create_world(self, err);
    if (!match->live) {
        return err->status;
    }

    /* The past only repeats the faults of the live world. */
    ASH_TRY(ash_faults_install(match->past, &(ash_faults_desc){.on_fault = ignore_fault}, err));
    if (self->file.name) {
        return ash_load(match->live, &self->file, err);
    }
    return game_start(self->game, match->live, &self->options, err);
}

static void discard(view_match *match) {
    ash_world_destroy(match->start);
    ash_world_destroy(match->live);
    ash_world_destroy(match->past);
    *match = (view_match){0};
}

/* Graphs are saved only over the files of a scene that was named on the command line. */
ash_status view_begin(viewer *self, ash_error *err) {
    const char *scene = self->options.scene;
    if (!self->file.name) {
        self->graphs = (drafts){.scene = scene ? scene : self->game->scene,
                                .files = {scene ? ash_file_reader : embedded_read, NULL},
                                .can_save = scene != NULL};
    }
    ASH_TRY(prepare(self, &self->match, err));

    drafts_started(&self->graphs, 0);
    self->options.edits = drafts_edits(&self->graphs);
    return ASH_OK;
}

void view_release(viewer *self) {
    discard(&self->match);
    drafts_release(&self->graphs);
}

/* A save has its players already. */
ash_status view_join_bots(const viewer *self, ash_error *err) {
    return self->file.name
               ? ASH_OK
               : game_join_bots(self->game, self->match.live, self->options.players, err);
}

/* Takes the match: shows it in place of the present one if `prepared` is ASH_OK, or discards it. */
static ash_status switch_to(viewer *self, view_match match, ash_status prepared, uint64_t base,
                            ash_error *err) {
    if (prepared != ASH_OK) {
        discard(&match);
        return prepared;
    }

    const ash_status status = ash_inspector_switch(self->inspector, match.live, match.past, err);

    discard(&self->match);
    drafts_started(&self->graphs, base);
    self->match = match;
    self->trouble = (ash_error){0};
    ASH_TRY(view_join_bots(self, err));
    return status;
}

static ash_status restart(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    view_match match;
    (void)out;

    const ash_status status = prepare(request->user, &match, err);
    return switch_to(request->user, match, status, 0, err);
}

static const faults *faults_of(const viewer *self) {
    return faults_of_match(self->match.live ? self->match.live : self->match.past);
}

/* A failed tick, or else the first fault, for the page's banner. */
static ash_error trouble_of(const viewer *self) {
    const faults *list = faults_of(self);
    const ash_fault *first = &list->kept[0];
    ash_error trouble = self->trouble;

    if (trouble.status == ASH_OK && list->count > 0) {
        ash_error_set(&trouble, ASH_OK, "tick %llu, %s \"%s\": %s", (unsigned long long)first->tick,
                      first->part, first->name, first->message);
    }
    return trouble;
}

/* Returns a player's name, a team's number, or no text. */
static ash_name winner_of(const game *played, ash_world *world) {
    const ash_match_result *result = ash_resource(world, ash_match_result);
    const game_figures figures = game_figures_of(played, world);
    uint64_t team = result ? result->winner : 0;
    ash_name winner = {{0}};

    for (size_t i = 0; i < GAME_MAX_FIGURES && figures.own[i].name; i++) {
        const struct game_figure *figure = &figures.own[i];
        if (strcmp(figure->name, "winning_player") == 0) {
            const ash_name *name =
                ash_get(world, ash_player_find(world, (uint32_t)figure->value), ash_name);
            winner = name ? *name : winner;
        }
        team = strcmp(figure->name, "winning_team") == 0 ? figure->value : team;
    }

    if (team) {
        (void)snprintf(winner.text, sizeof winner.text, "team %u", (unsigned)team);
    }
    return winner;
}

static ash_status write_match(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const viewer *self = request->user;
    const char *outcome = self->game->outcome(request->world);
    const ash_error trouble = trouble_of(self);
    ash__json json = {.out = out};
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__json_boolean(&json, "broken", self->trouble.status != ASH_OK);
    ash__json_string(&json, "outcome", outcome ? outcome : "");
    ash__json_string(&json, "trouble", trouble.message);
    ash__json_string(&json, "winner", outcome ? winner_of(self->game, request->world).text : "");

    const faults *list = faults_of(self);
    ash__json_open(&json, "faults", '[');
    for (uint64_t i = 0; i < ASH_MIN(list->count, FAULTS_KEPT); i++) {
        ash__json_string(&json, NULL, list->kept[i].message);
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return ASH_OK;
}

ash_status view_add_match(viewer *self, ash_error *err) {
    const ash_view_desc match = {"match", ASH_VIEW_WORLD, write_match, self};
    return ash_inspector_view_add(self->inspector, &match, err);
}

/* ---- The graph editor. An action's `q` is one of the listed files, its body that file's new text,
 * and its `asset` the revision that the text was made from. ---- */

/* Names are judged at the start, since by now their entities may have gone. */
static ash_world *start_of(viewer *self, ash_error *err) {
    ash_world *world = self->match.start ? NULL : create_world(self, err);

    if (world && game_start(self->game, world, &self->options, err) == ASH_OK) {
        self->match.start = world;
    } else {
        ash_world_destroy(world);
    }
    return self->match.start;
}

static ash_status write_graphs(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    viewer *self = request->user;
    ash__json json = {.out = out};
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__json_boolean(&json, "savable", self->graphs.can_save);
    drafts_write(&self->graphs, &json);
    ash__json_close(&json, '}');
    return ASH_OK;
}

static void write_keys(ash__json *json, const char *key, const ash_json *scene) {
    const ash_json *members = ash_json_get(scene, key);

    ash__json_open(json, key, '[');
    for (uint32_t i = 0; members && i < members->count; i++) {
        ash__json_string(json, NULL, members->items[i].key);
    }
    ash__json_close(json, ']');
}

static void write_named(ash__json *json, const ash_world *world, ash_entity entity) {
    const ash_component *components[64];
    const uint32_t count = ash_components_of(world, entity, components, ASH_COUNT_OF(components));

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", ash_get(world, entity, ash_name)->text);
    ash__json_open(json, "components", '[');
    for (uint32_t i = 0; i < ASH_MIN(count, ASH_COUNT_OF(components)); i++) {
        ash__json_string(json, NULL, components[i]->name);
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

/* What a graph of this scene can name. */
static ash_status write_names(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    viewer *self = request->user;
    ash_world *start = start_of(self, err);
    const ash_query_desc desc = {.terms = {ASH_READ(ash_name)}, .include_inactive = true};
    const ash_query named = start ? ash_query_create(start, &desc, err) : (ash_query){0};
    if (!named.bits) {
        return err->status;
    }

    ash__json json = {.out = out};
    ash__json_open(&json, NULL, '{');
    write_keys(&json, "assets", self->graphs.root);
    write_keys(&json, "descriptors", self->graphs.root);

    ash__json_open(&json, "entities", '[');
    for (ash_iter it = ash_iterate(start, named); ash_next(&it);) {
        ASH_EACH(&it, row) {
            write_named(&json, start, it.entities[row]);
        }
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');

    ash_query_destroy(start, named);
    return ASH_OK;
}

static draft *propose(const ash_view_request *request, ash_error *err) {
    viewer *self = request->user;
    const ash_source text = {.data = request->body, .size = request->body_size};
    return drafts_propose(&self->graphs, request->argument, text, err);
}

static ash_status check_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    viewer *self = request->user;
    ash_world *start = start_of(self, err);
    const draft *file = start ? propose(request, err) : NULL;
    if (!file) {
        return err->status;
    }

    ash__json json = {.out = out};
    ash__json_open(&json, NULL, '{');
    ash__json_open(&json, "faults", '[');
    const ash_status status = drafts_check(&self->graphs, file, start, &json, err);
    self->graphs.proposed = (ash_source){0};

    /* Faults in the graph are the answer, and not a failure of the check. */
    const bool has_faults = json.after_value;
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return has_faults ? ASH_OK : status;
}

static ash_status try_graph(const ash_view_request *request, bool save, view_match *match,
                            ash_error *err) {
    viewer *self = request->user;
    if (!propose(request, err)) {
        return err->status;
    }
    ASH_TRY(prepare(self, match, err));

    /* The list has been read again, and may have moved. */
    draft *file = propose(request, err);
    ASH_TRY(file ? drafts_check(&self->graphs, file, match->live, NULL, err) : err->status);
    return save ? drafts_save(&self->graphs, file, request->asset.bits, match->live, err) : ASH_OK;
}

static ash_status start_with_graph(const ash_view_request *request, bool save, ash_error *err) {
    viewer *self = request->user;
    view_match match = {0};

    ash_status status = try_graph(request, save, &match, err);
    status = switch_to(self, match, status, request->asset.bits, err);
    self->graphs.proposed = (ash_source){0};
    drafts_scan(&self->graphs);
    return status;
}

static ash_status run_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    (void)out;
    return start_with_graph(request, false, err);
}

static ash_status save_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    (void)out;
    return start_with_graph(request, true, err);
}

/* The first restart shows that the scene on disk is sound, before anything is written. */
static ash_status create_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    viewer *self = request->user;

    ASH_TRY(restart(request, out, err));
    ASH_TRY(drafts_create(&self->graphs, err));
    return restart(request, out, err);
}

ash_status view_add_actions(viewer *self, ash_error *err) {
    const ash_view_desc views[] = {
        {"restart", ASH_VIEW_ACTION, restart, self},
        {"graphs", ASH_VIEW_WORLD, write_graphs, self},
        {"names", ASH_VIEW_WORLD, write_names, self},
        {"check_graph", ASH_VIEW_ACTION, check_graph, self},
        {"run_graph", ASH_VIEW_ACTION, run_graph, self},
        {"save_graph", ASH_VIEW_ACTION, save_graph, self},
        {"create_graph", ASH_VIEW_ACTION, create_graph, self},
    };

    for (size_t i = 0; i < (self->graphs.root ? ASH_COUNT_OF(views) : 1); i++) {
        ASH_TRY(ash_inspector_view_add(self->inspector, &views[i], err));
    }
    return ASH_OK;
}

/* viewer.c: the match that `ashlar view` shows, and the page's actions on it. An action that fails
 * leaves the match on show as it was, because it works on a new one until the last step. */
#include "tools/commands/viewer.h"

#include "ecs/json_writer.h"
#include "net/sim/views.h"
#include "sim/base/file.h"
#include "sim/rules/graph.h"
#include "sim/rules/scene.h"
#include "tools/games/embedded.h"
#include "tools/games/faults.h"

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

ash_status view_prepare(const viewer *self, view_match *match, ash_error *err) {
    const ash_world_desc desc = {.seed = self->seed, .tick_rate = self->info.tick_rate};

    *match = (view_match){.past = game_create_world(self->game, &desc, err)};
    if (!match->past || self->info.is_recording) {
        return match->past ? ASH_OK : err->status;
    }

    match->live = game_create_world(self->game, &desc, err);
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

void view_discard(view_match *match) {
    ash_world_destroy(match->live);
    ash_world_destroy(match->past);
    *match = (view_match){0};
}

/* A save has its players already. */
ash_status view_join_bots(const viewer *self, ash_error *err) {
    return self->file.name
               ? ASH_OK
               : game_join_bots(self->game, self->match.live, self->options.players, err);
}

/* Takes the match: shows it in place of the present one if `prepared` is ASH_OK, or discards it. */
static ash_status switch_to(viewer *self, view_match match, ash_status prepared, ash_error *err) {
    if (prepared != ASH_OK) {
        view_discard(&match);
        return prepared;
    }

    const ash_status status = ash_inspector_switch(self->inspector, match.live, match.past, err);

    view_discard(&self->match);
    self->match = match;
    self->trouble = (ash_error){0};
    ASH_TRY(view_join_bots(self, err));
    return status;
}

static ash_status restart(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    view_match match;
    (void)out;

    const ash_status status = view_prepare(request->user, &match, err);
    return switch_to(request->user, match, status, err);
}

/* Graphs are saved only over the files of a scene that was named on the command line. */
static bool can_save(const viewer *self) {
    return self->options.scene != NULL;
}

/* A failed tick, or else the first fault, for the page's banner. */
static ash_error trouble_of(const viewer *self) {
    const faults *list = faults_of_match(self->match.live ? self->match.live : self->match.past);
    const ash_fault *first = &list->kept[0];
    ash_error trouble = self->trouble;

    if (trouble.status == ASH_OK && list->count > 0) {
        ash_error_set(&trouble, ASH_OK, "tick %llu, %s \"%s\": %s", (unsigned long long)first->tick,
                      first->part, first->name, first->message);
    }
    return trouble;
}

static ash_status write_match(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const viewer *self = request->user;
    const char *outcome = self->game->outcome(request->world);
    const ash_error trouble = trouble_of(self);
    ash__json json = {.out = out};
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__json_boolean(&json, "savable", can_save(self));
    ash__json_string(&json, "outcome", outcome ? outcome : "");
    ash__json_string(&json, "trouble", trouble.message);
    ash__json_close(&json, '}');
    return ASH_OK;
}

ash_status view_add_match(viewer *self, ash_error *err) {
    const ash_view_desc match = {"match", ASH_VIEW_WORLD, write_match, self};
    return ash_inspector_view_add(self->inspector, &match, err);
}

/* ---- The graph editor. The page names a script entity and sends text. It never names a file: the
 * only one written is the one that the scene loaded that script's graph from. ---- */

/* Describes the posted text as a new version of the file that the script's graph came from. */
static ash_status edited_file(const ash_view_request *request, const ash_world *world,
                              ash_graph_file *file, ash_error *err) {
    const ash_script *script = ash_get(world, request->entity, ash_script);
    const ash_asset_desc *source = script ? ash_asset_source(world, script->graph) : NULL;
    if (!source || !source->name) {
        return ash_fail(err, ASH_NOT_FOUND, "only a script that the scene starts can be edited");
    }

    *file = (ash_graph_file){
        .source = {.data = request->body, .size = request->body_size, .name = source->name},
        .files = {can_save(request->user) ? ash_file_reader : embedded_read, NULL}};
    return ASH_OK;
}

static void write_fault(void *json, const ash_graph_fault *fault) {
    ash__json_open(json, NULL, '{');
    ash__json_string(json, "message", fault->error->message);
    ash__json_string(json, "graph", fault->graph ? fault->graph : "");
    ash__json_string(json, "unit", fault->unit ? fault->unit : "");
    ash__json_string(json, "port", fault->port ? fault->port : "");
    ash__json_close(json, '}');
}

static ash_status check_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = {.out = out};
    ash_graph_file file;
    ASH_TRY(edited_file(request, request->world, &file, err));
    file.on_fault = write_fault;
    file.user = &json;

    ash__json_open(&json, NULL, '{');
    ash__json_open(&json, "faults", '[');
    const ash_status status = ash_graph_check(request->world, &file, err);

    /* Faults in the graph are the answer, and not a failure of the check. */
    const bool has_faults = json.after_value;
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return has_faults ? ASH_OK : status;
}

/* The page holds plain UTF-8 with LF. Gives it the old file's byte order mark and line ends. */
static void write_like(const ash_bytes *old, const ash_source *edited, ash_bytes *out) {
    static const char mark[] = "\xef\xbb\xbf";
    const size_t mark_size = sizeof mark - 1;
    if (old->size >= mark_size && memcmp(old->data, mark, mark_size) == 0) {
        ash__put(out, mark, mark_size);
    }

    const bool has_returns = old->size > 0 && memchr(old->data, '\r', old->size) != NULL;
    const char *text = edited->data;
    for (size_t at = 0; at < edited->size; at++) {
        if (has_returns && text[at] == '\n' && (at == 0 || text[at - 1] != '\r')) {
            ash__put_u8(out, '\r');
        }
        ash__put(out, text + at, 1);
    }
}

static ash_status save_over_old(const ash_source *edited, ash_error *err) {
    ash_bytes old = {0};
    ash_bytes text = {0};

    ash_status status = ash_file_read(edited->name, 0, &old, err);
    if (status == ASH_OK) {
        write_like(&old, edited, &text);
        status = text.failed ? ash_no_memory(err)
                             : ash_file_replace(edited->name, text.data, text.size, err);
    }

    ash_bytes_release(&old);
    ash_bytes_release(&text);
    return status;
}

/* Files of the same text are one asset, which bears the path of the first of them. */
static ash_status check_has_one_file(ash_world *world, ash_asset graph, ash_error *err) {
    const ash_query scenes =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_scene)}}, err);
    const char *names[2] = {NULL, NULL};

    for (ash_iter it = ash_iterate(world, scenes); ash_next(&it);) {
        ASH_EACH(&it, row) {
            uint32_t count = 0;
            const ash_scene_asset *assets =
                ash_buffer_get(world, it.entities[row], ash_scene_asset, &count);

            for (uint32_t i = 0; i < count && !names[1]; i++) {
                if (assets[i].name[0] && assets[i].asset.bits == graph.bits) {
                    names[names[0] != NULL] = assets[i].name;
                }
            }
        }
    }
    ash_query_destroy(world, scenes);

    if (names[1]) {
        return ash_fail(err, ASH_INVALID,
                        "the scene's \"%s\" and \"%s\" have the same text, so neither was saved "
                        "over; download your version, or add a comment to one of the files, then "
                        "restart and reload the page",
                        names[0], names[1]);
    }
    return scenes.bits ? ASH_OK : err->status;
}

static ash_status swap_graphs(ash_world *world, ash_asset before, ash_asset after, ash_error *err) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_script)}, .include_inactive = true};
    const ash_query scripts = ash_query_create(world, &desc, err);

    for (ash_iter it = ash_iterate(world, scripts); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (ash_get(world, it.entities[row], ash_script)->graph.bits == before.bits) {
                ash_edit(world, it.entities[row], ash_script)->graph = after;
            }
        }
    }
    ash_query_destroy(world, scripts);
    return scripts.bits ? ASH_OK : err->status;
}

/* Gives the posted graph to the script, and to all that share its graph, in a match that has not
 * begun. The match has just read its files, so the graph that they have now is the one on disk. */
static ash_status replace_graph(const ash_view_request *request, ash_world *world, bool save,
                                ash_bytes *out, ash_error *err) {
    ash_graph_file file;
    ASH_TRY(edited_file(request, world, &file, err));

    const char *path = file.source.name;
    const ash_asset before = ash_get(world, request->entity, ash_script)->graph;
    if (save && !can_save(request->user)) {
        return ash_fail(err, ASH_INVALID, "%s is built in: view a scene file to save", path);
    }
    if (save && before.bits != request->asset.bits) {
        return ash_fail(err, ASH_INVALID,
                        "%s is not as the editor opened it, so it was not saved over; download "
                        "your version, then restart and reload the page",
                        path);
    }

    const ash_asset after = ash_graph_load(world, &file, err);
    if (!after.bits) {
        return err->status;
    }

    ASH_TRY(swap_graphs(world, before, after, err));
    if (save) {
        ASH_TRY(check_has_one_file(world, before, err));
        ASH_TRY(save_over_old(&file.source, err));
    }

    ash__json json = {.out = out};
    ash__json_open(&json, NULL, '{');
    ash__json_hex(&json, "graph", after.bits);
    ash__json_close(&json, '}');
    return ASH_OK;
}

static ash_status start_with_graph(const ash_view_request *request, bool save, ash_bytes *out,
                                   ash_error *err) {
    view_match match;
    ash_status status = view_prepare(request->user, &match, err);
    if (status == ASH_OK) {
        status = replace_graph(request, match.live, save, out, err);
    }
    return switch_to(request->user, match, status, err);
}

static ash_status run_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    return start_with_graph(request, false, out, err);
}

static ash_status save_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    return start_with_graph(request, true, out, err);
}

ash_status view_add_actions(viewer *self, ash_error *err) {
    const ash_view_desc actions[] = {
        {"restart", ASH_VIEW_ACTION, restart, self},
        {"check_graph", ASH_VIEW_ACTION, check_graph, self},
        {"run_graph", ASH_VIEW_ACTION, run_graph, self},
        {"save_graph", ASH_VIEW_ACTION, save_graph, self},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(actions); i++) {
        ASH_TRY(ash_inspector_view_add(self->inspector, &actions[i], err));
    }
    return ASH_OK;
}

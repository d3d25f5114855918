/* view_graph.c: the graph editor's actions. The page names a script entity and sends text. It never
 * names a file: the only one written is the one that the scene loaded that script's graph from. */
#include "net/inspect/inspect_private.h"
#include "sim/base/file.h"
#include "sim/rules/graph.h"
#include "sim/rules/scene.h"
#include "tools/commands/view.h"
#include "tools/games/embedded.h"

static ash_status read_nested(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    if (view_can_save(user)) {
        return ash_file_read(path, 0, bytes, err);
    }

    const ash_page_file *file = embedded_find(path);
    if (!file) {
        return ash_fail(err, ASH_NOT_FOUND, "%s: no such file is built in", path);
    }
    ash__put(bytes, file->data, file->size);
    return ASH_OK;
}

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
        .files = {read_nested, request->user}};
    return ASH_OK;
}

static void write_fault(void *user, const ash_graph_fault *fault) {
    ash_bytes *json = user;

    ash__json_next(json);
    ash__put_format(json, "{\"message\":");
    ash__json_text(json, fault->error->message);
    ash__json_member(json, "graph", fault->graph, SIZE_MAX);
    ash__json_member(json, "unit", fault->unit, SIZE_MAX);
    ash__json_member(json, "port", fault->port, SIZE_MAX);
    ash__put_u8(json, '}');
}

static ash_status check_graph(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    ash_graph_file file;
    ASH_TRY(edited_file(request, request->world, &file, err));
    file.on_fault = write_fault;
    file.user = json;

    ash__put_format(json, "{\"faults\":[");
    const size_t start = json->size;
    const ash_status status = ash_graph_check(request->world, &file, err);
    const bool is_explained = json->size > start;

    ash__put_format(json, "]}");
    return is_explained ? ASH_OK : status;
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

typedef struct graph_names {
    ash_asset graph;
    const char *names[2];
    uint32_t count;
} graph_names;

static void collect_names(const ash_iter *it, void *context) {
    graph_names *found = context;

    ASH_EACH(it, row) {
        uint32_t count = 0;
        const ash_scene_asset *assets =
            ash_buffer_get(it->world, it->entities[row], ash_scene_asset, &count);

        for (uint32_t i = 0; i < count && found->count < ASH_COUNT_OF(found->names); i++) {
            if (assets[i].name[0] && assets[i].asset.bits == found->graph.bits) {
                found->names[found->count++] = assets[i].name;
            }
        }
    }
}

/* Files of the same text are one asset, which bears the path of the first of them. */
static ash_status check_has_one_file(ash_world *world, ash_asset graph, ash_error *err) {
    const ash_query_desc scenes = {.terms = {ASH_READ(ash_scene)}};
    graph_names found = {.graph = graph};
    ASH_TRY(ash__each_batch(world, &scenes, collect_names, &found, err));

    if (found.count > 1) {
        return ash_fail(err, ASH_INVALID,
                        "the scene's \"%s\" and \"%s\" have the same text, so neither was saved "
                        "over; download your version, or add a comment to one of the files, then "
                        "restart and reload the page",
                        found.names[0], found.names[1]);
    }
    return ASH_OK;
}

typedef struct graph_swap {
    ash_asset before;
    ash_asset after;
} graph_swap;

static void swap_graphs(const ash_iter *it, void *context) {
    const graph_swap *swap = context;

    ASH_EACH(it, row) {
        if (ash_get(it->world, it->entities[row], ash_script)->graph.bits == swap->before.bits) {
            ash_edit(it->world, it->entities[row], ash_script)->graph = swap->after;
        }
    }
}

/* Gives the posted graph to the script, and to all that share its graph, in a match that has not
 * begun. The match has just read its files, so the graph that they have now is the one on disk. */
static ash_status replace_graph(const ash_view_request *request, ash_world *world, bool save,
                                ash_bytes *json, ash_error *err) {
    ash_graph_file file;
    ASH_TRY(edited_file(request, world, &file, err));

    const char *path = file.source.name;
    graph_swap swap = {.before = ash_get(world, request->entity, ash_script)->graph};
    if (save && !view_can_save(request->user)) {
        return ash_fail(err, ASH_INVALID, "%s is built in: view a scene file to save", path);
    }
    if (save && swap.before.bits != request->asset.bits) {
        return ash_fail(err, ASH_INVALID,
                        "%s is not as the editor opened it, so it was not saved over; download "
                        "your version, then restart and reload the page",
                        path);
    }

    swap.after = ash_graph_load(world, &file, err);
    if (!swap.after.bits) {
        return err->status;
    }

    const ash_query_desc scripts = {.terms = {ASH_WRITE(ash_script)}, .include_inactive = true};
    ASH_TRY(ash__each_batch(world, &scripts, swap_graphs, &swap, err));
    if (save) {
        ASH_TRY(check_has_one_file(world, swap.before, err));
        ASH_TRY(save_over_old(&file.source, err));
    }

    ash__put_format(json, "{\"graph\":");
    ash__json_asset(json, swap.after);
    ash__put_u8(json, '}');
    return ASH_OK;
}

static ash_status start_with_graph(const ash_view_request *request, bool save, ash_bytes *json,
                                   ash_error *err) {
    view_match match;
    ash_status status = view_prepare(request->user, &match, err);
    if (status == ASH_OK) {
        status = replace_graph(request, match.live, save, json, err);
    }

    if (status != ASH_OK) {
        view_discard(&match);
        return status;
    }
    return view_switch(request->user, match, err);
}

static ash_status run_graph(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    return start_with_graph(request, false, json, err);
}

static ash_status save_graph(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    return start_with_graph(request, true, json, err);
}

ash_status view_add_graph_actions(viewer *self, ash_error *err) {
    const ash_view_desc actions[] = {
        {"check_graph", ASH_VIEW_ACTION, check_graph, self},
        {"run_graph", ASH_VIEW_ACTION, run_graph, self},
        {"save_graph", ASH_VIEW_ACTION, save_graph, self},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(actions); i++) {
        ASH_TRY(ash_inspector_view_add(self->inspector, &actions[i], err));
    }
    return ASH_OK;
}

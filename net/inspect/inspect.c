/* inspect.c: the inspector's life, its list of views, and the routes that lead to them.
 *
 *     GET  /FILE                         a file of the page
 *     GET  /api/VIEW,VIEW?id=&asset=&q=  {"VIEW": value, ...}, all of one tick
 *     POST /api/ACTION?...               {"ACTION": value}
 */
#include "net/inspect/inspect_private.h"

#include <stdio.h>

enum { MAX_ARGUMENT = 1024, MAX_VIEWS_AT_ONCE = 32, DEFAULT_HISTORY_BYTES = 256 << 20 };

static ash_status view_about(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const ash_inspector *inspector = request->user;
    (void)err;

    ash__put_format(json, "{\"version\":\"" ASH_VERSION "\",\"title\":");
    ash__json_text(json, inspector->settings.title);
    ash__json_bool(json, "watchOnly", inspector->settings.watch_only);

    ash__put_format(json, ",\"views\":{");
    for (uint32_t i = 0; i < inspector->views.count; i++) {
        const ash__view *view = &inspector->views.items[i];
        ash__json_next(json);
        ash__put_format(json, "\"%s\":%d", view->name, (int)view->desc.subject);
    }
    ash__put_format(json, "}}");
    return ASH_OK;
}

static ash_status add_built_in_views(ash_inspector *inspector, ash_error *err) {
    const ash_view_desc views[] = {
        {"about", ASH_VIEW_WORLD, view_about, inspector},
        {"time", ASH_VIEW_WORLD, ash__view_time, inspector},
        {"components", ASH_VIEW_WORLD, ash__view_components, inspector},
        {"search", ASH_VIEW_WORLD, ash__view_search, inspector},
        {"tables", ASH_VIEW_WORLD, ash__view_tables, inspector},
        {"systems", ASH_VIEW_WORLD, ash__view_systems, inspector},
        {"scene", ASH_VIEW_WORLD, ash__view_positions, inspector},
        {"entity", ASH_VIEW_ENTITY, ash__view_entity, inspector},
        {"control", ASH_VIEW_ACTION, ash__view_control, inspector},
        {"edit", ASH_VIEW_ACTION, ash__view_edit, inspector},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(views); i++) {
        ASH_TRY(ash_inspector_view_add(inspector, &views[i], err));
    }
    return ASH_OK;
}

static void set_timing(const ash_inspector *inspector, const ash_timing *hook) {
    ash_world *const worlds[] = {inspector->timeline.live, inspector->timeline.past};

    for (size_t i = 0; i < ASH_COUNT_OF(worlds) && !inspector->settings.no_timing; i++) {
        if (worlds[i]) {
            ash_set_timing(worlds[i], hook);
        }
    }
}

static void start_timing(ash_inspector *inspector) {
    memset(&inspector->timings, 0, sizeof inspector->timings);
    inspector->timings.timeline = &inspector->timeline;

    const ash_timing hook = ash__timings_hook(&inspector->timings);
    set_timing(inspector, &hook);
}

static ash_status set_up(ash_inspector *inspector, ash_world *world, const ash_inspector_desc *desc,
                         ash_error *err) {
    inspector->settings.title = ash__copy_text(&inspector->allocator, desc->title);
    if (desc->title && !inspector->settings.title) {
        return ash_no_memory(err);
    }
    ASH_TRY(add_built_in_views(inspector, err));

    if (!desc->offline) {
        const ash__http_guard *guard = &inspector->server.guard;
        ASH_TRY(ash__server_open(&inspector->server, desc->port, err));

        /* A browser never sends the part after # to any server. */
        (void)snprintf(inspector->address, sizeof inspector->address,
                       "http://127.0.0.1:%u/#token=%s", (unsigned)guard->port, guard->token);
    }

    if (desc->recording.data) {
        return ash__timeline_play(&inspector->timeline, world, &desc->recording, err);
    }
    return ash__timeline_start(&inspector->timeline, world, desc->past, err);
}

ash_inspector *ash_inspector_create(ash_world *world, const ash_inspector_desc *desc,
                                    ash_error *err) {
    const ash_inspector_desc settings = desc ? *desc : (ash_inspector_desc){0};
    if (!world || world == settings.past || (settings.watch_only && settings.start_paused)) {
        ash_error_set(err, ASH_INVALID,
                      "an inspector needs a world other than `past`, and one that is `watch_only` "
                      "cannot start paused");
        return NULL;
    }

    const ash_allocator allocator = ash_world_settings(world)->allocator;
    ash_inspector *inspector = ash_obtain(&allocator, 1, sizeof *inspector);
    if (!inspector) {
        (void)ash_no_memory(err);
        return NULL;
    }

    inspector->allocator = allocator;
    inspector->settings = settings;
    inspector->json.allocator = allocator;
    inspector->server.allocator = allocator;
    inspector->timeline = (ash__timeline){
        .older.bytes.allocator = allocator,
        .newer.bytes.allocator = allocator,
        .reel_limit = (settings.history_bytes ? settings.history_bytes : DEFAULT_HISTORY_BYTES) / 2,
        .is_paused = settings.start_paused,
        .speed = 100};

    if (set_up(inspector, world, &settings, err) != ASH_OK) {
        inspector->settings.no_timing = true; /* The hook is still the host's. */
        ash_inspector_destroy(inspector);
        return NULL;
    }

    start_timing(inspector);
    return inspector;
}

void ash_inspector_destroy(ash_inspector *inspector) {
    if (!inspector) {
        return;
    }

    set_timing(inspector, NULL);
    ash__timeline_stop(&inspector->timeline);
    ash__server_close(&inspector->server);
    ash_bytes_release(&inspector->json);

    const ash_allocator allocator = inspector->allocator;
    ash_list_release(&allocator, &inspector->views);
    ash__release_text(&allocator, inspector->settings.title);
    ash_release(&allocator, inspector, 1, sizeof *inspector);
}

const char *ash_inspector_url(const ash_inspector *inspector) {
    return inspector ? inspector->address : "";
}

uint32_t ash_inspector_poll(ash_inspector *inspector) {
    if (!inspector) {
        return 1;
    }

    ash__server_poll(&inspector->server, ash__inspector_answer, inspector);
    return ash__timeline_advance(&inspector->timeline);
}

void ash_inspector_pause(ash_inspector *inspector) {
    /* A page that may only watch could never resume. */
    if (inspector && !inspector->settings.watch_only) {
        inspector->timeline.is_paused = true;
    }
}

ash_status ash_inspector_switch(ash_inspector *inspector, ash_world *world, ash_world *past,
                                ash_error *err) {
    set_timing(inspector, NULL);
    ash__timeline_stop(&inspector->timeline);
    inspector->run++;

    const ash_status status = ash__timeline_start(&inspector->timeline, world, past, err);
    start_timing(inspector);
    return status;
}

/* ---- Views ---- */

static ash__view *find_view(const ash_inspector *inspector, ash__span name) {
    for (uint32_t i = 0; i < inspector->views.count; i++) {
        if (ash__span_is(name, inspector->views.items[i].name)) {
            return &inspector->views.items[i];
        }
    }
    return NULL;
}

ash_status ash_inspector_view_add(ash_inspector *inspector, const ash_view_desc *desc,
                                  ash_error *err) {
    const char *name = desc->name ? desc->name : "";
    const size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (size == 0 || size > ASH_MAX_NAME || name[size] != '\0' || !desc->write) {
        return ash_fail(err, ASH_INVALID,
                        "view \"%s\" needs a write function, and a name of a-z, 0-9 and _", name);
    }

    ash__view view = {.desc = *desc};
    view.desc.name = NULL;
    memcpy(view.name, name, size + 1);

    ash__view *existing = find_view(inspector, (ash__span){name, size});
    if (existing) {
        *existing = view;
    } else if (!ash_list_push(&inspector->allocator, &inspector->views, view)) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

void ash__view_write(const ash__view *view, ash_view_request request, ash_bytes *json) {
    const ash_view_subject subject = view->desc.subject;
    const bool is_gone =
        (subject == ASH_VIEW_ENTITY && !ash_alive(request.world, request.entity)) ||
        (subject == ASH_VIEW_ASSET && !ash_asset_source(request.world, request.asset));

    const size_t start = json->size;
    ash_error err = {0};
    request.user = view->desc.user;
    const ash_status status = is_gone ? ASH_OK : view->desc.write(&request, json, &err);

    if (status != ASH_OK) {
        json->size = start;
        ash__put_format(json, "{\"error\":");
        ash__json_text(json, err.message[0] ? err.message : ash_status_text(status));
        ash__put_u8(json, '}');
    } else if (json->size == start) {
        ash__put_format(json, "null");
    }
}

ash_status ash__number_parameter(const ash_inspector *inspector, const char *name, uint64_t absent,
                                 uint64_t *number, ash_error *err) {
    char text[24] = "";
    const bool is_read =
        !inspector->request || ash__http_parameter(inspector->request, name, text, sizeof text);

    *number = absent;
    if (!is_read || (text[0] && !ash__read_digits(text, 10, number))) {
        return ash_fail(err, ASH_INVALID, "%s is not a whole number", name);
    }
    return ASH_OK;
}

/* ---- Routes ---- */

static const char *media_type(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html"}, {".js", "text/javascript"}, {".css", "text/css"}};
    const char *extension = strrchr(name, '.');

    for (size_t i = 0; extension && i < ASH_COUNT_OF(types); i++) {
        if (strcmp(extension, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return "application/octet-stream";
}

static int answer_file(const ash_page_file *page, ash__span path, ash_bytes *out) {
    for (const ash_page_file *file = page; file && file->name; file++) {
        if (path.size > 0 ? ash__span_is(path, file->name) : !strcmp(file->name, "index.html")) {
            ash__http_respond(out, ASH__HTTP_OK, media_type(file->name), file->data, file->size);
            return ASH__HTTP_OK;
        }
    }
    return ASH__HTTP_NOT_FOUND;
}

static int check_names(const ash_inspector *inspector, const ash__http_request *request) {
    ash__span names = request->path;

    for (int count = 0; count == 0 || names.size > 0; count++) {
        const ash__view *view = find_view(inspector, ash__span_cut(&names, ','));
        if (!view || count == MAX_VIEWS_AT_ONCE) {
            return ASH__HTTP_NOT_FOUND;
        }
        if (request->is_post != (view->desc.subject == ASH_VIEW_ACTION)) {
            return ASH__HTTP_BAD_METHOD;
        }
    }
    return request->is_post && inspector->settings.watch_only ? ASH__HTTP_FORBIDDEN : ASH__HTTP_OK;
}

static bool read_subjects(const ash__http_request *request, ash_view_request *asked) {
    char id[32];
    char asset[32];

    return ash__http_parameter(request, "id", id, sizeof id) &&
           ash__read_handle(id, &asked->entity.bits) &&
           ash__http_parameter(request, "asset", asset, sizeof asset) &&
           (!asset[0] || ash__read_digits(asset, 16, &asked->asset.bits));
}

static void write_views(ash_inspector *inspector, ash__span names, ash_view_request asked) {
    ash_bytes *json = &inspector->json;
    json->size = 0;
    json->failed = false;

    ash__put_u8(json, '{');
    while (names.size > 0) {
        const ash__view view = *find_view(inspector, ash__span_cut(&names, ','));
        asked.world = inspector->timeline.shown;

        ash__json_next(json);
        ash__put_format(json, "\"%s\":", view.name);
        ash__view_write(&view, asked, json);
    }
    ash__put_u8(json, '}');
}

int ash__inspector_answer(void *user, const ash__http_request *request, ash_bytes *out) {
    ash_inspector *inspector = user;
    if (!request->is_api) {
        return answer_file(inspector->settings.page, request->path, out);
    }

    char argument[MAX_ARGUMENT];
    ash_view_request asked = {
        .argument = argument, .body = request->body.data, .body_size = request->body.size};
    if (!read_subjects(request, &asked) ||
        !ash__http_parameter(request, "q", argument, sizeof argument)) {
        return ASH__HTTP_BAD_REQUEST;
    }

    const int status = check_names(inspector, request);
    if (status != ASH__HTTP_OK) {
        return status;
    }

    inspector->request = request;
    write_views(inspector, request->path, asked);
    inspector->request = NULL;

    /* Out of memory, the connection is dropped rather than given half an answer. */
    out->failed |= inspector->json.failed;
    ash__http_respond(out, ASH__HTTP_OK, "application/json", inspector->json.data,
                      inspector->json.size);
    return ASH__HTTP_OK;
}

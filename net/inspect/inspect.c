/* inspect.c: the inspector's life, its list of views, and the routes that lead to them.
 *
 *     GET  /FILE                         a file of the page
 *     GET  /api/VIEW,VIEW?id=&asset=&q=  {"VIEW": value, ...}, all of one tick
 *     POST /api/ACTION?...               {"ACTION": value}
 */
#include "net/inspect/inspect_private.h"

#include <stdio.h>

enum { MAX_ARGUMENT = 1024, MAX_VIEWS_AT_ONCE = 32, TOP_SPEED = 3200 };
enum { DEFAULT_HISTORY_BYTES = 256 << 20 };

/* ---- The views of the inspector itself ---- */

static ash_status view_about(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    ash__json json = ash__page_json(out);
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__json_string(&json, "version", ASH_VERSION);
    ash__json_label(&json, "title", inspector->settings.title);
    ash__json_boolean(&json, "watchOnly", inspector->settings.watch_only);

    ash__json_open(&json, "views", '{');
    for (uint32_t i = 0; i < inspector->views.count; i++) {
        const ash__named_view *view = &inspector->views.items[i];
        ash__json_uint(&json, view->name, view->desc.subject);
    }
    ash__json_close(&json, '}');
    ash__json_close(&json, '}');
    return ASH_OK;
}

static ash_status view_time(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    const ash__timeline *timeline = &inspector->timeline;
    ash__json json = ash__page_json(out);
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__json_uint(&json, "run", inspector->run);
    ash__json_uint(&json, "tick", ash_tick(timeline->shown));
    ash__json_uint(&json, "first", ash__timeline_first(timeline));
    ash__json_uint(&json, "last", ash__timeline_last(timeline));
    ash__json_uint(&json, "rate", ash_world_settings(timeline->shown)->tick_rate);
    ash__json_uint(&json, "speed", timeline->speed);
    ash__json_boolean(&json, "paused", timeline->is_paused);
    ash__json_boolean(&json, "live", timeline->live != NULL);
    ash__json_string(&json, "trouble", timeline->trouble.message);
    ash__json_edits(&json, timeline->live);
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* An exported frame keeps its own tick alone, and the page strings the frames together. */
static ash_status view_systems(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    ash__json json = ash__page_json(out);
    (void)err;

    ash__json_open(&json, NULL, '{');
    ash__profiler_write(&inspector->profiler, ash_tick(request->world),
                        request->is_export ? 1 : ASH__TIMED_TICKS, &json);
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* Takes `tick`, `back`, `step`, `speed` and `paused`. The first three pause unless `paused` is 0.
 */
static ash_status control(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash_inspector *inspector = request->user;
    ash__timeline *timeline = &inspector->timeline;

    uint64_t tick = UINT64_MAX;
    uint64_t back = 0;
    uint64_t steps = 0;
    uint64_t speed = timeline->speed;
    ASH_TRY(ash__http_number(inspector->query, "tick", &tick, err));
    ASH_TRY(ash__http_number(inspector->query, "step", &steps, err));
    ASH_TRY(ash__http_number(inspector->query, "speed", &speed, err));
    ASH_TRY(ash__http_number(inspector->query, "back", &back, err));

    if (back > 0) {
        const uint64_t now = ash_tick(timeline->shown) + timeline->steps;
        tick = now - ASH_MIN(back, now);
        timeline->steps = 0;
    }

    uint64_t paused = timeline->is_paused || tick != UINT64_MAX || steps > 0;
    ASH_TRY(ash__http_number(inspector->query, "paused", &paused, err));
    if (speed == 0 || speed > TOP_SPEED || steps > TOP_SPEED) {
        return ash_fail(err, ASH_LIMIT, "speed is from 1 to %d percent, and step up to %d ticks",
                        TOP_SPEED, TOP_SPEED);
    }

    timeline->speed = (uint32_t)speed;
    timeline->is_paused = paused != 0;
    timeline->steps = ASH_MIN(timeline->steps + (uint32_t)steps, TOP_SPEED);

    if (tick != UINT64_MAX) {
        timeline->trouble = (ash_error){0};
        ASH_TRY(ash__timeline_seek(timeline, tick, err));
    }
    return view_time(request, out, err);
}

/* ---- The inspector's life ---- */

static ash_status add_built_in_views(ash_inspector *inspector, ash_error *err) {
    const ash_view_desc views[] = {
        {"about", ASH_VIEW_WORLD, view_about, inspector},
        {"time", ASH_VIEW_WORLD, view_time, inspector},
        {"components", ASH_VIEW_WORLD, ash__view_components, inspector},
        {"search", ASH_VIEW_WORLD, ash__view_search, inspector},
        {"tables", ASH_VIEW_WORLD, ash__view_tables, inspector},
        {"systems", ASH_VIEW_WORLD, view_systems, inspector},
        {"scene", ASH_VIEW_WORLD, ash__view_markers, inspector},
        {"entity", ASH_VIEW_ENTITY, ash__view_entity, inspector},
        {"control", ASH_VIEW_ACTION, control, inspector},
        {"edit", ASH_VIEW_ACTION, ash__view_edit, inspector},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(views); i++) {
        ASH_TRY(ash_inspector_view_add(inspector, &views[i], err));
    }
    return ASH_OK;
}

static void start_profiler(ash_inspector *inspector) {
    if (!inspector->settings.no_timing) {
        ash__profiler_start(&inspector->profiler, &inspector->timeline);
    }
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
        const ash__http_desc http = {.port = desc->port,
                                     .slots = ASH_MAX_INSPECTOR_CONNECTIONS,
                                     .allocator = inspector->allocator};
        ASH_TRY(ash__http_server_open(&inspector->server, &http, err));

        /* A browser never sends the part after # to any server. */
        (void)snprintf(inspector->address, sizeof inspector->address,
                       "http://127.0.0.1:%u/#token=%s", (unsigned)guard->port, guard->token);
    }

    if (desc->recording.data || desc->recording.source.read) {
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
    inspector->answer.allocator = allocator;
    /* The history is two segments, so each may take half of it. */
    inspector->timeline = (ash__timeline){
        .older.bytes.allocator = allocator,
        .newer.bytes.allocator = allocator,
        .segment_limit =
            (settings.history_bytes ? settings.history_bytes : DEFAULT_HISTORY_BYTES) / 2,
        .is_paused = settings.start_paused,
        .speed = ASH__NORMAL_SPEED};

    if (set_up(inspector, world, &settings, err) != ASH_OK) {
        ash_inspector_destroy(inspector);
        return NULL;
    }

    start_profiler(inspector);
    return inspector;
}

/* The worlds hold pointers to the profiler and the history, so those are stopped first. */
void ash_inspector_destroy(ash_inspector *inspector) {
    if (!inspector) {
        return;
    }

    ash__profiler_stop(&inspector->profiler);
    ash__timeline_stop(&inspector->timeline);
    ash__http_server_close(&inspector->server);
    ash_bytes_release(&inspector->answer);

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

    ash__http_server_poll(&inspector->server, ash__inspector_answer, inspector);
    return ash__timeline_advance(&inspector->timeline);
}

const ash_error *ash_inspector_trouble(const ash_inspector *inspector) {
    return &inspector->timeline.trouble;
}

void ash_inspector_pause(ash_inspector *inspector) {
    /* A page that may only watch could never resume. */
    if (inspector && !inspector->settings.watch_only) {
        inspector->timeline.is_paused = true;
    }
}

ash_status ash_inspector_switch(ash_inspector *inspector, ash_world *world, ash_world *past,
                                ash_error *err) {
    ash__profiler_stop(&inspector->profiler);
    ash__timeline_stop(&inspector->timeline);
    inspector->run++;

    const ash_status status = ash__timeline_start(&inspector->timeline, world, past, err);
    start_profiler(inspector);
    return status;
}

/* ---- Views ---- */

static ash__named_view *find_view(const ash_inspector *inspector, ash__slice name) {
    for (uint32_t i = 0; i < inspector->views.count; i++) {
        if (ash__slice_is(name, inspector->views.items[i].name)) {
            return &inspector->views.items[i];
        }
    }
    return NULL;
}

/* Names are restricted because they stand unescaped in a path, between commas, and in the names of
 * an export's tracks. */
ash_status ash_inspector_view_add(ash_inspector *inspector, const ash_view_desc *desc,
                                  ash_error *err) {
    const char *name = desc->name ? desc->name : "";
    const size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (size == 0 || size > ASH_MAX_NAME || name[size] != '\0' || !desc->write) {
        return ash_fail(err, ASH_INVALID,
                        "view \"%s\" needs a write function, and a name of a-z, 0-9 and _", name);
    }

    ash__named_view view = {.desc = *desc};
    view.desc.name = NULL;
    memcpy(view.name, name, size + 1);

    ash__named_view *existing = find_view(inspector, (ash__slice){name, size});
    if (existing) {
        *existing = view;
    } else if (!ash_list_push(&inspector->allocator, &inspector->views, view)) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

/* A view that changes state makes a game depend on who is watching. That cannot be undone here, but
 * it is named. The hash is incremental, so this costs little for a view that only reads. */
static ash_status run_view(ash_inspector *inspector, const ash__named_view *view,
                           const ash_view_request *request, ash_bytes *out, ash_error *err) {
    if (view->desc.subject == ASH_VIEW_ACTION) {
        return view->desc.write(request, out, err);
    }

    const uint64_t before = ash_hash(request->world);
    const ash_status status = view->desc.write(request, out, err);
    if (ash_hash(request->world) == before) {
        return status;
    }

    ash_error_set(err, ASH_INVALID,
                  "the view \"%s\" changed the world's state: only an ASH_VIEW_ACTION may",
                  view->name);
    inspector->timeline.trouble = *err;
    return ASH_INVALID;
}

/* A view that fails may have written half a value, so its output is dropped. One failure then
 * spoils none of the other views in the same answer. */
void ash__view_write(ash_inspector *inspector, const ash__named_view *view,
                     ash_view_request request, ash_bytes *out) {
    request.world = inspector->timeline.shown;
    request.user = view->desc.user;

    const ash_view_subject subject = view->desc.subject;
    const bool is_gone =
        (subject == ASH_VIEW_ENTITY && !ash_alive(request.world, request.entity)) ||
        (subject == ASH_VIEW_ASSET && !ash_asset_source(request.world, request.asset));

    const size_t start = out->size;
    ash_error err = {0};
    const ash_status status = is_gone ? ASH_OK : run_view(inspector, view, &request, out, &err);

    ash__json json = ash__page_json(out);
    if (status != ASH_OK) {
        out->size = start;
        ash__json_open(&json, NULL, '{');
        ash__json_string(&json, "error", err.message[0] ? err.message : ash_status_text(status));
        ash__json_close(&json, '}');
    } else if (out->size == start) {
        ash__json_string(&json, NULL, NULL);
    }
}

/* ---- Routes ---- */

/* Every name is checked before any view runs, so that a refused request has no effect. */
static int check_names(const ash_inspector *inspector, const ash__http_request *request) {
    ash__slice names = request->path;

    for (int count = 0; count == 0 || names.size > 0; count++) {
        const ash__named_view *view = find_view(inspector, ash__slice_cut(&names, ','));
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

    return ash__http_parameter(request->query, "id", id, sizeof id) &&
           ash__read_handle(id, &asked->entity.bits) &&
           ash__http_parameter(request->query, "asset", asset, sizeof asset) &&
           (!asset[0] || ash__parse_digits(asset, strlen(asset), 16, &asked->asset.bits));
}

static void write_views(ash_inspector *inspector, ash__slice names, ash_view_request asked) {
    ash__json json = ash__page_json(&inspector->answer);
    inspector->answer.size = 0;
    inspector->answer.failed = false;

    ash__json_open(&json, NULL, '{');
    while (names.size > 0) {
        /* A copy, since an action may add a view and so move the list. */
        const ash__named_view view = *find_view(inspector, ash__slice_cut(&names, ','));
        ash__json_key(&json, view.name);
        ash__view_write(inspector, &view, asked, json.out);
    }
    ash__json_close(&json, '}');
}

int ash__inspector_answer(void *user, const ash__http_request *request, ash_bytes *out) {
    ash_inspector *inspector = user;
    if (!request->is_api) {
        return ash__http_respond_file(out, inspector->settings.page, request->path);
    }

    char argument[MAX_ARGUMENT];
    ash_view_request asked = {
        .argument = argument, .body = request->body.data, .body_size = request->body.size};
    if (!read_subjects(request, &asked) ||
        !ash__http_parameter(request->query, "q", argument, sizeof argument)) {
        return ASH__HTTP_BAD_REQUEST;
    }

    const int status = check_names(inspector, request);
    if (status != ASH__HTTP_OK) {
        return status;
    }

    inspector->query = request->query;
    write_views(inspector, request->path, asked);
    inspector->query = (ash__slice){0};

    /* Out of memory, the connection is dropped rather than given half an answer. */
    out->failed |= inspector->answer.failed;
    ash__http_respond(out, ASH__HTTP_OK, "application/json", inspector->answer.data,
                      inspector->answer.size);
    return ASH__HTTP_OK;
}

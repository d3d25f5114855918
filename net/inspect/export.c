/* export.c: writes the page and a run of frames as one HTML file.
 *
 * A track is one view of one subject through the frames, named "view" or "view/subject". It is a
 * list of frame numbers, each followed by the view's JSON text from that frame on: either whole, as
 * a string, or as a list of changes to the text before. For that the text is cut at its commas, and
 * each change is the number of pieces to keep, then the piece that replaces the next one.
 *
 * All of it goes in a JSON script element, with the page's files, for boot.js to start from. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEFAULT_FRAMES = 240, MAX_FRAMES = 10000, MAX_ENTITIES = 2000 };

typedef struct track {
    const ash__named_view *view;
    uint64_t subject;
    uint32_t frame;  /* The last one written. */
    ash_bytes text;  /* The view's JSON in that frame. */
    ash_bytes items; /* The list so far, without its brackets. */
} track;

typedef struct exporter {
    ash_inspector *inspector;
    const ash_allocator *allocator; /* An arena's, which lasts for the export. */
    ASH_LIST(track *) tracks;
    ash__map by_key;
    ash_bytes text; /* The JSON of the view that was sampled last. */
    ash_bytes ticks;
    uint32_t frame;
    uint32_t entities; /* In this frame. */
    bool failed;
} exporter;

/* Returns a writer that goes on with a list whose brackets are added later. */
static ash__json append_to(ash_bytes *items) {
    return (ash__json){.out = items, .after_value = items->size > 0};
}

static size_t count_commas(const ash_bytes *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++) {
        count += text->data[i] == ',';
    }
    return count;
}

/* Both texts have the same number of commas. A comma inside a string cuts it too, which is
 * harmless, since the page joins the pieces before it parses them. */
static void put_changes(ash__json *json, const ash_bytes *old_text, const ash_bytes *new_text) {
    ash__slice before = {(const char *)old_text->data, old_text->size};
    ash__slice after = {(const char *)new_text->data, new_text->size};
    uint32_t kept = 0;

    ash__json_open(json, NULL, '[');
    while (after.size > 0) {
        const ash__slice was = ash__slice_cut(&before, ',');
        const ash__slice now = ash__slice_cut(&after, ',');
        if (was.size == now.size && memcmp(was.data, now.data, now.size) == 0) {
            kept++;
            continue;
        }

        ash__json_uint(json, NULL, kept);
        ash__json_chars(json, NULL, now.data, now.size);
        kept = 0;
    }
    ash__json_close(json, ']');
}

/* Takes the exporter's text as the track's value in this frame. Most views do not change from one
 * frame to the next, and then nothing is written. Changes line up only between texts with as many
 * pieces, so any other is written whole. */
static void extend(exporter *state, track *line) {
    const ash_bytes *text = &state->text;
    line->frame = state->frame;
    if (text->failed ||
        (text->size == line->text.size && !memcmp(text->data, line->text.data, text->size))) {
        return;
    }

    ash__json json = append_to(&line->items);
    ash__json_uint(&json, NULL, state->frame);
    if (line->text.size > 0 && count_commas(text) == count_commas(&line->text)) {
        put_changes(&json, &line->text, text);
    } else {
        ash__json_chars(&json, NULL, (const char *)text->data, text->size);
    }

    line->text.size = 0;
    ash__put(&line->text, text->data, text->size);
    state->failed |= line->text.failed || line->items.failed;
}

static track *add_track(exporter *state, uint64_t key, const ash__named_view *view,
                        uint64_t subject) {
    track *line = ash_obtain(state->allocator, 1, sizeof *line);
    if (!line || !ash_list_push(state->allocator, &state->tracks, line)) {
        return NULL;
    }

    *line = (track){.view = view,
                    .subject = subject,
                    .text.allocator = *state->allocator,
                    .items.allocator = *state->allocator};
    return ash__map_put(state->allocator, &state->by_key, key, line) ? line : NULL;
}

static void sample_view(exporter *state, const ash__named_view *view, uint64_t subject) {
    const uint64_t key = ash__hash_text(subject, view->name) | 1;
    track *line = ash__map_get(&state->by_key, key);
    /* An asset never changes, so its first sample is its only one. */
    if (line && view->desc.subject == ASH_VIEW_ASSET) {
        return;
    }

    line = line ? line : add_track(state, key, view, subject);
    if (!line) {
        state->failed = true;
        return;
    }

    const ash_view_request request = {
        .entity = {subject}, .asset = {subject}, .argument = "", .is_export = true};
    state->text.size = 0;
    ash__view_write(state->inspector, view, request, &state->text);
    extend(state, line);
}

static void sample(exporter *state, ash_view_subject kind, uint64_t subject) {
    for (uint32_t i = 0; i < state->inspector->views.count; i++) {
        const ash__named_view *view = &state->inspector->views.items[i];

        /* The page searches the entities that it holds by itself. */
        if (view->desc.subject == kind && view->desc.write != ash__view_search) {
            sample_view(state, view, subject);
        }
    }
}

/* An asset is exported only if a component names it, which is also how the page finds one. */
static void sample_assets(exporter *state, const ash_world *world, ash_entity entity,
                          const ash_component *component) {
    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];
        if (field->type != ASH_ASSET) {
            continue;
        }

        uint32_t count = 0;
        const unsigned char *elements = ash__elements_of(world, entity, component, &count);
        const uint32_t length = ash_field_length(field);

        for (size_t i = 0; i < (size_t)count * length; i++) {
            const uint64_t asset = ash_field_bits(field, elements + i / length * component->size,
                                                  (uint32_t)(i % length));
            if (asset) {
                sample(state, ASH_VIEW_ASSET, asset);
            }
        }
    }
}

static void sample_entity(exporter *state, const ash_world *world, ash_entity entity) {
    if (state->entities++ < MAX_ENTITIES) {
        sample(state, ASH_VIEW_ENTITY, entity.bits);
    }

    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = ash__shown_components(world, entity, components);
    for (uint32_t i = 0; i < count; i++) {
        sample_assets(state, world, entity, components[i]);
    }
}

/* A large table in a group, such as a machine's blocks, is left to the scene. */
static void sample_batch(const ash_iter *it, void *context) {
    enum { LARGEST_KEPT_TABLE = 8 };

    if (!it->group.bits || it->rows.count <= LARGEST_KEPT_TABLE) {
        ASH_EACH(it, row) {
            sample_entity(context, it->world, it->entities[row]);
        }
    }
}

static ash_status sample_frame(exporter *state, ash_error *err) {
    ash_world *world = state->inspector->timeline.shown;
    ash__json ticks = append_to(&state->ticks);
    ash__json_uint(&ticks, NULL, ash_tick(world));

    state->entities = 0;
    sample(state, ASH_VIEW_WORLD, 0);
    sample_entity(state, world, ASH_WORLD);

    const ash_query_desc awake = {.include_inactive = true};
    ASH_TRY(ash__each_batch(world, &awake, sample_batch, state, err));

    /* An entity that was not sampled in this frame has gone, so its tracks become null. */
    state->text.size = 0;
    ash__put_format(&state->text, "null");
    for (uint32_t i = 0; i < state->tracks.count; i++) {
        track *line = state->tracks.items[i];
        if (line->view->desc.subject == ASH_VIEW_ENTITY && line->frame != state->frame) {
            extend(state, line);
        }
    }

    state->failed |= state->text.failed || state->ticks.failed;
    return state->failed ? ash_no_memory(err) : ASH_OK;
}

/* Frames are spread evenly over the history, first and last tick included. */
static ash_status sample_frames(exporter *state, const ash_export_desc *desc, ash_error *err) {
    ash__timeline *timeline = &state->inspector->timeline;
    const uint64_t first = ash__timeline_first(timeline);
    const uint64_t wanted = desc->last_tick ? ASH_MAX(desc->last_tick, first) : UINT64_MAX;
    const uint64_t span = ASH_MIN(ash__timeline_last(timeline), wanted) - first;
    const uint64_t gaps = ASH_MIN(span, (desc->frames ? desc->frames : DEFAULT_FRAMES) - 1);

    for (state->frame = 0; state->frame <= gaps; state->frame++) {
        const uint64_t offset = gaps > 0 ? span * state->frame / gaps : span;
        ASH_TRY(ash__timeline_seek(timeline, first + offset, err));
        ASH_TRY(sample_frame(state, err));
    }
    return ASH_OK;
}

/* ---- The file ---- */

static void put_list(ash__json *json, const char *key, const ash_bytes *items) {
    json->breaks_line = true;
    ash__json_open(json, key, '[');
    ash__put(json->out, items->data, items->size);
    ash__json_close(json, ']');
}

static void put_track(ash__json *json, const track *line) {
    const char *view = line->view->name;
    char name[ASH_MAX_NAME + 32];

    if (line->view->desc.subject == ASH_VIEW_ENTITY) {
        (void)snprintf(name, sizeof name, "%s/%" PRIu32 ":%" PRIu32, view, (uint32_t)line->subject,
                       (uint32_t)(line->subject >> 32));
    } else {
        (void)snprintf(name, sizeof name, "%s/%016" PRIx64, view, line->subject);
    }
    put_list(json, line->view->desc.subject == ASH_VIEW_WORLD ? view : name, &line->items);
}

static void put_data(ash__json *json, const exporter *state) {
    ash__json_open(json, NULL, '{');
    ash__json_open(json, "files", '{');
    for (const ash_page_file *file = state->inspector->settings.page; file->name; file++) {
        ash__json_chars(json, file->name, (const char *)file->data, file->size);
    }
    ash__json_close(json, '}');

    put_list(json, "ticks", &state->ticks);

    ash__json_open(json, "tracks", '{');
    for (uint32_t i = 0; i < state->tracks.count; i++) {
        put_track(json, state->tracks.items[i]);
    }
    ash__json_close(json, '}');
    ash__json_close(json, '}');
}

/* The policy allows no network at all, so opening an export can tell nobody anything. The JSON
 * writer escapes '<', so no text in the world can end the script element. */
static ash_status write_page(const exporter *state, const ash_page_file *boot, ash_sink sink,
                             ash_error *err) {
    ash_bytes *html = &(ash_bytes){.allocator = *state->allocator};

    ash__put_format(html, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                          "'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; "
                          "img-src data:\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width\">\n"
                          "<title>Ashlar</title>\n<body>\n"
                          "<script type=\"application/json\" id=\"exported\">");
    put_data(&(ash__json){.out = html}, state);

    ash__put_format(html, "</script>\n<script type=\"module\">\n");
    ash__put(html, boot->data, boot->size);
    ash__put_format(html, "</script>\n</body>\n</html>\n");

    if (html->failed) {
        return ash_no_memory(err);
    }
    return sink.put(sink.user, html->data, html->size)
               ? ASH_OK
               : ash_fail(err, ASH_IO, "cannot write the page");
}

ash_status ash_inspector_export(ash_inspector *inspector, const ash_export_desc *desc,
                                ash_error *err) {
    const ash_page_file *boot = inspector->settings.page;
    while (boot && boot->name && strcmp(boot->name, "boot.js") != 0) {
        boot++;
    }

    if (!boot || !boot->name || !desc->sink.put) {
        return ash_fail(err, ASH_INVALID, "an export needs a sink, and a page with a boot.js");
    }
    if (desc->frames > MAX_FRAMES) {
        return ash_fail(err, ASH_LIMIT, "an export holds at most %d frames", MAX_FRAMES);
    }

    ash__arena arena;
    exporter state = {.inspector = inspector,
                      .allocator = ash__arena_init(&arena, &inspector->allocator)};
    state.text.allocator = state.ticks.allocator = arena.allocator;
    const uint64_t shown_tick = ash_tick(inspector->timeline.shown);

    ash_status status = sample_frames(&state, desc, err);
    if (status == ASH_OK) {
        status = write_page(&state, boot, desc->sink, err);
    }

    ash__arena_release(&arena);
    /* Back to the tick that was on show. */
    (void)ash__timeline_seek(&inspector->timeline, shown_tick, &inspector->timeline.trouble);
    return status;
}

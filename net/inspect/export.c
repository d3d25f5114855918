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

enum { DEFAULT_FRAMES = 240, MAX_FRAMES = 10000, MAX_ENTITIES = 2000 };

typedef struct track {
    const ash__view *view;
    uint64_t subject;
    uint32_t frame; /* The last one written. */
    ash_bytes text;
    ash_bytes json;
} track;

typedef struct exporter {
    ash_inspector *inspector;
    const ash_allocator *allocator;
    ASH_LIST(track *) tracks;
    ash__map by_key;
    ash_bytes text;
    ash_bytes ticks;
    uint32_t frame;
    uint32_t entities; /* In this frame. */
    bool failed;
} exporter;

static size_t count_commas(const ash_bytes *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++) {
        count += text->data[i] == ',';
    }
    return count;
}

static void put_changes(ash_bytes *json, const ash_bytes *old_text, const ash_bytes *new_text) {
    ash__span before = {(const char *)old_text->data, old_text->size};
    ash__span after = {(const char *)new_text->data, new_text->size};
    uint32_t kept = 0;

    ash__put_u8(json, '[');
    while (after.size > 0) {
        const ash__span was = ash__span_cut(&before, ',');
        const ash__span now = ash__span_cut(&after, ',');
        if (was.size == now.size && memcmp(was.data, now.data, now.size) == 0) {
            kept++;
            continue;
        }

        ash__json_next(json);
        ash__put_format(json, "%" PRIu32 ",", kept);
        ash__put_json_text(json, now.data, now.size);
        kept = 0;
    }
    ash__put_u8(json, ']');
}

/* Takes the exporter's text as the track's value in this frame. */
static void extend(exporter *state, track *line) {
    const ash_bytes *text = &state->text;
    line->frame = state->frame;
    if (text->failed ||
        (text->size == line->text.size && !memcmp(text->data, line->text.data, text->size))) {
        return;
    }

    ash__json_next(&line->json);
    ash__put_format(&line->json, "%" PRIu32 ",", state->frame);
    if (line->text.size > 0 && count_commas(text) == count_commas(&line->text)) {
        put_changes(&line->json, &line->text, text);
    } else {
        ash__put_json_text(&line->json, (const char *)text->data, text->size);
    }

    line->text.size = 0;
    ash__put(&line->text, text->data, text->size);
    state->failed |= line->text.failed || line->json.failed;
}

static track *add_track(exporter *state, uint64_t key, const ash__view *view, uint64_t subject) {
    track *line = ash_obtain(state->allocator, 1, sizeof *line);
    if (!line || !ash_list_push(state->allocator, &state->tracks, line)) {
        ash_release(state->allocator, line, 1, sizeof *line);
        return NULL;
    }

    *line = (track){.view = view,
                    .subject = subject,
                    .text.allocator = *state->allocator,
                    .json.allocator = *state->allocator};
    return ash__map_put(state->allocator, &state->by_key, key, line) ? line : NULL;
}

static void sample_view(exporter *state, const ash__view *view, uint64_t subject) {
    const uint64_t key = ash__hash_text(subject, view->name) | 1;
    track *line = ash__map_get(&state->by_key, key);
    if (line && view->desc.subject == ASH_VIEW_ASSET) {
        return;
    }

    line = line ? line : add_track(state, key, view, subject);
    if (!line) {
        state->failed = true;
        return;
    }

    const ash_view_request request = {.world = state->inspector->timeline.shown,
                                      .entity = {subject},
                                      .asset = {subject},
                                      .argument = ""};
    state->text.size = 0;
    ash__view_write(view, request, &state->text);
    extend(state, line);
}

static void sample(exporter *state, ash_view_subject kind, uint64_t subject) {
    for (uint32_t i = 0; i < state->inspector->views.count; i++) {
        const ash__view *view = &state->inspector->views.items[i];

        /* The page searches the entities that it holds by itself. */
        if (view->desc.subject == kind && view->desc.write != ash__view_search) {
            sample_view(state, view, subject);
        }
    }
}

static void sample_assets(exporter *state, const ash_world *world, ash_entity entity,
                          const ash_component *component) {
    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];
        if (field->type != ASH_ASSET) {
            continue;
        }

        uint32_t count = 0;
        const unsigned char *elements = ash__elements_of(world, entity, component, &count);
        for (size_t i = 0; i < (size_t)count * (field->size / sizeof(ash_asset)); i++) {
            const size_t each = field->size / sizeof(ash_asset);
            ash_asset asset;
            memcpy(&asset,
                   elements + i / each * component->size + field->offset + i % each * sizeof asset,
                   sizeof asset);
            if (asset.bits) {
                sample(state, ASH_VIEW_ASSET, asset.bits);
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
    enum { LARGEST_KEPT_COHORT = 8 };

    if (!it->group.bits || it->rows.count <= LARGEST_KEPT_COHORT) {
        ASH_EACH(it, row) {
            sample_entity(context, it->world, it->entities[row]);
        }
    }
}

static ash_status sample_frame(exporter *state, ash_error *err) {
    ash_world *world = state->inspector->timeline.shown;
    ash__json_next(&state->ticks);
    ash__put_format(&state->ticks, "%" PRIu64, ash_tick(world));

    state->entities = 0;
    sample(state, ASH_VIEW_WORLD, 0);
    sample_entity(state, world, ASH_WORLD);

    const ash_query_desc awake = {.include_inactive = true};
    ASH_TRY(ash__each_batch(world, &awake, sample_batch, state, err));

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

static ash_status sample_frames(exporter *state, uint32_t frames, ash_error *err) {
    ash__timeline *timeline = &state->inspector->timeline;
    const uint64_t first = ash__timeline_first(timeline);
    const uint64_t span = ash__timeline_last(timeline) - first;
    const uint64_t gaps = ASH_MIN(span, frames - 1);

    for (state->frame = 0; state->frame <= gaps; state->frame++) {
        const uint64_t offset = gaps > 0 ? span * state->frame / gaps : span;
        ASH_TRY(ash__timeline_seek(timeline, first + offset, err));
        ASH_TRY(sample_frame(state, err));
    }
    return ASH_OK;
}

/* ---- The file ---- */

static void put_tracks(ash_bytes *html, const exporter *state) {
    for (uint32_t i = 0; i < state->tracks.count; i++) {
        const track *line = state->tracks.items[i];
        const uint64_t subject = line->subject;

        ash__json_next(html);
        ash__put_format(html, "\n\"%s", line->view->name);
        if (line->view->desc.subject == ASH_VIEW_ENTITY) {
            ash__put_format(html, "/%" PRIu32 ":%" PRIu32, (uint32_t)subject,
                            (uint32_t)(subject >> 32));
        } else if (line->view->desc.subject == ASH_VIEW_ASSET) {
            ash__put_format(html, "/%016" PRIx64, subject);
        }

        ash__put_format(html, "\":[");
        ash__put(html, line->json.data, line->json.size);
        ash__put_u8(html, ']');
    }
}

static void put_page(ash_bytes *html, const exporter *state, const ash_page_file *boot) {
    ash__put_format(html, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                          "'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; "
                          "img-src data:\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width\">\n"
                          "<title>Ashlar</title>\n<body>\n"
                          "<script type=\"application/json\" id=\"exported\">{\"files\":{");

    for (const ash_page_file *file = state->inspector->settings.page; file->name; file++) {
        ash__json_next(html);
        ash__json_text(html, file->name);
        ash__put_u8(html, ':');
        ash__put_json_text(html, (const char *)file->data, file->size);
    }

    ash__put_format(html, "},\n\"ticks\":[");
    ash__put(html, state->ticks.data, state->ticks.size);
    ash__put_format(html, "],\"tracks\":{");
    put_tracks(html, state);

    ash__put_format(html, "}}</script>\n<script type=\"module\">\n");
    ash__put(html, boot->data, boot->size);
    ash__put_format(html, "</script>\n</body>\n</html>\n");
}

static ash_status write_page(const exporter *state, const ash_page_file *boot, ash_sink sink,
                             ash_error *err) {
    ash_bytes html = {.allocator = *state->allocator};
    put_page(&html, state, boot);

    ash_status status = html.failed ? ash_no_memory(err) : ASH_OK;
    if (status == ASH_OK && !sink.put(sink.user, html.data, html.size)) {
        status = ash_fail(err, ASH_IO, "cannot write the page");
    }

    ash_bytes_release(&html);
    return status;
}

static void release(exporter *state) {
    for (uint32_t i = 0; i < state->tracks.count; i++) {
        ash_bytes_release(&state->tracks.items[i]->text);
        ash_bytes_release(&state->tracks.items[i]->json);
        ash_release(state->allocator, state->tracks.items[i], 1, sizeof(track));
    }

    ash_list_release(state->allocator, &state->tracks);
    ash__map_release(state->allocator, &state->by_key);
    ash_bytes_release(&state->text);
    ash_bytes_release(&state->ticks);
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

    exporter state = {.inspector = inspector,
                      .allocator = &inspector->allocator,
                      .text.allocator = inspector->allocator,
                      .ticks.allocator = inspector->allocator};
    const uint64_t shown_tick = ash_tick(inspector->timeline.shown);

    ash_status status = sample_frames(&state, desc->frames ? desc->frames : DEFAULT_FRAMES, err);
    if (status == ASH_OK) {
        status = write_page(&state, boot, desc->sink, err);
    }

    release(&state);
    (void)ash__timeline_seek(&inspector->timeline, shown_tick, &inspector->timeline.trouble);
    return status;
}

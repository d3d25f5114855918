/* asset.c: graphs as assets.
 *
 * An asset's bytes are the top file. Its options are the files of nested graphs, in the order that
 * the compiler asks for them, each as a 32-bit size and its bytes. No path is part of it, and
 * all text is as ash_text_read gives it, so a graph is the same asset wherever it was loaded from,
 * and whatever its encoding and line ends. */
#include "sim/rules/graph/asset.h"

#include "sim/formats/text.h"
#include "sim/rules/graph/compiler.h"

/* ---- The bundle ---- */

typedef struct bundler {
    const ash_files *files;
    ash_bytes bundle;
} bundler;

static ash_status read_and_bundle(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    bundler *self = user;
    ASH_TRY(ash_files_read(self->files, path, bytes, err));

    ash_bytes text;
    const ash_source source = {bytes->data, bytes->size, path, self->bundle.allocator};
    ASH_TRY(ash_text_read(&source, &text, err));

    ash__put_u32(&self->bundle, (uint32_t)text.size);
    ash__put(&self->bundle, text.data, text.size);
    ash_bytes_release(&text);
    return self->bundle.failed ? ash_no_memory(err) : ASH_OK;
}

/* The path is not needed: the compiler asks for the files in the order that it did at load. */
static ash_status read_from_bundle(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    ash__reader *reader = user;
    const uint32_t size = ash__take_u32(reader);
    const unsigned char *data = ash__take(reader, size);
    if (reader->failed) {
        return ash_fail(err, ASH_BAD_DATA, "the asset lacks the file \"%s\"", path);
    }

    ash__put(bytes, data, size);
    return ASH_OK;
}

/* ---- The asset ---- */

typedef struct graph_text {
    ash_source top;
    ash__reader bundle;
} graph_text;

/* ash_graph_load stores UTF-8. But a save of release 1.0 holds whatever its host gave straight to
 * ash_asset_load, and that release took what is not UTF-8 for Latin-1. */
static ash_status read_stored_text(const ash_source *source, ash_bytes *text, ash_error *err) {
    const ash_status status = ash_text_read(source, text, err);
    if (status != ASH_BAD_DATA) {
        return status;
    }

    const unsigned char *letters = source->data;
    for (size_t at = 0; at < source->size; at++) {
        if (letters[at] >= 0x80) {
            ash__put_u8(text, (uint8_t)(0xc0 | letters[at] >> 6));
        }
        ash__put_u8(text, letters[at] >= 0x80 ? letters[at] & 0xbf : letters[at]);
    }
    return text->failed ? ash_no_memory(err) : ASH_OK;
}

void ash__graph_release(const ash_allocator *allocator, void *arena) {
    (void)allocator;
    ash__arena_destroy(arena);
}

/* Checks only that the text is JSON. Whether it is a graph depends on a world's units. */
static void *decode_graph(const ash_allocator *allocator, const ash_asset_desc *source,
                          ash_error *err) {
    graph_text *text = ash__arena_create(allocator, sizeof *text, err);
    if (!text) {
        return NULL;
    }

    ash_bytes plain;
    ash_source top = {source->data, source->size, source->name, *ash__arena_allocator(text)};
    const ash_status status = read_stored_text(&top, &plain, err);
    top.data = plain.data;
    top.size = plain.size;

    ash_json *root = status == ASH_OK ? ash_json_read(&top, ASH_JSON_TYPED, err) : NULL;
    if (!root) {
        ash__arena_destroy(text);
        return NULL;
    }
    ash_json_destroy(root);

    text->top = (ash_source){.data = top.data, .size = top.size};
    text->bundle = (ash__reader){.data = source->options, .size = source->options_size};
    return text;
}

const ash_asset_kind ash_graph_kind = {"graph", decode_graph, ash__graph_release};

ash_status ash__graph_check(ash_world *world, const ash_registry *units, const ash_graph_file *file,
                            ash_error *err) {
    ash__graph_program *program;
    ASH_TRY(ash__graph_compile(world, units, file, &program, err));

    ash__arena_destroy(program);
    return ASH_OK;
}

/* The check reads the nested files, and they are bundled as it does. */
ash_asset ash__graph_load(ash_world *world, const ash_registry *units, const ash_graph_file *file,
                          ash_error *err) {
    bundler self = {&file->files, {.allocator = ash_world_settings(world)->allocator}};
    ash_graph_file bundling = *file;
    bundling.files = (ash_files){read_and_bundle, &self};

    ash_asset graph = {0};
    ash_bytes text = {0};
    const ash_source top = {file->source.data, file->source.size, file->source.name,
                            self.bundle.allocator};
    if (ash__graph_check(world, units, &bundling, err) == ASH_OK &&
        ash_text_read(&top, &text, err) == ASH_OK) {
        const ash_asset_desc desc = {&ash_graph_kind,  text.data,        text.size,
                                     self.bundle.data, self.bundle.size, top.name};
        graph = ash_asset_load(world, &desc, err);
    }

    ash_bytes_release(&text);
    ash_bytes_release(&self.bundle);
    return graph;
}

/* A program is a cache, so whether it compiles cannot depend on which scenes are loaded. */
static ash_status trust_descriptor(void *user, const char *name, ash_error *err) {
    (void)user, (void)name, (void)err;
    return ASH_OK;
}

ash__graph_program *ash__graph_compile_asset(ash_world *world, const ash_registry *units,
                                             ash_asset graph, ash_error *err) {
    const graph_text *text = ash_asset_get(world, graph, &ash_graph_kind);
    ash__reader bundle = text->bundle;
    ash_graph_file file = {.source = text->top,
                           .files = {read_from_bundle, &bundle},
                           .find_descriptor = trust_descriptor};
    file.source.name = ash_asset_source(world, graph)->name;

    ash__graph_program *program;
    if (ash__graph_compile(world, units, &file, &program, err) == ASH_OK) {
        program->asset = graph;
    }
    return program;
}

/* drafts.c: the only files that are ever written are the scene and the graphs that it leads to. */
#include "tools/commands/drafts.h"

#include "sim/base/file.h"
#include "sim/formats/text.h"
#include "sim/rules/graph.h"

#include <stdio.h>

static const ash_allocator heap = {0};

/* ---- Texts ---- */

static ash_source source_of(const ash_bytes *text, const char *path) {
    return (ash_source){.data = text->data, .size = text->size, .name = path};
}

static bool is_same(const ash_bytes *text, ash_source other) {
    return text->size == other.size &&
           (other.size == 0 || memcmp(text->data, other.data, other.size) == 0);
}

static void assign(ash_bytes *text, ash_source value) {
    text->size = 0;
    ash__put(text, value.data, value.size);
}

static ash_status read_text(const drafts *self, const char *path, ash_bytes *text, ash_error *err) {
    ash_bytes bytes = {0};
    ash_status status = ash_files_read(&self->files, path, &bytes, err);
    if (status == ASH_OK) {
        const ash_source source = source_of(&bytes, path);
        status = ash_text_read(&source, text, err);
    }
    ash_bytes_release(&bytes);
    return status;
}

/* Gives the text the old file's byte order mark and line ends. */
static void write_like(const ash_bytes *old, ash_source edited, ash_bytes *out) {
    static const char mark[] = "\xef\xbb\xbf";
    const size_t mark_size = sizeof mark - 1;
    if (old->size >= mark_size && memcmp(old->data, mark, mark_size) == 0) {
        ash__put(out, mark, mark_size);
    }

    const bool has_returns = old->size > 0 && memchr(old->data, '\r', old->size) != NULL;
    const char *text = edited.data;
    for (size_t at = 0; at < edited.size; at++) {
        if (has_returns && text[at] == '\n' && (at == 0 || text[at - 1] != '\r')) {
            ash__put_u8(out, '\r');
        }
        ash__put(out, text + at, 1);
    }
}

static ash_status save_over_old(ash_source edited, ash_error *err) {
    ash_bytes old = {0};
    ash_bytes text = {0};

    ash_status status = ash_file_read(edited.name, 0, &old, err);
    if (status == ASH_OK) {
        write_like(&old, edited, &text);
        status = text.failed ? ash_no_memory(err)
                             : ash_file_replace(edited.name, text.data, text.size, err);
    }

    ash_bytes_release(&old);
    ash_bytes_release(&text);
    return status;
}

/* ---- The list ---- */

static draft *find(const drafts *self, const char *path) {
    for (uint32_t i = 0; i < self->list.count; i++) {
        if (strcmp(self->list.items[i].path, path) == 0) {
            return &self->list.items[i];
        }
    }
    return NULL;
}

static void refresh(const drafts *self, draft *file) {
    ash_bytes text = {0};
    file->trouble = (ash_error){0};

    if (read_text(self, file->path, &text, &file->trouble) == ASH_OK &&
        !is_same(&file->saved, source_of(&text, NULL))) {
        assign(&file->saved, source_of(&text, NULL));
        file->revision++;
    }
    file->is_tried &= !is_same(&file->saved, source_of(&file->running, NULL));
    ash_bytes_release(&text);
}

static ash_source next_text(const drafts *self, const draft *file) {
    if (self->proposed.name && strcmp(self->proposed.name, file->path) == 0) {
        return self->proposed;
    }
    return source_of(file->is_tried && !self->as_on_disk ? &file->running : &file->saved,
                     file->path);
}

static void list_file(drafts *self, const char *from, const char *name, uint32_t top);

static void list_nested(drafts *self, const char *from, const ash_json *graph, uint32_t top) {
    const ash_json *nested = ash_json_get(graph, "graphs");

    for (uint32_t i = 0; nested && i < nested->count; i++) {
        if (nested->items[i].type == ASH_JSON_STRING) {
            list_file(self, from, nested->items[i].text, top);
        } else {
            list_nested(self, from, &nested->items[i], top);
        }
    }
}

/* A `top` of UINT32_MAX means that it is an asset itself. */
static void list_file(drafts *self, const char *from, const char *name, uint32_t top) {
    draft fresh = {0};
    if (ash_files_resolve(from, name, fresh.path, NULL) != ASH_OK ||
        (!find(self, fresh.path) && !ash_list_push(&heap, &self->list, fresh))) {
        return;
    }

    draft *file = find(self, fresh.path);
    if (file->is_listed) {
        return;
    }
    file->is_listed = true;
    file->top = top == UINT32_MAX ? (uint32_t)(file - self->list.items) : top;
    refresh(self, file);

    const ash_source text = next_text(self, file);
    ash_json *graph = ash_json_read(&text, ASH_JSON_TYPED, NULL);
    if (graph) {
        list_nested(self, fresh.path, graph, file->top);
    }
    ash_json_destroy(graph);
}

const char *drafts_path_of_asset(const ash_json *asset) {
    const ash_json *file = asset->type == ASH_JSON_STRING ? asset : ash_json_get(asset, "file");
    const ash_json *kind = ash_json_get(asset, "kind");
    if (!file || file->type != ASH_JSON_STRING) {
        return NULL;
    }
    if (kind) {
        return kind->type == ASH_JSON_STRING && strcmp(kind->text, "graph") == 0 ? file->text
                                                                                 : NULL;
    }

    const char *extension = strrchr(file->text, '.');
    return extension && (strcmp(extension, ".json") == 0 || strcmp(extension, ".JSON") == 0)
               ? file->text
               : NULL;
}

/* A scene that cannot be read leaves the list as it was, and the match's start says why. */
void drafts_scan(drafts *self) {
    ash_bytes text = {0};
    if (!self->scene || read_text(self, self->scene, &text, NULL) != ASH_OK) {
        return;
    }

    const ash_source source = source_of(&text, self->scene);
    ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, NULL);
    ash_bytes_release(&text);
    if (!root) {
        return;
    }

    ash_json_destroy(self->root);
    self->root = root;
    for (uint32_t i = 0; i < self->list.count; i++) {
        self->list.items[i].is_listed = false;
    }

    const ash_json *assets = ash_json_get(root, "assets");
    for (uint32_t i = 0; assets && i < assets->count; i++) {
        const char *name = drafts_path_of_asset(&assets->items[i]);
        if (name) {
            list_file(self, self->scene, name, UINT32_MAX);
        }
    }
}

void drafts_started(drafts *self, uint64_t base) {
    for (draft *file = self->list.items; file && file < self->list.items + self->list.count;
         file++) {
        const ash_source text = next_text(self, file);
        if (text.data != file->running.data) {
            assign(&file->running, text);
            file->is_tried = !is_same(&file->saved, text);
            file->base = base;
        }
    }
}

void drafts_release(drafts *self) {
    for (uint32_t i = 0; i < self->list.count; i++) {
        ash_bytes_release(&self->list.items[i].saved);
        ash_bytes_release(&self->list.items[i].running);
    }
    ash_list_release(&heap, &self->list);
    ash_json_destroy(self->root);
}

void drafts_write(drafts *self, ash__json *json) {
    ash__json_open(json, "files", '[');

    for (uint32_t i = 0; i < self->list.count; i++) {
        draft *file = &self->list.items[i];
        if (!file->is_listed) {
            continue;
        }

        refresh(self, file);
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "path", file->path);
        ash__json_chars(json, "saved", (const char *)file->saved.data, file->saved.size);
        ash__json_uint(json, "revision", file->revision);
        ash__json_chars(json, "running", (const char *)file->running.data, file->running.size);
        ash__json_boolean(json, "tried", file->is_tried);
        ash__json_uint(json, "base", file->base);
        ash__json_string(json, "trouble", file->trouble.message);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

/* ---- Edits ---- */

static ash_status read_edit(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const draft *file = find(user, path);
    if (!file || !file->is_listed || file->trouble.status != ASH_OK) {
        return ash_fail(err, ASH_NOT_FOUND, "%s is not one of the scene's graphs", path);
    }

    const ash_source text = next_text(user, file);
    ash__put(bytes, text.data, text.size);
    return ASH_OK;
}

ash_files drafts_edits(drafts *self) {
    return (ash_files){read_edit, self};
}

draft *drafts_propose(drafts *self, const char *path, ash_source text, ash_error *err) {
    draft *file = find(self, path);
    if (!file || !file->is_listed) {
        ash_error_set(err, ASH_NOT_FOUND, "only a graph that the scene names can be edited");
        return NULL;
    }

    self->proposed = (ash_source){.data = text.data, .size = text.size, .name = path};
    return file;
}

static ash_status read_edit_or_file(void *user, const char *path, ash_bytes *bytes,
                                    ash_error *err) {
    const drafts *self = user;
    return read_edit(user, path, bytes, NULL) == ASH_OK
               ? ASH_OK
               : ash_files_read(&self->files, path, bytes, err);
}

typedef struct checking {
    const ash_json *descriptors;
    ash__json *faults;
} checking;

static void write_fault(void *user, const ash_graph_fault *fault) {
    ash__json *json = ((checking *)user)->faults;

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "message", fault->error->message);
    ash__json_string(json, "unit", fault->unit);
    ash__json_string(json, "port", fault->port);
    ash__json_close(json, '}');
}

static ash_status find_descriptor(void *user, const char *name, ash_error *err) {
    const ash_json *descriptors = ((checking *)user)->descriptors;
    return descriptors && ash_json_get(descriptors, name)
               ? ASH_OK
               : ash_fail(err, ASH_NOT_FOUND, "there is no descriptor \"%s\"", name);
}

ash_status drafts_check(drafts *self, const draft *file, ash_world *start, ash__json *faults,
                        ash_error *err) {
    checking state = {ash_json_get(self->root, "descriptors"), faults};
    const ash_graph_file graph = {.source = next_text(self, &self->list.items[file->top]),
                                  .files = {read_edit_or_file, self},
                                  .on_fault = faults ? write_fault : NULL,
                                  .user = &state,
                                  .find_names = true,
                                  .find_descriptor = find_descriptor};
    return ash_graph_check(start, &graph, err);
}

static ash_status check_can_save(const drafts *self, ash_error *err) {
    return self->can_save ? ASH_OK
                          : ash_fail(err, ASH_INVALID, "%s is built in: view a scene file to save",
                                     self->scene);
}

ash_status drafts_save(drafts *self, draft *file, uint64_t base, ash_world *start, ash_error *err) {
    ASH_TRY(check_can_save(self, err));
    refresh(self, file);
    if (file->revision != base) {
        return ash_fail(err, ASH_STALE,
                        "%s is not as the editor opened it, so it was not saved over", file->path);
    }

    self->as_on_disk = true;
    const ash_status status = drafts_check(self, file, start, NULL, err);
    self->as_on_disk = false;
    if (status != ASH_OK) {
        return ash_fail(err, status, "save your other edits first, since on disk %s", err->message);
    }

    ASH_TRY(save_over_old(self->proposed, err));
    refresh(self, file);
    return ASH_OK;
}

/* ---- A first graph ---- */

static size_t offset_of(const ash_bytes *text, ash_place place) {
    size_t at = 0;
    for (ash_place here = {1, 1}; here.line < place.line || here.column < place.column;) {
        here = text->data[at] == '\n' ? (ash_place){here.line + 1, 1}
                                      : (ash_place){here.line, here.column + 1};
        at += ash__utf8_length((const char *)text->data + at, text->size - at);
    }
    return at;
}

/* Puts an item first in the scene's member `key`, which has those brackets and is added if need be.
 * All the rest of the text stays as it is. */
static ash_status insert(ash_bytes *text, const char *key, const char *brackets, const char *item,
                         ash_error *err) {
    const ash_source source = source_of(text, "the scene");
    ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, err);
    if (!root) {
        return err->status;
    }

    const ash_json *member = ash_json_get(root, key);
    const ash_json *into = member ? member : root;
    const size_t at = offset_of(text, into->place) + 1;
    const char *comma = into->count > 0 ? "," : "";

    ash_bytes longer = {0};
    ash__put(&longer, text->data, at);
    if (member) {
        ash__put_format(&longer, "\n    %s%s", item, comma);
    } else {
        ash__put_format(&longer, "\n  \"%s\": %c%s%c%s", key, brackets[0], item, brackets[1],
                        comma);
    }
    ash__put(&longer, text->data + at, text->size - at);

    ash_json_destroy(root);
    ash_bytes_release(text);
    *text = longer;
    return text->failed ? ash_no_memory(err) : ASH_OK;
}

static ash_status add_script(const drafts *self, const char *path, ash_bytes *scene,
                             ash_error *err) {
    static const char graph[] = "{\n  \"version\": 1,\n  \"units\": [\n"
                                "    {\"id\": \"start\", \"unit\": \"on_start\", \"at\": [0, 0]}\n"
                                "  ]\n}\n";
    char asset[128];
    char entity[128];
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    (void)snprintf(asset, sizeof asset, "\"%.32s\": \"%.32s\"", name, name);
    (void)snprintf(entity, sizeof entity,
                   "{\"components\": {\"ash_script\": {\"graph\": \"%.32s\"}}}", name);

    ASH_TRY(read_text(self, self->scene, scene, err));
    ASH_TRY(insert(scene, "entities", "[]", entity, err));
    ASH_TRY(insert(scene, "assets", "{}", asset, err));
    ASH_TRY(ash_file_replace(path, graph, sizeof graph - 1, err));
    return save_over_old(source_of(scene, self->scene), err);
}

ash_status drafts_create(drafts *self, ash_error *err) {
    ASH_TRY(check_can_save(self, err));

    char path[ASH_MAX_SOURCE_PATH + 1];
    uint32_t number = 0;
    do {
        char name[32];
        (void)snprintf(name, sizeof name, "script%u.json", (unsigned)++number);
        ASH_TRY(ash_files_resolve(self->scene, name, path, err));
    } while (ash_file_is_stored(path));

    ash_bytes scene = {0};
    const ash_status status = add_script(self, path, &scene, err);
    ash_bytes_release(&scene);
    return status;
}

/* sniff.c: tells a file's kind from its magic number, its extension or its text. */
#include "tools/commands/sniff.h"

#include "ecs/support.h"
#include "sim/base/file.h"
#include "sim/formats/json.h"
#include "sim/formats/text.h"
#include "sim/formats/xml.h"

static bool has_magic(const ash_source *source, const char *magic) {
    return source->size >= strlen(magic) && memcmp(source->data, magic, strlen(magic)) == 0;
}

static bool has_extension(const ash_source *source, const char *extension) {
    const char *dot = strrchr(source->name, '.');
    size_t at = 0;
    while (dot && dot[at] && (dot[at] | 0x20) == extension[at]) {
        at++;
    }
    return dot && !dot[at] && !extension[at];
}

/* XML that cannot be read counts as a tree, whose reader then says what is wrong with it. */
static sniff_kind sniff_xml(const ash_source *source) {
    ash_xml *root = ash_xml_read(source, NULL);
    const bool is_map = root && strcmp(root->name, "map") == 0;
    ash_xml_destroy(root);
    return is_map ? SNIFF_TILED : SNIFF_TREE;
}

/* One slip is allowed, so that a misspelt key is reported and the file does not pass as plain. */
static bool has_key_like(const ash_json *root, const char *key, ash_json_type type) {
    for (uint32_t i = 0; i < root->count; i++) {
        ash__nearest nearest = {.wanted = root->items[i].key};
        ash__nearest_offer(&nearest, key);
        if (root->items[i].type == type && nearest.distance <= (strlen(key) >= 8 ? 2 : 1)) {
            return true;
        }
    }
    return false;
}

static bool is_scene(const ash_json *root) {
    if (ash_json_get(root, "entities") || has_key_like(root, "entities", ASH_JSON_ARRAY) ||
        has_key_like(root, "spawn_points", ASH_JSON_ARRAY) ||
        has_key_like(root, "descriptors", ASH_JSON_OBJECT)) {
        return true;
    }

    /* Other JSON has these keys too, so they count only when there is nothing else. */
    const uint32_t sections =
        (uint32_t)(!!ash_json_get(root, "maps") + !!ash_json_get(root, "assets") +
                   !!ash_json_get(root, "resources"));
    return sections > 0 && sections + !!ash_json_get(root, "name") == root->count;
}

/* Ashlar's own formats have no key that names them, so each is known by the keys that it needs. */
static sniff_kind kind_of_object(const ash_json *root) {
    const ash_json *type = ash_json_get(root, "type");
    const bool says_map = type && strcmp(type->text, "map") == 0;

    if (says_map || (ash_json_get(root, "layers") &&
                     (ash_json_get(root, "tilewidth") || ash_json_get(root, "tilesets")))) {
        return SNIFF_TILED;
    }
    if (has_key_like(root, "units", ASH_JSON_ARRAY)) {
        return SNIFF_GRAPH;
    }
    if (has_key_like(root, "recipes", ASH_JSON_ARRAY) ||
        has_key_like(root, "recipes", ASH_JSON_OBJECT)) {
        return SNIFF_RECIPES;
    }

    return is_scene(root) ? SNIFF_SCENE : SNIFF_JSON;
}

static sniff_kind sniff_json(const ash_source *source) {
    ash_json *root = ash_json_read(source, ASH_JSON_TYPED, NULL);
    const sniff_kind kind =
        root && root->type == ASH_JSON_OBJECT ? kind_of_object(root) : SNIFF_JSON;
    ash_json_destroy(root);
    return kind;
}

/* Says no more of JSON or XML than that it is. */
static sniff_kind sniff_text(const ash_source *source) {
    ash_bytes text;
    if (ash_text_read(source, &text, NULL) != ASH_OK) {
        return SNIFF_UNKNOWN;
    }

    const char *start = (const char *)text.data;
    start += strspn(start, " \t\n");

    sniff_kind kind = SNIFF_UNKNOWN;
    if (start[0] == '<') {
        kind = SNIFF_TREE;
    } else if (strncmp(start, "type", 4) == 0) {
        kind = SNIFF_MAP;
    } else if (strncmp(start, "version", 7) == 0) {
        kind = SNIFF_SCENARIO;
    } else if (start[0] && strchr("{[\"/-0123456789", start[0])) {
        kind = SNIFF_JSON;
    }

    ash_bytes_release(&text);
    return kind;
}

static sniff_kind sniff_magic(const ash_source *source) {
    if (has_magic(source, "VOX ")) {
        return SNIFF_VOX;
    }
    if (has_magic(source, "ASHJ")) {
        return SNIFF_JOURNAL;
    }
    if (has_magic(source, "ASHLARSV")) {
        return SNIFF_SAVE;
    }
    return has_magic(source, "ASHLARRC") ? SNIFF_RECORDING : SNIFF_UNKNOWN;
}

sniff_kind sniff_magic_of(const char *path) {
    char start[8];
    const size_t size = ash_file_peek(path, start, sizeof start);
    return sniff_magic(&(ash_source){.data = start, .size = size});
}

/* Returns the limit for ash_file_read, where 0 means its default. */
static size_t size_limit(const char *path) {
    static const char *const texts[] = {".json", ".xml", ".map", ".scen", ".tmj", ".tmx"};

    if (sniff_magic_of(path) == SNIFF_SAVE) {
        return SIZE_MAX;
    }

    for (size_t i = 0; i < ASH_COUNT_OF(texts); i++) {
        if (has_extension(&(ash_source){.name = path}, texts[i])) {
            return ASH_MAX_TEXT_SIZE;
        }
    }
    return 0;
}

ash_status sniff_open(sniffed *input, const char *path, ash_error *err) {
    *input = (sniffed){.match.name = path};
    if (sniff_magic_of(path) == SNIFF_RECORDING) {
        input->kind = SNIFF_RECORDING;
        input->file = ash_file_open_source(path, &input->match.source, err);
        return input->file ? ASH_OK : err->status;
    }

    ASH_TRY(ash_file_read(path, size_limit(path), &input->bytes, err));
    input->match.data = input->bytes.data;
    input->match.size = input->bytes.size;
    input->kind =
        sniff(&(ash_source){.data = input->bytes.data, .size = input->bytes.size, .name = path});
    return ASH_OK;
}

void sniff_close(sniffed *input) {
    (void)ash_file_close(input->file, NULL);
    ash_bytes_release(&input->bytes);
}

sniff_kind sniff(const ash_source *source) {
    static const struct {
        const char *extension;
        sniff_kind kind;
    } settled[] = {{".vox", SNIFF_VOX},   {".map", SNIFF_MAP},   {".scen", SNIFF_SCENARIO},
                   {".tmj", SNIFF_TILED}, {".tmx", SNIFF_TILED}, {".tsx", SNIFF_TILED},
                   {".tx", SNIFF_TILED}};

    const sniff_kind magic = sniff_magic(source);
    if (magic != SNIFF_UNKNOWN) {
        return magic;
    }

    for (size_t i = 0; i < ASH_COUNT_OF(settled); i++) {
        if (has_extension(source, settled[i].extension)) {
            return settled[i].kind;
        }
    }

    const sniff_kind kind = has_extension(source, ".json")  ? SNIFF_JSON
                            : has_extension(source, ".xml") ? SNIFF_TREE
                                                            : sniff_text(source);
    return kind == SNIFF_JSON ? sniff_json(source) : kind == SNIFF_TREE ? sniff_xml(source) : kind;
}

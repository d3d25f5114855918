/* tree_outline.c: the bytes of a tree asset, which saves and the wire carry.
 *
 *   "ASHT"  u8 version  u8 format  u16 files  path...      The main file's path is empty.
 *   then, to the end, each node before its children:
 *   u32 children  u32 line  u32 column  u16 file  u16 attributes  type  (name value)...
 *
 * Strings end with a NUL. The asset's id is its checksum. */
#include "sim/ai/tree_private.h"

enum { VERSION = 1, SMALLEST_NODE = 17 };

static const char magic[4] = {'A', 'S', 'H', 'T'};

static void put_string(ash_bytes *bytes, const char *text) {
    ash__put(bytes, text, strlen(text) + 1);
}

void ash__tree_put_header(ash_bytes *bytes, uint32_t format, const char *const *files,
                          uint32_t file_count) {
    ash__put(bytes, magic, sizeof magic);
    ash__put_u8(bytes, VERSION);
    ash__put_u8(bytes, (uint8_t)format);
    ash__put_u16(bytes, (uint16_t)file_count);

    for (uint32_t i = 0; i < file_count; i++) {
        put_string(bytes, files[i]);
    }
}

void ash__tree_put_node(ash_bytes *bytes, const ash_tree_node *node, uint32_t file) {
    ash__put_u32(bytes, node->child_count);
    ash__put_u32(bytes, node->place.line);
    ash__put_u32(bytes, node->place.column);
    ash__put_u16(bytes, (uint16_t)file);
    ash__put_u16(bytes, (uint16_t)node->attribute_count);
    put_string(bytes, node->type);

    for (uint32_t i = 0; i < node->attribute_count; i++) {
        put_string(bytes, node->attributes[i].name);
        put_string(bytes, node->attributes[i].value);
    }
}

const char *ash__tree_attribute(const ash_tree_node *node, const char *name) {
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        if (strcmp(node->attributes[i].name, name) == 0) {
            return node->attributes[i].value;
        }
    }
    return NULL;
}

bool ash__tree_needs_port(const char *attribute) {
    return attribute[0] != '_' && !strchr(attribute, ':') && strcmp(attribute, "name") != 0 &&
           strcmp(attribute, "ID") != 0;
}

ash_status ash__tree_locate(const char *file, ash_place place, ash_error *err) {
    if (err->status != ASH_NO_MEMORY) {
        ash_error_set(err, err->status, "%s:%u:%u: %s", file, (unsigned)place.line,
                      (unsigned)place.column, err->message);
    }
    return err->status;
}

typedef struct outline_reader {
    ash__reader in;
    ash__tree_outline *outline;
    const char *name;
    const char **files;
    uint32_t file_count;
    uint32_t capacity;
    ash_error *err;
} outline_reader;

static ash_status damaged(const outline_reader *reader, const char *cause) {
    return ash_fail(reader->err, ASH_BAD_DATA, "%s: offset %lu: the tree asset %s", reader->name,
                    (unsigned long)reader->in.at, cause);
}

static const char *take_string(ash__reader *in) {
    const unsigned char *start = in->data + in->at;
    const unsigned char *end = in->failed ? NULL : memchr(start, 0, in->size - in->at);
    if (!end) {
        in->failed = true;
        return "";
    }

    in->at += (size_t)(end - start) + 1;
    return (const char *)start;
}

static ash_status read_files(outline_reader *reader) {
    ash__tree_arena *arena = &reader->outline->arena;
    reader->file_count = ash__take_u16(&reader->in);
    if (reader->file_count > ASH_MAX_TREE_FILES) {
        return damaged(reader, "names too many files");
    }

    reader->files = ash__tree_obtain(arena, reader->file_count, sizeof *reader->files);
    if (!reader->files) {
        return ash_no_memory(reader->err);
    }

    for (uint32_t i = 0; i < reader->file_count; i++) {
        char resolved[ASH_MAX_SOURCE_PATH + 1];
        const char *path = take_string(&reader->in);
        if (path[0] == '\0') {
            path = reader->name;
        } else if (ash_files_resolve(reader->name, path, resolved, NULL) == ASH_OK) {
            path = resolved;
        }

        reader->files[i] = ash__tree_copy(arena, path, strlen(path));
        if (!reader->files[i]) {
            return ash_no_memory(reader->err);
        }
    }
    return ASH_OK;
}

static ash_status read_attributes(outline_reader *reader, ash_tree_node *node) {
    if (node->attribute_count > (reader->in.size - reader->in.at) / 2) {
        return damaged(reader, "is cut short");
    }

    ash_tree_attribute *attributes =
        ash__tree_obtain(&reader->outline->arena, node->attribute_count, sizeof *attributes);
    if (!attributes) {
        return ash_no_memory(reader->err);
    }

    for (uint32_t i = 0; i < node->attribute_count; i++) {
        attributes[i].name = take_string(&reader->in);
        attributes[i].value = take_string(&reader->in);
    }
    node->attributes = attributes;
    return reader->in.failed ? damaged(reader, "is cut short") : ASH_OK;
}

static const char *label_of(const ash_tree_node *node) {
    const char *name = ash__tree_attribute(node, "name");
    const char *id = ash__tree_attribute(node, "ID");
    return name ? name : id ? id : node->type;
}

static ash_status read_node(outline_reader *reader, uint32_t depth) {
    ash__tree_outline *outline = reader->outline;
    if (outline->count == reader->capacity || depth == ASH_MAX_TREE_DEPTH) {
        return damaged(reader, "is cut short, too large or too deep");
    }

    ash_tree_node *node = &outline->nodes[outline->count++];
    node->depth = depth;
    node->child_count = ash__take_u32(&reader->in);
    node->place.line = ash__take_u32(&reader->in);
    node->place.column = ash__take_u32(&reader->in);
    const uint32_t file = ash__take_u16(&reader->in);
    node->attribute_count = ash__take_u16(&reader->in);
    node->type = take_string(&reader->in);
    ASH_TRY(read_attributes(reader, node));

    if (file >= reader->file_count) {
        return damaged(reader, "has a node from no file");
    }
    node->file = reader->files[file];
    node->name = label_of(node);

    for (uint32_t i = 0; i < node->child_count; i++) {
        ASH_TRY(read_node(reader, depth + 1));
    }
    return ASH_OK;
}

ash_status ash__tree_outline_read(ash__tree_outline *outline, const ash_asset_desc *source,
                                  ash_error *err) {
    outline_reader reader = {.outline = outline, .err = err};
    reader.name = source->name && source->name[0] ? source->name : "tree";
    if (source->size < sizeof magic || memcmp(source->data, magic, sizeof magic) != 0) {
        return ash_fail(err, ASH_BAD_DATA, "%s: not a tree asset; XML goes through ash_tree_load",
                        reader.name);
    }
    if (source->size > ASH_MAX_TREE_SIZE) {
        return damaged(&reader, "is too large");
    }

    /* A copy, because a cached program may outlive the asset that it came from. */
    const char *bytes = ash__tree_copy(&outline->arena, source->data, source->size);
    reader.capacity = (uint32_t)ASH_MIN(source->size / SMALLEST_NODE, (size_t)ASH_MAX_TREE_NODES);
    outline->nodes = ash__tree_obtain(&outline->arena, reader.capacity, sizeof *outline->nodes);
    if (!bytes || !outline->nodes) {
        return ash_no_memory(err);
    }

    reader.in = (ash__reader){(const unsigned char *)bytes, source->size, sizeof magic, false};
    const uint32_t version = ash__take_u8(&reader.in);
    outline->format = ash__take_u8(&reader.in);
    if (version != VERSION || (outline->format != 3 && outline->format != 4)) {
        return damaged(&reader, "is of an unknown version");
    }

    ASH_TRY(read_files(&reader));
    ASH_TRY(read_node(&reader, 0));
    return reader.in.at == source->size ? ASH_OK : damaged(&reader, "goes on after its last node");
}

static void destroy_asset(const ash_allocator *allocator, void *decoded) {
    ash__tree_outline *outline = decoded;
    ash__tree_arena_release(&outline->arena);
    ash_release(allocator, outline, 1, sizeof *outline);
}

static void *decode_asset(const ash_allocator *allocator, const ash_asset_desc *source,
                          ash_error *err) {
    ash__tree_outline *outline = ash_obtain(allocator, 1, sizeof *outline);
    if (!outline) {
        (void)ash_no_memory(err);
        return NULL;
    }

    if (allocator) {
        outline->arena.allocator = *allocator;
    }
    if (ash__tree_outline_read(outline, source, err) != ASH_OK) {
        destroy_asset(allocator, outline);
        return NULL;
    }
    return outline;
}

const ash_asset_kind ash_tree_kind = {"tree", decode_asset, destroy_asset};

/* ast.c: writes and reads the bytes of a tree asset. Saves and the wire carry them, so the layout
 * is a stored format, and the reader trusts nothing in it.
 *
 *   "ASHT"  u8 version  u8 format  u16 files  path...      The main file's path is empty.
 *   then, to the end, each node before its children:
 *   u32 children  u32 line  u32 column  u16 file  u16 attributes  type  (name value)...
 *
 * Strings end with a NUL. The asset's id is its checksum. */
#include "sim/ai/tree/ast.h"

enum { VERSION = 1, SMALLEST_NODE = 17 };

static const char magic[4] = {'A', 'S', 'H', 'T'};

/* ---- Writing ---- */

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

/* ---- Attributes and places ---- */

const char *ash__tree_attribute(const ash_tree_node *node, const char *name) {
    const ash_tree_attribute *found = ash_find_named(node->attributes, node->attribute_count,
                                                     sizeof *found, name, "attribute", NULL);
    return found ? found->value : NULL;
}

bool ash__tree_is_name(const char *name) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_:0123456789-.";
    if (!name || name[0] == '\0' || strchr("0123456789-.", name[0])) {
        return false;
    }

    while (*name != '\0' && ((unsigned char)*name >= 0x80 || strchr(letters, *name))) {
        name++;
    }
    return *name == '\0';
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

/* ---- Reading ---- */

typedef struct ast_reader {
    ash__reader in;
    ash__tree_ast *ast;
    const char *name;
    const char **files;
    uint32_t file_count;
    uint32_t capacity;
    ash_error *err;
} ast_reader;

static ash_status damaged(const ast_reader *reader, const char *cause) {
    return ash_fail(reader->err, ASH_BAD_DATA, "%s: offset %lu: the tree asset %s", reader->name,
                    (unsigned long)reader->in.at, cause);
}

/* Returns a pointer into the bytes. Past the end it gives "", so callers check once, later. */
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

/* Paths are stored relative to the main file, so a tree has the same id wherever its files lay.
 * They are resolved against the asset's name, for messages. */
static ash_status read_files(ast_reader *reader) {
    ash__tree_arena *arena = &reader->ast->arena;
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

/* The count is checked against the bytes left before anything is allocated for it. */
static ash_status read_attributes(ast_reader *reader, ash_tree_node *node) {
    if (node->attribute_count > (reader->in.size - reader->in.at) / 2) {
        return damaged(reader, "is cut short");
    }

    ash_tree_attribute *attributes =
        ash__tree_obtain(&reader->ast->arena, node->attribute_count, sizeof *attributes);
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

/* The limit on depth bounds this recursion, and every later walk over the tree. */
static ash_status read_node(ast_reader *reader, uint32_t depth) {
    ash__tree_ast *ast = reader->ast;
    if (ast->count == reader->capacity || depth == ASH_MAX_TREE_DEPTH) {
        return damaged(reader, "is cut short, too large or too deep");
    }

    ash_tree_node *node = &ast->nodes[ast->count++];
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

ash_status ash__tree_ast_read(ash__tree_ast *ast, const ash_asset_desc *source, ash_error *err) {
    ast_reader reader = {.ast = ast, .err = err};
    reader.name = source->name && source->name[0] ? source->name : "tree";
    if (source->size < sizeof magic || memcmp(source->data, magic, sizeof magic) != 0) {
        return ash_fail(err, ASH_BAD_DATA, "%s: not a tree asset; XML goes through ash_tree_load",
                        reader.name);
    }
    if (source->size > ASH_MAX_TREE_SIZE) {
        return damaged(&reader, "is too large");
    }

    /* A copy, because a cached program may outlive the asset that it came from. */
    const char *bytes = ash__tree_copy(&ast->arena, source->data, source->size);

    /* The bytes hold no count of nodes, but their size bounds it. */
    reader.capacity = (uint32_t)ASH_MIN(source->size / SMALLEST_NODE, (size_t)ASH_MAX_TREE_NODES);
    ast->nodes = ash__tree_obtain(&ast->arena, reader.capacity, sizeof *ast->nodes);
    if (!bytes || !ast->nodes) {
        return ash_no_memory(err);
    }

    reader.in = (ash__reader){(const unsigned char *)bytes, source->size, sizeof magic, false};
    const uint32_t version = ash__take_u8(&reader.in);
    ast->format = ash__take_u8(&reader.in);
    if (version != VERSION || (ast->format != 3 && ast->format != 4)) {
        return damaged(&reader, "is of an unknown version");
    }

    ASH_TRY(read_files(&reader));
    ASH_TRY(read_node(&reader, 0));
    return reader.in.at == source->size ? ASH_OK : damaged(&reader, "goes on after its last node");
}

void ash__tree_ast_destroy(const ash_allocator *allocator, void *ast) {
    (void)allocator;
    ash__tree_arena_destroy(ast);
}

static void *decode(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err) {
    ash__tree_ast *ast = ash__tree_arena_create(allocator, sizeof *ast, err);
    if (ast && ash__tree_ast_read(ast, source, err) != ASH_OK) {
        ash__tree_arena_destroy(&ast->arena);
        return NULL;
    }
    return ast;
}

const ash_asset_kind ash_tree_kind = {"tree", decode, ash__tree_ast_destroy};

/* tree_library.c: reads a tree file and its includes, each once, and indexes their trees by ID. */
#include "sim/ai/tree_link_private.h"

/* The scopes of the library's names. */
enum { TREE_NAMES, MODEL_NAMES };

enum { MOST_INCLUDES = 16 * ASH_MAX_TREE_FILES }; /* Counting those that repeat a file. */

ash_status ash__tree_library_fail(const ash__tree_library *library, uint32_t file,
                                  const ash_xml *element, ash_status status, const char *format,
                                  ...) {
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(library->err, status, format, arguments);
    va_end(arguments);

    ash__tree_locate(library->documents[file].path, element->place, library->err);
    return status;
}

ash__tree_definition *ash__tree_library_find(const ash__tree_library *library, const char *id) {
    return ash__tree_name_get(&library->names, TREE_NAMES, id);
}

const ash_xml *ash__tree_library_model(const ash__tree_library *library, const char *id) {
    return ash__tree_name_get(&library->names, MODEL_NAMES, id);
}

const char *ash__tree_library_hint(const ash__tree_library *library, ash__nearest *nearest) {
    for (uint32_t i = 0; i < library->trees.count; i++) {
        if (library->trees.items[i]->id) {
            ash__nearest_offer(nearest, library->trees.items[i]->id);
        }
    }
    return ash__nearest_hint(nearest);
}

static bool is_named(const ash_xml *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

/* As in BehaviorTree.CPP, a later tree of the same ID replaces an earlier one. */
static ash_status add_tree(ash__tree_library *library, uint32_t file, const ash_xml *element) {
    if (element->child_count != 1) {
        return ash__tree_library_fail(library, file, element, ASH_BAD_DATA,
                                      "a BehaviorTree takes 1 child, and this has %u",
                                      (unsigned)element->child_count);
    }

    ash__tree_arena *arena = &library->arena;
    ash__tree_definition *tree = ash__tree_obtain(arena, 1, sizeof *tree);
    if (!tree || !ash_list_push(&arena->allocator, &library->trees, tree)) {
        return ash_no_memory(library->err);
    }

    *tree =
        (ash__tree_definition){.id = ash_xml_get(element, "ID"), .element = element, .file = file};
    return !tree->id || ash__tree_name_put(arena, &library->names, TREE_NAMES, tree->id, tree)
               ? ASH_OK
               : ash_no_memory(library->err);
}

static ash_status add_models(ash__tree_library *library, const ash_xml *models) {
    for (uint32_t i = 0; i < models->child_count; i++) {
        const ash_xml *model = &models->children[i];
        const char *id = ash_xml_get(model, "ID");
        if (id && is_named(model, "SubTree") &&
            !ash__tree_name_put(&library->arena, &library->names, MODEL_NAMES, id, (void *)model)) {
            return ash_no_memory(library->err);
        }
    }
    return ASH_OK;
}

static ash_status read_document(ash__tree_library *library, const ash_source *source,
                                const char *relative);

/* Reads the file at `path`, unless it has been. Its own faults are reported in it, and others at
 * `element`, which asked for it. */
static ash_status include(ash__tree_library *library, uint32_t from, const ash_xml *element,
                          const char *path) {
    const char *file = library->documents[from].path;
    char(*paths)[ASH_MAX_SOURCE_PATH + 1] = ash__tree_obtain(&library->arena, 1, 2 * sizeof *paths);
    if (!paths) {
        return ash_no_memory(library->err);
    }
    if (ash_files_resolve(file, path, paths[0], library->err) != ASH_OK ||
        ash_files_resolve(library->relative_paths[from], path, paths[1], library->err) != ASH_OK) {
        return ash__tree_locate(file, element->place, library->err);
    }

    for (uint32_t i = 0; i < library->document_count; i++) {
        if (strcmp(library->documents[i].path, paths[0]) == 0) {
            return library->documents[i].open
                       ? ash__tree_library_fail(library, from, element, ASH_BAD_DATA,
                                                "\"%s\" ends up including itself", path)
                       : ASH_OK;
        }
    }
    if (library->document_count == ASH_MAX_TREE_FILES) {
        return ash__tree_library_fail(library, from, element, ASH_LIMIT,
                                      "a tree may come from at most %d files", ASH_MAX_TREE_FILES);
    }

    ash_bytes bytes = {.allocator = library->arena.allocator};
    ash_status status = ash_files_read(&library->file->files, paths[0], &bytes, library->err);
    if (status == ASH_OK) {
        const ash_source source = {bytes.data, bytes.size, paths[0], bytes.allocator};
        status = read_document(library, &source, paths[1]);
    } else {
        library->err->status = status;
        ash__tree_locate(file, element->place, library->err);
    }

    ash_bytes_release(&bytes);
    return status;
}

static ash_status read_includes(ash__tree_library *library, uint32_t file) {
    const ash_xml *root = library->documents[file].root;
    for (uint32_t i = 0; file == 0 && i < library->file->include_count; i++) {
        ASH_TRY(include(library, file, root, library->file->includes[i]));
    }

    for (uint32_t i = 0; i < root->child_count; i++) {
        const ash_xml *element = &root->children[i];
        if (!is_named(element, "include")) {
            continue;
        }

        const char *path = ash_xml_get(element, "path");
        if (!path) {
            return ash__tree_library_fail(library, file, element, ASH_BAD_DATA,
                                          "an include needs a path");
        }
        if (++library->include_count > MOST_INCLUDES) {
            return ash__tree_library_fail(library, file, element, ASH_LIMIT,
                                          "a tree may have at most %d includes", MOST_INCLUDES);
        }
        ASH_TRY(include(library, file, element, path));
    }
    return ASH_OK;
}

/* The main file's version holds for all that it includes. */
static ash_status read_root(ash__tree_library *library, uint32_t file) {
    const ash_xml *root = library->documents[file].root;
    if (!is_named(root, "root")) {
        return ash__tree_library_fail(library, file, root, ASH_BAD_DATA,
                                      "a tree file starts with <root>, and this with <%s>",
                                      root->name);
    }

    const char *format = ash_xml_get(root, "BTCPP_format");
    if (format && strcmp(format, "4") != 0 && strcmp(format, "3") != 0) {
        return ash__tree_library_fail(library, file, root, ASH_BAD_DATA,
                                      "BTCPP_format is \"%s\", and must be 3 or 4", format);
    }
    if (file == 0) {
        library->format = format && format[0] == '4' ? 4 : 3;
    }
    return ASH_OK;
}

static ash_status read_document(ash__tree_library *library, const ash_source *source,
                                const char *relative) {
    if (source->size > ASH_MAX_TREE_SIZE - library->size) {
        return ash_fail(library->err, ASH_LIMIT, "%s: a tree's files may hold at most %d bytes",
                        source->name, ASH_MAX_TREE_SIZE);
    }
    library->size += source->size;

    ash_xml *root = ash_xml_read(source, library->err);
    if (!root) {
        return library->err->status;
    }

    const uint32_t file = library->document_count++;
    library->documents[file] = (ash__tree_document){root, source->name, true};
    library->relative_paths[file] = relative;
    ASH_TRY(read_root(library, file));
    ASH_TRY(read_includes(library, file));
    library->documents[file].open = false;

    for (uint32_t i = 0; i < root->child_count; i++) {
        const ash_xml *element = &root->children[i];
        if (is_named(element, "BehaviorTree")) {
            ASH_TRY(add_tree(library, file, element));
        } else if (is_named(element, "TreeNodesModel")) {
            ASH_TRY(add_models(library, element));
        }
    }
    return ASH_OK;
}

ash__tree_library *ash__tree_library_read(const ash_tree_file *file, ash_error *err) {
    ash__tree_library *library = ash_obtain(&file->source.allocator, 1, sizeof *library);
    if (!library) {
        (void)ash_no_memory(err);
        return NULL;
    }

    ash_source source = file->source;
    source.name = source.name ? source.name : "input";
    library->arena.allocator = source.allocator;
    library->file = file;
    library->name = source.name;
    library->err = err;

    if (read_document(library, &source, "") != ASH_OK) {
        ash__tree_library_destroy(library);
        return NULL;
    }
    return library;
}

void ash__tree_library_destroy(ash__tree_library *library) {
    const ash_allocator allocator = library->arena.allocator;
    for (uint32_t i = 0; i < library->document_count; i++) {
        ash_xml_destroy(library->documents[i].root);
    }

    ash_list_release(&allocator, &library->trees);
    ash__map_release(&allocator, &library->names);
    ash__tree_arena_release(&library->arena);
    ash_release(&allocator, library, 1, sizeof *library);
}

ash_status ash__tree_library_main(const ash__tree_library *library, ash__tree_definition **main) {
    const ash_xml *root = library->documents[0].root;
    const char *id = library->file->main;
    id = id ? id : ash_xml_get(root, "main_tree_to_execute");

    if (id) {
        ash__nearest nearest = {.wanted = id};
        *main = ash__tree_library_find(library, id);
        return *main ? ASH_OK
                     : ash__tree_library_fail(library, 0, root, ASH_NOT_FOUND,
                                              "there is no tree \"%s\" to run%s", id,
                                              ash__tree_library_hint(library, &nearest));
    }

    /* The main file's own trees come last. */
    ash__tree_definition *const *trees = library->trees.items;
    const uint32_t count = library->trees.count;
    const bool lone =
        count == 1 || (count > 1 && trees[count - 1]->file == 0 && trees[count - 2]->file != 0);
    *main = lone ? trees[count - 1] : NULL;
    return ASH_OK;
}

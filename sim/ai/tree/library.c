/* library.c: reads a tree file and its includes, each once, and links one tree with its subtrees
 * into the bytes of an asset. A tree is measured before it is expanded, in time that follows the
 * size of the files, so that subtrees which multiply are refused at once. */
#include "sim/ai/tree/library.h"

#include "sim/ai/tree/compile.h"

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
    return ash__tree_lookup(&library->by_id, id, "tree", NULL);
}

/* ---- Reading ---- */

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
    return tree->id ? ash__tree_bind(arena, &library->by_id, tree->id, tree, library->err) : ASH_OK;
}

static ash_status add_models(ash__tree_library *library, const ash_xml *models) {
    for (uint32_t i = 0; i < models->child_count; i++) {
        const ash_xml *model = &models->children[i];
        const char *id = ash_xml_get(model, "ID");
        if (id && is_named(model, "SubTree")) {
            ASH_TRY(
                ash__tree_bind(&library->arena, &library->models, id, (void *)model, library->err));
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

    /* The path to read, and the same relative to the main file, which is what the asset stores. */
    char(*paths)[ASH_MAX_SOURCE_PATH + 1] = ash__tree_obtain(&library->arena, 1, 2 * sizeof *paths);
    if (!paths) {
        return ash_no_memory(library->err);
    }
    if (ash_files_resolve(file, path, paths[0], library->err) != ASH_OK ||
        ash_files_resolve(library->relative_paths[from], path, paths[1], library->err) != ASH_OK) {
        return ash__tree_locate(file, element->place, library->err);
    }

    /* A file that was read before is skipped, unless it is still open, which is a cycle. */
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

    ash_bytes bytes = {.allocator = library->arena.parent};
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

    /* After its includes, so that a file's own trees replace theirs. */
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
    ash__tree_library *library =
        ash__tree_arena_create(&file->source.allocator, sizeof *library, err);
    if (!library) {
        return NULL;
    }

    ash_source source = file->source;
    source.name = source.name ? source.name : "input";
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
    if (library) {
        for (uint32_t i = 0; i < library->document_count; i++) {
            ash_xml_destroy(library->documents[i].root);
        }
        ash__tree_arena_destroy(&library->arena);
    }
}

ash_status ash__tree_library_main(const ash__tree_library *library, ash__tree_definition **main) {
    const ash_xml *root = library->documents[0].root;
    const char *id = library->file->main;
    id = id ? id : ash_xml_get(root, "main_tree_to_execute");

    if (id) {
        *main = ash__tree_lookup(&library->by_id, id, "main tree", library->err);
        return *main ? ASH_OK : ash__tree_locate(library->name, root->place, library->err);
    }

    /* The main file's own trees come last. */
    ash__tree_definition *const *trees = library->trees.items;
    const uint32_t count = library->trees.count;
    const bool lone =
        count == 1 || (count > 1 && trees[count - 1]->file == 0 && trees[count - 2]->file != 0);
    *main = lone ? trees[count - 1] : NULL;
    return ASH_OK;
}

/* ---- What an element stands for ---- */

ash_status ash__tree_use_of(const ash__tree_library *library, const ash__tree_definition *tree,
                            const ash_xml *element, ash__tree_use *use) {
    const char *tag = element->name;
    const bool is_v3 = library->format == 3;
    const bool is_subtree =
        is_named(element, "SubTree") || (is_v3 && is_named(element, "SubTreePlus"));
    *use = (ash__tree_use){tag, NULL};

    if (is_subtree || is_named(element, "Action") || is_named(element, "Condition") ||
        is_named(element, "Decorator") || is_named(element, "Control")) {
        const char *id = ash_xml_get(element, "ID");
        if (!id || id[0] == '\0') {
            return ash__tree_library_fail(library, tree->file, element, ASH_BAD_DATA,
                                          "<%s> needs an ID", tag);
        }
        *use = (ash__tree_use){is_subtree ? tag : id, is_subtree ? id : NULL};
    } else if (is_v3 && element->child_count == 0 && !ash__tree_builtin_find(tag, ASH__TREE_V3)) {
        /* Version 3 lets a tree's ID stand as a tag. */
        const ash__tree_definition *named = ash__tree_library_find(library, tag);
        if (named && named != tree) {
            *use = (ash__tree_use){"SubTree", tag};
        }
    }

    if (use->subtree && element->child_count > 0) {
        return ash__tree_library_fail(library, tree->file, element, ASH_BAD_DATA,
                                      "a SubTree takes no children");
    }
    return ASH_OK;
}

/* ---- Measuring ---- */

/* `above` counts the levels over the tree in the expansion that is under way. */
static ash_status measure_tree(ash__tree_library *library, ash__tree_definition *tree,
                               uint32_t above);

static ash_status measure_subtree(ash__tree_library *library, ash__tree_definition *tree,
                                  const ash_xml *element, const char *id, uint32_t above,
                                  ash__tree_definition **measured) {
    ash_error *err = library->allows_missing ? NULL : library->err;
    ash__tree_definition *subtree = ash__tree_lookup(&library->by_id, id, "subtree", err);
    if (!subtree && err) {
        return ash__tree_locate(library->documents[tree->file].path, element->place, err);
    }
    if (subtree && subtree->measuring) {
        return ash__tree_library_fail(library, tree->file, element, ASH_BAD_DATA,
                                      "the tree \"%s\" ends up running itself", id);
    }

    *measured = subtree;
    return subtree ? measure_tree(library, subtree, above) : ASH_OK;
}

/* `level` counts from 1 at the root of `tree`. Too deep a subtree is not entered, which bounds the
 * recursion, and the test of height then refuses it. */
static ash_status measure_element(ash__tree_library *library, ash__tree_definition *tree,
                                  const ash_xml *element, uint32_t above, uint32_t level) {
    ash__tree_use use;
    ash__tree_definition *subtree = NULL;
    ASH_TRY(ash__tree_use_of(library, tree, element, &use));
    if (use.subtree && above + level <= ASH_MAX_TREE_DEPTH) {
        ASH_TRY(measure_subtree(library, tree, element, use.subtree, above + level, &subtree));
    }

    tree->node_count += 1 + (subtree ? subtree->node_count : 0);
    tree->height = ASH_MAX(tree->height, level + (subtree ? subtree->height : 0));
    if (above + tree->height > ASH_MAX_TREE_DEPTH) {
        return ash__tree_library_fail(library, tree->file, element, ASH_LIMIT,
                                      "with its subtrees, the tree is more than %d nodes deep",
                                      ASH_MAX_TREE_DEPTH);
    }
    if (tree->node_count > ASH_MAX_TREE_NODES) {
        return ash__tree_library_fail(library, tree->file, element, ASH_LIMIT,
                                      "with its subtrees, the tree has more than %d nodes",
                                      ASH_MAX_TREE_NODES);
    }

    for (uint32_t i = 0; i < element->child_count; i++) {
        ASH_TRY(measure_element(library, tree, &element->children[i], above, level + 1));
    }
    return ASH_OK;
}

static ash_status measure_tree(ash__tree_library *library, ash__tree_definition *tree,
                               uint32_t above) {
    /* Each tree is measured once, however often it is used. */
    if (tree->node_count == 0) {
        tree->measuring = true;
        ASH_TRY(measure_element(library, tree, tree->element->children, above, 1));
        tree->measuring = false;
    }
    return ASH_OK;
}

ash_status ash__tree_measure(ash__tree_library *library, ash__tree_definition *tree) {
    return measure_tree(library, tree, 0);
}

/* ---- Linking ---- */

typedef struct linker {
    const ash__tree_library *library;
    bool expand;
    ash_bytes *bytes;

    /* Of the node being written: its own, an ID, and as many again from a model. */
    ash_tree_attribute attributes[2 * ASH_MAX_XML_ATTRIBUTES + 1];
} linker;

/* Adds the defaults that the TreeNodesModel gives a subtree's ports. */
static ash_status add_defaults(linker *out, uint32_t file, const ash_xml *element, const char *id,
                               ash_tree_node *node) {
    const ash_xml *model = ash__tree_lookup(&out->library->models, id, "model", NULL);
    ash_tree_value autoremap = {.type = ASH_TREE_TEXT, .text = ash_xml_get(element, "_autoremap")};
    if (!model || out->library->format == 3 ||
        (ash__tree_convert(&autoremap, ASH_TREE_BOOL, &autoremap, NULL) && autoremap.number != 0)) {
        return ASH_OK;
    }
    if (model->child_count > ASH_MAX_XML_ATTRIBUTES) {
        return ash__tree_library_fail(out->library, file, element, ASH_LIMIT,
                                      "the model of \"%s\" has more than %d ports", id,
                                      ASH_MAX_XML_ATTRIBUTES);
    }

    for (uint32_t i = 0; i < model->child_count; i++) {
        const ash_xml *port = &model->children[i];
        const char *name = ash_xml_get(port, "name");
        const char *value = ash_xml_get(port, "default");
        if (!strstr(port->name, "_port") || !name || ash_xml_get(element, name)) {
            continue;
        }

        if (!value || value[0] == '\0') {
            return ash__tree_library_fail(out->library, file, element, ASH_BAD_DATA,
                                          "the subtree \"%s\" needs the port \"%s\"", id, name);
        }
        out->attributes[node->attribute_count++] = (ash_tree_attribute){name, value};
    }
    return ASH_OK;
}

static ash_status link_element(linker *out, const ash__tree_definition *tree,
                               const ash_xml *element) {
    ash__tree_use use;
    ASH_TRY(ash__tree_use_of(out->library, tree, element, &use));
    const ash__tree_definition *subtree =
        use.subtree && out->expand ? ash__tree_library_find(out->library, use.subtree) : NULL;

    ash_tree_node node = {.type = use.type,
                          .place = element->place,
                          .child_count = subtree ? 1 : element->child_count,
                          .attributes = out->attributes};
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const ash_xml_attribute *attribute = &element->attributes[i];

        /* The ID of an <Action> and the like has become its type. That of a subtree is added
         * below. */
        if (strcmp(attribute->name, "ID") != 0) {
            out->attributes[node.attribute_count++] =
                (ash_tree_attribute){attribute->name, attribute->value};
        }
    }
    if (use.subtree) {
        out->attributes[node.attribute_count++] = (ash_tree_attribute){"ID", use.subtree};
        ASH_TRY(add_defaults(out, tree->file, element, use.subtree, &node));
    }

    ash__tree_put_node(out->bytes, &node, out->expand ? tree->file : 0);
    if (out->bytes->size > ASH_MAX_TREE_SIZE) {
        return ash__tree_library_fail(out->library, tree->file, element, ASH_LIMIT,
                                      "with its subtrees, the tree takes more than %d bytes",
                                      ASH_MAX_TREE_SIZE);
    }

    for (uint32_t i = 0; i < element->child_count; i++) {
        ASH_TRY(link_element(out, tree, &element->children[i]));
    }
    return subtree ? link_element(out, subtree, subtree->element->children) : ASH_OK;
}

ash_status ash__tree_link(const ash__tree_library *library, const ash__tree_definition *tree,
                          bool expand, ash_bytes *bytes) {
    linker out = {.library = library, .expand = expand, .bytes = bytes};

    /* Unexpanded, all of it comes from the tree's own file. */
    ash__tree_put_header(bytes, library->format, &library->relative_paths[expand ? 0 : tree->file],
                         expand ? library->document_count : 1);
    ASH_TRY(link_element(&out, tree, tree->element->children));
    return bytes->failed ? ash_no_memory(library->err) : ASH_OK;
}

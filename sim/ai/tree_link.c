/* tree_link.c: folds a tree and its subtrees into the bytes of one asset. It measures first, in
 * time that follows the files' size, so that subtrees which multiply are refused at once. */
#include "sim/ai/tree_link_private.h"

static bool is_one_of(const char *name, const char *first, const char *second) {
    return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

ash_status ash__tree_use_of(const ash__tree_library *library, const ash__tree_definition *tree,
                            const ash_xml *element, ash__tree_use *use) {
    const char *tag = element->name;
    const bool old = library->format == 3;
    const bool is_subtree = strcmp(tag, "SubTree") == 0 || (old && strcmp(tag, "SubTreePlus") == 0);
    *use = (ash__tree_use){tag, NULL};

    if (is_subtree || is_one_of(tag, "Action", "Condition") ||
        is_one_of(tag, "Decorator", "Control")) {
        const char *id = ash_xml_get(element, "ID");
        if (!id || id[0] == '\0') {
            return ash__tree_library_fail(library, tree->file, element, ASH_BAD_DATA,
                                          "<%s> needs an ID", tag);
        }
        *use = (ash__tree_use){is_subtree ? tag : id, is_subtree ? id : NULL};
    } else if (old && element->child_count == 0 && !ash__tree_rule_find(tag, ASH__TREE_V3)) {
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
    ash__tree_definition *subtree = ash__tree_library_find(library, id);
    ash__nearest nearest = {.wanted = id};
    if (!subtree && !library->allows_missing) {
        return ash__tree_library_fail(library, tree->file, element, ASH_NOT_FOUND,
                                      "unknown subtree \"%s\"%s", id,
                                      ash__tree_library_hint(library, &nearest));
    }
    if (subtree && subtree->measuring) {
        return ash__tree_library_fail(library, tree->file, element, ASH_BAD_DATA,
                                      "the tree \"%s\" ends up running itself", id);
    }

    *measured = subtree;
    return subtree ? measure_tree(library, subtree, above) : ASH_OK;
}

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

/* ---- Writing ---- */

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
    const ash_xml *model = ash__tree_library_model(out->library, id);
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
    linker out;
    out.library = library;
    out.expand = expand;
    out.bytes = bytes;

    /* Unexpanded, all of it comes from the tree's own file. */
    ash__tree_put_header(bytes, library->format, &library->relative_paths[expand ? 0 : tree->file],
                         expand ? library->document_count : 1);
    ASH_TRY(link_element(&out, tree, tree->element->children));
    return bytes->failed ? ash_no_memory(library->err) : ASH_OK;
}

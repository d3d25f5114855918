/* tree_load.c: from a tree file to an asset in a world, or to a summary with no world. */
#include "sim/ai/tree_link_private.h"

/* Links a tree, and compiles it to see that it is sound. */
static ash_status link_and_check(const ash__tree_library *library, const ash__tree_definition *tree,
                                 bool expand, const ash__trees *trees, ash_report *report,
                                 ash_bytes *bytes) {
    bytes->size = 0;
    ASH_TRY(ash__tree_link(library, tree, expand, bytes));

    const ash_asset_desc source = {.data = bytes->data, .size = bytes->size, .name = library->name};
    const ash__tree_compiler compiler = {
        .trees = trees, .is_part = !expand, .report = report, .err = library->err};
    ash__tree_program *program = ash__tree_compile(&library->arena.allocator, &source, compiler);
    if (!program) {
        return library->err->status;
    }

    ash__tree_program_destroy(program);
    return ASH_OK;
}

static ash_status link_main(ash_world *world, ash__tree_library *library, ash_report *report,
                            ash_bytes *bytes) {
    ash__tree_definition *main = NULL;
    ASH_TRY(ash__tree_library_main(library, &main));
    if (!main) {
        return ash__tree_library_fail(library, 0, library->documents[0].root, ASH_BAD_DATA,
                                      "there are %u trees, and no main_tree_to_execute to name one",
                                      (unsigned)library->trees.count);
    }

    ASH_TRY(ash__tree_measure(library, main));
    ASH_TRY(ash_tree_install(world, NULL, library->err));
    return link_and_check(library, main, true, ash_extension_get(world, &ash__trees_extension),
                          report, bytes);
}

ash_asset ash_tree_load(ash_world *world, const ash_tree_file *file, ash_error *err) {
    ash_error ignored;
    err = err ? err : &ignored;

    ash_tree_file own = *file;
    if (!own.source.allocator.obtain) {
        own.source.allocator = ash_world_settings(world)->allocator;
    }

    ash_asset tree = {0};
    ash__tree_library *library = ash__tree_library_read(&own, err);
    ash_report report = {.on_error = file->on_error, .user = file->user};
    ash_bytes bytes = {.allocator = own.source.allocator};

    if (library && link_main(world, library, &report, &bytes) == ASH_OK) {
        const ash_asset_desc desc = {
            .kind = &ash_tree_kind, .data = bytes.data, .size = bytes.size, .name = library->name};
        tree = ash_asset_load(world, &desc, err);
    }
    if (!tree.bits && report.count == 0) {
        ash_report_error(&report, (ash_place){0, 0}, err);
    }

    ash_bytes_release(&bytes);
    if (library) {
        ash__tree_library_destroy(library);
    }
    return tree;
}

/* ---- Summaries ---- */

/* The scopes of `seen`. Each type of node then has one for its ports. */
enum { HOST_NODES, HOST_SUBTREES, FIRST_PORTS };

/* What the uses of one of the host's names ask of it. */
typedef struct demand {
    uint32_t scope;
    uint32_t port_count;
    const ash_xml *first_use;
} demand;

typedef struct summary_owner {
    ash_tree_summary summary; /* First, so that it leads back here. */
    ash__tree_arena arena;
    ASH_LIST(const char *) lists[2];
    ash__map seen;
} summary_owner;

/* Returns NULL when out of memory. */
static demand *note_name(summary_owner *owner, uint32_t list, const char *name) {
    demand *known = ash__tree_name_get(&owner->seen, list, name);
    if (known) {
        return known;
    }

    demand *added = ash__tree_obtain(&owner->arena, 1, sizeof *added);
    char *copy = ash__tree_copy(&owner->arena, name, strlen(name));
    if (!added || !copy || !ash__tree_name_put(&owner->arena, &owner->seen, list, copy, added) ||
        !ash_list_push(&owner->arena.allocator, &owner->lists[list], copy)) {
        return NULL;
    }

    added->scope = FIRST_PORTS + owner->lists[list].count;
    return added;
}

/* Checks that one type could serve this use of a host's node, and all those before. */
static ash_status note_host_node(summary_owner *owner, const ash__tree_library *library,
                                 uint32_t file, const ash_xml *element, const char *type) {
    demand *wanted = note_name(owner, HOST_NODES, type);
    if (!wanted) {
        return ash_no_memory(library->err);
    }

    wanted->first_use = wanted->first_use ? wanted->first_use : element;
    if ((element->child_count == 0) != (wanted->first_use->child_count == 0)) {
        return ash__tree_library_fail(library, file, element, ASH_BAD_DATA,
                                      "%s is used both with children and without", type);
    }
    if (element->child_count > ASH_MAX_TREE_CHILDREN) {
        return ash__tree_library_fail(library, file, element, ASH_LIMIT,
                                      "%s has more than %d children", type, ASH_MAX_TREE_CHILDREN);
    }

    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const char *port = element->attributes[i].name;
        if (!ash__tree_needs_port(port) || ash__tree_name_get(&owner->seen, wanted->scope, port)) {
            continue;
        }
        if (++wanted->port_count > ASH_MAX_TREE_PORTS) {
            return ash__tree_library_fail(library, file, element, ASH_LIMIT,
                                          "with \"%s\", %s has more than %d ports", port, type,
                                          ASH_MAX_TREE_PORTS);
        }
        if (!ash__tree_name_put(&owner->arena, &owner->seen, wanted->scope, port, wanted)) {
            return ash_no_memory(library->err);
        }
    }
    return ASH_OK;
}

static ash_status survey(summary_owner *owner, const ash__tree_library *library,
                         const ash__tree_definition *tree, const ash_xml *element) {
    ash__tree_use use;
    ASH_TRY(ash__tree_use_of(library, tree, element, &use));
    owner->summary.nodes += tree->file == 0;

    if (!ash__tree_rule_find(use.type, 1U << library->format)) {
        ASH_TRY(note_host_node(owner, library, tree->file, element, use.type));
    }
    if (use.subtree && !ash__tree_library_find(library, use.subtree) &&
        !note_name(owner, HOST_SUBTREES, use.subtree)) {
        return ash_no_memory(library->err);
    }

    for (uint32_t i = 0; i < element->child_count; i++) {
        ASH_TRY(survey(owner, library, tree, &element->children[i]));
    }
    return ASH_OK;
}

/* Expanding every tree could cost the square of the file, so each is checked alone, and only the
 * main one whole. A main tree that is not there is one more for the host to supply. */
static ash_status check_trees(summary_owner *owner, ash__tree_library *library, ash_bytes *bytes) {
    for (uint32_t i = 0; i < library->trees.count; i++) {
        ash__tree_definition *tree = library->trees.items[i];
        owner->summary.trees += tree->file == 0;
        ASH_TRY(ash__tree_measure(library, tree));
        ASH_TRY(survey(owner, library, tree, tree->element->children));
        ASH_TRY(link_and_check(library, tree, false, NULL, NULL, bytes));
    }

    const char *named = ash_xml_get(library->documents[0].root, "main_tree_to_execute");
    if (!library->file->main && named && !ash__tree_library_find(library, named)) {
        return note_name(owner, HOST_SUBTREES, named) ? ASH_OK : ash_no_memory(library->err);
    }

    ash__tree_definition *main = NULL;
    ASH_TRY(ash__tree_library_main(library, &main));
    return main ? link_and_check(library, main, true, NULL, NULL, bytes) : ASH_OK;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static ash_status summarise(summary_owner *owner, const ash_tree_file *file, ash_error *err) {
    ash__tree_library *library = ash__tree_library_read(file, err);
    if (!library) {
        return err->status;
    }

    ash_bytes bytes = {.allocator = file->source.allocator};
    library->allows_missing = true;
    owner->summary.format = library->format;
    const ash_status status = check_trees(owner, library, &bytes);
    ash_bytes_release(&bytes);
    ash__tree_library_destroy(library);

    for (uint32_t i = 0; i < ASH_COUNT_OF(owner->lists); i++) {
        ash_sort(owner->lists[i].items, owner->lists[i].count, sizeof(char *), compare_names);
    }
    owner->summary.host_nodes = owner->lists[HOST_NODES].items;
    owner->summary.host_node_count = owner->lists[HOST_NODES].count;
    owner->summary.host_subtrees = owner->lists[HOST_SUBTREES].items;
    owner->summary.host_subtree_count = owner->lists[HOST_SUBTREES].count;
    return status;
}

ash_tree_summary *ash_tree_summary_read(const ash_tree_file *file, ash_error *err) {
    ash_error ignored;
    summary_owner *owner = ash_obtain(&file->source.allocator, 1, sizeof *owner);
    if (!owner) {
        (void)ash_no_memory(err);
        return NULL;
    }

    owner->arena.allocator = file->source.allocator;
    if (summarise(owner, file, err ? err : &ignored) != ASH_OK) {
        ash_tree_summary_destroy(&owner->summary);
        return NULL;
    }
    return &owner->summary;
}

void ash_tree_summary_destroy(ash_tree_summary *summary) {
    summary_owner *owner = (summary_owner *)summary;
    if (!owner) {
        return;
    }

    const ash_allocator allocator = owner->arena.allocator;
    ash_list_release(&allocator, &owner->lists[HOST_NODES]);
    ash_list_release(&allocator, &owner->lists[HOST_SUBTREES]);
    ash__map_release(&allocator, &owner->seen);
    ash__tree_arena_release(&owner->arena);
    ash_release(&allocator, owner, 1, sizeof *owner);
}

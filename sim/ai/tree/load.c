/* load.c: turns a tree file into an asset in a world, or into a summary with no world. Both link
 * and compile it, so a file that passes the one has met the checks of the other. */
#include "sim/ai/tree/agents.h"
#include "sim/ai/tree/library.h"

/* Links a tree, and compiles it to see that it is sound. */
static ash_status link_and_check(const ash__tree_library *library, const ash__tree_definition *tree,
                                 bool expand, const ash_registry *hosts, ash_report *report,
                                 ash_bytes *bytes) {
    bytes->size = 0;
    ASH_TRY(ash__tree_link(library, tree, expand, bytes));

    const ash_asset_desc source = {.data = bytes->data, .size = bytes->size, .name = library->name};
    const ash__tree_compiler compiler = {
        .hosts = hosts, .is_part = !expand, .report = report, .err = library->err};
    ash__tree_program *program = ash__tree_compile(&library->arena.parent, &source, compiler);
    if (!program) {
        return library->err->status;
    }

    ash__tree_arena_destroy(&program->ast.arena);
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

    const ash__trees *trees = ash_module_get(world, &ash_tree_module);
    return link_and_check(library, main, true, &trees->hosts, report, bytes);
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

    /* A fault that came before compiling has not been reported yet. */
    if (!tree.bits && report.count == 0) {
        ash_report_error(&report, (ash_place){0, 0}, err);
    }

    ash_bytes_release(&bytes);
    ash__tree_library_destroy(library);
    return tree;
}

/* ---- Summaries ---- */

/* What the uses of one of the host's nodes ask of its type. */
typedef struct demand {
    ash_registry ports;
    bool has_children;
} demand;

/* The registries name strings of the library, so they are read only while it is open. */
typedef struct summary_owner {
    ash__tree_arena arena;
    ash_tree_summary summary;
    ash_registry host_nodes; /* Of demand. */
    ash_registry host_subtrees;
} summary_owner;

/* Adds a name to a registry that serves as a set. */
static ash_status note_name(summary_owner *owner, ash_registry *set, const char *name,
                            ash_error *err) {
    return ash__tree_bind(&owner->arena, set, name, owner, err);
}

/* Checks that one type could serve this use of a host's node, and all those before. */
static ash_status note_host_node(summary_owner *owner, const ash__tree_library *library,
                                 uint32_t file, const ash_xml *element, const char *type) {
    demand *wanted = ash__tree_lookup(&owner->host_nodes, type, "node", NULL);
    if (!wanted) {
        wanted = ash__tree_obtain(&owner->arena, 1, sizeof *wanted);
        if (!wanted) {
            return ash_no_memory(library->err);
        }
        wanted->has_children = element->child_count > 0;
        ASH_TRY(ash__tree_bind(&owner->arena, &owner->host_nodes, type, wanted, library->err));
    }

    if (wanted->has_children != (element->child_count > 0)) {
        return ash__tree_library_fail(library, file, element, ASH_BAD_DATA,
                                      "%s is used both with children and without", type);
    }
    if (element->child_count > ASH_MAX_TREE_CHILDREN) {
        return ash__tree_library_fail(library, file, element, ASH_LIMIT,
                                      "%s has more than %d children", type, ASH_MAX_TREE_CHILDREN);
    }

    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const char *port = element->attributes[i].name;
        if (ash__tree_needs_port(port)) {
            ASH_TRY(note_name(owner, &wanted->ports, port, library->err));
        }
        if (wanted->ports.count > ASH_MAX_TREE_PORTS) {
            return ash__tree_library_fail(library, file, element, ASH_LIMIT,
                                          "with \"%s\", %s has more than %d ports", port, type,
                                          ASH_MAX_TREE_PORTS);
        }
    }
    return ASH_OK;
}

static ash_status note_uses(summary_owner *owner, const ash__tree_library *library,
                            const ash__tree_definition *tree, const ash_xml *element) {
    ash__tree_use use;
    ASH_TRY(ash__tree_use_of(library, tree, element, &use));
    owner->summary.nodes += tree->file == 0;

    if (!ash__tree_builtin_find(use.type, 1U << library->format)) {
        ASH_TRY(note_host_node(owner, library, tree->file, element, use.type));
    }
    if (use.subtree && !ash__tree_library_find(library, use.subtree)) {
        ASH_TRY(note_name(owner, &owner->host_subtrees, use.subtree, library->err));
    }

    for (uint32_t i = 0; i < element->child_count; i++) {
        ASH_TRY(note_uses(owner, library, tree, &element->children[i]));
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
        ASH_TRY(note_uses(owner, library, tree, tree->element->children));
        ASH_TRY(link_and_check(library, tree, false, NULL, NULL, bytes));
    }

    const char *named = ash_xml_get(library->documents[0].root, "main_tree_to_execute");
    if (!library->file->main && named && !ash__tree_library_find(library, named)) {
        return note_name(owner, &owner->host_subtrees, named, library->err);
    }

    ash__tree_definition *main = NULL;
    ASH_TRY(ash__tree_library_main(library, &main));
    return main ? link_and_check(library, main, true, NULL, NULL, bytes) : ASH_OK;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Returns sorted copies of the names, or NULL when out of memory. */
static const char *const *sorted_names(ash__tree_arena *arena, const ash_registry *set) {
    const char **names = ash__tree_obtain(arena, set->count, sizeof *names);

    for (uint32_t i = 0; names && i < set->count; i++) {
        names[i] = ash__copy_text(&arena->allocator, set->items[i].name);
        names = names[i] ? names : NULL;
    }
    ash_sort(names, names ? set->count : 0, sizeof *names, compare_names);
    return names;
}

static ash_status summarise(summary_owner *owner, ash__tree_library *library) {
    ash_bytes bytes = {.allocator = owner->arena.parent};
    library->allows_missing = true;
    const ash_status status = check_trees(owner, library, &bytes);
    ash_bytes_release(&bytes);
    ASH_TRY(status);

    ash_tree_summary *summary = &owner->summary;
    summary->format = library->format;
    summary->host_nodes = sorted_names(&owner->arena, &owner->host_nodes);
    summary->host_node_count = owner->host_nodes.count;
    summary->host_subtrees = sorted_names(&owner->arena, &owner->host_subtrees);
    summary->host_subtree_count = owner->host_subtrees.count;
    return summary->host_nodes && summary->host_subtrees ? ASH_OK : ash_no_memory(library->err);
}

ash_tree_summary *ash_tree_summary_read(const ash_tree_file *file, ash_error *err) {
    ash_error ignored;
    summary_owner *owner = ash__tree_arena_create(&file->source.allocator, sizeof *owner, err);
    if (!owner) {
        return NULL;
    }

    ash__tree_library *library = ash__tree_library_read(file, err ? err : &ignored);
    const bool passed = library && summarise(owner, library) == ASH_OK;
    ash__tree_library_destroy(library);
    if (!passed) {
        ash__tree_arena_destroy(&owner->arena);
        return NULL;
    }
    return &owner->summary;
}

void ash_tree_summary_destroy(ash_tree_summary *summary) {
    if (summary) {
        ash__tree_arena_destroy((void *)((char *)summary - offsetof(summary_owner, summary)));
    }
}

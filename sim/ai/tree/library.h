/* library.h: a tree file and all that it includes, read and indexed, and linked into an asset. */
#ifndef ASH_TREE_LIBRARY_H
#define ASH_TREE_LIBRARY_H

#include "sim/ai/tree/ast.h"
#include "sim/formats/xml.h"

typedef struct ash__tree_document {
    ash_xml *root;
    const char *path;
    bool open; /* Its includes are being read. */
} ash__tree_document;

/* One <BehaviorTree>. */
typedef struct ash__tree_definition {
    const char *id; /* NULL if it has none. */
    const ash_xml *element;
    uint32_t file;

    uint32_t node_count; /* These two are with subtrees expanded, and 0 until measured. */
    uint32_t height;
    bool measuring;
} ash__tree_definition;

typedef struct ash__tree_library {
    ash__tree_arena arena;
    const ash_tree_file *file;
    const char *name;
    uint32_t format;
    size_t size;
    bool allows_missing; /* A subtree that is not defined is left empty. */

    ash__tree_document documents[ASH_MAX_TREE_FILES];
    const char *relative_paths[ASH_MAX_TREE_FILES];
    uint32_t document_count;
    uint32_t include_count;

    ASH_LIST(ash__tree_definition *) trees;
    ash_registry by_id;
    ash_registry models; /* The <SubTree> of a TreeNodesModel that describes each tree. */
    ash_error *err;      /* Never NULL. */
} ash__tree_library;

/* Returns NULL on failure. `err`, which is not NULL, also takes the errors of the calls below. */
ash__tree_library *ash__tree_library_read(const ash_tree_file *file, ash_error *err);

/* Accepts NULL. */
void ash__tree_library_destroy(ash__tree_library *library);

ash__tree_definition *ash__tree_library_find(const ash__tree_library *library, const char *id);

/* Gives the tree to run, or NULL when nothing says which. */
ash_status ash__tree_library_main(const ash__tree_library *library, ash__tree_definition **main);

/* Reports a fault of an element. */
ash_status ash__tree_library_fail(const ash__tree_library *library, uint32_t file,
                                  const ash_xml *element, ash_status status, const char *format,
                                  ...) ASH__PRINTF(5, 6);

/* What an element inside a tree stands for. */
typedef struct ash__tree_use {
    const char *type;
    const char *subtree; /* The ID of the tree that it runs, or NULL. */
} ash__tree_use;

ash_status ash__tree_use_of(const ash__tree_library *library, const ash__tree_definition *tree,
                            const ash_xml *element, ash__tree_use *use);

/* Checks that a tree's subtrees are there, do not recurse, and expand within the limits. */
ash_status ash__tree_measure(ash__tree_library *library, ash__tree_definition *tree);

/* Writes the asset's bytes for a measured tree; unless `expand`, with its subtrees left empty. */
ash_status ash__tree_link(const ash__tree_library *library, const ash__tree_definition *tree,
                          bool expand, ash_bytes *bytes);

#endif

/* ast.h: a tree as it was written, with its subtrees expanded. It is what a tree asset decodes to,
 * and needs no world. */
#ifndef ASH_TREE_AST_H
#define ASH_TREE_AST_H

#include "sim/ai/tree.h"
#include "sim/ai/tree/arena.h"

typedef struct ash__tree_ast {
    ash__tree_arena arena;
    uint32_t format;      /* 3 or 4. */
    ash_tree_node *nodes; /* Each before its children. */
    uint32_t count;
} ash__tree_ast;

/* The writer's side. `files` are relative to the main file, which is the first and is "". */
void ash__tree_put_header(ash_bytes *bytes, uint32_t format, const char *const *files,
                          uint32_t file_count);
void ash__tree_put_node(ash_bytes *bytes, const ash_tree_node *node, uint32_t file);

/* Fills a syntax tree that is zero but for its arena. */
ash_status ash__tree_ast_read(ash__tree_ast *ast, const ash_asset_desc *source, ash_error *err);

/* Frees a syntax tree, or the program that starts with one. */
void ash__tree_ast_destroy(const ash_allocator *allocator, void *ast);

/* Returns the value of the attribute, or NULL. */
const char *ash__tree_attribute(const ash_tree_node *node, const char *name);

/* True for a name that can stand as an XML tag or attribute. Accepts NULL. */
bool ash__tree_is_name(const char *name);

/* False for a label, a condition, or an editor's own data, such as "_uid" or "ui:x". */
bool ash__tree_needs_port(const char *attribute);

/* Puts "file:line:column: " in front of the message in `err`, and returns its status. */
ash_status ash__tree_locate(const char *file, ash_place place, ash_error *err);

#endif

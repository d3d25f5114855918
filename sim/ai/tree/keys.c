/* keys.c: resolves the names on a tree's blackboards to entries, while it compiles. A name that a
 * subtree shares with its parent is the same entry, so nothing is looked up in a tick. Entries are
 * numbered in order of first mention, and saves depend on that order. */
#include "sim/ai/tree/keys.h"

/* Follows "@" and automatic remapping. Returns the key, or else NULL with the scope and name that
 * a new one would have. */
static ash__tree_key *follow(const ash__tree_program *program, uint32_t *scope, const char **name) {
    const bool is_v4 = program->ast.format == 4;
    if (is_v4 && (*name)[0] == '@') {
        *scope = 0;
        ++*name;
    }

    /* In version 4, a name that starts with "_" is never remapped automatically. */
    const bool is_private = is_v4 && (*name)[0] == '_';
    for (;;) {
        ash__tree_key *key =
            ash__tree_lookup(&program->scopes.items[*scope].names, *name, "entry", NULL);
        if (key || is_private || !program->scopes.items[*scope].autoremap) {
            return key;
        }
        *scope = program->scopes.items[*scope].parent;
    }
}

ash__tree_key *ash__tree_key_find(const ash__tree_program *program, uint32_t scope,
                                  const char *name) {
    return follow(program, &scope, &name);
}

ash_status ash__tree_root_key(const ash__tree_program *program, const char *name,
                              const ash__tree_key **key, ash_error *err) {
    uint32_t root = 0;
    *key = follow(program, &root, &name);
    if (*key) {
        return ASH_OK;
    }

    ash_error cause;
    (void)ash__tree_lookup(&program->scopes.items[root].names, name, "entry", &cause);
    return ash_fail(err, ASH_NOT_FOUND, "%s: %s", program->ast.nodes[0].file, cause.message);
}

ash_status ash__tree_key_add(ash__tree_compiler *compiler, uint32_t scope, const char *name,
                             ash__tree_key **key) {
    ash__tree_program *program = compiler->program;
    *key = name ? follow(program, &scope, &name) : NULL;
    if (*key) {
        return ASH_OK;
    }

    if (program->keys.count == ASH_MAX_TREE_ENTRIES) {
        return ash_fail(compiler->err, ASH_LIMIT, "the blackboards have more than %d entries",
                        ASH_MAX_TREE_ENTRIES);
    }

    ash__tree_arena *arena = &program->ast.arena;
    ash__tree_key *added = ash__tree_obtain(arena, 1, sizeof *added);
    if (!added || !ash_list_push(&arena->allocator, &program->keys, added)) {
        return ash_no_memory(compiler->err);
    }

    added->name = name ? name : "(queue)";
    added->entry = program->keys.count - 1;
    added->scope = scope;
    *key = added;
    return name ? ash__tree_bind(arena, &program->scopes.items[scope].names, name, added,
                                 compiler->err)
                : ASH_OK;
}

/* Returns the name inside "{name}", with its length, or NULL. */
static const char *between_braces(const char *text, uint32_t format, size_t *length) {
    text += strspn(text, " ");
    if (format == 3 && text[0] == '$') {
        text++;
    }

    size_t size = strlen(text);
    while (size > 0 && text[size - 1] == ' ') {
        size--;
    }
    if (size < 3 || text[0] != '{' || text[size - 1] != '}') {
        return NULL;
    }

    *length = size - 2;
    return text + 1;
}

ash_status ash__tree_key_of_port(ash__tree_compiler *compiler, uint32_t scope, const char *port,
                                 const char *text, ash__tree_key **key) {
    ash__tree_ast *ast = &compiler->program->ast;
    size_t length = 0;
    const char *name = between_braces(text, ast->format, &length);
    *key = NULL;
    if (!name) {
        return ASH_OK;
    }

    name = length == 1 && name[0] == '=' ? port : ash__tree_copy(&ast->arena, name, length);
    return name ? ash__tree_key_add(compiler, scope, name, key) : ash_no_memory(compiler->err);
}

/* ---- The blackboard of a subtree ---- */

static ash_status read_flag(ash__tree_compiler *compiler, const ash_tree_node *source,
                            const char *name, bool *on) {
    ash_tree_value value = {.type = ASH_TREE_TEXT, .text = ash__tree_attribute(source, name)};
    if (value.text && !ash__tree_convert(&value, ASH_TREE_BOOL, &value, NULL)) {
        return ash_fail(compiler->err, ASH_BAD_DATA, "%s is \"%s\", and must be true or false",
                        name, value.text);
    }

    *on = value.number != 0;
    return ASH_OK;
}

/* Gives the subtree an entry of its own, which starts with the attribute's value. */
static ash_status add_literal(ash__tree_compiler *compiler, uint32_t scope,
                              const ash_tree_attribute *attribute) {
    if (strlen(attribute->value) > ASH_MAX_TREE_TEXT) {
        return ash_fail(compiler->err, ASH_LIMIT, "\"%s\" is longer than an entry's %d bytes",
                        attribute->name, ASH_MAX_TREE_TEXT);
    }

    ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_key_add(compiler, scope, attribute->name, &key));

    const ash_tree_value text = {.type = ASH_TREE_TEXT, .text = attribute->value};
    key->initial = compiler->program->ast.format == 4 ? ash__tree_parse_value(text.text) : text;
    key->declared = true;
    key->type = key->initial.type;
    return ASH_OK;
}

/* Binds one attribute of a SubTree node in the new scope. Version 3's SubTree has no literals: its
 * values name the parent's entries without braces. */
static ash_status remap(ash__tree_compiler *compiler, uint32_t scope,
                        const ash_tree_attribute *attribute, bool without_braces) {
    ash__tree_program *program = compiler->program;
    const uint32_t parent = program->scopes.items[scope].parent;

    ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_key_of_port(compiler, parent, attribute->name, attribute->value, &key));
    if (!key && !without_braces) {
        return add_literal(compiler, scope, attribute);
    }
    if (!key) {
        ASH_TRY(ash__tree_key_add(compiler, parent, attribute->value, &key));
    }

    return ash__tree_bind(&program->ast.arena, &program->scopes.items[scope].names, attribute->name,
                          key, compiler->err);
}

ash_status ash__tree_scope_add(ash__tree_compiler *compiler, const ash__tree_node *node,
                               uint32_t *scope) {
    ash__tree_program *program = compiler->program;
    const ash_tree_node *source = node->source;
    const bool is_v4 = program->ast.format == 4;
    const bool old_style = !is_v4 && strcmp(source->type, "SubTree") == 0;

    bool on = false;
    const char *option = is_v4 ? "_autoremap" : old_style ? "__shared_blackboard" : "__autoremap";
    ASH_TRY(read_flag(compiler, source, option, &on));
    if (old_style && on) {
        *scope = node->scope;
        return ASH_OK;
    }

    const ash__tree_scope added = {.parent = node->scope,
                                   .subtree = (uint32_t)(source - program->ast.nodes)};
    *scope = program->scopes.count;
    if (!ash_list_push(&program->ast.arena.allocator, &program->scopes, added)) {
        return ash_no_memory(compiler->err);
    }

    for (uint32_t i = 0; i < source->attribute_count; i++) {
        const char *name = source->attributes[i].name;
        if (name[0] != '_' && strcmp(name, "ID") != 0 && strcmp(name, "name") != 0) {
            ASH_TRY(remap(compiler, *scope, &source->attributes[i], old_style));
        }
    }

    /* Only now, so that the literals stayed local. */
    program->scopes.items[*scope].autoremap = on;
    return ASH_OK;
}

ash_status ash__tree_prepare_entry(ash__tree_compiler *compiler, ash__tree_node *node) {
    const ash__tree_operand *operand = &node->operands[0];
    node->entry = operand->entry;

    if (operand->entry == ASH__NO_INDEX) {
        ash__tree_key *key = NULL;
        ASH_TRY(ash__tree_key_add(compiler, node->scope, operand->literal.text, &key));
        node->entry = key->entry;
    }
    return ASH_OK;
}

/* compile.c: turns a syntax tree into a program. It finds each node's type, reads its ports and
 * conditions, and lays out an agent's memory. Saves hold that memory, so the same asset and node
 * types must give the same layout in every release. */
#include "sim/ai/tree/compile.h"

#include "sim/ai/tree/builtins.h"

enum { MOST_FAULTS = 100 };

/* ---- Types ---- */

static const ash__tree_impl *const builtins[] = {ash__tree_controls, ash__tree_decorators,
                                                 ash__tree_actions};

const ash__tree_impl *ash__tree_builtin_find(const char *name, uint32_t formats) {
    for (size_t i = 0; i < ASH_COUNT_OF(builtins); i++) {
        for (const ash__tree_impl *impl = builtins[i]; impl->name; impl++) {
            if ((impl->formats & formats) && strcmp(impl->name, name) == 0) {
                return impl;
            }
        }
    }
    return NULL;
}

/* The nearest name may be a host's or a built-in one, so no one registry can offer it. */
static ash_status unknown_type(const ash__tree_compiler *compiler, const char *name) {
    const uint32_t format = compiler->program->ast.format;
    if (ash__tree_builtin_find(name, ASH__TREE_ALL)) {
        return ash_fail(compiler->err, ASH_NOT_FOUND, "unknown node \"%s\": %s", name,
                        format == 3 ? "it needs BTCPP_format=\"4\" on <root>"
                                    : "it belongs to version 3, and this file is version 4");
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < compiler->hosts->count; i++) {
        ash__nearest_offer(&nearest, compiler->hosts->items[i].name);
    }
    for (size_t i = 0; i < ASH_COUNT_OF(builtins); i++) {
        for (const ash__tree_impl *impl = builtins[i]; impl->name; impl++) {
            if (impl->formats >> format & 1) {
                ash__nearest_offer(&nearest, impl->name);
            }
        }
    }
    return ash_fail(compiler->err, ASH_NOT_FOUND, "unknown node \"%s\"%s", name,
                    ash__nearest_hint(&nearest));
}

/* Leaves `impl` NULL for a node that is unknown, when only checking. */
static ash_status find_type(const ash__tree_compiler *compiler, ash__tree_node *node) {
    const char *name = node->source->type;
    node->impl = ash__tree_builtin_find(name, 1U << compiler->program->ast.format);
    if (node->impl || !compiler->hosts) {
        return ASH_OK;
    }

    node->host = ash_registry_find(compiler->hosts, name, "node", NULL);
    if (!node->host) {
        return unknown_type(compiler, name);
    }
    node->impl = &ash__tree_host_impls[node->host->type.kind];
    return ASH_OK;
}

/* ---- Children, ports and conditions ---- */

static ash_status check_children(const ash__tree_compiler *compiler, const ash__tree_node *node) {
    const char *type = node->source->type;
    const unsigned count = node->child_count;
    const unsigned least = node->impl->least_children;
    const unsigned most = node->impl->most_children;

    if (count >= least && count <= most) {
        return ASH_OK;
    }
    if (least == most) {
        return ash_fail(compiler->err, ASH_BAD_DATA, "%s takes %u %s, and has %u", type, most,
                        most == 1 ? "child" : "children", count);
    }
    return ash_fail(compiler->err, count > ASH_MAX_TREE_CHILDREN ? ASH_LIMIT : ASH_BAD_DATA,
                    "%s takes %u to %u children, and has %u", type, least, most, count);
}

static ash_status check_attributes(const ash__tree_compiler *compiler, const ash_tree_node *source,
                                   const ash_tree_port *ports, uint32_t port_count) {
    for (uint32_t i = 0; i < source->attribute_count; i++) {
        const char *name = source->attributes[i].name;
        if (!ash__tree_needs_port(name) ||
            ash_find_named(ports, port_count, sizeof *ports, name, "port", NULL)) {
            continue;
        }

        ash__nearest nearest = {.wanted = name};
        for (uint32_t port = 0; port < port_count; port++) {
            ash__nearest_offer(&nearest, ports[port].name);
        }
        return ash_fail(compiler->err, ASH_NOT_FOUND, "%s has no port \"%s\"%s", source->type, name,
                        ash__nearest_hint(&nearest));
    }
    return ASH_OK;
}

/* Returns what the port was given, or NULL. Groot writes "" for a port that was left blank. */
static const char *text_of_port(const ash__tree_node *node, const ash_tree_port *port) {
    const char *text = ash__tree_attribute(node->source, port->name);
    const bool takes_text = port->type == ASH_TREE_TEXT || port->type == ASH_TREE_ANY;
    const bool blank =
        text && text[0] == '\0' && (!takes_text || port->direction == ASH_TREE_OUTPUT);

    if (text && strcmp(text, "=") == 0) {
        return "{=}";
    }
    return text && !blank ? text : port->initial;
}

/* A literal is converted once, here, so that a tick only points at it. */
static ash_status read_operand(ash__tree_compiler *compiler, const ash__tree_node *node,
                               ash__tree_operand *operand) {
    const ash_tree_port *port = operand->port;
    const char *type = node->source->type;
    const char *text = text_of_port(node, port);
    if (!text) {
        return port->optional || port->direction == ASH_TREE_OUTPUT
                   ? ASH_OK
                   : ash_fail(compiler->err, ASH_BAD_DATA, "%s needs the port \"%s\"", type,
                              port->name);
    }

    ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_key_of_port(compiler, node->scope, port->name, text, &key));
    if (key) {
        operand->entry = key->entry;

        /* As in BehaviorTree.CPP, the first port to name an entry gives it its type. */
        key->type = key->declared ? key->type : port->type;
        key->declared = true;
        return ASH_OK;
    }

    const ash_tree_value literal = {.type = ASH_TREE_TEXT, .text = text};
    if (port->direction != ASH_TREE_INPUT || port->type == ASH_TREE_ENTITY) {
        return ash_fail(compiler->err, ASH_BAD_DATA,
                        "the port \"%s\" of %s takes an entry: write \"{%s}\"", port->name, type,
                        text);
    }
    if (!ash__tree_convert(&literal, port->type, &operand->literal, NULL)) {
        return ash_fail(compiler->err, ASH_BAD_DATA,
                        "the port \"%s\" of %s is of type %s, and cannot be \"%s\"", port->name,
                        type, ash_tree_value_type_name(port->type), text);
    }
    return ASH_OK;
}

static ash_status read_ports(ash__tree_compiler *compiler, ash__tree_node *node) {
    const ash_tree_port *ports = node->host ? node->host->type.ports : node->impl->ports;
    uint32_t count = 0;
    while (ports && count < ASH_MAX_TREE_PORTS && ports[count].name) {
        count++;
    }
    ASH_TRY(check_attributes(compiler, node->source, ports, count));

    node->operand_count = count;
    node->operands = ash__tree_obtain(&compiler->program->ast.arena, count, sizeof *node->operands);
    if (!node->operands) {
        return ash_no_memory(compiler->err);
    }

    for (uint32_t i = 0; i < count; i++) {
        node->operands[i] = (ash__tree_operand){.entry = ASH__NO_INDEX, .port = &ports[i]};
        ASH_TRY(read_operand(compiler, node, &node->operands[i]));
    }
    return ASH_OK;
}

static ash_status read_conditions(ash__tree_compiler *compiler, ash__tree_node *node) {
    static const char names[ASH__CONDITIONS][12] = {"_failureIf", "_successIf", "_skipIf",
                                                    "_while",     "_onSuccess", "_onFailure",
                                                    "_post",      "_onHalted"};
    ash__tree_ast *ast = &compiler->program->ast;

    for (uint32_t i = 0; i < ASH__CONDITIONS; i++) {
        const char *text = ash__tree_attribute(node->source, names[i]);
        if (!text) {
            continue;
        }

        if (!node->conditions) {
            node->conditions =
                ash__tree_obtain(&ast->arena, ASH__CONDITIONS, sizeof *node->conditions);
        }
        if (!node->conditions) {
            return ash_no_memory(compiler->err);
        }
        ASH_TRY(ash__tree_script_parse(compiler, node->scope, text, &node->conditions[i]));
    }
    return ASH_OK;
}

/* ---- The layout of an agent's memory ---- */

/* A node may be skipped if any below it may. That is what keeps a subtree out of a jump table. */
static bool may_skip(const ash__tree_node *node) {
    bool skips = node->host ? node->host->type.may_skip : (node->impl->flow & ASH__FLOW_SKIPS) != 0;
    if (node->conditions) {
        skips = skips || node->conditions[ASH__SKIP_IF] || node->conditions[ASH__WHILE];
    }

    for (uint32_t i = 0; i < node->child_count; i++) {
        skips = skips || node->children[i].may_skip;
    }
    return skips;
}

/* A host's words are aligned, since it gets a pointer to them. Other memory is packed. */
static void lay_out(ash__tree_compiler *compiler, ash__tree_node *node) {
    uint32_t size = node->flattened ? 0 : node->impl->memory_size;
    if (node->host && node->host->type.memory_words > 0) {
        size = node->host->type.memory_words * 8;
        compiler->memory_size = (compiler->memory_size + 7) / 8 * 8;
    }
    node->memory = compiler->memory_size;
    compiler->memory_size += size;

    node->tick = node->conditions ? ash__tree_tick_guarded : node->impl->tick;
}

/* Each node comes before its children in the array. So a backward pass sees the children first, and
 * a forward one flattens a region before it meets the nodes inside. */
static ash_status finish_program(ash__tree_compiler *compiler) {
    ash__tree_program *program = compiler->program;
    for (uint32_t i = program->ast.count; i-- > 0;) {
        program->nodes[i].may_skip = may_skip(&program->nodes[i]);
    }

    /* The status bytes come first. */
    compiler->memory_size = program->ast.count;
    for (uint32_t i = 0; i < program->ast.count; i++) {
        ASH_TRY(ash__tree_flatten(compiler, &program->nodes[i]));
        lay_out(compiler, &program->nodes[i]);
    }

    program->memory_words = (compiler->memory_size + 7) / 8;
    return ASH_OK;
}

/* ---- The walk over the tree ---- */

/* When only checking: a host's node will bring its entries, and they count towards the limit. */
static ash_status count_entries(ash__tree_compiler *compiler, const ash__tree_node *node) {
    for (uint32_t i = 0; i < node->source->attribute_count; i++) {
        const ash_tree_attribute *port = &node->source->attributes[i];
        ash__tree_key *key = NULL;
        if (ash__tree_needs_port(port->name)) {
            ASH_TRY(ash__tree_key_of_port(compiler, node->scope, port->name, port->value, &key));
        }
    }
    return ASH_OK;
}

/* Compiles the node itself, and gives the scope of its children. */
static ash_status compile_one(ash__tree_compiler *compiler, ash__tree_node *node, uint32_t *scope) {
    const char *type = node->source->type;
    ASH_TRY(find_type(compiler, node));
    ASH_TRY(read_conditions(compiler, node));
    if (!node->impl) {
        return count_entries(compiler, node);
    }

    const bool is_subtree =
        !node->host && (strcmp(type, "SubTree") == 0 || strcmp(type, "SubTreePlus") == 0);

    /* A check leaves some subtrees empty. */
    if (compiler->hosts || !is_subtree || !ash__tree_attribute(node->source, "ID")) {
        ASH_TRY(check_children(compiler, node));
    }

    node->variant = node->impl->variant;

    /* The commonest node, a leaf of the host with no conditions, is called with no `tick`
     * between. */
    node->leaf = !node->conditions && node->child_count == 0 ? node->host : NULL;
    ASH_TRY(is_subtree ? ash__tree_scope_add(compiler, node, scope) : read_ports(compiler, node));

    /* Only a load has a report. A tree that is in a save already is not judged again. */
    const bool checks = compiler->report && node->host && node->host->type.check;
    const char *fault = checks ? node->host->type.check(node->source) : NULL;
    if (fault) {
        return ash_fail(compiler->err, ASH_BAD_DATA, "%s: %s", type, fault);
    }
    return node->impl->prepare ? node->impl->prepare(compiler, node) : ASH_OK;
}

/* The syntax tree is in depth-first order. A program's nodes are not: each reserves one block for
 * its children, so that a control can index them. */
static ash_status compile_node(ash__tree_compiler *compiler, ash__tree_node *node, uint32_t scope) {
    ash__tree_program *program = compiler->program;
    const ash_tree_node *source = &program->ast.nodes[compiler->next_source];
    ash__tree_node *children = &program->nodes[compiler->next_node];

    node->source = source;
    node->scope = scope;
    node->status = (uint32_t)(node - program->nodes);
    node->children = children;
    node->child_count = source->child_count;
    program->status_of[compiler->next_source++] = node->status;
    compiler->next_node += source->child_count;

    if (compile_one(compiler, node, &scope) != ASH_OK) {
        const ash_status status = ash__tree_locate(source->file, source->place, compiler->err);
        if (!compiler->report) {
            return status;
        }

        /* After a limit or a lack of memory, further faults would only be echoes. */
        ash_report_error(compiler->report, (ash_place){0, 0}, compiler->err);
        if (status == ASH_NO_MEMORY || status == ASH_LIMIT ||
            compiler->report->count == MOST_FAULTS) {
            return ash_report_status(compiler->report, compiler->err);
        }
    }

    for (uint32_t i = 0; i < source->child_count; i++) {
        ASH_TRY(compile_node(compiler, &children[i], scope));
    }
    return ASH_OK;
}

static ash_status compile_program(ash__tree_compiler *compiler, const ash_asset_desc *source) {
    ash__tree_program *program = compiler->program;
    ash__tree_arena *arena = &program->ast.arena;
    ASH_TRY(ash__tree_ast_read(&program->ast, source, compiler->err));

    const uint32_t count = program->ast.count;
    const ash__tree_scope root = {.subtree = ASH__NO_INDEX};
    program->nodes = ash__tree_obtain(arena, count, sizeof *program->nodes);
    program->status_of = ash__tree_obtain(arena, count, sizeof *program->status_of);
    if (!program->nodes || !program->status_of ||
        !ash_list_push(&arena->allocator, &program->scopes, root)) {
        return ash_no_memory(compiler->err);
    }

    compiler->next_node = 1;
    ASH_TRY(compile_node(compiler, program->nodes, 0));
    ASH_TRY(compiler->report ? ash_report_status(compiler->report, compiler->err) : ASH_OK);
    return compiler->hosts ? finish_program(compiler) : ASH_OK;
}

ash__tree_program *ash__tree_compile(const ash_allocator *allocator, const ash_asset_desc *source,
                                     ash__tree_compiler compiler) {
    compiler.program = ash__tree_arena_create(allocator, sizeof *compiler.program, compiler.err);
    if (compiler.program && compile_program(&compiler, source) != ASH_OK) {
        ash__tree_arena_destroy(&compiler.program->ast.arena);
        return NULL;
    }
    return compiler.program;
}

/* compile.c: runs the compiler's passes, and holds the last two, which only check: one for cycles,
 * and one for the entities that a graph names. No program with a fault leaves this file. */
#include "sim/base/name.h"
#include "sim/rules/graph/compiler.h"

/* ---- Cycles: values that depend on themselves, and graphs that call themselves.
 *
 * One depth-first search finds both. Its vertices are the nodes and then the scopes: a node leads
 * to those that it reads and to the scope that it calls, and a scope leads to its nodes. It keeps
 * its own stack, since a chain may be as long as the graph. ---- */

typedef enum progress { UNSEEN = 0, OPEN = 1, CLOSED = 2 } progress;

typedef struct vertex {
    progress progress;
    uint32_t parent;
    uint32_t next_edge;
    uint32_t chain; /* The longest run of value units that ends here. */
} vertex;

/* A node has an edge for each input, and a last one for the graph that it calls. */
static uint32_t edge_count(const ash__graph_program *program, uint32_t from) {
    if (from >= program->nodes.count) {
        return program->scopes.items[from - program->nodes.count].node_count;
    }
    return program->nodes.items[from].input_count + 1;
}

/* Returns where the edge leads, or ASH__NO_INDEX if nowhere. */
static uint32_t follow_edge(const ash__graph_program *program, uint32_t from, uint32_t edge) {
    if (from >= program->nodes.count) {
        return program->scopes.items[from - program->nodes.count].first_node + edge;
    }

    const ash__graph_node *node = &program->nodes.items[from];
    if (edge == node->input_count) {
        return node->callee == ASH__NO_INDEX ? ASH__NO_INDEX : program->nodes.count + node->callee;
    }

    const uint32_t source = program->slots.items[node->first_input + edge].source;
    return source == ASH__NO_INDEX ? ASH__NO_INDEX : program->slots.items[source].node;
}

/* A scope opens before any of its nodes, so an edge back to an open vertex starts at a node. */
static void report_cycle(ash__compiler *compiler, uint32_t from, uint32_t to) {
    const ash__graph_program *program = compiler->program;
    const ash__graph_node *node = ash__compiler_at_node(compiler, from);

    if (to >= program->nodes.count) {
        ash_report_at(&compiler->report, node->place, "this makes the graph \"%s\" call itself",
                      program->scopes.items[to - program->nodes.count].path);
    } else {
        ash_report_at(&compiler->report, node->place,
                      "its data links form a cycle: it reads \"%s\", which depends on it",
                      program->nodes.items[to].id);
    }
}

/* The runner recurses along value units, so their chains have a limit. */
static void measure_chain(ash__compiler *compiler, vertex *vertices, uint32_t index) {
    const ash__graph_node *node = ash__compiler_at_node(compiler, index);
    if (!node->unit || node->unit->kind != ASH_UNIT_VALUE) {
        return;
    }

    uint32_t longest = 0;
    for (uint32_t edge = 0; edge < node->input_count; edge++) {
        const uint32_t source = follow_edge(compiler->program, index, edge);
        longest = source == ASH__NO_INDEX ? longest : ASH_MAX(longest, vertices[source].chain);
    }

    vertices[index].chain = longest + 1;
    if (longest == ASH_MAX_VALUE_CHAIN) {
        ash_report_at(&compiler->report, node->place, "more than %d value units feed one another",
                      ASH_MAX_VALUE_CHAIN);
    }
}

static void search(ash__compiler *compiler, vertex *vertices, uint32_t at) {
    const ash__graph_program *program = compiler->program;
    vertices[at] = (vertex){.progress = OPEN, .parent = ASH__NO_INDEX};

    while (at != ASH__NO_INDEX) {
        if (vertices[at].next_edge == edge_count(program, at)) {
            if (at < program->nodes.count) {
                measure_chain(compiler, vertices, at);
            }
            vertices[at].progress = CLOSED;
            at = vertices[at].parent;
            continue;
        }

        const uint32_t to = follow_edge(program, at, vertices[at].next_edge++);
        if (to != ASH__NO_INDEX && vertices[to].progress == OPEN) {
            report_cycle(compiler, at, to);
        } else if (to != ASH__NO_INDEX && vertices[to].progress == UNSEEN) {
            vertices[to] = (vertex){.progress = OPEN, .parent = at};
            at = to;
        }
    }
}

static void check_cycles(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;
    const uint32_t count = program->nodes.count + program->scopes.count;
    if (ash__compiler_stopped(compiler)) {
        return;
    }

    vertex *vertices = ash_obtain(compiler->scratch, count, sizeof *vertices);
    if (!vertices) {
        (void)ash__compiler_has_memory(compiler, false);
        return;
    }

    /* Every node is in a scope, so starting from the scopes reaches all of them. */
    for (uint32_t scope = program->nodes.count; scope < count; scope++) {
        if (vertices[scope].progress == UNSEEN) {
            search(compiler, vertices, scope);
        }
    }
}

/* ---- Named entities ---- */

static bool looks_like_link(const ash__compiler *compiler, const char *name) {
    char id[ASH_MAX_NAME + 1] = "";
    memcpy(id, name, strcspn(name, "."));

    const ash_registry *ids =
        &compiler->scope_texts.items[compiler->scope].symbols[ASH__SYMBOL_NODE];
    return strchr(name, '.') && ash__index_of(ids, id) != ASH__NO_INDEX;
}

/* Reports now, for a checker, what would otherwise be a fault when a script starts. */
static void find_named_entities(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;

    for (uint32_t i = 0; i < program->variables.count && !ash__compiler_stopped(compiler); i++) {
        const ash__graph_variable *variable = &program->variables.items[i];
        ash_error error;

        if (variable->type == ASH_PORT_ENTITY && variable->initial.text[0] &&
            !ash_name_find(compiler->world, variable->initial.text, &error).bits) {
            ash__compiler_at_scope(compiler, variable->scope);
            if (variable->node != ASH__NO_INDEX) {
                (void)ash__compiler_at_node(compiler, variable->node);
            }
            if (looks_like_link(compiler, variable->initial.text)) {
                ash_error_set(&error, ASH_NOT_FOUND,
                              "no entity is named \"%s\"; for a link, write {\"from\": \"%s\"}",
                              variable->initial.text, variable->initial.text);
            }
            ash_report_error(&compiler->report, variable->place, &error);
        }
    }
}

/* Finds a unit that names the wrong sort of entity, such as an area for a wave. */
static void check_named_entities(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;

    for (uint32_t i = 0; i < program->slots.count && !ash__compiler_stopped(compiler); i++) {
        const ash__graph_slot *slot = &program->slots.items[i];
        if (!slot->needs || slot->variable == ASH__NO_INDEX) {
            continue;
        }

        const char *name = program->variables.items[slot->variable].initial.text;
        const ash_entity entity = ash_name_find(compiler->world, name, NULL);
        if (entity.bits && !ash_has_id(compiler->world, entity, slot->needs)) {
            const ash_place place = ash__compiler_at_node(compiler, slot->node)->place;
            ash_report_at(&compiler->report, place, "the entity \"%s\" has no %s", name,
                          slot->needs->name);
        }
    }
}

/* ---- The passes ---- */

static ash_status run_passes(ash__compiler *compiler, ash_error *err) {
    ash__graph_declare(compiler);
    ash__graph_link(compiler);
    check_cycles(compiler);
    if (compiler->file->find_names) {
        find_named_entities(compiler);
        check_named_entities(compiler);
    }

    const ash_error *first = &compiler->first_fault;
    return compiler->fault_count > 0 ? ash_fail(err, first->status, "%s", first->message) : ASH_OK;
}

ash_status ash__graph_compile(ash_world *world, const ash_registry *units,
                              const ash_graph_file *file, ash__graph_program **program,
                              ash_error *err) {
    ash__compiler *compiler = ash__arena_create(ash_world_allocator(world), sizeof *compiler, err);
    *program = ash__arena_create(ash_world_allocator(world), sizeof **program, err);

    ash_status status = ASH_NO_MEMORY;
    if (compiler && *program) {
        *compiler = (ash__compiler){world,
                                    ash__arena_allocator(compiler),
                                    ash__arena_allocator(*program),
                                    units,
                                    file,
                                    *program,
                                    .unit_id = "",
                                    .port = ""};
        compiler->report = (ash_report){.file = file->source.name ? file->source.name : "graph",
                                        .on_error = ash__compiler_on_error,
                                        .user = compiler};
        status = run_passes(compiler, err);
    }

    ash__arena_destroy(compiler);
    if (status != ASH_OK) {
        ash__arena_destroy(*program);
        *program = NULL;
    }
    return status;
}

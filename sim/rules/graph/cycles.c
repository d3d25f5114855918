/* graph_cycles.c: the compiler's last pass, which refuses values that depend on themselves and
 * graphs that call themselves.
 *
 * One depth-first search finds both. Its vertices are the nodes and then the scopes: a node leads
 * to those that it reads and to the scope that it calls, and a scope leads to its nodes. It keeps
 * its own stack, since a chain may be as long as the graph. */
#include "sim/rules/graph/compiler.h"

typedef enum progress { UNSEEN = 0, OPEN = 1, CLOSED = 2 } progress;

typedef struct vertex {
    progress progress;
    uint32_t parent;
    uint32_t next_edge;
    uint32_t chain; /* The longest run of value units that ends here. */
} vertex;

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

void ash__graph_check_cycles(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;
    const uint32_t count = program->nodes.count + program->scopes.count;
    if (ash__compiler_stopped(compiler)) {
        return;
    }

    vertex *vertices = ash_obtain(compiler->allocator, count, sizeof *vertices);
    if (!vertices) {
        ash__compiler_no_memory(compiler);
        return;
    }

    for (uint32_t scope = program->nodes.count; scope < count; scope++) {
        if (vertices[scope].progress == UNSEEN) {
            search(compiler, vertices, scope);
        }
    }
    ash_release(compiler->allocator, vertices, count, sizeof *vertices);
}

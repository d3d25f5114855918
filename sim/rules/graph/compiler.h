/* graph_compile_private.h: the passes that turn a graph's text into a program. Each reports every
 * fault that it finds and goes on, leaving out what it could not make sense of. */
#ifndef ASH_GRAPH_COMPILE_PRIVATE_H
#define ASH_GRAPH_COMPILE_PRIVATE_H

#include "sim/rules/graph/runner.h"

/* A unit's inputs or outputs, which for a nested graph come from the file. */
typedef struct ash__port_list {
    ash_port ports[ASH_MAX_UNIT_PORTS];
    const ash_json *initial[ASH_MAX_UNIT_PORTS]; /* In place of the port's own text. */
    uint32_t count;
} ash__port_list;

typedef struct ash__scope_text {
    bool was_read; /* If not, its fault has been reported and its ports are unknown. */
    ash__port_list inputs;
    ash__port_list outputs;
} ash__scope_text;

typedef enum ash__symbol_kind {
    ASH__SYMBOL_NODE = 0,
    ASH__SYMBOL_VARIABLE = 1,
    ASH__SYMBOL_GRAPH = 2,
    ASH__SYMBOL_ENTITY = 3
} ash__symbol_kind;

typedef struct ash__symbol {
    const char *name;
    ash__symbol_kind kind;
    uint32_t scope;
    uint32_t index;
} ash__symbol;

typedef struct ash__compiler {
    ash_world *world;
    const ash_allocator *allocator;
    const ash_graph_file *file;
    ash__graph_program *program;

    ASH_LIST(ash_json *) roots;
    ASH_LIST(ash__scope_text) scope_texts; /* By scope. */
    ASH_LIST(const ash_json *) node_texts; /* By node. */
    ash__map symbols;

    /* Where a fault would be. */
    ash_report report;
    uint32_t scope;
    const char *unit_id;
    const char *port;

    uint32_t fault_count;
    ash_error first_fault;
} ash__compiler;

/* True once there is no use in going on: memory has run out, or there are faults enough. */
bool ash__compiler_stopped(const ash__compiler *compiler);
void ash__compiler_no_memory(ash__compiler *compiler);

/* Say where the faults that follow are. */
void ash__compiler_at_scope(ash__compiler *compiler, uint32_t scope);
ash__graph_node *ash__compiler_at_node(ash__compiler *compiler, uint32_t node);

/* Returns false if the name is taken in this scope, or memory ran out. */
bool ash__symbol_add(ash__compiler *compiler, ash__symbol symbol);
uint32_t ash__symbol_get(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope,
                         const char *name);

/* Looks in this scope and, but for nodes, those around it. Reports a name that is not there. */
uint32_t ash__symbol_find(ash__compiler *compiler, ash__symbol_kind kind, const char *name,
                          ash_place place);

/* Reads a value of a type that links can have. An entity's name is left as the text. */
bool ash__graph_read_literal(ash__compiler *compiler, const ash_json *json, ash_port_type type,
                             ash_graph_value *value);

/* The passes, in order: graphs, variables and nodes; ports and links; cycles. */
void ash__graph_declare(ash__compiler *compiler);
void ash__graph_link(ash__compiler *compiler);
void ash__graph_check_cycles(ash__compiler *compiler);

#endif

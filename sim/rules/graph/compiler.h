/* compiler.h: the passes that turn a graph's text into a program. Each reports every
 * fault that it finds and goes on, leaving out what it could not make sense of. */
#ifndef ASH_GRAPH_COMPILER_H
#define ASH_GRAPH_COMPILER_H

#include "ecs/arena.h"
#include "sim/formats/json.h"
#include "sim/rules/graph/program.h"

/* A unit's inputs or outputs, which for a nested graph come from the file. */
typedef struct ash__port_list {
    ash_port ports[ASH_MAX_UNIT_PORTS];
    const ash_json *initial[ASH_MAX_UNIT_PORTS]; /* In place of the port's own text. */
    uint32_t count;
} ash__port_list;

typedef enum ash__symbol_kind {
    ASH__SYMBOL_NODE = 0,
    ASH__SYMBOL_VARIABLE = 1,
    ASH__SYMBOL_GRAPH = 2,
    ASH__SYMBOL_KINDS = 3
} ash__symbol_kind;

/* What the compiler knows of a scope beyond what the program keeps. */
typedef struct ash__scope_text {
    bool was_read; /* If not, its fault has been reported and its ports are unknown. */
    ash__port_list inputs;
    ash__port_list outputs;
    ash_registry symbols[ASH__SYMBOL_KINDS]; /* Their names are in the JSON. */
} ash__scope_text;

/* The compiler and its program are each an arena, so no pass releases anything. */
typedef struct ash__compiler {
    ash_world *world;
    const ash_allocator *scratch; /* For what ends with the compiler. */
    const ash_allocator *lasting; /* For what the program keeps. */
    const ash_registry *units;
    const ash_graph_file *file;
    ash__graph_program *program;

    uint32_t files_read;
    ASH_LIST(ash__scope_text) scope_texts; /* By scope. */
    ASH_LIST(const ash_json *) node_texts; /* By node. */
    ash_registry entities; /* From each entity that a literal names to its variable. */

    /* Where a fault would be. */
    ash_report report;
    uint32_t scope;
    const char *unit_id;
    const char *port;

    uint32_t fault_count;
    ash_error first_fault;
} ash__compiler;

/* ---- report.c ---- */

/* The `on_error` of the compiler's report. */
void ash__compiler_on_error(void *user, const ash_error *reported);

/* True once there is no use in going on: memory has run out, or there are faults enough. */
bool ash__compiler_stopped(const ash__compiler *compiler);

/* Returns `obtained`, and reports running out of memory if it is false. */
bool ash__compiler_has_memory(ash__compiler *compiler, bool obtained);

/* These add an item to one of the compiler's lists or of the program's, or report no memory. */
#define ash__compiler_note(compiler, list, item)                                                   \
    ash__compiler_has_memory(compiler, ash_list_push((compiler)->scratch, &(compiler)->list, item))
#define ash__compiler_emit(compiler, list, item)                                                   \
    ash__compiler_has_memory(compiler,                                                             \
                             ash_list_push((compiler)->lasting, &(compiler)->program->list, item))

/* Say where the faults that follow are. */
void ash__compiler_at_scope(ash__compiler *compiler, uint32_t scope);
ash__graph_node *ash__compiler_at_node(ash__compiler *compiler, uint32_t node);

/* Looks in this scope and, but for nodes, those around it. Reports a name that is not there. */
uint32_t ash__symbol_find(ash__compiler *compiler, ash__symbol_kind kind, const char *name,
                          ash_place place);

/* ---- declare.c and link.c ---- */

/* Reads a value of a type that links can have. An entity's name is left as the text. */
bool ash__graph_read_literal(ash__compiler *compiler, const ash_json *json, ash_port_type type,
                             ash_graph_value *value);

void ash__graph_declare(ash__compiler *compiler);
void ash__graph_link(ash__compiler *compiler);

/* ---- compile.c ---- */

/* Runs the passes. The program is an arena, and is NULL on failure. */
ash_status ash__graph_compile(ash_world *world, const ash_registry *units,
                              const ash_graph_file *file, ash__graph_program **program,
                              ash_error *err);

#endif

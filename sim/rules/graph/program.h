/* program.h: a compiled graph.
 *
 * An asset is only text, because a decoder sees no world. A program is that text bound to one
 * world's units and components. It is a cache, and holds nothing from one tick that the next needs.
 */
#ifndef ASH_GRAPH_PROGRAM_H
#define ASH_GRAPH_PROGRAM_H

#include "sim/rules/graph.h"
#include "sim/rules/names_private.h"

/* One port of one unit. Its value has the same index in the program's `values`. */
typedef struct ash__graph_slot {
    ash_port_type type;
    uint32_t node;     /* Whose port it is. */
    uint32_t source;   /* The output that an input is linked to, or ASH__NO_INDEX. */
    uint32_t variable; /* Where an input that names an entity finds it, or ASH__NO_INDEX. */
    uint32_t stored;   /* The number that a script's cells know it by. */
    const ash_component *needs;
    uint8_t revision;
    bool read; /* An output that is linked. */
    bool held; /* An output that the running coroutine has written. */
} ash__graph_slot;

/* One use of a unit. No graph calls itself, so a coroutine is in a node at most once. */
typedef struct ash__graph_node {
    const ash_unit *unit;
    char id[ASH_MAX_NAME + 1];
    uint32_t scope;
    ash_place place;

    uint32_t first_input; /* In slots. The outputs follow the inputs. */
    uint32_t input_count;
    uint32_t output_count;
    uint32_t exit_count;
    uint32_t next[ASH_MAX_UNIT_PORTS];

    void *services[ASH_MAX_UNIT_SERVICES];
    const ash_component *component;
    ash_descriptor descriptor;
    ash_field field; /* Narrowed to the element, when one was named. */
    ash_port_type field_type;
    uint32_t variable;
    uint32_t callee; /* A scope. */

    uint64_t evaluated; /* The runner's `epoch` when a value unit last ran. */
    bool on_stack;

    /* For ash_unit_activity_at. */
    uint64_t runs;
    uint64_t last_tick;
    bool waiting;
} ash__graph_node;

/* The top graph, which is the first, or a nested one. */
typedef struct ash__graph_scope {
    char *path; /* Of names, as in ash_graph_fault. */
    char *file;
    uint32_t parent;
    uint32_t first_node;
    uint32_t node_count;
    uint32_t entry; /* Its "enter" node. */
} ash__graph_scope;

/* Each entity that the file names gets a nameless variable, so that it is looked up only once. */
typedef struct ash__graph_variable {
    char name[ASH_MAX_NAME + 1];
    ash_port_type type;
    uint32_t scope;
    ash_place place;
    uint32_t node;           /* The first to name the entity, or ASH__NO_INDEX. */
    ash_graph_value initial; /* An entity's name is its text. */
} ash__graph_variable;

typedef struct ash__graph_program {
    ash_asset asset;
    ASH_LIST(ash__graph_scope) scopes;
    ASH_LIST(ash__graph_node) nodes;
    ASH_LIST(ash__graph_slot) slots;
    ASH_LIST(ash_graph_value) values;
    ASH_LIST(ash__graph_variable) variables;
    ASH_LIST(uint32_t) events;
    ASH_LIST(uint32_t) stored_slots; /* From a slot's `stored` to its index. */
} ash__graph_program;

static inline uint32_t ash__graph_first_output(const ash__graph_node *node) {
    return node->first_input + node->input_count;
}

#endif

/* runner.h: the interpreter of scripts, and what the built-in units may ask of it. */
#ifndef ASH_GRAPH_RUNNER_H
#define ASH_GRAPH_RUNNER_H

#include "sim/rules/graph/program.h"

/* A script's state is one buffer of cells: the graph, each variable, and then each coroutine, as
 * its outputs, its stack from the bottom up, and the unit that it waits in.
 *
 * Saves hold the cells, so these kinds and the numbering of variables, nodes and slots are a
 * format, which test_graph_layout.c pins. Slots are numbered through every port of every unit, a
 * revision at a time, so a released unit gains ports only in a new revision, and loses none. */
typedef enum ash__cell_kind {
    ASH__CELL_GRAPH = 0, /* `index` is 1 once a fault has stopped the script. */
    ASH__CELL_VARIABLE = 1,
    ASH__CELL_OUTPUT = 2, /* `index` is a slot's `stored`. From here on it is a node. */
    ASH__CELL_FRAME = 3,  /* A unit to come back to, and its memory. */
    ASH__CELL_ITEM = 4,   /* An entity that the loop above has yet to visit. */
    ASH__CELL_WAIT = 5,
    ASH__CELL_START = 6 /* Ends a coroutine that has not run yet. Never outlives the tick. */
} ash__cell_kind;

typedef struct ash__script_cell {
    uint32_t kind;
    uint32_t index;
    _Alignas(8) ash_graph_value value;
} ash__script_cell;
ASH_DECLARE(ash__script_cell);

_Static_assert(offsetof(ash__script_cell, value.vector) == 40 &&
                   offsetof(ash__script_cell, value.text) == 53 && sizeof(ash__script_cell) == 120,
               "a cell is nine stored fields, and then 3 bytes of padding");

typedef ASH_LIST(ash__script_cell) ash__cell_list;

typedef struct ash__component_query {
    const ash_component *component;
    ash_query query;
} ash__component_query;

/* One world's interpreter. `call` comes first, so that a built-in unit can reach the rest. */
typedef struct ash__runner {
    ash_unit_call call;

    const ash_allocator *allocator;
    uint32_t step_budget;
    ASH_LIST(ash__component_query) queries; /* Made on first use. */
    ASH_LIST(ash_signal) signals;           /* Those of this tick. */
    ash_bytes text;                         /* For a unit to build a line in. */

    /* The script that is running. */
    ash__graph_program *program;
    ash__cell_list queue; /* Its state as the tick began, then the coroutines that start. */
    ash__cell_list kept;  /* Its state as the tick will end. */
    uint32_t coroutines;
    uint64_t steps;
    uint64_t epoch; /* Counts actions, so that a value unit runs once for each. */
    bool starting;
    ash_rng rng;
    ash_error error;

    /* The coroutine that is running. */
    ash__cell_list stack;
    ASH_LIST(uint32_t) held;
    ash__graph_node *node;
    bool jumps; /* The unit has chosen `jump` in place of an exit. */
    uint32_t jump;
} ash__runner;

static inline ash__runner *ash__runner_of(ash_unit_call *call) {
    return (ash__runner *)call;
}

void ash__runner_release(ash__runner *runner);

/* Says whether a fault has stopped the entity's script on this graph, and is still not cleared. */
bool ash__script_is_stopped(const ash_world *world, ash_entity script, ash_asset graph);

/* Runs one tick of a script. With no `program`, it stops the script for the cause in `error`. A
 * fault of the script is ASH_OK here: any other status, with `error`, has to fail the tick. */
ash_status ash__script_run(ash__runner *runner, ash_world *world, ash_entity script,
                           ash_asset graph, ash__graph_program *program);

/* ---- For built-in units ---- */

ash_graph_value *ash__runner_variable(ash__runner *runner, uint32_t variable);

/* Makes the node's outputs, as they are now, part of the running coroutine. */
ash_status ash__runner_hold_outputs(ash__runner *runner, const ash__graph_node *node);

/* Starts a coroutine at the node, with a copy of the running one's outputs. */
ash_status ash__runner_fork(ash__runner *runner, uint32_t node);

/* Pops the stack through the nearest frame of `unit` and returns its node, or empties it and
 * returns NULL. */
const ash__graph_node *ash__runner_unwind(ash__runner *runner, const ash_unit *unit);

#endif

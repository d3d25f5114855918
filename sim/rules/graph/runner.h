/* graph_private.h: what the compiler, the runner and the built-in units of script graphs share.
 *
 * An asset is only text, because a decoder sees no world. A program is that text bound to one
 * world's units and components: a cache, which holds nothing from one tick that the next needs. */
#ifndef ASH_GRAPH_PRIVATE_H
#define ASH_GRAPH_PRIVATE_H

#include "ecs/support.h"
#include "sim/formats/json.h"
#include "sim/rules/graph.h"

#define ASH__NO_INDEX UINT32_MAX

/* ---- Programs ---- */

/* One port of one unit. Its value has the same index in the program's `values`. */
typedef struct ash__graph_slot {
    ash_port_type type;
    uint32_t node;     /* Whose port it is. */
    uint32_t source;   /* The output that an input is linked to, or ASH__NO_INDEX. */
    uint32_t variable; /* Where an input that names an entity finds it, or ASH__NO_INDEX. */
    const ash_component *needs;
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
    uint32_t variable;
    uint32_t callee; /* A scope. */

    uint64_t evaluated; /* The runner's `moment` when a value unit last ran. */
    bool on_stack;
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
} ash__graph_program;

static inline uint32_t ash__graph_first_output(const ash__graph_node *node) {
    return node->first_input + node->input_count;
}

/* Returns NULL on failure. */
ash__graph_program *ash__graph_compile(ash_world *world, const ash_graph_file *file,
                                       ash_error *err);
void ash__graph_program_destroy(const ash_allocator *allocator, ash__graph_program *program);

/* Returns the asset's program, compiling it the first time, or NULL. */
ash__graph_program *ash__graph_bind(ash_world *world, ash_asset graph, ash_error *err);

/* Ended by NULL, and indexed by ash_port_type. */
extern const char *const ash__port_type_names[];

uint32_t ash__port_count(const ash_port *ports);
uint32_t ash__exit_count(const ash_unit *unit);
const char *ash__exit_name(const ash_unit *unit, uint32_t exit);

/* ---- State ---- */

/* A script's state is one buffer of cells: the graph, each variable, and then each coroutine, as
 * its outputs, its stack from the bottom up, and the unit that it waits in.
 *
 * Saves hold the cells, so these kinds and the numbering of variables, nodes and slots are a
 * format, which test_graph_layout.c pins. Slots are numbered through every port of every unit, so a
 * unit that has been released can never gain or lose a port. */
typedef enum ash__cell_kind {
    ASH__CELL_GRAPH = 0, /* `index` is 1 once a fault has stopped the script. */
    ASH__CELL_VARIABLE = 1,
    ASH__CELL_OUTPUT = 2, /* `index` is a slot. From here on it is a node. */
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

typedef enum ash__presence { ASH__INSIDE = 0, ASH__ENTERED = 1, ASH__LEFT = 2 } ash__presence;

/* A buffer of an area, in order of handle. */
typedef struct ash__area_occupant {
    ash_entity entity;
    uint32_t presence;
    uint32_t team;
} ash__area_occupant;
ASH_DECLARE(ash__area_occupant);

/* ---- The module ---- */

typedef ASH_LIST(ash__script_cell) ash__cell_list;

typedef struct ash__component_query {
    const ash_component *component;
    ash_query query;
} ash__component_query;

/* The extension. `call` comes first, so that a built-in unit can reach the rest from it. */
typedef struct ash__graphs {
    ash_unit_call call;

    const ash_allocator *allocator;
    uint32_t step_budget;
    bool installed;
    ASH_LIST(const ash_unit *) units;
    ASH_LIST(ash__graph_program *) programs;
    ash__map programs_by_asset;
    ASH_LIST(ash__component_query) queries;

    /* This tick. */
    ash_query visitors;
    ASH_LIST(ash__area_occupant) seen;
    ASH_LIST(ash__area_occupant) occupants;
    ASH_LIST(ash_signal) signals;
    ASH_LIST(ash_entity) found;

    /* The script that is running. */
    ash__graph_program *program;
    ash__cell_list queue; /* Its state as the tick began, then the coroutines that start. */
    ash__cell_list kept;  /* Its state as the tick will end. */
    uint32_t coroutines;
    uint64_t steps;
    uint64_t moment; /* Counts actions, so that a value unit runs once for each. */
    bool starting;
    ash_rng rng;
    ash_error error;

    /* The coroutine that is running. */
    ash__cell_list stack;
    ASH_LIST(uint32_t) held;
    ash__graph_node *node;
    bool jumps; /* The unit has chosen `jump` in place of an exit. */
    uint32_t jump;
} ash__graphs;

extern const ash_extension ash__graphs_extension;

static inline ash__graphs *ash__graphs_of(ash_unit_call *call) {
    return (ash__graphs *)call;
}

/* Gives the cached query for all that have the component. */
ash_status ash__graph_query(ash_world *world, const ash_component *component, ash_query *query,
                            ash_error *err);

/* Lists them in `found`, for a loop that changes the world. Like the next, it fails into `error`.
 */
ash_status ash__graph_gather(ash_world *world, ash__graphs *graphs, const ash_component *component);

/* Brings each area's occupants up to date. */
ash_status ash__graph_watch_areas(ash_world *world, ash__graphs *graphs);

void ash__graph_run_scripts(ash_iter *it);

/* ---- For built-in units ---- */

/* Gives ASH_UNIT_DONE for ASH_OK and for an entity that has gone, and otherwise fails the unit. */
ash_unit_result ash__unit_status(ash_unit_call *call, ash_status status);

/* Rounds towards zero and stops at the ends. NaN gives 0. */
uint32_t ash__unit_u32(double number);
int32_t ash__unit_i32(double number);

/* Can an ordinary entity gain or lose the unit's component? If not, it fills the error. */
bool ash__unit_may_restructure(ash_unit_call *call);

ash_graph_value *ash__graph_variable_value(ash__graphs *graphs, uint32_t variable);

/* Makes the node's outputs, as they are now, part of the running coroutine. */
ash_status ash__graph_hold_outputs(ash__graphs *graphs, const ash__graph_node *node);

/* Starts a coroutine at the node, with a copy of the running one's outputs. */
ash_status ash__graph_fork(ash__graphs *graphs, uint32_t node);

/* Pops the stack through the nearest frame of `unit` and returns its node, or empties it and
 * returns NULL. */
const ash__graph_node *ash__graph_unwind(ash__graphs *graphs, const ash_unit *unit);

/* Each list ends with a unit that has no name. */
extern const ash_unit ash__event_units[];
extern const ash_unit ash__flow_units[];
extern const ash_unit ash__value_units[];
extern const ash_unit ash__entity_units[];
extern const ash_unit ash__field_units[];

/* The units that the compiler knows: they lack exits, or take their ports from a nested graph. */
extern const ash_unit ash__stop_unit;
extern const ash_unit ash__call_unit;
extern const ash_unit ash__enter_unit;
extern const ash_unit ash__return_unit;

#endif

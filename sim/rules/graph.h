/* graph.h: visual scripting. A script graph is a JSON file of nodes, called units, that are joined
 * by flow links and typed data links.
 *
 *     ash_graph_install(world, NULL, &err);
 *     ash_asset graph = ash_graph_load(world, &(ash_graph_file){.source = source}, &err);
 *     ash_spawn_with(world, ASH_VALUE(ash_script, {.graph = graph}));
 *     ash_step(world, &err);
 *
 * Scripts run in the system "graph.run", in ASH_UPDATE. Their variables and coroutines are state,
 * so they roll back, save and replay with the world. graphs.md describes the file format, and
 * units.md shows how to add a unit. */
#ifndef ASH_GRAPH_H
#define ASH_GRAPH_H

#include "../../ecs/module.h"
#include "../base/maths.h"
#include "../formats/source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_GRAPH_UNITS = 1 << 16, /* In a graph, with all that are nested in it. */
    ASH_MAX_GRAPH_DEPTH = 16,      /* Graphs, one declared inside another. */
    ASH_MAX_GRAPH_FILES = 256,
    ASH_MAX_VALUE_CHAIN = 100, /* Value units, each feeding the next. */
    ASH_MAX_COROUTINES = 4096, /* Of one script. */
    ASH_MAX_UNIT_PORTS = 8,    /* Inputs of a unit; likewise its outputs and its exits. */
    ASH_MAX_UNIT_SERVICES = 4
};

typedef struct ash_graph_desc {
    uint32_t step_budget; /* Units that one script may run in one tick. 0 means 100,000. */
} ash_graph_desc;

/* Installs graphs, with the built-in units and the modules of sim/base that those use. `desc` may
 * be NULL. Installing again changes nothing, and is ASH_INVALID with a different `desc`. */
ash_status ash_graph_install(ash_world *world, const ash_graph_desc *desc, ash_error *err);
extern const ash_module ash_graph_module;

/* ---- Loading --------------------------------------------------------------------------------- */

extern const ash_asset_kind ash_graph_kind;

/* One error in a graph's file. Its strings are valid during the callback, and are "" where they do
 * not apply. */
typedef struct ash_graph_fault {
    const char *graph; /* Names of nested graphs from the top down, as in "waves/one". */
    const char *unit;  /* The unit's id within that graph. */
    const char *port;
    const ash_error *error; /* "mission.json:12:9: unit "spawn": ..." */
} ash_graph_fault;

typedef struct ash_graph_file {
    ash_source source; /* Its allocator is not used. */
    ash_files files;   /* Reads the nested graphs that are in files of their own. */

    /* Optional. Called for each error, up to 100; `err` receives only the first. */
    void (*on_fault)(void *user, const ash_graph_fault *fault);
    void *user;

    /* For a checker. Makes it an error for the graph to name an entity that the world lacks now;
     * otherwise names are looked up only when a script starts. It also reports a unit's input or
     * exit that is written outside its "in" or "next", where it would be ignored. */
    bool find_names;

    /* Optional, for a loader of scenes. Called for a descriptor that the world lacks, it returns
     * ASH_OK if a scene will provide it by the time the graph runs. Without it, the graph may only
     * name the game's descriptors and those of scenes that are already loaded. */
    ash_status (*find_descriptor)(void *user, const char *name, ash_error *err);
} ash_graph_file;

/* Checks a graph against the world's units, components, descriptors and services, and returns the
 * first error. It keeps nothing and changes no state, so an editor can call it on unsaved text. */
ash_status ash_graph_check(ash_world *world, const ash_graph_file *file, ash_error *err);

/* Checks a graph, and copies it and the files that it names into one asset, which the world owns.
 * Returns null on failure. */
ash_asset ash_graph_load(ash_world *world, const ash_graph_file *file, ash_error *err);

/* ---- Running --------------------------------------------------------------------------------- */

/* Runs a graph on its entity. Setting another graph restarts the script. If a unit fails or the
 * script exceeds its step budget, the script stops with a fault that names the unit (see
 * sim/base/fault.h). It restarts when you give it another graph or remove its ash_faulted. */
typedef struct ash_script {
    ash_asset graph;
} ash_script;
ASH_DECLARE(ash_script);

typedef enum ash_port_type {
    ASH_PORT_NUMBER = 0,
    ASH_PORT_BOOL = 1,
    ASH_PORT_TEXT = 2,
    ASH_PORT_VECTOR = 3,
    ASH_PORT_ENTITY = 4,
    ASH_PORT_ASSET = 5,
    ASH_PORT_GROUP = 6,
    ASH_PORT_ANY = 7, /* The type of the unit's variable or field, or else of its first input. */

    /* The rest are settings: inputs that are written in the file, cannot be linked, and are checked
     * when the graph loads. The unit receives each as text. */
    ASH_PORT_CHOICE = 8,      /* One of `choices`, with its index as the number. */
    ASH_PORT_COMPONENT = 9,   /* Found in ash_unit_call.component. */
    ASH_PORT_FIELD = 10,      /* "field" or "field[2]", of the component that comes before. */
    ASH_PORT_DESCRIPTOR = 11, /* For ash_unit_spawn. */
    ASH_PORT_VARIABLE = 12,
    ASH_PORT_GRAPH = 13
} ash_port_type;

/* The value of a port or a variable. Only the member for its type is meaningful. */
typedef struct ash_graph_value {
    double number;
    ash_entity entity;
    ash_asset asset;
    ash_group group;
    ash_vec3 vector;
    bool truth;
    char text[ASH_MAX_NAME + 1];
} ash_graph_value;

/* Copies a variable of the script's top-level graph into `value`. Returns ASH_NOT_FOUND for an
 * unknown name, and before the script's first tick. */
ash_status ash_script_get(ash_world *world, ash_entity script, const char *name,
                          ash_graph_value *value, ash_error *err);

typedef struct ash_script_variable {
    const char *graph; /* As in ash_graph_fault. Both are valid until the world next changes. */
    const char *name;
    ash_port_type type;
    ash_graph_value value;
} ash_script_variable;

/* Writes the script's variable number `index`, counting those of nested graphs too. Returns false
 * past the last, and before the script's first tick. */
bool ash_script_variable_at(ash_world *world, ash_entity script, uint32_t index,
                            ash_script_variable *variable);

/* Makes an entity with an ash_transform a trigger volume for on_area_entered and on_area_left. The
 * volume is everything within `radius` of the box. It detects entities that have both a transform
 * and a team. */
typedef struct ash_area {
    ash_vec3 half_size;
    float radius;
} ash_area;
ASH_DECLARE(ash_area);

/* A game's own event, which scripts receive through the unit on_signal. From outside the
 * simulation, submit it as an input. In the other direction, the unit "announce" emits one on the
 * world's bus. */
typedef struct ash_signal {
    char name[ASH_MAX_NAME + 1];
    ash_entity entity;
    double number;
} ash_signal;
ASH_DECLARE(ash_signal);

/* Sends a copy of the signal to every script, which receives it the next time that "graph.run"
 * starts. Call it from a system or a unit. If graphs are not installed, it returns ASH_INVALID and
 * fails the tick. Queued.
 */
ash_status ash_signal_raise(ash_world *world, const ash_signal *signal);

/* The event that the unit "log" emits on the world's bus. */
typedef struct ash_log_line {
    char text[192]; /* With no control characters. */
} ash_log_line;
ASH_DECLARE(ash_log_line);

/* How often and how recently a unit has run, for an editor to show. It is not state: ash_go_cold
 * and ash_load clear it, and a tick that is run twice counts twice. */
typedef struct ash_unit_activity {
    const char *graph; /* As in ash_graph_fault. Both are valid until the world next changes. */
    const char *unit;
    uint64_t runs; /* An event counts when it fires, and a waiting unit on each tick. */
    uint64_t last_tick;
    bool waiting; /* Its last run ended in a wait. */
} ash_unit_activity;

/* Writes the activity of the graph's unit number `index`, counting those of nested graphs too.
 * Returns false past the last, and for a graph that has not run. */
bool ash_unit_activity_at(const ash_world *world, ash_asset graph, uint32_t index,
                          ash_unit_activity *activity);

/* ---- Units ----------------------------------------------------------------------------------- */

typedef struct ash_port {
    const char *name;
    ash_port_type type;
    const char *doc;
    const char *initial;        /* An input's default, as JSON. NULL means it must be given. */
    const char *const *choices; /* Ended by NULL. */
    const ash_component *needs; /* Optional: what an entity named here must have. */

    /* When you add a port to a unit that already appears in saves, give it a higher revision than
     * the unit's older ports, so that those saves still load. Such an input needs an `initial`. */
    uint8_t revision;
} ash_port;

typedef enum ash_unit_kind {
    ASH_UNIT_ACTION = 0, /* Runs when flow reaches it. */
    ASH_UNIT_VALUE = 1,  /* Runs when its outputs are read, and changes nothing. */
    ASH_UNIT_EVENT = 2   /* Runs once a tick, changes nothing, and calls ash_unit_fire. */
} ash_unit_kind;

typedef enum ash_unit_result {
    ASH_UNIT_DONE = 0,  /* Flow leaves by `exit`. */
    ASH_UNIT_AGAIN = 1, /* The same, and the unit runs again when that flow has ended. */
    ASH_UNIT_WAIT = 2,  /* The unit runs again in the next tick. */
    ASH_UNIT_FAILED = 3 /* `error` says why. */
} ash_unit_result;

/* What a unit is given for one run. Its calls on the world apply at once; nothing is queued. */
typedef struct ash_unit_call {
    ash_world *world;
    ash_entity script;
    void *const *services;     /* In the order that the unit asked for them. */
    const ash_graph_value *in; /* By port, read afresh for each run. */
    ash_graph_value *out;      /* By port. They start as zero. */
    uint32_t exit;             /* Starts as 0. */

    /* An action's own state. It is zero when flow arrives, and is kept until the action is done. */
    ash_graph_value *memory;
    bool resumed; /* True on a run that follows ASH_UNIT_AGAIN or ASH_UNIT_WAIT. */

    const ash_component *component; /* Named by its ASH_PORT_COMPONENT input. */
    ash_descriptor descriptor; /* Named by its ASH_PORT_DESCRIPTOR input; null for a scene's. */
    ash_rng *rng;
    ash_error *error; /* Filling it in fails the unit, whatever it returns. */
} ash_unit_call;

/* Describes a unit. Each of its arrays ends at the first empty entry. */
typedef struct ash_unit {
    const char *name;
    const char *category; /* Groups the reference and an editor's palette. */
    const char *doc;
    ash_unit_kind kind;
    ash_unit_result (*run)(ash_unit_call *call);
    ash_port inputs[ASH_MAX_UNIT_PORTS];
    ash_port outputs[ASH_MAX_UNIT_PORTS];
    const char *exits[ASH_MAX_UNIT_PORTS]; /* None means one, "then". A value unit has none. */
    const char *services[ASH_MAX_UNIT_SERVICES]; /* By name: see services.h. */
} ash_unit;

/* Adds a unit that graphs can use, and installs graphs if necessary. The description is not copied,
 * so it must outlive the world. Adding it twice is harmless, and a different unit of the same name
 * is ASH_INVALID. */
ash_status ash_unit_add(ash_world *world, const ash_unit *unit, ash_error *err);

/* Returns unit number `index`, in the order in which they were added, or NULL past the last. */
const ash_unit *ash_unit_at(const ash_world *world, uint32_t index);

/* Writes every unit's description to the sink as a JSON array, in the form that graphs.md shows. */
ash_status ash_units_json(const ash_world *world, ash_sink sink, ash_error *err);

/* For an action with an ASH_PORT_DESCRIPTOR input: spawns that descriptor, whether it is the game's
 * or a scene's. On failure it returns null and fills in `call->error`. */
ash_entity ash_unit_spawn(ash_unit_call *call);

/* For an event unit: starts a coroutine at `call->exit`, with a copy of the current outputs. The
 * coroutine runs later in this tick. Call it once for each occurrence. */
void ash_unit_fire(ash_unit_call *call);

#ifdef __cplusplus
}
#endif

#endif

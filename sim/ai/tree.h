/* tree.h: behaviour trees, drawn in Groot or built in C, that run as BehaviorTree.CPP's do.
 *
 *     static ash_tree_result bark(const ash_tree_call *call) {
 *         puts(ash_tree_input(call, 0)->text);
 *         return ASH_TREE_SUCCESS;
 *     }
 *     static const ash_tree_type bark_type = {
 *         .name = "Bark", .tick = bark, .ports = {{"word", ASH_TREE_TEXT, .initial = "woof"}}};
 *
 *     ash_tree_install(world, NULL, &err);
 *     ash_tree_type_add(world, &bark_type, &err);
 *     ash_asset tree = ash_tree_load(world, &(ash_tree_file){.source = source}, &err);
 *     ash_spawn_with(world, ASH_VALUE(ash_tree_agent, {tree}));
 *
 * A tree is one immutable asset, with its includes and subtrees folded in. Each agent's progress
 * and blackboard are components, so saves and rollback need no code. The system "tree.tick" ticks
 * every agent's root once a tick, and starts it again after it finishes.
 *
 * Where BehaviorTree.CPP would throw, the agent has a fault, as in sim/base/fault.h. Its running
 * nodes and the one at fault are halted, and its tree stays stopped, with the result
 * ASH_TREE_FAILURE, until it is given another or loses ash_faulted.
 */
#ifndef ASH_TREE_H
#define ASH_TREE_H

#include "../../ecs/module.h"
#include "../formats/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Passing one of these is ASH_LIMIT, unless it says otherwise. */
enum {
    ASH_MAX_TREE_NODES = 65535,    /* With every subtree expanded. */
    ASH_MAX_TREE_DEPTH = 256,      /* Likewise. */
    ASH_MAX_TREE_SIZE = 1 << 22,   /* Bytes of all its files together, and of the asset. */
    ASH_MAX_TREE_CHILDREN = 16383, /* Of one node. */
    ASH_MAX_TREE_FILES = 256,
    ASH_MAX_TREE_ENTRIES = 65535, /* On all the blackboards of one agent. */
    ASH_MAX_TREE_TEXT = 127,      /* Bytes of text in an entry or a script's value. */
    ASH_MAX_SCRIPT_DEPTH = 32,    /* Expressions, one inside another. */

    /* Times that an agent's loops may go round again within a tick. Then they yield. */
    ASH_MAX_TREE_LOOPS = 1024
};

typedef struct ash_tree_desc {
    uint32_t every; /* Trees are ticked on one tick in this many. 0 means every tick. */
} ash_tree_desc;

/* Adds "tree.start" and then "tree.tick" to ASH_UPDATE, before things move. `desc` may be NULL.
 * Installing again changes nothing, and is ASH_INVALID with a different `desc`. */
ash_status ash_tree_install(ash_world *world, const ash_tree_desc *desc, ash_error *err);
extern const ash_module ash_tree_module;

/* ---- Values ---------------------------------------------------------------------------------- */

typedef enum ash_tree_result {
    ASH_TREE_IDLE = 0, /* A state, never a result. */
    ASH_TREE_RUNNING = 1,
    ASH_TREE_SUCCESS = 2,
    ASH_TREE_FAILURE = 3,
    ASH_TREE_SKIPPED = 4
} ash_tree_result;

typedef enum ash_tree_value_type {
    ASH_TREE_ANY = 0,  /* A port that takes what comes, or an entry that is not set. */
    ASH_TREE_BOOL = 1, /* 0 or 1. An entry holds it as an integer. */
    ASH_TREE_INTEGER = 2,
    ASH_TREE_NUMBER = 3,
    ASH_TREE_TEXT = 4,
    ASH_TREE_ENTITY = 5, /* Has no literal. */
    ASH_TREE_POINT = 6   /* Written "x,y,z". */
} ash_tree_value_type;

/* Only the member for `type` counts. */
typedef struct ash_tree_value {
    ash_tree_value_type type;
    float point[3];
    double number; /* Of a bool, a number, or an integer, which is whole and within 2^53. */
    ash_entity entity;
    const char *text;
} ash_tree_value;

/* Returns "integer", "text" and so on. */
const char *ash_tree_value_type_name(ash_tree_value_type type);

/* ---- The host's nodes ------------------------------------------------------------------------ */

typedef enum ash_tree_node_kind {
    ASH_TREE_ACTION = 0,
    ASH_TREE_CONDITION = 1,
    ASH_TREE_DECORATOR = 2, /* One child. */
    ASH_TREE_CONTROL = 3    /* One child or more. */
} ash_tree_node_kind;

typedef enum ash_tree_direction {
    ASH_TREE_INPUT = 0,
    ASH_TREE_OUTPUT = 1,
    ASH_TREE_INOUT = 2
} ash_tree_direction;

typedef struct ash_tree_port {
    const char *name;
    ash_tree_value_type type;
    ash_tree_direction direction;
    const char *initial; /* Used when a node leaves the port out: a literal or "{key}". */
    bool optional;       /* An input with no `initial` is required, unless this is set. */
    const char *doc;
} ash_tree_port;

/* The context of a call to a node's function. Good until it returns. */
typedef struct ash_tree_call {
    ash_world *world;
    ash_entity entity;
    void *user;
    void *const *columns; /* One for each of the type's terms, to index by `row`. */
    size_t row;
    bool starting; /* The node was not running before this call. */
} ash_tree_call;

enum { ASH_MAX_TREE_PORTS = 32, ASH_MAX_TREE_TERMS = 4, ASH_MAX_TREE_WORDS = 16 };

struct ash_tree_node;

/* A type of node. Its functions run inside a system, so structural changes are queued. */
typedef struct ash_tree_type {
    const char *name;
    ash_tree_result (*tick)(const ash_tree_call *call);
    void (*halt)(const ash_tree_call *call); /* Optional. It was running, and must stop. */
    void *user;
    const char *doc;
    ash_tree_node_kind kind;
    uint32_t memory_words;                   /* See ash_tree_memory. */
    ash_tree_port ports[ASH_MAX_TREE_PORTS]; /* Up to the first with no name. */

    /* The agent's table components to hand over as columns, which is quicker than ash_get. For an
     * agent that lacks one, the node fails without a call, unless that term is optional. The types
     * of one world may name 14 components between them. */
    ash_term terms[ASH_MAX_TREE_TERMS];

    /* It may return ASH_TREE_SKIPPED other than by passing on a child's. Its parents then tick
     * more slowly. */
    bool may_skip;

    /* Optional. Called for each use in a tree that is being loaded, to check what the types of the
     * ports cannot. Returns what is wrong, which refuses the tree, or NULL. */
    const char *(*check)(const struct ash_tree_node *node);
} ash_tree_type;

/* Copies the type and its strings. Installs the module if need be. The name
 * must be new, unless the functions are the same too. Between ticks only. */
ash_status ash_tree_type_add(ash_world *world, const ash_tree_type *type, ash_error *err);

/* Lists the added types, in the order added: returns NULL past the last. */
const ash_tree_type *ash_tree_type_at(const ash_world *world, uint32_t index);

/* Writes the added types as a TreeNodesModel file, for Groot's palette. */
ash_status ash_tree_types_xml(const ash_world *world, ash_sink sink, ash_error *err);

/* Returns a port's value as the port's type, or NULL when it was left out or its entry is not set.
 * Ports count from 0. An entry that cannot be converted gives NULL and is a fault. The value
 * is good until the function returns or ticks a child. */
const ash_tree_value *ash_tree_input(const ash_tree_call *call, uint32_t port);

/* Writes the port's entry, if it has one; NULL unsets it. A value that cannot be converted to the
 * port's type is a fault. */
void ash_tree_output(const ash_tree_call *call, uint32_t port, const ash_tree_value *value);

/* Returns this node's `memory_words` for this agent: zero when the agent starts, and then kept,
 * through halts too. They are hashed as integers, so store no pointer and no NaN. */
uint64_t *ash_tree_memory(const ash_tree_call *call);

/* Gives the agent a fault: the node's file and line, then `cause`. Return what it returns. */
ash_tree_result ash_tree_fail(const ash_tree_call *call, const char *cause);

/* For a decorator or a control. A reset halts the child if it is running. All the children are
 * reset when their parent is halted, succeeds or fails. */
ash_tree_result ash_tree_tick_child(const ash_tree_call *call, uint32_t child);
void ash_tree_reset_child(const ash_tree_call *call, uint32_t child);

/* ---- Loading --------------------------------------------------------------------------------- */

/* The asset kind "tree". Its bytes are what the two calls below make, not XML. */
extern const ash_asset_kind ash_tree_kind;

typedef struct ash_tree_file {
    ash_source source; /* XML of version 4 or 3. */
    ash_files files;   /* For <include>, by paths resolved against the source's name. */
    const char *main;  /* The tree to run. NULL means the one that the file names, or its only. */

    /* More files, as if the source included them: subtrees that the host supplies. */
    const char *const *includes;
    uint32_t include_count;

    /* Optional. ash_tree_load tells it of each faulty node, up to 100, or of the one fault that
     * stopped it sooner; `err` gets the first. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;
} ash_tree_file;

/* Returns the tree's asset, or null on failure. Add the types first: an unknown node, port or
 * subtree is an error, with its line and the nearest name. Between ticks only. */
ash_asset ash_tree_load(ash_world *world, const ash_tree_file *file, ash_error *err);

typedef struct ash_tree_attribute {
    const char *name;
    const char *value;
} ash_tree_attribute;

/* One node of a tree written in C, with the type and attributes that version 4 XML would give it.
 * Its children follow it, one level deeper. */
typedef struct ash_tree_line {
    uint32_t depth;
    const char *type;
    ash_tree_attribute attributes[ASH_MAX_TREE_PORTS + 12]; /* Its ports, name and conditions. */
} ash_tree_line;

typedef struct ash_tree_outline {
    /* One node at depth 0; or several "BehaviorTree" lines there, of which the first is run. */
    const ash_tree_line *lines;
    uint32_t count;
    const char *name; /* For messages, in which lines[0] is line 1. */
} ash_tree_outline;

/* As ash_tree_load. Keeps no pointer into the outline. */
ash_asset ash_tree_build(ash_world *world, const ash_tree_outline *outline, ash_error *err);

typedef struct ash_tree_summary {
    uint32_t format; /* 3 or 4. */
    uint32_t trees;  /* Those of the file itself, like `nodes`: no include, and no expansion. */
    uint32_t nodes;

    /* What the file and its includes use and do not define, sorted, each name once. */
    const char *const *host_nodes;
    const char *const *host_subtrees;
    uint32_t host_node_count;
    uint32_t host_subtree_count;
} ash_tree_summary;

/* Checks every tree of a file, with no world. Returns NULL on failure; what the host must supply
 * is no failure, and neither is the lack of a main tree. A file that passes loads once the host
 * has supplied that. */
ash_tree_summary *ash_tree_summary_read(const ash_tree_file *file, ash_error *err);
void ash_tree_summary_destroy(ash_tree_summary *summary);

/* ---- Agents ---------------------------------------------------------------------------------- */

/* Makes its entity run a tree. Changing `tree`, or removing the component, halts what is running
 * and drops the blackboard. A null tree does nothing. A despawn calls no `halt` function. */
typedef struct ash_tree_agent {
    ash_asset tree;
} ash_tree_agent;
ASH_DECLARE(ash_tree_agent);

/* An optional buffer of the entries that an agent's root blackboard starts with. A value is read
 * as a number if it is one. A key that the tree never mentions is a fault. */
typedef struct ash_tree_setting {
    char key[ASH_MAX_NAME + 1];
    char value[ASH_MAX_TREE_TEXT + 1];
    ash_entity entity; /* If not null, the entry holds this in place of `value`. */
} ash_tree_setting;
ASH_DECLARE(ash_tree_setting);

/* Gives an entry of the agent's root blackboard. Text is good until any blackboard next changes.
 * ASH_NOT_FOUND, with the nearest name, when the tree never mentions the key. */
ash_status ash_tree_get(const ash_world *world, ash_entity agent, const char *key,
                        ash_tree_value *value, ash_error *err);

/* Writes that entry at once; NULL unsets it. From a system, only once the agent has started. */
ash_status ash_tree_set(ash_world *world, ash_entity agent, const char *key,
                        const ash_tree_value *value, ash_error *err);

/* Returns the root's last result, or ASH_TREE_IDLE before its first tick. */
ash_tree_result ash_tree_result_of(const ash_world *world, ash_entity agent);

/* ---- Looking inside -------------------------------------------------------------------------- */

/* The strings live as long as the asset. */
typedef struct ash_tree_node {
    const char *type; /* "Sequence", "SubTree", or the name of a host's type. */
    const char *name; /* Its label: by default the type, or a subtree's ID. */
    const char *file;
    ash_place place;
    uint32_t depth;
    uint32_t child_count;
    const ash_tree_attribute *attributes; /* Ports and conditions, as written. */
    uint32_t attribute_count;
} ash_tree_node;

/* Lists a tree's nodes, each before its children, subtrees expanded: NULL past the last. */
const ash_tree_node *ash_tree_node_at(const ash_world *world, ash_asset tree, uint32_t index);

/* Returns the node that is being called. */
const ash_tree_node *ash_tree_called_node(const ash_tree_call *call);

/* Returns the state of the agent's node of that index. Most nodes are idle again as soon as they
 * finish, so what shows between ticks is chiefly the running branch. */
ash_tree_result ash_tree_state_at(const ash_world *world, ash_entity agent, uint32_t index);

typedef struct ash_tree_entry {
    const char *key;
    uint32_t subtree;     /* The index of the SubTree node that owns it, or UINT32_MAX. */
    ash_tree_value value; /* As from ash_tree_get. */
} ash_tree_entry;

/* Lists the entries of all the agent's blackboards, set or not: returns false past the last. */
bool ash_tree_entry_at(const ash_world *world, ash_entity agent, uint32_t index,
                       ash_tree_entry *entry);

#ifdef __cplusplus
}
#endif

#endif

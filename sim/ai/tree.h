/* tree.h: behaviour trees with the semantics of BehaviorTree.CPP, loaded from Groot's XML or built
 * in C.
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
 * A tree is one immutable asset that contains its includes and subtrees. Each agent's progress and
 * blackboard are components, so saves and rollback need no code from you. The system "tree.tick"
 * ticks every agent's root once per tick, and restarts it after it finishes.
 *
 * Where BehaviorTree.CPP would throw an exception, the agent has a fault, as in sim/base/fault.h.
 * Its running nodes and the faulty node are halted. Its tree then stays stopped, with the result
 * ASH_TREE_FAILURE, until you give the agent another tree or remove its ash_faulted.
 */
#ifndef ASH_TREE_H
#define ASH_TREE_H

#include "../../ecs/module.h"
#include "../formats/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Exceeding one of these limits is ASH_LIMIT, unless its comment says otherwise. */
enum {
    ASH_MAX_TREE_NODES = 65535,    /* With every subtree expanded. */
    ASH_MAX_TREE_DEPTH = 256,      /* Likewise. */
    ASH_MAX_TREE_SIZE = 1 << 22,   /* Bytes of all its files together, and of the asset. */
    ASH_MAX_TREE_CHILDREN = 16383, /* Of one node. */
    ASH_MAX_TREE_FILES = 256,
    ASH_MAX_TREE_ENTRIES = 65535, /* On all the blackboards of one agent. */
    ASH_MAX_TREE_TEXT = 127,      /* Bytes of text in an entry or a script's value. */
    ASH_MAX_SCRIPT_DEPTH = 32,    /* Expressions, one inside another. */

    /* How many times an agent's loops may repeat within one tick. After that they yield. */
    ASH_MAX_TREE_LOOPS = 1024
};

typedef struct ash_tree_desc {
    uint32_t every; /* Trees are ticked on one tick in this many. 0 means every tick. */
} ash_tree_desc;

/* Adds "tree.start" and then "tree.tick" to ASH_UPDATE, before anything moves. `desc` may be NULL.
 * Installing again changes nothing, and returns ASH_INVALID if `desc` is different. */
ash_status ash_tree_install(ash_world *world, const ash_tree_desc *desc, ash_error *err);
extern const ash_module ash_tree_module;

/* ---- Values ---------------------------------------------------------------------------------- */

typedef enum ash_tree_result {
    ASH_TREE_IDLE = 0, /* The state of a node that is not running. Never return it. */
    ASH_TREE_RUNNING = 1,
    ASH_TREE_SUCCESS = 2,
    ASH_TREE_FAILURE = 3,
    ASH_TREE_SKIPPED = 4
} ash_tree_result;

typedef enum ash_tree_value_type {
    ASH_TREE_ANY = 0,  /* A port that accepts any type, or an entry that is not set. */
    ASH_TREE_BOOL = 1, /* 0 or 1. An entry holds it as an integer. */
    ASH_TREE_INTEGER = 2,
    ASH_TREE_NUMBER = 3,
    ASH_TREE_TEXT = 4,
    ASH_TREE_ENTITY = 5, /* Has no literal. */
    ASH_TREE_POINT = 6   /* Written "x,y,z". */
} ash_tree_value_type;

/* Only the member that matches `type` is meaningful. */
typedef struct ash_tree_value {
    ash_tree_value_type type;
    float point[3];
    double number; /* For a bool, a number or an integer. An integer is within 2^53. */
    ash_entity entity;
    const char *text;
} ash_tree_value;

/* Returns a static string that names the type, such as "integer" or "text". */
const char *ash_tree_value_type_name(ash_tree_value_type type);

/* ---- Your own nodes -------------------------------------------------------------------------- */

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

/* The context of one call to a node's function. It is valid until that function returns. */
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

/* A type of node. Its functions run inside a system, so their structural changes are queued. */
typedef struct ash_tree_type {
    const char *name;
    ash_tree_result (*tick)(const ash_tree_call *call);
    void (*halt)(const ash_tree_call *call); /* Optional. Stops a node that was running. */
    void *user;
    const char *doc;
    ash_tree_node_kind kind;
    uint32_t memory_words;                   /* See ash_tree_memory. */
    ash_tree_port ports[ASH_MAX_TREE_PORTS]; /* The list ends at the first with no name. */

    /* Table components of the agent to pass in the call's `columns`, which is quicker than ash_get.
     * If an agent lacks one whose term is not optional, the node fails without being called. All
     * the types of one world may name 14 different components in total. */
    ash_term terms[ASH_MAX_TREE_TERMS];

    /* Set this if the node can return ASH_TREE_SKIPPED itself, and not just pass on a child's
     * result. It makes the node's parents slower to tick. */
    bool may_skip;

    /* Optional. Called for each use of the type in a tree that is being loaded, to check what the
     * ports' types cannot. Return NULL to accept it, or a message to refuse the tree. */
    const char *(*check)(const struct ash_tree_node *node);
} ash_tree_type;

/* Adds a node type, and copies it with its strings. It installs the module if necessary. The name
 * must be new, unless the functions are the same too. Call it only between ticks. */
ash_status ash_tree_type_add(ash_world *world, const ash_tree_type *type, ash_error *err);

/* Returns the type with that index, in the order added, or NULL past the last. The world owns
 * it. */
const ash_tree_type *ash_tree_type_at(const ash_world *world, uint32_t index);

/* Writes the added types to the sink as a TreeNodesModel file, which Groot reads as its palette. */
ash_status ash_tree_types_xml(const ash_world *world, ash_sink sink, ash_error *err);

/* Returns an input port's value, converted to the port's type. Ports count from 0, in the order of
 * the type's `ports`. Returns NULL if the port was left out or its entry is not set. An entry that
 * cannot be converted is a fault, and also returns NULL. The value stays valid until the node's
 * function returns or ticks a child. */
const ash_tree_value *ash_tree_input(const ash_tree_call *call, uint32_t port);

/* Copies a value to the blackboard entry that an output port is bound to, if there is one. NULL
 * unsets the entry. A value that cannot be converted to the port's type is a fault. */
void ash_tree_output(const ash_tree_call *call, uint32_t port, const ash_tree_value *value);

/* Returns this node's `memory_words` of storage for this agent. They are zero when the agent
 * starts, and are then kept, even through halts. They are saved and hashed as integers, so do not
 * store a pointer or a NaN in them. */
uint64_t *ash_tree_memory(const ash_tree_call *call);

/* Reports a fault of the agent, whose message is the node's file and line followed by `cause`.
 * Return its result from your `tick`. */
ash_tree_result ash_tree_fail(const ash_tree_call *call, const char *cause);

/* For a decorator or a control node: tick a child and return its result, or reset a child, which
 * halts it if it is running. Children count from 0. All of them are reset automatically when their
 * parent is halted, succeeds or fails. */
ash_tree_result ash_tree_tick_child(const ash_tree_call *call, uint32_t child);
void ash_tree_reset_child(const ash_tree_call *call, uint32_t child);

/* ---- Loading --------------------------------------------------------------------------------- */

/* The asset kind "tree". Its bytes are the compiled form that ash_tree_load and ash_tree_build
 * produce, and not XML. */
extern const ash_asset_kind ash_tree_kind;

typedef struct ash_tree_file {
    ash_source source; /* XML of version 4 or 3. */
    ash_files files;   /* Reads each <include>, by a path relative to the source's name. */
    const char *main;  /* The tree to run. NULL means the file's main or only tree. */

    /* More files to load as if the source included them, for subtrees that the game supplies. */
    const char *const *includes;
    uint32_t include_count;

    /* Optional. ash_tree_load calls it for each faulty node, up to 100, or once for an error that
     * stopped it earlier. `err` receives the first of these errors. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;
} ash_tree_file;

/* Loads a tree from XML as an asset of the world, and returns its handle, or null on failure. Add
 * your node types first: an unknown node, port or subtree is an error, whose message has the line
 * and suggests the nearest name. Call it only between ticks. */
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
    /* Either one node at depth 0, or several "BehaviorTree" lines at depth 0, of which the first is
     * the tree to run. */
    const ash_tree_line *lines;
    uint32_t count;
    const char *name; /* For messages, in which lines[0] is line 1. */
} ash_tree_outline;

/* Like ash_tree_load, but for a tree that is written in C. Keeps no pointer into the outline. */
ash_asset ash_tree_build(ash_world *world, const ash_tree_outline *outline, ash_error *err);

typedef struct ash_tree_summary {
    uint32_t format; /* 3 or 4. */
    uint32_t trees;  /* Like `nodes`, it counts the file itself, without includes or expansion. */
    uint32_t nodes;

    /* The names that the file and its includes use but do not define, which the game must supply.
     * Each list is sorted and has no duplicates. */
    const char *const *host_nodes;
    const char *const *host_subtrees;
    uint32_t host_node_count;
    uint32_t host_subtree_count;
} ash_tree_summary;

/* Checks every tree of a file without a world, and returns a summary that you must destroy, or NULL
 * on failure. Names that the game must supply are not errors, and neither is the lack of a main
 * tree. A file that passes will load once the game has supplied those. */
ash_tree_summary *ash_tree_summary_read(const ash_tree_file *file, ash_error *err);

/* Frees the summary and its strings. Accepts NULL. */
void ash_tree_summary_destroy(ash_tree_summary *summary);

/* ---- Agents ---------------------------------------------------------------------------------- */

/* Makes its entity run a tree. Changing `tree` or removing the component halts the running nodes
 * and drops the blackboard. A null tree does nothing. Despawning the entity calls no `halt`
 * function. */
typedef struct ash_tree_agent {
    ash_asset tree;
} ash_tree_agent;
ASH_DECLARE(ash_tree_agent);

/* An optional buffer of initial entries for an agent's root blackboard. A value that looks like a
 * number is stored as one. A key that the tree never mentions is a fault. */
typedef struct ash_tree_setting {
    char key[ASH_MAX_NAME + 1];
    char value[ASH_MAX_TREE_TEXT + 1];
    ash_entity entity; /* If not null, the entry holds this in place of `value`. */
} ash_tree_setting;
ASH_DECLARE(ash_tree_setting);

/* Reads an entry of the agent's root blackboard. Text stays valid until any blackboard next
 * changes. Returns ASH_NOT_FOUND, and suggests the nearest name, if the tree never mentions the
 * key. */
ash_status ash_tree_get(const ash_world *world, ash_entity agent, const char *key,
                        ash_tree_value *value, ash_error *err);

/* Writes an entry of the agent's root blackboard at once, and copies any text. NULL unsets the
 * entry. It fails as ash_tree_get does. Inside a system, it works only once the agent has
 * started. */
ash_status ash_tree_set(ash_world *world, ash_entity agent, const char *key,
                        const ash_tree_value *value, ash_error *err);

/* Returns the root's last result, or ASH_TREE_IDLE before its first tick. */
ash_tree_result ash_tree_result_of(const ash_world *world, ash_entity agent);

/* ---- Looking inside -------------------------------------------------------------------------- */

/* A node of a loaded tree. It and its strings stay valid for as long as the asset does. */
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

/* Returns the tree's node with that index, or NULL past the last. Each node comes before its
 * children, and subtrees are expanded. */
const ash_tree_node *ash_tree_node_at(const ash_world *world, ash_asset tree, uint32_t index);

/* Returns the node that is being called. */
const ash_tree_node *ash_tree_called_node(const ash_tree_call *call);

/* Returns the agent's state for the node with that index. Most nodes are idle again as soon as they
 * finish, so between ticks you will mainly see the running branch. */
ash_tree_result ash_tree_state_at(const ash_world *world, ash_entity agent, uint32_t index);

typedef struct ash_tree_entry {
    const char *key;
    uint32_t subtree;     /* The index of the SubTree node that owns it, or UINT32_MAX. */
    ash_tree_value value; /* As from ash_tree_get. */
} ash_tree_entry;

/* Writes the entry with that index, counting through all the agent's blackboards and including
 * entries that are not set. Returns false past the last. */
bool ash_tree_entry_at(const ash_world *world, ash_entity agent, uint32_t index,
                       ash_tree_entry *entry);

#ifdef __cplusplus
}
#endif

#endif

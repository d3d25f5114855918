/* program.h: a compiled tree, which all the agents that run it share.
 *
 *   XML files --link--> the asset's bytes --read--> a syntax tree --compile--> a program
 *
 * A program adds a world's node types to the syntax tree. It holds no agent's state, and is a
 * cache: it is made again whenever it is missing. */
#ifndef ASH_TREE_PROGRAM_H
#define ASH_TREE_PROGRAM_H

#include "sim/ai/tree/ast.h"
#include "sim/ai/tree/value.h"

#define ASH__NO_INDEX UINT32_MAX

typedef struct ash__tree_run ash__tree_run;
typedef struct ash__tree_node ash__tree_node;
typedef struct ash__tree_compiler ash__tree_compiler;
typedef struct ash__tree_script ash__tree_script;

typedef ash_tree_result ash__tree_tick(ash__tree_run *run, const ash__tree_node *node,
                                       uint8_t *memory);

/* The XML formats that have a type of node, as 1 << version. */
enum { ASH__TREE_V3 = 1 << 3, ASH__TREE_V4 = 1 << 4, ASH__TREE_ALL = ASH__TREE_V3 | ASH__TREE_V4 };

/* What flattening needs to know of a type. */
enum {
    ASH__FLOW_ROUTES = 1 << 0,     /* It only decides which child comes next. */
    ASH__FLOW_FALLS_BACK = 1 << 1, /* A failure leads to the next child, and not a success. */
    ASH__FLOW_RESUMES = 1 << 2,    /* It goes on from its running child. */
    ASH__FLOW_MAPS = 1 << 3,       /* See ash__tree_map. */
    ASH__FLOW_SKIPS = 1 << 4       /* It may be skipped though no child is. */
};

/* How a type of node behaves. Each built-in type has one, and the host's types share one for each
 * ash_tree_node_kind. */
typedef struct ash__tree_impl {
    const char *name;
    uint32_t formats;
    uint32_t least_children;
    uint32_t most_children;
    uint8_t flow;
    bool keeps_memory; /* A halt zeroes a node's memory unless this is set. */
    ash__tree_tick *tick;
    uint32_t variant; /* For a `tick` that serves several types. */
    uint32_t memory_size;
    const ash_tree_port *ports; /* Ends with an entry that has no name. */

    /* Optional: checks and completes a node whose ports have been read; and runs before a halt
     * resets the children. */
    ash_status (*prepare)(ash__tree_compiler *compiler, ash__tree_node *node);
    void (*halt)(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory);
} ash__tree_impl;

/* The call instructions that host types are spread over: see ash__tree_dispatch. */
enum { ASH__TREE_SITES = 32 };

/* A type that the host added, readied for the batch of agents that is being ticked. */
typedef struct ash__tree_host {
    void *columns[ASH_MAX_TREE_TERMS];
    bool usable;
    uint32_t site;
    ash_tree_result (*tick[ASH__TREE_SITES])(const ash_tree_call *call); /* Only [site] is set. */
    ash_tree_type type;
} ash__tree_host;

/* What one port of one node was given. */
typedef struct ash__tree_operand {
    ash_tree_value literal; /* As the port's type. ASH_TREE_ANY if it is no literal. */
    uint32_t entry;         /* Or ASH__NO_INDEX. */
    const ash_tree_port *port;
} ash__tree_operand;

/* The scripts that any node may have, as attributes such as "_skipIf". */
enum {
    ASH__FAILURE_IF,
    ASH__SUCCESS_IF,
    ASH__SKIP_IF,
    ASH__WHILE,
    ASH__ON_SUCCESS,
    ASH__ON_FAILURE,
    ASH__POST,
    ASH__ON_HALTED,
    ASH__CONDITIONS
};

struct ash__tree_node {
    const ash__tree_host *leaf; /* Set for a host's leaf with no conditions: call it at once. */
    ash__tree_tick *tick;       /* Otherwise this: the type's, or the conditions around it. */
    ash__tree_node *children;   /* Side by side, as their statuses are. */
    uint32_t child_count;
    uint32_t status; /* Offsets in the agent's memory. */
    uint32_t memory;
    uint32_t variant;
    ash__tree_operand *operands;
    uint32_t operand_count;
    bool may_skip;

    /* See flatten.c. A node that was flattened into a region is never ticked, and has no state. */
    bool flattened;
    uint32_t step_count;
    const struct ash__tree_step *steps;

    uint32_t scope;
    uint32_t entry; /* These two are for the type's own use. */
    const ash__tree_script *script;
    const ash__tree_script **conditions; /* NULL, or ASH__CONDITIONS of them, each maybe NULL. */
    const ash__tree_impl *impl;
    const ash__tree_host *host;
    const ash_tree_node *source;
};

/* One blackboard: the root's, which is scope 0, or that of one use of a subtree. */
typedef struct ash__tree_scope {
    uint32_t parent;
    uint32_t subtree; /* The index of its SubTree node. */
    bool autoremap;
    ash_registry names; /* Of keys: its own, and those of its parent that it was given. */
} ash__tree_scope;

/* A name on a blackboard. `entry` is the index of its slot in an agent. */
typedef struct ash__tree_key {
    const char *name;
    uint32_t entry;
    uint32_t scope;
    bool declared;            /* A port names it, which in BehaviorTree.CPP creates it, empty. */
    ash_tree_value_type type; /* That port's. */
    ash_tree_value initial;   /* A subtree's literal. */
} ash__tree_key;

typedef struct ash__tree_program {
    ash__tree_ast ast; /* First. Its arena holds the rest too. */
    ash_asset asset;
    ash__tree_node *nodes; /* The root is first. */
    uint32_t *status_of;   /* By index in the syntax tree. */
    uint32_t memory_words;
    ASH_LIST(ash__tree_scope) scopes;
    ASH_LIST(ash__tree_key *) keys; /* By entry. */
} ash__tree_program;

/* What is known while one program is being compiled. */
struct ash__tree_compiler {
    ash__tree_program *program;
    const ash_registry *hosts; /* NULL when only checking, which lets unknown nodes through. */
    bool is_part; /* The tree is checked alone, and may be meant for use as a subtree. */
    uint32_t next_source;
    uint32_t next_node;
    uint32_t memory_size;
    ash_report *report; /* With one, it goes on past a faulty node. */
    ash_error *err;     /* Never NULL. The compiler adds the node's place to the message. */
};

#endif

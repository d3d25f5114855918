/* tree_private.h: the three forms of a behaviour tree, and the state of one run.
 *
 *   XML files --link--> the asset's bytes --read--> an outline --compile--> a program
 *
 * An outline is the tree as written, with subtrees expanded, and needs no world. A program adds a
 * world's node types, and is a cache: it is made again whenever it is missing. */
#ifndef ASH_TREE_PRIVATE_H
#define ASH_TREE_PRIVATE_H

#include "ecs/support.h"
#include "sim/ai/tree.h"

#define ASH__NO_INDEX UINT32_MAX
#define ASH__TREE_MAX_INTEGER 9007199254740992.0

/* ---- Memory and names: tree_names.c ---- */

/* Zeroed blocks that are all released together. */
typedef struct ash__tree_arena {
    ash_allocator allocator;
    struct ash__tree_chunk *chunk;
} ash__tree_arena;

void *ash__tree_obtain(ash__tree_arena *arena, size_t count, size_t size);
char *ash__tree_copy(ash__tree_arena *arena, const char *text, size_t length);
void ash__tree_arena_release(ash__tree_arena *arena);

/* A map from a name within a scope, which must outlive it, to a pointer. */
void *ash__tree_name_get(const ash__map *names, uint32_t scope, const char *name);
bool ash__tree_name_put(ash__tree_arena *arena, ash__map *names, uint32_t scope, const char *name,
                        void *value);

/* ---- Outlines: tree_outline.c ---- */

typedef struct ash__tree_outline {
    ash__tree_arena arena;
    uint32_t format;
    ash_tree_node *nodes;
    uint32_t count;
} ash__tree_outline;

/* The writer's side. `files` are relative to the main file, which is the first and is "". */
void ash__tree_put_header(ash_bytes *bytes, uint32_t format, const char *const *files,
                          uint32_t file_count);
void ash__tree_put_node(ash_bytes *bytes, const ash_tree_node *node, uint32_t file);

/* Fills an outline whose arena has its allocator. Release the arena whatever happens. */
ash_status ash__tree_outline_read(ash__tree_outline *outline, const ash_asset_desc *source,
                                  ash_error *err);

/* Returns the value of the attribute, or NULL. */
const char *ash__tree_attribute(const ash_tree_node *node, const char *name);

/* False for a label, a condition, or an editor's own data, such as "_uid" or "ui:x". */
bool ash__tree_needs_port(const char *attribute);

/* Puts "file:line:column: " in front of the message in `err`, and returns its status. */
ash_status ash__tree_locate(const char *file, ash_place place, ash_error *err);

/* ---- Values: tree_value.c ---- */

typedef char ash__tree_text[ASH_MAX_TREE_TEXT + 1];

/* Converts `from`, which may be `to` itself. A number's text goes in `storage`. */
bool ash__tree_convert(const ash_tree_value *from, ash_tree_value_type type, ash_tree_value *to,
                       char *storage);

/* Returns the text as an integer or a number if it reads as one, and otherwise as it is. */
ash_tree_value ash__tree_guess(const char *text);

/* Equality within FLT_EPSILON. */
bool ash__tree_close(double first, double second);

static inline bool ash__tree_numeric(const ash_tree_value *value) {
    return value->type >= ASH_TREE_BOOL && value->type <= ASH_TREE_NUMBER;
}

/* ---- An agent's state ---- */

enum { ASH__TREE_INLINE_WORDS = 8 };

/* A state's `result` after a fault. */
enum { ASH__TREE_STOPPED = 5 };

/* An agent's memory is bytes, stored and hashed as little-endian words. Saves hold it as it is, so
 * its layout is a format, which test_tree_layout.c pins:
 *
 *   a status byte (an ash_tree_result) for each node, in the order of the program's `nodes`;
 *   then, in that order and unaligned, each node's memory, of its rule's `memory_size`.
 *
 * A node that has melted into a region has none, and a region has a uint16_t. A host's words start
 * on a multiple of 8. A rule stores only fixed-width integers, with no padding between them.
 *
 * The memory of a small tree lies here in the table, so that ticking it needs no lookup. */
typedef struct ash_tree_state {
    ash_asset tree; /* The one that was started, or null. */
    uint32_t result;
    _Alignas(8) uint64_t memory[ASH__TREE_INLINE_WORDS]; /* After 4 bytes of padding. */
} ash_tree_state;
ASH_DECLARE(ash_tree_state);

_Static_assert(offsetof(ash_tree_state, memory) == 16 && sizeof(ash_tree_state) == 80,
               "saves hold 8 words in the state, and a larger memory in the buffer");
_Static_assert(ASH_TREE_IDLE == 0 && ASH_TREE_RUNNING == 1 && ASH_TREE_SUCCESS == 2 &&
                   ASH_TREE_FAILURE == 3 && ASH_TREE_SKIPPED == 4,
               "saves hold these numbers");

/* A buffer: the memory of a larger tree. */
typedef struct ash_tree_word {
    uint64_t bits;
} ash_tree_word;
ASH_DECLARE(ash_tree_word);

/* A buffer: the entries of all the agent's blackboards, by index. */
typedef struct ash_tree_slot {
    uint32_t type;
    uint32_t writes;
    double number;
    ash_entity entity;
    float point[3];
    uint32_t string; /* Its place in the buffer below, from 1. Given by its first text. */
} ash_tree_slot;
ASH_DECLARE(ash_tree_slot);

typedef struct ash_tree_string {
    char text[ASH_MAX_TREE_TEXT + 1];
} ash_tree_string;
ASH_DECLARE(ash_tree_string);

/* ---- Programs ---- */

typedef struct ash__tree_run ash__tree_run;
typedef struct ash__tree_node ash__tree_node;
typedef struct ash__tree_compiler ash__tree_compiler;
typedef struct ash__tree_script ash__tree_script;

typedef ash_tree_result ash__tree_tick(ash__tree_run *run, const ash__tree_node *node,
                                       uint8_t *memory);

enum { ASH__TREE_V3 = 1 << 3, ASH__TREE_V4 = 1 << 4, ASH__TREE_ALL = ASH__TREE_V3 | ASH__TREE_V4 };

/* What flattening needs to know of a type. */
enum {
    ASH__FLOW_ROUTES = 1 << 0,     /* It only decides which child comes next. */
    ASH__FLOW_FALLS_BACK = 1 << 1, /* A failure leads to the next child, and not a success. */
    ASH__FLOW_RESUMES = 1 << 2,    /* It goes on from its running child. */
    ASH__FLOW_MAPS = 1 << 3,       /* See ash__tree_map. */
    ASH__FLOW_SKIPS = 1 << 4       /* It may be skipped though no child is. */
};

/* A built-in type of node. Lists of them end with an entry that has no name. */
typedef struct ash__tree_rule {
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
} ash__tree_rule;

extern const ash__tree_rule ash__tree_controls[];
extern const ash__tree_rule ash__tree_decorators[];
extern const ash__tree_rule ash__tree_actions[];

/* By ash_tree_node_kind: the rules that call the host. */
extern const ash__tree_rule ash__tree_host_rules[];

enum { ASH__TREE_SITES = 32 };

/* A type that the host added, readied for the batch of agents that is being ticked. */
typedef struct ash__tree_host {
    void *columns[ASH_MAX_TREE_TERMS];
    bool usable;
    uint32_t site;
    ash_tree_result (*tick[ASH__TREE_SITES])(const ash_tree_call *call); /* Only [site] is set. */
    ash_tree_type type;
} ash__tree_host;

/* Calls the type's function. */
ash_tree_result ash__tree_dispatch(const ash_tree_call *call, const ash__tree_host *host);

/* What one port of one node was given. */
typedef struct ash__tree_operand {
    ash_tree_value literal; /* As the port's type. ASH_TREE_ANY if it is no literal. */
    uint32_t entry;         /* Or ASH__NO_INDEX. */
    const ash_tree_port *port;
} ash__tree_operand;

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
    ash__tree_tick *tick;       /* Otherwise this: the rule, or the conditions around it. */
    ash__tree_node *children;   /* Side by side, as their statuses are. */
    uint32_t child_count;
    uint32_t status; /* Offsets in the agent's memory. */
    uint32_t memory;
    uint32_t variant;
    ash__tree_operand *operands;
    uint32_t operand_count;
    bool may_skip;

    /* See tree_flat.c. A node that has melted into a region is never ticked, and has no state. */
    bool melted;
    uint32_t step_count;
    const struct ash__tree_step *steps;

    uint32_t scope;
    uint32_t entry; /* These two are for the rule's own use. */
    const ash__tree_script *script;
    const ash__tree_script **conditions; /* NULL, or ASH__CONDITIONS of them, each maybe NULL. */
    const ash__tree_rule *rule;
    const ash__tree_host *host;
    const ash_tree_node *source;
};

/* One blackboard: the root's, which is scope 0, or that of one use of a subtree. */
typedef struct ash__tree_scope {
    uint32_t parent;
    uint32_t subtree; /* The index of its SubTree node. */
    bool autoremap;
} ash__tree_scope;

typedef struct ash__tree_key {
    const char *name;
    uint32_t entry;
    uint32_t scope;
    bool declared;            /* A port names it, which in BehaviorTree.CPP creates it, empty. */
    ash_tree_value_type type; /* That port's. */
    ash_tree_value initial;   /* A subtree's literal. */
} ash__tree_key;

typedef struct ash__tree_program {
    ash__tree_outline outline; /* Its arena holds the program's parts too. */
    ash_asset asset;
    ash__tree_node *nodes; /* The root is first. */
    uint32_t *status_of;   /* By index in the outline. */
    uint32_t memory_words;
    ASH_LIST(ash__tree_scope) scopes;
    ASH_LIST(ash__tree_key *) keys; /* By entry. */
    ash__map names;                 /* From a name in a scope to its key. */
} ash__tree_program;

/* What the module keeps beside a world. */
typedef struct ash__trees {
    ASH_LIST(ash__tree_host *) hosts;
    ASH_LIST(ash__tree_program *) programs;
    ash__map by_asset;
    ash_query_desc agents; /* With an optional term for each column that a type asks for. */
    ash_query query;
    uint32_t systems; /* How many have been added. */
    uint32_t every;
} ash__trees;

extern const ash_extension ash__trees_extension;

/* ---- Compiling: tree_compile.c, tree_keys.c and tree_script_parse.c ---- */

struct ash__tree_compiler {
    ash__tree_program *program;
    const ash__trees *trees; /* NULL when only checking, which lets unknown nodes through. */
    bool is_part;            /* The tree is checked alone, and may be meant for use as a subtree. */
    uint32_t next_source;
    uint32_t next_node;
    uint32_t memory_size;
    ash_report *report; /* With one, it goes on past a faulty node. */
    ash_error *err;     /* Never NULL. The compiler adds the node's place to the message. */
};

/* Returns NULL on failure. Of the compiler, give `err`, and any of `trees`, `is_part` and `report`.
 */
ash__tree_program *ash__tree_compile(const ash_allocator *allocator, const ash_asset_desc *source,
                                     ash__tree_compiler compiler);
void ash__tree_program_destroy(ash__tree_program *program);

/* Makes the node a region, if it can be one. Call it on parents before their children. */
ash_status ash__tree_flatten(ash__tree_compiler *compiler, ash__tree_node *node);

/* Returns the built-in type of that name in any of the formats, or NULL. */
const ash__tree_rule *ash__tree_rule_find(const char *name, uint32_t formats);

/* Returns the world's program for the asset, compiled now if need be, or NULL. */
const ash__tree_program *ash__tree_program_of(const ash_world *world, ash_asset tree,
                                              ash_error *err);

/* Returns the key that a name means in a scope, or NULL if nothing has mentioned it. */
ash__tree_key *ash__tree_key_find(const ash__tree_program *program, uint32_t scope,
                                  const char *name);

/* The same, making it if need be. A null name makes one that nothing else can reach. */
ash_status ash__tree_key_add(ash__tree_compiler *compiler, uint32_t scope, const char *name,
                             ash__tree_key **key);

/* Gives the key that `text`, the value of `port`, points to, or NULL if it is a literal. */
ash_status ash__tree_key_of_port(ash__tree_compiler *compiler, uint32_t scope, const char *port,
                                 const char *text, ash__tree_key **key);

/* Gives the scope for the tree under a SubTree node. */
ash_status ash__tree_scope_add(ash__tree_compiler *compiler, const ash__tree_node *node,
                               uint32_t *scope);

ash_status ash__tree_script_parse(ash__tree_compiler *compiler, uint32_t scope, const char *text,
                                  const ash__tree_script **script);

/* A rule's `prepare` for a script in its first port. */
ash_status ash__tree_prepare_script(ash__tree_compiler *compiler, ash__tree_node *node);

/* A rule's `prepare` for an entry that its first port names, with or without braces. */
ash_status ash__tree_prepare_entry(ash__tree_compiler *compiler, ash__tree_node *node);

/* ---- Running: tree_run.c, tree_board.c and tree_script_run.c ---- */

/* Room for what ash_tree_input returns. It is large, so it is kept apart and never cleared. */
typedef struct ash__tree_input {
    ash_tree_value value;
    ash__tree_text text;
} ash__tree_input;

struct ash__tree_run {
    ash_tree_call call; /* First, so that a call leads back to its run. */
    const ash__tree_node *called;
    const ash__tree_program *program;
    uint8_t *memory;
    const ash_tree_slot *slots; /* NULL until the agent's blackboard is needed. */
    uint32_t loops_left;
    ash_error error;                   /* The first fault. */
    const ash__tree_node *not_running; /* Marked as running only because its condition faulted. */
    ash__tree_input *inputs;           /* By port. */
};

static ASH__HOT bool ash__tree_faulted(const ash__tree_run *run) {
    return run->error.status != ASH_OK;
}

/* Records a fault at the node, which may be NULL. Returns ASH_TREE_RUNNING, as every node does from
 * then on: its parents return at once, and leave a running branch for a halt to follow. */
ash_tree_result ash__tree_fault(ash__tree_run *run, const ash__tree_node *node, const char *format,
                                ...) ASH__PRINTF(3, 4);

/* Ticks a node that has conditions. */
ash__tree_tick ash__tree_tick_guarded;

/* Halts a running node and makes it idle. */
void ash__tree_halt(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory);

/* Resets each child of the node but `spared`, which may be ASH__NO_INDEX. */
void ash__tree_reset_children(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                              uint32_t spared);

static ASH__HOT void ash__tree_reset(ash__tree_run *run, const ash__tree_node *node,
                                     uint8_t *memory) {
    if (memory[node->status] == ASH_TREE_RUNNING) {
        ash__tree_halt(run, node, memory);
    }
    memory[node->status] = ASH_TREE_IDLE;
}

static ASH__HOT void ash__tree_aim_call(ash__tree_run *run, const ash__tree_node *node,
                                        const ash__tree_host *host, bool starting) {
    run->called = node;
    run->call.user = host->type.user;
    run->call.columns = host->columns;
    run->call.starting = starting;
}

/* Returns what a host's node gave, if that is a result which it may give. */
static ASH__HOT ash_tree_result ash__tree_checked(ash__tree_run *run, const ash__tree_node *node,
                                                  ash_tree_result result) {
    if ((uint32_t)result - ASH_TREE_RUNNING >= (uint32_t)ASH_TREE_FAILURE + node->may_skip) {
        return ash__tree_fault(run, node, "returned %d, which it may not", (int)result);
    }
    return result;
}

static ASH__HOT ash_tree_result ash__tree_call_host(ash__tree_run *run, const ash__tree_node *node,
                                                    const ash__tree_host *host,
                                                    const uint8_t *memory) {
    ash__tree_aim_call(run, node, host, memory[node->status] != ASH_TREE_RUNNING);
    return ash__tree_checked(run, node, ash__tree_dispatch(&run->call, host));
}

/* Ticks a node, and leaves its status for the caller to store. */
static ASH__HOT ash_tree_result ash__tree_enter(ash__tree_run *run, const ash__tree_node *node,
                                                uint8_t *memory) {
    const ash_tree_result result = node->leaf ? ash__tree_call_host(run, node, node->leaf, memory)
                                              : node->tick(run, node, memory);
    return ash__tree_faulted(run) ? ASH_TREE_RUNNING : result;
}

/* Ticks a node and stores its result, unless it was skipped. */
static ASH__HOT ash_tree_result ash__tree_step(ash__tree_run *run, const ash__tree_node *node,
                                               uint8_t *memory) {
    const ash_tree_result result = ash__tree_enter(run, node, memory);
    if (result != ASH_TREE_SKIPPED) {
        memory[node->status] = (uint8_t)result;
    }
    return result;
}

/* The same, but a node that finishes is idle at once. */
static ASH__HOT ash_tree_result ash__tree_pass(ash__tree_run *run, const ash__tree_node *node,
                                               uint8_t *memory) {
    const ash_tree_result result = ash__tree_enter(run, node, memory);
    if (result != ASH_TREE_SKIPPED) {
        memory[node->status] = result == ASH_TREE_RUNNING ? ASH_TREE_RUNNING : ASH_TREE_IDLE;
    }
    return result;
}

/* A simple decorator's variant holds, in four bits each, what its child's results become. */
static inline ash_tree_result ash__tree_map(const ash__tree_node *node, ash_tree_result result) {
    return (ash_tree_result)(node->variant >> 4 * (uint32_t)result & 0xf);
}

static inline bool ash__tree_finished(ash_tree_result result) {
    return result == ASH_TREE_SUCCESS || result == ASH_TREE_FAILURE;
}

/* Gives an operand's value as its port's type, with any text in `storage` or in the program.
 * Returns false if it has none, or after a fault. */
bool ash__tree_read_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage);

/* The same, where having none is a fault. */
bool ash__tree_need_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage);
bool ash__tree_need_number(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                           double *number);

/* Gives the tick on which the milliseconds in the node's first port will have passed. */
bool ash__tree_deadline(ash__tree_run *run, const ash__tree_node *node, uint64_t *tick);

/* Returns an entry's value. Text is good until any blackboard changes. */
ash_tree_value ash__tree_load_entry(ash__tree_run *run, uint32_t entry);

/* Replaces an entry's value. Returns false after a fault. */
bool ash__tree_store_entry(ash__tree_run *run, const ash__tree_node *node, uint32_t entry,
                           const ash_tree_value *value);

/* True when the node's entry is set and was written since the count in its memory was taken. */
bool ash__tree_entry_updated(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory);

/* Gives the root blackboard's key of that name, or ASH_NOT_FOUND with the nearest. */
ash_status ash__tree_root_key(const ash__tree_program *program, const char *name,
                              const ash__tree_key **key, ash_error *err);

/* Gives the run's agent, which has the components, a fresh start on the run's program. */
void ash__tree_begin(ash__tree_run *run, ash_tree_state *state);

/* The components that an agent is given when it starts. */
extern const ash_component *const ash__tree_parts[4];

/* Runs a script, and gives whether its value is true if `truth` is not NULL. Returns false after
 * a fault. */
bool ash__tree_script_run(ash__tree_run *run, const ash__tree_node *node,
                          const ash__tree_script *script, bool *truth);

#endif

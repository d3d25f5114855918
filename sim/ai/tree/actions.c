/* actions.c: the built-in leaves. Like every node, one that meets a fault returns
 * ASH_TREE_RUNNING. */
#include "sim/ai/tree/builtins.h"

/* These share the signature of every tick function, whether or not they write to the agent's
 * memory. */
/* NOLINTBEGIN(readability-non-const-parameter) */

static ash_tree_result tick_always(ash__tree_run *run, const ash__tree_node *node,
                                   uint8_t *memory) {
    (void)run;
    (void)memory;
    return (ash_tree_result)node->variant;
}

static ash_tree_result success_if(bool condition) {
    return condition ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

/* Its memory is the tick on which it ends. */
static ash_tree_result tick_sleep(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    /* Until its parent resets it, a finished sleep stays finished. */
    uint64_t deadline = 0;
    memcpy(&deadline, &memory[node->memory], sizeof deadline);
    if (memory[node->status] == ASH_TREE_IDLE && !ash__tree_deadline(run, node, &deadline)) {
        return ASH_TREE_RUNNING;
    }

    memcpy(&memory[node->memory], &deadline, sizeof deadline);
    return ash_tick(run->call.world) >= deadline ? ASH_TREE_SUCCESS : ASH_TREE_RUNNING;
}

enum { IS_CONDITION = 1 };

static ash_tree_result tick_script(ash__tree_run *run, const ash__tree_node *node,
                                   uint8_t *memory) {
    (void)memory;
    bool truth = true;
    bool *wanted = node->variant == IS_CONDITION ? &truth : NULL;
    return ash__tree_script_run(run, node, node->script, wanted) ? success_if(truth)
                                                                 : ASH_TREE_RUNNING;
}

static ash_tree_result tick_was_updated(ash__tree_run *run, const ash__tree_node *node,
                                        uint8_t *memory) {
    return success_if(ash__tree_entry_updated(run, node, memory));
}

/* Gives the key that the first port names. There "{key}" means that the entry holds the name; and
 * one that the tree never mentions, which no node could read, gives NULL. */
static bool named_key(ash__tree_run *run, const ash__tree_node *node, const ash__tree_key **key) {
    if (node->operands[0].entry == ASH__NO_INDEX) {
        *key = run->program->keys.items[node->entry];
        return true;
    }

    ash_tree_value name;
    ash__tree_text storage;
    if (!ash__tree_need_port(run, node, 0, &name, storage)) {
        return false;
    }
    *key = ash__tree_key_find(run->program, node->scope, name.text);
    return true;
}

enum { KEY_PORT, VALUE_PORT };

/* A value from an entry that is not set fails the node, and is no fault. */
static ash_tree_result tick_set(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    (void)memory;
    const ash__tree_key *key = NULL;
    ash_tree_value value;
    ash__tree_text storage;
    if (!named_key(run, node, &key)) {
        return ASH_TREE_RUNNING;
    }
    if (!ash__tree_read_port(run, node, VALUE_PORT, &value, storage)) {
        return ASH_TREE_FAILURE;
    }
    if (!key) {
        return ASH_TREE_SUCCESS;
    }

    /* In version 4, text takes the type that the entry has. */
    const ash_tree_value_type held = ash__tree_load_entry(run, key->entry).type;
    const ash_tree_value_type type = key->type != ASH_TREE_ANY ? key->type : held;
    if (run->program->ast.format == 4 && value.type == ASH_TREE_TEXT &&
        !ash__tree_convert(&value, type, &value, NULL)) {
        return ash__tree_fault(run, node, "the entry \"%s\" is of type %s, and cannot be \"%s\"",
                               key->name, ash_tree_value_type_name(type), value.text);
    }

    return ash__tree_store_entry(run, node, key->entry, &value) ? ASH_TREE_SUCCESS
                                                                : ASH_TREE_RUNNING;
}

static ash_tree_result tick_unset(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    (void)memory;
    const ash__tree_key *key = NULL;
    if (!named_key(run, node, &key)) {
        return ASH_TREE_RUNNING;
    }

    /* As in BehaviorTree.CPP, a subtree cannot unset an entry of its parent. */
    if (key && key->scope == node->scope) {
        ash__tree_store_entry(run, node, key->entry, &(ash_tree_value){0});
    }
    return ASH_TREE_SUCCESS;
}

/* NOLINTEND(readability-non-const-parameter) */

static const ash_tree_port sleep_ports[] = {{.name = "msec", .type = ASH_TREE_INTEGER}, {0}};
static const ash_tree_port script_ports[] = {{.name = "code", .type = ASH_TREE_TEXT}, {0}};
static const ash_tree_port updated_ports[] = {{.name = "entry"}, {0}};
static const ash_tree_port unset_ports[] = {{.name = "key", .type = ASH_TREE_TEXT}, {0}};
static const ash_tree_port set_ports[] = {
    {.name = "output_key", .type = ASH_TREE_TEXT}, {.name = "value"}, {0}};

const ash__tree_impl ash__tree_actions[] = {
    {"AlwaysSuccess", ASH__TREE_ALL, .tick = tick_always, .variant = ASH_TREE_SUCCESS},
    {"AlwaysFailure", ASH__TREE_ALL, .tick = tick_always, .variant = ASH_TREE_FAILURE},
    {"Sleep", ASH__TREE_V4, .tick = tick_sleep, .memory_size = 8, .ports = sleep_ports},
    {"Script", ASH__TREE_V4, .tick = tick_script, .ports = script_ports,
     .prepare = ash__tree_prepare_script},
    {"ScriptCondition", ASH__TREE_V4, .tick = tick_script, .variant = IS_CONDITION,
     .ports = script_ports, .prepare = ash__tree_prepare_script},
    {"WasEntryUpdated", ASH__TREE_V4, .tick = tick_was_updated, .memory_size = sizeof(uint32_t),
     .keeps_memory = true, .ports = updated_ports, .prepare = ash__tree_prepare_entry},
    {"SetBlackboard", ASH__TREE_ALL, .tick = tick_set, .ports = set_ports,
     .prepare = ash__tree_prepare_entry},
    {"UnsetBlackboard", ASH__TREE_V4, .tick = tick_unset, .ports = unset_ports,
     .prepare = ash__tree_prepare_entry},
    {0},
};

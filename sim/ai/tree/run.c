/* run.c: what every node goes through, conditions and halts, and the calls that a host's node makes
 * while it runs. A fault unwinds by every node returning ASH_TREE_RUNNING, so that the branch at
 * fault is left marked as running, and one halt from the root then cleans it up. */
#include "sim/ai/tree/run.h"

/* ---- Conditions and halts ---- */

static void run_condition(ash__tree_run *run, const ash__tree_node *node, uint32_t condition) {
    if (node->conditions && node->conditions[condition]) {
        ash__tree_script_run(run, node, node->conditions[condition], NULL);
    }
}

/* True when the node has the condition, and it comes out as `wanted`. */
static bool fires(ash__tree_run *run, const ash__tree_node *node, uint32_t condition, bool wanted) {
    const ash__tree_script *script = node->conditions[condition];
    bool truth = false;
    return script && ash__tree_script_run(run, node, script, &truth) && truth == wanted;
}

/* Returns the result that a precondition forces, or ASH_TREE_IDLE. */
static ash_tree_result check_preconditions(ash__tree_run *run, const ash__tree_node *node,
                                           uint8_t *memory) {
    if (memory[node->status] == ASH_TREE_RUNNING && fires(run, node, ASH__WHILE, false)) {
        ash__tree_halt(run, node, memory);
        return ASH_TREE_SKIPPED;
    }

    /* The rest are checked only as the node starts, in BehaviorTree.CPP's order. */
    if (memory[node->status] != ASH_TREE_IDLE) {
        return ASH_TREE_IDLE;
    }

    if (fires(run, node, ASH__FAILURE_IF, true)) {
        return ASH_TREE_FAILURE;
    }
    if (fires(run, node, ASH__SUCCESS_IF, true)) {
        return ASH_TREE_SUCCESS;
    }
    if (fires(run, node, ASH__SKIP_IF, true) || fires(run, node, ASH__WHILE, false)) {
        return ASH_TREE_SKIPPED;
    }
    return ASH_TREE_IDLE;
}

ash_tree_result ash__tree_tick_guarded(ash__tree_run *run, const ash__tree_node *node,
                                       uint8_t *memory) {
    ash_tree_result result = check_preconditions(run, node, memory);
    if (ash__tree_faulted(run)) {
        run->not_running = memory[node->status] == ASH_TREE_RUNNING ? NULL : node;
        return ASH_TREE_RUNNING;
    }
    if (result == ASH_TREE_IDLE) {
        result = node->impl->tick(run, node, memory);
    }

    if (ash__tree_finished(result) && !ash__tree_faulted(run)) {
        run_condition(run, node, result == ASH_TREE_SUCCESS ? ASH__ON_SUCCESS : ASH__ON_FAILURE);
        run_condition(run, node, ASH__POST);
        run->not_running = ash__tree_faulted(run) ? node : NULL;
    }
    return result;
}

void ash__tree_reset_children(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                              uint32_t spared) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        if (i != spared) {
            ash__tree_reset(run, &node->children[i], memory);
        }
    }
}

/* The node hears first, then its children, and "_onHalted" runs last. */
void ash__tree_halt(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    const ash__tree_impl *impl = node->impl;
    if (impl->halt) {
        impl->halt(run, node, memory);
    }
    ash__tree_reset_children(run, node, memory, ASH__NO_INDEX);

    if (!impl->keeps_memory) {
        memset(&memory[node->memory], 0, impl->memory_size);
    }
    memory[node->status] = ASH_TREE_IDLE;
    run_condition(run, node, ASH__ON_HALTED);
}

/* ---- The host's nodes ---- */

/* One call instruction with many targets is mispredicted nearly always on a processor that is
 * hardened against Spectre, and that was most of a tick. So each type has an instruction of its
 * own, reached by plain branches. The differing indices keep a compiler from merging them. */
#define SITES_2(first) (host->site & 1 ? host->tick[(first) + 1](call) : host->tick[first](call))
#define SITES_4(first) (host->site & 2 ? SITES_2((first) + 2) : SITES_2(first))
#define SITES_8(first) (host->site & 4 ? SITES_4((first) + 4) : SITES_4(first))
#define SITES_16(first) (host->site & 8 ? SITES_8((first) + 8) : SITES_8(first))

ash_tree_result ash__tree_dispatch(const ash_tree_call *call, const ash__tree_host *host) {
    return host->site & 16 ? SITES_16(16) : SITES_16(0);
}

/* For a host's node that has children or conditions. Any other is called directly. */
static ash_tree_result tick_host(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    const ash_tree_result result = ash__tree_call_host(run, node, node->host, memory);
    if (ash__tree_finished(result)) {
        ash__tree_reset_children(run, node, memory, ASH__NO_INDEX);
    } else if (node->child_count > 0) {
        memory[node->status] = ASH_TREE_RUNNING;
    }
    return result;
}

/* A node whose condition faulted never started, or had finished, so the host hears of no halt. */
static void halt_host(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    if (node->host->type.halt && node->host->usable && node != run->not_running) {
        ash__tree_set_call(run, node, node->host, false);
        node->host->type.halt(&run->call);
    }
    memory[node->status] = ASH_TREE_IDLE;
}

const ash__tree_impl ash__tree_host_impls[] = {
    [ASH_TREE_ACTION] = {"Action", ASH__TREE_ALL, 0, 0, .tick = tick_host, .halt = halt_host},
    [ASH_TREE_CONDITION] = {"Condition", ASH__TREE_ALL, 0, 0, .tick = tick_host, .halt = halt_host},
    [ASH_TREE_DECORATOR] = {"Decorator", ASH__TREE_ALL, 1, 1, .tick = tick_host, .halt = halt_host},
    [ASH_TREE_CONTROL] = {"Control", ASH__TREE_ALL, 1, ASH_MAX_TREE_CHILDREN, .tick = tick_host,
                          .halt = halt_host},
};

/* ---- What a host's node may call ---- */

/* A call is const so that the host cannot change it. The run that it starts is not. */
static ash__tree_run *run_of(const ash_tree_call *call) {
    return (ash__tree_run *)call;
}

const ash_tree_value *ash_tree_input(const ash_tree_call *call, uint32_t port) {
    ash__tree_run *run = run_of(call);
    const ash__tree_node *node = run->called;
    if (port >= node->operand_count) {
        ash__tree_fault(run, node, "there is no port %u to read", (unsigned)port);
        return NULL;
    }

    if (node->operands[port].literal.type != ASH_TREE_ANY) {
        return &node->operands[port].literal;
    }
    ash__tree_input *input = &run->inputs[port];
    return ash__tree_read_port(run, node, port, &input->value, input->text) ? &input->value : NULL;
}

void ash_tree_output(const ash_tree_call *call, uint32_t port, const ash_tree_value *value) {
    ash__tree_run *run = run_of(call);
    const ash__tree_node *node = run->called;
    if (port >= node->operand_count || node->operands[port].port->direction == ASH_TREE_INPUT) {
        ash__tree_fault(run, node, "there is no output port %u to write", (unsigned)port);
        return;
    }

    const ash__tree_operand *operand = &node->operands[port];
    ash_tree_value converted = {0};
    ash__tree_text storage;
    if (value && !ash__tree_convert(value, operand->port->type, &converted, storage)) {
        ash__tree_fault(run, node, "the port \"%s\" is of type %s, and cannot take this %s",
                        operand->port->name, ash_tree_value_type_name(operand->port->type),
                        ash_tree_value_type_name(value->type));
    } else if (operand->entry != ASH__NO_INDEX) {
        ash__tree_store_entry(run, node, operand->entry, &converted);
    }
}

uint64_t *ash_tree_memory(const ash_tree_call *call) {
    const ash__tree_run *run = run_of(call);
    const ash__tree_node *node = run->called;
    return node->host->type.memory_words > 0 ? (void *)&run->memory[node->memory] : NULL;
}

ash_tree_result ash_tree_fail(const ash_tree_call *call, const char *cause) {
    return ash__tree_fault(run_of(call), run_of(call)->called, "%s", cause);
}

const ash_tree_node *ash_tree_called_node(const ash_tree_call *call) {
    return run_of(call)->called->source;
}

/* Ticks or resets a child, whose own calls would otherwise overwrite its parent's. */
static ash_tree_result visit_child(const ash_tree_call *call, uint32_t child, bool reset) {
    ash__tree_run *run = run_of(call);
    const ash__tree_node *node = run->called;
    if (child >= node->child_count) {
        return ash__tree_fault(run, node, "there is no child %u", (unsigned)child);
    }

    const bool starting = call->starting;
    ash_tree_result result = ASH_TREE_RUNNING;
    if (reset) {
        ash__tree_reset(run, &node->children[child], run->memory);
    } else if (!ash__tree_faulted(run)) {
        result = ash__tree_tick_and_clear(run, &node->children[child], run->memory);
    }

    ash__tree_set_call(run, node, node->host, starting);
    return result;
}

ash_tree_result ash_tree_tick_child(const ash_tree_call *call, uint32_t child) {
    return visit_child(call, child, false);
}

void ash_tree_reset_child(const ash_tree_call *call, uint32_t child) {
    visit_child(call, child, true);
}

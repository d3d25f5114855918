/* run.h: ticking, halting and resetting a node of any type. What every tick passes through is
 * inline. */
#ifndef ASH_TREE_RUN_H
#define ASH_TREE_RUN_H

#include "sim/ai/tree/script.h"

/* By ash_tree_node_kind. */
extern const ash__tree_impl ash__tree_host_impls[];

/* Calls the type's function. */
ash_tree_result ash__tree_dispatch(const ash_tree_call *call, const ash__tree_host *host);

/* Ticks a node that has conditions. */
ash__tree_tick ash__tree_tick_guarded;

/* Halts a running node and makes it idle. */
void ash__tree_halt(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory);

/* Resets each child of the node but `spared`, which may be ASH__NO_INDEX. */
void ash__tree_reset_children(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                              uint32_t spared);

/* Makes a node idle, with a halt if it is running. */
static ASH__HOT void ash__tree_reset(ash__tree_run *run, const ash__tree_node *node,
                                     uint8_t *memory) {
    if (memory[node->status] == ASH_TREE_RUNNING) {
        ash__tree_halt(run, node, memory);
    }
    memory[node->status] = ASH_TREE_IDLE;
}

/* Points the run's one ash_tree_call at a host's node. */
static ASH__HOT void ash__tree_set_call(ash__tree_run *run, const ash__tree_node *node,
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
    ash__tree_set_call(run, node, host, memory[node->status] != ASH_TREE_RUNNING);
    return ash__tree_checked(run, node, ash__tree_dispatch(&run->call, host));
}

/* Ticks a node, and leaves its status for the caller to store. */
static ASH__HOT ash_tree_result ash__tree_tick_node(ash__tree_run *run, const ash__tree_node *node,
                                                    uint8_t *memory) {
    const ash_tree_result result = node->leaf ? ash__tree_call_host(run, node, node->leaf, memory)
                                              : node->tick(run, node, memory);
    return ash__tree_faulted(run) ? ASH_TREE_RUNNING : result;
}

/* Ticks a node and stores its result, unless it was skipped. */
static ASH__HOT ash_tree_result ash__tree_tick_and_store(ash__tree_run *run,
                                                         const ash__tree_node *node,
                                                         uint8_t *memory) {
    const ash_tree_result result = ash__tree_tick_node(run, node, memory);
    if (result != ASH_TREE_SKIPPED) {
        memory[node->status] = (uint8_t)result;
    }
    return result;
}

/* The same, but a node that finishes is idle at once. */
static ASH__HOT ash_tree_result ash__tree_tick_and_clear(ash__tree_run *run,
                                                         const ash__tree_node *node,
                                                         uint8_t *memory) {
    const ash_tree_result result = ash__tree_tick_node(run, node, memory);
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

#endif

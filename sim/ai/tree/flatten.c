/* flatten.c: runs the plain parts of a tree as a jump table.
 *
 * Where nothing can be skipped, sequences, fallbacks, reactive nodes and simple decorators only
 * decide which node comes next. Such a region is flattened to its steps: the nodes just below it,
 * in order, each with the step that follows its success and its failure. Every jump is forwards,
 * and at most one step is running, so that step is the region's whole state. It is used in two
 * ways:
 * - a sequence that holds the running step is entered at the child that holds it;
 * - a jump over the running step means that a reactive node has dropped it, so it is halted. */
#include "sim/ai/tree/builtins.h"

/* While a step is running, a jump to `from` goes to `to`. An outer sequence's is further back. */
typedef struct shortcut {
    uint32_t from;
    uint32_t to;
    const struct shortcut *outer;
} shortcut;

/* Steps count from 1, so 0 is none. A jump to EXIT plus a result leaves the region with it. */
enum { EXIT = ASH_MAX_TREE_NODES + 1 };

struct ash__tree_step {
    const ash__tree_node *node;
    const ash__tree_host *leaf; /* These two are the node's, kept closer to hand. */
    uint32_t status;
    const shortcut *shortcuts;
    uint32_t next[ASH_TREE_FAILURE + 1]; /* By result. */
};

/* The region's memory is the running step, which may have come from a save. */
static ASH__HOT uint32_t running_step(const ash__tree_node *region, const uint8_t *memory) {
    uint16_t step;
    memcpy(&step, &memory[region->memory], sizeof step);
    return step <= region->step_count ? step : 0;
}

/* Returns the step that a jump to `at` really enters. One shortcut may lead to the start of an
 * inner sequence, which has another. */
static ASH__HOT uint32_t resume(const shortcut *shortcuts, uint32_t at) {
    const shortcut *each = shortcuts;
    while (each && each->from >= at) {
        if (each->from == at) {
            at = each->to;
            each = shortcuts;
        } else {
            each = each->outer;
        }
    }
    return at;
}

static ASH__HOT ash_tree_result tick_step(ash__tree_run *run, const struct ash__tree_step *step,
                                          uint8_t *memory, bool starting) {
    if (!step->leaf) {
        return ash__tree_tick_and_clear(run, step->node, memory);
    }

    ash__tree_set_call(run, step->node, step->leaf, starting);
    const ash_tree_result result = ash__tree_dispatch(&run->call, step->leaf);
    return ash__tree_faulted(run) ? ASH_TREE_RUNNING : result;
}

static ash_tree_result tick_region(ash__tree_run *run, const ash__tree_node *region,
                                   uint8_t *memory) {
    const struct ash__tree_step *steps = region->steps;
    const uint32_t running = running_step(region, memory);

    /* Step 0 is all zero, so with nothing running there are no shortcuts. */
    const shortcut *shortcuts = steps[running].shortcuts;
    uint32_t next = 1;
    uint32_t at = 0;

    while (next < EXIT) {
        at = resume(shortcuts, next);
        const struct ash__tree_step *step = &steps[at];
        const ash_tree_result result = tick_step(run, step, memory, at != running);

        /* Branches, and not an index, so that the processor can guess and run ahead. */
        if (result == ASH_TREE_SUCCESS) {
            next = step->next[ASH_TREE_SUCCESS];
        } else if (result == ASH_TREE_FAILURE) {
            next = step->next[ASH_TREE_FAILURE];
        } else {
            memory[step->status] = (uint8_t)ash__tree_checked(run, step->node, result);
            next = EXIT + ASH_TREE_RUNNING;
        }
        if (at == running && next != EXIT + ASH_TREE_RUNNING) {
            memory[step->status] = ASH_TREE_IDLE;
        }

        /* at < running < next, in one comparison. */
        if (running - at - 1 < next - at - 1) {
            ash__tree_reset(run, steps[running].node, memory);
        }
    }

    const ash_tree_result result = (ash_tree_result)(next - EXIT);
    const uint16_t left_running = result == ASH_TREE_RUNNING ? (uint16_t)at : 0;
    memcpy(&memory[region->memory], &left_running, sizeof left_running);
    return result;
}

static void halt_region(ash__tree_run *run, const ash__tree_node *region, uint8_t *memory) {
    const uint32_t running = running_step(region, memory);
    if (running > 0) {
        ash__tree_reset(run, region->steps[running].node, memory);
    }
}

static const ash__tree_impl region_impl = {
    .name = "region", .tick = tick_region, .memory_size = sizeof(uint16_t), .halt = halt_region};

/* ---- Flattening ---- */

static bool only_routes(const ash__tree_node *node) {
    return node->impl->flow & ASH__FLOW_ROUTES && !node->may_skip;
}

/* Marks the nodes that are flattened into the region, and counts the steps under each. */
static void count_steps(ash__tree_node *node) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        ash__tree_node *child = &node->children[i];
        child->flattened = only_routes(child) && !child->conditions;
        if (child->flattened) {
            count_steps(child);
        }
        node->step_count += child->flattened ? child->step_count : 1;
    }
}

/* Lays out the steps under a node, from `first`. `node_step` says where the node's own results
 * lead. */
static ash_status lay_steps(ash__tree_compiler *compiler, struct ash__tree_step *steps,
                            const ash__tree_node *node, uint32_t first,
                            const struct ash__tree_step *node_step) {
    const uint32_t flow = node->impl->flow;
    const uint32_t onward = flow & ASH__FLOW_FALLS_BACK ? ASH_TREE_FAILURE : ASH_TREE_SUCCESS;
    uint32_t at = first;

    for (uint32_t i = 0; i < node->child_count; i++) {
        const ash__tree_node *child = &node->children[i];
        const uint32_t after = at + (child->flattened ? child->step_count : 1);
        struct ash__tree_step step = *node_step;
        step.node = child;
        step.leaf = child->leaf;
        step.status = child->status;

        if (flow & ASH__FLOW_MAPS) {
            step.next[ASH_TREE_SUCCESS] = node_step->next[ash__tree_map(node, ASH_TREE_SUCCESS)];
            step.next[ASH_TREE_FAILURE] = node_step->next[ash__tree_map(node, ASH_TREE_FAILURE)];
        } else if (i + 1 < node->child_count) {
            step.next[onward] = after;
        }

        if (flow & ASH__FLOW_RESUMES && i > 0) {
            shortcut *added = ash__tree_obtain(&compiler->program->ast.arena, 1, sizeof *added);
            if (!added) {
                return ash_no_memory(compiler->err);
            }
            *added = (shortcut){first, at, node_step->shortcuts};
            step.shortcuts = added;
        }

        steps[at] = step;
        if (child->flattened) {
            ASH_TRY(lay_steps(compiler, steps, child, at, &step));
        }
        at = after;
    }
    return ASH_OK;
}

static ash_status make_region(ash__tree_compiler *compiler, ash__tree_node *node) {
    count_steps(node);
    struct ash__tree_step *steps =
        ash__tree_obtain(&compiler->program->ast.arena, node->step_count + 1, sizeof *steps);
    if (!steps) {
        return ash_no_memory(compiler->err);
    }

    const struct ash__tree_step exits = {
        .next = {EXIT, EXIT + ASH_TREE_RUNNING, EXIT + ASH_TREE_SUCCESS, EXIT + ASH_TREE_FAILURE}};
    ASH_TRY(lay_steps(compiler, steps, node, 1, &exits));

    node->steps = steps;
    node->impl = &region_impl;
    return ASH_OK;
}

ash_status ash__tree_flatten(ash__tree_compiler *compiler, ash__tree_node *node) {
    return !node->flattened && only_routes(node) ? make_region(compiler, node) : ASH_OK;
}

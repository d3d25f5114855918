/* controls.c: the built-in nodes that have several children.
 *
 * BehaviorTree.CPP resets all the children whenever a control finishes. Sequences and reactive
 * nodes get the same effect for less: a child is made idle as it finishes, and the node remembers
 * which other one may still need a halt. Where nothing can be skipped, flatten.c replaces them.
 */
#include "sim/ai/tree/builtins.h"

/* A control's memory is one cursor: the index of a child, and these. */
enum {
    INDEX = 0x3fff,
    RAN = 0x4000,    /* Some child was not skipped. */
    SKIPPED = 0x8000 /* Some child was, and so may be left marked as running. */
};

/* A node's memory is unaligned, so it is copied in and out. */
static uint32_t cursor_of(const ash__tree_node *node, const uint8_t *memory) {
    uint16_t cursor;
    memcpy(&cursor, &memory[node->memory], sizeof cursor);
    return cursor;
}

static void set_cursor(const ash__tree_node *node, uint8_t *memory, uint32_t cursor) {
    const uint16_t narrow = (uint16_t)cursor;
    memcpy(&memory[node->memory], &narrow, sizeof narrow);
}

/* Ends a control: halts what is still running, and rewinds the cursor. */
static ash_tree_result finish(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                              ash_tree_result result) {
    ash__tree_reset_children(run, node, memory, ASH__NO_INDEX);
    set_cursor(node, memory, 0);
    return result;
}

/* A control that is skipped stays marked as running until its parent resets it. */
static ash_tree_result skip(const ash__tree_node *node, uint8_t *memory) {
    memory[node->status] = ASH_TREE_RUNNING;
    return ASH_TREE_SKIPPED;
}

/* ---- Sequences and fallbacks ---- */

/* Variants. One that yields returns running after a child that started and finished in one tick.
 * One that remembers keeps its index after the result that ends the walk. */
enum { YIELDS = 1, REMEMBERS = 2 };

/* Returns the result that leads to the next child. */
static ash_tree_result onward_of(const ash__tree_node *node) {
    return node->impl->flow & ASH__FLOW_FALLS_BACK ? ASH_TREE_FAILURE : ASH_TREE_SUCCESS;
}

/* Goes on through the first `count` children. */
static ash_tree_result walk(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                            uint32_t count) {
    const ash_tree_result onward = onward_of(node);
    const uint32_t cursor = cursor_of(node, memory);
    uint32_t flags = cursor & (RAN | SKIPPED);
    ash_tree_result outcome = onward;

    /* Children that were passed before this start do not count as skipped. */
    if (node->variant & REMEMBERS && (cursor & INDEX) > 0 &&
        memory[node->status] == ASH_TREE_IDLE) {
        flags |= RAN;
    }

    for (uint32_t index = cursor & INDEX; index < count; index++) {
        const ash__tree_node *child = &node->children[index];
        const bool was_idle = node->variant & YIELDS && memory[child->status] == ASH_TREE_IDLE;
        const ash_tree_result result = ash__tree_tick_node(run, child, memory);

        if (result == onward) {
            memory[child->status] = ASH_TREE_IDLE;
            flags |= RAN;
            if (was_idle && index + 1 < count) {
                set_cursor(node, memory, flags | (index + 1));
                return ASH_TREE_RUNNING;
            }
        } else if (result == ASH_TREE_RUNNING) {
            memory[child->status] = ASH_TREE_RUNNING;
            set_cursor(node, memory, flags | index);
            return ASH_TREE_RUNNING;
        } else if (result == ASH_TREE_SKIPPED) {
            flags |= SKIPPED;
        } else {
            memory[child->status] = ASH_TREE_IDLE;
            if (node->variant & REMEMBERS) {
                set_cursor(node, memory, flags | index);
                return result;
            }
            flags |= RAN;
            outcome = result;
            break;
        }
    }

    /* With no child skipped, all are idle already, and none needs a reset. */
    if (flags & SKIPPED) {
        return finish(run, node, memory, flags & RAN ? outcome : skip(node, memory));
    }
    set_cursor(node, memory, 0);
    return outcome;
}

static ash_tree_result tick_walk(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    return walk(run, node, memory, node->child_count);
}

/* The cursor is one more than the index of the only child that is running, or 0. */
static ash_tree_result tick_reactive(ash__tree_run *run, const ash__tree_node *node,
                                     uint8_t *memory) {
    const ash_tree_result onward = onward_of(node);
    const uint32_t count = node->child_count;
    bool ran = false;

    for (uint32_t index = 0; index < count; index++) {
        const ash__tree_node *child = &node->children[index];
        const ash_tree_result result = ash__tree_tick_node(run, child, memory);

        if (result == onward) {
            memory[child->status] = ASH_TREE_IDLE;
            ran = true;
        } else if (result == ASH_TREE_SKIPPED) {
            ash__tree_reset(run, child, memory);
        } else {
            const bool running = result == ASH_TREE_RUNNING;
            const uint32_t previous = cursor_of(node, memory);
            memory[child->status] = running ? ASH_TREE_RUNNING : ASH_TREE_IDLE;
            set_cursor(node, memory, running ? index + 1 : 0);

            /* A later child that was running is no longer reached. It is halted after the new one
             * has ticked, as in BehaviorTree.CPP. */
            if (previous > index + 1 && previous <= count) {
                ash__tree_reset(run, &node->children[previous - 1], memory);
            }
            return result;
        }
    }

    set_cursor(node, memory, 0);
    return ran ? onward : skip(node, memory);
}

/* ---- Parallels. A child has finished when its status says so. ---- */

/* Turns a threshold into a number of children, where a negative one counts from the end. */
static bool count_threshold(const ash__tree_node *node, double threshold, uint32_t *count) {
    const double counted = threshold < 0 ? node->child_count + threshold + 1 : threshold;
    *count = counted > 0 && counted <= node->child_count ? (uint32_t)counted : 0;
    return counted <= node->child_count;
}

/* A literal is checked at load. An entry reads as 0 here, and is checked on each tick instead. */
static ash_status check_thresholds(ash__tree_compiler *compiler, ash__tree_node *node) {
    for (uint32_t port = 0; port < node->operand_count; port++) {
        uint32_t count = 0;
        if (!count_threshold(node, node->operands[port].literal.number, &count)) {
            return ash_fail(compiler->err, ASH_BAD_DATA, "\"%s\" is more than the %u children",
                            node->operands[port].port->name, (unsigned)node->child_count);
        }
    }
    return ASH_OK;
}

typedef struct threshold {
    uint32_t count;
    bool from_end;
} threshold;

static bool read_threshold(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                           threshold *read) {
    double number = 0;
    if (!ash__tree_need_number(run, node, port, &number)) {
        return false;
    }

    read->from_end = number < 0;
    if (!count_threshold(node, number, &read->count)) {
        ash__tree_fault(run, node, "\"%s\" is more than the %u children",
                        node->operands[port].port->name, (unsigned)node->child_count);
        return false;
    }
    return true;
}

static ash_tree_result status_of(const ash__tree_node *node, const uint8_t *memory,
                                 uint32_t child) {
    return (ash_tree_result)memory[node->children[child].status];
}

static uint32_t count_children(const ash__tree_node *node, const uint8_t *memory,
                               ash_tree_result status) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        count += status_of(node, memory, i) == status;
    }
    return count;
}

/* The counts are checked after each child, so the later children miss the tick that decides it. */
static ash_tree_result tick_parallel(ash__tree_run *run, const ash__tree_node *node,
                                     uint8_t *memory) {
    threshold success;
    threshold failure;
    if (!read_threshold(run, node, 0, &success) || !read_threshold(run, node, 1, &failure)) {
        return ASH_TREE_RUNNING;
    }

    uint32_t successes = count_children(node, memory, ASH_TREE_SUCCESS);
    uint32_t failures = count_children(node, memory, ASH_TREE_FAILURE);
    uint32_t skips = 0;

    for (uint32_t i = 0; i < node->child_count && !ash__tree_faulted(run); i++) {
        if (!ash__tree_finished(status_of(node, memory, i))) {
            const ash_tree_result result =
                ash__tree_tick_and_store(run, &node->children[i], memory);
            successes += result == ASH_TREE_SUCCESS;
            failures += result == ASH_TREE_FAILURE;
            skips += result == ASH_TREE_SKIPPED;
        }

        if (successes + (success.from_end ? skips : 0) >= success.count) {
            return finish(run, node, memory, ASH_TREE_SUCCESS);
        }

        /* It also fails once too few children are left to succeed. */
        if (failures == failure.count || node->child_count - failures < success.count) {
            return finish(run, node, memory, ASH_TREE_FAILURE);
        }
    }
    return skips == node->child_count ? skip(node, memory) : ASH_TREE_RUNNING;
}

/* Version 3 counts again from the left on every tick. */
static ash_tree_result tick_parallel_v3(ash__tree_run *run, const ash__tree_node *node,
                                        uint8_t *memory) {
    threshold success;
    threshold failure;
    if (!read_threshold(run, node, 0, &success) || !read_threshold(run, node, 1, &failure)) {
        return ASH_TREE_RUNNING;
    }

    uint32_t successes = 0;
    uint32_t failures = 0;
    for (uint32_t i = 0; i < node->child_count && !ash__tree_faulted(run); i++) {
        ash_tree_result result = status_of(node, memory, i);
        if (!ash__tree_finished(result)) {
            result = ash__tree_tick_and_store(run, &node->children[i], memory);
        }

        if (result == ASH_TREE_SUCCESS && ++successes == success.count) {
            return finish(run, node, memory, ASH_TREE_SUCCESS);
        }
        if (result == ASH_TREE_FAILURE &&
            (++failures == failure.count || node->child_count - failures < success.count)) {
            return finish(run, node, memory, ASH_TREE_FAILURE);
        }
    }
    return ASH_TREE_RUNNING;
}

static ash_tree_result tick_parallel_all(ash__tree_run *run, const ash__tree_node *node,
                                         uint8_t *memory) {
    threshold failure;
    if (!read_threshold(run, node, 0, &failure)) {
        return ASH_TREE_RUNNING;
    }

    uint32_t skips = 0;
    bool running = false;
    for (uint32_t i = 0; i < node->child_count && !ash__tree_faulted(run); i++) {
        if (!ash__tree_finished(status_of(node, memory, i))) {
            const ash_tree_result result =
                ash__tree_tick_and_store(run, &node->children[i], memory);
            skips += result == ASH_TREE_SKIPPED;
            running = running || result == ASH_TREE_RUNNING;
        }
    }

    if (skips == node->child_count) {
        return skip(node, memory);
    }
    if (running) {
        return ASH_TREE_RUNNING;
    }
    const bool failed = count_children(node, memory, ASH_TREE_FAILURE) >= failure.count;
    return finish(run, node, memory, failed ? ASH_TREE_FAILURE : ASH_TREE_SUCCESS);
}

/* ---- Branches ---- */

static ash_tree_result tick_condition(ash__tree_run *run, const ash__tree_node *node,
                                      uint8_t *memory) {
    const ash_tree_result result = ash__tree_tick_and_store(run, &node->children[0], memory);
    return result == ASH_TREE_SKIPPED ? ash__tree_fault(run, node, "its condition was skipped")
                                      : result;
}

static ash_tree_result tick_branch(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                                   uint32_t branch) {
    memory[node->status] = ASH_TREE_RUNNING;
    set_cursor(node, memory, branch);

    const ash_tree_result result = ash__tree_tick_and_store(run, &node->children[branch], memory);
    return result == ASH_TREE_RUNNING ? result : finish(run, node, memory, result);
}

/* The cursor is the branch that is running, or 0 while the condition has yet to finish. */
static ash_tree_result tick_if_then_else(ash__tree_run *run, const ash__tree_node *node,
                                         uint8_t *memory) {
    uint32_t branch = cursor_of(node, memory);
    if (branch == 0) {
        const ash_tree_result condition = tick_condition(run, node, memory);
        if (condition == ASH_TREE_RUNNING) {
            return condition;
        }
        branch = condition == ASH_TREE_SUCCESS ? 1 : 2;
    }

    /* With no else, BehaviorTree.CPP fails without resetting the condition. */
    return branch < node->child_count ? tick_branch(run, node, memory, branch) : ASH_TREE_FAILURE;
}

/* The condition is ticked every time, and the branch that it no longer picks is halted. */
static ash_tree_result tick_while_do_else(ash__tree_run *run, const ash__tree_node *node,
                                          uint8_t *memory) {
    const ash_tree_result condition = tick_condition(run, node, memory);
    if (condition == ASH_TREE_RUNNING) {
        return condition;
    }

    const uint32_t branch = condition == ASH_TREE_SUCCESS ? 1 : 2;
    if (node->child_count == 3) {
        ash__tree_reset(run, &node->children[3 - branch], memory);
    }
    return branch < node->child_count ? tick_branch(run, node, memory, branch)
                                      : finish(run, node, memory, ASH_TREE_FAILURE);
}

enum { MATCHES_NUMBERS = 1 };

/* Version 4 also compares as numbers, so that "1.0" matches "1". */
static bool matches(const ash__tree_node *node, const char *variable, const char *wanted) {
    if (strcmp(variable, wanted) == 0) {
        return true;
    }

    const ash_tree_value first = ash__tree_parse_value(variable);
    const ash_tree_value second = ash__tree_parse_value(wanted);
    return node->variant == MATCHES_NUMBERS && ash__tree_numeric(&first) &&
           ash__tree_numeric(&second) && ash__tree_nearly_equal(first.number, second.number);
}

/* Returns the child of the first case that matches, or the last child, which is the default. */
static uint32_t pick_case(ash__tree_run *run, const ash__tree_node *node) {
    const uint32_t last = node->child_count - 1;
    ash_tree_value variable;
    ash__tree_text variable_text;
    if (!ash__tree_read_port(run, node, 0, &variable, variable_text)) {
        return last;
    }

    for (uint32_t i = 0; i < last; i++) {
        ash_tree_value wanted;
        ash__tree_text wanted_text;
        if (ash__tree_read_port(run, node, i + 1, &wanted, wanted_text) &&
            matches(node, variable.text, wanted.text)) {
            return i;
        }
    }
    return last;
}

/* The cursor is as in a reactive node. */
static ash_tree_result tick_switch(ash__tree_run *run, const ash__tree_node *node,
                                   uint8_t *memory) {
    const uint32_t pick = pick_case(run, node);
    const uint32_t previous = cursor_of(node, memory);
    if (previous > 0 && previous <= node->child_count && previous != pick + 1) {
        ash__tree_reset(run, &node->children[previous - 1], memory);
    }

    const ash_tree_result result = ash__tree_tick_and_store(run, &node->children[pick], memory);
    set_cursor(node, memory, result == ASH_TREE_RUNNING ? pick + 1 : 0);
    return ash__tree_finished(result) ? finish(run, node, memory, result) : result;
}

/* ---- TryCatch. It is in the catch when its cursor is at the last child. ---- */

static ash_tree_result tick_try_catch(ash__tree_run *run, const ash__tree_node *node,
                                      uint8_t *memory) {
    const uint32_t last = node->child_count - 1;
    if (cursor_of(node, memory) != last) {
        const ash_tree_result tried = walk(run, node, memory, last);
        if (tried != ASH_TREE_FAILURE) {
            return tried;
        }
    }

    const ash_tree_result caught = tick_branch(run, node, memory, last);
    return caught == ASH_TREE_RUNNING ? caught : ASH_TREE_FAILURE;
}

/* With catch_on_halt, a halt outside the catch gives that one tick, to clean up. */
static void halt_try_catch(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    const uint32_t last = node->child_count - 1;
    ash_tree_value catches;
    if (cursor_of(node, memory) == last || !ash__tree_read_port(run, node, 0, &catches, NULL) ||
        catches.number == 0) {
        return;
    }

    /* Catches inside catches can double the work at each level, so each counts as a loop. */
    if (run->loops_left > 0) {
        run->loops_left--;
        ash__tree_reset_children(run, node, memory, last);
        ash__tree_tick_and_store(run, &node->children[last], memory);
    }
}

/* ---- The table ---- */

/* clang-format off */
#define COUNT(name, value) {name, ASH_TREE_INTEGER, .initial = (value)}
#define TEXT(name) {name, ASH_TREE_TEXT, .optional = true}
#define TWO_CASES TEXT("variable"), TEXT("case_1"), TEXT("case_2")
#define FOUR_CASES TWO_CASES, TEXT("case_3"), TEXT("case_4")

static const ash_tree_port parallel_ports[] = {
    COUNT("success_count", "-1"), COUNT("failure_count", "1"), {0}};
static const ash_tree_port parallel_v3_ports[] = {
    COUNT("success_threshold", NULL), COUNT("failure_threshold", "1"), {0}};
static const ash_tree_port parallel_all_ports[] = {COUNT("max_failures", "1"), {0}};
static const ash_tree_port try_catch_ports[] = {
    {"catch_on_halt", ASH_TREE_BOOL, .initial = "false"}, {0}};
static const ash_tree_port switch_ports[][8] = {
    {TWO_CASES}, {TWO_CASES, TEXT("case_3")}, {FOUR_CASES}, {FOUR_CASES, TEXT("case_5")},
    {FOUR_CASES, TEXT("case_5"), TEXT("case_6")}};

#define CONTROL(name, formats, least, most, ...) \
    {name, formats, least, most, .memory_size = 2, .tick = __VA_ARGS__}
#define MANY ASH_MAX_TREE_CHILDREN
#define ROUTER(name, tick, flags) \
    CONTROL(name, ASH__TREE_ALL, 1, MANY, tick, .flow = ASH__FLOW_ROUTES | (flags))
#define SWITCH(cases) \
    CONTROL("Switch" #cases, ASH__TREE_V3, (cases) + 1, (cases) + 1, tick_switch, \
            .ports = switch_ports[(cases) - 2]), \
    CONTROL("Switch" #cases, ASH__TREE_V4, (cases) + 1, (cases) + 1, tick_switch, \
            MATCHES_NUMBERS, .ports = switch_ports[(cases) - 2])

const ash__tree_impl ash__tree_controls[] = {
    ROUTER("Sequence", tick_walk, ASH__FLOW_RESUMES),
    ROUTER("Fallback", tick_walk, ASH__FLOW_RESUMES | ASH__FLOW_FALLS_BACK),
    ROUTER("ReactiveSequence", tick_reactive, 0),
    ROUTER("ReactiveFallback", tick_reactive, ASH__FLOW_FALLS_BACK),
    CONTROL("AsyncSequence", ASH__TREE_V4, 1, MANY, tick_walk, YIELDS),
    CONTROL("AsyncFallback", ASH__TREE_V4, 1, MANY, tick_walk, YIELDS,
            .flow = ASH__FLOW_FALLS_BACK),
    CONTROL("SequenceWithMemory", ASH__TREE_V4, 1, MANY, tick_walk, YIELDS | REMEMBERS,
            .keeps_memory = true),
    CONTROL("SequenceStar", ASH__TREE_V3, 1, MANY, tick_walk, REMEMBERS),
    CONTROL("Parallel", ASH__TREE_V4, 1, MANY, tick_parallel, .ports = parallel_ports,
            .prepare = check_thresholds),
    CONTROL("Parallel", ASH__TREE_V3, 1, MANY, tick_parallel_v3, .ports = parallel_v3_ports,
            .prepare = check_thresholds),
    CONTROL("ParallelAll", ASH__TREE_V4, 1, MANY, tick_parallel_all, .ports = parallel_all_ports,
            .prepare = check_thresholds),
    CONTROL("IfThenElse", ASH__TREE_ALL, 2, 3, tick_if_then_else),
    CONTROL("WhileDoElse", ASH__TREE_ALL, 2, 3, tick_while_do_else),
    CONTROL("TryCatch", ASH__TREE_V4, 2, MANY, tick_try_catch, .ports = try_catch_ports,
            .halt = halt_try_catch),
    SWITCH(2), SWITCH(3), SWITCH(4), SWITCH(5), SWITCH(6),
    {0},
};
/* clang-format on */

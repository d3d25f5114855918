/* decorators.c: the built-in nodes that have one child, which is idle again as soon as it finishes.
 * Most mark themselves as running before they tick it, as in BehaviorTree.CPP. That shows when the
 * child is skipped, because the parent then halts them. */
#include "sim/ai/tree/builtins.h"

static ASH__HOT ash_tree_result tick_child(ash__tree_run *run, const ash__tree_node *node,
                                           uint8_t *memory) {
    memory[node->status] = ASH_TREE_RUNNING;
    return ash__tree_tick_and_clear(run, node->children, memory);
}

/* ---- Those that change a result ---- */

/* Packs the table that ash__tree_map reads. */
#define GIVES(on_success, on_failure, on_skipped)                                                  \
    (ASH_TREE_RUNNING << 4 * ASH_TREE_RUNNING | ASH_TREE_##on_success << 4 * ASH_TREE_SUCCESS |    \
     ASH_TREE_##on_failure << 4 * ASH_TREE_FAILURE |                                               \
     ASH_TREE_##on_skipped << 4 * ASH_TREE_SKIPPED)

static ash_tree_result tick_mapping(ash__tree_run *run, const ash__tree_node *node,
                                    uint8_t *memory) {
    return ash__tree_map(node, tick_child(run, node, memory));
}

/* ---- Repeat and RetryUntilSuccessful ---- */

enum { RETRIES = 1, YIELDS = 2 };

/* -1 means for ever. */
static bool has_rounds_left(uint32_t done, double rounds) {
    return rounds == -1 || done < rounds;
}

/* Its memory is the count of rounds done. Going round again within a tick spends one of the agent's
 * loops, so that a tree which repeats for ever cannot hang the world. */
static ash_tree_result tick_rounds(ash__tree_run *run, const ash__tree_node *node,
                                   uint8_t *memory) {
    const ash_tree_result again = node->variant & RETRIES ? ASH_TREE_FAILURE : ASH_TREE_SUCCESS;
    ash_tree_result result = again;
    double rounds = 0;
    uint32_t done = 0;
    memcpy(&done, &memory[node->memory], sizeof done);
    if (!ash__tree_need_number(run, node, 0, &rounds)) {
        return ASH_TREE_RUNNING;
    }

    while (result == again && has_rounds_left(done, rounds)) {
        const bool was_idle = memory[node->children->status] == ASH_TREE_IDLE;
        result = tick_child(run, node, memory);
        if (result != again) {
            break;
        }

        /* Version 4 reads the number of attempts again after each one. */
        done++;
        if (node->variant == (RETRIES | YIELDS) && !ash__tree_need_number(run, node, 0, &rounds)) {
            return ASH_TREE_RUNNING;
        }

        if (!has_rounds_left(done, rounds)) {
            break;
        }
        if ((node->variant & YIELDS && was_idle) || run->loops_left == 0) {
            result = ASH_TREE_RUNNING;
        } else {
            run->loops_left--;
        }
    }

    if (result == ASH_TREE_SKIPPED) {
        ash__tree_reset(run, node->children, memory);
    }
    done = ash__tree_finished(result) ? 0 : done;
    memcpy(&memory[node->memory], &done, sizeof done);
    return result;
}

/* ---- Gates ---- */

/* Returns ASH_TREE_IDLE for a name that is no result. */
static ash_tree_result result_named(const char *name) {
    static const char names[][8] = {"RUNNING", "SUCCESS", "FAILURE", "SKIPPED"};
    for (uint32_t i = 0; i < ASH_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return (ash_tree_result)(ASH_TREE_RUNNING + i);
        }
    }
    return ASH_TREE_IDLE;
}

#define NOT_A_RESULT "\"%s\" is \"%s\", and must be SUCCESS, FAILURE, RUNNING or SKIPPED"

/* A node that has a result among its ports has it last. */
static ash_status check_result(ash__tree_compiler *compiler, ash__tree_node *node) {
    ash__tree_operand *operand = &node->operands[node->operand_count - 1];
    if (operand->literal.text && operand->literal.text[0] == '\0') {
        operand->literal.text = operand->port->initial;
    }

    const char *name = operand->literal.text;
    return name && result_named(name) == ASH_TREE_IDLE
               ? ash_fail(compiler->err, ASH_BAD_DATA, NOT_A_RESULT, operand->port->name, name)
               : ASH_OK;
}

static ash_tree_result read_result(ash__tree_run *run, const ash__tree_node *node) {
    const uint32_t port = node->operand_count - 1;
    ash_tree_value name;
    ash__tree_text storage;
    if (!ash__tree_need_port(run, node, port, &name, storage)) {
        return ASH_TREE_RUNNING;
    }

    const ash_tree_result result = result_named(name.text);
    return result == ASH_TREE_IDLE ? ash__tree_fault(run, node, NOT_A_RESULT,
                                                     node->operands[port].port->name, name.text)
                                   : result;
}

/* Its memory is the result, once there is one. */
static ash_tree_result tick_run_once(ash__tree_run *run, const ash__tree_node *node,
                                     uint8_t *memory) {
    const ash_tree_result remembered = (ash_tree_result)memory[node->memory];
    if (ash__tree_finished(remembered)) {
        ash_tree_value skips;
        const bool given = ash__tree_read_port(run, node, 0, &skips, NULL);
        return given && skips.number == 0 ? remembered : ASH_TREE_SKIPPED;
    }

    const ash_tree_result result = tick_child(run, node, memory);
    if (ash__tree_finished(result)) {
        memory[node->memory] = (uint8_t)result;
    }
    return result;
}

static ash_status prepare_precondition(ash__tree_compiler *compiler, ash__tree_node *node) {
    ASH_TRY(ash__tree_prepare_script(compiler, node));
    return check_result(compiler, node);
}

/* Its memory says that the script was true, and the child has not finished since. */
static ash_tree_result tick_precondition(ash__tree_run *run, const ash__tree_node *node,
                                         uint8_t *memory) {
    bool open = memory[node->memory] != 0;
    if (!open && !ash__tree_script_run(run, node, node->script, &open)) {
        return ASH_TREE_RUNNING;
    }
    if (!open) {
        return read_result(run, node);
    }

    const ash_tree_result result = ash__tree_tick_and_clear(run, node->children, memory);
    memory[node->memory] = !ash__tree_finished(result);
    return result;
}

/* Its memory is the entry's count of writes, and then whether the child is running. */
enum { CHILD_RUNNING = sizeof(uint32_t) };

static ash_tree_result tick_if_updated(ash__tree_run *run, const ash__tree_node *node,
                                       uint8_t *memory) {
    if (!memory[node->memory + CHILD_RUNNING] && !ash__tree_entry_updated(run, node, memory)) {
        return (ash_tree_result)node->variant;
    }

    const ash_tree_result result = ash__tree_tick_and_clear(run, node->children, memory);
    memory[node->memory + CHILD_RUNNING] = result == ASH_TREE_RUNNING;
    return result;
}

static void halt_if_updated(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    (void)run;
    memory[node->memory + CHILD_RUNNING] = false;
}

/* A value that is missing, or not of the variant's type, is a mismatch and no fault. */
static bool read_checked(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage) {
    return ash__tree_read_port(run, node, port, value, storage) &&
           ash__tree_convert(value, (ash_tree_value_type)node->variant, value, storage);
}

static bool values_match(ash__tree_run *run, const ash__tree_node *node) {
    ash_tree_value first;
    ash_tree_value second;
    ash__tree_text storage[2];
    if (!read_checked(run, node, 0, &first, storage[0]) ||
        !read_checked(run, node, 1, &second, storage[1])) {
        return false;
    }

    return first.type == ASH_TREE_TEXT ? strcmp(first.text, second.text) == 0
                                       : ash__tree_nearly_equal(first.number, second.number);
}

/* Version 3's BlackboardCheck nodes: the child runs for as long as two ports are equal. */
static ash_tree_result tick_check(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    if (values_match(run, node)) {
        return tick_child(run, node, memory);
    }

    ash__tree_reset(run, node->children, memory);
    return read_result(run, node);
}

/* ---- Loops over a queue, which is text with ";" between the items ---- */

typedef struct loop_memory {
    uint32_t offset;   /* Of the next item. */
    uint16_t has_copy; /* A queue from an entry has been copied, as it was at the start. */
    uint16_t child_running;
} loop_memory;
_Static_assert(offsetof(loop_memory, has_copy) == 4 && offsetof(loop_memory, child_running) == 6 &&
                   sizeof(loop_memory) == 8,
               "saves hold these bytes");

enum { QUEUE_PORT, VALUE_PORT };

/* Reads the item at the start of `queue`, and gives its length. */
static bool read_item(const ash__tree_node *node, const char *queue, size_t *length,
                      ash_tree_value *item, char *storage) {
    *length = strcspn(queue, ";");
    if (*length > ASH_MAX_TREE_TEXT) {
        return false;
    }

    memcpy(storage, queue, *length);
    storage[*length] = '\0';
    const ash_tree_value text = {.type = ASH_TREE_TEXT, .text = storage};
    return ash__tree_convert(&text, (ash_tree_value_type)node->variant, item, NULL);
}

#define BAD_ITEM "the queue has an item that is too long, or not of type %s, at \"%.40s\""

/* A literal queue is checked now. One from an entry gets a hidden entry for its copy, so that the
 * child may change the original. */
static ash_status prepare_loop(ash__tree_compiler *compiler, ash__tree_node *node) {
    const char *queue = node->operands[QUEUE_PORT].literal.text;
    if (!queue) {
        ash__tree_key *copy = NULL;
        ASH_TRY(ash__tree_key_add(compiler, node->scope, NULL, &copy));
        node->entry = copy->entry;
    } else {
        node->entry = (uint32_t)strlen(queue);
    }

    while (queue && *queue != '\0') {
        size_t length = 0;
        ash_tree_value item;
        ash__tree_text storage;
        if (!read_item(node, queue, &length, &item, storage)) {
            return ash_fail(compiler->err, ASH_BAD_DATA, BAD_ITEM,
                            ash_tree_value_type_name((ash_tree_value_type)node->variant), queue);
        }
        queue += length + (queue[length] == ';');
    }
    return check_result(compiler, node);
}

/* Returns what is left of the queue. The node's `entry` is a literal's length, or else the entry
 * that holds the copy. */
static const char *rest_of_queue(ash__tree_run *run, const ash__tree_node *node,
                                 loop_memory *loop) {
    const char *literal = node->operands[QUEUE_PORT].literal.text;
    if (literal) {
        return loop->offset < node->entry ? literal + loop->offset : "";
    }

    ash_tree_value queue;
    ash__tree_text storage;
    if (!loop->has_copy) {
        loop->has_copy = ash__tree_read_port(run, node, QUEUE_PORT, &queue, storage) &&
                         ash__tree_store_entry(run, node, node->entry, &queue);
    }

    queue = ash__tree_load_entry(run, node->entry);
    const bool left = loop->has_copy && queue.text && loop->offset < strlen(queue.text);
    return left ? queue.text + loop->offset : "";
}

/* Moves the next item to the value's entry. Returns false when there is none. */
static bool pop_item(ash__tree_run *run, const ash__tree_node *node, loop_memory *loop) {
    const char *queue = rest_of_queue(run, node, loop);
    if (*queue == '\0') {
        return false;
    }

    size_t length = 0;
    ash_tree_value item;
    ash__tree_text storage;
    if (!read_item(node, queue, &length, &item, storage)) {
        ash__tree_fault(run, node, BAD_ITEM,
                        ash_tree_value_type_name((ash_tree_value_type)node->variant), queue);
        return false;
    }

    loop->offset += (uint32_t)length + 1;
    const uint32_t entry = node->operands[VALUE_PORT].entry;
    return entry == ASH__NO_INDEX || ash__tree_store_entry(run, node, entry, &item);
}

/* It takes one item a tick. It is running after a child that succeeded, until the queue is
 * empty. */
static ash_tree_result tick_loop(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    loop_memory loop = {0};
    if (memory[node->status] != ASH_TREE_IDLE) {
        memcpy(&loop, &memory[node->memory], sizeof loop);
    }

    ash_tree_result result;
    if (loop.child_running || pop_item(run, node, &loop)) {
        result = tick_child(run, node, memory);
        loop.child_running = result == ASH_TREE_RUNNING;
        result = result == ASH_TREE_FAILURE ? ASH_TREE_FAILURE : ASH_TREE_RUNNING;
    } else {
        result = read_result(run, node);
    }

    memcpy(&memory[node->memory], &loop, sizeof loop);
    return result;
}

/* ---- Timers ---- */

/* Their memory is 0 before the start, and then one more than the tick of the deadline, or this. */
#define NEVER UINT64_MAX

static void set_timer(const ash__tree_node *node, uint8_t *memory, uint64_t timer) {
    memcpy(&memory[node->memory], &timer, sizeof timer);
}

/* Starts the timer if need be, and returns whether the time is up. A deadline is stored rather than
 * a countdown, so that it holds when agents think only on some ticks. */
static bool time_is_up(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory,
                       bool zero_is_never) {
    const uint64_t now = ash_tick(run->call.world);
    uint64_t timer = 0;
    memcpy(&timer, &memory[node->memory], sizeof timer);

    if (timer == 0) {
        uint64_t deadline = 0;
        const bool known = ash__tree_deadline(run, node, &deadline);
        timer = !known || (zero_is_never && deadline == now) ? NEVER : deadline + 1;
        set_timer(node, memory, timer);
    }
    return now + 1 >= timer;
}

static ash_tree_result tick_timed_child(ash__tree_run *run, const ash__tree_node *node,
                                        uint8_t *memory) {
    const ash_tree_result result = tick_child(run, node, memory);
    if (ash__tree_finished(result)) {
        set_timer(node, memory, 0);
    }
    return result;
}

static ash_tree_result tick_delay(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    return time_is_up(run, node, memory, false) ? tick_timed_child(run, node, memory)
                                                : ASH_TREE_RUNNING;
}

static ash_tree_result tick_timeout(ash__tree_run *run, const ash__tree_node *node,
                                    uint8_t *memory) {
    if (!time_is_up(run, node, memory, true)) {
        return tick_timed_child(run, node, memory);
    }

    /* The timer goes off once, and spares a child that is not running then. */
    if (memory[node->children->status] != ASH_TREE_RUNNING) {
        set_timer(node, memory, NEVER);
        return tick_timed_child(run, node, memory);
    }

    ash__tree_halt(run, node->children, memory);
    set_timer(node, memory, 0);
    return ASH_TREE_FAILURE;
}

/* ---- The table ---- */

/* clang-format off */
#define NEEDS(name, type) {name, type, .optional = false}
#define RESULT(name, value) {name, ASH_TREE_TEXT, .initial = (value)}
#define LOOP_PORTS(type) \
    {NEEDS("queue", ASH_TREE_TEXT), {"value", type, .direction = ASH_TREE_OUTPUT}, \
     RESULT("if_empty", "SUCCESS")}

static const ash_tree_port repeat_ports[] = {NEEDS("num_cycles", ASH_TREE_INTEGER), {0}};
static const ash_tree_port retry_ports[] = {NEEDS("num_attempts", ASH_TREE_INTEGER), {0}};
static const ash_tree_port timeout_ports[] = {NEEDS("msec", ASH_TREE_INTEGER), {0}};
static const ash_tree_port delay_ports[] = {NEEDS("delay_msec", ASH_TREE_INTEGER), {0}};
static const ash_tree_port updated_ports[] = {NEEDS("entry", ASH_TREE_ANY), {0}};
static const ash_tree_port run_once_ports[] = {
    {"then_skip", ASH_TREE_BOOL, .initial = "true"}, {0}};
static const ash_tree_port precondition_ports[] = {
    NEEDS("if", ASH_TREE_TEXT), RESULT("else", "FAILURE"), {0}};
static const ash_tree_port check_ports[] = {
    {"value_A", .optional = true}, {"value_B", .optional = true},
    RESULT("return_on_mismatch", "FAILURE"), {0}};
static const ash_tree_port loop_ports[][4] = {
    LOOP_PORTS(ASH_TREE_BOOL), LOOP_PORTS(ASH_TREE_INTEGER), LOOP_PORTS(ASH_TREE_NUMBER),
    LOOP_PORTS(ASH_TREE_TEXT)};

#define DECORATOR(name, formats, ...) {name, formats, 1, 1, .tick = __VA_ARGS__}
#define SIMPLE(name, formats, results) \
    DECORATOR(name, formats, tick_mapping, results, .flow = ASH__FLOW_ROUTES | ASH__FLOW_MAPS)
#define GATE(...) DECORATOR(__VA_ARGS__, .flow = ASH__FLOW_SKIPS)
#define ROUNDS(name, formats, variant, list) \
    DECORATOR(name, formats, tick_rounds, variant, sizeof(uint32_t), .ports = (list))
#define IF_UPDATED(name, otherwise) \
    GATE(name, ASH__TREE_V4, tick_if_updated, otherwise, CHILD_RUNNING + 1, \
         updated_ports, ash__tree_prepare_entry, halt_if_updated, .keeps_memory = true)
#define CHECK(name, type) \
    GATE(name, ASH__TREE_V3, tick_check, type, .ports = check_ports, check_result)
#define LOOP(name, type) \
    GATE(name, ASH__TREE_V4, tick_loop, type, sizeof(loop_memory), \
         .ports = loop_ports[(type) - ASH_TREE_BOOL], prepare_loop)

const ash__tree_impl ash__tree_decorators[] = {
    SIMPLE("SubTree", ASH__TREE_ALL, GIVES(SUCCESS, FAILURE, SKIPPED)),
    SIMPLE("SubTreePlus", ASH__TREE_V3, GIVES(SUCCESS, FAILURE, SKIPPED)),
    SIMPLE("Inverter", ASH__TREE_ALL, GIVES(FAILURE, SUCCESS, SKIPPED)),
    SIMPLE("ForceSuccess", ASH__TREE_ALL, GIVES(SUCCESS, SUCCESS, SKIPPED)),
    SIMPLE("ForceFailure", ASH__TREE_ALL, GIVES(FAILURE, FAILURE, SKIPPED)),
    DECORATOR("KeepRunningUntilFailure", ASH__TREE_ALL, tick_mapping,
              GIVES(RUNNING, FAILURE, RUNNING)),
    ROUNDS("Repeat", ASH__TREE_V4, YIELDS, repeat_ports),
    ROUNDS("Repeat", ASH__TREE_V3, 0, repeat_ports),
    ROUNDS("RetryUntilSuccessful", ASH__TREE_V4, RETRIES | YIELDS, retry_ports),
    ROUNDS("RetryUntilSuccessful", ASH__TREE_V3, RETRIES, retry_ports),
    GATE("RunOnce", ASH__TREE_V4, tick_run_once, .memory_size = 1, .keeps_memory = true,
         .ports = run_once_ports),
    GATE("Precondition", ASH__TREE_V4, tick_precondition, .memory_size = 1,
         .keeps_memory = true, .ports = precondition_ports, .prepare = prepare_precondition),
    IF_UPDATED("SkipUnlessUpdated", ASH_TREE_SKIPPED),
    IF_UPDATED("WaitValueUpdate", ASH_TREE_RUNNING),
    CHECK("BlackboardCheckBool", ASH_TREE_BOOL),
    CHECK("BlackboardCheckInt", ASH_TREE_INTEGER),
    CHECK("BlackboardCheckDouble", ASH_TREE_NUMBER),
    CHECK("BlackboardCheckString", ASH_TREE_TEXT),
    LOOP("LoopBool", ASH_TREE_BOOL),
    LOOP("LoopInt", ASH_TREE_INTEGER),
    LOOP("LoopDouble", ASH_TREE_NUMBER),
    LOOP("LoopString", ASH_TREE_TEXT),
    DECORATOR("Delay", ASH__TREE_ALL, tick_delay, .memory_size = 8, .ports = delay_ports),
    DECORATOR("Timeout", ASH__TREE_ALL, tick_timeout, .memory_size = 8, .ports = timeout_ports),
    {0},
};
/* clang-format on */

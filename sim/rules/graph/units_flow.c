/* units_flow.c: the units that branch, loop, wait and call nested graphs. Loops and calls
 * work alike: ASH_UNIT_AGAIN leaves a frame on the coroutine's stack, to come back to. */
#include "sim/base/requests.h"
#include "sim/rules/graph/units.h"

enum { LOOP_BODY = 0, LOOP_DONE = 1 };

/* ---- Branches and loops ---- */

static ash_unit_result branch(ash_unit_call *call) {
    call->exit = call->in[0].truth ? 0 : 1;
    return ASH_UNIT_DONE;
}

/* `memory` counts the exits that it has taken. One with no link comes straight back here. */
static ash_unit_result sequence(ash_unit_call *call) {
    const uint32_t last = ash__runner_of(call)->node->exit_count - 1;

    call->exit = ash__unit_u32(call->memory->number++);
    return call->exit < last ? ASH_UNIT_AGAIN : ASH_UNIT_DONE;
}

static ash_unit_result fork_flow(ash_unit_call *call) {
    ash__runner *runner = ash__runner_of(call);
    return ash__unit_status(call, ash__runner_fork(runner, runner->node->next[1]));
}

static ash_unit_result loop_while(ash_unit_call *call) {
    call->exit = call->in[0].truth ? LOOP_BODY : LOOP_DONE;
    return call->in[0].truth ? ASH_UNIT_AGAIN : ASH_UNIT_DONE;
}

/* `memory` counts the rounds that have begun. */
static ash_unit_result repeat(ash_unit_call *call) {
    call->out[0].number = call->memory->number++;

    const bool goes_on = call->memory->number <= call->in[0].number;
    call->exit = goes_on ? LOOP_BODY : LOOP_DONE;
    return goes_on ? ASH_UNIT_AGAIN : ASH_UNIT_DONE;
}

static ash_unit_result stop(ash_unit_call *call) {
    ash__runner *runner = ash__runner_of(call);

    (void)ash__runner_unwind(runner, NULL);
    runner->jumps = true;
    runner->jump = ASH__NO_INDEX;
    return ASH_UNIT_DONE;
}

/* ---- Waits ---- */

/* Notes the deadline when flow arrives, so that the waiting itself changes no state. */
static bool has_waited(ash_unit_call *call, double ticks) {
    const double now = (double)ash_tick(call->world);
    if (!call->resumed) {
        call->memory->number = now + ticks;
    }

    /* Written so that a deadline of NaN has passed. */
    return !(now < call->memory->number);
}

static bool has_timed_out(ash_unit_call *call, double timeout) {
    return has_waited(call, timeout) && timeout > 0;
}

static ash_unit_result wait_ticks(ash_unit_call *call) {
    return has_waited(call, call->in[0].number) ? ASH_UNIT_DONE : ASH_UNIT_WAIT;
}

/* The condition is looked at first, so one that comes true on the last tick is not a timeout. */
static ash_unit_result wait_until(ash_unit_call *call) {
    if (call->in[0].truth) {
        return ASH_UNIT_DONE;
    }

    call->exit = 1;
    return has_timed_out(call, call->in[1].number) ? ASH_UNIT_DONE : ASH_UNIT_WAIT;
}

static ash_unit_result wait_request(ash_unit_call *call) {
    const ash_request_state state = ash_request_poll(call->world, call->in[0].entity);
    if (state != ASH_REQUEST_PENDING) {
        call->exit = state == ASH_REQUEST_DONE ? 0 : 1;
        return ASH_UNIT_DONE;
    }

    call->exit = 2;
    return has_timed_out(call, call->in[1].number) ? ASH_UNIT_DONE : ASH_UNIT_WAIT;
}

/* ---- Nested graphs ---- */

/* Makes `values` the outputs of another node, and sends the flow out of that node. */
static ash_unit_result leave_through(ash_unit_call *call, const ash__graph_node *node,
                                     const ash_graph_value *values) {
    ash__runner *runner = ash__runner_of(call);

    for (uint32_t i = 0; i < node->output_count; i++) {
        runner->program->values.items[ash__graph_first_output(node) + i] = values[i];
    }
    runner->jumps = true;
    runner->jump = node->next[0];
    return ash__unit_status(call, ash__runner_hold_outputs(runner, node));
}

/* Its frame marks where "return" unwinds to. If the flow just ends, it is resumed, and goes on with
 * outputs of zero. */
static ash_unit_result call_graph(ash_unit_call *call) {
    const ash__runner *runner = ash__runner_of(call);
    const ash__graph_program *program = runner->program;
    if (call->resumed) {
        return ASH_UNIT_DONE;
    }

    const uint32_t entry = program->scopes.items[runner->node->callee].entry;
    (void)leave_through(call, &program->nodes.items[entry], call->in + 1);
    return ASH_UNIT_AGAIN;
}

/* A coroutine that an event began inside a nested graph has no caller, and just ends. */
static ash_unit_result return_from_graph(ash_unit_call *call) {
    ash__runner *runner = ash__runner_of(call);
    const ash__graph_node *caller = ash__runner_unwind(runner, &ash__call_unit);

    if (!caller || caller->callee != runner->node->scope) {
        return stop(call);
    }
    return leave_through(call, caller, call->in);
}

/* "enter" is an event only so that flow cannot go to it. A call jumps to what follows it. */
static ash_unit_result never_run(ash_unit_call *call) {
    (void)call;
    return ASH_UNIT_DONE;
}

/* clang-format off */
const ash_unit ash__stop_unit = {
    "stop", "flow", "Ends this coroutine, from inside any loop or nested graph.",
    .run = stop};

const ash_unit ash__call_unit = {
    "call", "flow", "Runs a nested graph, whose inputs and outputs become this unit's.",
    .run = call_graph,
    .inputs = {{"graph", ASH_PORT_GRAPH, .doc = "Its name under \"graphs\"."}}};

const ash_unit ash__enter_unit = {
    "enter", "flow", "Where a call comes into a nested graph. Its outputs are the graph's inputs.",
    .kind = ASH_UNIT_EVENT, .run = never_run};

const ash_unit ash__return_unit = {
    "return", "flow", "Leaves a nested graph. Its inputs are the graph's outputs.",
    .run = return_from_graph};

const ash_unit ash__flow_units[] = {
    {"branch", "flow", "Takes the exit that matches a condition.",
     .run = branch, .exits = {"true", "false"},
     .inputs = {{"condition", ASH_PORT_BOOL, .doc = "Selects the exit."}}},

    {"sequence", "flow", "Runs each exit's flow to its end, waits included, before the next.",
     .run = sequence, .exits = {"first", "second", "third", "fourth"}},

    {"fork", "flow", "Continues, and starts a second coroutine later in this tick.",
     .run = fork_flow, .exits = {"then", "also"}},

    {"while", "flow", "Runs its body for as long as the condition holds.",
     .run = loop_while, .exits = {"body", "done"},
     .inputs = {{"condition", ASH_PORT_BOOL, .doc = "Read before each round."}}},

    {"repeat", "flow", "Runs its body a number of times.",
     .run = repeat, .exits = {"body", "done"},
     .inputs = {{"count", ASH_PORT_NUMBER, .doc = "Read before each round."}},
     .outputs = {{"index", ASH_PORT_NUMBER, .doc = "The round, from 0."}}},

    {"wait_ticks", "waits", "Waits for a number of ticks.",
     .run = wait_ticks,
     .inputs = {{"ticks", ASH_PORT_NUMBER, "Read when flow arrives. 0 does not wait.",
                 .initial = "1"}}},

    {"wait_until", "waits", "Waits until a condition is true, which may be at once.",
     .run = wait_until, .exits = {"then", "timeout"},
     .inputs = {{"condition", ASH_PORT_BOOL, .doc = "Read on each tick."},
                {"timeout", ASH_PORT_NUMBER, "Ticks to wait at most. 0 means for ever.",
                 .initial = "0"}}},

    {"wait_request", "waits", "Waits until a request is answered. Read it, then despawn it.",
     .run = wait_request, .exits = {"done", "failed", "timeout"},
     .inputs = {{"request", ASH_PORT_ENTITY, .doc = "One that is gone has failed."},
                {"timeout", ASH_PORT_NUMBER, "Ticks to wait at most. 0 means for ever.",
                 .initial = "0"}}},

    {0},
};
/* clang-format on */

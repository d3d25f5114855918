/* runner.c: runs scripts. A script's cells are copied out of the world, its coroutines run one
 * after another, and the cells of those that wait are copied back. So a unit may change the world
 * as it likes, and a coroutine that ends in the tick that it began leaves no trace. */
#include "sim/rules/graph/runner.h"

#include "sim/base/fault.h"
#include "sim/base/name.h"

ASH_COMPONENT(ash_script, 0, ASH_FIELD(ash_script, graph));

/* ASH_FIELD would name these "value.number" and so on, and saves know them by the last word. */
/* clang-format off */
#define VALUE_FIELD(member, type)                                                                  \
    {#member, type, offsetof(ash__script_cell, value.member),                                      \
     sizeof(((ash_graph_value *)0)->member), NULL, 0, NULL, NULL, false}
/* clang-format on */

ASH_COMPONENT(ash__script_cell, ASH_BUFFER | ASH_SPARSE, ASH_FIELD(ash__script_cell, kind),
              ASH_FIELD(ash__script_cell, index), VALUE_FIELD(number, ASH_F64),
              VALUE_FIELD(entity, ASH_ENTITY), VALUE_FIELD(asset, ASH_ASSET),
              VALUE_FIELD(group, ASH_GROUP), VALUE_FIELD(vector, ASH_F32),
              VALUE_FIELD(truth, ASH_BOOL), VALUE_FIELD(text, ASH_TEXT));

void ash__runner_release(ash__runner *runner) {
    ash_list_release(runner->allocator, &runner->queries);
    ash_list_release(runner->allocator, &runner->signals);
    ash_list_release(runner->allocator, &runner->queue);
    ash_list_release(runner->allocator, &runner->kept);
    ash_list_release(runner->allocator, &runner->stack);
    ash_list_release(runner->allocator, &runner->held);
    ash_bytes_release(&runner->text);
}

/* Puts the node's place and name in front of the error, and returns its status. */
static ash_status blame(ash__runner *runner, const ash__graph_node *node) {
    const ash__graph_scope *scope = &runner->program->scopes.items[node->scope];
    const ash_status status = runner->error.status ? runner->error.status : ASH_INVALID;

    return ash_fail(&runner->error, status, "%s:%u:%u: unit \"%s%s%s\" (%s): %s", scope->file,
                    node->place.line, node->place.column, scope->path, scope->path[0] ? "/" : "",
                    node->id, node->unit->name,
                    runner->error.status ? runner->error.message : "it failed");
}

static ash_status push_cell(ash__runner *runner, ash__cell_list *list, ash__script_cell cell) {
    return ash_list_push(runner->allocator, list, cell) ? ASH_OK : ash_no_memory(&runner->error);
}

/* The first cell is the graph, and the variables follow it. */
ash_graph_value *ash__runner_variable(ash__runner *runner, uint32_t variable) {
    return &runner->kept.items[1 + variable].value;
}

/* ---- A coroutine's outputs and stack ---- */

/* An output that no link reads is not held, so it costs a waiting coroutine no cell. */
static ash_status hold_output(ash__runner *runner, uint32_t index) {
    ash__graph_slot *slot = &runner->program->slots.items[index];

    if (slot->read && !slot->held) {
        if (!ash_list_push(runner->allocator, &runner->held, index)) {
            return ash_no_memory(&runner->error);
        }
        slot->held = true;
    }
    return ASH_OK;
}

ash_status ash__runner_hold_outputs(ash__runner *runner, const ash__graph_node *node) {
    for (uint32_t i = 0; i < node->output_count; i++) {
        ASH_TRY(hold_output(runner, ash__graph_first_output(node) + i));
    }
    return ASH_OK;
}

static ash_status copy_outputs(ash__runner *runner, ash__cell_list *list) {
    for (uint32_t i = 0; i < runner->held.count; i++) {
        const uint32_t slot = runner->held.items[i];
        const ash__script_cell cell = {ASH__CELL_OUTPUT, runner->program->slots.items[slot].stored,
                                       runner->program->values.items[slot]};
        ASH_TRY(push_cell(runner, list, cell));
    }
    return ASH_OK;
}

/* `on_stack` saves a search of the stack before every action. */
static ash_status push_frame(ash__runner *runner, ash__script_cell cell) {
    ASH_TRY(push_cell(runner, &runner->stack, cell));
    runner->program->nodes.items[cell.index].on_stack |= cell.kind == ASH__CELL_FRAME;
    return ASH_OK;
}

/* Pops the top frame, and any items above it that a loop has abandoned. */
static bool pop_frame(ash__runner *runner, ash__script_cell *frame) {
    while (runner->stack.count > 0) {
        *frame = runner->stack.items[--runner->stack.count];
        if (frame->kind == ASH__CELL_FRAME) {
            runner->program->nodes.items[frame->index].on_stack = false;
            return true;
        }
    }
    return false;
}

const ash__graph_node *ash__runner_unwind(ash__runner *runner, const ash_unit *unit) {
    for (ash__script_cell frame; pop_frame(runner, &frame);) {
        if (runner->program->nodes.items[frame.index].unit == unit) {
            return &runner->program->nodes.items[frame.index];
        }
    }
    return NULL;
}

/* The flags `on_stack` and `held` are in the program, which all the scripts of a graph share. So
 * they are cleared after every coroutine, even one that failed. */
static void clear_coroutine(ash__runner *runner) {
    (void)ash__runner_unwind(runner, NULL);

    while (runner->held.count > 0) {
        runner->program->slots.items[runner->held.items[--runner->held.count]].held = false;
    }
}

/* The new coroutine is written to the end of the queue as cells, just as a waiting one is read from
 * it, so one loop runs both. */
ash_status ash__runner_fork(ash__runner *runner, uint32_t node) {
    if (node == ASH__NO_INDEX) {
        return ASH_OK;
    }

    /* Each cell costs a step, so the budget bounds the memory of a script as well as its time. */
    runner->steps += 1 + runner->held.count;
    if (runner->steps > runner->step_budget) {
        return ASH_OK; /* The unit's run ends in that error. */
    }

    ASH_TRY(copy_outputs(runner, &runner->queue));
    return push_cell(runner, &runner->queue,
                     (ash__script_cell){.kind = ASH__CELL_START, .index = node});
}

/* The event's outputs are held only long enough to be copied into the new coroutine. */
void ash_unit_fire(ash_unit_call *call) {
    ash__runner *runner = ash__runner_of(call);
    ash__graph_node *node = runner->node;

    if (node->unit->kind != ASH_UNIT_EVENT || call->exit >= node->exit_count) {
        ash_error_set(call->error, ASH_INVALID, "only an event can fire, by one of its exits");
        return;
    }

    node->runs++;
    node->last_tick = ash_tick(call->world);
    if (ash__runner_hold_outputs(runner, node) == ASH_OK) {
        (void)ash__runner_fork(runner, node->next[call->exit]);
    }
    clear_coroutine(runner);
}

/* ---- One unit ---- */

static ash_status run_unit(ash__runner *runner, ash__graph_node *node, ash_graph_value *memory,
                           bool resumed, ash_unit_result *result);

/* A value unit runs at most once for each action, or a graph of shared inputs would take
 * exponential time, and two readers of one "random" would see different draws. */
static ash_status read_link(ash__runner *runner, const ash__graph_node *reader, uint32_t source) {
    const ash__graph_slot *output = &runner->program->slots.items[source];
    ash__graph_node *node = &runner->program->nodes.items[output->node];

    if (node->unit->kind != ASH_UNIT_VALUE && !output->held) {
        ash_error_set(&runner->error, ASH_INVALID,
                      "it reads \"%s\", which has not run in this coroutine; a variable can carry "
                      "a value from one to another",
                      node->id);
        return blame(runner, reader);
    }

    if (node->unit->kind == ASH_UNIT_VALUE && node->evaluated != runner->epoch) {
        ash_unit_result result;
        node->evaluated = runner->epoch;
        return run_unit(runner, node, NULL, false, &result);
    }
    return ASH_OK;
}

/* An input that is neither linked nor a named entity is a literal, which the compiler left in its
 * slot. */
static ash_status read_inputs(ash__runner *runner, const ash__graph_node *node) {
    ash_graph_value *values = runner->program->values.items;

    for (uint32_t i = node->first_input; i < ash__graph_first_output(node); i++) {
        const ash__graph_slot *input = &runner->program->slots.items[i];

        if (input->source != ASH__NO_INDEX) {
            ASH_TRY(read_link(runner, node, input->source));
            values[i] = values[input->source];
        } else if (input->variable != ASH__NO_INDEX) {
            values[i] = *ash__runner_variable(runner, input->variable);
        }
    }
    return ASH_OK;
}

/* A game's unit is checked as a graph is: what it gets wrong is a fault of the script, and never an
 * index out of bounds. */
static ash_status check_result(ash__runner *runner, const ash__graph_node *node,
                               ash_unit_result result) {
    if (result == ASH_UNIT_FAILED || runner->error.status != ASH_OK) {
        return blame(runner, node);
    }

    if (runner->steps > runner->step_budget) {
        ash_error_set(
            &runner->error, ASH_LIMIT,
            "the script has passed its budget of %u steps a tick; does a loop lack a wait?",
            runner->step_budget);
    } else if (result != ASH_UNIT_DONE && node->unit->kind != ASH_UNIT_ACTION) {
        ash_error_set(&runner->error, ASH_INVALID, "only an action can wait or run again");
    } else if (runner->call.exit >= ASH_MAX(node->exit_count, 1U)) {
        ash_error_set(&runner->error, ASH_INVALID, "it has no exit %u", runner->call.exit);
    }
    return runner->error.status == ASH_OK ? ASH_OK : blame(runner, node);
}

/* Its inputs are read before `call` is filled, since reading them runs value units through the same
 * `call`. */
static ash_status run_unit(ash__runner *runner, ash__graph_node *node, ash_graph_value *memory,
                           bool resumed, ash_unit_result *result) {
    ASH_TRY(read_inputs(runner, node));

    ash_unit_call *call = &runner->call;
    call->services = node->services;
    call->in = &runner->program->values.items[node->first_input];
    call->out = &runner->program->values.items[ash__graph_first_output(node)];
    call->exit = 0;
    call->memory = memory;
    call->resumed = resumed;
    call->component = node->component;
    call->descriptor = node->descriptor;
    memset(call->out, 0, node->output_count * sizeof *call->out);

    runner->node = node;
    runner->jumps = false;
    runner->steps++;
    if (node->unit->kind != ASH_UNIT_EVENT) {
        node->runs++;
        node->last_tick = ash_tick(call->world);
    }

    *result = node->unit->run(call);
    node->waiting = *result == ASH_UNIT_WAIT;

    /* A game's unit may have filled a text to its last byte. */
    for (uint32_t i = 0; i < node->output_count; i++) {
        call->out[i].text[ASH_MAX_NAME] = '\0';
    }
    return check_result(runner, node, *result);
}

/* ---- One coroutine ---- */

/* Saves the running coroutine in the order that run_queue reads it back. */
static ash_status suspend(ash__runner *runner, ash__script_cell at) {
    if (++runner->coroutines > ASH_MAX_COROUTINES) {
        ash_error_set(&runner->error, ASH_LIMIT, "more than %d coroutines of one script wait",
                      ASH_MAX_COROUTINES);
        return blame(runner, &runner->program->nodes.items[at.index]);
    }

    ASH_TRY(copy_outputs(runner, &runner->kept));
    for (uint32_t i = 0; i < runner->stack.count; i++) {
        ASH_TRY(push_cell(runner, &runner->kept, runner->stack.items[i]));
    }

    at.kind = ASH__CELL_WAIT;
    return push_cell(runner, &runner->kept, at);
}

/* Runs from the unit in `at` until the flow ends or waits. */
static ash_status run_coroutine(ash__runner *runner, ash__script_cell at) {
    for (;;) {
        ash__graph_node *node = &runner->program->nodes.items[at.index];

        /* Flow that comes back to a loop from its own body starts that loop afresh. */
        ash__script_cell abandoned;
        while (node->on_stack && pop_frame(runner, &abandoned)) {
        }

        ash_unit_result result;
        runner->epoch++;
        ASH_TRY(run_unit(runner, node, &at.value, at.kind != ASH__CELL_START, &result));
        if (result == ASH_UNIT_WAIT) {
            return suspend(runner, at);
        }

        ASH_TRY(ash__runner_hold_outputs(runner, node));
        if (result == ASH_UNIT_AGAIN) {
            at.kind = ASH__CELL_FRAME;
            ASH_TRY(push_frame(runner, at));
        }

        /* Where the flow ends, the nearest loop or call takes it up again. */
        const uint32_t next = runner->jumps ? runner->jump : node->next[runner->call.exit];
        if (next != ASH__NO_INDEX) {
            at = (ash__script_cell){.kind = ASH__CELL_START, .index = next};
        } else if (!pop_frame(runner, &at)) {
            return ASH_OK;
        }
    }
}

/* Cells may come from a save, so nothing about them is taken on trust. */
static bool cell_fits(const ash__graph_program *program, const ash__script_cell *cell) {
    if (cell->kind == ASH__CELL_OUTPUT) {
        return cell->index < program->slots.count &&
               program->slots.items[program->stored_slots.items[cell->index]].read;
    }
    return cell->kind > ASH__CELL_OUTPUT && cell->kind <= ASH__CELL_START &&
           cell->index < program->nodes.count &&
           program->nodes.items[cell->index].unit->kind == ASH_UNIT_ACTION;
}

static ash_status state_mismatch(ash__runner *runner) {
    return ash_fail(&runner->error, ASH_BAD_DATA, "%s: a script's state does not fit this graph",
                    runner->program->scopes.items[0].file);
}

/* The queue grows as coroutines fork, and those run in this tick too. */
static ash_status run_queue(ash__runner *runner) {
    for (uint32_t i = runner->kept.count; i < runner->queue.count; i++) {
        const ash__script_cell cell = runner->queue.items[i];
        if (!cell_fits(runner->program, &cell)) {
            return state_mismatch(runner);
        }

        if (cell.kind == ASH__CELL_OUTPUT) {
            const uint32_t slot = runner->program->stored_slots.items[cell.index];
            runner->program->values.items[slot] = cell.value;
            ASH_TRY(hold_output(runner, slot));
        } else if (cell.kind == ASH__CELL_FRAME || cell.kind == ASH__CELL_ITEM) {
            ASH_TRY(push_frame(runner, cell));
        } else {
            ASH_TRY(run_coroutine(runner, cell));
            clear_coroutine(runner);
        }
    }
    return ASH_OK;
}

/* ---- One script ---- */

enum { STOPPED = 1 };

/* An entity's name is looked up here, once, and the variable keeps the handle. Renaming the entity
 * later changes nothing. */
static ash_status start_variable(ash__runner *runner, uint32_t index) {
    const ash__graph_variable *variable = &runner->program->variables.items[index];
    ash__script_cell cell = {ASH__CELL_VARIABLE, index, variable->initial};

    if (variable->type == ASH_PORT_ENTITY && variable->initial.text[0]) {
        ash_error *error = &runner->error;
        cell.value = (ash_graph_value){
            .entity = ash_name_find(runner->call.world, variable->initial.text, error)};

        if (!cell.value.entity.bits && variable->node != ASH__NO_INDEX) {
            return blame(runner, &runner->program->nodes.items[variable->node]);
        }
        if (!cell.value.entity.bits) {
            return ash_fail(error, ASH_NOT_FOUND, "%s:%u:%u: %s",
                            runner->program->scopes.items[variable->scope].file,
                            variable->place.line, variable->place.column, error->message);
        }
    }
    return push_cell(runner, &runner->queue, cell);
}

/* Fills `queue` with the script's cells, and `kept` with those before the coroutines. */
static ash_status load_cells(ash__runner *runner) {
    const ash__graph_program *program = runner->program;
    uint32_t count;
    const ash__script_cell *cells =
        ash_buffer_get(runner->call.world, runner->call.script, ash__script_cell, &count);

    runner->queue.count = 0;

    /* A script starts afresh when it is new, has another graph, or has had its fault cleared. */
    runner->starting =
        count == 0 || cells[0].value.asset.bits != program->asset.bits || cells[0].index == STOPPED;

    if (runner->starting) {
        const ash__script_cell first = {ASH__CELL_GRAPH, 0, {.asset = program->asset}};
        ASH_TRY(push_cell(runner, &runner->queue, first));
        for (uint32_t i = 0; i < program->variables.count; i++) {
            ASH_TRY(start_variable(runner, i));
        }
    } else if (count <= program->variables.count) {
        return state_mismatch(runner);
    }

    for (uint32_t i = 0; !runner->starting && i < count; i++) {
        ASH_TRY(push_cell(runner, &runner->queue, cells[i]));
        runner->queue.items[i].value.text[ASH_MAX_NAME] = '\0';
    }
    for (uint32_t i = 0; i <= program->variables.count; i++) {
        ASH_TRY(push_cell(runner, &runner->kept, runner->queue.items[i]));
    }
    return ASH_OK;
}

/* Writes only if something differs, so a script that just waits adds no work to a hash or a
 * checkpoint. */
static ash_status store_cells(ash__runner *runner) {
    ash_world *world = runner->call.world;
    const ash_entity script = runner->call.script;
    const ash__cell_list *kept = &runner->kept;

    uint32_t count;
    const void *cells = ash_buffer_get(world, script, ash__script_cell, &count);

    /* The script may have despawned its own entity. */
    if (!ash_has(world, script, ash_script) ||
        (count == kept->count && memcmp(cells, kept->items, count * sizeof *kept->items) == 0)) {
        return ASH_OK;
    }

    if (ash_add(world, script, ash__script_cell) != ASH_OK ||
        ash_buffer_splice(world, script, ash__script_cell, 0, count, kept->items, kept->count)) {
        return ash_no_memory(&runner->error);
    }
    return ASH_OK;
}

static ash_status run_program(ash__runner *runner) {
    ash__graph_program *program = runner->program;
    ASH_TRY(load_cells(runner));

    /* Every event is polled before anything acts, so all of them see the same world. */
    runner->epoch++;
    for (uint32_t i = 0; i < program->events.count; i++) {
        ash_unit_result result;
        ASH_TRY(run_unit(runner, &program->nodes.items[program->events.items[i]], NULL, false,
                         &result));
    }

    ASH_TRY(run_queue(runner));
    return store_cells(runner);
}

/* Drops the coroutines, and keeps the variables for whoever looks into the fault. */
static ash_status stop_script(ash__runner *runner, ash_asset graph) {
    ash__cell_list *kept = &runner->kept;
    const ash__script_cell first = {ASH__CELL_GRAPH, STOPPED, {.asset = graph}};

    ash_fault_report(runner->call.world, runner->call.script, "script", &runner->error);
    runner->error.status = ASH_OK;

    if (kept->count == 0) {
        ASH_TRY(push_cell(runner, kept, first));
    } else {
        kept->items[0] = first;
        kept->count = ASH_MIN(kept->count, 1 + runner->program->variables.count);
    }
    return store_cells(runner);
}

bool ash__script_is_stopped(const ash_world *world, ash_entity script, ash_asset graph) {
    const ash__script_cell *cells = ash_has(world, script, ash_faulted)
                                        ? ash_buffer_get(world, script, ash__script_cell, NULL)
                                        : NULL;
    return cells && cells[0].index == STOPPED && cells[0].value.asset.bits == graph.bits;
}

ash_status ash__script_run(ash__runner *runner, ash_world *world, ash_entity script,
                           ash_asset graph, ash__graph_program *program) {
    runner->call = (ash_unit_call){
        .world = world, .script = script, .rng = &runner->rng, .error = &runner->error};

    /* Each script has its own stream, so its draws do not depend on which others ran first. */
    runner->rng = ash_rng_open(world, "graph", script);
    runner->steps = 0;
    runner->coroutines = 0;
    runner->kept.count = 0;
    runner->program = program;
    if (!program) {
        return stop_script(runner, graph);
    }

    /* Other peers do not run out of memory with this one, so that is no fault of the script. */
    ash_status status = run_program(runner);
    clear_coroutine(runner);
    if (status != ASH_OK && status != ASH_NO_MEMORY) {
        status = stop_script(runner, graph);
    }
    runner->program = NULL;
    return status;
}

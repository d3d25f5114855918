/* graph_run.c: runs scripts. A script's cells are copied out of the world, its coroutines run one
 * after another, and the cells of those that wait are copied back. So a unit may change the world
 * as it likes, and a coroutine that ends in the tick that it began leaves no trace. */
#include "sim/base/fault.h"
#include "sim/base/name.h"
#include "sim/rules/graph/runner.h"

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

/* ---- Small parts ---- */

/* Puts the node's place and name in front of the error, and returns its status. */
static ash_status blame(ash__graphs *graphs, const ash__graph_node *node) {
    const ash__graph_scope *scope = &graphs->program->scopes.items[node->scope];
    const ash_status status = graphs->error.status ? graphs->error.status : ASH_INVALID;

    return ash_fail(&graphs->error, status, "%s:%u:%u: unit \"%s%s%s\" (%s): %s", scope->file,
                    node->place.line, node->place.column, scope->path, scope->path[0] ? "/" : "",
                    node->id, node->unit->name,
                    graphs->error.status ? graphs->error.message : "it failed");
}

static ash_status push_cell(ash__graphs *graphs, ash__cell_list *list, ash__script_cell cell) {
    return ash_list_push(graphs->allocator, list, cell) ? ASH_OK : ash_no_memory(&graphs->error);
}

ash_graph_value *ash__graph_variable_value(ash__graphs *graphs, uint32_t variable) {
    return &graphs->kept.items[1 + variable].value;
}

ash_unit_result ash__unit_status(ash_unit_call *call, ash_status status) {
    if (status == ASH_OK || status == ASH_STALE) {
        return ASH_UNIT_DONE;
    }
    if (call->error->status == ASH_OK) {
        ash_error_set(call->error, status, "%s", ash_status_text(status));
    }
    return ASH_UNIT_FAILED;
}

uint32_t ash__unit_u32(double number) {
    return number >= UINT32_MAX ? UINT32_MAX : number > 0 ? (uint32_t)number : 0;
}

int32_t ash__unit_i32(double number) {
    const int32_t size = (int32_t)ASH_MIN(ash__unit_u32(fabs(number)), (uint32_t)INT32_MAX);
    return number < 0 ? -size : size;
}

/* ---- A coroutine's outputs and stack ---- */

static ash_status hold_output(ash__graphs *graphs, uint32_t index) {
    ash__graph_slot *slot = &graphs->program->slots.items[index];

    if (slot->read && !slot->held) {
        if (!ash_list_push(graphs->allocator, &graphs->held, index)) {
            return ash_no_memory(&graphs->error);
        }
        slot->held = true;
    }
    return ASH_OK;
}

ash_status ash__graph_hold_outputs(ash__graphs *graphs, const ash__graph_node *node) {
    for (uint32_t i = 0; i < node->output_count; i++) {
        ASH_TRY(hold_output(graphs, ash__graph_first_output(node) + i));
    }
    return ASH_OK;
}

static ash_status copy_outputs(ash__graphs *graphs, ash__cell_list *list) {
    for (uint32_t i = 0; i < graphs->held.count; i++) {
        const uint32_t slot = graphs->held.items[i];
        const ash__script_cell cell = {ASH__CELL_OUTPUT, slot, graphs->program->values.items[slot]};
        ASH_TRY(push_cell(graphs, list, cell));
    }
    return ASH_OK;
}

static ash_status push_frame(ash__graphs *graphs, ash__script_cell cell) {
    ASH_TRY(push_cell(graphs, &graphs->stack, cell));
    graphs->program->nodes.items[cell.index].on_stack |= cell.kind == ASH__CELL_FRAME;
    return ASH_OK;
}

/* Pops the top frame, and any items above it that a loop has abandoned. */
static bool pop_frame(ash__graphs *graphs, ash__script_cell *frame) {
    while (graphs->stack.count > 0) {
        *frame = graphs->stack.items[--graphs->stack.count];
        if (frame->kind == ASH__CELL_FRAME) {
            graphs->program->nodes.items[frame->index].on_stack = false;
            return true;
        }
    }
    return false;
}

const ash__graph_node *ash__graph_unwind(ash__graphs *graphs, const ash_unit *unit) {
    for (ash__script_cell frame; pop_frame(graphs, &frame);) {
        if (graphs->program->nodes.items[frame.index].unit == unit) {
            return &graphs->program->nodes.items[frame.index];
        }
    }
    return NULL;
}

static void clear_coroutine(ash__graphs *graphs) {
    (void)ash__graph_unwind(graphs, NULL);

    while (graphs->held.count > 0) {
        graphs->program->slots.items[graphs->held.items[--graphs->held.count]].held = false;
    }
}

ash_status ash__graph_fork(ash__graphs *graphs, uint32_t node) {
    if (node == ASH__NO_INDEX) {
        return ASH_OK;
    }

    graphs->steps += 1 + graphs->held.count;
    if (graphs->steps > graphs->step_budget) {
        return ASH_OK; /* The unit's run ends in that error. */
    }

    ASH_TRY(copy_outputs(graphs, &graphs->queue));
    return push_cell(graphs, &graphs->queue,
                     (ash__script_cell){.kind = ASH__CELL_START, .index = node});
}

void ash_unit_fire(ash_unit_call *call) {
    ash__graphs *graphs = ash__graphs_of(call);
    ash__graph_node *node = graphs->node;

    if (node->unit->kind != ASH_UNIT_EVENT || call->exit >= node->exit_count) {
        ash_error_set(call->error, ASH_INVALID, "only an event can fire, by one of its exits");
        return;
    }

    node->runs++;
    node->last_tick = ash_tick(call->world);
    if (ash__graph_hold_outputs(graphs, node) == ASH_OK) {
        (void)ash__graph_fork(graphs, node->next[call->exit]);
    }
    clear_coroutine(graphs);
}

/* ---- One unit ---- */

static ash_status run_unit(ash__graphs *graphs, ash__graph_node *node, ash_graph_value *memory,
                           bool resumed, ash_unit_result *result);

static ash_status read_link(ash__graphs *graphs, const ash__graph_node *reader, uint32_t source) {
    const ash__graph_slot *output = &graphs->program->slots.items[source];
    ash__graph_node *node = &graphs->program->nodes.items[output->node];

    if (node->unit->kind != ASH_UNIT_VALUE && !output->held) {
        ash_error_set(&graphs->error, ASH_INVALID,
                      "it reads \"%s\", which has not run in this coroutine; a variable can carry "
                      "a value from one to another",
                      node->id);
        return blame(graphs, reader);
    }

    if (node->unit->kind == ASH_UNIT_VALUE && node->evaluated != graphs->moment) {
        ash_unit_result result;
        node->evaluated = graphs->moment;
        return run_unit(graphs, node, NULL, false, &result);
    }
    return ASH_OK;
}

static ash_status read_inputs(ash__graphs *graphs, const ash__graph_node *node) {
    ash_graph_value *values = graphs->program->values.items;

    for (uint32_t i = node->first_input; i < ash__graph_first_output(node); i++) {
        const ash__graph_slot *input = &graphs->program->slots.items[i];

        if (input->source != ASH__NO_INDEX) {
            ASH_TRY(read_link(graphs, node, input->source));
            values[i] = values[input->source];
        } else if (input->variable != ASH__NO_INDEX) {
            values[i] = *ash__graph_variable_value(graphs, input->variable);
        }
    }
    return ASH_OK;
}

static ash_status check_result(ash__graphs *graphs, const ash__graph_node *node,
                               ash_unit_result result) {
    if (result == ASH_UNIT_FAILED || graphs->error.status != ASH_OK) {
        return blame(graphs, node);
    }

    if (graphs->steps > graphs->step_budget) {
        ash_error_set(
            &graphs->error, ASH_LIMIT,
            "the script has passed its budget of %u steps a tick; does a loop lack a wait?",
            graphs->step_budget);
    } else if (result != ASH_UNIT_DONE && node->unit->kind != ASH_UNIT_ACTION) {
        ash_error_set(&graphs->error, ASH_INVALID, "only an action can wait or run again");
    } else if (graphs->call.exit >= ASH_MAX(node->exit_count, 1U)) {
        ash_error_set(&graphs->error, ASH_INVALID, "it has no exit %u", graphs->call.exit);
    }
    return graphs->error.status == ASH_OK ? ASH_OK : blame(graphs, node);
}

static ash_status run_unit(ash__graphs *graphs, ash__graph_node *node, ash_graph_value *memory,
                           bool resumed, ash_unit_result *result) {
    ASH_TRY(read_inputs(graphs, node));

    ash_unit_call *call = &graphs->call;
    call->services = node->services;
    call->in = &graphs->program->values.items[node->first_input];
    call->out = &graphs->program->values.items[ash__graph_first_output(node)];
    call->exit = 0;
    call->memory = memory;
    call->resumed = resumed;
    call->component = node->component;
    call->descriptor = node->descriptor;
    memset(call->out, 0, node->output_count * sizeof *call->out);

    graphs->node = node;
    graphs->jumps = false;
    graphs->steps++;
    if (node->unit->kind != ASH_UNIT_EVENT) {
        node->runs++;
        node->last_tick = ash_tick(call->world);
    }

    *result = node->unit->run(call);
    node->waiting = *result == ASH_UNIT_WAIT;
    for (uint32_t i = 0; i < node->output_count; i++) {
        call->out[i].text[ASH_MAX_NAME] = '\0';
    }
    return check_result(graphs, node, *result);
}

/* ---- One coroutine ---- */

static ash_status suspend(ash__graphs *graphs, ash__script_cell at) {
    if (++graphs->coroutines > ASH_MAX_COROUTINES) {
        ash_error_set(&graphs->error, ASH_LIMIT, "more than %d coroutines of one script wait",
                      ASH_MAX_COROUTINES);
        return blame(graphs, &graphs->program->nodes.items[at.index]);
    }

    ASH_TRY(copy_outputs(graphs, &graphs->kept));
    for (uint32_t i = 0; i < graphs->stack.count; i++) {
        ASH_TRY(push_cell(graphs, &graphs->kept, graphs->stack.items[i]));
    }

    at.kind = ASH__CELL_WAIT;
    return push_cell(graphs, &graphs->kept, at);
}

/* Runs from the unit in `at` until the flow ends or waits. */
static ash_status run_coroutine(ash__graphs *graphs, ash__script_cell at) {
    for (;;) {
        ash__graph_node *node = &graphs->program->nodes.items[at.index];

        /* Flow that comes back to a loop from its own body starts that loop afresh. */
        ash__script_cell abandoned;
        while (node->on_stack && pop_frame(graphs, &abandoned)) {
        }

        ash_unit_result result;
        graphs->moment++;
        ASH_TRY(run_unit(graphs, node, &at.value, at.kind != ASH__CELL_START, &result));
        if (result == ASH_UNIT_WAIT) {
            return suspend(graphs, at);
        }

        ASH_TRY(ash__graph_hold_outputs(graphs, node));
        if (result == ASH_UNIT_AGAIN) {
            at.kind = ASH__CELL_FRAME;
            ASH_TRY(push_frame(graphs, at));
        }

        const uint32_t next = graphs->jumps ? graphs->jump : node->next[graphs->call.exit];
        if (next != ASH__NO_INDEX) {
            at = (ash__script_cell){.kind = ASH__CELL_START, .index = next};
        } else if (!pop_frame(graphs, &at)) {
            return ASH_OK;
        }
    }
}

/* Cells may come from a save, so nothing about them is taken on trust. */
static bool cell_fits(const ash__graph_program *program, const ash__script_cell *cell) {
    if (cell->kind == ASH__CELL_OUTPUT) {
        return cell->index < program->slots.count && program->slots.items[cell->index].read;
    }
    return cell->kind > ASH__CELL_OUTPUT && cell->kind <= ASH__CELL_START &&
           cell->index < program->nodes.count &&
           program->nodes.items[cell->index].unit->kind == ASH_UNIT_ACTION;
}

static ash_status misfit(ash__graphs *graphs) {
    return ash_fail(&graphs->error, ASH_BAD_DATA, "%s: a script's state does not fit this graph",
                    graphs->program->scopes.items[0].file);
}

static ash_status run_queue(ash__graphs *graphs) {
    for (uint32_t i = graphs->kept.count; i < graphs->queue.count; i++) {
        const ash__script_cell cell = graphs->queue.items[i];
        if (!cell_fits(graphs->program, &cell)) {
            return misfit(graphs);
        }

        if (cell.kind == ASH__CELL_OUTPUT) {
            graphs->program->values.items[cell.index] = cell.value;
            ASH_TRY(hold_output(graphs, cell.index));
        } else if (cell.kind == ASH__CELL_FRAME || cell.kind == ASH__CELL_ITEM) {
            ASH_TRY(push_frame(graphs, cell));
        } else {
            ASH_TRY(run_coroutine(graphs, cell));
            clear_coroutine(graphs);
        }
    }
    return ASH_OK;
}

/* ---- One script ---- */

enum { STOPPED = 1 };

static ash_status start_variable(ash__graphs *graphs, uint32_t index) {
    const ash__graph_variable *variable = &graphs->program->variables.items[index];
    ash__script_cell cell = {ASH__CELL_VARIABLE, index, variable->initial};

    if (variable->type == ASH_PORT_ENTITY && variable->initial.text[0]) {
        ash_error *error = &graphs->error;
        cell.value = (ash_graph_value){
            .entity = ash_name_find(graphs->call.world, variable->initial.text, error)};

        if (!cell.value.entity.bits && variable->node != ASH__NO_INDEX) {
            return blame(graphs, &graphs->program->nodes.items[variable->node]);
        }
        if (!cell.value.entity.bits) {
            return ash_fail(error, ASH_NOT_FOUND, "%s:%u:%u: %s",
                            graphs->program->scopes.items[variable->scope].file,
                            variable->place.line, variable->place.column, error->message);
        }
    }
    return push_cell(graphs, &graphs->queue, cell);
}

/* Fills `queue` with the script's cells, and `kept` with those before the coroutines. */
static ash_status load_cells(ash__graphs *graphs) {
    const ash__graph_program *program = graphs->program;
    uint32_t count;
    const ash__script_cell *cells =
        ash_buffer_get(graphs->call.world, graphs->call.script, ash__script_cell, &count);

    graphs->queue.count = 0;
    graphs->starting =
        count == 0 || cells[0].value.asset.bits != program->asset.bits || cells[0].index == STOPPED;

    if (graphs->starting) {
        const ash__script_cell first = {ASH__CELL_GRAPH, 0, {.asset = program->asset}};
        ASH_TRY(push_cell(graphs, &graphs->queue, first));
        for (uint32_t i = 0; i < program->variables.count; i++) {
            ASH_TRY(start_variable(graphs, i));
        }
    } else if (count <= program->variables.count) {
        return misfit(graphs);
    }

    for (uint32_t i = 0; !graphs->starting && i < count; i++) {
        ASH_TRY(push_cell(graphs, &graphs->queue, cells[i]));
        graphs->queue.items[i].value.text[ASH_MAX_NAME] = '\0';
    }
    for (uint32_t i = 0; i <= program->variables.count; i++) {
        ASH_TRY(push_cell(graphs, &graphs->kept, graphs->queue.items[i]));
    }
    return ASH_OK;
}

/* Writes only what differs, so that a script that just waits costs hashes and checkpoints nothing.
 */
static ash_status store_cells(ash__graphs *graphs) {
    ash_world *world = graphs->call.world;
    const ash_entity script = graphs->call.script;
    const ash__cell_list *kept = &graphs->kept;

    uint32_t count;
    const void *cells = ash_buffer_get(world, script, ash__script_cell, &count);
    if (!ash_has(world, script, ash_script) ||
        (count == kept->count && memcmp(cells, kept->items, count * sizeof *kept->items) == 0)) {
        return ASH_OK;
    }

    if (ash_add(world, script, ash__script_cell) != ASH_OK ||
        ash_buffer_splice(world, script, ash__script_cell, 0, count, kept->items, kept->count)) {
        return ash_no_memory(&graphs->error);
    }
    return ASH_OK;
}

static ash_status run_program(ash__graphs *graphs) {
    ash__graph_program *program = graphs->program;
    ASH_TRY(load_cells(graphs));

    /* Every event is heard before anything acts, so all of them see the same world. */
    graphs->moment++;
    for (uint32_t i = 0; i < program->events.count; i++) {
        ash_unit_result result;
        ASH_TRY(run_unit(graphs, &program->nodes.items[program->events.items[i]], NULL, false,
                         &result));
    }

    ASH_TRY(run_queue(graphs));
    return store_cells(graphs);
}

/* Drops the coroutines, and keeps the variables for whoever looks into the fault. */
static ash_status stop_script(ash__graphs *graphs, ash_asset graph) {
    ash__cell_list *kept = &graphs->kept;
    const ash__script_cell first = {ASH__CELL_GRAPH, STOPPED, {.asset = graph}};

    ash_fault_report(graphs->call.world, graphs->call.script, "script", &graphs->error);
    graphs->error.status = ASH_OK;

    if (kept->count == 0) {
        ASH_TRY(push_cell(graphs, kept, first));
    } else {
        kept->items[0] = first;
        kept->count = ASH_MIN(kept->count, 1 + graphs->program->variables.count);
    }
    return store_cells(graphs);
}

static bool stays_stopped(const ash_world *world, ash_entity entity, ash_asset graph) {
    const ash__script_cell *cells = ash_has(world, entity, ash_faulted)
                                        ? ash_buffer_get(world, entity, ash__script_cell, NULL)
                                        : NULL;
    return cells && cells[0].index == STOPPED && cells[0].value.asset.bits == graph.bits;
}

static ash_status run_script(ash_world *world, ash__graphs *graphs, ash_entity entity) {
    const ash_script *script = ash_get(world, entity, ash_script);
    const ash_asset graph = script ? script->graph : (ash_asset){0};
    if (!graph.bits || stays_stopped(world, entity, graph)) {
        return ASH_OK;
    }

    graphs->call = (ash_unit_call){
        .world = world, .script = entity, .rng = &graphs->rng, .error = &graphs->error};
    graphs->rng = ash_rng_open(world, "graph", entity);
    graphs->steps = 0;
    graphs->coroutines = 0;
    graphs->kept.count = 0;

    /* A graph that does not compile came from a world with other units. That is no fault of the
     * script, and other peers do not meet it, so it fails the tick. */
    graphs->program = ash__graph_bind(world, graph, &graphs->error);
    if (!graphs->program) {
        return ash_asset_get(world, graph, &ash_graph_kind) ? graphs->error.status
                                                            : stop_script(graphs, graph);
    }

    ash_status status = run_program(graphs);
    clear_coroutine(graphs);
    if (status != ASH_OK && status != ASH_NO_MEMORY) {
        status = stop_script(graphs, graph);
    }
    graphs->program = NULL;
    return status;
}

/* ---- The system ---- */

static ash_status hear_signal(ash__graphs *graphs, const ash_signal *signal) {
    if (!ash_list_push(graphs->allocator, &graphs->signals, *signal)) {
        return ash_no_memory(&graphs->error);
    }
    graphs->signals.items[graphs->signals.count - 1].name[ASH_MAX_NAME] = '\0';
    return ASH_OK;
}

static ash_status collect_signals(ash_world *world, ash__graphs *graphs) {
    graphs->signals.count = 0;
    ASH_TRY(ash__graph_gather(world, graphs, ASH_ID(ash_signal)));

    for (uint32_t i = 0; i < graphs->found.count; i++) {
        const ash_signal *signal = ash_get(world, graphs->found.items[i], ash_signal);
        if (signal) {
            ASH_TRY(hear_signal(graphs, signal));
        }
        if (ash_despawn(world, graphs->found.items[i]) == ASH_NO_MEMORY) {
            return ash_no_memory(&graphs->error);
        }
    }

    ASH_EACH_INPUT(world, ash_signal, input) {
        ASH_TRY(hear_signal(graphs, input->value));
    }
    return ASH_OK;
}

static ash_status run_scripts(ash_world *world, ash__graphs *graphs) {
    ASH_TRY(collect_signals(world, graphs));
    ASH_TRY(ash__graph_watch_areas(world, graphs));
    ASH_TRY(ash__graph_gather(world, graphs, ASH_ID(ash_script)));

    for (uint32_t i = 0; i < graphs->found.count; i++) {
        ASH_TRY(run_script(world, graphs, graphs->found.items[i]));
    }
    return ASH_OK;
}

void ash__graph_run_scripts(ash_iter *it) {
    ash__graphs *graphs = it->user;
    graphs->error.status = ASH_OK;

    if (run_scripts(it->world, graphs) != ASH_OK) {
        ash_fail_tick(it->world, &graphs->error);
    }
}

ash_status ash_script_get(ash_world *world, ash_entity script, const char *name,
                          ash_graph_value *value, ash_error *err) {
    uint32_t count;
    const ash__script_cell *cells = ash_buffer_get(world, script, ash__script_cell, &count);
    if (count == 0) {
        return ash_fail(err, ASH_NOT_FOUND, "that entity has no script that has started");
    }

    ash_error error;
    const ash__graph_program *program = ash__graph_bind(world, cells[0].value.asset, &error);
    if (!program) {
        return ash_fail(err, error.status, "%s", error.message);
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < program->variables.count && i + 1 < count; i++) {
        const ash__graph_variable *variable = &program->variables.items[i];
        if (variable->scope != 0 || !variable->name[0]) {
            continue;
        }
        if (strcmp(variable->name, name) == 0) {
            *value = cells[i + 1].value;
            return ASH_OK;
        }
        ash__nearest_offer(&nearest, variable->name);
    }
    return ash_fail(err, ASH_NOT_FOUND, "there is no variable \"%s\"%s", name,
                    ash__nearest_hint(&nearest));
}

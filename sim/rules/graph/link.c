/* link.c: the compiler's second pass, which gives each unit its settings, services and typed
 * ports, and then joins the ports and the flow. */
#include "sim/formats/text.h"
#include "sim/rules/graph/catalogue.h"
#include "sim/rules/graph/compiler.h"
#include "sim/rules/graph/units.h"
#include "sim/rules/prefab_private.h"
#include "sim/rules/services.h"

static bool is_setting(ash_port_type type) {
    return type > ASH_PORT_ANY;
}

/* ---- The ports of a node ---- */

static ash__port_list list_of(const ash_port *ports) {
    ash__port_list list = {.count = ash__port_count(ports)};
    memcpy(list.ports, ports, sizeof list.ports);
    return list;
}

/* The ports of "return", "call" and "enter" are those that a nested graph declares. */
static ash__port_list inputs_of(const ash__compiler *compiler, const ash__graph_node *node) {
    if (node->unit == &ash__return_unit) {
        return compiler->scope_texts.items[node->scope].outputs;
    }

    ash__port_list list = list_of(node->unit->inputs);
    if (node->unit == &ash__call_unit && node->callee != ASH__NO_INDEX) {
        const ash__port_list *more = &compiler->scope_texts.items[node->callee].inputs;
        for (uint32_t i = 0; i < more->count; i++) {
            list.ports[list.count] = more->ports[i];
            list.initial[list.count++] = more->initial[i];
        }
    }
    return list;
}

static ash__port_list outputs_of(const ash__compiler *compiler, const ash__graph_node *node) {
    if (node->unit == &ash__enter_unit) {
        return compiler->scope_texts.items[node->scope].inputs;
    }
    if (node->unit == &ash__call_unit && node->callee != ASH__NO_INDEX) {
        return compiler->scope_texts.items[node->callee].outputs;
    }
    return list_of(node->unit->outputs);
}

/* False when an earlier fault hides what ports the node has. */
static bool has_known_ports(const ash__compiler *compiler, const ash__graph_node *node) {
    if (node->unit == &ash__call_unit) {
        return node->callee != ASH__NO_INDEX && compiler->scope_texts.items[node->callee].was_read;
    }
    return node->unit != NULL;
}

static uint32_t find_port(ash__compiler *compiler, const ash__port_list *list, const char *name,
                          const char *noun, ash_place place) {
    ash_error error;
    const ash_port *port =
        ash_find_named(list->ports, list->count, sizeof *port, name, noun, &error);
    if (!port) {
        ash_report_at(&compiler->report, place, "%s", error.message);
    }
    return port ? (uint32_t)(port - list->ports) : ASH__NO_INDEX;
}

/* Returns what the file gives for an input, or else its default, or reports that it is missing. */
static const ash_json *input_text(ash__compiler *compiler, uint32_t node,
                                  const ash__port_list *inputs, uint32_t port) {
    const ash_json *unit = compiler->node_texts.items[node];
    const ash_port *input = &inputs->ports[port];
    const ash_json *given = ash_json_get(ash_json_get(unit, "in"), input->name);
    compiler->port = input->name;

    if (given || inputs->initial[port]) {
        return given ? given : inputs->initial[port];
    }
    if (!input->initial) {
        ash_report_at(&compiler->report, unit->place, "needs a value of type %s",
                      ash__port_type_names[input->type]);
        return NULL;
    }

    ash_error error;
    const ash_source source = {input->initial, strlen(input->initial), "its default",
                               *compiler->scratch};
    const ash_json *parsed = ash_json_read(&source, ASH_JSON_TYPED, &error);
    if (!parsed) {
        ash_report_error(&compiler->report, unit->place, &error);
    }
    return parsed;
}

/* ---- Settings ---- */

/* A local component differs between peers, and a private one has invariants that a script could
 * break. */
static ash_status choose_component(ash_world *world, ash__graph_node *node, const char *name,
                                   ash_error *err) {
    const ash_component *component = ash_component_find(world, name, err);
    if (!component) {
        return ASH_NOT_FOUND;
    }
    if (component->flags & ASH_LOCAL || strncmp(name, "ash__", 5) == 0) {
        return ash_fail(err, ASH_BAD_DATA, "%s is local or private, so no script can use it", name);
    }

    node->component = component;
    return ASH_OK;
}

/* The field has been narrowed to one value, or else to three floats. */
static ash_port_type type_of_field(const ash_field *field) {
    static const ash_port_type types[] = {[ASH_BOOL] = ASH_PORT_BOOL,
                                          [ASH_TEXT] = ASH_PORT_TEXT,
                                          [ASH_ENTITY] = ASH_PORT_ENTITY,
                                          [ASH_ASSET] = ASH_PORT_ASSET,
                                          [ASH_GROUP] = ASH_PORT_GROUP};
    if (field->type == ASH_F32 && field->size == sizeof(ash_vec3)) {
        return ASH_PORT_VECTOR;
    }
    return (size_t)field->type < ASH_COUNT_OF(types) ? types[field->type] : ASH_PORT_NUMBER;
}

/* Takes "field" or "field[element]", where a field may be "wheels[2].radius". Three floats with no
 * element are a vector. */
static ash_status choose_field(const ash_world *world, ash__graph_node *node, char *name,
                               ash_error *err) {
    const ash_component *flat = ash_component_flat(world, node->component);
    char *bracket = strrchr(name, '[');

    /* A bracket may also belong to the flat name of a nested struct's field. */
    if (bracket && (strchr(bracket, '.') || ash_field_find(flat, name, NULL))) {
        bracket = NULL;
    }

    uint64_t element = 0;
    if (bracket) {
        const size_t digits = ash_text_uint64(bracket + 1, strlen(bracket + 1), &element);
        if (digits == 0 || strcmp(bracket + 1 + digits, "]") != 0) {
            return ash_fail(err, ASH_BAD_DATA, "expected a field such as \"position[2]\"");
        }
        *bracket = '\0';
    }

    const ash_field *field = ash_field_find(flat, name, err);
    if (!field) {
        return ASH_NOT_FOUND;
    }

    const uint32_t count = ash_field_length(field);
    const uint32_t size = field->size / count;
    const bool whole = !bracket && (count == 1 || (count == 3 && field->type == ASH_F32));
    if (!whole && (!bracket || element >= count)) {
        return ash_fail(err, ASH_BAD_DATA, "name one of %s[0] to %s[%u]", name, name, count - 1);
    }

    node->field = *field;
    node->field.offset += (uint32_t)element * size;
    node->field.size = whole ? field->size : size;
    node->field_type = type_of_field(&node->field);
    return ASH_OK;
}

/* A scene's own descriptor is looked up each time that it is spawned, since it is state. */
static ash_status choose_descriptor(ash__compiler *compiler, ash__graph_node *node,
                                    const char *name, ash_error *err) {
    const ash_graph_file *file = compiler->file;
    node->descriptor = ash_descriptor_find(compiler->world, name, err);

    if (node->descriptor.bits) {
        return ASH_OK;
    }
    if (file->find_descriptor) {
        return file->find_descriptor(file->user, name, err);
    }
    return ash__prefab_find(compiler->world, name, (ash_asset){0}).bits ? ASH_OK : ASH_NOT_FOUND;
}

static void read_setting(ash__compiler *compiler, ash__graph_node *node, const ash_port *port,
                         const ash_json *json, ash_graph_value *value) {
    ash_report *report = &compiler->report;
    if (!ash_json_text(report, json, value->text, sizeof value->text)) {
        return;
    }

    /* choose_field cuts the text that it is given. */
    ash_graph_value scratch = *value;
    ash_error error;
    bool found = true;
    uint32_t choice = 0;

    switch (port->type) {
    case ASH_PORT_CHOICE:
        (void)ash_json_choice(report, json, port->choices, &choice);
        value->number = choice;
        break;
    case ASH_PORT_COMPONENT:
        found = choose_component(compiler->world, node, value->text, &error) == ASH_OK;
        break;
    case ASH_PORT_FIELD:
        found =
            !node->component || choose_field(compiler->world, node, scratch.text, &error) == ASH_OK;
        break;
    case ASH_PORT_DESCRIPTOR:
        found = choose_descriptor(compiler, node, value->text, &error) == ASH_OK;
        break;
    case ASH_PORT_VARIABLE:
        node->variable = ash__symbol_find(compiler, ASH__SYMBOL_VARIABLE, value->text, json->place);
        break;
    default:
        node->callee = ash__symbol_find(compiler, ASH__SYMBOL_GRAPH, value->text, json->place);
        break;
    }

    if (!found && ash__compiler_has_memory(compiler, error.status != ASH_NO_MEMORY)) {
        ash_report_at(report, json->place, "%s", error.message);
    }
}

/* ---- Laying out a node ---- */

static void add_slots(ash__compiler *compiler, uint32_t index, const ash__port_list *list,
                      const ash_graph_value *values) {
    ash__graph_program *program = compiler->program;
    const ash__graph_node *node = &program->nodes.items[index];

    for (uint32_t i = 0; i < list->count; i++) {
        ash__graph_slot slot = {.type = list->ports[i].type,
                                .node = index,
                                .source = ASH__NO_INDEX,
                                .variable = ASH__NO_INDEX,
                                .needs = list->ports[i].needs,
                                .revision = list->ports[i].revision};

        if (slot.type == ASH_PORT_ANY && node->variable != ASH__NO_INDEX) {
            slot.type = program->variables.items[node->variable].type;
        } else if (slot.type == ASH_PORT_ANY && node->field.name) {
            slot.type = node->field_type;
        }

        const ash_graph_value value = values ? values[i] : (ash_graph_value){0};
        (void)(ash__compiler_emit(compiler, slots, slot) &&
               ash__compiler_emit(compiler, values, value));
    }
}

/* Services are found now, so that a missing one is an error when the graph loads and not in play.
 */
static void inject_services(ash__compiler *compiler, ash__graph_node *node) {
    for (uint32_t i = 0; i < ASH_MAX_UNIT_SERVICES && node->unit->services[i]; i++) {
        ash_error error;
        node->services[i] = ash_service_find(compiler->world, node->unit->services[i], &error);
        if (!node->services[i]) {
            ash_report_error(&compiler->report, node->place, &error);
        }
    }
}

/* Events are polled in the order of the file. "enter" is never polled: it marks where a call comes
 * in. */
static void note_event(ash__compiler *compiler, uint32_t index) {
    ash__graph_program *program = compiler->program;
    const ash__graph_node *node = &program->nodes.items[index];
    ash__graph_scope *scope = &program->scopes.items[node->scope];

    if (node->unit != &ash__enter_unit) {
        (void)ash__compiler_emit(compiler, events, index);
    } else if (scope->entry != ASH__NO_INDEX) {
        ash_report_at(&compiler->report, node->place, "this graph is already entered at \"%s\"",
                      program->nodes.items[scope->entry].id);
    } else {
        scope->entry = index;
    }
}

/* The settings come first, since they decide which ports the node has, and of what types. */
static void lay_out_node(ash__compiler *compiler, uint32_t index) {
    ash__graph_node *node = ash__compiler_at_node(compiler, index);
    if (!node->unit) {
        return;
    }

    inject_services(compiler, node);
    if (node->unit->kind == ASH_UNIT_EVENT) {
        note_event(compiler, index);
    }

    ash_graph_value settings[ASH_MAX_UNIT_PORTS] = {0};
    const ash__port_list own = list_of(node->unit->inputs);
    for (uint32_t i = 0; i < own.count; i++) {
        if (is_setting(own.ports[i].type)) {
            const ash_json *json = input_text(compiler, index, &own, i);
            read_setting(compiler, node, &own.ports[i], json, &settings[i]);
        }
    }

    const ash__port_list inputs = inputs_of(compiler, node);
    const ash__port_list outputs = outputs_of(compiler, node);
    node->first_input = compiler->program->slots.count;
    node->input_count = inputs.count;
    node->output_count = outputs.count;
    node->exit_count = ash__exit_count(node->unit);
    add_slots(compiler, index, &inputs, settings);
    add_slots(compiler, index, &outputs, NULL);
}

/* Saves hold these numbers, so the ports of a later revision come after all the older ones. */
static void number_slots(ash__compiler *compiler) {
    ash__graph_program *program = compiler->program;
    uint32_t number = 0;

    for (uint32_t revision = 0; number < program->slots.count; revision++) {
        for (uint32_t i = 0; i < program->slots.count; i++) {
            if (program->slots.items[i].revision == revision) {
                program->slots.items[i].stored = number++;
                (void)ash__compiler_emit(compiler, stored_slots, i);
            }
        }
    }
}

/* ---- Data links ---- */

/* Returns the slot that "id" or "id.output" names, or ASH__NO_INDEX. */
static uint32_t find_output(ash__compiler *compiler, const ash_json *link) {
    ash_report *report = &compiler->report;
    const ash_json *from = ash_json_required(report, link, "from", ASH_JSON_STRING);
    char id[2 * (ASH_MAX_NAME + 1)];
    if (!ash_json_text(report, from, id, sizeof id)) {
        return ASH__NO_INDEX;
    }

    char *dot = strchr(id, '.');
    if (dot) {
        *dot = '\0';
    }
    const uint32_t index = ash__symbol_find(compiler, ASH__SYMBOL_NODE, id, from->place);
    if (index == ASH__NO_INDEX ||
        !has_known_ports(compiler, &compiler->program->nodes.items[index])) {
        return ASH__NO_INDEX;
    }

    const ash__graph_node *node = &compiler->program->nodes.items[index];
    const ash__port_list outputs = outputs_of(compiler, node);
    if (outputs.count == 0) {
        ash_report_at(report, from->place, "\"%s\" has no outputs", id);
        return ASH__NO_INDEX;
    }

    const uint32_t port = dot ? find_port(compiler, &outputs, dot + 1, "output", from->place) : 0;
    return port == ASH__NO_INDEX ? port : ash__graph_first_output(node) + port;
}

/* An input of type "any" takes the type of its link. An output learns that it is read, since only
 * those are kept across a wait. */
static void link_input(ash__compiler *compiler, ash__graph_slot *input, const ash_json *link) {
    input->source = find_output(compiler, link);
    if (input->source == ASH__NO_INDEX) {
        return;
    }

    ash__graph_slot *output = &compiler->program->slots.items[input->source];
    output->read = true;

    /* An output is still "any" only after a fault, which has been reported already. */
    if (input->type == ASH_PORT_ANY) {
        input->type = output->type;
    } else if (output->type != input->type && output->type != ASH_PORT_ANY) {
        ash_report_at(&compiler->report, link->place, "takes the type %s, and \"%s\" gives %s",
                      ash__port_type_names[input->type], ash_json_get(link, "from")->text,
                      ash__port_type_names[output->type]);
    }
}

/* All the literals that name one entity share a variable. `name` is among the program's values,
 * which no longer move. */
static uint32_t variable_for_entity(ash__compiler *compiler, uint32_t node,
                                    const ash_graph_value *name, ash_place place) {
    ash__graph_program *program = compiler->program;
    const ash__graph_variable variable = {.type = ASH_PORT_ENTITY,
                                          .scope = compiler->scope,
                                          .place = place,
                                          .node = node,
                                          .initial = *name};

    const ash_status status = ash__index_add(compiler->scratch, &compiler->entities, name->text,
                                             program->variables.count);
    if (ash__compiler_has_memory(compiler, status != ASH_NO_MEMORY) && status == ASH_OK) {
        (void)ash__compiler_emit(compiler, variables, variable);
    }
    return ash__index_of(&compiler->entities, name->text);
}

/* An object is a link, and anything else is a literal. */
static void fill_input(ash__compiler *compiler, uint32_t slot, const ash_json *json) {
    static const ash_port_type types_of_literals[] = {
        [ASH_JSON_NULL] = ASH_PORT_ENTITY,   [ASH_JSON_BOOL] = ASH_PORT_BOOL,
        [ASH_JSON_NUMBER] = ASH_PORT_NUMBER, [ASH_JSON_STRING] = ASH_PORT_TEXT,
        [ASH_JSON_ARRAY] = ASH_PORT_VECTOR,
    };
    ash__graph_slot *input = &compiler->program->slots.items[slot];
    ash_graph_value *value = &compiler->program->values.items[slot];

    if (json->type == ASH_JSON_OBJECT) {
        link_input(compiler, input, json);
        return;
    }

    if (input->type == ASH_PORT_ANY) {
        input->type = types_of_literals[json->type];
    }
    if (ash__graph_read_literal(compiler, json, input->type, value) &&
        input->type == ASH_PORT_ENTITY && value->text[0]) {
        input->variable = variable_for_entity(compiler, input->node, value, json->place);
    }
}

/* Reports the keys of "in" or "next" that are no port, or that come twice. */
static void check_port_keys(ash__compiler *compiler, const ash_json *object,
                            const ash__port_list *list, const char *noun) {
    uint32_t given = 0;

    for (uint32_t i = 0; object && i < object->count && !ash__compiler_stopped(compiler); i++) {
        const ash_json *item = &object->items[i];
        const uint32_t port = find_port(compiler, list, item->key, noun, item->key_place);

        if (port != ASH__NO_INDEX && given >> port & 1) {
            ash_report_at(&compiler->report, item->key_place, "\"%s\" is given twice", item->key);
        }
        given |= port == ASH__NO_INDEX ? 0 : 1U << port;
    }
}

static void link_inputs(ash__compiler *compiler, uint32_t index) {
    const ash__graph_node *node = ash__compiler_at_node(compiler, index);
    const ash__port_list inputs = inputs_of(compiler, node);
    const ash_json *unit = compiler->node_texts.items[index];
    check_port_keys(compiler, ash_json_optional(&compiler->report, unit, "in", ASH_JSON_OBJECT),
                    &inputs, "input");

    for (uint32_t i = 0; i < inputs.count; i++) {
        ash__graph_slot *slots = &compiler->program->slots.items[node->first_input];
        if (is_setting(slots[i].type)) {
            continue;
        }

        /* With no variable or field to go by, "any" takes the type of the first input. */
        if (slots[i].type == ASH_PORT_ANY && !is_setting(slots[0].type)) {
            slots[i].type = slots[0].type;
        }

        const ash_json *json = input_text(compiler, index, &inputs, i);
        if (json) {
            fill_input(compiler, node->first_input + i, json);
        }
    }
}

/* ---- Flow links ---- */

/* Null is no fault: the flow ends there. */
static uint32_t find_action(ash__compiler *compiler, const ash_json *id) {
    if (!id || id->type == ASH_JSON_NULL ||
        !ash_json_expect(&compiler->report, id, ASH_JSON_STRING)) {
        return ASH__NO_INDEX;
    }

    const uint32_t index = ash__symbol_find(compiler, ASH__SYMBOL_NODE, id->text, id->place);
    const ash_unit *unit =
        index == ASH__NO_INDEX ? NULL : compiler->program->nodes.items[index].unit;
    if (unit && unit->kind != ASH_UNIT_ACTION) {
        ash_report_at(&compiler->report, id->place, "flow cannot go to \"%s\": %s is not an action",
                      id->text, unit->name);
    }
    return index;
}

/* "next" is an object by exit, or else one id, which stands for the first exit. */
static void link_exits(ash__compiler *compiler, uint32_t index) {
    ash__graph_node *node = ash__compiler_at_node(compiler, index);
    const ash_json *next = ash_json_get(compiler->node_texts.items[index], "next");
    const bool by_exit = next && next->type == ASH_JSON_OBJECT;

    ash__port_list exits = {.count = node->exit_count};
    for (uint32_t i = 0; i < exits.count; i++) {
        exits.ports[i].name = ash__exit_name(node->unit, i);
    }

    if (by_exit) {
        check_port_keys(compiler, next, &exits, "exit");
    } else if (next && next->type != ASH_JSON_NULL && exits.count == 0) {
        ash_report_at(&compiler->report, next->place, "%s has no exits", node->unit->name);
    }

    for (uint32_t i = 0; i < ASH_MAX_UNIT_PORTS; i++) {
        node->next[i] = ASH__NO_INDEX;
        if (i < exits.count && (by_exit || i == 0)) {
            compiler->port = exits.ports[i].name;
            node->next[i] =
                find_action(compiler, by_exit ? ash_json_get(next, compiler->port) : next);
        }
    }
}

static void link_node(ash__compiler *compiler, uint32_t index) {
    const ash__graph_node *node = ash__compiler_at_node(compiler, index);
    if (!has_known_ports(compiler, node)) {
        return;
    }

    if (node->unit == &ash__call_unit &&
        compiler->program->scopes.items[node->callee].entry == ASH__NO_INDEX) {
        ash_report_at(&compiler->report, node->place, "the graph \"%s\" has no \"enter\" unit",
                      compiler->program->scopes.items[node->callee].path);
    }
    link_inputs(compiler, index);
    link_exits(compiler, index);
}

void ash__graph_link(ash__compiler *compiler) {
    ash__graph_program *program = compiler->program;
    const uint32_t count = program->nodes.count;

    /* So that a unit's ports have an address even when no unit has any. */
    (void)ash__compiler_has_memory(compiler,
                                   ash_list_reserve(compiler->lasting, &program->values, 1));

    /* Every node has its ports before any is linked, since a link may point forwards. */
    for (uint32_t i = 0; i < count && !ash__compiler_stopped(compiler); i++) {
        lay_out_node(compiler, i);
    }
    number_slots(compiler);
    for (uint32_t i = 0; i < count && !ash__compiler_stopped(compiler); i++) {
        link_node(compiler, i);
    }
}

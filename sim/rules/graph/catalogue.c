/* catalogue.c: checks the description of a unit, and writes it as JSON. The compiler and the
 * runner trust a description once it has passed. */
#include "sim/rules/graph/catalogue.h"

#include "ecs/json_writer.h"
#include "sim/rules/graph/units.h"

const char *const ash__port_type_names[] = {
    "number", "bool",      "text",  "vector",     "entity",   "asset", "group", "any",
    "choice", "component", "field", "descriptor", "variable", "graph", NULL};

uint32_t ash__port_count(const ash_port *ports) {
    uint32_t count = 0;
    while (count < ASH_MAX_UNIT_PORTS && ports[count].name) {
        count++;
    }
    return count;
}

/* A unit that lists no exits has one, "then", unless flow cannot leave it. */
uint32_t ash__exit_count(const ash_unit *unit) {
    if (unit->kind == ASH_UNIT_VALUE || unit == &ash__return_unit || unit == &ash__stop_unit) {
        return 0;
    }

    uint32_t count = 1;
    while (count < ASH_MAX_UNIT_PORTS && unit->exits[count]) {
        count++;
    }
    return count;
}

const char *ash__exit_name(const ash_unit *unit, uint32_t exit) {
    return unit->exits[exit] ? unit->exits[exit] : "then";
}

/* Returns what is wrong with the description, or NULL. */
static const char *find_flaw(const ash_unit *unit) {
    bool has_component = false;
    bool has_type_for_any = false;

    if (!unit->run || unit->kind > ASH_UNIT_EVENT) {
        return "it needs a function and a valid kind";
    }

    for (uint32_t i = 0; i < ash__port_count(unit->inputs); i++) {
        const ash_port *port = &unit->inputs[i];
        if (port->type > ASH_PORT_GRAPH || (port->type == ASH_PORT_CHOICE && !port->choices)) {
            return "an input has no valid type, or is a choice with no choices";
        }
        if (port->type == ASH_PORT_FIELD && !has_component) {
            return "a field must come after its component";
        }
        has_component |= port->type == ASH_PORT_COMPONENT;
        has_type_for_any |= port->type == ASH_PORT_FIELD || port->type == ASH_PORT_VARIABLE;
    }

    for (uint32_t i = 0; i < ash__port_count(unit->outputs); i++) {
        const ash_port_type type = unit->outputs[i].type;
        if (type > ASH_PORT_ANY || (type == ASH_PORT_ANY && !has_type_for_any)) {
            return "an output cannot be a setting, nor \"any\" with no variable or field";
        }
    }
    return NULL;
}

ash_status ash__catalogue_add(const ash_allocator *allocator, ash_registry *units,
                              const ash_unit *unit, ash_error *err) {
    if (!unit->name || !unit->name[0]) {
        return ash_fail(err, ASH_INVALID, "a unit needs a name");
    }

    const char *flaw = find_flaw(unit);
    if (flaw) {
        return ash_fail(err, ASH_INVALID, "unit \"%s\": %s", unit->name, flaw);
    }
    return ash__register_once(allocator, units, unit->name, unit, "unit", err);
}

/* ---- As JSON ---- */

static void write_strings(ash__json *json, const char *key, const char *const *strings,
                          size_t most) {
    ash__json_open(json, key, '[');
    for (size_t i = 0; i < most && strings[i]; i++) {
        ash__json_string(json, NULL, strings[i]);
    }
    ash__json_close(json, ']');
}

static void write_ports(ash__json *json, const char *key, const ash_port *ports) {
    ash__json_open(json, key, '[');

    for (uint32_t i = 0; i < ash__port_count(ports); i++) {
        const ash_port *port = &ports[i];
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", port->name);
        ash__json_string(json, "type", ash__port_type_names[port->type]);
        ash__json_string(json, "doc", port->doc ? port->doc : "");

        if (port->needs) {
            ash__json_string(json, "needs", port->needs->name);
        }

        /* A default is JSON already. */
        if (port->initial) {
            ash__json_key(json, "default");
            ash__put(json->out, port->initial, strlen(port->initial));
        }
        if (port->choices) {
            write_strings(json, "choices", port->choices, SIZE_MAX);
        }
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

static void write_unit(ash__json *json, const ash_unit *unit) {
    static const char *const kinds[] = {"action", "value", "event"};

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", unit->name);
    ash__json_string(json, "category", unit->category ? unit->category : "game");
    ash__json_string(json, "kind", kinds[unit->kind]);
    ash__json_string(json, "doc", unit->doc ? unit->doc : "");
    write_ports(json, "inputs", unit->inputs);
    write_ports(json, "outputs", unit->outputs);

    ash__json_open(json, "exits", '[');
    for (uint32_t i = 0; i < ash__exit_count(unit); i++) {
        ash__json_string(json, NULL, ash__exit_name(unit, i));
    }
    ash__json_close(json, ']');

    write_strings(json, "services", unit->services, ASH_MAX_UNIT_SERVICES);
    ash__json_close(json, '}');
}

ash_status ash__catalogue_write(const ash_allocator *allocator, const ash_registry *units,
                                ash_sink sink, ash_error *err) {
    ash_bytes bytes = {.allocator = *allocator};
    ash__json json = {.out = &bytes};

    ash__json_open(&json, NULL, '[');
    for (uint32_t i = 0; i < units->count; i++) {
        write_unit(&json, units->items[i].item);
    }
    ash__json_close(&json, ']');

    const ash_status status = ash__drain(&bytes, sink, err);
    ash_bytes_release(&bytes);
    return status;
}

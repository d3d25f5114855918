/* graph.c: installs script graphs, and keeps and describes the world's units. */
#include "sim/base/fault.h"
#include "sim/base/health.h"
#include "sim/base/install_private.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/base/requests.h"
#include "sim/rules/graph/runner.h"

enum { DEFAULT_STEP_BUDGET = 100000 };

ASH_COMPONENT(ash_script, 0, ASH_FIELD(ash_script, graph));

ASH_COMPONENT(ash_signal, 0, ASH_FIELD(ash_signal, name), ASH_FIELD(ash_signal, entity),
              ASH_FIELD(ash_signal, number));

const char *const ash__port_type_names[] = {
    "number", "bool",      "text",  "vector",     "entity",   "asset", "group", "any",
    "choice", "component", "field", "descriptor", "variable", "graph", NULL};

/* ---- The extension ---- */

static void forget_programs(ash_world *world, void *self) {
    (void)world;
    ash__graphs *graphs = self;

    for (uint32_t i = 0; i < graphs->programs.count; i++) {
        ash__graph_program_destroy(graphs->allocator, graphs->programs.items[i]);
    }
    graphs->programs.count = 0;
    ash__map_release(graphs->allocator, &graphs->programs_by_asset);
}

static void destroy_graphs(ash_world *world, void *self) {
    ash__graphs *graphs = self;
    const ash_allocator *allocator = graphs->allocator;

    forget_programs(world, self);
    ash_list_release(allocator, &graphs->units);
    ash_list_release(allocator, &graphs->programs);
    ash_list_release(allocator, &graphs->queries);
    ash_list_release(allocator, &graphs->seen);
    ash_list_release(allocator, &graphs->occupants);
    ash_list_release(allocator, &graphs->signals);
    ash_list_release(allocator, &graphs->found);
    ash_list_release(allocator, &graphs->queue);
    ash_list_release(allocator, &graphs->kept);
    ash_list_release(allocator, &graphs->stack);
    ash_list_release(allocator, &graphs->held);
}

const ash_extension ash__graphs_extension = {
    .name = "graph",
    .size = sizeof(ash__graphs),
    .destroy = destroy_graphs,
    .forget = forget_programs,
};

ash_status ash__graph_query(ash_world *world, const ash_component *component, ash_query *query,
                            ash_error *err) {
    ash__graphs *graphs = ash_extension_get(world, &ash__graphs_extension);

    for (uint32_t i = 0; i < graphs->queries.count; i++) {
        if (graphs->queries.items[i].component == component) {
            *query = graphs->queries.items[i].query;
            return ASH_OK;
        }
    }

    if (!ash_list_reserve(graphs->allocator, &graphs->queries, graphs->queries.count + 1)) {
        return ash_no_memory(err);
    }
    *query = ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, NULL);
    if (!query->bits) {
        return ash_no_memory(err);
    }

    graphs->queries.items[graphs->queries.count++] = (ash__component_query){component, *query};
    return ASH_OK;
}

ash_status ash__graph_gather(ash_world *world, ash__graphs *graphs,
                             const ash_component *component) {
    ash_query query;
    ASH_TRY(ash__graph_query(world, component, &query, &graphs->error));
    graphs->found.count = 0;

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (!ash_list_push(graphs->allocator, &graphs->found, it.entities[row])) {
                return ash_no_memory(&graphs->error);
            }
        }
    }
    return ASH_OK;
}

/* ---- Installing ---- */

static ash_status install_state(ash_world *world, ash__graphs *graphs, ash_error *err) {
    ASH_TRY(ash_motion_install(world, NULL, err));
    ASH_TRY(ash_players_install(world, NULL, err));
    ASH_TRY(ash_health_install(world, NULL, err));
    ASH_TRY(ash_requests_install(world, NULL, err));
    ASH_TRY(ash_faults_install(world, NULL, err));
    ASH_TRY(ash_asset_kind_add(world, &ash_graph_kind, err));
    ASH_TRY(ash__register_all(world, err, ASH_ID(ash_script), ASH_ID(ash__script_cell),
                              ASH_ID(ash_signal), ASH_ID(ash_area), ASH_ID(ash__area_occupant)));

    const ash_query_desc visitors = {.terms = {ASH_READ(ash_transform), ASH_READ(ash_team)}};
    return ash__query_ensure(world, &visitors, &graphs->visitors, err);
}

static ash_status add_unit(ash__graphs *graphs, const ash_unit *unit, ash_error *err);

static ash_status install_units(ash__graphs *graphs, ash_error *err) {
    static const ash_unit *const lists[] = {ash__event_units, ash__flow_units, ash__value_units,
                                            ash__entity_units, ash__field_units};

    for (size_t i = 0; i < ASH_COUNT_OF(lists); i++) {
        for (const ash_unit *unit = lists[i]; unit->name; unit++) {
            ASH_TRY(add_unit(graphs, unit, err));
        }
    }

    ASH_TRY(add_unit(graphs, &ash__stop_unit, err));
    ASH_TRY(add_unit(graphs, &ash__call_unit, err));
    ASH_TRY(add_unit(graphs, &ash__enter_unit, err));
    return add_unit(graphs, &ash__return_unit, err);
}

ash_status ash_graph_install(ash_world *world, const ash_graph_desc *desc, ash_error *err) {
    ash__graphs *graphs = ash_extension_add(world, &ash__graphs_extension);
    if (!graphs) {
        return ash_no_memory(err);
    }

    const uint32_t step_budget =
        desc && desc->step_budget ? desc->step_budget : DEFAULT_STEP_BUDGET;
    if (graphs->installed) {
        return desc && step_budget != graphs->step_budget ? ash__settings_too_late("graph", err)
                                                          : ASH_OK;
    }

    graphs->allocator = ash_world_allocator(world);
    graphs->step_budget = step_budget;
    ASH_TRY(install_state(world, graphs, err));
    ASH_TRY(install_units(graphs, err));

    const ash_system_desc system = {
        .name = "graph.run",
        .run = ash__graph_run_scripts,
        .user = graphs,
        .after = {"motion.integrate", "?objectives.judge"},
        .immediate = true,
    };
    ASH_TRY(ash_system_add(world, &system, err));

    graphs->installed = true;
    return ASH_OK;
}

ash_status ash_signal_raise(ash_world *world, const ash_signal *signal) {
    if (!ash_extension_get(world, &ash__graphs_extension)) {
        return ASH_INVALID;
    }
    return ash_spawn_with(world, ASH_VALUE(ash_signal, *signal)).bits ? ASH_OK : ASH_NO_MEMORY;
}

/* ---- Units ---- */

uint32_t ash__port_count(const ash_port *ports) {
    uint32_t count = 0;
    while (count < ASH_MAX_UNIT_PORTS && ports[count].name) {
        count++;
    }
    return count;
}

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

static ash_status add_unit(ash__graphs *graphs, const ash_unit *unit, ash_error *err) {
    if (!unit->name || !unit->name[0]) {
        return ash_fail(err, ASH_INVALID, "a unit needs a name");
    }

    const char *flaw = find_flaw(unit);
    for (uint32_t i = 0; i < graphs->units.count; i++) {
        if (graphs->units.items[i] == unit) {
            return ASH_OK;
        }
        if (strcmp(graphs->units.items[i]->name, unit->name) == 0) {
            flaw = "another unit has that name";
        }
    }

    if (flaw) {
        return ash_fail(err, ASH_INVALID, "unit \"%s\": %s", unit->name, flaw);
    }
    return ash_list_push(graphs->allocator, &graphs->units, unit) ? ASH_OK : ash_no_memory(err);
}

ash_status ash_unit_add(ash_world *world, const ash_unit *unit, ash_error *err) {
    ASH_TRY(ash_graph_install(world, NULL, err));
    return add_unit(ash_extension_get(world, &ash__graphs_extension), unit, err);
}

const ash_unit *ash_unit_at(const ash_world *world, uint32_t index) {
    const ash__graphs *graphs = ash_extension_get(world, &ash__graphs_extension);
    return graphs && index < graphs->units.count ? graphs->units.items[index] : NULL;
}

/* ---- The reference, as JSON ---- */

static void put_text(ash_bytes *json, const char *before, const char *text) {
    ash__put_format(json, "%s", before);
    ash__put_json_text(json, text ? text : "", text ? strlen(text) : 0);
}

static void put_ports(ash_bytes *json, const char *key, const ash_port *ports) {
    ash__put_format(json, ",\"%s\":[", key);

    for (uint32_t i = 0; i < ash__port_count(ports); i++) {
        const ash_port *port = &ports[i];
        put_text(json, i ? ",{\"name\":" : "{\"name\":", port->name);
        put_text(json, ",\"type\":", ash__port_type_names[port->type]);
        put_text(json, ",\"doc\":", port->doc);

        if (port->initial) {
            ash__put_format(json, ",\"default\":%s", port->initial);
        }
        if (port->choices) {
            ash__put_format(json, ",\"choices\":[");
            for (uint32_t k = 0; port->choices[k]; k++) {
                put_text(json, k ? "," : "", port->choices[k]);
            }
            ash__put_u8(json, ']');
        }
        ash__put_u8(json, '}');
    }
    ash__put_u8(json, ']');
}

static void put_unit(ash_bytes *json, const ash_unit *unit) {
    static const char *const kinds[] = {"action", "value", "event"};

    put_text(json, "{\"name\":", unit->name);
    put_text(json, ",\"category\":", unit->category ? unit->category : "game");
    put_text(json, ",\"kind\":", kinds[unit->kind]);
    put_text(json, ",\"doc\":", unit->doc);
    put_ports(json, "inputs", unit->inputs);
    put_ports(json, "outputs", unit->outputs);

    ash__put_format(json, ",\"exits\":[");
    for (uint32_t i = 0; i < ash__exit_count(unit); i++) {
        put_text(json, i ? "," : "", ash__exit_name(unit, i));
    }

    ash__put_format(json, "],\"services\":[");
    for (uint32_t i = 0; i < ASH_MAX_UNIT_SERVICES && unit->services[i]; i++) {
        put_text(json, i ? "," : "", unit->services[i]);
    }
    ash__put_format(json, "]}");
}

ash_status ash_units_json(const ash_world *world, ash_sink sink, ash_error *err) {
    ash_bytes json = {.allocator = ash_world_settings(world)->allocator};

    ash__put_u8(&json, '[');
    for (uint32_t i = 0; ash_unit_at(world, i); i++) {
        ash__put_format(&json, "%s", i ? "," : "");
        put_unit(&json, ash_unit_at(world, i));
    }
    ash__put_u8(&json, ']');

    ash_status status = json.failed ? ash_no_memory(err) : ASH_OK;
    if (status == ASH_OK && !sink.put(sink.user, json.data, json.size)) {
        status = ash_fail(err, ASH_IO, "the list of units could not be written");
    }
    ash_bytes_release(&json);
    return status;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_graph_install(world, NULL, err);
}

const ash_module ash_graph_module = {.name = "graph", .setup = set_up_by_hand};

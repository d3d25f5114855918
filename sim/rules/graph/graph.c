/* graph.c: the module. It keeps a world's units and programs, and its one system runs every script
 * in query order. The system is immediate, so what one unit changes is there for the next. */
#include "sim/base/fault.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/base/program_cache_private.h"
#include "sim/base/requests.h"
#include "sim/rules/graph/areas.h"
#include "sim/rules/graph/asset.h"
#include "sim/rules/graph/catalogue.h"
#include "sim/rules/graph/graph_private.h"
#include "sim/rules/graph/units.h"
#include "sim/rules/prefab_private.h"

static const ash_graph_desc defaults = {.step_budget = 100000};

ASH_COMPONENT_WITH(ash_graph_desc, 0, &defaults, ASH_FIELD(ash_graph_desc, step_budget));

typedef struct graphs {
    ash_graph_desc settings;
    ash_registry units;
    ash__program_cache programs;
    ash__runner runner;
    ash__areas areas;

    ash_query all_signals;
    ash_query all_areas;
    ash_query all_scripts;
    ASH_LIST(ash_entity) found;
} graphs;

/* ---- Units ---- */

/* A world without the module has none. */
static const ash_registry *units_of(const ash_world *world) {
    static const ash_registry none = {0};
    const graphs *self = ash_module_get(world, &ash_graph_module);
    return self ? &self->units : &none;
}

ash_status ash_unit_add(ash_world *world, const ash_unit *unit, ash_error *err) {
    ASH_TRY(ash_graph_install(world, NULL, err));

    graphs *self = ash_module_get(world, &ash_graph_module);
    return ash__catalogue_add(ash_world_allocator(world), &self->units, unit, err);
}

ash_status ash__units_add(ash_world *world, const ash_unit *units, ash_error *err) {
    for (; units->name; units++) {
        ASH_TRY(ash_unit_add(world, units, err));
    }
    return ASH_OK;
}

const ash_unit *ash_unit_at(const ash_world *world, uint32_t index) {
    const ash_registry *units = units_of(world);
    return index < units->count ? units->items[index].item : NULL;
}

ash_status ash_units_json(const ash_world *world, ash_sink sink, ash_error *err) {
    return ash__catalogue_write(ash_world_allocator(world), units_of(world), sink, err);
}

/* ---- Programs ---- */

ash_status ash_graph_check(ash_world *world, const ash_graph_file *file, ash_error *err) {
    return ash__graph_check(world, units_of(world), file, err);
}

ash_asset ash_graph_load(ash_world *world, const ash_graph_file *file, ash_error *err) {
    return ash__graph_load(world, units_of(world), file, err);
}

ash__graph_program *ash__graph_program_of(ash_world *world, ash_asset graph, ash_error *err) {
    graphs *self = ash_module_get(world, &ash_graph_module);
    if (!self || !ash_asset_get(world, graph, &ash_graph_kind)) {
        ash_error_set(err, ASH_NOT_FOUND, "a script's asset is not a graph that this world holds");
        return NULL;
    }

    ash__graph_program *program = ash__program_cache_get(&self->programs, graph);
    if (program) {
        return program;
    }

    /* A unit may get here in mid-run, so the running program has to stay. */
    program = ash__graph_compile_asset(world, &self->units, graph, err);
    return ash__program_cache_add(world, &self->programs, graph, program, self->runner.program,
                                  err);
}

bool ash_unit_activity_at(const ash_world *world, ash_asset graph, uint32_t index,
                          ash_unit_activity *activity) {
    const graphs *self = ash_module_get(world, &ash_graph_module);
    const ash__graph_program *program =
        self ? ash__program_cache_get(&self->programs, graph) : NULL;
    if (!program || index >= program->nodes.count) {
        return false;
    }

    const ash__graph_node *node = &program->nodes.items[index];
    *activity = (ash_unit_activity){program->scopes.items[node->scope].path, node->id, node->runs,
                                    node->last_tick, node->waiting};
    return true;
}

/* The cells say which graph they belong to, since the entity's ash_script may have changed since it
 * last ran. */
ash_status ash_script_get(ash_world *world, ash_entity script, const char *name,
                          ash_graph_value *value, ash_error *err) {
    uint32_t count;
    const ash__script_cell *cells = ash_buffer_get(world, script, ash__script_cell, &count);
    if (count == 0) {
        return ash_fail(err, ASH_NOT_FOUND, "that entity has no script that has started");
    }

    ash_error error;
    const ash__graph_program *program = ash__graph_program_of(world, cells[0].value.asset, &error);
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

bool ash_script_variable_at(ash_world *world, ash_entity script, uint32_t index,
                            ash_script_variable *variable) {
    uint32_t count;
    const ash__script_cell *cells = ash_buffer_get(world, script, ash__script_cell, &count);
    const ash__graph_program *program =
        count > 0 ? ash__graph_program_of(world, cells[0].value.asset, &(ash_error){0}) : NULL;

    for (uint32_t i = 0; program && i < program->variables.count && i + 1 < count; i++) {
        const ash__graph_variable *declared = &program->variables.items[i];

        if (declared->name[0] && index-- == 0) {
            *variable = (ash_script_variable){program->scopes.items[declared->scope].path,
                                              declared->name, declared->type, cells[i + 1].value};
            return true;
        }
    }
    return false;
}

/* ---- The system ---- */

ash_status ash_signal_raise(ash_world *world, const ash_signal *signal) {
    if (!ash_module_require(world, &ash_graph_module, "ash_signal_raise")) {
        return ASH_INVALID;
    }
    return ash_spawn_with(world, ASH_VALUE(ash_signal, *signal)).bits ? ASH_OK : ASH_NO_MEMORY;
}

/* The steps of the system fail into the runner's error. */
static ash_status has_memory(graphs *self, bool obtained) {
    return obtained ? ASH_OK : ash_no_memory(&self->runner.error);
}

/* The entities are listed first, since each step may move rows. */
static ash_status for_each(ash_world *world, graphs *self, ash_query query,
                           ash_status (*step)(ash_world *world, graphs *self, ash_entity entity)) {
    self->found.count = 0;
    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ASH_TRY(has_memory(
                self, ash_list_push(self->runner.allocator, &self->found, it.entities[row])));
        }
    }

    for (uint32_t i = 0; i < self->found.count; i++) {
        ASH_TRY(step(world, self, self->found.items[i]));
    }
    return ASH_OK;
}

/* A signal may come from a client, so its name is cut to size. */
static ash_status deliver_signal(graphs *self, ash_signal signal) {
    signal.name[ASH_MAX_NAME] = '\0';
    return has_memory(self, ash_list_push(self->runner.allocator, &self->runner.signals, signal));
}

static ash_status take_signal(ash_world *world, graphs *self, ash_entity entity) {
    const ash_signal *signal = ash_get(world, entity, ash_signal);
    if (signal) {
        ASH_TRY(deliver_signal(self, *signal));
    }
    return has_memory(self, ash_despawn(world, entity) != ASH_NO_MEMORY);
}

static ash_status update_area(ash_world *world, graphs *self, ash_entity area) {
    return has_memory(self, ash__area_update(world, &self->areas, area));
}

static ash_status run_script(ash_world *world, graphs *self, ash_entity entity) {
    const ash_script *script = ash_get(world, entity, ash_script);
    const ash_asset graph = script ? script->graph : (ash_asset){0};
    if (!graph.bits || ash__script_is_stopped(world, entity, graph)) {
        return ASH_OK;
    }

    /* A graph that does not compile came from a world with other units. That is no fault of the
     * script, and other peers do not meet it, so it fails the tick. */
    ash__graph_program *program = ash__graph_program_of(world, graph, &self->runner.error);
    if (!program && ash_asset_get(world, graph, &ash_graph_kind)) {
        return self->runner.error.status;
    }
    return ash__script_run(&self->runner, world, entity, graph, program);
}

/* Signals and areas are settled before any script runs, so every script sees the same ones, and a
 * signal that a script raises is heard in the next tick. */
static ash_status run_tick(ash_world *world, graphs *self) {
    self->runner.error.status = ASH_OK;
    self->runner.signals.count = 0;

    ASH_TRY(for_each(world, self, self->all_signals, take_signal));
    ASH_EACH_INPUT(world, ash_signal, input) {
        ASH_TRY(deliver_signal(self, *(const ash_signal *)input->value));
    }

    ASH_TRY(for_each(world, self, self->all_areas, update_area));
    return for_each(world, self, self->all_scripts, run_script);
}

static void run(ash_iter *it) {
    graphs *self = it->user;
    if (run_tick(it->world, self) != ASH_OK) {
        ash_fail_tick(it->world, &self->runner.error);
    }
}

/* ---- The module ---- */

/* This order is the order of the catalogue that editors show. */
static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    graphs *self = memory;
    self->programs.destroy = ash__graph_release;
    self->runner.allocator = ash_world_allocator(world);
    self->runner.step_budget = self->settings.step_budget;

    ASH_TRY(ash__units_add(world, ash__event_units, err));
    ASH_TRY(ash__units_add(world, ash__flow_units, err));
    ASH_TRY(ash__units_add(world, ash__value_units, err));
    ASH_TRY(ash__units_add(world, ash__entity_units, err));
    ASH_TRY(ash__units_add(world, ash__field_units, err));
    ASH_TRY(ash_unit_add(world, &ash__stop_unit, err));
    ASH_TRY(ash_unit_add(world, &ash__call_unit, err));
    ASH_TRY(ash_unit_add(world, &ash__enter_unit, err));
    return ash_unit_add(world, &ash__return_unit, err);
}

static void forget(ash_world *world, void *memory) {
    graphs *self = memory;
    ash__program_cache_clear(world, &self->programs);
}

static void destroy(ash_world *world, void *memory) {
    const ash_allocator *allocator = ash_world_allocator(world);
    graphs *self = memory;

    forget(world, self);
    ash__runner_release(&self->runner);
    ash_registry_release(allocator, &self->units);
    ash_list_release(allocator, &self->areas.inside);
    ash_list_release(allocator, &self->areas.merged);
    ash_list_release(allocator, &self->found);
}

const ash_module ash_graph_module = {
    .name = "graph",
    .needs = ASH_NEEDS(&ash_motion_module, &ash_players_module, &ash_health_module,
                       &ash_requests_module, &ash_faults_module, &ash__prefab_module),
    .size = sizeof(graphs),
    .settings = ASH_ID(ash_graph_desc),
    .components =
        ASH_COMPONENTS(ash_script, ash__script_cell, ash_signal, ash_area, ash__area_occupant),
    .asset_kinds = ASH_ASSET_KINDS(&ash_graph_kind),
    .queries = ASH_QUERIES(
        ASH_QUERY(graphs, areas.visitors, .terms = {ASH_READ(ash_transform), ASH_READ(ash_team)}),
        ASH_QUERY(graphs, all_signals, .terms = {ASH_READ(ash_signal)}),
        ASH_QUERY(graphs, all_areas, .terms = {ASH_READ(ash_area)}),
        ASH_QUERY(graphs, all_scripts, .terms = {ASH_READ(ash_script)})),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "graph.run",
                            .run = run,
                            .after = {"motion.integrate", "?objectives.judge"},
                            .immediate = true}),
    .destroy = destroy,
    .forget = forget,
};

ash_status ash_graph_install(ash_world *world, const ash_graph_desc *desc, ash_error *err) {
    return ash_install(world, &ash_graph_module, desc, err);
}

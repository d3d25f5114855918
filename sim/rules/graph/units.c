/* units.c: the helpers of the built-in units. A graph can give a unit any double and any entity,
 * so nothing here takes its arguments on trust. */
#include "sim/rules/graph/units.h"

#include "sim/rules/prefab_private.h"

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

bool ash__unit_may_restructure(ash_unit_call *call) {
    const ash_component *component = call->component;
    if (component == ASH_ID(ash_family) || component->flags & (ASH_RESOURCE | ASH_RULE)) {
        ash_error_set(call->error, ASH_INVALID, "%s cannot be added or removed by a script",
                      component->name);
        return false;
    }
    return true;
}

static ash_status find_prefab(ash_unit_call *call, ash_values *values) {
    const ash__runner *runner = ash__runner_of(call);
    const char *name = "";
    for (uint32_t i = 0; i < runner->node->input_count; i++) {
        name = runner->node->unit->inputs[i].type == ASH_PORT_DESCRIPTOR ? call->in[i].text : name;
    }

    const ash_asset prefab = ash__prefab_find(call->world, name, runner->program->asset);
    return prefab.bits ? ash__prefab_values(call->world, prefab, values, call->error)
                       : ash_fail(call->error, ASH_NOT_FOUND,
                                  "no loaded scene has the descriptor \"%s\"", name);
}

ash_entity ash_unit_spawn(ash_unit_call *call) {
    ash_spawn_desc desc = {call->descriptor, .count = 1};
    ash_entity entity = ASH_NO_ENTITY;

    if (desc.descriptor.bits || find_prefab(call, &desc.values) == ASH_OK) {
        (void)ash__unit_status(call, ash_spawn_many(call->world, &desc, &entity));
    }
    return entity;
}

/* Returns null when out of memory. A graph names few components, so a list is enough. */
static ash_query query_of(ash__runner *runner, const ash_component *component) {
    for (uint32_t i = 0; i < runner->queries.count; i++) {
        if (runner->queries.items[i].component == component) {
            return runner->queries.items[i].query;
        }
    }

    ash_world *world = runner->call.world;
    const ash__component_query added = {
        component, ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, NULL)};
    if (added.query.bits && !ash_list_push(runner->allocator, &runner->queries, added)) {
        ash_query_destroy(world, added.query);
        return (ash_query){0};
    }
    return added.query;
}

uint32_t ash__unit_visit(ash_unit_call *call, const ash_component *component,
                         ash__unit_visitor visit) {
    const ash_query query = query_of(ash__runner_of(call), component);
    if (!query.bits) {
        (void)ash_no_memory(call->error);
        return 0;
    }

    uint32_t count = 0;
    for (ash_iter it = ash_iterate(call->world, query); ash_next(&it);) {
        count += it.rows.count;
        ASH_EACH(&it, row) {
            visit(call, it.entities[row]);
        }
    }
    return count;
}

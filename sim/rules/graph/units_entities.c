/* units_entities.c: the units that find, make, change and remove entities. An entity that
 * has gone is no error to any of them, since any may die while a coroutine waits. */
#include "sim/base/ground.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/base/requests.h"
#include "sim/rules/graph/units.h"

/* So that the step budget also bounds a loop round a large query. */
enum { ENTITIES_A_STEP = 64 };

/* ---- Queries ---- */

static bool is_living(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return health ? health->current > 0 : ash_alive(world, entity);
}

/* A spawn point, a wave or an objective is for a team, without being on it. */
static uint32_t team_in_query(const ash_unit_call *call, ash_entity entity) {
    if (ash_has(call->world, entity, ash_team) || call->component->flags & ASH_BUFFER) {
        return ash_team_of(call->world, entity);
    }

    const ash_field *field = ash_field_find(call->component, "team", NULL);
    const void *value =
        field && field->type == ASH_U32 ? ash_get_id(call->world, entity, call->component) : NULL;
    return value ? (uint32_t)ash_field_bits(field, value, 0) : 0;
}

/* A query's first three inputs are its component, its team and whether the dead count. */
static bool matches(const ash_unit_call *call, ash_entity entity) {
    return (call->in[1].number == 0 || call->in[1].number == team_in_query(call, entity)) &&
           (call->in[2].truth || is_living(call->world, entity));
}

static ash_unit_result run_query(ash_unit_call *call, ash__unit_visitor visit) {
    const uint32_t seen = ash__unit_visit(call, call->component, visit);
    ash__runner_of(call)->steps += seen / ENTITIES_A_STEP;
    return ASH_UNIT_DONE;
}

static void count_one(ash_unit_call *call, ash_entity entity) {
    call->out[0].number += matches(call, entity);
}

static ash_unit_result count_entities(ash_unit_call *call) {
    return run_query(call, count_one);
}

/* Of equals, the first in query order stays. */
static void keep_if_nearer(ash_unit_call *call, ash_entity entity) {
    const ash_transform *transform =
        matches(call, entity) ? ash_get(call->world, entity, ash_transform) : NULL;
    const double distance =
        transform ? ash_vec3_distance(transform->position, call->in[3].vector) : 0;

    if (transform && (!call->out[0].entity.bits || distance < call->out[1].number)) {
        call->out[0].entity = entity;
        call->out[1].number = distance;
    }
}

static ash_unit_result nearest_entity(ash_unit_call *call) {
    return run_query(call, keep_if_nearer);
}

/* Past the budget it only counts, and the unit's run then ends in that error. */
static void push_item(ash_unit_call *call, ash_entity entity) {
    ash__runner *runner = ash__runner_of(call);
    const uint32_t node = (uint32_t)(runner->node - runner->program->nodes.items);
    const ash__script_cell item = {ASH__CELL_ITEM, node, {.entity = entity}};

    if (matches(call, entity) && ++runner->steps <= runner->step_budget &&
        !ash_list_push(runner->allocator, &runner->stack, item)) {
        (void)ash_no_memory(call->error);
    }
}

/* The matches go on the coroutine's stack, so the body may wait, spawn and despawn. */
static ash_unit_result for_each(ash_unit_call *call) {
    ash__cell_list *stack = &ash__runner_of(call)->stack;

    if (!call->resumed) {
        uint32_t low = stack->count;
        (void)run_query(call, push_item);

        /* Reversed, so that they are popped in query order. */
        for (uint32_t high = stack->count; low + 1 < high; low++) {
            const ash__script_cell swapped = stack->items[low];
            stack->items[low] = stack->items[--high];
            stack->items[high] = swapped;
        }
    }

    /* An earlier round of the body may have changed an entity, so each is tested again. */
    while (stack->count > 0 && stack->items[stack->count - 1].kind == ASH__CELL_ITEM) {
        const ash_entity entity = stack->items[--stack->count].value.entity;
        if (ash_has_id(call->world, entity, call->component) && matches(call, entity)) {
            call->out[0].entity = entity;
            return ASH_UNIT_AGAIN;
        }
    }

    call->exit = 1;
    return ASH_UNIT_DONE;
}

/* ---- One entity ---- */

static ash_unit_result self(ash_unit_call *call) {
    call->out[0].entity = call->script;
    return ASH_UNIT_DONE;
}

static ash_unit_result find_entity(ash_unit_call *call) {
    call->out[0].entity = ash_name_find(call->world, call->in[0].text, NULL);
    return ASH_UNIT_DONE;
}

static ash_unit_result entity_info(ash_unit_call *call) {
    const ash_entity entity = call->in[0].entity;
    const ash_transform *transform = ash_get(call->world, entity, ash_transform);
    const ash_health *health = ash_get(call->world, entity, ash_health);

    call->out[0].truth = is_living(call->world, entity);
    call->out[1].vector = transform ? transform->position : ash_vec3_make(0, 0, 0);
    call->out[2].number = ash_team_of(call->world, entity);
    call->out[3].number = health ? health->current : 0;
    return ASH_UNIT_DONE;
}

/* A scene places its entities apart from their descriptors, so one of those is given a place. */
static ash_status spawn_prefab(ash_unit_call *call, ash_team team) {
    call->out[0].entity = ash_unit_spawn(call);
    ASH_TRY(call->error->status);
    ASH_TRY(ash_add(call->world, call->out[0].entity, ash_transform));
    return team.id ? ash_set(call->world, call->out[0].entity, ash_team, team) : ASH_OK;
}

/* A designer picks a place on a map without knowing the height of its hill. A game's own
 * descriptor goes exactly where it is told, as recordings expect. */
static ash_vec3 spawn_position(const ash_unit_call *call) {
    const ash_ground ground = ash_ground_get(call->world);
    ash_vec3 position = call->in[1].vector;

    if (!call->descriptor.bits && !ground.is_bare) {
        position.z = ASH_MAX(position.z, ash_ground_height(&ground, position, NULL));
    }
    return position;
}

static ash_unit_result spawn(ash_unit_call *call) {
    const ash_team team = {ash__unit_u32(call->in[2].number)};
    const ash_spawn_desc desc = {
        call->descriptor, {&(ash_value)ASH_VALUE(ash_team, team), !!team.id}, .count = 1};

    const ash_status status = call->descriptor.bits
                                  ? ash_spawn_many(call->world, &desc, &call->out[0].entity)
                                  : spawn_prefab(call, team);

    /* The position is added, so a descriptor may hold a height above the ground. */
    ash_transform *transform = ash_edit(call->world, call->out[0].entity, ash_transform);
    if (transform) {
        transform->position = ash_vec3_add(transform->position, spawn_position(call));
    }
    return ash__unit_status(call, status);
}

/* A script may be given ASH_WORLD, which cannot be despawned, so that does nothing. */
static ash_unit_result despawn(ash_unit_call *call) {
    if (call->in[0].entity.bits == ASH_WORLD.bits) {
        return ASH_UNIT_DONE;
    }
    return ash__unit_status(call, ash_despawn(call->world, call->in[0].entity));
}

static ash_unit_result change_health(ash_unit_call *call) {
    const ash_entity target = call->in[0].entity;
    const ash_entity source = call->in[2].entity;
    const int32_t change = ash__unit_i32(call->in[1].number);

    return ash__unit_status(call, change < 0 ? ash_damage(call->world, target, -change, source)
                                             : ash_heal(call->world, target, change, source));
}

static ash_unit_result raise_request(ash_unit_call *call) {
    if (!ash__unit_may_restructure(call)) {
        return ASH_UNIT_FAILED;
    }

    call->out[0].entity = ash_request_raise_id(call->world, call->script, call->component, NULL);

    /* A script that has despawned itself gets no request, which is no error. */
    const bool lacks_memory = !call->out[0].entity.bits && ash_alive(call->world, call->script);
    return ash__unit_status(call, lacks_memory ? ASH_NO_MEMORY : ASH_OK);
}

/* clang-format off */
#define QUERY_INPUTS                                                                               \
    {"with", ASH_PORT_COMPONENT, .doc = "A component that they have."},                            \
    {"team", ASH_PORT_NUMBER, "Only those of or for this team. 0 means any.", .initial = "0"},            \
    {"dead_too", ASH_PORT_BOOL, "Include those whose health is 0.", .initial = "false"}

const ash_unit ash__entity_units[] = {
    {"count", "entities", "Counts the active entities that have a component.",
     .kind = ASH_UNIT_VALUE, .run = count_entities, .inputs = {QUERY_INPUTS},
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "How many."}}},

    {"nearest", "entities", "Finds the entity with a component that is nearest to a point.",
     .kind = ASH_UNIT_VALUE, .run = nearest_entity,
     .inputs = {QUERY_INPUTS, {"to", ASH_PORT_VECTOR, .doc = "The point."}},
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "Null when there is none."},
                 {"distance", ASH_PORT_NUMBER, .doc = "How far it is."}}},

    {"for_each", "entities", "Runs its body for each match, unless it stops matching first.",
     .run = for_each, .exits = {"body", "done"}, .inputs = {QUERY_INPUTS},
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "The current match."}}},

    {"self", "entities", "Returns the entity that runs this script.",
     .kind = ASH_UNIT_VALUE, .run = self,
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "It has ash_script."}}},

    {"find", "entities", "Looks for an entity by name now, so it need not exist at the start.",
     .kind = ASH_UNIT_VALUE, .run = find_entity,
     .inputs = {{"name", ASH_PORT_TEXT, .doc = "Its ash_name."}},
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "Null when there is none."}}},

    {"entity_info", "entities", "Reads an entity's common values. Those that it lacks are zero.",
     .kind = ASH_UNIT_VALUE, .run = entity_info,
     .inputs = {{"entity", ASH_PORT_ENTITY, .doc = "It may be gone."}},
     .outputs = {{"alive", ASH_PORT_BOOL, .doc = "It exists, and any health it has is above 0."},
                 {"position", ASH_PORT_VECTOR, .doc = "From ash_transform."},
                 {"team", ASH_PORT_NUMBER, .doc = "From ash_team."},
                 {"health", ASH_PORT_NUMBER, .doc = "From ash_health."}}},

    {"spawn", "entities", "Makes an entity from a descriptor of the game or the scene.",
     .run = spawn,
     .inputs = {{"descriptor", ASH_PORT_DESCRIPTOR, .doc = "Its name."},
                {"position", ASH_PORT_VECTOR, "Added to its own, if it has one.",
                 .initial = "[0, 0, 0]"},
                {"team", ASH_PORT_NUMBER, "0 keeps the descriptor's.", .initial = "0"}},
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "The new entity."}}},

    {"despawn", "entities", "Removes an entity and its descendants, or ends a request.",
     .run = despawn,
     .inputs = {{"entity", ASH_PORT_ENTITY, .doc = "One that is gone is no error."}}},

    {"change_health", "entities", "Asks for damage or healing, which lands in the next tick.",
     .run = change_health,
     .inputs = {{"entity", ASH_PORT_ENTITY, .doc = "The target."},
                {"amount", ASH_PORT_NUMBER, .doc = "Negative for damage."},
                {"source", ASH_PORT_ENTITY, "Who gets the credit.", .initial = "null"}}},

    {"raise_request", "entities", "Raises a request. Set its fields, then use wait_request.",
     .run = raise_request,
     .inputs = {{"component", ASH_PORT_COMPONENT, .doc = "Holds the question and the answer."}},
     .outputs = {{"request", ASH_PORT_ENTITY,
                  .doc = "It lasts until it or this script is despawned."}}},

    {0},
};
/* clang-format on */

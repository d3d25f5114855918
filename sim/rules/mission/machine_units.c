/* machine_units.c: the script units for waves, machines, their trees and sight. */
#include "sim/ai/exposure.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/mission/units.h"
#include "sim/rules/scene.h"

/* ---- Waves ---- */

enum { WAVE, COUNT, INTERVAL, TOP_UP, AT, OFFSET };

/* A place that has gone leaves the wave at its own. Only its heading counts, as it may be a machine
 * on a slope. */
static ash_transform origin_of(const ash_unit_call *call) {
    const ash_transform *place = ash_get(call->world, call->in[AT].entity, ash_transform);
    ash_transform origin = ash__wave_origin(call->world, call->in[WAVE].entity);

    if (place) {
        origin = (ash_transform){place->position, ash_quat_yaw(ash_quat_heading(place->rotation))};
    }
    origin.position = ash_vec3_add(origin.position, call->in[OFFSET].vector);
    return origin;
}

/* In `memory`, vector.x is the next place, vector.y the formation's size, the number the tick at
 * which the next machine is due, and the entity the latest machine. Saves hold that layout. */
static ash_unit_result spawn_wave(ash_unit_call *call) {
    const ash_entity wave = call->in[WAVE].entity;
    const double now = (double)ash_tick(call->world);
    ash_graph_value *memory = call->memory;
    if (!ash_alive(call->world, wave)) {
        return ASH_UNIT_DONE;
    }

    if (!call->resumed) {
        uint32_t size;
        if (ash__wave_size(call->world, wave, call->in[COUNT].number, &size, call->error)) {
            return ASH_UNIT_FAILED;
        }

        const uint32_t there =
            call->in[TOP_UP].truth ? ash__wave_survivors(call->world, wave, &memory->entity) : 0;
        memory->vector.y = there < size ? (float)(size - there) : 0;
    }

    const uint32_t size = ASH_MIN(ash__unit_u32(memory->vector.y), (uint32_t)ASH_MAX_WAVE_SIZE);
    for (uint32_t place = ash__unit_u32(memory->vector.x); place < size; place++) {
        if (now < memory->number) {
            return ASH_UNIT_WAIT;
        }

        const ash__muster muster = {origin_of(call), place, size, {0}};
        memory->entity = ash__wave_muster(call->world, wave, &muster, call->error);
        if (!memory->entity.bits) {
            return ASH_UNIT_FAILED;
        }
        memory->vector.x = (float)(place + 1);
        memory->number = now + call->in[INTERVAL].number;
    }

    call->out[0].entity = memory->entity;
    return ASH_UNIT_DONE;
}

ash_asset ash__scene_asset_find(ash_world *world, const char *name, ash_error *err) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_scene)}};
    const ash_query scenes = ash_query_create(world, &desc, err);
    ash__nearest nearest = {.wanted = name};
    ash_asset found = {0};
    if (!scenes.bits) {
        return found;
    }

    for (ash_iter it = ash_iterate(world, scenes); ash_next(&it);) {
        ASH_EACH(&it, row) {
            uint32_t count;
            const ash_scene_asset *assets =
                ash_buffer_get(world, it.entities[row], ash_scene_asset, &count);

            for (uint32_t i = 0; i < count; i++) {
                if (assets[i].name[0] && strcmp(assets[i].name, name) == 0) {
                    found = assets[i].asset;
                }
                ash__nearest_offer(&nearest, assets[i].name);
            }
        }
    }
    ash_query_destroy(world, scenes);

    if (!found.bits) {
        ash_error_set(err, ASH_NOT_FOUND, "the scene has no asset \"%s\"%s", name,
                      ash__nearest_hint(&nearest));
    }
    return found;
}

static ash_unit_result scene_asset(ash_unit_call *call) {
    call->out[0].asset = ash__scene_asset_find(call->world, call->in[0].text, call->error);
    return ASH_UNIT_DONE;
}

static ash_unit_result wave_info(ash_unit_call *call) {
    call->out[0].number =
        ash__wave_survivors(call->world, call->in[0].entity, &call->out[1].entity);
    return ASH_UNIT_DONE;
}

/* ---- Machines ---- */

static ash_unit_result raise_blast(ash_unit_call *call, const ash_blast *request) {
    const ash_status status = ash_blast_raise(call->world, request);
    if (status == ASH_INVALID) {
        ash_error_set(call->error, status,
                      "its centre and radius must be finite, and not negative");
    }
    return ash__unit_status(call, status);
}

static ash_unit_result blast(ash_unit_call *call) {
    const ash_blast request = {
        .centre = call->in[0].vector,
        .radius = (float)call->in[1].number,
        .damage = (uint16_t)ASH_MIN(ash__unit_u32(call->in[2].number), (uint32_t)UINT16_MAX),
        .spared_team = ash__unit_u32(call->in[3].number),
        .only = call->in[4].entity,
        .source = call->script,
    };
    return raise_blast(call, &request);
}

static ash_unit_result shockwave(ash_unit_call *call) {
    return raise_blast(call,
                       &(ash_blast){call->in[0].vector, (float)call->in[1].number,
                                    .push = ash_clamp((float)call->in[2].number, 0, FLT_MAX)});
}

/* Only running out of memory fails the unit. A wreck, which cannot be repaired, gives 0 blocks. */
static ash_unit_result repair(ash_unit_call *call) {
    const ash_machine *machine = ash_get(call->world, call->in[0].entity, ash_machine);
    const ash_blueprint *blueprint =
        machine ? ash_blueprint_get(call->world, machine->blueprint) : NULL;
    if (!blueprint) {
        return ASH_UNIT_DONE;
    }

    /* The share is rounded up, so that any share above 0 brings back a block. */
    uint32_t repaired = 0;
    const uint32_t count = ash__unit_u32(-floor(-call->in[1].number * blueprint->block_count));
    const ash_status status = ash_machine_repair(call->world, call->in[0].entity, count, &repaired);

    call->out[0].number = repaired;
    return ash__unit_status(call, status == ASH_NO_MEMORY ? status : ASH_OK);
}

static ash_unit_result cast_ray(ash_unit_call *call) {
    const ash_ray ray = {call->in[0].vector, call->in[1].vector};
    const ash_hit_filter filter = {.ignored_team = ash__unit_u32(call->in[2].number)};
    ash_hit hit;

    call->out[0].truth = ash_cast_ray(call->world, &ray, &filter, &hit);
    call->out[1].entity = call->out[0].truth ? hit.entity : ASH_NO_ENTITY;
    call->out[2].vector = call->out[0].truth ? hit.point : ray.to;
    return ASH_UNIT_DONE;
}

/* ---- Blackboards ---- */

static ash_status write_entry(ash_unit_call *call, ash_entity agent) {
    const ash__runner *runner = ash__runner_of(call);
    const ash_graph_value *given = &call->in[0];
    const ash_vec3 point = given->vector;
    ash_tree_value value = {.point = {point.x, point.y, point.z},
                            .number = given->number,
                            .entity = given->entity,
                            .text = given->text};

    switch (runner->program->slots.items[runner->node->first_input].type) {
    case ASH_PORT_NUMBER:
        value.type = ASH_TREE_NUMBER;
        break;
    case ASH_PORT_BOOL:
        value.type = ASH_TREE_BOOL;
        value.number = given->truth;
        break;
    case ASH_PORT_TEXT:
        value.type = ASH_TREE_TEXT;
        break;
    case ASH_PORT_VECTOR:
        value.type = ASH_TREE_POINT;
        break;
    case ASH_PORT_ENTITY:
        value.type = ASH_TREE_ENTITY;
        break;
    default:
        return ash_fail(call->error, ASH_INVALID, "a blackboard holds no asset or group");
    }
    return ash_tree_set(call->world, agent, call->in[2].text, &value, call->error);
}

/* A wreck has no tree, and any machine may be one by the time that flow arrives. */
static ash_unit_result set_blackboard(ash_unit_call *call) {
    ash_world *world = call->world;
    const ash_entity agent = call->in[1].entity;
    const ash_family *family =
        ash_has(world, agent, ash_wave) ? ash_get(world, agent, ash_family) : NULL;
    ash_status status = ash_has(world, agent, ash_tree_agent) ? write_entry(call, agent) : ASH_OK;

    for (ash_entity child = family ? family->first_child : ASH_NO_ENTITY; child.bits && !status;
         child = ash_get(world, child, ash_family)->next_sibling) {
        status = ash_has(world, child, ash_tree_agent) ? write_entry(call, child) : ASH_OK;
    }
    return ash__unit_status(call, status);
}

/* ---- Sight ---- */

/* The request's caller is the script, so it is cancelled if the script is despawned while it waits.
 */
static ash_unit_result in_enemy_sight(ash_unit_call *call) {
    ash_entity *request = &call->memory->entity;

    if (!call->resumed) {
        *request =
            ash_request_raise(call->world, call->script, ash_exposure,
                              {call->in[0].vector, .team = ash__unit_u32(call->in[1].number)});
        if (!request->bits && ash_alive(call->world, call->script)) {
            return ash__unit_status(call, ASH_NO_MEMORY);
        }
    }
    if (ash_request_poll(call->world, *request) == ASH_REQUEST_PENDING) {
        return ASH_UNIT_WAIT;
    }

    const ash_exposure *answer = ash_get(call->world, *request, ash_exposure);
    call->exit = answer && answer->in_sight ? 0 : 1;
    return ash__unit_status(call, ash_request_cancel(call->world, *request));
}

/* clang-format off */
const ash_unit ash__machine_units[] = {
    {"spawn_wave", "machines", "Spawns a wave's machines, and continues after the last.",
     .run = spawn_wave,
     .inputs = {{"wave", ASH_PORT_ENTITY, "An entity with ash_wave.", .needs = ASH_ID(ash_wave)},
                {"count", ASH_PORT_NUMBER, "How many, before the mission's scale.", .initial = "1"},
                {"interval", ASH_PORT_NUMBER, "Ticks from one to the next.", .initial = "0"},
                {"top_up", ASH_PORT_BOOL, "Spawn only enough to have count alive.", .initial = "false"},
                {"at", ASH_PORT_ENTITY, "A spawn point or other place. Null means the wave's own.",
                 .initial = "null", .needs = ASH_ID(ash_transform), .revision = 1},
                {"offset", ASH_PORT_VECTOR, "Added to that position.", .initial = "[0, 0, 0]",
                 .revision = 1}},
     .outputs = {{"machine", ASH_PORT_ENTITY, .doc = "The last one spawned, or else a survivor."}}},

    {"wave_info", "machines", "Counts a wave's machines that are not wrecked.",
     .kind = ASH_UNIT_VALUE, .run = wave_info,
     .inputs = {{"wave", ASH_PORT_ENTITY, "An entity with ash_wave.", .needs = ASH_ID(ash_wave)}},
     .outputs = {{"survivors", ASH_PORT_NUMBER, .doc = "How many."},
                 {"machine", ASH_PORT_ENTITY, .doc = "The oldest, or null."}}},

    {"scene_asset", "machines", "Returns one of the scene's assets, such as a model for a wave.",
     .kind = ASH_UNIT_VALUE, .run = scene_asset,
     .inputs = {{"name", ASH_PORT_TEXT, .doc = "Its name under \"assets\"."}},
     .outputs = {{"asset", ASH_PORT_ASSET, .doc = "For set_field."}}},

    {"blast", "machines", "Damages the blocks and solids in a sphere, at the end of this tick.",
     .run = blast,
     .inputs = {{"centre", ASH_PORT_VECTOR, .doc = "A point in the world."},
                {"radius", ASH_PORT_NUMBER, .doc = "How far it reaches."},
                {"damage", ASH_PORT_NUMBER, "To each, up to 65535.", .initial = "100"},
                {"spared_team", ASH_PORT_NUMBER, "0 spares nobody.", .initial = "0"},
                {"only", ASH_PORT_ENTITY, "If not null, it hurts no other.", .initial = "null"}}},

    {"shockwave", "machines", "Pushes the dynamic bodies in a sphere away from its centre.",
     .run = shockwave,
     .inputs = {{"centre", ASH_PORT_VECTOR, .doc = "A point in the world."},
                {"radius", ASH_PORT_NUMBER, .doc = "How far it reaches."},
                {"push", ASH_PORT_NUMBER, .doc = "Newton seconds for each."}}},

    {"repair", "machines", "Brings a machine's blocks back. It does nothing for a wreck.",
     .run = repair,
     .inputs = {{"machine", ASH_PORT_ENTITY, .doc = "The one to repair."},
                {"share", ASH_PORT_NUMBER, "Of all its blocks, from 0 to 1.", .initial = "1"}},
     .outputs = {{"blocks", ASH_PORT_NUMBER, .doc = "How many came back."}}},

    {"set_blackboard", "machines", "Writes an entry of a behaviour tree's blackboard.",
     .run = set_blackboard,
     .inputs = {{"value", ASH_PORT_ANY, .doc = "A number, bool, text, vector or entity."},
                {"agent", ASH_PORT_ENTITY, .doc = "An agent, or a wave for each machine it has now."},
                {"key", ASH_PORT_TEXT, .doc = "One that the tree mentions."}}},

    {"cast_ray", "machines", "Finds the first machine or solid between two points.",
     .kind = ASH_UNIT_VALUE, .run = cast_ray,
     .inputs = {{"from", ASH_PORT_VECTOR, .doc = "The start."},
                {"to", ASH_PORT_VECTOR, .doc = "The end."},
                {"ignored_team", ASH_PORT_NUMBER, "0 ignores nobody.", .initial = "0"}},
     .outputs = {{"hit", ASH_PORT_BOOL, .doc = "Whether there is one."},
                 {"entity", ASH_PORT_ENTITY, .doc = "It, or null."},
                 {"point", ASH_PORT_VECTOR, .doc = "Where the ray stops."}}},

    {"in_enemy_sight", "waits", "Asks whether an enemy sees a position, and waits for the answer.",
     .run = in_enemy_sight, .exits = {"seen", "hidden"},
     .inputs = {{"position", ASH_PORT_VECTOR, .doc = "A point in the world."},
                {"team", ASH_PORT_NUMBER, .doc = "The team that asks."}}},

    {0},
};
/* clang-format on */

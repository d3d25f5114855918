/* fog.c: fog of war as a relevance filter. */
#include "net/sim/fog.h"

#include "sim/ai/fog.h"
#include "sim/base/attachments.h"
#include "sim/machines/machines.h"

/* What is looked up once an update, and not once an entity. */
typedef struct viewer {
    uint32_t team;
    bool has_attachments;
    bool has_machines;
} viewer;

/* With no fog in the world, every enemy would be sent. */
static ash_status require_fog(ash_channel *channel, ash_error *err) {
    if (channel->on_server && !ash_module_get(channel->world, &ash_fog_module)) {
        return ash_fail(err, ASH_INVALID, "the server has no fog: call ash_fog_install");
    }
    return ASH_OK;
}

static ash_status find_viewer(ash_channel *channel, ash_error *err) {
    ash_world *world = channel->world;
    viewer *self = channel->state;
    (void)err;

    *self = (viewer){ash_team_of(world, ash_player_find(world, channel->member->player)),
                     ash_module_get(world, &ash_attachments_module) != NULL,
                     ash_module_get(world, &ash_machines_module) != NULL};
    return ASH_OK;
}

/* To the fog, team 0 sees everything. A client with no team must not. */
static bool is_hidden_unit(const ash_world *world, uint32_t team, ash_entity entity) {
    return team == 0 ? ash_team_of(world, entity) != 0 : ash_fog_hidden(world, team, entity);
}

static bool is_hidden_place(const ash_world *world, uint32_t team, ash_vec3 place) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    return team == 0 || (terrain && ash_fog_at(world, team, ash_terrain_cell(terrain, place)) !=
                                        ASH_FOG_VISIBLE);
}

/* A shell and a fragment have no ash_team, but they show where a machine is. */
static bool is_hidden_trace(const ash_world *world, uint32_t team, ash_entity entity) {
    const ash_shell *shell = ash_get(world, entity, ash_shell);
    if (shell) {
        ash_vec3 place;
        (void)ash_shell_at(world, shell, (double)ash_tick(world), &place);
        return shell->team != 0 && shell->team != team && is_hidden_place(world, team, place);
    }

    const ash_transform *pose =
        ash_has(world, entity, ash_fragment) ? ash_get(world, entity, ash_transform) : NULL;
    return pose && is_hidden_place(world, team, pose->position);
}

static ash_entity carrier_of(const ash_world *world, ash_entity entity) {
    const ash_family *family =
        ash_has(world, entity, ash_attachment) ? ash_get(world, entity, ash_family) : NULL;
    return family ? family->parent : ASH_NO_ENTITY;
}

/* What is attached is hidden with what carries it, unless it is on the viewer's team. */
static float relevance(const ash_channel *channel, ash_entity entity) {
    const ash_world *world = channel->world;
    const viewer *self = channel->state;

    while (!is_hidden_unit(world, self->team, entity) &&
           !(self->has_machines && is_hidden_trace(world, self->team, entity))) {
        const ash_entity carrier =
            self->has_attachments ? carrier_of(world, entity) : ASH_NO_ENTITY;
        if (!carrier.bits || (self->team != 0 && ash_team_of(world, entity) == self->team)) {
            return 1;
        }
        entity = carrier;
    }
    return 0;
}

ash_adapter ash_fog_adapter(void) {
    return (ash_adapter){
        .name = "fog",
        .state_size = sizeof(viewer),
        .enter = require_fog,
        .update = find_viewer,
        .relevance = relevance,
    };
}

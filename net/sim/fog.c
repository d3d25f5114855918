/* fog.c: fog of war as a relevance filter. */
#include "net/sim/fog.h"

#include "sim/ai/fog.h"

/* With no fog in the world, every enemy would be sent. */
static ash_status require_fog(ash_channel *channel, ash_error *err) {
    if (channel->on_server && !ash_module_get(channel->world, &ash_fog_module)) {
        return ash_fail(err, ASH_INVALID, "the server has no fog: call ash_fog_install");
    }
    return ASH_OK;
}

/* The client's team is looked up once an update, and not once an entity. */
static ash_status find_team(ash_channel *channel, ash_error *err) {
    ash_world *world = channel->world;
    uint32_t *team = channel->state;
    (void)err;

    *team = ash_team_of(world, ash_player_find(world, channel->member->player));
    return ASH_OK;
}

static float relevance(const ash_channel *channel, ash_entity entity) {
    const uint32_t team = *(const uint32_t *)channel->state;

    /* To the fog, team 0 sees everything. A client with no team must not. */
    const bool hidden = team == 0 ? ash_team_of(channel->world, entity) != 0
                                  : ash_fog_hidden(channel->world, team, entity);
    return hidden ? 0 : 1;
}

ash_adapter ash_fog_adapter(void) {
    return (ash_adapter){
        .name = "fog",
        .state_size = sizeof(uint32_t),
        .enter = require_fog,
        .update = find_team,
        .relevance = relevance,
    };
}

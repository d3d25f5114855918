/* players.c: turns a client's coming and going into inputs, and says what it predicts. */
#include "net/sim/players.h"

#include "sim/base/install_private.h"
#include "sim/base/players.h"

static ash_status enter(ash_channel *channel, ash_error *err) {
    const ash_member *member = channel->member;
    if (!channel->on_server) {
        return ASH_OK;
    }
    if (!ash__system_find(channel->world, "players.admit")) {
        return ash__fail(err, ASH_INVALID, "the server has no players: call ash_players_install");
    }

    ash_player_join join = {.team = member->team ? member->team : member->player};
    memcpy(join.name, member->name, sizeof member->name);
    const ash_status status = ash_submit(channel->world, member->player, ash_player_join, join);
    return status == ASH_OK ? ASH_OK
                            : ash__fail(err, status, "cannot join: %s", ash_status_text(status));
}

static void leave(ash_channel *channel) {
    if (channel->on_server && !channel->ending) {
        (void)ash_submit(channel->world, channel->member->player, ash_player_leave, {0});
    }
}

static uint32_t predictor(void *predicted, const ash_world *world, ash_entity entity) {
    return ash_has_id(world, entity, predicted) ? ash_owner_of(world, entity) : 0;
}

ash_adapter ash_players_adapter(const ash_component *predicted) {
    return (ash_adapter){
        .name = "players",
        .user = (void *)predicted,
        .enter = enter,
        .leave = leave,
        .predictor = predicted ? predictor : NULL,
    };
}

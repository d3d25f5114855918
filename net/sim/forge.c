/* forge.c: joins a forge and its clients over a channel. The messages are the forge's own. */
#include "net/sim/forge.h"

#include "ecs/module.h"

static bool send_on(void *channel, const void *data, size_t size) {
    return channel && ash_channel_send(channel, ASH_RELIABLE, data, size, NULL) == ASH_OK;
}

static bool send_request(void *user, const void *data, size_t size) {
    const ash_forge_link *link = user;
    return send_on(link->channel, data, size);
}

static ash_status enter(ash_channel *channel, ash_error *err) {
    ash_forge_link *link = channel->user;

    if (channel->on_server) {
        return link->forge && link->account && link->now
                   ? ASH_OK
                   : ash_fail(err, ASH_INVALID, "the forge link lacks its forge, account or now");
    }

    /* This may be another server, and anything may have happened in between. */
    link->channel = channel;
    if (link->client) {
        ash_forge_client_mark_dirty(link->client,
                                    ASH_DIRTY_RECIPES | ASH_DIRTY_INVENTORY | ASH_DIRTY_LINK);
    }
    return ASH_OK;
}

static void leave(ash_channel *channel) {
    ash_forge_link *link = channel->user;
    if (link->channel == channel) {
        link->channel = NULL;
    }
}

static ash_status receive(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    const ash_forge_link *link = channel->user;

    if (!channel->on_server) {
        return link->client ? ash_forge_client_receive(link->client, data, size, err)
                            : ash_fail(err, ASH_BAD_DATA, "a forge reply that nobody asked for");
    }

    uint64_t account;
    if (!link->account(link->user, channel->member, &account)) {
        return ash_fail(err, ASH_NOT_FOUND, "\"%s\" has no account at the forge",
                        channel->member->name);
    }
    return ash_forge_answer(link->forge, account, link->now(link->user), data, size,
                            (ash_sink){send_on, channel}, err);
}

ash_adapter ash_forge_adapter(ash_forge_link *link) {
    return (ash_adapter){
        .name = "forge", .user = link, .enter = enter, .leave = leave, .receive = receive};
}

ash_sink ash_forge_link_sink(ash_forge_link *link) {
    return (ash_sink){send_request, link};
}

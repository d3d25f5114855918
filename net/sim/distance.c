/* distance.c: interest by distance, from transforms and owners. */
#include "net/sim/distance.h"

#include "sim/base/motion.h"
#include "sim/base/players.h"

typedef struct finder {
    ash_query owned;
} finder;

static const ash_module finder_module = {
    .name = "net.distance",
    .size = sizeof(finder),
    .queries = ASH_QUERIES(
        ASH_QUERY(finder, owned, .terms = {ASH_READ(ash_owner), ASH_READ(ash_transform)})),
};

static bool locate(void *user, const ash_world *world, ash_entity entity, float place[2]) {
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    (void)user;

    if (transform) {
        place[0] = transform->position.x;
        place[1] = transform->position.y;
    }
    return transform != NULL;
}

static ash_entity find_owned(const ash_channel *channel) {
    const finder *self = ash_module_get(channel->world, &finder_module);

    for (ash_iter it = ash_iterate(channel->world, self->owned); ash_next(&it);) {
        const ash_owner *owner = ash_read(&it, ash_owner);
        ASH_EACH(&it, row) {
            if (owner[row].player == channel->member->player) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

static bool focus(ash_channel *channel, float place[2]) {
    ash_entity *followed = channel->state;

    if (ash_owner_of(channel->world, *followed) != channel->member->player ||
        !ash_has(channel->world, *followed, ash_transform)) {
        *followed = find_owned(channel);
    }
    return locate(NULL, channel->world, *followed, place);
}

static ash_status enter(ash_channel *channel, ash_error *err) {
    return channel->on_server ? ash_install(channel->world, &finder_module, NULL, err) : ASH_OK;
}

ash_adapter ash_distance_adapter(float reach) {
    return (ash_adapter){.name = "distance",
                         .state_size = sizeof(ash_entity),
                         .enter = enter,
                         .reach = reach,
                         .locate = locate,
                         .focus = focus};
}

/* scene.c: sends a scene's assets ahead of the entities that name them. */
#include "net/sim/scene.h"

#include "ecs/module.h"
#include "sim/rules/scene.h"

static ash_status offer_assets(ash_channel *channel, ash_entity scene, ash_error *err) {
    uint32_t count;
    const ash_scene_asset *assets = ash_buffer_get(channel->world, scene, ash_scene_asset, &count);

    for (uint32_t i = 0; i < count; i++) {
        if (ash_asset_get(channel->world, assets[i].asset, channel->user)) {
            ASH_TRY(ash_channel_offer(channel, assets[i].asset, err));
        }
    }
    return ASH_OK;
}

static ash_status offer_scenes(ash_channel *channel, ash_query scenes, ash_error *err) {
    for (ash_iter it = ash_iterate(channel->world, scenes); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ASH_TRY(offer_assets(channel, it.entities[row], err));
        }
    }
    return ASH_OK;
}

static ash_status enter(ash_channel *channel, ash_error *err) {
    if (!channel->on_server || !channel->user) {
        return ASH_OK;
    }

    const ash_query_desc desc = {.terms = {ASH_READ(ash_scene_asset)}};
    const ash_query scenes = ash_query_create(channel->world, &desc, err);
    if (!scenes.bits) {
        return err->status;
    }

    const ash_status status = offer_scenes(channel, scenes, err);
    ash_query_destroy(channel->world, scenes);
    return status;
}

ash_adapter ash_scene_adapter(const ash_asset_kind *preloaded) {
    return (ash_adapter){
        .name = "scene",
        .user = (void *)preloaded,
        .enter = enter,
        .withheld = {ASH_ID(ash_server_only), ASH_ID(ash_client_only)}, /* Registers them too. */
    };
}

/* network.c: a sample game's protocol. A server and its clients each work it out from their own
 * world, so both must list the adapters in the same order. */
#include "tools/games/network.h"

#include "net/sim/adapters.h"

ash_protocol network_protocol(const game *chosen, const ash_world *world,
                              const ash_model_limits *limits) {
    ash_protocol protocol = {.version = ASH_VERSION};
    memcpy(protocol.inputs, chosen->inputs, sizeof chosen->inputs);

    /* An empty list has room for them all. */
    const ash_sim_adapters_desc desc = {chosen->predicted, limits, .no_fog = !chosen->fog};
    (void)ash_sim_adapters_add(world, &desc, &protocol, NULL);
    return protocol;
}

ash_server *network_serve(const game *chosen, ash_world *world, ash_server_desc desc,
                          const ash_model_limits *limits, ash_error *err) {
    const ash_protocol protocol = network_protocol(chosen, world, limits);
    const game_label label = game_label_of(chosen, world);

    desc.protocol = &protocol;
    desc.label = label.text;
    desc.teams = game_roster_of(chosen, world).teams;
    desc.budget = desc.budget ? desc.budget : chosen->budget;
    return ash_server_create(world, &desc, err);
}

/* They fill the teams from the last, as clients do from the first. */
ash_status network_join_bots(const game *chosen, ash_world *world, network_bots bots,
                             ash_error *err) {
    const uint32_t teams = game_roster_of(chosen, world).teams;

    for (uint32_t i = 0; i < bots.count; i++) {
        const uint32_t team = teams ? teams - i % teams : 0;
        if (game_join(chosen, world, bots.seats + i + 1, NULL, team) != ASH_OK) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

ash_status network_play_bots(const game *chosen, ash_world *world, network_bots bots,
                             ash_error *err) {
    for (uint32_t i = 0; i < bots.count; i++) {
        ASH_TRY(game_play_bot(chosen, world, bots.seats + i + 1, err));
    }
    return ASH_OK;
}

ash_status network_join(ash_client *client, ash_join_desc desc, const game **chosen,
                        ash_world **world, ash_error *err) {
    const ash_client_info *info = ash_client_info_of(client);
    const ash_world_desc settings = {
        .seed = info->seed, .tick_rate = info->tick_rate, .replica = true};

    *chosen = game_of_label(info->label, err);
    *world = *chosen ? game_create_world(*chosen, &settings, err) : NULL;
    if (!*world) {
        return err->status;
    }

    if (info->briefing_size > 0) {
        const ash_load_desc briefing = {
            .data = info->briefing, .size = info->briefing_size, .name = "the server's briefing"};
        ASH_TRY(ash_load(*world, &briefing, err));
    }

    const ash_protocol protocol = network_protocol(*chosen, *world, NULL);
    desc.protocol = &protocol;
    return ash_client_join(client, *world, &desc, err);
}

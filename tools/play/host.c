/* host.c: runs the authority of a match alone, over the in-memory link. */
#include "tools/play/host.h"

#include "tools/commands/match.h"

/* The link is free, so nothing need wait for a budget. */
enum { BUDGET = 1000000, SECONDS_AFTER_OUTCOME = 3 };

static ash_status serve(host *self, ash_client_desc *client, const ash_bytes *briefing,
                        ash_error *err) {
    ash_server_desc desc = {.seats = 1,
                            .update_rate = 30,
                            .budget = BUDGET,
                            .briefing = briefing->data,
                            .briefing_size = briefing->size};

    self->link = ash_link_create(NULL, err);
    ASH_TRY(self->link ? ash_link_open(self->link, &desc.transport, &client->server, err)
                       : err->status);
    ASH_TRY(ash_link_open(self->link, &client->transport, NULL, err));

    self->server = network_serve(self->game, self->world, desc, NULL, err);
    return self->server ? ASH_OK : err->status;
}

ash_status host_open(host *self, const char *name, uint64_t seed, ash_client_desc *client,
                     ash_error *err) {
    ash_bytes briefing = {0};
    game_options options = {.briefing = &briefing};

    self->game = match_choose(name, &options, err);
    self->world =
        self->game ? game_create_world(self->game, &(ash_world_desc){.seed = seed}, err) : NULL;
    ash_status status =
        self->world ? game_start(self->game, self->world, &options, err) : err->status;

    status = status == ASH_OK ? serve(self, client, &briefing, err) : status;
    ash_bytes_release(&briefing);
    ASH_TRY(status);

    const game_label label = game_label_of(self->game, self->world);
    const ash_save_desc record = {.sink = ash_bytes_sink(&self->recording), .label = label.text};
    ASH_TRY(ash_record_start(self->world, &record, err));

    const uint32_t players = game_roster_of(self->game, self->world).players;
    self->bots = (network_bots){1, ASH_MAX(players, 1) - 1};
    return network_join_bots(self->game, self->world, self->bots, err);
}

void host_close(host *self) {
    ash_server_destroy(self->server);
    ash_link_destroy(self->link);
    ash_world_destroy(self->world);
    ash_bytes_release(&self->recording);
    *self = (host){0};
}

ash_status host_poll(host *self, uint64_t now_ns, ash_error *err) {
    ash_world *world = self->world;
    ASH_TRY(ash_server_poll(self->server, now_ns, err));

    while (ash_server_due(self->server)) {
        ASH_TRY(network_play_bots(self->game, world, self->bots, err));
        ASH_TRY(ash_server_step(self->server, err));

        if (self->last_tick == 0 && self->game->outcome(world)) {
            self->last_tick = ash_tick(world) + (uint64_t)SECONDS_AFTER_OUTCOME *
                                                    ash_world_settings(world)->tick_rate;
        }
        if (ash_tick(world) == self->last_tick) {
            ash_server_finish(self->server);
            return ash_record_stop(world, NULL, err);
        }
    }
    return ASH_OK;
}

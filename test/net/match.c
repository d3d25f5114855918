/* match.c: sets a sample game up on a lan. */
#include "test/net/match.h"

#include "sim/base/players.h"

const game *played;
ash_model_limits match_limits;
static ash_bytes briefing;

static void install(ash_world *world) {
    assert_ok(ash_players_install(world, NULL, NULL));
    assert_ok(played->install(world, NULL));

    if (ash_world_settings(world)->replica && briefing.size > 0) {
        assert_ok(
            ash_load(world, &(ash_load_desc){.data = briefing.data, .size = briefing.size}, NULL));
    }
}

static ash_status send_input(void *client, uint32_t player, const ash_component *type,
                             const void *value) {
    (void)player;
    (void)ash_client_submit_id(client, type, value);
    return ASH_OK;
}

static void play_as_bot(guest *who) {
    const game_controls controls = {who->info->self.player, send_input, who->client};
    assert_ok(played->bot(who->world, &controls));
}

lan *match_begin(const char *name, lan_desc desc) {
    played = game_find(name, NULL);
    ash_world *sample = game_create_world(played, NULL, NULL);
    assert_ok(game_start(played, sample, NULL, NULL));

    desc.server.teams = game_roster_of(played, sample).teams;
    desc.server.budget = played->budget;
    desc.protocol = network_protocol(played, sample, &match_limits);
    match_limits = (ash_model_limits){0};
    desc.install = install;
    ash_world_destroy(sample);

    lan *net = lan_create(&desc);
    briefing.size = 0;
    assert_ok(game_start(played, net->world, &(game_options){.briefing = &briefing}, NULL));
    return net;
}

guest *match_add_bot(lan *net, const ash_client_desc *client, const ash_join_desc *join) {
    guest *who = lan_connect(net, client);
    who->play = play_as_bot;
    lan_join(who, join);
    return who;
}

int match_clean_up(void **state) {
    (void)state;
    ash_bytes_release(&briefing);
    return 0;
}

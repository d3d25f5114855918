/* test_seats.c: who a client is in the world, as seats change hands and the host loads saves. */
#include "net/sim/fog.h"
#include "net/sim/players.h"
#include "sim/ai/fog.h"
#include "sim/rules/scoreboard.h"
#include "test/net/lan.h"

static void install(ash_world *world) {
    assert_ok(
        ash_scoreboard_install(world, &(ash_scoreboard_desc){.categories = {{"kills", 8}}}, NULL));
}

static lan *begin(ash_server_desc server) {
    return lan_create(
        &(lan_desc){.server = server,
                    .protocol.adapters = {ash_players_adapter(ASH_ID(Place)), {.name = "scores"}},
                    .install = install});
}

static void leave(guest *who) {
    ash_client_destroy(who->client);
    who->client = NULL;
    lan_run(who->lan, 4);
}

static uint32_t team_of(const guest *who) {
    ash_world *world = who->lan->world;
    return ash_team_of(world, ash_player_find(world, who->info->self.player));
}

static void a_stranger_in_a_leavers_seat_has_nothing_of_the_leavers(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){.seats = 1});

    for (uint32_t player = 1; player <= 4; player++) {
        guest *who = lan_add(net);
        lan_settle(net);
        assert_int_equal(who->info->self.seat, 0);
        assert_int_equal(who->info->self.player, player);
        assert_int_equal(team_of(who), player);
        assert_int_equal(count_with(who->world, ASH_ID(ash_predicted)), 0);
        assert_int_equal(ash_score_get(net->world, ash_scoreboard_find(net->world, player), 0), 0);

        ash_spawn_with(net->world, ASH_DEFAULT(Place), ASH_VALUE(ash_owner, {player}));
        assert_ok(ash_score_add(net->world, player, 0, 5));
        lan_settle(net);
        assert_int_equal(count_with(who->world, ASH_ID(ash_predicted)), 1);

        if (player % 2) {
            ash_server_kick(net->server, 0, "make room");
        }
        leave(who);
    }
    lan_destroy(net);
}

static void a_new_number_is_no_seats_and_no_bots(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){.seats = 2, .host_players = 10});
    assert_ok(ash_submit(net->world, 13, ash_player_join, {.name = "Bot"}));
    leave(lan_add(net));

    assert_int_equal(lan_add(net)->info->self.player, 14);
    assert_int_equal(lan_add(net)->info->self.player, 12);
    lan_destroy(net);
}

static void serve_again(lan *net) {
    net->server = ash_server_create(net->world, &net->desc.server, NULL);
    assert_non_null(net->server);
}

static void a_later_server_gives_out_new_numbers_unless_a_load_came_between(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){.seats = 2});
    ash_bytes start = {0};
    assert_ok(ash_save(net->world, &(ash_save_desc){.sink = ash_bytes_sink(&start)}, NULL));
    lan_add(net);

    ash_server_destroy(net->server);
    serve_again(net);
    assert_int_equal(lan_add(net)->info->self.player, 3);

    ash_server_destroy(net->server);
    assert_ok(ash_load(net->world, &(ash_load_desc){.data = start.data, .size = start.size}, NULL));
    serve_again(net);
    assert_int_equal(lan_add(net)->info->self.player, 1);

    ash_bytes_release(&start);
    lan_destroy(net);
}

static void one_who_never_played_leaves_the_number_to_the_next(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){0});
    guest *visitor = lan_connect(net, NULL);
    lan_join(visitor, &(ash_join_desc){.start_unready = true});
    lan_run(net, 20);
    assert_int_equal(visitor->info->self.player, 1);
    leave(visitor);

    assert_int_equal(lan_add(net)->info->self.player, 1);
    lan_destroy(net);
}

static void a_seat_stays_empty_once_the_numbers_have_run_out(void **state) {
    (void)state;
    lan *net = begin(
        (ash_server_desc){.seats = ASH_MAX_CLIENTS, .host_players = UINT32_MAX - ASH_MAX_CLIENTS});
    leave(lan_add(net));

    assert_int_equal(lan_add(net)->info->self.seat, 1);
    lan_destroy(net);
}

static void a_mark_for_prediction_that_does_not_travel_is_refused(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {ash_players_adapter(ASH_ID(Musing))},
                                      .install = install});
    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    lan_run(net, 30);

    assert_contains(who->err.message, "Musing marks what players predict");
    lan_destroy(net);
}

static void install_fog(ash_world *world) {
    install(world);
    assert_ok(ash_fog_install(world, NULL, NULL));
}

static void a_player_with_a_high_number_gets_an_unused_team_that_fog_serves(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .server = {.host_players = ASH_MAX_FOG_TEAM, .start_with = 2},
        .protocol.adapters = {ash_players_adapter(NULL), {.name = "scores"}, ash_fog_adapter()},
        .install = install_fog,
    });
    ash_spawn_with(net->world, ASH_VALUE(ash_team, {ASH_MAX_FOG_TEAM}));

    guest *together[] = {lan_connect(net, NULL), lan_connect(net, NULL)};
    lan_join(together[0], NULL);
    lan_join(together[1], NULL);
    lan_run(net, 30);
    assert_int_equal(team_of(together[0]), ASH_MAX_FOG_TEAM - 1);
    assert_int_equal(team_of(together[1]), ASH_MAX_FOG_TEAM - 2);

    for (uint32_t team = 1; team <= ASH_MAX_FOG_TEAM; team++) {
        ash_spawn_with(net->world, ASH_VALUE(ash_team, {team}));
    }
    guest *last = lan_connect(net, NULL);
    lan_join(last, NULL);
    lan_run(net, 30);
    assert_contains(last->err.message, "teams that fog allows are in use");
    lan_destroy(net);
}

static void after_a_load_the_players_are_the_clients_who_are_there(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){0});
    const guest *stayer = lan_add(net);
    guest *leaver = lan_add(net);
    const ash_entity kept = ash_player_find(net->world, stayer->info->self.player);

    ash_bytes saved = {0};
    assert_ok(ash_save(net->world, &(ash_save_desc){.sink = ash_bytes_sink(&saved)}, NULL));
    leave(leaver);
    const guest *newcomer = lan_add(net);

    assert_ok(ash_load(net->world, &(ash_load_desc){.data = saved.data, .size = saved.size}, NULL));
    lan_settle(net);

    assert_same(ash_player_find(net->world, stayer->info->self.player), kept);
    assert_true(ash_player_find(net->world, newcomer->info->self.player).bits != 0);
    assert_int_equal(count_with(net->world, ASH_ID(ash_player)), 2);
    ash_bytes_release(&saved);
    lan_destroy(net);
}

static void a_restore_in_an_empty_match_brings_back_no_leaver(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){0});
    guest *leaver = lan_add(net);
    const uint64_t tick = ash_tick(net->world);
    assert_ok(ash_checkpoint(net->world, NULL));
    leave(leaver);
    assert_ok(ash_restore(net->world, tick, NULL, NULL));

    const guest *newcomer = lan_add(net);
    lan_settle(net);
    assert_int_equal(ash_player_next(net->world, 0), newcomer->info->self.player);
    assert_int_equal(count_with(net->world, ASH_ID(ash_player)), 1);
    lan_destroy(net);
}

static void a_loaded_world_keeps_the_numbers_of_its_leavers_from_strangers(void **state) {
    (void)state;
    lan *net = begin((ash_server_desc){.seats = 2});
    guest *leaver = lan_add(net);
    assert_int_equal(lan_add(net)->info->self.player, 2);
    leave(leaver);
    assert_int_equal(lan_add(net)->info->self.player, 3);

    ash_bytes saved = {0};
    assert_ok(ash_save(net->world, &(ash_save_desc){.sink = ash_bytes_sink(&saved)}, NULL));
    lan_destroy(net);

    /* Player 1 has left and player 3 is no seat's first, but player 2 can be resumed. */
    net = begin((ash_server_desc){.seats = 2});
    assert_ok(ash_load(net->world, &(ash_load_desc){.data = saved.data, .size = saved.size}, NULL));
    assert_int_equal(lan_add(net)->info->self.player, 4);
    assert_int_equal(lan_add(net)->info->self.player, 2);

    ash_bytes_release(&saved);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stranger_in_a_leavers_seat_has_nothing_of_the_leavers),
        cmocka_unit_test(a_new_number_is_no_seats_and_no_bots),
        cmocka_unit_test(a_later_server_gives_out_new_numbers_unless_a_load_came_between),
        cmocka_unit_test(one_who_never_played_leaves_the_number_to_the_next),
        cmocka_unit_test(a_seat_stays_empty_once_the_numbers_have_run_out),
        cmocka_unit_test(a_mark_for_prediction_that_does_not_travel_is_refused),
        cmocka_unit_test(a_player_with_a_high_number_gets_an_unused_team_that_fog_serves),
        cmocka_unit_test(after_a_load_the_players_are_the_clients_who_are_there),
        cmocka_unit_test(a_restore_in_an_empty_match_brings_back_no_leaver),
        cmocka_unit_test(a_loaded_world_keeps_the_numbers_of_its_leavers_from_strangers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

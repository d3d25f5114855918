/* test_scores.c: clients as players, the score message, and a scene's one-sided entries. */
#include "net/sim/players.h"
#include "net/sim/scene.h"
#include "net/sim/scores.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"
#include "test/net/lan.h"

enum { KILLS, POINTS, FLAGS };

static void install(ash_world *world) {
    const ash_scoreboard_desc desc = {.categories = {{"kills", 8}, {"points", 16}, {"flags", 8}},
                                      .kept_leavers = 1};
    assert_ok(ash_scoreboard_install(world, &desc, NULL));
}

static lan *begin(ash_link_desc link) {
    const ash_protocol protocol = {.adapters = {ash_players_adapter(NULL), ash_scores_adapter(),
                                                ash_scene_adapter(&skin_kind)}};
    return lan_create(&(lan_desc){.link = link, .protocol = protocol, .install = install});
}

static uint32_t score_at(const guest *who, uint32_t player, uint32_t category) {
    return ash_score_get(who->world, ash_scoreboard_find(who->world, player), category);
}

static uint64_t payload_over(const guest *who, uint32_t frames) {
    const uint64_t before = lan_seat(who)->traffic.payload_sent;
    lan_run(who->lan, frames);
    return lan_seat(who)->traffic.payload_sent - before;
}

static void a_client_becomes_a_player_and_its_row_locks_when_it_leaves(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const guest *watcher = lan_add(net);
    lan_join(lan_connect(net, NULL), &(ash_join_desc){.name = "Ada"});
    lan_run(net, 30);

    const ash_entity row = ash_scoreboard_find(watcher->world, 2);
    assert_string_equal(ash_get(watcher->world, row, ash_score_row)->name, "Ada");
    assert_int_equal(ash_team_of(net->world, ash_player_find(net->world, 2)), 2);

    ash_server_kick(net->server, 1, NULL);
    lan_run(net, 10);
    assert_same(ash_player_find(watcher->world, 2), ASH_NO_ENTITY);
    assert_true(ash_get(watcher->world, row, ash_score_row)->left);
    lan_destroy(net);
}

static void the_message_holds_only_the_values_that_changed(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const guest *who = lan_add(net);
    lan_add(net);
    lan_run(net, 130);
    assert_int_equal(payload_over(who, 180), 0);

    /* A byte for its kind, and nine bits around the values. */
    assert_ok(ash_score_set(net->world, 2, KILLS, 200));
    assert_int_equal(payload_over(who, 70), 3 + 1);
    assert_ok(ash_score_set(net->world, 2, POINTS, 60000));
    assert_ok(ash_score_set(net->world, 2, FLAGS, 1));
    assert_int_equal(payload_over(who, 70), 3 + 3);

    assert_int_equal(score_at(who, 2, KILLS), 200);
    assert_int_equal(score_at(who, 2, POINTS), 60000);
    lan_destroy(net);
}

static void scores_go_at_most_once_a_second_and_once_more_at_the_end(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const guest *who = lan_add(net);

    uint32_t messages = 0;
    for (uint32_t frame = 0; frame < 600; frame++) {
        assert_ok(ash_score_add(net->world, 1, POINTS, 1));
        messages += payload_over(who, 1) > 0;
    }
    assert_int_equal(messages, 10);
    assert_true(score_at(who, 1, POINTS) < 600);
    assert_int_not_equal(ash_client_hash(who->client), ash_server_hash(net->server, 0));

    lan_finish(net);
    assert_int_equal(score_at(who, 1, POINTS), 600);
    lan_destroy(net);
}

static void a_late_joiner_gets_every_score_as_rows_come_and_go(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK);
    lan_add(net);
    assert_ok(ash_score_set(net->world, 1, FLAGS, 3));

    for (uint32_t visitor = 1; visitor <= 4; visitor++) {
        const uint32_t player = lan_add(net)->info->self.player;
        assert_ok(ash_score_set(net->world, player, KILLS, visitor));
        lan_run(net, 90);
        ash_server_kick(net->server, 1, NULL);
        lan_run(net, 30);
    }

    const guest *late = lan_add(net);
    ash_entity rows[3];
    assert_int_equal(ash_scoreboard_rows(late->world, rows, 3), 3);
    assert_int_equal(ash_score_get(late->world, rows[0], FLAGS), 3);
    assert_int_equal(ash_score_get(late->world, rows[1], KILLS), 4);
    lan_finish(net);
    lan_destroy(net);
}

static void install_other(ash_world *world) {
    assert_ok(
        ash_scoreboard_install(world, &(ash_scoreboard_desc){.categories = {{"kills", 16}}}, NULL));
}

static void other_categories_and_a_client_that_sends_scores_are_both_refused(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const guest *boaster = lan_add(net);
    assert_ok(
        ash_channel_send(ash_client_channel(boaster->client, "scores"), ASH_RELIABLE, "", 1, NULL));

    net->desc.install = install_other;
    guest *other = lan_connect(net, NULL);
    lan_join(other, NULL);
    lan_run(net, 30);

    assert_contains(boaster->err.message, "only the server sends scores");
    assert_contains(other->err.message, "score categories differ");
    lan_destroy(net);
}

static void a_scenes_one_sided_entries_stay_on_their_side(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    ash_spawn_with(net->world, ASH_DEFAULT(Vigour), ASH_DEFAULT(ash_server_only));
    ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    const guest *who = lan_add(net);
    ash_spawn_with(who->world, ASH_DEFAULT(Place), ASH_DEFAULT(ash_client_only));

    lan_finish(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 1);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 1);
    assert_int_equal(count_with(net->world, ASH_ID(Place)), 0);
    lan_destroy(net);
}

static void a_scenes_assets_of_the_chosen_kind_come_as_the_client_joins(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK);
    const ash_asset_kind secret_kind = {"secret", skin_kind.decode, skin_kind.destroy};
    const ash_scene_asset assets[] = {
        {"skin", ash_asset_load(net->world, &(ash_asset_desc){&skin_kind, "a", .size = 1}, NULL)},
        {"plan", ash_asset_load(net->world, &(ash_asset_desc){&secret_kind, "b", .size = 1}, NULL)},
    };
    ash_spawn_with(net->world, ASH_ARRAY(ash_scene_asset, assets, 2));
    const guest *who = lan_add(net);

    assert_non_null(ash_asset_source(who->world, assets[0].asset));
    assert_null(ash_asset_source(who->world, assets[1].asset));
    assert_int_equal(
        ash_channel_offer(ash_client_channel(who->client, "scene"), assets[0].asset, NULL),
        ASH_INVALID);
    lan_destroy(net);
}

static void a_server_with_the_adapter_and_no_players_says_so(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {ash_players_adapter(NULL)}});

    lan_join(lan_connect(net, NULL), NULL);
    lan_run(net, 30);

    assert_contains(net->left_reason, "call ash_players_install");
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_becomes_a_player_and_its_row_locks_when_it_leaves),
        cmocka_unit_test(the_message_holds_only_the_values_that_changed),
        cmocka_unit_test(scores_go_at_most_once_a_second_and_once_more_at_the_end),
        cmocka_unit_test(a_late_joiner_gets_every_score_as_rows_come_and_go),
        cmocka_unit_test(other_categories_and_a_client_that_sends_scores_are_both_refused),
        cmocka_unit_test(a_scenes_one_sided_entries_stay_on_their_side),
        cmocka_unit_test(a_scenes_assets_of_the_chosen_kind_come_as_the_client_joins),
        cmocka_unit_test(a_server_with_the_adapter_and_no_players_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

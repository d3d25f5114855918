/* test_set_up.c: a mistake in setting up the adapters is refused, or does no harm. */
#include "net/sim/adapters.h"
#include "net/sim/distance.h"
#include "net/sim/fog.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "net/sim/scores.h"
#include "sim/ai/fog.h"
#include "sim/base/attachments.h"
#include "sim/machines/machines.h"
#include "sim/physics/physics.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"
#include "test/net/lan.h"
#include "test/sim/machines/rig.h"

#include <stdio.h>
#include <string.h>

static void expect_refusal(ash_adapter adapter, void (*install)(ash_world *), const char *message) {
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {adapter}, .install = install});
    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    lan_run(net, 60);

    assert_int_equal(who->info->stage, ASH_CLIENT_CLOSED);
    assert_contains(who->err.message, message);
    lan_destroy(net);
}

static void an_adapter_without_its_module_is_refused(void **state) {
    (void)state;
    expect_refusal(ash_fog_adapter(), NULL, "call ash_fog_install");
    expect_refusal(ash_machines_adapter(), NULL, "call ash_machines_install");
}

static void install_machines(ash_world *world) {
    assert_ok(ash_players_install(world, NULL, NULL));
    assert_ok(ash_machines_install(world, NULL, NULL));
}

static void a_machine_is_not_served_without_its_adapter(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_machines});
    const rig_model car = rig_car();
    (void)lan_add(net);
    (void)rig_place(net->world, rig_load(net->world, &car));

    ash_error err = {0};
    for (int tick = 0; tick < 3 && err.status == ASH_OK; tick++) {
        (void)ash_server_step(net->server, &err);
    }
    assert_int_equal(err.status, ASH_INVALID);
    assert_contains(err.message, "ash_machines_adapter()");
    lan_destroy(net);
}

static void steer(ash_iter *it) {
    (void)it;
}

static void install_server_steering(ash_world *world) {
    install_machines(world);
    assert_ok(ash_physics_install(world, NULL, NULL));
    assert_ok(ash_system_add(world, &(ash_system_desc){.name = "steer", .run = steer}, NULL));
}

static void install_predicted_steering(ash_world *world) {
    const ash_system_desc steering = {.name = "steer", .run = steer, .role = ASH_PREDICTED};
    install_machines(world);
    assert_ok(ash_system_add(world, &steering, NULL));
}

static void predicted_controls_need_a_predicted_system_to_set_them(void **state) {
    (void)state;
    const ash_adapter players = ash_players_adapter(ASH_ID(ash_controls));
    expect_refusal(players, install_server_steering, ".role = ASH_PREDICTED");

    lan *net = lan_create(
        &(lan_desc){.protocol.adapters = {players}, .install = install_predicted_steering});
    assert_int_equal(lan_add(net)->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void install_other_guns(ash_world *world) {
    assert_ok(ash_machines_install(world, NULL, NULL));
    if (ash_world_settings(world)->replica) {
        const ash_descriptor_desc more = {"more", .values = ASH_VALUES(ASH_DEFAULT(Musing))};
        const ash_block_kind_desc gun = {"gun",
                                         .descriptor = ash_descriptor_add(world, &more, NULL)};
        assert_ok(ash_block_kind_add(world, &gun, NULL));
    }
}

static void install_heavier_guns(ash_world *world) {
    const ash_block_kind_desc gun = {"gun", .mass = ash_world_settings(world)->replica ? 1 : 4};
    assert_ok(ash_machines_install(world, NULL, NULL));
    assert_ok(ash_block_kind_add(world, &gun, NULL));
}

static void a_kind_of_block_that_differs_is_refused(void **state) {
    (void)state;
    expect_refusal(ash_machines_adapter(), install_other_guns,
                   "kind \"gun\" have other components");
    expect_refusal(ash_machines_adapter(), install_heavier_guns, "mass");
}

static void install_swapped_scores(ash_world *world) {
    const ash_scoreboard_desc descs[] = {{.categories = {{"kills", 16}, {"deaths", 16}}},
                                         {.categories = {{"deaths", 16}, {"kills", 16}}}};
    assert_ok(ash_scoreboard_install(world, &descs[ash_world_settings(world)->replica], NULL));
}

static void score_categories_in_another_order_are_refused(void **state) {
    (void)state;
    const ash_protocol protocol = {.adapters = {ash_players_adapter(NULL), ash_scores_adapter()}};
    lan *net = lan_create(&(lan_desc){.protocol = protocol, .install = install_swapped_scores});
    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    lan_run(net, 60);

    assert_contains(who->err.message, "score categories differ");
    lan_destroy(net);
}

static ash_error serve_a_score_row(ash_adapter other) {
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {ash_players_adapter(NULL), other},
                                      .install = install_swapped_scores});
    ash_server_start(net->server);
    lan_run(net, 10);
    assert_ok(ash_submit(net->world, 100, ash_player_join, {.name = "Bot"}));

    ash_error err = {0};
    for (int tick = 0; tick < 6 && err.status == ASH_OK; tick++) {
        (void)ash_server_step(net->server, &err);
    }
    lan_destroy(net);
    return err;
}

static void a_scoreboard_is_not_served_without_its_adapter_unless_on_purpose(void **state) {
    (void)state;
    const ash_error forgotten = serve_a_score_row((ash_adapter){0});

    assert_int_equal(forgotten.status, ASH_INVALID);
    assert_contains(forgotten.message, "ash_scores_adapter()");
    assert_ok(serve_a_score_row((ash_adapter){.name = "scores"}).status);
}

static void install_greeter(ash_world *world) {
    const ash_system_desc greet = {"greet", steer, .query.terms = {ASH_READ(ash_player_joined)}};
    install_machines(world);
    assert_ok(ash_system_add(world, &greet, NULL));
}

static void muse(guest *who) {
    assert_ok(ash_client_submit(who->client, Musing, {1}));
}

static void a_client_that_plays_as_no_player_is_told_of_the_adapter(void **state) {
    (void)state;
    lan *net =
        lan_create(&(lan_desc){.protocol.inputs = {ASH_ID(Musing)}, .install = install_greeter});
    guest *forgotten = lan_add(net);
    guest *joined_by_host = lan_add(net);
    const guest *spectator = lan_add(net);

    forgotten->play = joined_by_host->play = muse;
    lan_run(net, 30);
    assert_ok(
        ash_submit(net->world, joined_by_host->info->self.player, ash_player_join, {.team = 1}));
    lan_run(net, 120);

    assert_contains(forgotten->err.message, "ash_players_adapter()");
    assert_contains(net->left_reason, "ash_players_adapter()");
    assert_int_equal(joined_by_host->info->stage, ASH_CLIENT_PLAYING);
    assert_int_equal(spectator->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void a_game_that_has_no_use_for_players_needs_no_adapter_for_them(void **state) {
    (void)state;
    lan *net =
        lan_create(&(lan_desc){.protocol.inputs = {ASH_ID(Musing)}, .install = install_machines});
    guest *who = lan_add(net);
    who->play = muse;
    lan_run(net, 150);

    assert_int_equal(who->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void install_scenes(ash_world *world) {
    assert_ok(ash_scene_install(world, NULL, NULL));
}

static void what_is_for_the_server_alone_stays_there_with_no_adapter(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_scenes});
    const ash_entity trap =
        ash_spawn_with(net->world, ASH_DEFAULT(Vigour), ASH_DEFAULT(ash_server_only));
    const guest *who = lan_add(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 0);

    assert_ok(ash_remove(net->world, trap, ash_server_only));
    lan_settle(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 1);

    assert_ok(ash_add(net->world, trap, ash_server_only));
    lan_settle(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 0);
    lan_destroy(net);
}

static void a_client_without_an_adapter_is_told_of_that_and_not_of_its_events(void **state) {
    (void)state;
    lan *net = lan_create(
        &(lan_desc){.protocol.adapters = {ash_machines_adapter()}, .install = install_machines});
    guest *who = lan_connect(net, NULL);
    lan_join(who, &(ash_join_desc){.protocol = &(ash_protocol){0}});
    lan_run(net, 60);

    assert_contains(who->err.message, "adapter \"machines\": give both ends the same protocol");
    lan_destroy(net);
}

static void install_foggy_battle(ash_world *world) {
    install_machines(world);
    assert_ok(ash_attachments_install(world, NULL, NULL));
    assert_ok(ash_fog_install(world, NULL, NULL));
}

static void assert_adapters(const ash_protocol *protocol, const char *expected) {
    char names[200] = "";
    for (const ash_adapter *adapter = protocol->adapters; adapter->name; adapter++) {
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", adapter->name);
    }
    assert_string_equal(names, expected);
}

static void the_adapters_of_the_installed_modules_are_added_once(void **state) {
    ash_world *world = *state;
    ash_protocol protocol = {.adapters = {{.name = "chat"}}};
    install_foggy_battle(world);
    install_swapped_scores(world);
    assert_ok(ash_pickups_install(world, NULL, NULL));

    assert_ok(
        ash_sim_adapters_add(world, &(ash_sim_adapters_desc){.no_fog = true}, &protocol, NULL));
    assert_adapters(&protocol, "chat players scores machines pickups ");
    assert_ok(ash_sim_adapters_add(world, NULL, &protocol, NULL));
    assert_adapters(&protocol, "chat players scores machines pickups fog ");

    ash_protocol crowded = {0};
    for (size_t i = 0; i + 1 < ASH_MAX_ADAPTERS; i++) {
        crowded.adapters[i].name = "chat";
    }
    assert_int_equal(ash_sim_adapters_add(world, NULL, &crowded, NULL), ASH_LIMIT);
    assert_null(crowded.adapters[ASH_MAX_ADAPTERS - 1].name);
}

static void fog_hides_what_an_enemy_carries_fires_and_sheds(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .protocol.adapters = {ash_players_adapter(NULL), ash_machines_adapter(), ash_fog_adapter()},
        .install = install_foggy_battle});
    ash_world *world = net->world;
    const ash_transform far = {.position = {40, 8, 0}};
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){.width = 64, .height = 16}, NULL));

    const ash_entity scout =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {8, 8, 0}}),
                       ASH_VALUE(ash_team, {1}), ASH_VALUE(ash_sight, {.radius = 7}));
    const ash_entity enemy =
        ash_spawn_with(world, ASH_VALUE(ash_transform, far), ASH_VALUE(ash_team, {2}));
    const ash_entity flag = ash_spawn_with(world, ASH_DEFAULT(ash_attachment));
    const ash_shell shell = {.team = 2, .from = far.position, .seconds = 100, .landed = true};
    const ash_entity hidden[] = {enemy, flag, ash_spawn_with(world, ASH_VALUE(ash_shell, shell)),
                                 ash_spawn_with(world, ASH_VALUE(ash_transform, far),
                                                ASH_VALUE(ash_fragment, {.end_tick = 9999}))};
    assert_ok(ash_set_parent(world, flag, enemy));

    const guest *who = lan_add(net);
    lan_settle(net);
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        assert_int_equal(lan_copy(who, hidden[i]).bits, 0);
    }

    ash_edit(world, scout, ash_transform)->position.x = 38;
    lan_run(net, 10);
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        assert_true(ash_alive(who->world, lan_copy(who, hidden[i])));
    }
    lan_destroy(net);
}

static ash_entity fire_north(ash_world *world, float x, float y, float distance) {
    const ash_shell shell = {.from = {x, y, 5},
                             .velocity = {0, distance / 100, 0},
                             .tick = ash_tick(world),
                             .seconds = 100};
    return ash_spawn_with(world, ASH_VALUE(ash_shell, shell));
}

static void a_shell_reaches_a_client_only_if_its_flight_comes_within_reach(void **state) {
    (void)state;
    lan *net = lan_create(
        &(lan_desc){.protocol.adapters = {ash_players_adapter(NULL), ash_machines_adapter(),
                                          ash_distance_adapter(10)},
                    .install = install_machines});
    ash_world *world = net->world;
    const guest *who = lan_add(net);
    const uint32_t player = who->info->self.player;
    const ash_entity passing = fire_north(world, 9.9F, -200, 400);
    const ash_entity wide = fire_north(world, 40, -200, 400);
    const ash_entity short_of_it = fire_north(world, 0, -200, 180);
    const ash_entity leaving = fire_north(world, 0, 20, 100);
    const ash_entity own = fire_north(world, 500, 0, 100);
    assert_ok(ash_set(world, own, ash_spawn_key, {.player = player}));
    lan_run(net, 10);
    assert_int_equal(count_with(who->world, ASH_ID(ash_shell)), 1);

    const ash_entity eye =
        ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_VALUE(ash_owner, {player}));
    lan_run(net, 10);
    assert_true(lan_copy(who, passing).bits && lan_copy(who, own).bits);
    assert_false(lan_copy(who, short_of_it).bits || lan_copy(who, leaving).bits);
    assert_false(lan_copy(who, wide).bits);

    ash_edit(world, eye, ash_transform)->position.x = 35;
    lan_run(net, 10);
    assert_true(lan_copy(who, wide).bits);
    assert_false(lan_copy(who, passing).bits);

    assert_ok(ash_despawn(world, wide));
    lan_run(net, 10);
    assert_int_equal(count_with(who->world, ASH_ID(ash_shell)), 1);
    lan_finish(net);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_without_an_adapter_is_told_of_that_and_not_of_its_events),
        world_test(the_adapters_of_the_installed_modules_are_added_once),
        cmocka_unit_test(fog_hides_what_an_enemy_carries_fires_and_sheds),
        cmocka_unit_test(an_adapter_without_its_module_is_refused),
        cmocka_unit_test(a_machine_is_not_served_without_its_adapter),
        cmocka_unit_test(predicted_controls_need_a_predicted_system_to_set_them),
        cmocka_unit_test(a_kind_of_block_that_differs_is_refused),
        cmocka_unit_test(score_categories_in_another_order_are_refused),
        cmocka_unit_test(what_is_for_the_server_alone_stays_there_with_no_adapter),
        cmocka_unit_test(a_scoreboard_is_not_served_without_its_adapter_unless_on_purpose),
        cmocka_unit_test(a_client_that_plays_as_no_player_is_told_of_the_adapter),
        cmocka_unit_test(a_game_that_has_no_use_for_players_needs_no_adapter_for_them),
        cmocka_unit_test(a_shell_reaches_a_client_only_if_its_flight_comes_within_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_set_up.c: a mistake in setting up the adapters is refused, or does no harm. */
#include "net/sim/fog.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "net/sim/scores.h"
#include "sim/machines/machines.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"
#include "test/net/lan.h"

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

static void install_other_guns(ash_world *world) {
    assert_ok(ash_machines_install(world, NULL, NULL));
    if (ash_world_settings(world)->replica) {
        const ash_descriptor_desc more = {"more", .values = ASH_VALUES(ASH_DEFAULT(Musing))};
        const ash_block_kind_desc gun = {"gun",
                                         .descriptor = ash_descriptor_add(world, &more, NULL)};
        assert_ok(ash_block_kind_add(world, &gun, NULL));
    }
}

static void a_kind_of_block_with_other_components_is_refused(void **state) {
    (void)state;
    expect_refusal(ash_machines_adapter(), install_other_guns,
                   "kind \"gun\" have other components");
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_adapter_without_its_module_is_refused),
        cmocka_unit_test(a_kind_of_block_with_other_components_is_refused),
        cmocka_unit_test(score_categories_in_another_order_are_refused),
        cmocka_unit_test(what_is_for_the_server_alone_stays_there_with_no_adapter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_budget.c: a client comes down to its budget, however busy the world is. */
#include "test/net/lan.h"

#include <stdlib.h>

enum { BUDGET = 16000, JOIN_BUDGET = 256000, MOVERS = 3000 };

static void drift(ash_iter *it) {
    Place *place = ash_write(it, Place);
    ASH_EACH(it, row) {
        place[row].x += 1;
    }
}

static void install(ash_world *world) {
    const ash_system_desc desc = {"drift", drift, .query.terms = {ASH_WRITE(Place)}};
    assert_ok(ash_system_add(world, &desc, NULL));
}

static void spawn_crowd(lan *net, const ash_component *component, uint32_t count) {
    const ash_spawn_desc desc = {.values = ASH_VALUES({component, NULL, 0}), .count = count};
    assert_ok(ash_spawn_many(net->world, &desc, NULL));
}

/* Runs for a second, with `stir` before each frame, and returns the payload. */
static uint64_t run_second(const guest *who, void (*stir)(lan *net)) {
    const uint64_t before = ash_server_traffic(who->lan->server).payload_sent;
    for (int frame = 0; frame < 60; frame++) {
        if (stir) {
            stir(who->lan);
        }
        lan_run(who->lan, 1);
    }
    return ash_server_traffic(who->lan->server).payload_sent - before;
}

static const guest *join_and_expect_the_budget(lan *net, void (*stir)(lan *net)) {
    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    for (int second = 0; second < 4; second++) {
        assert_true(run_second(who, stir) <= JOIN_BUDGET * 11 / 10);
    }

    assert_true(lan_seat(who)->caught_up);
    assert_in_range(run_second(who, stir), BUDGET * 9 / 10, BUDGET * 12 / 10);
    return who;
}

static void a_world_of_movers_comes_down_to_the_budget(void **state) {
    (void)state;
    const ash_link_desc links[] = {{0}, BAD_LINK};

    for (size_t i = 0; i < COUNT_OF(links); i++) {
        lan *net = lan_create(&(lan_desc){.link = links[i], .install = install});
        spawn_crowd(net, ASH_ID(Place), MOVERS);
        const guest *who = join_and_expect_the_budget(net, NULL);

        assert_int_equal(count_with(who->world, ASH_ID(Place)), MOVERS);
        lan_finish(net);
        lan_destroy(net);
    }
}

static void spawn_more(lan *net) {
    spawn_crowd(net, ASH_ID(Vigour), 700);
}

static void a_world_that_spawns_faster_than_the_join_budget_comes_down_too(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    join_and_expect_the_budget(net, spawn_more);
    lan_destroy(net);
}

static void load_a_skin(lan *net) {
    const char bytes[] = {'a', (char)ash_tick(net->world), (char)(ash_tick(net->world) >> 8)};
    const ash_asset_desc desc = {.kind = &skin_kind, .data = bytes, .size = sizeof bytes};
    ash_spawn_with(net->world, ASH_VALUE(Skin, {ash_asset_load(net->world, &desc, NULL)}));
}

static void so_does_one_that_always_has_an_asset_on_the_way(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link.delay_ns = 100 * MILLISECOND, .install = install});
    spawn_crowd(net, ASH_ID(Place), 400);
    join_and_expect_the_budget(net, load_a_skin);
    lan_destroy(net);
}

static float favour_movers(const ash_channel *channel, ash_entity entity) {
    return ash_has(channel->world, entity, Place) ? 1000 : 0.001F;
}

static void entities_of_great_weight_do_not_hold_back_the_rest_of_the_world(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .protocol.adapters = {{.name = "near", .relevance = favour_movers}}, .install = install});
    spawn_crowd(net, ASH_ID(Place), MOVERS);
    spawn_crowd(net, ASH_ID(Vigour), 1000);

    const guest *who = join_and_expect_the_budget(net, NULL);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 1000);
    lan_destroy(net);
}

static void movers_keep_to_the_budget_while_a_large_asset_holds_up_the_join(void **state) {
    (void)state;
    enum { SKIN_SIZE = 4 << 20 };
    lan *net = lan_create(&(lan_desc){.link.delay_ns = 100 * MILLISECOND, .install = install});
    void *bytes = calloc(SKIN_SIZE, 1);
    const ash_asset_desc skin = {.kind = &skin_kind, .data = bytes, .size = SKIN_SIZE};
    ash_spawn_with(net->world, ASH_VALUE(Skin, {ash_asset_load(net->world, &skin, NULL)}));
    spawn_crowd(net, ASH_ID(Place), MOVERS);

    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    lan_run(net, 180);

    assert_in_range(run_second(who, NULL), BUDGET * 9 / 10, BUDGET * 11 / 10);
    assert_false(lan_seat(who)->caught_up);
    lan_destroy(net);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_of_movers_comes_down_to_the_budget),
        cmocka_unit_test(a_world_that_spawns_faster_than_the_join_budget_comes_down_too),
        cmocka_unit_test(so_does_one_that_always_has_an_asset_on_the_way),
        cmocka_unit_test(entities_of_great_weight_do_not_hold_back_the_rest_of_the_world),
        cmocka_unit_test(movers_keep_to_the_budget_while_a_large_asset_holds_up_the_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

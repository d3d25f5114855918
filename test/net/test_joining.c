/* test_joining.c: what a join asks of the world and the protocol, the first time and again. */
#include "test/net/lan.h"

/* Ends the guest's client, and gives its world to a new one of that lan, which has yet to join. */
static guest *hand_over(guest *old, lan *net) {
    ash_client_destroy(old->client);
    old->client = NULL;

    guest *who = lan_connect(net, NULL);
    ash_world *unused = who->world;
    who->world = old->world;
    old->world = unused;
    return who;
}

static ash_status count_vanishing(ash_channel *channel, ash_entity entity, ash_error *err) {
    (void)err;
    *(uint32_t *)channel->user += ash_has(channel->world, entity, Vigour);
    return ASH_OK;
}

static void a_replica_that_joins_again_keeps_only_its_own_entities(void **state) {
    (void)state;
    uint32_t vanished = 0;
    const ash_adapter counter = {.name = "count", .user = &vanished, .vanishing = count_vanishing};
    lan *net = lan_create(&(lan_desc){.link = BAD_LINK, .protocol.adapters = {counter}});
    ash_entity crates[4];
    for (size_t i = 0; i < COUNT_OF(crates); i++) {
        crates[i] = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    }
    assert_ok(ash_add(net->world, ASH_WORLD, Weather));

    guest *who = lan_add(net);
    const ash_entity own = ash_spawn_with(who->world, ASH_DEFAULT(Place));
    assert_ok(ash_despawn(net->world, crates[0]));
    assert_ok(ash_remove(net->world, ASH_WORLD, Weather));

    /* One client in between never gets as far as the match. */
    who = hand_over(who, net);
    lan_join(who, NULL);
    who = hand_over(who, net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 4);
    lan_join(who, NULL);
    lan_run(net, 300);

    assert_int_equal(vanished, 4);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 3);
    assert_int_equal(ash_world_stats(who->world).entities, 4);
    assert_true(ash_alive(who->world, own));
    assert_null(ash_resource(who->world, Weather));
    lan_settle(net);
    lan_destroy(net);
}

static void a_replica_goes_from_a_finished_match_to_a_younger_one(void **state) {
    (void)state;
    lan *first = lan_create(NULL);
    const ash_asset skin = ash_asset_load(
        first->world, &(ash_asset_desc){.kind = &skin_kind, .data = "red", .size = 3}, NULL);
    ash_spawn_with(first->world, ASH_VALUE(Skin, {skin}));
    guest *who = lan_add(first);
    lan_run(first, 200);
    lan_finish(first);

    lan *second = lan_create(NULL);
    ash_spawn_with(second->world, ASH_DEFAULT(Vigour));
    who = hand_over(who, second);
    lan_join(who, NULL);
    lan_run(second, 30);

    assert_in_range(ash_tick(who->world) - ash_tick(second->world), 1, 8);
    assert_int_equal(ash_world_stats(who->world).entities, 1);
    assert_ok(ash_compact(who->world));
    assert_null(ash_asset_source(who->world, skin));
    lan_finish(second);
    lan_destroy(first);
    lan_destroy(second);
}

static void a_world_has_one_client_at_a_time(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    const guest *first = lan_add(net);
    const guest *second = lan_connect(net, NULL);

    ash_error err;
    assert_int_equal(ash_client_join(second->client, first->world, NULL, &err), ASH_INVALID);
    assert_contains(err.message, "the world has a client already");
    lan_finish(net);
    lan_destroy(net);
}

static void a_client_whose_world_is_destroyed_is_closed(void **state) {
    (void)state;
    char name[] = "passing";
    const ash_adapter passing = {.name = name, .state_size = 8};
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {passing}});
    ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    guest *who = lan_add(net);

    name[0] = '\0';
    assert_non_null(ash_client_channel(who->client, "passing"));
    ash_world_destroy(who->world);
    who->world = NULL;
    lan_run(net, 10);

    assert_contains(who->err.message, "the replica was destroyed");
    assert_contains(net->left_reason, "the replica was destroyed");
    assert_int_equal(ash_client_hash(who->client), 0);
    lan_destroy(net);
}

static ash_status do_nothing(ash_channel *channel, ash_error *err) {
    (void)channel;
    (void)err;
    return ASH_OK;
}

static void a_protocol_with_a_part_that_would_be_ignored_is_refused(void **state) {
    (void)state;
    const struct {
        ash_protocol protocol;
        const char *message;
    } faults[] = {
        {{.adapters = {{.withheld = {ASH_ID(Musing)}}}}, "adapters[0] has no name"},
        {{.adapters = {{.reloaded = do_nothing}}}, "adapters[0] has no name"},
        {{.adapters[1].name = "late"}, "\"late\": it follows an empty entry"},
        {{.inputs[1] = ASH_ID(Musing)}, "input \"Musing\" follows an empty entry"},
        {{.adapters = {{"veil", .withheld[2] = ASH_ID(Musing)}}}, "component \"Musing\" follows"},
    };
    lan *net = lan_create(NULL);
    const guest *who = lan_connect(net, NULL);

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        ash_error err;
        const ash_join_desc desc = {.protocol = &faults[i].protocol};
        assert_int_equal(ash_client_join(who->client, who->world, &desc, &err), ASH_INVALID);
        assert_contains(err.message, faults[i].message);
    }
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replica_that_joins_again_keeps_only_its_own_entities),
        cmocka_unit_test(a_replica_goes_from_a_finished_match_to_a_younger_one),
        cmocka_unit_test(a_world_has_one_client_at_a_time),
        cmocka_unit_test(a_client_whose_world_is_destroyed_is_closed),
        cmocka_unit_test(a_protocol_with_a_part_that_would_be_ignored_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_replication.c: what a client's world gets of the server's, and what that costs. */
#include "test/net/lan.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t payload_to(const guest *who) {
    return lan_seat(who)->traffic.payload_sent;
}

/* Returns the payload that it takes to bring the client up to date. */
static uint64_t cost_of_settling(const guest *who) {
    const uint64_t before = payload_to(who);
    lan_settle(who->lan);
    return payload_to(who) - before;
}

static int32_t points_at(const guest *who, ash_entity entity) {
    return ash_get(who->world, lan_copy(who, entity), Vigour)->points;
}

/* ---- Values ---- */

static void marking_a_component_replicated_is_all_that_it_takes(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const ash_entity hero =
        ash_spawn_with(net->world, ASH_VALUE(Vigour, {-5, 9}), ASH_VALUE(Plating, {3}),
                       ASH_DEFAULT(Famous), ASH_VALUE(Musing, {1}));
    const ash_entity thought = ash_spawn_with(net->world, ASH_VALUE(Musing, {2}));
    const guest *who = lan_add(net);

    const ash_entity copy = lan_copy(who, hero);
    assert_int_equal(points_at(who, hero), -5);
    assert_int_equal(ash_get(who->world, copy, Plating)->thickness, 3);
    assert_true(ash_has(who->world, copy, Famous));
    assert_false(ash_has(who->world, copy, Musing));
    assert_same(lan_copy(who, thought), ASH_NO_ENTITY);

    assert_ok(ash_remove(net->world, hero, Famous));
    assert_ok(ash_set_active(net->world, hero, false));
    lan_settle(net);
    assert_false(ash_has(who->world, copy, Famous));
    assert_false(ash_active(who->world, copy));

    assert_ok(ash_despawn(net->world, hero));
    lan_settle(net);
    assert_false(ash_alive(who->world, copy));
    lan_destroy(net);
}

typedef struct Sampler {
    bool flags[2];
    int8_t small;
    int16_t middling;
    int32_t whole[3];
    uint32_t count;
    int64_t wide[2];
    uint64_t huge;
    float exact[4];
    float coarse[5];
    double fine[2];
    char text[6];
    ash_group group;
} Sampler;

ASH_COMPONENT(Sampler, ASH_REPLICATED, ASH_FIELD(Sampler, flags), ASH_FIELD(Sampler, small),
              ASH_FIELD(Sampler, middling), ASH_FIELD(Sampler, whole), ASH_FIELD(Sampler, count),
              ASH_FIELD(Sampler, wide), ASH_FIELD(Sampler, huge), ASH_FIELD(Sampler, exact),
              ASH_FIELD_WITH(Sampler, coarse, ASH_F32, NULL, 0.25F),
              ASH_FIELD_WITH(Sampler, fine, ASH_F64, NULL, 0.5F), ASH_FIELD(Sampler, text),
              ASH_FIELD(Sampler, group));

static void install_sampler(ash_world *world) {
    assert_ok(ash_register(world, ASH_ID(Sampler), NULL));
}

static void every_type_of_field_arrives_at_its_extremes(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_sampler});
    const Sampler sent = {
        {true, false},
        INT8_MIN,
        INT16_MIN,
        {INT32_MIN, INT32_MAX, -1},
        UINT32_MAX,
        {INT64_MIN, INT64_MAX},
        UINT64_MAX,
        {-0.0F, FLT_MIN, 0.1F, -NAN},
        {1.13F, -1.13F, 0.1F, 1e30F, -INFINITY},
        {-2.3, 1e300},
        "ab\0cd",
        ash_group_create(net->world),
    };
    const ash_entity entity = ash_spawn_with(net->world, ASH_VALUE(Sampler, sent));
    const guest *who = lan_add(net);
    const Sampler *got = ash_get(who->world, lan_copy(who, entity), Sampler);

    assert_true(got->flags[0] && !got->flags[1] && got->small == INT8_MIN &&
                got->middling == INT16_MIN);
    assert_memory_equal(got->whole, sent.whole, sizeof sent.whole);
    assert_memory_equal(got->wide, sent.wide, sizeof sent.wide);
    assert_true(got->count == UINT32_MAX && got->huge == UINT64_MAX);
    assert_memory_equal(got->exact, sent.exact, 3 * sizeof(float));
    assert_true(isnan(got->exact[3]));
    assert_memory_equal(got->coarse, ((float[]){1.25F, -1.25F, 0, 1e30F, -INFINITY}),
                        sizeof got->coarse);
    assert_true(got->fine[0] == -2.5 && got->fine[1] == 1e300);
    assert_memory_equal(got->text, "ab\0\0\0", 6);
    assert_int_equal(got->group.bits, 0);
    lan_finish(net);
    lan_destroy(net);
}

static void only_the_fields_that_changed_travel(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_sampler});
    const ash_entity entity =
        ash_spawn_with(net->world, ASH_VALUE(Sampler, {.huge = UINT64_MAX, .wide = {INT64_MIN}}),
                       ASH_VALUE(Place, {1, 1}));
    const guest *who = lan_add(net);

    ash_edit(net->world, entity, Sampler)->small = 1;
    assert_in_range(cost_of_settling(who), 1, 12);

    /* Written, but no different on the wire. */
    ash_edit(net->world, entity, Sampler)->small = 1;
    ash_edit(net->world, entity, Place)->x += 0.001F;
    assert_int_equal(cost_of_settling(who), 0);
    lan_destroy(net);
}

/* The worked example of net/wire.md. */
static void an_update_has_the_bytes_that_the_manual_gives(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const ash_entity entity = ash_spawn_with(net->world, ASH_DEFAULT(Place));
    guest *who = lan_add(net);
    lan_run(net, 29 - (uint32_t)ash_tick(net->world));
    assert_int_equal((uint32_t)entity.bits, 1);

    ash_edit(net->world, entity, Place)->y = 2.5F;
    who->tap.holds = true;
    lan_run(net, 1);

    assert_int_equal(who->tap.held[0].size, 10 + 3 + 11 + 8);
    assert_memory_equal(who->tap.held[0].data + 10,
                        "\x01\x0b\x00\x04\x03\x00\x7b\x00\x03\x20\xd2\x05\x28\x00", 14);
    lan_destroy(net);
}

static void the_hash_tells_when_a_client_differs(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const ash_entity entity = ash_spawn_with(net->world, ASH_VALUE(Vigour, {1, 2}));
    const guest *who = lan_add(net);
    const ash_entity copy = lan_copy(who, entity);
    const uint64_t hash = ash_server_hash(net->server, ASH_WHOLE_VIEW);
    assert_int_equal(ash_client_hash(who->client), hash);

    ash_edit(who->world, copy, Vigour)->most = 3;
    assert_int_not_equal(ash_client_hash(who->client), hash);
    ash_edit(who->world, copy, Vigour)->most = 2;
    assert_ok(ash_set_active(who->world, copy, false));
    assert_int_not_equal(ash_client_hash(who->client), hash);
    assert_ok(ash_set_active(who->world, copy, true));
    assert_ok(ash_add(who->world, copy, Famous));
    assert_int_not_equal(ash_client_hash(who->client), hash);
    lan_destroy(net);
}

static void a_buffer_sends_the_elements_that_changed_however_long_it_is(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const ash_entity ship = ash_spawn_with(net->world, ASH_DEFAULT(Cargo));
    const guest *who = lan_add(net);

    assert_ok(ash_buffer_splice(net->world, ship, Cargo, 0, 0, NULL, 20000));
    assert_true(cost_of_settling(who) > 20000);

    ash_buffer_edit(net->world, ship, Cargo, NULL)[12345] = (Cargo){7, ship};
    assert_in_range(cost_of_settling(who), 1, 24);

    assert_ok(ash_buffer_splice(net->world, ship, Cargo, 12346, UINT32_MAX, NULL, 0));
    lan_settle(net);
    uint32_t count;
    const Cargo *cargo = ash_buffer_get(who->world, lan_copy(who, ship), Cargo, &count);
    assert_int_equal(count, 12346);
    assert_same(cargo[12345].from, lan_copy(who, ship));
    lan_destroy(net);
}

/* ---- The rule book and assets ---- */

static void the_rule_book_travels_once_even_while_other_resources_change(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link = BAD_LINK});
    Statutes statutes;
    memset(&statutes, 0xab, sizeof statutes);
    assert_ok(ash_set(net->world, ASH_WORLD, Statutes, statutes));
    assert_ok(ash_add(net->world, ASH_WORLD, Weather));
    ash_freeze(net->world);

    guest *who = lan_connect(net, NULL);
    lan_join(who, NULL);
    while (!ash_resource(who->world, Statutes)) {
        ash_edit(net->world, ASH_WORLD, Weather)->wind += 1;
        lan_run(net, 1);
    }
    lan_settle(net);

    assert_memory_equal(ash_resource(who->world, Statutes), &statutes, sizeof statutes);
    assert_in_range(payload_to(who), sizeof statutes, 2 * sizeof statutes);
    lan_destroy(net);
}

static void a_resource_that_the_server_lacks_is_taken_away(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_connect(net, NULL);
    assert_ok(ash_add(who->world, ASH_WORLD, Weather));
    lan_join(who, NULL);
    lan_run(net, 20);

    assert_null(ash_resource(who->world, Weather));
    lan_finish(net);
    lan_destroy(net);
}

enum { SKIN_SIZE = 200000 };

static ash_asset load_skin(ash_world *world) {
    char *bytes = malloc(SKIN_SIZE);
    assert_non_null(bytes);
    memset(bytes, 's', SKIN_SIZE);

    const ash_asset_desc desc = {&skin_kind, bytes, SKIN_SIZE, "matt", 4, NULL};
    const ash_asset skin = ash_asset_load(world, &desc, NULL);
    free(bytes);
    return skin;
}

static void an_asset_travels_once_and_before_what_names_it(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link = BAD_LINK});
    guest *who = lan_add(net);
    const ash_asset skin = load_skin(net->world);
    const ash_entity first = ash_spawn_with(net->world, ASH_VALUE(Skin, {skin}));
    const ash_entity bare = ash_spawn_with(net->world, ASH_VALUE(Skin, {{12345}}));

    while (!lan_copy(who, bare).bits) {
        lan_run(net, 1);
    }
    assert_same(lan_copy(who, first), ASH_NO_ENTITY);
    while (!lan_copy(who, first).bits) {
        lan_run(net, 1);
    }
    assert_memory_equal(ash_asset_source(who->world, skin)->options, "matt", 4);

    assert_ok(ash_despawn(net->world, first));
    lan_settle(net);
    assert_ok(ash_compact(who->world));
    ash_spawn_with(net->world, ASH_VALUE(Skin, {skin}));
    lan_settle(net);

    assert_non_null(ash_asset_source(who->world, skin));
    assert_in_range(payload_to(who), SKIN_SIZE, SKIN_SIZE + 500);
    lan_destroy(net);
}

static void a_client_that_has_an_asset_gets_none_of_its_bytes(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_spawn_with(net->world, ASH_VALUE(Skin, {load_skin(net->world)}));

    guest *who = lan_connect(net, NULL);
    (void)load_skin(who->world);
    lan_join(who, NULL);
    lan_run(net, 30);

    assert_int_equal(count_with(who->world, ASH_ID(Skin)), 1);
    assert_true(payload_to(who) < 200);
    lan_destroy(net);
}

/* ---- Who sees what ---- */

/* The first seat sees only what is west of 0. Plating is a weight. */
static float west_only(const ash_channel *channel, ash_entity entity) {
    const Place *place = ash_get(channel->world, entity, Place);
    const Plating *plating = ash_get(channel->world, entity, Plating);

    if (place && place->x > 0 && channel->member->seat == 0) {
        return 0;
    }
    return plating ? 1 + (float)plating->thickness : 1;
}

static const ash_adapter west = {
    .name = "west", .relevance = west_only, .withheld = {ASH_ID(Musing)}};

static void a_hidden_entity_is_never_sent_and_references_follow_it_in_and_out(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {west}});
    const ash_entity spy = ash_spawn_with(net->world, ASH_VALUE(Place, {5, 0}));
    const ash_entity hunter = ash_spawn_with(net->world, ASH_VALUE(Aim, {spy}));
    const guest *who = lan_add(net);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 0);

    for (int visit = 0; visit < 2; visit++) {
        ash_edit(net->world, spy, Place)->y += 1;
        assert_int_equal(cost_of_settling(who), 0);
        assert_false(
            ash_alive(who->world, ash_get(who->world, lan_copy(who, hunter), Aim)->target));

        ash_edit(net->world, spy, Place)->x = -5;
        lan_settle(net);
        assert_true(ash_alive(who->world, lan_copy(who, spy)));
        assert_same(ash_get(who->world, lan_copy(who, hunter), Aim)->target, lan_copy(who, spy));

        ash_edit(net->world, spy, Place)->x = 5;
        lan_settle(net);
    }
    assert_int_not_equal(ash_client_hash(who->client),
                         ash_server_hash(net->server, ASH_WHOLE_VIEW));
    lan_destroy(net);
}

static void a_reference_to_a_hidden_entity_travels_as_null_until_it_shows(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {west}});
    const ash_entity carts[] = {ash_spawn_with(net->world, ASH_DEFAULT(Cargo)),
                                ash_spawn_with(net->world, ASH_DEFAULT(Cargo))};

    /* So that the spy's handle takes more bits than null. */
    assert_ok(ash_spawn_many(net->world, &(ash_spawn_desc){.count = 2000}, NULL));
    const ash_entity spy = ash_spawn_with(net->world, ASH_VALUE(Place, {5, 0}));
    const guest *who = lan_add(net);

    uint64_t costs[2];
    for (size_t i = 0; i < COUNT_OF(carts); i++) {
        const Cargo cargo = {.from = i == 0 ? ASH_NO_ENTITY : spy};
        for (int load = 0; load < 16; load++) {
            assert_ok(ash_buffer_push(net->world, carts[i], Cargo, cargo));
        }
        costs[i] = cost_of_settling(who);
    }
    assert_int_equal(costs[0], costs[1]);

    ash_edit(net->world, spy, Place)->x = -5;
    lan_settle(net);
    const Cargo *cargo = ash_buffer_get(who->world, lan_copy(who, carts[1]), Cargo, NULL);
    assert_true(ash_alive(who->world, cargo[15].from));
    lan_destroy(net);
}

static void withheld_and_parked_entities_stay_on_the_server(void **state) {
    (void)state;
    lan *net = lan_create(
        &(lan_desc){.protocol.adapters = {{.name = "secrets", .withheld = {ASH_ID(Musing)}}}});
    const ash_group group = ash_group_create(net->world);
    const ash_entity secret = ash_spawn_with(net->world, ASH_DEFAULT(Vigour), ASH_DEFAULT(Musing));
    ash_spawn(net->world,
              &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Place)), .group = group});
    const guest *who = lan_add(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 0);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 1);

    assert_ok(ash_remove(net->world, secret, Musing));
    assert_ok(ash_set_parked(net->world, group, true));
    lan_settle(net);
    assert_int_equal(count_with(who->world, ASH_ID(Vigour)), 1);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 0);

    assert_ok(ash_set_parked(net->world, group, false));
    lan_settle(net);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 1);
    lan_destroy(net);
}

/* ---- The budget ---- */

static void count_ticks(ash_iter *it) {
    Vigour *vigour = ash_write(it, Vigour);
    ASH_EACH(it, row) {
        vigour[row].points = (int32_t)ash_tick(it->world);
    }
}

static void install_counting(ash_world *world) {
    const ash_system_desc desc = {
        .name = "count", .run = count_ticks, .query.terms = {ASH_WRITE(Vigour)}};
    assert_ok(ash_system_add(world, &desc, NULL));
}

static void under_the_budget_weight_comes_first_and_nothing_starves(void **state) {
    (void)state;
    enum { CROWD = 400, BUDGET = 4000 };
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {west}, .server.budget = BUDGET});
    ash_entity crowd[CROWD];
    assert_ok(ash_spawn_many(
        net->world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Vigour)), .count = CROWD},
        crowd));
    assert_ok(ash_set(net->world, crowd[CROWD - 1], Plating, {100}));
    const guest *who = lan_add(net);

    install_counting(net->world);
    lan_run(net, 60);
    const uint64_t before = payload_to(who);
    lan_run(net, 300);

    const int32_t now = (int32_t)ash_tick(net->world);
    assert_in_range(payload_to(who) - before, BUDGET * 5 * 95 / 100, BUDGET * 5 * 101 / 100);
    assert_true(now - points_at(who, crowd[CROWD - 1]) <= 4);
    for (uint32_t i = 0; i < CROWD; i++) {
        assert_true(now - points_at(who, crowd[i]) <= 60);
    }
    lan_finish(net);
    lan_destroy(net);
}

static void an_idle_world_sends_only_keep_alives(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    const guest *who = lan_add(net);
    lan_run(net, 10);
    const ash_traffic before = lan_seat(who)->traffic;

    lan_run(net, 60 * 30);

    const ash_traffic after = lan_seat(who)->traffic;
    assert_int_equal(after.payload_sent, before.payload_sent);
    assert_in_range(after.bytes_sent - before.bytes_sent, 1, 30 * 4 * 18);
    assert_in_range(after.bytes_received - before.bytes_received, 1, 30 * 4 * 18);
    lan_destroy(net);
}

static void a_steady_match_allocates_nothing_at_either_end(void **state) {
    (void)state;
    test_heap heap = {0};
    lan *net =
        lan_create(&(lan_desc){.install = install_counting, .allocator = test_allocator(&heap)});
    lan_join(lan_connect(net, &(ash_client_desc){.allocator = test_allocator(&heap)}), NULL);

    size_t calls = 0;
    for (int round = 0; round < 40; round++) {
        calls = round == 20 ? heap.calls : calls;
        const ash_entity passing =
            ash_spawn_with(net->world, ASH_DEFAULT(Vigour), ASH_DEFAULT(Place));
        lan_run(net, 12);
        assert_ok(ash_despawn(net->world, passing));
    }

    assert_int_equal(heap.calls, calls);
    lan_finish(net);
    lan_destroy(net);
}

/* ---- Loss and delay ---- */

static void a_move_after_a_long_rest_is_seen_and_so_is_one_past_every_wrap(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server = {.update_rate = 60, .speed = 8}});
    const ash_entity sleeper = ash_spawn_with(net->world, ASH_DEFAULT(Place));
    const guest *who = lan_add(net);

    /* This one makes an update of each tick, so that their numbers wrap too. */
    const ash_entity clock = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    install_counting(net->world);

    const uint64_t moves[] = {40000, 65500, 65600, 70000};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        lan_run(net, (uint32_t)(moves[i] - ash_tick(net->world)) / 8);
        ash_edit(net->world, sleeper, Place)->x += 1;
        lan_run(net, 1);

        assert_true(ash_get(who->world, lan_copy(who, sleeper), Place)->x == (float)i + 1);
        assert_int_equal(points_at(who, clock) + 1, ash_tick(net->world));
    }
    lan_destroy(net);
}

static void a_lost_change_still_comes_after_a_later_one_is_acknowledged(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.update_rate = 60});
    const ash_entity entity = ash_spawn_with(net->world, ASH_VALUE(Vigour, {10, 10}));
    guest *who = lan_add(net);

    who->tap.deaf = true;
    ash_edit(net->world, entity, Vigour)->points = 4;
    lan_run(net, 1);
    who->tap.deaf = false;
    assert_int_equal(points_at(who, entity), 10);

    assert_ok(ash_set(net->world, entity, Plating, {1}));
    lan_settle(net);
    assert_int_equal(points_at(who, entity), 4);
    lan_destroy(net);
}

static void an_update_that_waited_never_overwrites_a_later_one(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.update_rate = 60});
    const ash_entity entity = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    guest *who = lan_add(net);

    who->tap.holds = true;
    ash_edit(net->world, entity, Vigour)->points = 6;
    lan_run(net, 1);
    assert_ok(ash_set(net->world, entity, Plating, {1}));
    ash_edit(net->world, entity, Vigour)->points = 7;
    lan_run(net, 1);

    /* The tap releases the newest first. */
    assert_int_equal(who->tap.held_count, 2);
    who->tap.releases = true;
    lan_run(net, 1);
    assert_int_equal(points_at(who, entity), 7);
    assert_true(ash_has(who->world, lan_copy(who, entity), Plating));
    lan_destroy(net);
}

static void a_restore_on_the_server_reaches_the_clients(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const ash_entity old = ash_spawn_with(net->world, ASH_VALUE(Vigour, {1, 1}));
    const guest *who = lan_add(net);
    const uint64_t tick = ash_tick(net->world);
    assert_ok(ash_checkpoint(net->world, NULL));

    assert_ok(ash_despawn(net->world, old));
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    lan_settle(net);
    assert_ok(ash_restore(net->world, tick, NULL, NULL));
    lan_settle(net);

    assert_int_equal(points_at(who, old), 1);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 0);
    lan_destroy(net);
}

static void being_served_leaves_the_state_hash_alone_under_the_sync_test(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_counting});
    ash_world *unserved = lan_world(net, &(ash_world_desc){0});
    ash_world *const worlds[] = {net->world, unserved};

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        const ash_entity doomed = ash_spawn_with(worlds[i], ASH_DEFAULT(Vigour));
        const ash_entity asleep = ash_spawn_with(worlds[i], ASH_DEFAULT(Vigour));
        run_sync_ticks(worlds[i], 2);
        assert_ok(ash_despawn(worlds[i], doomed));
        assert_ok(ash_set_active(worlds[i], asleep, false));
        run_sync_ticks(worlds[i], 2);
    }

    assert_int_equal(ash_hash(net->world), ash_hash(unserved));
    ash_world_destroy(unserved);
    lan_destroy(net);
}

/* ---- Anything at all ---- */

enum { CAST = 48 };

static void change_at_random(ash_world *world, ash_entity cast[CAST], ash_group group,
                             ash_rng *rng) {
    ash_entity *entity = &cast[ash_rng_below(rng, CAST)];
    const ash_entity other = cast[ash_rng_below(rng, CAST)];
    const uint32_t number = ash_rng_below(rng, 200);
    const ash_component *const removable[] = {ASH_ID(Place),  ASH_ID(Vigour), ASH_ID(Plating),
                                              ASH_ID(Aim),    ASH_ID(Cargo),  ASH_ID(Famous),
                                              ASH_ID(Musing), ASH_ID(Musing)};
    if (!ash_alive(world, *entity)) {
        *entity = ash_spawn_with(world, ASH_VALUE(Aim, {other}));
    }

    switch (ash_rng_below(rng, 12)) {
    case 0:
        assert_ok(ash_despawn(world, *entity));
        break;
    case 1:
        assert_ok(ash_set(world, *entity, Place, {(float)number / 7 - 20, (float)number}));
        break;
    case 2:
        assert_ok(ash_set(world, *entity, Vigour, {(int32_t)number % 3, (uint16_t)(number % 2)}));
        break;
    case 3:
        assert_ok(ash_set(world, *entity, Plating, {(uint8_t)number}));
        break;
    case 4:
        assert_ok(ash_set(world, *entity, Aim, {other}));
        break;
    case 5:
        assert_ok(ash_add(world, *entity, Cargo));
        assert_ok(ash_buffer_splice(world, *entity, Cargo, number % 4, number % 3, NULL,
                                    number % 50 ? 0 : 3000));
        assert_ok(ash_buffer_push(world, *entity, Cargo, {number, other}));
        break;
    case 6:
        assert_ok(ash_set_id(world, *entity, number % 4 ? ASH_ID(Famous) : ASH_ID(Musing), NULL));
        break;
    case 7:
        assert_ok(ash_set_active(world, *entity, number % 2));
        break;
    case 8:
        assert_ok(ash_set_group(world, *entity, number % 2 ? group : ASH_DEFAULT_GROUP));
        break;
    case 9:
        assert_ok(ash_set_parked(world, group, number % 4 == 0));
        break;
    default:
        assert_ok(ash_remove_id(world, *entity, removable[number % COUNT_OF(removable)]));
    }
}

static void random_changes_reach_every_client_over_a_bad_link(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        lan_desc desc = {.link = BAD_LINK, .protocol.adapters = {west}};
        desc.link.seed = seed;
        desc.protocol.adapters[0].relevance = seed % 2 ? west_only : NULL;

        lan *net = lan_create(&desc);
        const ash_group group = ash_group_create(net->world);
        ash_entity cast[CAST] = {{0}};
        ash_rng rng = {seed};
        lan_add(net);

        for (uint32_t frame = 1; frame <= 900; frame++) {
            for (int change = 0; change < 3; change++) {
                change_at_random(net->world, cast, group, &rng);
            }
            if (frame == 100) {
                lan_join(lan_connect(net, NULL), NULL);
            }
            if (frame % 300 == 0) {
                lan_settle(net);
            }
            lan_run(net, 1);
        }

        assert_int_equal(net->guests[1].info->stage, ASH_CLIENT_PLAYING);
        lan_finish(net);
        lan_destroy(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marking_a_component_replicated_is_all_that_it_takes),
        cmocka_unit_test(every_type_of_field_arrives_at_its_extremes),
        cmocka_unit_test(only_the_fields_that_changed_travel),
        cmocka_unit_test(an_update_has_the_bytes_that_the_manual_gives),
        cmocka_unit_test(the_hash_tells_when_a_client_differs),
        cmocka_unit_test(a_buffer_sends_the_elements_that_changed_however_long_it_is),
        cmocka_unit_test(the_rule_book_travels_once_even_while_other_resources_change),
        cmocka_unit_test(a_resource_that_the_server_lacks_is_taken_away),
        cmocka_unit_test(an_asset_travels_once_and_before_what_names_it),
        cmocka_unit_test(a_client_that_has_an_asset_gets_none_of_its_bytes),
        cmocka_unit_test(a_hidden_entity_is_never_sent_and_references_follow_it_in_and_out),
        cmocka_unit_test(a_reference_to_a_hidden_entity_travels_as_null_until_it_shows),
        cmocka_unit_test(withheld_and_parked_entities_stay_on_the_server),
        cmocka_unit_test(under_the_budget_weight_comes_first_and_nothing_starves),
        cmocka_unit_test(an_idle_world_sends_only_keep_alives),
        cmocka_unit_test(a_steady_match_allocates_nothing_at_either_end),
        cmocka_unit_test(a_move_after_a_long_rest_is_seen_and_so_is_one_past_every_wrap),
        cmocka_unit_test(a_lost_change_still_comes_after_a_later_one_is_acknowledged),
        cmocka_unit_test(an_update_that_waited_never_overwrites_a_later_one),
        cmocka_unit_test(a_restore_on_the_server_reaches_the_clients),
        cmocka_unit_test(being_served_leaves_the_state_hash_alone_under_the_sync_test),
        cmocka_unit_test(random_changes_reach_every_client_over_a_bad_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

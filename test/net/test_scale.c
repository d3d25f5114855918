/* test_scale.c: interest by distance, congestion, held seats, and the limits on each host. */
#include "test/net/lan.h"

#include <math.h>
#include <string.h>

/* ---- Distance ---- */

#define REACH 50.0F

static ash_entity eye;

static bool locate(void *user, const ash_world *world, ash_entity entity, float place[2]) {
    const Place *found = ash_get(world, entity, Place);
    (void)user;

    if (found) {
        place[0] = found->x;
        place[1] = found->y;
    }
    return found != NULL;
}

static bool focus(ash_channel *channel, float place[2]) {
    return locate(NULL, channel->world, eye, place);
}

static lan *begin_by_distance(ash_link_desc link) {
    const ash_adapter near = {"near", .reach = REACH, .locate = locate, .focus = focus};
    lan *net = lan_create(&(lan_desc){.link = link, .protocol.adapters = {near}});

    eye = ash_spawn_with(net->world, ASH_DEFAULT(Place));
    return net;
}

static float somewhere(ash_rng *rng, float around, uint32_t spread) {
    return around + (float)ash_rng_below(rng, 2 * spread) - (float)spread;
}

static void a_client_has_all_that_is_within_reach_and_nothing_far(void **state) {
    (void)state;
    lan *net = begin_by_distance((ash_link_desc)BAD_LINK);
    const ash_entity placeless = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    const guest *who = lan_add(net);
    ash_entity things[300] = {0};
    ash_rng rng = {11};
    uint32_t near = 0;

    for (uint32_t round = 0; round < 40; round++) {
        for (uint32_t change = 0; change < 60; change++) {
            ash_entity *thing = change % 20 ? &things[ash_rng_below(&rng, COUNT_OF(things))] : &eye;
            if (!ash_alive(net->world, *thing)) {
                *thing = ash_spawn_with(net->world, ASH_DEFAULT(Place));
            }

            Place *place = ash_edit(net->world, *thing, Place);
            *place = ash_rng_below(&rng, 2)
                         ? (Place){somewhere(&rng, 0, 150), somewhere(&rng, 0, 150)}
                         : (Place){somewhere(&rng, place->x, 9), somewhere(&rng, place->y, 9)};
            if (thing != &eye && ash_rng_below(&rng, 8) == 0) {
                assert_ok(ash_despawn(net->world, *thing));
            }
            lan_run(net, change % 4 == 0);
        }
        lan_settle(net);

        const Place *centre = ash_get(net->world, eye, Place);
        for (size_t i = 0; i < COUNT_OF(things); i++) {
            const Place *place = ash_get(net->world, things[i], Place);
            const float distance =
                place ? hypotf(place->x - centre->x, place->y - centre->y) : 1e9F;

            near += distance <= REACH;
            assert_true(lan_copy(who, things[i]).bits ? distance <= 1.6F * REACH
                                                      : distance > REACH);
        }
        assert_true(lan_copy(who, placeless).bits);
    }

    assert_true(near > 200);
    lan_finish(net);
    lan_destroy(net);
}

static void what_paces_up_and_down_at_the_edge_comes_only_once(void **state) {
    (void)state;
    lan *net = begin_by_distance((ash_link_desc){0});
    const guest *who = lan_add(net);

    for (uint32_t x = 40; x < 85; x++) {
        const ash_entity pacer = ash_spawn_with(net->world, ASH_VALUE(Place, {200, 0}));
        uint32_t arrivals = 0;

        for (uint32_t turn = 0; turn < 6; turn++) {
            const bool was_there = lan_copy(who, pacer).bits;
            ash_edit(net->world, pacer, Place)->x = (float)(x + turn % 2 * 2);
            lan_settle(net);
            arrivals += !was_there && lan_copy(who, pacer).bits;
        }
        assert_in_range(arrivals, x <= 50, 1);
    }
    lan_destroy(net);
}

/* ---- Congestion ---- */

static void stir(lan *net, const ash_entity *movers, uint32_t count, guest *who, bool is_lossy) {
    for (uint32_t frame = 0; frame < 600; frame++) {
        for (uint32_t i = 0; i < count; i++) {
            ash_edit(net->world, movers[i], Place)->x += 1;
        }
        who->tap.deaf = is_lossy && frame / 3 % 2;
        lan_run(net, 1);
    }
}

static void the_budget_falls_under_heavy_loss_and_recovers(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link = {.loss = 0.05F, .delay_ns = 50 * MILLISECOND}});
    ash_entity movers[400];
    assert_ok(ash_spawn_many(
        net->world,
        &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Place)), .count = COUNT_OF(movers)},
        movers));
    guest *who = lan_add(net);

    stir(net, movers, COUNT_OF(movers), who, false);
    assert_int_equal(lan_seat(who)->budget, 16000);

    stir(net, movers, COUNT_OF(movers), who, true);
    const uint64_t before = lan_seat(who)->traffic.bytes_sent;
    stir(net, movers, COUNT_OF(movers), who, true);
    assert_in_range(lan_seat(who)->traffic.bytes_sent - before, 10000, 50000);

    stir(net, movers, COUNT_OF(movers), who, false);
    assert_int_equal(lan_seat(who)->budget, 16000);
    lan_destroy(net);
}

/* A queue that lets so many bytes a second through to the client, and loses nothing. */
static void the_budget_falls_when_a_queue_builds_up_on_the_way(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_entity movers[400];
    assert_ok(ash_spawn_many(
        net->world,
        &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Place)), .count = COUNT_OF(movers)},
        movers));
    guest *who = lan_add(net);

    who->tap.bytes_a_second = 8000;
    stir(net, movers, COUNT_OF(movers), who, false);
    stir(net, movers, COUNT_OF(movers), who, false);

    assert_in_range(lan_seat(who)->budget, 2000, 12000);
    assert_in_range(lan_seat(who)->traffic.round_trip_ns / MILLISECOND, 1, 600);
    lan_destroy(net);
}

/* ---- Seats ---- */

static void a_seat_is_held_for_its_time_and_only_its_secret_takes_it(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .server = {.seats = 1, .timeout_ns = 500 * MILLISECOND, .hold_ns = 3000 * MILLISECOND}});
    guest *lost = lan_add(net);
    lost->asleep = true;
    lan_run(net, 60);

    guest *stranger = lan_connect(net, NULL);
    lan_run(net, 60);
    assert_contains(stranger->err.message, "the server is full");
    assert_true(lan_seat(lost)->held && net->left_count == 0);

    lan_run(net, 120);
    assert_contains(net->left_reason, "did not come back");

    ash_client_desc late = {0};
    memcpy(late.secret, lost->info->secret, sizeof late.secret);
    guest *again = lan_connect(net, &late);
    lan_join(again, NULL);
    lan_run(net, 30);
    assert_int_equal(again->info->stage, ASH_CLIENT_PLAYING);
    assert_int_not_equal(again->info->self.player, lost->info->self.player);
    lan_destroy(net);
}

static void a_drop_of_two_seconds_loses_nothing(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link = BAD_LINK});
    (void)ash_spawn_with(net->world, ASH_DEFAULT(Place));
    guest *who = lan_add(net);

    who->tap.mute = who->tap.deaf = true;
    lan_run(net, 120);
    who->tap.mute = who->tap.deaf = false;
    lan_run(net, 180);

    assert_true(who->info->self.player == 1 && net->left_count == 0);
    assert_int_equal(count_with(who->world, ASH_ID(Place)), 1);
    lan_finish(net);
    lan_destroy(net);
}

static uint64_t one_host(void *user, const ash_address *address) {
    (void)user;
    (void)address;
    return 1;
}

static void one_host_gets_half_the_seats_and_only_so_many_attempts(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.seats = 4, .host = one_host});
    (void)lan_add(net);
    (void)lan_add(net);

    for (uint32_t attempt = 3; attempt <= 12; attempt++) {
        const guest *who = lan_connect(net, NULL);
        lan_run(net, 6);
        assert_contains(who->err.message, attempt <= 8 ? "all the seats that one may" : "refused");
    }
    assert_contains(net->guests[11].err.message, "too many attempts");

    lan_run(net, 180);
    const guest *patient = lan_connect(net, NULL);
    lan_run(net, 6);
    assert_contains(patient->err.message, "all the seats that one may");
    lan_destroy(net);
}

static uint32_t notes_received;

static ash_status count_note(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    (void)channel, (void)data, (void)size, (void)err;
    notes_received++;
    return ASH_OK;
}

static void a_flood_of_messages_from_a_client_is_cut_to_the_limit(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {{"notes", .receive = count_note}}});
    const guest *who = lan_add(net);
    notes_received = 0;

    for (uint32_t frame = 0; frame < 240; frame++) {
        for (uint32_t i = 0; i < 200; i++) {
            (void)ash_channel_send(ash_client_channel(who->client, "notes"), ASH_UNRELIABLE, "!", 1,
                                   NULL);
        }
        lan_run(net, 1);
    }

    assert_in_range(notes_received, 8000, 14000);
    assert_true(lan_seat(who)->packets_limited > 0);
    lan_run(net, 120);
    lan_finish(net);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_has_all_that_is_within_reach_and_nothing_far),
        cmocka_unit_test(what_paces_up_and_down_at_the_edge_comes_only_once),
        cmocka_unit_test(the_budget_falls_under_heavy_loss_and_recovers),
        cmocka_unit_test(the_budget_falls_when_a_queue_builds_up_on_the_way),
        cmocka_unit_test(a_seat_is_held_for_its_time_and_only_its_secret_takes_it),
        cmocka_unit_test(a_drop_of_two_seconds_loses_nothing),
        cmocka_unit_test(one_host_gets_half_the_seats_and_only_so_many_attempts),
        cmocka_unit_test(a_flood_of_messages_from_a_client_is_cut_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

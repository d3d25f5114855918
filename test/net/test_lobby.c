/* test_lobby.c: from a stranger's first datagram to the end of a match. */
#include "test/net/wire.h"

#include <string.h>

#include <fenv.h>

static guest *join_as(lan *net, const char *name, bool start_unready) {
    guest *who = lan_connect(net, NULL);
    lan_join(who, &(ash_join_desc){.name = name, .start_unready = start_unready});
    lan_run(net, 12);
    return who;
}

static void expect_closed(guest *who, const char *reason) {
    lan_run(who->lan, 12);
    assert_int_equal(who->info->stage, ASH_CLIENT_CLOSED);
    assert_contains(who->err.message, reason);
}

/* ---- The lobby ---- */

static void the_match_starts_when_enough_clients_are_ready(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server = {.start_with = 2, .teams = 2, .host_players = 10}});
    guest *ada = join_as(net, "Ada", false);
    guest *bea = join_as(net, "Béa", true);

    assert_int_equal(ada->info->stage, ASH_CLIENT_LOBBY);
    assert_int_equal(ada->info->member_count, 2);
    assert_string_equal(ada->info->members[1].name, "Béa");
    assert_int_equal(ada->info->members[1].team, 2);
    assert_false(ada->info->members[1].ready);
    assert_int_equal(ash_server_step(net->server, NULL), ASH_INVALID);
    assert_int_equal(ash_client_step(ada->client, NULL), ASH_INVALID);

    assert_ok(ash_client_set_team(ada->client, 9, NULL));
    assert_ok(ash_client_set_team(bea->client, 1, NULL));
    assert_ok(ash_client_set_ready(bea->client, true, NULL));
    assert_int_equal(ash_tick(net->world), 0);
    lan_run(net, 12);

    assert_int_equal(bea->info->stage, ASH_CLIENT_PLAYING);
    assert_int_equal(bea->info->self.player, 12);
    assert_int_equal(lan_seat(ada)->member.team, 1);
    assert_int_equal(lan_seat(bea)->member.team, 1);
    assert_int_equal(ash_client_set_team(bea->client, 2, NULL), ASH_INVALID);
    lan_finish(net);
    assert_true(net->left.finished);
    lan_destroy(net);
}

static void a_client_learns_the_game_before_it_needs_a_world(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .server = {.label = "chess", .teams = 2, .briefing = "e2-e4", .briefing_size = 6}});
    guest *who = lan_connect(net, NULL);
    lan_run(net, 60);

    assert_int_equal(who->info->stage, ASH_CLIENT_GREETED);
    assert_string_equal(who->info->label, "chess");
    assert_int_equal(who->info->briefing_size, 6);
    assert_string_equal(who->info->briefing, "e2-e4");
    assert_int_equal(who->info->tick_rate, 60);
    assert_null(ash_server_seat(net->server, 0));

    lan_join(who, NULL);
    lan_run(net, 12);
    assert_int_equal(who->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void the_lobby_shows_each_members_looks(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const guest *watcher = lan_add(net);
    lan_join(lan_connect(net, NULL), &(ash_join_desc){.avatar = 7, .banner = UINT32_MAX});
    lan_run(net, 12);

    const ash_member *seen = &watcher->info->members[1];
    assert_true(seen->avatar == 7 && seen->frame == 0 && seen->banner == UINT32_MAX);
    lan_destroy(net);
}

static void a_full_server_refuses_until_somebody_leaves(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.seats = 1});
    guest *first = lan_add(net);
    expect_closed(join_as(net, "Second", false), "the server is full");

    ash_client_destroy(first->client);
    first->client = NULL;
    lan_run(net, 1);
    assert_string_equal(net->left_reason, "left");
    assert_false(net->left.finished);

    assert_int_equal(join_as(net, "Third", false)->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void only_the_right_password_gets_a_seat(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.password = "sesame"});
    expect_closed(lan_connect(net, NULL), "needs a password");
    expect_closed(lan_connect(net, &(ash_client_desc){.password = "sesamE"}), "wrong password");

    guest *friend = lan_connect(net, &(ash_client_desc){.password = "sesame"});
    lan_join(friend, NULL);
    lan_run(net, 12);
    assert_int_equal(friend->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

static void each_way_of_parting_gives_its_reason(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *kicked = lan_add(net);
    guest *stays = lan_add(net);
    guest *unready = join_as(net, "Unready", true);

    ash_server_kick(net->server, kicked->info->self.seat, "no \x1b[2Jcheating");
    expect_closed(kicked, "no ?[2Jcheating");
    assert_int_equal(stays->info->member_count, 2);

    ash_server_finish(net->server);
    expect_closed(unready, "the match is over");
    expect_closed(lan_connect(net, NULL), "refused: the match is over");
    assert_int_equal(stays->info->stage, ASH_CLIENT_FINISHED);
    lan_destroy(net);
}

static void a_server_that_shuts_down_says_so(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_add(net);
    ash_server_destroy(net->server);
    net->server = NULL;

    assert_int_equal(ash_client_poll(who->client, net->now_ns, &who->err), ASH_IO);
    assert_string_equal(who->err.message, "the server has shut down");
    lan_destroy(net);
}

static void silence_times_out_at_every_stage(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.timeout_ns = 1000 * MILLISECOND});
    guest *vanished = lan_add(net);
    guest *dithering = lan_connect(net, NULL);
    guest *unheard = lan_connect(net, &(ash_client_desc){.timeout_ns = 500 * MILLISECOND});
    vanished->asleep = true;
    unheard->tap.mute = true;

    lan_run(net, 40);
    assert_contains(unheard->err.message, "the server did not answer in 500 ms");
    assert_int_equal(net->left_count, 0);
    lan_run(net, 25);
    assert_contains(net->left_reason, "nothing came for 1000 ms");
    lan_run(net, 120);
    expect_closed(dithering, "never asked for a seat");
    lan_destroy(net);
}

static void the_end_waits_for_a_silent_client_only_until_its_time_out(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.timeout_ns = 1000 * MILLISECOND});
    lan_add(net)->asleep = true;

    ash_server_finish(net->server);
    lan_run(net, 30);
    assert_int_equal(ash_server_stage_of(net->server), ASH_SERVER_ENDING);
    lan_run(net, 40);
    assert_int_equal(ash_server_stage_of(net->server), ASH_SERVER_OVER);
    assert_false(net->left.finished);
    lan_destroy(net);
}

static void speed_runs_that_many_ticks_in_the_time_of_one(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server = {.speed = 5, .start_with = 2}});
    guest *who = join_as(net, "", false);
    ash_server_start(net->server);
    lan_run(net, 100);

    assert_int_equal(ash_tick(net->world), 500);
    assert_in_range(ash_tick(who->world), 500, 520);
    lan_destroy(net);
}

/* ---- Strangers ---- */

/* Sends from a new address. Returns the bytes that came back. */
static size_t send_as_stranger(lan *net, ash_datagram *datagram) {
    ash_transport stranger;
    assert_ok(ash_link_open(net->link, &stranger, NULL, NULL));
    datagram->address = net->address;
    stranger.send(stranger.user, net->now_ns, datagram);
    lan_run(net, 30);

    size_t total = 0;
    while (stranger.receive(stranger.user, net->now_ns, datagram)) {
        total += datagram->size;
    }
    return total;
}

static void a_stranger_costs_no_memory_and_gets_less_than_it_sent(void **state) {
    (void)state;
    test_heap heap = {0};
    lan *net = lan_create(&(lan_desc){.allocator = test_allocator(&heap), .server.start_with = 2});
    const guest *who = join_as(net, "", false);
    const size_t calls = heap.calls;

    ash_datagram request = who->tap.first_sent[0];
    assert_in_range(send_as_stranger(net, &request), 1, who->tap.first_sent[0].size);

    /* A response is good only from the address that was challenged, and a cut request not at all.
     */
    for (uint32_t i = 0; i < who->tap.sent_count; i++) {
        ash_datagram stolen = who->tap.first_sent[i];
        stolen.size -= i == 0;
        assert_int_equal(send_as_stranger(net, &stolen), 0);
    }

    assert_int_equal(heap.calls, calls);
    assert_true(ash_server_traffic(net->server).packets_rejected >= 3);
    lan_destroy(net);
}

static void a_recorded_session_cannot_be_played_again(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_add(net);
    ash_server_kick(net->server, 0, NULL);
    who->asleep = true;

    for (uint32_t i = 0; i < who->tap.sent_count; i++) {
        who->tap.inner.send(who->tap.inner.user, net->now_ns, &who->tap.first_sent[i]);
        lan_run(net, 1);
        assert_null(ash_server_seat(net->server, 0));
    }
    lan_destroy(net);
}

static void another_wire_version_is_refused_by_number(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_connect(net, NULL);
    who->tap.mute = true;
    lan_run(net, 1);

    ash_datagram request = who->tap.last_sent;
    request.data[5] = 1;
    wire_seal(&request, &request);
    wire_inject(who, FROM_CLIENT, &request);
    lan_run(net, 1);

    assert_int_equal(who->tap.last_received.size, 12);
    assert_contains(who->err.message, "the server speaks wire protocol 3");
    lan_destroy(net);
}

/* ---- Differences ---- */

typedef struct Gauge {
    float level;
} Gauge;
ASH_COMPONENT(Gauge, ASH_REPLICATED, ASH_FIELD(Gauge, level));

static const ash_field whole_level[] = {ASH_FIELD_AS(Gauge, level, ASH_I32)};
static const ash_component whole_gauge = {
    "Gauge", 4, 4, ASH_REPLICATED, .fields = whole_level, .field_count = 1};

static void do_nothing(ash_iter *it) {
    (void)it;
}

static void add_predicted(ash_world *world, const char *name) {
    assert_ok(ash_system_add(
        world, &(ash_system_desc){.name = name, .run = do_nothing, .role = ASH_PREDICTED}, NULL));
}

static void install_gauge(ash_world *world) {
    assert_ok(ash_register(world, ASH_ID(Gauge), NULL));
    add_predicted(world, "walk");
    add_predicted(world, "jump");
}

static void a_client_whose_components_differ_is_told_how(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_gauge});
    net->desc.install = NULL;

    guest *lacking = join_as(net, "", false);
    expect_closed(lacking, "the client lacks component \"Gauge\"");

    guest *other = lan_connect(net, NULL);
    assert_ok(ash_register(other->world, &whole_gauge, NULL));
    lan_join(other, NULL);
    expect_closed(other, "field \"level\" of component \"Gauge\" differs: the server has f32, and "
                         "the client has i32");
    lan_destroy(net);
}

static void a_client_whose_predicted_systems_differ_is_told_how(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_gauge});

    guest *extra = lan_connect(net, NULL);
    add_predicted(extra->world, "fly");
    lan_join(extra, NULL);
    expect_closed(extra, "the server lacks predicted system \"fly\"");

    net->desc.install = NULL;
    guest *swapped = lan_connect(net, NULL);
    assert_ok(ash_register(swapped->world, ASH_ID(Gauge), NULL));
    add_predicted(swapped->world, "jump");
    add_predicted(swapped->world, "walk");
    lan_join(swapped, NULL);
    expect_closed(swapped, "predicted system \"walk\" before predicted system \"jump\"");
    lan_destroy(net);
}

static void a_client_whose_version_or_floats_differ_is_told_how(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.version = "1.1"});

    guest *old = lan_connect(net, NULL);
    lan_join(old, &(ash_join_desc){.protocol = &(ash_protocol){.version = "1.0"}});
    expect_closed(old, "version differs: the server has 1.1, and the client has 1.0");

#ifdef FE_TOWARDZERO
    guest *truncating = lan_connect(net, NULL);
    assert_int_equal(fesetround(FE_TOWARDZERO), 0);
    lan_join(truncating, NULL);
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    expect_closed(truncating, "float rounding differs");
#endif
    lan_destroy(net);
}

/* ---- Mistakes in setting up ---- */

ASH_TAG(Flash, ASH_REPLICATED | ASH_TRANSIENT);

static void expect_no_server(ash_world *world, const ash_server_desc *desc, const char *cause) {
    ash_error err;
    assert_null(ash_server_create(world, desc, &err));
    assert_contains(err.message, cause);
}

static void a_server_that_could_not_work_is_not_made(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_world *world = lan_world(net, &(ash_world_desc){0});
    const ash_transport transport = net->desc.server.transport;
    const ash_protocol twins = {.adapters = {{.name = "twin"}, {.name = "twin"}}};
    const ash_protocol groupless = {.adapters = {{.name = "rows", .group_rows = ASH_ID(Musing)}}};

    expect_no_server(world, NULL, "the transport needs");
    expect_no_server(world, &(ash_server_desc){transport, .seats = 257}, "at most 256 seats");
    expect_no_server(world, &(ash_server_desc){transport, .start_with = 17},
                     "17 clients in 16 seats");
    expect_no_server(world, &(ash_server_desc){transport, .label = "a\nb"}, "printable");
    expect_no_server(world, &(ash_server_desc){transport, .protocol = &twins}, "named \"twin\"");
    expect_no_server(world, &(ash_server_desc){transport, .protocol = &groupless}, "go together");
    expect_no_server(net->world, &net->desc.server, "has a server already");
    expect_no_server(lan_connect(net, NULL)->world, &net->desc.server,
                     "a replica cannot be served");

    assert_ok(ash_register(world, ASH_ID(Flash), NULL));
    expect_no_server(world, &net->desc.server, "\"Flash\" is transient");
    ash_world_destroy(world);
    lan_destroy(net);
}

static void a_replicated_component_that_comes_late_is_an_error_and_not_silence(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.server.update_rate = 60});
    ash_error err;
    ash_spawn_with(net->world, ASH_VALUE(Gauge, {1}));
    ash_server_start(net->server);

    assert_int_equal(ash_server_step(net->server, &err), ASH_INVALID);
    assert_contains(err.message, "\"Gauge\" is replicated, but was first used after");
    lan_destroy(net);
}

static void a_join_that_fails_can_be_tried_again(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_connect(net, NULL);
    const ash_join_desc bad_name = {.name = "bell\a"};
    const ash_join_desc bad_blend = {.interpolated = {{ASH_ID(Cargo), NULL}}};

    assert_int_equal(ash_client_set_ready(who->client, true, NULL), ASH_INVALID);
    assert_int_equal(ash_client_join(who->client, net->world, NULL, NULL), ASH_INVALID);
    assert_int_equal(ash_client_join(who->client, who->world, &bad_name, NULL), ASH_INVALID);
    assert_int_equal(ash_client_join(who->client, who->world, &bad_blend, NULL), ASH_INVALID);
    lan_join(who, NULL);
    assert_int_equal(ash_client_join(who->client, who->world, NULL, NULL), ASH_INVALID);

    lan_run(net, 12);
    assert_int_equal(who->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_match_starts_when_enough_clients_are_ready),
        cmocka_unit_test(a_client_learns_the_game_before_it_needs_a_world),
        cmocka_unit_test(the_lobby_shows_each_members_looks),
        cmocka_unit_test(a_full_server_refuses_until_somebody_leaves),
        cmocka_unit_test(only_the_right_password_gets_a_seat),
        cmocka_unit_test(each_way_of_parting_gives_its_reason),
        cmocka_unit_test(a_server_that_shuts_down_says_so),
        cmocka_unit_test(silence_times_out_at_every_stage),
        cmocka_unit_test(the_end_waits_for_a_silent_client_only_until_its_time_out),
        cmocka_unit_test(speed_runs_that_many_ticks_in_the_time_of_one),
        cmocka_unit_test(a_stranger_costs_no_memory_and_gets_less_than_it_sent),
        cmocka_unit_test(a_recorded_session_cannot_be_played_again),
        cmocka_unit_test(another_wire_version_is_refused_by_number),
        cmocka_unit_test(a_client_whose_components_differ_is_told_how),
        cmocka_unit_test(a_client_whose_predicted_systems_differ_is_told_how),
        cmocka_unit_test(a_client_whose_version_or_floats_differ_is_told_how),
        cmocka_unit_test(a_server_that_could_not_work_is_not_made),
        cmocka_unit_test(a_replicated_component_that_comes_late_is_an_error_and_not_silence),
        cmocka_unit_test(a_join_that_fails_can_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

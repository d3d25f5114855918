/* test_faults.c: adapters' messages, and clients, servers and allocators that misbehave. */
#include "ecs/module.h"
#include "test/net/wire.h"

/* ---- Adapters ---- */

typedef struct echo_log {
    uint32_t entered;
    uint32_t left;
    uint32_t echoes;
    size_t echoed_bytes;
} echo_log;

static ash_status enter_echo(ash_channel *channel, ash_error *err) {
    (void)err;
    ((echo_log *)channel->user)->entered++;
    return ASH_OK;
}

static void leave_echo(ash_channel *channel) {
    ((echo_log *)channel->user)->left++;
    assert_int_equal(ash_channel_send(channel, ASH_RELIABLE, "", 0, NULL), ASH_INVALID);
}

/* The server sends each message back, and objects to one that starts with '!'. */
static ash_status echo(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    echo_log *log = channel->user;
    if (size > 0 && *(const char *)data == '!') {
        return ASH_BAD_DATA;
    }
    if (channel->on_server) {
        return ash_channel_send(channel, size % 2 ? ASH_RELIABLE : ASH_UNRELIABLE, data, size, err);
    }

    log->echoes++;
    log->echoed_bytes += size;
    return ASH_OK;
}

static lan *begin(echo_log *log, ash_allocator allocator) {
    const ash_adapter adapter = {"echo",         log, 8, .enter = enter_echo, .leave = leave_echo,
                                 .receive = echo};
    return lan_create(&(lan_desc){.protocol = {.inputs = {ASH_ID(Musing)}, .adapters = {adapter}},
                                  .allocator = allocator});
}

static void an_adapters_messages_go_both_ways_up_to_their_limits(void **state) {
    (void)state;
    static const char zeros[ASH_MAX_CLIENT_MESSAGE + 1];
    echo_log log = {0};
    lan *net = begin(&log, (ash_allocator){0});
    const guest *who = lan_add(net);
    ash_channel *channel = ash_client_channel(who->client, "echo");

    assert_ok(ash_channel_send(channel, ASH_RELIABLE, zeros, 0, NULL));
    assert_ok(ash_channel_send(channel, ASH_UNRELIABLE, zeros, ASH_MAX_UNRELIABLE, NULL));
    assert_ok(ash_channel_send(channel, ASH_RELIABLE, zeros, ASH_MAX_CLIENT_MESSAGE - 1, NULL));
    assert_ok(
        ash_channel_send(ash_server_channel(net->server, 0, "echo"), ASH_RELIABLE, "a", 1, NULL));
    assert_int_equal(ash_channel_send(channel, ASH_UNRELIABLE, zeros, ASH_MAX_UNRELIABLE + 1, NULL),
                     ASH_LIMIT);
    assert_int_equal(ash_channel_send(channel, ASH_RELIABLE, zeros, sizeof zeros, NULL), ASH_LIMIT);
    assert_null(ash_client_channel(who->client, "ecko"));
    assert_null(ash_server_channel(net->server, 1, "echo"));
    lan_run(net, 40);

    assert_int_equal(log.echoes, 4);
    assert_int_equal(log.echoed_bytes, ASH_MAX_UNRELIABLE + ASH_MAX_CLIENT_MESSAGE);
    lan_destroy(net);
    assert_int_equal(log.entered, 2);
    assert_int_equal(log.left, 2);
}

/* ---- Bad messages ---- */

typedef struct bad_message {
    const char *bytes;
    size_t size;
    const char *reason;
} bad_message;

#define BAD(bytes, reason)                                                                         \
    { bytes, sizeof(bytes) - 1, reason }

static void a_bad_message_drops_its_client_and_the_others_play_on(void **state) {
    (void)state;
    const bad_message messages[] = {
        BAD("\x20!", "adapter \"echo\": "),
        BAD("\x21", "kind 33 was not expected"), /* To an adapter that hears nothing. */
        BAD("\xff", "kind 255 was not expected"),
        BAD("\x04\x01", "kind 4 was not expected"),  /* An update, which only a server sends. */
        BAD("\x10\x01", "kind 16 was not expected"), /* A second hello. */
        BAD("\x11", "kind 17 is malformed"),
        BAD("\x12\x0c\x00\x3c",
            "kind 18 is malformed"), /* An input of a type that is not listed. */
        BAD("\x13\x01\x00\x00\x00\x00\x00\x00\x00\x01", "not on offer"),
    };

    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        echo_log log = {0};
        lan *net = begin(&log, (ash_allocator){0});
        ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
        guest *rogue = lan_add(net);
        const guest *honest = lan_add(net);
        const uint64_t hash = ash_client_hash(honest->client);

        wire_message(rogue, FROM_CLIENT, messages[i].bytes, messages[i].size);
        lan_run(net, 4);

        assert_contains(rogue->err.message, messages[i].reason);
        assert_int_equal(ash_server_hash(net->server, ASH_WHOLE_VIEW), hash);
        assert_int_equal(honest->info->stage, ASH_CLIENT_PLAYING);
        lan_finish(net);
        lan_destroy(net);
    }
}

static void a_bad_message_from_the_server_closes_the_client_with_its_cause(void **state) {
    (void)state;
    const bad_message messages[] = {
        BAD("\x01", "kind 1 was not expected"),
        BAD("\x02\x00\x01", "kind 2 is malformed"),
        BAD("\x04\x09", "kind 4 is malformed"),
        BAD("\x04\x09\x00\x03\x00\x63\x00", "kind 4 is malformed"), /* Changes to no entity. */
        BAD("\x05", "kind 5 is malformed"),
        BAD("\x07\x01\0\0\0\0\0\0\0\x69\x6e\x2d\xcd\x2d\x00s", "do not match its id"),
        BAD("\x07\x01\0\0\0\0\0\0\0\x69\x6e\x2d\xcd\x2d\x00!", "not a skin"),
        BAD("\x07\x01\0\0\0\0\0\0\0\x69\x6e\x2d\xad\x2d\x00s", "did you mean \"skin\""),
    };

    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        echo_log log = {0};
        lan *net = begin(&log, (ash_allocator){0});
        guest *who = lan_add(net);

        wire_message(who, FROM_SERVER, messages[i].bytes, messages[i].size);
        lan_run(net, 4);

        assert_contains(who->err.message, messages[i].reason);
        assert_contains(net->left_reason, messages[i].reason);
        assert_null(ash_client_channel(who->client, "echo"));
        lan_destroy(net);
    }
}

/* ---- Bad packets, and no acknowledgements ---- */

static void drift(ash_iter *it) {
    Place *place = ash_write(it, Place);
    ASH_EACH(it, row) {
        place[row].x += 1;
    }
}

static void install_drift(ash_world *world) {
    const ash_system_desc system = {"drift", drift, .query.terms = {ASH_WRITE(Place)}};
    assert_ok(ash_system_add(world, &system, NULL));
}

static void thousands_of_updates_in_a_round_trip_drop_nobody(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){
        .link = {.delay_ns = 400 * MILLISECOND},
        .server = {.speed = 200, .timeout_ns = 2500 * MILLISECOND},
        .install = install_drift,
    });
    const guest *who = lan_add(net);
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    lan_run(net, 30);

    /* An asset needs the reliable stream. */
    const ash_asset_desc skin = {.kind = &skin_kind, .data = "red", .size = 3};
    ash_spawn_with(net->world, ASH_VALUE(Skin, {ash_asset_load(net->world, &skin, NULL)}));
    lan_run(net, 300);

    assert_string_equal(net->left_reason, "");
    assert_int_equal(count_with(who->world, ASH_ID(Skin)), 1);
    lan_finish(net);
    lan_destroy(net);
}

static void damaged_copies_of_a_clients_packets_disturb_nobody(void **state) {
    (void)state;
    echo_log log = {0};
    test_heap heap = {0};
    lan *net = begin(&log, test_allocator(&heap));
    const guest *who = lan_add(net);
    const size_t calls = heap.calls;
    const uint64_t rejected = lan_seat(who)->traffic.packets_rejected;
    ash_rng rng = {1};

    for (uint32_t frame = 0; frame < 300; frame++) {
        ash_datagram copy = who->tap.last_sent;
        if (frame % 3 == 0) {
            copy.size = ash_rng_below(&rng, ASH_MAX_DATAGRAM + 1);
        } else if (frame % 3 == 1) {
            copy.data[ash_rng_below(&rng, (uint32_t)copy.size)] ^= 0x40;
        }
        who->tap.inner.send(who->tap.inner.user, net->now_ns, &copy);
        lan_run(net, 1);
    }

    assert_int_equal(lan_seat(who)->traffic.packets_rejected - rejected, 300);
    assert_int_equal(heap.calls, calls);
    lan_finish(net);
    lan_destroy(net);
}

static void
a_client_that_stops_acknowledging_holds_bounded_memory_until_it_is_dropped(void **state) {
    (void)state;
    echo_log log = {0};
    test_heap heap = {0};
    lan *net = begin(&log, test_allocator(&heap));
    guest *deaf = lan_connect(net, &(ash_client_desc){.timeout_ns = 60000 * MILLISECOND});
    lan_join(deaf, NULL);
    const guest *honest = lan_add(net);
    lan_settle(net);
    deaf->tap.deaf = true;

    ash_entity crowd[50] = {{0}};
    size_t held = 0;
    uint32_t frame = 0;
    for (; net->left_count == 0; frame++) {
        (void)ash_despawn(net->world, crowd[frame % 50]);
        crowd[frame % 50] = ash_spawn_with(net->world, ASH_VALUE(Vigour, {(int32_t)frame, 0}));
        lan_run(net, 1);

        held = frame == 120 ? heap.live_bytes : held;
        assert_true(frame <= 120 || heap.live_bytes <= held);
    }

    assert_in_range(frame, 600, 610);
    assert_contains(net->left_reason, "updates went unacknowledged");
    assert_int_equal(honest->info->stage, ASH_CLIENT_PLAYING);
    deaf->asleep = true;
    lan_finish(net);
    lan_destroy(net);
}

/* ---- No memory ---- */

/* A match with no assertion in it, since any step may be refused. */
static uint32_t pilot_of(void *user, const ash_world *world, ash_entity entity) {
    (void)user;
    return ash_has(world, entity, Pilot);
}

static ash_status fill_world(frail_match *self, uint32_t side, ash_allocator allocator) {
    const ash_component *const components[] = {ASH_ID(Place), ASH_ID(Cargo), ASH_ID(Skin),
                                               ASH_ID(Pilot), ASH_ID(Plating)};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.replica = side == 1, .allocator = allocator}, NULL);
    self->worlds[side] = world;
    if (!world) {
        return ASH_NO_MEMORY;
    }

    for (size_t i = 0; i < COUNT_OF(components); i++) {
        ASH_TRY(ash_register(world, components[i], NULL));
    }
    ASH_TRY(ash_asset_kind_add(world, &skin_kind, NULL));
    if (side == 1) {
        return ASH_OK;
    }

    const ash_asset skin =
        ash_asset_load(world, &(ash_asset_desc){&skin_kind, "s", .size = 1}, NULL);
    const ash_entity ship =
        ash_spawn_with(world, ASH_VALUE(Skin, {skin}), ASH_DEFAULT(Cargo), ASH_DEFAULT(Place));
    const bool made = skin.bits && ship.bits &&
                      ash_spawn_with(world, ASH_DEFAULT(Pilot), ASH_DEFAULT(Plating)).bits;
    return made ? ash_buffer_push(world, ship, Cargo, {1, ship}) : ASH_NO_MEMORY;
}

static ash_status connect_ends(frail_match *self, ash_allocator allocator) {
    const ash_protocol protocol = {
        .inputs = {ASH_ID(Musing)},
        .adapters = {{"pilots", .state_size = 4, .predictor = pilot_of}}};
    const ash_server_desc server = {.protocol = &protocol};
    const ash_client_desc client = {.allocator = allocator, .timeout_ns = 200 * MILLISECOND};
    ASH_TRY(frail_match_open(self, server, client));

    const ash_join_desc join = {.protocol = &protocol, .interpolated = {{ASH_ID(Place), NULL}}};
    return ash_client_join(self->client, self->worlds[1], &join, &self->err);
}

static ash_status play_frail_match(frail_match *self, ash_allocator allocator) {
    ASH_TRY(fill_world(self, 0, allocator));
    ASH_TRY(fill_world(self, 1, allocator));
    ASH_TRY(connect_ends(self, allocator));

    for (uint64_t frame = 1; frame < 50; frame++) {
        ASH_TRY(ash_server_poll(self->server, frame * FRAME_NS, &self->err));
        while (ash_server_due(self->server)) {
            ASH_TRY(ash_server_step(self->server, &self->err));
        }
        if (frame == 30) {
            ash_server_finish(self->server);
        }

        ASH_TRY(ash_client_poll(self->client, frame * FRAME_NS, &self->err));
        while (ash_client_due(self->client)) {
            assert_ok(ash_client_submit(self->client, Musing, {1}));
            ASH_TRY(ash_client_step(self->client, &self->err));
        }
    }

    assert_int_equal(ash_client_hash(self->client), ash_server_hash(self->server, ASH_WHOLE_VIEW));
    return ASH_OK;
}

static ash_status attempt_match(ash_allocator allocator, void *user) {
    (void)user;
    frail_match self = {.link = ash_link_create(NULL, NULL)};
    return frail_match_end(&self, play_frail_match(&self, allocator));
}

static void each_failed_allocation_in_a_match_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(attempt_match, NULL);
}

static void ash_step_in_place_of_the_servers_step_is_refused(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    ash_server_start(net->server);
    assert_ok(ash_server_poll(net->server, 0, NULL));
    assert_ok(ash_server_poll(net->server, FRAME_NS, NULL));
    assert_true(ash_server_due(net->server));

    ash_error err;
    run_ticks(net->world, 1);
    assert_false(ash_server_due(net->server));
    assert_int_equal(ash_server_poll(net->server, 2 * FRAME_NS, &err), ASH_INVALID);
    assert_contains(err.message, "use ash_server_step");
    lan_destroy(net);
}

static void ash_step_in_place_of_the_clients_step_is_refused(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    const guest *who = lan_add(net);

    run_ticks(who->world, 1);
    lan_run(net, 1);
    assert_contains(who->err.message, "use ash_client_step");
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ash_step_in_place_of_the_servers_step_is_refused),
        cmocka_unit_test(ash_step_in_place_of_the_clients_step_is_refused),
        cmocka_unit_test(an_adapters_messages_go_both_ways_up_to_their_limits),
        cmocka_unit_test(a_bad_message_drops_its_client_and_the_others_play_on),
        cmocka_unit_test(a_bad_message_from_the_server_closes_the_client_with_its_cause),
        cmocka_unit_test(thousands_of_updates_in_a_round_trip_drop_nobody),
        cmocka_unit_test(damaged_copies_of_a_clients_packets_disturb_nobody),
        cmocka_unit_test(
            a_client_that_stops_acknowledging_holds_bounded_memory_until_it_is_dropped),
        cmocka_unit_test(each_failed_allocation_in_a_match_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_inputs.c: inputs reach their ticks, on any route and across the host's loads. */
#include "test/net/lan.h"

/* Each says which tick it was made for. */
typedef struct Small {
    uint32_t tick;
    float axes[10];
} Small;
ASH_COMPONENT(Small, 0, ASH_FIELD(Small, tick), ASH_FIELD(Small, axes));

typedef struct Medium {
    uint32_t tick;
    float axes[99];
} Medium;
ASH_COMPONENT(Medium, 0, ASH_FIELD(Medium, tick), ASH_FIELD(Medium, axes));

typedef struct Largest {
    uint32_t tick;
    float axes[ASH_MAX_INPUT_SIZE / 4 - 1];
} Largest;
ASH_COMPONENT(Largest, 0, ASH_FIELD(Largest, tick), ASH_FIELD(Largest, axes));

typedef struct Order {
    uint32_t number;
} Order;
ASH_COMPONENT(Order, 0, ASH_FIELD(Order, number));

/* What the server's world has been given. */
typedef struct tally {
    uint32_t ticks;
    uint32_t served;  /* Ticks that had any input. */
    uint32_t in_time; /* Ticks that had the one made for them. */
    uint32_t orders;
    uint32_t last_order;
    uint32_t orders_out_of_turn;
} tally;
static const ash_extension tally_extension = {.name = "tally", .size = sizeof(tally)};

static void count_inputs(ash_iter *it) {
    tally *sums = it->user;
    const ash_input *input = ash_next_input(it->world, NULL, NULL);
    sums->ticks++;
    if (!input) {
        return;
    }

    const uint32_t first_word = *(const uint32_t *)input->value;
    sums->served++;
    if (input->type == ASH_ID(Order)) {
        sums->orders++;
        sums->orders_out_of_turn += first_word <= sums->last_order;
        sums->last_order = first_word;
    } else {
        sums->in_time += first_word == ash_tick(it->world);
    }
}

/* It depends on the tick, so a client with the wrong one is corrected. */
static void sway(ash_iter *it) {
    Place *place = ash_write(it, Place);
    ASH_EACH(it, row) {
        place[row].x += (float)(ash_tick(it->world) % 97);
    }
}

static void install(ash_world *world) {
    const ash_system_desc systems[] = {
        {"tally", count_inputs, .user = ash_extension_add(world, &tally_extension)},
        {"sway", sway, .query.terms = {ASH_WRITE(Place)}, .role = ASH_PREDICTED},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(ash_system_add(world, &systems[i], NULL));
    }
}

static uint32_t first_player(void *user, const ash_world *world, ash_entity entity) {
    (void)user;
    return ash_has(world, entity, Place);
}

static lan *begin(ash_link_desc link, uint32_t speed) {
    const ash_protocol protocol = {
        .inputs = {ASH_ID(Small), ASH_ID(Medium), ASH_ID(Largest), ASH_ID(Order)},
        .adapters = {{.name = "pilots", .predictor = first_player}},
    };
    return lan_create(
        &(lan_desc){.link = link, .protocol = protocol, .install = install, .server.speed = speed});
}

static tally tally_over(lan *net, uint32_t frames) {
    tally *sums = ash_extension_get(net->world, &tally_extension);
    *sums = (tally){0};
    lan_run(net, frames);
    return *sums;
}

static void send_axes(guest *who, const ash_component *type) {
    Largest value = {.tick = (uint32_t)ash_tick(who->world)};
    for (size_t i = 0; i < COUNT_OF(value.axes); i++) {
        value.axes[i] = (float)(value.tick + i + 1);
    }
    assert_ok(ash_client_submit_id(who->client, type, &value));
}

static void send_small(guest *who) {
    send_axes(who, ASH_ID(Small));
}

static void send_medium(guest *who) {
    send_axes(who, ASH_ID(Medium));
}

static void send_largest(guest *who) {
    send_axes(who, ASH_ID(Largest));
}

/* ---- Routes ---- */

static void inputs_are_in_time_whatever_their_size_rate_lag_and_loss(void **state) {
    (void)state;
    const struct {
        void (*play)(guest *who);
        uint32_t ticks_a_frame;
        uint64_t round_trip_ms;
        uint64_t jitter_ms;
        float loss;
    } routes[] = {
        {send_small, 1, 350, 0, 0.05F},    {send_small, 1, 1000, 0, 0.1F},
        {send_small, 1, 350, 50, 0.3F},    {send_small, 4, 350, 0, 0.05F},
        {send_small, 8, 100, 10, 0.1F},    {send_medium, 2, 600, 30, 0.1F},
        {send_largest, 1, 350, 50, 0.05F}, {send_largest, 1, 100, 0, 0.2F},
    };

    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        lan *net = begin((ash_link_desc){.seed = i,
                                         .loss = routes[i].loss,
                                         .delay_ns = routes[i].round_trip_ms * MILLISECOND / 2,
                                         .jitter_ns = routes[i].jitter_ms * MILLISECOND},
                         routes[i].ticks_a_frame);
        lan_add(net)->play = routes[i].play;
        lan_run(net, 240);

        const tally sums = tally_over(net, 600);
        assert_in_range(sums.in_time, sums.ticks * 98 / 100, sums.ticks);
        lan_destroy(net);
    }
}

static void a_longer_route_costs_no_more_bytes(void **state) {
    (void)state;
    for (uint64_t delay_ms = 150; delay_ms <= 600; delay_ms *= 2) {
        lan *net = begin((ash_link_desc){.loss = 0.05F, .delay_ns = delay_ms * MILLISECOND}, 1);
        guest *who = lan_add(net);
        who->play = send_small;
        lan_run(net, 240);

        const uint64_t before = who->info->traffic.payload_sent;
        lan_run(net, 300);
        assert_true(who->info->traffic.payload_sent - before < 300 * sizeof(Small) * 5);
        lan_destroy(net);
    }
}

static void the_lead_that_late_inputs_add_wears_off(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0}, 1);
    guest *who = lan_add(net);
    who->play = send_small;
    lan_run(net, 60);
    const uint64_t usual = ash_tick(who->world) - ash_tick(net->world);

    for (int outage = 0; outage < 4; outage++) {
        who->tap.mute = true;
        lan_run(net, 20);
        who->tap.mute = false;
        lan_run(net, 20);
    }
    assert_in_range(ash_tick(who->world) - ash_tick(net->world), usual + 3, usual + 6);

    lan_run(net, 3600);
    assert_in_range(ash_tick(who->world) - ash_tick(net->world), 1, usual + 1);
    lan_destroy(net);
}

static void order_now_and_then(guest *who) {
    const uint32_t tick = (uint32_t)ash_tick(who->world);
    if (tick % 10 == 0) {
        assert_ok(ash_client_submit(who->client, Order, {tick}));
    } else {
        send_medium(who);
    }
}

static void orders_from_an_outage_among_large_inputs_all_run_in_turn(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK, 1);
    guest *who = lan_add(net);
    const uint64_t first = ash_tick(who->world);

    who->tap.mute = true;
    who->play = order_now_and_then;
    lan_run(net, 100);
    const uint64_t given = (ash_tick(who->world) + 9) / 10 - (first + 9) / 10;

    who->play = NULL;
    lan_run(net, 20);
    who->tap.mute = false;
    who->play = send_medium;
    const tally sums = tally_over(net, 600);

    assert_true(given >= 9);
    assert_int_equal(sums.orders, given);
    assert_int_equal(sums.orders_out_of_turn, 0);
    lan_destroy(net);
}

static void send_only_orders(guest *who) {
    assert_ok(ash_client_submit(who->client, Order, {(uint32_t)ash_tick(who->world)}));
}

static void an_input_never_runs_twice_or_after_a_newer_one_of_its_type(void **state) {
    (void)state;
    ash_link_desc route = BAD_LINK;
    route.loss = route.reordering = route.duplication = 0.5F;
    lan *net = begin(route, 8);
    lan_add(net)->play = send_only_orders;

    const tally sums = tally_over(net, 600);
    assert_true(sums.orders > sums.ticks / 2);
    assert_int_equal(sums.orders_out_of_turn, 0);
    lan_destroy(net);
}

static void a_client_that_ran_on_past_a_stalled_server_is_heard_afresh(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0}, 1);
    guest *who = lan_add(net);

    for (int frame = 0; frame < 400; frame++) {
        net->now_ns += FRAME_NS;
        assert_ok(ash_client_poll(who->client, net->now_ns, NULL));
        while (ash_client_due(who->client)) {
            send_only_orders(who);
            assert_ok(ash_client_step(who->client, NULL));
        }
    }

    who->play = send_small;
    lan_run(net, 200);
    const tally sums = tally_over(net, 60);
    assert_in_range(sums.in_time, 50, 60);
    lan_destroy(net);
}

typedef struct Wrapped {
    Order order;
} Wrapped;
ASH_COMPONENT(Wrapped, 0, ASH_FIELD_STRUCT(Wrapped, order, Order));

static bool refuse_wrapped(const ash_channel *channel, const ash_input *input) {
    (void)channel;
    return input->type != ASH_ID(Wrapped);
}

static void allow_is_given_the_games_own_description_of_a_nested_input(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.protocol.inputs = {ASH_ID(Wrapped)},
                                      .protocol.adapters = {{"gate", .allow = refuse_wrapped}}});
    const guest *who = lan_add(net);
    assert_ok(ash_client_submit(who->client, Wrapped, {{1}}));
    lan_run(net, 20);

    assert_int_equal(lan_seat(who)->inputs_refused, 1);
    lan_destroy(net);
}

/* ---- Loads and restores ---- */

static ash_bytes save(ash_world *world) {
    ash_bytes bytes = {0};
    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL));
    return bytes;
}

static void load(ash_world *world, const ash_bytes *bytes) {
    assert_ok(ash_load(world, &(ash_load_desc){.data = bytes->data, .size = bytes->size}, NULL));
}

static const guest *add_player(lan *net) {
    guest *who = lan_connect(net, NULL);
    who->play = send_small;
    lan_join(who, NULL);
    lan_run(net, 120);
    return who;
}

/* No tick goes without an input, and within a second the client is on the world's ticks again. */
static void expect_play_to_go_on(lan *net, const guest *who) {
    assert_int_equal(tally_over(net, 60).served, 60);
    assert_in_range(ash_tick(who->world) - ash_tick(net->world), 1, 12);
    assert_in_range(ash_tick(net->world) - who->info->server_tick, 0, 12);

    const uint64_t corrections = who->info->corrections;
    assert_int_equal(tally_over(net, 60).in_time, 60);
    assert_int_equal(who->info->corrections, corrections);
}

static void inputs_run_on_across_loads_of_earlier_and_later_saves(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 75 * MILLISECOND}, 1);
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    ash_bytes start = save(net->world);
    const guest *who = add_player(net);
    lan_run(net, 2000);
    ash_bytes late = save(net->world);

    const ash_bytes *const rounds[] = {&start, &late, &late, &start, &start};
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        load(net->world, rounds[i]);
        expect_play_to_go_on(net, who);
    }

    /* One who comes after them starts on the world's tick too. */
    const guest *newcomer = add_player(net);
    assert_in_range(ash_tick(newcomer->world) - ash_tick(net->world), 1, 20);

    lan_finish(net);
    assert_int_equal(who->info->server_tick, ash_tick(net->world));
    ash_bytes_release(&start);
    ash_bytes_release(&late);
    lan_destroy(net);
}

static void inputs_run_on_across_restores_and_the_hosts_own_steps(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 75 * MILLISECOND}, 1);
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    const guest *who = add_player(net);
    lan_run(net, 60);

    for (uint32_t ticks = 1; ticks <= 1000; ticks *= 10) {
        const uint64_t tick = ash_tick(net->world);
        assert_ok(ash_checkpoint(net->world, NULL));
        lan_run(net, ticks);
        assert_ok(ash_restore(net->world, tick, NULL, NULL));
        expect_play_to_go_on(net, who);

        for (uint32_t i = 0; i < ticks; i++) {
            assert_ok(ash_step(net->world, NULL));
        }
        expect_play_to_go_on(net, who);
    }
    lan_finish(net);
    lan_destroy(net);
}

static void loads_in_quick_succession_on_a_bad_link_leave_the_client_in_step(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK, 1);
    ash_spawn_with(net->world, ASH_DEFAULT(Place));
    ash_bytes saves[2] = {save(net->world)};
    add_player(net);
    lan_run(net, 700);
    saves[1] = save(net->world);

    ash_rng rng = {3};
    for (int round = 0; round < 100; round++) {
        load(net->world, &saves[ash_rng_below(&rng, 2)]);
        lan_run(net, ash_rng_below(&rng, 20));
    }
    lan_run(net, 120);

    assert_in_range(tally_over(net, 300).in_time, 294, 300);
    lan_finish(net);
    ash_bytes_release(&saves[0]);
    ash_bytes_release(&saves[1]);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_in_time_whatever_their_size_rate_lag_and_loss),
        cmocka_unit_test(a_longer_route_costs_no_more_bytes),
        cmocka_unit_test(the_lead_that_late_inputs_add_wears_off),
        cmocka_unit_test(orders_from_an_outage_among_large_inputs_all_run_in_turn),
        cmocka_unit_test(an_input_never_runs_twice_or_after_a_newer_one_of_its_type),
        cmocka_unit_test(a_client_that_ran_on_past_a_stalled_server_is_heard_afresh),
        cmocka_unit_test(allow_is_given_the_games_own_description_of_a_nested_input),
        cmocka_unit_test(inputs_run_on_across_loads_of_earlier_and_later_saves),
        cmocka_unit_test(inputs_run_on_across_restores_and_the_hosts_own_steps),
        cmocka_unit_test(loads_in_quick_succession_on_a_bad_link_leave_the_client_in_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

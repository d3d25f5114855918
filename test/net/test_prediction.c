/* test_prediction.c: inputs, the client's own entity ahead of the server, and the others behind. */
#include "test/net/lan.h"

#include <math.h>

typedef struct Push {
    float x, y;
} Push;
ASH_COMPONENT(Push, 0, ASH_FIELD(Push, x), ASH_FIELD(Push, y));

typedef struct Order {
    uint32_t number;
    ash_entity target;
    char words[4];
} Order;
ASH_COMPONENT(Order, 0, ASH_FIELD(Order, number), ASH_FIELD(Order, target),
              ASH_FIELD(Order, words));

/* A few of these fill a datagram. */
typedef struct Pose {
    uint8_t joints[200];
} Pose;
ASH_COMPONENT(Pose, 0, ASH_FIELD(Pose, joints));

/* What the server's world has been given. */
typedef struct Tally {
    uint32_t pushes;
    uint32_t orders;
    uint32_t poses;
    uint32_t most_in_a_tick;
    Order last;
} Tally;
static const ash_extension tally_extension = {.name = "tally", .size = sizeof(Tally)};

static void walk(ash_iter *it) {
    Place *place = ash_write(it, Place);
    const Pilot *pilot = ash_read(it, Pilot);

    ASH_EACH(it, row) {
        ASH_EACH_INPUT(it->world, Push, input) {
            const Push *push = input->value;
            if (input->player == pilot[row].player) {
                place[row].x += push->x;
                place[row].y += push->y;
            }
        }
    }
}

/* Only the server knows of this wall. */
static void stop_at_wall(ash_iter *it) {
    Place *place = ash_write(it, Place);
    ASH_EACH(it, row) {
        place[row].y = fminf(place[row].y, 1);
    }
}

static void count_inputs(ash_iter *it) {
    Tally *tally = it->user;
    const uint32_t before = tally->pushes + tally->orders;

    ASH_EACH_INPUT(it->world, Push, input) {
        tally->pushes++;
    }
    ASH_EACH_INPUT(it->world, Order, input) {
        tally->orders++;
        tally->last = *(const Order *)input->value;
    }
    ASH_EACH_INPUT(it->world, Pose, input) {
        tally->poses++;
    }

    const uint32_t count = tally->pushes + tally->orders - before;
    tally->most_in_a_tick = count > tally->most_in_a_tick ? count : tally->most_in_a_tick;
}

static void install(ash_world *world) {
    const ash_system_desc systems[] = {
        {"walk", walk, .query.terms = {ASH_WRITE(Place), ASH_READ(Pilot)}, .role = ASH_PREDICTED},
        {"wall", stop_at_wall, .query.terms = {ASH_WRITE(Place), ASH_READ(Pilot)}},
        {"tally", count_inputs, .user = ash_extension_add(world, &tally_extension)},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(ash_system_add(world, &systems[i], NULL));
    }
}

static uint32_t pilot_of(void *user, const ash_world *world, ash_entity entity) {
    const Pilot *pilot = ash_get(world, entity, Pilot);
    (void)user;
    return pilot ? pilot->player : 0;
}

static bool allow(const ash_channel *channel, const ash_input *input) {
    (void)channel;
    return input->type != ASH_ID(Push) || ((const Push *)input->value)->x < 100;
}

static lan *begin(ash_link_desc link) {
    const ash_protocol protocol = {
        .inputs = {ASH_ID(Push), ASH_ID(Order), ASH_ID(Pose)},
        .adapters = {{.name = "pilots", .predictor = pilot_of, .allow = allow}},
    };
    return lan_create(&(lan_desc){.link = link, .protocol = protocol, .install = install});
}

static ash_entity spawn_pilot(lan *net, uint32_t player) {
    return ash_spawn_with(net->world, ASH_DEFAULT(Place), ASH_VALUE(Pilot, {player}));
}

static const Tally *tally_of(const lan *net) {
    return ash_extension_get(net->world, &tally_extension);
}

static Place place_at(const guest *who, ash_entity entity) {
    return *ash_get(who->world, lan_copy(who, entity), Place);
}

/* Steps that are no multiple of the quantum. */
static void wander(guest *who) {
    ash_rng rng = {ash_tick(who->world) / 5};
    assert_ok(
        ash_client_submit(who->client, Push, {(float)ash_rng_below(&rng, 100) / 777, -0.013F}));
}

static void go_east(guest *who) {
    assert_ok(ash_client_submit(who->client, Push, {1, 0}));
}

static void go_north(guest *who) {
    assert_ok(ash_client_submit(who->client, Push, {0, 0.25F}));
}

/* ---- Prediction ---- */

static void with_no_loss_and_no_contact_a_player_is_never_corrected(void **state) {
    (void)state;
    for (uint64_t delay_ms = 0; delay_ms <= 150; delay_ms += 50) {
        lan *net = begin((ash_link_desc){.delay_ns = delay_ms * MILLISECOND,
                                         .jitter_ns = delay_ms * MILLISECOND / 10});
        const ash_entity pilot = spawn_pilot(net, 1);
        guest *who = lan_connect(net, NULL);
        who->play = wander;
        lan_join(who, NULL);
        lan_run(net, 1200);

        assert_true(place_at(who, pilot).x > 50);
        assert_int_equal(who->info->corrections, 0);
        assert_int_equal(lan_seat(who)->inputs_late, 0);
        assert_in_range(ash_tick(who->world) - ash_tick(net->world), 1, delay_ms / 14 + 6);
        lan_finish(net);
        lan_destroy(net);
    }
}

static void a_player_moves_at_once_and_only_its_own_entity(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 100 * MILLISECOND});
    const ash_entity own = spawn_pilot(net, 1);
    const ash_entity other = spawn_pilot(net, 2);
    guest *who = lan_add(net);

    who->play = go_east;
    lan_run(net, 3);
    assert_true(place_at(who, own).x >= 2);
    assert_true(ash_get(net->world, own, Place)->x == 0);
    assert_true(ash_has(who->world, lan_copy(who, own), ash_predicted));
    assert_false(ash_has(who->world, lan_copy(who, other), ash_predicted));

    lan_run(net, 60);
    assert_true(ash_get(net->world, other, Place)->x == 0);
    lan_destroy(net);
}

static void a_shove_on_the_server_corrects_once_and_keeps_the_inputs_since(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 100 * MILLISECOND});
    const ash_entity pilot = spawn_pilot(net, 1);
    guest *who = lan_add(net);
    const uint64_t start = ash_tick(who->world);

    who->play = go_east;
    lan_run(net, 30);
    ash_edit(net->world, pilot, Place)->x += 1000;
    lan_run(net, 12);

    assert_int_equal(who->info->corrections, 1);
    assert_true(place_at(who, pilot).x == 1000 + (float)(ash_tick(who->world) - start));
    lan_destroy(net);
}

static void a_player_that_the_server_holds_still_is_corrected_too(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 50 * MILLISECOND});
    const ash_entity pilot = spawn_pilot(net, 1);
    guest *who = lan_add(net);

    who->play = go_north;
    lan_run(net, 300);
    assert_true(place_at(who, pilot).y < 6);

    who->play = NULL;
    lan_run(net, 60);
    assert_true(place_at(who, pilot).y == 1);
    lan_settle(net);
    lan_destroy(net);
}

static void an_entity_can_pass_from_one_predictor_to_another(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK);
    const ash_entity pilot = spawn_pilot(net, 1);
    guest *first = lan_add(net);
    guest *second = lan_add(net);
    const ash_entity copy = lan_copy(first, pilot);
    first->play = second->play = wander;
    lan_run(net, 100);

    ash_edit(net->world, pilot, Pilot)->player = 2;
    lan_run(net, 100);

    assert_same(lan_copy(first, pilot), copy);
    assert_false(ash_has(first->world, copy, ash_predicted));
    assert_true(ash_has(second->world, lan_copy(second, pilot), ash_predicted));
    lan_finish(net);
    lan_destroy(net);
}

static void predicted_entities_that_fill_the_budget_starve_no_other(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    for (int i = 0; i < 200; i++) {
        spawn_pilot(net, 1);
    }
    guest *who = lan_add(net);
    who->play = wander;
    lan_run(net, 60);

    const ash_entity other = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    lan_run(net, 12);
    assert_true(ash_alive(who->world, lan_copy(who, other)));
    lan_destroy(net);
}

static void a_stall_at_either_end_is_recovered_from(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    spawn_pilot(net, 1);
    guest *who = lan_add(net);
    who->play = wander;

    who->asleep = true;
    lan_run(net, 300);
    who->asleep = false;
    lan_run(net, 10);
    assert_in_range(ash_tick(who->world) - ash_tick(net->world), 1, 8);

    /* The server drops nine seconds, which the client has run on into. */
    net->now_ns += 9000 * MILLISECOND;
    assert_ok(ash_client_poll(who->client, net->now_ns, NULL));
    lan_run(net, 60);
    assert_in_range(ash_tick(who->world) - ash_tick(net->world), 1, 8);

    const uint32_t pushes = tally_of(net)->pushes;
    lan_run(net, 60);
    assert_int_equal(tally_of(net)->pushes - pushes, 60);
    lan_destroy(net);
}

static void a_client_that_never_catches_up_still_acknowledges(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    guest *who = lan_add(net);
    who->asleep = true;
    ash_spawn_with(net->world, ASH_DEFAULT(Vigour));

    for (int round = 0; round < 6; round++) {
        lan_run(net, 2);
        assert_ok(ash_client_poll(who->client, net->now_ns, NULL));
        assert_ok(ash_client_step(who->client, NULL));
    }

    assert_true(lan_seat(who)->up_to_date);
    lan_destroy(net);
}

/* ---- Inputs ---- */

static void each_input_runs_once_despite_loss(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK);
    const ash_entity pilot = spawn_pilot(net, 1);
    guest *who = lan_add(net);
    const uint64_t start = ash_tick(who->world);

    who->play = go_east;
    lan_run(net, 600);
    const uint64_t sent = ash_tick(who->world) - start;
    who->play = NULL;
    lan_run(net, 60);

    assert_int_equal(tally_of(net)->most_in_a_tick, 1);
    assert_in_range(tally_of(net)->pushes, sent - lan_seat(who)->inputs_late, sent);
    assert_true(lan_seat(who)->inputs_late < sent / 20);
    assert_true(place_at(who, pilot).x == (float)tally_of(net)->pushes);
    lan_destroy(net);
}

static void a_late_order_still_runs_with_its_entity_mapped_and_its_text_ended(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    ash_spawn_with(net->world, ASH_DEFAULT(Musing));
    const ash_entity target = ash_spawn_with(net->world, ASH_DEFAULT(Vigour));
    guest *who = lan_add(net);

    who->tap.mute = true;
    assert_ok(
        ash_client_submit(who->client, Order, {9, lan_copy(who, target), {'h', 'a', 'l', 't'}}));
    lan_run(net, 30);
    who->tap.mute = false;
    lan_run(net, 30);

    assert_int_equal(tally_of(net)->orders, 1);
    assert_int_equal(lan_seat(who)->inputs_late, 1);
    assert_same(tally_of(net)->last.target, target);
    assert_string_equal(tally_of(net)->last.words, "hal");
    lan_destroy(net);
}

static void a_late_order_soon_runs_though_every_tick_has_its_own_input(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    guest *who = lan_add(net);

    who->tap.mute = true;
    assert_ok(ash_client_submit(who->client, Order, {.number = 9}));
    lan_run(net, 1);
    who->play = go_east;
    lan_run(net, 30);
    who->tap.mute = false;
    lan_run(net, 15);
    assert_int_equal(tally_of(net)->orders, 1);

    const uint32_t pushes = tally_of(net)->pushes;
    lan_run(net, 600);
    assert_int_equal(tally_of(net)->pushes - pushes, 600);
    assert_int_equal(tally_of(net)->most_in_a_tick, 1);
    lan_destroy(net);
}

static void strike_a_pose(guest *who) {
    assert_ok(ash_client_submit(who->client, Pose, {{(uint8_t)ash_tick(who->world)}}));
}

static void inputs_too_large_to_repeat_still_come_on_time_and_then_fall_silent(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 100 * MILLISECOND});
    guest *who = lan_add(net);
    lan_run(net, 120);
    const uint64_t start = ash_tick(who->world);

    who->play = strike_a_pose;
    lan_run(net, 300);
    const uint64_t sent = ash_tick(who->world) - start;
    who->play = NULL;
    lan_run(net, 60);
    assert_int_equal(tally_of(net)->poses, sent);
    assert_int_equal(lan_seat(who)->inputs_late, 0);

    const uint64_t payload = who->info->traffic.payload_sent;
    lan_run(net, 60);
    assert_int_equal(who->info->traffic.payload_sent, payload);
    lan_destroy(net);
}

static void an_order_among_large_inputs_is_not_lost_on_a_bad_link(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc)BAD_LINK);
    guest *who = lan_add(net);

    for (uint32_t round = 1; round <= 20; round++) {
        who->play = NULL;
        lan_run(net, 2);
        assert_ok(ash_client_submit(who->client, Order, {.number = round}));
        assert_ok(ash_client_step(who->client, NULL));
        who->play = strike_a_pose;
        lan_run(net, 120);
        assert_int_equal(tally_of(net)->orders, round);
    }
    lan_destroy(net);
}

static void a_client_has_one_input_a_tick_of_the_listed_types(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    assert_int_equal(ash_client_submit(lan_connect(net, NULL)->client, Push, {0, 0}), ASH_INVALID);
    const guest *who = lan_add(net);

    assert_int_equal(ash_client_submit(who->client, ash_patch, {.size = 1}), ASH_INVALID);
    assert_ok(ash_client_submit(who->client, Push, {1, 0}));
    assert_int_equal(ash_client_submit(who->client, Push, {1, 0}), ASH_INVALID);

    ash_error err;
    assert_int_equal(ash_client_step(who->client, &err), ASH_INVALID);
    assert_contains(err.message, "ash_patch was submitted, but the protocol's inputs do not list");
    lan_destroy(net);
}

static void inputs_that_are_not_finite_or_not_allowed_are_dropped(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const ash_entity pilot = spawn_pilot(net, 1);
    const guest *who = lan_add(net);

    const Push pushes[] = {{0, NAN}, {-INFINITY, 0}, {500, 0}, {2, 0}};
    for (size_t i = 0; i < COUNT_OF(pushes); i++) {
        assert_ok(ash_client_submit(who->client, Push, pushes[i]));
        lan_run(net, 12);
    }

    assert_int_equal(lan_seat(who)->inputs_refused, 3);
    assert_true(ash_get(net->world, pilot, Place)->x == 2);
    lan_settle(net);
    lan_destroy(net);
}

static void a_client_that_runs_fast_gains_no_inputs(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const ash_entity pilot = spawn_pilot(net, 1);
    guest *who = lan_add(net);

    for (int i = 0; i < 700; i++) {
        go_east(who);
        assert_ok(ash_client_step(who->client, NULL));
        assert_ok(ash_server_poll(net->server, net->now_ns, NULL));
    }
    lan_run(net, 30);

    assert_int_equal(tally_of(net)->most_in_a_tick, 1);
    assert_true(ash_get(net->world, pilot, Place)->x <= 30);
    lan_destroy(net);
}

/* ---- Interpolation ---- */

static void take_next(void *value, const void *next, float fraction) {
    ((Vigour *)value)->points = ((const Vigour *)next)->points;
    ((Vigour *)value)->most = (uint16_t)(fraction * 100);
}

static void other_entities_glide_between_updates_from_rest_to_rest(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){.delay_ns = 50 * MILLISECOND});
    const ash_entity cart = ash_spawn_with(net->world, ASH_DEFAULT(Place));
    guest *who = lan_connect(net, NULL);
    lan_join(who, &(ash_join_desc){.interpolated = {{ASH_ID(Place), NULL}}});
    lan_run(net, 300);

    Place last = {0, 0};
    uint32_t even_steps = 0;
    for (uint32_t frame = 0; frame < 90; frame++) {
        ash_edit(net->world, cart, Place)->x += frame < 60 ? 1.0F : 0.0F;
        lan_run(net, 1);

        Place shown;
        assert_true(ash_client_sample(who->client, lan_copy(who, cart), ASH_ID(Place), &shown));
        assert_true(shown.x >= last.x && shown.x < last.x + 1.5F &&
                    shown.x <= place_at(who, cart).x);
        even_steps += fabsf(shown.x - last.x - 1) < 0.1F;
        last = shown;
    }

    assert_true(even_steps >= 50);
    assert_true(last.x == 60);
    lan_destroy(net);
}

static void a_sample_uses_the_games_own_blend_and_otherwise_the_world(void **state) {
    (void)state;
    lan *net = begin((ash_link_desc){0});
    const ash_entity entity =
        ash_spawn_with(net->world, ASH_DEFAULT(Vigour), ASH_VALUE(Plating, {4}));
    guest *who = lan_connect(net, NULL);
    lan_join(who, &(ash_join_desc){.interpolated = {{ASH_ID(Vigour), take_next}},
                                   .interpolation_ticks = 20});
    lan_run(net, 60);
    ash_edit(net->world, entity, Vigour)->points = 8;
    lan_run(net, 10);

    Vigour vigour;
    Plating plating;
    Place place;
    const ash_entity copy = lan_copy(who, entity);
    assert_true(ash_client_sample(who->client, copy, ASH_ID(Vigour), &vigour));
    assert_int_equal(vigour.points, 8);
    assert_in_range(vigour.most, 30, 60);
    assert_true(ash_client_sample(who->client, copy, ASH_ID(Plating), &plating));
    assert_int_equal(plating.thickness, 4);
    assert_false(ash_client_sample(who->client, copy, ASH_ID(Place), &place));
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_loss_and_no_contact_a_player_is_never_corrected),
        cmocka_unit_test(a_player_moves_at_once_and_only_its_own_entity),
        cmocka_unit_test(a_shove_on_the_server_corrects_once_and_keeps_the_inputs_since),
        cmocka_unit_test(a_player_that_the_server_holds_still_is_corrected_too),
        cmocka_unit_test(an_entity_can_pass_from_one_predictor_to_another),
        cmocka_unit_test(predicted_entities_that_fill_the_budget_starve_no_other),
        cmocka_unit_test(a_stall_at_either_end_is_recovered_from),
        cmocka_unit_test(a_client_that_never_catches_up_still_acknowledges),
        cmocka_unit_test(each_input_runs_once_despite_loss),
        cmocka_unit_test(a_late_order_still_runs_with_its_entity_mapped_and_its_text_ended),
        cmocka_unit_test(a_late_order_soon_runs_though_every_tick_has_its_own_input),
        cmocka_unit_test(inputs_too_large_to_repeat_still_come_on_time_and_then_fall_silent),
        cmocka_unit_test(an_order_among_large_inputs_is_not_lost_on_a_bad_link),
        cmocka_unit_test(a_client_has_one_input_a_tick_of_the_listed_types),
        cmocka_unit_test(inputs_that_are_not_finite_or_not_allowed_are_dropped),
        cmocka_unit_test(a_client_that_runs_fast_gains_no_inputs),
        cmocka_unit_test(other_entities_glide_between_updates_from_rest_to_rest),
        cmocka_unit_test(a_sample_uses_the_games_own_blend_and_otherwise_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_games.c: the sample games, played by bots on clients, over a bad link with a late joiner. */
#include "sim/ai/fog.h"
#include "sim/machines/machines.h"
#include "test/net/match.h"

static guest *add_bot(lan *net) {
    return match_add_bot(net, NULL, NULL);
}

static lan *begin(const char *name, ash_link_desc link) {
    return match_begin(name, (lan_desc){.link = link});
}

/* Two bots from the start, and a third from halfway. */
static void play_with_a_late_joiner(lan *net, uint32_t frames) {
    add_bot(net);
    add_bot(net);
    lan_run(net, frames / 2);
    add_bot(net);
    lan_run(net, frames / 2);

    for (uint32_t i = 0; i < 3; i++) {
        assert_string_equal(net->guests[i].err.message, "");
        assert_int_equal(net->guests[i].info->stage, ASH_CLIENT_PLAYING);
    }
}

static void in_siege_every_client_sees_everything_and_pools_its_own_machines(void **state) {
    (void)state;
    lan *net = begin("siege", (ash_link_desc)BAD_LINK);
    play_with_a_late_joiner(net, 1500);
    lan_finish(net);

    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(ash_client_hash(net->guests[i].client),
                         ash_server_hash(net->server, ASH_WHOLE_VIEW));
        assert_int_equal(count_with(net->guests[i].world, ASH_ID(ash_block)),
                         count_with(net->world, ASH_ID(ash_block)));
    }
    assert_true(ash_resource(net->world, ash_machine_totals)->blocks_destroyed > 0);
    assert_true(ash_resource(net->guests[0].world, ash_machine_totals)->reused > 0);
    lan_destroy(net);
}

static void in_skirmish_a_client_has_no_enemy_that_the_fog_hides(void **state) {
    (void)state;
    lan *net = begin("skirmish", (ash_link_desc)BAD_LINK);
    const ash_query units = ash_query_create(
        net->world, &(ash_query_desc){.terms = {ASH_READ(ash_team), ASH_READ(ash_transform)}},
        NULL);
    play_with_a_late_joiner(net, 400);
    lan_finish(net);

    const guest *who = &net->guests[0];
    uint32_t hidden = 0;
    for (ash_iter it = ash_iterate(net->world, units); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const bool is_hidden =
                ash_fog_hidden(net->world, who->info->self.team, it.entities[row]);
            assert_int_equal(lan_copy(who, it.entities[row]).bits == 0, is_hidden);
            hidden += is_hidden;
        }
    }

    assert_true(hidden > 0);
    assert_int_not_equal(who->info->server_hash, net->guests[1].info->server_hash);
    lan_destroy(net);
}

/* Each word is noise, or a small number so that it may name a squad. Noise makes huge floats. */
static void play_wildly(guest *who) {
    ash_rng rng = {ash_tick(who->world)};
    uint32_t words[ASH_MAX_INPUT_SIZE / sizeof(uint32_t)];

    for (size_t i = 0; i * sizeof *words < played->inputs[0]->size; i++) {
        words[i] = ash_rng_below(&rng, ash_rng_below(&rng, 2) ? UINT32_MAX : 4);
    }
    assert_ok(ash_client_submit_id(who->client, played->inputs[0], words));
}

static void no_input_from_a_client_stops_any_game(void **state) {
    (void)state;
    const char *const names[] = {"siege", "skirmish", "arena"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        lan *net = begin(names[i], (ash_link_desc){0});
        guest *who = add_bot(net);
        who->play = play_wildly;
        lan_run(net, 400);

        assert_string_equal(who->err.message, "");
        lan_finish(net);
        lan_destroy(net);
    }
}

static void in_arena_predicting_clients_end_on_the_servers_state(void **state) {
    (void)state;
    lan *net = begin("arena", (ash_link_desc)BAD_LINK);
    play_with_a_late_joiner(net, 1200);
    lan_finish(net);

    assert_int_equal(ash_client_hash(net->guests[2].client),
                     ash_server_hash(net->server, ASH_WHOLE_VIEW));
    lan_destroy(net);
}

static void in_arena_a_fighter_with_no_loss_and_no_contact_is_never_corrected(void **state) {
    (void)state;
    lan *net = begin("arena", (ash_link_desc){.delay_ns = 100 * MILLISECOND});
    const guest *who = add_bot(net);

    /* A player that never moves or shoots, for the bot to circle. */
    assert_ok(game_join(played, net->world, 99, NULL, 0));
    lan_run(net, 900);

    assert_int_equal(count_with(who->world, ASH_ID(ash_predicted)), 1);
    assert_true(lan_seat(who)->traffic.bytes_received > 10000);
    assert_int_equal(who->info->corrections, 0);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_siege_every_client_sees_everything_and_pools_its_own_machines),
        cmocka_unit_test(in_skirmish_a_client_has_no_enemy_that_the_fog_hides),
        cmocka_unit_test(no_input_from_a_client_stops_any_game),
        cmocka_unit_test(in_arena_predicting_clients_end_on_the_servers_state),
        cmocka_unit_test(in_arena_a_fighter_with_no_loss_and_no_contact_is_never_corrected),
    };
    return cmocka_run_group_tests(tests, NULL, match_clean_up);
}

/* test_scoreboard.c: rows, saturation, locking and sorting. */
#include "sim/rules/scoreboard.h"
#include "test/support/test.h"

#include <string.h>

enum { KILLS, POINTS };

static ash_world *with_players(void **state, uint32_t count) {
    const ash_scoreboard_desc desc = {.categories = {{"kills", 8}, {"points", 0}},
                                      .kept_leavers = 2};
    ash_world *world = *state;
    assert_ok(ash_scoreboard_install(world, NULL, NULL));
    assert_ok(ash_scoreboard_install(world, &desc, NULL));
    assert_ok(ash_scoreboard_install(world, &desc, NULL));

    for (uint32_t player = 1; player <= count; player++) {
        assert_ok(ash_submit(world, player, ash_player_join, {"pilot", 4, 5, 6, 7}));
    }
    run_sync_ticks(world, 1);
    return world;
}

static uint32_t player_of(const ash_world *world, ash_entity row) {
    return ash_get(world, row, ash_score_row)->player;
}

static void joining_makes_a_row_with_the_players_looks(void **state) {
    ash_world *world = with_players(state, 1);
    const ash_score_row *row = ash_get(world, ash_scoreboard_find(world, 1), ash_score_row);

    assert_string_equal(row->name, "pilot");
    assert_true(row->team == 4 && row->avatar == 5 && row->frame == 6 && row->banner == 7);
    assert_false(row->left);
    assert_int_equal(ash_score_category_at(world, POINTS)->bits, 16);
    assert_null(ash_score_category_at(world, 2));
}

static void machines_share_their_parents_row_which_is_locked_when_it_goes(void **state) {
    ash_world *world = with_players(state, 1);
    const ash_entity wave =
        ash_spawn_with(world, ASH_VALUE(ash_name, {"raiders"}), ASH_DEFAULT(ash_scorer));
    ash_entity machines[4];
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        machines[i] = ash_spawn_with(world, ASH_VALUE(ash_team, {2}), ASH_DEFAULT(ash_scorer));
    }
    assert_ok(ash_set_parent(world, machines[0], wave));
    assert_ok(ash_set_parent(world, machines[1], wave));
    assert_ok(ash_set(world, machines[3], ash_owner, {1}));
    run_sync_ticks(world, 2);

    const ash_entity row = ash_score_row_of(world, machines[0]);
    assert_int_equal(ash_scoreboard_rows(world, NULL, 0), 3);
    assert_same(ash_score_row_of(world, machines[1]), row);
    assert_same(ash_score_row_of(world, machines[3]), ash_scoreboard_find(world, 1));
    assert_string_equal(ash_get(world, row, ash_score_row)->name, "raiders");
    assert_int_equal(ash_get(world, row, ash_score_row)->team, 2);
    assert_ok(ash_score_row_add(world, row, KILLS, 3));
    assert_int_equal(ash_score_add(world, 0, KILLS, 1), ASH_NOT_FOUND);

    assert_ok(ash_despawn(world, wave));
    run_sync_ticks(world, 1);
    assert_int_equal(ash_score_row_add(world, row, KILLS, 1), ASH_NOT_FOUND);
    assert_int_equal(ash_score_get(world, row, KILLS), 3);
    assert_ok(ash_score_row_add(world, ash_score_row_of(world, machines[2]), KILLS, 1));
}

static void scores_saturate_at_both_ends(void **state) {
    ash_world *world = with_players(state, 1);
    const ash_entity row = ash_scoreboard_find(world, 1);

    assert_ok(ash_score_set(world, 1, KILLS, 250));
    assert_ok(ash_score_add(world, 1, KILLS, 10));
    assert_ok(ash_score_add(world, 1, POINTS, 300));
    assert_int_equal(ash_score_get(world, row, KILLS), 255);
    assert_int_equal(ash_score_get(world, row, POINTS), 300);

    assert_ok(ash_score_add(world, 1, KILLS, INT32_MIN));
    assert_ok(ash_score_add(world, 1, POINTS, INT32_MAX));
    assert_int_equal(ash_score_get(world, row, KILLS), 0);
    assert_int_equal(ash_score_get(world, row, POINTS), 65535);

    assert_int_equal(ash_score_add(world, 1, 99, 1), ASH_INVALID);
    assert_int_equal(ash_score_add(world, 2, KILLS, 1), ASH_NOT_FOUND);
}

static void a_leavers_row_is_locked_and_a_returner_gets_another(void **state) {
    ash_world *world = with_players(state, 2);
    const ash_entity old = ash_scoreboard_find(world, 1);
    assert_ok(ash_score_set(world, 1, KILLS, 3));

    assert_ok(ash_submit(world, 2, ash_player_leave, {0}));
    assert_ok(ash_submit(world, 1, ash_player_leave, {0}));
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 1}));
    run_sync_ticks(world, 1);

    assert_int_equal(ash_score_add(world, 2, KILLS, 1), ASH_NOT_FOUND);
    assert_ok(ash_score_add(world, 1, KILLS, 1));
    assert_true(ash_get(world, old, ash_score_row)->left);
    assert_int_equal(ash_score_get(world, old, KILLS), 3);
    assert_int_equal(ash_score_get(world, ash_scoreboard_find(world, 1), KILLS), 1);
}

static void someone_who_passes_through_in_one_tick_leaves_a_locked_row(void **state) {
    ash_world *world = with_players(state, 0);
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 1}));
    assert_ok(ash_submit(world, 1, ash_player_leave, {0}));
    run_sync_ticks(world, 1);

    assert_int_equal(ash_scoreboard_rows(world, NULL, 0), 1);
    assert_same(ash_scoreboard_find(world, 1), ASH_NO_ENTITY);
}

static void the_earliest_leavers_make_way_and_the_rest_keep_their_order(void **state) {
    ash_world *world = with_players(state, 6);
    for (uint32_t player = 1; player <= 4; player++) {
        assert_ok(ash_submit(world, player, ash_player_leave, {0}));
    }
    run_sync_ticks(world, 5);

    ash_entity rows[3];
    assert_int_equal(ash_scoreboard_rows(world, rows, 3), 4);
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(player_of(world, rows[i]), 3 + i);
    }
}

static void sorting_is_stable_either_way(void **state) {
    enum { PLAYERS = 40 };
    ash_world *world = with_players(state, PLAYERS);
    ash_rng rng = {6};
    for (uint32_t player = 1; player <= PLAYERS; player++) {
        assert_ok(ash_score_set(world, player, KILLS, ash_rng_below(&rng, 3)));
        assert_ok(ash_score_set(world, player, POINTS, ash_rng_below(&rng, 3)));
    }

    ash_entity rows[PLAYERS];
    ash_scoreboard_rows(world, rows, PLAYERS);
    ash_scoreboard_sort(world, rows, PLAYERS, POINTS, ASH_LOWEST_FIRST);
    ash_scoreboard_sort(world, rows, PLAYERS, KILLS, ASH_HIGHEST_FIRST);

    uint32_t previous = 0;
    for (uint32_t i = 0; i < PLAYERS; i++) {
        const uint32_t rank = (2 - ash_score_get(world, rows[i], KILLS)) * 10000 +
                              ash_score_get(world, rows[i], POINTS) * 100 +
                              player_of(world, rows[i]);
        assert_true(rank > previous);
        previous = rank;
    }
}

static void faulty_categories_are_refused_and_install_nothing(void **state) {
    ash_world *world = *state;
    ash_scoreboard_desc desc = {.categories = {{"kills", 8}, {"kills", 12}}};
    ash_error err;

    assert_int_equal(ash_scoreboard_install(world, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "\"kills\" has 12 bits");

    desc.categories[1].bits = 8;
    assert_int_equal(ash_scoreboard_install(world, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "two score categories");

    memset(desc.categories[1].name, 'x', sizeof desc.categories[1].name);
    assert_int_equal(ash_scoreboard_install(world, &desc, &err), ASH_LIMIT);

    desc = (ash_scoreboard_desc){.categories = {[0] = {"kills", 8}, [2] = {"points", 16}}};
    assert_int_equal(ash_scoreboard_install(world, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "category 1 has no name, and 2 has one");

    assert_int_equal(ash_scoreboard_rows(world, NULL, 0), 0);
    assert_same(ash_scoreboard_find(world, 1), ASH_NO_ENTITY);
    assert_null(ash_system_at(world, 0));
}

static void score_a_kill(ash_iter *it) {
    (void)ash_score_add(it->world, 1, KILLS, 1);
}

static void a_system_that_scores_with_no_scoreboard_fails_its_tick(void **state) {
    ash_error err;
    assert_ok(ash_system_add(*state, &(ash_system_desc){"kill", .run = score_a_kill}, NULL));

    assert_int_equal(ash_step(*state, &err), ASH_INVALID);
    assert_contains(err.message, "needs the scoreboard module");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(joining_makes_a_row_with_the_players_looks),
        world_test(machines_share_their_parents_row_which_is_locked_when_it_goes),
        world_test(scores_saturate_at_both_ends),
        world_test(a_leavers_row_is_locked_and_a_returner_gets_another),
        world_test(someone_who_passes_through_in_one_tick_leaves_a_locked_row),
        world_test(the_earliest_leavers_make_way_and_the_rest_keep_their_order),
        world_test(sorting_is_stable_either_way),
        world_test(faulty_categories_are_refused_and_install_nothing),
        world_test(a_system_that_scores_with_no_scoreboard_fails_its_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_players.c: joining, leaving, ownership and names. */
#include "sim/base/players.h"
#include "test/support/test.h"

#include <string.h>

static ash_world *installed(void **state) {
    assert_ok(ash_players_install(*state, NULL, NULL));
    assert_ok(ash_players_install(*state, NULL, NULL));
    return *state;
}

static void a_join_makes_one_player_who_is_new_for_one_tick(void **state) {
    ash_world *world = installed(state);
    assert_ok(ash_submit(world, 7, ash_player_join, {.name = "red", .team = 2, .banner = 9}));
    assert_ok(ash_submit(world, 7, ash_player_join, {.name = "again"}));
    assert_ok(ash_submit(world, 0, ash_player_join, {.name = "host"}));
    assert_ok(ash_submit(world, 8, ash_player_leave, {0}));
    run_sync_ticks(world, 1);

    const ash_entity player = ash_player_find(world, 7);
    assert_int_equal(ash_world_stats(world).entities, 1);
    assert_string_equal(ash_get(world, player, ash_name)->text, "red");
    assert_int_equal(ash_get(world, player, ash_player)->banner, 9);
    assert_int_equal(ash_team_of(world, player), 2);
    assert_true(ash_has(world, player, ash_player_joined));

    run_sync_ticks(world, 1);
    assert_false(ash_has(world, player, ash_player_joined));
}

static void a_leaver_takes_their_children_and_leaves_what_they_owned(void **state) {
    ash_world *world = installed(state);
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 1}));
    run_ticks(world, 1);

    const ash_entity body = ash_spawn_with(world, ASH_VALUE(ash_owner, {1}));
    const ash_entity tower = ash_spawn_with(world, ASH_VALUE(ash_owner, {1}));
    assert_ok(ash_set_parent(world, body, ash_player_find(world, 1)));
    assert_ok(ash_submit(world, 1, ash_player_leave, {0}));
    run_sync_ticks(world, 1);

    assert_same(ash_player_find(world, 1), ASH_NO_ENTITY);
    assert_int_equal(ash_owner_of(world, body), 0);
    assert_int_equal(ash_owner_of(world, tower), 1);
}

static void a_player_may_leave_and_return_in_one_tick(void **state) {
    ash_world *world = installed(state);
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 1}));
    run_ticks(world, 1);
    const ash_entity before = ash_player_find(world, 1);

    assert_ok(ash_submit(world, 1, ash_player_leave, {0}));
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 2}));
    run_sync_ticks(world, 1);

    assert_false(ash_alive(world, before));
    assert_int_equal(ash_team_of(world, ash_player_find(world, 1)), 2);
}

static void players_are_listed_in_order_of_id(void **state) {
    assert_int_equal(ash_player_next(*state, 0), 0);

    ash_world *world = installed(state);
    assert_ok(ash_submit(world, UINT32_MAX, ash_player_join, {.team = 1}));
    assert_ok(ash_submit(world, 3, ash_player_join, {.team = 1}));
    run_ticks(world, 1);

    assert_int_equal(ash_player_next(world, 0), 3);
    assert_int_equal(ash_player_next(world, 3), UINT32_MAX);
    assert_int_equal(ash_player_next(world, UINT32_MAX), 0);
    assert_same(ash_player_find(world, 2), ASH_NO_ENTITY);
}

static void the_neutral_team_is_nobodys_enemy(void **state) {
    (void)state;
    assert_true(ash_teams_hostile(1, 2));
    assert_false(ash_teams_hostile(1, 1) || ash_teams_hostile(0, 1) || ash_teams_hostile(1, 0));
}

static void a_joining_name_is_cleaned_even_with_no_end(void **state) {
    ash_world *world = installed(state);
    ash_player_join join = {.team = 1};
    memset(join.name, 'x', sizeof join.name);
    join.name[0] = '\033';

    assert_ok(ash_submit(world, 1, ash_player_join, join));
    run_sync_ticks(world, 1);

    const char *name = ash_get(world, ash_player_find(world, 1), ash_name)->text;
    assert_int_equal(strlen(name), ASH_MAX_NAME);
    assert_int_equal(name[0], '?');
}

static void a_name_is_cut_between_characters(void **state) {
    char accents[81] = {0};
    (void)state;
    for (size_t i = 0; i < 80; i += 2) {
        accents[i] = '\xc3';
        accents[i + 1] = '\xa9';
    }

    const ash_name cut = ash_name_make(accents);
    const ash_name cleaned = ash_name_make("a\xff\xc2\x9b\n\xc3\xa9");
    assert_int_equal(strlen(cut.text), 62);
    assert_string_equal(cleaned.text, "a???\xc3\xa9");
}

static void an_unknown_name_gets_the_nearest(void **state) {
    ash_error err;
    assert_same(ash_name_find(*state, "gate", &err), ASH_NO_ENTITY);
    assert_int_equal(err.status, ASH_INVALID);

    ash_world *world = installed(state);
    ash_spawn_with(world, ASH_VALUE(ash_name, {"keep"}));
    const ash_entity gate = ash_spawn_with(world, ASH_VALUE(ash_name, {"north gate"}));
    assert_ok(ash_set_active(world, gate, false));

    assert_same(ash_name_find(world, "north gate", NULL), gate);
    assert_same(ash_name_find(world, "north gaet", &err), ASH_NO_ENTITY);
    assert_contains(err.message, "did you mean \"north gate\"");
}

static void the_world_remembers_only_those_who_were_disconnected(void **state) {
    static const uint32_t order[] = {7, 2, 5, 2};
    ash_world *world = *state;
    assert_ok(ash_players_install(world, NULL, NULL));

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const uint32_t reason = order[i] == 5 ? 0 : ASH_PLAYER_DISCONNECTED;
        assert_ok(ash_submit(world, order[i], ash_player_join, {.team = 1}));
        assert_ok(ash_submit(world, order[i], ash_player_leave, {reason}));
        run_sync_ticks(world, 1);
    }

    for (uint32_t player = 0; player < 9; player++) {
        assert_int_equal(ash_player_has_left(world, player), player == 2 || player == 7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(the_world_remembers_only_those_who_were_disconnected),
        world_test(a_join_makes_one_player_who_is_new_for_one_tick),
        world_test(a_leaver_takes_their_children_and_leaves_what_they_owned),
        world_test(a_player_may_leave_and_return_in_one_tick),
        world_test(players_are_listed_in_order_of_id),
        cmocka_unit_test(the_neutral_team_is_nobodys_enemy),
        world_test(a_joining_name_is_cleaned_even_with_no_end),
        cmocka_unit_test(a_name_is_cut_between_characters),
        world_test(an_unknown_name_gets_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

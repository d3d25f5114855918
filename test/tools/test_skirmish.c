/* test_skirmish.c: the sample strategy game, and through it the modules of sim/ai together. */
#include "sim/base/threads.h"
#include "test/support/test.h"
#include "tools/games/skirmish/skirmish.h"

enum { MINERS = 0, SOLDIERS = 1 };

static ash_world *start_match(const ash_world_desc *desc, game_options options) {
    ash_world *world = game_create_world(&skirmish_game, desc, NULL);

    assert_non_null(world);
    assert_ok(game_start(&skirmish_game, world, &options, NULL));
    assert_ok(game_join_bots(&skirmish_game, world, 0, NULL));
    return world;
}

static void play(ash_world *world, uint32_t ticks) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        assert_ok(game_play_bots(&skirmish_game, world, NULL));
        run_ticks(world, 1);
    }
}

/* Returns how many there are, and writes as many as a squad holds. */
static uint32_t find_all(ash_world *world, uint32_t team, skirmish_kind kind, ash_entity *found) {
    uint32_t count = 0;

    for (ash_iter it = skirmish_iterate(world); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const bool wanted = ash_read(&it, ash_team)[row].id == team &&
                                ash_read(&it, skirmish_unit)[row].kind == (uint32_t)kind;
            if (wanted && count++ < SKIRMISH_SQUAD_SIZE) {
                found[count - 1] = it.entities[row];
            }
        }
    }
    return count;
}

static ash_entity first_of(ash_world *world, uint32_t team, skirmish_kind kind) {
    ash_entity found[SKIRMISH_SQUAD_SIZE] = {{0}};

    assert_true(find_all(world, team, kind, found) > 0);
    return found[0];
}

static uint32_t idle_miners(ash_world *world) {
    ash_entity miners[SKIRMISH_SQUAD_SIZE] = {{0}};
    uint32_t idle = 0;
    assert_int_equal(find_all(world, 1, SKIRMISH_MINER, miners), SKIRMISH_SQUAD_SIZE);

    for (size_t i = 0; i < SKIRMISH_SQUAD_SIZE; i++) {
        idle += ash_get(world, miners[i], ash_task)->is_idle;
    }
    return idle;
}

static void give_order(ash_world *world, uint32_t player, uint32_t squad, ash_entity target) {
    const ash_transform *place = ash_get(world, target, ash_transform);
    const ash_vec3 destination = place ? place->position : (ash_vec3){30, 30, 0};

    assert_ok(ash_submit(world, player, skirmish_order, {squad, target, destination, false}));
    run_ticks(world, 1);
}

static const char *task_of(ash_world *world, skirmish_kind kind) {
    return ash_get(world, first_of(world, 1, kind), ash_task)->kind;
}

static uint64_t ore_mined(const ash_world *world) {
    return ash_resource(world, skirmish_tally)->ore_mined;
}

/* A match with no bots, in which team 1's miners have been sent to a field. */
static ash_world *start_mining(ash_entity *field) {
    ash_world *world = start_match(NULL, (game_options){0});
    *field = first_of(world, 0, SKIRMISH_FIELD);

    give_order(world, 1, MINERS, *field);
    return world;
}

static void bots_play_four_hundred_units_to_a_victory(void **state) {
    (void)state;
    ash_world *world = start_match(NULL, (game_options){0});
    const skirmish_tally *tally = ash_resource(world, skirmish_tally);
    assert_int_equal(tally->units[0] + tally->units[1], 400);

    while (!skirmish_game.outcome(world)) {
        play(world, 1);
    }

    const game_figures figures = game_figures_of(&skirmish_game, world);
    const uint32_t loser = SKIRMISH_TEAMS + 1 - (uint32_t)figures.own[0].value;
    ash_entity bases[SKIRMISH_SQUAD_SIZE];
    assert_string_equal(skirmish_game.outcome(world), "victory");
    assert_int_equal(find_all(world, loser, SKIRMISH_BASE, bases), 0);
    assert_true(ore_mined(world) > 0 && ash_resource(world, skirmish_tally)->recruits > 0);
    ash_world_destroy(world);
}

static void miners_find_another_field_when_theirs_runs_out(void **state) {
    (void)state;
    ash_entity field;
    ash_world *world = start_mining(&field);
    ash_edit(world, field, skirmish_unit)->ore = 12;
    const ash_cell cell = ash_terrain_cell(ash_resource(world, ash_terrain),
                                           ash_get(world, field, ash_transform)->position);
    assert_false(ash_terrain_is_open(world, cell));

    run_ticks(world, 600);

    assert_false(ash_alive(world, field));
    assert_true(ash_terrain_is_open(world, cell));
    assert_true(ore_mined(world) > 100);
    assert_int_equal(idle_miners(world), 0);
    ash_world_destroy(world);
}

static void miners_find_another_base_when_theirs_falls_and_idle_with_none(void **state) {
    (void)state;
    ash_entity field;
    ash_world *world = start_mining(&field);
    run_ticks(world, 100);

    assert_ok(ash_damage(world, first_of(world, 1, SKIRMISH_BASE), INT32_MAX, ASH_NO_ENTITY));
    run_ticks(world, 700);
    const ash_entity other = first_of(world, 1, SKIRMISH_BASE);
    assert_true(ash_get(world, other, skirmish_unit)->ore > 50);
    assert_int_equal(idle_miners(world), 0);

    assert_ok(ash_damage(world, other, INT32_MAX, ASH_NO_ENTITY));
    run_ticks(world, 600);
    assert_int_equal(idle_miners(world), SKIRMISH_SQUAD_SIZE);
    assert_int_equal(ash_resource(world, skirmish_result)->winner, 2);
    ash_world_destroy(world);
}

static void what_an_order_points_at_picks_the_task_unless_it_is_hidden(void **state) {
    (void)state;
    ash_entity field;
    ash_world *world = start_mining(&field);
    const ash_entity enemy = first_of(world, 2, SKIRMISH_MINER);
    assert_string_equal(task_of(world, SKIRMISH_MINER), "extract");

    give_order(world, 1, MINERS, ASH_NO_ENTITY);
    assert_string_equal(task_of(world, SKIRMISH_MINER), "move");

    give_order(world, 1, SOLDIERS, enemy);
    assert_string_equal(task_of(world, SKIRMISH_SOLDIER), "advance");

    ash_edit(world, enemy, ash_transform)->position = (ash_vec3){16, 14, 0};
    give_order(world, 1, SOLDIERS, enemy);
    assert_string_equal(task_of(world, SKIRMISH_SOLDIER), "attack");

    ash_edit(world, enemy, ash_transform)->position = (ash_vec3){120, 30, 0};
    run_ticks(world, 20);
    assert_string_equal(task_of(world, SKIRMISH_SOLDIER), "guard");
    ash_world_destroy(world);
}

static void only_a_teams_own_player_commands_it_and_nonsense_is_dropped(void **state) {
    (void)state;
    ash_world *world = start_match(NULL, (game_options){0});

    give_order(world, 2, SOLDIERS, ASH_NO_ENTITY);
    give_order(world, 9, SOLDIERS, ASH_NO_ENTITY);
    give_order(world, 1, UINT32_MAX, ASH_NO_ENTITY);
    assert_ok(ash_submit(world, 1, skirmish_order, {SOLDIERS, .destination.x = NAN}));
    run_ticks(world, 1);
    assert_string_equal(task_of(world, SKIRMISH_SOLDIER), "guard");

    for (uint32_t i = 0; i < 2 * ASH_MAX_QUEUED_TASKS; i++) {
        assert_ok(ash_submit(world, 1, skirmish_order,
                             {SOLDIERS, .destination.x = 1e30F, .queued = true}));
    }
    run_ticks(world, 5);
    assert_string_equal(task_of(world, SKIRMISH_SOLDIER), "advance");
    ash_world_destroy(world);
}

static void the_march_and_the_battle_pass_the_sync_test(void **state) {
    (void)state;
    ash_world *world = start_match(NULL, (game_options){0});

    for (uint32_t stretch = 0; stretch < 3; stretch++) {
        for (uint32_t tick = 0; tick < 20; tick++) {
            assert_ok(game_play_bots(&skirmish_game, world, NULL));
            run_sync_ticks(world, 1);
        }
        play(world, 250);
    }

    assert_true(ash_resource(world, skirmish_tally)->units_lost > 0);
    ash_world_destroy(world);
}

static void threads_do_not_change_a_match(void **state) {
    (void)state;
    const game_options options = {.scale = 2, .endless = true};
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 3}, NULL);
    ash_world *alone = start_match(NULL, options);
    ash_world *shared =
        start_match(&(ash_world_desc){.workers = ash_threads_workers(threads)}, options);

    play(alone, 500);
    play(shared, 500);

    assert_true(ash_resource(alone, skirmish_tally)->units_lost > 0);
    assert_int_equal(ash_hash(alone), ash_hash(shared));
    ash_world_destroy(alone);
    ash_world_destroy(shared);
    ash_threads_destroy(threads);
}

static void too_large_a_scale_is_refused(void **state) {
    (void)state;
    ash_world *world = game_create_world(&skirmish_game, NULL, NULL);
    ash_error err;

    assert_int_equal(game_start(&skirmish_game, world, &(game_options){.scale = 257}, &err),
                     ASH_LIMIT);
    assert_contains(err.message, "at most 256");
    ash_world_destroy(world);
}

static ash_status open_a_match(ash_allocator allocator, void *user) {
    (void)user;
    ash_world *world =
        game_create_world(&skirmish_game, &(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? game_start(&skirmish_game, world, NULL, NULL) : ASH_NO_MEMORY;
    if (status == ASH_OK) {
        status = game_join_bots(&skirmish_game, world, 0, NULL);
    }
    if (status == ASH_OK) {
        status = ash_submit(world, 1, skirmish_order, {SOLDIERS, .destination = {10, 14, 0}});
    }
    for (uint32_t tick = 0; tick < 2 && status == ASH_OK; tick++) {
        status = ash_step(world, NULL);
    }

    ash_world_destroy(world);
    return status;
}

static void the_opening_survives_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(open_a_match, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bots_play_four_hundred_units_to_a_victory),
        cmocka_unit_test(miners_find_another_field_when_theirs_runs_out),
        cmocka_unit_test(miners_find_another_base_when_theirs_falls_and_idle_with_none),
        cmocka_unit_test(what_an_order_points_at_picks_the_task_unless_it_is_hidden),
        cmocka_unit_test(only_a_teams_own_player_commands_it_and_nonsense_is_dropped),
        cmocka_unit_test(the_march_and_the_battle_pass_the_sync_test),
        cmocka_unit_test(threads_do_not_change_a_match),
        cmocka_unit_test(too_large_a_scale_is_refused),
        cmocka_unit_test(the_opening_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

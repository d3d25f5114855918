/* test_paths.c: path requests, their budget, and flow fields. */
#include "sim/ai/paths.h"
#include "test/sim/ai/grids.h"

enum { SIDE = 48, MOST_CORNERS = 256 };

static grid map;
static uint64_t costs[GRID_CELLS];
static const ash_cell near_corner = {0, 0};
static const ash_cell far_corner = {SIDE - 1, SIDE - 1};

/* Scattered rocks, inside a clear rim. */
static void set_up_rocks(ash_world *world, uint32_t work) {
    grid_scatter(&map, &(ash_rng){5}, SIDE, SIDE, 20);
    for (int32_t i = 0; i < SIDE; i++) {
        map.open[i] = map.open[i * SIDE] = 1;
        map.open[(SIDE - 1) * SIDE + i] = map.open[i * SIDE + SIDE - 1] = 1;
    }

    assert_ok(ash_paths_install(world, NULL, NULL));
    assert_ok(ash_paths_install(world, NULL, NULL));
    use_grid(world, &map);
    assert_ok(ash_set(world, ASH_WORLD, ash_path_budget, {.work = work}));
}

static ash_entity ask(ash_world *world, ash_cell start, ash_cell goal) {
    return ash_spawn_with(world, ASH_VALUE(ash_path, {ASH_PATH_WANTED, start, .goal = goal}));
}

static void ask_as_crowd(ash_world *world, ash_entity *crowd, uint32_t count, ash_cell goal) {
    for (uint32_t i = 0; i < count; i++) {
        crowd[i] = ask(world, (ash_cell){(int32_t)i, 0}, goal);
    }
}

static const ash_path *path_of(const ash_world *world, ash_entity entity) {
    return ash_get(world, entity, ash_path);
}

static uint32_t ticks_to_answer(ash_world *world, ash_entity entity) {
    uint32_t ticks = 0;
    for (; path_of(world, entity)->state < ASH_PATH_FOUND; ticks++) {
        assert_true(ticks < 2000);
        run_ticks(world, 1);
    }
    return ticks;
}

static void assert_shortest(const ash_world *world, ash_entity entity) {
    const ash_path *path = path_of(world, entity);
    ash_cell corners[MOST_CORNERS];
    const uint32_t count = ash_path_corners(world, entity, path->start, corners, MOST_CORNERS);
    grid_costs(&map, path->goal, costs);

    assert_true(count > 0);
    assert_memory_equal(&corners[count - 1], &path->goal, sizeof(ash_cell));
    assert_int_equal(grid_walk(&map, path->start, corners, count),
                     costs[path->start.y * SIDE + path->start.x]);
}

static void flip(ash_world *world, ash_cell cell) {
    uint8_t *open = &map.open[cell.y * SIDE + cell.x];

    *open = !*open;
    assert_ok(ash_terrain_set_open(world, cell, *open));
}

static void a_smaller_budget_takes_more_ticks_to_give_a_shortest_path(void **state) {
    ash_world *world = *state;
    set_up_rocks(world, 0);
    const ash_entity quick = ask(world, near_corner, far_corner);
    assert_int_equal(ticks_to_answer(world, quick), 1);

    ash_edit(world, ASH_WORLD, ash_path_budget)->work = 20;
    const ash_entity slow = ask(world, near_corner, far_corner);

    assert_in_range(ticks_to_answer(world, slow), 10, 200);
    assert_shortest(world, quick);
    assert_shortest(world, slow);
}

static void a_path_to_its_own_start_is_one_corner(void **state) {
    ash_world *world = *state;
    set_up_rocks(world, 0);
    const ash_entity entity = ask(world, far_corner, far_corner);

    run_ticks(world, 1);

    assert_shortest(world, entity);
}

static void an_unreachable_goal_is_answered_at_once_behind_a_long_queue(void **state) {
    ash_world *world = *state;
    set_up_rocks(world, 1);
    set_box(world, (ash_cell){20, 20}, (ash_cell){22, 22}, false);
    set_box(world, (ash_cell){21, 21}, (ash_cell){21, 21}, true);
    const ash_entity first = ask(world, near_corner, far_corner);
    const ash_cell goals[] = {{21, 21}, {20, 20}, {-1, 0}, {INT32_MAX, INT32_MIN}};

    for (size_t i = 0; i < COUNT_OF(goals); i++) {
        const ash_entity entity = ask(world, near_corner, goals[i]);
        run_ticks(world, 1);
        assert_int_equal(path_of(world, entity)->state, ASH_PATH_UNREACHABLE);
    }
    assert_int_equal(path_of(world, first)->state, ASH_PATH_WAITING);

    assert_ok(ash_terrain_set(world, NULL, NULL));
    run_ticks(world, 1);
    assert_int_equal(path_of(world, first)->state, ASH_PATH_UNREACHABLE);
}

static void the_oldest_request_is_served_first_and_a_cancelled_one_never(void **state) {
    ash_world *world = *state;
    set_up_rocks(world, 10);
    const ash_entity newer = ash_spawn_with(world, ASH_DEFAULT(ash_path));
    const ash_entity cancelled = ask(world, far_corner, near_corner);
    const ash_entity older = ask(world, near_corner, far_corner);
    run_ticks(world, 1);

    ash_edit(world, cancelled, ash_path)->state = ASH_PATH_NONE;
    assert_ok(ash_set(world, newer, ash_path, {ASH_PATH_WANTED, near_corner, .goal = {1, 0}}));
    ticks_to_answer(world, newer);

    assert_int_equal(path_of(world, older)->state, ASH_PATH_FOUND);
    assert_int_equal(path_of(world, cancelled)->state, ASH_PATH_NONE);
}

static void a_crowd_shares_one_field_of_shortest_paths(void **state) {
    ash_world *world = *state;
    ash_entity crowd[12];
    set_up_rocks(world, 300);
    ask_as_crowd(world, crowd, 12, far_corner);

    assert_true(ticks_to_answer(world, crowd[0]) > 1);

    assert_true(ash_alive(world, path_of(world, crowd[0])->field));
    for (size_t i = 0; i < 12; i++) {
        assert_same(path_of(world, crowd[i])->field, path_of(world, crowd[0])->field);
        assert_shortest(world, crowd[i]);
    }
}

static void a_latecomer_joins_a_field_only_while_it_is_still_shortest(void **state) {
    ash_world *world = *state;
    ash_entity crowd[8];
    set_up_rocks(world, 0);
    ask_as_crowd(world, crowd, 8, (ash_cell){0, 10});
    run_ticks(world, 1);

    const ash_entity inside = ask(world, (ash_cell){0, 10}, (ash_cell){0, 10});
    const ash_entity beyond = ask(world, far_corner, (ash_cell){0, 10});
    run_ticks(world, 1);
    flip(world, (ash_cell){5, 5});
    const ash_entity after_change = ask(world, near_corner, (ash_cell){0, 10});
    run_ticks(world, 1);

    assert_same(path_of(world, inside)->field, path_of(world, crowd[0])->field);
    assert_same(path_of(world, beyond)->field, ASH_NO_ENTITY);
    assert_same(path_of(world, after_change)->field, ASH_NO_ENTITY);
    assert_shortest(world, inside);
    assert_shortest(world, after_change);
}

static void a_field_goes_once_nobody_follows_it(void **state) {
    ash_world *world = *state;
    ash_entity crowd[8];
    set_up_rocks(world, 0);
    ask_as_crowd(world, crowd, 8, far_corner);
    run_ticks(world, 1);
    const ash_entity field = path_of(world, crowd[0])->field;

    for (size_t i = 0; i < 8; i++) {
        run_ticks(world, 40);
        assert_true(ash_alive(world, field));
        assert_ok(ash_despawn(world, crowd[i]));
    }
    run_ticks(world, 40);

    assert_false(ash_alive(world, field));
}

static void a_path_that_is_blocked_is_found_again(void **state) {
    ash_world *world = *state;
    ash_entity askers[9];
    set_up_rocks(world, 0);
    ask_as_crowd(world, askers, 8, far_corner);
    askers[8] = ask(world, far_corner, near_corner);
    run_ticks(world, 2);

    for (size_t i = 7; i < 9; i++) {
        ash_cell corners[8];
        const ash_cell start = path_of(world, askers[i])->start;
        assert_int_equal(ash_path_corners(world, askers[i], start, corners, 8), 8);
        flip(world, corners[7]);
        run_ticks(world, 2);
        assert_shortest(world, askers[i]);
    }
}

static void a_search_finishes_though_the_terrain_changes_every_tick(void **state) {
    ash_world *world = *state;
    set_up_rocks(world, 20);
    const ash_entity entity = ask(world, near_corner, far_corner);

    for (uint32_t tick = 0; tick < 200 && path_of(world, entity)->state < ASH_PATH_FOUND; tick++) {
        flip(world, (ash_cell){30, 7});
        run_ticks(world, 1);
    }

    assert_shortest(world, entity);
}

/* Asks for lone paths and crowds' paths, and changes the terrain, as the tick decides. */
static void stir(ash_iter *it) {
    ash_rng rng = ash_rng_open(it->world, "stir", ASH_NO_ENTITY);
    const uint32_t choice = ash_rng_below(&rng, 16);
    const ash_cell cell = grid_any_cell(&map, &rng);

    if (choice == 0) {
        ash_entity crowd[8];
        ask_as_crowd(it->world, crowd, 8, cell);
    } else if (choice < 4) {
        ask(it->world, near_corner, cell);
    } else if (choice < 7) {
        ash_terrain_set_open(it->world, cell, !ash_terrain_is_open(it->world, cell));
    }
}

static ash_world *stirred_world(void) {
    ash_world *world = ash_world_create(NULL, NULL);

    set_up_rocks(world, 120);
    assert_ok(ash_system_add(world, &(ash_system_desc){.name = "stir", .run = stir}, NULL));
    return world;
}

static void reload(ash_world *world) {
    ash_bytes save = {0};

    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_load(world, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    ash_bytes_release(&save);
}

static void answers_come_on_the_same_tick_warm_cold_restored_and_loaded(void **state) {
    (void)state;
    ash_world *warm = stirred_world();
    ash_world *others[] = {stirred_world(), stirred_world(), stirred_world(), stirred_world()};

    for (uint64_t tick = 0; tick < 200; tick++) {
        ash_go_cold(others[0]);
        reload(others[1]);
        assert_ok(ash_checkpoint(others[2], NULL));
        run_ticks(others[2], (uint32_t)tick % 4);
        assert_ok(ash_restore(others[2], tick, NULL, NULL));

        run_ticks(warm, 1);
        for (size_t i = 0; i < COUNT_OF(others); i++) {
            (i == 3 ? run_sync_ticks : run_ticks)(others[i], 1);
            assert_int_equal(ash_hash(others[i]), ash_hash(warm));
        }
    }

    ash_world_destroy(warm);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        ash_world_destroy(others[i]);
    }
}

static ash_status find_both_kinds(ash_world *world) {
    ash_status status = ash_paths_install(world, NULL, NULL);
    if (status == ASH_OK) {
        status = ash_terrain_set(world, &(ash_terrain_map){.width = 70, .height = 70}, NULL);
    }
    for (int32_t i = 0; i < 9 && status == ASH_OK; i++) {
        status = ask(world, near_corner, (ash_cell){69, i ? 69 : 5}).bits ? ASH_OK : ASH_NO_MEMORY;
    }
    return status == ASH_OK ? try_ticks(world, 34) : status;
}

static void paths_survive_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_scenario, &(scenario){find_both_kinds});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_smaller_budget_takes_more_ticks_to_give_a_shortest_path),
        world_test(a_path_to_its_own_start_is_one_corner),
        world_test(an_unreachable_goal_is_answered_at_once_behind_a_long_queue),
        world_test(the_oldest_request_is_served_first_and_a_cancelled_one_never),
        world_test(a_crowd_shares_one_field_of_shortest_paths),
        world_test(a_latecomer_joins_a_field_only_while_it_is_still_shortest),
        world_test(a_field_goes_once_nobody_follows_it),
        world_test(a_path_that_is_blocked_is_found_again),
        world_test(a_search_finishes_though_the_terrain_changes_every_tick),
        cmocka_unit_test(answers_come_on_the_same_tick_warm_cold_restored_and_loaded),
        cmocka_unit_test(paths_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

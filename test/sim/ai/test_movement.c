/* test_movement.c: walking, separation and group arrival. */
#include "sim/ai/movement.h"
#include "test/sim/ai/grids.h"

enum { CROWD = 400 };

static grid map;

static void set_up_ground(ash_world *world, uint32_t width, uint32_t height) {
    assert_ok(ash_movement_install(world, NULL, NULL));
    assert_ok(ash_movement_install(world, NULL, NULL));
    use_open_ground(world, width, height);
}

static ash_entity spawn_at(ash_world *world, float x, float y) {
    return ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {x, y, 0}}),
                          ASH_VALUE(ash_mover, {.speed = 8, .radius = 0.4F}));
}

static ash_vec3 position_of(const ash_world *world, ash_entity unit) {
    return ash_get(world, unit, ash_transform)->position;
}

static uint32_t state_of(const ash_world *world, ash_entity unit) {
    return ash_get(world, unit, ash_mover)->state;
}

static float distance_to(const ash_world *world, ash_entity unit, float x, float y) {
    return ash_vec3_distance(position_of(world, unit), (ash_vec3){x, y, 0});
}

static ash_entity send(ash_world *world, ash_entity unit, float x, float y, uint32_t order) {
    assert_ok(ash_move(world, unit, &(ash_move_desc){.goal = {x, y, 0}, .order = order}));
    return unit;
}

/* Returns the ticks until no unit walks. On the way, none may stand on a blocked cell. */
static uint32_t walk_until_stopped(ash_world *world, const ash_entity *units, uint32_t count) {
    const ash_terrain terrain = *ash_resource(world, ash_terrain);

    for (uint32_t ticks = 1; ticks < 3000; ticks++) {
        run_ticks(world, 1);
        bool walking = false;
        for (uint32_t i = 0; i < count; i++) {
            const ash_cell cell = ash_terrain_cell(&terrain, position_of(world, units[i]));
            assert_true(ash_terrain_is_open(world, cell));
            walking |= state_of(world, units[i]) == ASH_MOVE_WALKING;
        }
        if (!walking) {
            return ticks;
        }
    }
    fail_msg("units are still walking");
    return 0;
}

static void assert_at_rest(ash_world *world, const ash_entity *units, uint32_t count) {
    ash_vec3 places[CROWD];
    run_ticks(world, 302);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = position_of(world, units[i]);
    }

    for (uint32_t tick = 0; tick < 5; tick++) {
        run_ticks(world, 1);
        for (uint32_t i = 0; i < count; i++) {
            assert_true(distance_to(world, units[i], places[i].x, places[i].y) == 0);
        }
    }
}

static float least_gap(const ash_world *world, const ash_entity *units, uint32_t count) {
    float least = FLT_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const ash_vec3 place = position_of(world, units[i]);
        for (uint32_t other = 0; other < i; other++) {
            least = fminf(least, distance_to(world, units[other], place.x, place.y));
        }
    }
    return least;
}

static void with_no_terrain_a_mover_walks_straight_at_its_speed(void **state) {
    ash_world *world = *state;
    assert_ok(ash_movement_install(world, NULL, NULL));
    const ash_entity unit = send(world, spawn_at(world, 0, 0), -12, 16, 0);

    run_ticks(world, 75);
    assert_true(distance_to(world, unit, -6, 8) < 0.01F);

    run_ticks(world, 80);
    assert_int_equal(state_of(world, unit), ASH_MOVE_ARRIVED);
    assert_true(distance_to(world, unit, -12, 16) <= 0.4F);
}

static void a_mover_stops_within_its_range_or_when_told(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    const ash_entity unit = spawn_at(world, 2, 2);
    assert_ok(ash_move(world, unit, &(ash_move_desc){.goal = {22, 2, 0}, .range = 5}));
    walk_until_stopped(world, &unit, 1);
    assert_float_equal(position_of(world, unit).x, 17.1F, 0.15F);

    send(world, unit, 2, 2, 0);
    assert_ok(ash_move(world, unit, NULL));
    run_ticks(world, 10);
    assert_int_equal(state_of(world, unit), ASH_MOVE_IDLE);
    assert_float_equal(position_of(world, unit).x, 17.1F, 0.15F);
}

static void a_mover_crosses_any_grid_about_as_fast_as_its_shortest_path(void **state) {
    ash_world *world = *state;
    static uint64_t costs[GRID_CELLS];
    ash_rng rng = {1};
    set_up_ground(world, 1, 1);

    for (uint32_t round = 0; round < 80; round++) {
        grid_scatter(&map, &rng, 28, 28, round / 2);
        const ash_cell start = grid_any_cell(&map, &rng);
        const ash_cell goal = grid_any_cell(&map, &rng);
        map.open[start.y * 28 + start.x] = map.open[goal.y * 28 + goal.x] = 1;
        use_grid(world, &map);
        grid_costs(&map, goal, costs);

        const ash_entity unit = spawn_at(world, (float)start.x + 0.9F, (float)start.y + 0.2F);
        send(world, unit, (float)goal.x + 0.1F, (float)goal.y + 0.7F, 0);
        const uint32_t ticks = walk_until_stopped(world, &unit, 1);

        const uint64_t cost = costs[start.y * 28 + start.x];
        assert_int_equal(state_of(world, unit),
                         cost == NO_PATH ? ASH_MOVE_UNREACHABLE : ASH_MOVE_ARRIVED);
        assert_in_range(ticks, 1, cost == NO_PATH ? 2 : cost * 8 / ASH_STRAIGHT_COST + 12);
        assert_ok(ash_despawn(world, unit));
    }
}

static void a_mover_goes_round_a_wall_built_across_its_way(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    const ash_entity unit = send(world, spawn_at(world, 2, 2), 30, 2, 0);
    run_ticks(world, 20);
    set_box(world, (ash_cell){10, 0}, (ash_cell){10, 20}, false);
    run_ticks(world, 40);
    set_box(world, (ash_cell){10, 21}, (ash_cell){10, 28}, false);

    walk_until_stopped(world, &unit, 1);

    assert_true(distance_to(world, unit, 30, 2) <= 0.4F);
}

static void a_blocked_goal_or_start_means_the_nearest_open_cell(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 64, 64);
    const ash_entity unit = send(world, spawn_at(world, 2.5F, 2.5F), 20.5F, 11.5F, 0);
    set_box(world, (ash_cell){1, 1}, (ash_cell){3, 3}, false);
    set_box(world, (ash_cell){10, 10}, (ash_cell){63, 63}, false);

    run_ticks(world, 300);
    assert_int_equal(state_of(world, unit), ASH_MOVE_ARRIVED);
    assert_true(distance_to(world, unit, 20.5F, 9.5F) <= 0.4F);

    send(world, unit, 50, 50, 0);
    run_ticks(world, 1);
    assert_int_equal(state_of(world, unit), ASH_MOVE_UNREACHABLE);
}

static void a_chase_gains_on_a_goal_that_moves_every_tick(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    set_box(world, (ash_cell){16, 0}, (ash_cell){16, 25}, false);
    const ash_entity unit = spawn_at(world, 2, 2);

    for (uint32_t tick = 0; tick < 500; tick++) {
        send(world, unit, tick % 2 ? 25.8F : 26.2F, 2, 0);
        run_ticks(world, 1);
    }

    assert_true(distance_to(world, unit, 26, 2) < 1);
}

static void four_hundred_units_come_to_rest_after_one_order(void **state) {
    ash_world *world = *state;
    ash_entity units[CROWD];
    set_up_ground(world, 96, 48);
    set_box(world, (ash_cell){32, 0}, (ash_cell){33, 47}, false);
    set_box(world, (ash_cell){32, 30}, (ash_cell){33, 37}, true);
    for (uint32_t i = 0; i < CROWD; i++) {
        const uint32_t rank = i / 20;
        units[i] =
            send(world, spawn_at(world, 2.5F + (float)(i % 20), 2.5F + (float)rank), 76, 20, 1);
    }

    walk_until_stopped(world, units, CROWD);
    assert_at_rest(world, units, CROWD);

    assert_true(least_gap(world, units, CROWD) > 0.65F);
    float nearest = FLT_MAX;
    for (uint32_t i = 0; i < CROWD; i++) {
        assert_int_equal(state_of(world, units[i]), ASH_MOVE_ARRIVED);
        assert_true(position_of(world, units[i]).x > 34);
        nearest = fminf(nearest, distance_to(world, units[i], 76, 20));
    }
    assert_true(nearest < 1);
}

static void arrival_spreads_only_within_one_order(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    const ash_entity units[] = {send(world, spawn_at(world, 10, 5), 10, 5, 1),
                                send(world, spawn_at(world, 2, 5), 20, 5, 1),
                                send(world, spawn_at(world, 10, 15), 10, 15, 2),
                                send(world, spawn_at(world, 2, 15), 20, 15, 3)};

    walk_until_stopped(world, units, 4);

    assert_true(distance_to(world, units[1], 10, 5) < 1);
    assert_true(distance_to(world, units[3], 20, 15) <= 0.4F);
}

static void two_crowds_pass_each_other_in_a_corridor(void **state) {
    ash_world *world = *state;
    ash_entity units[60];
    set_up_ground(world, 80, 3);
    for (uint32_t i = 0; i < 30; i++) {
        const uint32_t rank = i / 3;
        const float y = 0.5F + (float)(i % 3);
        units[i] = send(world, spawn_at(world, 20.5F + (float)rank, y), 75, 1.5F, 1);
        units[30 + i] = send(world, spawn_at(world, 59.5F - (float)rank, y), 5, 1.5F, 2);
    }

    walk_until_stopped(world, units, 60);

    for (uint32_t i = 0; i < 60; i++) {
        assert_int_equal(position_of(world, units[i]).x > 40, i < 30);
    }
}

static void a_pile_on_one_spot_spreads_out(void **state) {
    ash_world *world = *state;
    ash_entity units[40];
    set_up_ground(world, 32, 32);
    for (uint32_t i = 0; i < 40; i++) {
        units[i] = spawn_at(world, 16, 16);
    }

    assert_at_rest(world, units, 40);

    assert_true(least_gap(world, units, 40) > 0.7F);
}

static void a_crowd_with_no_room_still_comes_to_rest(void **state) {
    ash_world *world = *state;
    ash_entity units[30];
    set_up_ground(world, 2, 2);
    for (uint32_t i = 0; i < 30; i++) {
        units[i] = send(world, spawn_at(world, 0.5F, 0.5F), 1.5F, 1.5F, 1);
    }

    walk_until_stopped(world, units, 30);

    assert_at_rest(world, units, 30);
}

static void a_walker_goes_round_a_mover_with_no_speed(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    const ash_entity post = spawn_at(world, 16, 16);
    assert_ok(ash_set(world, post, ash_mover, {.radius = 2}));
    const ash_entity unit = send(world, spawn_at(world, 8, 16), 24, 16, 0);

    for (uint32_t tick = 0; tick < 240; tick++) {
        run_ticks(world, 1);
        assert_true(distance_to(world, unit, 16, 16) > 1.8F);
    }

    assert_int_equal(state_of(world, unit), ASH_MOVE_ARRIVED);
    assert_true(distance_to(world, post, 16, 16) == 0);
}

static ash_entity spawn_post(ash_world *world, float x, float y, float radius) {
    return ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {x, y, 0}}),
                          ASH_VALUE(ash_mover, {.radius = radius}));
}

static void a_walker_takes_the_open_side_of_a_post_that_stands_against_a_wall(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    set_box(world, (ash_cell){0, 0}, (ash_cell){31, 9}, false);
    spawn_post(world, 16, 11, 1.5F);
    const ash_entity unit = send(world, spawn_at(world, 8, 10.5F), 24, 10.5F, 0);

    for (uint32_t tick = 0; tick < 200; tick++) {
        run_ticks(world, 1);
        assert_true(distance_to(world, unit, 16, 11) > 1.7F);
    }

    assert_int_equal(state_of(world, unit), ASH_MOVE_ARRIVED);
}

static void a_goal_under_a_post_means_the_nearest_place_beside_it(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 32);
    spawn_post(world, 16, 16, 3);
    const ash_entity unit = send(world, spawn_at(world, 4, 16), 16, 17.5F, 0);

    walk_until_stopped(world, &unit, 1);

    assert_int_equal(state_of(world, unit), ASH_MOVE_ARRIVED);
    assert_true(distance_to(world, unit, 16, 16) > 3.2F);
    assert_true(distance_to(world, unit, 16, 17.5F) < 2.7F);
}

static void no_posts_among_any_walls_hold_a_walker_for_ever(void **state) {
    ash_world *world = *state;
    ash_rng rng = {4};
    set_up_ground(world, 1, 1);

    for (uint32_t round = 0; round < 300; round++) {
        grid_scatter(&map, &rng, 14, 14, round % 30);
        const ash_cell start = grid_any_cell(&map, &rng);
        map.open[start.y * 14 + start.x] = 1;
        use_grid(world, &map);

        ash_entity movers[13] = {spawn_at(world, (float)start.x + 0.5F, (float)start.y + 0.5F)};
        ash_edit(world, movers[0], ash_mover)->speed = ash_rng_float(&rng, 4, 30);
        for (uint32_t i = 1; i <= 1 + round % 12; i++) {
            const ash_cell cell = grid_any_cell(&map, &rng);
            const float shift = round % 2 ? 0.5F : ash_rng_float(&rng, 0, 1);
            movers[i] = spawn_post(world, (float)cell.x + shift, (float)cell.y + 0.5F,
                                   round % 5 ? 0.4F : ash_rng_float(&rng, 0.1F, 3));
        }

        const float x = ash_rng_float(&rng, 0, 14);
        send(world, movers[0], x, ash_rng_float(&rng, 0, 14), 0);
        walk_until_stopped(world, movers, 1);
        for (size_t i = 0; i < COUNT_OF(movers); i++) {
            (void)ash_despawn(world, movers[i]);
        }
    }
}

static void wide_strangers_do_not_pin_each_other_among_walls(void **state) {
    ash_world *world = *state;
    ash_rng rng = {8};
    set_up_ground(world, 1, 1);

    for (uint32_t round = 0; round < 150; round++) {
        ash_entity units[6];
        ash_cell starts[6];
        grid_scatter(&map, &rng, 14, 14, 15);
        for (size_t i = 0; i < 6; i++) {
            starts[i] = grid_any_cell(&map, &rng);
            map.open[starts[i].y * 14 + starts[i].x] = 1;
        }
        use_grid(world, &map);

        for (size_t i = 0; i < 6; i++) {
            units[i] = spawn_at(world, (float)starts[i].x + 0.5F, (float)starts[i].y + 0.5F);
            ash_edit(world, units[i], ash_mover)->radius = 1;
            send(world, units[i], 7.3F, 7.3F, 0);
        }
        walk_until_stopped(world, units, 6);
        for (size_t i = 0; i < 6; i++) {
            assert_ok(ash_despawn(world, units[i]));
        }
    }
}

/* The least distance from a point to any cell that a path joins to the one that `costs` lead to. */
static float least_distance(const uint64_t *costs, ash_vec3 point) {
    float least = FLT_MAX;
    for (int32_t y = 0; y < map.height; y++) {
        for (int32_t x = 0; x < map.width; x++) {
            const ash_vec3 nearest = {ash_clamp(point.x, (float)x, (float)x + 1),
                                      ash_clamp(point.y, (float)y, (float)y + 1), 0};
            if (costs[y * map.width + x] != NO_PATH) {
                least = fminf(least, ash_vec3_distance(nearest, point));
            }
        }
    }
    return least;
}

static void a_mover_ends_in_range_or_at_the_nearest_place_that_it_can_reach(void **state) {
    ash_world *world = *state;
    static uint64_t costs[GRID_CELLS];
    ash_rng rng = {6};
    set_up_ground(world, 1, 1);

    for (uint32_t round = 0; round < 200; round++) {
        grid_scatter(&map, &rng, 70, 8, 25 + round % 20);
        const ash_cell start = grid_any_cell(&map, &rng);
        map.open[start.y * 70 + start.x] = 1;
        use_grid(world, &map);
        grid_costs(&map, start, costs);

        const float x = ash_rng_float(&rng, 0, 70);
        const ash_move_desc move = {{x, ash_rng_float(&rng, 0, 8), 0},
                                    .range = (float)(round % 3 * 5)};
        const ash_entity unit = spawn_at(world, (float)start.x + 0.5F, (float)start.y + 0.5F);
        assert_ok(ash_move(world, unit, &move));
        walk_until_stopped(world, &unit, 1);

        const float least = least_distance(costs, move.goal);
        const float distance = distance_to(world, unit, move.goal.x, move.goal.y);
        const bool arrived = state_of(world, unit) == ASH_MOVE_ARRIVED;
        if (least + 0.1F < move.range) {
            assert_true(arrived && distance <= move.range);
        } else if (!grid_is_open(&map, (ash_cell){(int32_t)move.goal.x, (int32_t)move.goal.y})) {
            assert_true(arrived && distance < least + 1.2F);
        } else if (least > move.range + 0.4F) {
            assert_int_equal(state_of(world, unit), ASH_MOVE_UNREACHABLE);
        }
        assert_ok(ash_despawn(world, unit));
    }
}

static void a_mover_keeps_to_its_own_bank_though_there_is_a_bridge(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 32, 64);
    set_box(world, (ash_cell){15, 0}, (ash_cell){17, 60}, false);
    const ash_entity units[] = {send(world, spawn_at(world, 2, 5.5F), 16.5F, 5.5F, 0),
                                send(world, spawn_at(world, 30, 9.5F), 16.5F, 9.5F, 0),
                                spawn_at(world, 2, 20)};
    assert_ok(ash_move(world, units[2], &(ash_move_desc){.goal = {20, 20, 0}, .range = 8}));

    assert_in_range(walk_until_stopped(world, units, 3), 1, 110);

    assert_true(distance_to(world, units[0], 14.5F, 5.5F) <= 0.4F);
    assert_true(distance_to(world, units[1], 18.5F, 9.5F) <= 0.4F);
    assert_true(distance_to(world, units[2], 12, 20) < 0.2F);
}

static void a_goal_far_off_any_side_of_the_grid_means_that_edge(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 16, 16);
    const ash_entity units[] = {send(world, spawn_at(world, 8, 3.5F), -1e9F, 3.5F, 0),
                                send(world, spawn_at(world, 8, 9.5F), 1e9F, 9.5F, 0)};

    walk_until_stopped(world, units, 2);

    assert_true(distance_to(world, units[0], 0.5F, 3.5F) <= 0.4F);
    assert_true(distance_to(world, units[1], 15.5F, 9.5F) <= 0.4F);
}

static void a_move_needs_a_mover_a_transform_and_a_finite_goal(void **state) {
    ash_world *world = *state;
    set_up_ground(world, 8, 8);

    assert_int_equal(ash_move(world, ASH_NO_ENTITY, NULL), ASH_STALE);
    assert_int_equal(ash_move(world, ash_spawn(world, NULL), NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_move(world, ash_spawn_with(world, ASH_DEFAULT(ash_mover)),
                              &(ash_move_desc){.goal.x = 1}),
                     ASH_NOT_FOUND);
    assert_int_equal(ash_move(world, spawn_at(world, 1, 1), &(ash_move_desc){.goal.x = NAN}),
                     ASH_INVALID);
}

static ash_status set_up_march(ash_world *world) {
    ash_status status = ash_movement_install(world, &(ash_movement_desc){.piece_rows = 4}, NULL);
    if (status == ASH_OK) {
        status = ash_terrain_set(world, &(ash_terrain_map){.width = 16, .height = 8}, NULL);
    }
    if (status == ASH_OK) {
        set_box(world, (ash_cell){8, 0}, (ash_cell){8, 5}, false);
    }

    for (uint32_t i = 0; i < 12 && status == ASH_OK; i++) {
        const ash_move_desc move = {.goal = {14, i < 10 ? 1.0F : 3.0F, 0}, .order = 1};
        const ash_entity unit = spawn_at(world, 1 + (float)i / 2, 1);
        status = unit.bits ? ash_move(world, unit, &move) : ASH_NO_MEMORY;
    }
    if (status == ASH_OK && !spawn_post(world, 8.5F, 6.8F, 1).bits) {
        status = ASH_NO_MEMORY;
    }
    return status == ASH_OK ? try_ticks(world, 3) : status;
}

static void a_march_passes_the_sync_test(void **state) {
    assert_ok(set_up_march(*state));

    run_sync_ticks(*state, 150);
}

static void a_march_survives_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_scenario, &(scenario){set_up_march});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(with_no_terrain_a_mover_walks_straight_at_its_speed),
        world_test(a_mover_stops_within_its_range_or_when_told),
        world_test(a_mover_crosses_any_grid_about_as_fast_as_its_shortest_path),
        world_test(a_mover_goes_round_a_wall_built_across_its_way),
        world_test(a_blocked_goal_or_start_means_the_nearest_open_cell),
        world_test(a_chase_gains_on_a_goal_that_moves_every_tick),
        world_test(four_hundred_units_come_to_rest_after_one_order),
        world_test(arrival_spreads_only_within_one_order),
        world_test(two_crowds_pass_each_other_in_a_corridor),
        world_test(a_pile_on_one_spot_spreads_out),
        world_test(a_crowd_with_no_room_still_comes_to_rest),
        world_test(a_walker_goes_round_a_mover_with_no_speed),
        world_test(a_walker_takes_the_open_side_of_a_post_that_stands_against_a_wall),
        world_test(a_goal_under_a_post_means_the_nearest_place_beside_it),
        world_test(no_posts_among_any_walls_hold_a_walker_for_ever),
        world_test(wide_strangers_do_not_pin_each_other_among_walls),
        world_test(a_mover_ends_in_range_or_at_the_nearest_place_that_it_can_reach),
        world_test(a_mover_keeps_to_its_own_bank_though_there_is_a_bridge),
        world_test(a_goal_far_off_any_side_of_the_grid_means_that_edge),
        world_test(a_move_needs_a_mover_a_transform_and_a_finite_goal),
        world_test(a_march_passes_the_sync_test),
        cmocka_unit_test(a_march_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

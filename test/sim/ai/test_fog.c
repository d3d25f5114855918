/* test_fog.c: fog of war, and the request that asks it whether a place is exposed. */
#include "sim/ai/exposure.h"
#include "test/sim/ai/grids.h"
#include "test/sim/base/faults.h"

#include <stdlib.h>

enum { WIDTH = 80, HEIGHT = 70, CELLS = WIDTH * HEIGHT };

static uint8_t heights[CELLS];

/* Ground with a plateau from x = 20 to 29, and `bumps` random higher cells. */
static void set_up_hills(ash_world *world, uint32_t bumps) {
    ash_rng rng = {1};
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        heights[cell] = cell % WIDTH / 10 == 2;
    }
    for (uint32_t i = 0; i < bumps; i++) {
        heights[ash_rng_below(&rng, CELLS)]++;
    }

    assert_ok(ash_exposure_install(world, NULL, NULL));
    assert_ok(ash_fog_install(world, NULL, NULL));
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){WIDTH, HEIGHT, .heights = heights}, NULL));
}

static ash_entity spawn_viewer(ash_world *world, uint32_t team, float x, float y, float radius) {
    return ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {x, y, 0}}),
                          ASH_VALUE(ash_team, {team}), ASH_VALUE(ash_sight, {.radius = radius}));
}

static void sight_has_a_radius_and_leaves_cells_seen(void **state) {
    ash_world *world = *state;
    set_up_hills(world, 0);
    const ash_entity scout = spawn_viewer(world, 1, 60.5F, 60.5F, 5);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){60, 60}), ASH_FOG_UNSEEN);

    run_ticks(world, 1);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){64, 63}), ASH_FOG_VISIBLE);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){64, 64}), ASH_FOG_UNSEEN);
    assert_int_equal(ash_fog_at(world, 2, (ash_cell){60, 60}), ASH_FOG_UNSEEN);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){-1, 60}), ASH_FOG_UNSEEN);

    assert_ok(ash_despawn(world, scout));
    run_ticks(world, 1);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){64, 63}), ASH_FOG_SEEN);
}

static void higher_ground_sees_down_and_is_not_seen_from_below(void **state) {
    ash_world *world = *state;
    set_up_hills(world, 0);
    const ash_entity below = spawn_viewer(world, 1, 18, 10, 15);
    const ash_entity above = spawn_viewer(world, 2, 22, 10, 15);
    run_ticks(world, 1);

    assert_true(ash_fog_hidden(world, 1, above));
    assert_false(ash_fog_hidden(world, 2, below));
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){31, 10}), ASH_FOG_UNSEEN);

    ash_edit(world, below, ash_sight)->elevation = 1;
    run_ticks(world, 1);
    assert_false(ash_fog_hidden(world, 1, above));
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){31, 10}), ASH_FOG_VISIBLE);
}

static void only_enemies_with_a_place_are_hidden(void **state) {
    ash_world *world = *state;
    set_up_hills(world, 0);
    const ash_entity own = spawn_viewer(world, 1, -50, 5, 3);
    const ash_entity neutral = spawn_viewer(world, 0, 5, 5, 3);
    const ash_entity enemy = spawn_viewer(world, 2, 5, 5, 3);
    const ash_entity enemy_player = ash_spawn_with(world, ASH_VALUE(ash_team, {2}));
    spawn_viewer(world, UINT32_MAX, 5, 5, 3);
    assert_tick_faults(world, "only teams 1 to 255 can see");

    assert_true(ash_fog_hidden(world, 1, enemy));
    assert_true(ash_fog_hidden(world, UINT32_MAX, enemy));
    assert_false(ash_fog_hidden(world, 0, enemy));
    assert_false(ash_fog_hidden(world, 1, own));
    assert_false(ash_fog_hidden(world, 1, neutral));
    assert_false(ash_fog_hidden(world, 1, enemy_player));
}

static void there_is_no_fog_without_the_module_or_in_a_replica(void **state) {
    ash_world *worlds[] = {*state, ash_world_create(&(ash_world_desc){.replica = true}, NULL)};
    assert_ok(ash_fog_install(worlds[1], NULL, NULL));

    for (size_t i = 0; i < 2; i++) {
        uint8_t states[4];
        use_open_ground(worlds[i], 2, 2);
        assert_false(ash_fog_hidden(worlds[i], 1, spawn_viewer(worlds[i], 2, 1, 1, 1)));
        assert_int_equal(ash_fog_at(worlds[i], 1, (ash_cell){0, 0}), ASH_FOG_VISIBLE);
        assert_true(ash_fog_exposed(worlds[i], 1, (ash_vec3){0, 0, 0}));
        assert_int_equal(ash_fog_copy(worlds[i], 1, states, 3), ASH_INVALID);
        assert_ok(ash_fog_copy(worlds[i], 1, states, 4));
        assert_int_equal(states[3], ASH_FOG_VISIBLE);
    }
    ash_world_destroy(worlds[1]);
}

static void other_terrain_starts_unseen_and_none_leaves_nothing(void **state) {
    ash_world *world = *state;
    set_up_hills(world, 0);
    const ash_entity scout = spawn_viewer(world, 1, 5, 5, 3);
    run_ticks(world, 1);
    assert_ok(ash_despawn(world, scout));

    use_open_ground(world, 10, 10);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){5, 5}), ASH_FOG_UNSEEN);
    run_ticks(world, 1);
    assert_int_equal(ash_fog_at(world, 1, (ash_cell){5, 5}), ASH_FOG_UNSEEN);

    spawn_viewer(world, 1, 5, 5, 3);
    run_ticks(world, 1);
    assert_ok(ash_terrain_set(world, NULL, NULL));
    run_ticks(world, 1);
    assert_int_equal(ash_world_stats(world).entities, 1);
}

static bool is_higher(ash_cell from, ash_cell to, int32_t step, int32_t side) {
    const bool steep = abs(to.y - from.y) > abs(to.x - from.x);
    const int32_t x = from.x + (steep ? side : to.x > from.x ? step : -step);
    const int32_t y = from.y + (!steep ? side : to.y > from.y ? step : -step);

    return heights[y * WIDTH + x] > heights[from.y * WIDTH + from.x];
}

/* The model: at each step along the longer axis, no cell within half a cell of the line is higher,
 * and where the line changes lane, it does not pass between two that are. */
static bool model_sees(ash_cell from, int32_t radius, ash_cell to) {
    const int32_t dx = to.x - from.x;
    const int32_t dy = to.y - from.y;
    const bool steep = abs(dy) > abs(dx);
    const int32_t depth = steep ? abs(dy) : abs(dx);
    if (dx * dx + dy * dy > radius * radius) {
        return false;
    }

    const int32_t across = steep ? dx : dy;
    int32_t lane = 0;
    for (int32_t step = 1; step <= depth; step++) {
        const int32_t old_lane = lane;
        for (int32_t side = -step; side <= step; side++) {
            if (2 * abs(side * depth - across * step) <= depth) {
                lane = side;
                if (is_higher(from, to, step, side)) {
                    return false;
                }
            }
        }
        if (is_higher(from, to, step - 1, lane) && is_higher(from, to, step, old_lane)) {
            return false;
        }
    }
    return true;
}

static void sight_never_reaches_a_cell_that_higher_ground_cuts_off(void **state) {
    ash_world *world = *state;
    static grid low;
    static uint64_t costs[GRID_CELLS];
    ash_rng rng = {5};
    assert_ok(ash_fog_install(world, NULL, NULL));

    for (uint32_t round = 0; round < 300; round++) {
        grid_scatter(&low, &rng, 14, 14, 20 + round / 10);
        const ash_cell eye = grid_any_cell(&low, &rng);
        low.open[eye.y * 14 + eye.x] = 1;
        for (uint32_t cell = 0; cell < 14 * 14; cell++) {
            heights[cell] = !low.open[cell];
        }

        assert_ok(ash_terrain_set(world, &(ash_terrain_map){14, 14, .heights = heights}, NULL));
        const ash_entity viewer = spawn_viewer(world, 1, (float)eye.x, (float)eye.y, 20);
        run_ticks(world, 1);

        grid_costs(&low, eye, costs);
        for (int32_t cell = 0; cell < 14 * 14; cell++) {
            const ash_fog_state fog = ash_fog_at(world, 1, (ash_cell){cell % 14, cell / 14});
            assert_true(fog != ASH_FOG_VISIBLE || costs[cell] != NO_PATH);
        }
        assert_ok(ash_despawn(world, viewer));
    }
}

static void model_look(const ash_world *world, ash_entity viewer, uint8_t *states) {
    const ash_vec3 position = ash_get(world, viewer, ash_transform)->position;
    const float radius = ash_get(world, viewer, ash_sight)->radius;
    const ash_cell from = {(int32_t)position.x, (int32_t)position.y};

    for (int32_t cell = 0; cell < CELLS; cell++) {
        if (model_sees(from, (int32_t)radius, (ash_cell){cell % WIDTH, cell / WIDTH})) {
            states[cell] = ASH_FOG_VISIBLE;
        }
    }
}

static ash_entity spawn_anywhere(ash_world *world, ash_rng *rng, uint32_t team, float most) {
    const float x = ash_rng_float(rng, 0, WIDTH);
    const float y = ash_rng_float(rng, 0, HEIGHT);

    return spawn_viewer(world, team, x, y, ash_rng_float(rng, 0, most));
}

static void fog_matches_a_model_as_viewers_come_move_and_go(void **state) {
    ash_world *world = *state;
    static uint8_t expected[2][CELLS];
    static uint8_t states[CELLS];
    ash_entity viewers[6] = {{0}};
    ash_rng rng = {2};
    set_up_hills(world, 150);

    for (uint32_t tick = 0; tick < 60; tick++) {
        for (uint32_t i = 0; i < 6; i++) {
            if (tick == 0 || ash_rng_below(&rng, 6) == 0) {
                ash_despawn(world, viewers[i]);
                viewers[i] = spawn_anywhere(world, &rng, 1 + i % 2, i < 2 ? 160 : 12);
            }
            ash_edit(world, viewers[i], ash_transform)->position.x *= 0.99F;
        }
        run_ticks(world, 1);

        for (uint32_t side = 0; side < 2; side++) {
            for (uint32_t cell = 0; cell < CELLS; cell++) {
                expected[side][cell] = expected[side][cell] ? ASH_FOG_SEEN : ASH_FOG_UNSEEN;
            }
            for (uint32_t i = side; i < 6; i += 2) {
                model_look(world, viewers[i], expected[side]);
            }
            assert_ok(ash_fog_copy(world, side + 1, states, CELLS));
            assert_memory_equal(states, expected[side], CELLS);
        }
    }
}

static void survivors_see_the_same_after_most_viewers_have_gone(void **state) {
    ash_world *world = *state;
    ash_entity viewers[200];
    ash_rng rng = {3};
    set_up_hills(world, 150);
    for (uint32_t i = 0; i < 200; i++) {
        viewers[i] = spawn_anywhere(world, &rng, 1, 6);
    }
    run_ticks(world, 1);

    for (uint32_t i = 0; i < 200; i++) {
        assert_ok(i % 10 ? ash_despawn(world, viewers[i]) : ASH_OK);
    }
    run_ticks(world, 2);

    run_sync_ticks(world, 1);
}

static void drift(ash_iter *it) {
    ash_transform *transform = ash_write(it, ash_transform);
    ASH_EACH(it, row) {
        transform[row].position.x += 0.7F;
    }
}

static void moving_viewers_pass_the_sync_test(void **state) {
    ash_world *world = *state;
    const ash_system_desc system = {
        .name = "drift", .run = drift, .query.terms = {ASH_WRITE(ash_transform)}};
    set_up_hills(world, 150);
    assert_ok(ash_system_add(world, &system, NULL));
    spawn_viewer(world, 1, 10, 60, 8);
    spawn_viewer(world, 3, 50, 10, 8);

    run_sync_ticks(world, 80);

    assert_int_equal(ash_fog_at(world, 1, (ash_cell){66, 60}), ASH_FOG_VISIBLE);
}

static bool is_exposed(ash_world *world, uint32_t team, float x, float y) {
    const ash_entity request =
        ash_request_raise(world, ASH_NO_ENTITY, ash_exposure, {{x, y, 0}, .team = team});
    assert_int_equal(ash_request_poll(world, request), ASH_REQUEST_PENDING);

    run_sync_ticks(world, 1);
    assert_int_equal(ash_request_poll(world, request), ASH_REQUEST_DONE);
    const bool in_sight = ash_get(world, request, ash_exposure)->in_sight;
    assert_ok(ash_request_cancel(world, request));
    return in_sight;
}

static void a_request_says_whether_an_enemy_sees_a_position(void **state) {
    ash_world *world = *state;
    set_up_hills(world, 0);
    spawn_viewer(world, 2, 18, 10, 6);

    assert_true(is_exposed(world, 1, 14, 10));
    assert_false(is_exposed(world, 1, 22, 10));
    assert_false(is_exposed(world, 2, 14, 10));

    assert_ok(ash_terrain_set(world, NULL, NULL));
    assert_true(is_exposed(world, 1, 22, 10));
    assert_false(is_exposed(world, 1, 25, 10));
    assert_false(is_exposed(world, 2, 22, 10));
}

static ash_status look_once(ash_world *world) {
    ash_status status = ash_exposure_install(world, NULL, NULL);
    if (status == ASH_OK) {
        status =
            ash_terrain_set(world, &(ash_terrain_map){WIDTH, HEIGHT, .heights = heights}, NULL);
    }
    if (status == ASH_OK &&
        (!spawn_viewer(world, 2, 63, 63, 5).bits ||
         !ash_request_raise(world, ASH_NO_ENTITY, ash_exposure, {.team = 1}).bits)) {
        status = ASH_NO_MEMORY;
    }
    return status == ASH_OK ? try_ticks(world, 2) : status;
}

static void fog_survives_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_scenario, &(scenario){look_once});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(sight_has_a_radius_and_leaves_cells_seen),
        world_test(higher_ground_sees_down_and_is_not_seen_from_below),
        world_test(only_enemies_with_a_place_are_hidden),
        world_test(there_is_no_fog_without_the_module_or_in_a_replica),
        world_test(other_terrain_starts_unseen_and_none_leaves_nothing),
        world_test(sight_never_reaches_a_cell_that_higher_ground_cuts_off),
        world_test(fog_matches_a_model_as_viewers_come_move_and_go),
        world_test(survivors_see_the_same_after_most_viewers_have_gone),
        world_test(moving_viewers_pass_the_sync_test),
        world_test(a_request_says_whether_an_enemy_sees_a_position),
        cmocka_unit_test(fog_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

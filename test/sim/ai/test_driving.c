/* test_driving.c: machines that trees, orders and controls move. Most rules are tested twice: with
 * a body, and without. */
#include "test/sim/ai/tanks.h"
#include "test/sim/ai/traffic.h"
#include "test/sim/ai/tree_fixtures.h"
#include "test/sim/physics/yard.h"

#include "sim/ai/leaves.h"
#include "sim/ai/movement.h"

#include <stdio.h>
#include <stdlib.h>

#define CELL 4.0F

typedef struct field {
    ash_world *world;
    bool has_bodies;
    traffic watch;
} field;

static int set_up(void **state, bool has_bodies) {
    field *self = calloc(1, sizeof *self);
    *state = self;
    self->world = ash_world_create(NULL, NULL);
    self->has_bodies = has_bodies;
    return ash_leaves_install(self->world, NULL, NULL) ||
           ash_physics_install(self->world, NULL, NULL);
}

static int with_bodies(void **state) {
    return set_up(state, true);
}

static int without_bodies(void **state) {
    return set_up(state, false);
}

static int tear_down(void **state) {
    ash_world_destroy(((field *)*state)->world);
    free(*state);
    return 0;
}

/* clang-format off */
#define both_tests(test) \
    {#test " (no body)", test, without_bodies, tear_down, NULL}, \
    {#test " (body)", test, with_bodies, tear_down, NULL}
/* clang-format on */
#define field_test(test) cmocka_unit_test_setup_teardown(test, without_bodies, tear_down)

/* Rows run from y = 0. '#' is a wall, and a digit is a height in metres. */
static void set_map(const field *self, uint32_t width, const char *cells) {
    uint8_t open[1024];
    uint8_t heights[1024];
    const uint32_t count = (uint32_t)strlen(cells);

    for (uint32_t i = 0; i < count; i++) {
        open[i] = cells[i] != '#';
        heights[i] = cells[i] >= '0' && cells[i] <= '9' ? (uint8_t)(cells[i] - '0') : 0;
    }
    const ash_terrain_map map = {width, count / width, open, heights, CELL, .level_height = 1};
    assert_ok(ash_terrain_set(self->world, &map, NULL));
}

static void set_open_map(const field *self) {
    assert_ok(ash_terrain_set(self->world, &(ash_terrain_map){40, 20, .cell_size = CELL}, NULL));
}

/* The near gap is wider than a tank, and too narrow for it to turn in. */
static void set_wall_map(const field *self) {
    set_map(self, 12,
            ".....#......"
            ".....#......"
            ".....#......"
            "............"
            ".....#......"
            ".....#......"
            ".....#......"
            "............"
            "............");
}

/* It is 5 metres by 3. */
static ash_entity spawn_tank(const field *self, float x, float y, float degrees) {
    ash_machine_desc desc = {tank_blueprint(self->world),
                             {x, y, 0},
                             ash_quat_yaw(degrees * ASH_PI / 180),
                             .block_size = 0.5F,
                             .values = ASH_VALUES(ASH_VALUE(ash_drive, {12}))};
    assert_ok(ash_machine_place(self->world, &desc, NULL));

    const ash_entity tank = ash_pool_take(self->world, &desc, NULL);
    assert_ok(self->has_bodies ? ash_add(self->world, tank, ash_body) : ASH_OK);
    return tank;
}

static ash_entity spawn_bunker(const field *self, float x, float y, float length, float width) {
    return ash_spawn_with(self->world, ASH_VALUE(ash_transform, {.position = {x, y, 2}}),
                          ASH_VALUE(ash_solid, {{length / 2, width / 2, 2}}));
}

static void play(field *self, uint32_t ticks) {
    ash_error err;
    while (ticks-- > 0) {
        run_ticks(self->world, 1);
        if (traffic_check(&self->watch, self->world, &err) != ASH_OK) {
            fail_msg("%s", err.message);
        }
    }
}

static void send(const field *self, ash_entity tank, float x, float y) {
    assert_ok(ash_move(self->world, tank, &(ash_move_desc){.goal = {x, y, 0}, .range = 1}));
}

static bool is_moving(const field *self, ash_entity tank) {
    return ash_get(self->world, tank, ash_mover)->state == ASH_MOVE_WALKING;
}

static ash_move_state finish(field *self, ash_entity tank) {
    for (uint32_t tick = 0; tick < 60 * SECOND && is_moving(self, tank); tick++) {
        play(self, 1);
    }
    return ash_get(self->world, tank, ash_mover)->state;
}

static float distance_from(const field *self, ash_entity tank, float x, float y) {
    const ash_vec3 at = position_of(self->world, tank);
    return ash_vec3_distance(at, ash_vec3_make(x, y, at.z));
}

/* ---- Trees and orders ---- */

static void a_tree_takes_a_machine_round_a_wall_by_the_gap_that_it_fits(void **state) {
    field *self = *state;
    set_wall_map(self);
    const ash_entity tank = spawn_tank(self, 8, 14, 0);
    const ash_tree_agent agent = {load_tree(self->world, V4("<MoveTo goal='40,14,0'/>"))};
    assert_ok(ash_set(self->world, tank, ash_tree_agent, agent));

    float furthest = 0;
    do {
        play(self, 1);
        furthest = fmaxf(furthest, position_of(self->world, tank).y);
    } while (ash_tree_result_of(self->world, tank) == ASH_TREE_RUNNING &&
             ash_tick(self->world) < 2000);

    assert_int_equal(ash_tree_result_of(self->world, tank), ASH_TREE_SUCCESS);
    assert_above(furthest, 29.5F);
    play(self, SECOND);
    assert_below(distance_from(self, tank, 40, 14), 1.1F);
    assert_below(speed_of(self->world, tank), 0.05F);
}

/* The tank is 3 metres wide and the gap 4, and it starts both in line with the gap and aside. */
static void with_no_other_way_it_squeezes_through_a_gap_too_narrow_to_turn_in(void **state) {
    static const float starts[] = {14, 5, 23};
    field *self = *state;
    set_map(self, 14,
            ".....###......"
            ".....###......"
            ".....###......"
            ".............."
            ".....###......"
            ".....###......"
            ".....###......");

    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const ash_entity tank = spawn_tank(self, 8, starts[i], 0);
        send(self, tank, 48, starts[i]);

        assert_int_equal(finish(self, tank), ASH_MOVE_ARRIVED);
        assert_below(distance_from(self, tank, 48, starts[i]), 1.1F);
        assert_ok(ash_pool_return(self->world, tank));
    }
}

static void a_gate_is_in_the_way_only_while_it_has_health(void **state) {
    field *self = *state;
    set_map(self, 12,
            "............"
            "............"
            "............");
    const ash_entity gate = spawn_bunker(self, 24, 6, 2, 12);
    const ash_entity tank = spawn_tank(self, 6, 6, 0);
    const ash_ray across = {{20, 6, 1}, {30, 6, 1}};
    assert_ok(ash_add(self->world, gate, ash_health));
    send(self, tank, 42, 6);
    assert_int_equal(finish(self, tank), ASH_MOVE_UNREACHABLE);
    assert_true(ash_cast_ray(self->world, &across, NULL, NULL));

    assert_ok(ash_damage(self->world, gate, 100, tank));
    run_ticks(self->world, 1);
    assert_false(ash_cast_ray(self->world, &across, NULL, NULL));
    send(self, tank, 42, 6);
    run_ticks(self->world, 8 * SECOND);
    assert_below(distance_from(self, tank, 42, 6), 1.1F);

    ash_edit(self->world, gate, ash_health)->current = 1;
    assert_true(ash_cast_ray(self->world, &across, NULL, NULL));
}

static void a_solid_walker_keeps_its_height_above_the_hills(void **state) {
    const field *self = *state;
    ash_world *world = self->world;
    assert_ok(ash_movement_install(world, NULL, NULL));
    set_map(self, 8,
            "00012344"
            "00012344");
    const ash_entity soldier =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {2, 2, 1}}),
                       ASH_DEFAULT(ash_mover), ASH_VALUE(ash_solid, {{0.5F, 0.5F, 1}}));
    const ash_entity marker = ash_spawn_with(
        world, ASH_VALUE(ash_transform, {.position = {2, 6, 1}}), ASH_DEFAULT(ash_mover));

    send(self, soldier, 30, 2);
    send(self, marker, 30, 6);
    run_ticks(world, 10 * SECOND);

    assert_near(position_of(world, soldier).z, 5, 0.01F);
    assert_true(position_of(world, marker).x > 28 && position_of(world, marker).z == 1);
}

static void it_goes_round_a_solid_with_no_terrain(void **state) {
    field *self = *state;
    const ash_entity bunker = spawn_bunker(self, 40, 0, 12, 30);
    const ash_entity tank = spawn_tank(self, 20, 0, 0);
    const ash_tree_agent agent = {load_tree(self->world, V4("<MoveTo goal='60,0,0'/>"))};
    assert_ok(ash_set(self->world, tank, ash_tree_agent, agent));

    for (uint32_t tick = 0; tick < 15 * SECOND; tick++) {
        play(self, 1);
        assert_int_equal(yard_blocks_inside(self->world, tank, bunker), 0);
    }
    assert_below(distance_from(self, tank, 60, 0), 1.1F);
}

static void it_goes_at_its_top_speed_and_faces_its_way(void **state) {
    field *self = *state;
    set_open_map(self);
    const ash_entity tank = spawn_tank(self, 150, 40, 0);
    assert_ok(ash_add(self->world, tank, ash_mover));

    send(self, tank, 10, 40);
    play(self, 7 * SECOND);

    assert_near(velocity_of(self->world, tank).x, -12, 0.2F);
    assert_near(fabsf(heading_of(self->world, tank)), ASH_PI, 0.05F);
}

static void with_no_drive_it_goes_at_its_movers_speed_or_the_orders(void **state) {
    field *self = *state;
    set_open_map(self);
    const ash_entity fast = spawn_tank(self, 10, 20, 0);
    const ash_entity slow = spawn_tank(self, 10, 60, 0);
    assert_ok(ash_remove(self->world, fast, ash_drive));
    assert_ok(ash_set(self->world, fast, ash_mover, {.speed = 14}));

    send(self, fast, 150, 20);
    assert_ok(ash_move(self->world, slow, &(ash_move_desc){{150, 60, 0}, .speed = 3}));
    play(self, 5 * SECOND);

    assert_near(speed_of(self->world, fast), 14, 0.2F);
    assert_near(speed_of(self->world, slow), 3, 0.1F);
}

static void with_its_wheels_shot_off_it_stops_and_its_move_fails(void **state) {
    field *self = *state;
    set_open_map(self);
    const ash_entity tank = spawn_tank(self, 10, 40, 0);
    send(self, tank, 150, 40);
    play(self, 2 * SECOND);

    const ash_blueprint *model = ash_blueprint_get(self->world, tank_blueprint(self->world));
    uint64_t alive[4] = {0};
    for (uint32_t i = 0; i < model->block_count; i++) {
        alive[i / 64] |= (uint64_t)(model->cells[i].z > 0) << i % 64;
    }
    assert_ok(ash_machine_set_alive(self->world, tank, alive, (model->block_count + 63) / 64));
    play(self, 3 * SECOND);

    assert_below(speed_of(self->world, tank), 0.05F);
    assert_int_equal(finish(self, tank), ASH_MOVE_UNREACHABLE);
}

static void it_climbs_a_hill_and_tilts_with_it(void **state) {
    field *self = *state;
    set_map(self, 12,
            "000123444444"
            "000123444444"
            "000123444444");
    const ash_entity tank = spawn_tank(self, 4, 6, 0);
    send(self, tank, 40, 6);
    while (position_of(self->world, tank).x < 18 && is_moving(self, tank)) {
        play(self, 1);
    }

    assert_near(position_of(self->world, tank).z, 2, 0.3F);
    assert_near(uprightness_of(self->world, tank), 0.97F, 0.02F);
    assert_int_equal(finish(self, tank), ASH_MOVE_ARRIVED);
    assert_near(position_of(self->world, tank).z, 4, 0.3F);
}

static void it_goes_round_a_cliff_that_it_need_not_climb(void **state) {
    field *self = *state;
    set_map(self, 12,
            "000009900000"
            "000009900000"
            "000009900000"
            "000000000000"
            "000000000000"
            "000000000000");
    const ash_entity tank = spawn_tank(self, 6, 6, 0);
    send(self, tank, 42, 6);

    while (is_moving(self, tank)) {
        play(self, 1);
        assert_below(position_of(self->world, tank).z, 1);
    }
    assert_below(distance_from(self, tank, 42, 6), 1.1F);
}

static void a_goal_with_no_room_means_the_nearest_place_and_one_cut_off_fails(void **state) {
    field *self = *state;
    set_map(self, 10,
            "......#..."
            "......#..."
            "......#...");
    const ash_entity tank = spawn_tank(self, 6, 6, 0);

    send(self, tank, 25, 6);
    assert_int_equal(finish(self, tank), ASH_MOVE_ARRIVED);
    assert_below(distance_from(self, tank, 25, 6), 6);

    send(self, tank, -50, 6);
    assert_int_equal(finish(self, tank), ASH_MOVE_ARRIVED);
    assert_below(position_of(self->world, tank).x, 5);

    send(self, tank, 34, 6);
    assert_int_equal(finish(self, tank), ASH_MOVE_UNREACHABLE);
}

static void a_wall_that_is_built_on_the_way_is_gone_round(void **state) {
    field *self = *state;
    set_open_map(self);
    const ash_entity tank = spawn_tank(self, 10, 10, 0);
    send(self, tank, 100, 10);
    play(self, SECOND);

    for (int32_t y = 0; y < 12; y++) {
        assert_ok(ash_terrain_set_open(self->world, (ash_cell){15, y}, false));
    }
    assert_int_equal(finish(self, tank), ASH_MOVE_ARRIVED);
    assert_below(distance_from(self, tank, 100, 10), 1.1F);
}

/* ---- Each other ---- */

static void machines_that_cross_in_one_spot_steer_round_each_other(void **state) {
    field *self = *state;
    ash_entity tanks[6];
    for (uint32_t i = 0; i < COUNT_OF(tanks); i++) {
        const float angle = (float)i * ASH_PI / 3;
        tanks[i] = spawn_tank(self, -40 * ash_cos(angle), -40 * ash_sin(angle), (float)i * 60);
        send(self, tanks[i], 40 * ash_cos(angle), 40 * ash_sin(angle));
    }

    for (uint32_t tick = 0; tick < 30 * SECOND; tick++) {
        play(self, 1);
        for (uint32_t i = 0; i < COUNT_OF(tanks); i++) {
            assert_int_equal(yard_blocks_inside(self->world, tanks[i], tanks[(i + 1) % 6]), 0);
        }
    }
    for (uint32_t i = 0; i < COUNT_OF(tanks); i++) {
        const float angle = (float)i * ASH_PI / 3;
        assert_below(distance_from(self, tanks[i], 40 * ash_cos(angle), 40 * ash_sin(angle)), 1.1F);
    }
}

static void a_crowd_that_is_sent_to_one_point_settles_round_it(void **state) {
    field *self = *state;
    set_wall_map(self);
    ash_entity tanks[5];
    for (uint32_t i = 0; i < COUNT_OF(tanks); i++) {
        tanks[i] = spawn_tank(self, 8, 14, 0);
        send(self, tanks[i], 36, 14);
    }

    for (uint32_t i = 0; i < COUNT_OF(tanks); i++) {
        assert_int_equal(finish(self, tanks[i]), ASH_MOVE_ARRIVED);
        assert_below(distance_from(self, tanks[i], 36, 14), 14);
    }
}

static void set_corridor_map(const field *self) {
    set_map(self, 16,
            ".....######....."
            ".....######....."
            "................"
            "................"
            ".....######....."
            ".....######.....");
}

static void two_pass_in_a_corridor_and_one_that_is_parked_gives_way(void **state) {
    field *self = *state;
    set_corridor_map(self);
    const ash_entity first = spawn_tank(self, 8, 12, 0);
    const ash_entity second = spawn_tank(self, 56, 12, 180);

    send(self, first, 56, 12);
    send(self, second, 8, 12);
    assert_int_equal(finish(self, first), ASH_MOVE_ARRIVED);
    assert_int_equal(finish(self, second), ASH_MOVE_ARRIVED);

    send(self, first, 32, 12);
    assert_int_equal(finish(self, first), ASH_MOVE_ARRIVED);
    send(self, second, 56, 5);
    assert_int_equal(finish(self, second), ASH_MOVE_ARRIVED);
    assert_below(distance_from(self, second, 56, 5), 1.1F);
}

static void a_move_fails_when_backing_out_does_not_help(void **state) {
    field *self = *state;
    set_corridor_map(self);
    const ash_entity tank = spawn_tank(self, 8, 12, 0);
    const ash_machine_desc plug = {tank_blueprint(self->world), {32, 12, 0}, .block_size = 1};
    assert_true(ash_pool_take(self->world, &plug, NULL).bits);
    send(self, tank, 56, 12);

    float slowest = 0;
    while (is_moving(self, tank) && ash_tick(self->world) < 30 * SECOND) {
        play(self, 1);
        slowest = fminf(slowest, velocity_of(self->world, tank).x);
    }

    assert_int_equal(ash_get(self->world, tank, ash_mover)->state, ASH_MOVE_UNREACHABLE);
    assert_below(slowest, -1);
}

/* ---- Controls ---- */

static void walls_solids_and_edges_stop_a_machine_that_is_driven_at_them(void **state) {
    field *self = *state;
    set_wall_map(self);
    spawn_bunker(self, 40, 14, 4, 10);
    const ash_entity tanks[] = {spawn_tank(self, 6, 6, 0), spawn_tank(self, 14, 22, 180),
                                spawn_tank(self, 28, 14, 0)};
    for (size_t i = 0; i < COUNT_OF(tanks); i++) {
        assert_ok(ash_set(self->world, tanks[i], ash_controls, {.throttle = 1}));
    }

    play(self, 4 * SECOND);

    assert_near(position_of(self->world, tanks[0]).x, 17.5F, 0.2F);
    assert_near(position_of(self->world, tanks[1]).x, 2.5F, 0.2F);
    assert_near(position_of(self->world, tanks[2]).x, 35.5F, 0.2F);
    assert_below(speed_of(self->world, tanks[0]), 0.3F);
}

static void no_driving_however_wild_gets_into_a_wall(void **state) {
    field *self = *state;
    ash_rng rng = {5};
    set_wall_map(self);
    const ash_entity tanks[] = {spawn_tank(self, 6, 6, 0), spawn_tank(self, 30, 22, 180)};
    assert_ok(ash_set(self->world, tanks[0], ash_drive, {40}));
    assert_ok(ash_set(self->world, tanks[0], ash_handling, {.acceleration = 30}));

    for (uint32_t turn = 0; turn < 120; turn++) {
        const ash_controls controls = {ash_rng_float(&rng, -1, 2), ash_rng_float(&rng, -1, 1), 0};
        assert_ok(ash_set(self->world, tanks[turn % 2], ash_controls, controls));
        play(self, SECOND / 2);
    }
}

static void a_machine_with_no_body_slides_along_a_wall(void **state) {
    field *self = *state;
    set_open_map(self);
    const ash_entity tank = spawn_tank(self, 10, 4, -15);
    assert_ok(ash_set(self->world, tank, ash_controls, {.throttle = 1}));

    play(self, 5 * SECOND);

    assert_above(position_of(self->world, tank).x, 50);
}

static void controls_that_are_not_numbers_do_nothing(void **state) {
    field *self = *state;
    const ash_entity tank = spawn_tank(self, 1, 2, 0);
    assert_ok(ash_set(self->world, tank, ash_controls, {NAN, NAN, NAN}));

    play(self, 5);

    assert_below(distance_from(self, tank, 1, 2), 0);
}

/* ---- Places ---- */

static void a_free_place_is_kept_and_any_other_gives_the_nearest(void **state) {
    field *self = *state;
    set_wall_map(self);
    spawn_bunker(self, 40, 8, 4, 4);
    const ash_entity tanks[] = {spawn_tank(self, 8, 8, 0), spawn_tank(self, 8, 8, 0),
                                spawn_tank(self, 21, 22, 0), spawn_tank(self, -90, 30, 0),
                                spawn_tank(self, 40, 8, 0)};
    play(self, 1);

    assert_below(distance_from(self, tanks[0], 8, 8), 0);
    assert_between(distance_from(self, tanks[1], 8, 8), 3, 4.5F);
    assert_between(distance_from(self, tanks[2], 21, 22), 3.5F, 5.5F);
    assert_below(distance_from(self, tanks[3], 0, 30), 4.5F);
    assert_between(distance_from(self, tanks[4], 40, 8), 3.5F, 5.5F);
}

static void with_no_room_anywhere_it_is_an_error(void **state) {
    field *self = *state;
    set_map(self, 3, "#.#");
    ash_machine_desc desc = {tank_blueprint(self->world), {6, 2, 0}, .block_size = 1};
    ash_error err;

    assert_int_equal(ash_machine_place(self->world, &desc, &err), ASH_LIMIT);
    assert_contains(err.message, "no room for a machine of 10 by 6 near 6, 2");
    assert_true(desc.position.x == 6);
}

static void spawn_two(ash_iter *it) {
    for (uint32_t i = 0; i < 2 && ash_tick(it->world) < 3; i++) {
        ash_machine_desc desc = {*(const ash_asset *)it->user, .block_size = 0.5F};
        assert_ok(ash_machine_place(it->world, &desc, NULL));
        assert_true(ash_pool_take(it->world, &desc, NULL).bits);
    }
}

static void queued_spawns_get_places_of_their_own(void **state) {
    field *self = *state;
    ash_asset blueprint = tank_blueprint(self->world);
    const ash_system_desc spawner = {.name = "spawn", .run = spawn_two, .user = &blueprint};
    assert_ok(ash_system_add(self->world, &spawner, NULL));

    run_sync_ticks(self->world, 4);
    play(self, 1);

    assert_true(self->watch.trip_count >= 4);
    for (uint32_t i = 0; i < self->watch.trip_count; i++) {
        for (uint32_t k = 0; k < i; k++) {
            assert_int_equal(yard_blocks_inside(self->world, self->watch.trips[i].machine,
                                                self->watch.trips[k].machine),
                             0);
        }
    }
}

/* ---- The checker itself, and determinism ---- */

static void the_checker_finds_a_machine_in_a_wall_off_the_map_or_stuck(void **state) {
    field *self = *state;
    set_wall_map(self);
    const ash_entity tank = spawn_tank(self, 8, 8, 0);
    ash_error err = {0};

    ash_edit(self->world, tank, ash_transform)->position.x = 18;
    assert_int_equal(traffic_check(&self->watch, self->world, &err), ASH_INVALID);
    assert_contains(err.message, "in a wall");

    ash_edit(self->world, tank, ash_transform)->position.x = -8;
    assert_int_equal(traffic_check(&self->watch, self->world, &err), ASH_INVALID);
    assert_contains(err.message, "off the map");

    ash_edit(self->world, tank, ash_transform)->position.x = 8;
    send(self, tank, 8, 30);
    for (uint32_t tick = 0; tick <= TRAFFIC_STUCK_TICKS; tick++) {
        (void)traffic_check(&self->watch, self->world, &err);
    }
    assert_contains(err.message, "stuck");
}

static void driving_passes_the_sync_test(void **state) {
    field *self = *state;
    set_wall_map(self);
    const ash_entity tank = spawn_tank(self, 8, 14, 0);
    send(self, tank, 40, 14);
    send(self, spawn_tank(self, 12, 24, -90), 8, 4);

    run_sync_ticks(self->world, 3 * SECOND);

    assert_above(distance_from(self, tank, 8, 14), 3);
}

static ash_status steer_both_ways(ash_world *world, ash_entity tank) {
    const ash_move_desc order = {.goal = {50, 16, 0}};
    ash_controls controls;

    ASH_TRY(ash_move_controls(world, tank, &order, &controls));
    assert_above(controls.throttle, 0.1F);
    ASH_TRY(ash_move(world, tank, &order));
    return ash_step(world, NULL);
}

static ash_status drive_round_things(ash_allocator allocator, void *user) {
    ash_error err = {0};
    ash_status status = ASH_OK;
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    (void)user;

    if (world && ash_machines_install(world, NULL, &err) == ASH_OK &&
        ash_movement_install(world, NULL, &err) == ASH_OK &&
        ash_terrain_set(world, &(ash_terrain_map){16, 8, .cell_size = CELL}, &err) == ASH_OK) {
        ash_machine_desc desc = {tank_blueprint(world), {8, 16, 0}, .block_size = 0.5F};
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {30, 16, 1}}),
                       ASH_VALUE(ash_solid, {{2, 2, 1}}));

        if (desc.blueprint.bits && ash_machine_place(world, &desc, &err) == ASH_OK) {
            const ash_entity tank = ash_pool_take(world, &desc, &err);
            status = tank.bits ? steer_both_ways(world, tank) : ASH_OK;
        }
    }

    ash_world_destroy(world);
    return status != ASH_OK ? status : err.status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(drive_round_things, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        both_tests(a_tree_takes_a_machine_round_a_wall_by_the_gap_that_it_fits),
        both_tests(with_no_other_way_it_squeezes_through_a_gap_too_narrow_to_turn_in),
        both_tests(a_gate_is_in_the_way_only_while_it_has_health),
        field_test(a_solid_walker_keeps_its_height_above_the_hills),
        both_tests(it_goes_round_a_solid_with_no_terrain),
        both_tests(it_goes_at_its_top_speed_and_faces_its_way),
        both_tests(with_no_drive_it_goes_at_its_movers_speed_or_the_orders),
        both_tests(with_its_wheels_shot_off_it_stops_and_its_move_fails),
        both_tests(it_climbs_a_hill_and_tilts_with_it),
        both_tests(it_goes_round_a_cliff_that_it_need_not_climb),
        both_tests(a_goal_with_no_room_means_the_nearest_place_and_one_cut_off_fails),
        both_tests(a_wall_that_is_built_on_the_way_is_gone_round),
        both_tests(machines_that_cross_in_one_spot_steer_round_each_other),
        both_tests(a_crowd_that_is_sent_to_one_point_settles_round_it),
        both_tests(two_pass_in_a_corridor_and_one_that_is_parked_gives_way),
        both_tests(a_move_fails_when_backing_out_does_not_help),
        both_tests(walls_solids_and_edges_stop_a_machine_that_is_driven_at_them),
        both_tests(no_driving_however_wild_gets_into_a_wall),
        field_test(a_machine_with_no_body_slides_along_a_wall),
        field_test(controls_that_are_not_numbers_do_nothing),
        field_test(a_free_place_is_kept_and_any_other_gives_the_nearest),
        field_test(with_no_room_anywhere_it_is_an_error),
        field_test(queued_spawns_get_places_of_their_own),
        field_test(the_checker_finds_a_machine_in_a_wall_off_the_map_or_stuck),
        both_tests(driving_passes_the_sync_test),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_leaves.c: the ready leaves, on plain bodies, movers and machines. */
#include "test/sim/ai/tree_fixtures.h"
#include "test/sim/base/faults.h"

#include "sim/ai/fog.h"
#include "sim/ai/leaves.h"
#include "sim/ai/movement.h"
#include "sim/machines/machines.h"

#include <string.h>

#define FIND "<FindNearestEnemy target='{enemy}'/>"

static ash_entity spawn_body(ash_world *world, float x, float y, uint32_t team) {
    assert_ok(ash_leaves_install(world, NULL, NULL));
    return ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {x, y, 0}}),
                          ASH_DEFAULT(ash_velocity), ASH_DEFAULT(ash_health),
                          ASH_VALUE(ash_team, {team}));
}

static ash_entity give_tree(ash_world *world, ash_entity entity, const char *xml) {
    const ash_tree_agent agent = {load_tree(world, xml)};
    assert_ok(ash_set(world, entity, ash_tree_agent, agent));
    return entity;
}

static ash_entity spawn_soldier(ash_world *world, const char *xml) {
    return give_tree(world, spawn_body(world, 0, 0, 1), xml);
}

static void assert_near(const ash_world *world, ash_entity entity, float x, float y, float within) {
    const ash_vec3 at = ash_get(world, entity, ash_transform)->position;
    if (!(ash_vec3_distance(at, ash_vec3_make(x, y, 0)) <= within)) {
        fail_msg("at %g, %g", (double)at.x, (double)at.y);
    }
}

static void assert_still(const ash_world *world, ash_entity entity) {
    assert_true(ash_vec3_length(ash_get(world, entity, ash_velocity)->linear) == 0);
}

/* Runs until the agent's tree finishes, and returns how. */
static ash_tree_result finish(ash_world *world, ash_entity agent) {
    for (uint32_t tick = 0; tick < 2000; tick++) {
        run_ticks(world, 1);
        if (ash_tree_result_of(world, agent) != ASH_TREE_RUNNING) {
            break;
        }
    }
    return ash_tree_result_of(world, agent);
}

static void nearest_enemy_is_hostile_alive_and_in_range(void **state) {
    const ash_entity agent =
        spawn_soldier(*state, V4("<FindNearestEnemy range='9' target='{e}'/>"));
    spawn_body(*state, 1, 0, 1);
    spawn_body(*state, 1, 0, 0);
    spawn_body(*state, 10, 0, 2);
    const ash_entity farther = spawn_body(*state, -5, 0, 3);
    const ash_entity nearer = spawn_body(*state, 0, 3, 2);

    run_ticks(*state, 1);
    assert_same(entry_of(*state, agent, "e").entity, nearer);

    ash_edit(*state, nearer, ash_health)->current = 0;
    run_ticks(*state, 1);
    assert_same(entry_of(*state, agent, "e").entity, farther);

    assert_ok(ash_despawn(*state, farther));
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);
    assert_same(entry_of(*state, agent, "e").entity, ASH_NO_ENTITY);
}

static void enemy_in_the_fog_is_not_found(void **state) {
    assert_ok(ash_fog_install(*state, NULL, NULL));
    assert_ok(ash_terrain_set(*state, &(ash_terrain_map){.width = 32, .height = 32}, NULL));
    const ash_entity agent = spawn_soldier(*state, V4(FIND));
    assert_ok(ash_set(*state, agent, ash_sight, {.radius = 5}));
    const ash_entity enemy = spawn_body(*state, 20, 0, 2);

    run_ticks(*state, 2);
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_FAILURE);

    ash_edit(*state, enemy, ash_transform)->position.x = 3;
    run_ticks(*state, 2);
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_SUCCESS);
}

static ash_entity nearest_by_looking(const ash_world *world, const ash_entity *all, uint32_t count,
                                     ash_entity agent) {
    const uint32_t team = ash_team_of(world, agent);
    const ash_vec3 from = ash_get(world, agent, ash_transform)->position;
    ash_entity nearest = ASH_NO_ENTITY;
    float least = INFINITY;

    for (uint32_t i = 0; i < count; i++) {
        const ash_vec3 way = ash_vec3_sub(ash_get(world, all[i], ash_transform)->position, from);
        if (ash_vec3_dot(way, way) < least && ash_teams_hostile(team, ash_team_of(world, all[i])) &&
            !ash_fog_hidden(world, team, all[i])) {
            nearest = all[i];
            least = ash_vec3_dot(way, way);
        }
    }
    return nearest;
}

static void nearest_enemy_matches_a_look_at_everyone_with_and_without_fog(void **state) {
    static const uint32_t teams[] = {1, 65, 2, 0, 129, 64, 255, UINT32_MAX, 1U << 31};
    ash_entity all[120];
    ash_rng rng = {7};
    assert_ok(ash_fog_install(*state, NULL, NULL));
    for (uint32_t i = 0; i < COUNT_OF(all); i++) {
        all[i] = spawn_soldier(*state, V4(FIND));
        assert_ok(ash_set(*state, all[i], ash_sight, {.radius = 4}));
    }

    for (uint32_t round = 0; round < 16; round++) {
        if (round == 9) {
            assert_ok(ash_terrain_set(*state, &(ash_terrain_map){.width = 70, .height = 20}, NULL));
        }
        for (uint32_t i = 0; i < COUNT_OF(all); i++) {
            const uint32_t side = ash_rng_below(&rng, 1 + round % 9);
            const float x = (float)(ash_rng_below(&rng, 20) + round % 2 * side * 15);
            const float y = (float)ash_rng_below(&rng, 20);
            assert_ok(ash_set(*state, all[i], ash_team, {teams[side]}));
            assert_ok(ash_set(*state, all[i], ash_transform, {.position = {x, y, 0}}));
        }

        run_ticks(*state, 2);
        for (uint32_t i = 0; i < COUNT_OF(all); i++) {
            assert_same(entry_of(*state, all[i], "enemy").entity,
                        nearest_by_looking(*state, all, COUNT_OF(all), all[i]));
        }
    }
}

static void move_to_arrives_facing_its_way_and_stops(void **state) {
    const ash_entity agent =
        spawn_soldier(*state, V4("<MoveTo goal='0,7,0' within='0' speed='9'/>"));

    assert_int_equal(finish(*state, agent), ASH_TREE_SUCCESS);

    assert_near(*state, agent, 0, 7, 0.01F);
    assert_still(*state, agent);
    assert_in_range(ash_tick(*state), 47, 49);
    const float heading = ash_quat_heading(ash_get(*state, agent, ash_transform)->rotation);
    assert_float_equal(heading, ASH_PI / 2, 0.001F);
}

static void halt_stops_the_agent_unless_another_leaf_has_taken_over(void **state) {
    const ash_entity halted =
        spawn_soldier(*state, V4(COUNTING("", "<MoveTo goal='9,0,0' _while='3>n'/>")));
    const ash_entity turned = spawn_soldier(
        *state, V4(COUNTING("", "<MoveTo goal='-9,0,0' _skipIf='3>n'/><MoveTo goal='9,0,0'/>")));

    run_ticks(*state, 3);

    assert_still(*state, halted);
    assert_true(ash_get(*state, turned, ash_velocity)->linear.x == -4);
}

static void mover_walks_round_a_wall_and_fails_where_there_is_no_way(void **state) {
    static const uint8_t open[] = {1, 1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0, 1};
    assert_ok(ash_movement_install(*state, NULL, NULL));
    assert_ok(
        ash_terrain_set(*state, &(ash_terrain_map){.width = 6, .height = 3, .open = open}, NULL));
    const ash_entity agent = spawn_body(*state, 0.5F, 0.5F, 1);
    assert_ok(ash_add(*state, agent, ash_mover));

    give_tree(*state, agent, V4("<MoveTo goal='3.5,0.5,0' within='0.3'/>"));
    assert_int_equal(finish(*state, agent), ASH_TREE_SUCCESS);
    assert_near(*state, agent, 3.5F, 0.5F, 0.5F);

    give_tree(*state, agent, V4("<MoveTo goal='5.5,0.5,0' within='0.3'/>"));
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);
}

static void follow_keeps_its_distance_until_the_target_dies(void **state) {
    const ash_entity agent =
        spawn_soldier(*state, V4(IN("Sequence", FIND "<Follow target='{enemy}' distance='3'/>")));
    const ash_entity leader = spawn_body(*state, 6, 0, 2);
    ash_edit(*state, leader, ash_velocity)->linear.x = 1;

    run_ticks(*state, 240);
    assert_near(*state, agent, 7, 0, 0.1F);

    assert_ok(ash_damage(*state, leader, 100, agent));
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);
    assert_still(*state, agent);
}

static void keep_away_runs_until_it_is_far_enough(void **state) {
    const ash_entity agent =
        spawn_soldier(*state, V4(IN("Sequence", FIND "<KeepAway target='{enemy}' distance='5'/>")));
    spawn_body(*state, 0, 1, 2);

    assert_int_equal(finish(*state, agent), ASH_TREE_SUCCESS);

    assert_near(*state, agent, 0, -4, 0.1F);
    assert_still(*state, agent);
}

static void patrol_goes_round_and_resumes_after_a_halt(void **state) {
    const ash_entity agent = spawn_soldier(
        *state, V4(COUNTING("", "<Patrol route='1,0,0; 1,1,0; 0,0,0' within='0' speed='6' "
                                "_while='n != 16'/>")));

    run_ticks(*state, 21);
    assert_near(*state, agent, 1, 1, 0.01F);
    run_ticks(*state, 25);
    assert_near(*state, agent, 1, 0, 0.01F);
}

static void patrol_can_end_at_the_last_of_the_agents_own_points(void **state) {
    const ash_entity agent = spawn_soldier(*state, V4("<Patrol loop='false' within='0.1'/>"));
    const ash_patrol_point points[] = {{{2, 0, 0}}, {{2, 3, 0}}};
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);

    assert_ok(ash_add(*state, agent, ash_patrol_point));
    assert_ok(ash_buffer_splice(*state, agent, ash_patrol_point, 0, 0, points, 2));

    assert_int_equal(finish(*state, agent), ASH_TREE_SUCCESS);
    assert_near(*state, agent, 2, 3, 0.11F);
}

static void malformed_route_in_an_entry_is_a_fault(void **state) {
    spawn_soldier(*state, V4(IN("Sequence", SCRIPT("r:='1;2;3'") "<Patrol route='{r}'/>")));

    assert_tick_faults(*state, "Patrol: a route is written");
}

static ash_error error_of_load(ash_world *world, const char *xml) {
    ash_error err = {0};
    const ash_tree_file file = tree_file(xml);
    assert_ok(ash_leaves_install(world, NULL, NULL));

    assert_int_equal(ash_tree_load(world, &file, &err).bits, 0);
    return err;
}

static void leaf_that_could_never_work_is_refused_at_load(void **state) {
    assert_contains(error_of_load(*state, V4("\n<Patrol route='5,0,0; 9,O,0'/>")).message,
                    "test.xml:2:1: Patrol: a route is written");
    assert_contains(error_of_load(*state, V4("<MoveTo goal=''/>")).message,
                    "MoveTo: it needs the port \"goal\" or \"target\"");
}

static void goal_that_is_not_set_is_a_fault_unless_there_is_a_target_port(void **state) {
    const ash_entity agent = spawn_soldier(*state, V4("<MoveTo goal='{g}' target='{t}'/>"));
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);
    assert_false(ash_has(*state, agent, ash_faulted));

    spawn_soldier(*state, V4("<MoveTo goal='{gaol}'/>"));

    assert_tick_faults(*state, "MoveTo: its goal, {gaol}, is not set");
}

static void health_below_compares_with_a_share_of_the_maximum(void **state) {
    const ash_entity agent = spawn_soldier(*state, V4("<HealthBelow fraction='0.25'/>"));

    ash_edit(*state, agent, ash_health)->current = 25;
    assert_int_equal(finish(*state, agent), ASH_TREE_FAILURE);
    ash_edit(*state, agent, ash_health)->current = 24;
    assert_int_equal(finish(*state, agent), ASH_TREE_SUCCESS);
}

/* A machine of one block, which hunts whatever is hostile. */
static ash_entity spawn_hunter(ash_world *world) {
    static const char vox[] = "VOX \x96\0\0\0"
                              "MAIN\0\0\0\0\x2c\0\0\0"
                              "SIZE\x0c\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0"
                              "XYZI\x08\0\0\0\0\0\0\0\1\0\0\0\0\0\0\1";
    assert_ok(ash_machines_install(world, NULL, NULL));
    assert_ok(ash_leaves_install(world, NULL, NULL));

    const ash_blueprint_file blueprint = {.source.data = vox, .source.size = sizeof vox - 1};
    const ash_machine_desc machine = {
        .blueprint = ash_blueprint_load(world, &blueprint, NULL),
        .team = 1,
        .values = ASH_VALUES(ASH_VALUE(ash_weapon, {.range = 10, .damage = 40, .reload_ticks = 5}),
                             ASH_VALUE(ash_drive, {30}))};
    return give_tree(
        world, ash_pool_take(world, &machine, NULL),
        V4(IN("Sequence", FIND IN("Fallback", "<FireAt target='{enemy}'/>"
                                              "<MoveTo target='{enemy}' within='9'/>"))));
}

static void machine_closes_in_and_fires_until_its_enemy_is_dead(void **state) {
    const ash_entity hunter = spawn_hunter(*state);
    const ash_entity prey = spawn_body(*state, 20, 0, 2);

    run_ticks(*state, 50);

    assert_near(*state, hunter, 11, 0, 0.6F);
    assert_int_equal(ash_get(*state, prey, ash_health)->current, 0);
    assert_int_equal(ash_tree_result_of(*state, hunter), ASH_TREE_FAILURE);
}

static void a_weapon_on_what_is_no_machine_is_a_fault(void **state) {
    const ash_entity tower = spawn_soldier(*state, V4("<FireAt target='{enemy}'/>"));
    assert_ok(ash_add(*state, tower, ash_weapon));

    assert_tick_faults(*state, "only a machine can fire");
}

static void leaves_pass_the_sync_test(void **state) {
    spawn_hunter(*state);
    const ash_entity prey = give_tree(
        *state, spawn_body(*state, 12, 0, 2),
        V4(IN("ReactiveFallback",
              IN("Sequence", "<HealthBelow/>" FIND
                             "<KeepAway target='{enemy}'/>") "<Patrol route='12,5,0; 12,0,0'/>")));

    run_sync_ticks(*state, 40);

    assert_true(ash_get(*state, prey, ash_health)->current < 100);
}

static ash_status install_and_seek(ash_allocator allocator, void *user) {
    (void)user;
    ash_error err = {0};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);

    if (world && ash_leaves_install(world, NULL, &err) == ASH_OK) {
        const ash_tree_file file = tree_file(V4(FIND));
        const ash_tree_agent agent = {ash_tree_load(world, &file, &err)};
        ash_spawn_with(world, ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health),
                       ASH_VALUE(ash_team, {1}), ASH_VALUE(ash_tree_agent, agent));
        ash_step(world, &err);
    }

    ash_world_destroy(world);
    return err.status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(install_and_seek, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(nearest_enemy_is_hostile_alive_and_in_range),
        world_test(enemy_in_the_fog_is_not_found),
        world_test(nearest_enemy_matches_a_look_at_everyone_with_and_without_fog),
        world_test(move_to_arrives_facing_its_way_and_stops),
        world_test(halt_stops_the_agent_unless_another_leaf_has_taken_over),
        world_test(mover_walks_round_a_wall_and_fails_where_there_is_no_way),
        world_test(follow_keeps_its_distance_until_the_target_dies),
        world_test(keep_away_runs_until_it_is_far_enough),
        world_test(patrol_goes_round_and_resumes_after_a_halt),
        world_test(patrol_can_end_at_the_last_of_the_agents_own_points),
        world_test(malformed_route_in_an_entry_is_a_fault),
        world_test(leaf_that_could_never_work_is_refused_at_load),
        world_test(goal_that_is_not_set_is_a_fault_unless_there_is_a_target_port),
        world_test(health_below_compares_with_a_share_of_the_maximum),
        world_test(machine_closes_in_and_fires_until_its_enemy_is_dead),
        world_test(leaves_pass_the_sync_test),
        cmocka_unit_test(every_allocation_may_fail),
        world_test(a_weapon_on_what_is_no_machine_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

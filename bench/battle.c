/* battle.c: how the cost of a machine grows with their number. Two teams stand mixed on a grid, at
 * one density, and each machine keeps turning to its nearest enemy and firing at it. So ten times
 * the machines make ten times the searches, rays and blasts. */
#include "bench/bench.h"
#include "bench/solid_vox.h"
#include "sim/ai/leaves.h"
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"

enum { ACROSS = 25, SPACING = 30, RELOAD_TICKS = 5, TICKS_A_ROUND = 2 * RELOAD_TICKS };

static const char fighter[] = "<root BTCPP_format='4'><BehaviorTree ID='Fighter'><ReactiveSequence>"
                              "  <FindNearestEnemy target='{enemy}'/>"
                              "  <ForceSuccess><Parallel success_count='1'>"
                              "    <FireAt target='{enemy}'/>"
                              "    <Follow target='{enemy}' distance='10' speed='1'/>"
                              "  </Parallel></ForceSuccess>"
                              "</ReactiveSequence></BehaviorTree></root>";

static ash_world *open_field(uint32_t machines) {
    ash_world *world = ash_world_create(NULL, NULL);
    REQUIRE(world);
    REQUIRE_OK(ash_machines_install(world, NULL, NULL));
    REQUIRE_OK(ash_leaves_install(world, NULL, NULL));

    ash_bytes file = solid_vox((const uint32_t[3]){8, 8, 8});
    const ash_blueprint_file model = {.source = {.data = file.data, .size = file.size}};
    const ash_tree_file tree = {.source = {.data = fighter, .size = sizeof fighter - 1}};
    const ash_asset blueprint = ash_blueprint_load(world, &model, NULL);
    const ash_tree_agent agent = {ash_tree_load(world, &tree, NULL)};
    REQUIRE(blueprint.bits && agent.tree.bits);
    ash_bytes_release(&file);

    for (uint32_t i = 0; i < machines; i++) {
        const uint32_t row = i / ACROSS;
        const ash_weapon weapon = {100, 0.5F, 100, RELOAD_TICKS, i % RELOAD_TICKS};
        const ash_value values[] = {ASH_VALUE(ash_weapon, weapon),
                                    ASH_VALUE(ash_tree_agent, agent)};
        const ash_machine_desc desc = {
            .blueprint = blueprint,
            .position = {(float)(i % ACROSS * SPACING), (float)(row * SPACING), 0},
            .team = 1 + i % 2,
            .values = {values, 2}};
        REQUIRE(ash_pool_take(world, &desc, NULL).bits);
    }
    return world;
}

static bench_result fight(uint32_t machines) {
    ash_world *world = open_field(machines);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS_A_ROUND; tick++) {
            REQUIRE_OK(ash_step(world, NULL));
        }
        timer_stop(&clock, round);
    }

    /* Each machine fired twice a round, and a shot takes at least a block. */
    const uint64_t destroyed = ash_resource(world, ash_machine_totals)->blocks_destroyed;
    REQUIRE(destroyed >= (uint64_t)machines * 2 * ROUNDS);

    ash_world_destroy(world);
    return (bench_result){timer_median(&clock) / TICKS_A_ROUND / machines, destroyed};
}

static bench_result small_battle(const bench_options *options) {
    (void)options;
    return fight(250);
}

static bench_result large_battle(const bench_options *options) {
    (void)options;
    return fight(2500);
}

const workload battle_workloads[] = {
    {.name = "battle_250", .unit = "ns a machine a tick", .run = small_battle},
    {"battle_2500", "ns a machine a tick", large_battle, .against = "battle_250"},
    {0},
};

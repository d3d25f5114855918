/* nearest.c: two armies stand apart, and in each tick every agent runs FindNearestEnemy with no
 * range. The nearest enemy is then farther off than every friend. */
#include "bench/bench.h"
#include "sim/ai/leaves.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"

#include <math.h>
#include <stdlib.h>

static const char scout[] = "<root BTCPP_format='4'><BehaviorTree ID='Scout'>"
                            "  <FindNearestEnemy target='{enemy}'/>"
                            "</BehaviorTree></root>";

/* Each army is scattered over a square, at the same density whatever its size, and the gap between
 * the two is twice their side. Even agents are on one team, and odd ones on the other. */
static void muster(ash_world *world, ash_entity *agents, uint32_t count) {
    const ash_tree_file file = {.source = {.data = scout, .size = sizeof scout - 1}};
    const ash_tree_agent agent = {ash_tree_load(world, &file, NULL)};
    const uint32_t side = (uint32_t)(4 * sqrt(count));
    ash_rng rng = {1};
    REQUIRE(agent.tree.bits);

    for (uint32_t i = 0; i < count; i++) {
        const float x = (float)(ash_rng_below(&rng, side) + i % 2 * 3 * side);
        const float y = (float)ash_rng_below(&rng, side);
        agents[i] = ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {x, y, 0}}),
                                   ASH_DEFAULT(ash_health), ASH_VALUE(ash_team, {1 + i % 2}),
                                   ASH_VALUE(ash_tree_agent, agent));
    }
}

static float distance_between(const ash_world *world, ash_entity first, ash_entity second) {
    return ash_vec3_distance(ash_get(world, first, ash_transform)->position,
                             ash_get(world, second, ash_transform)->position);
}

/* Holds a sample of the agents to a search of every enemy. */
static void require_nearest(const ash_world *world, const ash_entity *agents, uint32_t count) {
    for (uint32_t i = 0; i < count; i += 13) {
        ash_tree_value enemy;
        REQUIRE_OK(ash_tree_get(world, agents[i], "enemy", &enemy, NULL));
        REQUIRE(ash_team_of(world, enemy.entity) == 2 - i % 2);

        const float found = distance_between(world, agents[i], enemy.entity);
        for (uint32_t other = 1 - i % 2; other < count; other += 2) {
            REQUIRE(found <= distance_between(world, agents[i], agents[other]));
        }
    }
}

static bench_result search(const bench_options *options) {
    const uint32_t count = *(const uint32_t *)options->variant;
    ash_entity *agents = bench_allocate(count, sizeof *agents);
    ash_world *world = ash_world_create(NULL, NULL);
    timer clock = {{0}};

    REQUIRE(world);
    REQUIRE_OK(ash_leaves_install(world, NULL, NULL));
    muster(world, agents, count);

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        REQUIRE_OK(ash_step(world, NULL));
        timer_stop(&clock, round);
    }

    require_nearest(world, agents, count);
    ash_world_destroy(world);
    free(agents);
    return (bench_result){timer_median(&clock) / 1e3, 0};
}

const workload nearest_workloads[] = {
    {"nearest_400", "us/tick", search, .variant = &(const uint32_t){400}},
    {"nearest_4000", "us/tick", search, .against = "nearest_400",
     .variant = &(const uint32_t){4000}},
    {0},
};

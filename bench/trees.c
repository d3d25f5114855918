/* trees.c: 10,000 guards on a behaviour tree of 30 nodes, against the same logic as plain C.
 *
 * Both sides call the same conditions and actions, in the same order, on the same data, and must
 * end with the same checksum. The plain side is a loop over one array, with the calls inlined: no
 * world, no handles and no node states. The tree's side is a whole ash_step. */
#include "bench/bench.h"
#include "sim/ai/tree.h"

#include <stdlib.h>

enum { GUARDS = 10000, TICKS_A_ROUND = 20, TREE_NODES = 30 };

typedef struct Guard {
    float x, y;
    float enemy_x, enemy_y;
    float post_x, post_y;
    int32_t health;
    int32_t ammo;
    int32_t energy;
    int32_t enemy_health;
    uint32_t reloading;
    uint32_t random;
} Guard;
ASH_COMPONENT(Guard, 0, ASH_FIELD(Guard, x), ASH_FIELD(Guard, y), ASH_FIELD(Guard, enemy_x),
              ASH_FIELD(Guard, enemy_y), ASH_FIELD(Guard, post_x), ASH_FIELD(Guard, post_y),
              ASH_FIELD(Guard, health), ASH_FIELD(Guard, ammo), ASH_FIELD(Guard, energy),
              ASH_FIELD(Guard, enemy_health), ASH_FIELD(Guard, reloading),
              ASH_FIELD(Guard, random));

/* ---- The logic ---- */

static uint32_t draw(Guard *guard, uint32_t bound) {
    guard->random = guard->random * 1664525U + 1013904223U;
    return (guard->random >> 16) % bound;
}

static ash_tree_result result_of(bool succeeded) {
    return succeeded ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

static bool enemy_within(const Guard *guard, float range) {
    const float x = guard->enemy_x - guard->x;
    const float y = guard->enemy_y - guard->y;
    return guard->enemy_health > 0 && x * x + y * y <= range * range;
}

static float toward(float from, float to) {
    return to > from + 1 ? from + 1 : to < from - 1 ? from - 1 : to;
}

static ash_tree_result go(Guard *guard, float x, float y) {
    guard->x = toward(guard->x, x);
    guard->y = toward(guard->y, y);
    guard->energy--;
    return guard->x == x && guard->y == y ? ASH_TREE_SUCCESS : ASH_TREE_RUNNING;
}

static ash_tree_result is_hurt(const Guard *guard) {
    return result_of(guard->health < 30);
}

static ash_tree_result is_tired(const Guard *guard) {
    return result_of(guard->energy < 0);
}

static ash_tree_result sees_enemy(const Guard *guard) {
    return result_of(enemy_within(guard, 20));
}

static ash_tree_result enemy_in_range(const Guard *guard) {
    return result_of(enemy_within(guard, 8));
}

static ash_tree_result has_ammo(const Guard *guard) {
    return result_of(guard->ammo > 0);
}

static ash_tree_result go_home(Guard *guard) {
    return go(guard, 0, 0);
}

static ash_tree_result chase(Guard *guard) {
    return go(guard, guard->enemy_x, guard->enemy_y);
}

static ash_tree_result go_to_post(Guard *guard) {
    return go(guard, guard->post_x, guard->post_y);
}

static ash_tree_result heal(Guard *guard) {
    guard->health = 100;
    return ASH_TREE_SUCCESS;
}

static ash_tree_result rest(Guard *guard) {
    guard->energy = draw(guard, 8) == 0 ? 200 : guard->energy;
    return guard->energy > 0 ? ASH_TREE_SUCCESS : ASH_TREE_RUNNING;
}

static ash_tree_result fire(Guard *guard) {
    guard->ammo--;
    guard->enemy_health -= (int32_t)draw(guard, 10);
    guard->health -= (int32_t)draw(guard, 6);
    return ASH_TREE_SUCCESS;
}

static ash_tree_result reload(Guard *guard) {
    guard->ammo = ++guard->reloading % 4 == 0 ? 6 : 0;
    return guard->ammo > 0 ? ASH_TREE_SUCCESS : ASH_TREE_RUNNING;
}

static ash_tree_result look_round(Guard *guard) {
    guard->enemy_x = (float)draw(guard, 64);
    guard->enemy_y = (float)draw(guard, 64);
    guard->enemy_health = 60;
    return ASH_TREE_SUCCESS;
}

static ash_tree_result pick_post(Guard *guard) {
    guard->post_x = (float)draw(guard, 64);
    guard->post_y = (float)draw(guard, 64);
    return ASH_TREE_SUCCESS;
}

static Guard make_guard(uint32_t index) {
    Guard guard = {.random = index * 2654435761U, .ammo = 6};
    guard.x = (float)draw(&guard, 64);
    guard.y = (float)draw(&guard, 64);
    guard.health = 20 + (int32_t)draw(&guard, 80);
    guard.energy = (int32_t)draw(&guard, 200);
    look_round(&guard);
    pick_post(&guard);
    return guard;
}

static uint64_t fold(uint64_t sum, const Guard *guard) {
    const int32_t numbers = guard->health + guard->ammo + guard->energy + (int32_t)guard->x;
    return sum * 31 + guard->random + (uint32_t)numbers;
}

/* ---- As plain C ---- */

static bool did(ash_tree_result result) {
    return result == ASH_TREE_SUCCESS;
}

static void think(Guard *guard) {
    if (did(is_hurt(guard))) {
        if (did(enemy_in_range(guard)) && did(has_ammo(guard))) {
            fire(guard);
        }
        if (did(go_home(guard))) {
            heal(guard);
        }
    } else if (did(sees_enemy(guard))) {
        if (!did(has_ammo(guard))) {
            reload(guard);
        } else if (did(enemy_in_range(guard))) {
            fire(guard);
        } else {
            chase(guard);
        }
    } else if (did(is_tired(guard))) {
        rest(guard);
    } else if (did(go_to_post(guard))) {
        look_round(guard);
        pick_post(guard);
    }
}

static bench_result run_plain(const bench_options *options) {
    (void)options;
    Guard *guards = bench_allocate(GUARDS, sizeof *guards);
    for (uint32_t i = 0; i < GUARDS; i++) {
        guards[i] = make_guard(i);
    }

    timer clock = {0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS_A_ROUND; tick++) {
            for (uint32_t i = 0; i < GUARDS; i++) {
                think(&guards[i]);
            }
        }
        timer_stop(&clock, round);
    }

    bench_result result = {timer_median(&clock) / (GUARDS * TICKS_A_ROUND), 0};
    for (uint32_t i = 0; i < GUARDS; i++) {
        result.checksum = fold(result.checksum, &guards[i]);
    }
    free(guards);
    return result;
}

/* ---- As a tree ---- */

/* clang-format off */
#define LEAVES(X) \
    X(is_hurt) X(is_tired) X(sees_enemy) X(enemy_in_range) X(has_ammo) X(go_home) X(chase) \
    X(go_to_post) X(heal) X(rest) X(fire) X(reload) X(look_round) X(pick_post)
#define DEFINE_LEAF(function) \
    static ash_tree_result function##_leaf(const ash_tree_call *call) { \
        Guard *guards = call->columns[0]; \
        return function(&guards[call->row]); \
    }
#define DESCRIBE_LEAF(function) \
    {.name = #function, .tick = function##_leaf, .terms = {ASH_WRITE(Guard)}},
#define NODE(level, name) {.depth = (level), .type = #name}

LEAVES(DEFINE_LEAF)
static const ash_tree_type leaves[] = {LEAVES(DESCRIBE_LEAF)};

static const ash_tree_line lines[] = {
    NODE(0, ReactiveFallback),
        NODE(1, ReactiveSequence),
            NODE(2, is_hurt),
            NODE(2, ForceSuccess),
                NODE(3, Sequence), NODE(4, enemy_in_range), NODE(4, has_ammo), NODE(4, fire),
            NODE(2, go_home),
            NODE(2, heal),
        NODE(1, ReactiveSequence),
            NODE(2, sees_enemy),
            NODE(2, ReactiveFallback),
                NODE(3, ReactiveSequence),
                    NODE(4, Inverter), NODE(5, has_ammo),
                    NODE(4, reload),
                NODE(3, Sequence), NODE(4, enemy_in_range), NODE(4, fire),
                NODE(3, ForceSuccess), NODE(4, chase),
        NODE(1, ReactiveSequence), NODE(2, is_tired), NODE(2, rest),
        NODE(1, Sequence),
            NODE(2, go_to_post),
            NODE(2, Sequence), NODE(3, look_round), NODE(3, pick_post),
};
/* clang-format on */

_Static_assert(sizeof lines / sizeof *lines == TREE_NODES, "the workload is a tree of 30 nodes");

static ash_world *make_world(ash_entity *entities) {
    ash_world *world = ash_world_create(NULL, NULL);
    REQUIRE(world);
    for (size_t i = 0; i < sizeof leaves / sizeof *leaves; i++) {
        REQUIRE_OK(ash_tree_type_add(world, &leaves[i], NULL));
    }

    const ash_tree_outline outline = {.lines = lines, .count = TREE_NODES};
    const ash_tree_agent agent = {ash_tree_build(world, &outline, NULL)};
    REQUIRE(agent.tree.bits);

    for (uint32_t i = 0; i < GUARDS; i++) {
        entities[i] = ash_spawn_with(world, ASH_VALUE(Guard, make_guard(i)),
                                     ASH_VALUE(ash_tree_agent, agent));
        REQUIRE(entities[i].bits);
    }
    return world;
}

static bench_result run_tree(const bench_options *options) {
    ash_entity *entities = bench_allocate(GUARDS, sizeof *entities);
    ash_world *world = make_world(entities);

    timer clock = {0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS_A_ROUND; tick++) {
            REQUIRE_OK(ash_step(world, NULL));
        }
        timer_stop(&clock, round);
    }

    bench_result result = {timer_median(&clock) / (GUARDS * TICKS_A_ROUND), 0};
    for (uint32_t i = 0; i < GUARDS; i++) {
        result.checksum = fold(result.checksum, ash_get(world, entities[i], Guard));
    }
    REQUIRE(result.checksum == run_plain(options).checksum);

    ash_world_destroy(world);
    free(entities);
    return result;
}

const workload tree_workloads[] = {
    {.name = "tree_plain", .unit = "ns/agent", .run = run_plain},
    {.name = "tree", .unit = "ns/agent", .run = run_tree, .against = "tree_plain"},
    {0},
};

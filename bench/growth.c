/* growth.c: the cost per item at one size and at ten times that, which shows anything quadratic. */
#include "bench/small.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FEW = 1000,
    MANY = 10 * FEW,
    TAG_BITS = 14,
    FIXED_QUERIES = 8,
    GROUP_SIZE = 8,
    TICKS = 1000
};

/* Tags made at run time, as a game with a great many components would have. */
typedef struct tags {
    ash_component *components;
    char (*names)[16];
} tags;

static tags make_tags(uint32_t count) {
    const tags made = {bench_allocate(count, sizeof *made.components),
                       bench_allocate(count, sizeof *made.names)};

    for (uint32_t i = 0; i < count; i++) {
        (void)snprintf(made.names[i], sizeof made.names[i], "Tag%u", (unsigned)i);
        made.components[i] = (ash_component){.name = made.names[i], .align = 1};
    }
    return made;
}

static void free_tags(const tags *made) {
    free(made->components);
    free(made->names);
}

/* Times `job` on a new world each round. The result is in nanoseconds an item. */
static bench_result time_job(uint32_t count,
                             void (*job)(ash_world *world, const tags *made, uint32_t count)) {
    const tags made = make_tags(count < MANY ? count : MANY);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        ash_world *world = ash_world_create(NULL, NULL);
        timer_start(&clock, round);
        job(world, &made, count);
        timer_stop(&clock, round);
        ash_world_destroy(world);
    }

    free_tags(&made);
    return (bench_result){timer_median(&clock) / count, 0};
}

static ash_query health_query(ash_world *world, const ash_component *tag) {
    return ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Health), {tag, 0}}}, NULL);
}

/* Spawns one at a time, counts, and despawns. */
static void entities_job(ash_world *world, const tags *made, uint32_t count) {
    (void)made;
    ash_entity *handles = bench_allocate(count, sizeof *handles);
    for (uint32_t i = 0; i < count; i++) {
        handles[i] = ash_spawn_with(world, ASH_VALUE(Health, {1}), ASH_VALUE(Position, {0, 0, 0}));
    }
    REQUIRE(ash_count(world, health_query(world, NULL)) == count);

    for (uint32_t i = 0; i < count; i++) {
        REQUIRE_OK(ash_despawn(world, handles[i]));
    }
    free(handles);
}

/* Entity i has the tags of its bits, so each makes an archetype and a table, under eight queries.
 */
static void archetypes_job(ash_world *world, const tags *made, uint32_t count) {
    ash_query queries[FIXED_QUERIES];
    for (uint32_t i = 0; i < FIXED_QUERIES; i++) {
        queries[i] = health_query(world, &made->components[i]);
    }

    for (uint32_t i = 0; i < count; i++) {
        ash_value values[TAG_BITS + 1] = {ASH_DEFAULT(Health)};
        uint32_t value_count = 1;
        for (uint32_t bit = 0; bit < TAG_BITS; bit++) {
            if (i >> bit & 1) {
                values[value_count++].component = &made->components[bit];
            }
        }
        REQUIRE(ash_spawn(world, &(ash_spawn_desc){.values = {values, value_count}}).bits);
    }
    REQUIRE(ash_count(world, queries[0]) == count / 2);
}

/* As many queries as archetypes, half made before theirs and half after. */
static void queries_job(ash_world *world, const tags *made, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const ash_component *tag = &made->components[i];
        const ash_value values[] = {ASH_DEFAULT(Health), {tag, NULL, 0}};

        ash_query query = i % 2 ? health_query(world, tag) : (ash_query){0};
        ash_spawn(world, &(ash_spawn_desc){.values = {values, 2}});
        query = query.bits ? query : health_query(world, tag);
        REQUIRE(ash_count(world, query) == 1);
    }
}

/* Makes, parks, wakes and destroys the groups, in a shuffled order, with a query to keep up. */
static void groups_job(ash_world *world, const tags *made, uint32_t count) {
    (void)made;
    const ash_query query = health_query(world, NULL);
    ash_group *groups = bench_allocate(count, sizeof *groups);
    uint32_t *order = shuffled_order(count);

    for (uint32_t i = 0; i < count; i++) {
        const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_DEFAULT(Health)),
                                     .group = ash_group_create(world),
                                     .count = GROUP_SIZE};
        groups[order[i]] = desc.group;
        REQUIRE_OK(ash_spawn_many(world, &desc, NULL));
    }

    for (int parked = 1; parked >= 0; parked--) {
        for (uint32_t i = 0; i < count; i++) {
            REQUIRE_OK(ash_set_parked(world, groups[i], parked));
        }
        REQUIRE(ash_count(world, query) == (parked ? 0 : count * GROUP_SIZE));
    }

    for (uint32_t i = 0; i < count; i++) {
        REQUIRE_OK(ash_group_destroy(world, groups[i]));
    }
    free(order);
    free(groups);
}

#define SIZED(name, count, job)                                                                    \
    static bench_result name(const bench_options *options) {                                       \
        (void)options;                                                                             \
        return time_job(count, job);                                                               \
    }

SIZED(entities_100k, 100000, entities_job)
SIZED(entities_1m, 1000000, entities_job)
SIZED(entities_10m, 10000000, entities_job)
SIZED(archetypes_1k, FEW, archetypes_job)
SIZED(archetypes_10k, MANY, archetypes_job)
SIZED(queries_200, 200, queries_job)
SIZED(queries_2k, 2000, queries_job)
SIZED(groups_1k, FEW, groups_job)
SIZED(groups_10k, MANY, groups_job)

static void heal_all(ash_iter *it) {
    Health *health = ash_write(it, Health);
    ASH_EACH(it, row) {
        health[row].hp++;
    }
}

static bench_result time_ticks_beside(uint32_t empty_tables) {
    small_world small = small_world_create(64, NULL);
    ash_world *world = small.world;
    const ash_system_desc system = {
        .name = "heal", .run = heal_all, .query.terms = {ASH_WRITE(Health)}};
    REQUIRE_OK(ash_system_add(world, &system, NULL));

    for (uint32_t i = 0; i < empty_tables; i++) {
        const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_DEFAULT(Health)),
                                     .group = ash_group_create(world)};
        REQUIRE_OK(ash_despawn(world, ash_spawn(world, &desc)));
    }

    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS; tick++) {
            REQUIRE_OK(ash_step(world, NULL));
        }
        timer_stop(&clock, round);
    }

    REQUIRE(ash_world_stats(world).tables == empty_tables + 1);
    REQUIRE_OK(ash_compact(world));
    REQUIRE(ash_world_stats(world).tables == 1);
    small_world_destroy(&small);
    return (bench_result){timer_median(&clock) / TICKS, 0};
}

static bench_result tick_no_empties(const bench_options *options) {
    (void)options;
    return time_ticks_beside(0);
}

static bench_result tick_10k_empties(const bench_options *options) {
    (void)options;
    return time_ticks_beside(MANY);
}

const workload growth_workloads[] = {
    {.name = "entities_100k", .unit = "ns/entity", .run = entities_100k},
    {.name = "entities_1m", .unit = "ns/entity", .run = entities_1m, .against = "entities_100k"},
    {.name = "entities_10m",
     .unit = "ns/entity",
     .run = entities_10m,
     .against = "entities_1m",
     .on_request = true},
    {.name = "archetypes_1k", .unit = "ns/archetype", .run = archetypes_1k},
    {.name = "archetypes_10k",
     .unit = "ns/archetype",
     .run = archetypes_10k,
     .against = "archetypes_1k"},
    {.name = "queries_200", .unit = "ns/query", .run = queries_200},
    {.name = "queries_2k", .unit = "ns/query", .run = queries_2k, .against = "queries_200"},
    {.name = "groups_1k", .unit = "ns/group", .run = groups_1k},
    {.name = "groups_10k", .unit = "ns/group", .run = groups_10k, .against = "groups_1k"},
    {.name = "tick_no_empties", .unit = "ns/tick", .run = tick_no_empties},
    {.name = "tick_10k_empties",
     .unit = "ns/tick",
     .run = tick_10k_empties,
     .against = "tick_no_empties"},
    {.name = NULL},
};

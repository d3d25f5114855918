/* small.c: spawning, despawning, iterating and changing small entities. */
#include "bench/small.h"

#include <math.h>
#include <stdlib.h>

enum { TICKS = 1001, FRAGMENTS = 8, GROWN_ROWS = 2000000, ROWS_A_TICK = 2000 };

typedef struct Extra {
    uint32_t value;
} Extra;

ASH_DEFINE(Position, 0);
ASH_DEFINE(Velocity, 0);
ASH_DEFINE(Health, 0);

static const ash_field extra_fields[] = {ASH_FIELD(Extra, value)};
#define EXTRA(name, flags)                                                                         \
    { name, sizeof(Extra), _Alignof(Extra), flags, .fields = extra_fields, .field_count = 1 }

static const ash_component sparse_extra = EXTRA("Extra", ASH_SPARSE);
static const ash_component table_extra = EXTRA("Extra", 0);
static const ash_component fragments[FRAGMENTS] = {EXTRA("F0", 0), EXTRA("F1", 0), EXTRA("F2", 0),
                                                   EXTRA("F3", 0), EXTRA("F4", 0), EXTRA("F5", 0),
                                                   EXTRA("F6", 0), EXTRA("F7", 0)};

static small_world empty_world(uint32_t count, const ash_world_desc *desc) {
    const small_world small = {ash_world_create(desc, NULL),
                               bench_allocate(count, sizeof(ash_entity)), count};
    REQUIRE(small.world);
    REQUIRE_OK(ash_register(small.world, ASH_ID(Position), NULL));
    REQUIRE_OK(ash_register(small.world, ASH_ID(Velocity), NULL));
    REQUIRE_OK(ash_register(small.world, ASH_ID(Health), NULL));
    return small;
}

static void spawn_each(const small_world *small) {
    for (uint32_t i = 0; i < small->count; i++) {
        small->handles[i] =
            ash_spawn_with(small->world, ASH_VALUE(Position, position_of(i)),
                           ASH_VALUE(Velocity, velocity_of(i)), ASH_VALUE(Health, health_of(i)));
    }
}

small_world small_world_create(uint32_t count, const ash_world_desc *desc) {
    const small_world small = empty_world(count, desc);
    spawn_each(&small);
    return small;
}

void small_world_destroy(small_world *small) {
    ash_world_destroy(small->world);
    free(small->handles);
    *small = (small_world){NULL, NULL, 0};
}

static uint64_t small_checksum(const small_world *small) {
    uint64_t sum = 0;

    for (uint32_t i = 0; i < small->count; i++) {
        const Position *p = ash_get(small->world, small->handles[i], Position);
        const Velocity *v = ash_get(small->world, small->handles[i], Velocity);
        const Health *health = ash_get(small->world, small->handles[i], Health);
        REQUIRE(p && v && health);

        const int64_t part =
            (int64_t)(p->x + 3 * p->y + 5 * p->z + 7 * v->x + 11 * v->y + 13 * v->z);
        sum += (i + UINT64_C(1)) * (uint64_t)(part + 17 * health->hp);
    }
    return sum;
}

static bench_result finish(small_world *small, double value, uint64_t extra_checksum) {
    const bench_result result = {value, small_checksum(small) + extra_checksum};
    small_world_destroy(small);
    return result;
}

static ash_entity *shuffled_handles(const small_world *small) {
    uint32_t *order = shuffled_order(small->count);
    ash_entity *handles = bench_allocate(small->count, sizeof *handles);
    for (uint32_t i = 0; i < small->count; i++) {
        handles[i] = small->handles[order[i]];
    }
    free(order);
    return handles;
}

static bench_result spawn(const bench_options *options) {
    (void)options;
    small_world small = {NULL, NULL, 0};
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        small_world_destroy(&small);
        small = empty_world(SMALL_COUNT, NULL);

        timer_start(&clock, round);
        spawn_each(&small);
        timer_stop(&clock, round);
    }
    return finish(&small, timer_median(&clock) / SMALL_COUNT, 0);
}

static void spawn_each_queued(ash_iter *it) {
    spawn_each(it->user);
}

static void add_spawner(small_world *small) {
    const ash_system_desc system = {.name = "spawn", .run = spawn_each_queued, .user = small};
    REQUIRE_OK(ash_system_add(small->world, &system, NULL));
}

static bench_result spawn_in_system(const bench_options *options) {
    (void)options;
    small_world small = small_world_create(SMALL_COUNT, NULL);
    const uint64_t spawned_directly = small_checksum(&small);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        small_world_destroy(&small);
        small = empty_world(SMALL_COUNT, NULL);
        add_spawner(&small);

        timer_start(&clock, round);
        REQUIRE_OK(ash_step(small.world, NULL));
        timer_stop(&clock, round);
    }

    REQUIRE(small_checksum(&small) == spawned_directly);
    return finish(&small, timer_median(&clock) / SMALL_COUNT, 0);
}

static bench_result time_growth(uint32_t reserved) {
    small_world small = empty_world(ROWS_A_TICK, NULL);
    const ash_spawn_desc room = {
        .values = ASH_VALUES(ASH_DEFAULT(Position), ASH_DEFAULT(Velocity), ASH_DEFAULT(Health)),
        .count = reserved};
    REQUIRE_OK(ash_reserve(small.world, &room, NULL));
    add_spawner(&small);

    double longest = 0;
    for (uint32_t tick = 0; tick < GROWN_ROWS / ROWS_A_TICK; tick++) {
        const double start = cpu_nanoseconds();
        REQUIRE_OK(ash_step(small.world, NULL));
        longest = fmax(longest, cpu_nanoseconds() - start);
    }

    REQUIRE(ash_world_stats(small.world).entities == GROWN_ROWS);
    return finish(&small, longest / 1e6, 0);
}

static bench_result grow_worst(const bench_options *options) {
    (void)options;
    return time_growth(0);
}

static bench_result grow_reserved(const bench_options *options) {
    (void)options;
    return time_growth(GROWN_ROWS);
}

static bench_result spawn_bulk(const bench_options *options) {
    (void)options;
    Position *positions = bench_allocate(SMALL_COUNT, sizeof *positions);
    Velocity *velocities = bench_allocate(SMALL_COUNT, sizeof *velocities);
    Health *healths = bench_allocate(SMALL_COUNT, sizeof *healths);
    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        positions[i] = position_of(i);
        velocities[i] = velocity_of(i);
        healths[i] = health_of(i);
    }

    const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_ARRAY(Position, positions, SMALL_COUNT),
                                                      ASH_ARRAY(Velocity, velocities, SMALL_COUNT),
                                                      ASH_ARRAY(Health, healths, SMALL_COUNT)),
                                 .count = SMALL_COUNT};
    small_world small = {NULL, NULL, 0};
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        small_world_destroy(&small);
        small = empty_world(SMALL_COUNT, NULL);

        timer_start(&clock, round);
        REQUIRE_OK(ash_spawn_many(small.world, &desc, small.handles));
        timer_stop(&clock, round);
    }

    free(positions);
    free(velocities);
    free(healths);
    return finish(&small, timer_median(&clock) / SMALL_COUNT, 0);
}

static bench_result despawn(const bench_options *options) {
    (void)options;
    timer clock = {{0}};
    uint64_t checksum = 0;

    for (uint32_t round = 0; round < ROUNDS; round++) {
        small_world small = small_world_create(SMALL_COUNT, NULL);
        ash_entity *order = shuffled_handles(&small);
        checksum = small_checksum(&small);

        timer_start(&clock, round);
        for (uint32_t i = 0; i < SMALL_COUNT; i++) {
            ash_despawn(small.world, order[i]);
        }
        timer_stop(&clock, round);

        for (uint32_t i = 0; i < SMALL_COUNT; i++) {
            checksum += !ash_alive(small.world, order[i]);
        }
        free(order);
        small_world_destroy(&small);
    }
    return (bench_result){timer_median(&clock) / SMALL_COUNT, checksum};
}

static Position moved(Position p, Velocity v) {
    return (Position){p.x + v.x, p.y + v.y, p.z + v.z};
}

void move_pass(ash_iter *it) {
    Position *position = ash_write(it, Position);
    const Velocity *velocity = ash_read(it, Velocity);

    ASH_EACH(it, row) {
        position[row] = moved(position[row], velocity[row]);
    }
}

static bench_result time_moves(small_world *small) {
    const ash_query_desc desc = {.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}};
    const double nanoseconds = time_passes(small->world, &desc, move_pass);
    return finish(small, nanoseconds / SMALL_COUNT, 0);
}

static bench_result iterate(const bench_options *options) {
    (void)options;
    small_world small = small_world_create(SMALL_COUNT, NULL);
    return time_moves(&small);
}

static bench_result iterate_fragmented(const bench_options *options) {
    (void)options;
    small_world small = small_world_create(SMALL_COUNT, NULL);

    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        for (uint32_t bit = 0; bit < FRAGMENTS; bit++) {
            if (i >> bit & 1) {
                REQUIRE_OK(ash_set_id(small.world, small.handles[i], &fragments[bit], &(Extra){i}));
            }
        }
    }
    return time_moves(&small);
}

static bench_result get(const bench_options *options) {
    (void)options;
    small_world small = small_world_create(SMALL_COUNT, NULL);
    ash_entity *order = shuffled_handles(&small);
    const ash_world *world = small.world;
    timer clock = {{0}};
    uint64_t sum = 0;

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            for (uint32_t i = 0; i < SMALL_COUNT; i++) {
                sum += (uint64_t)(int64_t)ash_get(world, order[i], Position)->x;
            }
        }
        timer_stop(&clock, round);
    }

    free(order);
    small_world_destroy(&small);
    return (bench_result){timer_median(&clock) / PASSES / SMALL_COUNT, sum};
}

static void add_extras(const small_world *small, const ash_component *extra) {
    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        ash_set_id(small->world, small->handles[i], extra, &(Extra){i});
    }
}

static bench_result time_add_remove(const ash_component *extra) {
    small_world small = small_world_create(SMALL_COUNT, NULL);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        add_extras(&small, extra);
        for (uint32_t i = 0; i < SMALL_COUNT; i++) {
            ash_remove_id(small.world, small.handles[i], extra);
        }
        timer_stop(&clock, round);
    }

    uint64_t sum = 0;
    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        sum += ash_has_id(small.world, small.handles[i], extra);
    }
    add_extras(&small, extra);
    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        sum += ((const Extra *)ash_get_id(small.world, small.handles[i], extra))->value;
    }
    return finish(&small, timer_median(&clock) / SMALL_COUNT, sum);
}

static bench_result add_remove(const bench_options *options) {
    (void)options;
    return time_add_remove(&sparse_extra);
}

static bench_result add_remove_table(const bench_options *options) {
    (void)options;
    return time_add_remove(&table_extra);
}

#define MOVE_ALONG(axis)                                                                           \
    static void move_##axis(ash_iter *it) {                                                        \
        Position *position = ash_write(it, Position);                                              \
        const Velocity *velocity = ash_read(it, Velocity);                                         \
        ASH_EACH(it, row) {                                                                        \
            position[row].axis += velocity[row].axis;                                              \
        }                                                                                          \
    }

MOVE_ALONG(x)
MOVE_ALONG(y)
MOVE_ALONG(z)

static void bounce(ash_iter *it) {
    Velocity *velocity = ash_write(it, Velocity);
    ASH_EACH(it, row) {
        velocity[row] = (Velocity){-velocity[row].x, -velocity[row].y, -velocity[row].z};
    }
}

static void heal(ash_iter *it) {
    Health *health = ash_write(it, Health);
    ASH_EACH(it, row) {
        health[row].hp += 3;
    }
}

static void burn(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const Position *position = ash_read(it, Position);
    ASH_EACH(it, row) {
        health[row].hp -= position[row].x > 32;
    }
}

static void wrap(ash_iter *it) {
    Health *health = ash_write(it, Health);
    ASH_EACH(it, row) {
        health[row].hp &= 1023;
    }
}

static bench_result tick_small(const bench_options *options) {
    (void)options;
    const ash_system_desc systems[] = {
        {.name = "move x", .run = move_x, .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}},
        {.name = "move y", .run = move_y, .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}},
        {.name = "move z", .run = move_z, .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}},
        {.name = "bounce", .run = bounce, .query.terms = {ASH_WRITE(Velocity)}},
        {.name = "heal", .run = heal, .query.terms = {ASH_WRITE(Health)}},
        {.name = "burn", .run = burn, .query.terms = {ASH_WRITE(Health), ASH_READ(Position)}},
        {.name = "wrap", .run = wrap, .query.terms = {ASH_WRITE(Health)}},
    };

    small_world small = small_world_create(64, NULL);
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        REQUIRE_OK(ash_system_add(small.world, &systems[i], NULL));
    }

    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS; tick++) {
            ash_step(small.world, NULL);
        }
        timer_stop(&clock, round);
    }
    return finish(&small, timer_median(&clock) / TICKS, 0);
}

static bench_result memory(const bench_options *options) {
    (void)options;
    const uint32_t count = 1000000;
    const size_t before = heap_bytes();

    small_world small = small_world_create(count, NULL);
    const size_t bytes = heap_bytes() - before - count * sizeof(ash_entity);
    return finish(&small, (double)bytes / count, 0);
}

const workload small_workloads[] = {
    {.name = "spawn", .unit = "ns/entity", .run = spawn},
    {.name = "spawn_in_system", .unit = "ns/entity", .run = spawn_in_system, .against = "spawn"},
    {.name = "grow_worst", .unit = "ms", .run = grow_worst},
    {.name = "grow_reserved", .unit = "ms", .run = grow_reserved, .against = "grow_worst"},
    {.name = "spawn_bulk", .unit = "ns/entity", .run = spawn_bulk},
    {.name = "despawn", .unit = "ns/entity", .run = despawn},
    {.name = "iterate", .unit = "ns/entity", .run = iterate},
    {.name = "iterate_fragmented", .unit = "ns/entity", .run = iterate_fragmented},
    {.name = "get", .unit = "ns/entity", .run = get},
    {.name = "add_remove", .unit = "ns/pair", .run = add_remove},
    {.name = "add_remove_table", .unit = "ns/pair", .run = add_remove_table},
    {.name = "tick_small", .unit = "ns/tick", .run = tick_small},
    {.name = "memory", .unit = "B/entity", .run = memory},
    {.name = NULL},
};

/* operations.c: small operations, each with a twin of the same name in peers/entt_ops.cpp.
 *
 * All start from 100,000 small entities. A tenth of them, picked at random, have the sparse Poison,
 * and the first 16 have Shield. Handles are taken in the order of their spawning. Only functions
 * named op_* are timed, and each returns how many operations it did. The checksum covers what they
 * read and the state that they leave. */
#include "bench/small.h"

#include <stdlib.h>

enum { REPEATS = 4, SHIELDED = 16, QUERIES = 1000, TABLE_BITS = 12, TABLE_ROWS = 4, FAMILY = 10 };

ASH_STRUCT(Shield, (int32_t, amount));
ASH_STRUCT(Armour, (int32_t, amount));
ASH_STRUCT(Mass, (int32_t, amount));
ASH_STRUCT(Poison, (int32_t, amount));
ASH_STRUCT(Slowed, (int32_t, amount));
ASH_STRUCT(Gravity, (int32_t, amount));

ASH_DEFINE(Shield, 0);
ASH_DEFINE(Armour, 0);
ASH_DEFINE(Mass, 0);
ASH_DEFINE(Poison, ASH_SPARSE);
ASH_DEFINE(Slowed, ASH_SPARSE);
ASH_DEFINE(Gravity, ASH_RESOURCE);
ASH_TAG(Marked, 0);
ASH_TAG(Seen, ASH_SPARSE);

typedef struct lab lab;

typedef struct operation {
    uint32_t (*run)(lab *site);
    void (*prepare)(lab *site); /* Optional. */
    bool one_way;               /* It cannot be repeated, so each round has a new world. */
    void (*each)(ash_iter *it); /* What op_loop and op_tick do with a batch of the query. */
    ash_query_desc query;
} operation;

struct lab {
    const operation *op;
    ash_world *world;
    ash_entity *handles;
    uint32_t count;
    ash_query query;
    uint32_t matches; /* Of the query, at the start. */
    uint64_t sum;
};

/* ---- Preparations ---- */

static bool is_poisoned(uint32_t i) {
    return mix(i) % 10 == 0;
}

static void keep_handles(lab *site, bool poisoned) {
    site->count = 0;
    for (uint32_t i = 0; i < SMALL_COUNT; i++) {
        if (is_poisoned(i) == poisoned) {
            site->handles[site->count++] = site->handles[i];
        }
    }
}

static void keep_poisoned(lab *site) {
    keep_handles(site, true);
}

static void keep_unpoisoned(lab *site) {
    keep_handles(site, false);
}

static void despawn_half(lab *site) {
    for (uint32_t i = 0; i < site->count; i += 2) {
        REQUIRE_OK(ash_despawn(site->world, site->handles[i]));
    }
}

static void armour_half(lab *site) {
    for (uint32_t i = 0; i < site->count; i += 2) {
        REQUIRE_OK(ash_set(site->world, site->handles[i], Armour, {2}));
    }
}

static void equip_all(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        REQUIRE_OK(ash_set(site->world, site->handles[i], Armour, {2}));
        REQUIRE_OK(ash_set(site->world, site->handles[i], Mass, {3}));
    }
}

static void slow_all(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        REQUIRE_OK(ash_set(site->world, site->handles[i], Slowed, {1}));
    }
}

/* Keeps four entities for each combination of twelve tags. */
static void scatter(lab *site) {
#define TAG(number)                                                                                \
    { .name = "Tag" #number, .align = 1 }
    static const ash_component tags[TABLE_BITS] = {TAG(0), TAG(1), TAG(2),  TAG(3),
                                                   TAG(4), TAG(5), TAG(6),  TAG(7),
                                                   TAG(8), TAG(9), TAG(10), TAG(11)};

    for (; site->count > TABLE_ROWS << TABLE_BITS; site->count--) {
        REQUIRE_OK(ash_despawn(site->world, site->handles[site->count - 1]));
    }

    for (uint32_t i = 0; i < site->count; i++) {
        REQUIRE_OK(ash_remove(site->world, site->handles[i], Shield));
        for (uint32_t bit = 0; bit < TABLE_BITS; bit++) {
            if (i >> bit & 1) {
                REQUIRE_OK(ash_set_id(site->world, site->handles[i], &tags[bit], NULL));
            }
        }
    }
}

/* Every tenth entity is the parent of the next nine. */
static void link_families(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        if (i % FAMILY != 0) {
            REQUIRE_OK(
                ash_set_parent(site->world, site->handles[i], site->handles[i - i % FAMILY]));
        }
    }
}

/* ---- One call for each handle ---- */

/* Defines an operation that runs the statements for each `entity`, the `i`th of the handles. */
#define FOR_EACH_HANDLE(name, ...)                                                                 \
    static uint32_t name(lab *site) {                                                              \
        ash_world *world = site->world;                                                            \
        const ash_entity *handles = site->handles;                                                 \
        const uint32_t count = site->count;                                                        \
        int64_t sum = 0;                                                                           \
                                                                                                   \
        for (uint32_t i = 0; i < count; i++) {                                                     \
            const ash_entity entity = handles[i];                                                  \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        site->sum += (uint64_t)sum;                                                                \
        return count;                                                                              \
    }

FOR_EACH_HANDLE(op_alive, sum += ash_alive(world, entity))
FOR_EACH_HANDLE(op_has, sum += ash_has(world, entity, Health))
FOR_EACH_HANDLE(op_has_not, sum += ash_has(world, entity, Shield))
FOR_EACH_HANDLE(op_has_sparse, sum += ash_has(world, entity, Poison))
FOR_EACH_HANDLE(op_get_sparse, sum += ash_get(world, entity, Poison)->amount)
FOR_EACH_HANDLE(op_get_missing, sum += ash_get(world, entity, Shield) != NULL)
FOR_EACH_HANDLE(op_set, ash_set(world, entity, Health, {(int32_t)i}))
FOR_EACH_HANDLE(op_edit, ash_edit(world, entity, Health)->hp += 1)
FOR_EACH_HANDLE(op_clear, ash_clear(world, entity))

static uint32_t add_and_remove(lab *site, const ash_component *tag) {
    for (uint32_t i = 0; i < site->count; i++) {
        ash_set_id(site->world, site->handles[i], tag, NULL);
    }
    site->sum += ash_has_id(site->world, site->handles[site->count - 1], tag);

    for (uint32_t i = 0; i < site->count; i++) {
        ash_remove_id(site->world, site->handles[i], tag);
    }
    return site->count;
}

static uint32_t op_tag(lab *site) {
    return add_and_remove(site, ASH_ID(Marked));
}

static uint32_t op_tag_sparse(lab *site) {
    return add_and_remove(site, ASH_ID(Seen));
}

static uint32_t op_children(lab *site) {
    const ash_world *world = site->world;
    uint32_t children = 0;
    int64_t sum = 0;

    for (uint32_t i = 0; i < site->count; i += FAMILY) {
        for (ash_entity child = ash_get(world, site->handles[i], ash_family)->first_child;
             child.bits; child = ash_get(world, child, ash_family)->next_sibling) {
            sum += ash_get(world, child, Health)->hp;
            children++;
        }
    }
    site->sum += (uint64_t)sum;
    return children;
}

/* ---- Spawning ---- */

static uint32_t op_spawn_empty(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        site->handles[i] = ash_spawn(site->world, NULL);
    }
    return site->count;
}

static uint32_t op_spawn_shapes(lab *site) {
    for (uint32_t i = 0; i < site->count; i += 2) {
        site->handles[i] = ash_spawn_with(site->world, ASH_VALUE(Position, position_of(i)),
                                          ASH_VALUE(Velocity, velocity_of(i)));
        site->handles[i + 1] =
            ash_spawn_with(site->world, ASH_VALUE(Position, position_of(i)),
                           ASH_VALUE(Health, health_of(i)), ASH_VALUE(Armour, {2}));
    }
    return site->count;
}

static uint32_t op_spawn_then_set(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        const ash_entity entity = ash_spawn(site->world, NULL);

        ash_set(site->world, entity, Position, position_of(i));
        ash_set(site->world, entity, Velocity, velocity_of(i));
        ash_set(site->world, entity, Health, health_of(i));
        site->handles[i] = entity;
    }
    return site->count;
}

/* ---- Loops and systems ---- */

static uint32_t op_loop(lab *site) {
    for (ash_iter it = ash_iterate(site->world, site->query); ash_next(&it);) {
        site->op->each(&it);
    }
    return site->matches;
}

static uint32_t op_tick(lab *site) {
    REQUIRE_OK(ash_step(site->world, NULL));
    return site->matches;
}

static void heal(ash_iter *it) {
    Health *health = ash_write(it, Health);

    ASH_EACH(it, row) {
        health[row].hp += 1;
    }
}

static void weigh(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const Position *position = ash_read(it, Position);
    const Velocity *velocity = ash_read(it, Velocity);
    const Armour *armour = ash_read(it, Armour);
    const Mass *mass = ash_read(it, Mass);

    ASH_EACH(it, row) {
        health[row].hp +=
            (int32_t)(position[row].x + velocity[row].x) + armour[row].amount * mass[row].amount;
    }
}

static void wound(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const Armour *armour = ash_read(it, Armour);

    ASH_EACH(it, row) {
        health[row].hp -= armour ? 5 - armour[row].amount : 5;
    }
}

static void sicken(ash_iter *it) {
    Health *health = ash_write(it, Health);

    ASH_EACH(it, row) {
        health[row].hp -= ash_get(it->world, it->entities[row], Poison)->amount;
    }
}

static void slow_down(ash_iter *it) {
    const Health *health = ash_read(it, Health);

    ASH_EACH(it, row) {
        ash_set(it->world, it->entities[row], Slowed, {health[row].hp});
    }
}

static void speed_up(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_remove(it->world, it->entities[row], Slowed);
    }
}

static void bury(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_despawn(it->world, it->entities[row]);
    }
}

/* ---- Questions to the whole world ---- */

static uint32_t op_query_once(lab *site) {
    const ash_query_desc desc = {.terms = {ASH_READ(Health), ASH_READ(Shield)}};
    int64_t sum = 0;

    for (uint32_t i = 0; i < QUERIES; i++) {
        const ash_query query = ash_query_create(site->world, &desc, NULL);

        for (ash_iter it = ash_iterate(site->world, query); ash_next(&it);) {
            const Health *health = ash_read(&it, Health);
            const Shield *shield = ash_read(&it, Shield);

            ASH_EACH(&it, row) {
                sum += health[row].hp + shield[row].amount;
            }
        }
        ash_query_destroy(site->world, query);
    }
    site->sum += (uint64_t)sum;
    return QUERIES;
}

static uint32_t op_count(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        site->sum += ash_count(site->world, site->query);
    }
    return site->count;
}

static uint32_t op_resource(lab *site) {
    for (uint32_t i = 0; i < site->count; i++) {
        site->sum += (uint64_t)ash_resource(site->world, Gravity)->amount;
    }
    return site->count;
}

/* ---- The driver ---- */

static lab open_lab(const operation *op) {
    const small_world small = small_world_create(SMALL_COUNT, NULL);
    lab site = {.op = op, .world = small.world, .handles = small.handles, .count = small.count};

    REQUIRE_OK(ash_set(site.world, ASH_WORLD, Gravity, {10}));
    for (uint32_t i = 0; i < site.count; i++) {
        if (i < SHIELDED) {
            REQUIRE_OK(ash_set(site.world, site.handles[i], Shield, {4}));
        }
        if (is_poisoned(i)) {
            REQUIRE_OK(ash_set(site.world, site.handles[i], Poison, {(int32_t)(i % 3 + 1)}));
        }
    }

    if (op->prepare) {
        op->prepare(&site);
    }
    if (op->query.terms[0].component) {
        site.query = ash_query_create(site.world, &op->query, NULL);
        site.matches = ash_count(site.world, site.query);
    }
    if (op->run == op_tick) {
        const ash_system_desc system = {.name = "each", .run = op->each, .query = op->query};
        REQUIRE_OK(ash_system_add(site.world, &system, NULL));
    }
    return site;
}

static uint64_t entity_digest(const ash_world *world, ash_entity entity, uint32_t i) {
    const Position *position = ash_get(world, entity, Position);
    const Velocity *velocity = ash_get(world, entity, Velocity);
    const Health *health = ash_get(world, entity, Health);
    const Slowed *slowed = ash_get(world, entity, Slowed);

    const int64_t flags = ash_alive(world, entity) + 2 * ash_has(world, entity, Poison) +
                          4 * ash_has(world, entity, Armour) + 8 * ash_has(world, entity, Marked) +
                          16 * ash_has(world, entity, Seen);
    const int64_t values = (velocity ? (int64_t)velocity->x : 0) + (health ? 5 * health->hp : 0) +
                           (slowed ? 11 * slowed->amount : 0);
    return digest(i, position ? *position : (Position){0, 0, 0}, flags + 32 * values);
}

static uint64_t lab_checksum(const lab *site) {
    uint64_t sum = site->sum;

    for (uint32_t i = 0; i < site->count; i++) {
        sum += entity_digest(site->world, site->handles[i], i);
    }
    return sum;
}

static void close_lab(const lab *site) {
    ash_world_destroy(site->world);
    free(site->handles);
}

static bench_result time_operation(const bench_options *options) {
    const operation *op = options->variant;
    lab site = open_lab(op);
    timer clock = {{0}};
    uint32_t done = 0;

    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (op->one_way && round > 0) {
            close_lab(&site);
            site = open_lab(op);
        }

        done = 0;
        timer_start(&clock, round);
        for (uint32_t i = 0; i < (op->one_way ? 1 : REPEATS); i++) {
            done += op->run(&site);
        }
        timer_stop(&clock, round);
    }

    REQUIRE(done > 0);
    const bench_result result = {timer_median(&clock) / done, lab_checksum(&site) + done};
    close_lab(&site);
    return result;
}

/* clang-format off */
#define OP(name, ...) {name, "ns", time_operation, .variant = &(const operation){.run = __VA_ARGS__}}
#define LOOP(function, ...) op_loop, .each = function, .query.terms = {__VA_ARGS__}
#define SYSTEM(function) op_tick, .one_way = true, .each = function, .query.terms = {ASH_READ(Health)}

const workload operation_workloads[] = {
    OP("op_alive", op_alive, .prepare = despawn_half),
    OP("op_has", op_has),
    OP("op_has_not", op_has_not),
    OP("op_has_sparse", op_has_sparse, .prepare = keep_poisoned),
    OP("op_has_not_sparse", op_has_sparse, .prepare = keep_unpoisoned),
    OP("op_get_sparse", op_get_sparse, .prepare = keep_poisoned),
    OP("op_get_missing", op_get_missing),
    OP("op_set", op_set),
    OP("op_edit", op_edit),
    OP("op_clear", op_clear, .one_way = true),
    OP("op_tag", op_tag),
    OP("op_tag_sparse", op_tag_sparse),
    OP("op_children", op_children, .prepare = link_families),
    OP("op_spawn_empty", op_spawn_empty, .one_way = true),
    OP("op_spawn_shapes", op_spawn_shapes, .one_way = true),
    OP("op_spawn_then_set", op_spawn_then_set, .one_way = true),
    OP("op_one_term", LOOP(heal, ASH_WRITE(Health))),
    OP("op_five_terms", LOOP(weigh, ASH_WRITE(Health), ASH_READ(Position), ASH_READ(Velocity),
                             ASH_READ(Armour), ASH_READ(Mass)), .prepare = equip_all),
    OP("op_optional_term", LOOP(wound, ASH_WRITE(Health), ASH_OPTIONAL(Armour)), .prepare = armour_half),
    OP("op_sparse_term", LOOP(sicken, ASH_WRITE(Health), ASH_READ(Poison))),
    OP("op_sparse_excluded", LOOP(move_pass, ASH_WRITE(Position), ASH_READ(Velocity), ASH_NONE(Poison))),
    OP("op_tiny_tables", LOOP(move_pass, ASH_WRITE(Position), ASH_READ(Velocity)), .prepare = scatter),
    OP("op_queued_add", SYSTEM(slow_down)),
    OP("op_queued_remove", SYSTEM(speed_up), .prepare = slow_all),
    OP("op_queued_despawn", SYSTEM(bury)),
    OP("op_query_once", op_query_once),
    OP("op_count", op_count, .query.terms = {ASH_READ(Health)}),
    OP("op_resource", op_resource),
    {0},
};
/* clang-format on */

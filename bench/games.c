/* games.c: what games really do. After set-up every change is made inside a system, in the way
 * that the manual teaches. peers/entt_games.cpp does the same work, to the same checksums. */
#include "bench/small.h"

#include <stdlib.h>

enum { TICKS_A_ROUND = 5, TICKS = ROUNDS * TICKS_A_ROUND, CROWD = 100000 };

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static ash_world *open_world(const ash_world_desc *desc, const ash_system_desc *systems,
                             size_t count) {
    ash_world *world = ash_world_create(desc, NULL);
    REQUIRE(world);

    for (size_t i = 0; i < count; i++) {
        REQUIRE_OK(ash_system_add(world, &systems[i], NULL));
    }
    return world;
}

/* Runs all the ticks, and returns the microseconds of one. */
static double time_ticks(ash_world *world) {
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t tick = 0; tick < TICKS_A_ROUND; tick++) {
            REQUIRE_OK(ash_step(world, NULL));
        }
        timer_stop(&clock, round);
    }
    return timer_median(&clock) / TICKS_A_ROUND / 1e3;
}

/* ---- bullets: a volley of four shapes is spawned in each tick, and the oldest one expires ---- */

enum { VOLLEY = 2000, FLIGHT_TICKS = CROWD / VOLLEY };

ASH_STRUCT(Life, (uint32_t, id), (uint32_t, expires));
ASH_STRUCT(Damage, (uint32_t, amount));
ASH_STRUCT(Homing, (uint32_t, target), (uint32_t, turn));
ASH_STRUCT(Trail, (uint32_t, colour), (uint32_t, length), (uint32_t, width), (uint32_t, fade));

ASH_DEFINE(Life, 0);
ASH_DEFINE(Damage, 0);
ASH_DEFINE(Homing, 0);
ASH_DEFINE(Trail, 0);

static void spawn_bullet(ash_world *world, uint32_t id) {
    const ash_value position = ASH_VALUE(Position, position_of(id));
    const ash_value velocity = ASH_VALUE(Velocity, velocity_of(id));
    const ash_value life = ASH_VALUE(Life, {id, id / VOLLEY});

    switch (mix(id) % 4) {
    case 0:
        ash_spawn_with(world, position, velocity, life);
        break;
    case 1:
        ash_spawn_with(world, position, velocity, life, ASH_VALUE(Damage, {id % 9}));
        break;
    case 2:
        ash_spawn_with(world, position, velocity, life, ASH_VALUE(Damage, {id % 9}),
                       ASH_VALUE(Homing, {id, 2}));
        break;
    default:
        ash_spawn_with(world, position, velocity, life, ASH_VALUE(Trail, {id, 1, 2, 3}));
    }
}

static void fire(ash_iter *it) {
    const uint32_t first = CROWD + (uint32_t)ash_tick(it->world) * VOLLEY;

    for (uint32_t i = 0; i < VOLLEY; i++) {
        spawn_bullet(it->world, first + i);
    }
}

static void expire(ash_iter *it) {
    const Life *life = ash_read(it, Life);
    const uint64_t tick = ash_tick(it->world);

    ASH_EACH(it, row) {
        if (life[row].expires == tick) {
            ash_despawn(it->world, it->entities[row]);
        }
    }
}

static uint64_t check_bullet(const ash_world *world, ash_entity bullet) {
    const Life life = *ash_get(world, bullet, Life);
    const Position position = *ash_get(world, bullet, Position);
    const Damage *damage = ash_get(world, bullet, Damage);
    const Homing *homing = ash_get(world, bullet, Homing);
    const Trail *trail = ash_get(world, bullet, Trail);

    const float age = (float)(TICKS + FLIGHT_TICKS - life.expires);
    REQUIRE(life.expires >= TICKS);
    REQUIRE(position.x == position_of(life.id).x + age * velocity_of(life.id).x);

    return digest(life.id, position,
                  (damage ? damage->amount : 0) + (homing ? homing->target : 0) +
                      (trail ? 2 * trail->colour : 0));
}

static bench_result bullets(const bench_options *options) {
    (void)options;
    const ash_system_desc systems[] = {
        {.name = "fire", .run = fire},
        {.name = "move",
         .run = move_pass,
         .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}},
        {.name = "expire", .run = expire, .query.terms = {ASH_READ(Life)}},
    };

    ash_world *world = open_world(NULL, systems, LENGTH(systems));
    for (uint32_t id = 0; id < CROWD; id++) {
        spawn_bullet(world, id);
    }

    bench_result result = {time_ticks(world), 0};

    const ash_query all =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Life)}}, NULL);
    REQUIRE(ash_count(world, all) == CROWD);
    for (ash_iter it = ash_iterate(world, all); ash_next(&it);) {
        ASH_EACH(&it, row) {
            result.checksum += check_bullet(world, it.entities[row]);
        }
    }

    ash_world_destroy(world);
    return result;
}

/* ---- status: in each tick, one unit in 20 is stunned or set alight for four ticks ---- */

enum { PHASES = 20, EFFECT_TICKS = 4 };

ASH_STRUCT(Unit, (uint32_t, id), (uint32_t, phase));
ASH_STRUCT(Burning, (uint32_t, until), (int32_t, damage));
ASH_STRUCT(SparseBurning, (uint32_t, until), (int32_t, damage));

ASH_DEFINE(Unit, 0);
ASH_DEFINE(Burning, 0);
ASH_DEFINE(SparseBurning, ASH_SPARSE);
ASH_TAG(Stunned, 0);
ASH_TAG(SparseStunned, ASH_SPARSE);

/* What differs between the two kinds of storage. */
typedef struct effects {
    const ash_component *stunned;
    const ash_component *burning;
    void (*burn)(ash_iter *it);
} effects;

static void afflict(ash_iter *it) {
    const effects *kind = it->user;
    const Unit *unit = ash_read(it, Unit);
    const uint32_t tick = (uint32_t)ash_tick(it->world);

    ASH_EACH(it, row) {
        if (unit[row].phase != tick % PHASES) {
            continue;
        }

        if (unit[row].id % 2) {
            ash_set_id(it->world, it->entities[row], kind->stunned, NULL);
        } else {
            ash_set_id(it->world, it->entities[row], kind->burning,
                       &(Burning){tick + EFFECT_TICKS, 3});
        }
    }
}

static void burn_in_tables(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const Burning *burning = ash_read(it, Burning);
    const uint64_t tick = ash_tick(it->world);

    ASH_EACH(it, row) {
        health[row].hp -= burning[row].damage;
        if (burning[row].until == tick) {
            ash_remove(it->world, it->entities[row], Burning);
        }
    }
}

static void burn_in_sets(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const uint64_t tick = ash_tick(it->world);

    const SparseBurning *burning[ASH_BATCH_ROWS];
    ash_read_sparse(it, SparseBurning, burning);

    ASH_EACH(it, row) {
        health[row].hp -= burning[row]->damage;
        if (burning[row]->until == tick) {
            ash_remove(it->world, it->entities[row], SparseBurning);
        }
    }
}

static void recover(ash_iter *it) {
    const effects *kind = it->user;
    const Unit *unit = ash_read(it, Unit);
    const uint64_t phase = (ash_tick(it->world) + PHASES - EFFECT_TICKS) % PHASES;

    ASH_EACH(it, row) {
        if (unit[row].phase == phase) {
            ash_remove_id(it->world, it->entities[row], kind->stunned);
        }
    }
}

static uint64_t check_unit(const ash_world *world, ash_entity entity, const effects *kind) {
    const Unit unit = *ash_get(world, entity, Unit);
    const bool stunned = ash_has_id(world, entity, kind->stunned);
    const bool burning = ash_has_id(world, entity, kind->burning);
    const int32_t hp = ash_get(world, entity, Health)->hp;

    const bool afflicted = (TICKS - 1 - unit.phase) % PHASES < EFFECT_TICKS;
    const bool burns = unit.id % 2 == 0;
    REQUIRE(stunned == (afflicted && !burns) && burning == (afflicted && burns));
    REQUIRE((hp < 1000) == burns);

    return digest(unit.id, *ash_get(world, entity, Position), 4 * hp + 2 * burning + stunned);
}

static bench_result status(const bench_options *options) {
    effects kind = *(const effects *)options->variant;
    const ash_system_desc systems[] = {
        {.name = "afflict", .run = afflict, .user = &kind, .query.terms = {ASH_READ(Unit)}},
        {.name = "burn",
         .run = kind.burn,
         .query = {.terms = {ASH_WRITE(Health), {kind.burning, 0}}, .order = ASH_TABLE_ORDER}},
        {.name = "recover",
         .run = recover,
         .user = &kind,
         .query = {.terms = {ASH_READ(Unit), {kind.stunned, 0}}, .order = ASH_TABLE_ORDER}},
        {.name = "move",
         .run = move_pass,
         .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity), {kind.stunned, ASH_TERM_NONE}}},
    };

    ash_world *world = open_world(NULL, systems, LENGTH(systems));
    ash_entity *units = bench_allocate(CROWD, sizeof *units);
    for (uint32_t i = 0; i < CROWD; i++) {
        units[i] = ash_spawn_with(world, ASH_VALUE(Position, position_of(i)),
                                  ASH_VALUE(Velocity, velocity_of(i)), ASH_VALUE(Health, {1000}),
                                  ASH_VALUE(Unit, {i, (uint32_t)(mix(i) % PHASES)}));
    }

    bench_result result = {time_ticks(world), 0};
    for (uint32_t i = 0; i < CROWD; i++) {
        result.checksum += check_unit(world, units[i], &kind);
    }

    free(units);
    ash_world_destroy(world);
    return result;
}

/* ---- targeting: each hunter checks a handle, and reads two components through it ---- */

enum { HUNTERS = 50000 };

ASH_STRUCT(Aim, (int32_t, score));
ASH_STRUCT(Target, (ash_entity, entity));

ASH_DEFINE(Aim, 0);
ASH_DEFINE(Target, 0);

static int32_t aim_score(Position own, Position other, Health health) {
    return (int32_t)((other.x - own.x) + (other.y - own.y) + (other.z - own.z)) + health.hp;
}

static void take_aim(ash_iter *it) {
    Aim *aim = ash_write(it, Aim);
    const Position *own = ash_read(it, Position);
    const Target *target = ash_read(it, Target);

    ASH_EACH(it, row) {
        const Position *other = ash_get(it->world, target[row].entity, Position);
        const Health *health = ash_get(it->world, target[row].entity, Health);

        if (other && health) {
            aim[row].score += aim_score(own[row], *other, *health);
        }
    }
}

static uint32_t prey_of(uint32_t hunter) {
    return (uint32_t)(mix(hunter) % HUNTERS);
}

static ash_entity spawn_hunter(ash_world *world, uint32_t i) {
    const ash_entity hunter =
        ash_spawn_with(world, ASH_VALUE(Position, position_of(i)), ASH_VALUE(Health, health_of(i)),
                       ASH_DEFAULT(Aim), ASH_DEFAULT(Target));

    if (i & 1) {
        REQUIRE_OK(ash_set(world, hunter, Damage, {1}));
    }
    if (i & 2) {
        REQUIRE_OK(ash_set(world, hunter, Velocity, velocity_of(i)));
    }
    return hunter;
}

static bench_result targeting(const bench_options *options) {
    (void)options;
    const ash_system_desc system = {
        .name = "aim",
        .run = take_aim,
        .query.terms = {ASH_WRITE(Aim), ASH_READ(Position), ASH_READ(Target)}};

    ash_world *world = open_world(NULL, &system, 1);
    ash_entity *hunters = bench_allocate(HUNTERS, sizeof *hunters);
    for (uint32_t i = 0; i < HUNTERS; i++) {
        hunters[i] = spawn_hunter(world, i);
    }
    for (uint32_t i = 0; i < HUNTERS; i++) {
        REQUIRE_OK(ash_set(world, hunters[i], Target, {hunters[prey_of(i)]}));
    }

    bench_result result = {time_ticks(world), 0};
    for (uint32_t i = 0; i < HUNTERS; i++) {
        const uint32_t prey = prey_of(i);
        const int32_t score = ash_get(world, hunters[i], Aim)->score;

        REQUIRE(score == TICKS * aim_score(position_of(i), position_of(prey), health_of(prey)));
        result.checksum += digest(i, (Position){0, 0, 0}, score);
    }

    free(hunters);
    ash_world_destroy(world);
    return result;
}

/* ---- hierarchy: roots move, and then each node's place is composed from its parent's ---- */

enum { ROOTS = 1000, FAN = 4, LEVELS = 4, NODES = ROOTS * (1 + FAN + FAN * FAN + FAN * FAN * FAN) };

ASH_STRUCT(Local, (float, x), (float, y), (float, z), (float, scale));
ASH_STRUCT(Global, (float, x), (float, y), (float, z), (float, scale));

ASH_DEFINE(Local, 0);
ASH_DEFINE(Global, 0);

ASH_TAG(Root, 0);

static Local local_of(uint32_t i) {
    return (Local){(float)(i % 7), (float)(i % 5), (float)(i % 3), (float)(i % 2 + 1)};
}

static Global composed(Global g, Local l) {
    return (Global){g.x + g.scale * l.x, g.y + g.scale * l.y, g.z + g.scale * l.z,
                    g.scale * l.scale};
}

static void move_roots(ash_iter *it) {
    Local *local = ash_write(it, Local);
    Global *global = ash_write(it, Global);

    ASH_EACH(it, row) {
        local[row].x += 1;
        global[row] = (Global){local[row].x, local[row].y, local[row].z, local[row].scale};
    }
}

static void follow_parents(ash_iter *it) {
    const Local *local = ash_read(it, Local);
    Global *global = ash_write(it, Global);

    const Global *parent[ASH_BATCH_ROWS];
    ash_read_parents(it, Global, parent);

    ASH_EACH(it, row) {
        global[row] = composed(*parent[row], local[row]);
    }
}

typedef struct forest {
    ash_world *world;
    ash_entity *nodes;
    uint32_t count;
} forest;

static void grow(forest *trees, ash_entity parent, uint32_t level) {
    const ash_entity node =
        ash_spawn_with(trees->world, ASH_VALUE(Local, local_of(trees->count)), ASH_DEFAULT(Global));

    trees->nodes[trees->count++] = node;
    REQUIRE_OK(level > 0 ? ash_set_parent(trees->world, node, parent)
                         : ash_add(trees->world, node, Root));
    for (uint32_t i = 0; level + 1 < LEVELS && i < FAN; i++) {
        grow(trees, node, level + 1);
    }
}

static uint64_t check_node(const forest *trees, uint32_t i) {
    const ash_entity parent = ash_get(trees->world, trees->nodes[i], ash_family)->parent;
    const Global *above = ash_get(trees->world, parent, Global);
    const Global global = *ash_get(trees->world, trees->nodes[i], Global);

    REQUIRE(global.x == (above ? composed(*above, local_of(i)).x : local_of(i).x + TICKS));
    return digest(i, (Position){global.x, global.y, global.z}, (int64_t)global.scale);
}

static bench_result hierarchy(const bench_options *options) {
    (void)options;
    const ash_system_desc systems[] = {
        {.name = "roots",
         .run = move_roots,
         .query.terms = {ASH_WRITE(Local), ASH_WRITE(Global), ASH_READ(Root)}},
        {.name = "children",
         .run = follow_parents,
         .query = {.terms = {ASH_READ(Local), ASH_WRITE(Global), ASH_NONE(Root)},
                   .order = ASH_PARENTS_FIRST}},
    };

    forest trees = {open_world(NULL, systems, LENGTH(systems)),
                    bench_allocate(NODES, sizeof(ash_entity)), 0};
    for (uint32_t i = 0; i < ROOTS; i++) {
        grow(&trees, ASH_NO_ENTITY, 0);
    }

    bench_result result = {time_ticks(trees.world), 0};
    for (uint32_t i = 0; i < NODES; i++) {
        result.checksum += check_node(&trees, i);
    }

    free(trees.nodes);
    ash_world_destroy(trees.world);
    return result;
}

/* ---- netcode: each frame goes back eight ticks, and runs nine on a corrected input ---- */

enum { BACK = 8, RING = 16, CALM_TICKS = 2 * RING };

ASH_STRUCT(Wind, (float, speed));
ASH_DEFINE(Wind, 0);

typedef struct netcode_size {
    uint32_t entities;
    uint32_t frames; /* In a round. */
} netcode_size;

static void drift(Position *position, Velocity *velocity, float wind) {
    const Position p = *position;
    const Velocity v = {velocity->y + wind, velocity->z, velocity->x};

    *position = (Position){p.x + v.x, p.y + v.y, p.z + v.z};
    *velocity = v;
}

static void blow(ash_iter *it) {
    Position *position = ash_write(it, Position);
    Velocity *velocity = ash_write(it, Velocity);

    ASH_EACH_INPUT(it->world, Wind, input) {
        const float wind = ((const Wind *)input->value)->speed;

        ASH_EACH(it, row) {
            drift(&position[row], &velocity[row], wind);
        }
    }
}

static float wind_of(uint32_t frame) {
    return (float)(frame % 3) - 1;
}

static void net_tick(ash_world *world, float wind) {
    REQUIRE_OK(ash_submit(world, 1, Wind, {wind}));
    REQUIRE_OK(ash_step(world, NULL));
    REQUIRE_OK(ash_checkpoint(world, NULL));
    (void)ash_hash(world);
}

static void net_frame(ash_world *world, uint32_t frame) {
    REQUIRE_OK(ash_restore(world, ash_tick(world) - BACK, NULL, NULL));

    for (uint32_t tick = 0; tick <= BACK; tick++) {
        net_tick(world, wind_of(frame));
    }
}

/* Where an entity ends if each tick runs once, on the wind of the last frame that ran it. */
static Position without_rollback(uint32_t i, uint32_t frames) {
    Position position = position_of(i);
    Velocity velocity = velocity_of(i);

    for (uint32_t tick = 0; tick < CALM_TICKS - BACK; tick++) {
        drift(&position, &velocity, 0);
    }
    for (uint32_t frame = 0; frame < frames + BACK; frame++) {
        drift(&position, &velocity, wind_of(frame < frames ? frame : frames - 1));
    }
    return position;
}

static double time_frames(ash_world *world, uint32_t frames) {
    timer clock = {{0}};

    for (uint32_t tick = 0; tick < CALM_TICKS; tick++) {
        net_tick(world, 0);
    }

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t i = 0; i < frames; i++) {
            net_frame(world, round * frames + i);
        }
        timer_stop(&clock, round);
    }
    return timer_median(&clock) / frames / 1e3;
}

static bench_result netcode(const bench_options *options) {
    const netcode_size *size = options->variant;
    const ash_system_desc system = {
        .name = "blow", .run = blow, .query.terms = {ASH_WRITE(Position), ASH_WRITE(Velocity)}};

    ash_world *world = open_world(&(ash_world_desc){.checkpoints = RING}, &system, 1);
    ash_entity *entities = bench_allocate(size->entities, sizeof *entities);
    for (uint32_t i = 0; i < size->entities; i++) {
        entities[i] = ash_spawn_with(world, ASH_VALUE(Position, position_of(i)),
                                     ASH_VALUE(Velocity, velocity_of(i)));
    }

    bench_result result = {time_frames(world, size->frames), 0};
    for (uint32_t i = 0; i < size->entities; i++) {
        const Position position = *ash_get(world, entities[i], Position);

        REQUIRE(position.x == without_rollback(i, ROUNDS * size->frames).x);
        result.checksum += digest(i, position, (int64_t)ash_get(world, entities[i], Velocity)->x);
    }

    free(entities);
    ash_world_destroy(world);
    return result;
}

static const effects table_effects = {ASH_ID(Stunned), ASH_ID(Burning), burn_in_tables};
static const effects sparse_effects = {ASH_ID(SparseStunned), ASH_ID(SparseBurning), burn_in_sets};

const workload game_workloads[] = {
    {.name = "bullets", .unit = "us/tick", .run = bullets},
    {.name = "status_table", .unit = "us/tick", .run = status, .variant = &table_effects},
    {.name = "status_sparse", .unit = "us/tick", .run = status, .variant = &sparse_effects},
    {.name = "targeting", .unit = "us/tick", .run = targeting},
    {.name = "hierarchy", .unit = "us/tick", .run = hierarchy},
    {"netcode_1k", "us/frame", netcode, .variant = &(const netcode_size){1000, 20}},
    {"netcode_50k", "us/frame", netcode, .variant = &(const netcode_size){50000, 1}},
    {0},
};

// The game-shaped workloads of ../games.c on EnTT 3.16. A system is a function over a view or a
// group.
#define IMPL "entt"
#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>

#include <vector>

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- Harness: the same in every driver ---- */

enum { ROUNDS = 15, WARM_UP = 4 };
typedef struct workload {
    const char *name;
    void (*run)(int n);
    int n;
} workload;

static const char *workload_name, *means;
static double samples[ROUNDS];

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

/* `while (timed()) ...` runs and times the rounds. */
static bool timed(void) {
    static int round;
    static double started;
    if (round > 0)
        samples[round - 1] = now() - started;
    round = (round + 1) % (ROUNDS + 1);
    started = now();
    return round > 0;
}

/* Repeats a statement; the compiler may not merge the passes. */
static inline bool fence(void) {
    __asm__ volatile("" ::: "memory");
    return true;
}
#define REPEAT(count) for (int pass = 0; pass < (count) && fence(); pass++)
#define FOR(i, count) for (uint32_t i = 0; i < (uint32_t)(count); i++)

/* Names the means of the next report. MEANS in the environment picks one, for profiling. */
static inline bool by(const char *name) {
    means = name;
    return !getenv("MEANS") || !strcmp(getenv("MEANS"), name);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(double divisor, const char *unit, uint64_t checksum) {
    qsort(samples + WARM_UP, ROUNDS - WARM_UP, sizeof(double), ascending);
    printf("%s%s%s\t%s\t%.3f\t%s\t%llu\n", IMPL, means ? ":" : "", means ? means : "",
           workload_name, samples[(ROUNDS + WARM_UP) / 2] / divisor, unit,
           (unsigned long long)checksum);
}

static int run_workloads(const workload *list, int argc, char **argv) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    for (; list->name; list++) {
        bool wanted = argc == 1;
        for (int i = 1; i < argc; i++)
            wanted |= !strcmp(argv[i], list->name);
        workload_name = list->name;
        means = NULL;
        if (wanted)
            list->run(list->n);
    }
    return 0;
}

/* splitmix64's output for the state x. */
static inline uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* ---- The games' data and rules: the same in every driver ---- */

enum {
    TICKS = 5,
    CROWD = 100000,
    VOLLEY = 2000,
    HUNTERS = 50000,
    ROOTS = 1000,
    FAN = 4,
    LEVELS = 4
};
enum { BACK = 8, RING = 16 };

typedef struct Position {
    float x, y, z;
} Position;
typedef struct Velocity {
    float x, y, z;
} Velocity;
typedef struct Health {
    int32_t hp;
} Health;
typedef struct Life {
    uint32_t id, expires;
} Life;
typedef struct Damage {
    uint32_t amount;
} Damage;
typedef struct Homing {
    uint32_t target, turn;
} Homing;
typedef struct Trail {
    uint32_t colour, length, width, fade;
} Trail;
typedef struct Unit {
    uint32_t id, phase;
} Unit;
typedef struct Burning {
    uint32_t until;
    int32_t damage;
} Burning;
typedef struct Aim {
    int32_t score;
} Aim;
typedef struct Local {
    float x, y, z, scale;
} Local;
typedef struct Global {
    float x, y, z, scale;
} Global;

static inline Position position_of(uint32_t i) {
    const Position p = {(float)(i % 1000), (float)(i % 100), (float)(i % 10)};
    return p;
}
static inline Velocity velocity_of(uint32_t i) {
    const Velocity v = {(float)(i % 4 + 1), (float)(i % 3 + 1), (float)(i % 2 + 1)};
    return v;
}
static inline Local local_of(uint32_t i) {
    const Local l = {(float)(i % 7), (float)(i % 5), (float)(i % 3), (float)(i % 2 + 1)};
    return l;
}
static inline Position moved(Position p, Velocity v) {
    const Position next = {p.x + v.x, p.y + v.y, p.z + v.z};
    return next;
}
static inline Global composed(Global g, Local l) {
    const Global next = {g.x + g.scale * l.x, g.y + g.scale * l.y, g.z + g.scale * l.z,
                         g.scale * l.scale};
    return next;
}
static inline Global at_root(Local l) {
    const Global g = {l.x, l.y, l.z, l.scale};
    return g;
}

static inline int32_t aim_score(Position own, Position other, Health health) {
    return (int32_t)((other.x - own.x) + (other.y - own.y) + (other.z - own.z)) + health.hp;
}
static inline void drift(Position *position, Velocity *velocity, float wind) {
    const Velocity v = {velocity->y + wind, velocity->z, velocity->x};
    *position = moved(*position, v);
    *velocity = v;
}
static inline int rollback_frames(int count) {
    return count > 1000 ? 1 : 20;
}

/* One entity's share of a checksum. */
static inline uint64_t digest(uint32_t id, float x, float y, float z, int64_t rest) {
    return mix(mix(id) + (uint64_t)((int64_t)x + 3 * (int64_t)y + 5 * (int64_t)z + 7 * rest));
}

/* A plain four-lane hash, in the manner of XXH64. `size` is a multiple of 32. */
static uint64_t hash_bytes(uint64_t seed, const void *data, size_t size) {
    uint64_t a = seed, b = seed + 1, c = seed + 2, d = seed + 3, w[4];
#define LANE(h, word) (h += (word)*0xc2b2ae3d27d4eb4f, h = (h << 31 | h >> 33) * 0x9e3779b185ebca87)
    for (size_t at = 0; at + sizeof w <= size; at += sizeof w) {
        memcpy(w, (const char *)data + at, sizeof w);
        LANE(a, w[0]), LANE(b, w[1]), LANE(c, w[2]), LANE(d, w[3]);
    }
    return mix(a) + 3 * mix(b) + 5 * mix(c) + 7 * mix(d);
}

/* ---- EnTT ---- */

struct Stunned {};
struct Root {};
struct Target {
    entt::entity entity;
};
struct Link {
    entt::entity parent;
    uint32_t level, id;
};

static entt::entity entities[CROWD];

template <typename Tick> static void time_ticks(Tick run) {
    uint32_t tick = 0;
    while (timed())
        REPEAT(TICKS) run(tick++);
}

static constexpr auto move = [](Position &p, const Velocity &v) { p = moved(p, v); };

/* ---- bullets ---- */

static void spawn_bullet(entt::registry &world, uint32_t id) {
    const auto e = world.create();
    const auto shape = mix(id) % 4;
    world.emplace<Position>(e, position_of(id));
    world.emplace<Velocity>(e, velocity_of(id));
    world.emplace<Life>(e, id, id / VOLLEY);
    if (shape == 1 || shape == 2)
        world.emplace<Damage>(e, id % 9);
    if (shape == 2)
        world.emplace<Homing>(e, id, 2u);
    if (shape == 3)
        world.emplace<Trail>(e, id, 1u, 2u, 3u);
}

static void bullets_with(bool grouped) {
    entt::registry world;
    if (grouped)
        (void)world.group<Position, Velocity>();
    FOR(id, CROWD) spawn_bullet(world, id);
    time_ticks([&](uint32_t tick) {
        FOR(i, VOLLEY) spawn_bullet(world, CROWD + tick * VOLLEY + i);
        if (grouped)
            world.group<Position, Velocity>().each(move);
        else
            world.view<Position, const Velocity>().each(move);
        world.view<const Life>().each([&](entt::entity e, const Life &life) {
            if (life.expires == tick)
                world.destroy(e);
        });
    });

    uint64_t sum = 0;
    for (auto [e, life, p] : world.view<Life, Position>().each()) {
        const auto [d, h, t] = world.try_get<Damage, Homing, Trail>(e);
        sum += digest(life.id, p.x, p.y, p.z,
                      (d ? d->amount : 0) + (h ? h->target : 0) + (t ? 2 * t->colour : 0));
    }
    report(TICKS * 1e3, "us/tick", sum);
}

static void bullets(int) {
    if (by("view"))
        bullets_with(false);
    if (by("group"))
        bullets_with(true);
}

/* ---- status ---- */

static void status_with(bool grouped) {
    entt::registry world;
    if (grouped)
        (void)world.group<Position, Velocity>(entt::get<>, entt::exclude<Stunned>);
    FOR(i, CROWD) {
        const auto e = entities[i] = world.create();
        world.emplace<Position>(e, position_of(i));
        world.emplace<Velocity>(e, velocity_of(i));
        world.emplace<Health>(e, 1000);
        world.emplace<Unit>(e, i, uint32_t(mix(i) % 20));
    }
    time_ticks([&](uint32_t tick) {
        world.view<const Unit>().each([&, phase = tick % 20](entt::entity e, const Unit &unit) {
            if (unit.phase != phase)
                return;
            if (unit.id % 2)
                world.emplace<Stunned>(e);
            else
                world.emplace<Burning>(e, tick + 4, 3);
        });
        world.view<Health, const Burning>().each(
            [&](entt::entity e, Health &health, const Burning &b) {
                health.hp -= b.damage;
                if (b.until == tick)
                    world.erase<Burning>(e);
            });
        world.view<const Unit, Stunned>().each(
            [&, phase = (tick + 16) % 20](entt::entity e, const Unit &unit) {
                if (unit.phase == phase)
                    world.erase<Stunned>(e);
            });
        if (grouped)
            world.group<Position, Velocity>(entt::get<>, entt::exclude<Stunned>).each(move);
        else
            world.view<Position, const Velocity>(entt::exclude<Stunned>).each(move);
    });

    uint64_t sum = 0;
    FOR(i, CROWD) {
        const auto e = entities[i];
        const auto &p = world.get<Position>(e);
        sum += digest(i, p.x, p.y, p.z,
                      4 * world.get<Health>(e).hp + 2 * world.all_of<Burning>(e) +
                          world.all_of<Stunned>(e));
    }
    report(TICKS * 1e3, "us/tick", sum);
}

static void status(int) {
    if (by("view"))
        status_with(false);
    if (by("group"))
        status_with(true);
}

/* ---- targeting: look the target up in the registry, or in a view; both check the handle ---- */

template <bool in_view> static void targeting_with() {
    entt::registry world;
    FOR(i, HUNTERS) {
        const auto e = entities[i] = world.create();
        world.emplace<Position>(e, position_of(i));
        world.emplace<Health>(e, int32_t(i % 100 + 1));
        world.emplace<Aim>(e, 0);
        if (i & 1)
            world.emplace<Damage>(e, 1u);
        if (i & 2)
            world.emplace<Velocity>(e, velocity_of(i));
    }
    FOR(i, HUNTERS) world.emplace<Target>(entities[i], entities[mix(i) % HUNTERS]);
    time_ticks([&](uint32_t) {
        const auto prey = world.view<const Position, const Health>();
        world.view<Aim, const Position, const Target>().each([&](Aim &aim, const Position &own,
                                                                 const Target &target) {
            if constexpr (in_view) {
                if (!prey.contains(target.entity))
                    return;
                const auto [p, h] = prey.get(target.entity);
                aim.score += aim_score(own, p, h);
            } else if (const auto [p, h] = world.try_get<Position, Health>(target.entity); p && h) {
                aim.score += aim_score(own, *p, *h);
            }
        });
    });

    uint64_t sum = 0;
    FOR(i, HUNTERS) sum += digest(i, 0, 0, 0, world.get<Aim>(entities[i]).score);
    report(TICKS * 1e3, "us/tick", sum);
}

static void targeting(int) {
    if (by("registry"))
        targeting_with<false>();
    if (by("view"))
        targeting_with<true>();
}

/* ---- hierarchy: a link to the parent, in a group sorted once by level ---- */

static void grow(entt::registry &world, entt::entity parent, uint32_t level, uint32_t &count) {
    const uint32_t i = count++;
    const auto e = entities[i] = world.create();
    world.emplace<Local>(e, local_of(i));
    world.emplace<Global>(e);
    if (level > 0)
        world.emplace<Link>(e, parent, level, i);
    else
        world.emplace<Root>(e);
    if (level + 1 < LEVELS)
        FOR(k, FAN) grow(world, e, level + 1, count);
}

static void hierarchy(int) {
    entt::registry world;
    auto children = world.group<Link, Local, Global>();
    uint32_t count = 0;
    FOR(k, ROOTS) grow(world, entt::null, 0, count);
    children.sort<Link>([](const Link &a, const Link &b) {
        return std::tie(a.level, a.id) < std::tie(b.level, b.id);
    });
    time_ticks([&](uint32_t) {
        world.view<Root, Local, Global>().each([](Local &local, Global &global) {
            local.x += 1;
            global = at_root(local);
        });
        children.each([&globals = world.storage<Global>()](const Link &link, const Local &local,
                                                           Global &global) {
            global = composed(globals.get(link.parent), local);
        });
    });

    uint64_t sum = 0;
    FOR(i, count) {
        const auto &g = world.get<Global>(entities[i]);
        sum += digest(i, g.x, g.y, g.z, int64_t(g.scale));
    }
    report(TICKS * 1e3, "us/tick", sum);
}

/* ---- netcode: entt::snapshot, or a copy of the pools' pages, which cannot undo a spawn or a
 * removal ---- */

static volatile uint64_t last_hash;

struct Archive {
    char *next;
    template <typename T> void operator()(const T &value) {
        memcpy(next, &value, sizeof value), next += sizeof value;
    }
};
struct Reader {
    const char *next;
    template <typename T> void operator()(T &value) {
        memcpy(&value, next, sizeof value), next += sizeof value;
    }
};

template <typename T> static char *copy_pages(entt::registry &world, char *bytes, bool saving) {
    constexpr size_t page = entt::component_traits<T>::page_size;
    auto &pool = world.storage<T>();
    for (size_t at = 0; at < pool.size(); at += page) {
        const size_t size = std::min(page, pool.size() - at) * sizeof(T);
        if (saving)
            memcpy(bytes, pool.raw()[at / page], size);
        else
            memcpy(pool.raw()[at / page], bytes, size);
        bytes += size;
    }
    return bytes;
}

static void netcode_with(int count, bool snapshots) {
    entt::registry world;
    if (!snapshots)
        (void)world.group<Position, Velocity>();
    FOR(i, count) {
        world.emplace<Position>(entities[i] = world.create(), position_of(i));
        world.emplace<Velocity>(entities[i], velocity_of(i));
    }

    std::vector<std::vector<char>> ring(RING, std::vector<char>(size_t(count) * 36 + 64));
    uint32_t tick = 0;
    const auto net_tick = [&](float wind) {
        const auto blow = [wind](Position &p, Velocity &v) { drift(&p, &v, wind); };
        char *const start = ring[++tick % RING].data();
        Archive out{start};
        if (snapshots) {
            world.view<Position, Velocity>().each(blow);
            entt::snapshot{world}.get<entt::entity>(out).get<Position>(out).get<Velocity>(out);
        } else {
            world.group<Position, Velocity>().each(blow);
            out.next = copy_pages<Velocity>(world, copy_pages<Position>(world, start, true), true);
        }
        last_hash = hash_bytes(0, start, size_t(out.next - start + 31) / 32 * 32);
    };
    REPEAT(2 * RING) net_tick(0);

    int frame = 0;
    while (timed())
        REPEAT(rollback_frames(count)) {
            char *const start = ring[(tick -= BACK) % RING].data();
            if (snapshots) {
                Reader in{start};
                world.clear();
                world.storage<entt::entity>().clear();
                entt::snapshot_loader{world}.get<entt::entity>(in).get<Position>(in).get<Velocity>(
                    in);
            } else {
                copy_pages<Velocity>(world, copy_pages<Position>(world, start, false), false);
            }
            FOR(k, BACK + 1) net_tick(float(frame % 3 - 1));
            frame++;
        }

    uint64_t sum = 0;
    FOR(i, count) {
        const auto &p = world.get<Position>(entities[i]);
        sum += digest(i, p.x, p.y, p.z, int64_t(world.get<Velocity>(entities[i]).x));
    }
    report(rollback_frames(count) * 1e3, "us/frame", sum);
}

static void netcode(int count) {
    if (by("snapshot"))
        netcode_with(count, true);
    if (by("pages"))
        netcode_with(count, false);
}

int main(int argc, char **argv) {
    static const workload list[] = {
        {"bullets", bullets, 0},         {"status_table", status, 0},
        {"status_sparse", status, 0},    {"targeting", targeting, 0},
        {"hierarchy", hierarchy, 0},     {"netcode_1k", netcode, 1000},
        {"netcode_50k", netcode, 50000}, {NULL, NULL, 0},
    };
    return run_workloads(list, argc, argv);
}

// The twins of ../operations.c on EnTT 3.16, through its plain registry and views.
//
// `make bench-peers ENTT_INCLUDE=DIR` builds and runs it. A view allows changes to the entity that
// it is visiting, so the twins of the queued operations queue nothing.
#include <entt/entity/registry.hpp>

#include <malloc.h>
#include <time.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

constexpr uint32_t rounds = 15, warm_up = 4, repeats = 4, N = 100000;
constexpr uint32_t shielded = 16, queries = 1000, table_bits = 12, table_rows = 4, family = 10;

// clang-format off
struct Position { float x, y, z; };
struct Velocity { float x, y, z; };
struct Health { int32_t hp; };
struct Shield { int32_t amount; };
struct Armour { int32_t amount; };
struct Mass { int32_t amount; };
struct Poison { int32_t amount; };
struct Slowed { int32_t amount; };
struct Gravity { int32_t amount; };
struct Family { entt::entity parent = entt::null, first_child = entt::null, next = entt::null, previous = entt::null; };
struct Marked {};
struct Seen {};
struct Tag {};
// clang-format on

struct Lab {
    entt::registry world;
    std::vector<entt::entity> handles;
    uint32_t matches = N; // What a loop visits.
    uint64_t sum = 0;
};

static uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static Position position_of(uint32_t i) {
    return {float(i % 1000), float(i % 100), float(i % 10)};
}

static Velocity velocity_of(uint32_t i) {
    return {float(i % 4 + 1), float(i % 3 + 1), float(i % 2 + 1)};
}

static Health health_of(uint32_t i) {
    return {int32_t(i % 100 + 1)};
}

static entt::entity spawn_small(entt::registry &world, uint32_t i) {
    const auto entity = world.create();
    world.emplace<Position>(entity, position_of(i));
    world.emplace<Velocity>(entity, velocity_of(i));
    world.emplace<Health>(entity, health_of(i));
    return entity;
}

// Keeps the compiler from asking a repeated question only once.
static void fence() {
    __asm__ volatile("" ::: "memory");
}

// ---- Preparations ----

template <bool poisoned> static void keep_handles(Lab &lab) {
    const auto unwanted = [&](entt::entity e) { return lab.world.all_of<Poison>(e) != poisoned; };
    lab.handles.erase(std::remove_if(lab.handles.begin(), lab.handles.end(), unwanted),
                      lab.handles.end());
}

template <bool poisoned> static void count_matches(Lab &lab) {
    const uint32_t count = lab.world.view<Poison>().size();
    lab.matches = poisoned ? count : N - count;
}

static void despawn_half(Lab &lab) {
    for (uint32_t i = 0; i < N; i += 2)
        lab.world.destroy(lab.handles[i]);
}

static void armour_half(Lab &lab) {
    for (uint32_t i = 0; i < N; i += 2)
        lab.world.emplace<Armour>(lab.handles[i], 2);
}

static void equip_all(Lab &lab) {
    lab.world.insert(lab.handles.begin(), lab.handles.end(), Armour{2});
    lab.world.insert(lab.handles.begin(), lab.handles.end(), Mass{3});
}

static void slow_all(Lab &lab) {
    lab.world.insert(lab.handles.begin(), lab.handles.end(), Slowed{1});
}

static void scatter(Lab &lab) {
    lab.matches = table_rows << table_bits;
    for (; lab.handles.size() > lab.matches; lab.handles.pop_back())
        lab.world.destroy(lab.handles.back());

    lab.world.clear<Shield>();
    for (uint32_t i = 0; i < lab.matches; i++)
        for (uint32_t bit = 0; bit < table_bits; bit++)
            if (i >> bit & 1)
                lab.world.storage<Tag>(bit).emplace(lab.handles[i]);
}

static void link_families(Lab &lab) {
    for (uint32_t i = 0; i < N; i++) {
        auto &own = lab.world.emplace<Family>(lab.handles[i]);
        if (i % family == 0)
            continue;

        own.parent = lab.handles[i - i % family];
        own.next = std::exchange(lab.world.get<Family>(own.parent).first_child, lab.handles[i]);
        if (own.next != entt::null)
            lab.world.get<Family>(own.next).previous = lab.handles[i];
    }
}

// ---- One call for each handle ----

#define FOR_EACH_HANDLE(name, ...)                                                                 \
    static uint32_t name(Lab &lab) {                                                               \
        entt::registry &world = lab.world;                                                         \
        const entt::entity *handles = lab.handles.data();                                          \
        const uint32_t count = lab.handles.size();                                                 \
        int64_t sum = 0;                                                                           \
                                                                                                   \
        for (uint32_t i = 0; i < count; i++) {                                                     \
            const entt::entity entity = handles[i];                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        lab.sum += sum;                                                                            \
        return count;                                                                              \
    }

static void clear(entt::registry &world, entt::entity entity) {
    for (auto [id, pool] : world.storage())
        pool.remove(entity);
}

FOR_EACH_HANDLE(op_alive, sum += world.valid(entity))
FOR_EACH_HANDLE(op_has, sum += world.all_of<Health>(entity))
FOR_EACH_HANDLE(op_has_not, sum += world.all_of<Shield>(entity))
FOR_EACH_HANDLE(op_has_sparse, sum += world.all_of<Poison>(entity))
FOR_EACH_HANDLE(op_get_sparse, sum += world.try_get<Poison>(entity)->amount)
FOR_EACH_HANDLE(op_get_missing, sum += world.try_get<Shield>(entity) != nullptr)
FOR_EACH_HANDLE(op_set, world.emplace_or_replace<Health>(entity, int32_t(i)))
FOR_EACH_HANDLE(op_edit, world.get<Health>(entity).hp += 1)
FOR_EACH_HANDLE(op_clear, clear(world, entity))

template <typename T> static uint32_t add_and_remove(Lab &lab) {
    for (const auto entity : lab.handles)
        lab.world.emplace<T>(entity);
    lab.sum += lab.world.all_of<T>(lab.handles.back());

    for (const auto entity : lab.handles)
        lab.world.remove<T>(entity);
    return N;
}

static uint32_t op_tag(Lab &lab) {
    return add_and_remove<Marked>(lab);
}

static uint32_t op_tag_sparse(Lab &lab) {
    return add_and_remove<Seen>(lab);
}

static uint32_t op_children(Lab &lab) {
    uint32_t children = 0;
    int64_t sum = 0;

    for (uint32_t i = 0; i < N; i += family) {
        for (auto child = lab.world.get<Family>(lab.handles[i]).first_child; child != entt::null;
             child = lab.world.get<Family>(child).next) {
            sum += lab.world.get<Health>(child).hp;
            children++;
        }
    }
    lab.sum += sum;
    return children;
}

// ---- Spawning ----

static uint32_t op_spawn_empty(Lab &lab) {
    for (auto &entity : lab.handles)
        entity = lab.world.create();
    return N;
}

static uint32_t op_spawn_shapes(Lab &lab) {
    for (uint32_t i = 0; i < N; i += 2) {
        const auto mover = lab.handles[i] = lab.world.create();
        lab.world.emplace<Position>(mover, position_of(i));
        lab.world.emplace<Velocity>(mover, velocity_of(i));

        const auto tower = lab.handles[i + 1] = lab.world.create();
        lab.world.emplace<Position>(tower, position_of(i));
        lab.world.emplace<Health>(tower, health_of(i));
        lab.world.emplace<Armour>(tower, 2);
    }
    return N;
}

static uint32_t op_spawn_then_set(Lab &lab) {
    for (uint32_t i = 0; i < N; i++)
        lab.handles[i] = spawn_small(lab.world, i);
    return N;
}

// ---- Loops and systems ----

static constexpr auto move = [](Position &p, const Velocity &v) {
    p = {p.x + v.x, p.y + v.y, p.z + v.z};
};

static uint32_t op_one_term(Lab &lab) {
    lab.world.view<Health>().each([](Health &health) { health.hp += 1; });
    return lab.matches;
}

static uint32_t op_five_terms(Lab &lab) {
    lab.world.view<Health, const Position, const Velocity, const Armour, const Mass>().each(
        [](Health &health, const Position &p, const Velocity &v, const Armour &armour,
           const Mass &mass) { health.hp += int32_t(p.x + v.x) + armour.amount * mass.amount; });
    return lab.matches;
}

static uint32_t op_optional_term(Lab &lab) {
    lab.world.view<Health>().each([&](entt::entity entity, Health &health) {
        const Armour *armour = lab.world.try_get<Armour>(entity);
        health.hp -= armour ? 5 - armour->amount : 5;
    });
    return lab.matches;
}

static uint32_t op_sparse_term(Lab &lab) {
    lab.world.view<Health, const Poison>().each(
        [](Health &health, const Poison &poison) { health.hp -= poison.amount; });
    return lab.matches;
}

static uint32_t op_sparse_excluded(Lab &lab) {
    lab.world.view<Position, const Velocity>(entt::exclude<Poison>).each(move);
    return lab.matches;
}

static uint32_t op_tiny_tables(Lab &lab) {
    lab.world.view<Position, const Velocity>().each(move);
    return lab.matches;
}

static uint32_t op_queued_add(Lab &lab) {
    lab.world.view<const Health>().each([&](entt::entity entity, const Health &health) {
        lab.world.emplace<Slowed>(entity, health.hp);
    });
    return lab.matches;
}

static uint32_t op_queued_remove(Lab &lab) {
    for (const auto entity : lab.world.view<const Health>())
        lab.world.remove<Slowed>(entity);
    return lab.matches;
}

static uint32_t op_queued_despawn(Lab &lab) {
    for (const auto entity : lab.world.view<const Health>())
        lab.world.destroy(entity);
    return lab.matches;
}

// ---- Questions to the whole world ----

static uint32_t op_query_once(Lab &lab) {
    int64_t sum = 0;

    for (uint32_t i = 0; i < queries; i++, fence())
        lab.world.view<const Health, const Shield>().each(
            [&](const Health &health, const Shield &shield) { sum += health.hp + shield.amount; });
    lab.sum += sum;
    return queries;
}

static uint32_t op_count(Lab &lab) {
    for (uint32_t i = 0; i < N; i++, fence())
        lab.sum += lab.world.view<const Health>().size();
    return N;
}

static uint32_t op_resource(Lab &lab) {
    for (uint32_t i = 0; i < N; i++, fence())
        lab.sum += lab.world.ctx().get<Gravity>().amount;
    return N;
}

// ---- The driver ----

struct Operation {
    std::string_view name;
    uint32_t (*run)(Lab &);
    void (*prepare)(Lab &) = nullptr;
    bool one_way = false;
};

static const Operation operations[] = {
    {"op_alive", op_alive, despawn_half},
    {"op_has", op_has},
    {"op_has_not", op_has_not},
    {"op_has_sparse", op_has_sparse, keep_handles<true>},
    {"op_has_not_sparse", op_has_sparse, keep_handles<false>},
    {"op_get_sparse", op_get_sparse, keep_handles<true>},
    {"op_get_missing", op_get_missing},
    {"op_set", op_set},
    {"op_edit", op_edit},
    {"op_clear", op_clear, nullptr, true},
    {"op_tag", op_tag},
    {"op_tag_sparse", op_tag_sparse},
    {"op_children", op_children, link_families},
    {"op_spawn_empty", op_spawn_empty, nullptr, true},
    {"op_spawn_shapes", op_spawn_shapes, nullptr, true},
    {"op_spawn_then_set", op_spawn_then_set, nullptr, true},
    {"op_one_term", op_one_term},
    {"op_five_terms", op_five_terms, equip_all},
    {"op_optional_term", op_optional_term, armour_half},
    {"op_sparse_term", op_sparse_term, count_matches<true>},
    {"op_sparse_excluded", op_sparse_excluded, count_matches<false>},
    {"op_tiny_tables", op_tiny_tables, scatter},
    {"op_queued_add", op_queued_add, nullptr, true},
    {"op_queued_remove", op_queued_remove, slow_all, true},
    {"op_queued_despawn", op_queued_despawn, nullptr, true},
    {"op_query_once", op_query_once},
    {"op_count", op_count},
    {"op_resource", op_resource},
};

static std::unique_ptr<Lab> open_lab(const Operation &op) {
    auto lab = std::make_unique<Lab>();
    lab->world.ctx().emplace<Gravity>(Gravity{10});

    for (uint32_t i = 0; i < N; i++) {
        const auto entity = lab->handles.emplace_back(spawn_small(lab->world, i));
        if (i < shielded)
            lab->world.emplace<Shield>(entity, 4);
        if (mix(i) % 10 == 0)
            lab->world.emplace<Poison>(entity, int32_t(i % 3 + 1));
    }

    if (op.prepare)
        op.prepare(*lab);
    return lab;
}

static uint64_t entity_digest(const entt::registry &world, entt::entity entity, uint32_t i) {
    const auto [p, velocity, health, slowed] =
        world.try_get<Position, Velocity, Health, Slowed>(entity);

    const int64_t place = p ? int64_t(p->x) + 3 * int64_t(p->y) + 5 * int64_t(p->z) : 0;
    const int64_t flags = world.valid(entity) + 2 * world.all_of<Poison>(entity) +
                          4 * world.all_of<Armour>(entity) + 8 * world.all_of<Marked>(entity) +
                          16 * world.all_of<Seen>(entity);
    const int64_t values = (velocity ? int64_t(velocity->x) : 0) + (health ? 5 * health->hp : 0) +
                           (slowed ? 11 * slowed->amount : 0);
    return mix(mix(i) + uint64_t(place + 7 * (flags + 32 * values)));
}

static double now() {
    timespec t;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
    return double(t.tv_sec) * 1e9 + double(t.tv_nsec);
}

static void measure(const Operation &op) {
    std::unique_ptr<Lab> lab;
    std::array<double, rounds> samples;
    uint32_t done = 0;

    for (double &sample : samples) {
        if (op.one_way || !lab) {
            lab.reset();
            lab = open_lab(op);
        }

        done = 0;
        const double start = now();
        for (uint32_t i = 0; i < (op.one_way ? 1 : repeats); i++)
            done += op.run(*lab);
        sample = now() - start;
    }

    uint64_t checksum = lab->sum + done;
    for (uint32_t i = 0; i < lab->handles.size(); i++)
        checksum += entity_digest(lab->world, lab->handles[i], i);

    std::sort(samples.begin() + warm_up, samples.end());
    std::printf("entt\t%s\t%.3f\tns\t%llu\n", op.name.data(),
                samples[(rounds + warm_up) / 2] / done, static_cast<unsigned long long>(checksum));
}

int main(int argc, char **argv) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    for (const Operation &op : operations)
        if (argc == 1 || std::find(argv + 1, argv + argc, op.name) != argv + argc)
            measure(op);
    return 0;
}

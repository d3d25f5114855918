/* small.h: the small entities that several workloads use. */
#ifndef BENCH_SMALL_H
#define BENCH_SMALL_H

#include "bench/bench.h"

enum { SMALL_COUNT = 100000 };

ASH_STRUCT(Position, (float, x), (float, y), (float, z));
ASH_STRUCT(Velocity, (float, x), (float, y), (float, z));
ASH_STRUCT(Health, (int32_t, hp));

static inline Position position_of(uint32_t i) {
    return (Position){(float)(i % 1000), (float)(i % 100), (float)(i % 10)};
}

static inline Velocity velocity_of(uint32_t i) {
    return (Velocity){(float)(i % 4 + 1), (float)(i % 3 + 1), (float)(i % 2 + 1)};
}

static inline Health health_of(uint32_t i) {
    return (Health){(int32_t)(i % 100 + 1)};
}

/* One entity's share of a checksum that does not depend on order. */
static inline uint64_t digest(uint32_t id, Position p, int64_t rest) {
    return mix(mix(id) + (uint64_t)((int64_t)p.x + 3 * (int64_t)p.y + 5 * (int64_t)p.z + 7 * rest));
}

/* Position += Velocity, as the manual writes it. */
void move_pass(ash_iter *it);

typedef struct small_world {
    ash_world *world;
    ash_entity *handles;
    uint32_t count;
} small_world;

/* A world with the components registered and `count` entities spawned. `desc` may be NULL. */
small_world small_world_create(uint32_t count, const ash_world_desc *desc);
void small_world_destroy(small_world *small);

#endif

/* small.h: the small entities that several workloads use. */
#ifndef BENCH_SMALL_H
#define BENCH_SMALL_H

#include "bench/bench.h"

enum { SMALL_COUNT = 100000 };

typedef struct Position {
    float x, y, z;
} Position;

typedef struct Velocity {
    float x, y, z;
} Velocity;

typedef struct Health {
    int32_t hp;
} Health;

ASH_DECLARE(Position);
ASH_DECLARE(Velocity);
ASH_DECLARE(Health);

typedef struct small_world {
    ash_world *world;
    ash_entity *handles;
    uint32_t count;
} small_world;

/* A world with the components registered and `count` entities spawned. `desc` may be NULL. */
small_world small_world_create(uint32_t count, const ash_world_desc *desc);
void small_world_destroy(small_world *small);

#endif

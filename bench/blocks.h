/* blocks.h: a world of machines that are nothing but blocks, on the ECS alone. */
#ifndef BENCH_BLOCKS_H
#define BENCH_BLOCKS_H

#include "bench/bench.h"

enum { MACHINE_BLOCKS = 10000, MACHINES = 20, BLOCK_LISTENERS = 3 };

/* One of the three loops over destroyed blocks. It adds to the uint64_t at it->user. */
typedef struct block_listener {
    void (*run)(ash_iter *it);
    const ash_component *component;
} block_listener;

extern const block_listener block_listeners[BLOCK_LISTENERS];

typedef struct block_world {
    ash_world *world;
    uint32_t machine_count;
    ash_group *groups;
    ash_entity *handles; /* By machine, then block. */
    ash_value blueprint[BLOCK_COMPONENTS];
    ash_query pass_query;
} block_world;

/* `desc` may be NULL. */
block_world block_world_create(uint32_t machine_count, const ash_world_desc *desc);
void block_world_build(block_world *blocks, uint32_t machine);
void block_world_pass(const block_world *blocks);

/* Runs one more pass, sums every word of every block, and destroys the world. */
uint64_t block_world_finish(block_world *blocks);

#endif

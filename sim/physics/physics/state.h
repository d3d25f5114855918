/* state.h: the memory beside the world, and the colliders that are kept in it. */
#ifndef ASH_PHYSICS_STATE_H
#define ASH_PHYSICS_STATE_H

#include "sim/physics/physics/solver.h"

/* An entity's collider. One that a step does not ask for is kept for the next newcomer. */
typedef struct ash__cached {
    ash__collider collider;
    ash__excerpt excerpt; /* A fragment's grid. */
    ash_entity entity;
    uint64_t step; /* The last that asked for it. */
} ash__cached;

/* The work of a step is dealt out to this many tasks, whatever the number of threads. */
enum { ASH__TASKS = 32 };

typedef struct ash__task {
    ash__constraints found;
    ash__constraints renewed;
    bool failed;
    char apart[64]; /* Keeps the next task off this one's cache line. */
} ash__task;

/* Two bodies whose bounds meet. The first is dynamic. */
typedef struct ash__encounter {
    uint32_t bodies[2];
} ash__encounter;

typedef struct ash__physics {
    ash_query bodies_query;
    ash_query obstacle_queries[2];

    ASH_LIST(ash__cached *) cache; /* Those in use come first. */
    uint32_t used_count;
    ash__map by_entity;
    ash__outlines outlines;
    uint64_t step_count;

    /* The step in hand. */
    ash__stage stage;
    ASH_LIST(ash__rigid) bodies;
    ASH_LIST(ash__encounter) encounters;
    ASH_LIST(ash__pair) pairs;
    ASH_LIST(ash__island) islands;
    ash__task tasks[ASH__TASKS];

    /* The broad phase's. The order is kept from step to step, and changes only the speed. */
    ASH_LIST(uint64_t) order;
    ASH_LIST(uint64_t) found;
    ash__bvh tree;

    ASH_LIST(ash__impulse) impulses;
    ASH_LIST(ash_contact) contacts;
    ASH_LIST(ash_hit) hits;
} ash__physics;

/* Gives the entity's collider, up to date, or fails as ash__source_of does. */
ash_status ash__collider_of(ash_world *world, ash__physics *self, ash_entity entity,
                            ash__collider **collider, ash_error *err);

/* Ends a step: sets aside the colliders that it did not ask for. */
void ash__colliders_sweep(ash__physics *self);

extern const ash_module ash__physics_state_module;

/* Returns NULL in a world without physics. */
static inline ash__physics *ash__physics_of(const ash_world *world) {
    return ash_module_get(world, &ash__physics_state_module);
}

#endif

/* step.c: the module, and the course of one step. Threads find contacts pair by pair, and then
 * solve island by island. No task reads what another writes, so their number changes no result. */
#include "sim/base/motion_private.h"
#include "sim/machines/machines/state.h"
#include "sim/physics/physics/bodies.h"
#include "sim/physics/physics/contact.h"
#include "sim/physics/physics/edges.h"
#include "sim/physics/physics/impacts.h"
#include "sim/physics/physics/islands.h"
#include "sim/physics/physics/launch.h"

enum { SUBSTEPS_A_SECOND = 240 };

/* ---- Coming and going ---- */

static void admit(ash_iter *it) {
    static const ash_component *const needed[] = {ASH_ID(ash_transform), ASH_ID(ash_velocity),
                                                  ASH_ID(ash_body_state), ASH_ID(ash_contact),
                                                  ASH_ID(ash__impulse)};
    const ash_body *body = ash_read(it, ash_body);

    /* The batch is of one table, so its first entity speaks for all. */
    const ash_entity first = it->entities[it->rows.list ? it->rows.list[0] : 0];
    const bool is_simulated = ash_has(it->world, first, ash_simulated);

    for (size_t i = 0; i < ASH_COUNT_OF(needed); i++) {
        if (!ash_has_id(it->world, first, needed[i])) {
            ASH_EACH(it, row) {
                ash_set_id(it->world, it->entities[row], needed[i], NULL);
            }
        }
    }

    ASH_EACH(it, row) {
        if (body[row].type != ASH_KINEMATIC && !is_simulated) {
            ash_add(it->world, it->entities[row], ash_simulated);
        } else if (body[row].type == ASH_KINEMATIC && is_simulated) {
            ash_remove(it->world, it->entities[row], ash_simulated);
        }
    }
}

static void dismiss(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_remove(it->world, it->entities[row], ash_body_state);
        ash_remove(it->world, it->entities[row], ash_contact);
        ash_remove(it->world, it->entities[row], ash__impulse);
        ash_remove(it->world, it->entities[row], ash_simulated);
    }
}

/* ---- A step ---- */

static void find_contacts(void *context, uint32_t number) {
    ash__physics *self = context;
    ash__task *task = &self->tasks[number];

    task->found.count = 0;
    task->failed = false;
    for (uint32_t i = number; i < self->pairs.count; i += ASH__TASKS) {
        task->failed |= !ash__contact_find(&self->stage, &self->pairs.items[i], &task->found);
    }
}

static void solve_islands(void *context, uint32_t number) {
    ash__physics *self = context;
    ash__task *task = &self->tasks[number];

    task->renewed.count = 0;
    for (uint32_t i = number; i < self->islands.count; i += ASH__TASKS) {
        task->failed |= !ash__island_solve(&self->stage, self->islands.items[i], &task->renewed);
    }
}

/* Pairs wander from task to task, so each gets the room that the fullest has needed. */
static ash_status level_tasks(ash__physics *self) {
    uint32_t room = 0;
    for (uint32_t i = 0; i < ASH__TASKS; i++) {
        room = ASH_MAX(room, self->tasks[i].found.count);
    }

    for (uint32_t i = 0; i < ASH__TASKS; i++) {
        if (!ash_list_reserve(self->stage.allocator, &self->tasks[i].found, room) ||
            !ash_list_reserve(self->stage.allocator, &self->tasks[i].renewed, room)) {
            return ASH_NO_MEMORY;
        }
    }
    return ASH_OK;
}

static ash_status run_tasks(const ash_world *world, ash__physics *self,
                            void (*task)(void *context, uint32_t number), uint32_t items) {
    const ash_workers *workers = &ash_world_settings(world)->workers;
    const uint32_t count = ASH_MIN(items, ASH__TASKS);

    if (workers->run && count > 1) {
        workers->run(workers->user, task, self, count);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            task(self, i);
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        if (self->tasks[i].failed) {
            return ASH_NO_MEMORY;
        }
    }
    return ASH_OK;
}

static ash_status take_step(ash_world *world, ash__physics *self) {
    const uint32_t tick_rate = ash_world_settings(world)->tick_rate;
    const uint32_t substeps = (SUBSTEPS_A_SECOND - 1) / tick_rate + 1;

    self->stage = (ash__stage){.allocator = ash_world_allocator(world),
                               .ground = ash_ground_get(world),
                               .tick = ash_tick_seconds(world),
                               .substep = ash_tick_seconds(world) / (float)substeps,
                               .substep_count = substeps};

    ASH_TRY(ash__bodies_gather(world, self));
    ASH_TRY(ash__islands_find(world, self));
    ASH_TRY(run_tasks(world, self, find_contacts, self->pairs.count));
    ASH_TRY(run_tasks(world, self, solve_islands, self->islands.count));
    ASH_TRY(level_tasks(self));
    ASH_TRY(ash__bodies_store(world, self));
    return ash__impacts_raise(world, self);
}

static void step(ash_iter *it) {
    ash__physics *self = ash__physics_of(it->world);

    if (ash_count(it->world, self->bodies_query) > 0) {
        ash_require(it->world, take_step(it->world, self));
    }
    ash__colliders_sweep(self);
}

/* ---- The module ---- */

static ash_status setup(ash_world *world, void *self, ash_error *err) {
    ash__machines *machines = ash__machines_require(world, err);

    (void)self;
    machines->push = ash__blast_push;
    machines->body = ASH_ID(ash_body);
    machines->launch = ash__launch;
    return ASH_OK;
}

const ash_module ash_physics_module = {
    .name = "physics",
    .needs = ASH_NEEDS(&ash__physics_state_module),
    .setup = setup,
    .systems = ASH_SYSTEMS({.name = "physics.admit",
                            .run = admit,
                            .query.terms = {ASH_READ(ash_body), ASH_NONE(ash__template)},
                            .phase = ASH_CREATE,
                            .after = {"machines.build"}},
                           {.name = "physics.dismiss",
                            .run = dismiss,
                            .query.terms = {ASH_READ(ash_body_state), ASH_NONE(ash_body)},
                            .phase = ASH_CREATE},
                           {.name = "physics.step",
                            .run = step,
                            .role = ASH_PREDICTED,
                            .before = {"machines.resurvey"},
                            .after = {"motion.integrate"}},
                           {.name = "physics.confine",
                            .run = ash__keep_on_map,
                            .query.terms = {ASH_READ(ash_body), ASH_READ(ash_simulated),
                                            ASH_READ(ash_transform), ASH_READ(ash_velocity),
                                            ASH_OPTIONAL(ash_machine), ASH_OPTIONAL(ash_solid)},
                            .role = ASH_PREDICTED,
                            .before = {"machines.resurvey"},
                            .after = {"physics.step"}}),
};

ash_status ash_physics_install(ash_world *world, const ash_physics_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_physics_module, NULL, err);
}

/* task_queue.h: orders for the units and buildings of a strategy game. Each has a current task, a
 * queue of tasks to come, and optionally a task to do when idle.
 *
 *     static ash_task_result chop(ash_world *world, ash_entity unit, ash_task *task, void *user) {
 *         ash_damage(world, task->target, 1, unit);
 *         return task->ticks < 100 ? ASH_TASK_RUNNING : ASH_TASK_DONE;
 *     }
 *
 *     ash_task_queue_install(world, NULL, NULL);
 *     ash_task_kind_add(world, &(ash_task_kind){.name = "chop", .run = chop}, NULL);
 *     ash_entity unit = ash_spawn_with(world, ASH_DEFAULT(ash_task), ASH_DEFAULT(ash_queued_task));
 *     ash_task_order(world, unit, &(ash_task){.kind = "chop", .target = oak});
 *     ash_task_append(world, unit, &(ash_task){.kind = "chop", .target = elm}, 1);
 *
 * "tasks.run" runs in ASH_UPDATE, before paths and movement. For each unit it checks the target of
 * every task, current or queued, and then runs the current task once. A target is lost when it is
 * despawned, inactive, parked, at 0 health, or hidden from the unit's team by fog.
 */
#ifndef ASH_TASK_QUEUE_H
#define ASH_TASK_QUEUE_H

#include "../../ecs/module.h"
#include "../base/maths.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_TASK_NAME = 15, ASH_MAX_QUEUED_TASKS = 256 };

/* A task. As a component it is the unit's current task, and its `kind` is empty when there is
 * none. */
typedef struct ash_task {
    char kind[ASH_MAX_TASK_NAME + 1];
    ash_entity target; /* Optional. */
    ash_vec3 destination;
    uint32_t order;  /* Shared by the units of one order, as in ash_move_desc. */
    uint32_t amount; /* For the kind's own use: a count, a choice, or its progress. */

    /* The module writes the rest. */
    uint32_t ticks; /* How often it has run since it started, or since it got a new target. */
    bool is_idle;   /* It is the idle task, which ends as soon as another is queued. */
} ash_task;
ASH_DECLARE(ash_task);

/* A buffer of the tasks to come, with the next one first. */
typedef ash_task ash_queued_task;
ASH_DECLARE(ash_queued_task);

/* An optional component: the task that starts whenever there is no other. */
typedef ash_task ash_idle_task;
ASH_DECLARE(ash_idle_task);

typedef enum ash_task_result {
    ASH_TASK_RUNNING = 0,
    ASH_TASK_DONE = 1,
    ASH_TASK_FAILED = 2 /* From ash_task_fail. */
} ash_task_result;

/* Only `name` and `run` are required. A hook may edit the task that it is given. */
typedef struct ash_task_kind {
    const char *name; /* Copied. */

    /* Does one tick's work, and says whether the task is done. It may queue tasks for its unit. */
    ash_task_result (*run)(ash_world *world, ash_entity unit, ash_task *task, void *user);

    /* Called when a task that has run ends: it is done, is replaced, or has lost its target. */
    void (*stop)(ash_world *world, ash_entity unit, const ash_task *task, void *user);

    /* Called when the task's target is lost. To keep the task, give it another target, or none, and
     * return true. Otherwise it is dropped. */
    bool (*retarget)(ash_world *world, ash_entity unit, ash_task *task, void *user);

    /* Returns whether this kind should handle an order that names only a target or a place. */
    bool (*suits)(ash_world *world, ash_entity unit, const ash_task *task, void *user);

    void *user;
} ash_task_kind;

/* A ready-made kind named "move", to pass to ash_task_kind_add. The unit walks to the destination,
 * and the task is done when it arrives or there is no way. It suits every order for a unit that has
 * an ash_mover, so add it after your own kinds. It needs the module of movement.h. */
extern const ash_task_kind ash_move_task;

/* There are no settings yet: pass NULL. */
typedef struct ash_task_queue_desc ash_task_queue_desc;

/* Installs the module, with no kinds of task. Installing again changes nothing. */
ash_status ash_task_queue_install(ash_world *world, const ash_task_queue_desc *desc,
                                  ash_error *err);
extern const ash_module ash_task_queue_module;

/* Adds a copy of the kind. Returns ASH_INVALID if its name is taken or too long. A task whose kind
 * was never added fails when it would run, with a fault that suggests the nearest name. */
ash_status ash_task_kind_add(ash_world *world, const ash_task_kind *kind, ash_error *err);

/* Call this from `run`, and return its result, when a task cannot continue. It reports a fault of
 * the unit, as in sim/base/fault.h. The task is dropped, and the unit continues with its queue. An
 * idle task that fails is removed. */
ash_task_result ash_task_fail(ash_world *world, ash_entity unit, const ash_task *task,
                              const char *cause);

/* The next three functions copy their tasks and take effect at once. Do not call them from a
 * parallel piece. A task with an empty `kind` gets the first kind added whose `suits` accepts it.
 * They return ASH_NOT_FOUND if there is no such kind or the unit lacks ash_task or ash_queued_task,
 * and ASH_LIMIT past ASH_MAX_QUEUED_TASKS. */

/* Stops the current task, clears the queue and starts `task`, or no task if it is NULL. Returns
 * ASH_INVALID if it is called from one of the unit's own hooks. */
ash_status ash_task_order(ash_world *world, ash_entity unit, const ash_task *task);

/* Add the tasks, in order, to the back or the front of the queue. A task can split itself into
 * steps by prepending them and returning ASH_TASK_DONE. Both return ASH_INVALID if they are called
 * from the unit's own `retarget` or `suits`. */
ash_status ash_task_append(ash_world *world, ash_entity unit, const ash_task *tasks,
                           uint32_t count);
ash_status ash_task_prepend(ash_world *world, ash_entity unit, const ash_task *tasks,
                            uint32_t count);

#ifdef __cplusplus
}
#endif

#endif

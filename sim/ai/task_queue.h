/* task_queue.h: what a unit or a building is doing, will do next, and does when idle.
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
 * "tasks.run" runs in ASH_UPDATE, before paths and movement. For each unit it looks at every
 * target, current or queued, and then runs the current task once. A target is lost when it is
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

/* As a component: the current task, whose kind is empty when there is none. */
typedef struct ash_task {
    char kind[ASH_MAX_TASK_NAME + 1];
    ash_entity target; /* Optional. */
    ash_vec3 destination;
    uint32_t order;  /* Shared by the units of one order, as in ash_move_desc. */
    uint32_t amount; /* The kind's own: a count, a choice, or its progress. */

    /* The rest is written for you. */
    uint32_t ticks; /* How often it has run since it started, or since it got a new target. */
    bool is_idle;   /* It is the idle default, and gives way to whatever is queued. */
} ash_task;
ASH_DECLARE(ash_task);

/* A buffer: the tasks to come, the next one first. */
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

    /* A task that has run is ending: it is done or replaced, or has lost its target. */
    void (*stop)(ash_world *world, ash_entity unit, const ash_task *task, void *user);

    /* The target is lost. Give the task another, or none, and return true; or it is dropped. */
    bool (*retarget)(ash_world *world, ash_entity unit, ash_task *task, void *user);

    /* Whether an order that names no kind, and points at this target or place, means this kind. */
    bool (*suits)(ash_world *world, ash_entity unit, const ash_task *task, void *user);

    void *user;
} ash_task_kind;

/* "move": walks to the destination, and is done on arrival or if there is no way. It suits every
 * order for a unit with ash_mover, so add it last. It needs movement.h's module. */
extern const ash_task_kind ash_move_task;

/* There are no settings yet: pass NULL. */
typedef struct ash_task_queue_desc ash_task_queue_desc;

/* Installing again changes nothing. */
ash_status ash_task_queue_install(ash_world *world, const ash_task_queue_desc *desc,
                                  ash_error *err);
extern const ash_module ash_task_queue_module;

/* A name that is taken or too long is ASH_INVALID. A task of a kind that was never added fails when
 * it would run, with the nearest name. */
ash_status ash_task_kind_add(ash_world *world, const ash_task_kind *kind, ash_error *err);

/* From `run`: gives the unit a fault, as in sim/base/fault.h. Return what it returns. The task is
 * dropped, and the unit goes on with its queue. An idle default that fails is removed. */
ash_task_result ash_task_fail(ash_world *world, ash_entity unit, const ash_task *task,
                              const char *cause);

/* These three take effect at once, and not in a parallel piece. A task with an empty kind gets the
 * first kind added that suits it. ASH_NOT_FOUND when there is no such kind, or the unit lacks
 * ash_task or ash_queued_task; ASH_LIMIT past ASH_MAX_QUEUED_TASKS. */

/* A direct order: stops the current task, clears the queue and starts `task`; NULL starts none.
 * ASH_INVALID from one of the unit's own hooks. */
ash_status ash_task_order(ash_world *world, ash_entity unit, const ash_task *task);

/* Queue copies of the tasks, in order, behind or ahead of those that wait. A task breaks itself
 * into steps by putting them ahead and returning ASH_TASK_DONE. ASH_INVALID from the unit's own
 * `retarget` or `suits`. */
ash_status ash_task_append(ash_world *world, ash_entity unit, const ash_task *tasks,
                           uint32_t count);
ash_status ash_task_prepend(ash_world *world, ash_entity unit, const ash_task *tasks,
                            uint32_t count);

#ifdef __cplusplus
}
#endif

#endif

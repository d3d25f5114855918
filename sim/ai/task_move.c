/* task_move.c: the ready kind of task that walks a unit to a place. */
#include "sim/ai/movement.h"
#include "sim/ai/task_queue.h"

static ash_task_result run(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    if (task->ticks == 0) {
        const ash_move_desc move = {.goal = task->destination, .order = task->order};
        return ash_move(world, unit, &move) == ASH_OK
                   ? ASH_TASK_RUNNING
                   : ash_task_fail(world, unit, task,
                                   "it needs ash_mover, ash_movement_install and a finite place");
    }

    const ash_mover *mover = ash_get(world, unit, ash_mover);
    return mover && mover->state == ASH_MOVE_WALKING ? ASH_TASK_RUNNING : ASH_TASK_DONE;
}

/* One that has arrived stays so, for the rest of its order to stop against. */
static void stop(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    const ash_mover *mover = ash_get(world, unit, ash_mover);
    if (mover && mover->state == ASH_MOVE_WALKING) {
        ash_move(world, unit, NULL);
    }
}

/* The place is what matters, so the walk outlives whatever the order pointed at. */
static bool retarget(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)world;
    (void)unit;
    (void)user;
    task->target = ASH_NO_ENTITY;
    return true;
}

static bool suits(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    return ash_has(world, unit, ash_mover);
}

const ash_task_kind ash_move_task = {
    .name = "move", .run = run, .stop = stop, .retarget = retarget, .suits = suits};

/* task_queue.c: runs each unit's current task, and polls every target that it holds. There are no
 * subscriptions, so there is nothing to restore after a rollback or a load. A task names its kind
 * by text, so a save does not depend on the order in which kinds were added. */
#include "sim/ai/task_queue.h"

#include "ecs/support.h"
#include "sim/ai/fog.h"
#include "sim/ai/movement/pilot.h"
#include "sim/base/fault.h"
#include "sim/base/health.h"

#define TASK_COMPONENT(T, flags)                                                                   \
    ASH_COMPONENT(T, flags, ASH_FIELD(T, kind), ASH_FIELD(T, target),                              \
                  ASH_FIELD_AS(T, destination, ASH_F32), ASH_FIELD(T, order),                      \
                  ASH_FIELD(T, amount), ASH_FIELD(T, ticks), ASH_FIELD(T, is_idle))

TASK_COMPONENT(ash_task, 0);
TASK_COMPONENT(ash_queued_task, ASH_BUFFER);
TASK_COMPONENT(ash_idle_task, 0);

enum { LARGE_BATCH = 512, LOOK_AHEAD = 6 };

typedef struct known_kind {
    char name[ASH_MAX_TASK_NAME + 1];
    ash_task_kind hooks;
} known_kind;

/* The unit whose hook is running, and whether that hook may change its queue. */
typedef struct hook_call {
    ash_entity unit;
    bool queue_is_held;
} hook_call;

typedef struct task_queue {
    ASH_LIST(known_kind) kinds;
    hook_call calling;
} task_queue;

/* ---- Kinds ---- */

/* Every unit calls this on every tick, and for a few short names a scan beats a registry. */
static const known_kind *find_kind(const task_queue *self, const char *name) {
    for (uint32_t i = 0; i < self->kinds.count; i++) {
        const known_kind *kind = &self->kinds.items[i];
        if (kind->name[0] == name[0] && strncmp(kind->name, name, sizeof kind->name) == 0) {
            return kind;
        }
    }
    return NULL;
}

/* Returns the task's kind, or if it names none the first that suits it; or NULL. */
static const known_kind *pick_kind(ash_world *world, task_queue *self, ash_entity unit,
                                   const ash_task *task) {
    if (task->kind[0] != '\0') {
        return find_kind(self, task->kind);
    }

    const hook_call outer = self->calling;
    const known_kind *picked = NULL;
    self->calling = (hook_call){unit, true};
    for (uint32_t i = 0; i < self->kinds.count && !picked; i++) {
        const ash_task_kind *hooks = &self->kinds.items[i].hooks;
        if (hooks->suits && hooks->suits(world, unit, task, hooks->user)) {
            picked = &self->kinds.items[i];
        }
    }
    self->calling = outer;
    return picked;
}

static void report_unknown_kind(ash_world *world, const task_queue *self, ash_entity unit,
                                const ash_task *task) {
    char name[ASH_MAX_TASK_NAME + 2] = {0};
    memcpy(name, task->kind, sizeof task->kind);

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < self->kinds.count; i++) {
        ash__nearest_offer(&nearest, self->kinds.items[i].name);
    }

    ash_error cause;
    ash_error_set(&cause, ASH_NOT_FOUND, "there is no kind of task \"%s\"%s", name,
                  ash__nearest_hint(&nearest));
    ash_fault_report(world, unit, "task", &cause);
}

ash_task_result ash_task_fail(ash_world *world, ash_entity unit, const ash_task *task,
                              const char *cause) {
    ash_error error;
    ash_error_set(&error, ASH_INVALID, "%.*s: %s", ASH_MAX_TASK_NAME, task->kind, cause);
    ash_fault_report(world, unit, "task", &error);
    return ASH_TASK_FAILED;
}

ash_status ash_task_kind_add(ash_world *world, const ash_task_kind *kind, ash_error *err) {
    if (!kind->name || kind->name[0] == '\0' || !kind->run) {
        return ash_fail(err, ASH_INVALID, "a kind of task needs a name and a run function");
    }
    if (strlen(kind->name) > ASH_MAX_TASK_NAME) {
        return ash_fail(err, ASH_INVALID, "the task name \"%s\" is longer than %d bytes",
                        kind->name, ASH_MAX_TASK_NAME);
    }
    ASH_TRY(ash_task_queue_install(world, NULL, err));

    task_queue *self = ash_module_get(world, &ash_task_queue_module);
    if (self->calling.unit.bits != 0) {
        return ash_fail(err, ASH_INVALID, "a kind of task cannot be added from a task's hook");
    }
    if (find_kind(self, kind->name)) {
        return ash_fail(err, ASH_INVALID, "there is already a kind of task \"%s\"", kind->name);
    }

    known_kind added = {.hooks = *kind};
    memcpy(added.name, kind->name, strlen(kind->name));
    return ash_list_push(ash_world_allocator(world), &self->kinds, added) ? ASH_OK
                                                                          : ash_no_memory(err);
}

/* ---- One unit's tick ---- */

typedef struct worker {
    ash_world *world;
    task_queue *module;
    ash_entity unit;
    uint32_t team;
    ash_task *current;
} worker;

static bool has_task(const worker *self) {
    return self->current->kind[0] != '\0';
}

static bool target_is_lost(const worker *self, ash_entity target) {
    const ash_world *world = self->world;
    if (target.bits == 0) {
        return false;
    }

    const ash_health *health = ash_get(world, target, ash_health);
    return !ash_active(world, target) || (health && health->current <= 0) ||
           ash_group_state_of(world, ash_group_of(world, target)) == ASH_GROUP_PARKED ||
           ash_fog_hidden(world, self->team, target);
}

/* Returns false if the task must be dropped. */
static bool find_new_target(const worker *self, ash_task *task) {
    const known_kind *kind = find_kind(self->module, task->kind);
    if (!kind || !kind->hooks.retarget) {
        return false;
    }

    /* The caller holds an index into the queue, so the hook may not add to it. */
    self->module->calling.queue_is_held = true;
    const bool found = kind->hooks.retarget(self->world, self->unit, task, kind->hooks.user);
    self->module->calling.queue_is_held = false;
    if (!found || target_is_lost(self, task->target)) {
        return false;
    }

    task->ticks = 0;
    return true;
}

/* A task that never ran has nothing to stop. */
static void end_task(ash_world *world, const task_queue *module, ash_entity unit,
                     const ash_task *task) {
    const known_kind *kind = task->ticks > 0 ? find_kind(module, task->kind) : NULL;
    if (kind && kind->hooks.stop) {
        kind->hooks.stop(world, unit, task, kind->hooks.user);
    }
}

static void end_current(const worker *self) {
    end_task(self->world, self->module, self->unit, self->current);
    *self->current = (ash_task){0};
}

/* A hook may resize another unit's queue, so this one is looked up again after each. Returns how
 * many tasks are left in it. */
static uint32_t review_queue(const worker *self) {
    uint32_t count = 0;
    const ash_task *queue = ash_buffer_get(self->world, self->unit, ash_queued_task, &count);

    /* From the back, so that dropping a task does not move those still to come. */
    for (uint32_t i = count; i-- > 0;) {
        if (i < count && target_is_lost(self, queue[i].target)) {
            ash_task task = queue[i];
            const bool kept = find_new_target(self, &task);
            ash_buffer_splice(self->world, self->unit, ash_queued_task, i, 1, &task, kept);
            queue = ash_buffer_get(self->world, self->unit, ash_queued_task, &count);
        }
    }
    return count;
}

/* A task that gets a new target starts again, so its run on the old one is stopped. */
static void review_current(const worker *self) {
    if (has_task(self) && target_is_lost(self, self->current->target)) {
        ash_task task = *self->current;
        end_current(self);
        if (find_new_target(self, &task)) {
            *self->current = task;
        }
    }
}

static void start_next(const worker *self) {
    const ash_task *next = ash_buffer_get(self->world, self->unit, ash_queued_task, NULL);
    const ash_task *idle = next ? NULL : ash_get(self->world, self->unit, ash_idle_task);
    if (!next && !idle) {
        return;
    }

    *self->current = next ? *next : *idle;
    self->current->ticks = 0;
    self->current->is_idle = !next;
    if (next) {
        ash_buffer_splice_id(self->world, self->unit, ASH_ID(ash_queued_task), 0, 1, NULL, 0);
    }
}

/* An idle default would fail again on every tick, so it goes too. */
static void give_up(const worker *self) {
    if (self->current->is_idle) {
        ash_remove(self->world, self->unit, ash_idle_task);
    }
    end_current(self);
}

/* The next task starts as soon as one is done, so that between ticks a unit with work left never
 * looks idle. It first runs in the next tick. */
static void work(const worker *self) {
    if (review_queue(self) > 0 && self->current->is_idle) {
        end_current(self);
    }
    review_current(self);
    if (!has_task(self)) {
        start_next(self);
        review_current(self);
    }
    if (!has_task(self)) {
        return;
    }

    const known_kind *kind = find_kind(self->module, self->current->kind);
    if (!kind) {
        report_unknown_kind(self->world, self->module, self->unit, self->current);
        give_up(self);
        return;
    }

    const ash_task_result result =
        kind->hooks.run(self->world, self->unit, self->current, kind->hooks.user);
    self->current->ticks += self->current->ticks < UINT32_MAX;
    if (result == ASH_TASK_DONE) {
        end_current(self);
        start_next(self);
    } else if (result == ASH_TASK_FAILED) {
        give_up(self);
    }
}

static ASH__HOT void prefetch_queue(const ash_world *world, ash_entity unit) {
    uint32_t count = 0;
    const ash_task *queue = ash_buffer_get(world, unit, ash_queued_task, &count);

    for (uint32_t i = 0; i < count; i++) {
        ASH__PREFETCH(&queue[i].target);
    }
}

static void run_tasks(ash_iter *it) {
    task_queue *module = it->user;
    ash_task *current = ash_write(it, ash_task);
    const ash_team *team = ash_read(it, ash_team);

    /* Each queue is a block of its own, and those of an army do not stay in the cache. */
    const size_t ahead_end = it->rows.count >= LARGE_BATCH ? it->rows.count : 0;

    ASH_EACH(it, row) {
        if (row + LOOK_AHEAD < ahead_end) {
            prefetch_queue(it->world, it->entities[row + LOOK_AHEAD]);
        }

        module->calling = (hook_call){it->entities[row], false};
        work(&(worker){it->world, module, it->entities[row], team ? team[row].id : 0,
                       &current[row]});
    }
    module->calling = (hook_call){0};
}

static void destroy(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((task_queue *)self)->kinds);
}

const ash_module ash_task_queue_module = {
    .name = "task_queue",
    .needs = ASH_NEEDS(&ash_faults_module),
    .size = sizeof(task_queue),
    .components = ASH_COMPONENTS(ash_task, ash_queued_task, ash_idle_task, ash_team, ash_health),
    .systems = ASH_SYSTEMS({.name = "tasks.run",
                            .run = run_tasks,
                            .query.terms = {ASH_WRITE(ash_task), ASH_OPTIONAL(ash_team)},
                            .before = {"?paths.find"}}),
    .destroy = destroy,
};

ash_status ash_task_queue_install(ash_world *world, const ash_task_queue_desc *desc,
                                  ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_task_queue_module, NULL, err);
}

/* ---- Orders ---- */

static ash_status check_unit(const ash_world *world, const task_queue *self, ash_entity unit) {
    if (!ash_alive(world, unit)) {
        return ASH_STALE;
    }
    return self && ash_has(world, unit, ash_task) && ash_has(world, unit, ash_queued_task)
               ? ASH_OK
               : ASH_NOT_FOUND;
}

/* Copies a task as it should wait or start: with its kind settled, and no progress. */
static ash_status prepare(ash_world *world, task_queue *self, ash_entity unit, const ash_task *task,
                          ash_task *prepared) {
    *prepared = *task;
    prepared->ticks = 0;
    prepared->is_idle = false;

    const known_kind *kind = pick_kind(world, self, unit, prepared);
    if (!kind) {
        return ASH_NOT_FOUND;
    }
    memcpy(prepared->kind, kind->name, sizeof prepared->kind);
    return ASH_OK;
}

ash_status ash_task_order(ash_world *world, ash_entity unit, const ash_task *task) {
    task_queue *self = ash_module_get(world, &ash_task_queue_module);
    ASH_TRY(check_unit(world, self, unit));
    if (self->calling.unit.bits == unit.bits) {
        return ASH_INVALID;
    }

    ash_task next = {0};
    if (task) {
        ASH_TRY(prepare(world, self, unit, task, &next));
    }

    /* The hook gets a copy, since what it does between ticks may move the column. */
    const ash_task *current = ash_get(world, unit, ash_task);
    if (current) {
        const ash_task old = *current;
        const hook_call outer = self->calling;
        self->calling = (hook_call){unit, false};
        end_task(world, self, unit, &old);
        self->calling = outer;
    }

    /* Between ticks, a hook's changes apply at once, and may have removed the unit. */
    ASH_TRY(check_unit(world, self, unit));
    *ash_edit(world, unit, ash_task) = next;
    return ash_buffer_splice_id(world, unit, ASH_ID(ash_queued_task), 0, UINT32_MAX, NULL, 0);
}

static ash_status enqueue(ash_world *world, ash_entity unit, const ash_task *tasks, uint32_t count,
                          uint32_t at) {
    task_queue *self = ash_module_get(world, &ash_task_queue_module);
    ASH_TRY(check_unit(world, self, unit));
    if (self->calling.unit.bits == unit.bits && self->calling.queue_is_held) {
        return ASH_INVALID;
    }

    uint32_t waiting = 0;
    (void)ash_buffer_get(world, unit, ash_queued_task, &waiting);
    if ((uint64_t)waiting + count > ASH_MAX_QUEUED_TASKS) {
        return ASH_LIMIT;
    }

    /* Every task is checked before any is queued, so a refusal changes nothing. */
    ash_task prepared[ASH_MAX_QUEUED_TASKS];
    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(prepare(world, self, unit, &tasks[i], &prepared[i]));
    }
    return count > 0 ? ash_buffer_splice(world, unit, ash_queued_task, at, 0, prepared, count)
                     : ASH_OK;
}

ash_status ash_task_append(ash_world *world, ash_entity unit, const ash_task *tasks,
                           uint32_t count) {
    return enqueue(world, unit, tasks, count, UINT32_MAX);
}

ash_status ash_task_prepend(ash_world *world, ash_entity unit, const ash_task *tasks,
                            uint32_t count) {
    return enqueue(world, unit, tasks, count, 0);
}

/* ---- The ready-made kind "move" ---- */

static ash_task_result run_move(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    if (task->ticks == 0) {
        const ash_move_desc move = {.goal = task->destination, .order = task->order};
        const bool is_installed = ash_module_get(world, ash__module_to_move(world, unit)) != NULL;
        return is_installed && ash_move(world, unit, &move) == ASH_OK
                   ? ASH_TASK_RUNNING
                   : ash_task_fail(world, unit, task,
                                   "it needs ash_mover, ash_transform, ash_movement_install and a "
                                   "finite place");
    }

    const ash_mover *mover = ash_get(world, unit, ash_mover);
    return mover && mover->state == ASH_MOVE_WALKING ? ASH_TASK_RUNNING : ASH_TASK_DONE;
}

/* One that has arrived stays so, for the rest of its order to stop against. */
static void stop_move(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    const ash_mover *mover = ash_get(world, unit, ash_mover);
    if (mover && mover->state == ASH_MOVE_WALKING) {
        ash_move(world, unit, NULL);
    }
}

/* The place is what matters, so the walk outlives whatever the order pointed at. */
static bool retarget_move(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)world;
    (void)unit;
    (void)user;
    task->target = ASH_NO_ENTITY;
    return true;
}

static bool suits_move(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    return ash_has(world, unit, ash_mover);
}

const ash_task_kind ash_move_task = {.name = "move",
                                     .run = run_move,
                                     .stop = stop_move,
                                     .retarget = retarget_move,
                                     .suits = suits_move};

/* skirmish_tasks.c: everything that a unit can be doing. None of it checks whether a target is
 * still there: the task queue does, and asks `retarget` for another. */
#include "tools/games/skirmish/skirmish.h"

static const float arms_length = 1.5F;

static ash_vec3 position_of(const ash_world *world, ash_entity thing) {
    const ash_transform *transform = ash_get(world, thing, ash_transform);

    return transform ? transform->position : ash_vec3_make(0, 0, 0);
}

static bool is_kind(const ash_world *world, ash_entity thing, skirmish_kind kind) {
    const skirmish_unit *unit = ash_get(world, thing, skirmish_unit);

    return unit && unit->kind == (uint32_t)kind;
}

typedef enum approach_result { ON_THE_WAY, THERE, NO_WAY } approach_result;

/* Keeps the unit walking until it is within `reach` of its task's target. */
static approach_result approach(ash_world *world, ash_entity unit, const ash_task *task,
                                float reach) {
    const ash_mover *mover = ash_get(world, unit, ash_mover);
    const ash_move_desc move = {.goal = position_of(world, task->target),
                                .range = reach + skirmish_bulk(world, task->target)};

    if (ash_vec3_distance(position_of(world, unit), move.goal) <= move.range) {
        if (mover->state == ASH_MOVE_WALKING) {
            ash_move(world, unit, NULL);
        }
        return THERE;
    }

    /* A unit that has arrived well out of range is as near as it can get. */
    const bool fell_short = mover->state == ASH_MOVE_ARRIVED &&
                            ash_vec3_distance(position_of(world, unit), mover->goal) >
                                mover->range + 2 * mover->radius &&
                            ash_vec3_distance(mover->goal, move.goal) == 0;
    if (task->ticks > 0 && (mover->state == ASH_MOVE_UNREACHABLE || fell_short)) {
        return NO_WAY;
    }

    ash_move(world, unit, &move);
    return ON_THE_WAY;
}

static void halt(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    ash_move(world, unit, NULL);
}

/* ---- Mining: extract a load, deliver it, and mine again ---- */

static bool find_field(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)unit;
    (void)user;
    task->target = skirmish_nearest(world, SKIRMISH_FIELD, 0, 0, task->destination);
    task->amount = 0;
    return task->target.bits != 0;
}

static bool find_base(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    const uint32_t team = ash_team_of(world, unit);

    task->target = skirmish_nearest(world, SKIRMISH_BASE, team, team, task->destination);
    return task->target.bits != 0;
}

static ash_task_result mine(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    const ash_vec3 field = position_of(world, task->target);
    ash_task trip[] = {
        {.kind = "extract", .target = task->target, .destination = field},
        {.kind = "deliver", .destination = field},
        {.kind = "mine", .target = task->target, .destination = field},
    };

    if (find_base(world, unit, &trip[1], user)) {
        skirmish_require(world, ash_task_prepend(world, unit, trip, 3));
    }
    return ASH_TASK_DONE;
}

static bool suits_mining(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)user;
    return is_kind(world, unit, SKIRMISH_MINER) && is_kind(world, task->target, SKIRMISH_FIELD);
}

/* The task's amount is the ticks of work done. */
static ash_task_result extract(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    const skirmish_rules *rules = ash_resource(world, skirmish_rules);
    const approach_result result = approach(world, unit, task, arms_length);
    if (result != THERE || ++task->amount < rules->extract_ticks) {
        return result == NO_WAY ? ASH_TASK_DONE : ASH_TASK_RUNNING;
    }

    skirmish_unit *field = ash_edit(world, task->target, skirmish_unit);
    if (!field || field->ore == 0) {
        return ASH_TASK_RUNNING; /* Another miner emptied it in this very tick. */
    }

    const uint32_t load = ASH_MIN(field->ore, rules->ore_a_load);
    field->ore -= rules->endless ? 0 : load;
    if (field->ore == 0) {
        skirmish_set_footprint(world, SKIRMISH_FIELD, position_of(world, task->target), true);
        ash_despawn(world, task->target);
    }
    ash_edit(world, unit, skirmish_unit)->ore += load;
    return ASH_TASK_DONE;
}

static ash_task_result deliver(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    const approach_result result = approach(world, unit, task, arms_length);
    skirmish_unit *base = result == THERE ? ash_edit(world, task->target, skirmish_unit) : NULL;

    if (base) {
        skirmish_unit *miner = ash_edit(world, unit, skirmish_unit);
        ash_edit(world, ASH_WORLD, skirmish_tally)->ore_mined += miner->ore;
        base->ore += miner->ore;
        miner->ore = 0;
    }
    return result == ON_THE_WAY ? ASH_TASK_RUNNING : ASH_TASK_DONE;
}

/* ---- Fighting. Weapons fire by themselves: these tasks only bring them into range. ---- */

static ash_task_result attack(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    const float range = ash_resource(world, skirmish_rules)->weapon_range;
    skirmish_weapon *weapon = ash_edit(world, unit, skirmish_weapon);
    if (!weapon || approach(world, unit, task, range) == NO_WAY) {
        return ASH_TASK_DONE;
    }

    weapon->chosen = task->target;
    return ASH_TASK_RUNNING;
}

static bool suits_attack(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)user;
    return ash_has(world, unit, skirmish_weapon) &&
           ash_teams_hostile(ash_team_of(world, unit), ash_team_of(world, task->target));
}

/* If the unit sees an enemy, queues an attack on it, followed by `afterwards` unless that is NULL.
 */
static bool engage(ash_world *world, ash_entity unit, const ash_task *afterwards) {
    const skirmish_weapon *weapon = ash_get(world, unit, skirmish_weapon);
    if (!weapon || !weapon->nearest.bits || !ash_alive(world, weapon->nearest)) {
        return false;
    }

    ash_task plan[2] = {{.kind = "attack", .target = weapon->nearest}};
    if (afterwards) {
        plan[1] = *afterwards;
    }

    const ash_status status = ash_task_prepend(world, unit, plan, afterwards ? 2 : 1);
    skirmish_require(world, status);
    return status == ASH_OK;
}

/* A soldier's move, which breaks off to fight and then goes on. */
static ash_task_result advance(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    return engage(world, unit, task) ? ASH_TASK_DONE : ash_move_task.run(world, unit, task, user);
}

static bool suits_advance(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    return ash_has(world, unit, skirmish_weapon);
}

/* The idle default. */
static ash_task_result guard(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    if (task->ticks == 0) {
        ash_edit(world, unit, skirmish_unit)->idle = true;
    }
    return engage(world, unit, NULL) ? ASH_TASK_DONE : ASH_TASK_RUNNING;
}

static void stop_guarding(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)task;
    (void)user;
    ash_edit(world, unit, skirmish_unit)->idle = false;
}

ash_status skirmish_add_tasks(ash_world *world, ash_error *err) {
    const ash_task_kind kinds[] = {
        {.name = "mine", .run = mine, .retarget = find_field, .suits = suits_mining},
        {.name = "extract", .run = extract, .stop = halt, .retarget = find_field},
        {.name = "deliver", .run = deliver, .stop = halt, .retarget = find_base},
        {.name = "attack", .run = attack, .stop = halt, .suits = suits_attack},
        {.name = "advance",
         .run = advance,
         .stop = ash_move_task.stop,
         .retarget = ash_move_task.retarget,
         .suits = suits_advance},
        {.name = "guard", .run = guard, .stop = stop_guarding},
        ash_move_task,
    };

    for (size_t i = 0; i < ASH_COUNT_OF(kinds); i++) {
        ASH_TRY(ash_task_kind_add(world, &kinds[i], err));
    }
    return ASH_OK;
}

/* objectives_kinds.c: the rules of attack, defend, extermination and escort. */
#include "sim/base/health.h"
#include "sim/base/install_private.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/objectives_private.h"

ASH_COMPONENT(ash_escort_point, ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD_AS(ash_escort_point, position, ASH_F32),
              ASH_FIELD(ash_escort_point, radius));

ASH_COMPONENT(ash__quarry, ASH_BUFFER | ASH_SPARSE, ASH_FIELD(ash__quarry, entity));

static bool has_fallen(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return health ? health->current <= 0 : !ash_alive(world, entity);
}

static float share(double part, double whole) {
    return whole > 0 ? (float)(part / whole) : 0;
}

/* ---- Attack and defend ---- */

static void judge_attack(ash_world *world, ash_entity entity, ash_objective *objective) {
    const ash_entity target = ash_objective_target(entity, objective);
    const ash_health *health = ash_get(world, target, ash_health);

    if (has_fallen(world, target)) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    } else if (health) {
        objective->progress = share((double)health->maximum - health->current, health->maximum);
    }
}

static void judge_defence(ash_world *world, ash_entity entity, ash_objective *objective) {
    objective->progress = share(objective->elapsed, objective->time_limit);

    if (has_fallen(world, ash_objective_target(entity, objective))) {
        objective->state = ASH_OBJECTIVE_FAILED;
    } else if (objective->time_limit > 0 && objective->elapsed >= objective->time_limit) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

/* ---- Extermination ---- */

static ash_status list_enemies(ash_world *world, ash_entity entity, ash_objective *objective) {
    const ash__objectives *objectives = ash_extension_get(world, &ash__objectives_extension);
    ASH_TRY(ash_add(world, entity, ash__quarry));
    ASH_TRY(ash_buffer_splice(world, entity, ash__quarry, 0, UINT32_MAX, NULL, 0));
    objective->goal = 0;

    for (ash_iter it = ash_iterate(world, objectives->fighters); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            if (health[row].current > 0 && ash_teams_hostile(objective->team, team[row].id)) {
                ASH_TRY(ash_buffer_push(world, entity, ash__quarry, {it.entities[row]}));
                objective->goal++;
            }
        }
    }
    return ASH_OK;
}

static void activate_extermination(ash_world *world, ash_entity entity, ash_objective *objective) {
    const bool has_fixed_goal = objective->goal > 0 && !ash_has(world, entity, ash__quarry);

    if (!has_fixed_goal) {
        (void)ash_require(world, list_enemies(world, entity, objective));
    }
}

/* Each is struck off as it is counted, so one that is revived and dies again counts once. */
static uint32_t strike_off_the_fallen(ash_world *world, ash_entity entity) {
    uint32_t count;
    ash__quarry *quarry = ash_buffer_edit(world, entity, ash__quarry, &count);

    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!has_fallen(world, quarry[i].entity)) {
            quarry[left++] = quarry[i];
        }
    }

    (void)ash_buffer_splice(world, entity, ash__quarry, left, count - left, NULL, 0);
    return count - left;
}

static uint32_t count_enemy_deaths(ash_world *world, uint32_t own_team) {
    const ash__objectives *objectives = ash_extension_get(world, &ash__objectives_extension);
    uint32_t deaths = 0;

    for (ash_iter it = ash_iterate(world, objectives->fallen); ash_next(&it);) {
        const ash_team *team = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            deaths += ash_teams_hostile(own_team, team[row].id);
        }
    }
    return deaths;
}

static void judge_extermination(ash_world *world, ash_entity entity, ash_objective *objective) {
    const uint32_t deaths = ash_has(world, entity, ash__quarry)
                                ? strike_off_the_fallen(world, entity)
                                : count_enemy_deaths(world, objective->team);

    objective->count = ash__objective_sum(objective->count, deaths);
    objective->progress = share(objective->count, objective->goal);
    if (objective->count >= objective->goal) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

/* ---- Escort ---- */

static bool has_reached(ash_vec3 position, const ash_escort_point *point) {
    position.z = point->position.z;
    return ash_vec3_distance(position, point->position) <= (point->radius > 0 ? point->radius : 1);
}

static void judge_escort(ash_world *world, ash_entity entity, ash_objective *objective) {
    const ash_entity target = ash_objective_target(entity, objective);
    if (has_fallen(world, target)) {
        objective->state = ASH_OBJECTIVE_FAILED;
        return;
    }

    const ash_transform *transform = ash_get(world, target, ash_transform);
    const ash_escort_point *route =
        ash_buffer_get(world, entity, ash_escort_point, &objective->goal);
    while (transform && objective->count < objective->goal &&
           has_reached(transform->position, &route[objective->count])) {
        objective->count++;
    }

    objective->progress = share(objective->count, objective->goal);
    if (objective->goal > 0 && objective->count >= objective->goal) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

static const ash_value escort_values[] = {ASH_DEFAULT(ash_escort_point)};

const ash_objective_kind ash__objective_kinds[] = {
    {.name = "attack", .judge = judge_attack},
    {.name = "defend", .judge = judge_defence},
    {.name = "extermination", .activate = activate_extermination, .judge = judge_extermination},
    {.name = "escort", .values = {escort_values, 1}, .judge = judge_escort},
    {0},
};

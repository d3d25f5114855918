/* objectives.c: the kinds of objective, and the system that judges them. A kind judges a copy of
 * its objective, which is then written back, so it may change the world as it likes. */
#include "sim/rules/objectives.h"

#include "sim/ai/movement.h"
#include "sim/base/fault.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/checks_private.h"

#include <stdio.h>

ASH_COMPONENT(ash_objective, ASH_REPLICATED, ASH_FIELD(ash_objective, kind),
              ASH_FIELD(ash_objective, title), ASH_FIELD(ash_objective, target),
              ASH_FIELD(ash_objective, time_limit), ASH_FIELD(ash_objective, goal),
              ASH_FIELD(ash_objective, team), ASH_FIELD(ash_objective, state),
              ASH_FIELD(ash_objective, count), ASH_FIELD(ash_objective, elapsed),
              ASH_FIELD(ash_objective, progress), ASH_FIELD(ash_objective, judged));

ASH_TAG(ash_objective_changed, ASH_TRANSIENT);

ASH_COMPONENT(ash_key_frame, ASH_BUFFER, ASH_FIELD(ash_key_frame, tick),
              ASH_FIELD_AS(ash_key_frame, position, ASH_F32),
              ASH_FIELD_AS(ash_key_frame, rotation, ASH_F32));

ASH_COMPONENT(ash_match_result, ASH_RESOURCE | ASH_REPLICATED, ASH_FIELD(ash_match_result, outcome),
              ASH_FIELD(ash_match_result, tick), ASH_FIELD(ash_match_result, winner));

ASH_COMPONENT(ash_escort_point, ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD_AS(ash_escort_point, position, ASH_F32),
              ASH_FIELD(ash_escort_point, radius));

/* A buffer of an extermination that has no fixed goal: the enemies that have yet to die. Having the
 * buffer, even empty, is what marks it as such. */
ASH_STRUCT(ash__quarry, (ash_entity, entity));
ASH_DEFINE(ash__quarry, ASH_BUFFER | ASH_SPARSE);

/* On an objective whose target has had children with health, which are then what has to fall. */
ASH_TAG(ash__of_children, ASH_SPARSE);

/* On an extermination from its making until it first finds an enemy while it waits or starts. One
 * that is active with it takes in the enemies that come. */
ASH_TAG(ash__unopposed, ASH_SPARSE);

typedef struct known_kind {
    const char *name;
    const ash_objective_kind *kind;
    ash_descriptor descriptor;
} known_kind;

typedef struct objectives {
    ASH_LIST(known_kind) kinds;
    ash_descriptor base;
    ash_query all;
    ash_query unopposed;
    ash_query fighters; /* Those with health and a team. */
    ash_query fallen;   /* Those with a team that died this tick. */
    ASH_LIST(ash_entity) found;
} objectives;

static objectives *objectives_of(const ash_world *world) {
    return ash_module_get(world, &ash_objectives_module);
}

static uint32_t saturating_add(uint32_t value, int64_t change) {
    const int64_t sum = (int64_t)value + change;
    return sum < 0 ? 0 : sum > UINT32_MAX ? UINT32_MAX : (uint32_t)sum;
}

/* An entity with no health falls only when it is despawned. */
static bool has_fallen(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return health ? health->current <= 0 : !ash_alive(world, entity);
}

static float share(double part, double whole) {
    return whole > 0 ? (float)(part / whole) : 0;
}

/* ---- Targets ---- */

/* The fighters that a target stands for: itself, or with no health of its own, its children. */
typedef struct force {
    ash_entity oldest; /* Of those that are alive. */
    double health;
    double maximum;
} force;

static void enlist(const ash_world *world, ash_entity entity, force *total) {
    const ash_health *health = ash_get(world, entity, ash_health);
    if (health) {
        total->oldest = health->current > 0 ? entity : total->oldest;
        total->health += health->current;
        total->maximum += health->maximum;
    }
}

/* Children are listed from the newest. */
static force force_of(const ash_world *world, ash_entity target) {
    const ash_family *family =
        ash_has(world, target, ash_health) ? NULL : ash_get(world, target, ash_family);
    force total = {0};
    enlist(world, target, &total);

    for (ash_entity child = family ? family->first_child : ASH_NO_ENTITY; child.bits;
         child = ash_get(world, child, ash_family)->next_sibling) {
        enlist(world, child, &total);
    }
    return total;
}

ash_entity ash_objective_subject(const ash_world *world, ash_entity entity,
                                 const ash_objective *objective) {
    const ash_entity target = ash_objective_target(entity, objective);
    const ash_entity oldest = force_of(world, target).oldest;
    return oldest.bits ? oldest : target;
}

/* A wave that has yet to spawn and one that has been wiped out look alike, but for the tag. */
static bool target_has_fallen(ash_world *world, ash_entity entity, const ash_objective *objective) {
    const ash_entity target = ash_objective_target(entity, objective);
    if (ash_has(world, target, ash_health) || !ash_alive(world, target)) {
        return has_fallen(world, target);
    }

    const force children = force_of(world, target);
    if (children.maximum > 0) {
        (void)ash_require(world, ash_add(world, entity, ash__of_children));
    }
    return !children.oldest.bits && ash_has(world, entity, ash__of_children);
}

/* ---- Attack and defend ---- */

/* The wrecks of a wave leave it, which must not look like repairs. */
static void judge_attack(ash_world *world, ash_entity entity, ash_objective *objective) {
    const force target = force_of(world, ash_objective_target(entity, objective));
    const float lost = share(target.maximum - target.health, target.maximum);

    if (target_has_fallen(world, entity, objective)) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    } else if (ash_has(world, entity, ash__of_children)) {
        objective->progress = ASH_MAX(objective->progress, lost);
    } else if (target.maximum > 0) {
        objective->progress = lost;
    }
}

/* The fall is looked at first, so a target that dies on the last tick was not defended. */
static void judge_defence(ash_world *world, ash_entity entity, ash_objective *objective) {
    objective->progress = share(objective->elapsed, objective->time_limit);

    if (target_has_fallen(world, entity, objective)) {
        objective->state = ASH_OBJECTIVE_FAILED;
    } else if (objective->time_limit > 0 && objective->elapsed >= objective->time_limit) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

/* ---- Extermination ---- */

static bool has_enemy(ash_world *world, uint32_t own_team) {
    bool found = false;

    for (ash_iter it = ash_iterate(world, objectives_of(world)->fighters); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);
        const ash_team *team = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            found |= health[row].current > 0 && ash_teams_hostile(own_team, team[row].id);
        }
    }
    return found;
}

/* Replaces the list, and adds to the goal all that it now holds. */
static ash_status list_enemies(ash_world *world, ash_entity entity, ash_objective *objective) {
    ASH_TRY(ash_add(world, entity, ash__quarry));
    ASH_TRY(ash_buffer_splice(world, entity, ash__quarry, 0, UINT32_MAX, NULL, 0));

    for (ash_iter it = ash_iterate(world, objectives_of(world)->fighters); ash_next(&it);) {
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

/* One that has listed its enemies before lists them again, since that count became its goal. */
static void activate_extermination(ash_world *world, ash_entity entity, ash_objective *objective) {
    const bool has_fixed_goal = objective->goal > 0 && !ash_has(world, entity, ash__quarry);

    if (!has_fixed_goal) {
        objective->goal = 0;
        (void)ash_require(world, list_enemies(world, entity, objective));
    }

    /* One that was made without its descriptor lacks the tag. */
    if (objective->goal > 0) {
        (void)ash_require(world, ash_remove(world, entity, ash__unopposed));
    } else if (ash_tick(world) == 0) {
        (void)ash_require(world, ash_add(world, entity, ash__unopposed));
    }
}

/* Each leaves the list as it is counted, so one that is revived and dies again counts once. */
static uint32_t remove_the_fallen(ash_world *world, ash_entity entity) {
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
    uint32_t deaths = 0;

    for (ash_iter it = ash_iterate(world, objectives_of(world)->fallen); ash_next(&it);) {
        const ash_team *team = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            deaths += ash_teams_hostile(own_team, team[row].id);
        }
    }
    return deaths;
}

static void judge_extermination(ash_world *world, ash_entity entity, ash_objective *objective) {
    const uint32_t deaths = ash_has(world, entity, ash__quarry)
                                ? remove_the_fallen(world, entity)
                                : count_enemy_deaths(world, objective->team);

    const bool takes_arrivals = ash_has(world, entity, ash__unopposed);
    if (takes_arrivals) {
        uint32_t listed;
        (void)ash_buffer_get(world, entity, ash__quarry, &listed);
        objective->goal -= ASH_MIN(listed, objective->goal);
        (void)ash_require(world, list_enemies(world, entity, objective));
    }

    objective->count = saturating_add(objective->count, deaths);
    objective->progress = share(objective->count, objective->goal);
    if (objective->count >= objective->goal && (objective->goal > 0 || !takes_arrivals)) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

/* ---- Escort ---- */

/* Measured over the ground, so a route needs no heights. Where there is no room on the point, a
 * mover that was sent there has reached it by coming as near as it can. */
static bool has_reached(ash_vec3 position, const ash_mover *mover, const ash_escort_point *point) {
    const float radius = point->radius > 0 ? point->radius : 1;
    position.z = point->position.z;

    return ash_vec3_distance(position, point->position) <= radius ||
           (mover && mover->state == ASH_MOVE_ARRIVED && mover->range <= radius &&
            mover->goal.x == point->position.x && mover->goal.y == point->position.y);
}

/* `count` is the index of the next point. The goal is read afresh, since a script may extend the
 * route. */
static void judge_escort(ash_world *world, ash_entity entity, ash_objective *objective) {
    const ash_entity target = ash_objective_subject(world, entity, objective);
    if (target_has_fallen(world, entity, objective)) {
        objective->state = ASH_OBJECTIVE_FAILED;
        return;
    }

    const ash_transform *transform = ash_get(world, target, ash_transform);
    const ash_escort_point *route =
        ash_buffer_get(world, entity, ash_escort_point, &objective->goal);
    while (transform && objective->count < objective->goal &&
           has_reached(transform->position, ash_get(world, target, ash_mover),
                       &route[objective->count])) {
        objective->count++;
    }

    objective->progress = share(objective->count, objective->goal);
    if (objective->goal > 0 && objective->count >= objective->goal) {
        objective->state = ASH_OBJECTIVE_SUCCEEDED;
    }
}

static const ash_value extermination_values[] = {ASH_DEFAULT(ash__unopposed)};
static const ash_value escort_values[] = {ASH_DEFAULT(ash_escort_point)};

static const ash_objective_kind built_in_kinds[] = {
    {.name = "attack", .judge = judge_attack},
    {.name = "defend", .judge = judge_defence},
    {.name = "extermination",
     .values = {extermination_values, 1},
     .activate = activate_extermination,
     .judge = judge_extermination},
    {.name = "escort", .values = {escort_values, 1}, .judge = judge_escort},
};

/* ---- The list of kinds ---- */

static const known_kind *find_kind(const ash_world *world, const ash_objective *objective,
                                   ash_error *err) {
    static const objectives none = {0};
    const objectives *self = objectives_of(world) ? objectives_of(world) : &none;

    /* The field may be full, with no NUL. */
    char name[sizeof objective->kind + 1] = "";
    memcpy(name, objective->kind, sizeof objective->kind);
    return ash_find_named(self->kinds.items, self->kinds.count, sizeof(known_kind), name,
                          "kind of objective", err);
}

ash_status ash__objective_kind_check(const ash_world *world, const char *kind, ash_error *err) {
    ash_objective objective = {0};
    (void)snprintf(objective.kind, sizeof objective.kind, "%s", kind);
    return find_kind(world, &objective, err) ? ASH_OK : ASH_NOT_FOUND;
}

/* Adds "objective.KIND", by which scenes and graphs know the kind. */
static ash_status add_descriptor(ash_world *world, const ash_objective *initial, known_kind *known,
                                 ash_error *err) {
    const ash_values own = known->kind->values;
    const ash_allocator *allocator = ash_world_allocator(world);
    ash_value *values = ash_obtain(allocator, own.count + 1, sizeof *values);
    if (!values) {
        return ash_no_memory(err);
    }

    values[0] = (ash_value){ASH_ID(ash_objective), initial, 0};
    for (uint32_t i = 0; i < own.count; i++) {
        values[i + 1] = own.items[i];
    }

    char name[ASH_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "objective.%s", initial->kind);
    const ash_descriptor_desc desc = {name, {objectives_of(world)->base}, {values, own.count + 1}};

    ash_error error;
    known->descriptor = ash_descriptor_add(world, &desc, &error);
    ash_release(allocator, values, own.count + 1, sizeof *values);
    return known->descriptor.bits ? ASH_OK : ash_fail(err, error.status, "%s", error.message);
}

ash_status ash_objective_kind_add(ash_world *world, const ash_objective_kind *kind,
                                  ash_error *err) {
    ASH_TRY(ash_objectives_install(world, NULL, err));

    ash_objective initial = {0};
    if (!kind->judge || !kind->name || !kind->name[0] ||
        strlen(kind->name) >= sizeof initial.kind) {
        return ash_fail(err, ASH_INVALID,
                        "a kind of objective needs a judge, and a name of 1 to 31 bytes");
    }
    memcpy(initial.kind, kind->name, strlen(kind->name));

    const known_kind *same = find_kind(world, &initial, NULL);
    if (same) {
        return same->kind == kind
                   ? ASH_OK
                   : ash_fail(err, ASH_INVALID, "another kind of objective is \"%s\"", kind->name);
    }

    /* Room comes first, since a descriptor cannot be taken back. */
    objectives *self = objectives_of(world);
    if (!ash_list_reserve(ash_world_allocator(world), &self->kinds, self->kinds.count + 1)) {
        return ash_no_memory(err);
    }

    known_kind known = {.name = kind->name, .kind = kind};
    ASH_TRY(add_descriptor(world, &initial, &known, err));
    self->kinds.items[self->kinds.count++] = known;
    return ASH_OK;
}

/* ---- Making and changing objectives ---- */

ash_entity ash_objective_spawn(ash_world *world, const ash_objective *objective, ash_error *err) {
    const known_kind *known = find_kind(world, objective, err);
    if (!known) {
        return ASH_NO_ENTITY;
    }

    const ash_spawn_desc desc = {known->descriptor,
                                 ASH_VALUES(ASH_VALUE(ash_objective, *objective)), .count = 1};
    ash_entity entity = ASH_NO_ENTITY;
    const ash_status status = ash_spawn_many(world, &desc, &entity);
    if (status != ASH_OK) {
        ash_error_set(err, status, "%s", ash_status_text(status));
    }
    return entity;
}

static ash_status why_no_objective(const ash_world *world, ash_entity entity) {
    return ash_alive(world, entity) ? ASH_NOT_FOUND : ASH_STALE;
}

ash_status ash_objective_set_state(ash_world *world, ash_entity objective,
                                   ash_objective_state state) {
    if ((uint32_t)state > ASH_OBJECTIVE_FAILED) {
        return ASH_INVALID;
    }
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ash_objective *value = ash_edit(world, objective, ash_objective);
    if (!value) {
        return why_no_objective(world, objective);
    }

    value->state = state;
    if (state == ASH_OBJECTIVE_ACTIVE) {
        value->count = 0;
        value->elapsed = 0;
        value->progress = 0;
        value->judged = ASH_OBJECTIVE_WAITING; /* So that the judge activates it again. */
    }
    return ASH_OK;
}

ash_status ash_objective_adjust(ash_world *world, ash_entity objective, int32_t count,
                                int32_t goal) {
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ash_objective *value = ash_edit(world, objective, ash_objective);
    if (!value) {
        return why_no_objective(world, objective);
    }

    value->count = saturating_add(value->count, count);
    value->goal = saturating_add(value->goal, goal);
    return ASH_OK;
}

/* The first result stands, so two scripts that end a match in one tick cannot overwrite each other.
 */
ash_status ash_match_end(ash_world *world, uint32_t winner, const char *outcome) {
    if (ash_resource(world, ash_match_result) || ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ash_match_result result = {.tick = ash_tick(world), .winner = winner};
    memcpy(result.outcome, ash_name_make(outcome).text, sizeof result.outcome);
    return ash_set(world, ASH_WORLD, ash_match_result, result);
}

/* ---- Judging ---- */

/* The pose is a function of `elapsed` alone, so playing needs no state of its own. */
static void play_key_frames(ash_world *world, ash_entity entity, const ash_objective *objective) {
    uint32_t count;
    const ash_key_frame *frames = ash_buffer_get(world, entity, ash_key_frame, &count);
    if (count == 0 || objective->elapsed < frames[0].tick) {
        return;
    }

    uint32_t next = 1;
    while (next < count && frames[next].tick <= objective->elapsed) {
        next++;
    }

    const ash_key_frame *from = &frames[next - 1];
    ash_transform pose = {from->position, ash_quat_normalize(from->rotation)};
    if (next < count) {
        const ash_key_frame *to = &frames[next];
        const float share =
            (float)(objective->elapsed - from->tick) / (float)(to->tick - from->tick);

        pose.position = ash_vec3_lerp(from->position, to->position, share);
        pose.rotation = ash_quat_slerp(pose.rotation, ash_quat_normalize(to->rotation), share);
    }

    ash_transform *transform =
        ash_edit(world, ash_objective_subject(world, entity, objective), ash_transform);
    if (transform) {
        *transform = pose;
    }
}

static ash_status check_key_frames(const ash_world *world, ash_entity entity, ash_error *err) {
    uint32_t count;
    const ash_key_frame *frames = ash_buffer_get(world, entity, ash_key_frame, &count);

    for (uint32_t i = 1; i < count; i++) {
        if (frames[i].tick < frames[i - 1].tick) {
            return ash_fail(err, ASH_BAD_DATA, "key frame %u has an earlier tick than frame %u",
                            (unsigned)i, (unsigned)i - 1);
        }
    }
    return ASH_OK;
}

static ash_status judge_active(ash_world *world, ash_entity entity, ash_objective *objective,
                               ash_error *err) {
    const known_kind *known = find_kind(world, objective, err);
    if (!known) {
        return ASH_NOT_FOUND;
    }

    if (objective->judged != ASH_OBJECTIVE_ACTIVE) {
        ASH_TRY(check_key_frames(world, entity, err));
        (void)ash_require(world, ash_remove(world, entity, ash__of_children));
        if (known->kind->activate) {
            known->kind->activate(world, entity, objective);
        }
    }
    objective->elapsed = saturating_add(objective->elapsed, 1);
    play_key_frames(world, entity, objective);
    known->kind->judge(world, entity, objective);

    /* The kind is judged first, so a win on the last tick counts. */
    if (objective->state == ASH_OBJECTIVE_ACTIVE && objective->time_limit > 0 &&
        objective->elapsed >= objective->time_limit) {
        objective->state = ASH_OBJECTIVE_FAILED;
    }
    return ASH_OK;
}

/* A kind that cannot be judged fails its objective and reports a fault, and the match goes on. */
static ash_status judge_one(ash_world *world, ash_entity entity, ash_error *err) {
    /* An earlier objective's kind may have despawned this one. */
    const ash_objective *before = ash_get(world, entity, ash_objective);
    if (!before) {
        return ASH_OK;
    }

    ash_objective objective = *before;
    if (objective.state == ASH_OBJECTIVE_ACTIVE &&
        judge_active(world, entity, &objective, err) != ASH_OK) {
        ash_fault_report(world, entity, "objective", err);
        objective.state = ASH_OBJECTIVE_FAILED;
    }

    const bool changed = objective.state != objective.judged;
    objective.judged = objective.state;
    objective.progress =
        objective.state == ASH_OBJECTIVE_SUCCEEDED ? 1 : ash_clamp(objective.progress, 0, 1);

    if (ash_set(world, entity, ash_objective, objective) == ASH_NO_MEMORY ||
        (changed && ash_add(world, entity, ash_objective_changed) == ASH_NO_MEMORY)) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

/* A waiting extermination that has seen an enemy may later find the field rightly clear. */
static ash_status note_opposition(ash_world *world, objectives *self) {
    self->found.count = 0;

    for (ash_iter it = ash_iterate(world, self->unopposed); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);
        ASH_EACH(&it, row) {
            const bool is_opposed = objective[row].state == ASH_OBJECTIVE_WAITING &&
                                    has_enemy(world, objective[row].team);
            if (is_opposed &&
                !ash_list_push(ash_world_allocator(world), &self->found, it.entities[row])) {
                return ASH_NO_MEMORY;
            }
        }
    }

    for (uint32_t i = 0; i < self->found.count; i++) {
        ASH_TRY(ash_remove(world, self->found.items[i], ash__unopposed));
    }
    return ASH_OK;
}

/* The objectives are listed first, since a kind may move rows. */
static ash_status judge_all(ash_world *world, objectives *self, ash_error *err) {
    const ash_allocator *allocator = ash_world_allocator(world);
    self->found.count = 0;

    for (ash_iter it = ash_iterate(world, self->all); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);
        ASH_EACH(&it, row) {
            const bool is_due = objective[row].state == ASH_OBJECTIVE_ACTIVE ||
                                objective[row].state != objective[row].judged;
            if (is_due && !ash_list_push(allocator, &self->found, it.entities[row])) {
                return ash_no_memory(err);
            }
        }
    }

    for (uint32_t i = 0; i < self->found.count; i++) {
        ASH_TRY(judge_one(world, self->found.items[i], err));
    }
    return ASH_OK;
}

static void judge(ash_iter *it) {
    ash_error error;
    if (ash_require(it->world, note_opposition(it->world, it->user)) &&
        judge_all(it->world, it->user, &error) != ASH_OK) {
        ash_fail_tick(it->world, &error);
    }
}

/* ---- The module ---- */

static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    const ash_descriptor_desc base = {"objective",
                                      .values = ASH_VALUES(ASH_DEFAULT(ash_objective))};
    objectives *self = memory;

    self->base = self->base.bits ? self->base : ash_descriptor_add(world, &base, err);
    if (!self->base.bits) {
        return err->status;
    }

    for (size_t i = 0; i < ASH_COUNT_OF(built_in_kinds); i++) {
        ASH_TRY(ash_objective_kind_add(world, &built_in_kinds[i], err));
    }
    return ASH_OK;
}

static void destroy(ash_world *world, void *memory) {
    objectives *self = memory;
    ash_list_release(ash_world_allocator(world), &self->kinds);
    ash_list_release(ash_world_allocator(world), &self->found);
}

const ash_module ash_objectives_module = {
    .name = "objectives",
    .needs =
        ASH_NEEDS(&ash_motion_module, &ash_players_module, &ash_health_module, &ash_faults_module),
    .size = sizeof(objectives),
    .components =
        ASH_COMPONENTS(ash_objective, ash_objective_changed, ash_key_frame, ash_escort_point,
                       ash__quarry, ash__of_children, ash__unopposed, ash_match_result),
    .queries = ASH_QUERIES(
        ASH_QUERY(objectives, all, .terms = {ASH_READ(ash_objective)}),
        ASH_QUERY(objectives, unopposed,
                  .terms = {ASH_READ(ash_objective), ASH_READ(ash__unopposed)}),
        ASH_QUERY(objectives, fighters, .terms = {ASH_READ(ash_health), ASH_READ(ash_team)}),
        ASH_QUERY(objectives, fallen, .terms = {ASH_READ(ash_dead), ASH_READ(ash_team)})),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "objectives.judge",
                            .run = judge,
                            .after = {"motion.integrate", "?movement.walk"},
                            .immediate = true}),
    .destroy = destroy,
};

ash_status ash_objectives_install(ash_world *world, const ash_objectives_desc *desc,
                                  ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_objectives_module, NULL, err);
}

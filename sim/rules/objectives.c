/* objectives.c: the kinds of objective, their factory, and the system that judges them. */
#include "sim/base/fault.h"
#include "sim/base/health.h"
#include "sim/base/install_private.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/objectives_private.h"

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

static void destroy_objectives(ash_world *world, void *self) {
    const ash_allocator *allocator = ash_world_allocator(world);
    ash__objectives *objectives = self;

    ash_list_release(allocator, &objectives->kinds);
    ash_list_release(allocator, &objectives->found);
}

const ash_extension ash__objectives_extension = {
    .name = "objectives",
    .size = sizeof(ash__objectives),
    .destroy = destroy_objectives,
};

/* ---- Kinds ---- */

static const ash__known_kind *find_kind(const ash_world *world, const ash_objective *objective,
                                        ash_error *err) {
    const ash__objectives *objectives = ash_extension_get(world, &ash__objectives_extension);
    const uint32_t count = objectives ? objectives->kinds.count : 0;
    char name[sizeof objective->kind + 1] = "";
    memcpy(name, objective->kind, sizeof objective->kind);

    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(objectives->kinds.items[i].kind->name, name) == 0) {
            return &objectives->kinds.items[i];
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < count; i++) {
        ash__nearest_offer(&nearest, objectives->kinds.items[i].kind->name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "there is no kind of objective \"%s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

static ash_status describe_kind(ash_world *world, const ash__objectives *objectives,
                                const ash_objective *initial, ash__known_kind *known,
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
    const ash_descriptor_desc desc = {name, {objectives->base}, {values, own.count + 1}};

    ash_error error;
    known->descriptor = ash_descriptor_add(world, &desc, &error);
    ash_release(allocator, values, own.count + 1, sizeof *values);
    return known->descriptor.bits ? ASH_OK : ash_fail(err, error.status, "%s", error.message);
}

static ash_status add_kind(ash_world *world, ash__objectives *objectives,
                           const ash_objective_kind *kind, ash_error *err) {
    ash_objective initial = {0};
    if (!kind->judge || !kind->name || !kind->name[0] ||
        strlen(kind->name) >= sizeof initial.kind) {
        return ash_fail(err, ASH_INVALID,
                        "a kind of objective needs a judge, and a name of 1 to 31 bytes");
    }
    memcpy(initial.kind, kind->name, strlen(kind->name));

    const ash__known_kind *same = find_kind(world, &initial, NULL);
    if (same) {
        return same->kind == kind
                   ? ASH_OK
                   : ash_fail(err, ASH_INVALID, "another kind of objective is \"%s\"", kind->name);
    }

    const ash_allocator *allocator = ash_world_allocator(world);
    if (!ash_list_reserve(allocator, &objectives->kinds, objectives->kinds.count + 1)) {
        return ash_no_memory(err);
    }

    ash__known_kind known = {.kind = kind};
    ASH_TRY(describe_kind(world, objectives, &initial, &known, err));
    objectives->kinds.items[objectives->kinds.count++] = known;
    return ASH_OK;
}

ash_status ash_objective_kind_add(ash_world *world, const ash_objective_kind *kind,
                                  ash_error *err) {
    ASH_TRY(ash_objectives_install(world, NULL, err));
    return add_kind(world, ash_extension_get(world, &ash__objectives_extension), kind, err);
}

/* ---- Making and changing objectives ---- */

ash_entity ash_objective_spawn(ash_world *world, const ash_objective *objective, ash_error *err) {
    const ash__known_kind *known = find_kind(world, objective, err);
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

static void start_afresh(ash_objective *objective) {
    objective->count = 0;
    objective->elapsed = 0;
    objective->progress = 0;
    objective->judged = ASH_OBJECTIVE_WAITING;
}

ash_status ash_objective_set_state(ash_world *world, ash_entity objective,
                                   ash_objective_state state) {
    if ((uint32_t)state > ASH_OBJECTIVE_FAILED) {
        return ASH_INVALID;
    }

    ash_objective *value = ash_edit(world, objective, ash_objective);
    if (!value) {
        return why_no_objective(world, objective);
    }

    value->state = state;
    if (state == ASH_OBJECTIVE_ACTIVE) {
        start_afresh(value);
    }
    return ASH_OK;
}

uint32_t ash__objective_sum(uint32_t value, int64_t change) {
    const int64_t sum = (int64_t)value + change;
    return sum < 0 ? 0 : sum > UINT32_MAX ? UINT32_MAX : (uint32_t)sum;
}

ash_status ash_objective_adjust(ash_world *world, ash_entity objective, int32_t count,
                                int32_t goal) {
    ash_objective *value = ash_edit(world, objective, ash_objective);
    if (!value) {
        return why_no_objective(world, objective);
    }

    value->count = ash__objective_sum(value->count, count);
    value->goal = ash__objective_sum(value->goal, goal);
    return ASH_OK;
}

ash_status ash_match_end(ash_world *world, uint32_t winner, const char *outcome) {
    if (ash_resource(world, ash_match_result)) {
        return ASH_OK;
    }

    ash_match_result result = {.tick = ash_tick(world), .winner = winner};
    memcpy(result.outcome, ash_name_make(outcome).text, sizeof result.outcome);
    return ash_set(world, ASH_WORLD, ash_match_result, result);
}

/* ---- Judging ---- */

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
        ash_edit(world, ash_objective_target(entity, objective), ash_transform);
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
    const ash__known_kind *known = find_kind(world, objective, err);
    if (!known) {
        return ASH_NOT_FOUND;
    }

    if (objective->judged != ASH_OBJECTIVE_ACTIVE) {
        ASH_TRY(check_key_frames(world, entity, err));
        if (known->kind->activate) {
            known->kind->activate(world, entity, objective);
        }
    }
    objective->elapsed = ash__objective_sum(objective->elapsed, 1);
    play_key_frames(world, entity, objective);
    known->kind->judge(world, entity, objective);

    if (objective->state == ASH_OBJECTIVE_ACTIVE && objective->time_limit > 0 &&
        objective->elapsed >= objective->time_limit) {
        objective->state = ASH_OBJECTIVE_FAILED;
    }
    return ASH_OK;
}

static ash_status judge_one(ash_world *world, ash_entity entity, ash_error *err) {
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

/* The objectives are listed first, so that a kind may change the world as it likes. */
static ash_status judge_all(ash_world *world, ash__objectives *objectives, ash_error *err) {
    const ash_allocator *allocator = ash_world_allocator(world);
    objectives->found.count = 0;

    for (ash_iter it = ash_iterate(world, objectives->all); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);
        ASH_EACH(&it, row) {
            const bool is_due = objective[row].state == ASH_OBJECTIVE_ACTIVE ||
                                objective[row].state != objective[row].judged;
            if (is_due && !ash_list_push(allocator, &objectives->found, it.entities[row])) {
                return ash_no_memory(err);
            }
        }
    }

    for (uint32_t i = 0; i < objectives->found.count; i++) {
        ASH_TRY(judge_one(world, objectives->found.items[i], err));
    }
    return ASH_OK;
}

static void judge(ash_iter *it) {
    ash_error error;
    if (judge_all(it->world, it->user, &error) != ASH_OK) {
        ash_fail_tick(it->world, &error);
    }
}

/* ---- Installing ---- */

static ash_status install_state(ash_world *world, ash__objectives *objectives, ash_error *err) {
    ASH_TRY(ash__register_all(world, err, ASH_ID(ash_objective), ASH_ID(ash_objective_changed),
                              ASH_ID(ash_key_frame), ASH_ID(ash_escort_point), ASH_ID(ash__quarry),
                              ASH_ID(ash_match_result)));

    const ash_query_desc all = {.terms = {ASH_READ(ash_objective)}};
    const ash_query_desc fighters = {.terms = {ASH_READ(ash_health), ASH_READ(ash_team)}};
    const ash_query_desc fallen = {.terms = {ASH_READ(ash_dead), ASH_READ(ash_team)}};
    ASH_TRY(ash__query_ensure(world, &all, &objectives->all, err));
    ASH_TRY(ash__query_ensure(world, &fighters, &objectives->fighters, err));
    ASH_TRY(ash__query_ensure(world, &fallen, &objectives->fallen, err));

    if (!objectives->base.bits) {
        const ash_descriptor_desc base = {"objective",
                                          .values = ASH_VALUES(ASH_DEFAULT(ash_objective))};
        objectives->base = ash_descriptor_add(world, &base, NULL);
    }
    return objectives->base.bits ? ASH_OK : ash_no_memory(err);
}

ash_status ash_objectives_install(ash_world *world, const ash_objectives_desc *desc,
                                  ash_error *err) {
    (void)desc;
    ash__objectives *objectives = ash_extension_add(world, &ash__objectives_extension);
    if (!objectives) {
        return ash_no_memory(err);
    }
    if (objectives->installed) {
        return ASH_OK;
    }

    ASH_TRY(ash_motion_install(world, NULL, err));
    ASH_TRY(ash_players_install(world, NULL, err));
    ASH_TRY(ash_health_install(world, NULL, err));
    ASH_TRY(ash_faults_install(world, NULL, err));
    ASH_TRY(install_state(world, objectives, err));
    for (const ash_objective_kind *kind = ash__objective_kinds; kind->name; kind++) {
        ASH_TRY(add_kind(world, objectives, kind, err));
    }

    const ash_system_desc system = {
        .name = "objectives.judge",
        .run = judge,
        .user = objectives,
        .after = {"motion.integrate", "?movement.walk"},
        .immediate = true,
    };
    ASH_TRY(ash_system_add(world, &system, err));

    objectives->installed = true;
    return ASH_OK;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_objectives_install(world, NULL, err);
}

const ash_module ash_objectives_module = {.name = "objectives", .setup = set_up_by_hand};

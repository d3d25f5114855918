/* history.c: lag compensation. While any player has a moment, it keeps the last second of the poses
 * of all that they might shoot. Both are state, so a recording reproduces every hit. It rounds and
 * blends poses as a client does, or a ray would often meet the next block along. */
#include "sim/machines/guns/history.h"

#include "sim/base/attachments.h"
#include "sim/machines/machines/state.h"

/* A buffer resource. A moment holds until the next, for up to a second. */
ASH_STRUCT(ash__viewer, (uint32_t, player), (ash_moment, moment), (uint64_t, tick));
ASH_DEFINE(ash__viewer, ASH_RESOURCE | ASH_BUFFER);

/* A buffer, by rising tick, of the poses with which ticks began. One is added only on a change. */
ASH_STRUCT(ash__past_pose, (uint64_t, tick), (ash_vec3, position), (ash_quat, rotation));
ASH_DEFINE(ash__past_pose, ASH_SPARSE | ASH_BUFFER);

typedef struct history {
    ash_query movers[4];
    ash_query driven;
} history;

static uint64_t ticks_ago(const ash_world *world, uint64_t ticks) {
    return ash_tick(world) - ASH_MIN(ticks, ash_tick(world));
}

static uint64_t oldest_tick(const ash_world *world) {
    return ticks_ago(world, ash_world_settings(world)->tick_rate);
}

/* ---- What is near a predicted machine ---- */

/* The gaps between two bounding spheres at which a body is seen in the present, and in the past. */
#define PRESENT_GAP 1.0F
#define PAST_GAP 7.0F

bool ash__loose_body(const ash_world *world, ash_entity entity, ash__target *body) {
    const ash_family *family;
    while (ash_has(world, entity, ash_attachment) && !ash_has(world, entity, ash_predicted) &&
           (family = ash_get(world, entity, ash_family)) && family->parent.bits) {
        entity = family->parent;
    }

    return ash_has(world, entity, ash_simulated) && !ash_has(world, entity, ash_predicted) &&
           ash_has(world, entity, ash_velocity) &&
           (ash__target_of_solid(world, entity, body) ||
            (ash_owner_of(world, entity) == 0 && ash_team_of(world, entity) == 0 &&
             ash__target_of_machine(world, entity, body)));
}

static float radius_of(const ash__target *target) {
    const float *high = target->bounds.high;
    return ash_vec3_distance(ash_vec3_make(high[0], high[1], high[2]), target->origin) *
           target->scale;
}

static bool is_driven_by(const ash_world *world, uint32_t player, ash_entity entity,
                         ash__target *machine) {
    const ash_upstream *upstream = ash_upstream_of(world);
    if (!upstream->drawn) {
        return ash_owner_of(world, entity) == player &&
               ash__target_of_machine(world, entity, machine);
    }
    return ash_has(world, entity, ash_predicted) &&
           ash__target_of_machine(world, entity, machine) &&
           upstream->drawn(upstream->user, entity, ASH_ID(ash_transform), &machine->transform);
}

float ash__view_nearness(ash_world *world, uint32_t player, const ash__target *body,
                         ash_vec3 position, ash__target *machine) {
    const history *self = ash_module_get(world, &ash__history_module);
    float least = PAST_GAP;

    for (ash_iter it = ash_iterate(world, self->driven); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ash__target driven;
            if (!is_driven_by(world, player, it.entities[row], &driven)) {
                continue;
            }

            const float gap = ash_vec3_distance(driven.transform.position, position) -
                              radius_of(&driven) - radius_of(body);
            if (gap < least) {
                least = gap;
                *machine = driven;
            }
        }
    }
    return ASH_MIN((PAST_GAP - least) / (PAST_GAP - PRESENT_GAP), 1.0F);
}

void ash__view_mix(ash_transform *pose, const ash_transform *present, float share) {
    if (share > 0) {
        pose->position = ash_vec3_lerp(pose->position, present->position, share);
        pose->rotation = ash_quat_nlerp(ash_quat_normalize(pose->rotation),
                                        ash_quat_normalize(present->rotation), share);
    }
}

/* ---- Looking back ---- */

ash__view ash__view_of(ash_world *world, uint32_t player) {
    if (player != 0 && ash_upstream_of(world)->drawn) {
        return (ash__view){world, player, .seconds = 1};
    }

    uint32_t count = 0;
    const ash__viewer *viewers =
        player != 0 ? ash_buffer_get(world, ASH_WORLD, ash__viewer, &count) : NULL;

    for (uint32_t i = 0; i < count; i++) {
        if (viewers[i].player == player) {
            const ash_moment moment = viewers[i].moment;
            return (ash__view){world, player, moment,
                               (float)(moment.earlier + 1) * ash_tick_seconds(world)};
        }
    }
    return (ash__view){.world = world};
}

/* Before its first, an entity is drawn where it appeared. */
static ash_transform pose_as_of(const ash__past_pose *poses, uint32_t count, uint64_t tick) {
    while (count > 1 && poses[count - 1].tick > tick) {
        count--;
    }
    return (ash_transform){poses[count - 1].position, poses[count - 1].rotation};
}

static ash_quat turn_towards(ash_quat from, ash_quat to, float fraction) {
    const float dot = from.x * to.x + from.y * to.y + from.z * to.z + from.w * to.w;
    const float kept = 1 - fraction;
    const float taken = dot < 0 ? -fraction : fraction;

    return (ash_quat){from.x * kept + to.x * taken, from.y * kept + to.y * taken,
                      from.z * kept + to.z * taken, from.w * kept + to.w * taken};
}

static void recall(const ash__view *view, ash_entity entity, ash_transform *pose) {
    const ash_world *world = view->world;
    const ash_moment moment = view->moment;
    uint32_t count;
    const ash__past_pose *poses = ash_buffer_get(world, entity, ash__past_pose, &count);
    if (count == 0) {
        return;
    }

    const ash_transform later = pose_as_of(poses, count, ticks_ago(world, moment.later));
    const float seconds = (float)(moment.earlier - moment.later) * ash_tick_seconds(world);
    *pose = pose_as_of(poses, count, ticks_ago(world, moment.earlier));

    if (!ash_transform_jumps(world, entity, pose, &later, seconds)) {
        pose->position = ash_vec3_lerp(pose->position, later.position, moment.fraction);
        pose->rotation = turn_towards(pose->rotation, later.rotation, moment.fraction);
    }
}

static void advance_if_near(const ash__view *view, ash_entity entity, ash_transform *pose) {
    ash__target body;
    ash__target machine;

    if (view->moment.predicts && ash__loose_body(view->world, entity, &body)) {
        ash__view_mix(pose, ash_get(view->world, entity, ash_transform),
                      ash__view_nearness(view->world, view->player, &body, body.transform.position,
                                         &machine));
    }
}

void ash__view_pose(const ash__view *view, ash_entity entity, ash_transform *pose) {
    if (view->player == 0 || ash_owner_of(view->world, entity) == view->player) {
        return;
    }

    const ash_upstream *upstream = ash_upstream_of(view->world);
    if (upstream->drawn) {
        (void)upstream->drawn(upstream->user, entity, ASH_ID(ash_transform), pose);
    } else {
        recall(view, entity, pose);
        advance_if_near(view, entity, pose);
    }
    pose->rotation = ash_quat_normalize(pose->rotation);
}

bool ash__view_precedes(const ash__view *view, uint64_t tick) {
    return view->moment.later > 0 && ticks_ago(view->world, view->moment.later) <= tick;
}

bool ash__view_lacks(const ash__view *view, ash_entity entity) {
    if (view->moment.later == 0 || !ash_has(view->world, entity, ash_fragment)) {
        return false;
    }

    uint32_t count;
    const ash__past_pose *poses = ash_buffer_get(view->world, entity, ash__past_pose, &count);
    return count == 0 || ash__view_precedes(view, poses[0].tick - 1);
}

/* ---- Keeping ---- */

/* Whoever submits a moment, it is held to what is kept. */
static ash_status note_moment(ash_world *world, uint32_t player, ash_moment moment) {
    moment.earlier = (uint16_t)ASH_MIN(moment.earlier, ash_world_settings(world)->tick_rate);
    moment.later = ASH_MIN(moment.later, moment.earlier);
    moment.fraction = ash_clamp(moment.fraction, 0, 1);

    ASH_TRY(ash_add(world, ASH_WORLD, ash__viewer));
    uint32_t count;
    const ash__viewer *viewers = ash_buffer_get(world, ASH_WORLD, ash__viewer, &count);
    uint32_t at = 0;
    while (at < count && viewers[at].player != player) {
        at++;
    }

    const ash__viewer viewer = {player, moment, ash_tick(world)};
    return ash_buffer_splice(world, ASH_WORLD, ash__viewer, at, at < count, &viewer, 1);
}

static ash_status drop_silent_viewers(ash_world *world) {
    uint32_t count;
    (void)ash_buffer_get(world, ASH_WORLD, ash__viewer, &count);

    for (uint32_t i = count; i-- > 0;) {
        if (ash_buffer_get(world, ASH_WORLD, ash__viewer, &count)[i].tick < oldest_tick(world)) {
            ASH_TRY(ash_buffer_splice(world, ASH_WORLD, ash__viewer, i, 1, NULL, 0));
        }
    }
    return ASH_OK;
}

static ash__past_pose as_sent(uint64_t tick, const ash_transform *pose) {
    const ash_field *fields = ASH_ID(ash_transform)->fields;
    float parts[7];
    memcpy(parts, pose, sizeof parts);

    for (uint32_t i = 0; i < 7; i++) {
        const float quantum = fields[i >= 3].quantum;
        parts[i] = (float)floor((double)parts[i] / quantum + 0.5) * quantum;
    }
    return (ash__past_pose){
        tick, {parts[0], parts[1], parts[2]}, {parts[3], parts[4], parts[5], parts[6]}};
}

static bool is_same_pose(const ash__past_pose *first, const ash__past_pose *second) {
    const ash_quat p = first->rotation;
    const ash_quat q = second->rotation;
    return ash_vec3_distance(first->position, second->position) == 0 && p.x == q.x && p.y == q.y &&
           p.z == q.z && p.w == q.w;
}

static ash_status keep_pose(ash_world *world, ash_entity entity, const ash_transform *pose) {
    const ash__past_pose now = as_sent(ash_tick(world), pose);
    uint32_t count;
    const ash__past_pose *poses = ash_buffer_get(world, entity, ash__past_pose, &count);
    if (count > 0 && is_same_pose(&poses[count - 1], &now)) {
        return ASH_OK;
    }

    uint32_t spent = 0;
    while (spent + 1 < count && poses[spent + 1].tick <= oldest_tick(world)) {
        spent++;
    }

    ASH_TRY(count == 0 ? ash_add(world, entity, ash__past_pose) : ASH_OK);
    ASH_TRY(ash_buffer_splice(world, entity, ash__past_pose, 0, spent, NULL, 0));
    return ash_buffer_push(world, entity, ash__past_pose, now);
}

/* The component is sparse, so adding it moves none of the rows. */
static ash_status keep_poses(ash_world *world, ash_query query) {
    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        const ash_transform *pose = ash_read(&it, ash_transform);
        ASH_EACH(&it, row) {
            ASH_TRY(keep_pose(world, it.entities[row], &pose[row]));
        }
    }
    return ASH_OK;
}

static ash_status update(ash_world *world, const history *self) {
    ASH_EACH_INPUT(world, ash_moment, input) {
        ASH_TRY(note_moment(world, input->player, *(const ash_moment *)input->value));
    }
    ASH_TRY(drop_silent_viewers(world));

    uint32_t count;
    (void)ash_buffer_get(world, ASH_WORLD, ash__viewer, &count);
    for (size_t i = 0; count > 0 && i < ASH_COUNT_OF(self->movers); i++) {
        ASH_TRY(keep_poses(world, self->movers[i]));
    }
    return ASH_OK;
}

static void remember(ash_iter *it) {
    ash_require(it->world, update(it->world, it->user));
}

/* A history with a gap in it would mislead the next viewer. */
static void forget_unwatched(ash_iter *it) {
    uint32_t count;
    (void)ash_buffer_get(it->world, ASH_WORLD, ash__viewer, &count);

    ASH_EACH(it, row) {
        if (count == 0) {
            ash_remove(it->world, it->entities[row], ash__past_pose);
        }
    }
}

#define MOVERS(index, ...)                                                                         \
    ASH_QUERY(history, movers[index], .terms = {ASH_READ(ash_transform), __VA_ARGS__})

const ash_module ash__history_module = {
    .name = "machines.history",
    .size = sizeof(history),
    .components = ASH_COMPONENTS(ash_moment, ash__viewer, ash__past_pose),
    .queries = ASH_QUERIES(
        MOVERS(0, ASH_READ(ash_machine)), MOVERS(1, ASH_READ(ash_fragment)),
        MOVERS(2, ASH_READ(ash_solid), ASH_READ(ash_velocity)),
        MOVERS(3, ASH_READ(ash_solid), ASH_READ(ash_health)),
        ASH_QUERY(history, driven, .terms = {ASH_READ(ash_machine), ASH_READ(ash_controls)})),
    .systems = ASH_SYSTEMS(
        {.name = "machines.remember", .run = remember, .phase = ASH_SYNC_IN, .immediate = true},
        {.name = "machines.forget",
         .run = forget_unwatched,
         .query.terms = {ASH_READ(ash__past_pose)},
         .phase = ASH_SYNC_IN,
         .after = {"machines.remember"}}),
};

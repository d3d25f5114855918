/* gather.c: reads the world's bodies and obstacles. Every number is checked here, so that one bad
 * body is a fault of its own and never reaches the others. */
#include "sim/base/attachments.h"
#include "sim/base/fault.h"
#include "sim/physics/physics/bodies.h"
#include "sim/physics/physics/probe.h"
#include "sim/physics/physics/wheels.h"

#define MAX_SPEED_GIVEN 1e6F
#define MAX_FORCE 1e15F
#define MAX_CENTRE 1e9F

/* A kinematic body that seems faster was put there, and pushes nothing. */
#define TELEPORT_SPEED 100.0F

#define MAX_GUESS_SECONDS 0.5F

/* One entity's components. Those that it lacks are NULL. */
typedef struct reading {
    ash_entity entity;
    const ash_transform *transform;
    const ash_velocity *velocity;
    const ash_material *material;
    bool is_attached;

    /* An obstacle has none of these. */
    const ash_body *body;
    const ash_body_state *state;
    const ash_mass *mass;
    const ash_force *force;
    const ash_controls *controls;
    const ash_handling *handling;
    bool is_simulated;
} reading;

/* ---- Checks ---- */

/* The value is all floats. NULL passes. */
static bool is_within(const void *value, size_t size, float low, float high) {
    bool within = true;

    for (size_t at = 0; value && at < size; at += sizeof(float)) {
        float number;
        memcpy(&number, (const char *)value + at, sizeof number);
        within &= number >= low && number <= high;
    }
    return within;
}

#define IS_WITHIN(pointer, low, high) is_within(pointer, sizeof *(pointer), low, high)

static ash_status check(const reading *in, ash_error *err) {
    if (!IS_WITHIN(in->transform, -FLT_MAX, FLT_MAX)) {
        return ash_fail(err, ASH_INVALID, "ash_transform has a number that is not finite");
    }
    if (!IS_WITHIN(&in->transform->position, -ASH_WORLD_REACH, ASH_WORLD_REACH)) {
        return ash_fail(err, ASH_LIMIT, "it has left the world, which reaches %d along each axis",
                        ASH_WORLD_REACH);
    }
    if (in->state && !IS_WITHIN(&in->state->centre, -MAX_CENTRE, MAX_CENTRE)) {
        return ash_fail(err, ASH_INVALID, "ash_body_state has been written, and is only to read");
    }
    if (in->body && (uint32_t)in->body->type > ASH_STATIC) {
        return ash_fail(err, ASH_INVALID, "ash_body has the unknown type %d", (int)in->body->type);
    }
    return ASH_OK;
}

ash_status ash__mass_of(const ash__collider *collider, const ash_mass *given, float *mass,
                        ash_error *err) {
    ASH_TRY(given ? ash__mass_check(given, err) : ASH_OK);

    *mass = given ? (float)ash__mass_share(given, &collider->traits.masses, &collider->moments)
                  : collider->mass;
    return ASH_OK;
}

/* A field out of range is a fault, and gets its default, so that one bad number ends no body. */
static void mend_field(ash_world *world, ash_entity entity, const ash_component *component,
                       const ash_field *field, float low, float high) {
    ash_error cause;
    ash_error_set(&cause, ASH_INVALID, "%s.%s must be from %g to %g", component->name, field->name,
                  (double)low, (double)high);
    ash_fault_report(world, entity, "physics", &cause);

    char *place = (char *)ash_edit_id(world, entity, component) + field->offset;
    if (component->initial) {
        memcpy(place, (const char *)component->initial + field->offset, field->size);
    } else {
        memset(place, 0, field->size);
    }
}

static void mend(ash_world *world, ash_entity entity, const ash_component *component,
                 const void *value, float low, float high) {
    for (uint32_t i = 0; value && i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        if (!is_within((const char *)value + field->offset, field->size, low, high)) {
            mend_field(world, entity, component, field, low, high);
        }
    }
}

#define MEND(world, entity, T, value, low, high) mend(world, entity, ASH_ID(T), value, low, high)

static void mend_material(ash_world *world, const reading *in) {
    if (in->material && !IS_WITHIN(&in->material->bounce, 0, 1)) {
        mend_field(world, in->entity, ASH_ID(ash_material), &ASH_ID(ash_material)->fields[1], 0, 1);
    }
    MEND(world, in->entity, ash_material, in->material, 0, 10);
}

static void refuse(ash_world *world, const reading *in, const ash_error *cause) {
    ash_fault_report(world, in->entity, "physics", cause);
    ash_remove(world, in->entity, ash_body);
    *ash_edit(world, in->entity, ash_velocity) = (ash_velocity){0};
}

/* ---- One body ---- */

static bool is_zero(ash_vec3 a) {
    return a.x == 0 && a.y == 0 && a.z == 0;
}

static bool same_pose(const ash_transform *a, const ash_transform *b) {
    const ash_quat p = a->rotation;
    const ash_quat q = b->rotation;

    return is_zero(ash_vec3_sub(a->position, b->position)) && p.x == q.x && p.y == q.y &&
           p.z == q.z && p.w == q.w;
}

static void set_pose(ash__rigid *body, const ash_transform *pose) {
    const ash__collider *collider = body->collider;

    body->pose = (ash_transform){pose->position, ash_quat_normalize(pose->rotation)};
    body->axes = ash__frame_of(body->pose.rotation);
    body->arm = ash__frame_apply(&body->axes, v4_sub(collider->centre, collider->origin));
}

/* Starts a kinematic body where it was, with the velocity that takes it to where it is. */
static void retrace(ash__rigid *body, const ash_transform *before, float seconds) {
    const ash__rigid after = *body;
    set_pose(body, before);

    const ash_quat turn = ash_quat_mul(after.pose.rotation, ash_quat_inverse(body->pose.rotation));
    const ash_vec3 axis = {turn.x, turn.y, turn.z};
    const float angle = 2 * ash_atan2(ash_vec3_length(axis), fabsf(turn.w));
    const v4 shift = v4_add(v4_sub(v4_of(after.pose.position), v4_of(before->position)),
                            v4_sub(after.arm, body->arm));

    body->velocity.linear = v4_scale(shift, 1 / seconds);
    body->velocity.angular =
        v4_scale(v4_of(ash_vec3_normalize(axis)), (turn.w < 0 ? -angle : angle) / seconds);
    if (!(ash__top_speed(body) < TELEPORT_SPEED)) {
        *body = after;
    }
}

/* An obstacle has no state, so its velocity says where it was. */
static void set_immovable_motion(const reading *in, ash__rigid *body, float seconds) {
    if (in->body) {
        if (in->body->type != ASH_STATIC && in->state->mass > 0 &&
            !same_pose(&in->state->pose, in->transform)) {
            retrace(body, &in->state->pose, seconds);
        }
    } else if (in->velocity && IS_WITHIN(in->velocity, -TELEPORT_SPEED, TELEPORT_SPEED) &&
               !(is_zero(in->velocity->linear) && is_zero(in->velocity->angular))) {
        const ash_transform before = {
            ash_vec3_sub(body->pose.position, ash_vec3_scale(in->velocity->linear, seconds)),
            ash__turned(body->pose.rotation, v4_scale(v4_of(in->velocity->angular), -seconds))};
        retrace(body, &before, seconds);
    }
}

static bool is_stirred(const reading *in) {
    const ash_velocity *velocity = in->velocity;

    return in->body->never_sleeps || !same_pose(&in->state->pose, in->transform) ||
           (in->state->asleep && !(is_zero(velocity->linear) && is_zero(velocity->angular))) ||
           (in->force && !(is_zero(in->force->linear) && is_zero(in->force->torque)));
}

static uint64_t digest_with(uint64_t digest, const void *floats, size_t size) {
    return floats ? ash__hash_bytes(digest, floats, size) : digest;
}

static void set_dynamic_motion(ash_world *world, const ash__stage *stage, const reading *in,
                               ash__rigid *body) {
    const ash_entity entity = in->entity;
    MEND(world, entity, ash_velocity, in->velocity, -MAX_SPEED_GIVEN, MAX_SPEED_GIVEN);
    MEND(world, entity, ash_force, in->force, -MAX_FORCE, MAX_FORCE);
    MEND(world, entity, ash_controls, in->controls, -FLT_MAX, FLT_MAX);
    MEND(world, entity, ash_handling, in->handling, 0, 1000);
    if (in->controls) {
        MEND(world, entity, ash_drive, ash_get(world, entity, ash_drive), 0, FLT_MAX);
    }

    /* When blocks go, the centre moves to a point that has a velocity of its own. */
    const v4 old_arm = ash__frame_apply(&body->axes, v4_of(in->state->centre));
    body->velocity = (ash__motion){v4_of(in->velocity->linear), v4_of(in->velocity->angular)};
    if (in->state->mass > 0) {
        body->velocity.linear = ash__motion_at(&body->velocity, v4_sub(body->arm, old_arm));
    }
    ash__limit_velocity(body);

    ash__chassis_set(world, body, in->controls, in->handling, v4_length(stage->gravity));
    if (is_stirred(in) || ash__top_speed(body) > ASH__SLEEP_SPEED || body->chassis.speed != 0 ||
        body->chassis.yaw_rate != 0) {
        body->state.rest = 0;
    }

    const float surroundings[] = {stage->gravity.at[0],    stage->gravity.at[1],
                                  stage->gravity.at[2],    body->chassis.reach,
                                  body->chassis.stiffness, body->chassis.grip};
    body->surroundings =
        digest_with(body->digest ^ stage->ground.revision, surroundings, sizeof surroundings);
}

/* A slow body's bounds do not depend on its speed, so that falling asleep changes no neighbours. */
static void set_bounds(ash__rigid *body, float seconds) {
    const ash__collider *collider = body->collider;
    const v4 offset = v4_sub(ash__collider_middle(collider), collider->origin);
    const v4 middle = v4_add(v4_of(body->pose.position), ash__frame_apply(&body->axes, offset));
    const v4 travel = v4_scale(body->velocity.linear, seconds);
    const float swing = v4_length(body->velocity.angular) * body->radius * seconds;

    const v4 least = v4_all(ASH__MARGIN + 10 * seconds * seconds);
    const v4 extent = v4_add(ash__frame_extent(&body->axes, ash__collider_half_size(collider)),
                             v4_add(least, v4_all(body->chassis.reach)));
    const v4 low = v4_sub(v4_sub(middle, extent), v4_max(v4_sub(v4_all(swing), travel), least));
    const v4 high = v4_add(v4_add(middle, extent), v4_max(v4_add(v4_all(swing), travel), least));

    body->bounds =
        (ash__bounds){{low.at[0], low.at[1], low.at[2]}, {high.at[0], high.at[1], high.at[2]}};
}

static ash_entity carrier_of(const ash_world *world, ash_entity entity) {
    const ash_family *family = ash_get(world, entity, ash_family);

    while (family && family->parent.bits && ash_has(world, entity, ash_attachment)) {
        entity = family->parent;
        family = ash_get(world, entity, ash_family);
    }
    return entity;
}

/* A client is ahead of all that it does not predict, and has to guess where that is by now. */
static ash_transform present_pose(const ash_world *world, const reading *in) {
    const ash_upstream *upstream = ash_upstream_of(world);
    ash_transform pose = *in->transform;
    if (!upstream->heard || in->state || !in->velocity ||
        !IS_WITHIN(in->velocity, -TELEPORT_SPEED, TELEPORT_SPEED)) {
        return pose;
    }

    const float ticks =
        (float)(int64_t)(ash_tick(world) + 1 - upstream->heard(upstream->user, in->entity));
    const float seconds = ash_clamp(ticks * ash_tick_seconds(world), 0, MAX_GUESS_SECONDS);
    pose.position = ash_vec3_add(pose.position, ash_vec3_scale(in->velocity->linear, seconds));
    pose.rotation = ash__turned(ash_quat_normalize(pose.rotation),
                                v4_scale(v4_of(in->velocity->angular), seconds));
    return pose;
}

static ash_status read_body(ash_world *world, ash__physics *self, const reading *in,
                            ash__rigid *body, ash_error *err) {
    ASH_TRY(check(in, err));
    ASH_TRY(ash__collider_of(world, self, in->entity, &body->collider, err));
    ASH_TRY(ash__mass_of(body->collider, in->mass, &body->mass, err));

    mend_material(world, in);

    const ash__collider *collider = body->collider;
    body->entity = in->entity;
    body->carrier = in->is_attached ? carrier_of(world, in->entity) : in->entity;
    body->is_dynamic = in->body && in->is_simulated && in->body->type == ASH_DYNAMIC &&
                       body->mass > 0 && body->carrier.bits == in->entity.bits;
    body->has_state = in->state != NULL;
    body->state = in->state ? *in->state : body->state;
    body->has_material = in->material != NULL;
    body->material = in->material ? *in->material : self->bodies.items[ASH__GROUND].material;
    body->radius =
        v4_length(v4_add(v4_abs(v4_sub(ash__collider_middle(collider), collider->centre)),
                         ash__collider_half_size(collider)));

    const ash_transform pose = present_pose(world, in);
    set_pose(body, &pose);

    const float surface[] = {body->mass, body->material.friction};
    body->digest = digest_with(collider->digest ^ ash_original(world, in->entity).bits, surface,
                               sizeof surface);

    if (body->is_dynamic) {
        set_dynamic_motion(world, &self->stage, in, body);
    } else {
        body->digest = digest_with(body->digest, in->transform, sizeof *in->transform);
        set_immovable_motion(in, body, self->stage.tick);
    }
    set_bounds(body, self->stage.tick);
    return ASH_OK;
}

/* On a client, another's dynamic body is an obstacle, which nothing moves. For one that is light
 * beside a predicted body, it is a better guess that it is not there. */
static bool gives_way(const ash_world *world, const ash__physics *self, const ash__rigid *body) {
    const ash_body *kind = body->has_state ? NULL : ash_get(world, body->entity, ash_body);
    if (!kind || kind->type != ASH_DYNAMIC) {
        return false;
    }

    const ash_mass *given = ash_get(world, body->entity, ash_mass);
    const float mass = given ? given->kilograms : body->mass;
    bool is_light = false;
    for (uint32_t i = 0; i < self->bodies.count && !is_light; i++) {
        is_light = self->bodies.items[i].is_dynamic && 4 * mass < self->bodies.items[i].mass;
    }
    return is_light;
}

/* An obstacle that could not be a body is in nobody's way, and has one fault. */
static ash_status add_body(ash_world *world, ash__physics *self, const reading *in) {
    ash__rigid *body = &self->bodies.items[self->bodies.count];
    ash_error cause;

    memset(body, 0, sizeof *body);
    const ash_status status = read_body(world, self, in, body, &cause);
    if (status == ASH_NO_MEMORY) {
        return status;
    }

    if (status == ASH_OK) {
        self->bodies.count += !gives_way(world, self, body);
    } else if (in->body && status != ASH_NOT_FOUND) {
        refuse(world, in, &cause);
    } else if (status != ASH_NOT_FOUND && !ash_has(world, in->entity, ash_faulted)) {
        ash_fault_report(world, in->entity, "physics", &cause);
    }
    return ASH_OK;
}

/* ---- All of them ---- */

#define ROW_OF(column, row) ((column) ? &(column)[row] : NULL)

static ash_status add_batch(ash__physics *self, const ash_iter *it, bool are_bodies) {
    /* The batch is of one table, so its first entity speaks for all. */
    const ash_entity first = it->entities[it->rows.list ? it->rows.list[0] : 0];
    reading all = {.is_attached = ash_has(it->world, first, ash_attachment),
                   .transform = ash_read(it, ash_transform),
                   .velocity = ash_read(it, ash_velocity),
                   .material = ash_read(it, ash_material)};
    if (are_bodies) {
        all.is_simulated = ash_has(it->world, first, ash_simulated);
        all.body = ash_read(it, ash_body);
        all.state = ash_read(it, ash_body_state);
        all.mass = ash_read(it, ash_mass);
        all.force = ash_read(it, ash_force);
        all.controls = ash_read(it, ash_controls);
        all.handling = ash_read(it, ash_handling);
    }

    if (!ash_list_reserve(self->stage.allocator, &self->bodies,
                          (size_t)self->bodies.count + it->rows.count)) {
        return ASH_NO_MEMORY;
    }

    ASH_EACH(it, row) {
        const reading one = {
            it->entities[row],         &all.transform[row],       ROW_OF(all.velocity, row),
            ROW_OF(all.material, row), all.is_attached,           ROW_OF(all.body, row),
            ROW_OF(all.state, row),    ROW_OF(all.mass, row),     ROW_OF(all.force, row),
            ROW_OF(all.controls, row), ROW_OF(all.handling, row), all.is_simulated};
        ASH_TRY(add_body(it->world, self, &one));
    }
    return ASH_OK;
}

static v4 gravity_of(ash_world *world) {
    const ash_gravity *plain = ASH_ID(ash_gravity)->initial;
    const ash_gravity *gravity = ash_resource(world, ash_gravity);

    MEND(world, ASH_WORLD, ash_gravity, gravity, -1000, 1000);
    return v4_of((gravity ? gravity : plain)->acceleration);
}

ash_status ash__bodies_gather(ash_world *world, ash__physics *self) {
    const ash_material *plain = ASH_ID(ash_material)->initial;

    MEND(world, ASH_WORLD, ash_impact_rule, ash_resource(world, ash_impact_rule), 0, FLT_MAX);
    self->stage.gravity = gravity_of(world);
    self->bodies.count = 0;
    if (!ash_list_push(self->stage.allocator, &self->bodies, (ash__rigid){.material = *plain})) {
        return ASH_NO_MEMORY;
    }

    for (ash_iter it = ash_iterate(world, self->bodies_query); ash_next(&it);) {
        ASH_TRY(add_batch(self, &it, true));
    }
    for (size_t i = 0; i < ASH_COUNT_OF(self->obstacle_queries); i++) {
        for (ash_iter it = ash_iterate(world, self->obstacle_queries[i]); ash_next(&it);) {
            ASH_TRY(add_batch(self, &it, false));
        }
    }

    self->stage.bodies = self->bodies.items;
    return ASH_OK;
}

/* They are only guesses, so any that a script or a save has spoilt are dropped with no fault. */
static ash__impulses impulses_of(const ash_world *world, ash_entity entity) {
    ash__impulses all;
    all.items = ash_buffer_get(world, entity, ash__impulse, &all.count);

    for (uint32_t i = 0; i < all.count; i++) {
        if (!IS_WITHIN(&all.items[i].normal, 0, MAX_FORCE) ||
            !IS_WITHIN(&all.items[i].friction, -MAX_FORCE, MAX_FORCE)) {
            all.count = 0;
        }
    }
    return all;
}

/* A pinched body has more inertia, but no more weight. */
void ash__body_awaken(const ash_world *world, const ash__stage *stage, ash__rigid *body) {
    const ash_force *force = ash_get(world, body->entity, ash_force);

    body->is_awake = true;
    body->inverse_mass = 1 / (body->mass * ash_clamp(body->state.pinch, 1, 1e12F));
    body->inverse_inertia = ash__inverse_inertia(body->collider, &body->axes, body->inverse_mass);
    body->impulses = impulses_of(world, body->entity);

    body->acceleration.linear =
        v4_scale(stage->gravity, 1 / ash_clamp(body->state.pinch, 1, 1e12F));
    if (force) {
        body->acceleration.linear =
            v4_along(body->acceleration.linear, v4_of(force->linear), body->inverse_mass);
        body->acceleration.angular = ash__frame_apply(&body->inverse_inertia, v4_of(force->torque));
        ash__limit_motion(&body->acceleration, 1 / stage->tick);
    }
}

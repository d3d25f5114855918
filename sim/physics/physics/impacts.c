/* impacts.c: a body's mass for a caller, impulses from outside, and the damage of collisions. */
#include "sim/physics/physics/impacts.h"

#include "sim/physics/physics/bodies.h"
#include "sim/physics/physics/wheels.h"

/* A blast gives no body more speed than this, however light it is. */
#define MAX_BLAST_SPEED 30.0F

/* ---- Mass and impulses ---- */

static ash_status weigh(ash_world *world, ash_entity entity, ash__collider **collider, float *mass,
                        ash_error *err) {
    ash__physics *self = ash__physics_of(world);
    if (!self) {
        return ash_fail(err, ASH_INVALID, "this world has no physics: call ash_physics_install");
    }
    if (!ash_alive(world, entity)) {
        return ash_fail(err, ASH_STALE, "the entity is gone");
    }

    ASH_TRY(ash__collider_of(world, self, entity, collider, err));
    return ash__mass_of(*collider, ash_get(world, entity, ash_mass), mass, err);
}

ash_status ash_body_mass(ash_world *world, ash_entity entity, ash_mass_properties *properties,
                         ash_error *err) {
    ash__collider *collider;
    float mass;
    ASH_TRY(weigh(world, entity, &collider, &mass, err));

    properties->mass = mass;
    properties->centre = v4_vec3(v4_sub(collider->centre, collider->origin));
    for (uint32_t axis = 0; axis < 3; axis++) {
        properties->inertia[axis] = v4_vec3(v4_scale(collider->inertia.axes[axis], mass));
    }
    return ASH_OK;
}

static bool is_dynamic(const ash_world *world, ash_entity entity) {
    const ash_body *body = ash_get(world, entity, ash_body);
    return body && body->type == ASH_DYNAMIC;
}

uint32_t ash_body_wheels(ash_world *world, ash_entity entity, ash_ray rays[ASH_MAX_WHEEL_RAYS]) {
    const ash_transform *pose = ash_get(world, entity, ash_transform);
    const ash_gravity *set = ash_resource(world, ash_gravity);
    const ash_gravity *gravity = set ? set : ASH_ID(ash_gravity)->initial;

    ash__rigid body = {.entity = entity};
    if (!pose || !is_dynamic(world, entity) ||
        weigh(world, entity, &body.collider, &body.mass, NULL) != ASH_OK || body.mass == 0) {
        return 0;
    }
    ash__chassis_set(world, &body, ash_get(world, entity, ash_controls),
                     ash_get(world, entity, ash_handling), ash_vec3_length(gravity->acceleration));

    const ash__collider *collider = body.collider;
    const uint32_t count = body.chassis.rolls ? collider->wheel_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        ash_vec3 point =
            v4_vec3(v4_sub(ash__cell_middle(collider, collider->wheels[i]), collider->origin));

        point.z -= collider->pitch.at[2] / 2;
        rays[i].from = ash_transform_to_world(pose, point);
        point.z -= body.chassis.reach;
        rays[i].to = ash_transform_to_world(pose, point);
    }
    return count;
}

ash_status ash_body_push(ash_world *world, ash_entity entity, ash_vec3 impulse, ash_vec3 point,
                         ash_error *err) {
    if (!isfinite(ash_vec3_length(impulse)) || !isfinite(ash_vec3_length(point))) {
        return ash_fail(err, ASH_INVALID, "a push needs an impulse and a point that are finite");
    }

    ash__collider *collider;
    float mass;
    ASH_TRY(weigh(world, entity, &collider, &mass, err));
    if (!is_dynamic(world, entity) || mass == 0) {
        return ASH_OK;
    }

    /* A new body may lack these until the next tick starts. */
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    const ash_body_state *state = ash_get(world, entity, ash_body_state);
    const ash_transform pose = transform ? *transform : (ash_transform){0};
    const ash__frame axes = ash__frame_of(ash_quat_normalize(pose.rotation));
    const ash__frame inverse_inertia = ash__inverse_inertia(collider, &axes, 1 / mass);

    const v4 centre = v4_sub(collider->centre, collider->origin);
    const v4 arm =
        v4_sub(v4_sub(v4_of(point), v4_of(pose.position)), ash__frame_apply(&axes, centre));
    const ash__motion change = {v4_scale(v4_of(impulse), 1 / mass),
                                ash__frame_apply(&inverse_inertia, v4_cross(arm, v4_of(impulse)))};

    /* Until the next step, its velocity is that of the centre that it had in the last. */
    const v4 lag = state && state->mass > 0 ? v4_sub(v4_of(state->centre), centre) : v4_all(0);
    const ash_vec3 linear = v4_vec3(ash__motion_at(&change, ash__frame_apply(&axes, lag)));

    ash_velocity *velocity = ash_edit(world, entity, ash_velocity);
    if (!velocity) {
        return ash_set(world, entity, ash_velocity, {linear, v4_vec3(change.angular)}) == ASH_OK
                   ? ASH_OK
                   : ash_no_memory(err);
    }
    velocity->linear = ash_vec3_add(velocity->linear, linear);
    velocity->angular = ash_vec3_add(velocity->angular, v4_vec3(change.angular));
    return ASH_OK;
}

/* ---- Blasts ---- */

/* Pushes one body through the middle of its blocks that the blast touches. */
static ash_status push_away(ash_world *world, const ash_blast *blast, const ash_hit *hits,
                            uint32_t count) {
    ash_mass_properties properties;
    const ash_status status = ash_body_mass(world, hits[0].entity, &properties, NULL);
    if (status != ASH_OK) {
        return status == ASH_NO_MEMORY ? status : ASH_OK;
    }

    ash_vec3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < count; i++) {
        sum = ash_vec3_add(sum, ash_vec3_sub(hits[i].point, blast->centre));
    }

    const ash_vec3 point = ash_vec3_add(blast->centre, ash_vec3_scale(sum, 1 / (float)count));
    const float size = ASH_MIN(blast->push, MAX_BLAST_SPEED * properties.mass);
    return ash_body_push(world, hits[0].entity, ash_vec3_scale(ash_vec3_normalize(sum), size),
                         point, NULL);
}

ash_status ash__blast_push(ash_world *world, const ash_blast *blast) {
    ash__physics *self = ash__physics_of(world);
    const ash_sphere sphere = {blast->centre, blast->radius};
    const ash_hit_filter filter = {.only = blast->only, .ignored_team = blast->spared_team};

    const uint32_t count = ash_overlap_sphere(world, &sphere, &filter, NULL, 0);
    if (!ash_list_reserve(ash_world_allocator(world), &self->hits, count)) {
        return ASH_NO_MEMORY;
    }

    const ash_hit *hits = self->hits.items;
    ash_overlap_sphere(world, &sphere, &filter, self->hits.items, count);

    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hits[end].entity.bits == hits[first].entity.bits) {
            end++;
        }
        if (is_dynamic(world, hits[first].entity)) {
            ASH_TRY(push_away(world, blast, hits + first, end - first));
        }
    }
    return ASH_OK;
}

/* ---- Damage ---- */

/* The blast is at the block that was hit, wherever the step has left that. */
static ash_status hurt(ash_world *world, const ash_impact_rule *rule, const ash__stage *stage,
                       const ash__pair *pair, uint32_t side) {
    const ash__rigid *body = &stage->bodies[pair->bodies[side]];
    const ash__rigid *other = &stage->bodies[pair->bodies[!side]];
    const float share =
        body->is_dynamic && other->is_dynamic ? other->mass / (body->mass + other->mass) : 1;
    const float excess = pair->speed * share - rule->safe_speed;
    const float damage = ash_clamp(excess * rule->damage, 0, UINT16_MAX);
    if (!body->collider || !(excess > 0) || damage < 1) {
        return ASH_OK;
    }

    const v4 block =
        v4_sub(ash__cell_middle(body->collider, pair->places[side]), body->collider->origin);
    const ash_blast blast = {.centre = ash_transform_to_world(
                                 ash_get(world, body->entity, ash_transform), v4_vec3(block)),
                             .radius = ash_clamp(rule->radius, 0, ASH_WORLD_REACH),
                             .damage = (uint16_t)damage,
                             .spared_team = ash_team_of(world, other->entity),
                             .only = body->entity,
                             .source = other->entity};
    return ash_blast_raise(world, &blast);
}

ash_status ash__impacts_raise(ash_world *world, const ash__physics *self) {
    const ash_impact_rule *found = ash_resource(world, ash_impact_rule);
    if (!found) {
        return ASH_OK;
    }

    const ash_impact_rule *plain = ASH_ID(ash_impact_rule)->initial;
    const ash_impact_rule rule = {ash__or_default(found->safe_speed, plain->safe_speed),
                                  ash__or_default(found->damage, plain->damage),
                                  ash__or_default(found->radius, plain->radius)};
    for (uint32_t i = 0; i < 2 * self->pairs.count; i++) {
        if (self->pairs.items[i / 2].impulse > 0) {
            ASH_TRY(hurt(world, &rule, &self->stage, &self->pairs.items[i / 2], i % 2));
        }
    }
    return ASH_OK;
}

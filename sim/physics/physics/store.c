/* store.c: writes a step's results into the world. */
#include "sim/physics/physics/bodies.h"
#include "sim/physics/physics/contact.h"

#define PINCH_ACCELERATION 100.0F /* What a body bears unaided: about ten times its weight. */
#define PINCH_RATIO 10.0F         /* And the ratio of masses that it does. */

static uint32_t side_of(const ash__pair *pair, uint32_t body) {
    return pair->bodies[1] == body;
}

static uint32_t next_pair(const ash__stage *stage, uint32_t at, uint32_t body) {
    return stage->pairs[at].next_of_body[side_of(&stage->pairs[at], body)];
}

/* Impulses pass slowly through a light body, so a far heavier one would crush straight through it.
 * Returns the factor on its inertia that lets it bear what is pressing on it from opposite sides.
 */
static float find_pinch(const ash__stage *stage, uint32_t number) {
    const ash__rigid *body = &stage->bodies[number];
    v4 net = v4_all(0);
    float gross = 0;
    float heaviest = 0;

    for (uint32_t at = body->first_pair; at != ASH__NOWHERE; at = next_pair(stage, at, number)) {
        const ash__pair *pair = &stage->pairs[at];
        const uint32_t side = side_of(pair, number);
        const ash__rigid *other = &stage->bodies[pair->bodies[!side]];

        net = v4_along(net, pair->push, side ? -1 : 1);
        gross += v4_length(pair->push);
        if (other->is_dynamic && pair->impulse > 0) {
            heaviest = ASH_MAX(heaviest, 1 / other->inverse_mass);
        }
    }

    const float opposed = (gross - v4_length(net)) / 2 / stage->tick;
    const float ratio = heaviest / body->mass;
    const float needed = ASH_MIN(opposed / (PINCH_ACCELERATION * body->mass), ratio);

    /* It fades slowly, but not in a body that has squirted free and would hit with it. */
    const float left = ash__top_speed(body) < 1 ? 0.9F * body->state.pinch : 0;
    const float pinch = ASH_MAX(ratio > PINCH_RATIO ? needed : 0, left);
    return pinch > 1 ? pinch : 0;
}

static ash_contact contact_of(const ash__stage *stage, const ash__pair *pair, uint32_t side) {
    const ash__rigid *own = &stage->bodies[pair->bodies[side]];
    const ash__rigid *other = &stage->bodies[pair->bodies[!side]];
    const v4 origin = v4_of(stage->bodies[pair->bodies[0]].pose.position);

    return (ash_contact){other->entity,
                         pair->with_walls,
                         ash__collider_block(own->collider, pair->places[side]),
                         ash__collider_block(other->collider, pair->places[!side]),
                         v4_vec3(v4_add(origin, pair->position)),
                         v4_vec3(v4_scale(pair->normal, side ? -1 : 1)),
                         pair->impulse,
                         pair->speed};
}

/* The game may have removed the buffer. */
static ash_status replace(ash_world *world, ash_entity entity, const ash_component *component,
                          const void *items, uint32_t count) {
    const ash_status status =
        ash_buffer_splice_id(world, entity, component, 0, UINT32_MAX, items, count);
    return status == ASH_NOT_FOUND ? ASH_OK : status;
}

static ash_status store_contacts(ash_world *world, ash__physics *self, uint32_t number) {
    const ash__stage *stage = &self->stage;
    const ash__rigid *body = &stage->bodies[number];

    self->contacts.count = self->impulses.count = 0;
    for (uint32_t at = body->first_pair; at != ASH__NOWHERE; at = next_pair(stage, at, number)) {
        const ash__pair *pair = &stage->pairs[at];
        const uint32_t side = side_of(pair, number);

        if (!ash_list_reserve(stage->allocator, &self->impulses,
                              self->impulses.count + ASH__MAX_IMPULSES) ||
            (pair->impulse > 0 &&
             !ash_list_push(stage->allocator, &self->contacts, contact_of(stage, pair, side)))) {
            return ASH_NO_MEMORY;
        }
        if (side == 0) {
            self->impulses.count +=
                ash__contact_impulses(stage, pair, self->impulses.items + self->impulses.count);
        }
    }

    ASH_TRY(replace(world, body->entity, ASH_ID(ash_contact), self->contacts.items,
                    self->contacts.count));
    return replace(world, body->entity, ASH_ID(ash__impulse), self->impulses.items,
                   self->impulses.count);
}

static ash_vec3 centre_of(const ash__rigid *body) {
    return v4_vec3(v4_sub(body->collider->centre, body->collider->origin));
}

/* Returns the spin that has the same angular momentum once the body has turned. Its energy is kept
 * too, or the error of each step would add to it. */
static v4 precess(const ash__rigid *body, ash_quat rotation) {
    const ash__frame back = ash__frame_transpose(&body->axes);
    const ash__frame axes = ash__frame_of(rotation);
    const ash__frame inverse = ash__inverse_inertia(body->collider, &axes, 1);
    const v4 own_spin = ash__frame_apply(&back, body->velocity.angular);
    const v4 momentum =
        ash__frame_apply(&body->axes, ash__frame_apply(&body->collider->inertia, own_spin));

    const v4 spin = ash__frame_apply(&inverse, momentum);
    const float before = v4_dot(body->velocity.angular, momentum);
    const float after = v4_dot(spin, momentum);
    return before > 0 && after > 0 ? v4_scale(spin, sqrtf(before / after)) : body->velocity.angular;
}

static void store_motion(ash_world *world, const ash__stage *stage, uint32_t number) {
    ash__rigid *body = &stage->bodies[number];
    const ash_quat rotation = ash__turned(body->pose.rotation, body->moved.angular);
    const ash_vec3 centre = centre_of(body);

    /* The small changes are summed first, so that a still body does not drift by rounding. */
    const ash_vec3 swing = ash_vec3_sub(ash_quat_rotate(body->pose.rotation, centre),
                                        ash_quat_rotate(rotation, centre));
    const ash_vec3 shift = ash_vec3_add(v4_vec3(body->moved.linear), swing);
    const ash_transform pose = {ash_vec3_add(body->pose.position, shift), rotation};

    /* Being pushed out moves a body, but leaves it no velocity. */
    const float distance =
        v4_length(body->moved.linear) + v4_length(body->moved.angular) * body->radius;
    body->velocity.angular = precess(body, rotation);
    ash__limit_velocity(body);
    const bool is_still =
        ash__top_speed(body) < ASH__SLEEP_SPEED && distance < ASH__SLEEP_SPEED * stage->tick;
    const float rest = ASH_MIN(body->state.rest + stage->tick, ASH__SLEEP_SECONDS);

    *ash_edit(world, body->entity, ash_transform) = pose;
    *ash_edit(world, body->entity, ash_velocity) =
        (ash_velocity){v4_vec3(body->velocity.linear), v4_vec3(body->velocity.angular)};
    *ash_edit(world, body->entity, ash_body_state) = (ash_body_state){
        body->mass,        centre, false, is_still ? rest : 0, find_pinch(stage, number), pose,
        body->surroundings};
}

static void store_sleep(ash_world *world, const ash__rigid *body) {
    if (!body->state.asleep) {
        *ash_edit(world, body->entity, ash_velocity) = (ash_velocity){0};
        ash_edit(world, body->entity, ash_body_state)->asleep = true;
    }
}

/* It may have been dynamic until now. Its digest tells whether anything has changed. */
static ash_status store_immovable(ash_world *world, const ash__rigid *body) {
    if (body->state.surroundings == body->digest) {
        return ASH_OK;
    }

    *ash_edit(world, body->entity, ash_body_state) = (ash_body_state){
        body->mass, centre_of(body), .pose = *ash_get(world, body->entity, ash_transform),
        .surroundings = body->digest};
    ASH_TRY(replace(world, body->entity, ASH_ID(ash_contact), NULL, 0));
    return replace(world, body->entity, ASH_ID(ash__impulse), NULL, 0);
}

ash_status ash__bodies_store(ash_world *world, ash__physics *self) {
    for (uint32_t i = 0; i < self->bodies.count; i++) {
        const ash__rigid *body = &self->bodies.items[i];

        if (body->is_awake) {
            store_motion(world, &self->stage, i);
            ASH_TRY(store_contacts(world, self, i));
        } else if (body->is_dynamic) {
            store_sleep(world, body);
        } else if (body->has_state) {
            ASH_TRY(store_immovable(world, body));
        }
    }
    return ASH_OK;
}

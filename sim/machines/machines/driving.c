/* driving.c: moves the machines that have no body, by their controls. A driven machine that is
 * clear of the walls and edges stays clear of them. */
#include "sim/machines/machines/driving.h"

#include "sim/machines/machines/footprint.h"
#include "sim/machines/machines/state.h"

#define MAX_TOP_SPEED 300.0F

typedef struct driving {
    ash_query driven;
    const ash__obstacles *obstacles; /* As they stood before any machine drove in this tick. */
} driving;

/* ---- Controls ---- */

static float or_default(float value, float plain) {
    return value > 0 ? ASH_MIN(value, 1000) : plain;
}

ash__engine ash__engine_of(const ash_world *world, ash_entity machine) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_drive *drive = ash_get(world, machine, ash_drive);
    const ash_handling *handling = ash_get(world, machine, ash_handling);
    const float mobility = state ? ash_clamp(state->mobility, 0, 1) : 0;
    const float top_speed =
        drive ? ash_clamp(drive->top_speed, 0, MAX_TOP_SPEED) : ASH__PLAIN_TOP_SPEED;

    return (ash__engine){.top_speed = top_speed * mobility,
                         .acceleration = or_default(handling ? handling->acceleration : 0, 5),
                         .turn_rate = or_default(handling ? handling->turn_rate : 0, 1.5F),
                         .runs = mobility > 0};
}

static float signed_share(float value) {
    return isnan(value) ? 0 : ash_clamp(value, -1, 1);
}

ash__effort ash__effort_of(const ash__engine *engine, const ash_controls *controls, float speed) {
    const ash_controls asked = controls && engine->runs ? *controls : (ash_controls){.brake = 1};
    const float throttle = signed_share(asked.throttle);
    const float brake = ash_clamp(asked.brake, 0, 1);
    const float sharpest = fabsf(speed) * engine->turn_rate > engine->acceleration
                               ? engine->acceleration / fabsf(speed)
                               : engine->turn_rate;

    return (ash__effort){
        .speed = throttle * (1 - brake) * engine->top_speed,
        .acceleration = engine->acceleration * ash_lerp(throttle == 0 ? 0.5F : 1, 1.5F, brake),
        .yaw_rate = ash_clamp(signed_share(asked.steer) * engine->turn_rate, -sharpest, sharpest)};
}

/* ---- Rolling without a body ---- */

enum { MAX_PUSHES = 6, MAX_STRIDES = 64 };

/* A push goes this much further than it must, so that rounding cannot leave the two touching. */
#define SKIN (1.0F / 256)

typedef struct roller {
    const ash_ground *ground;
    ash__nearby search; /* Has its entity and its size. */
    float stride;       /* The furthest that it can move without passing through something. */
} roller;

static ash_vec3 with_skin(ash_vec3 push, float most) {
    return ash_vec3_scale(ash_vec3_normalize(push), ASH_MIN(ash_vec3_length(push) + SKIN, most));
}

static bool push_from_ground(const roller *self, const ash_transform *pose, ash_vec3 *push) {
    const ash__footprint box = ash__machine_footprint(pose, self->search.half);
    return ash__ground_push(self->ground, &box, push);
}

static bool push_from_obstacles(const roller *self, const ash_transform *pose, ash_vec3 *push) {
    const ash__footprint box = ash__machine_footprint(pose, self->search.half);
    ash__nearby search = self->search;
    search.position = pose->position;

    for (const ash__obstacle *other; (other = ash__nearby_next(&search));) {
        if (ash__footprint_push(&box, &other->box, push)) {
            return true;
        }
    }
    return false;
}

/* Moves the machine to a place, and from there out of whatever it meets, so that it slides along
 * walls. With no room it stays where it is, unless that is no better. */
static void roll_to(const roller *self, ash_transform *pose, ash_vec3 place, float heading) {
    const ash_transform wanted = ash__rest_pose(self->ground, place, heading, self->search.half);
    ash_transform tried = wanted;
    ash_vec3 push;

    for (uint32_t i = 0; i < MAX_PUSHES; i++) {
        if (!push_from_ground(self, &tried, &push) && !push_from_obstacles(self, &tried, &push)) {
            *pose = tried;
            return;
        }
        place = ash_vec3_add(place, with_skin(push, self->stride / 2));
        tried = ash__rest_pose(self->ground, place, heading, self->search.half);
    }

    /* One that was put inside something is free to drive out of it. */
    if (push_from_ground(self, pose, &push) ||
        (push_from_obstacles(self, pose, &push) && ash_vec3_length(push) > self->stride &&
         !push_from_ground(self, &wanted, &push))) {
        *pose = wanted;
    }
}

static ash_vec3 forward_of(const ash_transform *pose) {
    return ash_quat_rotate(pose->rotation, ash_vec3_make(1, 0, 0));
}

/* Returns the share of the way that it meant to go, over the ground, that it went. */
static float roll(const roller *self, ash_transform *pose, float distance, float turn) {
    const float strides = ash_clamp(floorf(fabsf(distance) / self->stride) + 1, 1, MAX_STRIDES);
    const float stride = ash_clamp(distance / strides, -self->stride, self->stride);
    float heading = ash_quat_heading(pose->rotation);
    float meant = 0;
    float went = 0;

    for (uint32_t i = 0; i < (uint32_t)strides; i++) {
        const ash_vec3 from = pose->position;
        ash_vec3 step = ash_vec3_scale(forward_of(pose), stride);
        step.z = 0;
        heading += turn / strides;

        roll_to(self, pose, ash_vec3_add(from, step), heading);
        meant += ash_vec3_dot(step, step);
        went += ash_vec3_dot(ash_vec3_sub(pose->position, from), step);
    }
    return meant > SKIN * SKIN ? ash_clamp(went / meant, 0, 1) : 1;
}

static void drive(const driving *self, ash_world *world, const ash_ground *ground,
                  ash_entity entity, const ash_machine *machine, const ash_controls *controls) {
    const float seconds = ash_tick_seconds(world);
    const ash_vec3 half = ash__half_size(world, machine->blueprint, machine->block_size);
    const ash_velocity *velocity = ash_get(world, entity, ash_velocity);
    ash_transform pose = *ash_get(world, entity, ash_transform);
    float speed = ash_vec3_dot(velocity->linear, forward_of(&pose));

    const ash__engine engine = ash__engine_of(world, entity);
    const ash__effort effort = ash__effort_of(&engine, controls, speed);
    const bool is_parked = effort.speed == 0 && effort.yaw_rate == 0 &&
                           ash_vec3_length(velocity->linear) == 0 &&
                           ash_vec3_length(velocity->angular) == 0;
    if (is_parked || !(half.x > 0) || !isfinite(speed + ash_vec3_length(pose.position))) {
        return;
    }

    const float change = effort.acceleration * seconds;
    speed = ash_clamp(effort.speed, speed - change, speed + change);

    const roller rolling = {
        .ground = ground,
        .search = {self->obstacles, entity, .half = half, .reach = 2 * ash_vec3_length(half)},
        .stride = ASH_MIN(half.x, half.y)};
    const float share = roll(&rolling, &pose, speed * seconds, effort.yaw_rate * seconds);
    if (share < 0.99F) {
        speed = ash_clamp(speed, -share * engine.top_speed, share * engine.top_speed);
    }

    /* "motion.integrate" comes next, and brings it the rest of the way. */
    const ash_vec3 linear = ash_vec3_scale(forward_of(&pose), speed);
    pose.position = ash_vec3_sub(pose.position, ash_vec3_scale(linear, seconds));
    *ash_edit(world, entity, ash_transform) = pose;
    *ash_edit(world, entity, ash_velocity) = (ash_velocity){.linear = linear};
}

/* ---- Systems. They write by handle, so that a machine left alone is not stamped. ---- */

static void survey(ash_iter *it) {
    driving *self = it->user;
    const bool is_needed = ash_count(it->world, self->driven) > 0;

    self->obstacles = is_needed ? ash__obstacles_gather(it->world) : NULL;
    if (is_needed && !self->obstacles) {
        ash_require(it->world, ASH_NO_MEMORY);
    }
}

/* For a machine that is steered through its velocity. */
static void limit_speed(ash_world *world, ash_entity entity, const ash_machine *machine,
                        const ash_drive *engine, const ash_velocity *velocity) {
    const float limit = ash_clamp(engine->top_speed * machine->mobility, 0, FLT_MAX);
    const float speed = ash_vec3_length(velocity->linear);

    if (speed > limit) {
        ash_edit(world, entity, ash_velocity)->linear =
            ash_vec3_scale(velocity->linear, limit / speed);
    }
    if (machine->mobility == 0 && ash_vec3_length(velocity->angular) > 0) {
        ash_edit(world, entity, ash_velocity)->angular = (ash_vec3){0, 0, 0};
    }
}

static void drive_all(ash_iter *it) {
    const driving *self = it->user;
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_velocity *velocity = ash_read(it, ash_velocity);
    const ash_drive *engine = ash_read(it, ash_drive);
    const ash_controls *controls = ash_read(it, ash_controls);
    const ash_ground ground = ash_ground_get(it->world);

    ASH_EACH(it, row) {
        if (controls && self->obstacles) {
            drive(self, it->world, &ground, it->entities[row], &machine[row], &controls[row]);
        } else if (engine) {
            limit_speed(it->world, it->entities[row], &machine[row], &engine[row], &velocity[row]);
        }
    }
}

#define MOVING_TERMS ASH_READ(ash_machine), ASH_READ(ash_transform), ASH_READ(ash_velocity)

const ash_module ash__driving_module = {
    .name = "machines.driving",
    .needs = ASH_NEEDS(&ash__obstacles_module),
    .size = sizeof(driving),
    .queries = ASH_QUERIES(ASH_QUERY(
        driving, driven, .terms = {MOVING_TERMS, ASH_READ(ash_controls), ASH_NONE(ash_simulated)})),
    .systems = ASH_SYSTEMS({.name = "machines.look",
                            .run = survey,
                            .role = ASH_PREDICTED,
                            .before = {"machines.drive"},
                            .after = {"?tree.tick", "?movement.steer"}},
                           {.name = "machines.drive",
                            .run = drive_all,
                            .query.terms = {MOVING_TERMS, ASH_OPTIONAL(ash_drive),
                                            ASH_OPTIONAL(ash_controls), ASH_NONE(ash_simulated)},
                            .role = ASH_PREDICTED,
                            .before = {"motion.integrate"}}),
};

/* pushed.c: a predicted machine is drawn ahead of the server, and would drive through a crate that
 * is drawn in the past. So near that machine, a loose body is drawn where it probably is by now.
 * This changes only the picture. Lag compensation follows the same rule, ash__view_nearness. */
#include "net/sim/machines/pushed.h"

#include "sim/base/ground.h"
#include "sim/machines/guns/history.h"
#include "sim/machines/machines/shapes.h"

#include <float.h>

#define MAX_GUESS_SECONDS 0.5F
#define FADE_SECONDS 0.15F

/* A body that slips off a corner of the machine is let go this many times as fast as it slips. */
#define SLIP 4.0F

/* A body's last update, and what the picture was off by when that came. */
/* clang-format off */
ASH_STRUCT(ash__guess,
    (ash_transform, pose),
    (ash_velocity, velocity),
    (uint64_t, tick),
    (ash_transform, error),
    (uint64_t, error_tick));
/* clang-format on */
ASH_DEFINE(ash__guess, ASH_LOCAL | ASH_SPARSE);

static float seconds_since(const ash_world *world, uint64_t start, double tick) {
    return ash_clamp((float)(tick - (double)start) * ash_tick_seconds(world), 0, MAX_GUESS_SECONDS);
}

/* ---- Guessing ---- */

static float height_of(const ash_ground *ground, ash_vec3 position) {
    return position.z - ash_ground_height(ground, position, NULL);
}

/* A body that falls, or is pushed uphill, stops at the ground. */
static ash_transform extrapolate(const ash_world *world, const ash__target *body,
                                 const ash__guess *guess, double tick) {
    const float seconds = seconds_since(world, guess->tick, tick);
    const ash_vec3 spin = guess->velocity.angular;
    ash_transform pose = {
        ash_vec3_add(guess->pose.position, ash_vec3_scale(guess->velocity.linear, seconds)),
        ash_quat_mul(ash_quat_axis_angle(spin, ash_vec3_length(spin) * seconds),
                     ash_quat_normalize(guess->pose.rotation))};

    const ash_ground ground = ash_ground_get(world);
    const float resting = (body->origin.z - body->bounds.low[2]) * body->scale;
    const float lowest = ASH_MIN(height_of(&ground, guess->pose.position), resting);
    pose.position.z += ASH_MAX(lowest - height_of(&ground, pose.position), 0);
    return pose;
}

static void add_error(const ash_world *world, const ash__guess *guess, double tick,
                      ash_transform *pose) {
    const float left = ASH_MAX(1 - seconds_since(world, guess->error_tick, tick) / FADE_SECONDS, 0);

    pose->position = ash_vec3_add(pose->position, ash_vec3_scale(guess->error.position, left));
    pose->rotation = ash_quat_mul(ash_quat_nlerp(ash_quat_identity(), guess->error.rotation, left),
                                  pose->rotation);
}

/* ---- Contact ---- */

/* Returns the bounds of a body at that pose, in the machine's grid. */
static ash__bounds bounds_in(const ash__target *machine, const ash__target *body,
                             const ash_transform *pose) {
    ash__bounds all = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};

    for (uint32_t i = 0; i < 8; i++) {
        const ash_vec3 corner = {(i & 1 ? body->bounds.high : body->bounds.low)[0],
                                 (i & 2 ? body->bounds.high : body->bounds.low)[1],
                                 (i & 4 ? body->bounds.high : body->bounds.low)[2]};
        const ash_vec3 local = ash_vec3_scale(ash_vec3_sub(corner, body->origin), body->scale);
        const ash__bounds point = ash__bounds_around(
            ash__target_to_grid(machine, ash_transform_to_world(pose, local)), 0);
        ash__bounds_include(&all, &point);
    }
    return all;
}

/* Returns how far the bounds reach in past one side of the machine: -x, +x, -y, +y, -z or +z. */
static float depth_of(const ash__target *machine, const ash__bounds *body, uint32_t side) {
    const uint32_t axis = side / 2;
    return side & 1 ? machine->bounds.high[axis] - body->low[axis]
                    : body->high[axis] - machine->bounds.low[axis];
}

/* The server reports a contact a round trip after the machine is drawn making it. Until then, the
 * body is held on the side of the machine that it was on at its last update, and no deeper in than
 * it was. Bounds are loose, and so cargo, or a ball in a scoop, stays where it is. */
static void hold_off(const ash__target *machine, const ash__target *body,
                     const ash_transform *at_update, ash_transform *pose) {
    const ash__bounds then = bounds_in(machine, body, at_update);
    const ash__bounds now = bounds_in(machine, body, pose);
    uint32_t side = 0;
    for (uint32_t i = 1; i < 6; i++) {
        side = depth_of(machine, &then, i) < depth_of(machine, &then, side) ? i : side;
    }

    float push = depth_of(machine, &now, side) - ASH_MAX(depth_of(machine, &then, side), 0);
    for (uint32_t i = 0; i < 6; i++) {
        push = i / 2 == side / 2 ? push : ASH_MIN(push, SLIP * depth_of(machine, &now, i));
    }

    float way[3] = {0};
    way[side / 2] = ASH_MAX(push, 0) * (side & 1 ? machine->scale : -machine->scale);
    pose->position =
        ash_vec3_add(pose->position, ash_quat_rotate(machine->transform.rotation,
                                                     ash_vec3_make(way[0], way[1], way[2])));
}

/* ---- The picture ---- */

/* Writes the body's present pose, and returns how much of that the player is shown, from 0 to 1. */
static float guess_present(ash_world *world, const ash__target *body, const ash__guess *guess,
                           double tick, ash_transform *pose) {
    *pose = extrapolate(world, body, guess, tick);
    ash_transform at_update = *pose;
    add_error(world, guess, tick, pose);

    ash__target machine;
    const float nearness = ash__view_nearness(world, 0, body, pose->position, &machine);
    const ash_velocity *driven = nearness > 0 ? ash_get(world, machine.entity, ash_velocity) : NULL;
    if (driven) {
        const ash_vec3 closing = ash_vec3_sub(driven->linear, guess->velocity.linear);
        at_update.position = ash_vec3_add(
            at_update.position, ash_vec3_scale(closing, seconds_since(world, guess->tick, tick)));
        hold_off(&machine, body, &at_update, pose);
    }
    return nearness;
}

/* Returns where an attached entity goes when its carrier moves from one pose to another. */
static ash_transform carried(const ash_transform *pose, const ash_transform *from,
                             const ash_transform *to) {
    const ash_quat turn =
        ash_quat_mul(to->rotation, ash_quat_inverse(ash_quat_normalize(from->rotation)));

    return (ash_transform){ash_transform_to_world(to, ash_transform_to_local(from, pose->position)),
                           ash_quat_mul(turn, ash_quat_normalize(pose->rotation))};
}

void ash__pushed_advance(ash_world *world, ash_entity entity, double tick, void *value) {
    ash__target body;
    const ash__guess *guess =
        ash__loose_body(world, entity, &body) ? ash_get(world, body.entity, ash__guess) : NULL;
    if (!guess) {
        return;
    }

    const ash_transform *newest = ash_get(world, entity, ash_transform);
    ash_transform *drawn = value;
    ash_transform present;
    float share = guess_present(world, &body, guess, tick, &present);
    if (body.entity.bits != entity.bits) {
        present = carried(newest, &body.transform, &present);
    }

    /* A ball that is teleported must not first fall back to its past, inside the machine. */
    ash__target machine;
    if (ash_transform_jumps(world, entity, drawn, newest, FADE_SECONDS) &&
        ash__view_nearness(world, 0, &body, drawn->position, &machine) > 0) {
        share = 1;
    }
    ash__view_mix(drawn, &present, share);
}

ash_status ash__pushed_begin(ash_world *world, ash_error *err) {
    return ash_register(world, ASH_ID(ash__guess), err);
}

static bool is_same_pose(const ash_transform *first, const ash_transform *second) {
    const ash_quat p = first->rotation;
    const ash_quat q = second->rotation;
    return ash_vec3_distance(first->position, second->position) == 0 && p.x == q.x && p.y == q.y &&
           p.z == q.z && p.w == q.w;
}

ash_status ash__pushed_note(ash_world *world, ash_entity entity, ash_error *err) {
    ash__target body;
    if (!ash__loose_body(world, entity, &body) || body.entity.bits != entity.bits) {
        return ASH_OK;
    }

    const ash_upstream *server = ash_upstream_of(world);
    const double now = (double)ash_tick(world);
    const ash__guess *old = ash_get(world, entity, ash__guess);
    ash__guess guess = {body.transform, *ash_get(world, entity, ash_velocity),
                        server->heard(server->user, entity), .error.rotation = ash_quat_identity(),
                        .error_tick = ash_tick(world)};

    /* A static body may have a velocity, so that counts only once the body is seen to move. */
    if (!old || is_same_pose(&old->pose, &guess.pose)) {
        guess.velocity = (ash_velocity){0};
    }

    ash_transform shown;
    if (old && guess_present(world, &body, old, now, &shown) > 0) {
        const ash_transform next = extrapolate(world, &body, &guess, now);
        if (!ash_transform_jumps(world, entity, &shown, &next, 0)) {
            guess.error =
                (ash_transform){ash_vec3_sub(shown.position, next.position),
                                ash_quat_mul(shown.rotation, ash_quat_inverse(next.rotation))};
        }
    }
    return ash_set(world, entity, ash__guess, guess) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

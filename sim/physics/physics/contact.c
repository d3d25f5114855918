/* contact.c: the narrow phase of one pair, from its two bodies to its constraints. */
#include "sim/physics/physics/contact.h"

#include "sim/physics/physics/probe.h"
#include "sim/physics/physics/terrain.h"
#include "sim/physics/physics/wheels.h"

#define MAX_TURN 0.15F /* In radians, for which lever arms may be taken as fixed. */

/* How far from the road to the centre of mass a spring's grip acts, as the links of a suspension
 * have it. At 0 a van rolls over in a corner. */
#define ROLL_CENTRE 0.75F

/* The share of its friction that a hull has while its wheels drag it, so that a machine with those
 * of one end shot off still limps. */
#define SKID 0.2F

_Static_assert((int)ASH__MAX_POINTS < (int)ASH__MAX_IMPULSES, "each point, and an overlap");

/* One pair at one moment. */
typedef struct meeting {
    const ash__stage *stage;
    const ash__rigid *bodies[2];
    ash__placement places[2];
    ash__motion moved[2];
    float horizon; /* Seconds until its contacts are next found. */
    float friction;
    ash__softness softness;
} meeting;

/* ---- Constraints ---- */

/* A mass on a spring of that frequency and damping ratio, over a substep. */
static ash__softness softness_of(float hertz, float damping, float substep) {
    const float rate = 2 * ASH_PI * hertz;
    const float drag = 2 * damping + substep * rate;

    return (ash__softness){rate / drag, 1 / (1 + substep * rate * drag)};
}

static ash__softness spring_softness(const ash__chassis *chassis, float mass, float substep) {
    const float drag = chassis->damping + substep * chassis->stiffness;
    return (ash__softness){chassis->stiffness / drag, mass / (mass + substep * drag)};
}

static ASH__HOT void set_row(const meeting *pair, ash__row *row, v4 axis, const v4 arms[2]) {
    row->axis = axis;
    for (uint32_t side = 0; side < 2; side++) {
        row->arms[side] = v4_cross(arms[side], axis);
        row->turns[side] = ash__frame_apply(&pair->bodies[side]->inverse_inertia, row->arms[side]);
    }
}

/* Returns the part that spin plays in how one row's speed answers another's impulse. */
static ASH__HOT float coupling(const ash__row *a, const ash__row *b) {
    return v4_sum(v4_add(v4_mul(a->arms[0], b->turns[0]), v4_mul(a->arms[1], b->turns[1])));
}

static void set_rows(const meeting *pair, ash__constraint *made, v4 normal, const v4 arms[2]) {
    const v4 sideways =
        v4_unit(fabsf(normal.at[2]) > 0.7F ? v4_make(normal.at[2], 0, -normal.at[0])
                                           : v4_make(-normal.at[1], normal.at[0], 0));
    ash__row *rows = made->rows;

    set_row(pair, &rows[0], normal, arms);
    set_row(pair, &rows[1], sideways, arms);
    set_row(pair, &rows[2], v4_cross(normal, sideways), arms);

    /* One mass for both tangents keeps friction opposed to the sliding. */
    const float linear = pair->bodies[0]->inverse_mass + pair->bodies[1]->inverse_mass;
    const float first = coupling(&rows[1], &rows[1]);
    const float second = coupling(&rows[2], &rows[2]);
    made->normal_mass = 1 / (linear + coupling(&rows[0], &rows[0]));
    made->tangent_mass =
        1 / (linear + ASH_MAX(first, second) + fabsf(coupling(&rows[1], &rows[2])));
}

static void fit_tyre(const meeting *pair, const ash__point *point, v4 sliding,
                     ash__constraint *made) {
    for (uint32_t side = 0; side < 2; side++) {
        const float sign = side ? -1 : 1;
        const v4 normal = v4_scale(point->normal, sign);
        if (!ash__is_tyre(&pair->places[side], point->places[side], normal)) {
            made->friction *= ash__is_dragged(&pair->places[side], normal) ? SKID : 1;
            continue;
        }

        const ash__rigid *road = pair->bodies[!side];
        const v4 aim = ash__tyre_velocity(&pair->places[side], point->position, normal,
                                          v4_scale(sliding, sign),
                                          pair->bodies[side]->velocity.angular, pair->horizon);

        made->friction = pair->bodies[side]->chassis.grip * ASH_MIN(2 * road->material.friction, 1);
        made->slip[0] = sign * v4_dot(aim, made->rows[1].axis);
        made->slip[1] = sign * v4_dot(aim, made->rows[2].axis);
        return;
    }
}

static v4 point_of_action(const meeting *pair, const ash__point *point) {
    if (point->kind < ASH__FIRST_SPRING) {
        return point->position;
    }

    const v4 to_centre =
        v4_sub(pair->places[point->kind - ASH__FIRST_SPRING].centre, point->position);
    return v4_along(point->position, point->normal, ROLL_CENTRE * v4_dot(to_centre, point->normal));
}

static void constrain(const meeting *pair, const ash__point *point, ash__impulses previous,
                      ash__constraint *made) {
    const float leverage = point->kind == ASH__PARTING ? 0 : 1;
    const v4 acts_at = point_of_action(pair, point);
    const v4 arms[2] = {v4_scale(v4_sub(acts_at, pair->places[0].centre), leverage),
                        v4_scale(v4_sub(acts_at, pair->places[1].centre), leverage)};
    const v4 sliding = v4_sub(ash__motion_at(&pair->bodies[0]->velocity, arms[0]),
                              ash__motion_at(&pair->bodies[1]->velocity, arms[1]));

    set_rows(pair, made, point->normal, arms);
    made->separation = point->separation - ash__row_measure(&made->rows[0], pair->moved);
    made->is_spring = point->kind >= ASH__FIRST_SPRING;
    made->softness = made->is_spring
                         ? spring_softness(pair->places[point->kind - ASH__FIRST_SPRING].chassis,
                                           made->normal_mass, pair->stage->substep)
                         : pair->softness;
    made->closing = made->is_spring ? 0 : -v4_dot(sliding, point->normal);
    made->total = 0;
    made->key = point->key;
    made->places[0] = point->places[0];
    made->places[1] = point->places[1];
    made->position = point->position;

    made->friction = made->slip[0] = made->slip[1] = 0;
    if (point->kind == ASH__RIGID || made->is_spring) {
        made->friction = pair->friction;
        fit_tyre(pair, point, sliding, made);
    }

    const ash__impulse *last = ash__impulse_find(previous, point->key);
    const v4 friction = last && made->friction > 0 ? v4_of(last->friction) : v4_all(0);
    made->impulses[0] = last ? last->normal : 0;
    made->impulses[1] = v4_dot(friction, made->rows[1].axis);
    made->impulses[2] = v4_dot(friction, made->rows[2].axis);
}

/* ---- Pairs ---- */

static void place(meeting *pair, uint32_t side, float elapsed) {
    const ash__rigid *body = pair->bodies[side];
    const ash__motion moved = ash__moved(body, elapsed);
    const ash__motion velocity =
        ash__motion_along(&body->velocity, &body->acceleration, pair->horizon);
    const v4 position = v4_sub(v4_of(body->pose.position), v4_of(pair->bodies[0]->pose.position));
    ash__placement *placed = &pair->places[side];

    pair->moved[side] = moved;
    placed->collider = body->collider;
    placed->chassis = &body->chassis;
    placed->centre = v4_add(v4_add(position, body->arm), moved.linear);
    placed->travel = ash__motion_scale(&velocity, pair->horizon);

    if (body->collider) {
        placed->axes = elapsed > 0 ? ash__frame_of(ash__turned(body->pose.rotation, moved.angular))
                                   : body->axes;
        placed->corner =
            v4_sub(placed->centre, ash__frame_apply(&placed->axes, body->collider->centre));
    }
}

static float friction_between(const ash__rigid *first, const ash__rigid *second) {
    if (first->has_material && second->has_material) {
        return sqrtf(first->material.friction * second->material.friction);
    }
    return (first->has_material ? first : second)->material.friction;
}

static void find_points(const meeting *now, ash__pair *pair, ash__manifold *manifold) {
    const v4 origin = v4_of(now->bodies[0]->pose.position);
    const ash_ground *ground = &now->stage->ground;

    if (pair->bodies[1] != ASH__GROUND) {
        ash__probe_shapes(manifold, now->places, 0);
        ash__manifold_part(manifold, now->places, &pair->overlap, now->horizon);
    } else if (pair->with_walls) {
        ash__touch_walls(manifold, ground, origin, &now->places[0], &pair->overlap, now->horizon);
    } else {
        ash__touch_surface(manifold, ground, origin, &now->places[0]);
    }
    ash__manifold_reduce(manifold);
}

static bool collide(const ash__stage *stage, ash__pair *pair, ash__constraints *list,
                    ash__impulses previous, float elapsed, float horizon) {
    meeting now;
    now.stage = stage;
    now.bodies[0] = &stage->bodies[pair->bodies[0]];
    now.bodies[1] = &stage->bodies[pair->bodies[1]];
    now.horizon = horizon;
    place(&now, 0, elapsed);
    place(&now, 1, elapsed);

    ash__manifold manifold;
    ash__manifold_start(&manifold, &now.places[0].axes, previous);
    find_points(&now, pair, &manifold);

    pair->list = list;
    pair->start = list->count;
    pair->count = manifold.count + manifold.extra_count;
    if (!ash_list_reserve(stage->allocator, list, (size_t)list->count + pair->count)) {
        pair->count = 0;
        return false;
    }

    now.friction = friction_between(now.bodies[0], now.bodies[1]);
    now.softness = now.bodies[1]->is_dynamic ? softness_of(30, 10, stage->substep)
                                             : softness_of(60, 5, stage->substep);
    for (uint32_t i = 0; i < pair->count; i++) {
        constrain(&now,
                  i < manifold.count ? &manifold.points[i] : &manifold.extras[i - manifold.count],
                  previous, &list->items[list->count++]);
    }
    return true;
}

/* Says whether points that were chosen for a whole tick would not last it. */
static bool is_violent(const ash__stage *stage, const ash__pair *pair) {
    const ash__rigid *first = &stage->bodies[pair->bodies[0]];
    const ash__rigid *second = &stage->bodies[pair->bodies[1]];
    const ash__constraint *constraints = ash__constraints_of(pair);
    const float radius = second->collider ? second->collider->radius : INFINITY;
    const float block = 2 * ASH_MIN(first->collider->radius, radius);
    const float spin = v4_length(v4_sub(first->velocity.angular, second->velocity.angular));

    for (uint32_t i = 0; i < pair->count; i++) {
        if (constraints[i].closing * stage->tick > block || spin * stage->tick > MAX_TURN) {
            return true;
        }
    }
    return false;
}

bool ash__contact_find(const ash__stage *stage, ash__pair *pair, ash__constraints *list) {
    const ash__impulses all = stage->bodies[pair->bodies[0]].impulses;
    const ash_entity other = ash__pair_other(stage, pair);
    ash__impulses previous = {NULL, 0};

    for (uint32_t i = 0; i < all.count; i++) {
        if (all.items[i].other.bits == other.bits) {
            previous.items = previous.count++ ? previous.items : &all.items[i];
        }
    }

    const ash__impulse *overlap = ash__impulse_find(previous, ASH__OVERLAP_KEY);
    if (overlap) {
        pair->overlap = (ash__overlap){overlap->normal, v4_of(overlap->friction)};
    }

    const bool found = collide(stage, pair, list, previous, 0, stage->tick);
    pair->is_violent = is_violent(stage, pair);
    return found;
}

bool ash__contact_renew(const ash__stage *stage, ash__pair *pair, ash__constraints *list,
                        float elapsed) {
    ash__impulse impulses[ASH__MAX_IMPULSES];
    const ash__impulses previous = {impulses, ash__contact_impulses(stage, pair, impulses)};

    return collide(stage, pair, list, previous, elapsed, stage->substep);
}

uint32_t ash__contact_impulses(const ash__stage *stage, const ash__pair *pair,
                               ash__impulse *impulses) {
    const ash_entity other = ash__pair_other(stage, pair);
    const ash__constraint *point = ash__constraints_of(pair);
    uint32_t count = 0;

    for (uint32_t i = 0; i < pair->count; i++, point++) {
        const v4 friction = v4_along(v4_scale(point->rows[1].axis, point->impulses[1]),
                                     point->rows[2].axis, point->impulses[2]);

        if (point->impulses[0] > 0 && !ash__is_impact(point)) {
            impulses[count++] =
                (ash__impulse){other, point->key, point->impulses[0], v4_vec3(friction)};
        }
    }

    if (pair->overlap.seconds > 0) {
        impulses[count++] = (ash__impulse){other, ASH__OVERLAP_KEY, pair->overlap.seconds,
                                           v4_vec3(pair->overlap.axis)};
    }
    return count;
}

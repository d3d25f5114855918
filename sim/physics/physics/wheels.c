/* wheels.c: where a machine's springs are, and what its controls ask of them.
 *
 * Each side of a machine has four stations along its length, and each station a spring under its
 * lowest living tread, if it has one. That serves cars, tracks and models with no wheels alike.
 * Every wheel steers: it aims for the velocity that its point would have in the turn asked for. */
#include "sim/physics/physics/wheels.h"

#include "sim/machines/machines/driving.h"

/* ---- Stations ---- */

static void bound_treads(const ash__collider *collider, v4 *low, v4 *high) {
    *low = v4_all(FLT_MAX);
    *high = v4_all(0);

    for (uint32_t number = 0; number < collider->brick_count; number++) {
        const uint64_t treads =
            collider->bricks[number].treads & collider->source.grid->bricks[number].cells;

        if (treads) {
            ash__bound_cells(collider->bricks[number].corner, treads, low, high);
        }
    }
}

static void find_wheels(ash__collider *collider) {
    v4 low;
    v4 high;
    bound_treads(collider, &low, &high);

    const v4 size = v4_sub(high, low);
    v4 best[ASH__MAX_WHEELS]; /* The height of each station's tread, and how far it is from ideal.
                               */
    uint32_t places[ASH__MAX_WHEELS];
    memset(places, 0xff, sizeof places);

    for (uint32_t number = 0; number < collider->brick_count; number++) {
        const ash__features *brick = &collider->bricks[number];

        for (uint64_t left = brick->treads & brick->open[5]; left; left &= left - 1) {
            const uint32_t place = ASH__BRICK_CELLS * number + ash__lowest_bit(left);
            const v4 at = v4_add(v4_sub(ash__cell_of(collider, place), low), v4_all(0.5F));
            const uint32_t station = (uint32_t)(at.at[0] * (float)ASH__WHEEL_STATIONS / size.at[0]);
            const uint32_t side = 2 * at.at[1] > size.at[1];

            const float x = at.at[0] - size.at[0] * (float)station / (ASH__WHEEL_STATIONS - 1);
            const float y = at.at[1] - size.at[1] * (float)side;
            const v4 score = v4_make(at.at[2], x * x + y * y, 0);
            const uint32_t i = 2 * station + side;

            if (places[i] == ASH__NOWHERE || score.at[0] < best[i].at[0] ||
                (score.at[0] == best[i].at[0] && score.at[1] < best[i].at[1])) {
                best[i] = score;
                places[i] = place;
            }
        }
    }

    collider->wheel_count = 0;
    for (uint32_t i = 0; i < ASH__MAX_WHEELS; i++) {
        if (places[i] != ASH__NOWHERE) {
            collider->wheels[collider->wheel_count++] = places[i];
        }
    }
    collider->knows_wheels = true;
}

/* Counts the wheels that reach level ground, at least as one. */
static float count_bearing(const ash__collider *collider, float sag) {
    float lowest = INFINITY;
    float count = 0;

    for (uint32_t i = 0; i < collider->wheel_count; i++) {
        lowest = ASH_MIN(lowest, ash__cell_middle(collider, collider->wheels[i]).at[2]);
    }
    for (uint32_t i = 0; i < collider->wheel_count; i++) {
        count += ash__cell_middle(collider, collider->wheels[i]).at[2] <= lowest + sag ? 1.0F : 0;
    }
    return ASH_MAX(count, 1);
}

/* ---- The chassis ---- */

/* A spring that is given by its frequency holds the same height, whatever mass is lost. */
static void set_springs(ash__rigid *body, const ash_handling *handling, float gravity) {
    const float length = 2 * v4_most(ash__collider_half_size(body->collider));
    const float rate = 2 * ASH_PI * ASH_MAX(ash__or_default(handling->frequency, 1.5F), 0.25F);
    const float sag = gravity / (rate * rate);
    const float load = body->mass / count_bearing(body->collider, sag);

    body->chassis.reach = ash__or_default(handling->clearance, ASH_MAX(length / 40, 0.06F)) + sag;
    body->chassis.stiffness = load * rate * rate;
    body->chassis.damping = 2 * ash__or_default(handling->damping, 0.5F) * load * rate;
}

static void set_drive(const ash_world *world, ash__rigid *body, const ash_controls *controls,
                      const ash_handling *handling) {
    const ash__engine engine = ash__engine_of(world, body->entity);
    const ash__effort effort =
        ash__effort_of(&engine, controls, v4_dot(body->velocity.linear, body->axes.axes[0]));

    ash__chassis *chassis = &body->chassis;
    chassis->speed = effort.speed;
    chassis->acceleration = effort.acceleration;
    chassis->yaw_rate = effort.yaw_rate;
    chassis->yaw_acceleration = 4 * engine.turn_rate;
    chassis->grip = ash__or_default(handling->grip, 1.2F);
}

void ash__chassis_set(const ash_world *world, ash__rigid *body, const ash_controls *controls,
                      const ash_handling *handling, float gravity) {
    static const ash_handling plain = {0};
    ash__collider *collider = body->collider;
    if (!collider->source.grid || !(controls || collider->traits.wheels)) {
        return;
    }

    if (!collider->knows_wheels) {
        find_wheels(collider);
    }
    body->chassis.rolls = true;
    set_springs(body, handling ? handling : &plain, gravity);
    set_drive(world, body, controls, handling ? handling : &plain);
}

/* ---- Tyres ---- */

bool ash__is_tyre(const ash__placement *body, uint32_t place, v4 normal) {
    return body->chassis->rolls && v4_dot(normal, body->axes.axes[2]) > 0.5F &&
           body->collider->bricks[place / ASH__BRICK_CELLS].treads >> place % ASH__BRICK_CELLS & 1;
}

bool ash__is_dragged(const ash__placement *body, v4 normal) {
    return body->chassis->rolls && (body->chassis->speed != 0 || body->chassis->yaw_rate != 0) &&
           v4_dot(normal, body->axes.axes[2]) > 0.5F;
}

static float approach(float value, float goal, float most) {
    return value + ash_clamp(goal - value, -most, most);
}

v4 ash__tyre_velocity(const ash__placement *body, v4 position, v4 normal, v4 sliding, v4 spin,
                      float seconds) {
    const ash__chassis *chassis = body->chassis;
    const v4 forward = body->axes.axes[0];
    const v4 up = body->axes.axes[2];
    const v4 ahead = v4_unit(v4_along(forward, normal, -v4_dot(forward, normal)));
    const v4 around = v4_cross(up, v4_sub(position, body->centre));

    const float yaw_rate = v4_dot(spin, up);
    const float speed = v4_dot(v4_along(sliding, around, -yaw_rate), ahead);

    return v4_along(
        v4_scale(ahead, approach(speed, chassis->speed, chassis->acceleration * seconds)), around,
        approach(yaw_rate, chassis->yaw_rate, chassis->yaw_acceleration * seconds));
}

/* movement_posts.c: leads a walker round a post, which is a mover of speed 0.
 *
 * Paths know nothing of posts, and a post gives no way, so a push alone can pin a walker between it
 * and a wall. The walker follows a ring of fixed points instead, on a side that is clear all the
 * way round. Because the points are fixed, each tick chooses the same side with nothing remembered.
 */
#include "sim/ai/movement_private.h"

enum { RING_POINTS = 16 };

/* As shares of the ring's radius: half the gap between two points, and how near counts as on one.
 */
static const float half_gap = 0.2F;
static const float on_point = 0.02F;

static ash_vec3 ring_direction(uint32_t index) {
    static const float cosines[RING_POINTS] = {
        1,  0.92388F,  0.70711F,  0.38268F,  0, -0.38268F, -0.70711F, -0.92388F,
        -1, -0.92388F, -0.70711F, -0.38268F, 0, 0.38268F,  0.70711F,  0.92388F};

    return ash_vec3_make(cosines[index % RING_POINTS], cosines[(index + 12) % RING_POINTS], 0);
}

static ash_vec3 over_ground(ash_vec3 from, ash_vec3 to) {
    return ash_vec3_make(to.x - from.x, to.y - from.y, 0);
}

bool ash__post_is_passed(const ash__post *post, ash_vec3 point, ash_vec3 aim) {
    const float aim_to_ring = fabsf(ash_vec3_length(over_ground(post->centre, aim)) - post->ring);

    return ash_vec3_dot(over_ground(point, aim), over_ground(post->centre, point)) >= 0 ||
           ash__within(point, aim, aim_to_ring + half_gap * post->ring);
}

static bool is_clear(const ash__walker *walker, ash_vec3 from, ash_vec3 to) {
    return !walker->ground || ash__ground_walkable(walker->ground, from, to);
}

typedef struct probe {
    const ash__post *post;
    ash_vec3 point;
    float radius;
} probe;

static bool is_in_the_way(void *user, const ash_spatial_point *other) {
    const probe *at = user;

    return other->entity.bits != at->post->entity.bits &&
           ash__within(at->point, ash_vec3_make(other->x, other->y, 0),
                       at->radius + ash__body_of(other).radius);
}

static bool meets_another_post(const ash__walker *walker, const ash__post *post, ash_vec3 point) {
    probe at = {post, point, walker->mover->radius};
    const ash_spatial_area area = {.x = point.x,
                                   .y = point.y,
                                   .radius = at.radius + walker->largest_radius,
                                   .layers = ASH__FIXED,
                                   .accept = is_in_the_way,
                                   .user = &at};
    const ash_spatial_point *other = NULL;

    return ash_spatial_within(walker->survey, &area, &other, 1) > 0;
}

/* Returns the first point of the ring that lies ahead of a direction from its centre. */
static uint32_t first_point(ash_vec3 direction, bool clockwise) {
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < RING_POINTS; i++) {
        if (ash_vec3_dot(direction, ring_direction(i)) >
            ash_vec3_dot(direction, ring_direction(nearest))) {
            nearest = i;
        }
    }

    const float turn = ash_vec3_cross(direction, ring_direction(nearest)).z;
    if (clockwise) {
        return turn < -on_point ? nearest : nearest + RING_POINTS - 1;
    }
    return turn > on_point ? nearest : nearest + 1;
}

static bool side_is_clear(const ash__walker *walker, const ash__post *post, bool clockwise,
                          ash_vec3 *next) {
    const ash_vec3 aim = walker->mover->aim;
    ash_vec3 from = walker->position;
    uint32_t index = first_point(ash_vec3_normalize(over_ground(post->centre, from)), clockwise);

    for (uint32_t passed = 0; passed < RING_POINTS; passed++) {
        const ash_vec3 to =
            ash_vec3_add(post->centre, ash_vec3_scale(ring_direction(index), post->ring));
        if (!is_clear(walker, from, to) || meets_another_post(walker, post, to)) {
            return false;
        }

        *next = passed == 0 ? to : *next;
        if (ash__post_is_passed(post, to, aim)) {
            return is_clear(walker, to, aim);
        }
        from = to;
        index += clockwise ? RING_POINTS - 1 : 1;
    }
    return false;
}

bool ash__way_round(const ash__walker *walker, const ash__post *post, ash_vec3 *next) {
    const bool clockwise_is_shorter = ash_vec3_cross(over_ground(post->centre, walker->position),
                                                     over_ground(post->centre, walker->mover->aim))
                                          .z < 0;

    return side_is_clear(walker, post, clockwise_is_shorter, next) ||
           side_is_clear(walker, post, !clockwise_is_shorter, next);
}

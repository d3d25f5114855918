/* movement_private.h: what the parts of walking share: one mover, and its view of the others. */
#ifndef ASH_MOVEMENT_PRIVATE_H
#define ASH_MOVEMENT_PRIVATE_H

#include "sim/ai/movement.h"
#include "sim/ai/paths_private.h"
#include "sim/ai/spatial.h"

/* The layers of the survey. */
enum { ASH__WALKING = 1 << 0, ASH__ARRIVED = 1 << 1, ASH__FIXED = 1 << 2 };

/* What the `value` of a point in the survey holds. */
typedef struct ash__mover_body {
    float radius;
    uint32_t order;
} ash__mover_body;

static inline ash__mover_body ash__body_of(const ash_spatial_point *point) {
    ash__mover_body body;
    memcpy(&body, &point->value, sizeof body);
    return body;
}

/* One mover's row, and what it may read while other rows are being written. */
typedef struct ash__walker {
    ash_world *world;
    const ash__ground *ground;    /* NULL with no terrain. */
    const ash_pathfinder *finder; /* Its regions. NULL too if the survey found nobody walking. */
    const ash_spatial *survey;
    float largest_radius;
    ash_entity entity;
    ash_vec3 position;
    ash_mover *mover;
    ash_path *path;
} ash__walker;

static inline bool ash__within(ash_vec3 first, ash_vec3 second, float distance) {
    const float dx = first.x - second.x;
    const float dy = first.y - second.y;

    return dx * dx + dy * dy <= distance * distance;
}

/* Updates a walking mover's aim and asks for the paths that it needs. Returns its new state. */
ash_move_state ash__steer(const ash__walker *walker);

/* ---- movement_goal.c ---- */

/* Moves a cell to the nearest open one, or returns false if none is within ASH_MAX_GOAL_SHIFT. */
bool ash__shift_to_open(const ash__ground *ground, ash_cell *cell);

/* Gives the point to walk straight to: the goal, or if that is barred, the place on the line to it
 * that is within range. Returns false if the line is barred before that. */
bool ash__straight_to_goal(const ash__walker *walker, ash_vec3 *point);

/* For a goal that no path from `here` reaches: gives the place to go to instead, or returns false.
 */
bool ash__find_stand_in(const ash__walker *walker, ash_cell here, ash_vec3 *point, ash_cell *cell);

/* ---- movement_posts.c ---- */

/* A mover of speed 0, as one walker meets it. */
typedef struct ash__post {
    ash_entity entity;
    ash_vec3 centre;
    float ring; /* How far from the centre the walker goes round. */
} ash__post;

/* True when going on round the post would bring a walker at `point` no nearer its aim. */
bool ash__post_is_passed(const ash__post *post, ash_vec3 point, ash_vec3 aim);

/* Gives the next point on the way round, or returns false if both sides are barred. */
bool ash__way_round(const ash__walker *walker, const ash__post *post, ash_vec3 *next);

#endif

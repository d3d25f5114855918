/* steer.h: one mover as it takes its step, and the choice of the point that it aims for. */
#ifndef ASH_MOVEMENT_STEER_H
#define ASH_MOVEMENT_STEER_H

#include "sim/ai/movement.h"
#include "sim/ai/pathfinder/grid.h"
#include "sim/ai/spatial.h"
#include "sim/ai/terrain_private.h"

/* One mover's row, and what it may read while other rows are being written. */
typedef struct ash__walker {
    ash_world *world;
    const ash__ground *ground;    /* NULL with no terrain. */
    const ash_pathfinder *finder; /* Its regions. NULL too if nobody was walking. */
    const ash_spatial *broad_phase;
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

#endif

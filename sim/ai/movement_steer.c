/* movement_steer.c: picks the point that a mover walks straight towards: its goal if nothing is in
 * the way, or else the farthest of its path's next turns that it has a clear line to. So a mover
 * needs no path in the open, and does not keep to the grid's eight directions. */
#include "sim/ai/movement_private.h"
#include "sim/ai/paths_private.h"

enum { CORNERS_AHEAD = 4, LEAST_AIM_TICKS = 6, AIM_TICKS_SPREAD = 8 };

/* Moves a cell to the nearest open one, or returns false if there is none within the limit. */
static bool shift_to_open(const ash__ground *ground, ash_cell *cell) {
    const ash_cell centre = *cell;
    int32_t least = ASH_MAX_GOAL_SHIFT * ASH_MAX_GOAL_SHIFT + 1;
    bool found = false;

    for (int32_t ring = 0; ring * ring < least; ring++) {
        for (int32_t dy = -ring; dy <= ring; dy++) {
            const int32_t stride = dy == -ring || dy == ring ? 1 : 2 * ring;
            for (int32_t dx = -ring; dx <= ring; dx += stride) {
                const ash_cell other = {centre.x + dx, centre.y + dy};
                if (dx * dx + dy * dy < least && ash__ground_is_open(ground, other)) {
                    least = dx * dx + dy * dy;
                    *cell = other;
                    found = true;
                }
            }
        }
    }
    return found;
}

/* Moves a point on blocked ground to the middle of the nearest open cell, and gives its cell. */
static bool find_footing(const ash__ground *ground, ash_vec3 *point, ash_cell *cell) {
    *cell = ash_terrain_cell(&ground->terrain, *point);
    if (ash__ground_is_open(ground, *cell)) {
        return true;
    }
    if (!shift_to_open(ground, cell)) {
        return false;
    }

    *point = ash_terrain_centre(&ground->terrain, *cell);
    return true;
}

/* Spreads the movers of one order over several ticks. */
static void take_aim(const ash__walker *walker, ash_vec3 point) {
    walker->mover->aim = point;
    walker->mover->aimed = (uint16_t)(LEAST_AIM_TICKS + walker->entity.bits % AIM_TICKS_SPREAD);
}

/* Returns false when the mover has no clear line to its path. */
static bool aim_along_path(const ash__walker *walker, ash_cell here) {
    ash_cell corners[CORNERS_AHEAD];
    uint32_t count = ash__path_corners(walker->world, walker->entity, walker->path, here, corners,
                                       CORNERS_AHEAD);

    while (count-- > 0) {
        const ash_vec3 point = ash_terrain_centre(&walker->ground->terrain, corners[count]);
        if (ash__same_cell(corners[count], here)) {
            return false;
        }
        if (ash__ground_walkable(walker->ground, walker->position, point)) {
            walker->path->next += walker->path->field.bits == 0 ? count : 0;
            walker->path->start = here;
            take_aim(walker, point);
            return true;
        }
    }
    return false;
}

/* While it waits, a mover goes on to its old aim. It also makes what use it can of a path to an
 * old goal, or it would never set off after a target that keeps changing cell. */
static ash_move_state follow_path(const ash__walker *walker, ash_cell here, ash_cell goal) {
    ash_path *path = walker->path;
    const bool same_goal = ash__same_cell(path->goal, goal);

    if (path->state == ASH_PATH_WANTED || path->state == ASH_PATH_WAITING) {
        return ASH_MOVE_WALKING;
    }
    if (path->state == ASH_PATH_UNREACHABLE && same_goal &&
        ash__ground_is_open(walker->ground, path->start)) {
        return ASH_MOVE_UNREACHABLE;
    }

    if (!aim_along_path(walker, here) || !same_goal) {
        *path = (ash_path){.state = ASH_PATH_WANTED, .start = here, .goal = goal};
    }
    return ASH_MOVE_WALKING;
}

static ash_move_state choose_aim(const ash__walker *walker) {
    const ash__ground *ground = walker->ground;
    ash_vec3 start = walker->position;
    ash_vec3 end = walker->mover->goal;
    ash_cell here;
    ash_cell goal;
    if (!find_footing(ground, &start, &here) || !find_footing(ground, &end, &goal)) {
        return ASH_MOVE_UNREACHABLE;
    }

    if (!ash__same_cell(here, ash_terrain_cell(&ground->terrain, walker->position))) {
        take_aim(walker, start); /* Something was built on it: it walks out first. */
        return ASH_MOVE_WALKING;
    }
    if (!ash__ground_walkable(ground, start, end)) {
        return follow_path(walker, here, goal);
    }

    walker->path->state = ASH_PATH_NONE;
    take_aim(walker, end);
    const bool shifted = !ash__within(end, walker->mover->goal, 0);
    return shifted && ash__within(start, end, walker->mover->radius) ? ASH_MOVE_ARRIVED
                                                                     : ASH_MOVE_WALKING;
}

ash_move_state ash__steer(const ash__walker *walker) {
    ash_mover *mover = walker->mover;
    if (ash__within(walker->position, mover->goal,
                    mover->range > 0 ? mover->range : mover->radius)) {
        return ASH_MOVE_ARRIVED;
    }
    if (!walker->ground) {
        mover->aim = mover->goal;
        return ASH_MOVE_WALKING;
    }

    if (mover->aimed > 0 && !ash__within(walker->position, mover->aim, mover->radius)) {
        mover->aimed--;
        return ASH_MOVE_WALKING;
    }
    mover->aimed = 0;
    return choose_aim(walker);
}

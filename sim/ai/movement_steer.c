/* movement_steer.c: picks the point that a mover walks straight towards: its goal if nothing is in
 * the way, or else the farthest of its path's next turns that it has a clear line to. So a mover
 * needs no path in the open, and does not keep to the grid's eight directions. */
#include "sim/ai/movement_private.h"

enum { CORNERS_AHEAD = 4, LEAST_AIM_TICKS = 6, AIM_TICKS_SPREAD = 8 };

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

    if (!aim_along_path(walker, here) || !same_goal) {
        *path = (ash_path){.state = ASH_PATH_WANTED, .start = here, .goal = goal};
    }
    return ASH_MOVE_WALKING;
}

/* Something was built on it, so it walks out first. */
static ash_move_state walk_out(const ash__walker *walker, ash_cell cell) {
    if (!ash__shift_to_open(walker->ground, &cell)) {
        return ASH_MOVE_UNREACHABLE;
    }

    take_aim(walker, ash_terrain_centre(&walker->ground->terrain, cell));
    return ASH_MOVE_WALKING;
}

static ash_move_state walk_straight(const ash__walker *walker, ash_vec3 point) {
    walker->path->state = ASH_PATH_NONE;
    take_aim(walker, point);
    return ASH_MOVE_WALKING;
}

static ash_move_state choose_aim(const ash__walker *walker) {
    const ash__ground *ground = walker->ground;
    const ash_mover *mover = walker->mover;
    const ash_cell here = ash_terrain_cell(&ground->terrain, walker->position);
    if (!ash__ground_is_open(ground, here)) {
        return walk_out(walker, here);
    }

    ash_vec3 end;
    if (ash__straight_to_goal(walker, &end)) {
        return walk_straight(walker, end);
    }
    if (!walker->finder) {
        return ASH_MOVE_WALKING;
    }

    ash_cell goal = ash_terrain_cell(&ground->terrain, mover->goal);
    if (ash__connected(walker->finder, here, goal)) {
        return follow_path(walker, here, goal);
    }
    if (!ash__find_stand_in(walker, here, &end, &goal)) {
        return ASH_MOVE_UNREACHABLE;
    }
    if (!ash__ground_walkable(ground, walker->position, end)) {
        return follow_path(walker, here, goal);
    }

    /* A stand-in that is within range ends the walk by that, and not by being near. */
    const bool is_there = ash__within(walker->position, end, mover->radius) &&
                          !ash__within(end, mover->goal, mover->range);
    return is_there ? ASH_MOVE_ARRIVED : walk_straight(walker, end);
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

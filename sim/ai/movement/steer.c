/* steer.c: picks the point that a mover walks straight towards. That is its goal if nothing is in
 * the way, or else the farthest of its path's next turns that it has a clear line to. So a mover
 * needs no path in the open, and does not keep to the grid's eight directions. It runs in parallel
 * pieces, and writes only the mover's own components. */
#include "sim/ai/movement/steer.h"

#include "sim/ai/paths/follow.h"

static const ash_mover default_mover = {.speed = 4, .radius = 0.4F};
ASH_COMPONENT_WITH(ash_mover, 0, &default_mover, ASH_FIELD(ash_mover, speed),
                   ASH_FIELD(ash_mover, radius), ASH_FIELD(ash_mover, state),
                   ASH_FIELD(ash_mover, order), ASH_FIELD(ash_mover, range),
                   ASH_FIELD_AS(ash_mover, goal, ASH_F32), ASH_FIELD_AS(ash_mover, aim, ASH_F32),
                   ASH_FIELD(ash_mover, aimed), ASH_FIELD(ash_mover, rested));

/* ---- Goals that cannot be walked onto ---- */

/* A mover keeps this far inside a cell or a range, so that rounding cannot leave it outside. */
static const float margin = 1.0F / 16;

/* Moves a cell to the nearest open one, or returns false if none is within ASH_MAX_GOAL_SHIFT. It
 * searches square rings outwards, until no cell of a ring could be nearer than the best. */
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

/* Gives the point to walk straight to: the goal, or if that is barred, the place on the line to it
 * that is within range. Returns false if the line is barred before that. */
static bool straight_to_goal(const ash__walker *walker, ash_vec3 *point) {
    const ash_mover *mover = walker->mover;
    const float range = mover->range - margin * walker->ground->terrain.cell_size;
    *point = mover->goal;
    if (!(range > 0)) {
        return ash__ground_walkable(walker->ground, walker->position, *point);
    }

    const ash_vec3 back = {walker->position.x - mover->goal.x, walker->position.y - mover->goal.y,
                           0};
    const ash_vec3 in_range =
        ash_vec3_add(mover->goal, ash_vec3_scale(ash_vec3_normalize(back), range));
    if (!ash__ground_walkable(walker->ground, walker->position, in_range)) {
        return false;
    }

    *point = ash__ground_walkable(walker->ground, in_range, mover->goal) ? mover->goal : in_range;
    return true;
}

/* A search for the reachable cell that is nearest a goal. Its distances are in cells, and run from
 * the goal to the nearest point of a cell. */
typedef struct search {
    const ash__walker *walker;
    ash_cell home;
    float x, y; /* The goal. */
    ash_cell best;
    float least;     /* The square of its distance. */
    bool is_settled; /* The mover is bound for it already, and does not turn away for an equal. */
} search;

static float gap_to(float at, int32_t cell) {
    return at - ash_clamp(at, (float)cell, (float)cell + 1);
}

static float squared_distance(const search *self, ash_cell cell) {
    const float dx = gap_to(self->x, cell.x);
    const float dy = gap_to(self->y, cell.y);

    return dx * dx + dy * dy;
}

static int32_t squared_steps(ash_cell from, ash_cell to) {
    return (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y);
}

/* Of two banks that are equally near the goal, it takes the one that is nearer the mover. */
static void consider(search *self, ash_cell cell) {
    const float distance = squared_distance(self, cell);
    const bool wins_tie = distance == self->least && !self->is_settled &&
                          squared_steps(self->home, cell) < squared_steps(self->home, self->best);

    if (distance < self->least || wins_tie) {
        self->best = cell;
        self->least = distance;
        self->is_settled = false;
    }
}

/* Offers the nearest cell of each reachable span in a row. Returns false when the whole row is
 * farther than the best cell. */
static bool search_row(search *self, int32_t y) {
    const float dy = gap_to(self->y, y);
    if (dy * dy > self->least) {
        return false;
    }

    const int32_t column = (int32_t)self->x;
    const int32_t spread = (int32_t)sqrtf(self->least - dy * dy) + 2;
    ash__row_span span = {.last = column - spread - 1};

    while (ash__next_span(self->walker->finder, self->home, y, column + spread, &span)) {
        consider(self, (ash_cell){ASH_MAX(span.first, ASH_MIN(column, span.last)), y});
    }
    return true;
}

/* Returns the cell nearest the goal that a path joins to `home`. It starts from where the mover is
 * already going, which is usually the answer, and so bounds the rows to read. */
static ash_cell nearest_reachable(search *self) {
    const int32_t row = (int32_t)self->y;
    const ash__walker *walker = self->walker;
    const ash_cell bound_for = walker->path->state != ASH_PATH_NONE
                                   ? walker->path->goal
                                   : ash_terrain_cell(&walker->ground->terrain, walker->mover->aim);

    self->best = ash__connected(walker->finder, self->home, bound_for) ? bound_for : self->home;
    self->least = squared_distance(self, self->best);
    self->is_settled = true;

    for (int32_t step = 0;; step++) {
        const bool below = search_row(self, row - step);
        const bool above = search_row(self, row + step + 1);
        if (!below && !above) {
            return self->best;
        }
    }
}

/* For a goal that no path from `here` reaches: gives the place to go to instead. Returns false if
 * that is out of range, and the goal is open ground or lies deep in blocked ground. */
static bool find_substitute_goal(const ash__walker *walker, ash_cell here, ash_vec3 *point,
                                 ash_cell *cell) {
    const ash_terrain *terrain = &walker->ground->terrain;
    const ash_vec3 goal = walker->mover->goal;
    const float size = terrain->cell_size;

    /* A goal off the grid counts as lying just outside it. */
    search found = {
        .walker = walker,
        .home = here,
        .x = ash_clamp((goal.x - terrain->origin.x) / size, -0.5F, (float)terrain->width + 0.5F),
        .y = ash_clamp((goal.y - terrain->origin.y) / size, -0.5F, (float)terrain->height + 0.5F)};
    *cell = nearest_reachable(&found);

    const ash_vec3 centre = ash_terrain_centre(terrain, *cell);
    const float half = (0.5F - margin) * size;
    *point = ash_vec3_make(ash_clamp(goal.x, centre.x - half, centre.x + half),
                           ash_clamp(goal.y, centre.y - half, centre.y + half), centre.z);
    if (walker->mover->range > 0 && ash__within(*point, goal, walker->mover->range)) {
        return true;
    }

    ash_cell nearest_open = {(int32_t)floorf(found.x), (int32_t)floorf(found.y)};
    *point = centre;
    return !ash__ground_is_open(walker->ground, nearest_open) &&
           shift_to_open(walker->ground, &nearest_open);
}

/* ---- Aiming ---- */

enum { CORNERS_AHEAD = 4, LEAST_AIM_TICKS = 6, AIM_TICKS_SPREAD = 8 };

/* The wait differs by entity, so that the movers of one order do not all aim again in one tick. */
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
            /* The waypoints that it cuts past are done with. A field has no such index. */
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
    if (!shift_to_open(walker->ground, &cell)) {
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

/* Tries the cheapest way first: a straight line, a path to the goal, and then a substitute goal. */
static ash_move_state choose_aim(const ash__walker *walker) {
    const ash__ground *ground = walker->ground;
    const ash_mover *mover = walker->mover;
    const ash_cell here = ash_terrain_cell(&ground->terrain, walker->position);
    if (!ash__ground_is_open(ground, here)) {
        return walk_out(walker, here);
    }

    ash_vec3 end;
    if (straight_to_goal(walker, &end)) {
        return walk_straight(walker, end);
    }
    if (!walker->finder) {
        return ASH_MOVE_WALKING;
    }

    ash_cell goal = ash_terrain_cell(&ground->terrain, mover->goal);
    if (ash__connected(walker->finder, here, goal)) {
        return follow_path(walker, here, goal);
    }
    if (!find_substitute_goal(walker, here, &end, &goal)) {
        return ASH_MOVE_UNREACHABLE;
    }
    if (!ash__ground_walkable(ground, walker->position, end)) {
        return follow_path(walker, here, goal);
    }

    /* A substitute goal that is within range ends the walk by that, and not by being near. */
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

    /* Lines of sight are costly, so an aim is kept for some ticks, or until it is reached. */
    if (mover->aimed > 0 && !ash__within(walker->position, mover->aim, mover->radius)) {
        mover->aimed--;
        return ASH_MOVE_WALKING;
    }
    mover->aimed = 0;
    return choose_aim(walker);
}

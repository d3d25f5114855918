/* movement_goal.c: finds where a mover should stand for a goal that it cannot walk onto. Distances
 * here are in cells, and run from the goal to the nearest point of a cell. */
#include "sim/ai/movement_private.h"

/* A mover keeps this far inside a cell or a range, so that rounding cannot leave it outside. */
static const float margin = 1.0F / 16;

bool ash__shift_to_open(const ash__ground *ground, ash_cell *cell) {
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

bool ash__straight_to_goal(const ash__walker *walker, ash_vec3 *point) {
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

/* Returns false when the whole row is farther than the best cell. */
static bool search_row(search *self, int32_t y) {
    const float dy = gap_to(self->y, y);
    if (dy * dy > self->least) {
        return false;
    }

    const int32_t column = (int32_t)self->x;
    const int32_t spread = (int32_t)sqrtf(self->least - dy * dy) + 2;
    ash__span span = {.last = column - spread - 1};

    while (ash__next_span(self->walker->finder, self->home, y, column + spread, &span)) {
        consider(self, (ash_cell){ASH_MAX(span.first, ASH_MIN(column, span.last)), y});
    }
    return true;
}

/* Returns the cell nearest the goal that a path joins to `home`. */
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

bool ash__find_stand_in(const ash__walker *walker, ash_cell here, ash_vec3 *point, ash_cell *cell) {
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
           ash__shift_to_open(walker->ground, &nearest_open);
}

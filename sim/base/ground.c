/* ground.c: heights, normals and rays, worked out from whatever grid of cells a provider gives. */
#include "sim/base/ground.h"

/* ---- Providers ---- */

typedef struct providers {
    ash_ground_provider *items[ASH_MAX_GROUND_PROVIDERS];
    uint32_t count;
} providers;

static const ash_module ground_module = {.name = "ground", .size = sizeof(providers)};

ash_status ash_ground_provide(ash_world *world, ash_ground_provider *provider, ash_error *err) {
    if (!provider) {
        return ash_fail(err, ASH_INVALID, "the ground's provider is null");
    }
    ASH_TRY(ash_install(world, &ground_module, NULL, err));

    providers *self = ash_module_get(world, &ground_module);
    for (uint32_t i = 0; i < self->count; i++) {
        if (self->items[i] == provider) {
            return ASH_OK;
        }
    }

    if (self->count == ASH_MAX_GROUND_PROVIDERS) {
        return ash_fail(err, ASH_LIMIT, "a world has at most %d providers of ground",
                        ASH_MAX_GROUND_PROVIDERS);
    }
    self->items[self->count++] = provider;
    return ASH_OK;
}

static ash_ground_cell level_cell(const ash_ground *ground, int32_t column, int32_t row) {
    (void)ground;
    (void)column;
    (void)row;
    return (ash_ground_cell){0, 0};
}

ash_ground ash_ground_get(const ash_world *world) {
    const providers *self = ash_module_get(world, &ground_module);

    for (uint32_t i = self ? self->count : 0; i > 0; i--) {
        ash_ground ground = {0};
        if (self->items[i - 1](world, &ground)) {
            return ground;
        }
    }
    return (ash_ground){
        .cell_size = 1, .columns = 1, .rows = 1, .cell = level_cell, .is_bare = true};
}

/* ---- The surface ---- */

ash_ground_cell ash_ground_cell_at(const ash_ground *ground, int32_t column, int32_t row) {
    const int32_t x = ASH_MAX(0, ASH_MIN(column, ground->columns - 1));
    const int32_t y = ASH_MAX(0, ASH_MIN(row, ground->rows - 1));
    const ash_ground_cell cell = ground->cell(ground, x, y);

    return (ash_ground_cell){cell.height, x == column && y == row ? cell.wall : 0};
}

/* Measures x and y in cells, from the corner of the grid or, with an `inset` of a half, from the
 * middle of its first cell. */
static ash_vec3 in_cells(const ash_ground *ground, ash_vec3 position, float inset) {
    return ash_vec3_make((position.x - ground->x) / ground->cell_size - inset,
                         (position.y - ground->y) / ground->cell_size - inset, position.z);
}

/* Returns the whole number below a coordinate, from -1 to `last`. */
static int32_t place_of(float coordinate, int32_t last) {
    return (int32_t)(ash_clamp(coordinate, -1, (float)last) + 1) - 1;
}

/* A triangle's plane, in cells: z = height + slope_x * (x - column) + slope_y * (y - row). */
typedef struct facet {
    int32_t column;
    int32_t row;
    float height;
    float slope_x;
    float slope_y;
} facet;

/* The square starts at the middle of that cell. Its lower triangle is the one along the x axis. */
static facet facet_of(const ash_ground *ground, int32_t column, int32_t row, bool lower) {
    const float first = ash_ground_cell_at(ground, column, row).height;
    const float side = ash_ground_cell_at(ground, column + lower, row + !lower).height;
    const float last = ash_ground_cell_at(ground, column + 1, row + 1).height;

    return lower ? (facet){column, row, first, side - first, last - side}
                 : (facet){column, row, first, last - side, side - first};
}

static float facet_height(const facet *plane, ash_vec3 at) {
    return plane->height + plane->slope_x * (at.x - (float)plane->column) +
           plane->slope_y * (at.y - (float)plane->row);
}

static ash_vec3 facet_normal(const ash_ground *ground, const facet *plane) {
    return ash_vec3_normalize(ash_vec3_make(-plane->slope_x, -plane->slope_y, ground->cell_size));
}

/* Positive on the side of the square's diagonal where the lower triangle is. */
static float side_of_diagonal(ash_vec3 at, int32_t column, int32_t row) {
    return (at.x - (float)column) - (at.y - (float)row);
}

float ash_ground_height(const ash_ground *ground, ash_vec3 position, ash_vec3 *normal) {
    ash_vec3 at = in_cells(ground, position, 0.5F);
    at.x = ash_clamp(at.x, -1, (float)ground->columns);
    at.y = ash_clamp(at.y, -1, (float)ground->rows);

    const int32_t column = place_of(at.x, ground->columns - 1);
    const int32_t row = place_of(at.y, ground->rows - 1);
    const facet plane = facet_of(ground, column, row, side_of_diagonal(at, column, row) >= 0);

    if (normal) {
        *normal = facet_normal(ground, &plane);
    }
    return facet_height(&plane, at);
}

/* ---- Rays ---- */

/* A ray's way through a grid of unit squares, whose outermost squares have no far side. */
typedef struct walk {
    ash_vec3 from; /* In cells. */
    ash_vec3 to;
    int32_t place[2];
    int32_t last[2];
    float enters; /* The fractions between which the ray is in the present square. */
    float leaves;
    int32_t axis; /* That along which it came in, or -1 in the first square. */
} walk;

static float travel(const walk *way, int32_t axis) {
    return axis ? way->to.y - way->from.y : way->to.x - way->from.x;
}

/* Returns the fraction at which the ray leaves the present square along one axis. */
static float exit_along(const walk *way, int32_t axis) {
    const float step = travel(way, axis);
    const int32_t place = way->place[axis];

    if (step > 0 ? place == way->last[axis] : !(step < 0) || place == -1) {
        return INFINITY;
    }
    return ((float)(place + (step > 0)) - (axis ? way->from.y : way->from.x)) / step;
}

static void find_exit(walk *way) {
    const float along_x = exit_along(way, 0);
    const float along_y = exit_along(way, 1);

    way->leaves = ash_clamp(ASH_MIN(along_x, along_y), way->enters, 1);
}

static walk walk_start(ash_vec3 from, ash_vec3 to, int32_t last_column, int32_t last_row) {
    walk way = {from,
                to,
                {place_of(from.x, last_column), place_of(from.y, last_row)},
                {last_column, last_row},
                .axis = -1};

    find_exit(&way);
    return way;
}

static bool walk_on(walk *way) {
    if (way->leaves >= 1) {
        return false;
    }

    way->axis = exit_along(way, 1) < exit_along(way, 0);
    way->place[way->axis] += travel(way, way->axis) > 0 ? 1 : -1;
    way->enters = way->leaves;
    find_exit(way);
    return true;
}

static ash_vec3 walk_point(const walk *way, float fraction) {
    return ash_vec3_lerp(way->from, way->to, fraction);
}

/* Tests the stretch of the ray between two fractions, which is over one triangle. */
static bool meets_facet(const ash_ground *ground, const walk *way, float start, float end,
                        ash_ground_hit *hit) {
    const ash_vec3 middle = walk_point(way, (start + end) / 2);
    const facet plane = facet_of(ground, way->place[0], way->place[1],
                                 side_of_diagonal(middle, way->place[0], way->place[1]) >= 0);

    const ash_vec3 first = walk_point(way, start);
    const ash_vec3 last = walk_point(way, end);
    const float before = first.z - facet_height(&plane, first);
    const float after = last.z - facet_height(&plane, last);
    if (!(before < 0 || after < 0)) {
        return false;
    }

    hit->fraction = before > 0 ? ash_lerp(start, end, before / (before - after)) : start;
    hit->normal = start == 0 && before < 0 ? ash_vec3_make(0, 0, 0) : facet_normal(ground, &plane);
    return true;
}

static bool meets_square(const ash_ground *ground, const walk *way, ash_ground_hit *hit) {
    const float before =
        side_of_diagonal(walk_point(way, way->enters), way->place[0], way->place[1]);
    const float after =
        side_of_diagonal(walk_point(way, way->leaves), way->place[0], way->place[1]);
    if ((before < 0) == (after < 0)) {
        return meets_facet(ground, way, way->enters, way->leaves, hit);
    }

    const float crossing = ash_lerp(way->enters, way->leaves, before / (before - after));
    return meets_facet(ground, way, way->enters, crossing, hit) ||
           meets_facet(ground, way, crossing, way->leaves, hit);
}

static bool meets_wall(const ash_ground *ground, const walk *way, ash_ground_hit *hit) {
    const ash_ground_cell cell = ash_ground_cell_at(ground, way->place[0], way->place[1]);
    const float before = walk_point(way, way->enters).z - (cell.height + cell.wall);
    const float after = walk_point(way, way->leaves).z - (cell.height + cell.wall);
    if (!(cell.wall > 0) || !(before < 0 || after < 0)) {
        return false;
    }

    *hit = (ash_ground_hit){.fraction = way->enters, .wall = true};
    if (before >= 0) {
        hit->fraction = ash_lerp(way->enters, way->leaves, before / (before - after));
        hit->normal.z = 1;
    } else if (way->axis >= 0) {
        *(way->axis ? &hit->normal.y : &hit->normal.x) = travel(way, way->axis) > 0 ? -1 : 1;
    }
    return true;
}

bool ash_ground_cast(const ash_ground *ground, ash_vec3 from, ash_vec3 to, ash_ground_hit *hit) {
    if (!isfinite(ash_vec3_distance(from, to))) {
        return false;
    }

    ash_ground_hit first = {.fraction = INFINITY};
    walk way = walk_start(in_cells(ground, from, 0.5F), in_cells(ground, to, 0.5F),
                          ground->columns - 1, ground->rows - 1);
    while (!meets_square(ground, &way, &first) && walk_on(&way)) {
    }

    ash_ground_hit wall = {.fraction = INFINITY};
    way = walk_start(in_cells(ground, from, 0), in_cells(ground, to, 0), ground->columns,
                     ground->rows);
    while (way.enters <= first.fraction && !meets_wall(ground, &way, &wall) && walk_on(&way)) {
    }

    first = wall.fraction < first.fraction ? wall : first;
    if (first.fraction > 1) {
        return false;
    }

    if (hit) {
        *hit = first;
        hit->point = ash_vec3_lerp(from, to, first.fraction);
    }
    return true;
}

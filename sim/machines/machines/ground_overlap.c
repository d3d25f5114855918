/* ground_overlap.c: tests a sphere or a box against the triangles and walls that lie under it. */
#include "sim/machines/machines/ground_overlap.h"

/* ---- Triangles, whose corners are measured from the shape's centre ---- */

static ash_vec3 edge_of(const ash_vec3 corners[3], uint32_t from) {
    return ash_vec3_sub(corners[(from + 1) % 3], corners[from]);
}

static bool sphere_touches(const ash__shape *sphere, const ash_vec3 corners[3], ash_vec3 normal) {
    bool over_face = true;

    for (uint32_t i = 0; i < 3; i++) {
        const ash_vec3 edge = edge_of(corners, i);
        const float along = -ash_vec3_dot(corners[i], edge) / ash_vec3_dot(edge, edge);
        const ash_vec3 nearest =
            ash_vec3_add(corners[i], ash_vec3_scale(edge, ash_clamp(along, 0, 1)));
        if (ash_vec3_length(nearest) <= sphere->radius) {
            return true;
        }
        over_face = over_face && ash_vec3_dot(ash_vec3_cross(corners[i], edge), normal) >= 0;
    }
    return over_face && fabsf(ash_vec3_dot(corners[0], normal)) <= sphere->radius;
}

static float reach_along(const ash__shape *shape, ash_vec3 axis) {
    float reach = shape->radius;

    for (uint32_t i = 0; shape->is_box && i < 3; i++) {
        reach += fabsf(ash_vec3_dot(axis, shape->axes[i])) * shape->half_size[i];
    }
    return reach;
}

static bool separates(const ash__shape *box, const ash_vec3 corners[3], ash_vec3 axis) {
    const float reach = reach_along(box, axis);
    bool above = true;
    bool below = true;

    for (uint32_t i = 0; i < 3; i++) {
        above = above && ash_vec3_dot(axis, corners[i]) > reach;
        below = below && ash_vec3_dot(axis, corners[i]) < -reach;
    }
    return above || below;
}

/* The separating axis test: the normal, the box's axes, and their cross products with the edges. */
static bool box_touches(const ash__shape *box, const ash_vec3 corners[3], ash_vec3 normal) {
    bool apart = separates(box, corners, normal);

    for (uint32_t i = 0; i < 3 && !apart; i++) {
        apart = separates(box, corners, box->axes[i]);
        for (uint32_t k = 0; k < 3 && !apart; k++) {
            apart = separates(box, corners, ash_vec3_cross(box->axes[i], edge_of(corners, k)));
        }
    }
    return !apart;
}

static bool touches_triangle(const ash__shape *shape, const ash_vec3 corners[3]) {
    const ash_vec3 normal =
        ash_vec3_normalize(ash_vec3_cross(edge_of(corners, 0), edge_of(corners, 1)));

    return shape->is_box ? box_touches(shape, corners, normal)
                         : sphere_touches(shape, corners, normal);
}

/* ---- The grid ---- */

typedef struct probe {
    const ash__shape *shape;
    const ash_ground *ground;
    ash_vec3 centre;
    ash_vec3 reach; /* Half the size of the upright box round the shape. */
} probe;

/* Returns the middle of a cell along one axis. The surface goes on level beyond the grid, so the
 * cells just outside it are moved out until they cover the shape. */
static float middle_of(float start, float cell_size, int32_t cell, int32_t count, float reach) {
    const float middle = start + ((float)cell + 0.5F) * cell_size;

    if (cell < 0) {
        return ASH_MIN(middle, -reach);
    }
    return cell < count ? middle : ASH_MAX(middle, reach);
}

static ash_vec3 vertex_of(const probe *test, int32_t column, int32_t row) {
    const ash_ground *ground = test->ground;
    const float size = ground->cell_size;

    return ash_vec3_make(
        middle_of(ground->x - test->centre.x, size, column, ground->columns, test->reach.x),
        middle_of(ground->y - test->centre.y, size, row, ground->rows, test->reach.y),
        ash_ground_cell_at(ground, column, row).height - test->centre.z);
}

/* The square runs from the middle of this cell to that of the next in both x and y. */
static bool touches_square(const probe *test, int32_t column, int32_t row) {
    const ash_vec3 first = vertex_of(test, column, row);
    const ash_vec3 last = vertex_of(test, column + 1, row + 1);
    const ash_vec3 lower[3] = {first, vertex_of(test, column + 1, row), last};
    const ash_vec3 upper[3] = {first, last, vertex_of(test, column, row + 1)};

    return touches_triangle(test->shape, lower) || touches_triangle(test->shape, upper);
}

/* A wall has no bottom, so it is given one just under the shape. */
static bool touches_wall(const probe *test, int32_t column, int32_t row) {
    const ash_ground *ground = test->ground;
    const ash_ground_cell cell = ash_ground_cell_at(ground, column, row);
    const float x = ground->x + (float)column * ground->cell_size;
    const float y = ground->y + (float)row * ground->cell_size;
    const float bottom = ASH_MIN(cell.height, test->centre.z - test->reach.z);
    const ash__bounds wall = {
        {x, y, bottom}, {x + ground->cell_size, y + ground->cell_size, cell.height + cell.wall}};

    return cell.wall > 0 && ash__shape_touches(test->shape, &wall);
}

/* Returns the cell that holds a distance from the grid's corner, from 0 to `count` - 1. */
static int32_t cell_at(const ash_ground *ground, float offset, int32_t count) {
    return (int32_t)ash_clamp(offset / ground->cell_size, 0, (float)(count - 1));
}

static bool makes_sense(const probe *test) {
    const float *half = test->shape->half_size;

    return test->shape->radius >= 0 && half[0] >= 0 && half[1] >= 0 && half[2] >= 0 &&
           test->reach.z >= 0 && isfinite(test->centre.x + test->centre.y + test->centre.z);
}

bool ash__shape_touches_ground(const ash__shape *shape, const ash_ground *ground) {
    const probe test = {shape,
                        ground,
                        {shape->centre[0], shape->centre[1], shape->centre[2]},
                        {reach_along(shape, ash_vec3_make(1, 0, 0)),
                         reach_along(shape, ash_vec3_make(0, 1, 0)),
                         reach_along(shape, ash_vec3_make(0, 0, 1))}};
    if (!makes_sense(&test)) {
        return false;
    }
    if (test.centre.z <= ash_ground_height(ground, test.centre, NULL)) {
        return true;
    }

    /* A cell is partly under the square that starts one before it. */
    const float x = test.centre.x - ground->x;
    const float y = test.centre.y - ground->y;
    const int32_t left = cell_at(ground, x - test.reach.x, ground->columns) - 1;
    const int32_t right = cell_at(ground, x + test.reach.x, ground->columns);
    const int32_t bottom = cell_at(ground, y - test.reach.y, ground->rows) - 1;
    const int32_t top = cell_at(ground, y + test.reach.y, ground->rows);

    for (int32_t row = bottom; row <= top; row++) {
        for (int32_t column = left; column <= right; column++) {
            if (touches_wall(&test, column, row) || touches_square(&test, column, row)) {
                return true;
            }
        }
    }
    return false;
}

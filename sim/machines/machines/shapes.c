/* shapes.c: brings spheres and boxes into a machine's grid, and finds the blocks that they touch.
 * Every test is written so that NaN fails it: a broken transform or shape touches nothing. */
#include "sim/machines/machines/shapes.h"

/* ---- Targets ---- */

bool ash__target_of_machine(const ash_world *world, ash_entity machine, ash__target *target) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_transform *transform = ash_get(world, machine, ash_transform);
    const ash__layout *layout = state ? ash__layout_get(world, state->blueprint) : NULL;
    if (!layout || !transform) {
        return false;
    }

    const ash__bounds *bounds = ash__layout_bounds(layout);
    *target = (ash__target){.entity = machine,
                            .layout = layout,
                            .bounds = *bounds,
                            .transform = *transform,
                            .origin = {bounds->high[0] / 2, bounds->high[1] / 2, 0},
                            .scale = ash__block_size(state)};
    return true;
}

bool ash__target_of_solid(const ash_world *world, ash_entity entity, ash__target *target) {
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    if (!solid || !transform || ash_has(world, entity, ash_machine)) {
        return false;
    }

    const ash_vec3 half = solid->half_size;
    *target = (ash__target){.entity = entity,
                            .bounds = {{-half.x, -half.y, -half.z}, {half.x, half.y, half.z}},
                            .transform = *transform,
                            .scale = 1};
    return true;
}

ash_vec3 ash__target_to_grid(const ash__target *target, ash_vec3 point) {
    const ash_vec3 local = ash_transform_to_local(&target->transform, point);
    return ash_vec3_add(target->origin, ash_vec3_scale(local, 1 / target->scale));
}

/* ---- Shapes ---- */

static const ash_vec3 grid_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

ash__shape ash__shape_of_sphere(const ash__target *target, const ash_sphere *sphere) {
    const ash_vec3 centre = ash__target_to_grid(target, sphere->centre);

    return (ash__shape){.centre = {centre.x, centre.y, centre.z},
                        .radius = sphere->radius / target->scale};
}

ash__shape ash__shape_of_box(const ash__target *target, const ash_box *box) {
    const ash_vec3 centre = ash__target_to_grid(target, box->centre);
    const ash_vec3 half = ash_vec3_scale(box->half_size, 1 / target->scale);
    const ash_quat into_grid = ash_quat_inverse(target->transform.rotation);
    ash__shape shape = {.is_box = true,
                        .centre = {centre.x, centre.y, centre.z},
                        .half_size = {half.x, half.y, half.z}};

    for (uint32_t i = 0; i < 3; i++) {
        shape.axes[i] = ash_quat_rotate(into_grid, ash_quat_rotate(box->rotation, grid_axes[i]));
    }
    return shape;
}

/* Returns the square of the distance from a number to a range. */
static float gap_squared(float value, float low, float high) {
    const float raised = value < low ? low : value;
    const float gap = value - (raised > high ? high : raised);
    return gap * gap;
}

static bool sphere_touches(const ash__shape *sphere, const ash__bounds *bounds) {
    float sum = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        sum += gap_squared(sphere->centre[axis], bounds->low[axis], bounds->high[axis]);
    }
    return sphere->radius >= 0 && sum <= sphere->radius * sphere->radius;
}

/* `offset` runs between the centres, and `half` is the half size of the upright box. */
static bool projections_meet(const ash__shape *box, ash_vec3 offset, ash_vec3 half, ash_vec3 axis) {
    float reach = fabsf(axis.x) * half.x + fabsf(axis.y) * half.y + fabsf(axis.z) * half.z;

    for (uint32_t i = 0; i < 3; i++) {
        reach += fabsf(ash_vec3_dot(axis, box->axes[i])) * box->half_size[i];
    }
    return fabsf(ash_vec3_dot(axis, offset)) <= reach;
}

/* The separating axis test: the three axes of each box, and their nine cross products. */
static bool box_touches(const ash__shape *box, const ash__bounds *bounds) {
    const ash_vec3 low = {bounds->low[0], bounds->low[1], bounds->low[2]};
    const ash_vec3 high = {bounds->high[0], bounds->high[1], bounds->high[2]};
    const ash_vec3 centre = {box->centre[0], box->centre[1], box->centre[2]};
    const ash_vec3 half = ash_vec3_scale(ash_vec3_sub(high, low), 0.5F);
    const ash_vec3 offset = ash_vec3_sub(centre, ash_vec3_add(low, half));

    for (uint32_t i = 0; i < 3; i++) {
        if (!(box->half_size[i] >= 0) || !projections_meet(box, offset, half, grid_axes[i]) ||
            !projections_meet(box, offset, half, box->axes[i])) {
            return false;
        }
    }

    for (uint32_t i = 0; i < 9; i++) {
        if (!projections_meet(box, offset, half,
                              ash_vec3_cross(grid_axes[i / 3], box->axes[i % 3]))) {
            return false;
        }
    }
    return true;
}

bool ash__shape_touches(const ash__shape *shape, const ash__bounds *bounds) {
    return shape->is_box ? box_touches(shape, bounds) : sphere_touches(shape, bounds);
}

/* ---- The blocks under a shape ---- */

typedef struct sweep {
    const ash__shape *shape;
    ash__span_visitor *visit;
    void *user;
} sweep;

static bool enters(void *user, const ash__bounds *bounds) {
    const sweep *walk = user;
    return ash__shape_touches(walk->shape, bounds);
}

/* The sphere cuts a chord from the run's line, which gives both ends with no test of a block. */
static void sweep_sphere(void *user, const ash__block_run *run) {
    const sweep *walk = user;
    const ash__shape *sphere = walk->shape;
    const ash__bounds line = ash__run_bounds(run);
    const float left = sphere->radius * sphere->radius -
                       gap_squared(sphere->centre[1], line.low[1], line.high[1]) -
                       gap_squared(sphere->centre[2], line.low[2], line.high[2]);
    if (!(left >= 0)) {
        return;
    }

    const float reach = sqrtf(left);
    const float length = (float)run->length;
    const float from = sphere->centre[0] - reach - line.low[0];
    const float to = sphere->centre[0] + reach - line.low[0];
    if (!(from <= length && to >= 0)) {
        return;
    }

    /* Each end is counted from the far end of the run, so that both round outwards. */
    const uint32_t first = run->length - 1 - (uint32_t)ASH_MIN(length - from, length - 1);
    const uint32_t last = (uint32_t)ASH_MIN(to, length - 1);
    if (first <= last) {
        walk->visit(walk->user, run->start.part, run->first + first, last - first + 1);
    }
}

static bool touches_block(const ash__shape *box, const ash__block_run *run, uint32_t offset) {
    const ash__bounds cell = ash__cell_bounds(run, offset);
    return box_touches(box, &cell);
}

/* A box is convex, so it touches every block between the first and the last that it touches. */
static void sweep_box(void *user, const ash__block_run *run) {
    const sweep *walk = user;
    const ash__bounds line = ash__run_bounds(run);
    uint32_t first = 0;
    uint32_t end = box_touches(walk->shape, &line) ? run->length : 0;

    while (first < end && !touches_block(walk->shape, run, first)) {
        first++;
    }
    while (first < end && !touches_block(walk->shape, run, end - 1)) {
        end--;
    }

    if (first < end) {
        walk->visit(walk->user, run->start.part, run->first + first, end - first);
    }
}

/* It leaves a margin of one cell, so that rounding cannot make it disagree with sweep_sphere. */
bool ash__shape_contains(const ash__shape *shape, const ash__bounds *bounds) {
    float sum = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float far = ASH_MAX(shape->centre[axis] - bounds->low[axis],
                                  bounds->high[axis] - shape->centre[axis]);
        sum += far * far;
    }
    return !shape->is_box && sqrtf(sum) + 1 < shape->radius;
}

void ash__shape_visit(const ash__shape *shape, const ash__layout *layout, ash__span_visitor *visit,
                      void *user) {
    sweep walk = {shape, visit, user};
    const ash__run_visitor visitor = {enters, shape->is_box ? sweep_box : sweep_sphere, &walk,
                                      false};

    ash__runs_visit(layout, &visitor);
}

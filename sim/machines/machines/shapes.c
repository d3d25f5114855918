/* shapes.c: brings spheres and boxes into a machine's grid, and finds the blocks that they touch.
 * Every test is written so that NaN fails it: a broken transform or shape touches nothing. */
#include "sim/machines/machines/shapes.h"

#include "sim/machines/machines/state.h"

/* ---- Targets ---- */

bool ash__target_of_machine(const ash_world *world, ash_entity machine, ash__target *target) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_transform *transform = ash_get(world, machine, ash_transform);
    const ash__layout *layout = state ? ash__layout_get(world, state->blueprint) : NULL;
    if (!layout || !transform) {
        return false;
    }

    const uint32_t *size = layout->blueprint.size;
    const ash__bounds bounds = {{0, 0, 0}, {(float)size[0], (float)size[1], (float)size[2]}};
    *target = (ash__target){.entity = machine,
                            .layout = layout,
                            .bounds = bounds,
                            .transform = *transform,
                            .origin = ash__machine_origin(layout),
                            .scale = ash__block_size(state)};
    return true;
}

bool ash__target_of_fragment(const ash_world *world, ash_entity entity, ash__target *target) {
    const ash_fragment *fragment = ash_get(world, entity, ash_fragment);
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    const ash__layout *layout = fragment ? ash__layout_get(world, fragment->blueprint) : NULL;
    if (!layout || !transform) {
        return false;
    }

    *target = (ash__target){.entity = entity,
                            .layout = layout,
                            .transform = *transform,
                            .origin = ash__fragment_origin(fragment),
                            .scale = fragment->block_size,
                            .is_fragment = true};
    for (uint32_t axis = 0; axis < 3; axis++) {
        target->bounds.low[axis] = fragment->low[axis];
        target->bounds.high[axis] = (float)(fragment->high[axis] + 1);
    }
    return true;
}

bool ash__target_of_solid(const ash_world *world, ash_entity entity, ash__target *target) {
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    if (!solid || !transform || ash_has(world, entity, ash_machine) ||
        ash__is_destroyed(world, entity)) {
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
    const ash__layout *layout;
    const ash__bounds *own; /* A fragment's. NULL for a machine. */
    ash__shape wider; /* A sphere's cells come from its chords, which round in their own way. */
    ash__cell_visitor *visit;
    void *user;
} sweep;

static bool enters(void *user, const ash__bounds *bounds) {
    const sweep *walk = user;
    return (!walk->own || ash__bounds_meet(walk->own, bounds)) &&
           ash__shape_touches(&walk->wider, bounds);
}

/* Only a cell whose centre is just outside the box needs the whole test. */
static bool box_touches_cell(const ash__shape *box, const ash__bounds *cell) {
    const float half_diagonal = 0.9F; /* Rounded up. */
    const ash_vec3 offset = {cell->low[0] + 0.5F - box->centre[0],
                             cell->low[1] + 0.5F - box->centre[1],
                             cell->low[2] + 0.5F - box->centre[2]};
    float outside = -INFINITY;

    for (uint32_t i = 0; i < 3; i++) {
        const float gap = fabsf(ash_vec3_dot(offset, box->axes[i])) - box->half_size[i];
        outside = ASH_MAX(outside, gap);
    }
    return outside < 0 || (outside < half_diagonal && box_touches(box, cell));
}

static uint64_t cells_in_box(const sweep *walk, uint32_t brick) {
    const ash__grid *grid = &walk->layout->grid;
    uint64_t touched = 0;

    for (uint64_t cells = grid->bricks[brick].cells; cells; cells &= cells - 1) {
        const uint32_t bit = ash__lowest_bit(cells);
        const ash__bounds cell = ash__cell_bounds(grid, ASH__BRICK_CELLS * brick + bit);

        touched |= (uint64_t)box_touches_cell(walk->shape, &cell) << bit;
    }
    return touched;
}

/* It asks for the far corner, and a cell needs only its near one, so rounding does not matter. */
static bool sphere_contains(const ash__shape *sphere, const ash__bounds *bounds) {
    float sum = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float far = ASH_MAX(sphere->centre[axis] - bounds->low[axis],
                                  bounds->high[axis] - sphere->centre[axis]);
        sum += far * far;
    }
    return sum < sphere->radius * sphere->radius;
}

static bool continues_row(const ash__layout *layout, uint32_t block) {
    const ash_block_cell last = layout->cells[block - 1];
    const ash_block_cell cell = layout->cells[block];

    return cell.x == last.x + 1 && cell.y == last.y && cell.z == last.z && cell.part == last.part;
}

/* Says whether a chord that starts a rounding error past a block touches it. The distance is taken
 * from the far end of the block's row: its unbroken line of one kind, cut every 64 blocks. That is
 * arbitrary, but a blast on a face is often this close, and recordings depend on the answer. */
static ASH__RARE bool reaches_back(const ash__layout *layout, uint32_t place, float start) {
    const uint32_t block = ash__block_at(&layout->grid, place);
    uint32_t first = block;
    uint32_t end = block + 1;

    while (first > 0 && continues_row(layout, first)) {
        first--;
    }
    while (end < layout->grid.block_count && (end - first) % 64 && continues_row(layout, end)) {
        end++;
    }
    return (float)(layout->cells[block].x + end - block) - start >= (float)(end - block - 1);
}

/* The sphere cuts a chord from a row's line, which gives both ends with no test of a cell. `place`
 * starts the row, and `left` is the square of half the chord. Returns four bits. */
static ASH__HOT uint64_t cells_on_chord(const sweep *walk, uint32_t place, float left, float x,
                                        uint64_t cells) {
    const float reach = sqrtf(left);
    const float start = walk->shape->centre[0] - reach;
    const float from = start - x;
    const float to = walk->shape->centre[0] + reach - x;
    if (!(from < 5 && to >= 0)) {
        return 0;
    }

    uint32_t first = (uint32_t)ASH_MAX(from, 0);
    const uint32_t last = (uint32_t)ASH_MIN(to, 3);
    const float past = from - (float)first;
    if (past < 1e-5F && first > 0 && (cells >> (first - 1) & 1)) {
        first -= past == 0 || reaches_back(walk->layout, place + first - 1, start);
    }
    return cells & (15U << first) & (15U >> (3 - last));
}

static uint64_t cells_in_sphere(const sweep *walk, uint32_t brick, const ash__bounds *bounds) {
    const ash__shape *sphere = walk->shape;
    const uint64_t cells = walk->layout->grid.bricks[brick].cells;
    if (sphere_contains(sphere, bounds)) {
        return cells;
    }

    float across[ASH__BRICK_SIDE];
    float up[ASH__BRICK_SIDE];

    for (uint32_t i = 0; i < ASH__BRICK_SIDE; i++) {
        const float y = bounds->low[1] + (float)i;
        const float z = bounds->low[2] + (float)i;

        across[i] = sphere->radius * sphere->radius - gap_squared(sphere->centre[1], y, y + 1);
        up[i] = gap_squared(sphere->centre[2], z, z + 1);
    }

    uint64_t touched = 0;
    for (uint32_t bit = 0; bit < ASH__BRICK_CELLS; bit += ASH__BRICK_SIDE) {
        const float left = across[bit / 4 % 4] - up[bit / 16];
        const uint64_t row = cells >> bit & 15;

        if (row && left >= 0) {
            touched |=
                cells_on_chord(walk, ASH__BRICK_CELLS * brick + bit, left, bounds->low[0], row)
                << bit;
        }
    }
    return touched;
}

static void sweep_brick(void *user, uint32_t brick, const ash__bounds *bounds) {
    const sweep *walk = user;
    const uint64_t cells =
        walk->shape->is_box ? cells_in_box(walk, brick) : cells_in_sphere(walk, brick, bounds);

    if (cells) {
        walk->visit(walk->user, brick, cells);
    }
}

void ash__shape_visit(const ash__shape *shape, const ash__target *target, ash__cell_visitor *visit,
                      void *user) {
    sweep walk = {shape,  target->layout, target->is_fragment ? &target->bounds : NULL,
                  *shape, visit,          user};
    walk.wider.radius = shape->radius * 1.001F + 0.01F;

    const ash_vec3 centre = {shape->centre[0], shape->centre[1], shape->centre[2]};
    const ash__bounds around = ash__bounds_around(centre, walk.wider.radius);
    const ash__grid_visitor visitor = {enters, sweep_brick, &walk,
                                       .wanted = shape->is_box ? NULL : &around};
    ash__grid_visit(&target->layout->grid, &visitor);
}

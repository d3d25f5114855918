/* mass.c: weighs blocks. The sums are exact, so the result does not depend on the order in which
 * blocks came and went. */
#include "sim/machines/machines/mass.h"

#include "sim/machines/machines/state.h"

/* Kilograms in a cubic metre of a solid, or of a block whose kind has a mass of 1. */
#define DENSITY 64.0

ash__masses ash__masses_of(const ash_world *world, const ash__layout *layout) {
    const ash__machines *machines = ash__machines_require(world, NULL);
    ash__masses masses = {.uniform = true};

    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        const ash__block_kind *kind = ash__kind_find(machines, layout->parts[part].kind, NULL);

        masses.of_part[part] = kind && kind->mass ? kind->mass : 1;
        masses.uniform = masses.uniform && masses.of_part[part] == masses.of_part[0];
        masses.whole += (uint64_t)masses.of_part[part] * layout->parts[part].count;
    }
    return masses;
}

/* Adds cells of one mass, a row of four at a time. A mass that has wrapped round subtracts. */
static void add_cells(ash__moments *total, const uint16_t start[3], uint64_t cells, uint64_t mass) {
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    static const uint8_t offsets[16] = {0, 0, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6};
    static const uint8_t squares[16] = {0, 0, 1, 1, 4, 4, 5, 5, 9, 9, 10, 10, 13, 13, 14, 14};
    ash__moments sums = *total;

    while (cells) {
        const uint32_t row = ash__lowest_bit(cells) / 4;
        const uint64_t bits = cells >> 4 * row & 15;
        cells ^= bits << 4 * row;

        const uint64_t y = start[1] + row % 4;
        const uint64_t z = start[2] + row / 4;
        const uint64_t weight = mass * counts[bits];
        const uint64_t along = weight * start[0] + mass * offsets[bits];

        sums.mass += weight;
        sums.first[0] += along;
        sums.first[1] += weight * y;
        sums.first[2] += weight * z;
        sums.squares[0] += (along + mass * offsets[bits]) * start[0] + mass * squares[bits];
        sums.squares[1] += weight * y * y;
        sums.squares[2] += weight * z * z;
        sums.products[0] += weight * y * z;
        sums.products[1] += along * z;
        sums.products[2] += along * y;
    }
    *total = sums;
}

void ash__moments_change(ash__moments *total, const ash__masses *masses, const ash__layout *layout,
                         const ash__grid *grid, uint32_t brick, uint64_t cells, bool gained) {
    while (cells) {
        const uint32_t place = ASH__BRICK_CELLS * brick + ash__lowest_bit(cells);
        const uint64_t some = masses->uniform ? cells : cells & (0 - cells);
        const uint64_t mass =
            masses->of_part[masses->uniform ? 0 : layout->cells[ash__block_at(grid, place)].part];

        add_cells(total, grid->bricks[brick].corner, some, gained ? mass : 0 - mass);
        cells ^= some;
    }
}

void ash__moments_add(ash__moments *total, const ash__moments *other) {
    total->mass += other->mass;

    for (uint32_t axis = 0; axis < 3; axis++) {
        total->first[axis] += other->first[axis];
        total->squares[axis] += other->squares[axis];
        total->products[axis] += other->products[axis];
    }
}

ash__mass ash__mass_from(const ash__moments *sums, ash_vec3 cell_size, ash_vec3 origin) {
    const double count = sums->mass ? (double)sums->mass : 1;
    const double pitch[3] = {cell_size.x, cell_size.y, cell_size.z};
    const double from[3] = {origin.x, origin.y, origin.z};
    ash__mass mass = {.kilograms = (double)sums->mass * DENSITY * pitch[0] * pitch[1] * pitch[2]};
    double mean[3];
    double spread[3];

    for (uint32_t axis = 0; axis < 3; axis++) {
        mean[axis] = (double)sums->first[axis] / count;
        spread[axis] = ((double)sums->squares[axis] / count - mean[axis] * mean[axis] + 1.0 / 12) *
                       pitch[axis] * pitch[axis];
        mass.centre[axis] = (mean[axis] + 0.5 - from[axis]) * pitch[axis];
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t u = (axis + 1) % 3;
        const uint32_t v = (axis + 2) % 3;

        mass.inertia[axis][axis] = spread[u] + spread[v];
        mass.inertia[u][v] = mass.inertia[v][u] =
            (mean[u] * mean[v] - (double)sums->products[axis] / count) * pitch[u] * pitch[v];
    }
    return mass;
}

ash_status ash__mass_check(const ash_mass *given, ash_error *err) {
    return given->kilograms >= 1e-3F && given->kilograms <= 1e9F
               ? ASH_OK
               : ash_fail(err, ASH_INVALID,
                          "ash_mass needs from 0.001 to 1e9 kilograms, and has %g",
                          (double)given->kilograms);
}

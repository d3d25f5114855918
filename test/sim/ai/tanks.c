/* tanks.c: draws the tank. */
#include "test/sim/ai/tanks.h"

#include "sim/machines/builder.h"

/* Returns NULL for an empty cell. */
static const char *kind_at(int32_t x, int32_t y, int32_t z) {
    const bool at_side = y == 0 || y == TANK_WIDTH - 1;
    const bool at_end = x < 2 || x >= TANK_LENGTH - 2;
    const bool in_middle = y == 2 || y == 3;

    if (z == 0) {
        return at_side && at_end ? "wheel" : NULL;
    }
    if (z == TANK_HEIGHT - 1) {
        return in_middle && x >= 4 ? "gun" : NULL;
    }
    return x == 4 && y == 2 && z == 1 ? "core" : "armour";
}

ash_asset tank_blueprint(ash_world *world) {
    ash_design_cell cells[TANK_LENGTH * TANK_WIDTH * TANK_HEIGHT];
    ash_design design = {.cells = cells};

    for (int32_t i = 0; i < (int32_t)ASH_COUNT_OF(cells); i++) {
        ash_design_cell cell = {.x = i % TANK_LENGTH,
                                .y = i / TANK_LENGTH % TANK_WIDTH,
                                .z = i / (TANK_LENGTH * TANK_WIDTH)};
        cell.kind = kind_at(cell.x, cell.y, cell.z);
        if (cell.kind) {
            cells[design.cell_count++] = cell;
        }
    }
    return ash_blueprint_make(world, &design, NULL);
}

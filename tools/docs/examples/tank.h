/* tank.h: the design of a tank, as boxes of blocks. It faces along +x, and z is up. */
#pragma once
#include "check.h"
#include "sim/machines/builder.h"

enum { PAINT = 1, RUBBER = 2, STEEL = 3 };

static const uint8_t palette[256][4] = {
    [PAINT] = {214, 168, 74, 255}, [RUBBER] = {84, 88, 98, 255}, [STEEL] = {150, 158, 168, 255}};

typedef struct Box {
    int x, y, z, length, width, height;
    uint8_t colour;
    const char *kind;
} Box;

static const Box tank_boxes[] = {
    {0, 0, 0, 16, 2, 3, RUBBER, "wheel"}, /* The right track. */
    {0, 8, 0, 16, 2, 3, RUBBER, "wheel"}, /* The left track. */
    {1, 2, 1, 14, 6, 1, STEEL, "core"},   /* The chassis. */
    {1, 2, 2, 14, 6, 2, PAINT, "armour"}, /* The hull. */
    {6, 4, 4, 2, 2, 2, STEEL, "armour"},  /* The turret's neck. */
    {4, 2, 6, 7, 6, 3, PAINT, "armour"},  /* The turret. */
    {11, 4, 6, 7, 2, 2, STEEL, "gun"},    /* The barrel. */
};

static inline ash_asset make_tank_blueprint(ash_world *world) {
    ash_design_cell cells[1024];
    uint32_t count = 0;

    for (size_t b = 0; b < sizeof tank_boxes / sizeof *tank_boxes; b++) {
        const Box box = tank_boxes[b];

        for (int i = 0; i < box.length * box.width * box.height; i++) {
            CHECK(count < sizeof cells / sizeof *cells);
            cells[count++] = (ash_design_cell){.x = box.x + i % box.length,
                                               .y = box.y + i / box.length % box.width,
                                               .z = box.z + i / box.length / box.width,
                                               .colour = box.colour,
                                               .kind = box.kind};
        }
    }

    const ash_design design = {
        .cells = cells, .cell_count = count, .palette = palette, .name = "tank"};
    const ash_asset blueprint = ash_blueprint_make(world, &design, &error);
    CHECK(blueprint.bits);
    CHECK(ash_blueprint_check(world, blueprint, NULL, NULL, &error) == ASH_OK);
    return blueprint;
}

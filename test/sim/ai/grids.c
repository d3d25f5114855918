/* grids.c: see grids.h. */
#include "test/sim/ai/grids.h"

#include <stdlib.h>

void grid_scatter(grid *map, ash_rng *rng, int32_t width, int32_t height, uint32_t percent) {
    assert_true(width * height <= GRID_CELLS);
    map->width = width;
    map->height = height;

    for (int32_t cell = 0; cell < width * height; cell++) {
        map->open[cell] = ash_rng_below(rng, 100) >= percent;
    }
}

bool grid_is_open(const grid *map, ash_cell cell) {
    return cell.x >= 0 && cell.y >= 0 && cell.x < map->width && cell.y < map->height &&
           map->open[cell.y * map->width + cell.x];
}

ash_cell grid_any_cell(const grid *map, ash_rng *rng) {
    const int32_t cell = (int32_t)ash_rng_below(rng, (uint32_t)(map->width * map->height));

    return (ash_cell){cell % map->width, cell / map->width};
}

static uint64_t step_cost(const grid *map, ash_cell from, ash_cell to) {
    if (!grid_is_open(map, from) || !grid_is_open(map, to) ||
        !grid_is_open(map, (ash_cell){from.x, to.y}) ||
        !grid_is_open(map, (ash_cell){to.x, from.y})) {
        return NO_PATH;
    }
    return from.x != to.x && from.y != to.y ? ASH_DIAGONAL_COST : ASH_STRAIGHT_COST;
}

static bool relax(const grid *map, int32_t cell, uint64_t *costs) {
    const ash_cell from = {cell % map->width, cell / map->width};
    bool helped = false;

    for (int32_t i = 0; i < 9 && costs[cell] != NO_PATH; i++) {
        const ash_cell to = {from.x + i % 3 - 1, from.y + i / 3 - 1};
        const uint64_t step = step_cost(map, from, to);
        if (step != NO_PATH && costs[cell] + step < costs[to.y * map->width + to.x]) {
            costs[to.y * map->width + to.x] = costs[cell] + step;
            helped = true;
        }
    }
    return helped;
}

void grid_costs(const grid *map, ash_cell goal, uint64_t *costs) {
    const int32_t count = map->width * map->height;
    for (int32_t cell = 0; cell < count; cell++) {
        costs[cell] = NO_PATH;
    }
    if (grid_is_open(map, goal)) {
        costs[goal.y * map->width + goal.x] = 0;
    }

    for (bool helped = true; helped;) {
        helped = false;
        for (int32_t cell = 0; cell < count; cell++) {
            helped |= relax(map, cell, costs);
            helped |= relax(map, count - 1 - cell, costs);
        }
    }
}

uint64_t grid_walk(const grid *map, ash_cell start, const ash_cell *corners, uint32_t count) {
    uint64_t cost = 0;

    for (uint32_t i = 0; i < count; i++) {
        const int32_t dx = corners[i].x - start.x;
        const int32_t dy = corners[i].y - start.y;
        assert_true(dx == 0 || dy == 0 || abs(dx) == abs(dy));

        while (start.x != corners[i].x || start.y != corners[i].y) {
            const ash_cell next = {start.x + (dx > 0) - (dx < 0), start.y + (dy > 0) - (dy < 0)};
            assert_int_not_equal(step_cost(map, start, next), NO_PATH);
            cost += step_cost(map, start, next);
            start = next;
        }
    }
    return cost;
}

void use_grid(ash_world *world, const grid *map) {
    const ash_terrain_map terrain = {(uint32_t)map->width, (uint32_t)map->height,
                                     .open = map->open};

    assert_ok(ash_terrain_set(world, &terrain, NULL));
}

void use_open_ground(ash_world *world, uint32_t width, uint32_t height) {
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){.width = width, .height = height}, NULL));
}

void set_box(ash_world *world, ash_cell least, ash_cell most, bool open) {
    for (int32_t y = least.y; y <= most.y; y++) {
        for (int32_t x = least.x; x <= most.x; x++) {
            assert_ok(ash_terrain_set_open(world, (ash_cell){x, y}, open));
        }
    }
}

ash_status attempt_scenario(ash_allocator allocator, void *user) {
    const scenario *chosen = user;
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_status status = world ? chosen->play(world) : ASH_NO_MEMORY;

    ash_world_destroy(world);
    return status;
}

ash_status try_ticks(ash_world *world, uint32_t ticks) {
    ash_status status = ASH_OK;
    for (uint32_t tick = 0; tick < ticks && status == ASH_OK; tick++) {
        status = ash_step(world, NULL);
    }
    return status;
}

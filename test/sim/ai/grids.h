/* grids.h: small grids for the tests of paths, movement and fog, and a slow model of path costs. */
#ifndef TEST_GRIDS_H
#define TEST_GRIDS_H

#include "sim/ai/pathfinder.h"
#include "sim/ai/terrain.h"
#include "test/support/test.h"

enum { GRID_CELLS = 160 * 160 };
#define NO_PATH UINT64_MAX

typedef struct grid {
    int32_t width;
    int32_t height;
    uint8_t open[GRID_CELLS];
} grid;

/* Makes a grid with about this share of its cells blocked. */
void grid_scatter(grid *map, ash_rng *rng, int32_t width, int32_t height, uint32_t percent);

bool grid_is_open(const grid *map, ash_cell cell);
ash_cell grid_any_cell(const grid *map, ash_rng *rng);

/* Writes each cell's least cost to the goal, or NO_PATH, by relaxing steps until none helps. */
void grid_costs(const grid *map, ash_cell goal, uint64_t *costs);

/* Returns the cost of a walk through the corners, and fails the test if a step is not allowed. */
uint64_t grid_walk(const grid *map, ash_cell start, const ash_cell *corners, uint32_t count);

/* Give the world the grid, or an open one, as its terrain. */
void use_grid(ash_world *world, const grid *map);
void use_open_ground(ash_world *world, uint32_t width, uint32_t height);

/* Blocks or frees the box from one cell to another, both included. */
void set_box(ash_world *world, ash_cell least, ash_cell most, bool open);

/* For fail_each_allocation: makes a world, plays it with `play`, and destroys it. */
typedef struct scenario {
    ash_status (*play)(ash_world *world);
} scenario;
ash_status attempt_scenario(ash_allocator allocator, void *user);
ash_status try_ticks(ash_world *world, uint32_t ticks);

#endif

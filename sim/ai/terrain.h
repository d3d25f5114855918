/* terrain.h: the ground of a world: a grid of cells, each open or blocked, and each with a height.
 *
 *     ash_terrain_install(world, NULL, NULL);
 *     ash_terrain_set(world, &(ash_terrain_map){.width = 64, .height = 64}, NULL);
 *     ash_terrain_set_open(world, (ash_cell){10, 12}, false);
 *     bool clear = ash_terrain_walkable(world, here, there);
 *
 * The grid lies in the x-y plane, and every call here ignores the z of a position. Paths and
 * movement heed which cells are open; fog of war heeds the heights. Terrain also provides the
 * ground of ground.h, on which the heights are hills and the blocked cells are walls.
 */
#ifndef ASH_TERRAIN_H
#define ASH_TERRAIN_H

#include "../../ecs/module.h"
#include "../base/ground.h"
#include "cell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The resource of a world that has terrain. Read it, and change it by the calls below.
 * Replicated, as are the cells. */
typedef struct ash_terrain {
    uint32_t width;
    uint32_t height;
    float cell_size;
    ash_vec3 origin;
    ash_asset heights;  /* Null when the ground is flat. */
    uint32_t blockings; /* Changes when a cell is blocked, which may break a path. */
    uint32_t freeings;  /* Changes when a cell is freed, which may offer a shorter one. */
} ash_terrain;
ASH_DECLARE(ash_terrain);

/* The resource of a terrain whose map gave either of these, and as it gave them. Replicated. */
typedef struct ash_terrain_scale {
    float level_height;
    float wall_height;
} ash_terrain_scale;
ASH_DECLARE(ash_terrain_scale);

/* For a level or a wall, in world units. */
enum { ASH_MAX_TERRAIN_HEIGHT = 1000000 };

/* There are no settings yet: pass NULL. */
typedef struct ash_terrain_desc ash_terrain_desc;

/* Adds no system. Installing again changes nothing. */
ash_status ash_terrain_install(ash_world *world, const ash_terrain_desc *desc, ash_error *err);
extern const ash_module ash_terrain_module;

/* The arrays are copied, and run row by row: cell (x, y) is at y * width + x. */
typedef struct ash_terrain_map {
    uint32_t width;
    uint32_t height;
    const uint8_t *open;    /* 0 where blocked. NULL means all open. */
    const uint8_t *heights; /* In levels. NULL means flat. */
    float cell_size;        /* In world units. 0 means 1. */
    ash_vec3 origin;        /* The corner of cell (0, 0) with the least x and y, at level 0. */
    float level_height;     /* In world units. 0 means half of `cell_size`. */
    float wall_height;      /* Of a blocked cell, above its level. 0 means 4 times `cell_size`. */
} ash_terrain_map;

/* Replaces the world's terrain, or removes it if `map` is NULL. Between ticks only. */
ash_status ash_terrain_set(ash_world *world, const ash_terrain_map *map, ash_error *err);

/* Blocks or frees a cell, at once, even in a system; not in a parallel piece. ASH_INVALID outside
 * the grid. */
ash_status ash_terrain_set_open(ash_world *world, ash_cell cell, bool open);

/* Outside the grid, and with no terrain, a cell is blocked and has height 0. */
bool ash_terrain_is_open(const ash_world *world, ash_cell cell);
uint8_t ash_terrain_height(const ash_world *world, ash_cell cell);

/* True when the straight line crosses only open cells, or there is no terrain. */
bool ash_terrain_walkable(const ash_world *world, ash_vec3 from, ash_vec3 to);

/* Returns the cell under a position. One that is off the grid gives a cell just outside it. */
static inline ash_cell ash_terrain_cell(const ash_terrain *terrain, ash_vec3 position) {
    const float x = (position.x - terrain->origin.x) / terrain->cell_size;
    const float y = (position.y - terrain->origin.y) / terrain->cell_size;
    const ash_cell cell = {x >= 0 ? (int32_t)ash_clamp(x, 0, ASH_MAX_GRID_SIDE) : -1,
                           y >= 0 ? (int32_t)ash_clamp(y, 0, ASH_MAX_GRID_SIDE) : -1};
    return cell;
}

/* Returns the middle of a cell, with the origin's z. */
static inline ash_vec3 ash_terrain_centre(const ash_terrain *terrain, ash_cell cell) {
    return ash_vec3_make(terrain->origin.x + ((float)cell.x + 0.5F) * terrain->cell_size,
                         terrain->origin.y + ((float)cell.y + 0.5F) * terrain->cell_size,
                         terrain->origin.z);
}

#ifdef __cplusplus
}
#endif

#endif

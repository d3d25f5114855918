/* terrain.h: a world's map, as a grid of cells. Each cell is open or blocked, and has a height.
 *
 *     ash_terrain_install(world, NULL, NULL);
 *     ash_terrain_set(world, &(ash_terrain_map){.width = 64, .height = 64}, NULL);
 *     ash_terrain_set_open(world, (ash_cell){10, 12}, false);
 *     bool clear = ash_terrain_walkable(world, here, there);
 *
 * The grid lies in the x-y plane, and every function here ignores the z of a position. Paths and
 * movement use which cells are open, and fog of war uses the heights. Terrain also provides the
 * ground of ground.h, where the heights become hills and the blocked cells become walls.
 */
#ifndef ASH_TERRAIN_H
#define ASH_TERRAIN_H

#include "../../ecs/module.h"
#include "../base/ground.h"
#include "cell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A resource that exists while the world has terrain. Read it freely, but change it only through
 * the functions below. It is replicated, and so are the cells. */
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

/* A resource that holds these two fields of the ash_terrain_map, if either was not 0.
 * Replicated. */
typedef struct ash_terrain_scale {
    float level_height;
    float wall_height;
} ash_terrain_scale;
ASH_DECLARE(ash_terrain_scale);

/* The greatest `level_height` or `wall_height`, in world units. */
enum { ASH_MAX_TERRAIN_HEIGHT = 1000000 };

/* There are no settings yet: pass NULL. */
typedef struct ash_terrain_desc ash_terrain_desc;

/* Installs the module, which has no systems. Installing again changes nothing. */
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
    float level_height;     /* The height of one level. 0 means half of `cell_size`. */
    float wall_height;      /* Of a blocked cell, above its level. 0 means 4 times `cell_size`. */
} ash_terrain_map;

/* Replaces the world's terrain, or removes it if `map` is NULL. It installs the module if
 * necessary. Returns ASH_INVALID in a system that queues its changes, and an error that names the
 * field if the map is out of range. */
ash_status ash_terrain_set(ash_world *world, const ash_terrain_map *map, ash_error *err);

/* Opens or blocks a cell at once, even inside a system, but not from a parallel piece. Returns
 * ASH_INVALID for a cell outside the grid. */
ash_status ash_terrain_set_open(ash_world *world, ash_cell cell, bool open);

/* Return whether a cell is open, and its height in levels. Outside the grid, and in a world with no
 * terrain, every cell is blocked and has height 0. */
bool ash_terrain_is_open(const ash_world *world, ash_cell cell);
uint8_t ash_terrain_height(const ash_world *world, ash_cell cell);

/* Returns true if the straight line crosses only open cells, or the world has no terrain. */
bool ash_terrain_walkable(const ash_world *world, ash_vec3 from, ash_vec3 to);

/* Returns the cell under a position. For a position off the grid, the cell is outside it too. */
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

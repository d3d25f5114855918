/* grid_map.h: the grid maps (.map) and scenarios (.scen) of the Moving AI benchmarks.
 *
 *     ash_grid_map *map = ash_grid_map_read(&source, &err);
 *     bool can_stand = map && map->open[y * map->width + x];
 *     ash_grid_map_destroy(map);
 */
#ifndef ASH_GRID_MAP_H
#define ASH_GRID_MAP_H

#include "source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_GRID_MAP_SIDE = 16384 };

/* Cells run row by row from the top left: cell (x, y) is at y * width + x. */
typedef struct ash_grid_map {
    uint32_t width;
    uint32_t height;
    const uint8_t *open; /* 1 where the terrain is '.', 'G' or 'S'; otherwise 0. */
    const char *terrain; /* The file's own letters: also '@', 'O', 'T' and 'W'. */
} ash_grid_map;

/* Parses a .map file, or returns NULL on failure. Free the result with ash_grid_map_destroy. */
ash_grid_map *ash_grid_map_read(const ash_source *source, ash_error *err);

/* Frees the map and its arrays. Accepts NULL. */
void ash_grid_map_destroy(ash_grid_map *map);

/* One pathfinding problem, from one line of a scenario. The start and the goal both lie within the
 * map size that the line states. */
typedef struct ash_grid_problem {
    uint32_t bucket;
    uint32_t map_width;
    uint32_t map_height;
    uint32_t start_x;
    uint32_t start_y;
    uint32_t goal_x;
    uint32_t goal_y;
    uint32_t line; /* In the file, for messages. */
    double length; /* The published shortest length, in cells. */
} ash_grid_problem;

typedef struct ash_grid_scenario {
    const ash_grid_problem *problems;
    uint32_t problem_count;
} ash_grid_scenario;

/* Parses a .scen file, or returns NULL on failure. Free the result with
 * ash_grid_scenario_destroy. */
ash_grid_scenario *ash_grid_scenario_read(const ash_source *source, ash_error *err);

/* Frees the scenario and its problems. Accepts NULL. */
void ash_grid_scenario_destroy(ash_grid_scenario *scenario);

#ifdef __cplusplus
}
#endif

#endif

/* path_maps.h: the maps and problems of the path workloads. */
#ifndef BENCH_PATH_MAPS_H
#define BENCH_PATH_MAPS_H

#include "bench/bench.h"
#include "sim/ai/cell.h"

typedef struct path_problem {
    ash_cell start;
    ash_cell goal;
    uint64_t cost; /* As the pathfinder finds it, for the plain A* to confirm; 0 with no path. */
} path_problem;

typedef struct path_map {
    uint32_t width;
    uint32_t height;
    const uint8_t *open;
    path_problem *problems;
    uint32_t problem_count;
} path_map;

typedef void path_map_visitor(void *user, const path_map *map);

/* Visits each NAME.map in the folder that has a NAME.map.scen, or with no folder four generated
 * maps: rooms, a maze, a town and caves. */
void visit_path_maps(const char *folder, path_map_visitor *visit, void *user);

#endif

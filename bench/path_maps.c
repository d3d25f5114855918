/* path_maps.c: reads Moving AI maps, or generates maps of the same kinds and size. */
#define _POSIX_C_SOURCE 200809L
#include "bench/path_maps.h"

#include "sim/ai/pathfinder.h"
#include "sim/base/file.h"
#include "sim/formats/grid_map.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 512, PROBLEMS = 60 };

static ash_pathfinder *finder_for(const path_map *map) {
    const ash_pathfinder_desc grid = {map->width, map->height, .open = map->open};
    ash_pathfinder *finder = ash_pathfinder_create(&grid, NULL);

    REQUIRE(finder);
    return finder;
}

static bool solve(ash_pathfinder *finder, path_problem *problem) {
    ash_route route = {0};
    const ash_status status = ash_pathfinder_find(finder, problem->start, problem->goal, &route);

    problem->cost = route.cost;
    return status == ASH_OK;
}

/* ---- Generated maps, which start open ---- */

static int32_t below(ash_rng *rng, int32_t bound) {
    return (int32_t)ash_rng_below(rng, (uint32_t)bound);
}

static void fill(uint8_t *open, int32_t x, int32_t y, int32_t width, int32_t height,
                 uint8_t value) {
    for (int32_t row = y; row < y + height && row < SIDE; row++) {
        for (int32_t column = x; column < x + width && column < SIDE; column++) {
            open[row * SIDE + column] = value;
        }
    }
}

static void make_rooms(uint8_t *open, ash_rng *rng) {
    enum { ROOM = 16 };
    for (int32_t y = 0; y < SIDE; y += ROOM) {
        for (int32_t x = 0; x < SIDE; x += ROOM) {
            fill(open, x, y, ROOM, 1, 0);
            fill(open, x, y, 1, ROOM, 0);
            fill(open, x + 1 + below(rng, ROOM - 1), y, below(rng, 5) > 0, 1, 1);
            fill(open, x, y + 1 + below(rng, ROOM - 1), below(rng, 5) > 0, 1, 1);
        }
    }
}

/* A depth-first maze, with corridors 8 cells wide. */
static void make_maze(uint8_t *open, ash_rng *rng) {
    enum { PITCH = 9, ROOMS = SIDE / PITCH };
    static const ash_cell ways[4] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    ash_cell *trail = bench_allocate(ROOMS * ROOMS, sizeof *trail);
    fill(open, 0, 0, SIDE, SIDE, 0);
    fill(open, 0, 0, PITCH - 1, PITCH - 1, 1);

    for (int32_t depth = 0; depth >= 0; depth--) {
        const int32_t first = below(rng, 4);
        for (int32_t turn = 0; turn < 4; turn++) {
            const ash_cell way = ways[(first + turn) % 4];
            const ash_cell next = {trail[depth].x + way.x * PITCH, trail[depth].y + way.y * PITCH};
            if (next.x >= 0 && next.y >= 0 && next.x < ROOMS * PITCH && next.y < ROOMS * PITCH &&
                !open[next.y * SIDE + next.x]) {
                fill(open, next.x, next.y, PITCH - 1, PITCH - 1, 1);
                fill(open, next.x - way.x, next.y - way.y, PITCH - 1, PITCH - 1, 1);
                trail[depth + 1] = next;
                depth += 2;
                break;
            }
        }
    }
    free(trail);
}

static void make_town(uint8_t *open, ash_rng *rng) {
    for (int32_t house = 0; house < 220; house++) {
        const int32_t x = below(rng, SIDE);
        const int32_t y = below(rng, SIDE);
        const int32_t width = 4 + below(rng, 40);
        fill(open, x, y, width, 4 + below(rng, 40), 0);
    }
}

/* The trail of a wide brush on a random walk. */
static void make_caves(uint8_t *open, ash_rng *rng) {
    ash_cell brush = {SIDE / 2, SIDE / 2};
    fill(open, 0, 0, SIDE, SIDE, 0);

    for (int32_t step = 0; step < 6000; step++) {
        brush.x = abs(brush.x + below(rng, 19) - 9) % SIDE;
        brush.y = abs(brush.y + below(rng, 19) - 9) % SIDE;
        fill(open, brush.x, brush.y, 12, 12, 1);
    }
}

static void visit_generated(void (*make)(uint8_t *open, ash_rng *rng), path_map_visitor *visit,
                            void *user) {
    ash_rng rng = {1};
    uint8_t *open = bench_allocate((size_t)SIDE * SIDE, 1);
    fill(open, 0, 0, SIDE, SIDE, 1);
    make(open, &rng);

    /* Only problems that have a path: the plain A* would be at its very worst on the others. */
    path_problem problems[PROBLEMS];
    path_map map = {SIDE, SIDE, open, problems, 0};
    ash_pathfinder *finder = finder_for(&map);
    while (map.problem_count < PROBLEMS) {
        const int32_t start = below(&rng, SIDE * SIDE);
        const int32_t goal = below(&rng, SIDE * SIDE);
        path_problem *problem = &problems[map.problem_count];
        *problem = (path_problem){{start % SIDE, start / SIDE}, {goal % SIDE, goal / SIDE}, 0};
        map.problem_count += solve(finder, problem);
    }
    ash_pathfinder_destroy(finder);

    visit(user, &map);
    free(open);
}

/* ---- Maps in files ---- */

static void require_read(bool succeeded, const ash_error *err) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", err->message);
        exit(1);
    }
}

static ash_source source_of(const char *path, ash_bytes *bytes) {
    ash_error err;
    bytes->size = 0;
    require_read(ash_file_read(path, 0, bytes, &err) == ASH_OK, &err);
    return (ash_source){.data = bytes->data, .size = bytes->size, .name = path};
}

static void visit_scenario(const ash_grid_map *grid, const ash_grid_scenario *scenario,
                           path_map_visitor *visit, void *user) {
    const uint32_t count = scenario->problem_count;
    const path_map map = {grid->width, grid->height, grid->open,
                          bench_allocate(count + 1, sizeof(path_problem)), count};
    ash_pathfinder *finder = finder_for(&map);

    for (uint32_t i = 0; i < count; i++) {
        const ash_grid_problem *line = &scenario->problems[i];
        REQUIRE(line->map_width == grid->width && line->map_height == grid->height);
        map.problems[i].start = (ash_cell){(int32_t)line->start_x, (int32_t)line->start_y};
        map.problems[i].goal = (ash_cell){(int32_t)line->goal_x, (int32_t)line->goal_y};
        solve(finder, &map.problems[i]);
    }
    ash_pathfinder_destroy(finder);

    visit(user, &map);
    free(map.problems);
}

static void visit_file(const char *folder, const char *name, path_map_visitor *visit, void *user) {
    char path[4096];
    ash_bytes bytes = {0};
    ash_error err;
    REQUIRE((size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path);

    ash_source source = source_of(path, &bytes);
    ash_grid_scenario *scenario = ash_grid_scenario_read(&source, &err);
    require_read(scenario != NULL, &err);

    path[strlen(path) - strlen(".scen")] = '\0';
    source = source_of(path, &bytes);
    ash_grid_map *grid = ash_grid_map_read(&source, &err);
    require_read(grid != NULL, &err);

    visit_scenario(grid, scenario, visit, user);
    ash_grid_map_destroy(grid);
    ash_grid_scenario_destroy(scenario);
    ash_bytes_release(&bytes);
}

void visit_path_maps(const char *folder, path_map_visitor *visit, void *user) {
    if (!folder) {
        visit_generated(make_rooms, visit, user);
        visit_generated(make_maze, visit, user);
        visit_generated(make_town, visit, user);
        visit_generated(make_caves, visit, user);
        return;
    }

    DIR *listing = opendir(folder);
    if (!listing) {
        perror(folder);
        exit(1);
    }

    static const char ending[] = ".map.scen";
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const size_t length = strlen(entry->d_name);
        if (length >= sizeof ending &&
            strcmp(entry->d_name + length - strlen(ending), ending) == 0) {
            visit_file(folder, entry->d_name, visit, user);
        }
    }
    closedir(listing);
}

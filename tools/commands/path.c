/* path.c: `ashlar path`, which solves a Moving AI scenario on its map. */
#include "sim/ai/pathfinder.h"
#include "sim/base/file.h"
#include "sim/formats/grid_map.h"
#include "tools/commands/cli.h"

#include <stdio.h>

typedef struct puzzle {
    const char *map_path;
    const char *scenario_path;
    ash_bytes bytes;
    ash_grid_map *map;
    ash_grid_scenario *scenario;
    ash_pathfinder *finder;
} puzzle;

/* The source is good until the next file is read. */
static ash_status read_source(puzzle *self, const char *path, ash_source *source, ash_error *err) {
    self->bytes.size = 0;
    ASH_TRY(ash_file_reader(NULL, path, &self->bytes, err));

    *source = (ash_source){.data = self->bytes.data, .size = self->bytes.size, .name = path};
    return ASH_OK;
}

static ash_status load(puzzle *self, ash_error *err) {
    ash_source source;
    ASH_TRY(read_source(self, self->map_path, &source, err));
    self->map = ash_grid_map_read(&source, err);
    if (!self->map) {
        return err->status;
    }

    ASH_TRY(read_source(self, self->scenario_path, &source, err));
    self->scenario = ash_grid_scenario_read(&source, err);
    if (!self->scenario) {
        return err->status;
    }

    const ash_pathfinder_desc grid = {self->map->width, self->map->height, .open = self->map->open};
    self->finder = ash_pathfinder_create(&grid, err);
    if (!self->finder) {
        const ash_status status = err->status;
        return ash_fail(err, status, "%s: %s", self->map_path, err->message);
    }
    return ASH_OK;
}

/* All are checked before any is solved, so that a wrong map prints no lengths. */
static ash_status check_sizes(const puzzle *self, ash_error *err) {
    for (uint32_t i = 0; i < self->scenario->problem_count; i++) {
        const ash_grid_problem *problem = &self->scenario->problems[i];
        const uint32_t width = self->map->width;
        const uint32_t height = self->map->height;

        if (problem->map_width != width || problem->map_height != height) {
            return ash_fail(err, ASH_BAD_DATA,
                            "%s:%u: this is for a map of %u by %u, and %s is %u by %u",
                            self->scenario_path, problem->line, problem->map_width,
                            problem->map_height, self->map_path, width, height);
        }
    }
    return ASH_OK;
}

/* Counts the two kinds of step, so that the length is free of the search's rounding. */
static void print_length(const ash_route *route) {
    uint64_t diagonals = 0;
    for (uint32_t i = 1; i < route->corner_count; i++) {
        const int32_t dx = route->corners[i].x - route->corners[i - 1].x;
        if (route->corners[i].y != route->corners[i - 1].y) {
            diagonals += (uint64_t)ASH_MAX(dx, -dx);
        }
    }

    const uint64_t straights = (route->cost - diagonals * ASH_DIAGONAL_COST) / ASH_STRAIGHT_COST;
    printf("%.8f\n", (double)straights + (double)diagonals * 1.4142135623730951);
}

static ash_status solve(const puzzle *self, ash_error *err) {
    for (uint32_t i = 0; i < self->scenario->problem_count; i++) {
        const ash_grid_problem *problem = &self->scenario->problems[i];
        const ash_cell start = {(int32_t)problem->start_x, (int32_t)problem->start_y};
        const ash_cell goal = {(int32_t)problem->goal_x, (int32_t)problem->goal_y};

        ash_route route;
        const ash_status status = ash_pathfinder_find(self->finder, start, goal, &route);
        if (status == ASH_OK) {
            print_length(&route);
        } else if (status == ASH_NOT_FOUND) {
            puts("-1");
            cli_note("%s:%u: there is no path from (%d, %d) to (%d, %d)", self->scenario_path,
                     problem->line, start.x, start.y, goal.x, goal.y);
        } else {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

int path_command(int argc, char **argv) {
    puzzle self = {0};
    const cli_option options[] = {
        {"MAP", .text = &self.map_path, .help = "a Moving AI .map file"},
        {"SCEN", .text = &self.scenario_path, .help = "a .scen file of problems on that map"},
        {0},
    };
    int status;
    if (!cli_parse(
            argc, argv,
            "Prints the shortest length of each problem, one a line, or -1 if it has no path.",
            options, &status)) {
        return status;
    }

    ash_error err;
    const bool solved = load(&self, &err) == ASH_OK && check_sizes(&self, &err) == ASH_OK &&
                        solve(&self, &err) == ASH_OK;

    ash_pathfinder_destroy(self.finder);
    ash_grid_scenario_destroy(self.scenario);
    ash_grid_map_destroy(self.map);
    ash_bytes_release(&self.bytes);
    return solved ? CLI_DONE : cli_fail(&err);
}

/* paths.h: asynchronous path requests over a world's terrain, served within a budget of work per
 * tick.
 *
 *     ash_paths_install(world, NULL, NULL);
 *     ash_entity scout = ash_spawn_with(world, ASH_VALUE(ash_path, {
 *         .state = ASH_PATH_WANTED, .start = {1, 1}, .goal = {60, 40}}));
 *     while (ash_get(world, scout, ash_path)->state < ASH_PATH_FOUND) {
 *         ash_step(world, NULL);
 *     }
 *     ash_cell corners[64];
 *     uint32_t count = ash_path_corners(world, scout, (ash_cell){1, 1}, corners, 64);
 *
 * "paths.find" runs in ASH_UPDATE, and serves the oldest request first. Both the answer and the
 * tick on which it arrives depend only on the world's state, so they are the same on every peer. A
 * crowd that waits for one goal shares a flow field, and any other entity gets a list of waypoints.
 * Both kinds are shortest paths, as in pathfinder.h.
 */
#ifndef ASH_PATHS_H
#define ASH_PATHS_H

#include "../../ecs/module.h"
#include "terrain.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ash_path_state {
    ASH_PATH_NONE = 0,
    ASH_PATH_WANTED = 1,
    ASH_PATH_WAITING = 2,
    ASH_PATH_FOUND = 3,
    ASH_PATH_UNREACHABLE = 4 /* Reported on the first tick, however long the queue is. */
} ash_path_state;

/* A path request and its answer. To ask for a path, set `start` and `goal`, and set `state` to
 * ASH_PATH_WANTED. To cancel, set ASH_PATH_NONE or remove the component. If a found path becomes
 * blocked, it is requested again from `start`, so keep `start` up to date as you follow it. */
typedef struct ash_path {
    uint32_t state; /* An ash_path_state. */
    ash_cell start;
    ash_cell goal;

    /* The module writes the rest, though whoever follows the path advances `next`. */
    uint32_t next;      /* The index of the first waypoint that has not been passed. */
    uint32_t blockings; /* ash_terrain's `blockings` when the path was last checked. */
    uint64_t asked;     /* The tick on which it joined the queue. */
    ash_entity field;   /* The flow field that it shares, or null if it has waypoints. */
} ash_path;
ASH_DECLARE(ash_path);

/* A buffer that the module adds beside ash_path. It holds each turn after the start, and then the
 * goal. */
typedef struct ash_waypoint {
    ash_cell cell;
} ash_waypoint;
ASH_DECLARE(ash_waypoint);

/* An optional resource, which you may set or change at any time. */
typedef struct ash_path_budget {
    uint32_t work;  /* Cells that searches may visit in a tick. 0 means 4096. */
    uint32_t crowd; /* This many requests for one goal share a flow field. 0 means 8. */
} ash_path_budget;
ASH_DECLARE(ash_path_budget);

/* There are no settings yet: pass NULL. */
typedef struct ash_paths_desc ash_paths_desc;

/* Installs the module, along with terrain. Installing again changes nothing. */
ash_status ash_paths_install(ash_world *world, const ash_paths_desc *desc, ash_error *err);
extern const ash_module ash_paths_module;

/* Writes up to `capacity` of the next turns of the entity's path, of which the last is the goal,
 * and returns how many it wrote. Returns 0 if the entity has no path. Waypoints are read from
 * `next` onwards. A flow field is followed from the cell `from`, and the result is 0 if the field
 * does not cover that cell. */
uint32_t ash_path_corners(const ash_world *world, ash_entity entity, ash_cell from,
                          ash_cell *corners, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif

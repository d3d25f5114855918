/* paths.h: paths over a world's terrain, asked for now and found within a budget of work a tick.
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
 * "paths.find" runs in ASH_UPDATE and serves the oldest request first. An answer, and the tick on
 * which it comes, depend on the world's state alone. A crowd that waits for one goal shares a flow
 * field; anyone else gets a list of waypoints. Both are shortest paths, as in pathfinder.h.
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
    ASH_PATH_UNREACHABLE = 4 /* Said on the first tick, however long the queue. */
} ash_path_state;

/* A request and its answer. To ask, set `start`, `goal` and ASH_PATH_WANTED. To cancel, set
 * ASH_PATH_NONE or remove it. A found path that comes to be blocked is asked for again, from
 * `start`, so a follower keeps that up to date. */
typedef struct ash_path {
    uint32_t state; /* An ash_path_state. */
    ash_cell start;
    ash_cell goal;

    /* The rest is written for you. */
    uint32_t next;      /* The first waypoint not yet passed: 0, until a follower moves it on. */
    uint32_t blockings; /* The terrain's count when the path was last known to be open. */
    uint64_t asked;     /* The tick on which it joined the queue. */
    ash_entity field;   /* The flow field that it shares, or null if it has waypoints. */
} ash_path;
ASH_DECLARE(ash_path);

/* A buffer, added beside ash_path: each turn after the start, and then the goal. */
typedef struct ash_waypoint {
    ash_cell cell;
} ash_waypoint;
ASH_DECLARE(ash_waypoint);

/* A resource, which a game may set or change at any time. Zero, or its absence, is the default. */
typedef struct ash_path_budget {
    uint32_t work;  /* Cells that searches may visit in a tick. 0 means 4096. */
    uint32_t crowd; /* Requests for one goal that make a flow field worth while. 0 means 8. */
} ash_path_budget;
ASH_DECLARE(ash_path_budget);

/* There are no settings yet: pass NULL. */
typedef struct ash_paths_desc ash_paths_desc;

/* Installs terrain too. Installing again changes nothing. */
ash_status ash_paths_install(ash_world *world, const ash_paths_desc *desc, ash_error *err);
extern const ash_module ash_paths_module;

/* Writes the next turns of the entity's path, the goal last, and returns how many: at most
 * `capacity`, and 0 with no path. A flow field is followed from the cell `from`, and gives 0 if it
 * does not reach that far. Waypoints are given from `next`. */
uint32_t ash_path_corners(const ash_world *world, ash_entity entity, ash_cell from,
                          ash_cell *corners, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif

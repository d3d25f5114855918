/* movement.h: sends walking units and driving machines to a goal, around obstacles and each
 * other.
 *
 *     ash_movement_install(world, NULL, NULL);
 *     ash_entity unit = ash_spawn_with(world, ASH_DEFAULT(ash_transform),
 *                                      ASH_VALUE(ash_mover, {.speed = 4, .radius = 0.4F}));
 *     ash_move(world, unit, &(ash_move_desc){.goal = {30, 20, 0}});
 *     while (ash_get(world, unit, ash_mover)->state == ASH_MOVE_WALKING) {
 *         ash_step(world, NULL);
 *     }
 *
 * The systems run in ASH_UPDATE, after "paths.find". "movement.survey" records where every mover
 * is, and "movement.walk" then writes the x and y of each mover's ash_transform. A mover that has
 * an ash_solid also keeps its height above the ground, and the z of any other is left alone. A
 * mover's centre never enters a blocked cell. In a world with no terrain, the whole plane is open.
 *
 * A machine does not walk, and you do not have to give it an ash_mover. Instead, "movement.steer"
 * writes its ash_controls, after "tree.tick" and before "machines.drive".
 */
#ifndef ASH_MOVEMENT_H
#define ASH_MOVEMENT_H

#include "../../ecs/module.h"
#include "../base/motion.h"
#include "paths.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ash_move_state {
    ASH_MOVE_IDLE = 0,
    ASH_MOVE_WALKING = 1, /* It is on its way, or waiting for its path. */
    ASH_MOVE_ARRIVED = 2,
    ASH_MOVE_UNREACHABLE = 3
} ash_move_state;

/* Lets an entity with an ash_transform walk. The default speed is 4, and the default radius 0.4.
 * The module adds an ash_path to a walker that lacks one. A machine uses this speed only if it has
 * no ash_drive, and its radius is enlarged to hold its bounds. */
typedef struct ash_mover {
    float speed;  /* In units a second. At 0 it is an obstacle that never moves. */
    float radius; /* The radius of the disc that other movers keep out of. */

    /* The module writes the rest. */
    uint32_t state; /* An ash_move_state. */
    uint32_t order;
    float range;
    ash_vec3 goal;
    ash_vec3 aim;    /* The point that it is walking straight towards. */
    uint16_t aimed;  /* Ticks until it looks for a new aim. */
    uint16_t rested; /* Ticks since it stopped, or was last pushed by a walker, up to a limit. */
} ash_mover;
ASH_DECLARE(ash_mover);

typedef struct ash_movement_desc {
    uint32_t piece_rows; /* Rows per parallel piece, as in ash_system_desc. 0 means one thread. */
} ash_movement_desc;

/* Installs the module, along with paths and terrain. `desc` may be NULL. Installing again changes
 * nothing, and returns ASH_INVALID if `desc` is different. */
ash_status ash_movement_install(ash_world *world, const ash_movement_desc *desc, ash_error *err);
extern const ash_module ash_movement_module;

/* If a goal is on a blocked cell or off the grid, the mover goes to the nearest place that it can
 * reach. A goal with no open cell within this many cells is unreachable, unless the mover can come
 * within its `range` of it. */
enum { ASH_MAX_GOAL_SHIFT = 16 };

typedef struct ash_move_desc {
    ash_vec3 goal;

    /* The mover arrives once it is this close, even if no path leads to the goal itself. 0 means
     * once its disc covers the goal or, for a machine, within an eighth of its radius. */
    float range;

    /* Give the same number to all the units that you send together. A unit then also arrives when
     * it touches one of them that has arrived, so that the crowd settles instead of circling the
     * goal. 0 means that the unit moves alone. */
    uint32_t order;

    float speed; /* A speed limit for a machine. 0 means none. Walkers ignore it. */
} ash_move_desc;

/* Sends a mover or a machine to a goal, or stops it if `desc` is NULL. Read its ash_mover's `state`
 * to learn when it has arrived. If the goal has shifted by less than the mover's width, the mover
 * keeps its path, so a chase can call this on every tick. Do not call it from a parallel piece.
 *
 * Returns ASH_STALE for a despawned entity, ASH_NOT_FOUND unless the entity is a machine or has
 * both ash_mover and ash_transform, and ASH_INVALID if the goal is not finite. Without the module
 * it returns ASH_INVALID, and inside a system it also fails the tick. */
ash_status ash_move(ash_world *world, ash_entity entity, const ash_move_desc *desc);

struct ash_controls;

/* Writes the controls that would take a machine towards a goal in the next tick. It changes no
 * state, so a bot can send the result as a player's input. Unlike ash_move, it never reverses out
 * of a stall. The controls only brake if the machine has arrived or there is no way. Returns
 * ASH_INVALID if the entity is not a machine, the goal is not finite or the module is not
 * installed. */
ash_status ash_move_controls(ash_world *world, ash_entity machine, const ash_move_desc *desc,
                             struct ash_controls *controls);

#ifdef __cplusplus
}
#endif

#endif

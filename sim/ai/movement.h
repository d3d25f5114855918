/* movement.h: units that walk, and machines that drive, to a goal round obstacles and each other.
 *
 *     ash_movement_install(world, NULL, NULL);
 *     ash_entity unit = ash_spawn_with(world, ASH_DEFAULT(ash_transform),
 *                                      ASH_VALUE(ash_mover, {.speed = 4, .radius = 0.4F}));
 *     ash_move(world, unit, &(ash_move_desc){.goal = {30, 20, 0}});
 *     while (ash_get(world, unit, ash_mover)->state == ASH_MOVE_WALKING) {
 *         ash_step(world, NULL);
 *     }
 *
 * In ASH_UPDATE, after "paths.find", "movement.survey" notes where everyone is and "movement.walk"
 * writes the x and y of each mover's ash_transform. A mover's centre never enters a blocked cell.
 * With no terrain the plane is open.
 *
 * A machine needs no ash_mover of its own, and is never walked. "movement.steer" works its
 * ash_controls instead, after "tree.tick" and before "machines.drive".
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
    ASH_MOVE_WALKING = 1, /* Or waiting for its path. */
    ASH_MOVE_ARRIVED = 2,
    ASH_MOVE_UNREACHABLE = 3
} ash_move_state;

/* The default has speed 4 and radius 0.4. A walker is given an ash_path if it lacks one. A machine
 * goes at this speed only if it has no ash_drive, and its radius grows to hold its bounds. */
typedef struct ash_mover {
    float speed;  /* Units a second. At 0 it pushes others away, and never moves. */
    float radius; /* Of the disc that others keep out of. */

    /* The rest is written for you. */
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
    uint32_t piece_rows; /* Walks in parallel, as in ash_system_desc. 0 means on one thread. */
} ash_movement_desc;

/* Installs paths too. `desc` may be NULL. Installing again changes nothing, and is ASH_INVALID with
 * a different `desc`. */
ash_status ash_movement_install(ash_world *world, const ash_movement_desc *desc, ash_error *err);
extern const ash_module ash_movement_module;

/* A goal on a blocked cell, or off the grid, means the nearest place that the mover can reach. One
 * with no open cell within this many is unreachable, unless the mover can come within range. */
enum { ASH_MAX_GOAL_SHIFT = 16 };

typedef struct ash_move_desc {
    ash_vec3 goal;

    /* It arrives once this near, even where no way leads to the goal itself. 0 means once its disc
     * covers the goal, or for a machine, an eighth of its radius. */
    float range;

    /* Give the units of one order the same number. A unit then also arrives when it touches one
     * that has arrived, so the crowd settles and never circles. 0 means that it moves alone. */
    uint32_t order;

    float speed; /* The most that a machine may do on the way. 0 means all that it has. */
} ash_move_desc;

/* Sets a mover walking, at once, or stops it if `desc` is NULL. A goal that shifts by less than
 * the mover's width keeps its path, so a chase may call this every tick. ASH_NOT_FOUND unless it
 * is a machine or has ash_mover and ash_transform, and ASH_INVALID for a goal that is not finite or
 * a world without this module. Not in a parallel piece. */
ash_status ash_move(ash_world *world, ash_entity entity, const ash_move_desc *desc);

struct ash_controls;

/* Gives the controls that would take a machine towards a goal in the next tick, and changes no
 * state, so that a bot can drive through a player's input. It does not back out of a stall. They
 * are those of a parked machine if it is there, or there is no way. ASH_INVALID for what is no
 * machine, or a goal that is not finite. */
ash_status ash_move_controls(ash_world *world, ash_entity machine, const ash_move_desc *desc,
                             struct ash_controls *controls);

#ifdef __cplusplus
}
#endif

#endif

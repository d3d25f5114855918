/* leaves.h: ready leaves for behaviour trees, that find enemies, move and fire.
 *
 *     ash_leaves_install(world, NULL, &err);
 *     ash_asset hunter = ash_tree_load(world, &file, &err);
 *
 *     <Sequence>
 *       <FindNearestEnemy range="200" target="{enemy}"/>
 *       <MoveTo target="{enemy}" within="60"/>
 *       <FireAt target="{enemy}"/>
 *     </Sequence>
 *
 * The leaves are FindNearestEnemy, MoveTo, Follow, KeepAway, TakeCover, Patrol, FireAt,
 * HasLineOfFire and HealthBelow, and trees.md has their ports. Distances are over the ground,
 * between positions. A machine, or an agent with an ash_mover, goes round obstacles as movement.h
 * says. Any other agent is steered straight, through its ash_velocity, and faces where it goes,
 * once every tree has had its tick. So is a machine with no body or controls, in a world with no
 * terrain or solids. A leaf that moves stops its agent when it ends or is halted.
 *
 * A target is lost when it is gone, inactive, dead or hidden by fog. Machines, fog and movement
 * are used where the world has installed them.
 */
#ifndef ASH_LEAVES_H
#define ASH_LEAVES_H

#include "../../ecs/module.h"
#include "../base/maths.h"
#include "tree.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer: the agent's own route, for a Patrol node that is given none. */
typedef struct ash_patrol_point {
    ash_vec3 position;
} ash_patrol_point;
ASH_DECLARE(ash_patrol_point);

/* There are no settings yet: pass NULL. */
typedef struct ash_leaves_desc ash_leaves_desc;

/* Installs trees, motion, players and health too. Installing again changes nothing. */
ash_status ash_leaves_install(ash_world *world, const ash_leaves_desc *desc, ash_error *err);
extern const ash_module ash_leaves_module;

#ifdef __cplusplus
}
#endif

#endif

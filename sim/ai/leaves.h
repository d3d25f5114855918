/* leaves.h: ready-made behaviour tree leaves that find enemies, move and fire.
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
 * HasLineOfFire and HealthBelow, and trees.md lists their ports. They use machines, fog and
 * movement if the world has installed those modules. Distances are measured between positions, in
 * the x-y plane. A target is lost when it is despawned, inactive, dead or hidden by fog.
 *
 * A machine, or an agent with an ash_mover, goes round obstacles as movement.h describes. Any other
 * agent is moved in a straight line through its ash_velocity, and is turned to face that way after
 * all the trees have been ticked. So is a machine with no body or controls, if the world has no
 * terrain and no solids. A leaf that moves its agent stops it when the leaf ends or is halted.
 */
#ifndef ASH_LEAVES_H
#define ASH_LEAVES_H

#include "../../ecs/module.h"
#include "../base/maths.h"
#include "tree.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer that holds the agent's own route. A Patrol node follows it if it is given no `route`. */
typedef struct ash_patrol_point {
    ash_vec3 position;
} ash_patrol_point;
ASH_DECLARE(ash_patrol_point);

/* There are no settings yet: pass NULL. */
typedef struct ash_leaves_desc ash_leaves_desc;

/* Adds the leaves' node types, and installs trees, motion, players and health. Call it before you
 * load a tree that uses them. Installing again changes nothing. */
ash_status ash_leaves_install(ash_world *world, const ash_leaves_desc *desc, ash_error *err);
extern const ash_module ash_leaves_module;

#ifdef __cplusplus
}
#endif

#endif

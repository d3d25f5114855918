/* fog.h: fog of war. It tracks which cells of the terrain each team sees, has seen before, and has
 * never seen.
 *
 *     ash_fog_install(world, NULL, NULL);
 *     ash_terrain_set(world, &(ash_terrain_map){.width = 64, .height = 64}, NULL);
 *     ash_spawn_with(world, ASH_VALUE(ash_transform, {.position = {8, 8, 0}}),
 *                    ASH_VALUE(ash_team, {1}), ASH_VALUE(ash_sight, {.radius = 7}));
 *     ash_step(world, NULL);
 *     bool can_target = !ash_fog_hidden(world, 1, enemy);
 *
 * "fog.update" runs in ASH_CLEANUP, so between ticks the fog matches where everything stands. A
 * line of sight runs from the middle of the viewer's cell to the middle of another. Ground that is
 * higher than the viewer blocks the line, and is not itself seen. Blocked cells do not block it.
 *
 * Everything is visible to team 0, in a world that has no terrain or has not installed this module,
 * and in a replica, since the server sends a client only what it may see. The functions that read
 * the fog are safe to call from parallel pieces.
 */
#ifndef ASH_FOG_H
#define ASH_FOG_H

#include "../../ecs/module.h"
#include "../base/motion.h"
#include "../base/players.h"
#include "terrain.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_SIGHT_CELLS = 2 * ASH_MAX_GRID_SIDE, /* Enough to see across any grid. */
    ASH_MAX_FOG_TEAM = 255 /* A viewer on a higher team has a fault, and sees nothing. */
};

/* Lets an entity that has an ash_transform and an ash_team reveal the map for its team. Always set
 * the radius: it is 0 by default, and the entity then sees only its own cell. */
typedef struct ash_sight {
    float radius;       /* In world units, rounded down to whole cells. */
    uint32_t elevation; /* Height levels above its ground, as on a tower or in the air. */
} ash_sight;
ASH_DECLARE(ash_sight);

typedef enum ash_fog_state {
    ASH_FOG_UNSEEN = 0,
    ASH_FOG_SEEN = 1, /* It was visible before, and is not now. */
    ASH_FOG_VISIBLE = 2
} ash_fog_state;

/* There are no settings yet: pass NULL. */
typedef struct ash_fog_desc ash_fog_desc;

/* Installs the module, along with terrain. Installing again changes nothing. */
ash_status ash_fog_install(ash_world *world, const ash_fog_desc *desc, ash_error *err);
extern const ash_module ash_fog_module;

/* Returns what the team knows of a cell. A cell outside the grid is ASH_FOG_UNSEEN. Teams forget
 * what they have seen when the terrain is replaced by one with another size or other heights. */
ash_fog_state ash_fog_at(const ash_world *world, uint32_t team, ash_cell cell);

/* Writes an ash_fog_state for every cell of the terrain, row by row, as for a texture. Returns
 * ASH_INVALID unless `count` is the terrain's width times its height. */
ash_status ash_fog_copy(const ash_world *world, uint32_t team, uint8_t *states, size_t count);

/* Returns true if the entity is on a hostile team and stands in a cell that `team` does not see. A
 * neutral entity, or one with no ash_transform, is never hidden. */
bool ash_fog_hidden(const ash_world *world, uint32_t team, ash_entity entity);

/* Returns true if any team that is hostile to `team` sees the position. */
bool ash_fog_exposed(const ash_world *world, uint32_t team, ash_vec3 position);

#ifdef __cplusplus
}
#endif

#endif

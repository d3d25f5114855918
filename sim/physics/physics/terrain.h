/* terrain.h: finds where a body touches the ground's surface and its walls. */
#ifndef ASH_PHYSICS_TERRAIN_H
#define ASH_PHYSICS_TERRAIN_H

#include "sim/physics/physics/manifold.h"

/* `origin` is where the pair's space starts, in the world. */
void ash__touch_surface(ash__manifold *manifold, const ash_ground *ground, v4 origin,
                        const ash__placement *body);

/* It also follows the pair's overlap over that many seconds. */
void ash__touch_walls(ash__manifold *manifold, const ash_ground *ground, v4 origin,
                      const ash__placement *body, ash__overlap *overlap, float seconds);

#endif

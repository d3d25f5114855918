/* leaves_private.h: what a mission adds to the ready leaves. */
#ifndef ASH_LEAVES_PRIVATE_H
#define ASH_LEAVES_PRIVATE_H

#include "sim/ai/leaves.h"

/* Returns how near the agent must come to this goal, whatever MoveTo says; or INFINITY. */
typedef float ash__nearness(ash_world *world, ash_entity agent, ash_vec3 goal);

void ash__leaves_set_nearness(ash_world *world, ash__nearness *nearness);

#endif

/* islands.h: the broad phase, which pairs up bodies, and decides which of them sleep. */
#ifndef ASH_PHYSICS_ISLANDS_H
#define ASH_PHYSICS_ISLANDS_H

#include "sim/physics/physics/state.h"

/* Lists the islands that are awake, and their pairs. */
ash_status ash__islands_find(const ash_world *world, ash__physics *self);

#endif

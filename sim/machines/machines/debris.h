/* debris.h: debris from the blocks of fragments, which no listener hears of. */
#ifndef ASH_MACHINES_DEBRIS_H
#define ASH_MACHINES_DEBRIS_H

#include "sim/machines/machines/shapes.h"

/* Throws a sample of some cells of one brick, at least one. */
void ash__debris_throw(ash_world *world, const ash__target *target, uint32_t brick, uint64_t cells);

#endif

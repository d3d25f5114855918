/* ground_overlap.h: tests a shape against the ground. */
#ifndef ASH_MACHINES_GROUND_OVERLAP_H
#define ASH_MACHINES_GROUND_OVERLAP_H

#include "sim/base/ground.h"
#include "sim/machines/machines/shapes.h"

/* True when the shape, in world space, reaches the surface, a wall or what is under them. */
bool ash__shape_touches_ground(const ash__shape *shape, const ash_ground *ground);

#endif

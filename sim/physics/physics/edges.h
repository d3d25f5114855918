/* edges.h: the system that keeps bodies on the map. */
#ifndef ASH_PHYSICS_EDGES_H
#define ASH_PHYSICS_EDGES_H

#include "ecs/ecs.h"

/* It reads ash_body and ash_transform, and the optional ash_machine and ash_solid. It writes by
 * handle, so that a body that it leaves alone is not stamped. */
void ash__keep_on_map(ash_iter *it);

#endif

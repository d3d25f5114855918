/* launch.h: gives a new fragment its body. */
#ifndef ASH_PHYSICS_LAUNCH_H
#define ASH_PHYSICS_LAUNCH_H

#include "sim/physics/physics.h"

/* The machines module's `launch` hook. */
ash_status ash__launch(ash_world *world, ash_entity parent, ash_vec3 offset, ash_value *values,
                       uint32_t count);

#endif

/* impacts.h: where bodies and blasts meet: hard contacts do damage, and blasts push. */
#ifndef ASH_PHYSICS_IMPACTS_H
#define ASH_PHYSICS_IMPACTS_H

#include "sim/physics/physics/state.h"

/* Raises the blasts that the world's ash_impact_rule, if it has one, makes of the step's pairs. */
ash_status ash__impacts_raise(ash_world *world, const ash__physics *self);

/* Machines call this for each blast that has a push. */
ash_status ash__blast_push(ash_world *world, const ash_blast *blast);

#endif

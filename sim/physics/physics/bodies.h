/* bodies.h: brings bodies from the world into a step, and takes its results back. */
#ifndef ASH_PHYSICS_BODIES_H
#define ASH_PHYSICS_BODIES_H

#include "sim/physics/physics/state.h"

#define ASH__SLEEP_SPEED 0.05F
#define ASH__SLEEP_SECONDS 0.5F

/* Lists the ground, the bodies and the obstacles, with all that the broad phase needs. */
ash_status ash__bodies_gather(ash_world *world, ash__physics *self);

/* Adds what the solver needs, to a dynamic body whose island is awake. */
void ash__body_awaken(const ash_world *world, const ash__stage *stage, ash__rigid *body);

/* It writes nothing for a body that sleeps on. */
ash_status ash__bodies_store(ash_world *world, ash__physics *self);

/* Gives the mass of a collider, or its entity's ash_mass, which may be NULL. */
ash_status ash__mass_of(const ash__collider *collider, const ash_mass *given, float *mass,
                        ash_error *err);

#endif

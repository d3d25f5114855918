/* wheels.h: springs and tyres. Both are contact points: a spring is a soft one that reaches below
 * its wheel, and a tyre is any on a tread, whose friction aims for a speed other than zero. */
#ifndef ASH_PHYSICS_WHEELS_H
#define ASH_PHYSICS_WHEELS_H

#include "sim/physics/physics/rigid.h"

/* Sets the chassis of a dynamic body that has wheel blocks or controls. Either may be NULL. */
void ash__chassis_set(const ash_world *world, ash__rigid *body, const ash_controls *controls,
                      const ash_handling *handling, float gravity);

/* Says whether the body rolls on a point at that place, which pushes it along `normal`. */
bool ash__is_tyre(const ash__placement *body, uint32_t place, v4 normal);

/* Returns the velocity over the surface that a tyre aims to have after that many seconds.
 * `sliding` is the one that it has, and `spin` is its body's. */
v4 ash__tyre_velocity(const ash__placement *body, v4 position, v4 normal, v4 sliding, v4 spin,
                      float seconds);

/* True where an underside meets the road while the wheels are driving. */
bool ash__is_dragged(const ash__placement *body, v4 normal);

#endif

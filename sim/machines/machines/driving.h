/* driving.h: what a machine's wheels can do, and what its controls ask of them. A body and a
 * machine without one both go by these numbers. */
#ifndef ASH_MACHINES_DRIVING_H
#define ASH_MACHINES_DRIVING_H

#include "sim/machines/machines.h"

#define ASH__PLAIN_TOP_SPEED 10.0F

typedef struct ash__engine {
    float top_speed; /* With the wheels that it has left. */
    float acceleration;
    float turn_rate;
    bool runs; /* It has a wheel left, and is no wreck. */
} ash__engine;

ash__engine ash__engine_of(const ash_world *world, ash_entity machine);

/* The wheels make for `speed` at `acceleration`, and turn the machine at `yaw_rate`. */
typedef struct ash__effort {
    float speed;
    float acceleration;
    float yaw_rate;
} ash__effort;

/* `controls` may be NULL, which brakes. `speed` is the machine's own, along its length. */
ash__effort ash__effort_of(const ash__engine *engine, const ash_controls *controls, float speed);

#endif

/* health_private.h: what script graphs need of health, beyond health.h. */
#ifndef ASH_HEALTH_PRIVATE_H
#define ASH_HEALTH_PRIVATE_H

#include "sim/base/health.h"

/* Returns the health that the entity lost in this tick. Only from a system that runs after
 * "health.apply" and is not parallel, since the figures do not outlast the tick. */
int64_t ash__damage_taken(ash_world *world, ash_entity entity);

#endif

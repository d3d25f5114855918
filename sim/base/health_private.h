/* health_private.h: what "health.apply" did in this tick, for the modules that follow from it. */
#ifndef ASH_HEALTH_PRIVATE_H
#define ASH_HEALTH_PRIVATE_H

#include "sim/base/health.h"

/* Neither call is good outside a system that runs after "health.apply" and is not parallel, since
 * the figures do not outlast the tick. */

/* A request as it turned out. */
typedef struct ash__health_change {
    ash_entity entity;
    ash_entity source;
    int32_t points; /* Negative for damage. */
    bool is_fatal;
} ash__health_change;

/* Lists them, in an order that depends on the world alone. */
const ash__health_change *ash__health_changes(ash_world *world, uint32_t *count);

/* Returns the health that the entity lost. */
int64_t ash__damage_taken(ash_world *world, ash_entity entity);

#endif

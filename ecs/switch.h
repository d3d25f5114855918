/* switch.h: which systems and listeners are switched off. */
#ifndef ASH_SWITCH_H
#define ASH_SWITCH_H

#include "ecs.h"

/* An element of the buffer resource that lists them. */
typedef struct ash__disabled {
    char name[ASH_MAX_NAME + 1];
} ash__disabled;

ASH_DECLARE(ash__disabled);

/* Takes effect at once, and does not check the name. */
ash_status ash__switch(ash_world *world, const ash__disabled *entry, bool enabled);

#endif

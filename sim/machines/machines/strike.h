/* strike.h: one blast on one target. */
#ifndef ASH_MACHINES_STRIKE_H
#define ASH_MACHINES_STRIKE_H

#include "sim/machines/machines/shapes.h"
#include "sim/machines/machines/state.h"

typedef struct ash__strike {
    ash__shape shape;
    uint16_t damage;

    /* What it did to a machine. */
    uint32_t lost;   /* The blocks that it destroyed or cut off. */
    ash__tally left; /* After it. */

    uint32_t first_wound; /* The volley's own. */
} ash__strike;

#endif

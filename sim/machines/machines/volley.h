/* volley.h: what a tick's blasts do to the blocks of one machine. */
#ifndef ASH_MACHINES_VOLLEY_H
#define ASH_MACHINES_VOLLEY_H

#include "sim/machines/machines/hull.h"
#include "sim/machines/machines/shapes.h"

/* One blast on one target. */
typedef struct ash__strike {
    ash__shape shape;
    uint16_t damage;

    uint32_t lost;   /* The blocks that it destroyed or cut off. */
    ash__tally left; /* After it. */

    uint32_t first_wound; /* The volley's own. */
} ash__strike;

/* Has the result of applying the strikes one by one, each with its fall-off, and fills in what each
 * of them did. */
ash_status ash__volley_apply(ash__hull *hull, ash__strike *const *strikes, uint32_t count);

#endif

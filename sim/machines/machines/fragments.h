/* fragments.h: pieces that live on as bodies of their own. */
#ifndef ASH_MACHINES_FRAGMENTS_H
#define ASH_MACHINES_FRAGMENTS_H

#include "sim/machines/machines/strike.h"

/* A machine or a fragment that pieces are coming off. */
typedef struct ash__parent {
    ash_world *world;
    struct ash__fragments *memory;
    ash__target target;
    ash_fragment heir;     /* What each of its fragments starts from. */
    uint32_t least_blocks; /* In a fragment. */

    /* A block has this health, less its wear in the scratch memory. By part; NULL in a fragment,
     * whose blocks have their kind's. */
    const ash_block_health *const *health;
} ash__parent;

/* False unless the machine is a body, since only those shed fragments. */
bool ash__parent_of_machine(ash_world *world, ash_entity machine, ash__parent *parent);

/* Makes a fragment of a whole piece of the scratch memory's search, unless it is to be debris. */
ash_status ash__shed(const ash__parent *parent, uint32_t piece);

/* Applies the strikes to a fragment, and splits it if it is then in several pieces. With no
 * strikes, it is for a fragment whose connections have been severed. */
ash_status ash__fragment_break(ash_world *world, ash_entity fragment, ash__strike *const *strikes,
                               uint32_t count);

#endif

/* solver.h: moves one island of bodies through a tick. */
#ifndef ASH_PHYSICS_SOLVER_H
#define ASH_PHYSICS_SOLVER_H

#include "sim/physics/physics/rigid.h"

/* The heads of the lists of its bodies and its pairs. */
typedef struct ash__island {
    uint32_t first_body;
    uint32_t first_pair;
} ash__island;

/* Writes only the island's own bodies and pairs, and the list, to which it appends the contacts
 * that it finds again. Returns false when out of memory. */
bool ash__island_solve(const ash__stage *stage, ash__island island, ash__constraints *list);

#endif

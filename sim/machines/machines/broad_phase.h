/* broad_phase.h: finds the machines, fragments and solids near a region. */
#ifndef ASH_MACHINES_BROAD_PHASE_H
#define ASH_MACHINES_BROAD_PHASE_H

#include "sim/machines/machines/shapes.h"

/* Visits the machines, then the fragments and then the solids that may reach into the region and
 * that pass the filter, which may be NULL. */
void ash__targets_visit(ash_world *world, ash__bounds region, const ash_hit_filter *filter,
                        void (*visit)(void *user, const ash__target *target), void *user);

/* While it is frozen the caller moves no target, so queries need not look for writes. Only for the
 * module's own systems. */
void ash__broad_phase_freeze(ash_world *world, bool frozen);

#endif

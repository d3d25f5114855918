/* contact.h: finds a pair's contact points, and makes constraints of them. */
#ifndef ASH_PHYSICS_CONTACT_H
#define ASH_PHYSICS_CONTACT_H

#include "sim/physics/physics/rigid.h"

/* Both append the pair's constraints to the list, and return false when out of memory. They write
 * nothing else but the pair, so threads may work on several at once. */

/* For the whole tick, starting from the impulses of the last. */
bool ash__contact_find(const ash__stage *stage, ash__pair *pair, ash__constraints *list);

/* For the substep that starts that far into the tick, in place of those that it has. */
bool ash__contact_renew(const ash__stage *stage, ash__pair *pair, ash__constraints *list,
                        float elapsed);

/* Writes what the pair's next contacts start from, at most ASH__MAX_IMPULSES, and counts it. */
enum { ASH__MAX_IMPULSES = 128 };
uint32_t ash__contact_impulses(const ash__stage *stage, const ash__pair *pair,
                               ash__impulse *impulses);

#endif

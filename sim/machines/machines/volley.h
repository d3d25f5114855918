/* volley.h: what a tick's blasts do to the blocks of one machine. */
#ifndef ASH_MACHINES_VOLLEY_H
#define ASH_MACHINES_VOLLEY_H

#include "sim/machines/machines/hull.h"
#include "sim/machines/machines/strike.h"

/* Has the result of applying the strikes one by one, each with its fall-off, and fills in what each
 * of them did. */
ash_status ash__volley_apply(ash__hull *hull, ash__strike *const *strikes, uint32_t count);

/* Drops what the machine's ash_severed cuts off, from the entry `first` on, and says what that was
 * in `outcome`. */
ash_status ash__volley_sever(ash__hull *hull, uint32_t first, ash__strike *outcome);

#endif

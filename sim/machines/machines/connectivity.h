/* connectivity.h: keeps every living block joined to the anchor of its island. */
#ifndef ASH_MACHINES_CONNECTIVITY_H
#define ASH_MACHINES_CONNECTIVITY_H

#include "sim/machines/machines/hull.h"

/* Replaces a selection of blocks just destroyed with the blocks that this cuts off. */
void ash__select_cut_off(const ash__hull *hull, ash__selection *selection);

/* Selects up to `wanted` destroyed blocks that can come back, nearest to the living ones first. */
void ash__select_regrowth(const ash__hull *hull, uint32_t wanted, ash__selection *selection);

#endif

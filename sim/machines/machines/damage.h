/* damage.h: what the pool needs of wrecks. */
#ifndef ASH_MACHINES_DAMAGE_H
#define ASH_MACHINES_DAMAGE_H

#include "sim/machines/machines.h"

/* Wrecks a machine whose blocks the game has disturbed, with a fault, unless it is a wreck. */
void ash__wreck_disturbed(ash_world *world, ash_entity machine);

#endif

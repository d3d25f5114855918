/* pilot.h: the part of movement that drives machines. */
#ifndef ASH_MOVEMENT_PILOT_H
#define ASH_MOVEMENT_PILOT_H

#include "sim/ai/movement.h"

/* Has no settings and needs no other public module, so any module may need it. */
extern const ash_module ash__pilot_module;

/* ash_move, for a machine. */
ash_status ash__pilot_order(ash_world *world, ash_entity machine, const ash_move_desc *desc);

#endif

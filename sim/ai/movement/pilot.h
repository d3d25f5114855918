/* pilot.h: the part of movement that drives machines. */
#ifndef ASH_MOVEMENT_PILOT_H
#define ASH_MOVEMENT_PILOT_H

#include "sim/ai/movement.h"
#include "sim/machines/machines.h"

/* Has no settings and needs no other public module, so any module may need it. */
extern const ash_module ash__pilot_module;

/* Returns the module that ash_move needs for that entity. */
static inline const ash_module *ash__module_to_move(const ash_world *world, ash_entity entity) {
    return ash_has(world, entity, ash_machine) ? &ash__pilot_module : &ash_movement_module;
}

/* ash_move, for a machine. */
ash_status ash__pilot_order(ash_world *world, ash_entity machine, const ash_move_desc *desc);

#endif

/* pushed.h: the hooks of the machines adapter that draw a loose body near the player's machine. */
#ifndef ASH_NET_SIM_PUSHED_H
#define ASH_NET_SIM_PUSHED_H

#include "net/adapter.h"

/* On a client: before its first update, and after each update of an entity. */
ash_status ash__pushed_begin(ash_world *world, ash_error *err);
ash_status ash__pushed_note(ash_world *world, ash_entity entity, ash_error *err);

/* The `advance` of ash_transform. */
void ash__pushed_advance(ash_world *world, ash_entity entity, double tick, void *value);

#endif

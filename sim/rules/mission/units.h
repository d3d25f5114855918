/* units.h: a mission's script units. */
#ifndef ASH_MISSION_UNITS_H
#define ASH_MISSION_UNITS_H

#include "sim/rules/graph/units.h"
#include "sim/rules/mission/waves.h"

/* Each list ends with an entry that has no name. */
extern const ash_unit ash__objective_units[];
extern const ash_unit ash__machine_units[];
extern const ash_unit ash__player_units[];

/* Returns the asset of that name in the loaded scenes, or null with the nearest name in `err`. */
ash_asset ash__scene_asset_find(ash_world *world, const char *name, ash_error *err);

#endif

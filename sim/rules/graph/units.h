/* units.h: the built-in units, and the helpers that they share with a mission's. */
#ifndef ASH_GRAPH_UNITS_H
#define ASH_GRAPH_UNITS_H

#include "sim/rules/graph/runner.h"

/* Gives ASH_UNIT_DONE for ASH_OK and for an entity that has gone, and otherwise fails the unit. */
ash_unit_result ash__unit_status(ash_unit_call *call, ash_status status);

/* These round towards zero and stop at the ends of the type. NaN gives 0. */
uint32_t ash__unit_u32(double number);
int32_t ash__unit_i32(double number);

/* Can an ordinary entity gain or lose the unit's component? If not, it fills the error. */
bool ash__unit_may_restructure(ash_unit_call *call);

/* Visits each active entity that has the component, in query order, and returns how many. The
 * visitor changes nothing in the world. */
typedef void (*ash__unit_visitor)(ash_unit_call *call, ash_entity entity);
uint32_t ash__unit_visit(ash_unit_call *call, const ash_component *component,
                         ash__unit_visitor visit);

/* Each list ends with a unit that has no name. */
extern const ash_unit ash__event_units[];
extern const ash_unit ash__flow_units[];
extern const ash_unit ash__value_units[];
extern const ash_unit ash__entity_units[];
extern const ash_unit ash__field_units[];

/* The units that the compiler knows: they lack exits, or take their ports from a nested graph. */
extern const ash_unit ash__stop_unit;
extern const ash_unit ash__call_unit;
extern const ash_unit ash__enter_unit;
extern const ash_unit ash__return_unit;

#endif

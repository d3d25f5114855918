/* graph_private.h: what graph.c gives beyond the public header. */
#ifndef ASH_GRAPH_PRIVATE_H
#define ASH_GRAPH_PRIVATE_H

#include "sim/rules/graph/program.h"

/* Returns the asset's program, compiling it the first time, or NULL. */
ash__graph_program *ash__graph_program_of(ash_world *world, ash_asset graph, ash_error *err);

/* Adds each unit up to the one that has no name. */
ash_status ash__units_add(ash_world *world, const ash_unit *units, ash_error *err);

#endif

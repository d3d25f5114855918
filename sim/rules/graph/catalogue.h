/* catalogue.h: the descriptions of units, as the compiler and an editor read them. */
#ifndef ASH_GRAPH_CATALOGUE_H
#define ASH_GRAPH_CATALOGUE_H

#include "sim/rules/graph.h"

/* Ended by NULL, and indexed by ash_port_type. */
extern const char *const ash__port_type_names[];

uint32_t ash__port_count(const ash_port *ports);
uint32_t ash__exit_count(const ash_unit *unit);
const char *ash__exit_name(const ash_unit *unit, uint32_t exit);

/* Checks the description, and adds it to a registry of units unless it is there. */
ash_status ash__catalogue_add(const ash_allocator *allocator, ash_registry *units,
                              const ash_unit *unit, ash_error *err);

ash_status ash__catalogue_write(const ash_allocator *allocator, const ash_registry *units,
                                ash_sink sink, ash_error *err);

#endif

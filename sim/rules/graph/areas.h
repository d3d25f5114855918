/* areas.h: who is in each ash_area, for the units on_area_entered and on_area_left. */
#ifndef ASH_GRAPH_AREAS_H
#define ASH_GRAPH_AREAS_H

#include "sim/rules/graph.h"

typedef enum ash__presence { ASH__INSIDE = 0, ASH__ENTERED = 1, ASH__LEFT = 2 } ash__presence;

/* A buffer of an area, in order of handle. */
ASH_STRUCT(ash__area_occupant, (ash_entity, entity), (uint32_t, presence), (uint32_t, team));

typedef struct ash__areas {
    ash_query visitors; /* Reads ash_transform and ash_team. */

    /* Scratch. */
    ASH_LIST(ash__area_occupant) inside;
    ASH_LIST(ash__area_occupant) merged;
} ash__areas;

/* Brings one area's occupants up to date. Returns false when out of memory. */
bool ash__area_update(ash_world *world, ash__areas *areas, ash_entity area);

#endif

/* routes.h: whether a route can be followed over the terrain. */
#ifndef ASH_MISSION_ROUTES_H
#define ASH_MISSION_ROUTES_H

#include "ecs/ecs.h"

typedef struct ash__itinerary {
    ash_entity owner;
    const ash_component *points; /* A buffer of the owner, whose elements begin with a position. */
    ash_entity traveller;        /* A wave, a machine or a walker. Null if it is not known. */
    bool from_its_place;         /* The traveller sets out from its own position. */
} ash__itinerary;

/* Returns the radius that a wave's machines, or a machine, steer by. 0 for anything else. */
float ash__steering_radius(const ash_world *world, ash_entity entity);

/* ASH_BAD_DATA for the first point that walls cut off, or that only too narrow a gap leads to.
 * Solids and machines do not count, since they may be gone by then. */
ash_status ash__route_check(ash_world *world, const ash__itinerary *route, ash_error *err);

#endif

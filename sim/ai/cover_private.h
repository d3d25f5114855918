/* cover_private.h: places where the ground or a solid hides an agent from a threat. */
#ifndef ASH_COVER_PRIVATE_H
#define ASH_COVER_PRIVATE_H

#include "sim/machines/machines/footprint.h"

typedef struct ash__hider {
    ash_world *world;
    ash_ground ground;
    ash_entity pair[2]; /* The agent and its threat, neither of which is cover. */
    ash_vec3 eye;       /* The top of the threat. */
    float radius;       /* Of the agent. */
    float height;
} ash__hider;

/* Returns false unless both have a position. */
bool ash__hider_of(ash_world *world, ash_entity agent, ash_entity threat, ash__hider *hider);

/* The z of a place is ignored. */
bool ash__is_cover(const ash__hider *hider, ash_vec3 place);

/* Gives the nearest cover within a range that has room for the agent. */
bool ash__find_cover(const ash__hider *hider, ash_vec3 from, float range, ash_vec3 *place);

#endif

/* history.h: where a player sees things, which on a server is where they were a moment ago. */
#ifndef ASH_MACHINES_HISTORY_H
#define ASH_MACHINES_HISTORY_H

#include "sim/machines/machines.h"

/* One player's screen. */
typedef struct ash__view {
    const ash_world *world;
    uint32_t player; /* 0 if it shows the present. */
    ash_moment moment;
    float seconds; /* The most that it can be behind. */
} ash__view;

ash__view ash__view_of(const ash_world *world, uint32_t player);

/* Changes the entity's present pose to the one on that screen. */
void ash__view_pose(const ash__view *view, ash_entity entity, ash_transform *pose);

/* On a server: whether the view is from before the end of that tick, and whether the entity is a
 * fragment that has broken off since. */
bool ash__view_precedes(const ash__view *view, uint64_t tick);
bool ash__view_lacks(const ash__view *view, ash_entity entity);

#endif

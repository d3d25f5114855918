/* history.h: where a player sees things, which on a server is where they were a moment ago. */
#ifndef ASH_MACHINES_HISTORY_H
#define ASH_MACHINES_HISTORY_H

#include "sim/machines/machines/shapes.h"

/* One player's screen. */
typedef struct ash__view {
    ash_world *world;
    uint32_t player; /* 0 if it shows the present. */
    ash_moment moment;
    float seconds; /* The most that it can be behind. */
} ash__view;

ash__view ash__view_of(ash_world *world, uint32_t player);

/* Changes the entity's present pose to the one on that screen. */
void ash__view_pose(const ash__view *view, ash_entity entity, ash_transform *pose);

/* A player who predicts a machine sees the loose bodies near it in the present, as they see the
 * machine itself. A loose body is a rigid solid, or a rigid machine with no owner and no team.
 * This writes the one that the entity is, or is attached to, or else returns false. */
bool ash__loose_body(const ash_world *world, ash_entity entity, ash__target *body);

/* Returns how much of the present the player sees of a loose body at that position, from 0 to 1.
 * Above 0, it writes their nearest machine. A replica uses the machines that it predicts, as they
 * are drawn, and ignores `player`. */
float ash__view_nearness(ash_world *world, uint32_t player, const ash__target *body,
                         ash_vec3 position, ash__target *machine);

/* Moves a past pose that share of the way to the present one. */
void ash__view_mix(ash_transform *pose, const ash_transform *present, float share);

/* On a server: whether the view is from before the end of that tick, and whether the entity is a
 * fragment that has broken off since. */
bool ash__view_precedes(const ash__view *view, uint64_t tick);
bool ash__view_lacks(const ash__view *view, ash_entity entity);

#endif

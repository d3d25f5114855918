/* shots.h: what becomes of a shot once it has left its gun. */
#ifndef ASH_MACHINES_SHOTS_H
#define ASH_MACHINES_SHOTS_H

#include "sim/machines/machines.h"

/* On the shell of a machine that a player owns. Only the authority needs it, so it is not sent. */
ASH_STRUCT(ash__shell_owner, (uint32_t, player));

/* What a shot can hit. */
static inline ash_hit_filter ash__shot_filter(const ash_shell *shot, bool ground) {
    return (ash_hit_filter){.ignored = shot->shooter,
                            .ignored_team = shot->team,
                            .ground = ground,
                            .seen_by = shot->seen_by};
}

/* True for a target that rays do not find. */
static inline bool ash__is_shapeless(const ash_world *world, ash_entity target) {
    return !ash_has(world, target, ash_machine) && !ash_has(world, target, ash_solid) &&
           !ash_has(world, target, ash_fragment);
}

/* Judges one straight stretch of a shot, which took `seconds` to fly. If the shot ends there, this
 * bursts it, cuts the ray short and returns true. `ground` is as in ash_hit_filter. */
bool ash__shot_judge(ash_world *world, const ash_shell *shot, ash_ray *ray, float seconds,
                     bool ground);

/* Lists the hits of the running tick, so far. */
const ash_hit_event *ash__hits(const ash_world *world, uint32_t *count);

#endif

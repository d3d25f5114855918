/* fog_private.h: the fog, for a module that sorts many entities by who sees them. */
#ifndef ASH_FOG_PRIVATE_H
#define ASH_FOG_PRIVATE_H

#include "sim/ai/fog.h"

/* False when nothing is hidden from any team. */
bool ash__fog_present(const ash_world *world);

/* Teams that are 64 apart share a bit. */
static inline uint64_t ash__fog_bit(uint32_t team) {
    return UINT64_C(1) << team % 64;
}

/* Returns the bits of the teams that are hostile to `team` and see the position. */
uint64_t ash__fog_watchers(const ash_world *world, uint32_t team, ash_vec3 position);

#endif

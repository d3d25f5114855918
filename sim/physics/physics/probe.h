/* probe.h: finds where two colliders touch, or will before contacts are next found. */
#ifndef ASH_PHYSICS_PROBE_H
#define ASH_PHYSICS_PROBE_H

#include "sim/physics/physics/manifold.h"

/* Points further apart than this, after their travel, are left out. */
#define ASH__MARGIN 0.02F

/* Adds the points of a pair's two shapes, springs included. `salt` tells apart the keys of several
 * second shapes. */
void ash__probe_shapes(ash__manifold *manifold, const ash__placement places[2], uint32_t salt);

/* A still sphere of the first body's probe radius, which may push it only roughly along `normal`.
 */
typedef struct ash__peak {
    v4 centre;
    v4 normal;
    uint32_t name;
} ash__peak;

void ash__probe_peaks(ash__manifold *manifold, const ash__placement *body, const ash__peak *peaks,
                      uint32_t count);

#endif

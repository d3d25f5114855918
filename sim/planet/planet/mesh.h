/* mesh.h: every vertex and every patch is named by a point of whole numbers on one cube. So all
 * patches, faces and levels agree on a vertex, and a neighbour is found by arithmetic. */
#ifndef ASH_PLANET_MESH_H
#define ASH_PLANET_MESH_H

#include "sim/planet/planet/surface.h"

enum { ASH__CUBE = 1 << 29, ASH__MAX_LEVEL = 24 }; /* The cube reaches from -ASH__CUBE to that. */

typedef struct ash__square {
    int32_t centre[3];
    uint32_t level;
    uint32_t face; /* Twice its axis, and one more on the negative side. */
} ash__square;

/* Returns the axis of a face's first or second direction, which turn anticlockwise from outside. */
static inline uint32_t ash__face_axis(uint32_t face, uint32_t which) {
    return (face / 2 + 1 + (which ^ face % 2)) % 3;
}

static inline int32_t ash__half_side(uint32_t level) {
    return ASH__CUBE >> level;
}

/* Edges 0 and 1 are at the low and high ends of the first direction, and 2 and 3 of the second. Bit
 * `edge` of a stitch says that the neighbour there is coarser. */
ash__square ash__square_beside(ash__square square, uint32_t edge);

void ash__patch_build(const ash_planet *planet, ash__square square, ash_planet_patch *patch);

#endif

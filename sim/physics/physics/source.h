/* source.h: what an entity is made of. It is the only part that tells blocks from solids. */
#ifndef ASH_PHYSICS_SOURCE_H
#define ASH_PHYSICS_SOURCE_H

#include "sim/machines/machines/mass.h"

/* Good until the next change that moves rows, or the next loss of a block. */
typedef struct ash__source {
    const ash__grid *grid; /* NULL for a box, which is one cell. */
    const uint64_t *live;
    const ash__layout *layout; /* Whose blocks the grid holds. */
    uint64_t identity;         /* Equal for two sources only if their grids are. */
    ash_vec3 cell_size;
    ash_vec3 origin; /* Where the entity's position is, in grid space. */
} ash__source;

/* ASH_NOT_FOUND for a destroyed solid, and for a machine whose blocks are not all there, which is
 * for machines to report. ASH_INVALID or ASH_LIMIT for a shape that the solver cannot use. A
 * fragment's grid is kept in `memory`. */
ash_status ash__source_of(ash_world *world, ash_entity entity, ash__excerpt *memory,
                          ash__source *source, ash_error *err);

/* What the kinds of a blueprint's parts mean for a body. */
typedef struct ash__traits {
    ash__masses masses;
    uint64_t wheels; /* A bit for each part. */
} ash__traits;

ash__traits ash__traits_of(const ash_world *world, const ash__layout *layout);

#endif

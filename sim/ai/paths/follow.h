/* follow.h: flow fields, and what the queue and movement read of a found path. */
#ifndef ASH_PATHS_FOLLOW_H
#define ASH_PATHS_FOLLOW_H

#include "sim/ai/pathfinder/search.h"
#include "sim/ai/paths.h"
#include "sim/ai/terrain_private.h"

/* A flow field is an entity that never changes once made. It is state and not a cache, so that a
 * rollback or a load has no search to repeat, and it covers only the box that its flood reached. */
typedef struct ash__flow_field {
    ash_cell goal;
    ash_cell corner;
    uint32_t width;
    uint32_t height;
    uint32_t blockings; /* The terrain's counts when it was made. */
    uint32_t freeings;
} ash__flow_field;
ASH_DECLARE(ash__flow_field);

/* Its buffer: four bits a cell of the box, 0 where the flood did not settle, or 1 + direction. */
typedef struct ash__flow_steps {
    uint64_t bits;
} ash__flow_steps;
ASH_DECLARE(ash__flow_steps);

/* Spawns the field of the flood that `finder` has run. Returns null when out of memory. */
ash_entity ash__flow_field_make(ash_world *world, const ash_pathfinder *finder,
                                const ash_terrain *terrain);

bool ash__flow_field_covers(const ash_world *world, ash_entity field, ash_cell cell);

/* True when what is left of a found path crosses no blocked cell. Adds the cells read to `work`. */
bool ash__path_is_open(const ash_world *world, ash_entity entity, const ash_path *path,
                       const ash__ground *ground, uint64_t *work);

/* ash_path_corners for a caller that holds the component already. */
uint32_t ash__path_corners(const ash_world *world, ash_entity entity, const ash_path *path,
                           ash_cell from, ash_cell *corners, uint32_t capacity);

#endif

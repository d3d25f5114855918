/* queue.h: lends movement the pathfinder that serves the queue of requests. */
#ifndef ASH_PATHS_QUEUE_H
#define ASH_PATHS_QUEUE_H

#include "sim/ai/pathfinder/grid.h"

/* Gives the module's grid with its regions up to date, or NULL with no terrain. Pieces may read it,
 * until "paths.find" next runs or the tick ends. */
ash_status ash__paths_regions(ash_world *world, const ash_pathfinder **finder);

#endif

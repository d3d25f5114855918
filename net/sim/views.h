/* views.h: shows the sim modules in the inspector's page.
 *
 *     ash_inspector *inspector = ash_inspector_create(world, &desc, &err);
 *     ash_sim_views_add(world, inspector, &err);
 *
 * The page then draws machines block by block, units, terrain, paths and fog, and has panels for
 * objectives, the scoreboard, the pool, behaviour trees and script graphs. */
#ifndef ASH_VIEWS_H
#define ASH_VIEWS_H

#include "../inspect/inspect.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Adds the views of the modules that the world has installed by now, so call it after installing
 * them. Calling it again replaces those views. It fails only for lack of memory. */
ash_status ash_sim_views_add(const ash_world *world, ash_inspector *inspector, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

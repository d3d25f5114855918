/* scene_assets.h: lets scenes load models, behaviour trees and script graphs. It is separate from
 * scene.h so that a game which only wants scenes does not link those three modules.
 *
 *     ash_scene_assets_install(world, NULL, &err);
 *
 *     "assets": {
 *         "tank": {"file": "tank.vox", "options": {"blocks": {"gun": [7, 8]}}},
 *         "raider": "raider.xml",
 *         "mission": "mission.json"
 *     }
 */
#ifndef ASH_SCENE_ASSETS_H
#define ASH_SCENE_ASSETS_H

#include "../../ecs/module.h"
#include "scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reserved for future settings: pass NULL. */
typedef struct ash_scene_assets_desc ash_scene_assets_desc;

/* Installs scenes, and adds the loaders "blueprint" (.vox), "tree" (.xml) and "graph" (.json). It
 * does not install machines, trees or graphs: install those that you use, with their block kinds,
 * leaves and units, before you load a scene. Installing again changes nothing. */
ash_status ash_scene_assets_install(ash_world *world, const ash_scene_assets_desc *desc,
                                    ash_error *err);
extern const ash_module ash_scene_assets_module;

#ifdef __cplusplus
}
#endif

#endif

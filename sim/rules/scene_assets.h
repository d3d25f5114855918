/* scene_assets.h: lets scenes load the kit's own kinds of file. Optional: it needs the machines,
 * trees and script graphs, which scenes alone do not.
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

/* Has no settings yet: pass NULL. */
typedef struct ash_scene_assets_desc ash_scene_assets_desc;

/* Installs scenes, and adds the loaders "blueprint" (.vox), "tree" (.xml) and "graph" (.json).
 * Install those modules yourself, with the block kinds, leaves and units that the files use. */
ash_status ash_scene_assets_install(ash_world *world, const ash_scene_assets_desc *desc,
                                    ash_error *err);
extern const ash_module ash_scene_assets_module;

#ifdef __cplusplus
}
#endif

#endif

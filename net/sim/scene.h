/* scene.h: sends a scene's assets to each client before it needs them.
 *
 *     const ash_protocol protocol = {.adapters = {ash_scene_adapter(&ash_blueprint_kind)}};
 *
 * A scene's server-only and client-only entries are never sent, with or without this adapter. A
 * client gets its own entries by loading the scene as ASH_SCENE_REPLICA.
 */
#ifndef ASH_NET_SCENE_H
#define ASH_NET_SCENE_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "scene". When a client joins, it is sent the loaded scenes' assets of
 * the kind `preloaded`, so that a later wave does not wait for its blueprint. NULL means none. */
ash_adapter ash_scene_adapter(const ash_asset_kind *preloaded);

#ifdef __cplusplus
}
#endif

#endif

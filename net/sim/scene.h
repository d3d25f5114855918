/* scene.h: sends a scene's assets to each client before it needs them.
 *
 *     const ash_protocol protocol = {.adapters = {ash_scene_adapter(&ash_blueprint_kind)}};
 *
 * A scene's one-sided entries stay off the wire with or without this adapter. A client gets its own
 * by loading the scene as ASH_SCENE_REPLICA.
 */
#ifndef ASH_NET_SCENE_H
#define ASH_NET_SCENE_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The loaded scenes' assets of the kind `preloaded` go to each client as it joins, so that a later
 * wave does not wait for its blueprint. NULL means none. */
ash_adapter ash_scene_adapter(const ash_asset_kind *preloaded);

#ifdef __cplusplus
}
#endif

#endif

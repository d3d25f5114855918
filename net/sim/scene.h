/* scene.h: keeps a scene's one-sided entries off the wire, whatever components they have.
 *
 *     const ash_protocol protocol = {.adapters = {ash_scene_adapter(&ash_blueprint_kind)}};
 *
 * A client gets its own entries by loading the scene as ASH_SCENE_REPLICA.
 */
#ifndef ASH_NET_SCENE_H
#define ASH_NET_SCENE_H

#include "net/adapter.h"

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

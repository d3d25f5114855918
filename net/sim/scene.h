/* scene.h: keeps a scene's one-sided entries off the wire, whatever components they have.
 *
 *     const ash_protocol protocol = {.adapters = {ash_scene_adapter()}};
 *
 * A client gets its own entries by loading the scene as ASH_SCENE_REPLICA.
 */
#ifndef ASH_NET_SCENE_H
#define ASH_NET_SCENE_H

#include "net/adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

ash_adapter ash_scene_adapter(void);

#ifdef __cplusplus
}
#endif

#endif

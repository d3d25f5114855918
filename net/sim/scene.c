/* scene.c: withholds the entities that a scene made for one side. */
#include "net/sim/scene.h"

#include "sim/rules/scene.h"

ash_adapter ash_scene_adapter(void) {
    return (ash_adapter){.name = "scene",
                         .withheld = {ASH_ID(ash_server_only), ASH_ID(ash_client_only)}};
}

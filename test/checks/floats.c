/* floats.c: starts as any game on sim/ does. platforms.sh builds it with unsound float flags. */
#include "sim/base/motion.h"

#include <stdio.h>

int main(void) {
    ash_error err;
    ash_world *world = ash_world_create(NULL, &err);
    const bool installed = world && ash_motion_install(world, NULL, &err) == ASH_OK;
    if (!installed) {
        (void)fprintf(stderr, "%s\n", err.message);
    }

    ash_world_destroy(world);
    return installed ? 0 : 1;
}

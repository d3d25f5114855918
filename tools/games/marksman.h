/* marksman.h: counts the hits that a client sees of its own shots, and how the server judges them.
 */
#ifndef TOOLS_MARKSMAN_H
#define TOOLS_MARKSMAN_H

#include "ecs/module.h"
#include "net/client.h"

/* A hit is counted once the server has judged it, and only if it was on a machine. */
typedef struct marksman {
    uint64_t seen;
    uint64_t confirmed;
    uint64_t on_the_block; /* Those confirmed on the very block that was seen hit. */

    ash_world *world;
    const ash_client_info *info;
    ASH_LIST(struct foreseen_hit {
        uint64_t id;
        uint32_t block;
    })
    waiting;
} marksman;

/* It must stay where it is until the world has been destroyed, and then be released. */
ash_status marksman_watch(marksman *self, ash_world *world, const ash_client *client,
                          ash_error *err);
void marksman_release(marksman *self);

#endif

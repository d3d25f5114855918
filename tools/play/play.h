/* play.h: the game that a person plays: menus, matches, the garage and the forge. It is the same
 * in `ashlar play` and as WebAssembly, and it holds every rule. The page sends what the player
 * does, and draws what comes back. README.md lists the requests. */
#ifndef TOOLS_PLAY_H
#define TOOLS_PLAY_H

#include "ecs/module.h"
#include "net/transport.h"

/* Enough for a request that holds the largest model. */
enum { PLAY_MAX_REQUEST = 5 << 20 };

/* What the game needs of where it runs. */
typedef struct play_platform {
    /* Keep named bytes from one run to the next. A name that was never stored is ASH_NOT_FOUND. */
    ash_status (*load)(void *user, const char *name, ash_bytes *bytes, ash_error *err);
    ash_status (*store)(void *user, const char *name, const void *data, size_t size,
                        ash_error *err);

    /* Opens the way to a server, in place of the last one. */
    ash_status (*connect)(void *user, const char *address, ash_transport *transport,
                          ash_address *server, ash_error *err);

    uint64_t (*seconds)(void); /* Since 1970. */
    void *user;

    /* Optional. They say where things are kept, and what the menu offers first. */
    const char *folder;
    const char *game; /* A sample's name, or the path of a scene. */
    const char *address;
} play_platform;

typedef struct play play;

/* Returns NULL when out of memory. */
play *play_create(const play_platform *platform);
void play_destroy(play *self);

/* A request is a JSON object, and may go on with a NUL and a file. Returns the reply, which is good
 * until the next call. A request that fails has an "error" in its reply. */
const ash_bytes *play_answer(play *self, uint64_t now_ns, const void *request, size_t size);

/* Keeps a server's match alive while no requests come. A match of its own waits for them. */
void play_poll(play *self, uint64_t now_ns);

#endif

/* fleet.h: what `ashlar serve` does when it runs in an Agones fleet. Outside one, `agones` is NULL
 * and these calls do nothing. */
#ifndef TOOLS_FLEET_H
#define TOOLS_FLEET_H

#include "net/sim/agones.h"
#include "sim/formats/source.h"
#include "tools/commands/serve/door.h"

/* How long a server plays on after SIGTERM, and how long it then waits for others. */
enum { FLEET_GRACE_MS = 10000, FLEET_WAIT_MS = 3000 };

enum { FLEET_FLAGS = 7 };

typedef struct fleet {
    ash_agones *agones;
    ash_agones_state state; /* As of the last poll. */
    uint32_t idle_ms;
    uint64_t wanted_ns; /* When the server last had a client, or no allocation. */
    bool is_abandoned;  /* It has been allocated, and empty for idle_ms. */

    /* The text that fleet_arguments points into. */
    char game[ASH_MAX_SOURCE_PATH + 1];
    char flags[FLEET_FLAGS][64];
} fleet;

/* Not being in a fleet is no error. */
ash_status fleet_open(fleet *self, ash_error *err);

/* Talks to the sidecar, and logs what has changed. `secure`, unless it is NULL, is told the public
 * address that Agones assigns. Returns true on the one poll that finds the server allocated. */
bool fleet_poll(fleet *self, const ash_server *server, bool has_clients, ash_secure *secure,
                const monitor *watcher);

/* Turns the annotations "ashlar/game" and "ashlar/FLAG" into arguments for `serve`, in which `game`
 * is the default. Returns how many there are, or 0 if the allocation has no such annotation. */
int fleet_arguments(fleet *self, const char *game, char *argv[FLEET_FLAGS + 2]);

/* Asks to be shut down, and waits a while for that. */
void fleet_close(fleet *self);

#endif

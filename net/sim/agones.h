/* agones.h: talks to the Agones sidecar, for a game server that runs in a Kubernetes fleet.
 *
 *     ash_agones *agones = ash_agones_create(NULL, &err);     // NULL outside a fleet.
 *     ash_agones_ready(agones);                               // Once the game's port is bound.
 *     while (playing) { ash_agones_poll(agones, ash_clock_ns()); ... }
 *     ash_agones_shut_down(agones);                           // Then keep polling until SIGTERM.
 *     ash_agones_destroy(agones);
 *
 * No call blocks, and a request that the sidecar does not answer is retried. Every function accepts
 * a NULL `agones` and then does nothing, so the same loop works inside a fleet and outside one.
 */
#ifndef ASH_NET_AGONES_H
#define ASH_NET_AGONES_H

#include "../server.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_agones ash_agones;

typedef struct ash_agones_desc {
    uint16_t port; /* The sidecar's port on 127.0.0.1. 0 means the one in AGONES_SDK_HTTP_PORT. */
    ash_allocator allocator;
} ash_agones_desc;

/* Creates the client, which first connects when it is polled. Returns NULL on failure. The error is
 * ASH_NOT_FOUND if no port is given or set, as outside a fleet. `desc` may be NULL. */
ash_agones *ash_agones_create(const ash_agones_desc *desc, ash_error *err);

/* Closes its connections and frees it. Requests that have not been sent are dropped. */
void ash_agones_destroy(ash_agones *agones);

/* Reports health every two seconds, reads changes to the game server's state, and sends queued
 * requests. Call it from the tick loop, so that Agones finds a hung loop unhealthy. */
void ash_agones_poll(ash_agones *agones, uint64_t now_ns);

/* Queue a request to mark the server Ready, or to shut it down. Polls repeat each request until the
 * sidecar accepts it. Ready is never sent for a server that is known to be allocated. */
void ash_agones_ready(ash_agones *agones);
void ash_agones_shut_down(ash_agones *agones);

/* Notes who has a seat, so that later polls update the Fleet's list "players" to match. A player is
 * listed by the client id in their token, or else by their player number. It is cheap enough to
 * call on every tick. */
void ash_agones_list_players(ash_agones *agones, const ash_server *server);

typedef struct ash_agones_state {
    bool is_silent;     /* The sidecar did not accept the last health report. */
    bool is_allocated;  /* Agones has given this server to a match. */
    bool has_shut_down; /* The sidecar has accepted ash_agones_shut_down. */
    char address[272];  /* "HOST:PORT" with the Fleet's first port, or "" until that is known. */
} ash_agones_state;

/* Returns the state as of the last poll. It is all zero for NULL. */
ash_agones_state ash_agones_state_of(const ash_agones *agones);

/* Returns one of the game server's annotations, or NULL. The text is valid until the next poll. */
const char *ash_agones_annotation(const ash_agones *agones, const char *key);

#ifdef __cplusplus
}
#endif

#endif

/* agones.h: speaks to the sidecar of a game server in an Agones fleet. No call waits, and a sidecar
 * that is late, silent or gone is only tried again.
 *
 *     ash_agones *agones = ash_agones_create(NULL, &err);     // NULL outside a fleet.
 *     ash_agones_ready(agones);                               // Once the game's port is bound.
 *     while (playing) { ash_agones_poll(agones, now_ns()); ... }
 *     ash_agones_shut_down(agones);                           // Then poll on, until SIGTERM.
 *     ash_agones_destroy(agones);
 *
 * Every call accepts NULL and then does nothing, so that one loop serves in a fleet and out of it.
 */
#ifndef ASH_NET_AGONES_H
#define ASH_NET_AGONES_H

#include "../server.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_agones ash_agones;

typedef struct ash_agones_desc {
    uint16_t port; /* The sidecar's, on 127.0.0.1. 0 means the one in AGONES_SDK_HTTP_PORT. */
    ash_allocator allocator;
} ash_agones_desc;

/* Returns NULL on failure. That is ASH_NOT_FOUND if there is no port, as outside a fleet. `desc`
 * may be NULL. */
ash_agones *ash_agones_create(const ash_agones_desc *desc, ash_error *err);
void ash_agones_destroy(ash_agones *agones);

/* Reports health every two seconds, follows the game server's state, and sends what is owed. Call
 * it from the tick loop, so that a loop that hangs is found unhealthy. */
void ash_agones_poll(ash_agones *agones, uint64_t now_ns);

/* Each is sent until the sidecar has accepted it. */
void ash_agones_ready(ash_agones *agones);
void ash_agones_shut_down(ash_agones *agones);

/* Makes the Fleet's list "players" follow the server's seats. A player is listed by the client id
 * of their token, or else by their number. Call it now and then, or on each tick. */
void ash_agones_list_players(ash_agones *agones, const ash_server *server);

typedef struct ash_agones_state {
    bool is_silent; /* The last report of health was not accepted. */
    bool is_allocated;
    bool has_shut_down; /* The sidecar has accepted ash_agones_shut_down. */
    char address[272];  /* "HOST:PORT" with the Fleet's first port, or "" until that is known. */
} ash_agones_state;

ash_agones_state ash_agones_state_of(const ash_agones *agones);

/* Returns one of the game server's annotations, or NULL. It is good until the next poll. */
const char *ash_agones_annotation(const ash_agones *agones, const char *key);

#ifdef __cplusplus
}
#endif

#endif

/* server.h: runs a world as the authority, and keeps its clients up to date.
 *
 *     ash_server *server = ash_server_create(
 *         world, &(ash_server_desc){.transport = transport, .protocol = &protocol}, &err);
 *
 *     while (ash_server_stage_of(server) != ASH_SERVER_OVER) {
 *         ash_server_poll(server, now_ns(), &err);
 *         while (ash_server_due(server)) {
 *             ash_server_step(server, &err);
 *             if (somebody_won(world)) { ash_server_finish(server); }
 *         }
 *     }
 *     ash_server_destroy(server);
 *
 * An entity is replicated while it has an ASH_REPLICATED component and is not parked. Nothing that
 * a client sends makes a call fail: at worst that client is dropped.
 */
#ifndef ASH_NET_SERVER_H
#define ASH_NET_SERVER_H

#include "adapter.h"
#include "transport.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_server ash_server;

typedef enum ash_server_stage {
    ASH_SERVER_LOBBY = 0,
    ASH_SERVER_PLAYING = 1,
    ASH_SERVER_ENDING = 2, /* Waiting for each client's last acknowledgement, or its time-out. */
    ASH_SERVER_OVER = 3
} ash_server_stage;

/* What the server knows of one client. */
typedef struct ash_seat_info {
    ash_member member;
    ash_traffic traffic;
    uint64_t inputs_late;    /* They came after their tick. */
    uint64_t inputs_refused; /* Too far ahead, not finite, or not allowed by an adapter. */
    bool caught_up;          /* Its initial sync, of the world that it joined, has been sent. */
    bool up_to_date;         /* It has acknowledged everything up to the last update. */
    bool finished;           /* It has acknowledged the end of the match. */

    bool held;                /* Its connection is lost, and its seat waits for it. */
    uint32_t resumes;         /* Times that it has come back. `traffic` starts again with each. */
    uint32_t budget;          /* As it is now, which is less while its route is congested. */
    float ticks_behind;       /* How far back its latest input was judged. */
    uint64_t moments_cut;     /* Inputs that claimed a moment further back than was allowed. */
    uint64_t packets_limited; /* Dropped unread, because it sent too much. */
} ash_seat_info;

enum { ASH_MAX_BRIEFING = ASH_MAX_SERVER_MESSAGE / 2 };

typedef struct ash_server_desc {
    ash_transport transport;
    const ash_protocol *protocol; /* Copied. NULL means no inputs and no adapters. */
    const char *label;            /* Tells clients which game this is. Up to 255 bytes. */
    const char *password;         /* NULL or empty means none. */

    uint32_t seats;      /* 0 means 16. At most ASH_MAX_CLIENTS. */
    uint32_t start_with; /* The match starts when this many clients are ready. 0 means 1. */
    uint32_t teams;      /* Numbered from 1. A new client is put in the smallest. 0 means none. */

    /* Players that the host keeps. A seat's first client is this + its seat + 1. Once a client has
     * played and left, the next in its seat gets a new number, above those of every seat, every
     * earlier client and every player for whom the host has submitted an input. So does one
     * whose number was used by an earlier server of the world, with no load or restore since, or is
     * ruled out by an adapter's `player_status`. */
    uint32_t host_players;

    uint32_t update_rate; /* Updates in a second of game time. 0 means 20. */
    uint32_t budget;      /* Bytes of updates to a client in such a second. 0 means 16,000. */
    uint32_t join_budget; /* The same during its initial sync, and at the end. 0 means 256,000. */
    uint32_t speed;       /* Game time runs this many times as fast as `now_ns`. 0 means 1. */
    uint64_t timeout_ns;  /* For silence, and for missing acknowledgements. 0 means 10 s. */

    /* Called when a client has been given its seat, and just before it loses it or is refused. The
     * reason is safe to print. They may read the server, kick, start and finish. */
    void (*on_join)(void *user, const ash_seat_info *seat);
    void (*on_leave)(void *user, const ash_seat_info *seat, const char *reason);
    void *user;

    /* Goes to each client with the greeting, for it to set its replica up from: a save of what is
     * not replicated, say. Copied. Up to ASH_MAX_BRIEFING bytes. */
    const void *briefing;
    size_t briefing_size;

    /* How long after it has timed out a client's seat, and so its player, are kept for it. */
    uint64_t hold_ns;

    /* The furthest back that an input's ash_moment may be, up to a second. 0 means 600 ms. */
    uint64_t max_rewind_ns;

    uint32_t seats_a_host; /* The most for one machine, loopback aside. 0 means half of them. */

    /* Called with `user` for each attempt that is refused a seat. The cause is a constant:
     * "other_version", "wrong_password", "full", "closed", "seat_gone", "too_often" or "host_full".
     */
    void (*on_refusal)(void *user, const char *cause);
    bool sync_test;
} ash_server_desc;

/* The world has no other server, and has registered every replicated component. Destroying it
 * before the server is reported as a mistake. Memory comes from its allocator. Returns NULL on
 * failure. */
ash_server *ash_server_create(ash_world *world, const ash_server_desc *desc, ash_error *err);

/* Tells the clients that are left. Accepts NULL. From a hook or a system, this is reported as a
 * mistake, and a poll or a step is ASH_INVALID. */
void ash_server_destroy(ash_server *server);

/* Receives, handles time-outs and sends what is waiting. Call it at least once a tick. */
ash_status ash_server_poll(ash_server *server, uint64_t now_ns, ash_error *err);

/* True while another tick is due, as of the last poll. Time beyond the world's
 * max_catch_up is dropped. */
bool ash_server_due(const ash_server *server);

/* Use in place of ash_step. Submits the clients' inputs for this tick, after any of the host's,
 * steps the world, and updates the clients whose turn it is. ASH_INVALID unless playing. Between
 * steps the host may load any save or restore a checkpoint: clients follow, and their inputs run
 * on. So to play another round, load a save of the opening. */
ash_status ash_server_step(ash_server *server, ash_error *err);

/* Starts the match without waiting for more clients. The rest join late. */
void ash_server_start(ash_server *server);

/* Takes nobody new from now on. Those who have a seat play on, and can come back to it. */
void ash_server_close(ash_server *server);

/* Ends the match. Keep polling until ASH_SERVER_OVER, so that each client gets the last state. */
void ash_server_finish(ash_server *server);

ash_server_stage ash_server_stage_of(const ash_server *server);

/* Returns the client in that seat, or NULL. Good until the next poll, step or kick. */
const ash_seat_info *ash_server_seat(const ash_server *server, uint32_t seat);

/* Disconnects the client, if there is one, and tells it why. From a hook or a system, that happens
 * before the poll or the step returns. */
void ash_server_kick(ash_server *server, uint32_t seat, const char *reason);

/* Returns the named adapter's channel to a client that is playing, or NULL. */
ash_channel *ash_server_channel(ash_server *server, uint32_t seat, const char *adapter);

/* Hashes what that client should have, read afresh from the world and quantised as it is sent.
 * It equals ash_client_hash once the client is up to date and predicts no motion. 0 unless the
 * client is playing. The seat ASH_WHOLE_VIEW stands for one from whom nothing is hidden. */
uint64_t ash_server_hash(ash_server *server, uint32_t seat);
#define ASH_WHOLE_VIEW UINT32_MAX

/* Returns the sum for every client so far, with the handshakes. */
ash_traffic ash_server_traffic(const ash_server *server);

#ifdef __cplusplus
}
#endif

#endif

/* server.h: runs a world as the authority of a match, and replicates it to clients.
 *
 *     ash_server *server = ash_server_create(
 *         world, &(ash_server_desc){.transport = transport, .protocol = &protocol}, &err);
 *
 *     while (ash_server_stage_of(server) != ASH_SERVER_OVER) {
 *         ash_server_poll(server, ash_clock_ns(), &err);
 *         while (ash_server_due(server)) {
 *             ash_server_step(server, &err);
 *             if (somebody_won(world)) { ash_server_finish(server); }
 *         }
 *     }
 *     ash_server_destroy(server);
 *
 * An entity is replicated while it has an ASH_REPLICATED component and is not parked. The server
 * has no thread, and no call blocks. Nothing that a client sends can make a call fail: at worst,
 * that client is dropped. "The host" is your program, which owns the server.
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
    ASH_SERVER_LOBBY = 0, /* Waiting for `start_with` clients to be ready. No tick runs. */
    ASH_SERVER_PLAYING = 1,
    ASH_SERVER_ENDING = 2, /* Waiting for each client to acknowledge the last state, or time out. */
    ASH_SERVER_OVER = 3
} ash_server_stage;

/* What the server knows about one client. */
typedef struct ash_seat_info {
    ash_member member;
    ash_traffic traffic;
    uint64_t inputs_late;    /* Inputs that arrived after their tick had run. */
    uint64_t inputs_refused; /* Inputs that were too far ahead, not finite, or failed `allow`. */
    bool caught_up;          /* Every entity that existed when it joined has been sent to it. */
    bool up_to_date;         /* It has acknowledged everything up to the last update. */
    bool finished;           /* It has acknowledged the end of the match. */

    bool held;                /* Its connection is lost, and the seat is being kept for it. */
    uint32_t resumes;         /* How often it has reconnected. Each time resets `traffic`. */
    uint32_t budget;          /* Its budget now, which falls while its route is congested. */
    float ticks_behind;       /* How far lag compensation went back for its latest input. */
    uint64_t moments_cut;     /* Inputs that asked to go back further than the server allows. */
    uint64_t packets_limited; /* Packets that were dropped unread, because it sent too many. */
} ash_seat_info;

enum { ASH_MAX_BRIEFING = ASH_MAX_SERVER_MESSAGE / 2 };

typedef struct ash_server_desc {
    ash_transport transport;      /* Required. What it points to must outlive the server. */
    const ash_protocol *protocol; /* Copied. NULL means no inputs and no adapters. */
    const char *label;            /* Names the game to clients. Up to 255 bytes. Copied. */
    const char *password;         /* NULL or empty means none. */

    uint32_t seats;      /* How many clients fit. 0 means 16. At most ASH_MAX_CLIENTS. */
    uint32_t start_with; /* The match starts when this many clients are ready. 0 means 1. */
    uint32_t teams;      /* Numbered from 1. A new client is put in the smallest. 0 means none. */

    /* Reserves the player numbers from 1 to this one for the host's own use, such as for bots. The
     * first client in a seat is player `host_players` + seat + 1. Once a client has played and
     * left, the next in its seat gets a new number, above those of every seat, every earlier client
     * and every player for whom the host has submitted an input. A client also gets a new number if
     * an earlier server of the world used its seat's number, with no load or restore since, or if
     * an adapter's `player_status` rules that number out. */
    uint32_t host_players;

    uint32_t update_rate; /* Updates per second of game time. 0 means 20. */
    uint32_t budget;      /* Bytes of updates per client in such a second. 0 means 16,000. */

    /* The budget while a client first receives the world, and at the end of the match. 0 means
     * 256,000, or `budget` if that is more. */
    uint32_t join_budget;

    uint32_t speed;      /* Game time runs this many times as fast as `now_ns`. 0 means 1. */
    uint64_t timeout_ns; /* How long a client may be silent or not acknowledge. 0 means 10 s. */

    /* Optional. `on_join` is called when a client has been given its seat, and `on_leave` just
     * before it loses the seat or is refused. The reason is safe to print. Both may read the
     * server, and call ash_server_kick, ash_server_start and ash_server_finish. */
    void (*on_join)(void *user, const ash_seat_info *seat);
    void (*on_leave)(void *user, const ash_seat_info *seat, const char *reason);
    void *user;

    /* Optional bytes that each client receives before it joins, to set its replica up from, such as
     * a save of the state that is not replicated. Copied. Up to ASH_MAX_BRIEFING bytes. */
    const void *briefing;
    size_t briefing_size;

    /* How long a client's seat and player are kept for it after it has timed out. */
    uint64_t hold_ns;

    /* The furthest back that lag compensation may go, up to a second. 0 means 600 ms. */
    uint64_t max_rewind_ns;

    /* The most seats that one computer may take. Loopback is exempt. 0 means half of them. */
    uint32_t seats_a_host;

    /* Optional. Called with `user` for each connection attempt that is refused a seat. The cause is
     * one of the constants "other_version", "wrong_password", "full", "closed", "seat_gone",
     * "too_often" and "host_full". */
    void (*on_refusal)(void *user, const char *cause);

    /* For debugging. Runs each tick with ash_sync_test, so that ash_server_step returns ASH_DESYNC
     * when a system is not deterministic. Ticks and updates then take several times as long. */
    bool sync_test;
} ash_server_desc;

/* Creates a server in the lobby stage, or returns NULL on failure. The world must have registered
 * every replicated component, must not be a replica or have another server, and must outlive the
 * server: destroying it first is reported as a mistake. Memory comes from the world's allocator. */
ash_server *ash_server_create(ash_world *world, const ash_server_desc *desc, ash_error *err);

/* Disconnects the remaining clients and frees the server. The world and the transport stay.
 * Accepts NULL. Calling it from a hook or a system is reported as a mistake, and does nothing. */
void ash_server_destroy(ash_server *server);

/* Receives datagrams, handles time-outs and sends what is waiting. Call it at least once a tick, in
 * every stage. Returns ASH_INVALID when called from a hook or a system. */
ash_status ash_server_poll(ash_server *server, uint64_t now_ns, ash_error *err);

/* Returns true while the match is being played and another tick is due, as of the last poll. After
 * a stall, the time beyond the world's `max_catch_up` ticks is dropped. */
bool ash_server_due(const ash_server *server);

/* Runs one tick, in place of ash_step. It submits the clients' inputs in seat order, after any of
 * the host's, steps the world, and sends updates to the clients whose turn it is. Returns the
 * tick's error, or ASH_INVALID outside ASH_SERVER_PLAYING and from a hook or a system.
 *
 * Between steps the host may load any save or restore a checkpoint. Clients then follow, and their
 * inputs keep running. So to play another round, load a save of the opening. */
ash_status ash_server_step(ash_server *server, ash_error *err);

/* Starts the match without waiting for more clients. Others can still join later. Does nothing
 * once the match has started. */
void ash_server_start(ash_server *server);

/* Refuses new players from now on. Clients that have a seat play on, and can reconnect to it. */
void ash_server_close(ash_server *server);

/* Ends the match. Keep polling until ASH_SERVER_OVER, so that each client gets the last state. */
void ash_server_finish(ash_server *server);

/* Returns the current stage. Stages only advance. */
ash_server_stage ash_server_stage_of(const ash_server *server);

/* Returns the client in that seat, or NULL if the seat is empty or out of range. The pointer is
 * valid until the next poll, step or kick. */
const ash_seat_info *ash_server_seat(const ash_server *server, uint32_t seat);

/* Disconnects the client in that seat, if there is one, and sends it `reason`, which may be NULL.
 * When called from a hook or a system, it takes effect before the poll or the step returns. */
void ash_server_kick(ash_server *server, uint32_t seat, const char *reason);

/* Returns the named adapter's channel to a client, or NULL unless that client is playing. The
 * pointer is valid until the next poll, step or kick. */
ash_channel *ash_server_channel(ash_server *server, uint32_t seat, const char *adapter);

/* Hashes the state that a client should have, read from the world and quantised as it is sent. The
 * result equals ash_client_hash once the client is up to date and predicts no motion. Returns 0
 * unless the client is playing. The seat ASH_WHOLE_VIEW stands for a client that sees it all. */
uint64_t ash_server_hash(ash_server *server, uint32_t seat);
#define ASH_WHOLE_VIEW UINT32_MAX

/* Returns the total traffic of all clients so far, including those that left, and handshakes. */
ash_traffic ash_server_traffic(const ash_server *server);

#ifdef __cplusplus
}
#endif

#endif

/* state.h: the server, and what it keeps for each connected client. */
#ifndef ASH_NET_SERVER_STATE_H
#define ASH_NET_SERVER_STATE_H

#include "net/server.h"
#include "net/server/input_buffer.h"
#include "net/server/replicator.h"

struct ash__peer {
    ash_server *server;
    ash_seat_info seat;
    bool seated; /* Its hello has been accepted. */
    bool roster_due;
    bool sent_end;
    ash_error kick; /* Its status is ASH_OK until the host has kicked it. */
    uint64_t admitted_ns;
    ash__input_buffer input_buffer;
    ash__replicator replicator;
    ash__endpoint endpoint;
};

struct ash_server {
    ash_server_desc desc;
    char label[ASH__MAX_LABEL + 1];
    ash_bytes briefing;
    ash_world *world;
    uint32_t update_ticks;
    ash_server_stage stage;

    /* The wire's tick counts steps, so that a load disturbs no clock and no input on its way. */
    uint64_t tick;
    uint64_t world_tick; /* The world's tick, as the clients were last told. */

    bool busy; /* In one of its own calls, and so perhaps in a hook or a system. */
    bool polled;
    uint64_t now_ns;
    uint64_t accumulator; /* The ticks that are due, times 10^9. */
    uint64_t finished_ns;
    uint64_t updated_ns;
    ash_traffic past; /* Of handshakes, and of the clients that have gone. */

    ash__acceptor acceptor;
    ash__snapshot snapshot;
    ash__peer *peers[ASH_MAX_CLIENTS];

    /* The number for each seat's next client, or 0 once a client has played under it. */
    uint32_t players[ASH_MAX_CLIENTS];
    uint32_t last_player; /* The highest that a client or the host has had. */
};

#endif

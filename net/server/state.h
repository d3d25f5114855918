/* state.h: the server, and what it keeps for each connected client. */
#ifndef ASH_NET_SERVER_STATE_H
#define ASH_NET_SERVER_STATE_H

#include "net/server.h"
#include "net/server/events.h"
#include "net/server/input_buffer.h"
#include "net/server/replicator.h"

enum { ASH__KNOWN_HOSTS = 256 };

/* A token bucket, kept as the time at which it will be full again. */
typedef struct ash__bucket {
    uint64_t full_ns;
} ash__bucket;

static inline void ash__bucket_take(ash__bucket *bucket, uint64_t now_ns, uint64_t cost_ns) {
    bucket->full_ns = ASH_MAX(bucket->full_ns, now_ns) + cost_ns;
}

static inline bool ash__bucket_is_empty(ash__bucket bucket, uint64_t now_ns, uint64_t burst_ns) {
    return bucket.full_ns >= now_ns + burst_ns;
}

struct ash__peer {
    ash_server *server;
    ash_seat_info seat;
    bool seated; /* Its hello has been accepted. */
    bool roster_due;
    bool sent_end;
    ash_error kick; /* Its status is ASH_OK until the host has kicked it. */
    uint64_t admitted_ns;
    uint64_t held_until_ns;
    ash__key secret;
    uint64_t host;
    ash__bucket messages;
    ash_bytes upload; /* Until the adapter has had it. */
    uint64_t next_event;
    uint64_t player_check_tick; /* 0 until its first input, and UINT64_MAX after the check. */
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
    bool is_closed;
    bool has_stepped;
    uint64_t now_ns;
    uint64_t accumulator; /* The ticks that are due, times 10^9. */
    uint64_t finished_ns;
    uint64_t updated_ns;
    ash_traffic past; /* Of handshakes, and of the clients that have gone. */

    ash__acceptor acceptor;
    ash__snapshot snapshot;
    ash__event_log events;
    ash__peer *peers[ASH_MAX_CLIENTS];
    uint64_t addresses[ASH_MAX_CLIENTS]; /* A hash of each one's, to search in little memory. */

    /* A client whose connection is lost or replaced. It stays in the match, with its channels,
     * until the peer of its seat enters in its place or its time is up. */
    ash__peer *held[ASH_MAX_CLIENTS];

    ash__bucket attempts[ASH__KNOWN_HOSTS]; /* By a hash of the host. */

    /* What is left for this poll or step of the work that only a crowd's arrival brings. */
    uint32_t rosters_left;
    uint32_t syncs_left;
    uint64_t next_upload_tick;

    /* The number for each seat's next client, or 0 once a client has played under it. */
    uint32_t players[ASH_MAX_CLIENTS];
    uint32_t last_player; /* The highest that a client or the host has had. */
};

static inline bool ash__is_playing(const ash__peer *peer) {
    return peer && peer->seat.member.playing;
}

/* Returns the client whose seat it is: the held one, while another is on its way to resume it. */
static inline ash__peer *ash__holder_of(const ash_server *server, uint32_t seat) {
    return server->held[seat] ? server->held[seat] : server->peers[seat];
}

/* A few clients go in each shift before the next is used, since each takes a snapshot. */
static inline uint32_t ash__shift_of(const ash_server *server, uint32_t seat) {
    return seat / 8 % server->snapshot.shift_count;
}

#endif

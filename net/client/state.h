/* state.h: the client, which is the sum of its parts. */
#ifndef ASH_NET_CLIENT_STATE_H
#define ASH_NET_CLIENT_STATE_H

#include "net/client/clock.h"
#include "net/client/corrections.h"
#include "net/client/divergence.h"
#include "net/client/events.h"
#include "net/client/input_history.h"
#include "net/client/prediction.h"
#include "net/client/spawns.h"

struct ash_client {
    ash_client_desc desc;
    ash_client_info info;
    ash_error failure;
    ash_difference last_correction;
    ash_member members[ASH_MAX_CLIENTS];
    ash_bytes briefing;
    uint32_t update_ticks;

    bool busy; /* In a poll or a step, and so perhaps in a hook or a system. */
    bool polled;
    uint64_t now_ns;
    uint64_t world_tick; /* As the last poll or step left it. */
    uint64_t began_ns;
    uint64_t handshake_sent_ns;
    ash_traffic handshake;
    ash__connector connector;
    ash__endpoint endpoint;

    /* A second handshake, while the connection is silent. */
    ash__connector probe;
    bool is_probing;
    uint64_t probe_answered_ns;

    bool joined;
    bool said_hello;
    bool choice_due;
    bool received_end;
    bool caught_up;    /* A step since the last poll left no tick due, and so sent a report. */
    ash_member wanted; /* Its name and looks. */
    ash_bytes upload;
    uint32_t wanted_team;
    bool wanted_ready;
    uint32_t interpolation_ticks;

    ash__schema schema;
    ash__replica replica;
    ash__divergence divergence;
    ash__clock clock;
    ash__input_history input_history;
    ash__prediction prediction;
    ash__corrections corrections;
    ash__early_spawns spawns;
    ash__event_queue events;
};

#endif

/* replicator.h: sends one client its updates, and keeps track of those in flight. */
#ifndef ASH_NET_SERVER_REPLICATOR_H
#define ASH_NET_SERVER_REPLICATOR_H

#include "net/server/assets.h"
#include "net/server/congestion.h"
#include "net/server/ghosts.h"

enum { ASH__MAX_IN_FLIGHT = 1024, ASH__MAX_SENT_GHOSTS = 1 << 15 };

/* An update message in flight. */
typedef struct ash__sent_update {
    uint64_t number; /* 0 once it has been acknowledged. */
    uint64_t sent_ns;
    uint32_t snapshot;
    uint32_t count; /* Of the ghosts that it carried. */
    uint64_t first; /* Where they start in the replicator's `sent_ghosts`. */
} ash__sent_update;

typedef struct ash__replicator {
    ash__snapshot *snapshot;
    ash__endpoint *endpoint;
    ash__ghosts ghosts;
    ash__congestion congestion;
    ash__indices due;       /* A heap of the ghosts to send now, apart from the backlog. */
    ash__indices backlog;   /* A heap of those that belong to the initial sync. */
    uint32_t join_snapshot; /* The snapshot that the initial sync covers, or 0 before it starts. */
    bool caught_up;         /* The initial sync has been sent. */
    bool has_world;         /* The initial sync has been acknowledged. */
    bool wants_predicted;   /* The client has asked for its predicted entities, changed or not. */
    int64_t credit;         /* The token bucket of the budget, in bytes. */

    uint64_t messages;
    uint64_t judged; /* Those up to this one are known to have arrived, or to be lost. */
    ash__sent_update in_flight[ASH__MAX_IN_FLIGHT];
    uint64_t sent_ghost_count;
    uint32_t sent_ghosts[ASH__MAX_SENT_GHOSTS]; /* A ring. */

    /* An update that went by the reliable stream holds back all later ones until it arrives. */
    uint64_t barrier_at;
    uint64_t barrier_number;

    ash__asset_sender assets;
    ash_bytes message;
    ash_bytes scratch;
} ash__replicator;

/* `self` is all zero. Its memory comes from the endpoint's arena, and goes with it. */
void ash__replicator_init(ash__replicator *self, ash__snapshot *snapshot, ash__endpoint *endpoint,
                          uint32_t player, uint32_t shift);

/* After each snapshot: adds `allowance` bytes to the credit, and sends what that pays for. During
 * the initial sync it adds `join_allowance` instead, and the extra is for the backlog alone. */
ash_status ash__replicator_update(ash__replicator *self, uint64_t tick, uint32_t allowance,
                                  uint32_t join_allowance, ash_error *err);

/* Reads the acknowledgements in a report. */
void ash__replicator_receive_acks(ash__replicator *self, ash_bit_reader *reader);

/* Fails if the client has acknowledged nothing for too long. */
ash_status ash__replicator_check(ash__replicator *self, ash_error *err);

#endif

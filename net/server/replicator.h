/* replicator.h: one client's replication state: which entities it can see, what it has acknowledged
 * of each, and the updates in flight. */
#ifndef ASH_NET_SERVER_REPLICATOR_H
#define ASH_NET_SERVER_REPLICATOR_H

#include "net/server/assets.h"
#include "net/server/snapshot.h"

enum { ASH__MAX_IN_FLIGHT = 1024, ASH__MAX_SENT_SLOTS = 1 << 15 };

/* The state of the client's ghost, or copy, of one slot. The first five are snapshot numbers. */
typedef struct ash__ghost_status {
    uint32_t entered; /* When the entity last came into view, left it, or was replaced. */
    uint32_t forced; /* When the client last asked for it, changed or not, to check a prediction. */
    uint32_t relinked; /* When an entity that it refers to last came into view. */
    uint32_t sent;
    uint32_t acknowledged;
    uint64_t sent_ns;
    float weight;
    float priority; /* The weight, summed over the updates that it has waited. */
    bool visible;
    bool known; /* The client may have a ghost here, so it must be told when the entity goes. */
    bool is_pending;
} ash__ghost_status;

/* An update message in flight. */
typedef struct ash__sent_update {
    uint64_t number; /* 0 once it has been acknowledged. */
    uint64_t sent_ns;
    uint32_t snapshot;
    uint32_t count; /* Of the slots that it carried. */
    uint64_t first; /* Where they start in the replicator's `sent_slots`. */
} ash__sent_update;

typedef struct ash__replicator {
    ash__snapshot *snapshot;
    ash__endpoint *endpoint;
    uint32_t player;
    bool filtered;                      /* Some adapter has a relevance hook. */
    ASH_LIST(ash__ghost_status) ghosts; /* By slot. */
    ash__indices pending;   /* The slots whose newest state the client has not acknowledged. */
    ash__indices due;       /* A heap of those to send now, apart from the backlog. */
    ash__indices backlog;   /* A heap of those that belong to the initial sync. */
    uint32_t join_snapshot; /* The snapshot that the initial sync covers, or 0 before it starts. */
    bool caught_up;         /* The initial sync has been sent. */
    bool has_world;         /* The initial sync has been acknowledged. */
    bool wants_predicted;   /* The client has asked for its predicted entities, changed or not. */
    int64_t credit;         /* The token bucket of the budget, in bytes. */

    uint64_t messages;
    ash__sent_update in_flight[ASH__MAX_IN_FLIGHT];
    uint64_t sent_slot_count;
    uint32_t sent_slots[ASH__MAX_SENT_SLOTS]; /* A ring. */

    /* An update that went by the reliable stream holds back all later ones until it arrives. */
    uint64_t barrier_at;
    uint64_t barrier_number;

    ash__asset_sender assets;
    ash_bytes message;
    ash_bytes scratch;
} ash__replicator;

/* `self` is all zero. Its memory comes from the endpoint's arena, and goes with it. */
void ash__replicator_init(ash__replicator *self, ash__snapshot *snapshot, ash__endpoint *endpoint,
                          uint32_t player);

/* After each snapshot: adds `allowance` bytes to the credit, and sends what that pays for. During
 * the initial sync it adds `join_allowance` instead, and the extra is for the backlog alone. */
ash_status ash__replicator_update(ash__replicator *self, uint64_t tick, uint32_t allowance,
                                  uint32_t join_allowance, ash_error *err);

/* Reads the acknowledgements in a report. */
void ash__replicator_receive_acks(ash__replicator *self, ash_bit_reader *reader);

/* Fails if the client has acknowledged nothing for too long. */
ash_status ash__replicator_check(ash__replicator *self, ash_error *err);

/* For an ash__entity_map: returns an entity's own bits if the client may see it, or 0. */
uint64_t ash__replicator_visible(const void *user, uint64_t bits);

#endif

/* ghosts.h: which entities one client can see, and what it has acknowledged of each. */
#ifndef ASH_NET_SERVER_GHOSTS_H
#define ASH_NET_SERVER_GHOSTS_H

#include "net/common/endpoint.h"
#include "net/server/snapshot.h"

#define ASH__MAX_WEIGHT 1024.0F

/* The state of the client's ghost, or copy, of one slot. The five after it are snapshot numbers. */
typedef struct ash__ghost_status {
    uint32_t slot;
    uint32_t entered; /* When the entity last came into view, left it, or was replaced. */
    uint32_t forced; /* When the client last asked for it, changed or not, to check a prediction. */
    uint32_t relinked; /* When an entity that it refers to last came into view. */
    uint32_t sent;
    uint32_t acknowledged;
    uint64_t sent_ns;
    float weight;
    float priority; /* The weight, summed over the updates that it has waited. */
    bool in_reach;
    bool visible;
    bool known; /* The client may have a ghost here, so it must be told when the entity goes. */
    bool is_pending;
    bool has_blanks; /* A reference in it has been sent as null. */
} ash__ghost_status;

/* Under interest by distance there is a ghost only for a slot that is within reach, or has yet to
 * be taken back. Otherwise each slot has the ghost of its own number. The first is ASH_WORLD's. */
typedef struct ash__ghosts {
    ash__snapshot *snapshot;
    ash__endpoint *endpoint;
    uint32_t player;
    uint32_t shift;
    bool is_filtered; /* Some adapter has a relevance hook. */

    ASH_LIST(ash__ghost_status) all;
    ash__map by_slot;     /* By slot plus 1: the ghost's number plus 1, where the two differ. */
    ash__indices spare;   /* The ghosts that stand for no slot. */
    ash__indices pending; /* Those whose newest state the client has not acknowledged. */

    uint32_t followed;    /* The last snapshot that it saw. */
    ash__grid_cell focus; /* ASH__EVERYWHERE until it has one. */
    bool any_entered;
} ash__ghosts;

/* `self` is all zero. Its memory comes from the endpoint's arena, and goes with it. */
void ash__ghosts_init(ash__ghosts *self, ash__snapshot *snapshot, ash__endpoint *endpoint,
                      uint32_t player, uint32_t shift);

/* After a snapshot: finds what has come into view, left it or changed, and lists that as pending.
 */
ash_status ash__ghosts_follow(ash__ghosts *self, ash_error *err);

/* Returns NULL for a slot that has no ghost. */
ash__ghost_status *ash__ghost_of(const ash__ghosts *self, uint32_t slot);

static inline const ash__entity_record *ash__ghost_record(const ash__ghosts *self,
                                                          const ash__ghost_status *ghost) {
    return &self->snapshot->slots.items[ghost->slot].record;
}

/* Returns the snapshot that the client must acknowledge to be up to date with the slot. */
static inline uint32_t ash__ghost_needs(const ash__ghosts *self, const ash__ghost_status *ghost) {
    if (!ghost->visible) {
        return ghost->known ? ghost->entered : 0;
    }
    return ASH_MAX(ASH_MAX(ash__ghost_record(self, ghost)->version, ghost->entered),
                   ASH_MAX(ghost->forced, ghost->relinked));
}

/* Lists the ghost as pending if it needs sending, and frees it if it is of no more use. */
void ash__ghost_review(ash__ghosts *self, ash__ghost_status *ghost);

/* True if anything can be hidden from the client. */
static inline bool ash__ghosts_hide(const ash__ghosts *self) {
    return self->is_filtered || self->snapshot->schema.locator;
}

/* For an ash__entity_map: these return an entity's own bits if the client may see it, or 0. The
 * first goes by the last snapshot, and the second by the world. */
uint64_t ash__ghosts_shown(const void *user, uint64_t bits);
uint64_t ash__ghosts_visible(const void *user, uint64_t bits);

#endif

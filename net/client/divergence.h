/* divergence.h: which ghosts differ from their confirmed state, and so need a rollback. */
#ifndef ASH_NET_CLIENT_DIVERGENCE_H
#define ASH_NET_CLIENT_DIVERGENCE_H

#include "net/client/replica.h"

/* What a world keeps from one client to the next. */
typedef struct ash__binding {
    ash__listeners listeners; /* First, because it is their `user`. */
    ash_client *client;
    void (*on_world_destroyed)(ash_client *client);
    ash__map orphans; /* Its keys are the handles of the entities that the last client left. */
    uint64_t updates; /* Applied by all its clients. */
    bool is_rewound;  /* A restore has undone one of those. */
} ash__binding;

typedef struct ash__divergence {
    ash__binding *binding;
    ash__ghost *dirty;         /* The list of ghosts that may have diverged. */
    uint64_t steps;            /* Ticks that have run the listeners. */
    bool found;                /* Some ghost has diverged. */
    bool predicts_active_bits; /* An active bit has diverged before. */
} ash__divergence;

static inline bool ash__needs_rollback(const ash__ghost *ghost) {
    return ghost->record.live && (ghost->record.predictor != 0 || ghost->has_diverged);
}

/* Binds the client to its world. Release it even if this fails. */
ash_status ash__divergence_init(ash_client *client, ash_error *err);
void ash__divergence_release(ash_client *client);

/* Makes the next search compare all of the ghost. Accepts NULL. */
void ash__divergence_mark_dirty(ash_client *client, ash__ghost *ghost);

/* Sets `has_diverged` in exactly the ghosts that differ from the world. */
void ash__divergence_find(ash_client *client);
bool ash__divergence_in_type(const ash_client *client, const ash__ghost *ghost, uint32_t type_id);

/* Says that all writes since the last search came from the server, and need no comparing. */
void ash__divergence_skip_writes(ash_client *client);

#endif

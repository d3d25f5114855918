/* listener.h: the world's listeners, and the moments at which they are notified. */
#ifndef ASH_LISTENER_H
#define ASH_LISTENER_H

#include "query.h"

typedef struct ash__listener {
    ash_listener_desc desc;
    ash__query *query;
} ash__listener;

typedef struct ash__notifier {
    ASH_LIST(ash__listener) all; /* As added, which is the order that they are called in. */

    /* Scratch: the batches of one call. Each slice is a table, and its part of `rows`. */
    ash__slice_list slices;
    ASH_LIST(uint32_t) rows;
    ash__entity_list entities;
} ash__notifier;

void ash__listeners_release(ash__store *store);

/* Delivers what has changed since they were last notified, in rounds. */
void ash__notify_listeners(ash__store *store);

/* Tells presentation listeners what restores and loads have changed. */
void ash__notify_corrections(ash__store *store);

/* Releases the host objects that no checkpoint needs, outside the rounds of a tick. */
void ash__release_due_links(ash__store *store);

/* Releases every host object, linked or not, as the world ends. It needs no memory. */
void ash__release_all_links(ash__store *store);

#endif

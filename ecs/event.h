/* event.h: the events that ticks emit, from the tick's side. */
#ifndef ASH_EVENT_H
#define ASH_EVENT_H

#include "storage.h"

typedef struct ash__events ash__events;

bool ash__events_create(ash__store *store);
void ash__events_destroy(ash__store *store);

/* Raises and cancels for the tick that just ran; or forgets what it emitted. */
void ash__announce_tick(ash__store *store, uint64_t tick);
void ash__forget_emitted(ash__store *store);

/* Confirms the events that no checkpoint can undo. */
void ash__confirm_events(ash__store *store);

/* After a load: confirms the events before `tick`, which the world had reached, and cancels the
 * rest. */
void ash__end_timeline(ash__store *store, uint64_t tick);

#endif

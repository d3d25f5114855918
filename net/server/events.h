/* events.h: the events of the server's bus, on their way to the clients that may see them. */
#ifndef ASH_NET_SERVER_EVENTS_H
#define ASH_NET_SERVER_EVENTS_H

#include "net/server/ghosts.h"

/* The events that some shift has yet to be sent, oldest first. They are numbered from 0. */
typedef struct ash__event_log {
    ash__schema *schema;
    const uint64_t *tick; /* The wire's. */
    ASH_LIST(struct ash__logged_event {
        uint64_t tick;
        uint32_t type;
    })
    events;
    ash_bytes values; /* Quantised, in `event_size` each. */
    uint64_t dropped; /* The number of the first. */
} ash__event_log;

/* `log` is all zero, and does not move. Its memory is the schema's. Close it even if this fails. */
ash_status ash__event_log_open(ash__event_log *log, ash__schema *schema, const uint64_t *tick,
                               ash_error *err);
void ash__event_log_close(ash__event_log *log);

static inline uint64_t ash__event_log_end(const ash__event_log *log) {
    return log->dropped + log->events.count;
}

/* Sends a client the events from number `*next` on, and moves that to the end. */
ash_status ash__event_log_send(const ash__event_log *log, const ash__ghosts *ghosts, uint64_t *next,
                               ash_error *err);

/* Forgets the events from before a tick. */
void ash__event_log_trim(ash__event_log *log, uint64_t tick);

#endif

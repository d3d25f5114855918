/* input_history.h: the inputs that a client has made, kept to be resent and replayed. */
#ifndef ASH_NET_CLIENT_INPUT_HISTORY_H
#define ASH_NET_CLIENT_INPUT_HISTORY_H

#include "net/client.h"
#include "net/common/endpoint.h"

typedef struct ash__sent_input {
    uint64_t tick;
    uint64_t number;           /* From 1. */
    const ash_component *type; /* NULL for none. */
    uint64_t copies;           /* Sent so far. */
    uint64_t sent_ns;
} ash__sent_input;

typedef struct ash__input_history {
    ash__sent_input inputs[ASH__INPUT_TICKS];   /* By tick, as are their values. */
    ash__wire_moment moments[ASH__INPUT_TICKS]; /* What each tick was run against. */
    uint64_t newest;                            /* The last number given out. */
    uint64_t received;                          /* The server needs no input up to this number. */
    uint64_t first_tick; /* The unacknowledged inputs are in [first_tick, end_tick). */
    uint64_t end_tick;
    uint64_t reported_ns;
    const ash_component *unlisted; /* An input type that was submitted in error. */
    bool report_due;
} ash__input_history;

/* Before a live tick: fixes its moment, if it has no input to have done so. */
void ash__input_history_hold_moment(ash_client *client, uint64_t tick);

/* Gives the world the input that is kept for the tick, if there is one. */
ash_status ash__input_history_submit(ash_client *client, uint64_t tick, ash_error *err);

/* Forgets every input, as the client goes back to an earlier tick. */
void ash__input_history_clear(ash_client *client);

/* Sends acknowledgements and inputs, if any are due. */
ash_status ash__send_report(ash_client *client, ash_error *err);

#endif

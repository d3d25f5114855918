/* events.h: the events that travel, on a client: the server's, and those that it predicts. */
#ifndef ASH_NET_CLIENT_EVENTS_H
#define ASH_NET_CLIENT_EVENTS_H

#include "ecs/support.h"
#include "net/bits.h"
#include "net/client.h"

typedef enum ash__event_stage {
    ASH__EVENT_HEARD,    /* From the server, and waiting for its moment to be drawn. */
    ASH__EVENT_FORESEEN, /* Predicted in the tick that is running. */
    ASH__EVENT_UNPROVEN, /* Predicted and raised, and waiting for the server's. */
    ASH__EVENT_DOUBTED,  /* The same, but its tick has been replayed without it. */
    ASH__EVENT_PROVEN,   /* The server's has come, and its value has replaced the guess. */
    ASH__EVENT_SETTLED
} ash__event_stage;

typedef struct ash__kept_event {
    uint64_t tick;
    uint64_t id;
    uint32_t type;
    ash__event_stage stage;
} ash__kept_event;

/* All zero is empty. Its memory is the schema's. */
typedef struct ash__event_queue {
    ASH_LIST(ash__kept_event) events;
    ash_bytes values; /* Quantised, in `event_size` each. */
    unsigned char *published;
    uint64_t last_id;
} ash__event_queue;

ash_status ash__events_receive(ash_client *client, ash_bit_reader *reader, ash_error *err);

/* Before a replay from that tick. */
void ash__events_rewind(ash_client *client, uint64_t tick);

/* The `emit` of the replica's upstream. */
bool ash__events_foresee(void *user, const ash_component *type, const void *value);

/* Between ticks: tells the world's bus of all that is due, or at the end of a match, of all. */
void ash__events_publish(ash_client *client, bool is_end);

#endif

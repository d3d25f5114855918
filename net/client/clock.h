/* clock.h: a client's estimate of the server's tick, and how far ahead of it to run.
 *
 * A tick here is the wire's, which never goes back, unless it is called a world tick. */
#ifndef ASH_NET_CLIENT_CLOCK_H
#define ASH_NET_CLIENT_CLOCK_H

#include "net/client.h"
#include "net/common/endpoint.h"

enum { ASH__KNOWN_UPDATES = 64 };

typedef struct ash__clock {
    double ticks_per_ns;
    uint64_t anchor_ns;
    double anchor_tick; /* The tick of an update that would arrive at that time. */
    double render_tick; /* The moment that interpolation draws. */
    double jitter;      /* In ticks. */
    uint64_t newest_tick;

    double delay;    /* Ticks by which the render tick trails the arriving tick. */
    double interval; /* The median of the ticks between two samples of one component. */
    uint64_t advanced_ns;

    uint64_t updates[ASH__KNOWN_UPDATES]; /* A ring of the ticks of those applied, which rise. */
    uint64_t update_count;

    /* From this tick on, the world's ticks count from that one. */
    uint64_t start_tick;
    uint64_t start_world_tick;

    double margin;        /* Ticks of lead that late inputs have added. */
    uint64_t margin_tick; /* The first tick whose input has had the benefit of it. */
    uint64_t inputs_late;
} ash__clock;

/* These take the server's tick from a message that has just arrived. */
void ash__clock_start(ash_client *client, uint64_t tick);
void ash__clock_receive(ash_client *client, uint64_t tick);

/* The same, for an update that has been applied. */
void ash__clock_receive_update(ash_client *client, uint64_t tick);

/* Returns the two updates that the render tick lies between, and how far. */
ash__wire_moment ash__clock_moment(const ash_client *client);

/* Takes the server's count of this client's late inputs, as of that tick. */
void ash__clock_receive_late(ash_client *client, uint64_t tick, uint64_t inputs_late);

/* From `tick` on, the server's world counts from `world_tick`. */
void ash__clock_renumber(ash_client *client, uint64_t tick, uint64_t world_tick);
uint64_t ash__clock_world_tick(const ash_client *client, uint64_t tick);

/* Returns the tick that the client's world runs next. */
uint64_t ash__clock_now(const ash_client *client);

/* Takes the ticks between an interpolated component's new sample and the one before. */
void ash__clock_receive_interval(ash_client *client, double ticks);

/* Moves the render tick on to now. */
void ash__clock_advance(ash_client *client);

/* Returns the tick that the world should have reached. */
uint64_t ash__clock_target(const ash_client *client);

/* Returns the first tick that an input sent now may still be in time for. */
uint64_t ash__clock_deadline(const ash_client *client);

#endif

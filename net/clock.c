/* clock.c: a client's estimate of the server's tick. It says when ticks run and what is drawn, and
 * never what a tick computes. */
#include "net/client_private.h"

#include <math.h>

/* An input's tick is over on the client before it is sent, and polls are up to a tick apart. */
#define SPARE_TICKS 3.0

/* Returns the tick of the news that would be arriving now. */
static double arriving_tick(const ash_client *client) {
    const ash__clock *clock = &client->clock;
    return clock->anchor_tick +
           (double)(client->now_ns - clock->anchor_ns) * clock->ticks_a_nanosecond;
}

static void anchor(ash_client *client, double tick) {
    client->clock.anchor_ns = client->now_ns;
    client->clock.anchor_tick = tick;
}

void ash__clock_start(ash_client *client, uint64_t tick) {
    anchor(client, (double)tick);
    client->clock.shown_tick = (double)tick - client->interpolation_ticks;
    client->info.server_tick = tick;
}

void ash__clock_hear(ash_client *client, uint64_t tick) {
    ash__clock *clock = &client->clock;
    if (tick <= client->info.server_tick) {
        return;
    }
    client->info.server_tick = tick;

    /* A quarter of a second is more than jitter: the server has stalled, or the route changed. */
    const double expected = arriving_tick(client);
    const double error = (double)tick - expected;
    if (fabs(error) > ASH__MAX(client->info.tick_rate / 4.0, SPARE_TICKS)) {
        ash__clock_start(client, tick);
        return;
    }

    anchor(client, expected + error / 8);
    clock->jitter += (fabs(error) - clock->jitter) / 8;
}

void ash__clock_advance(ash_client *client) {
    const double wanted = arriving_tick(client) - client->interpolation_ticks;
    client->clock.shown_tick = ASH__MAX(client->clock.shown_tick, wanted);
}

uint64_t ash__clock_target(const ash_client *client) {
    const ash__clock *clock = &client->clock;
    const double round_trip =
        (double)client->end.connection.traffic.round_trip_ns * clock->ticks_a_nanosecond;
    const double lead =
        ASH__MIN(round_trip + 2 * clock->jitter + SPARE_TICKS, ASH__INPUT_TICKS / 2.0);

    return (uint64_t)ASH__MIN(arriving_tick(client) + lead, (double)ASH__MAX_TICK);
}

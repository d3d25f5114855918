/* clock.c: a client's estimate of the server's tick. It decides when ticks run and what is
 * drawn, and never what a tick computes. */
#include "net/client/state.h"

#include <math.h>

/* An input's tick is over on the client before it is sent, and polls are up to a tick apart. */
#define SPARE_TICKS 3.0

/* The input history must reach back to the confirmed tick, which may be an update old. */
#define MAX_LEAD (ASH__INPUT_TICKS * 7 / 8.0)

/* Late inputs add to the lead a step at a time, up to the most. A step wears off over this long. */
#define MARGIN_STEP_NS (10 * ASH__MILLISECOND)
#define MAX_MARGIN_NS (200 * ASH__MILLISECOND)
#define MARGIN_LIFE_NS (10 * ASH__SECOND)

/* A longer gap between two samples is an entity at rest, and not one that waits for the budget. */
#define MAX_INTERVAL_SECONDS 2.0
#define INTERVAL_STEP (1.0 / 128)

/* Under lag compensation. A server would not judge shots at a picture that is much older. */
#define MAX_EXTRA_SECONDS 0.12

/* While the delay changes, the picture runs slower or faster than real time by this share. */
#define DELAY_GROWTH 0.25
#define DELAY_DECAY 0.1

static double ticks_in(const ash_client *client, uint64_t nanoseconds) {
    return (double)nanoseconds * client->clock.ticks_per_ns;
}

/* ---- The world's ticks ---- */

/* A message from before the last renumbering may still arrive, and is given the first tick after
 * it. */
uint64_t ash__clock_world_tick(const ash_client *client, uint64_t tick) {
    const ash__clock *clock = &client->clock;
    return clock->start_world_tick + (ASH_MAX(tick, clock->start_tick) - clock->start_tick);
}

/* The world's own tick is the truth, so the client stays right whatever has stepped the world. */
uint64_t ash__clock_now(const ash_client *client) {
    const ash__clock *clock = &client->clock;
    const uint64_t sum = ash_tick(client->schema.world) + clock->start_tick;
    return sum - ASH_MIN(sum, clock->start_world_tick);
}

static void note_newest(ash_client *client, uint64_t tick) {
    client->clock.newest_tick = tick;
    client->info.server_tick = ash__clock_world_tick(client, tick);
}

void ash__clock_renumber(ash_client *client, uint64_t tick, uint64_t world_tick) {
    client->clock.start_tick = tick;
    client->clock.start_world_tick = world_tick;
    note_newest(client, client->clock.newest_tick);
}

/* ---- Following the server ---- */

/* Returns the tick of an update that would be arriving now. */
static double arriving_tick(const ash_client *client) {
    const ash__clock *clock = &client->clock;
    return clock->anchor_tick + ticks_in(client, client->now_ns - clock->anchor_ns);
}

static void anchor(ash_client *client, double tick) {
    client->clock.anchor_ns = client->now_ns;
    client->clock.anchor_tick = tick;
}

/* A restart keeps the delay that was learnt, since a stall does not change the budget. */
void ash__clock_start(ash_client *client, uint64_t tick) {
    ash__clock *clock = &client->clock;
    anchor(client, (double)tick);
    clock->delay = client->interpolation_ticks ? client->interpolation_ticks
                                               : ASH_MAX(clock->delay, 2.0 * client->update_ticks);
    clock->render_tick = (double)tick - clock->delay;
    note_newest(client, tick);
}

/* Nudges the estimate toward each new tick, and measures the jitter by how far off it was. */
void ash__clock_receive(ash_client *client, uint64_t tick) {
    ash__clock *clock = &client->clock;
    if (tick <= clock->newest_tick) {
        return;
    }
    note_newest(client, tick);

    /* A quarter of a second is more than jitter: the server has stalled, or the route changed. */
    const double expected = arriving_tick(client);
    const double error = (double)tick - expected;
    if (fabs(error) > ASH_MAX(client->info.tick_rate / 4.0, SPARE_TICKS)) {
        ash__clock_start(client, tick);
        return;
    }

    anchor(client, expected + error / 8);
    clock->jitter += (fabs(error) - clock->jitter) / 8;
}

/* ---- The moment that is drawn ---- */

static uint64_t update_at(const ash__clock *clock, uint64_t number) {
    return clock->updates[number % ASH__KNOWN_UPDATES];
}

void ash__clock_receive_update(ash_client *client, uint64_t tick) {
    ash__clock *clock = &client->clock;

    ash__clock_receive(client, tick);
    if (clock->update_count == 0 || tick > update_at(clock, clock->update_count - 1)) {
        clock->updates[clock->update_count++ % ASH__KNOWN_UPDATES] = tick;
    }
}

/* A long gap between updates is a world at rest, which looked the same at the end of it. */
ash__wire_moment ash__clock_moment(const ash_client *client) {
    const ash__clock *clock = &client->clock;
    const double drawn = ASH_MAX(clock->render_tick, 0);
    const uint64_t oldest = clock->update_count - ASH_MIN(clock->update_count, ASH__KNOWN_UPDATES);
    uint64_t next = clock->update_count;
    while (next > oldest && (double)update_at(clock, next - 1) > drawn) {
        next--;
    }

    const uint64_t earliest = (uint64_t)ASH_MAX(drawn - 3.0 * client->update_ticks, 0);
    const uint64_t from =
        next > oldest ? ASH_MAX(update_at(clock, next - 1), earliest) : (uint64_t)drawn;
    const uint64_t span =
        next < clock->update_count ? ASH_MIN(update_at(clock, next) - from, UINT8_MAX) : 0;
    const double share = span > 0 ? (drawn - (double)from) / (double)span : 0;
    const uint32_t whole = 1 << ASH__FRACTION_BITS;

    return (ash__wire_moment){from, (uint32_t)span,
                              (uint32_t)ASH_MIN(share * whole + 0.5, whole - 1)};
}

/* ---- The interpolation delay ---- */

/* Each sample moves the estimate a small step toward itself, which tracks the median. A mean would
 * let a few entities that seldom change delay all the others. */
void ash__clock_receive_interval(ash_client *client, double ticks) {
    ash__clock *clock = &client->clock;
    if (ticks <= MAX_INTERVAL_SECONDS * client->info.tick_rate) {
        const double interval = ASH_MAX(clock->interval, (double)client->update_ticks);
        clock->interval = interval * (ticks > interval ? 1 + INTERVAL_STEP : 1 - INTERVAL_STEP);
    }
}

/* When the budget binds, an entity is in only every so many updates, and the delay must cover that
 * gap or the entity freezes between samples. */
static void adapt_delay(ash_client *client, double elapsed) {
    ash__clock *clock = &client->clock;
    const double update = ASH_MAX(client->update_ticks, 1);

    /* Each update that passes counts as one short interval, so a quiet world has the least delay.
     */
    clock->interval *= 1 - INTERVAL_STEP * ASH_MIN(elapsed / update, 1.0);

    /* Two intervals cover one lost update, and the jitter one that is late as well. The delay
     * shrinks only when it is well over that, so that it does not hunt up and down. */
    const double most = client->schema.has_moments
                            ? 2 * update + MAX_EXTRA_SECONDS * client->info.tick_rate
                            : HUGE_VAL;
    const double wanted = ASH_MIN(2 * ASH_MAX(update, clock->interval) + 2 * clock->jitter, most);
    const double tolerated = ASH_MIN(1.5 * wanted - update, most);
    if (clock->delay < wanted) {
        clock->delay = ASH_MIN(clock->delay + DELAY_GROWTH * elapsed, wanted);
    } else if (clock->delay > tolerated) {
        clock->delay = ASH_MAX(clock->delay - DELAY_DECAY * elapsed, tolerated);
    }
}

/* ---- The lead ---- */

/* More lead makes up for slow frames, and gives each input time for more copies. It grows once a
 * round trip at most, since inputs already on their way had no benefit from the last step. */
void ash__clock_receive_late(ash_client *client, uint64_t tick, uint64_t inputs_late) {
    ash__clock *clock = &client->clock;
    const double step = ASH_MAX(ticks_in(client, MARGIN_STEP_NS), 1.0);

    if (inputs_late > clock->inputs_late && tick > clock->margin_tick) {
        const double limit = ASH_MAX(ticks_in(client, MAX_MARGIN_NS), SPARE_TICKS);
        clock->margin = ASH_MIN(clock->margin + step, limit);
        clock->margin_tick = ash__clock_target(client);
    } else {
        const double wear = step * client->update_ticks / ticks_in(client, MARGIN_LIFE_NS);
        clock->margin = ASH_MAX(clock->margin - wear, 0.0);
    }
    clock->inputs_late = ASH_MAX(clock->inputs_late, inputs_late);
}

static double round_trip(const ash_client *client) {
    return ticks_in(client, client->endpoint.connection.traffic.round_trip_ns);
}

static uint64_t tick_ahead(const ash_client *client, double lead) {
    const double tick = arriving_tick(client) + ASH_MIN(lead, MAX_LEAD);
    return (uint64_t)ASH_MIN(tick, (double)ASH__MAX_TICK);
}

/* The lead is a whole round trip, because the arriving tick is already half of one old. */
static double lead_of(const ash_client *client) {
    return round_trip(client) + 2 * client->clock.jitter + SPARE_TICKS + client->clock.margin;
}

uint64_t ash__clock_target(const ash_client *client) {
    return tick_ahead(client, lead_of(client));
}

/* This is the target with none of its slack. */
uint64_t ash__clock_deadline(const ash_client *client) {
    return tick_ahead(client, round_trip(client));
}

/* The render tick never goes back, even when the estimate does. */
void ash__clock_advance(ash_client *client) {
    ash__clock *clock = &client->clock;
    if (client->interpolation_ticks == 0) {
        adapt_delay(client, ticks_in(client, client->now_ns - clock->advanced_ns));
    }
    clock->advanced_ns = client->now_ns;
    clock->render_tick = ASH_MAX(clock->render_tick, arriving_tick(client) - clock->delay);

    const double to_world = (double)clock->start_world_tick - (double)clock->start_tick;
    client->info.drawn_tick = clock->render_tick + to_world;
    client->info.due_tick = arriving_tick(client) + ASH_MIN(lead_of(client), MAX_LEAD) + to_world;
}

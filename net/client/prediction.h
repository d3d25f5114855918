/* prediction.h: client-side prediction and reconciliation. */
#ifndef ASH_NET_CLIENT_PREDICTION_H
#define ASH_NET_CLIENT_PREDICTION_H

#include "net/client.h"

typedef struct ash__prediction {
    bool moved; /* Since the last report. The next one asks the server to confirm it. */

    bool is_live; /* The running tick is new, and no replay. */
    uint32_t systems_seen;
    uint32_t extensions_seen;
    uint64_t reviewed_step;
    bool is_reviewed;  /* In this poll. */
    bool needs_replay; /* The confirmed state is newer than what the world was predicted from. */
    bool is_fresh; /* The set of predicted entities has changed, so a change is no correction. */
    uint64_t confirmed_tick;
} ash__prediction;

/* Refuses a predicted system that could not run here as it does on the server. */
ash_status ash__prediction_check_systems(ash_client *client, ash_error *err);

/* Sets the clock of a world that has run before. */
ash_status ash__prediction_begin(ash_client *client, ash_error *err);

/* Before a poll's first update: finds what has diverged, and asks the server to confirm it. */
ash_status ash__prediction_review(ash_client *client, ash_error *err);

/* After a poll's messages: rolls back and replays, and jumps if the world is far from the clock. */
ash_status ash__prediction_correct(ash_client *client, ash_error *err);

/* Stops predicting, and leaves the world as the server last described it. */
ash_status ash__prediction_end(ash_client *client, ash_error *err);

/* Steps the world on the input that is kept for its next tick. */
ash_status ash__prediction_step(ash_client *client, ash_error *err);

/* Does ash__clock_renumber in mid-match, and moves the world's tick to suit. */
ash_status ash__prediction_renumber(ash_client *client, uint64_t tick, uint64_t world_tick,
                                    ash_error *err);

#endif

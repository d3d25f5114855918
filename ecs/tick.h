/* tick.h: where the world is in its tick, and the inputs of that tick. */
#ifndef ASH_TICK_H
#define ASH_TICK_H

#include "storage.h"

typedef struct ash__ticker {
    const char *running; /* The name of the system or listener. */
    const char *skipper; /* That of this tick's last system that does not run in every tick. */
    bool ticking;
    bool announcing;       /* The world's bus is calling its subscribers. */
    bool dry_run;          /* The sync test will undo this tick, so nothing outside hears of it. */
    bool replaying;        /* The tick is one of a recording. */
    bool broken;           /* A tick failed halfway. */
    uint64_t unspent_time; /* In nanoseconds times the tick rate. */
    ash_timing timing;

    /* Called before and after each system and listener, for the sync test. */
    void (*probe)(void *user, bool after);
    void *probe_user;
} ash__ticker;

/* The inputs of the next tick, as submitted. They are not state: a tick uses them up. */
typedef struct ash__inputs {
    ASH_LIST(ash_input) all;
    ash_bytes values;
} ash__inputs;

static inline void ash__drop_inputs(ash__inputs *inputs) {
    inputs->all.count = 0;
    inputs->values.size = 0;
}

#endif

/* timeline_private.h: which tick is on show, and how long each system took in it. Neither part
 * knows of HTTP or of views. */
#ifndef ASH_TIMELINE_PRIVATE_H
#define ASH_TIMELINE_PRIVATE_H

#include "ecs/json_writer.h"

/* ---- The timeline (timeline.c) ---- */

enum { ASH__NORMAL_SPEED = 100 };

/* A recording of consecutive ticks of the live world. */
typedef struct ash__history_segment {
    ash_bytes bytes;
    uint64_t first_tick;
} ash__history_segment;

typedef struct ash__timeline {
    ash_world *live; /* NULL for a recording. */
    ash_world *past; /* NULL when there is no history. */
    ash_world *shown;

    /* History is recorded in the newer segment. When that fills, the older is dropped. */
    ash__history_segment older;
    ash__history_segment newer;
    size_t segment_limit;
    bool is_recording;
    uint64_t granted_tick; /* How far the last poll let the live world go. */

    ash_replay *replay;
    const ash__history_segment *replayed;
    size_t replayed_size; /* Of that segment, when the replay was made. */
    uint64_t first_tick;  /* These two are a recording's. */
    uint64_t last_tick;

    bool is_paused;
    uint32_t steps; /* Owed to the host, though paused. */
    uint32_t speed; /* In percent. */
    uint32_t carry; /* Percent of a tick that earlier polls left over. */
    ash_error trouble;
} ash__timeline;

ash_status ash__timeline_start(ash__timeline *timeline, ash_world *live, ash_world *past,
                               ash_error *err);
ash_status ash__timeline_play(ash__timeline *timeline, ash_world *world,
                              const ash_load_desc *recording, ash_error *err);
void ash__timeline_stop(ash__timeline *timeline);

uint64_t ash__timeline_first(const ash__timeline *timeline);
uint64_t ash__timeline_last(const ash__timeline *timeline);

/* Shows the tick nearest to `tick`. */
ash_status ash__timeline_seek(ash__timeline *timeline, uint64_t tick, ash_error *err);

/* Lets one poll's worth of time pass, and returns the ticks that are the host's to run. */
uint32_t ash__timeline_advance(ash__timeline *timeline);

/* ---- The profiler (profiler.c) ---- */

enum { ASH__TIMED_TICKS = 120, ASH__TIMED_SYSTEMS = 128 };

typedef struct ash__profiler {
    /* One for each world whose timing hook it has set. */
    struct ash__probe {
        struct ash__profiler *profiler;
        ash_world *world;
        ash_timing host; /* The hook that the world had, which is still called. */
    } probes[2];

    char names[ASH__TIMED_SYSTEMS][ASH_MAX_NAME + 1];
    uint32_t name_count;
    uint32_t current;
    uint64_t began_ns;

    /* A ring, indexed by ticks_done. */
    struct ash__timed_tick {
        uint64_t ticks_done; /* Once it has run, so that 0 means none. */
        uint32_t ns[ASH__TIMED_SYSTEMS];
    } ticks[ASH__TIMED_TICKS];
    uint64_t ticks_done;
} ash__profiler;

/* Forgets all times, and hooks the timeline's worlds. Stopping one that is all zero does nothing.
 */
void ash__profiler_start(ash__profiler *profiler, const ash__timeline *timeline);
void ash__profiler_stop(ash__profiler *profiler);

/* Writes the times of the `count` ticks before tick `now`. */
void ash__profiler_write(const ash__profiler *profiler, uint64_t now, uint64_t count,
                         ash__json *json);

#endif

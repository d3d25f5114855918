/* timing.c: the time that each system and listener took in the last few ticks, in fixed memory. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>
#include <stdio.h>

/* Systems come in the same order each tick, so the search starts after the last one found. */
static uint32_t index_of(ash__timings *timings, const char *name) {
    for (uint32_t i = 1; i <= timings->name_count; i++) {
        const uint32_t at = (timings->current + i) % timings->name_count;
        if (strncmp(timings->names[at], name, ASH_MAX_NAME) == 0) {
            return at;
        }
    }

    const uint32_t last = ASH__TIMED_SYSTEMS - 1;
    const uint32_t at = ASH_MIN(timings->name_count, last);
    (void)snprintf(timings->names[at], sizeof timings->names[at], "%s",
                   at < last ? name : "others");
    timings->name_count = at + 1;
    return at;
}

static void begin(void *user, const char *name) {
    ash__timings *timings = user;

    const uint64_t ticks_done = ash_tick(timings->timeline->shown) + 1;
    if (ticks_done != timings->ticks_done) {
        timings->ticks[ticks_done % ASH__TIMED_TICKS] = (struct ash__timed_tick){ticks_done, {0}};
        timings->ticks_done = ticks_done;
    }

    timings->current = index_of(timings, name ? name : "unnamed");
    timings->began_ns = ash__http_now_ns();
}

static void end(void *user, const char *name) {
    ash__timings *timings = user;
    (void)name;

    uint32_t *total = &timings->ticks[timings->ticks_done % ASH__TIMED_TICKS].ns[timings->current];
    const uint64_t sum = *total + (ash__http_now_ns() - timings->began_ns);
    *total = (uint32_t)ASH_MIN(sum, UINT32_MAX);
}

ash_timing ash__timings_hook(ash__timings *timings) {
    return (ash_timing){begin, end, timings};
}

ash_status ash__view_systems(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const ash__timings *timings = &((const ash_inspector *)request->user)->timings;
    (void)err;

    ash__put_format(json, "{\"names\":[");
    for (uint32_t i = 0; i < timings->name_count; i++) {
        ash__json_next(json);
        ash__json_text(json, timings->names[i]);
    }

    /* An exported frame keeps its own tick alone, and the page strings the frames together. */
    const uint64_t now = ash_tick(request->world);
    const uint64_t span = ash__is_exporting(request->user) ? 1 : ASH__TIMED_TICKS;

    ash__put_format(json, "],\"ticks\":[");
    for (uint64_t done = now > span ? now - span + 1 : 1; done <= now; done++) {
        const struct ash__timed_tick *tick = &timings->ticks[done % ASH__TIMED_TICKS];
        if (tick->ticks_done != done) {
            continue;
        }

        ash__json_next(json);
        ash__put_format(json, "{\"tick\":%" PRIu64 ",\"ns\":[", done - 1);
        for (uint32_t i = 0; i < timings->name_count; i++) {
            ash__put_format(json, "%s%" PRIu32, i > 0 ? "," : "", tick->ns[i]);
        }
        ash__put_format(json, "]}");
    }

    ash__put_format(json, "]}");
    return ASH_OK;
}

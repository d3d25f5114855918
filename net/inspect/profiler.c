/* profiler.c: the time that each system and listener took in the last few ticks. Its memory is
 * fixed, so a tick that is being timed allocates no more than one that is not. */
#include "net/inspect/timeline_private.h"
#include "net/transport.h"

#include <stdio.h>

/* Systems come in the same order each tick, so the search starts after the last one found. */
static uint32_t index_of(ash__profiler *profiler, const char *name) {
    for (uint32_t i = 1; i <= profiler->name_count; i++) {
        const uint32_t at = (profiler->current + i) % profiler->name_count;
        if (strncmp(profiler->names[at], name, ASH_MAX_NAME) == 0) {
            return at;
        }
    }

    const uint32_t last = ASH__TIMED_SYSTEMS - 1;
    const uint32_t at = ASH_MIN(profiler->name_count, last);
    (void)snprintf(profiler->names[at], sizeof profiler->names[at], "%s",
                   at < last ? name : "others");
    profiler->name_count = at + 1;
    return at;
}

static void begin(void *user, const char *name) {
    const struct ash__probe *probe = user;
    ash__profiler *profiler = probe->profiler;

    /* The host's hook goes outside ours, so that its cost is not in the chart. */
    if (probe->host.begin) {
        probe->host.begin(probe->host.user, name);
    }

    const uint64_t ticks_done = ash_tick(probe->world) + 1;
    if (ticks_done != profiler->ticks_done) {
        profiler->ticks[ticks_done % ASH__TIMED_TICKS] = (struct ash__timed_tick){ticks_done, {0}};
        profiler->ticks_done = ticks_done;
    }

    profiler->current = index_of(profiler, name ? name : "unnamed");
    profiler->began_ns = ash_clock_ns();
}

/* A listener may run several times in a tick, so times are added up. The sum saturates, since a
 * stop in a debugger would overflow it. */
static void end(void *user, const char *name) {
    const struct ash__probe *probe = user;
    ash__profiler *profiler = probe->profiler;

    uint32_t *ns = &profiler->ticks[profiler->ticks_done % ASH__TIMED_TICKS].ns[profiler->current];
    const uint64_t sum = *ns + (ash_clock_ns() - profiler->began_ns);
    *ns = (uint32_t)ASH_MIN(sum, UINT32_MAX);

    if (probe->host.end) {
        probe->host.end(probe->host.user, name);
    }
}

static void hook(struct ash__probe *probe) {
    const ash_timing old = ash_set_timing(probe->world, &(ash_timing){begin, end, probe});

    /* Another inspector's probe is replaced and not called, since it may be destroyed first. */
    probe->host = old.begin == begin ? ((const struct ash__probe *)old.user)->host : old;
}

/* A hook that was set after this one stays. */
static void unhook(const struct ash__probe *probe) {
    const ash_timing current = ash_set_timing(probe->world, NULL);
    ash_set_timing(probe->world, current.user == probe ? &probe->host : &current);
}

void ash__profiler_start(ash__profiler *profiler, const ash__timeline *timeline) {
    ash_world *const worlds[] = {timeline->live, timeline->past};
    memset(profiler, 0, sizeof *profiler);

    for (size_t i = 0; i < ASH_COUNT_OF(worlds); i++) {
        struct ash__probe *probe = &profiler->probes[i];
        *probe = (struct ash__probe){.profiler = profiler, .world = worlds[i]};
        if (probe->world) {
            hook(probe);
        }
    }
}

void ash__profiler_stop(ash__profiler *profiler) {
    for (size_t i = 0; i < ASH_COUNT_OF(profiler->probes); i++) {
        if (profiler->probes[i].world) {
            unhook(&profiler->probes[i]);
        }
    }
}

void ash__profiler_write(const ash__profiler *profiler, uint64_t now, uint64_t count,
                         ash__json *json) {
    ash__json_open(json, "names", '[');
    for (uint32_t i = 0; i < profiler->name_count; i++) {
        ash__json_string(json, NULL, profiler->names[i]);
    }
    ash__json_close(json, ']');

    ash__json_open(json, "ticks", '[');
    for (uint64_t done = now > count ? now - count + 1 : 1; done <= now; done++) {
        const struct ash__timed_tick *tick = &profiler->ticks[done % ASH__TIMED_TICKS];
        if (tick->ticks_done != done) {
            continue;
        }

        ash__json_open(json, NULL, '{');
        ash__json_uint(json, "tick", done - 1);
        ash__json_open(json, "ns", '[');
        for (uint32_t i = 0; i < profiler->name_count; i++) {
            ash__json_uint(json, NULL, tick->ns[i]);
        }
        ash__json_close(json, ']');
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

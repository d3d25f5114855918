/* timeline.c: pause, speed and seeking. The live world only ever goes forwards: an earlier tick is
 * replayed in a second world, and the host is given no ticks until the page is back at the present.
 * A host may step regardless, so a replay is made afresh once its segment has grown, and the
 * history stays bounded then too. */
#include "net/inspect/timeline_private.h"

/* A seek replays at most one interval between key frames. */
enum { KEY_FRAME_TICKS = 300, SHORTEST_SEGMENT_TICKS = 250 };

static ash_status start_segment(ash__timeline *timeline, ash_error *err) {
    timeline->newer.bytes.size = 0;
    timeline->newer.first_tick = ash_tick(timeline->live);

    const ash_save_desc desc = {.sink = ash_bytes_sink(&timeline->newer.bytes),
                                .key_frame_ticks = KEY_FRAME_TICKS};
    const ash_status status = ash_record_start(timeline->live, &desc, err);
    timeline->is_recording = status == ASH_OK;
    return status;
}

static void drop_replay(ash__timeline *timeline) {
    ash_replay_destroy(timeline->replay);
    timeline->replay = NULL;
    timeline->replayed = NULL;
}

ash_status ash__timeline_start(ash__timeline *timeline, ash_world *live, ash_world *past,
                               ash_error *err) {
    timeline->live = live;
    timeline->past = past == live ? NULL : past;
    timeline->shown = live;
    timeline->steps = 0;
    timeline->trouble = (ash_error){0};
    if (past == live) {
        return ash_fail(err, ASH_INVALID, "an inspector needs a world other than `past`");
    }
    return past ? start_segment(timeline, err) : ASH_OK;
}

ash_status ash__timeline_play(ash__timeline *timeline, ash_world *world,
                              const ash_load_desc *recording, ash_error *err) {
    ash_save_info info;
    ASH_TRY(ash_save_info_read(recording, &info, err));

    ash_error cause;
    timeline->replay = ash_replay_create(world, recording, &cause);
    if (!timeline->replay) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    timeline->past = world;
    timeline->shown = world;
    timeline->first_tick = info.tick;
    timeline->last_tick = info.end_tick;
    return ASH_OK;
}

void ash__timeline_stop(ash__timeline *timeline) {
    drop_replay(timeline);
    if (timeline->is_recording) {
        (void)ash_record_stop(timeline->live, NULL, NULL);
        timeline->is_recording = false;
    }

    ash_bytes_release(&timeline->older.bytes);
    ash_bytes_release(&timeline->newer.bytes);
}

/* With no history, the only tick there is to show is the present one. */
uint64_t ash__timeline_first(const ash__timeline *timeline) {
    if (!timeline->live) {
        return timeline->first_tick;
    }
    if (!timeline->is_recording) {
        return ash_tick(timeline->live);
    }

    const ash__history_segment *oldest =
        timeline->older.bytes.size > 0 ? &timeline->older : &timeline->newer;
    return ASH_MIN(oldest->first_tick, ash_tick(timeline->live));
}

uint64_t ash__timeline_last(const ash__timeline *timeline) {
    return timeline->live ? ash_tick(timeline->live) : timeline->last_tick;
}

/* Makes `replay` play that segment. A replay points into the segment's bytes, which move as they
 * grow, so it is kept only while their size is the same. */
static ash_status replay_segment(ash__timeline *timeline, const ash__history_segment *segment,
                                 ash_error *err) {
    if (timeline->replayed == segment && timeline->replayed_size == segment->bytes.size) {
        return ASH_OK;
    }
    drop_replay(timeline);

    /* The live world may have met components that no system of the past one names. */
    for (uint32_t i = 0; ash_component_at(timeline->live, i); i++) {
        ASH_TRY(ash_register(timeline->past, ash_component_at(timeline->live, i), err));
    }

    ash_error cause;
    const ash_load_desc desc = {
        .data = segment->bytes.data, .size = segment->bytes.size, .name = "the history"};
    timeline->replay = ash_replay_create(timeline->past, &desc, &cause);
    if (!timeline->replay) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    timeline->replayed = segment;
    timeline->replayed_size = segment->bytes.size;
    return ASH_OK;
}

ash_status ash__timeline_seek(ash__timeline *timeline, uint64_t tick, ash_error *err) {
    const uint64_t last = ash__timeline_last(timeline);
    const uint64_t target = ASH_MIN(ASH_MAX(tick, ash__timeline_first(timeline)), last);

    if (timeline->live && target == last) {
        drop_replay(timeline);
        timeline->shown = timeline->live;
        return ASH_OK;
    }

    if (timeline->live) {
        const bool is_recent = target >= timeline->newer.first_tick;
        ASH_TRY(replay_segment(timeline, is_recent ? &timeline->newer : &timeline->older, err));
    }

    timeline->shown = timeline->past;
    ash_error cause;
    const ash_status status = target == ash_tick(timeline->past) + 1
                                  ? ash_replay_step(timeline->replay, &cause)
                                  : ash_replay_seek(timeline->replay, target, &cause);

    /* A file that was recorded under other rules is still shown, by its key frames. */
    if (status == ASH_DESYNC && !timeline->live) {
        timeline->trouble = timeline->trouble.status == ASH_OK ? cause : timeline->trouble;
        return ASH_OK;
    }
    return status == ASH_OK ? ASH_OK : ash_fail(err, status, "%s", cause.message);
}

/* A world whose first key frame fills a segment would otherwise start another on every tick. */
static bool is_segment_full(const ash__timeline *timeline) {
    const ash__history_segment *segment = &timeline->newer;
    return segment->bytes.failed ||
           (segment->bytes.size > timeline->segment_limit &&
            ash_tick(timeline->live) - segment->first_tick >= SHORTEST_SEGMENT_TICKS);
}

/* The older segment's memory is reused for the new one. If that fails, the history is given up. */
static void rotate_segments(ash__timeline *timeline) {
    drop_replay(timeline);
    timeline->is_recording = false;

    if (ash_record_stop(timeline->live, NULL, &timeline->trouble) == ASH_OK) {
        const ash__history_segment spent = timeline->older;
        timeline->older = timeline->newer;
        timeline->newer = spent;
        (void)start_segment(timeline, &timeline->trouble);
    }

    if (!timeline->is_recording) {
        ash__timeline_stop(timeline);
    }
}

uint32_t ash__timeline_advance(ash__timeline *timeline) {
    uint32_t ticks = timeline->steps;
    timeline->steps = 0;

    if (!timeline->is_paused) {
        timeline->carry += timeline->speed;
        ticks = timeline->carry / ASH__NORMAL_SPEED;
        timeline->carry %= ASH__NORMAL_SPEED;
    }

    /* Rotating drops the replay, so it waits while the past is on show, unless the host has stepped
     * on without being granted ticks. */
    const bool goes_on = ticks > 0 && timeline->shown == timeline->live;
    if (timeline->is_recording) {
        const uint64_t now = ash_tick(timeline->live);
        if ((goes_on || now > timeline->granted_tick) && is_segment_full(timeline)) {
            rotate_segments(timeline);
        }
        timeline->granted_tick = now + (goes_on ? ticks : 0);
    }
    if (goes_on || ticks == 0) {
        return ticks;
    }

    /* The past or a recording is on show, so the ticks are played here and not by the host. */
    const uint64_t target = ash_tick(timeline->shown) + ticks;
    if (ash__timeline_seek(timeline, target, &timeline->trouble) != ASH_OK ||
        (!timeline->live && target >= timeline->last_tick)) {
        timeline->is_paused = true;
    } else if (timeline->is_paused) {
        timeline->steps = (uint32_t)(target - ash_tick(timeline->shown)); /* Past the present. */
    }
    return 0;
}

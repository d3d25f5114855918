/* timeline.c: pause, speed and seeking. The live world only ever goes forwards: an earlier tick is
 * replayed in a second world, and the host is given no ticks until the page is back at the present.
 * A host may step regardless, so a replay is made afresh once its reel has grown, and the history
 * stays bounded then too. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>

enum { NORMAL_SPEED = 100, TOP_SPEED = 3200, KEY_FRAME_TICKS = 300, SHORTEST_REEL_TICKS = 250 };

static ash_status start_reel(ash__timeline *timeline, ash_error *err) {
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
    return past ? start_reel(timeline, err) : ASH_OK;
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

uint64_t ash__timeline_first(const ash__timeline *timeline) {
    if (!timeline->live) {
        return timeline->first_tick;
    }
    if (!timeline->is_recording) {
        return ash_tick(timeline->live);
    }

    const ash__reel *oldest = timeline->older.bytes.size > 0 ? &timeline->older : &timeline->newer;
    return ASH_MIN(oldest->first_tick, ash_tick(timeline->live));
}

uint64_t ash__timeline_last(const ash__timeline *timeline) {
    return timeline->live ? ash_tick(timeline->live) : timeline->last_tick;
}

static ash_status replay_reel(ash__timeline *timeline, const ash__reel *reel, ash_error *err) {
    if (timeline->replayed == reel && timeline->replayed_size == reel->bytes.size) {
        return ASH_OK;
    }
    drop_replay(timeline);

    /* The live world may have met components that no system of the past one names. */
    for (uint32_t i = 0; ash_component_at(timeline->live, i); i++) {
        ASH_TRY(ash_register(timeline->past, ash_component_at(timeline->live, i), err));
    }

    ash_error cause;
    const ash_load_desc desc = {reel->bytes.data, reel->bytes.size, "the history", NULL, NULL};
    timeline->replay = ash_replay_create(timeline->past, &desc, &cause);
    if (!timeline->replay) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    timeline->replayed = reel;
    timeline->replayed_size = reel->bytes.size;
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
        ASH_TRY(replay_reel(timeline, is_recent ? &timeline->newer : &timeline->older, err));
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

/* A world whose first key frame fills a reel would otherwise start another on every tick. */
static bool is_reel_spent(const ash__timeline *timeline) {
    const ash__reel *reel = &timeline->newer;
    return reel->bytes.failed ||
           (reel->bytes.size > timeline->reel_limit &&
            ash_tick(timeline->live) - reel->first_tick >= SHORTEST_REEL_TICKS);
}

static void turn_reels(ash__timeline *timeline) {
    drop_replay(timeline);
    timeline->is_recording = false;

    if (ash_record_stop(timeline->live, NULL, &timeline->trouble) == ASH_OK) {
        const ash__reel spent = timeline->older;
        timeline->older = timeline->newer;
        timeline->newer = spent;
        (void)start_reel(timeline, &timeline->trouble);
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
        ticks = timeline->carry / NORMAL_SPEED;
        timeline->carry %= NORMAL_SPEED;
    }

    const bool goes_on = ticks > 0 && timeline->shown == timeline->live;
    if (timeline->is_recording) {
        const uint64_t now = ash_tick(timeline->live);
        if ((goes_on || now > timeline->granted_tick) && is_reel_spent(timeline)) {
            turn_reels(timeline);
        }
        timeline->granted_tick = now + (goes_on ? ticks : 0);
    }
    if (goes_on || ticks == 0) {
        return ticks;
    }

    const uint64_t target = ash_tick(timeline->shown) + ticks;
    if (ash__timeline_seek(timeline, target, &timeline->trouble) != ASH_OK ||
        (!timeline->live && target >= timeline->last_tick)) {
        timeline->is_paused = true;
    }
    return 0;
}

/* ---- Views ---- */

ash_status ash__view_time(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const ash_inspector *inspector = request->user;
    const ash__timeline *timeline = &inspector->timeline;
    (void)err;

    ash__put_format(json,
                    "{\"run\":%" PRIu32 ",\"tick\":%" PRIu64 ",\"first\":%" PRIu64
                    ",\"last\":%" PRIu64 ",\"rate\":%" PRIu32 ",\"speed\":%" PRIu32,
                    inspector->run, ash_tick(timeline->shown), ash__timeline_first(timeline),
                    ash__timeline_last(timeline), ash_world_settings(timeline->shown)->tick_rate,
                    timeline->speed);
    ash__json_bool(json, "paused", timeline->is_paused);
    ash__json_bool(json, "live", timeline->live != NULL);

    ash__put_format(json, ",\"trouble\":");
    ash__json_text(json, timeline->trouble.message);
    ash__put_u8(json, '}');
    return ASH_OK;
}

/* Takes `tick`, `step`, `speed` and `paused`. The first two pause unless `paused` is 0. */
ash_status ash__view_control(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    ash_inspector *inspector = request->user;
    ash__timeline *timeline = &inspector->timeline;

    uint64_t tick = 0;
    uint64_t steps = 0;
    uint64_t speed = 0;
    uint64_t paused = 0;
    ASH_TRY(ash__number_parameter(inspector, "tick", UINT64_MAX, &tick, err));
    ASH_TRY(ash__number_parameter(inspector, "step", 0, &steps, err));
    ASH_TRY(ash__number_parameter(inspector, "speed", timeline->speed, &speed, err));

    const bool stays_paused = timeline->is_paused || tick != UINT64_MAX || steps > 0;
    ASH_TRY(ash__number_parameter(inspector, "paused", stays_paused, &paused, err));
    if (speed == 0 || speed > TOP_SPEED || steps > TOP_SPEED) {
        return ash_fail(err, ASH_LIMIT, "speed is from 1 to %d percent, and step up to %d ticks",
                        TOP_SPEED, TOP_SPEED);
    }

    timeline->speed = (uint32_t)speed;
    timeline->is_paused = paused != 0;
    timeline->steps = ASH_MIN(timeline->steps + (uint32_t)steps, TOP_SPEED);

    if (tick != UINT64_MAX) {
        timeline->trouble = (ash_error){0};
        ASH_TRY(ash__timeline_seek(timeline, tick, err));
    }
    return ash__view_time(request, json, err);
}

/* record.c: writing recordings. The sink gets whole records, so whatever prefix survives a crash
 * plays up to its last tick.
 *
 *     "ASHLARRC", u32 version, then records:
 *         u8 kind, u64 size, u32 check of those two; the content; u64 checksum of the content
 *
 *     'H' header        text release, text label, u32 tick rate. It comes first.
 *     'P' pages         the next 64 KiB at most of the page stream, compressed
 *     'K' key frame     u64 hash, globals, u64 start and u64 end of its span of the stream
 *     'D' direct frame  the same, after a restore or a load, or where there can be no patch
 *     'C' patch         u64 hash after it; what the host changed after the last tick, compressed
 *     'A' asset         one that a page or an input names, compressed
 *     'L' layout        of an input type; they are numbered from 0
 *     'T' tick          u64 hash after it, u32 inputs; u32 layout, u32 player and value each
 *     'E' end           nothing
 *
 * A frame follows its pages, and the first comes before any tick. Later ticks play without a key
 * frame, so a large one is sent over several of them, and comes late. A direct frame cannot wait.
 *
 * Version 1 has no header, pages or patches. A frame is a u64 hash and a whole save, and an asset
 * is not compressed. */
#include "codec.h"
#include "error.h"
#include "frames.h"
#include "lookup.h"
#include "save.h"

enum { DEFAULT_KEY_FRAME_TICKS = 600 };

/* A seek applies every patch since its key frame, so this much of them brings the next forward. */
enum { MOST_PATCH_BYTES = 1 << 25 };

typedef struct frame_record {
    uint8_t kind; /* 0 for none. */
    uint64_t hash;
    ash__globals globals;
    ash__stream_span span;
} frame_record;

struct ash__recorder {
    ash_sink sink;
    ash_bytes out;
    ash_save_info info;
    ash_error failure;

    uint64_t last_hash;
    uint64_t tick_began_at; /* The version. */
    uint32_t restores;      /* Of the world, as the last tick ended. */
    ash__type_list input_types;

    uint32_t key_frame_ticks;
    uint64_t key_frame_tick;
    ash__page_writer pages;
    size_t pages_sent;    /* Bytes of pages.stream. */
    frame_record waiting; /* For the rest of them. */

    ash_bytes patch;
    uint64_t patch_bytes; /* Since the last frame. */

    ash__map written_assets;
    uint32_t assets_held; /* By the world, at the last frame or patch. */
};

/* ---- Records ---- */

/* Returns the offset of the content, for end_record to fill in the head before it. */
static size_t begin_record(ash_bytes *out, uint8_t kind) {
    ash__put_u8(out, kind);
    ash__put_space(out, ASH__RECORD_HEAD_SIZE - 1);
    return out->size;
}

static void end_record(ash_bytes *out, size_t content) {
    if (out->failed) {
        return;
    }

    unsigned char *head = out->data + content - ASH__RECORD_HEAD_SIZE;
    const uint64_t size = out->size - content;
    memcpy(head + 1, &size, sizeof size);

    const uint32_t check = (uint32_t)ash__hash_bytes(0, head, 1 + sizeof size);
    memcpy(head + 1 + sizeof size, &check, sizeof check);
    ash__put_u64(out, ash__hash_bytes(0, out->data + content, (size_t)size));
}

/* After a failure nothing more is written, so that what was written still plays. */
static void send_records(ash__recorder *recorder) {
    recorder->out.failed |= recorder->pages.stream.failed;
    (void)ash__drain(&recorder->out, recorder->sink, &recorder->failure);
}

/* ---- Assets ---- */

static void put_asset(ash_bytes *out, const ash_asset_desc *source) {
    ash_bytes plain = {.allocator = out->allocator};
    ash__put_asset(&plain, source);
    out->failed |= plain.failed;

    const size_t content = begin_record(out, ASH__ASSET);
    ash__compress(out, plain.data, plain.size);
    end_record(out, content);
    ash_bytes_release(&plain);
}

static void put_marked_assets(ash__recorder *recorder, ash__store *store) {
    if (!recorder->pages.has_marked_assets) {
        return;
    }

    recorder->pages.has_marked_assets = false;
    recorder->out.failed |= !ash__list_marked_assets(store);

    for (uint32_t i = 0; i < store->assets.marked.count; i++) {
        const ash__asset *asset = store->assets.marked.items[i];
        if (!ash__map_get(&recorder->written_assets, asset->id.bits)) {
            put_asset(&recorder->out, &asset->source);
            recorder->out.failed |= !ash__map_put(ash__allocator(store), &recorder->written_assets,
                                                  asset->id.bits, recorder);
        }
    }
}

/* A page may have been written before the world had an asset that it names. */
static void mark_late_assets(ash__recorder *recorder, ash__store *store) {
    if (recorder->assets_held != store->assets.by_id.count) {
        recorder->assets_held = store->assets.by_id.count;
        ash__mark_named_assets(store);
        recorder->pages.has_marked_assets = true;
    }
}

/* ---- Frames and patches ---- */

static void put_waiting_frame(ash__recorder *recorder) {
    const frame_record *waiting = &recorder->waiting;
    const size_t content = begin_record(&recorder->out, waiting->kind);

    ash__put_u64(&recorder->out, waiting->hash);
    ash__put(&recorder->out, &waiting->globals, sizeof waiting->globals);
    ash__put_u64(&recorder->out, waiting->span.start);
    ash__put_u64(&recorder->out, waiting->span.end);
    end_record(&recorder->out, content);
    recorder->waiting.kind = 0;
}

static size_t unsent_pages(const ash__recorder *recorder) {
    return recorder->pages.stream.size - recorder->pages_sent;
}

/* Compresses at least `share` bytes of the stream, or the rest of it and then the frame that was
 * waiting. */
static void put_pages(ash__recorder *recorder, size_t share) {
    const size_t end = recorder->pages_sent + ASH_MIN(share, unsent_pages(recorder));

    while (recorder->pages_sent < end) {
        const size_t size = ASH_MIN(unsent_pages(recorder), ASH__MOST_PAGE_BYTES);
        const size_t content = begin_record(&recorder->out, ASH__PAGES);
        ash__compress(&recorder->out, recorder->pages.stream.data + recorder->pages_sent, size);
        end_record(&recorder->out, content);
        recorder->pages_sent += size;
    }

    if (unsent_pages(recorder) == 0) {
        ash__stream_taken(&recorder->pages);
        recorder->pages_sent = 0;
        if (recorder->waiting.kind) {
            put_waiting_frame(recorder);
        }
    }
}

static void take_frame(ash__recorder *recorder, ash__store *store, uint8_t kind, uint64_t hash) {
    const uint64_t tick = store->globals.tick;
    put_pages(recorder, SIZE_MAX);

    /* As a reader sees it: a frame from outside the timeline starts a new one. */
    ash_save_info *info = &recorder->info;
    const bool starts_afresh = tick < info->tick || tick > info->end_tick;
    info->dropped_ticks += info->end_tick - (starts_afresh ? info->tick : tick);
    info->tick = starts_afresh ? tick : info->tick;

    recorder->key_frame_tick = info->end_tick = tick;
    recorder->last_hash = hash;
    recorder->patch_bytes = 0;

    mark_late_assets(recorder, store);
    recorder->waiting =
        (frame_record){kind, hash, store->globals, ash__put_frame(&recorder->pages)};
}

/* Its assets come first, so that a file that is cut after it has them. */
static void put_patch(ash__recorder *recorder, ash__store *store, uint64_t hash) {
    mark_late_assets(recorder, store);
    ash__put_patch(&recorder->pages, &recorder->patch);
    put_marked_assets(recorder, store);

    const size_t content = begin_record(&recorder->out, ASH__PATCH);
    ash__put_u64(&recorder->out, hash);
    ash__compress(&recorder->out, recorder->patch.data, recorder->patch.size);
    end_record(&recorder->out, content);

    recorder->out.failed |= recorder->patch.failed;
    recorder->patch_bytes += recorder->patch.size;
    recorder->last_hash = hash;
}

/* A hash that is not the last tick's shows that the host has changed the world since. Returns true
 * if that took a direct frame. */
static bool note_direct_change(ash__recorder *recorder, ash__store *store, uint64_t hash) {
    recorder->patch.size = 0;
    if (hash == recorder->last_hash) {
        return false;
    }

    recorder->info.direct_changes++;
    if (recorder->pages.can_patch && recorder->restores == store->tables.restores &&
        recorder->info.end_tick == store->globals.tick) {
        put_patch(recorder, store, hash);
        return false;
    }

    take_frame(recorder, store, ASH__DIRECT_FRAME, hash);
    return true;
}

/* Returns how many bytes of pages this tick must send. */
static size_t keep_frames(ash__recorder *recorder, ash__store *store) {
    const uint64_t hash = ash__hash_state(store);
    if (note_direct_change(recorder, store, hash)) {
        return SIZE_MAX;
    }

    if (store->globals.tick - recorder->key_frame_tick >= recorder->key_frame_ticks ||
        (recorder->patch_bytes > MOST_PATCH_BYTES && !recorder->waiting.kind)) {
        take_frame(recorder, store, ASH__KEY_FRAME, hash);
    } else if (unsent_pages(recorder) == 0) {
        ash__write_ahead(&recorder->pages, recorder->tick_began_at);
        if (unsent_pages(recorder) == 0) {
            ash__sweep_pages(&recorder->pages);
        }
        return SIZE_MAX;
    }

    const uint64_t ticks_left =
        recorder->key_frame_ticks - (store->globals.tick - recorder->key_frame_tick);
    return (size_t)ASH_MAX(unsent_pages(recorder) / ticks_left, ASH__TICK_SHARE) +
           recorder->patch.size;
}

/* ---- Ticks ---- */

/* Writes the layouts, and marks the assets, that this tick's inputs need. */
static void put_what_inputs_need(ash__recorder *recorder, ash__store *store) {
    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        ash__type *type = ash__type_of(store, store->inputs.all.items[i].type);
        ash__mark_written_assets(&recorder->pages, type, store->inputs.all.items[i].value, 1);

        if (ash__place_in(&recorder->input_types, type) == recorder->input_types.count) {
            const size_t content = begin_record(&recorder->out, ASH__LAYOUT);
            ash__put_layout(&recorder->out, type->flat);
            end_record(&recorder->out, content);
            recorder->out.failed |=
                !ash_list_push(ash__allocator(store), &recorder->input_types, type);
        }
    }
}

void ash__record_before_tick(ash__store *store) {
    ash__recorder *recorder = store->recorder;
    if (recorder->failure.status != ASH_OK) {
        return;
    }

    const size_t share = keep_frames(recorder, store);
    put_what_inputs_need(recorder, store);
    put_marked_assets(recorder, store);
    put_pages(recorder, share);
    recorder->tick_began_at = store->hasher.hashed_at;
    recorder->pages.can_patch = false; /* Until this tick ends well. */
}

void ash__record_after_tick(ash__store *store) {
    ash__recorder *recorder = store->recorder;
    if (recorder->failure.status != ASH_OK) {
        return;
    }

    ash_bytes *out = &recorder->out;
    const size_t content = begin_record(out, ASH__TICK);
    recorder->last_hash = ash__hash_state(store);
    recorder->info.end_tick = store->globals.tick;
    recorder->restores = store->tables.restores;
    ash__note_tick_end(&recorder->pages);

    ash__put_u64(out, recorder->last_hash);
    ash__put_u32(out, store->inputs.all.count);

    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        const ash_input *input = &store->inputs.all.items[i];
        const ash__type *type = ash__type_of(store, input->type);
        ash__put_u32(out, ash__place_in(&recorder->input_types, type));
        ash__put_u32(out, input->player);
        ash__put_values(out, type, input->value, 1);
    }

    end_record(out, content);
    send_records(recorder);
}

void ash__record_compaction(ash__store *store) {
    if (store->recorder) {
        ash__drop_empty_tracks(&store->recorder->pages);
    }
}

/* ---- Starting and stopping ---- */

void ash__recorder_release(ash__store *store) {
    ash__recorder *recorder = store->recorder;
    if (recorder) {
        ash_bytes_release(&recorder->out);
        ash_bytes_release(&recorder->patch);
        ash__page_writer_release(&recorder->pages);
        ash_list_release(ash__allocator(store), &recorder->input_types);
        ash__map_release(ash__allocator(store), &recorder->written_assets);
        ash_release(ash__allocator(store), recorder, 1, sizeof *recorder);
        store->recorder = NULL;
    }
}

static ash_status finish_with(ash__store *store, ash_error *err) {
    const ash_error failure = store->recorder->failure;
    ash__recorder_release(store);
    return failure.status == ASH_OK
               ? ASH_OK
               : ash_fail(err, failure.status, "recording: %s", failure.message);
}

static void put_start(ash__recorder *recorder, ash__store *store) {
    ash_bytes *out = &recorder->out;
    ash__put(out, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(out, ASH__RECORDING_VERSION);

    const size_t header = begin_record(out, ASH__HEADER);
    ash__put_counted_text(out, ASH_VERSION);
    ash__put_counted_text(out, recorder->info.label);
    ash__put_u32(out, recorder->info.tick_rate);
    end_record(out, header);

    take_frame(recorder, store, ASH__KEY_FRAME, ash__hash_state(store));
    put_marked_assets(recorder, store);
    put_pages(recorder, SIZE_MAX);
    send_records(recorder);

    /* No later frame is likely to need room for the whole world. */
    ash_bytes_release(&recorder->pages.stream);
}

ash_status ash_record_start(ash_world *world, const ash_save_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_start", err));
    ASH_TRY(ash__check_save_desc(desc, err));
    if (store->recorder) {
        return ash_fail(err, ASH_INVALID, "the world is being recorded already");
    }
    if (store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be recorded");
    }

    ash__recorder *recorder = ash_obtain(ash__allocator(store), 1, sizeof *recorder);
    if (!recorder) {
        return ash_no_memory(err);
    }

    recorder->sink = desc->sink;
    recorder->key_frame_ticks =
        desc->key_frame_ticks ? desc->key_frame_ticks : DEFAULT_KEY_FRAME_TICKS;
    recorder->out.allocator = recorder->patch.allocator = store->settings.allocator;
    recorder->info.is_recording = true;
    recorder->info.tick_rate = store->settings.tick_rate;
    if (desc->label) {
        memcpy(recorder->info.label, desc->label, strlen(desc->label));
    }
    ash__page_writer_init(&recorder->pages, store);
    store->recorder = recorder;

    put_start(recorder, store);
    return recorder->failure.status == ASH_OK ? ASH_OK : finish_with(store, err);
}

ash_status ash_record_stop(ash_world *world, ash_save_info *info, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_stop", err));
    if (!store->recorder) {
        return ash_fail(err, ASH_INVALID, "the world is not being recorded");
    }

    ash__recorder *recorder = store->recorder;
    if (recorder->failure.status == ASH_OK) {
        if (!store->ticker.broken) {
            (void)note_direct_change(recorder, store, ash__hash_state(store));
            put_marked_assets(recorder, store);
        }
        put_pages(recorder, SIZE_MAX);
        end_record(&recorder->out, begin_record(&recorder->out, ASH__END));
        send_records(recorder);
    }
    if (info) {
        *info = recorder->info;
    }
    return finish_with(store, err);
}

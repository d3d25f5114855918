/* record.c: writing a recording as the world runs. Version 2, little-endian:
 *
 *     "ASHLARRC", u32 version, then records:
 *         u8 kind, u64 size, u32 check of those two; the content; u64 checksum of the content
 *
 *     'R' release       the ASH_VERSION that wrote it. Version 1, which is release 1.0's, has none.
 *     'K' key frame     u64 hash, a save. One comes before all that follow, and holds the label.
 *     'D' direct frame  the same, after the host changed, restored or loaded the world
 *     'L' layout        of an input type; they are numbered from 0
 *     'A' asset         one that an input names
 *     'T' tick          u64 hash after it, u32 inputs; u32 layout, u32 player and value each
 *     'E' end           nothing
 *
 * The sink gets whole records, so whatever prefix survives a crash plays up to its last tick. */
#include "format.h"

enum { DEFAULT_KEY_FRAME_TICKS = 600 };

typedef struct recording {
    ash__recorder hooks;
    ash_sink sink;
    uint32_t key_frame_ticks;
    uint64_t key_frame_tick;
    uint64_t last_hash;
    ash_bytes out;
    ash__type_list input_types;
    ash__map written_assets;
    ash_save_info info;
    ash_error failure;
} recording;

static recording *recording_of(const ash__store *store) {
    return (recording *)(void *)store->recorder;
}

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

static void put_frame(recording *record, ash__store *store, uint8_t kind) {
    const size_t content = begin_record(&record->out, kind);
    /* As a reader sees it: a frame from outside the timeline starts a new one. */
    if (store->globals.tick < record->info.tick || store->globals.tick > record->info.end_tick) {
        record->info.tick = store->globals.tick;
    }

    record->last_hash = ash__hash_state(store);
    record->key_frame_tick = record->info.end_tick = store->globals.tick;

    ash__put_u64(&record->out, record->last_hash);
    ash__put_save(&record->out, store, record->info.label);
    end_record(&record->out, content);
}

/* After a failure nothing more is written, so that what was written still plays. */
static void send_records(recording *record) {
    (void)ash__drain(&record->out, record->sink, &record->failure);
}

static uint32_t layout_number(recording *record, const ash_allocator *allocator, ash__type *type) {
    for (uint32_t i = 0; i < record->input_types.count; i++) {
        if (record->input_types.items[i] == type) {
            return i;
        }
    }

    const size_t content = begin_record(&record->out, ASH__LAYOUT);
    ash__put_layout(&record->out, type->flat);
    end_record(&record->out, content);

    record->out.failed |= !ash_list_push(allocator, &record->input_types, type);
    return record->input_types.count - 1;
}

/* Writes the layouts and assets that this tick's inputs are the first to need. */
static void put_what_inputs_need(recording *record, ash__store *store) {
    bool names_assets = false;

    for (uint32_t i = 0; i < store->inputs.count; i++) {
        ash__type *type = ash__type_of(store, store->inputs.items[i].type);
        layout_number(record, ash__allocator(store), type);
        if (type->has_assets && !names_assets) {
            ash__unmark_assets(store);
            names_assets = true;
        }
        ash__mark_assets_in(store, type, store->inputs.items[i].value, 1);
    }

    record->out.failed |= names_assets && !ash__list_marked_assets(store);
    for (uint32_t i = 0; names_assets && i < store->marked_assets.count; i++) {
        const ash__asset *asset = store->marked_assets.items[i];
        if (!ash__map_get(&record->written_assets, asset->id.bits)) {
            const size_t content = begin_record(&record->out, ASH__ASSET);
            ash__put_asset(&record->out, &asset->source);
            end_record(&record->out, content);
            record->out.failed |= !ash__map_put(ash__allocator(store), &record->written_assets,
                                                asset->id.bits, record);
        }
    }
}

static void record_before_tick(ash__store *store) {
    recording *record = recording_of(store);
    if (record->failure.status != ASH_OK) {
        return;
    }

    if (ash__hash_state(store) != record->last_hash) {
        record->info.direct_changes++;
        put_frame(record, store, ASH__DIRECT_FRAME);
    } else if (store->globals.tick - record->key_frame_tick >= record->key_frame_ticks) {
        put_frame(record, store, ASH__KEY_FRAME);
    }
    put_what_inputs_need(record, store);
}

static void record_after_tick(ash__store *store) {
    recording *record = recording_of(store);
    if (record->failure.status != ASH_OK) {
        return;
    }

    ash_bytes *out = &record->out;
    const size_t content = begin_record(out, ASH__TICK);
    record->last_hash = ash__hash_state(store);
    record->info.end_tick = store->globals.tick;
    ash__put_u64(out, record->last_hash);
    ash__put_u32(out, store->inputs.count);

    for (uint32_t i = 0; i < store->inputs.count; i++) {
        const ash_input *input = &store->inputs.items[i];
        ash__type *type = ash__type_of(store, input->type);
        ash__put_u32(out, layout_number(record, ash__allocator(store), type));
        ash__put_u32(out, input->player);
        ash__put_packed(out, type, input->value, 1);
    }

    end_record(out, content);
    send_records(record);
}

static void destroy_recording(ash__store *store) {
    recording *record = recording_of(store);
    ash_bytes_release(&record->out);
    ash_list_release(ash__allocator(store), &record->input_types);
    ash__map_release(ash__allocator(store), &record->written_assets);
    ash_release(ash__allocator(store), record, 1, sizeof *record);
    store->recorder = NULL;
}

static ash_status finish_with(ash__store *store, ash_error *err) {
    const ash_error failure = recording_of(store)->failure;
    destroy_recording(store);
    return failure.status == ASH_OK
               ? ASH_OK
               : ash_fail(err, failure.status, "recording: %s", failure.message);
}

ash_status ash_record_start(ash_world *world, const ash_save_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_start", err));
    ASH_TRY(ash__check_save_desc(desc, err));
    if (store->recorder) {
        return ash_fail(err, ASH_INVALID, "the world is being recorded already");
    }
    if (store->broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be recorded");
    }

    recording *record = ash_obtain(ash__allocator(store), 1, sizeof *record);
    if (!record) {
        return ash_no_memory(err);
    }

    record->hooks = (ash__recorder){record_before_tick, record_after_tick, destroy_recording};
    record->sink = desc->sink;
    record->key_frame_ticks =
        desc->key_frame_ticks ? desc->key_frame_ticks : DEFAULT_KEY_FRAME_TICKS;
    record->out.allocator = store->settings.allocator;
    record->info.is_recording = true;
    record->info.tick_rate = store->settings.tick_rate;
    if (desc->label) {
        memcpy(record->info.label, desc->label, strlen(desc->label));
    }
    store->recorder = &record->hooks;

    ash__put(&record->out, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(&record->out, ASH__RECORDING_VERSION);

    const size_t release = begin_record(&record->out, ASH__RELEASE);
    ash__put(&record->out, ASH_VERSION, strlen(ASH_VERSION));
    end_record(&record->out, release);

    put_frame(record, store, ASH__KEY_FRAME);
    send_records(record);
    return record->failure.status == ASH_OK ? ASH_OK : finish_with(store, err);
}

ash_status ash_record_stop(ash_world *world, ash_save_info *info, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_stop", err));
    if (!store->recorder) {
        return ash_fail(err, ASH_INVALID, "the world is not being recorded");
    }

    recording *record = recording_of(store);
    if (record->failure.status == ASH_OK) {
        end_record(&record->out, begin_record(&record->out, ASH__END));
        send_records(record);
    }
    if (info) {
        *info = record->info;
    }
    return finish_with(store, err);
}

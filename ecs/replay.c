/* replay.c: reading and playing recordings. The whole file is checked and indexed first. After
 * that, ticks[i] is the record of tick info.tick + i, and the first frame is of tick info.tick. */
#include "error.h"
#include "load.h"

#include <stdio.h>

typedef struct recorded {
    uint8_t kind;
    size_t start; /* Of the content. */
    size_t end;
} recorded;

typedef struct key_frame {
    recorded record;
    uint64_t tick;
    uint64_t hash;
} key_frame;

typedef ASH_LIST(recorded) recorded_list;

struct ash_replay {
    ash_world *world; /* NULL when the file is only being inspected. */
    ash_load_desc source;
    ash_save_info info;
    char release[32]; /* The one that wrote it. */

    /* The timeline as it was last played: a frame from before a rollback cuts off what follows. */
    ASH_LIST(key_frame) frames;
    recorded_list ticks;
    recorded_list assets;
    ash__layout_list layouts;
    ash_bytes value;

    void (*on_skip)(void *user, const char *message);
    void *user;
    ash__map skips; /* Those that it has been told of, by the hash of the message. */

    uint64_t played_hash; /* Of the world as the replay left it. */
    ash_error parting;    /* Where that world left the recorded path, if it is off it. */
};

static ash__file open_record(const ash_replay *replay, recorded record, ash_error *err) {
    return (ash__file){
        {replay->source.data, record.end, record.start, false}, &replay->source, err};
}

/* Gives ASH_NOT_FOUND where the file ends before the record does. */
static ash_status take_record(ash__file *file, recorded *record) {
    ash__reader *reader = &file->reader;
    const size_t head_at = reader->at;

    record->kind = ash__take_u8(reader);
    const uint64_t size = ash__take_u64(reader);
    const uint32_t check = ash__take_u32(reader);
    if (reader->failed) {
        return ASH_NOT_FOUND;
    }
    if (check != (uint32_t)ash__hash_bytes(0, reader->data + head_at, 1 + sizeof size)) {
        reader->at = head_at;
        return ash__bad_file(file, "the recording is damaged: a record's head is malformed");
    }

    record->start = reader->at;
    const unsigned char *content = ash__take(reader, (size_t)ASH_MIN(size, SIZE_MAX));
    record->end = reader->at;
    const uint64_t checksum = ash__take_u64(reader);
    if (reader->failed) {
        return ASH_NOT_FOUND;
    }
    if (checksum != ash__hash_bytes(0, content, (size_t)size)) {
        reader->at = head_at;
        return ash__bad_file(file, "the recording is damaged: a record's checksum does not match");
    }
    return ASH_OK;
}

static ash_status index_frame(ash_replay *replay, recorded record, bool is_first, ash_error *err) {
    ash__file file = open_record(replay, record, err);
    const uint64_t hash = ash__take_u64(&file.reader);
    ash_save_info saved;
    ASH_TRY(ash__open_save(&file, &saved));

    /* A frame from outside the timeline, as after a load, starts a new one. */
    ash_save_info *info = &replay->info;
    if (is_first) {
        *info = saved;
    } else if (saved.tick < info->tick || saved.tick > info->end_tick) {
        info->tick = saved.tick;
        replay->frames.count = 0;
    }
    info->end_tick = saved.tick;
    info->direct_changes += record.kind == ASH__DIRECT_FRAME;
    if (!replay->world) {
        return ASH_OK;
    }

    replay->ticks.count = (uint32_t)(saved.tick - info->tick);
    while (replay->frames.count > 0 &&
           replay->frames.items[replay->frames.count - 1].tick >= saved.tick) {
        replay->frames.count--;
    }
    return ash_list_push(ash__allocator(replay->world->store), &replay->frames,
                         (key_frame){record, saved.tick, hash})
               ? ASH_OK
               : ash_no_memory(err);
}

/* With no world, it only counts the ticks. */
static ash_status index_record(ash_replay *replay, recorded record, bool is_first, ash_error *err) {
    ash__file file = open_record(replay, record, err);
    if (record.kind == ASH__KEY_FRAME || record.kind == ASH__DIRECT_FRAME) {
        return index_frame(replay, record, is_first, err);
    }
    if (is_first || (record.kind != ASH__TICK && record.kind != ASH__LAYOUT &&
                     record.kind != ASH__ASSET && record.kind != ASH__END)) {
        return ash__bad_file(&file, "a record of kind %u does not belong here",
                             (unsigned)record.kind);
    }

    replay->info.end_tick += record.kind == ASH__TICK;
    if (!replay->world || record.kind == ASH__END) {
        return ASH_OK;
    }
    if (record.kind == ASH__LAYOUT) {
        return ash__take_layout(&file, replay->world->store, &replay->layouts);
    }

    recorded_list *list = record.kind == ASH__TICK ? &replay->ticks : &replay->assets;
    return ash_list_push(ash__allocator(replay->world->store), list, record) ? ASH_OK
                                                                             : ash_no_memory(err);
}

static bool is_recording(const ash_load_desc *desc) {
    return desc->size >= ASH__MAGIC_SIZE &&
           memcmp(desc->data, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE) == 0;
}

/* A file that ends inside a record is cut, and plays up to there. One whose checks fail is damaged,
 * and is refused. */
static ash_status index_recording(ash_replay *replay, ash_error *err) {
    ash__file file = {{replay->source.data, replay->source.size, 0, false}, &replay->source, err};
    if (!is_recording(&replay->source)) {
        return ash__bad_file(&file, "this is not an Ashlar recording");
    }

    ash__take(&file.reader, ASH__MAGIC_SIZE);
    const uint32_t version = ash__take_u32(&file.reader);
    if (!file.reader.failed && (version == 0 || version > ASH__RECORDING_VERSION)) {
        return ash__bad_file(&file, "the recording is version %u, and this build reads up to %d",
                             (unsigned)version, ASH__RECORDING_VERSION);
    }

    recorded record = {0, 0, 0};
    (void)snprintf(replay->release, sizeof replay->release, "1.0.0");

    for (bool is_first = true; record.kind != ASH__END;) {
        const ash_status status = take_record(&file, &record);
        if (status == ASH_NOT_FOUND) {
            replay->info.is_recording = replay->info.is_cut = true;
            return is_first
                       ? ash__bad_file(&file, "the recording is cut short before its first state")
                       : ASH_OK;
        }
        ASH_TRY(status);

        if (is_first && record.kind == ASH__RELEASE) {
            const size_t length = ASH_MIN(record.end - record.start, sizeof replay->release);
            (void)snprintf(replay->release, sizeof replay->release, "%.*s", (int)length,
                           (const char *)file.reader.data + record.start);
        } else {
            ASH_TRY(index_record(replay, record, is_first, err));
            is_first = false;
        }
    }

    replay->info.is_recording = true;
    return file.reader.at == file.reader.size
               ? ASH_OK
               : ash__bad_file(&file, "there is more after the recording's end");
}

ash_status ash_save_info_read(const ash_load_desc *desc, ash_save_info *info, ash_error *err) {
    if (!is_recording(desc)) {
        ash__file file = {{desc->data, desc->size, 0, false}, desc, err};
        return ash__open_save(&file, info);
    }

    ash_replay replay = {.source = *desc};
    ASH_TRY(index_recording(&replay, err));
    *info = replay.info;
    return ASH_OK;
}

/* ---- Playing ---- */

static int compare_with_frame(const void *tick, const void *frame) {
    return *(const uint64_t *)tick >= ((const key_frame *)frame)->tick ? 1 : -1;
}

/* The last frame at or before a tick of the timeline. */
static const key_frame *frame_for(const ash_replay *replay, uint64_t tick) {
    const key_frame *frames = replay->frames.items;
    return frames + ash_lower_bound(&tick, frames + 1, replay->frames.count - 1, sizeof *frames,
                                    compare_with_frame);
}

/* The assets that inputs name are in no save, and a compaction may have freed them, so they are
 * loaded again. */
static ash_status load_frame(ash_replay *replay, const key_frame *frame, ash_error *err) {
    ASH_TRY(ash__require_rest(replay->world, "playing a recording", err));

    for (uint32_t i = 0; i < replay->assets.count; i++) {
        ash__file asset = open_record(replay, replay->assets.items[i], err);
        ASH_TRY(ash__take_asset(&asset, replay->world));
    }

    ash__file file = open_record(replay, frame->record, err);
    ash__take_u64(&file.reader);
    ASH_TRY(ash__load_file(replay->world, &file));

    replay->parting.status = ASH_OK;
    replay->played_hash = ash_hash(replay->world);
    return ASH_OK;
}

/* Most frames report what the one before did. */
static void skip_once(void *user, const char *message) {
    ash_replay *replay = user;
    const uint64_t key = ash__hash_text(0, message) | 1;

    if (!ash__map_get(&replay->skips, key)) {
        (void)ash__map_put(&replay->value.allocator, &replay->skips, key, replay);
        replay->on_skip(replay->user, message);
    }
}

ash_replay *ash_replay_create(ash_world *world, const ash_load_desc *desc, ash_error *err) {
    const ash_allocator *allocator = ash__allocator(world->store);
    ash_replay *replay = ash_obtain(allocator, 1, sizeof *replay);
    if (!replay) {
        (void)ash_no_memory(err);
        return NULL;
    }

    replay->world = world;
    replay->source = *desc;
    replay->source.name = ash__copy_text(allocator, desc->name ? desc->name : "recording");
    replay->source.on_skip = desc->on_skip ? skip_once : NULL;
    replay->source.user = replay;
    replay->on_skip = desc->on_skip;
    replay->user = desc->user;
    replay->value.allocator = *allocator;

    ash_status status = replay->source.name ? index_recording(replay, err) : ash_no_memory(err);
    if (status == ASH_OK) {
        status = load_frame(replay, replay->frames.items, err);
    }
    if (status != ASH_OK) {
        ash_replay_destroy(replay);
        return NULL;
    }
    return replay;
}

void ash_replay_destroy(ash_replay *replay) {
    if (replay) {
        const ash_allocator allocator = replay->value.allocator;
        ash_list_release(&allocator, &replay->frames);
        ash_list_release(&allocator, &replay->ticks);
        ash_list_release(&allocator, &replay->assets);
        ash__layouts_release(&allocator, &replay->layouts);
        ash__map_release(&allocator, &replay->skips);
        ash_bytes_release(&replay->value);
        ash__release_text(&allocator, replay->source.name);
        ash_release(&allocator, replay, 1, sizeof *replay);
    }
}

static bool in_timeline(const ash_replay *replay, uint64_t tick) {
    return tick >= replay->info.tick && tick <= replay->info.end_tick;
}

bool ash_replay_hash(const ash_replay *replay, uint64_t tick, uint64_t *hash) {
    if (!in_timeline(replay, tick)) {
        return false;
    }

    const key_frame *frame = frame_for(replay, tick);
    if (frame->tick == tick) {
        *hash = frame->hash;
    } else {
        ash__file file =
            open_record(replay, replay->ticks.items[tick - replay->info.tick - 1], NULL);
        *hash = ash__take_u64(&file.reader);
    }
    return true;
}

static ash_status submit_input(ash_replay *replay, ash__file *file) {
    const uint32_t number = ash__take_u32(&file->reader);
    const uint32_t player = ash__take_u32(&file->reader);
    const ash__saved_layout *layout =
        number < replay->layouts.count ? &replay->layouts.items[number] : NULL;
    const unsigned char *packed = layout ? ash__take(&file->reader, layout->packed_size) : NULL;
    if (!packed) {
        return ash__bad_file(file, "an input is malformed");
    }
    if (!layout->type) {
        return ash__bad_file(file, "an input is of a type that this world has not registered");
    }

    replay->value.size = 0;
    replay->value.failed = false;
    unsigned char *value = ash__put_space(&replay->value, layout->type->size);
    if (value) {
        ash__unpack_values(layout, packed, 1, value);
    }
    return value && ash_submit_id(replay->world, player, layout->type->component, value) == ASH_OK
               ? ASH_OK
               : ash_no_memory(file->err);
}

static ash_status submit_inputs(ash_replay *replay, ash__file *file) {
    uint32_t count;
    ASH_TRY(ash__take_count(file, 2 * sizeof(uint32_t), "inputs", &count));

    ash__drop_inputs(&replay->world->store->inputs);
    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(submit_input(replay, file));
    }
    return ASH_OK;
}

static ash_status refuse_hash(const ash_replay *replay, uint64_t tick, uint64_t hash,
                              uint64_t expected, ash_error *err) {
    return ash_fail(err, ASH_DESYNC,
                    "%.200s: tick %llu gave the hash %016llx, and %016llx was recorded; release %s "
                    "wrote it, and this is " ASH_VERSION,
                    replay->source.name, (unsigned long long)tick, (unsigned long long)hash,
                    (unsigned long long)expected, replay->release);
}

/* To a caller of ash_replay_step, ASH_NOT_FOUND means that every tick was verified. */
static ash_status never_the_end(ash_status status, ash_error *err) {
    return status == ASH_NOT_FOUND ? ash_fail(err, ASH_BAD_DATA, "%s", err ? err->message : "")
                                   : status;
}

/* A hash that differs because the host changed the world is reported, but is not remembered as
 * where the replay parted. */
ash_status ash_replay_step(ash_replay *replay, ash_error *err) {
    ash_world *world = replay->world;
    const uint64_t tick = ash_tick(world);
    ASH_TRY(ash__require_rest(world, "ash_replay_step", err));
    if (!in_timeline(replay, tick) || tick == replay->info.end_tick) {
        return ash_fail(err, ASH_NOT_FOUND, "%s: the recording does not hold tick %llu",
                        replay->source.name, (unsigned long long)tick);
    }

    ash__file file = open_record(replay, replay->ticks.items[tick - replay->info.tick], err);
    const uint64_t expected = ash__take_u64(&file.reader);
    const bool was_meddled_with = ash_hash(world) != replay->played_hash;
    ASH_TRY(submit_inputs(replay, &file));
    ASH_TRY(never_the_end(ash_step(world, err), err));

    /* What the host changed after this tick is in a frame. It is compared before it is loaded. */
    const key_frame *frame = frame_for(replay, tick + 1);
    const bool at_frame = frame->tick == tick + 1;
    const uint64_t hash = ash_hash(world);
    const bool agrees = hash == expected || (at_frame && hash == frame->hash);
    if (agrees || !was_meddled_with) {
        replay->played_hash = hash;
    }

    if (at_frame && hash != frame->hash) {
        ASH_TRY(never_the_end(load_frame(replay, frame, err), err));
    } else if (agrees) {
        replay->parting.status = ASH_OK;
    } else if (!was_meddled_with && replay->parting.status == ASH_OK) {
        (void)refuse_hash(replay, tick, hash, expected, &replay->parting);
    }
    return agrees ? ASH_OK : refuse_hash(replay, tick, hash, expected, err);
}

/* Plays on from where the world is if that is on the way and untouched, and otherwise from a key
 * frame. */
ash_status ash_replay_seek(ash_replay *replay, uint64_t tick, ash_error *err) {
    ash_world *world = replay->world;
    if (!in_timeline(replay, tick)) {
        return ash_fail(err, ASH_NOT_FOUND, "%s: tick %llu is not within %llu to %llu",
                        replay->source.name, (unsigned long long)tick,
                        (unsigned long long)replay->info.tick,
                        (unsigned long long)replay->info.end_tick);
    }

    const key_frame *frame = frame_for(replay, tick);
    const uint64_t now = ash_tick(world);
    const bool on_the_way = now >= frame->tick && now <= tick && !world->store->ticker.broken &&
                            ash_hash(world) == replay->played_hash;
    if (!on_the_way) {
        ASH_TRY(load_frame(replay, frame, err));
    }

    while (ash_tick(world) < tick) {
        ash_error cause;
        const ash_status status = ash_replay_step(replay, &cause);
        if (status != ASH_OK && status != ASH_DESYNC) {
            return ash_fail(err, status, "%s", cause.message);
        }
    }

    const ash_error *parting = &replay->parting;
    return parting->status == ASH_OK ? ASH_OK : ash_fail(err, ASH_DESYNC, "%s", parting->message);
}

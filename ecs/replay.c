/* replay.c: reading and playing recordings. The whole file is checked and indexed first, and a
 * record is read again when it is needed. ticks[i] is the record of tick info.tick + i, and the
 * first frame is of tick info.tick. */
#include "assemble.h"
#include "error.h"
#include "frames.h"
#include "load.h"
#include "patch.h"

#include <stdio.h>

enum { FILE_HEAD_SIZE = ASH__MAGIC_SIZE + 4 };

typedef struct record {
    uint8_t kind;
    uint64_t offset;
    uint64_t end;
    ash__file content; /* Good until the next is opened. */
} record;

/* A frame or a patch, and the world that it gives. */
typedef struct waypoint {
    uint64_t offset;
    uint64_t tick;
    uint64_t hash;
} waypoint;

typedef ASH_LIST(waypoint) waypoint_list;

typedef struct recorded_tick {
    uint64_t offset;
    uint64_t hash; /* After it. */
} recorded_tick;

typedef struct page_record {
    uint64_t offset;
    uint64_t end; /* In the page stream. */
} page_record;

struct ash_replay {
    ash_world *world; /* NULL when the file is only being inspected. */
    ash_allocator allocator;
    ash_load_desc source;
    ash__window window;
    ash_save_info info;
    uint32_t version;
    char release[32]; /* The one that wrote it. */
    bool has_state;
    bool may_patch; /* No direct frame or patch has come since the last tick. */
    uint64_t stream_size;

    /* The timeline as it was last played: a frame from before a rollback cuts off what follows. */
    waypoint_list frames;
    waypoint_list patches;
    ASH_LIST(recorded_tick) ticks;
    ASH_LIST(page_record) pages;
    ASH_LIST(uint64_t) assets;
    uint64_t assets_freed; /* By the world, when it last had them all. */
    ash__layout_list layouts;

    /* Some records of pages, expanded. Frames that are near each other share most of them. */
    ash_bytes stream;
    uint32_t first_expanded;
    uint32_t end_expanded;
    ash_bytes scratch;

    void (*on_skip)(void *user, const char *message);
    void *user;
    ash__map skips; /* Those that it has been told of, by the hash of the message. */

    uint64_t played_hash; /* Of the world as the replay left it. */
    ash_error parting;    /* Where that world left the recorded path, if it is off it. */
};

/* ---- Records ---- */

/* Gives ASH_NOT_FOUND where the file ends before the record does. */
static ash_status open_record(ash_replay *replay, uint64_t offset, record *next, ash_error *err) {
    ash__file *file = &next->content;
    ash__reader *reader = &file->reader;
    ASH_TRY(ash__open_range(&replay->window, offset, ASH__RECORD_HEAD_SIZE, file, err));

    next->kind = ash__take_u8(reader);
    const uint64_t size = ash__take_u64(reader);
    const uint32_t check = ash__take_u32(reader);
    if (reader->failed) {
        return ASH_NOT_FOUND;
    }
    if (check != (uint32_t)ash__hash_bytes(0, reader->data, 1 + sizeof size)) {
        reader->at = 0;
        return ash__bad_file(file, "the recording is damaged: a record's head is malformed");
    }

    const uint64_t left = ash__file_size(&replay->source) - offset - ASH__RECORD_HEAD_SIZE;
    if (left < ASH__CHECKSUM_SIZE || size > left - ASH__CHECKSUM_SIZE) {
        return ASH_NOT_FOUND;
    }

    next->offset = offset;
    next->end = offset + ASH__RECORD_HEAD_SIZE + size + ASH__CHECKSUM_SIZE;
    ASH_TRY(ash__open_range(&replay->window, offset, next->end - offset, file, err));

    uint64_t checksum;
    reader->size -= ASH__CHECKSUM_SIZE;
    memcpy(&checksum, reader->data + reader->size, sizeof checksum);
    if (checksum != ash__hash_bytes(0, reader->data + ASH__RECORD_HEAD_SIZE, (size_t)size)) {
        return ash__bad_file(file, "the recording is damaged: a record's checksum does not match");
    }

    reader->at = ASH__RECORD_HEAD_SIZE;
    return ASH_OK;
}

/* The file may have been written over since it was indexed. */
static ash_status open_again(ash_replay *replay, uint64_t offset, ash__file *file, ash_error *err) {
    record again;
    const ash_status status = open_record(replay, offset, &again, err);

    *file = again.content;
    return status == ASH_NOT_FOUND ? ash__bad_file(file, "the recording has changed") : status;
}

/* Reads what follows a frame's hash. */
static ash_status read_frame(const ash_replay *replay, ash__file *file, ash__globals *globals,
                             ash__stream_span *span) {
    const unsigned char *saved = ash__take(&file->reader, sizeof *globals);
    span->start = ash__take_u64(&file->reader);
    span->end = ash__take_u64(&file->reader);
    if (file->reader.failed || span->start >= span->end || span->end > replay->stream_size) {
        return ash__bad_file(file, "a frame is malformed");
    }

    memcpy(globals, saved, sizeof *globals);
    return ASH_OK;
}

/* ---- Indexing. With no world, it only checks and counts. ---- */

#define NOTE(replay, list, err, ...)                                                               \
    (!(replay)->world || ash_list_push(&(replay)->allocator, &(replay)->list, __VA_ARGS__)         \
         ? ASH_OK                                                                                  \
         : ash_no_memory(err))

static ash_status index_header(ash_replay *replay, ash__file *file) {
    ASH_TRY(ash__take_text(file, replay->release, sizeof replay->release));
    ASH_TRY(ash__take_text(file, replay->info.label, sizeof replay->info.label));
    replay->info.tick_rate = ash__take_u32(&file->reader);
    return file->reader.failed ? ash__bad_file(file, "the header is malformed") : ASH_OK;
}

static ash_status index_pages(ash_replay *replay, const record *pages) {
    uint64_t size;
    ASH_TRY(ash__measure_rest(&pages->content, &size));
    if (size > ASH__MOST_PAGE_BYTES) {
        return ash__bad_file(&pages->content, "a record of pages expands to more than %d bytes",
                             ASH__MOST_PAGE_BYTES);
    }

    replay->stream_size += size;
    return NOTE(replay, pages, pages->content.err,
                (page_record){pages->offset, replay->stream_size});
}

/* In version 1, the first frame's save does the work of a header. */
static ash_status take_frame_tick(ash_replay *replay, ash__file *file, uint64_t *tick) {
    if (replay->version > 1) {
        ash__globals globals;
        ASH_TRY(read_frame(replay, file, &globals, &(ash__stream_span){0, 0}));
        *tick = globals.tick;
        return ASH_OK;
    }

    ash_save_info saved;
    ASH_TRY(ash__open_save(file, &saved, &(bool){false}));
    if (!replay->has_state) {
        replay->info = saved;
    }
    *tick = saved.tick;
    return ASH_OK;
}

static void cut_from(waypoint_list *list, uint64_t tick) {
    while (list->count > 0 && list->items[list->count - 1].tick >= tick) {
        list->count--;
    }
}

/* A direct frame cuts the timeline at its tick, and a key frame, which may come late, does not. A
 * frame from outside the timeline, as after a load, starts a new one. */
static ash_status index_frame(ash_replay *replay, record *frame) {
    const uint64_t hash = ash__take_u64(&frame->content.reader);
    uint64_t tick;
    ASH_TRY(take_frame_tick(replay, &frame->content, &tick));

    ash_save_info *info = &replay->info;
    if (!replay->has_state || tick < info->tick || tick > info->end_tick) {
        info->dropped_ticks += info->end_tick - info->tick;
        info->tick = info->end_tick = tick;
        replay->frames.count = replay->patches.count = 0;
        replay->may_patch = false;
    } else if (frame->kind == ASH__DIRECT_FRAME) {
        info->dropped_ticks += info->end_tick - tick;
        info->end_tick = tick;
        cut_from(&replay->patches, tick);
        replay->may_patch = false;
    }

    replay->has_state = true;
    info->direct_changes += frame->kind == ASH__DIRECT_FRAME;
    replay->ticks.count = (uint32_t)(info->end_tick - info->tick);
    cut_from(&replay->frames, tick);
    return NOTE(replay, frames, frame->content.err, (waypoint){frame->offset, tick, hash});
}

static ash_status index_patch(ash_replay *replay, record *patch) {
    const uint64_t hash = ash__take_u64(&patch->content.reader);
    uint64_t size;
    if (patch->content.reader.failed) {
        return ash__bad_file(&patch->content, "a patch is cut short");
    }
    ASH_TRY(ash__measure_rest(&patch->content, &size));

    replay->may_patch = false;
    replay->info.direct_changes++;
    return NOTE(replay, patches, patch->content.err,
                (waypoint){patch->offset, replay->info.end_tick, hash});
}

static ash_status index_tick(ash_replay *replay, record *tick) {
    if (replay->info.end_tick == UINT64_MAX) {
        return ash__bad_file(&tick->content, "a tick follows the last that there can be");
    }

    replay->info.end_tick++;
    replay->may_patch = replay->version > 1;
    const uint64_t hash = ash__take_u64(&tick->content.reader);
    return NOTE(replay, ticks, tick->content.err, (recorded_tick){tick->offset, hash});
}

static bool belongs_here(const ash_replay *replay, const record *next) {
    const bool wants_header = replay->version > 1 && next->offset == FILE_HEAD_SIZE;

    switch (next->kind) {
    case ASH__HEADER:
        return wants_header;
    case ASH__PAGES:
        return !wants_header && replay->version > 1;
    case ASH__KEY_FRAME:
    case ASH__DIRECT_FRAME:
    case ASH__ASSET:
        return !wants_header;
    case ASH__PATCH:
        return replay->may_patch;
    case ASH__LAYOUT:
    case ASH__TICK:
    case ASH__END:
        return replay->has_state;
    default:
        return false;
    }
}

static ash_status index_record(ash_replay *replay, record *next) {
    ash__file *file = &next->content;
    if (!belongs_here(replay, next)) {
        return ash__bad_file(file, "a record of kind %u does not belong here",
                             (unsigned)next->kind);
    }

    switch (next->kind) {
    case ASH__HEADER:
        return index_header(replay, file);
    case ASH__PAGES:
        return index_pages(replay, next);
    case ASH__KEY_FRAME:
    case ASH__DIRECT_FRAME:
        return index_frame(replay, next);
    case ASH__PATCH:
        return index_patch(replay, next);
    case ASH__ASSET:
        return NOTE(replay, assets, file->err, next->offset);
    case ASH__LAYOUT:
        return replay->world ? ash__take_layout(file, replay->world->store, &replay->layouts)
                             : ASH_OK;
    case ASH__TICK:
        return index_tick(replay, next);
    default:
        file->reader.at = file->reader.size + ASH__CHECKSUM_SIZE;
        return next->end == ash__file_size(&replay->source)
                   ? ASH_OK
                   : ash__bad_file(file, "there is more after the recording's end");
    }
}

/* A file that ends inside a record is cut, and plays up to there. So does one whose checks fail, if
 * the caller allows losses. */
static ash_status end_early(ash_replay *replay, ash_status status, const ash_error *cause,
                            const ash__file *place) {
    const bool is_damaged = status == ASH_BAD_DATA && replay->has_state && replay->source.on_skip;
    if (status != ASH_NOT_FOUND && !is_damaged) {
        return ash_fail(place->err, status, "%s", cause->message);
    }
    if (!replay->has_state) {
        return ash__bad_file(place, "the recording is cut short before its first state");
    }

    replay->info.is_cut = true;
    replay->info.is_damaged = is_damaged;
    if (is_damaged && replay->world) {
        ash_error loss;
        ash_error_set(&loss, ASH_OK, "%s; skipped what follows tick %llu", cause->message,
                      (unsigned long long)replay->info.end_tick);
        replay->source.on_skip(replay->source.user, loss.message);
    }
    return ASH_OK;
}

static ash_status index_records(ash_replay *replay, ash_error *err) {
    for (record next = {.end = FILE_HEAD_SIZE}; next.kind != ASH__END;) {
        ash_error cause;
        const ash_status status = open_record(replay, next.end, &next, &cause);

        next.content.err = err;
        if (status != ASH_OK) {
            return end_early(replay, status, &cause, &next.content);
        }
        ASH_TRY(index_record(replay, &next));
    }
    return ASH_OK;
}

static bool take_magic(ash__file *file) {
    const unsigned char *magic = ash__take(&file->reader, ASH__MAGIC_SIZE);
    return magic && memcmp(magic, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE) == 0;
}

static ash_status index_recording(ash_replay *replay, ash_error *err) {
    ash__file file;
    ASH_TRY(ash__open_range(&replay->window, 0, FILE_HEAD_SIZE, &file, err));
    if (!take_magic(&file)) {
        file.reader.at = 0;
        return ash__bad_file(&file, "this is not an Ashlar recording");
    }

    replay->version = ash__take_u32(&file.reader);
    if (!file.reader.failed && (replay->version == 0 || replay->version > ASH__RECORDING_VERSION)) {
        return ash__bad_file(&file, "the recording is version %u, and this build reads up to %d",
                             (unsigned)replay->version, ASH__RECORDING_VERSION);
    }

    (void)snprintf(replay->release, sizeof replay->release, "1.0.0");
    ASH_TRY(index_records(replay, err));
    replay->info.is_recording = true;
    return ASH_OK;
}

static ash_status inspect(ash_replay *replay, ash_error *err) {
    ash__file file;
    ASH_TRY(ash__open_range(&replay->window, 0, ASH__MAGIC_SIZE, &file, err));
    if (take_magic(&file)) {
        return index_recording(replay, err);
    }

    ASH_TRY(ash__open_range(&replay->window, 0, UINT64_MAX, &file, err));
    return ash__open_save(&file, &replay->info, &(bool){false});
}

ash_status ash_save_info_read(const ash_load_desc *desc, ash_save_info *info, ash_error *err) {
    ash_replay replay = {.source = *desc, .window.desc = desc};
    const ash_status status = inspect(&replay, err);
    if (status == ASH_OK) {
        *info = replay.info;
    }

    ash_bytes_release(&replay.window.bytes);
    return status;
}

/* ---- Loading frames and patches ---- */

static int compare_with_waypoint(const void *tick, const void *item) {
    return *(const uint64_t *)tick >= ((const waypoint *)item)->tick ? 1 : -1;
}

/* How many are at or before a tick. Every tick of the timeline has a frame that is. */
static size_t count_until(const waypoint_list *list, uint64_t tick) {
    return ash_lower_bound(&tick, list->items, list->count, sizeof *list->items,
                           compare_with_waypoint);
}

/* Returns NULL if that tick has none. */
static const waypoint *waypoint_at(const waypoint_list *list, uint64_t tick) {
    const size_t count = count_until(list, tick);
    return count > 0 && list->items[count - 1].tick == tick ? &list->items[count - 1] : NULL;
}

static int compare_with_pages(const void *place, const void *pages) {
    return *(const uint64_t *)place >= ((const page_record *)pages)->end ? 1 : -1;
}

/* Where a record of pages starts in the stream. */
static uint64_t place_of(const ash_replay *replay, uint32_t index) {
    return index > 0 ? replay->pages.items[index - 1].end : 0;
}

static ash_status expand_span(ash_replay *replay, ash__stream_span span, ash_error *err) {
    const uint32_t first =
        (uint32_t)ash_lower_bound(&span.start, replay->pages.items, replay->pages.count,
                                  sizeof(page_record), compare_with_pages);
    if (first != replay->first_expanded) {
        replay->first_expanded = replay->end_expanded = first;
    }

    /* Room for all of it at once, with what was expanded before still in place. */
    const uint64_t origin = place_of(replay, first);
    const size_t kept = (size_t)(place_of(replay, replay->end_expanded) - origin);
    ash__emptied(&replay->stream)->size = kept;
    if (span.end - origin > kept &&
        !ash__put_space(
            &replay->stream,
            (size_t)ASH_MIN(span.end - origin - kept + ASH__MOST_PAGE_BYTES, SIZE_MAX))) {
        return ash_no_memory(err);
    }
    replay->stream.size = kept;

    for (; place_of(replay, replay->end_expanded) < span.end; replay->end_expanded++) {
        const page_record *next = &replay->pages.items[replay->end_expanded];
        ash__file file;
        ASH_TRY(open_again(replay, next->offset, &file, err));
        ASH_TRY(ash__expand_rest(&file, &replay->stream));
        if (origin + replay->stream.size != next->end) {
            return ash__bad_file(&file, "the recording has changed");
        }
    }
    return ASH_OK;
}

static ash_status load_from_pages(ash_replay *replay, ash__file *frame) {
    ash__globals globals;
    ash__stream_span span;
    ASH_TRY(read_frame(replay, frame, &globals, &span));
    ASH_TRY(expand_span(replay, span, frame->err));

    const uint64_t origin = place_of(replay, replay->first_expanded);
    ash__file pages = ash__open_expanded(frame, &replay->stream);
    pages.reader.at = (size_t)(span.start - origin);
    pages.reader.size = (size_t)(span.end - origin);

    ash__put(ash__emptied(&replay->scratch), &globals, sizeof globals);
    ASH_TRY(ash__assemble_state(&pages, &replay->scratch));

    ash__file state = ash__open_expanded(frame, &replay->scratch);
    return ash__load_state(replay->world, &state, replay->info.tick_rate);
}

static ash_status load_asset(ash_replay *replay, uint64_t offset, ash_error *err) {
    ash__file file;
    ASH_TRY(open_again(replay, offset, &file, err));

    if (replay->version > 1) {
        ASH_TRY(ash__expand_rest(&file, ash__emptied(&replay->scratch)));
        file = ash__open_expanded(&file, &replay->scratch);
    }
    return ash__take_asset(&file, replay->world);
}

static ash_status load_assets(ash_replay *replay, ash_error *err) {
    for (uint32_t i = 0; i < replay->assets.count; i++) {
        ASH_TRY(load_asset(replay, replay->assets.items[i], err));
    }

    replay->assets_freed = replay->world->store->assets.freed;
    return ASH_OK;
}

static ash_status play_patch(ash_replay *replay, const waypoint *patch, ash_error *err) {
    ash__file file;
    ASH_TRY(open_again(replay, patch->offset, &file, err));
    ash__take_u64(&file.reader);
    ASH_TRY(ash__expand_rest(&file, ash__emptied(&replay->scratch)));

    file = ash__open_expanded(&file, &replay->scratch);
    return ash__apply_patch(replay->world->store, &file);
}

static ash_status load_frame(ash_replay *replay, const waypoint *frame, ash_error *err) {
    ASH_TRY(ash__require_rest(replay->world, "playing a recording", err));
    ASH_TRY(load_assets(replay, err));

    ash__file file;
    ASH_TRY(open_again(replay, frame->offset, &file, err));
    ash__take_u64(&file.reader);
    ASH_TRY(replay->version > 1 ? load_from_pages(replay, &file)
                                : ash__load_file(replay->world, &file));

    replay->parting.status = ASH_OK;
    replay->played_hash = ash_hash(replay->world);
    return ASH_OK;
}

/* ---- Playing ---- */

/* Most frames report what the one before did. */
static void skip_once(void *user, const char *message) {
    ash_replay *replay = user;
    const uint64_t key = ash__hash_text(0, message) | 1;

    if (!ash__map_get(&replay->skips, key)) {
        (void)ash__map_put(&replay->allocator, &replay->skips, key, replay);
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
    replay->window.desc = &replay->source;
    replay->allocator = replay->window.bytes.allocator = *allocator;
    replay->stream.allocator = replay->scratch.allocator = *allocator;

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
        const ash_allocator allocator = replay->allocator;
        ash_list_release(&allocator, &replay->frames);
        ash_list_release(&allocator, &replay->patches);
        ash_list_release(&allocator, &replay->ticks);
        ash_list_release(&allocator, &replay->pages);
        ash_list_release(&allocator, &replay->assets);
        ash__layouts_release(&allocator, &replay->layouts);
        ash__map_release(&allocator, &replay->skips);
        ash_bytes_release(&replay->window.bytes);
        ash_bytes_release(&replay->stream);
        ash_bytes_release(&replay->scratch);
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

    const waypoint *known = waypoint_at(&replay->frames, tick);
    known = known ? known : waypoint_at(&replay->patches, tick);
    *hash = known ? known->hash : replay->ticks.items[tick - replay->info.tick - 1].hash;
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

    unsigned char *value = ash__put_space(ash__emptied(&replay->scratch), layout->type->size);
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
                    "%.130s: tick %llu gave the hash %016llx, and %016llx was recorded; release %s "
                    "wrote it, and this is " ASH_VERSION "%s",
                    replay->source.name, (unsigned long long)tick, (unsigned long long)hash,
                    (unsigned long long)expected, replay->release,
                    strcmp(replay->release, ASH_VERSION) == 0
                        ? "; check that the components, the settings, the systems and their order "
                          "are as recorded"
                        : "");
}

/* To a caller of ash_replay_step, ASH_NOT_FOUND means that every tick was verified. */
static ash_status never_the_end(ash_status status, ash_error *err) {
    return status == ASH_NOT_FOUND ? ash_fail(err, ASH_BAD_DATA, "%s", err ? err->message : "")
                                   : status;
}

bool ash_replaying(const ash_world *world) {
    return world->store->ticker.replaying;
}

/* Applies what the host changed after the tick that has just run. A world that has left the
 * recorded path takes the patch too, if it fits. */
static ash_status follow_host(ash_replay *replay, ash_error *err) {
    ash_world *world = replay->world;
    const waypoint *patch = waypoint_at(&replay->patches, ash_tick(world));
    if (!patch || ash_hash(world) == patch->hash) {
        return ASH_OK;
    }

    ash_error cause;
    const ash_status status = play_patch(replay, patch, &cause);
    if (status != ASH_OK) {
        return ash_fail(err, status, "%s%s", cause.message,
                        status == ASH_DESYNC ? "; the patch does not fit this world" : "");
    }

    const uint64_t hash = ash_hash(world);
    return hash == patch->hash ? ASH_OK
                               : refuse_hash(replay, patch->tick - 1, hash, patch->hash, err);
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

    /* A compaction frees the assets that only later inputs and patches name. */
    if (world->store->assets.freed != replay->assets_freed) {
        ASH_TRY(load_assets(replay, err));
    }

    ash__file file;
    ASH_TRY(open_again(replay, replay->ticks.items[tick - replay->info.tick].offset, &file, err));
    const uint64_t expected = ash__take_u64(&file.reader);
    const bool was_meddled_with = ash_hash(world) != replay->played_hash;
    ASH_TRY(submit_inputs(replay, &file));

    world->store->ticker.replaying = true;
    const ash_status stepped = ash_step(world, err);
    world->store->ticker.replaying = false;
    ASH_TRY(never_the_end(stepped, err));

    /* The replay's own host may have made the change that a patch or a frame holds. */
    uint64_t recorded = expected;
    (void)ash_replay_hash(replay, tick + 1, &recorded);
    const uint64_t hash = ash_hash(world);

    ash_error cause;
    ash_status status = never_the_end(follow_host(replay, &cause), &cause);
    if (status != ASH_OK && status != ASH_DESYNC) {
        return ash_fail(err, status, "%s", cause.message);
    }
    if (hash != expected && hash != recorded) {
        status = refuse_hash(replay, tick, hash, expected, &cause);
    }

    const waypoint *frame = waypoint_at(&replay->frames, tick + 1);
    if (frame && ash_hash(world) != frame->hash) {
        ASH_TRY(never_the_end(load_frame(replay, frame, err), err));
    } else if (ash_hash(world) == recorded) {
        replay->played_hash = recorded;
        replay->parting.status = ASH_OK;
    } else if (!was_meddled_with) {
        replay->played_hash = ash_hash(world);
        if (replay->parting.status == ASH_OK && status != ASH_OK) {
            replay->parting = cause;
        }
    }
    return status == ASH_OK ? ASH_OK : ash_fail(err, status, "%s", cause.message);
}

/* A key frame has none of a host's own state, which would stay at the tick that the seek left. */
static ash_status check_extensions(const ash_world *world, ash_error *err) {
    const ash_extension *extension;

    for (uint32_t i = 0; (extension = ash_extension_at(world, i)); i++) {
        if (extension->checkpoint && !extension->forget) {
            return ash_fail(err, ASH_INVALID,
                            "cannot seek: \"%s\" keeps state beside the world, which no recording "
                            "has: keep it in components, or rebuild it from them in `forget`",
                            extension->name);
        }
    }
    return ASH_OK;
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

    const waypoint *frame = &replay->frames.items[count_until(&replay->frames, tick) - 1];
    const uint64_t now = ash_tick(world);
    const bool on_the_way = now >= frame->tick && now <= tick && !world->store->ticker.broken &&
                            ash_hash(world) == replay->played_hash;
    if (!on_the_way) {
        ASH_TRY(check_extensions(world, err));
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

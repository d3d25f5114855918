/* frames.c: the page stream. It holds the parts of a save, cut at the pages of the storages, and a
 * part is written again only when it has changed. Stamps say where to look, and page hashes whether
 * the stream has that content already. The stream is a row of entries:
 *
 *     u64 key, u64 size, u32 kind, u32 column, u32 first page, u32 pages; then bytes
 *
 *     kind 0          `pages` pages of `size` bytes each, for one column of the part with that key
 *     any other       the head of a part, of `size` bytes. `column` and `pages` count the part's
 *                     columns and the pages of each. With no bytes, the part is gone.
 *
 * A part is its head and then each column's pages, and a save has its parts by kind.
 *
 * So that a reader need not go back to the start, a sweep goes round all parts and writes again
 * what was not written during its lap. It gets a byte for each byte of change. A frame's span
 * starts where the last whole lap did, and so is at most about four times the size of the state.
 *
 * A patch has the same parts and pages, but only those that differ from how the last tick ended. It
 * cannot wait behind a key frame, so it is not in the stream, and it numbers its own layouts:
 *
 *     globals; then for each part: u8 kind, its head, and for each of its columns:
 *         u32 page and its bytes, for each in rising order; u32 0xffffffff */
#include "frames.h"

#include "save.h"
#include "store.h"

/* ---- What the stream has of each storage ---- */

typedef struct page_note {
    uint64_t fingerprint; /* 0 for a page that it lacks. */
    uint64_t at_tick_end; /* Its fingerprint in the world then. */
    uint32_t lap;
    uint32_t frame; /* The one that it was written ahead of, if any. */
} page_note;

struct ash__track {
    const ash__storage *storage;
    ash__part_kind kind;
    const ash__type *type; /* These two are a set's. */
    ash__set_role role;
    uint32_t columns; /* Those that are saved. */

    uint32_t rows; /* As its last head says. */
    uint32_t rows_at_tick_end;
    uint32_t lap;
    ASH_LIST(page_note) notes; /* By page, then by column. */
};

static page_note *note_of(const ash__track *track, uint32_t column, uint32_t page) {
    return &track->notes.items[(size_t)page * track->columns + column];
}

static ash__row_range rows_of(const ash__storage *storage, uint32_t page) {
    const uint32_t first = page * ASH__PAGE_ROWS;
    return (ash__row_range){first, first + ASH_MIN(storage->count - first, ASH__PAGE_ROWS)};
}

/* A page of bits hashes alike with any number of rows, but is not saved alike. */
static uint64_t page_fingerprint(const ash__storage *storage, uint32_t column, uint32_t page) {
    const uint64_t hash = storage->columns[column].page_hashes[page];
    return (hash + 2 * (uint64_t)rows_of(storage, page).end) | 1;
}

static ash__track identify(const ash__store *store, const ash__storage *storage) {
    ash__track track = {.storage = storage, .columns = ash__saved_columns(storage)};
    track.kind = storage == &store->index.storage    ? ASH__INDEX_PART
                 : storage == &store->groups.storage ? ASH__GROUPS_PART
                                                     : ASH__TABLE_PART;

    for (uint32_t i = 0; storage->owner != ASH__TABLE_OWNER && i < store->types.all.count; i++) {
        for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
            if (ash__storage_in_role(store->types.all.items[i], role) == storage) {
                track.kind = role == ASH__MEMBERS ? ASH__SET_PART : ASH__LOG_PART;
                track.type = store->types.all.items[i];
                track.role = role;
            }
        }
    }
    return track;
}

static ash__track *find_track(ash__page_writer *writer, const ash__storage *storage) {
    ash__track *track = ash__map_get(&writer->tracks_by_storage, (uintptr_t)storage);
    if (track || storage->key == 0 || storage->count == 0) {
        return track;
    }

    const ash_allocator *allocator = &writer->stream.allocator;
    track = ash_obtain(allocator, 1, sizeof *track);
    if (!track || !ash_list_reserve(allocator, &writer->tracks, writer->tracks.count + 1) ||
        !ash__map_put(allocator, &writer->tracks_by_storage, (uintptr_t)storage, track)) {
        ash_release(allocator, track, 1, sizeof *track);
        writer->stream.failed = true;
        return NULL;
    }

    *track = identify(writer->store, storage);
    return writer->tracks.items[writer->tracks.count++] = track;
}

static bool reserve_notes(ash__page_writer *writer, ash__track *track) {
    const size_t count = (size_t)ash__pages_for(track->storage->count) * track->columns;
    writer->stream.failed |= !ash_list_reserve(&writer->stream.allocator, &track->notes, count);
    return !writer->stream.failed;
}

/* Returns NULL for a storage of which there is nothing to say. */
static ash__track *track_for(ash__page_writer *writer, const ash__storage *storage) {
    ash__track *track = find_track(writer, storage);
    return track && reserve_notes(writer, track) ? track : NULL;
}

/* A walk over the pages of one column that were stamped after a version. */
typedef struct page_walk {
    uint32_t column;
    uint64_t since;
    ash__row_range run;
    uint32_t page;
} page_walk;

static bool next_page(const ash__storage *storage, page_walk *walk) {
    if (++walk->page < ash__pages_for(walk->run.end)) {
        return true;
    }

    const bool found = ash__next_changed(storage, &storage->columns[walk->column], walk->since,
                                         storage->count, &walk->run);
    walk->page = walk->run.first / ASH__PAGE_ROWS;
    return found;
}

static void destroy_track(ash__page_writer *writer, ash__track *track) {
    ash__map_remove(&writer->tracks_by_storage, (uintptr_t)track->storage);
    ash_list_release(&writer->stream.allocator, &track->notes);
    ash_release(&writer->stream.allocator, track, 1, sizeof *track);
}

void ash__page_writer_init(ash__page_writer *writer, ash__store *store) {
    *writer = (ash__page_writer){
        .store = store, .stream.allocator = *ash__allocator(store), .last_entry = SIZE_MAX};
}

void ash__page_writer_release(ash__page_writer *writer) {
    for (uint32_t i = 0; i < writer->tracks.count; i++) {
        destroy_track(writer, writer->tracks.items[i]);
    }

    ash_list_release(&writer->stream.allocator, &writer->tracks);
    ash_list_release(&writer->stream.allocator, &writer->layouts);
    ash_list_release(&writer->stream.allocator, &writer->patch_layouts);
    ash__map_release(&writer->stream.allocator, &writer->tracks_by_storage);
    ash_bytes_release(&writer->stream);
}

/* ---- Entries ---- */

static uint64_t stream_end(const ash__page_writer *writer) {
    return writer->origin + writer->stream.size;
}

void ash__stream_taken(ash__page_writer *writer) {
    writer->origin = stream_end(writer);
    writer->stream.size = 0;
    writer->last_entry = SIZE_MAX;
}

static void begin_entry(ash__page_writer *writer) {
    writer->last_entry = writer->stream.size;
    ash__put_space(&writer->stream, sizeof(ash__entry));
}

static void end_entry(ash__page_writer *writer, ash__entry head) {
    if (!writer->stream.failed) {
        head.size = writer->stream.size - writer->last_entry - sizeof head;
        memcpy(writer->stream.data + writer->last_entry, &head, sizeof head);
    }
}

/* Counts a page into the last entry if it is the next of that, and of the same size. */
static bool extend_entry(ash__page_writer *writer, ash__entry page) {
    ash__entry last;
    if (writer->last_entry == SIZE_MAX || writer->stream.failed) {
        return false;
    }

    memcpy(&last, writer->stream.data + writer->last_entry, sizeof last);
    if (last.kind != ASH__NO_PART || last.key != page.key || last.column != page.column ||
        last.first_page + last.pages != page.first_page || last.size < ASH__SMALLEST_PAGE) {
        return false;
    }

    last.pages++;
    memcpy(writer->stream.data + writer->last_entry, &last, sizeof last);
    return true;
}

/* A layout's key is its number, which is its place in the order of first use. */
static void put_layout(ash__page_writer *writer, uint32_t number) {
    begin_entry(writer);
    ash__put_layout(&writer->stream, writer->layouts.items[number]->flat);
    end_entry(writer, (ash__entry){.key = number, .kind = ASH__LAYOUT_PART});
}

static void list_layout(ash__page_writer *writer, ash__type_list *layouts, const ash__type *type) {
    writer->stream.failed |= ash__place_in(layouts, type) == layouts->count &&
                             !ash_list_push(&writer->stream.allocator, layouts,
                                            writer->store->types.all.items[type->id]);
}

/* Adds those that a head will name, and returns the number of the first that is new. */
static uint32_t list_layouts(ash__page_writer *writer, ash__type_list *layouts,
                             const ash__track *track) {
    const ash__table *table = track->kind == ASH__TABLE_PART ? (const void *)track->storage : NULL;
    const uint32_t known = layouts->count;

    for (uint32_t i = 0; table && i < table->archetype->type_count; i++) {
        list_layout(writer, layouts, table->archetype->types[i]);
    }
    if (track->type) {
        list_layout(writer, layouts, track->type);
    }
    return known;
}

static void put_head(ash_bytes *out, const ash__type_list *layouts, const ash__track *track) {
    if (track->kind == ASH__TABLE_PART) {
        ash__put_table_head(out, layouts, (const void *)track->storage);
    } else if (track->type) {
        ash__put_set_head(out, layouts, track->type, track->role);
    }
    ash__put_u32(out, track->storage->count);
}

static void put_head_entry(ash__page_writer *writer, const ash__track *track) {
    const ash__storage *storage = track->storage;
    for (uint32_t i = list_layouts(writer, &writer->layouts, track); i < writer->layouts.count;
         i++) {
        put_layout(writer, i);
    }

    begin_entry(writer);
    if (storage->count > 0) {
        put_head(&writer->stream, &writer->layouts, track);
    }
    end_entry(writer, (ash__entry){storage->key, 0, track->kind, track->columns, 0,
                                   ash__pages_for(storage->count)});
}

/* Comes before any page of the storage, and returns false if none may follow. The sweep passes over
 * pages that have emptied, so the stream counts as lacking them. */
static bool update_head(ash__page_writer *writer, ash__track *track, bool sweeping) {
    const uint32_t rows = track->storage->count;
    const uint32_t pages = ash__pages_for(rows);
    if (!reserve_notes(writer, track)) {
        return false;
    }

    for (uint32_t page = pages; page < ash__pages_for(track->rows); page++) {
        memset(note_of(track, 0, page), 0, track->columns * sizeof(page_note));
    }
    if (rows != track->rows || (sweeping && rows > 0 && track->lap != writer->lap)) {
        put_head_entry(writer, track);
        track->rows = rows;
        track->lap = writer->lap;
    }
    return true;
}

void ash__mark_written_assets(ash__page_writer *writer, const ash__type *type, const void *values,
                              size_t count) {
    if (type->has_assets && !writer->has_marked_assets) {
        ash__unmark_assets(writer->store);
        writer->has_marked_assets = true;
    }
    ash__mark_assets_in(writer->store, type, values, count);
}

static void mark_assets_in_page(ash__page_writer *writer, const ash__column *column,
                                ash__row_range rows) {
    if (column->content == ASH__VALUES) {
        ash__mark_written_assets(writer, column->type, ash__cell(column, rows.first),
                                 rows.end - rows.first);
    }

    for (uint32_t row = rows.first; column->content == ASH__SPANS && row < rows.end; row++) {
        const ash__buffer_span *span = ash__cell(column, row);
        ash__mark_written_assets(writer, column->type, ash__span_elements(column->type, span),
                                 span->count);
    }
}

static void put_page(ash__page_writer *writer, ash__track *track, uint32_t number, uint32_t page) {
    const ash__storage *storage = track->storage;
    const ash__column *column = &storage->columns[number];
    const ash__row_range rows = rows_of(storage, page);
    const ash__entry head = {storage->key, 0, ASH__NO_PART, number, page, 1};

    const bool is_regular =
        column->content != ASH__SPANS && rows.end - rows.first == ASH__PAGE_ROWS;
    if (is_regular && extend_entry(writer, head)) {
        ash__put_rows(&writer->stream, storage, number, rows);
    } else {
        begin_entry(writer);
        ash__put_rows(&writer->stream, storage, number, rows);
        end_entry(writer, head);
    }

    mark_assets_in_page(writer, column, rows);
    note_of(track, number, page)->fingerprint = page_fingerprint(storage, number, page);
    note_of(track, number, page)->lap = writer->lap;
}

/* ---- The sweep ---- */

/* Returns true once the stream has all of the storage from this lap. Pages that are added behind it
 * are changes, which the next frame writes. */
static bool sweep_track(ash__page_writer *writer, ash__track *track, uint64_t stop) {
    if (!update_head(writer, track, true)) {
        return false;
    }

    const uint32_t pages = ash__pages_for(track->rows);
    for (; writer->next_column < track->columns; writer->next_column++, writer->next_page = 0) {
        for (; writer->next_page < pages; writer->next_page++) {
            if (stream_end(writer) >= stop) {
                return false;
            }
            if (note_of(track, writer->next_column, writer->next_page)->lap != writer->lap) {
                put_page(writer, track, writer->next_column, writer->next_page);
            }
        }
    }

    writer->next_column = 0;
    return true;
}

/* A lap starts with nothing owed, so that the next frame writes the busy pages for it. */
static void start_lap(ash__page_writer *writer) {
    writer->lap++;
    writer->last_lap_start = writer->lap_start;
    writer->lap_start = stream_end(writer);
    writer->last_entry = SIZE_MAX;
    writer->next_track = 0;
    writer->owed = 0;

    for (uint32_t number = 0; number < writer->layouts.count; number++) {
        put_layout(writer, number);
    }
}

static void sweep(ash__page_writer *writer, uint64_t share) {
    const uint64_t start = stream_end(writer);
    const uint64_t stop = start + ASH_MIN(writer->owed, share);
    if (stop == start) {
        return;
    }

    while (writer->next_track < writer->tracks.count &&
           sweep_track(writer, writer->tracks.items[writer->next_track], stop)) {
        writer->next_track++;
    }

    writer->owed -= ASH_MIN(writer->owed, stream_end(writer) - start);
    if (writer->next_track == writer->tracks.count) {
        start_lap(writer);
    }
}

void ash__sweep_pages(ash__page_writer *writer) {
    enum { PAYING_TICKS = 64 };
    sweep(writer, ASH_MAX(writer->owed / PAYING_TICKS, ASH__TICK_SHARE));
}

/* The sweep starts its lap over, and passes quickly what it has done. */
void ash__drop_empty_tracks(ash__page_writer *writer) {
    uint32_t kept = 0;

    for (uint32_t i = 0; i < writer->tracks.count; i++) {
        ash__track *track = writer->tracks.items[i];
        if (track->storage->count > 0) {
            writer->tracks.items[kept++] = track;
        } else {
            writer->can_patch &= track->rows_at_tick_end == 0;
            (void)update_head(writer, track, false);
            destroy_track(writer, track);
        }
    }

    writer->tracks.count = kept;
    writer->next_track = writer->next_column = writer->next_page = 0;
}

/* ---- Changes ---- */

typedef struct change_search {
    bool is_ahead; /* Of a frame, so it need not find everything. */
    uint64_t at_rest_since;
    uint64_t stop; /* The place in the stream from which it only counts. */
    uint64_t left; /* About the bytes that it did not write. */
} change_search;

/* By the packed size, since padding differs between platforms and the stream must not. */
static uint64_t usual_page_size(const ash__column *column) {
    const uint32_t row_size = column->type ? column->type->packed_size : column->size;
    return ASH_MAX((uint64_t)row_size * ASH__PAGE_ROWS, ASH__SMALLEST_PAGE);
}

/* A page that is busy would be written ahead in vain, so none is more than once for a frame. */
static void put_changed_page(ash__page_writer *writer, change_search *walk, ash__track *track,
                             uint32_t number, uint32_t page) {
    const ash__storage *storage = track->storage;
    const ash__column *column = &storage->columns[number];
    page_note *note = note_of(track, number, page);

    if (note->fingerprint == page_fingerprint(storage, number, page) ||
        (walk->is_ahead && (note->frame == writer->frames ||
                            ash__page_changed(storage, column, page, walk->at_rest_since)))) {
        return;
    }

    if (stream_end(writer) < walk->stop) {
        put_page(writer, track, number, page);
        note->frame = writer->frames;
    } else {
        walk->left += usual_page_size(column);
    }
}

static void put_changed_pages(ash__page_writer *writer, change_search *walk, ash__track *track) {
    for (uint32_t number = 0; number < track->columns; number++) {
        for (page_walk at = {.column = number, .since = writer->framed_at};
             next_page(track->storage, &at);) {
            put_changed_page(writer, walk, track, number, at.page);
        }
    }
}

/* Ahead of a frame, a storage of one page is not worth its head. */
static void put_changes(ash__page_writer *writer, change_search *walk) {
    const uint64_t start = stream_end(writer);

    for (const ash__storage *storage = writer->store->dirty.newest;
         storage && storage->newest_stamp > writer->framed_at; storage = storage->older) {
        const bool can_wait = walk->is_ahead && storage->count <= ASH__PAGE_ROWS;
        ash__track *track = can_wait ? NULL : track_for(writer, storage);

        if (track && update_head(writer, track, false)) {
            put_changed_pages(writer, walk, track);
        }
    }

    /* A sweep that is behind keeps pace here, since it may never get a tick of its own. */
    const uint64_t written = stream_end(writer) - start;
    const uint32_t lap = writer->lap;
    sweep(writer, written);
    writer->owed += writer->lap == lap ? written : 0;
}

/* Every row was stamped as it came, so the first frame finds them all, and leaves none to sweep. */
ash__stream_span ash__put_frame(ash__page_writer *writer) {
    put_changes(writer, &(change_search){.stop = UINT64_MAX});

    writer->owed = writer->frames++ > 0 ? writer->owed : 0;
    writer->framed_at = ash__close_version(&writer->store->dirty);
    writer->backlog = 0;
    writer->last_entry = SIZE_MAX;
    return (ash__stream_span){writer->last_lap_start, stream_end(writer)};
}

/* A frame can take a small backlog itself, so that is only counted, and seldom. */
void ash__write_ahead(ash__page_writer *writer, uint64_t at_rest_since) {
    enum { COUNTING_TICKS = 16, CLEARING_TICKS = 256, SMALL_BACKLOG = 4 * ASH__TICK_SHARE };

    const bool is_behind = writer->backlog > SMALL_BACKLOG;
    if (is_behind || writer->store->globals.tick % COUNTING_TICKS == 0) {
        const uint64_t share = ASH_MAX(writer->backlog / CLEARING_TICKS, ASH__TICK_SHARE);
        change_search walk = {true, at_rest_since, is_behind ? stream_end(writer) + share : 0, 0};

        put_changes(writer, &walk);
        writer->backlog = walk.left;
    }
}

/* ---- Patches ---- */

static void note_pages(const ash__page_writer *writer, ash__track *track) {
    track->rows_at_tick_end = track->storage->count;

    for (uint32_t number = 0; number < track->columns; number++) {
        for (page_walk at = {.column = number, .since = writer->tick_ended_at};
             next_page(track->storage, &at);) {
            note_of(track, number, at.page)->at_tick_end =
                page_fingerprint(track->storage, number, at.page);
        }
    }
}

void ash__note_tick_end(ash__page_writer *writer) {
    for (const ash__storage *storage = writer->store->dirty.newest;
         storage && storage->newest_stamp > writer->tick_ended_at; storage = storage->older) {
        ash__track *track = track_for(writer, storage);
        if (track) {
            note_pages(writer, track);
        }
    }

    writer->tick_ended_at = writer->store->hasher.hashed_at;
    writer->can_patch = true;
}

/* Returns whether any page differed. */
static bool patch_column(ash__page_writer *writer, ash_bytes *out, const ash__track *track,
                         uint32_t number) {
    const ash__storage *storage = track->storage;
    bool differs = false;

    for (page_walk at = {.column = number, .since = writer->tick_ended_at};
         next_page(storage, &at);) {
        if (at.page >= ash__pages_for(track->rows_at_tick_end) ||
            note_of(track, number, at.page)->at_tick_end !=
                page_fingerprint(storage, number, at.page)) {
            ash__put_u32(out, at.page);
            ash__put_rows(out, storage, number, rows_of(storage, at.page));
            mark_assets_in_page(writer, &storage->columns[number], rows_of(storage, at.page));
            differs = true;
        }
    }

    ash__put_u32(out, ASH__NO_MORE_PAGES);
    return differs;
}

/* A part that was stamped but is as it was is taken back. */
static void patch_storage(ash__page_writer *writer, ash_bytes *out, const ash__storage *storage) {
    const ash__track *track = track_for(writer, storage);
    if (!track) {
        return;
    }

    ash__type_list *layouts = &writer->patch_layouts;
    const size_t start = out->size;
    const uint32_t known = list_layouts(writer, layouts, track);
    for (uint32_t i = known; i < layouts->count; i++) {
        ash__put_u8(out, ASH__LAYOUT_PART);
        ash__put_layout(out, layouts->items[i]->flat);
    }

    ash__put_u8(out, (uint8_t)track->kind);
    put_head(out, layouts, track);

    bool differs = storage->count != track->rows_at_tick_end;
    for (uint32_t number = 0; number < track->columns; number++) {
        differs |= patch_column(writer, out, track, number);
    }
    if (!differs) {
        out->size = start;
        layouts->count = known;
    }
}

/* The groups come first, since a table may be in a new one. */
void ash__put_patch(ash__page_writer *writer, ash_bytes *out) {
    const ash__store *store = writer->store;
    writer->patch_layouts.count = 0;
    ash__put(out, &store->globals, sizeof store->globals);
    patch_storage(writer, out, &store->groups.storage);

    for (const ash__storage *storage = store->dirty.newest;
         storage && storage->newest_stamp > writer->tick_ended_at; storage = storage->older) {
        if (storage != &store->groups.storage) {
            patch_storage(writer, out, storage);
        }
    }
}

/* frames.h: the page stream, in which a recording keeps its frames. A frame is a span of the
 * stream. The last entry that the span has for each page makes up the state. A patch is the
 * pages that the host changed between two ticks. */
#ifndef ASH_FRAMES_H
#define ASH_FRAMES_H

#include "format.h"

/* About the bytes that one tick should spend on work that can wait. */
enum { ASH__TICK_SHARE = 1 << 16 };

/* The head of an entry in the stream. It has no padding. */
typedef struct ash__entry {
    uint64_t key;
    uint64_t size;
    uint32_t kind;
    uint32_t column;
    uint32_t first_page;
    uint32_t pages;
} ash__entry;

/* No whole page of a column is smaller than one of bits. */
enum { ASH__SMALLEST_PAGE = ASH__PAGE_ROWS / 8 };

/* Places in the stream, counted from its start. */
typedef struct ash__stream_span {
    uint64_t start;
    uint64_t end;
} ash__stream_span;

typedef struct ash__track ash__track;

typedef struct ash__page_writer {
    ash__store *store;
    ash_bytes stream; /* Its end, from `origin` on. Running out of memory sets `failed`. */
    uint64_t origin;
    size_t last_entry; /* Its offset in `stream`, or SIZE_MAX if no page may join it. */
    ash__type_list layouts;

    ASH_LIST(ash__track *) tracks;
    ash__map tracks_by_storage;

    uint32_t frames;
    uint64_t framed_at; /* The version of the last. */
    uint64_t backlog;   /* Bytes that wait to be written ahead. */

    /* The sweep, which goes round all pages in laps. */
    uint32_t lap;
    uint64_t lap_start;
    uint64_t last_lap_start;
    uint64_t owed; /* Bytes that it is behind by. */
    uint32_t next_track;
    uint32_t next_column;
    uint32_t next_page;

    uint64_t tick_ended_at; /* The version. */
    bool can_patch;         /* What has changed since then can be told from the notes. */
    ash__type_list patch_layouts;

    bool has_marked_assets; /* Until the caller clears it, marks add up. */
} ash__page_writer;

/* Each call needs page hashes that are up to date. */

void ash__page_writer_init(ash__page_writer *writer, ash__store *store);
void ash__page_writer_release(ash__page_writer *writer);

/* Writes what the stream lacks of the present state. */
ash__stream_span ash__put_frame(ash__page_writer *writer);

/* Writes a tick's share of what the next frame will need, among the pages that have been at rest
 * since that version. */
void ash__write_ahead(ash__page_writer *writer, uint64_t at_rest_since);

/* Writes a tick's share of old pages again, so that no frame's span is long. */
void ash__sweep_pages(ash__page_writer *writer);

/* Remembers what each page holds, for the next patch. */
void ash__note_tick_end(ash__page_writer *writer);

/* Appends what has changed since then, uncompressed. It needs `can_patch`. */
void ash__put_patch(ash__page_writer *writer, ash_bytes *out);

/* Empties `stream`, once the caller has stored it. */
void ash__stream_taken(ash__page_writer *writer);

/* Lets go of the storages that are empty, so that they may be freed. */
void ash__drop_empty_tracks(ash__page_writer *writer);

/* Marks the assets that values name, as is done for each page that is written. */
void ash__mark_written_assets(ash__page_writer *writer, const ash__type *type, const void *values,
                              size_t count);

#endif

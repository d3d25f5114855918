/* inspect.h: look into any running world from a browser.
 *
 *     ash_inspector *inspector =
 *         ash_inspector_create(world, &(ash_inspector_desc){.page = ash_viewer_page}, NULL);
 *     puts(ash_inspector_url(inspector));
 *
 *     while (wait_for_the_next_frame()) {
 *         for (uint32_t ticks = ash_inspector_poll(inspector); ticks > 0; ticks--) {
 *             ash_step(world, NULL);
 *         }
 *     }
 *     ash_inspector_destroy(inspector);
 *
 * The inspector has no thread and never waits for a socket. It changes a world only by submitting
 * ash_patch inputs, and takes its memory from the allocator of the world that it was created for.
 */
#ifndef ASH_INSPECT_H
#define ASH_INSPECT_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_inspector ash_inspector;

/* One file of the page. A list of them ends with a null name, and must outlive the inspector. */
typedef struct ash_page_file {
    const char *name;
    const unsigned char *data;
    size_t size;
} ash_page_file;

/* Ashlar's own page, which the build compiles into the library from net/inspect/page. */
extern const ash_page_file ash_viewer_page[];

enum {
    ASH_MAX_INSPECTOR_CONNECTIONS = 16, /* One more replaces the one that has been quiet longest. */
    ASH_MAX_INSPECTOR_HEAD = 8192,      /* Bytes in a request's line and headers. */
    ASH_MAX_INSPECTOR_BODY = 1 << 20
};

typedef struct ash_inspector_desc {
    const ash_page_file *page; /* NULL serves the JSON interface alone. */
    const char *title;         /* Copied. */
    uint16_t port;             /* On 127.0.0.1. 0 means any that is free. */
    bool offline;              /* Opens no socket: for ash_inspector_export. */
    bool start_paused;
    bool watch_only; /* The page cannot pause, seek, edit or act, as a real server needs. */
    bool no_timing;  /* No chart of systems, and so no reading of the clock around each. */

    /* A second world with the same systems. With it the inspector records the first in memory, and
     * shows earlier ticks here while the first stands still. */
    ash_world *past;
    size_t history_bytes; /* About how much of that recording to keep. 0 means 256 MB. */

    /* A recording to play in the world, in place of a live game. Its bytes are not copied, so
     * they or its source must outlive the inspector. */
    ash_load_desc recording;
} ash_inspector_desc;

/* Returns NULL on failure. The worlds must outlive the inspector. `desc` may be NULL. */
ash_inspector *ash_inspector_create(ash_world *world, const ash_inspector_desc *desc,
                                    ash_error *err);

/* Accepts NULL. */
void ash_inspector_destroy(ash_inspector *inspector);

/* Returns the URL to open, with this run's secret token in it; "" when offline. */
const char *ash_inspector_url(const ash_inspector *inspector);

/* Answers what has arrived. Call it between ticks, as often as the world would tick. Returns how
 * many ticks to run now: 1, unless the page has paused, stepped or changed the speed. A recording
 * plays by itself, and gives 0. Accepts NULL, and gives 1. */
uint32_t ash_inspector_poll(ash_inspector *inspector);

/* Returns what the page shows in its banner: why the history or a seek failed, a view that changed
 * state, or ASH_DESYNC for a recording that this build plays differently. Otherwise it is ASH_OK.
 */
const ash_error *ash_inspector_trouble(const ash_inspector *inspector);

/* Pauses as the page's button does: a breakpoint, or the end of a match. */
void ash_inspector_pause(ash_inspector *inspector);

/* Turns to another live world, such as the next level's, and keeps the address, the views and the
 * open pages. `past` may be NULL. The old worlds are no longer needed, even if it fails; a failure
 * leaves the new world with no history. */
ash_status ash_inspector_switch(ash_inspector *inspector, ash_world *world, ash_world *past,
                                ash_error *err);

/* ---- Views: what a page can ask for ---------------------------------------------------------- */

typedef enum ash_view_subject {
    ASH_VIEW_WORLD = 0,
    ASH_VIEW_ENTITY = 1, /* Of one living entity. */
    ASH_VIEW_ASSET = 2,  /* Of one asset. It never changes, so a page asks once. */
    ASH_VIEW_ACTION = 3  /* Posted, with a body. It may have effects, and is never exported. */
} ash_view_subject;

typedef struct ash_view_request {
    ash_world *world; /* The one on show, which may be the past. */
    void *user;
    ash_entity entity;
    ash_asset asset;
    const char *argument; /* The request's `q` parameter, or "". */
    const void *body;
    size_t body_size;
    bool is_export; /* The value is kept for each frame of an export, so less of it is better. */
} ash_view_request;

typedef struct ash_view_desc {
    const char *name; /* Copied. Up to ASH_MAX_NAME of a-z, 0-9 and _. */
    ash_view_subject subject;

    /* Appends one JSON value, or nothing for null. The page shows a failure's message. A view
     * that changes state and is not an action fails, and is named in the banner. */
    ash_status (*write)(const ash_view_request *request, ash_bytes *json, ash_error *err);
    void *user;
} ash_view_desc;

/* Adds a view, or replaces the one of that name. The page shows a view that it has no panel for as
 * a tree of its values. */
ash_status ash_inspector_view_add(ash_inspector *inspector, const ash_view_desc *desc,
                                  ash_error *err);

/* ---- One page with no server ----------------------------------------------------------------- */

typedef struct ash_export_desc {
    ash_sink sink;
    uint32_t frames; /* Ticks to keep, spread evenly, the first and last included. 0 means 240. */
    uint64_t last_tick; /* Where to end. 0 means the last that there is. */
} ash_export_desc;

/* Plays the recording, or the live world's history, and writes one HTML file that holds the page
 * and its views at those ticks. With neither, it holds the present tick. */
ash_status ash_inspector_export(ash_inspector *inspector, const ash_export_desc *desc,
                                ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

/* inspect.h: shows a running world in a browser, through a small HTTP server on loopback.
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

/* One file of the page. An array of them ends with a NULL name, and must outlive the inspector. */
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
    const ash_page_file *page; /* Usually ash_viewer_page. NULL serves only the JSON interface. */
    const char *title;         /* Copied. */
    uint16_t port;             /* On 127.0.0.1. 0 means any free port. */
    bool offline;              /* Opens no socket. Use it when you only want to export. */
    bool start_paused;
    bool watch_only; /* The page cannot pause, seek, edit or act. Set it on a live server. */
    bool no_timing;  /* Does not time the systems, so the page has no chart of them. */

    /* Optional. A second world with the same components and systems, which gives the page a
     * timeline. The inspector records the live world in memory, and replays earlier ticks in this
     * one while the live world is paused. */
    ash_world *past;
    size_t history_bytes; /* About how much of that recording to keep. 0 means 256 MB. */

    /* Optional. A recording to play in the world, in place of a live game. It is not copied, so its
     * bytes or its source must outlive the inspector. */
    ash_load_desc recording;
} ash_inspector_desc;

/* Starts listening, or returns NULL on failure. The worlds must outlive the inspector. `desc` may
 * be NULL. It is ASH_INVALID to set both `watch_only` and `start_paused`. */
ash_inspector *ash_inspector_create(ash_world *world, const ash_inspector_desc *desc,
                                    ash_error *err);

/* Closes the connections, frees the history and restores the world's timing hook. Accepts NULL. */
void ash_inspector_destroy(ash_inspector *inspector);

/* Returns the URL to open, which holds this run's secret token, or "" when offline. The text is
 * valid until the inspector is destroyed. */
const char *ash_inspector_url(const ash_inspector *inspector);

/* Answers the requests that have arrived. Call it between ticks, as often as the world would tick.
 * Returns how many ticks to run now, which is 1 unless the page has paused, stepped or changed the
 * speed. It plays a recording itself, and then returns 0. For NULL it returns 1. */
uint32_t ash_inspector_poll(ash_inspector *inspector);

/* Returns the error that the page shows in its banner: the history or a seek failed, a view changed
 * state, or this build plays the recording differently (ASH_DESYNC). With no error, its status is
 * ASH_OK. The inspector owns it. */
const ash_error *ash_inspector_trouble(const ash_inspector *inspector);

/* Pauses as the page's button does, for a breakpoint or the end of a match. It does nothing for
 * NULL, or if the inspector is `watch_only`. */
void ash_inspector_pause(ash_inspector *inspector);

/* Switches to another live world, such as the next level's, and keeps the URL, the views and the
 * open pages. `past` may be NULL. You may destroy the old worlds afterwards, even if this fails. A
 * failure leaves the new world with no history. */
ash_status ash_inspector_switch(ash_inspector *inspector, ash_world *world, ash_world *past,
                                ash_error *err);

/* ---- Views: what a page can ask for ---------------------------------------------------------- */

typedef enum ash_view_subject {
    ASH_VIEW_WORLD = 0,
    ASH_VIEW_ENTITY = 1, /* Describes one living entity. */
    ASH_VIEW_ASSET = 2,  /* Describes one asset. That never changes, so a page asks once. */
    ASH_VIEW_ACTION = 3  /* A POST with a body. It may have effects, and is never exported. */
} ash_view_subject;

typedef struct ash_view_request {
    ash_world *world; /* The world that is being shown, which may be `past`. */
    void *user;
    ash_entity entity;
    ash_asset asset;
    const char *argument; /* The request's `q` parameter, or "". */
    const void *body;
    size_t body_size;
    bool is_export; /* An export stores the value for every frame, so keep it small. */
} ash_view_request;

typedef struct ash_view_desc {
    const char *name; /* Copied. Up to ASH_MAX_NAME of a-z, 0-9 and _. */
    ash_view_subject subject;

    /* Appends one JSON value to `json`, or nothing for null. If it fails, the page shows the
     * message. Only an action may change state: any other view that does so fails, and the banner
     * names it. */
    ash_status (*write)(const ash_view_request *request, ash_bytes *json, ash_error *err);
    void *user;
} ash_view_desc;

/* Adds a view, or replaces the one of that name. The page shows a view that it has no panel for as
 * a tree of its values. Returns ASH_INVALID for a bad name or a missing `write`. */
ash_status ash_inspector_view_add(ash_inspector *inspector, const ash_view_desc *desc,
                                  ash_error *err);

/* ---- One page with no server ----------------------------------------------------------------- */

typedef struct ash_export_desc {
    ash_sink sink;
    uint32_t frames; /* Ticks to keep, spread evenly, the first and last included. 0 means 240. */
    uint64_t last_tick; /* Where to end. 0 means the last tick there is. */
} ash_export_desc;

/* Plays the recording, or the live world's history, and writes one HTML file that holds the page
 * and its views at those ticks. With neither, the file holds the current tick. Fails if the sink
 * does, and the sink may then have part of the file. */
ash_status ash_inspector_export(ash_inspector *inspector, const ash_export_desc *desc,
                                ash_error *err);

#ifdef __cplusplus
}
#endif

#endif

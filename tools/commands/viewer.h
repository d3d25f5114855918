/* viewer.h: a match on show in the inspector, and the page's actions on it. */
#ifndef TOOLS_VIEWER_H
#define TOOLS_VIEWER_H

#include "net/inspect/inspect.h"
#include "tools/commands/drafts.h"
#include "tools/games/game.h"

/* Returns an inspector with Ashlar's page and the sim modules' views, or NULL. */
ash_inspector *view_open(ash_world *world, ash_inspector_desc desc, ash_error *err);

typedef struct view_match {
    ash_world *live;
    ash_world *past;  /* For the timeline. */
    ash_world *start; /* As `live` began, for the editor's checks. NULL until one is made. */
} view_match;

typedef struct viewer {
    const game *game;
    game_options options;
    uint64_t seed;
    ash_load_desc file; /* A save or a recording, or all zero. */
    ash_save_info info;

    drafts graphs;
    view_match match;
    ash_inspector *inspector;
    ash_error trouble; /* Why the match has stopped, if a tick failed. */
} viewer;

/* Sets up the first match, but for its bots. Release the viewer even after a failure. */
ash_status view_begin(viewer *self, ash_error *err);
void view_release(viewer *self);

/* Call it once the inspector is open, so that the history holds their joining. */
ash_status view_join_bots(const viewer *self, ash_error *err);

/* Adds the view "match". */
ash_status view_add_match(viewer *self, ash_error *err);

/* Adds the actions that restart a live match, and all that the graph editor needs. */
ash_status view_add_actions(viewer *self, ash_error *err);

#endif

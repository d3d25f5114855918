/* view.h: what the parts of `ashlar view` share, and the viewer that `ashlar serve` opens. */
#ifndef TOOLS_VIEW_H
#define TOOLS_VIEW_H

#include "net/inspect/inspect.h"
#include "tools/games/game.h"

/* Returns an inspector with Ashlar's page and the sim modules' views, or NULL. */
ash_inspector *view_open(ash_world *world, ash_inspector_desc desc, ash_error *err);

typedef struct view_match {
    ash_world *live;
    ash_world *past; /* For the timeline. */
} view_match;

typedef struct viewer {
    const game *game;
    game_options options;
    uint64_t seed;
    ash_load_desc file; /* A save or a recording, or no data. */
    ash_save_info info;

    view_match match;
    ash_inspector *inspector;
    ash_error trouble; /* Why the match has stopped, if a tick failed. */
} viewer;

/* Sets up the match as it starts. Whatever the result, give it to view_switch or view_discard. */
ash_status view_prepare(const viewer *self, view_match *match, ash_error *err);
void view_discard(view_match *match);

/* Shows this match in place of the present one. */
ash_status view_switch(viewer *self, view_match match, ash_error *err);

/* Adds the actions that check, run and save an edited graph. */
ash_status view_add_graph_actions(viewer *self, ash_error *err);

/* A signal cuts it short. */
void view_sleep(uint64_t nanoseconds);

/* Graphs are saved only over the files of a scene that was named on the command line. */
static inline bool view_can_save(const viewer *self) {
    return self->options.scene != NULL;
}

#endif

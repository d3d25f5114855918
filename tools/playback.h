/* playback.h: a save or a recording, opened in a world of the game that wrote it. */
#ifndef TOOLS_PLAYBACK_H
#define TOOLS_PLAYBACK_H

#include "tools/game.h"

typedef struct playback {
    ash_bytes bytes;
    ash_save_info info;
    const game *game;
    ash_world *world;
    ash_replay *replay; /* NULL for a save. */
} playback;

/* Says on standard error what was skipped, and if a recording is cut short. Close it even after a
 * failure. */
ash_status playback_open(playback *file, const char *path, ash_error *err);
void playback_close(playback *file);

#endif

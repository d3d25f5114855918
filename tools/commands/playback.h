/* playback.h: the files that hold a match: opening a save or a recording in a world of the game
 * that wrote it, and writing a save or a dump. */
#ifndef TOOLS_PLAYBACK_H
#define TOOLS_PLAYBACK_H

#include "tools/games/game.h"

typedef struct playback {
    ash_bytes bytes;
    ash_load_desc source;
    ash_save_info info;
    const game *game;
    ash_world *world;
    ash_replay *replay; /* NULL for a save. */
} playback;

/* What a load of these bytes skips is said on standard error. */
ash_load_desc playback_source(const ash_bytes *bytes, const char *path);

/* Says on standard error that this release does not play a recording as it was recorded. */
void playback_note_parting(const ash_error *parting);

/* Reads the file and finds its game, but makes no world. Close it even after a failure. */
ash_status playback_read(playback *file, const char *path, ash_error *err);

/* Also loads it into a world, and says on standard error if a recording is cut short. */
ash_status playback_open(playback *file, const char *path, ash_error *err);
void playback_close(playback *file);

/* Each replaces the file whole, or leaves it as it was. */
ash_status playback_save(const game *chosen, ash_world *world, const char *path, ash_error *err);
ash_status playback_dump(ash_world *world, const char *path, ash_error *err);

#endif

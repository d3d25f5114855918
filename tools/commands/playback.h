/* playback.h: the files that hold a match: opening a save or a recording in a world of the game
 * that wrote it, and writing a save, a dump or a recording. */
#ifndef TOOLS_PLAYBACK_H
#define TOOLS_PLAYBACK_H

#include "sim/base/file.h"
#include "tools/commands/outputs.h"
#include "tools/commands/sniff.h"
#include "tools/games/game.h"

typedef struct playback {
    sniffed input;
    ash_load_desc source;
    ash_save_info info;
    const game *game;
    ash_world *world;
    ash_replay *replay; /* NULL for a save. */
} playback;

/* What a load of this file skips is said on standard error. */
ash_load_desc playback_source(const sniffed *input);

/* Fails for a recording that opened only up to its damage. */
ash_status playback_require_whole(const playback *file, ash_error *err);

/* Says on standard error that this release does not play a recording as it was recorded. */
void playback_note_desync(const ash_error *desync);

/* Reads the file and finds its game, but makes no world. Close it even after a failure. */
ash_status playback_read(playback *file, const char *path, ash_error *err);

/* Also loads it into a world, and says on standard error if a recording is cut short. */
ash_status playback_open(playback *file, const char *path, ash_error *err);
void playback_close(playback *file);

/* Each replaces the file whole, or leaves it as it was. */
ash_status playback_save(const game *chosen, ash_world *world, const char *path, ash_error *err);
ash_status playback_dump(ash_world *world, const char *path, ash_error *err);

/* Empties the file and records into it, once an unfinished recording there has been moved aside,
 * to a name that none of `written` may then have. If `*file` is set, stop it even after a failure.
 */
ash_status recording_start(ash_world *world, const char *path, const char *label, outputs *written,
                           ash_file **file, ash_error *err);

/* Closes the recording and its file. Accepts a null file. With `started` false, as after a set-up
 * that failed, only the file's own errors count. */
ash_status recording_stop(ash_world *world, ash_file *file, bool started, ash_error *err);

#endif

/* playback.c: opening a save or a recording. */
#include "tools/playback.h"

#include "sim/base/file.h"
#include "tools/cli.h"

#include <inttypes.h>

static void note_skip(void *user, const char *message) {
    (void)user;
    cli_note("ashlar: %s", message);
}

ash_status playback_open(playback *file, const char *path, ash_error *err) {
    *file = (playback){.game = NULL};
    ASH__TRY(ash_file_read(path, 0, &file->bytes, err));

    const ash_load_desc source = {
        .data = file->bytes.data, .size = file->bytes.size, .name = path, .on_skip = note_skip};
    file->game = game_of_file(&source, &file->info, err);
    if (file->game) {
        file->world = game_create_world(file->game,
                                        &(ash_world_desc){.tick_rate = file->info.tick_rate}, err);
    }
    if (!file->world) {
        return err->status;
    }
    if (!file->info.is_recording) {
        return ash_load(file->world, &source, err);
    }

    if (file->info.is_cut) {
        cli_note("ashlar: %s was cut short, and plays up to tick %" PRIu64, path,
                 file->info.end_tick);
    }
    if (file->info.direct_changes > 0) {
        cli_note("ashlar: %s: the host changed the world between ticks %" PRIu32
                 " times; those changes are loaded, not verified",
                 path, file->info.direct_changes);
    }

    file->replay = ash_replay_create(file->world, &source, err);
    return file->replay ? ASH_OK : err->status;
}

void playback_close(playback *file) {
    ash_replay_destroy(file->replay);
    ash_world_destroy(file->world);
    ash_bytes_release(&file->bytes);
}

/* playback.c: opening a save or a recording, and writing a save or a dump. */
#include "tools/commands/playback.h"

#include "sim/base/file.h"
#include "tools/commands/cli.h"
#include "tools/commands/sniff.h"

#include <inttypes.h>

static void note_skip(void *user, const char *message) {
    (void)user;
    cli_note("ashlar: %s", message);
}

ash_load_desc playback_source(const ash_bytes *bytes, const char *path) {
    return (ash_load_desc){
        .data = bytes->data, .size = bytes->size, .name = path, .on_skip = note_skip};
}

void playback_note_parting(const ash_error *parting) {
    cli_note("ashlar: %s", parting->message);
    cli_note("ashlar: its key frames are as recorded; the ticks between them are played by this "
             "release's rules");
}

ash_status playback_read(playback *file, const char *path, ash_error *err) {
    *file = (playback){.game = NULL};
    ASH_TRY(sniff_read(path, &file->bytes, err));

    file->source = playback_source(&file->bytes, path);
    file->game = game_of_file(&file->source, &file->info, err);
    return file->game ? ASH_OK : err->status;
}

ash_status playback_open(playback *file, const char *path, ash_error *err) {
    ASH_TRY(playback_read(file, path, err));

    const ash_world_desc desc = {.tick_rate = file->info.tick_rate};
    file->world = game_create_world(file->game, &desc, err);
    if (!file->world) {
        return err->status;
    }
    if (!file->info.is_recording) {
        return ash_load(file->world, &file->source, err);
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

    file->replay = ash_replay_create(file->world, &file->source, err);
    return file->replay ? ASH_OK : err->status;
}

void playback_close(playback *file) {
    ash_replay_destroy(file->replay);
    ash_world_destroy(file->world);
    ash_bytes_release(&file->bytes);
}

/* Takes the bytes, and `status`, which says whether they are complete. */
static ash_status write_out(ash_status status, ash_bytes *bytes, const char *path, ash_error *err) {
    if (status == ASH_OK) {
        status = ash_file_replace(path, bytes->data, bytes->size, err);
    }

    ash_bytes_release(bytes);
    return status;
}

ash_status playback_save(const game *chosen, ash_world *world, const char *path, ash_error *err) {
    ash_bytes bytes = {0};
    const ash_save_desc desc = {.sink = ash_bytes_sink(&bytes), .label = chosen->name};
    return write_out(ash_save(world, &desc, err), &bytes, path, err);
}

ash_status playback_dump(ash_world *world, const char *path, ash_error *err) {
    ash_bytes bytes = {0};
    return write_out(ash_dump_json(world, ash_bytes_sink(&bytes), err), &bytes, path, err);
}

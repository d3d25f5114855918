/* playback.c: opening a save or a recording, and writing a save, a dump or a recording. No
 * write here destroys a match that cannot be had again: see keep_unfinished. */
#include "tools/commands/playback.h"

#include "sim/base/file.h"
#include "tools/commands/cli.h"

#include <inttypes.h>

/* ---- Reading ---- */

static void note_skip(void *user, const char *message) {
    (void)user;
    cli_note("ashlar: %s", message);
}

ash_load_desc playback_source(const sniffed *input) {
    ash_load_desc source = input->match;
    source.on_skip = note_skip;
    return source;
}

ash_status playback_require_whole(const playback *file, ash_error *err) {
    return file->info.is_damaged
               ? ash_fail(err, ASH_BAD_DATA, "%s: only the ticks up to %" PRIu64 " could be read",
                          file->source.name, file->info.end_tick)
               : ASH_OK;
}

void playback_note_desync(const ash_error *desync) {
    cli_note("ashlar: %s", desync->message);
    cli_note("ashlar: its key frames are as recorded; the ticks between them are played by this "
             "release's rules");
}

ash_status playback_read(playback *file, const char *path, ash_error *err) {
    *file = (playback){.game = NULL};
    ASH_TRY(sniff_open(&file->input, path, err));

    file->source = playback_source(&file->input);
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

    if (file->info.is_cut && !file->info.is_damaged) {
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
    sniff_close(&file->input);
}

/* ---- Saves and dumps ---- */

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
    const game_label label = game_label_of(chosen, world);
    const ash_save_desc desc = {.sink = ash_bytes_sink(&bytes), .label = label.text};
    return write_out(ash_save(world, &desc, err), &bytes, path, err);
}

ash_status playback_dump(ash_world *world, const char *path, ash_error *err) {
    ash_bytes bytes = {0};
    return write_out(ash_dump_json(world, ash_bytes_sink(&bytes), err), &bytes, path, err);
}

/* ---- Recordings ---- */

/* A power cut can leave a tail that reads as damage, so whatever cannot be read counts too. */
static bool is_finished(const char *path) {
    sniffed input;
    ash_save_info info;
    ash_error err;
    const bool finished = sniff_open(&input, path, &err) == ASH_OK &&
                          ash_save_info_read(&input.match, &info, NULL) == ASH_OK && !info.is_cut;

    sniff_close(&input);
    return finished;
}

/* An unfinished recording is the evidence of a crash, and a supervisor that restarts the command
 * would otherwise empty it at once. */
static ash_status keep_unfinished(const char *path, outputs *written, ash_error *err) {
    if (sniff_magic_of(path) != SNIFF_RECORDING || is_finished(path)) {
        return ASH_OK;
    }

    /* One that another process is still writing is refused here. */
    ash_file *file = ash_file_open(&(ash_file_desc){.path = path, .exclusive = true}, err);
    if (!file) {
        return err->status;
    }
    ASH_TRY(ash_file_close(file, err));

    char moved[ASH_FILE_PATH_SPACE];
    if (ash_file_move_aside(path, "unfinished", moved, err) != ASH_OK) {
        return ash_fail(err, err->status, "%s; it holds an unfinished recording", err->message);
    }

    cli_note("ashlar: an unfinished recording was in the way, and is kept as %s", moved);
    outputs_spare(written, moved);
    return outputs_check(written, err);
}

ash_status recording_start(ash_world *world, const char *path, const char *label, outputs *written,
                           ash_file **file, ash_error *err) {
    ASH_TRY(keep_unfinished(path, written, err));

    *file = ash_file_open(&(ash_file_desc){.path = path, .truncate = true, .exclusive = true}, err);
    if (!*file) {
        return err->status;
    }
    return ash_record_start(world, &(ash_save_desc){.sink = ash_file_sink(*file), .label = label},
                            err);
}

ash_status recording_stop(ash_world *world, ash_file *file, bool started, ash_error *err) {
    if (!file) {
        return ASH_OK;
    }
    const ash_status stopped = ash_record_stop(world, NULL, err);

    /* The file's own error is the one that names the path and the cause. */
    ASH_TRY(ash_file_close(file, err));
    return started ? stopped : ASH_OK;
}

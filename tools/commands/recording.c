/* recording.c: opens and closes a command's --record file. */
#include "tools/commands/recording.h"

#include "sim/base/file_private.h"
#include "tools/commands/cli.h"
#include "tools/commands/sniff.h"

/* A power cut can leave a tail that reads as damage, so whatever cannot be read counts too. */
static bool is_finished(const char *path) {
    ash_bytes bytes = {0};
    ash_save_info info;
    const bool finished =
        sniff_read(path, &bytes, NULL) == ASH_OK &&
        ash_save_info_read(&(ash_load_desc){.data = bytes.data, .size = bytes.size}, &info, NULL) ==
            ASH_OK &&
        !info.is_cut;

    ash_bytes_release(&bytes);
    return finished;
}

static ash_status keep_unfinished(const char *path, ash_error *err) {
    if (sniff_magic_of(path) != SNIFF_RECORDING || is_finished(path)) {
        return ASH_OK;
    }

    /* One that another process is still writing is refused here. */
    ash_file *file = ash_file_open(&(ash_file_desc){.path = path, .exclusive = true}, err);
    if (!file) {
        return err->status;
    }
    ASH_TRY(ash_file_close(file, err));

    char moved[ASH__PATH_SPACE];
    if (ash__file_move_aside(path, "unfinished", moved, err) != ASH_OK) {
        return ash_fail(err, err->status, "%s; it holds an unfinished recording", err->message);
    }

    cli_note("ashlar: an unfinished recording was in the way, and is kept as %s", moved);
    return ASH_OK;
}

ash_status recording_start(ash_world *world, const char *path, const char *label, ash_file **file,
                           ash_error *err) {
    ASH_TRY(keep_unfinished(path, err));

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

/* recording.c: opens and closes a command's --record file. */
#include "tools/recording.h"

#include "ecs/support.h"

ash_status recording_start(ash_world *world, const char *path, const char *label, ash_file **file,
                           ash_error *err) {
    *file = ash_file_open(&(ash_file_desc){.path = path, .truncate = true}, err);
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
    ASH__TRY(ash_file_close(file, err));
    return started ? stopped : ASH_OK;
}

/* recording.h: a command's --record file. */
#ifndef TOOLS_RECORDING_H
#define TOOLS_RECORDING_H

#include "sim/base/file.h"

/* Empties the file and records into it, once an unfinished recording there has been moved aside.
 * If `*file` is set, stop it even after a failure. */
ash_status recording_start(ash_world *world, const char *path, const char *label, ash_file **file,
                           ash_error *err);

/* Closes the recording and its file. Accepts a null file. With `started` false, as after a set-up
 * that failed, only the file's own errors count. */
ash_status recording_stop(ash_world *world, ash_file *file, bool started, ash_error *err);

#endif
